//! Asking, answering and undoing.

use std::collections::BTreeSet;

use al_label::{SKIP, Verdict};

use crate::*;

#[test]
fn open_questions_survive_reopening_and_a_partial_answer() {
    let bench = Bench::new(&clumps(0..100));
    let asked = next_ids(&mut bench.init(), 20);
    assert_eq!(next_ids(&mut bench.open().unwrap(), 20), asked);

    let filled = |(index, id): (usize, &String)| {
        format!("{id},{}\n", if index < 12 { clump_of(id) } else { "" })
    };
    let sheet: String = asked.iter().enumerate().map(filled).collect();
    let sheet = bench.write("sheet.csv", &format!("id,label\n{sheet}"));
    let answered = bench.open().unwrap().answer_file(sheet).unwrap();
    assert_eq!((answered.n_new, answered.n_open), (12, 8));
    assert_eq!(next_ids(&mut bench.open().unwrap(), 20)[..8], asked[12..]);
}

#[test]
fn ids_match_however_their_accents_are_stored() {
    let bench = Bench::new("id,x\né1,0.5\ne\u{301}2,1.5\né3,2.5\ne\u{301}3,4.5\n");
    let mut project = bench.init();
    let answers = [("e\u{301}1", "a"), ("é2", "b"), ("é3", "c")];
    project.answer(answers).unwrap();
    assert_eq!(labels(&mut project), "e\u{301}2=b é1=a é3=c");
}

#[test]
fn the_same_seed_asks_the_same_questions() {
    let questions = || {
        let bench = Bench::new(&clumps(0..200));
        let mut project = bench.init();
        let first = next_ids(&mut project, 30);
        answer_truly(&mut project, &first);
        (first, project.next(30).unwrap())
    };
    assert_eq!(questions(), questions());
}

#[test]
fn a_fifth_of_the_questions_are_audit_rows_and_only_they_lack_a_suggestion() {
    let bench = Bench::new(&clumps(0..200));
    let mut project = bench.init();
    let first = next_ids(&mut project, 30);
    answer_truly(&mut project, &first);
    let questions = project.next(20).unwrap();
    assert_eq!(
        questions
            .iter()
            .filter(|question| question.is_audit)
            .count(),
        4
    );
    for question in questions {
        let expected = (!question.is_audit).then(|| clump_of(&question.id));
        assert_eq!(question.suggestion.as_deref(), expected);
    }
}

#[test]
fn one_class_skips_and_copies_still_lead_through_the_pool_once() {
    let copies: String = (0..10)
        .map(|n| format!("o{n},{0},{0}\n", 3 + n % 2 * 4))
        .collect();
    let bench = Bench::new(&format!("id,length,width\no10,0,0\no11,1,1\n{copies}"));
    let mut project = bench.init();
    project.answer([("o10", "a"), ("o11", SKIP)]).unwrap();
    let first = next_ids(&mut project, 6);
    project.answer(first.iter().map(|id| (&**id, "a"))).unwrap();
    let rest = next_ids(&mut project, 6);
    assert_eq!(rest.len(), 4);
    assert_eq!(first.iter().chain(&rest).collect::<BTreeSet<_>>().len(), 10);

    project.answer(rest.iter().map(|id| (&**id, "b"))).unwrap();
    assert_eq!(project.next(6).unwrap(), []);
    let status = project.status().unwrap();
    assert_eq!(status.advice.verdict, Verdict::Finished);
    let count = status.classes[0].corrected.unwrap();
    assert_eq!([count.low, count.value, count.high], [7.0; 3]);
}

