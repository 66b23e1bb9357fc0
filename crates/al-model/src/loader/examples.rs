//! Labelled rows from earlier work, and reading a new pool into the same features.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use al_data::{Schema, counted, listed};
use al_image::ExtractorId;
use ndarray::{Array2, ArrayView1};

use super::{DataOptions, Dataset, Objects, Source};
use crate::{Error, Model, Observer, Progress, Result};

/// Rows with their classes, free of the files that they came from.
#[derive(Clone, Debug)]
pub struct Examples {
    /// The columns that the features come from.
    pub schema: Schema,
    /// How the features were measured, if they come from images.
    pub extractor: Option<ExtractorId>,
    /// (rows, features), not yet scaled.
    pub features: Array2<f32>,
    /// Each row's index into `classes`.
    pub labels: Vec<usize>,
    /// The class names.
    pub classes: Vec<String>,
}

impl Model {
    /// The training rows that the model has kept, which are its SVM's support vectors, with the
    /// classes that it gives them. A model without an SVM keeps none.
    ///
    /// These rows include nearly all that it gets wrong, and lack the easy ones that outvoted those.
    /// With their own labels they would teach something else.
    pub fn examples(&self) -> Result<Option<Examples>> {
        let Some(svm) = self.classifier.fitted().svm() else {
            return Ok(None);
        };
        let rows = svm.support_vectors();
        let probabilities = self.classifier.probabilities(rows)?;
        let best = |row: ArrayView1<f32>| al_simd::argmax(row.iter().copied());
        Ok(Some(Examples {
            schema: self.schema.clone(),
            extractor: self.extractor.clone(),
            features: match &self.scaler {
                Some(scaler) => scaler.inverse_transform(rows)?,
                None => rows.to_owned(),
            },
            labels: probabilities.outer_iter().map(best).collect(),
            classes: self.classes.clone(),
        }))
    }
}

impl Examples {
    /// Reads the pool at `path` so that these examples can teach its model, and gives them in its
    /// features, (rows, features).
    ///
    /// Images are measured as the examples' were. Of a table, the columns that both have are used,
    /// if they are at least half of the examples'.
    pub fn open_pool(
        &self,
        path: &Path,
        options: &DataOptions,
        observer: Observer,
    ) -> Result<(Dataset, Array2<f32>)> {
        observer(Progress::Reading);
        let mut objects = Objects::find(path, Source::at(path)?, &options.table)?;
        let mut extractor = None;
        if let Some(known) = &self.extractor {
            options.check_agrees_with(known)?;
        }
        match (&self.extractor, options.features) {
            (Some(known), _) if objects.is_measurable() => extractor = Some(known.clone()),
            (None, asked)
                if objects.images.is_some() && (asked.is_some() || !objects.has_features()) =>
            {
                return Err(Error::ImagesForTable(path.to_owned()));
            }
            _ => objects = self.with_shared_columns(objects, options)?,
        }
        let mut data = Dataset::of(objects, extractor, options, observer)?;
        let features = self.in_columns_of(&data.table.schema);
        if self.schema.feature_names() == data.table.schema.feature_names() {
            let mut ranges = self.schema.range_check();
            ranges.add(data.table.features.view());
            data.table.report.warnings.extend(ranges.warning());
        }
        Ok((data, features))
    }

    /// `objects` without the features that the examples lack.
    fn with_shared_columns(&self, objects: Objects, options: &DataOptions) -> Result<Objects> {
        let (path, schema) = (&objects.path, &objects.table.schema);
        if is_numbered(schema) || is_numbered(&self.schema) {
            let [found, known] = [schema, &self.schema].map(Schema::n_features);
            if found == known {
                return Ok(objects);
            }
            let problem = format!(
                "it has {} and the earlier work had {known}, and without headers they cannot be matched",
                counted(found, "feature")
            );
            return Err(Error::in_file(path, problem));
        }
        let [extra, missing] = [(schema, &self.schema), (&self.schema, schema)].map(unmatched);
        if 2 * missing.len() > self.schema.column_names().count() {
            let problem = format!(
                "it lacks most of the features that the earlier work had: {}",
                listed(missing)
            );
            return Err(Error::in_file(path, problem));
        }
        let remark = |names: &[&str], whose| {
            let (count, list) = (
                counted(names.len(), "column"),
                listed(names.iter().copied()),
            );
            (!names.is_empty())
                .then(|| format!("{count} that only {whose} has cannot be used: {list}"))
        };
        let warnings = [
            remark(&extra, "this pool"),
            remark(&missing, "the earlier work"),
        ];
        let mut shared = if extra.is_empty() {
            objects
        } else {
            let mut narrowed = options.table.clone();
            narrowed
                .use_columns
                .retain(|name| !extra.contains(&&**name));
            (narrowed.ignore_columns).extend(extra.iter().map(|&name| name.to_owned()));
            let mut shared = Objects::find(path, Source::at(path)?, &narrowed)?;
            // The schema remembers the columns, and a project compares these with the user's.
            shared.reading.options = options.table.clone();
            shared
        };
        (shared.table.report.warnings).extend(warnings.into_iter().flatten());
        Ok(shared)
    }

    /// The examples in the features of `schema`. A category that they never had is 0.
    fn in_columns_of(&self, schema: &Schema) -> Array2<f32> {
        if is_numbered(schema) || is_numbered(&self.schema) {
            return self.features.clone();
        }
        let keys = |schema: &Schema| schema.feature_names().into_iter().map(|name| key(&name));
        let own: HashMap<_, _> = keys(&self.schema).zip(0..).collect();
        let places = Vec::from_iter(keys(schema).map(|name| own.get(&name).copied()));
        Array2::from_shape_fn((self.labels.len(), places.len()), |(row, at)| {
            places[at].map_or(0.0, |place| self.features[[row, place]])
        })
    }
}

/// The columns of `one` that `other` lacks, or has as words in place of numbers or the reverse.
fn unmatched<'a>((one, other): (&'a Schema, &Schema)) -> Vec<&'a str> {
    let kinds = |schema: &Schema| {
        let numbers: HashSet<_> = schema.feature_names().into_iter().collect();
        Vec::from_iter((schema.column_names()).map(|name| (key(name), numbers.contains(name))))
    };
    let others: HashSet<_> = kinds(other).into_iter().collect();
    let columns = one.column_names().zip(kinds(one));
    let lacking = columns.filter(|(_, kind)| !others.contains(kind));
    lacking.map(|(name, _)| name).collect()
}

/// Whether the columns have only their places for names.
fn is_numbered(schema: &Schema) -> bool {
    (schema.column_names()).all(|name| name.parse::<usize>().is_ok())
}

fn key(name: &str) -> String {
    name.trim().to_lowercase()
}
