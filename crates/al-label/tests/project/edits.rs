//! A table is edited, sorted and saved by other programs, and its labels stay with their objects.

use al_label::{Changes, Remedy};

use crate::*;

fn accepting() -> ProjectOptions {
    ProjectOptions {
        changes: Changes::Accept,
        ..ProjectOptions::default()
    }
}

/// Three unrelated measurements of the thing numbered `n`.
fn measurements(n: usize) -> [f64; 3] {
    [7919, 104_729, 1_299_709].map(|prime| (n * n * prime % 10_007) as f64 / 137.0)
}

fn table(
    header: &str,
    numbers: impl Iterator<Item = usize>,
    row: impl Fn(usize) -> String,
) -> String {
    numbers.fold(format!("{header}\n"), |text, n| text + &row(n) + "\n")
}

fn keyed(id: impl Fn(usize) -> String, values: impl Fn(usize) -> [f64; 3]) -> String {
    table("id,a,b,c", 1..=60, |n| {
        let [a, b, c] = values(n);
        format!("{},{a},{b},{c}", id(n))
    })
}

fn keyless(numbers: impl Iterator<Item = usize>, decimals: usize) -> String {
    table("a,b,c", numbers, |n| {
        let [a, b, c] = measurements(n);
        format!("{a:.decimals$},{b},{c}")
    })
}

/// A project whose objects 1 to 60 have the classes `c1` to `c60`.
fn labelled(pool: &str, id: impl Fn(usize) -> String) -> Bench {
    let bench = Bench::new(pool);
    let answers = Vec::from_iter((1..=60).map(|n| (id(n), format!("c{n}"))));
    (bench
        .init()
        .answer(answers.iter().map(|it| (&*it.0, &*it.1))))
    .unwrap();
    bench
}

/// The number in each row's class.
fn numbers(project: &Project) -> Vec<usize> {
    (project
        .labels()
        .map(|(_, class)| class[1..].parse().unwrap()))
    .collect()
}

#[test]
fn an_edit_under_an_id_refreshes_its_features_and_keeps_its_label() {
    type Edit = fn(usize, [f64; 3]) -> [f64; 3];
    let edits: [Edit; 4] = [
        |n, [a, b, c]| [a, if n == 9 { 999.0 } else { b }, c],
        |_, values| values.map(|value| (100.0 * value).round() / 100.0),
        |_, values| values.map(|value| 1000.0 * value),
        |n, [a, b, _]| [a, b, measurements(n + 60)[2]],
    ];
    for edit in edits {
        let bench = labelled(&keyed(|n| n.to_string(), measurements), |n| n.to_string());
        bench.write(
            "pool.csv",
            &keyed(|n| n.to_string(), |n| edit(n, measurements(n))),
        );
        let project = bench.open().unwrap();
        assert!(project.notes()[0].contains("changed"));
        assert_eq!(numbers(&project), Vec::from_iter(1..=60));
    }
}

#[test]
fn a_sheet_is_taken_after_its_rows_were_edited_or_removed() {
    let bench = Bench::new(&clumps(0..9));
    let asked = next_ids(&mut bench.init(), 9);
    bench.write("pool.csv", &clumps(0..8).replace("o0,0,", "o0,55,"));
    let mut project = bench.open().unwrap();
    answer_truly(&mut project, &asked);
    assert_eq!(project.n_labelled(), 8);
    bench.write("pool.csv", &clumps(0..9));
    assert_eq!(bench.open().unwrap().n_labelled(), 9);
}

#[test]
fn ids_that_lose_their_zeros_are_recognised_in_the_pool_and_in_a_sheet() {
    let padded = |n| format!("{n:03}");
    let bench = labelled(&keyed(padded, measurements), padded);
    assert_eq!(
        bench
            .open()
            .unwrap()
            .answer([("7", "c7")])
            .unwrap()
            .n_unchanged,
        1
    );
    bench.write(
        "pool.csv",
        &keyed(|n| n.to_string(), |n| measurements(n).map(f64::round)),
    );
    let mut project = bench.open().unwrap();
    assert_eq!(numbers(&project), Vec::from_iter(1..=60));
    assert_eq!(project.answer([("007", "c7")]).unwrap().n_unchanged, 1);
}

