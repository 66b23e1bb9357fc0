//! Luo et al. 2004, "Active Learning to Recognize Multiple Types of Plankton".

mod claims;
mod study;
mod two_class;
mod write_up;

use self::study::Study;
use super::Effort;
use super::output::Output;
use super::report::Chapter;
use crate::datasets::Dataset;
use crate::markdown::Markdown;

/// The stand-in for the paper's images, and a table that needs no download.
pub const DATASETS: [&str; 2] = ["plankton", "satimage"];

/// Runs section 4 on each data set, and writes the plots and CSV files.
pub fn replicate(datasets: &[Dataset], effort: Effort, output: &Output) -> anyhow::Result<Chapter> {
    let studies = datasets
        .iter()
        .map(|data| Study::run(data, effort))
        .collect::<anyhow::Result<Vec<_>>>()?;
    output.write("luo.csv", &write_up::csv(&studies)?)?;
    let mut body = Markdown::default();
    body.block(write_up::DEFINITIONS);
    let mut claims = Vec::new();
    let mut measures = Vec::new();
    for study in &studies {
        write_up::section(study, &mut body, output)?;
        claims.push((study.data.name, claims::judge(study)?));
        measures.extend(study.measures()?);
    }
    Ok(Chapter {
        title: "Luo et al. 2004: least-confidence sampling with a multi-class SVM",
        claims,
        body,
        measures,
    })
}