#[test]
fn a_bad_sheet_changes_nothing() {
    let bench = Bench::new(&clumps(0..30));
    let mut project = bench.init();
    let before = fs::read(bench.path("project.al")).unwrap();
    let too_long = format!("id,label\no1,a\no2,{}\n", "x".repeat(251));
    for (sheet, words) in [
        ("id,label\no1,a\no99,b\n", "no object with the id \"o99\""),
        ("id,label\no1,a\no2,b\no1,c\n", "both \"a\" and \"c\""),
        ("id,kind\no1,a\n", "label"),
        (&too_long, "250 characters"),
    ] {
        assert_fails(project.answer_file(bench.write("sheet.csv", sheet)), words);
    }
    assert_eq!(fs::read(bench.path("project.al")).unwrap(), before);
}

#[test]
fn undo_walks_back_through_corrections_renames_and_merges() {
    let bench = Bench::new(&clumps(0..30));
    let mut project = bench.init();
    project
        .answer([("o0", "Oat"), ("o1", "rye"), ("o3", "oat ")])
        .unwrap();
    let mut history = vec![labels(&mut project)];
    assert_eq!(history[0], "o0=Oat o1=rye o3=Oat");
    let steps: [fn(&mut Project) -> Result<()>; 5] = [
        |project| project.answer([("o1", "barley"), ("o2", "rye")]).map(drop),
        |project| project.rename_class("oat", "Avena"),
        |project| project.rename_class("barley", "rye"),
        |project| project.answer([("o4", "barley"), ("o6", "oat")]).map(drop),
        |project| project.answer([("o0", SKIP)]).map(drop),
    ];
    for step in steps {
        step(&mut project).unwrap();
        history.push(labels(&mut project));
    }
    assert_eq!(
        history.pop().unwrap(),
        "o1=rye o2=rye o3=Avena o4=rye o6=Avena"
    );

    // The same sheet again is no action.
    assert_eq!(project.answer([("o4", "rye")]).unwrap().n_unchanged, 1);
    while let Some(earlier) = history.pop() {
        bench.open().unwrap().undo().unwrap();
        assert_eq!(labels(&mut project), earlier);
    }
    project.undo().unwrap();
    assert_eq!(project.status().unwrap().classes.len(), 0);
    assert_fails(project.undo(), "nothing to undo");
}

#[test]
fn a_label_wins_over_the_model_and_a_new_class_gets_its_column() {
    let bench = Bench::new(&clumps(0..60));
    let mut project = bench.init();
    let of_two: Vec<_> = (0..30)
        .filter(|n| n % 3 < 2)
        .map(|n| format!("o{n}"))
        .collect();
    answer_truly(&mut project, &of_two);
    project.answer([("o30", "b"), ("o2", "=c")]).unwrap();
    let csv = exported(&mut project);
    assert!(
        csv.starts_with("id,prediction,confidence,p_a,p_b,p_=c,source\no0,a,1,1,0,0,label\n"),
        "{csv}"
    );
    assert!(csv.contains("\no30,b,1,0,1,0,label\n") && csv.contains("\no2,'=c,1,"));
    assert_eq!(classes_from(&mut project, "model").len(), 38);
}

#[test]
fn an_open_audit_row_holds_back_those_after_it() {
    let bench = Bench::new(&clumps(0..300));
    let mut project = bench.init();
    let asked = next_ids(&mut project, 100);
    answer_truly(&mut project, &asked[..5]);
    answer_truly(&mut project, &asked[6..]);
    let status = project.status().unwrap();
    assert_eq!((status.n_audited, status.n_audit_waiting), (5, 14));

    project.answer([(&*asked[5], SKIP)]).unwrap();
    let status = project.status().unwrap();
    assert_eq!((status.n_audited, status.n_audit_waiting), (20, 0));
    assert!(status.unclear.unwrap().value > 1.0);
}

