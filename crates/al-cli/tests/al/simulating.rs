//! `al simulate` and `al merge`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::Stdio;

use crate::cases::case;
use crate::sandbox::{Row, Sandbox, column, rows};
use crate::training::dishes;

const SIMULATE: &str =
    "simulate iris.data --strategy random,margin --trials 5 --budget 20 --batch 4";

/// The files at the top of a folder, by name.
fn results(sandbox: &Sandbox, folder: &str) -> BTreeMap<PathBuf, String> {
    let entries = sandbox.path(folder).read_dir().unwrap().map(Result::unwrap);
    let files = entries.filter(|entry| entry.path().is_file());
    let read = |path| std::fs::read_to_string(path).unwrap();
    (files.map(|file| (file.file_name().into(), read(file.path())))).collect()
}

fn trial_file(sandbox: &Sandbox, folder: &str, number: usize) -> PathBuf {
    let mut runs = sandbox.path(folder).join("trials").read_dir().unwrap();
    (runs.next().unwrap().unwrap().path()).join(format!("{number}.json"))
}

fn run_shards(sandbox: &Sandbox, n_shards: usize) {
    for shard in 1..=n_shards {
        sandbox.al(&format!(
            "{SIMULATE} --shard {shard}/{n_shards} -o s{shard}"
        ));
    }
}

#[test]
fn curves_have_a_row_a_round_and_the_summary_follows_from_them() {
    let sandbox = Sandbox::new();
    let summary = sandbox.json(&format!("{SIMULATE} -o out"));
    assert!(summary["loop_seconds"].is_f64());
    let csv = sandbox.read("out/curves.csv");
    assert!(csv.starts_with("strategy,trial,labels,accuracy"));
    assert_eq!(column(&csv, "labels"), ["10", "14", "18", "20"].repeat(10));

    let accuracies = |strategy: &str| -> Vec<f64> {
        let rows = rows(&csv)
            .into_iter()
            .filter(|row| row["strategy"] == strategy);
        rows.map(|row| row["accuracy"].parse().unwrap()).collect()
    };
    let (random, margin) = (accuracies("random"), accuracies("margin"));
    let gains: Vec<_> = margin.iter().zip(random).map(|(m, r)| m - r).collect();
    assert!(
        gains.iter().step_by(4).all(|&gain| gain == 0.0),
        "one start"
    );
    let reported = &column(&sandbox.read("out/differences.csv"), "mean_gain")[0];
    let gap = reported.parse::<f64>().unwrap() - gains.iter().sum::<f64>() / 20.0;
    assert!(gap.abs() < 1e-12, "only the order of the sum differs");
    assert!(sandbox.read("out/curves.svg").contains("margin"));
}

#[test]
fn a_test_file_is_matched_by_class_name_and_never_enters_the_pool() {
    let sandbox = Sandbox::new();
    let test = "5.0,3.4,1.5,0.2,iris-setosa\n5.0,3.5,1.4,0.2,Iris-setosa\n7.7,3.0,6.5,2.3,Iris-virginica\n5.1,3.4,1.5,0.2,new\n5.1,3.4,1.5,0.2,\n";
    sandbox.write("test.data", test);
    sandbox.al("simulate iris.data --test test.data --trials 1 --budget 999 --batch 200 -o out");
    let last = rows(&sandbox.read("out/curves.csv")).pop().unwrap();
    assert_eq!([&last["labels"], &last["accuracy"]], ["150", "0.75"]);
}

#[test]
fn an_interrupted_run_resumes_to_the_same_result() {
    let sandbox = Sandbox::new();
    let call = format!("{SIMULATE} -o out");
    sandbox.al(&call);
    let whole = results(&sandbox, "out");
    std::fs::remove_file(trial_file(&sandbox, "out", 2)).unwrap();
    std::fs::write(trial_file(&sandbox, "out", 4), "{").unwrap();
    std::fs::remove_file(sandbox.path("out/curves.csv")).unwrap();
    assert_eq!(sandbox.json(&call)["n_resumed"], 3);
    assert_eq!(results(&sandbox, "out"), whole);
}

