//! Regression runs: a run's figures against those committed in `xtask/baselines`.
//!
//! SIMD levels round differently. One different pick sends a trial down another path, so at worst
//! another level is a fresh draw of the trials, and two figures are compared as two such draws.

use std::collections::BTreeMap;
use std::path::Path;

use al_loop::TrialMean;
use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use super::Effort;
use super::output::Output;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/baselines");

/// Some 200 figures are compared, so each gets an interval that chance leaves once in 10,000.
const CONFIDENCE: f64 = 0.9999;

/// Where all trials agree the interval is empty, yet one of them may still class a row differently.
const MIN_TOLERANCE: f64 = 0.002;

/// The likelihood is flat around its peak, so rounding can move the search's result by a percent or so.
const SEARCH_TOLERANCE: f64 = 0.05;

/// A figure that later runs must reproduce.
pub struct Measure {
    source: String,
    name: String,
    expected: Expected,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(from = "[f64; 2]", into = "[f64; 2]")]
struct Expected {
    value: f64,
    tolerance: f64,
}

/// By data set, and then by name.
type Baselines = BTreeMap<String, BTreeMap<String, Expected>>;

impl Measure {
    /// A mean over trials, on the data set `source`.
    pub fn of_trials(source: &str, name: &str, estimate: TrialMean) -> Self {
        let reach = estimate
            .interval(CONFIDENCE)
            .map_or(0.0, |interval| interval.high - estimate.mean);
        Self::new(source, name, estimate.mean, reach.max(MIN_TOLERANCE))
    }

    /// The result of a numeric search, on the data set `source`.
    pub fn of_search(source: &str, name: &str, value: f64) -> Self {
        Self::new(source, name, value, SEARCH_TOLERANCE * value)
    }

    fn new(source: &str, name: &str, value: f64, tolerance: f64) -> Self {
        Self {
            source: source.into(),
            name: name.into(),
            expected: Expected { value, tolerance },
        }
    }
}

/// Makes `measures` the baselines for runs of this `effort`.
pub fn record(measures: &[Measure], effort: Effort) -> anyhow::Result<()> {
    let header = "# Each figure's value and tolerance. Written by `cargo xtask replicate --strict --record`.\n\n";
    let text = header.to_owned() + &toml::to_string(&tabulate(measures))?;
    Output::create(Path::new(FOLDER))?.write(file_name(effort), &text)?;
    Ok(())
}

/// Says how much was compared, or fails with every figure that has moved.
pub fn check(measures: &[Measure], effort: Effort) -> anyhow::Result<String> {
    let path = Path::new(FOLDER).join(file_name(effort));
    let text = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    compare(&tabulate(measures), &toml::from_str(&text)?)
}

fn compare(run: &Baselines, baselines: &Baselines) -> anyhow::Result<String> {
    let (mut notes, mut faults, mut n_compared, mut furthest) =
        (String::new(), Vec::new(), 0, 0.0_f64);
    for (source, figures) in run {
        let Some(baseline) = baselines.get(source) else {
            notes += &format!("Not checked, since the baselines come from other data: {source}.\n");
            continue;
        };
        let dropped = baseline.keys().filter(|&name| !figures.contains_key(name));
        faults.extend(dropped.map(|name| format!("{source}\n  {name}: not measured")));
        for (name, found) in figures {
            let Some(Expected { value, tolerance }) = baseline.get(name) else {
                faults.push(format!("{source}\n  {name}: has no baseline"));
                continue;
            };
            // Both are estimates, and a rare bad trial widens only the interval of the run that has it.
            let tolerance = tolerance.hypot(found.tolerance);
            let distance = (found.value - value).abs() / tolerance;
            if distance > 1.0 || distance.is_nan() {
                faults.push(format!(
                    "{source}\n  {name}: {:.4}, but the baseline is {value:.4} ± {tolerance:.4}",
                    found.value
                ));
            }
            n_compared += 1;
            furthest = furthest.max(distance);
        }
    }
    ensure!(
        faults.is_empty(),
        "{} figure(s) differ from the baselines; if that is meant, rerun with --strict --record\n{}",
        faults.len(),
        faults.join("\n")
    );
    ensure!(
        n_compared > 0,
        "no figure of this run has a baseline\n{notes}"
    );
    Ok(format!(
        "{notes}All {n_compared} figures match the baselines; the furthest uses {:.0}% of its tolerance.\n",
        100.0 * furthest
    ))
}

fn tabulate(measures: &[Measure]) -> Baselines {
    let mut table = Baselines::new();
    for Measure {
        source,
        name,
        expected,
    } in measures
    {
        table
            .entry(source.clone())
            .or_default()
            .insert(name.clone(), *expected);
    }
    table
}

fn file_name(effort: Effort) -> &'static str {
    match effort {
        Effort::Quick => "quick.toml",
        Effort::Full => "full.toml",
    }
}

impl From<[f64; 2]> for Expected {
    fn from([value, tolerance]: [f64; 2]) -> Self {
        Self { value, tolerance }
    }
}

impl From<Expected> for [f64; 2] {
    fn from(Expected { value, tolerance }: Expected) -> Self {
        [value, tolerance].map(|number| (number * 1e4).round() / 1e4)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(figures: &[(&str, &str, f64)]) -> Baselines {
        tabulate(&Vec::from_iter(figures.iter().map(
            |&(source, name, value)| Measure::of_search(source, name, value),
        )))
    }

    #[test]
    fn a_figure_fails_beyond_its_tolerance_and_is_named() {
        let baselines = table(&[("iris", "A", 100.0), ("wine", "A", 1.0)]);
        let outcome =
            |figures| compare(&table(figures), &baselines).map_err(|error| error.to_string());
        assert!(
            outcome(&[("iris", "A", 104.0)])
                .unwrap()
                .contains("55% of its tolerance")
        );
        assert!(
            outcome(&[("iris", "A", 75.0)])
                .unwrap_err()
                .ends_with("A: 75.0000, but the baseline is 100.0000 ± 6.2500")
        );
        assert!(outcome(&[("iris", "A", f64::NAN)]).is_err());
        let renamed = outcome(&[("iris", "B", 100.0)]).unwrap_err();
        assert!(renamed.contains("A: not measured") && renamed.contains("B: has no baseline"));
        assert!(
            outcome(&[("other", "A", 1.0)])
                .unwrap_err()
                .contains("no figure")
        );
    }
}
