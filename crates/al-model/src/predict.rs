//! Predicting a file or a folder of any size, a stretch at a time.

use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use al_data::{CsvWriter, Ids, Report};
use ndarray::Array2;

use crate::loader::Objects;
use crate::{DataOptions, Model, Observer, Progress, Result};

/// Predictions for consecutive rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Predictions {
    /// Each row's id.
    pub ids: Ids,
    /// Each row's most probable class, as an index into [`Model::classes`]; the first of equals.
    pub classes: Vec<usize>,
    /// (rows, classes).
    pub probabilities: Array2<f32>,
}

/// What was predicted, all told.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PredictReport {
    /// The number of rows predicted as each class.
    pub counts: Vec<usize>,
    /// What reading did to the input.
    pub reading: Report,
    /// The time taken, but for reading tables and handing on the results.
    pub time: Duration,
}

impl Model {
    /// Predicts the table or the images at `path`, and gives `take` the rows in order, a
    /// stretch at a time, so that memory does not grow with their number.
    pub fn predict(
        &self,
        path: impl AsRef<Path>,
        options: &DataOptions,
        observer: Observer,
        mut take: impl FnMut(Predictions) -> Result<()>,
    ) -> Result<PredictReport> {
        let (path, start) = (path.as_ref(), Instant::now());
        let mut counts = vec![0; self.classes.len()];
        let (mut predicting, mut handing_on) = (Duration::ZERO, Duration::ZERO);
        let mut predict = |ids: Ids, features| -> Result<()> {
            let start = Instant::now();
            let probabilities = self.probabilities(features)?;
            let classes: Vec<_> = probabilities
                .outer_iter()
                .map(|row| al_simd::argmax(row.iter().copied()))
                .collect();
            classes.iter().for_each(|&class| counts[class] += 1);
            let predicted = Instant::now();
            take(Predictions {
                ids,
                classes,
                probabilities,
            })?;
            predicting += predicted - start;
            handing_on += predicted.elapsed();
            Ok(())
        };
        let mut reading = options.table.clone();
        let extractor = self.extractor.as_ref();
        if extractor.is_some() && reading.encoding.is_none() {
            reading.encoding = self.schema.encoding().map(String::from);
        }
        let objects = Objects::to_measure(path, extractor, options, &reading)?;
        let (reading, time) = match objects.zip(extractor.cloned()) {
            None => {
                let mut batches = self.schema.batches(path, &options.table)?;
                while let Some(batch) = batches.next().transpose()? {
                    predict(batch.ids, batch.features)?;
                    let share = batches.progress();
                    observer(Progress::Predicting { share });
                }
                (batches.report(), predicting)
            }
            Some((objects, mut extractor)) => {
                let (mut reading, mut ranges) = (Report::default(), self.schema.range_check());
                let left_out = objects.measure(&mut extractor, options, observer, |stretch| {
                    ranges.add(stretch.features.view());
                    let ids = stretch.rows.iter().map(|&row| objects.table.ids.get(row));
                    predict(ids.collect(), stretch.features)
                })?;
                reading.notes = [objects.table.report.notes, left_out].concat();
                reading.warnings.extend(ranges.warning());
                (reading, start.elapsed() - handing_on)
            }
        };
        Ok(PredictReport {
            counts,
            reading,
            time,
        })
    }

    /// Like [`predict`](Self::predict), writing CSV with the columns `id`, `prediction`,
    /// `confidence`, and `p_<class>` for each class.
    pub fn predict_to_csv(
        &self,
        path: impl AsRef<Path>,
        options: &DataOptions,
        writer: impl Write,
        observer: Observer,
    ) -> Result<PredictReport> {
        let header = ["id", "prediction", "confidence"].map(String::from);
        let of_classes = self.classes.iter().map(|class| format!("p_{class}"));
        let mut csv = CsvWriter::new(writer, header.into_iter().chain(of_classes))?;
        let report = self.predict(path, options, observer, |batch| {
            Ok(csv.write_rows(batch.ids.len(), |at, row| {
                let (class, probabilities) = (batch.classes[at], batch.probabilities.row(at));
                row.text(batch.ids.get(at))
                    .text(&self.classes[class])
                    .number(probabilities[class])
                    .numbers(probabilities)
            })?)
        })?;
        csv.finish()?;
        Ok(report)
    }
}