#[test]
fn another_simulation_is_refused_and_leaves_the_folder_as_it_was() {
    let sandbox = Sandbox::new();
    let call = format!("{SIMULATE} -o out");
    sandbox.al(&call);
    let whole = results(&sandbox, "out");
    for (more, words) in [
        ("--seed 1", "seed is 1, not 0"),
        ("--c 3", "c is 3.0, not none"),
        ("--class-weight balanced", "class-weight"),
        ("--shard 1/2", "shard is 1/2, not 1/1"),
    ] {
        sandbox.refuses(&format!("{call} {more}"), &["another simulation", words]);
    }
    sandbox.al(&format!("{SIMULATE} -o other --seed 1"));
    sandbox.refuses("merge other -o out", &["another simulation"]);
    let resumed = sandbox.json(&format!("{call} --cache-mb 1 --threads 1"));
    assert_eq!(resumed["n_resumed"], 5);
    assert_eq!(
        sandbox.json(&call.replace("trials 5", "trials 6"))["n_resumed"],
        5
    );
    sandbox.al(&call);

    sandbox.write(
        "iris.data",
        sandbox.read("iris.data").replacen("5.1", "5.2", 1),
    );
    sandbox.refuses(&call, &["the data set is another"]);
    assert_eq!(results(&sandbox, "out"), whole);
}

#[test]
fn of_two_simulations_that_start_at_once_one_gets_the_folder() {
    let sandbox = Sandbox::new();
    let children = [0, 1].map(|seed| {
        let mut command = sandbox.command(&format!("{SIMULATE} -o out --seed {seed}"));
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    });
    let [first, second] = children.map(|mut child| child.wait().unwrap().success());
    assert_ne!(first, second);
    let again = sandbox.json(&format!("{SIMULATE} -o out --seed {}", u8::from(second)));
    assert_eq!(again["n_resumed"], 5);
}

#[test]
fn version_1_shards_merge_and_resume() {
    let sandbox = Sandbox::new();
    sandbox.copy("../crates/al-cli/tests/fixtures/simulation-1", "old");
    let merged = sandbox.json("merge old/s1 old/s2 -o merged");
    let then: serde_json::Value = serde_json::from_str(&sandbox.read("old/summary.json")).unwrap();
    assert_eq!(merged["differences"], then["differences"]);
    assert!(merged["scores"][0]["final_macro_f1"].is_null());

    std::fs::remove_file(trial_file(&sandbox, "old/s1", 3)).unwrap();
    let (_, stderr) = sandbox.run(&format!("{SIMULATE} --shard 1/2 -o old/s1"), 0);
    assert!(stderr.contains("resumed after 2 finished trials"));
    // Iris has a few equal rows.
    assert!(stderr.contains("warning: an earlier release"));
    assert_eq!(sandbox.json("merge old/s1 old/s2 -o merged")["n_trials"], 5);
}

#[test]
fn the_saved_rows_are_a_split_that_keeps_equal_rows_together() {
    let sandbox = case("duplicate-rows");
    let summary = sandbox.json("simulate thrice.csv --trials 3 --budget 150 -o out");
    // With copies on both sides it is above 0.8; new rows give about 0.55.
    assert!(
        summary["scores"][0]["final_accuracy"]["mean"]
            .as_f64()
            .unwrap()
            < 0.7
    );
    let table = sandbox.read("thrice.csv");
    let lines = Vec::from_iter(table.lines());
    let [held_out, bought] =
        ["held_out", "bought"].map(|name| rows(&sandbox.read(&format!("out/{name}.csv"))));
    assert_eq!((held_out.len(), bought.len()), (3 * 75, 3 * 2 * 150));
    let seen = |row: &Row| {
        (
            row["trial"].clone(),
            lines[row["id"].parse::<usize>().unwrap()],
        )
    };
    let tested = BTreeSet::from_iter(held_out.iter().map(seen));
    assert_eq!(tested.len(), 3 * 25);
    assert!(bought.iter().all(|row| !tested.contains(&seen(row))));
}

