//! `al status`

use al_label::{Interval, Project, Status};
use anyhow::Result;
use serde_json::json;

use crate::console::{Console, table};

pub fn run(mut project: Project, console: &Console) -> Result<()> {
    console.show_busy("cross-validating");
    let status = project.status()?;
    let parts = [summary(&status), curve(&status), abundances(&status)];
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    console.result(json!(status), parts.join("\n\n"))
}

fn summary(status: &Status) -> String {
    let mut text = format!(
        "{} of {} labelled, {} skipped, {} open; the audit sample has {}",
        status.n_labelled, status.n_rows, status.n_skipped, status.n_open, status.n_audited
    );
    if status.n_audit_waiting > 0 {
        let n = status.n_audit_waiting;
        text += &format!(", and {n} more count once the open audit rows are answered or skipped");
    }
    if let Some(accuracy) = status.accuracy {
        let (value, interval) = (percent(accuracy.value), interval(accuracy, percent));
        text += &format!("\naccuracy on the unlabelled objects: {value} (95% interval {interval})");
    } else if status.n_labelled + status.n_skipped < status.n_rows
        && (status.n_audited < 10 || status.classes.len() < 2)
    {
        text += "\nan estimate of accuracy needs two classes and 10 audit answers";
    }
    format!(
        "{text}\n{}. {}",
        status.advice.headline, status.advice.reason
    )
}

fn curve(status: &Status) -> String {
    if status.curve.len() < 2 {
        return String::new();
    }
    let rows = status.curve.iter().map(|point| {
        let accuracy = point.accuracy;
        [
            point.n_labelled.to_string(),
            percent(accuracy.value),
            interval(accuracy, percent),
        ]
    });
    table(["labels", "accuracy", "95% interval"], rows)
}

fn abundances(status: &Status) -> String {
    let whole = |count: f64| format!("{count:.0}");
    let row = |name: &str, n_labelled: usize, predicted: String, best: Option<Interval>| {
        let share = |count: Interval| percent(count.value / status.n_rows as f64);
        let estimates =
            best.map(|count| [whole(count.value), interval(count, whole), share(count)]);
        let [value, interval, share] = estimates.unwrap_or_default();
        [
            name.into(),
            value,
            interval,
            share,
            n_labelled.to_string(),
            predicted,
        ]
    };
    let classes = status.classes.iter();
    let mut rows: Vec<_> = classes
        .map(|it| row(&it.name, it.n_labelled, it.n_raw.to_string(), it.corrected))
        .collect();
    if rows.is_empty() {
        return String::new();
    }
    rows.extend((status.unclear).map(|count| {
        row(
            "(cannot tell)",
            status.n_skipped,
            String::new(),
            Some(count),
        )
    }));
    let header = [
        "class",
        "estimate",
        "95% interval",
        "share",
        "labelled",
        "predicted",
    ];
    let unseen = (status.unseen_at_most).map(|n| {
        format!("\na class that has not turned up yet very likely has at most {n} objects")
    });
    table(header, rows) + &unseen.unwrap_or_default()
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn interval(estimate: Interval, show: impl Fn(f64) -> String) -> String {
    format!("{} to {}", show(estimate.low), show(estimate.high))
}
