//! `auto` beside scikit-activeml, on the same splits.

use al_loop::{ClassId, Recipe};
use ndarray::Axis;
use serde_json::json;

use super::protocol::{
    BATCH_SIZE, BUDGETS, Measure, Protocol, Setup, mean, mean_accuracies, mean_difference, split,
};
use crate::bench::command::in_checkout;
use crate::bench::peer::Peer;
use crate::datasets::Dataset;
use crate::figure::Figure;
use crate::markdown::Markdown;

/// The keys of `CLASSIFIERS` in `xtask/peers/label_efficiency.py`.
const CLASSIFIERS: [&str; 3] = ["svc", "logistic", "forest"];

/// Reports on the tables in `names`, or on the usual six.
pub fn labels(
    peer: &mut Peer,
    report: &mut Markdown,
    names: &[&'static str],
    quick: bool,
) -> anyhow::Result<()> {
    let protocol = Protocol::load(names, quick)?;
    let (mut rows, mut curves) = (Vec::new(), Vec::new());
    let (mut all_ours, mut all_best) = (Vec::new(), Vec::new());
    for table in &protocol.tables {
        eprintln!("labels: {}", table.name);
        let trials = protocol.run(table, &Setup::auto())?;
        let shipped = Setup {
            recipe: Recipe::auto(),
            ..Setup::auto()
        };
        let as_shipped = mean_accuracies(&protocol.run(table, &shipped)?);
        let ours = mean_accuracies(&trials);
        let mut theirs = Vec::new();
        for classifier in CLASSIFIERS {
            let trials =
                (0..protocol.n_trials).map(|trial| run_peer(peer, classifier, table, trial));
            theirs.push(trials.collect::<anyhow::Result<Vec<_>>>()?);
        }
        let overall = |trials: &Vec<f64>| mean(trials.iter().copied());
        let best = theirs
            .iter()
            .max_by(|a, b| overall(a).total_cmp(&overall(b)));
        all_best.push(best.expect("there are peers").clone());

        let mut row = vec![table.name.to_owned()];
        row.extend(
            theirs
                .iter()
                .chain([&ours])
                .map(|trials| format!("{:.3}", overall(trials))),
        );
        all_ours.push(ours);
        let last = all_ours.len() - 1;
        row.push(Figure::from(mean_difference(&all_ours[last..], &all_best[last..])).points());
        row.push(format!("{:.3}", overall(&as_shipped)));
        rows.push(row);
        curves.push(by_budget(table, &trials));
    }

    report.block(format!(
        "Held-out accuracy, averaged over {BUDGETS:?} labels and {} trials, in batches of {BATCH_SIZE}. The peers \
         start with TypiClust and query by margin. All start with {} labels, but for the last column, which starts \
         with {} as the program does. Differences are in points, with 95% intervals.",
        protocol.n_trials, BUDGETS[0], Recipe::auto().start_size
    ));
    report.table(
        &[
            "Data",
            "SVC, C = 10",
            "Logistic",
            "Random forest",
            "`auto`",
            "Over the best peer",
            "`auto` from its own start",
        ],
        rows,
    );
    let overall = Figure::from(mean_difference(&all_ours, &all_best));
    report.block(format!(
        "Over the best peer of each table, on average: {}.",
        overall.points()
    ));
    report.block("`auto` by number of labels, and in brackets its mean confidence less its accuracy on the unlabelled pool:");
    report.table_with_corner("Data", BUDGETS, curves);
    Ok(())
}

fn by_budget(table: &Dataset, trials: &[Vec<Measure>]) -> Vec<String> {
    let cells = (0..BUDGETS.len()).map(|budget| {
        let accuracy = mean(trials.iter().map(|trial| trial[budget].accuracy));
        let excess = mean(trials.iter().map(|trial| trial[budget].overconfidence));
        format!("{accuracy:.3} ({excess:+.3})")
    });
    [table.name.to_owned()].into_iter().chain(cells).collect()
}

/// One trial's accuracy, averaged over the budgets.
fn run_peer(
    peer: &mut Peer,
    classifier: &str,
    table: &Dataset,
    trial: usize,
) -> anyhow::Result<f64> {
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
    Ok(mean(peer.call::<Vec<f64>>(
        "label_efficiency.accuracies",
        arguments,
    )?))
}
