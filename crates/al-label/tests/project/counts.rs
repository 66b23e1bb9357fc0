//! Counts, concentrations and biovolumes for each sample. All the data here are made up.

use std::collections::HashMap;
use std::f64::consts::PI;

use al_label::{Basis, Count, CountTable};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

/// An export of validated objects, from lines of a sample, a class, an area and the other `columns`.
fn export(columns: &str, lines: &[&str]) -> (Bench, Project) {
    let header =
        "object_id,object_annotation_status,sample_id,object_annotation_category,object_area";
    let rows = (lines.iter().enumerate()).map(|(n, line)| format!("o{n},validated,{line}\n"));
    let text = format!("{header},{columns}\n{}", String::from_iter(rows));
    let bench = Bench::new("");
    bench.write("ecotaxa_export.tsv", &text.replace(',', "\t"));
    let project = bench.init_with("ecotaxa_export.tsv", &ProjectOptions::default());
    (bench, project.unwrap())
}

fn cell(table: &CountTable, sample: &str, class: &str) -> Count {
    let sample = table.samples.iter().find(|it| it.name == sample).unwrap();
    sample.counts[table.classes.iter().position(|it| it == class).unwrap()]
}

#[track_caller]
fn assert_near(found: Option<f64>, expected: f64) {
    let error = (found.unwrap() / expected - 1.0).abs();
    assert!(
        error < 1e-9,
        "only rounding may part {found:?} from {expected}"
    );
}

/// The volume in mm³ of a sphere whose outline covers `area` pixels of `pixel_mm`.
fn sphere(area: f64, pixel_mm: f64) -> f64 {
    PI / 6.0 * (2.0 * (area / PI).sqrt() * pixel_mm).powi(3)
}

#[test]
fn a_zooscan_samples_fractions_each_count_by_their_own_split() {
    let (_bench, mut project) = export(
        "acq_id,acq_sub_part,sample_tot_vol,process_particle_pixel_size_mm",
        &[
            "net,copepod,900,large,4,50,0.0106",
            "net,copepod,400,small,64,50,0.0106",
            "net,copepod,400,small,64,50,0.0106",
            "net,salp,5000,large,4,50,0.0106",
            "lost,salp,700,all,8,99999,0.0106",
        ],
    );
    let table = project.counts().unwrap().at_level(None);
    let copepods = cell(&table, "net", "copepod");
    // 4 + 64 + 64 were in the net, which filtered 50,000 litres.
    assert_near(copepods.per_litre, 132.0 / 50_000.0);
    let biovolume = 4.0 * sphere(900.0, 0.0106) + 128.0 * sphere(400.0, 0.0106);
    assert_near(copepods.mm3_per_litre, biovolume / 50_000.0);
    assert_eq!(copepods.basis, Basis::Validated);
    assert_eq!(
        counts(&mut project, None)[2..],
        ["lost,copepod,0,0,0,0,0,,", "lost,salp,1,1,1,1,1,,"]
    );
    assert!(table.notes[0].contains("volume is unknown for 1 sample"));
    assert!(table.warnings.is_empty());
}

#[test]
fn a_planktoscope_sample_counts_by_the_sea_water_that_its_acquisitions_imaged() {
    let (_bench, mut project) = export(
        "acq_id,acq_imaged_volume,sample_total_volume,sample_concentrated_sample_volume,sample_dilution_factor,process_pixel",
        &[
            "tow,diatom,100,first,2,1000,250,0.5,0.75",
            "tow,diatom,200,second,3,1000,250,0.5,0.75",
            "tow,ciliate,300,second,3,1000,250,0.5,0.75",
        ],
    );
    // 5 ml at half strength are a hundredth of the 250 ml that hold the catch of 1,000 litres.
    let diatoms = cell(&project.counts().unwrap().at_level(None), "tow", "diatom");
    assert_near(diatoms.per_litre, 2.0 / 10.0);
    let biovolume = sphere(100.0, 0.00075) + sphere(200.0, 0.00075);
    assert_near(diatoms.mm3_per_litre, biovolume / 10.0);
}

#[test]
fn an_exports_own_areas_count_although_its_images_are_measured() {
    let bench = Bench::new("");
    let options = copy_images(&bench, &["export/1.jpg", "export/2.jpg"]);
    let text = "object_id,img_file_name,object_area,object_major\no1,1.jpg,9,3\no2,2.jpg,4,2\n";
    bench.write("export/ecotaxa_export.tsv", &text.replace(',', "\t"));
    let mut project = bench.init_with("export", &options).unwrap();
    project.answer([("o1", "a"), ("o2", "b")]).unwrap();
    project.set_volumes([("", 1000.0)]).unwrap();
    project.set_pixel_um(2.0).unwrap();
    let table = bench.open().unwrap().counts().unwrap().at_level(None);
    assert_near(cell(&table, "", "a").mm3_per_litre, sphere(9.0, 0.002));
}

