//! Projects of format 1 open whole.
//!
//! The first release wrote the files in `tests/fixtures/format-1`, and each `expected.json` holds
//! what it reported of them. Never write them anew: users have such files.

use serde_json::{Value, json};

use crate::*;

fn format_1(name: &str) -> Bench {
    Bench::with_fixture(&format!("format-1/{name}"))
}

fn assert_as_it_was_left(bench: &Bench, project: &mut Project) {
    let expected: Value = serde_json::from_str(&bench.read("expected.json")).unwrap();
    assert_eq!(json!(classes_from(project, "label")), expected["labels"]);
    let status = json!(project.status().unwrap());
    for count in ["n_rows", "n_skipped", "n_open", "n_audited"] {
        assert_eq!(status[count], expected[count], "{count}");
    }
    assert_eq!(project.undo().unwrap(), expected["undone"]);
    let labels = json!(classes_from(project, "label"));
    assert_eq!(labels, expected["labels_after_undo"]);
    project.redo().unwrap();
    let mut reopened = bench.open().unwrap();
    assert_eq!(
        json!(classes_from(&mut reopened, "label")),
        expected["labels"]
    );
}

#[test]
fn every_kind_of_entry_is_migrated_and_a_copy_stays_beside_the_project() {
    let bench = format_1("");
    let old_log = |name| {
        let file = rusqlite::Connection::open(bench.path(name)).unwrap();
        let sql = "SELECT group_concat(time || event), user_version FROM log, pragma_user_version";
        (file.query_row(sql, [], |row| <(String, i32)>::try_from(row))).unwrap()
    };
    let before = old_log("project.al");
    let mut project = bench.open().unwrap();
    assert!(matches!(project.notes(), [note] if note.contains("project.al.v1 is a copy")));
    assert_eq!(old_log("project.al.v1"), before);
    assert_eq!(bench.open().unwrap().notes(), [""; 0]);

    assert_eq!(
        labels(&mut project),
        "s0=Secale s1=oat s10=Secale s13=oat s16=Secale s3=oat s5=oat s8=Secale"
    );
    let status = project.status().unwrap();
    let counts = [status.n_rows, status.n_skipped, status.n_open];
    assert_eq!((counts, status.n_audited), ([25, 1, 1], 4));
    assert_eq!(project.undo().unwrap(), "merging oats into oat");
    // The audit's order follows from the seed, and must go on where it stopped.
    assert_eq!(next_ids(&mut project, 3)[..2], ["s17", "s22"]);
}

#[test]
fn a_table_without_ids_keeps_its_twins_apart_and_its_set_aside_labels() {
    let bench = format_1("no-ids");
    assert_as_it_was_left(&bench, &mut bench.open().unwrap());
    bench.write("pool.csv", &bench.read("whole.csv"));
    let labels = labels(&mut bench.open().unwrap());
    assert!(labels.contains("29=b 30=b"), "{labels}");
}

#[test]
fn a_folder_keeps_its_renamed_and_set_aside_labels() {
    let bench = format_1("folder");
    let names = ["z", "b", "../c", "d", "e", "oat/f"].map(|name| format!("in/{name}.jpg"));
    copy_images(&bench, &names.each_ref().map(|name| &**name));
    assert_as_it_was_left(&bench, &mut bench.open().unwrap());
    fs::rename(bench.path("c.jpg"), bench.path("in/c.jpg")).unwrap();
    assert!(labels(&mut bench.open().unwrap()).contains("c.jpg=x"));
}

#[test]
fn an_ecotaxa_export_keeps_its_corrections_and_sends_them_back_with_their_times() {
    let bench = format_1("ecotaxa");
    let mut project = bench.open_as("annotator-2");
    assert_as_it_was_left(&bench, &mut project);
    let mut tsv = Vec::new();
    project.export().unwrap().write_ecotaxa(&mut tsv).unwrap();
    let tsv = String::from_utf8(tsv).unwrap();
    assert!(
        tsv.contains("\no0\tOncaeidae\tvalidated\tannotator-2\t20270102\t18"),
        "{tsv}"
    );
    assert_eq!(tsv.lines().count(), 2 + 3);
}

#[test]
fn the_answers_that_a_killed_server_left_beside_the_file_are_kept() {
    let bench = format_1("killed");
    assert_as_it_was_left(&bench, &mut bench.open().unwrap());
    assert!(!bench.path("project.al-wal").exists());
}

#[test]
fn a_damaged_log_is_named_by_its_entry() {
    let append = |event: &str| format!("INSERT INTO log (event) VALUES ('{event}')");
    for sql in [
        append("{"),
        append(r#"{"pool_changed":{"added":[],"gone":[999],"found":[]}}"#),
        append(r#"{"merged":{"class":0,"into":77}}"#),
        "DROP TRIGGER no_delete; DELETE FROM log WHERE entry = 4".into(),
    ] {
        let bench = format_1("");
        bench.alter(&sql).unwrap();
        assert_fails(bench.open(), "damaged (entry");
    }
}