#[test]
fn an_id_that_a_spreadsheet_may_have_made_of_another_is_refused() {
    let bench = Bench::new("id,length\n007,0.5\n7,1.5\n");
    let mut project = bench.init();
    project.answer([("7", "a")]).unwrap();
    assert_eq!(next_ids(&mut project, 1), ["007"]);
    assert_fails(project.answer([("7", "b")]), "\"007\" was");
}

#[test]
fn ids_that_were_dealt_out_anew_or_belong_to_another_sample_are_not_trusted() {
    let id = |n: usize| n.to_string();
    let bench = labelled(&keyed(id, measurements), id);
    bench.write("pool.csv", &keyed(id, |n| measurements(n + 60)));
    assert_fails(bench.open(), "unlike what was there before");
    bench.write(
        "pool.csv",
        &keyed(|n| format!("x{n}"), |n| measurements(n + 60)),
    );
    assert_fails(bench.open(), "none of this project's ids");

    bench.write("pool.csv", &keyed(id, |n| measurements(61 - n)));
    assert_eq!(
        bench.open().err().unwrap().remedy(),
        Some(Remedy::AcceptChanges)
    );
    let project = bench.init_with("pool.csv", &accepting()).unwrap();
    assert_eq!(numbers(&project), Vec::from_iter((1..=60).rev()));
}

#[test]
fn labels_follow_the_rows_of_a_sorted_table_without_ids_and_an_old_sheet_is_refused() {
    let bench = labelled(&keyless(1..=64, 9), |n| n.to_string());
    let asked = next_ids(&mut bench.open().unwrap(), 2);
    bench.write("pool.csv", &keyless((1..=64).rev(), 9));
    let mut project = bench.open().unwrap();
    assert_eq!(numbers(&project), Vec::from_iter((1..=60).rev()));
    assert_fails(
        project.answer([(&*asked[0], "a")]),
        "stood for another object",
    );

    let asked_again = next_ids(&mut project, 2);
    assert_fails(
        project.answer([(&*asked[0], "a")]),
        "stood for another object",
    );
    assert_eq!(project.answer([(&*asked_again[0], "a")]).unwrap().n_new, 1);
}

#[test]
fn an_edited_row_without_an_id_is_not_guessed_at() {
    let bench = labelled(&keyless(1..=60, 9), |n| n.to_string());
    bench.write("pool.csv", &keyless((1..=59).chain([99]), 9));
    let project = bench.open().unwrap();
    assert_eq!(numbers(&project), Vec::from_iter(1..=59));
    assert!(project.warnings()[0].contains("1 answer set aside"));
    bench.write("pool.csv", &keyless(1..=60, 9));
    assert_eq!(bench.open().unwrap().n_labelled(), 60);
}

#[test]
fn a_rounded_column_in_a_table_without_ids_keeps_every_label_once_it_is_accepted() {
    let bench = labelled(&keyless(1..=60, 9), |n| n.to_string());
    bench.write("pool.csv", &keyless(1..=60, 2));
    assert_fails(bench.open(), "no ids to go by");
    let project = bench.init_with("pool.csv", &accepting()).unwrap();
    assert_eq!(numbers(&project), Vec::from_iter(1..=60));

    bench.write("pool.csv", &keyless((1..=60).rev(), 1));
    let project = bench.init_with("pool.csv", &accepting()).unwrap();
    let is_in_its_row =
        |(id, class): (&str, &str)| format!("c{}", 61 - id.parse::<usize>().unwrap()) == class;
    assert!(project.labels().all(is_in_its_row));
}

