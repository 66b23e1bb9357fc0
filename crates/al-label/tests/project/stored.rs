//! The file: old ones open, and damaged ones are errors.

use std::path::Path;

use rusqlite::Connection;

use crate::*;

/// `tests/fixtures/format-1` has every kind of entry. Never write it anew: users have such files.
fn format_1() -> Bench {
    let bench = Bench::new("");
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    for name in ["pool.csv", "project.al"] {
        fs::copy(fixture.join(name), bench.path(name)).unwrap();
    }
    bench
}

fn alter(bench: &Bench, sql: &str) -> rusqlite::Result<()> {
    Connection::open(bench.path("project.al"))?.execute_batch(sql)
}

#[test]
fn a_project_in_format_1_opens_as_it_was_left() {
    let bench = format_1();
    let mut project = bench.open().unwrap();
    assert_eq!(project.notes(), [""; 0]);
    assert_eq!(
        labels(&mut project),
        "s0=Secale s1=oat s10=Secale s13=oat s16=Secale s3=oat s5=oat s8=Secale"
    );
    let status = project.status().unwrap();
    assert_eq!(
        [
            status.n_rows,
            status.n_skipped,
            status.n_open,
            status.n_audited
        ],
        [25, 1, 1, 4]
    );
    assert_eq!(project.undo().unwrap(), "merging oats into oat");
    // The audit's order follows from the seed, and must go on where it stopped.
    assert_eq!(next_ids(&mut project, 3)[..2], ["s17", "s22"]);
}

#[test]
fn the_log_cannot_be_rewritten() {
    let bench = format_1();
    assert!(alter(&bench, "DELETE FROM log WHERE entry = 3").is_err());
    assert!(alter(&bench, "UPDATE log SET event = ''").is_err());
}

#[test]
fn a_damaged_newer_or_foreign_file_is_named_and_left_alone() {
    let append = |event: &str| format!("INSERT INTO log (event) VALUES ('{event}')");
    for (sql, words) in [
        (append("{"), "damaged at entry"),
        (
            append(r#"{"offered":{"audit":[999],"picked":[]}}"#),
            "damaged at entry",
        ),
        (
            append(r#"{"merged":{"class":0,"into":77}}"#),
            "damaged at entry",
        ),
        (
            "DROP TRIGGER no_delete; DELETE FROM log WHERE entry = 4".into(),
            "entry 4",
        ),
        ("PRAGMA user_version = 2".into(), "format 2"),
        (
            "PRAGMA application_id = 5".into(),
            "not a labelling project",
        ),
    ] {
        let bench = format_1();
        alter(&bench, &sql).unwrap();
        assert_fails(bench.open(), words);
    }

    let bench = Bench::new(&clumps(0..9));
    bench.write("project.al", &clumps(0..90));
    assert_fails(
        bench.init_with("pool.csv", &ProjectOptions::default()),
        "not a labelling project",
    );
    assert_eq!(
        fs::read_to_string(bench.path("project.al")).unwrap(),
        clumps(0..90)
    );
}
