//! Finding more of a class, objects like one, and novel ones.

use std::collections::BTreeSet;

use al_label::{Search, Sought};

use super::*;

/// Of every tenth object, `o400` is the only one of a rare class.
fn with_rare_classes() -> Field {
    Field::new(&[
        ("a", 200, [20.0, 0.0], 10.0),
        ("b", 200, [32.0, 0.0], 10.0),
        ("rare", 9, [26.0, 9.0], 2.0),
        ("new", 1, [40.0, 15.0], 2.0),
        ("a", 1, [20.0, 0.0], 1.0),
        ("new", 8, [40.0, 15.0], 2.0),
    ])
}

fn search(sought: Sought, size: usize) -> Search {
    Search {
        sought,
        size,
        ..Search::default()
    }
}

fn classes(field: &Field, project: &mut Project, search: &Search) -> Vec<&'static str> {
    let found = project.find(search).unwrap();
    found.iter().map(|it| field.class_of(&it.id)).collect()
}

#[test]
fn one_label_or_one_example_finds_its_class() {
    let field = with_rare_classes();
    let project = &mut field.started();
    let mut rare = search(Sought::Class("rare".into()), 8);
    assert_eq!(classes(&field, project, &rare), ["rare"; 8]);
    for (id, class) in [("o400", "rare"), ("o409", "new")] {
        let like = search(Sought::Like(id.into()), 8);
        assert_eq!(classes(&field, project, &like), [class; 8]);
        assert!(!ids(&project.find(&like).unwrap()).contains(&id.into()));
    }
    (rare.sample, rare.size) = (Some("south".into()), 4);
    let found = BTreeSet::from_iter(ids(&project.find(&rare).unwrap()));
    assert_eq!(Vec::from_iter(found), ["o401", "o403", "o405", "o407"]);
}

/// The class leads away from its one label, which lies beside another class.
#[test]
fn a_search_learns_from_its_answers() {
    let field = Field::new(&[
        ("a", 300, [20.0, 0.0], 10.0),
        ("rare", 10, [26.0, 0.0], 2.0),
        ("rare", 9, [28.0, 2.0], 2.0),
        ("b", 1, [0.0, 0.0], 1.0),
        ("b", 1, [0.0, 0.0], 1.0),
        ("rare", 9, [30.0, 4.0], 2.0),
    ]);
    let mut project = field.init(0);
    field.answer(&mut project, &["o300".into(), "o319".into()]);
    let n_rare = |ids: &[String]| ids.iter().filter(|id| field.class_of(id) == "rare").count();
    let at_once = ids(&project
        .find(&search(Sought::Class("rare".into()), 40))
        .unwrap());
    let mut by_fours = Vec::new();
    for _ in 0..10 {
        let found = ids(&project
            .find(&search(Sought::Class("rare".into()), 4))
            .unwrap());
        field.answer(&mut project, &found);
        by_fours.extend(found);
    }
    assert!(n_rare(&at_once) < 20 && n_rare(&by_fours) == 27);
}

#[test]
fn novel_objects_come_from_each_unknown_clump_in_turn() {
    let field = with_rare_classes();
    let mut project = field.init(0);
    let known = Vec::from_iter((0..400).step_by(10).map(|n| format!("o{n}")));
    field.answer(&mut project, &known);
    let mut novel = search(Sought::Novel, 2);
    assert_eq!(classes(&field, &mut project, &novel), ["new", "rare"]);
    novel.passed = vec!["o409".into()];
    assert_eq!(classes(&field, &mut project, &novel)[0], "rare");
}

#[test]
fn a_search_gives_no_audit_row_and_nothing_that_is_with_another_author() {
    let field = with_rare_classes();
    let (mut first, mut second) = (field.started(), field.open_as("second"));
    let own = first.next(20).unwrap();
    let theirs = ids(&second.find(&search(Sought::Class("a".into()), 50)).unwrap());
    let found = ids(&first
        .find(&search(Sought::Class("a".into()), 1000))
        .unwrap());
    let audit = own.iter().filter(|it| it.is_audit).map(|it| &it.id);
    assert!(audit.chain(&theirs).all(|id| !found.contains(id)));
    assert_eq!(found.len(), 419 - 42 - 4 - 50);
}

#[test]
fn a_search_with_nothing_to_go_by_is_refused() {
    let field = with_rare_classes();
    let mut project = field.init(0);
    project.add_class("empty").unwrap();
    for (sought, words) in [
        (Sought::Class("empty".into()), "no object has the label"),
        (Sought::Class("typo".into()), "no class"),
        (Sought::Like("o999".into()), "no object with the id"),
    ] {
        assert_fails(project.find(&search(sought, 5)), words);
    }
    for sought in [Sought::Novel, Sought::Like("o1".into())] {
        assert_eq!(project.find(&search(sought, 5)).unwrap().len(), 5);
    }
}

#[test]
fn the_loop_can_be_kept_to_one_sample() {
    let field = Field::usual();
    let questions = field.started().next_in("south", 30).unwrap();
    assert_eq!(questions.len(), 30);
    assert!((questions.iter()).all(|it| number(&it.id) % 2 == 1 && it.suggestion.is_some()));
}
