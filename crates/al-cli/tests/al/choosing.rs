//! `al select` and `al cluster`.

use std::collections::BTreeSet;

use clap::ValueEnum;

use crate::sandbox::{Sandbox, column};

fn methods() -> impl Iterator<Item = String> {
    let all = al_model::Initial::value_variants().iter();
    all.map(|method| method.to_possible_value().unwrap().get_name().to_owned())
}

/// Row `n` is in blob `n % 25`, one of a five by five grid in the first two of eight features.
fn write_blobs(sandbox: &Sandbox) {
    let mut text = String::from("a,b,c,d,e,f,g,h\n");
    for n in 0..5000_usize {
        let centre = [n % 5 * 2000, n / 5 % 5 * 2000, 0, 0, 0, 0, 0, 0];
        let noise = [101, 103, 107, 109, 113, 127, 131, 137].map(|prime| n * n % prime);
        let cells = (0..8).map(|axis| (centre[axis] + noise[axis]).to_string());
        text += &(Vec::from_iter(cells).join(",") + "\n");
    }
    sandbox.write("blobs.csv", text);
}

#[test]
fn every_method_gives_distinct_rows_among_copies_and_repeats_itself() {
    let sandbox = Sandbox::new();
    let copies = format!("x,y\n0,0\n1,1\n{}", "3,3\n7,7\n".repeat(5));
    sandbox.write("copies.csv", copies);
    for method in methods() {
        for n in [1, 6, 12] {
            let csv = sandbox.al(&format!("select copies.csv -n {n} --method {method}"));
            assert!(csv.starts_with("id,"));
            assert_eq!(BTreeSet::from_iter(column(&csv, "id")).len(), n);
        }
        let call = format!("select iris.data -n 9 --method {method} --seed 4");
        assert_eq!(sandbox.al(&call), sandbox.al(&(call + " --threads 1")));
    }
}

#[test]
fn asking_for_more_rows_than_there_are_gives_all_and_says_so() {
    let (csv, notes) = Sandbox::new().run("select iris.data -n 1000", 0);
    assert_eq!(BTreeSet::from_iter(column(&csv, "id")).len(), 150);
    assert!(notes.contains("only 150 rows"));
}

#[test]
fn twenty_five_blobs_get_a_centre_each() {
    let sandbox = Sandbox::new();
    write_blobs(&sandbox);
    let chosen = sandbox.al("select blobs.csv -n 25 --method center --scale none");
    let blob = |id: String| id.parse::<usize>().unwrap() % 25;
    let blobs = column(&chosen, "id").into_iter().map(blob);
    assert_eq!(BTreeSet::from_iter(blobs).len(), 25);

    let (csv, notes) = sandbox.run("cluster blobs.csv -k 25 --scale none", 0);
    let clusters = column(&csv, "cluster");
    assert_eq!(BTreeSet::from_iter(&clusters).len(), 25);
    assert_eq!(clusters[25..], clusters[..4975]);
    assert!(notes.contains("partition coefficient 0.9"), "{notes}");
}

#[test]
fn a_row_on_a_centre_has_membership_1() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "x,y\n0,0\n0,0\n4,4\n");
    let csv = sandbox.al("cluster t.csv -k 2");
    assert_eq!(column(&csv, "membership"), ["1", "1", "1"]);
    sandbox.refuses("cluster t.csv -k 4", &["4", "3"]);
}

#[test]
fn m_is_lowered_when_clusters_run_together() {
    let sandbox = Sandbox::new();
    write_blobs(&sandbox);
    // As z-scores, the six columns of noise drown the blobs.
    let result = sandbox.json("cluster blobs.csv -k 5");
    assert!(result["m"].as_f64().unwrap() < 2.0);
    assert!(result["partition_coefficient"].as_f64().unwrap() > 0.3);
}
