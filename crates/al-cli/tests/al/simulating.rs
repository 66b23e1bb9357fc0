//! `al simulate` and `al merge`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::sandbox::{Sandbox, column, rows};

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
fn other_settings_or_data_neither_reuse_nor_destroy_trials() {
    let sandbox = Sandbox::new();
    let resumed =
        |more: &str| sandbox.json(&format!("{SIMULATE} -o out {more}"))["n_resumed"].take();
    assert_eq!([resumed(""), resumed("--seed 1"), resumed("--c 3")], [0; 3]);
    assert_eq!(resumed("--cache-mb 1 --threads 1"), 5);
    sandbox.write(
        "iris.data",
        sandbox.read("iris.data").replacen("5.1", "5.2", 1),
    );
    assert_eq!(resumed(""), 0);
}

#[test]
fn merged_shards_are_exactly_the_unsharded_run() {
    let sandbox = Sandbox::new();
    let report = sandbox.al(&format!("{SIMULATE} -o whole --threads 1"));
    // With six shards, one has no trial.
    for (n_shards, folders) in [(3, "s3 s1 s2"), (6, "s1 s2 s3 s4 s5 s6")] {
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