#[test]
fn volumes_and_the_pixel_size_can_be_given_later_and_are_never_assumed() {
    let (bench, mut project) = export("acq_id", &["007,a,100,x", "007,b,400,x", "8,a,900,x"]);
    assert_eq!(counts(&mut project, None)[0], "007,a,1,1,1,1,1,,");
    let give = |text: &str| {
        let options = ProjectOptions {
            volumes: Some(bench.write("volumes.csv", text)),
            ..ProjectOptions::default()
        };
        bench.init_with("project.al", &options)
    };
    // As a German spreadsheet saves it.
    let project = give("\u{feff}Sample;Volume_ml\r\n7;2,5\r\n8;\r\n9;4\r\n;\r\n").unwrap();
    assert!(project.warnings()[0].contains("1 sample that the pool lacks"));
    for (text, words) in [
        ("sample,volume_ml\n007,0\n", "above 0"),
        ("sample,volume_ml\n007,5 ml\n", "a number of millilitres"),
        ("sample,volume_ml\n007,\"1,000\"\n", "thousands or decimals"),
        ("sample,volume_ml\n007,1\n007,2\n", "two volumes"),
        ("sample,volume_ml\nnet,1\n", "no volume is for"),
        ("sample,litres\n007,1\n", "volume_ml"),
    ] {
        assert_fails(give(text), words);
    }
    let mut project = bench.open().unwrap();
    assert_eq!(counts(&mut project, None)[0], "007,a,1,1,1,1,1,400,");
    assert_fails(project.set_pixel_um(f64::NAN), "above 0");
    project.set_pixel_um(2.0).unwrap();
    let table = bench.open().unwrap().counts().unwrap().at_level(None);
    assert_near(
        cell(&table, "007", "b").mm3_per_litre,
        400.0 * sphere(400.0, 0.002),
    );
    assert_eq!(cell(&table, "8", "a").mm3_per_litre, None);
    assert!(table.spectrum_svg(None).unwrap().unwrap().contains("µm"));
}

#[test]
fn a_sample_in_which_nothing_was_found_has_true_zeros() {
    let bench = Bench::new("");
    fs::create_dir(bench.path("raw")).unwrap();
    for (name, side) in [("full", 16), ("none", 0)] {
        let row = format!("1,{}{side},{side},0,0,0,0,0,0,0\n", "0,".repeat(14));
        bench.write(&format!("raw/{name}.adc"), &row);
        bench.write(
            &format!("raw/{name}.hdr"),
            "runTime: 1300\ninhibitTime: 100\n",
        );
        bench.write(&format!("raw/{name}.roi"), &"zzzzzz!!!!zzzzzz".repeat(side));
    }
    drop(bench.init_with("raw", &copy_images(&bench, &[])).unwrap());
    let mut project = bench.open().unwrap();
    project.answer([("full_00001", "rod")]).unwrap();
    // Twenty minutes at a quarter of a millilitre a minute.
    assert_eq!(
        counts(&mut project, None),
        ["full,rod,1,1,1,1,1,200,", "none,rod,0,0,0,0,0,0,"]
    );
}

#[test]
fn an_object_in_two_overlapping_images_is_warned_of() {
    let bench = Bench::new("");
    fs::create_dir(bench.path("raw")).unwrap();
    // A trigger's number, and its image's left edge. Only the first pair overlaps.
    let rows = [(1, 0), (1, 15), (2, 0), (2, 16)]
        .map(|(trigger, x)| format!("{trigger},0,0,0,0,0,0,0,60,{x},0,16,2,0,0\n"));
    bench.write("raw/early.adc", &rows.concat());
    bench.write("raw/early.roi", &"zzzzzz!!!!zzzzzz".repeat(2));
    let mut project = bench.init_with("raw", &copy_images(&bench, &[])).unwrap();
    project.answer([("early_00001", "rod")]).unwrap();
    let warnings = project.counts().unwrap().at_level(None).warnings;
    assert!(warnings[1].contains("1 object as two"), "{warnings:?}");
}

/// Three overlapping classes in eight samples. Each sample lacks one, and is rich in another.
struct Cruise {
    project: Project,
    /// Each id's sample and class.
    truth: HashMap<String, (usize, &'static str)>,
    _bench: Bench,
}

impl Cruise {
    fn new(seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (mut text, mut truth) = (String::from("id,net,x,y\n"), HashMap::new());
        for n in 0..1600 {
            let sample = n % 8;
            let class = (sample + usize::from(rng.random_bool(0.2))) % 3;
            let [x, y] = [[0.0, 0.0], [1.2, 0.0], [0.6, 1.0]][class]
                .map(|centre| centre + (0..3).map(|_| rng.random_range(-0.5..0.5)).sum::<f64>());
            text += &format!("o{n},net{sample},{x:.3},{y:.3}\n");
            truth.insert(format!("o{n}"), (sample, ["a", "b", "c"][class]));
        }
        let (bench, mut options) = (Bench::new(&text), ProjectOptions::default());
        (options.data.table.sample, options.seed) = (Some("net".into()), seed);
        let mut cruise = Self {
            project: bench.init_with("pool.csv", &options).unwrap(),
            truth,
            _bench: bench,
        };
        for n in [30, 70, 100] {
            let ids = next_ids(&mut cruise.project, n);
            cruise.answer(&ids);
        }
        cruise
    }

