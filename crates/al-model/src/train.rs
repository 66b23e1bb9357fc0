//! From a data set to a model, and to an estimate of its accuracy.

use std::collections::BTreeSet;
use std::io::Write;

use al_data::{CsvWriter, Grouping, Ids};
use al_loop::{ClassId, Confusion, Stage, Training, Validate, Validation, distinct_rows};
use ndarray::{ArrayView2, Axis};

use crate::{Dataset, LearnerKind, Model, ModelOptions, Observer, Progress, Result};

/// What training gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model, fitted on all the labelled rows.
    pub model: Model,
    /// The number of those.
    pub n_rows: usize,
    /// How many of them only repeat another, and were not learnt from again.
    pub n_copies: usize,
    /// Cross-validated predictions, of a sample if there are many rows. Equal rows share a fold, and
    /// so do those of a group. An SVM whose settings were all given is fitted once, and has none.
    pub validation: Option<Confusion>,
    /// How many of its rows have a class that no other fold has, and so cannot be predicted.
    pub n_unlearnable: usize,
    /// How the model does on samples that it has not seen, if the rows come from several.
    pub unseen_samples: Option<UnseenSamples>,
}

/// A cross-validation in which the rows of a sample share a fold.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UnseenSamples {
    /// The number of samples that have labels.
    pub n_samples: usize,
    /// The predictions.
    pub confusion: Confusion,
    /// How many of its rows have a class that no other fold has, and so cannot be predicted.
    pub n_unlearnable: usize,
    /// Whether the settings were chosen by it. That takes three samples, which share their classes.
    pub is_tuned_for: bool,
}

impl ModelOptions {
    /// Trains a model on the labelled rows of `data`, searching for the settings that are not
    /// given. It takes the data so as to scale them without a copy.
    pub fn train(&self, data: Dataset, seed: u64, observer: Observer) -> Result<Trained> {
        self.train_into(data, None, seed, observer)
    }

    /// Like [`train`](Self::train), also writing each labelled row's probabilities under a model
    /// that did not see it, nor its sample if the settings are tuned for new samples. The CSV has
    /// the columns `id`, `prediction`, `confidence`, `p_<class>` for each class, `label` and `fold`.
    pub fn train_with_held_out(
        &self,
        data: Dataset,
        mut csv: impl Write,
        seed: u64,
        observer: Observer,
    ) -> Result<Trained> {
        self.train_into(data, Some(&mut csv), seed, observer)
    }

    fn train_into(
        &self,
        mut data: Dataset,
        held_out: Option<&mut dyn Write>,
        seed: u64,
        observer: Observer,
    ) -> Result<Trained> {
        self.check()?;
        let labels = data.retain_labelled()?;
        let mut table = data.table;
        let (names, classes) = without_empty_classes(&table.classes, &labels);
        let n_rows = classes.len();

        let distinct = (self.c.is_none()).then(|| distinct_rows(table.features.view(), &classes));
        let scaler = match distinct.filter(|rows| rows.len() < n_rows) {
            Some(rows) => self.scale.fit(table.features.select(Axis(0), &rows).view()),
            None => self.scale.fit(table.features.view()),
        };
        if let Some(scaler) = &scaler {
            scaler.transform_in_place(table.features.view_mut())?;
        }
        let features = table.features.view();
        let model = |fitted: al_loop::Model| {
            Model::from_parts(
                table.schema,
                data.reading.extractor,
                scaler,
                names.clone(),
                fitted.into(),
            )
        };

        if self.is_fixed() && held_out.is_none() && table.groups.is_none() {
            return Ok(Trained {
                model: model(self.fit_once(features, &classes, observer)?)?,
                n_rows,
                n_copies: 0,
                validation: None,
                n_unlearnable: 0,
                unseen_samples: None,
            });
        }
        let training = Training {
            groups: numbers(&table.groups),
            samples: numbers(&table.samples),
            validate: match held_out {
                Some(_) => Validate::Everything,
                None => Validate::Enough,
            },
            ..Training::new(features, &classes)
        };
        let trained = training.run(&*self.learner(features), seed, &|stage| match stage {
            Stage::Tuning { done, total } => observer(Progress::Tuning { done, total }),
            Stage::Fitting { share } => observer(Progress::Fitting { share }),
        })?;
        if let Some(csv) = held_out {
            write_held_out(trained.tuned_for(), &table.ids, &names, csv)?;
        }
        let unseen = |(validation, samples): (&Validation, &Grouping)| UnseenSamples {
            n_samples: BTreeSet::from_iter(&samples.of_rows).len(),
            confusion: validation.confusion(),
            n_unlearnable: validation.n_unlearnable(),
            is_tuned_for: trained.is_tuned_for_samples
                && self.learner != LearnerKind::Mlp
                && !self.is_fixed(),
        };
        Ok(Trained {
            n_rows,
            n_copies: trained.n_copies,
            validation: Some(trained.validation.confusion()),
            n_unlearnable: trained.validation.n_unlearnable(),
            unseen_samples: (trained.on_new_samples.as_ref().zip(table.samples.as_ref()))
                .map(unseen),
            model: model(trained.model)?,
        })
    }

    fn fit_once(
        &self,
        features: ArrayView2<f32>,
        classes: &[ClassId],
        observer: Observer,
    ) -> Result<al_loop::Model> {
        let report = |share| observer(Progress::Fitting { share });
        report(0.0);
        let numbers = Vec::from_iter(classes.iter().map(|class| class.0));
        let svm = self.svm_params(features);
        Ok(svm.fit_with_progress(features, &numbers, report)?.into())
    }
}

fn numbers(grouping: &Option<Grouping>) -> Option<&[usize]> {
    grouping.as_ref().map(|grouping| &grouping.of_rows[..])
}

/// Those of `names` that one of `labels` has, and each label's place among them.
fn without_empty_classes(names: &[String], labels: &[usize]) -> (Vec<String>, Vec<ClassId>) {
    let mut is_used = vec![false; names.len()];
    labels.iter().for_each(|&class| is_used[class] = true);
    let used = Vec::from_iter((0..names.len()).filter(|&class| is_used[class]));
    let place = |class| ClassId(used.partition_point(|other| other < class));
    let names = used.iter().map(|&class| names[class].clone());
    (names.collect(), labels.iter().map(place).collect())
}

fn write_held_out(
    validation: &Validation,
    ids: &Ids,
    classes: &[String],
    writer: impl Write,
) -> Result<()> {
    let probabilities = (validation.probabilities.as_ref()).expect("every row was asked for");
    let header = (["id", "prediction", "confidence"]
        .map(String::from)
        .into_iter())
    .chain(classes.iter().map(|class| format!("p_{class}")))
    .chain(["label", "fold"].map(String::from));
    let mut csv = CsvWriter::new(writer, header)?;
    csv.write_rows(validation.rows.len(), |at, row| {
        let predicted = validation.predictions[at].0;
        row.text(ids.get(validation.rows[at]))
            .text(&classes[predicted])
            .number(probabilities[[at, predicted]])
            .numbers(probabilities.row(at))
            .text(&classes[validation.truth[at].0])
            .number_f64((validation.folds[at] + 1) as f64)
    })?;
    csv.finish()?;
    Ok(())
}
