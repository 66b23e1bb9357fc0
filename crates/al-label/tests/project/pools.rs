//! Pools that have labels, grow, move and change.

use crate::*;

#[test]
fn the_pools_labels_are_a_start_that_a_person_overrules() {
    let pool = |second| format!("id,length,label\no0,1.5,a\no1,2.5,{second}\no2,0.5,\no3,4.5,b\n");
    let bench = Bench::new(&pool("a"));
    let mut project = bench.init();
    assert_eq!(labels(&mut project), "o0=a o1=a o3=b");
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
fn a_moved_pool_is_found_again_or_asked_for() {
    let bench = Bench::new(&clumps(0..9));
    bench.init().answer([("o0", "a")]).unwrap();
    let moved = Bench(tempfile::tempdir().unwrap());
    for name in ["pool.csv", "project.al"] {
        fs::rename(bench.path(name), moved.path(name)).unwrap();
    }
    assert_eq!(moved.open().unwrap().n_labelled(), 1);

    fs::rename(moved.path("pool.csv"), moved.path("renamed.csv")).unwrap();
    let remedy = al_label::Remedy::LocatePool(moved.path("project.al"));
    assert_eq!(moved.open().err().unwrap().remedy(), Some(remedy));
    moved
        .init_with("renamed.csv", &ProjectOptions::default())
        .unwrap();
    assert_eq!(moved.open().unwrap().n_labelled(), 1);
}

#[test]
fn labels_follow_a_renamed_image_and_not_the_name_that_it_takes() {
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
    assert!(project.notes().concat().contains("half-written.png"));
    assert_eq!(labels(&mut project), "b.jpg=y e.jpg=x oat/d.jpg=oat");

    rename("in/c.jpg", "in/b.jpg");
    assert_eq!(labels(&mut bench.open().unwrap()), "e.jpg=x oat/d.jpg=oat");
}

#[test]
fn sub_folders_that_hold_every_image_are_samples() {
    let bench = Bench::new("");
    let options = copy_images(&bench, &["in/day1/a.jpg", "in/day1/b.jpg", "in/day2/c.jpg"]);
    assert_eq!(bench.init_with("in", &options).unwrap().n_labelled(), 0);
    assert_eq!(bench.open().unwrap().n_labelled(), 0);
}

#[test]
fn labels_come_only_from_the_source_that_the_project_began_with() {
    let bench = Bench::new("");
    let options = copy_images(&bench, &["in/a.jpg", "in/b.jpg", "station2/c.jpg"]);
    let mut project = bench.init_with("in", &options).unwrap();
    project.answer([("a.jpg", "x")]).unwrap();
    fs::rename(bench.path("station2"), bench.path("in/station2")).unwrap();
    let mut project = bench.open().unwrap();
    assert_eq!((project.n_rows(), project.n_labelled()), (3, 1));
    assert_eq!(project.undo().unwrap(), "1 answer");

    for (first, n_labelled) in [("note", 0), ("label", 1)] {
        let bench = Bench::new(&format!("id,length,{first}\no0,1.5,oat\no1,2.5,\n"));
        bench.init();
        bench.write("pool.csv", "id,length,class\no0,1.5,a\no1,2.5,b\n");
        assert_eq!(bench.open().unwrap().n_labelled(), n_labelled);
    }
}

#[test]
fn an_import_can_be_undone_stays_undone_and_leaves_the_history_whole() {
    let pool = |label| format!("id,length,label\no0,1.5,a\no1,2.5,{label}\no2,0.5,\n");
    let bench = Bench::new(&pool(""));
    bench.init().answer([("o2", "b")]).unwrap();
    bench.write("pool.csv", &pool("typo"));
    assert_eq!(
        bench.open().unwrap().notes(),
        ["1 label taken from the pool"]
    );
    assert_eq!(bench.open().unwrap().undo().unwrap(), "importing 1 label");
    let mut project = bench.open().unwrap();
    assert_eq!(labels(&mut project), "o0=a o2=b");
    assert_eq!(project.undo().unwrap(), "1 answer");
    bench.write("pool.csv", &pool("c"));
    assert_eq!(labels(&mut bench.open().unwrap()), "o0=a o1=c");
}

#[test]
fn a_new_class_with_a_former_name_takes_none_of_the_pools_labels() {
    let bench = Bench::new("id,length,label\no0,1.5,a\no1,2.5,\n");
    let mut project = bench.init();
    project.rename_class("a", "Avena").unwrap();
    project.add_class("a").unwrap();
    bench.write("pool.csv", "id,length,label\no0,1.5,a\no1,2.5,a\n");
    assert_eq!(labels(&mut bench.open().unwrap()), "o0=Avena o1=Avena");
}
