//! Data sets as labelled matrices.

use std::path::Path;

use al_data::{Label, ReadOptions, Scaling, Table};
use al_image::FeatureSet;
use al_loop::{ClassId, Split, TrialData};
use anyhow::Context;
use ndarray::{Array2, Axis};

use super::plankton::{CLASS_NAMES, Plankton};

/// Rows whose classes are all known.
pub struct Dataset {
    /// Its name in the manifest.
    pub name: &'static str,
    /// What it is, as a phrase for the report.
    pub description: String,
    /// Unscaled, `(rows, features)`.
    pub features: Array2<f32>,
    pub classes: Vec<ClassId>,
    pub class_names: Vec<String>,
}

impl Dataset {
    /// Reads the data set `name` from its file.
    pub fn load(name: &'static str, path: &Path) -> anyhow::Result<Self> {
        let column = |number: &str| Label::Column(number.into());
        let (label, id) = match name {
            "plankton" => return Self::plankton(name, path, FeatureSet::Sipper),
            "iris" => (column("5"), None),
            "soybean" => (column("36"), None),
            "breast-w" => (column("11"), Some("1".into())),
            "wine" => (column("1"), None),
            _ => (Label::Find, None),
        };
        let table = Table::read(
            path,
            &ReadOptions {
                label,
                id,
                ..ReadOptions::default()
            },
        )?;
        // Yuan et al. drop breast-w's incomplete rows; the other sets have none.
        let rows = Vec::from_iter(
            (0..table.labels.len()).filter(|row| !table.incomplete_rows.contains(row)),
        );
        let classes = rows.iter().map(|&row| table.labels[row].map(ClassId));
        Ok(Self {
            name,
            description: format!("{} rows", rows.len()),
            features: table.features.select(Axis(0), &rows),
            classes: classes
                .collect::<Option<_>>()
                .with_context(|| format!("{name} has unlabelled rows"))?,
            class_names: table.classes,
        })
    }

    /// Measures the features in `set` on the plankton images.
    pub fn plankton(name: &'static str, path: &Path, set: FeatureSet) -> anyhow::Result<Self> {
        let plankton = Plankton::load(path, 0)?;
        Ok(Self {
            name,
            description: format!("{} images from {}", plankton.images.len(), plankton.source),
            features: plankton.features(set)?,
            classes: plankton.classes().into_iter().map(ClassId).collect(),
            class_names: CLASS_NAMES.map(String::from).into(),
        })
    }

    pub fn n_classes(&self) -> usize {
        self.class_names.len()
    }

    /// A trial's features, with `scaling` fitted on its pool alone.
    pub fn scaled(&self, split: &Split, scaling: Scaling) -> al_loop::Result<TrialData> {
        let mut data = TrialData::gather(self.features.view(), split);
        let scaler = scaling.fit(data.pool.view());
        for features in [&mut data.pool, &mut data.held_out] {
            scaler
                .transform_in_place(features.view_mut())
                .map_err(al_loop::Error::other)?;
        }
        Ok(data)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_committed_sets_have_the_shapes_that_the_papers_give() {
        let expected = [
            ("iris", 150, 4, 3),
            ("breast-w", 683, 9, 2),
            ("wine", 178, 13, 3),
            ("satimage", 6435, 36, 6),
        ];
        for (name, n_rows, n_features, n_classes) in expected {
            let data = Dataset::load(name, &crate::datasets::locate(name).unwrap()).unwrap();
            assert_eq!(
                (data.features.dim(), data.n_classes()),
                ((n_rows, n_features), n_classes)
            );
        }
    }

    #[test]
    fn held_out_rows_have_no_say_in_the_scaling() {
        let data = Dataset {
            name: "line",
            description: String::new(),
            features: ndarray::array![[1.0], [9.0], [3.0]],
            classes: Vec::new(),
            class_names: Vec::new(),
        };
        let scaled = data
            .scaled(
                &Split {
                    pool: vec![2, 0],
                    held_out: vec![1],
                },
                Scaling::MinMax,
            )
            .unwrap();
        assert_eq!(
            (scaled.pool, scaled.held_out),
            (ndarray::array![[1.0], [0.0]], ndarray::array![[4.0]])
        );
    }
}
