//! Pools that have labels, grow, move and change.

use std::path::Path;

use al_image::FeatureSet;
use al_label::Changes;

use crate::*;

fn accepting() -> ProjectOptions {
    ProjectOptions {
        changes: Changes::Accept,
        ..ProjectOptions::default()
    }
}

#[test]
fn the_pools_labels_are_a_start_that_a_person_overrules() {
    let pool = |second| format!("id,length,label\no0,1.5,a\no1,2.5,{second}\no2,0.5,\no3,4.5,b\n");
    let bench = Bench::new(&pool("a"));
    let mut project = bench.init();
    assert_eq!(labels(&mut project), "o0=a o1=a o3=b");
    assert_fails(project.undo(), "nothing to undo");
    assert_eq!(project.status().unwrap().n_audited, 0);
    project.answer([("o0", "c")]).unwrap();
    project.rename_class("b", "bee").unwrap();

    bench.write("pool.csv", &pool("b"));
    assert_eq!(labels(&mut bench.open().unwrap()), "o0=c o1=bee o3=bee");
}

#[test]
fn duplicate_ids_are_refused_and_leave_no_project() {
    let bench = Bench::new(&clumps([0, 1, 2, 1]));
    assert_fails(
        bench.init_with("pool.csv", &ProjectOptions::default()),
        "both have the id",
    );
    assert!(!bench.path("project.al").exists());
}

#[test]
fn new_objects_shrink_the_audit_sample_until_they_have_their_share() {
    let bench = Bench::new(&clumps(0..500));
    let mut project = bench.init();
    let asked = next_ids(&mut project, 150);
    answer_truly(&mut project, &asked);
    let before = labels(&mut project);

    bench.write("pool.csv", &clumps((0..1000).rev()));
    let mut project = bench.open().unwrap();
    assert_eq!(project.notes(), ["500 objects added"]);
    assert_eq!(labels(&mut project), before);
    assert!(project.status().unwrap().n_audited < 10);

    let asked = next_ids(&mut project, 100);
    answer_truly(&mut project, &asked);
    let status = project.status().unwrap();
    assert!(
        status.n_audited >= 50 && status.n_audit_waiting == 0,
        "{status:?}"
    );
}

#[test]
fn labels_of_missing_objects_are_set_aside_and_come_back() {
    let bench = Bench::new(&clumps(0..9));
    bench.init().answer([("o0", "a"), ("o1", "b")]).unwrap();
    bench.write("pool.csv", &clumps(1..9));
    assert_eq!(labels(&mut bench.open().unwrap()), "o1=b");
    bench.write("pool.csv", &clumps(0..9));
    assert_eq!(labels(&mut bench.open().unwrap()), "o0=a o1=b");
}

#[test]
fn a_sorted_table_without_ids_is_refused_and_then_followed_by_content() {
    let table = |rows: [&str; 4]| format!("length,width\n{}\n", rows.join("\n"));
    let bench = Bench::new(&table(["0.5,7", "2.5,3", "1.5,9", "4.5,1"]));
    let mut project = bench.init();
    project.answer([("1", "a"), ("2", "b")]).unwrap();
    let asked = next_ids(&mut project, 1);

    bench.write("pool.csv", &table(["2.5,3", "0.5,7", "4.5,1", "1.5,9"]));
    assert_fails(bench.open(), "the pool has changed");
    let mut project = bench.init_with("pool.csv", &accepting()).unwrap();
    assert_eq!(labels(&mut project), "1=b 2=a");
    assert_fails(
        project.answer([(&*asked[0], "a")]),
        "stood for another object",
    );
}

#[test]
fn an_object_with_other_values_does_not_inherit_a_label() {
    let bench = Bench::new(&clumps(0..9));
    bench.init().answer([("o0", "a"), ("o1", "b")]).unwrap();
    bench.write("pool.csv", &clumps(0..9).replace("o0,0,", "o0,55,"));
    assert_fails(bench.open(), "\"o0\"");
    assert_eq!(
        labels(&mut bench.init_with("pool.csv", &accepting()).unwrap()),
        "o1=b"
    );

    bench.write("other.csv", &clumps(20..30));
    assert_fails(
        bench.init_with("other.csv", &ProjectOptions::default()),
        "none of this project's objects",
    );
}

