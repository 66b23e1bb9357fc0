//! What EcoTaxa would make of our files.
//!
//! [`Server`] follows the rules in the source of ecotaxa/ecotaxa_back (`TSVFile.py`, `Bundle.py` and
//! `Taxonomy.py`), and uses none of our own code.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use al_label::SKIP;

use crate::*;

/// Each taxon's name and its parent's.
const TAXA: [(&str, &str); 7] = [
    ("Copepoda", "Maxillopoda"),
    ("Copepoda", "Animalia"),
    ("Oncaeidae", "Cyclopoida"),
    ("egg", "other"),
    ("larvae", "Annelida"),
    ("larvae", "Crustacea"),
    ("détritus", "not-living"),
];

#[derive(Clone, Debug, Default, PartialEq)]
struct Annotation {
    taxon: Option<usize>,
    status: String,
    person: String,
    when: String,
}

#[derive(Default)]
struct Server {
    objects: BTreeMap<String, Annotation>,
}

impl Server {
    /// The one taxon that a name, `name<parent` or `name (parent)` stands for, in any case.
    fn resolve(category: &str) -> usize {
        let forms = |(name, parent): (&str, &str)| {
            [
                name.into(),
                format!("{name}<{parent}"),
                format!("{name} ({parent})"),
            ]
        };
        let is_meant = |&taxon: &usize| {
            (forms(TAXA[taxon]).iter()).any(|form| form.to_lowercase() == category.to_lowercase())
        };
        match Vec::from_iter((0..TAXA.len()).filter(is_meant))[..] {
            [taxon] => taxon,
            ref found => panic!("{category:?} names the taxa {found:?}"),
        }
    }

    /// The rows of a file that passes the importer's checks.
    fn read(bytes: &[u8]) -> Vec<HashMap<String, String>> {
        let text = match bytes.strip_prefix("\u{feff}".as_bytes()) {
            Some(rest) => String::from_utf8(rest.into()).unwrap(),
            None => bytes.iter().map(|&byte| char::from(byte)).collect(),
        };
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(b'\t')
            .from_reader(text.as_bytes());
        let mut rows: Vec<HashMap<String, String>> =
            reader.deserialize().map(|it| it.unwrap()).collect();
        // The second line is never data.
        for (field, kind) in rows.remove(0) {
            let prefix = field.split_once('_').expect("a field is Table_Field").0;
            assert!(["object", "img"].contains(&prefix) && ["[t]", "[f]"].contains(&&*kind));
        }
        let mut ids = HashSet::new();
        for row in &rows {
            let id = &row["object_id"];
            assert!(!id.is_empty() && ids.insert(id), "{id:?}");
            assert!(row.values().all(|cell| cell.chars().count() <= 250));
        }
        rows
    }

    /// A row replaces the annotation, but what it leaves out of a person's stays as it was.
    fn annotate(annotation: &mut Annotation, row: &HashMap<String, String>) {
        let field = |name| {
            row.get(&format!("object_annotation_{name}"))
                .filter(|it| !it.is_empty())
        };
        annotation.taxon = Some(Self::resolve(
            field("category").expect("a status needs a category"),
        ));
        annotation.status = field("status").expect("a category needs a status").clone();
        assert!(["validated", "dubious", "predicted"].contains(&&*annotation.status));
        annotation.person = field("person_name").unwrap_or(&annotation.person).clone();
        if let (Some(date), Some(time)) = (field("date"), field("time")) {
            assert_eq!((date.len(), time.len()), (8, 6));
            let parts = [&date[4..6], &date[6..], &time[..2], &time[2..4], &time[4..]];
            let ranges = [1..13, 1..32, 0..24, 0..60, 0..60];
            assert!(
                parts
                    .iter()
                    .zip(ranges)
                    .all(|(part, range)| range.contains(&part.parse().unwrap()))
            );
            annotation.when = format!("{date}{time}");
        }
    }

    /// An update with classifications. EcoTaxa passes over an unknown id in silence.
    fn update(&mut self, bytes: &[u8]) {
        for row in Self::read(bytes) {
            let id = &row["object_id"];
            let object = self
                .objects
                .get_mut(id)
                .unwrap_or_else(|| panic!("{id} is skipped"));
            Self::annotate(object, &row);
        }
    }

    /// An import of new objects, from a table in `folder`.
    fn import(&mut self, bytes: &[u8], folder: &Path) {
        for row in Self::read(bytes) {
            assert!(folder.join(&row["img_file_name"]).is_file());
            assert!(
                self.objects
                    .insert(row["object_id"].clone(), Annotation::default())
                    .is_none()
            );
        }
        self.update(bytes);
    }

