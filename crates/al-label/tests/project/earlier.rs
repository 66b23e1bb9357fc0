//! Starting from an earlier project or model.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

/// A project in which `o0` to `o59` are labelled, and its model.
fn last_year() -> Bench {
    let bench = Bench::new(&clumps(0..90));
    let mut project = bench.init();
    answer_truly(
        &mut project,
        &Vec::from_iter((0..60).map(|n| format!("o{n}"))),
    );
    project.place_class("ab>a").unwrap();
    let model = fs::File::create(bench.path("model.json")).unwrap();
    project
        .export()
        .unwrap()
        .model()
        .unwrap()
        .write(model)
        .unwrap();
    bench
}

fn start(bench: &Bench, from: PathBuf) -> Result<Project> {
    let options = ProjectOptions {
        from: Some(from),
        ..ProjectOptions::default()
    };
    bench.init_with("pool.csv", &options)
}

/// The same ids as last year's, with each on an object of the next clump.
fn this_year(line: impl Fn(&str, &str, &str) -> String) -> Bench {
    let rows = clumps(1..31);
    let rows = rows.lines().enumerate().map(|(at, row)| {
        let cells = Vec::from_iter(row.split(','));
        let id = at.checked_sub(1).map_or("id".into(), |n| format!("o{n}"));
        line(&id, cells[1], cells[2]) + "\n"
    });
    Bench::new(&String::from_iter(rows))
}

fn assert_knows_the_clumps(project: &mut Project) {
    let predictions = classes_from(project, "model");
    assert_eq!(predictions.len(), 30);
    for n in 0..30 {
        assert_eq!(
            predictions[&format!("o{n}")],
            clump_of(&format!("o{}", n + 1))
        );
    }
}

#[test]
fn earlier_labels_teach_and_do_not_count_wherever_the_files_go() {
    for name in ["project.al", "model.json"] {
        let (earlier, bench) = (last_year(), this_year(|id, x, y| format!("{id},{x},{y}")));
        let (from, before) = (earlier.path(name), fs::read(earlier.path(name)).unwrap());
        let first = exported(&mut start(&bench, from.clone()).unwrap());
        assert_eq!(fs::read(&from).unwrap(), before);
        drop(earlier);

        let moved = Bench::new(&bench.read("pool.csv"));
        fs::copy(bench.path("project.al"), moved.path("project.al")).unwrap();
        drop(bench);
        let mut project = start(&moved, from).unwrap();
        assert_eq!(exported(&mut project), first);
        assert_knows_the_clumps(&mut project);
        assert_eq!(counts(&mut project, None)[0], ",a,0,10,10,0,30,,");
        let status = project.status().unwrap();
        assert_eq!((status.n_rows, status.n_labelled), (30, 0));
        let questions = project.next(50).unwrap();
        assert_eq!(questions.len(), 30);
        assert!(
            questions
                .iter()
                .all(|it| it.is_audit || it.suggestion.is_some())
        );
        assert_fails(project.undo(), "nothing to undo");
        assert_fails(start(&moved, "other.al".into()), "other options");
    }
}

#[test]
fn a_model_of_overlapping_classes_passes_on_its_accuracy() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    // The class is the side of a circle, but for one label in six.
    let mut pool = || {
        let points = (0..400).map(|_| [0; 2].map(|_| rng.random_range(-1.0..1.0_f64)));
        let class = |n: usize, [x, y]: [f64; 2]| {
            ["out", "in"][usize::from((x.hypot(y) < 0.8) != n.is_multiple_of(6))]
        };
        let rows = points
            .enumerate()
            .map(|(n, [x, y])| format!("o{n},{x},{y},{}\n", class(n, [x, y])));
        Bench::new(&format!(
            "id,length,width,label\n{}",
            String::from_iter(rows)
        ))
    };
    let (earlier, bench) = (pool(), pool());
    let export = earlier.init().export().unwrap();
    let (model, mut classes) = (export.model().unwrap(), Vec::new());
    model
        .write(fs::File::create(earlier.path("model.json")).unwrap())
        .unwrap();
    let options = ProjectOptions {
        from: Some(earlier.path("model.json")),
        ignore_labels: true,
        ..ProjectOptions::default()
    };
    let report = model.predict(bench.path("pool.csv"), &options.data, &|_| (), |stretch| {
        classes.extend(stretch.classes.iter().map(|&it| &*model.classes()[it]));
        Ok(())
    });
    report.unwrap();
    let later = bench
        .init_with("pool.csv", &options)
        .unwrap()
        .export()
        .unwrap();
    let n_same = later
        .predictions()
        .zip(classes)
        .filter(|(it, class)| it.1 == *class);
    assert!(
        n_same.count() >= 372,
        "only objects near the circle may differ"
    );
}

#[test]
fn columns_are_matched_by_name_and_other_features_are_refused() {
    let earlier = last_year();
    let bench = this_year(|id, x, y| match id {
        "id" => "Width,depth,id,length".into(),
        _ => format!("{y},{y}7,{id},{x}"),
    });
    let project = start(&bench, earlier.path("project.al")).unwrap();
    assert!(project.warnings()[0].contains("only this pool has"));
    assert_knows_the_clumps(&mut bench.open().unwrap());

    let other = Bench::new("id,mass,speed\na,1,2\nb,2,5\n");
    assert_fails(
        start(&other, earlier.path("model.json")),
        "lacks most of the features",
    );
    assert_fails(start(&other, earlier.path("gone.al")), "gone.al");
    assert!(!other.path("project.al").exists());
}

#[test]
fn classes_come_with_their_parents_follow_merges_and_pass_on_again() {
    let (earlier, bench) = (last_year(), Bench::new(&clumps(0..30)));
    let mut project = start(&bench, earlier.path("project.al")).unwrap();
    assert!(project.lineages().contains(&vec!["ab".into(), "a".into()]));
    project.rename_class("b", "c").unwrap();
    let next = Bench::new(&clumps(0..30));
    let predictions = classes_from(
        &mut start(&next, bench.path("project.al")).unwrap(),
        "model",
    );
    assert_eq!([&predictions["o0"], &predictions["o1"]], ["a", "c"]);
}

#[test]
fn images_are_measured_as_the_earlier_ones_were() {
    let (earlier, bench) = (Bench::new(""), Bench::new(""));
    let options = copy_images(&earlier, &["pool/0.jpg", "pool/1.jpg", "pool/2.jpg"]);
    let mut project = earlier.init_with("pool", &options).unwrap();
    project.answer([("0.jpg", "a"), ("1.jpg", "b")]).unwrap();
    let mut options = copy_images(&bench, &["pool/1.jpg", "pool/0.jpg"]);
    options.from = Some(earlier.path("project.al"));
    options.data.features = Some(FeatureSet::Full);
    assert_fails(bench.init_with("pool", &options), "training used shape");
    (options.data.features, options.data.default_features) = (None, FeatureSet::Full);
    let predictions = classes_from(&mut bench.init_with("pool", &options).unwrap(), "model");
    assert_eq!([&predictions["1.jpg"], &predictions["0.jpg"]], ["a", "b"]);
}
