//! Several people on one project.

use std::collections::BTreeSet;

use crate::*;

fn two_authors(bench: &Bench) -> [Project; 2] {
    bench.init();
    ["first", "second"].map(|name| bench.open_as(name))
}

#[test]
fn each_author_has_their_own_questions_until_another_takes_them_over() {
    let bench = Bench::new(&clumps(0..30));
    let [mut first, mut second] = two_authors(&bench);
    let (mine, yours) = (next_ids(&mut first, 20), next_ids(&mut second, 20));
    assert_eq!(BTreeSet::from_iter(mine.iter().chain(&yours)).len(), 30);
    assert_eq!((yours.len(), second.n_out_with_others()), (10, 20));
    assert_eq!(next_ids(&mut bench.open_as("first"), 20), mine);

    second.take_over().unwrap();
    assert_eq!(next_ids(&mut second, 30).len(), 30);
    assert_eq!(next_ids(&mut first, 30), [""; 0]);
}

#[test]
fn the_questions_of_an_author_who_has_long_been_silent_go_to_another() {
    let bench = Bench::new(&clumps(0..100));
    let [mut first, _] = two_authors(&bench);
    let asked = next_ids(&mut first, 10);
    let long_ago = "DROP TRIGGER no_update; UPDATE entries SET time = '2001-01-01T00:00:00Z'";
    bench.alter(long_ago).unwrap();
    assert_eq!(next_ids(&mut bench.open_as("second"), 10), asked);
}

#[test]
fn a_sheet_that_is_out_does_not_hold_up_another_authors_audit() {
    let bench = Bench::new(&clumps(0..500));
    let [mut first, mut second] = two_authors(&bench);
    next_ids(&mut first, 50);
    let asked = next_ids(&mut second, 100);
    answer_truly(&mut second, &asked);
    let status = second.status().unwrap();
    assert_eq!((status.n_audited, status.n_audit_waiting), (20, 0));
}

#[test]
fn undo_and_redo_touch_only_the_authors_own_work() {
    let bench = Bench::new(&clumps(0..30));
    let [mut first, mut second] = two_authors(&bench);
    first.answer([("o0", "a"), ("o1", "b")]).unwrap();
    second.answer([("o1", "c"), ("o3", "a")]).unwrap();
    first.rename_class("a", "Avena").unwrap();
    assert_fails(first.redo(), "nothing to redo");

    assert_eq!(first.undo().unwrap(), "renaming a to Avena");
    assert_eq!(first.undo().unwrap(), "2 answers");
    assert_eq!(labels(&mut second), "o1=c o3=a");
    assert_eq!(Vec::from_iter(second.classes()), ["a", "c"]);
    assert_fails(first.undo(), "nothing to undo for first");
    assert_fails(second.redo(), "nothing to redo");

    assert_eq!(bench.open_as("first").redo().unwrap(), "2 answers");
    assert_eq!(labels(&mut second), "o0=a o1=c o3=a");
    second.undo().unwrap();
    assert_eq!(labels(&mut second), "o0=a o1=b");
    first.answer([("o2", "b")]).unwrap();
    assert_fails(first.redo(), "nothing to redo");
}

#[test]
fn an_undo_never_makes_two_classes_of_one_name() {
    let bench = Bench::new(&clumps(0..30));
    let [mut first, mut second] = two_authors(&bench);
    first.answer([("o0", "a")]).unwrap();
    first.rename_class("a", "Avena").unwrap();
    second.add_class("a").unwrap();
    assert_fails(first.undo(), "two classes called a");
}

#[test]
fn a_conflict_is_reported_and_leads_the_review_until_it_is_settled() {
    let bench = Bench::new(&clumps(0..30));
    let [mut first, mut second] = two_authors(&bench);
    first
        .answer([("o0", "a"), ("o1", "b"), ("o2", "b")])
        .unwrap();
    assert_eq!(first.answer([("o2", "c")]).unwrap().conflicts, []);
    let answered = second.answer([("o0", "a"), ("o1", "c")]).unwrap();
    let [conflict] = &answered.conflicts[..] else {
        panic!("{answered:?}");
    };
    let words = [
        &conflict.id,
        &conflict.author,
        &conflict.theirs,
        &conflict.yours,
    ];
    assert_eq!(words, ["o1", "first", "b", "c"]);

    let doubt = first.review(1).unwrap().remove(0);
    assert_eq!([doubt.id, doubt.given, doubt.suggestion], ["o1", "c", "b"]);
    assert_eq!(doubt.suggested_by.as_deref(), Some("first"));
    first.answer([("o1", "c")]).unwrap();
    assert!(
        first
            .review(9)
            .unwrap()
            .iter()
            .all(|doubt| doubt.id != "o1")
    );
}
