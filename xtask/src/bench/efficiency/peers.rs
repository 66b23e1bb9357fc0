//! `auto` beside scikit-activeml, on the same splits.

use al_loop::ClassId;
use ndarray::Axis;
use serde_json::json;

use super::protocol::{
    BATCH_SIZE, BUDGETS, Measure, Protocol, Setup, TABLES, at_budgets, mean, mean_accuracies,
    mean_difference, split,
};
use crate::bench::command::in_checkout;
use crate::bench::peer::Peer;
use crate::datasets::Dataset;
use crate::figure::Figure;
use crate::markdown::Markdown;

/// The keys of `CLASSIFIERS` in `xtask/peers/label_efficiency.py`.
const CLASSIFIERS: [&str; 4] = ["svc", "logistic", "forest", "propagation"];

/// The numbers of labels at which the best peer's accuracy is to be matched.
const TO_MATCH: [usize; 2] = [200, 500];

pub fn labels(peer: &mut Peer, report: &mut Markdown, protocol: &Protocol) -> anyhow::Result<()> {
    let (mut rows, mut curves) = (Vec::new(), Vec::new());
    // Our accuracies and the best peer's, for each half of the tables.
    let mut halves: [[Vec<Vec<f64>>; 2]; 2] = Default::default();
    for table in &protocol.tables {
        eprintln!("labels: {}", table.name);
        let trials = protocol.run(table, &Setup::auto())?;
        let ours = mean_accuracies(&trials);
        let mut peers = Vec::new();
        for classifier in CLASSIFIERS {
            let trials =
                (0..protocol.n_trials).map(|trial| run_peer(peer, classifier, table, trial));
            peers.push(trials.collect::<anyhow::Result<Vec<_>>>()?);
        }
        let overall = |values: &Vec<f64>| mean(values.iter().copied());
        let theirs = Vec::from_iter(
            peers
                .iter()
                .map(|trials| Vec::from_iter(trials.iter().map(overall))),
        );
        let best = theirs
            .iter()
            .max_by(|a, b| overall(a).total_cmp(&overall(b)));
        let best = best.expect("there are peers").clone();

        let mut row = vec![table.name.to_owned()];
        row.extend(
            theirs
                .iter()
                .chain([&ours])
                .map(|trials| format!("{:.3}", overall(trials))),
        );
        let lead = mean_difference(std::slice::from_ref(&ours), std::slice::from_ref(&best));
        row.push(Figure::from(lead).points());
        row.extend(TO_MATCH.map(|n_labels| labels_to_match(&trials, &peers, n_labels)));
        rows.push(row);
        curves.push(by_budget(table, &trials));
        let [all_ours, all_best] = &mut halves[usize::from(!TABLES[0].contains(&table.name))];
        all_ours.push(ours);
        all_best.push(best);
    }

    report.block(format!(
        "Held-out accuracy, averaged over {BUDGETS:?} labels and {} trials, in batches of {BATCH_SIZE}. The peers \
         start with TypiClust and query by margin. Differences are in points, with 95% intervals. The last columns \
         are the labels that `auto` needs for the accuracy of whichever peer is best at {TO_MATCH:?}.",
        protocol.n_trials
    ));
    report.table(
        &[
            "Data",
            "SVC, C = 10",
            "Logistic",
            "Random forest",
            "Propagation",
            "`auto`",
            "Over the best peer",
            "For its 200",
            "For its 500",
        ],
        rows,
    );
    for ([ours, best], name) in halves.iter().zip(["development", "held-back"]) {
        if !ours.is_empty() {
            let lead = Figure::from(mean_difference(ours, best)).points();
            report.block(format!(
                "Over the best peer of each {name} table, on average: {lead}."
            ));
        }
    }
    report.block("`auto` by number of labels, and in brackets its mean confidence less its accuracy on the unlabelled pool:");
    report.table_with_corner("Data", BUDGETS, curves);
    Ok(())
}

/// The first round at which our mean accuracy is that of the best of `peers` at `n_labels`.
fn labels_to_match(trials: &[Vec<Measure>], peers: &[Vec<Vec<f64>>], n_labels: usize) -> String {
    let budget = BUDGETS.partition_point(|&budget| budget < n_labels);
    let of_peer = |trials: &Vec<Vec<f64>>| mean(trials.iter().map(|trial| trial[budget]));
    let goal = peers.iter().map(of_peer).fold(0.0, f64::max);
    let reaches = |&round: &usize| mean(trials.iter().map(|trial| trial[round].accuracy)) >= goal;
    match (0..trials[0].len()).find(reaches) {
        Some(round) => trials[0][round].n_labels.to_string(),
        None => format!("over {}", BUDGETS[BUDGETS.len() - 1]),
    }
}

fn by_budget(table: &Dataset, trials: &[Vec<Measure>]) -> Vec<String> {
    let cells = (0..BUDGETS.len()).map(|budget| {
        let measures = || {
            trials
                .iter()
                .flat_map(|trial| at_budgets(trial).nth(budget))
        };
        let accuracy = mean(measures().map(|measure| measure.accuracy));
        let excess = mean(measures().flat_map(|measure| measure.overconfidence));
        format!("{accuracy:.3} ({excess:+.3})")
    });
    [table.name.to_owned()].into_iter().chain(cells).collect()
}

/// One trial's accuracy at each of the budgets.
fn run_peer(
    peer: &mut Peer,
    classifier: &str,
    table: &Dataset,
    trial: usize,
) -> anyhow::Result<Vec<f64>> {
    let split = split(table, trial);
    let rows = [&split.pool[..], &split.held_out].concat();
    // Numbered as they appear, so that the stored results do not depend on the reader's numbering.
    let mut seen: Vec<ClassId> = Vec::new();
    let number = |&row: &usize| {
        let class = table.classes[row];
        seen.iter()
            .position(|&other| other == class)
            .unwrap_or_else(|| {
                seen.push(class);
                seen.len() - 1
            })
    };
    let arguments = json!({
        "classifier": classifier, "features": peer.array(table.features.select(Axis(0), &rows).view())?,
        "classes": Vec::from_iter(rows.iter().map(number)), "n_pool": split.pool.len(),
        "budgets": BUDGETS, "batch_size": BATCH_SIZE, "seed": trial,
        "cache": in_checkout("target/peers/label-efficiency"),
    });
    peer.call("label_efficiency.accuracies", arguments)
}