#[test]
fn a_group_is_on_one_side_of_each_split() {
    let sandbox = dishes();
    let call = "simulate t.csv --group dish --trials 2 --budget 20 -o out";
    sandbox.refuses(&format!("{call} --test-size 9"), &["smallest group has 10"]);
    sandbox.al(&format!("{call} --test-size 45"));
    let held_out = rows(&sandbox.read("out/held_out.csv"));
    let dish = |row: &Row| {
        (
            row["trial"].clone(),
            (row["id"].parse::<usize>().unwrap() - 1) / 10,
        )
    };
    let tested = BTreeSet::from_iter(held_out.iter().map(dish));
    assert_eq!((held_out.len(), tested.len()), (80, 8));
}

#[test]
fn macro_f1_shows_a_class_that_accuracy_hides() {
    let sandbox = Sandbox::new();
    sandbox.write("pool.csv", "x,label\n0.1,a\n0.2,a\n0.3,a\n9.1,b\n9.2,b\n");
    sandbox.write(
        "test.csv",
        "x,label\n0.15,a\n0.25,a\n0.35,a\n9.15,b\n0.22,c\n",
    );
    let summary = sandbox.json("simulate pool.csv --test test.csv --budget 5 --trials 1 -o out");
    // The F1 of the three classes is 6/7, 1 and 0.
    let expected = (6.0 / 7.0 + 1.0) / 3.0;
    assert_eq!(summary["scores"][0]["final_macro_f1"]["mean"], expected);
    let curves = column(&sandbox.read("out/curves.csv"), "macro_f1");
    assert_eq!(curves.last().unwrap().parse(), Ok(expected));
}

#[test]
fn merged_shards_are_exactly_the_unsharded_run() {
    let sandbox = Sandbox::new();
    let report = sandbox.al(&format!("{SIMULATE} -o whole --threads 1"));
    // With six shards, one has no trial.
    for (n_shards, folders) in [(3, "s3 s1 s2"), (6, "s1 s2 s3 s4 s5 s6")] {
        for folder in folders
            .split(' ')
            .map(|name| sandbox.path(name))
            .filter(|path| path.exists())
        {
            std::fs::remove_dir_all(folder).unwrap();
        }
        run_shards(&sandbox, n_shards);
        assert_eq!(sandbox.al(&format!("merge {folders} -o merged")), report);
        assert_eq!(results(&sandbox, "merged"), results(&sandbox, "whole"));
    }
}

#[test]
fn merging_names_the_shard_at_fault_and_writes_nothing() {
    let sandbox = Sandbox::new();
    run_shards(&sandbox, 3);
    sandbox.al(&format!("{SIMULATE} --shard 2/3 --seed 7 -o seeded"));
    sandbox.al(&format!("{SIMULATE} --shard 2/4 -o quarter"));
    for (folders, words) in [
        ("s1 s3", &["shard 2/3 is missing"][..]),
        ("s1 s2 s3 s2", &["shard 2/3 is repeated"]),
        ("s1 seeded s3", &["seeded: shard 2/3", "seed is 7, not 0"]),
        ("s1 quarter s3", &["shard 2/4", "4 shards, not 3"]),
        ("s1 s2 s3 absent", &["absent", "run.json"]),
    ] {
        sandbox.refuses(&format!("merge {folders} -o merged"), words);
    }
    sandbox.refuses("merge s1 s2 s3 -o s2", &["overwrite"]);
    std::fs::remove_file(trial_file(&sandbox, "s2", 5)).unwrap();
    let words = ["shard 2/3 is unfinished", "trial 5"];
    sandbox.refuses("merge s1 s2 s3 -o merged", &words);
    assert!(!sandbox.path("merged").exists());
}

#[cfg(target_arch = "x86_64")]
#[test]
fn shards_from_different_simd_levels_merge_and_say_so() {
    let sandbox = Sandbox::new();
    for (shard, level) in [(1, "sse4.2"), (2, "baseline")] {
        let mut command = sandbox.command(&format!("{SIMULATE} --shard {shard}/2 -o s{shard}"));
        let output = command.env("AL_SIMD", level).output().unwrap();
        assert!(output.status.success());
    }
    let caution = "different SIMD levels (baseline, sse4.2)";
    assert!(sandbox.al("merge s1 s2 -o merged").contains(caution));
    assert!(sandbox.read("merged/summary.json").contains(caution));
}