#[test]
fn a_moved_pool_is_found_again_or_asked_for() {
    let bench = Bench::new(&clumps(0..9));
    bench.init().answer([("o0", "a")]).unwrap();
    let moved = Bench(tempfile::tempdir().unwrap());
    for name in ["pool.csv", "project.al"] {
        fs::rename(bench.path(name), moved.path(name)).unwrap();
    }
    assert_eq!(moved.open().unwrap().n_labelled(), 1);

    fs::rename(moved.path("pool.csv"), moved.path("renamed.csv")).unwrap();
    assert_fails(moved.open(), "al init POOL --project");
    moved
        .init_with("renamed.csv", &ProjectOptions::default())
        .unwrap();
    assert_eq!(moved.open().unwrap().n_labelled(), 1);
}

/// Copies as many of the demo's images as there are `names`.
fn copy_images(bench: &Bench, names: &[&str]) -> ProjectOptions {
    let demo = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets/flowcam-demo");
    for (file, name) in al_image::ImageFolder::scan(demo)
        .unwrap()
        .files()
        .iter()
        .zip(names)
    {
        fs::create_dir_all(bench.path(name).parent().unwrap()).unwrap();
        fs::copy(&file.path, bench.path(name)).unwrap();
    }
    let mut options = ProjectOptions::default();
    options.data.features = Some(FeatureSet::Shape);
    options
}

#[test]
fn labels_follow_a_renamed_image_and_never_a_name_alone() {
    let bench = Bench::new("");
    let options = copy_images(
        &bench,
        &["in/a.jpg", "in/b.jpg", "in/c.jpg", "in/oat/d.jpg"],
    );
    let mut project = bench.init_with("in", &options).unwrap();
    project.answer([("a.jpg", "x"), ("b.jpg", "y")]).unwrap();
    let before = exported(&mut project);
    assert_eq!(
        exported(&mut bench.open().unwrap()),
        before,
        "cached features are the same"
    );

    let rename = |from, to| fs::rename(bench.path(from), bench.path(to)).unwrap();
    rename("in/a.jpg", "in/e.jpg");
    bench.write("in/half-written.png", "");
    let mut project = bench.open().unwrap();
    assert!(project.notes()[0].contains("half-written.png"));
    assert_eq!(labels(&mut project), "b.jpg=y e.jpg=x oat/d.jpg=oat");

    rename("in/c.jpg", "in/b.jpg");
    assert_fails(bench.open(), "\"b.jpg\"");
}

#[test]
fn sub_folders_that_hold_every_image_are_samples() {
    let bench = Bench::new("");
    let options = copy_images(&bench, &["in/day1/a.jpg", "in/day1/b.jpg", "in/day2/c.jpg"]);
    assert_eq!(bench.init_with("in", &options).unwrap().n_labelled(), 0);
    assert_eq!(bench.open().unwrap().n_labelled(), 0);
}

#[test]
fn an_ecotaxa_export_comes_back_without_its_validated_objects() {
    let bench = Bench::new("");
    let options = copy_images(&bench, &["1.jpg", "2.jpg", "3.jpg", "4.jpg", "5.jpg"]);
    let table = "object_id\timg_file_name\tobject_area\tobject_annotation_status\tobject_annotation_category\n\
        [t]\t[t]\t[f]\t[t]\t[t]\n\
        01\t1.jpg\t1.5\tvalidated\tsmall\n\
        02\t2.jpg\t90.5\tpredicted\tsmall\n\
        02\t3.jpg\t90.5\tpredicted\tsmall\n\
        03\t4.jpg\t95.5\t\t\n\
        04\t5.jpg\t1.25\tdubious\tlarge\n";
    bench.write("ecotaxa_in.tsv", table);
    let import = |options: &ProjectOptions| {
        let mut project = bench.init_with("ecotaxa_in.tsv", options).unwrap();
        project.answer([("02", "large")]).unwrap();
        let mut tsv = Vec::new();
        let written = project.export().unwrap().write_ecotaxa(&mut tsv).unwrap();
        assert_eq!(
            (
                written.n_validated_before,
                written.n_labelled,
                written.n_predicted
            ),
            (1, 1, 2)
        );
        fs::remove_file(bench.path("project.al")).unwrap();
        String::from_utf8(tsv).unwrap()
    };
    let rows = "[t]\n02\tlarge\tvalidated\n03\tlarge\tpredicted\n04\tsmall\tpredicted\n";
    assert!(import(&ProjectOptions::default()).ends_with(rows));
    // Measuring the images instead keeps the objects' ids.
    assert!(import(&options).contains("[t]\n02\tlarge\tvalidated\n03\t"));
}