    fn answer(&mut self, ids: &[String]) {
        let answers = ids.iter().map(|id| (&**id, self.truth[id].1));
        self.project.answer(answers).unwrap();
    }

    /// Every count, beside the truth.
    fn cells(&mut self) -> Vec<(Count, f64)> {
        let table = self.project.counts().unwrap().at_level(None);
        let cells = (0..8).flat_map(|sample| ["a", "b", "c"].map(|class| (sample, class)));
        let size = |key| self.truth.values().filter(|&&it| it == key).count() as f64;
        (cells.map(|key| (cell(&table, &format!("net{}", key.0), key.1), size(key)))).collect()
    }
}

fn covers((cell, truth): &&(Count, f64)) -> bool {
    (cell.count.low..=cell.count.high).contains(truth)
}

#[test]
fn counts_beat_raw_ones_cover_the_truth_and_add_up_both_ways() {
    let mut cruise = Cruise::new(0);
    let cells = cruise.cells();
    let error = |count: fn(&Count) -> f64| -> f64 {
        cells
            .iter()
            .map(|(it, truth)| (count(it) - truth).abs())
            .sum()
    };
    let (error, raw_error) = (error(|it| it.count.value), error(|it| it.n_raw as f64));
    assert!(error < 0.8 * raw_error, "{error} for {raw_error}");
    assert!(cells.iter().filter(covers).count() >= 22, "{cells:?}");

    for of_sample in cells.chunks(3) {
        let sum: f64 = of_sample.iter().map(|it| it.0.count.value).sum();
        assert!((sum - 200.0).abs() < 1e-6, "{sum}");
    }
    for class in cruise.project.status().unwrap().classes {
        let first = ["a", "b", "c"].iter().position(|&it| it == class.name);
        let own = || cells[first.unwrap()..].iter().step_by(3).map(|it| it.0);
        let sum: f64 = own().map(|it| it.count.value).sum();
        assert!(
            (sum - class.corrected.unwrap().value).abs() < 0.01,
            "{sum} for {class:?}"
        );
        assert_eq!(own().map(|it| it.n_raw).sum::<usize>(), class.n_raw);
    }
    let unseen = cells
        .iter()
        .filter(|it| it.1 == 0.0 && it.0.count.value > 0.0);
    assert!(unseen.clone().count() > 0 && unseen.clone().all(|it| it.0.basis == Basis::Predicted));
    let warnings = cruise.project.counts().unwrap().at_level(None).warnings;
    assert!(warnings[0].contains("rest on predictions alone"));
}

#[test]
fn a_validated_sample_is_exact_while_the_others_are_estimates() {
    let mut cruise = Cruise::new(1);
    cruise.answer(&Vec::from_iter(
        (0..1600).step_by(8).map(|n| format!("o{n}")),
    ));
    for (at, (cell, truth)) in cruise.cells().into_iter().enumerate() {
        let is_exact = [cell.count.low, cell.count.value, cell.count.high] == [truth; 3];
        assert_eq!((is_exact, cell.basis == Basis::Validated), (at < 3, at < 3));
    }
}

#[test]
fn validating_the_right_predictions_of_one_class_fools_no_estimate() {
    let (mut n_covered, mut n_accuracies_covered) = (0, 0);
    for seed in 0..4 {
        let mut cruise = Cruise::new(seed);
        let is_right =
            |cruise: &Cruise, (id, class): &(String, String)| cruise.truth[id].1 == class;
        let predictions = classes_from(&mut cruise.project, "model").into_iter();
        let accepted = predictions.filter(|it| it.1 == "a" && is_right(&cruise, it));
        cruise.answer(&Vec::from_iter(accepted.map(|it| it.0)));

        n_covered += cruise.cells().iter().filter(covers).count();
        let left = Vec::from_iter(classes_from(&mut cruise.project, "model"));
        let n_right = left.iter().filter(|it| is_right(&cruise, it)).count();
        let estimate = cruise.project.status().unwrap().accuracy.unwrap();
        let accuracy = n_right as f64 / left.len() as f64;
        n_accuracies_covered += usize::from((estimate.low..=estimate.high).contains(&accuracy));
    }
    assert!(n_covered >= 87, "{n_covered} of 96");
    assert!(n_accuracies_covered >= 3, "{n_accuracies_covered} of 4");
}

#[test]
fn without_an_audit_the_counts_are_raw_and_rule_nothing_out() {
    let bench = Bench::new(&clumps(0..30));
    let project = &mut bench.init();
    assert_fails(project.counts(), "nothing to count");
    answer_truly(
        project,
        &["o0", "o1", "o2", "o3", "o4", "o5"].map(String::from),
    );
    assert_eq!(counts(project, None)[0], ",a,2,10,10,2,26,,");
    assert!(project.counts().unwrap().at_level(None).warnings[0].contains("nothing checks"));
}