#[test]
fn a_renamed_id_column_is_recognised_by_its_values() {
    for (asked, new_name) in [(None, "nr"), (Some("id"), "specimen no"), (None, "x")] {
        let pool = keyed(|n| (n * 7 % 61).to_string(), measurements);
        let (bench, mut options) = (Bench::new(&pool), ProjectOptions::default());
        options.data.table.id = asked.map(String::from);
        let mut project = bench.init_with("pool.csv", &options).unwrap();
        project.answer([("7", "a"), ("14", "b")]).unwrap();
        let rounded = keyed(
            |n| (n * 7 % 61).to_string(),
            |n| measurements(n).map(f64::round),
        );
        bench.write("pool.csv", &rounded.replacen("id", new_name, 1));
        assert_eq!(labels(&mut bench.open().unwrap()), "14=b 7=a", "{new_name}");
    }
}

#[test]
fn a_sorted_table_keeps_its_labels_whatever_its_key_is_called() {
    let row = |n: usize| format!("K{}-{n},{}.5,{}.5", n % 7, n % 4, n % 3);
    let bench = labelled(&table("specimen,a,b", 1..=60, row), |n| {
        format!("K{}-{n}", n % 7)
    });
    bench.write("pool.csv", &table("specimen,a,b", (1..=60).rev(), row));
    assert_eq!(
        numbers(&bench.open().unwrap()),
        Vec::from_iter((1..=60).rev())
    );
}

#[test]
fn rows_with_equal_features_and_no_ids_are_told_apart_by_their_other_cells() {
    let row = |n: usize| format!("{}.5,{}.5,2020-01-{:02}", n % 4, n % 3, 1 + n / 12);
    let bench = labelled(&table("a,b,date", 1..=60, row), |n| n.to_string());
    bench.write("pool.csv", &table("a,b,date", (2..=60).rev(), row));
    assert_eq!(
        numbers(&bench.open().unwrap()),
        Vec::from_iter((2..=60).rev())
    );
}

#[test]
fn a_project_without_ids_takes_an_id_column_when_it_is_named() {
    let bench = labelled(&keyless(1..=60, 9), |n| n.to_string());
    let pool = |values: fn(usize) -> [f64; 3]| keyed(|n| format!("k{n}"), values);
    bench.write("pool.csv", &pool(measurements));
    assert_eq!(bench.open().unwrap().labels().next(), Some(("1", "c1")));
    let mut options = ProjectOptions::default();
    options.data.table.id = Some("id".into());
    bench.init_with("pool.csv", &options).unwrap();
    bench.write("pool.csv", &pool(|n| measurements(n).map(f64::round)));
    let project = bench.open().unwrap();
    assert_eq!(
        (project.n_labelled(), project.labels().next()),
        (60, Some(("k1", "c1")))
    );
}

#[test]
fn labels_stay_when_a_second_sample_repeats_the_ids() {
    let row = |n: usize| {
        format!(
            "run{},{},{}.5,{}.5",
            (n - 1) / 60,
            (n - 1) % 60 + 1,
            n % 4,
            n % 3
        )
    };
    let (bench, mut options) = (
        Bench::new(&table("run,id,a,b", 1..=60, row)),
        ProjectOptions::default(),
    );
    options.data.table.sample = Some("run".into());
    let mut project = bench.init_with("pool.csv", &options).unwrap();
    project.answer([("5", "a"), ("6", "b")]).unwrap();
    bench.write("pool.csv", &table("run,id,a,b", 1..=120, row));
    assert_eq!(labels(&mut bench.open().unwrap()), "run0_5=a run0_6=b");
}

#[test]
fn two_rows_may_swap_their_values_but_one_that_is_renumbered_is_noticed() {
    let id = |n: usize| n.to_string();
    let bench = labelled(&keyed(id, measurements), id);
    let without_59 = keyed(id, |n| measurements(n + n / 59));
    bench.write(
        "pool.csv",
        without_59.trim_end().rsplit_once('\n').unwrap().0,
    );
    assert_fails(bench.open(), "other ids now have the values of 1 row");

    bench.write(
        "pool.csv",
        &keyed(id, |n| measurements(if n < 3 { 3 - n } else { n })),
    );
    assert_eq!(numbers(&bench.open().unwrap()), Vec::from_iter(1..=60));
}