/// A model that had seen the answers would get them all right.
#[test]
fn labels_without_a_pattern_are_not_reported_as_learnt() {
    let bench = Bench::new(&clumps(0..1000));
    let options = ProjectOptions {
        audit_share: Some(1.0),
        ..ProjectOptions::default()
    };
    let mut project = bench.init_with("pool.csv", &options).unwrap();
    let asked = next_ids(&mut project, 200);
    let arbitrary = ["a", "b", "c", "d"].into_iter().cycle();
    project
        .answer(asked.iter().map(|id| &**id).zip(arbitrary))
        .unwrap();
    let accuracy = project.status().unwrap().accuracy.unwrap();
    // Chance is 0.25, with a standard error of 0.03.
    assert!((accuracy.value - 0.25).abs() < 0.1, "{accuracy:?}");
}

#[test]
fn accuracy_waits_for_ten_audit_answers() {
    let bench = Bench::new(&clumps(0..300));
    let options = ProjectOptions {
        audit_share: Some(1.0),
        ..ProjectOptions::default()
    };
    let mut project = bench.init_with("pool.csv", &options).unwrap();
    for n_audited in 1..=10 {
        let asked = next_ids(&mut project, 1);
        project
            .answer([(&*asked[0], ["a", "b"][n_audited % 2])])
            .unwrap();
        let status = project.status().unwrap();
        assert_eq!(status.accuracy.is_some(), n_audited == 10);
    }
}

/// A large pool is scored in parts.
#[test]
fn a_large_pools_abundances_are_found_whatever_the_order_of_its_rows() {
    let class = |n: usize| ["rare", "common"][usize::from(!n.is_multiple_of(5))];
    let row = |n: usize| format!("{}\n", (class(n).len() * 1000 + n * n % 97) as f32 / 8.0);
    let bench = Bench::new(&format!(
        "length\n{}",
        String::from_iter((1..=70_000).map(row))
    ));
    let mut project = bench.init();
    let asked = next_ids(&mut project, 200);
    let answers = asked.iter().map(|id| (&**id, class(id.parse().unwrap())));
    project.answer(answers).unwrap();
    let count = project.status().unwrap().classes[1].corrected.unwrap();
    // The model makes no errors, so the audit corrects nothing.
    assert_eq!(count.value.round(), 14_000.0);
}

#[test]
fn a_whole_number_is_one_class_however_the_pool_and_the_sheet_write_it() {
    for (in_pool, in_sheet) in [
        (["1.0", "2.0"], ["1", "2"]),
        (["0", "-1"], ["0.0", "-1.00"]),
    ] {
        let [first, second] = in_pool;
        let pool =
            format!("id,x,label\no0,0.5,{first}\no1,1.5,{second}\no2,2.5,\no3,4.5,\no4,5,\n");
        let (bench, [first, second]) = (Bench::new(&pool), in_sheet);
        let sheet = bench.write(
            "sheet.csv",
            &format!("id,label\no2,{first}\no3,{second}\no4,01\n"),
        );
        let answered = bench.init().answer_file(sheet).unwrap();
        assert_eq!(
            (answered.n_new, answered.new_classes),
            (3, vec!["01".to_owned()])
        );
    }
}

#[test]
fn a_mark_of_no_label_is_no_class_in_the_pool_or_in_a_sheet() {
    for (mark, named) in [
        ("-1", None),
        ("None", None),
        ("unlabeled", None),
        ("todo", Some("todo")),
    ] {
        let pool =
            format!("id,x,label\no0,0.5,diatom\no1,1.5,detritus\no2,2.5,{mark}\no3,4.5,{mark}\n");
        let (bench, mut options) = (Bench::new(&pool), ProjectOptions::default());
        options.data.table.unlabelled = named.map(String::from);
        assert_eq!(
            bench.init_with("pool.csv", &options).unwrap().n_labelled(),
            2
        );
        let mut project = bench.open().unwrap();
        let sheet = bench.write("sheet.csv", &format!("id,label\no2,{mark}\no3,diatom\n"));
        project.answer_file(sheet).unwrap();
        assert_eq!(
            labels(&mut project),
            "o0=diatom o1=detritus o3=diatom",
            "{mark}"
        );
    }
}
