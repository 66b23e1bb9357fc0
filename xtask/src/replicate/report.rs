//! The report as a whole, and its summary for the terminal.

use std::path::Path;

use super::Effort;
use super::baseline::Measure;
use super::claim::Claim;
use crate::markdown::Markdown;

const QUICK_NOTE: &str = "This was a quick run, with a few short trials. Its figures and verdicts say nothing about the papers.";

/// One paper's part of the report.
pub struct Chapter {
    pub title: &'static str,
    /// The same claims for each data set or trainer, under its name.
    pub claims: Vec<(&'static str, Vec<Claim>)>,
    /// The protocol, tables and plots.
    pub body: Markdown,
    /// What a regression run compares.
    pub measures: Vec<Measure>,
}

impl Chapter {
    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.claims.iter().map(|&(name, _)| name)
    }

    /// Each claim, as tested under each name in turn.
    fn rows(&self) -> impl Iterator<Item = Vec<&Claim>> {
        let n_claims = self.claims.first().map_or(0, |(_, claims)| claims.len());
        (0..n_claims).map(|row| self.claims.iter().map(|(_, claims)| &claims[row]).collect())
    }
}

/// The text of `report.md`. It holds no times or dates, so that equal runs give equal files.
pub fn markdown(chapters: &[Chapter], gaps: &[String], effort: Effort) -> String {
    let mut report = Markdown::default();
    report.block("# Replication report");
    if effort == Effort::Quick {
        report.block(format!("**{QUICK_NOTE}**"));
    }
    report.block(
        "Each claim is read as a range for a measured figure. It **holds** if the figure's whole \
         interval is in that range, **does not hold** if none of it is, and is otherwise \
         **undecided**. Brackets and bands are 95% intervals over trials: Student's t for means and \
         for differences, which are paired within trials, and a bootstrap for label ratios. They \
         cover the luck of splits and starts within a data set, not the step to other data. \
         Differences in accuracy are in percentage points.",
    );
    if !gaps.is_empty() {
        report.block("## Left out");
        gaps.iter()
            .for_each(|gap| report.block(format!("- {gap}.")));
    }
    for chapter in chapters {
        report.block(format!("## {}", chapter.title));
        let header = Vec::from_iter(["Claim", "Test"].into_iter().chain(chapter.names()));
        let rows = chapter.rows().map(|claims| {
            let findings = claims
                .iter()
                .map(|claim| format!("**{}**: {}", claim.verdict, claim.evidence));
            [claims[0].statement.into(), claims[0].test.into()]
                .into_iter()
                .chain(findings)
                .collect()
        });
        report.table(&header, rows);
        report.block(&chapter.body.0);
    }
    report.0.trim_end().to_owned() + "\n"
}

/// The verdicts, what was left out, and where the report is.
pub fn summary(chapters: &[Chapter], gaps: &[String], effort: Effort, report: &Path) -> String {
    let mut lines = Vec::new();
    for chapter in chapters {
        lines.push(chapter.title.to_owned());
        let names: String = chapter.names().map(|name| format!("  {name:13}")).collect();
        lines.push(names.trim_end().to_owned());
        for claims in chapter.rows() {
            let verdicts: String = claims
                .iter()
                .map(|claim| format!("  {:13}", claim.verdict))
                .collect();
            lines.push(format!("{verdicts}  {}", claims[0].statement));
        }
        lines.push(String::new());
    }
    lines.extend(gaps.iter().map(|gap| format!("Left out: {gap}.")));
    lines.extend((effort == Effort::Quick).then(|| QUICK_NOTE.to_owned()));
    lines.push(format!("Report: {}\n", report.display()));
    lines.join("\n")
}