    /// Twelve objects: in turn validated twice, dubious and predicted.
    fn with_cruise() -> Self {
        let annotation = |n: usize| Annotation {
            taxon: Some([4, 5, 2, 3][n % 4]),
            status: ["validated", "validated", "dubious", "predicted"][n % 4].into(),
            person: ["annotator-1", ""][n % 4 / 3].into(),
            when: "20200101120000".into(),
        };
        let objects = (0..12).map(|n| (format!("{n:03}"), annotation(n)));
        Self {
            objects: objects.collect(),
        }
    }

    /// An export of the objects with these numbers. Each has two rows, and images in `folder`.
    fn export(&self, numbers: std::ops::Range<usize>, folder: &str) -> String {
        let mut text =
            "object_id\timg_file_name\tobject_area\tobject_mean\tsample_id\tobject_link\t\
            object_annotation_status\tobject_annotation_person_name\tobject_annotation_category\t\
            object_annotation_hierarchy\n"
                .to_owned();
        for (n, (id, it)) in self
            .objects
            .iter()
            .enumerate()
            .take(numbers.end)
            .skip(numbers.start)
        {
            let ((name, parent), status, person) =
                (TAXA[it.taxon.unwrap()], &it.status, &it.person);
            let (area, mean, sample) = (n % 2 * 90 + n, n * n % 7, n / 6);
            text += &format!(
                "{id}\t{folder}{id}.jpg\t{area}.5\t{mean}.25\ts{sample}\tlink{n}\t{status}\t{person}\t\
                {name}\tliving>{parent}>{name}\n"
            )
            .repeat(2);
        }
        text
    }
}

/// The labels and the predictions.
fn files(project: &mut Project) -> [Vec<u8>; 2] {
    let (export, [mut labels, mut predictions]) = (project.export().unwrap(), [vec![], vec![]]);
    export.write_ecotaxa(&mut labels).unwrap();
    export.write_ecotaxa_predictions(&mut predictions).unwrap();
    [labels, predictions]
}

/// Labels the cruise from the export at `pool`, and imports both files.
fn assert_round_trip(bench: &Bench, pool: &str, options: &ProjectOptions, id: fn(usize) -> String) {
    let mut server = Server::with_cruise();
    let mut expected = server.objects.clone();
    bench.init_with(pool, options).unwrap();
    let mut project = bench.open_as("annotator-2");
    // A correction, a confirmation, an answer to a doubt, one to a prediction, and a skip.
    let answers = [
        (0, "larvae<Crustacea"),
        (4, "larvae<Annelida"),
        (2, "détritus"),
        (3, "larvae<Annelida"),
        (7, SKIP),
    ];
    let ids = answers.map(|(n, _)| id(n));
    (project.answer(ids.iter().zip(answers).map(|(id, it)| (&**id, it.1)))).unwrap();
    for file in files(&mut project) {
        server.update(&file);
    }

    for (id, taxon) in [("000", 5), ("002", 6), ("003", 4)] {
        let when = server.objects[id].when.clone();
        assert!(when > expected[id].when, "{id} keeps its old time");
        let (taxon, status, person) = (Some(taxon), "validated".into(), "annotator-2".into());
        expected.insert(
            id.into(),
            Annotation {
                taxon,
                status,
                person,
                when,
            },
        );
    }
    // Nobody has marked this one alone, and the project has never heard of its class.
    let predicted = server.objects["011"].taxon;
    assert_ne!(predicted, Some(3));
    expected.get_mut("011").unwrap().taxon = predicted;
    assert_eq!(server.objects, expected, "{pool}");
    fs::remove_file(bench.path("project.al")).unwrap();
}

fn object_id(n: usize) -> String {
    format!("{n:03}")
}

/// Puts the cruise's images into `folder`, and gives the options that measure them.
fn cruise_images(bench: &Bench, folder: impl Fn(usize) -> String) -> ProjectOptions {
    let names = Vec::from_iter((0..12).map(|n| format!("{}/{n:03}.jpg", folder(n))));
    copy_images(bench, &Vec::from_iter(names.iter().map(|name| &**name)))
}

#[test]
fn an_export_comes_back_with_each_persons_work_intact_however_it_is_read() {
    let (bench, plain) = (Bench::new(""), ProjectOptions::default());
    let measuring = cruise_images(&bench, |_| "in/images".into());
    bench.write(
        "in/ecotaxa_export.tsv",
        &Server::with_cruise().export(0..12, "images/"),
    );
    let ignoring = ProjectOptions {
        ignore_labels: true,
        ..plain.clone()
    };
    for options in [&plain, &measuring, &ignoring] {
        for pool in ["in", "in/ecotaxa_export.tsv"] {
            assert_round_trip(&bench, pool, options, object_id);
        }
    }
}

#[test]
fn objects_go_back_under_their_object_ids_whatever_the_project_calls_them() {
    let bench = Bench::new("");
    let once = Server::with_cruise().export(0..12, "");
    let mut lines = Vec::from_iter(once.lines());
    lines.dedup();
    bench.write("ecotaxa.tsv", &lines.join("\n"));
    let mut options = ProjectOptions::default();
    options.data.table.id = Some("object_link".into());
    assert_round_trip(&bench, "ecotaxa.tsv", &options, |n| format!("link{n}"));
}

