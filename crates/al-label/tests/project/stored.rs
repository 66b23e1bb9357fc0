//! The file: it keeps every answer whatever is done to it, and a damaged one is an error.

use crate::*;

fn answered() -> Bench {
    let bench = Bench::new(&clumps(0..300));
    let mut project = bench.init();
    let asked = next_ids(&mut project, 9);
    answer_truly(&mut project, &asked);
    bench
}

/// `tests/fixtures/format-2` has every kind of entry, from two authors and a tab. Once format 2 is
/// released, never write it anew: users have such files.
#[test]
fn a_project_in_format_2_opens_as_it_was_left() {
    let bench = Bench::with_fixture("format-2");
    let [mut first, mut second] = ["first", "second"].map(|name| bench.open_as(name));
    assert_eq!(first.notes(), [""; 0]);
    assert_eq!(
        labels(&mut first),
        "s1=oat s11=oat s13=oat s3=barley s6=rye s9=oat"
    );
    assert_eq!(first.shown_columns(), ["station", "length"]);
    let status = first.status().unwrap();
    assert_eq!([status.n_rows, status.n_skipped, status.n_open], [15, 1, 2]);
    assert_eq!(second.redo().unwrap(), "renaming rye to Secale");
    assert_eq!(first.undo().unwrap(), "merging oats into oat");

    bench.write(
        "pool.csv",
        &(bench.read("pool.csv") + "s0,north,0.5,1.5,rye\n"),
    );
    assert!(labels(&mut bench.open().unwrap()).starts_with("s0=Secale "));
}

/// `tests/fixtures/format-2-cruise` has the entries for earlier work, lists, moves and measures.
#[test]
fn a_cruise_in_format_2_opens_as_it_was_left() {
    let bench = Bench::with_fixture("format-2-cruise");
    let mut project = bench.open_as("first");
    assert_eq!(classes_from(&mut project, "model")["s4"], "oat");
    assert_fails(
        project.answer([("s4", "ryee")]),
        "not in this project's list",
    );
    // Two spheres 10 µm across, in half a litre.
    assert_eq!(
        counts(&mut project, Some(1))[0],
        "north,cereal,2,2,2,2,2,4,2.094395161e-6"
    );
    assert_eq!(project.undo().unwrap(), "listing `cereal`, `barley`");
}

#[test]
fn the_log_cannot_be_rewritten() {
    let bench = answered();
    assert!(bench.alter("DELETE FROM entries WHERE entry = 3").is_err());
    assert!(bench.alter("UPDATE entries SET event = ''").is_err());
}

#[test]
fn a_damaged_newer_or_foreign_file_is_named_and_left_alone() {
    let append = |event: &str| {
        format!("INSERT INTO entries (time, event) VALUES ('2030-01-01T00:00:00Z', '{event}')")
    };
    let offer = r#"{"offered":{"audit":[999],"picked":[],"again":[]}}"#;
    for (sql, words) in [
        (append("{"), "damaged (entry 6"),
        (append(offer), "damaged (entry 6"),
        (
            append(r#"{"edited":{"merge":{"class":0,"into":77}}}"#),
            "damaged (entry 6",
        ),
        (append(r#"{"redone":5}"#), "damaged (entry 6"),
        (
            "DROP TRIGGER no_delete; DELETE FROM entries WHERE entry = 4".into(),
            "damaged (entry 4",
        ),
        ("DELETE FROM objects WHERE object = 7".into(), "damaged"),
        ("DELETE FROM objects WHERE object = 299".into(), "damaged"),
        ("DROP TABLE samples".into(), "damaged"),
        ("PRAGMA user_version = 3".into(), "format 3"),
        (
            "PRAGMA application_id = 5".into(),
            "not a labelling project",
        ),
    ] {
        let bench = answered();
        bench.alter(&sql).unwrap();
        assert_fails(bench.open(), words);
    }

    let bench = Bench::new(&clumps(0..9));
    bench.write("project.al", &clumps(0..90));
    assert_fails(
        bench.init_with("pool.csv", &ProjectOptions::default()),
        "not a labelling project",
    );
    assert_eq!(bench.read("project.al"), clumps(0..90));
}

#[test]
fn a_project_that_is_cut_short_anywhere_is_called_damaged() {
    for bench in [answered(), Bench::with_fixture("format-1")] {
        let whole = fs::read(bench.path("project.al")).unwrap();
        for length in (100..whole.len()).step_by(1021) {
            fs::write(bench.path("project.al"), &whole[..length]).unwrap();
            assert_fails(bench.open(), "the project is damaged");
            assert!(Project::is_at(bench.path("project.al")));
        }
    }
}

/// Puts a file with `bytes` in the project's place, as a sync client does.
fn replace(bench: &Bench, bytes: &[u8]) {
    fs::write(bench.path("copy"), bytes).unwrap();
    fs::rename(bench.path("copy"), bench.path("project.al")).unwrap();
}

#[test]
fn answers_follow_a_copy_that_takes_the_files_place_even_if_it_is_older() {
    let bench = Bench::new(&clumps(0..9));
    let mut project = bench.init();
    let bytes = || fs::read(bench.path("project.al")).unwrap();
    let oldest = bytes();
    project.answer([("o0", "a")]).unwrap();
    replace(&bench, &bytes());
    project.answer([("o1", "b")]).unwrap();
    assert_eq!(labels(&mut bench.open().unwrap()), "o0=a o1=b");

    bench.write("pool.csv", &clumps(0..10));
    project.rescan(&|_| ()).unwrap();
    replace(&bench, &oldest);
    project.answer([("o9", "c")]).unwrap();
    assert_eq!(labels(&mut bench.open().unwrap()), "o0=a o1=b o9=c");

    fs::write(bench.path("project.al"), oldest).unwrap();
    project.refresh().unwrap();
    assert_eq!(labels(&mut bench.open().unwrap()), "o0=a o1=b o9=c");
}

#[test]
fn a_version_with_other_answers_displaces_the_project_and_neither_is_lost() {
    let bench = Bench::new(&clumps(0..9));
    let mut project = bench.init();
    fs::copy(bench.path("project.al"), bench.path("theirs.al")).unwrap();
    let open = |name| Project::open(bench.path(name), &|_| ()).unwrap();
    open("theirs.al").answer([("o1", "b")]).unwrap();
    project.answer([("o0", "a")]).unwrap();

    replace(&bench, &fs::read(bench.path("theirs.al")).unwrap());
    for _ in 0..2 {
        assert_fails(project.answer([("o2", "c")]), "project.al.displaced");
    }
    assert_eq!(labels(&mut open("project.al")), "o1=b");
    assert_eq!(labels(&mut open("project.al.displaced")), "o0=a");
}
