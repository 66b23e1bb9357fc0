//! Yuan et al. 2011, "Initial Training Data Selection for Active Learning".

mod artificial;
mod claims;
mod paper;
mod study;
mod write_up;

pub use self::paper::SETS;
use self::study::{Study, TRAININGS};
use super::Effort;
use super::baseline::Measure;
use super::output::Output;
use super::report::Chapter;
use crate::datasets::Dataset;
use crate::markdown::Markdown;

/// Runs section 4 with each trainer, and writes the plots and `yuan.csv`.
pub fn replicate(datasets: &[Dataset], effort: Effort, output: &Output) -> anyhow::Result<Chapter> {
    let n_trials = if effort == Effort::Full { 100 } else { 6 };
    let studies = TRAININGS
        .iter()
        .map(|training| Study::run(training, datasets, n_trials));
    let studies = studies.collect::<anyhow::Result<Vec<_>>>()?;
    output.write("yuan.csv", &write_up::csv(&studies)?)?;

    let mut body = Markdown::default();
    write_up::sections(&studies, &mut body, output)?;
    artificial::section(&mut body, output)?;
    let mut measures = Vec::new();
    for study in &studies {
        for outcome in &study.outcomes {
            for cell in outcome.cells()? {
                let name = format!(
                    "Yuan, {}, {}, T = {}, accuracy",
                    study.training.name,
                    cell.selector.code(),
                    cell.budget
                );
                measures.push(Measure::of_trials(outcome.set.name, &name, cell.measured));
            }
        }
    }
    let claims = studies
        .iter()
        .map(|study| Ok((study.training.name, claims::judge(study)?)));
    Ok(Chapter {
        title: "Yuan et al. 2011: choosing the first labels by fuzzy c-means",
        claims: claims.collect::<anyhow::Result<_>>()?,
        body,
        measures,
    })
}