#[test]
fn an_export_with_a_table_for_each_sample_comes_back_whether_it_is_zipped_or_not() {
    let (bench, server) = (Bench::new(""), Server::with_cruise());
    let measuring = cruise_images(&bench, |n| format!("in/s{}", n / 6));
    bench.write("in/s0/ecotaxa_s0.tsv", &server.export(0..6, ""));
    bench.write("in/s1/ecotaxa_S1.tsv", &server.export(6..12, ""));
    let mut zip = zip::ZipWriter::new(fs::File::create(bench.path("export.zip")).unwrap());
    for sample in ["s0", "s1"] {
        for entry in bench
            .path("in")
            .join(sample)
            .read_dir()
            .unwrap()
            .map(|it| it.unwrap())
        {
            let name = format!("{sample}/{}", entry.file_name().display());
            zip.start_file(name, zip::write::SimpleFileOptions::default())
                .unwrap();
            std::io::copy(&mut fs::File::open(entry.path()).unwrap(), &mut zip).unwrap();
        }
    }
    zip.finish().unwrap();
    for options in [ProjectOptions::default(), measuring] {
        assert_round_trip(&bench, "in", &options, object_id);
        assert_round_trip(&bench, "export.zip", &options, object_id);
    }
}

#[test]
fn an_export_of_images_without_measurements_comes_back() {
    let bench = Bench::new("");
    let options = cruise_images(&bench, |_| "in".into());
    let without_measurements = |line: &str| {
        let cells = Vec::from_iter(line.split('\t'));
        [&cells[..2], &cells[6..]].concat().join("\t") + "\n"
    };
    let export = Server::with_cruise().export(0..12, "");
    bench.write(
        "in/ecotaxa.tsv",
        &String::from_iter(export.lines().map(without_measurements)),
    );
    assert_round_trip(&bench, "in", &options, object_id);
}

#[test]
fn a_persons_doubt_is_never_replaced_by_a_prediction() {
    let bench = Bench::with_fixture("format-1/ecotaxa");
    fs::remove_file(bench.path("project.al")).unwrap();
    let options = ProjectOptions::default();
    let mut project = bench.init_with("ecotaxa_export.tsv", &options).unwrap();
    project.answer([("o3", "egg<other")]).unwrap();
    let ids = files(&mut project).map(|file| {
        Vec::from_iter(
            Server::read(&file)
                .iter()
                .map(|row| row["object_id"].clone()),
        )
        .join(" ")
    });
    assert_eq!(ids, ["o3", "o7 o11"]);
}

#[test]
fn merging_a_validated_class_is_a_correction_by_whoever_merged() {
    let (bench, mut server) = (Bench::new(""), Server::with_cruise());
    bench.write("ecotaxa.tsv", &server.export(0..12, ""));
    let mut project = bench
        .init_with("ecotaxa.tsv", &ProjectOptions::default())
        .unwrap();
    assert_eq!(Server::read(&files(&mut project)[0]), []);
    let mut merger = bench.open_as("annotator-3");
    merger
        .rename_class("larvae<Annelida", "larvae<Crustacea")
        .unwrap();
    server.update(&files(&mut project)[0]);
    let of = |id: &str| (server.objects[id].taxon, &*server.objects[id].person);
    assert_eq!(
        [of("000"), of("001")],
        [(Some(5), "annotator-3"), (Some(5), "annotator-1")]
    );
}

#[test]
fn a_folder_of_images_is_imported_as_new_objects() {
    let (bench, mut server) = (Bench::new(""), Server::default());
    let options = copy_images(
        &bench,
        &["in/a.jpg", "in/é b.jpg", "in/c.jpg", "in/egg/d.jpg"],
    );
    let mut project = bench.init_with("in", &options).unwrap();
    project.answer([("é b.jpg", "détritus")]).unwrap();
    for file in files(&mut project) {
        server.import(&file, &bench.path("in"));
    }
    let statuses = Vec::from_iter(server.objects.values().map(|it| &*it.status));
    assert_eq!(
        statuses,
        ["predicted", "predicted", "validated", "validated"]
    );
}

#[test]
fn a_plain_table_updates_the_objects_that_have_its_ids() {
    let mut server = Server::with_cruise();
    let bench = Bench::new("id,length,label\n003,0.5,egg\n007,9.5,\n011,9.25,\n");
    let mut project = bench.init();
    project.answer([("007", "Copepoda (Maxillopoda)")]).unwrap();
    for file in files(&mut project) {
        server.update(&file);
    }
    let taxa = ["003", "007", "011"].map(|id| server.objects[id].taxon.unwrap());
    assert_eq!(taxa, [3, 0, 0]);
}
