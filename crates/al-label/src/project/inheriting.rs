//! Starting from an earlier project or model. Its labelled rows are copied into the new project's
//! log, so nothing that happens to it later has any effect.

use std::path::Path;

use al_loop::ClassId;
use al_model::{Examples, Model, Observer};
use ndarray::{Array2, Axis};

use super::Project;
use super::classes::{Classes, FormerNames, Namer};
use crate::error::refuse;
use crate::store::Inheritance;
use crate::taxonomy::Lineages;
use crate::{Error, Result};

/// Earlier work, in its own features.
pub(super) struct Earlier {
    pub examples: Examples,
    /// The parent of each of the examples' classes, if a person has given it one.
    parents: Vec<Option<ClassId>>,
    lineages: Lineages,
    source: String,
}

impl Earlier {
    pub fn read(path: &Path, observer: Observer) -> Result<Self> {
        let earlier = if Project::is_at(path) {
            Self::of_project(&Project::open_copy(path, observer)?)
        } else {
            let Some(examples) = Model::load(path)?.examples()? else {
                refuse!(
                    "{}: only a model with an SVM keeps examples to learn from; start from its project, or train an SVM",
                    path.display()
                );
            };
            Self {
                parents: vec![None; examples.classes.len()],
                examples,
                lineages: Lineages::default(),
                source: String::new(),
            }
        };
        if earlier.examples.labels.is_empty() {
            refuse!("{} has no labels to start from", path.display());
        }
        Ok(Self {
            source: source_name(path),
            ..earlier
        })
    }

    fn of_project(project: &Project) -> Self {
        let snapshot = project.snapshot();
        let (pool, classes) = (&snapshot.pool, Vec::from_iter(snapshot.classes.iter()));
        let index = |class: ClassId| classes.partition_point(|it| it.0 < class);
        let (rows, labels): (Vec<_>, Vec<_>) = (snapshot.all_labels())
            .map(|(row, class, _)| (pool.unscaled(row), index(class)))
            .unzip();
        let parent = |&(class, _): &(ClassId, _)| snapshot.classes.placement(class)?;
        Self {
            examples: Examples {
                schema: pool.table().schema.clone(),
                extractor: pool.data.extractor().cloned(),
                features: ndarray::stack(Axis(0), &rows).unwrap_or_default(),
                labels,
                classes: classes.iter().map(|it| it.1.to_owned()).collect(),
            },
            parents: (classes.iter().map(parent))
                .map(|parent| parent.map(|it| ClassId(index(it))))
                .collect(),
            lineages: pool.lineages().clone(),
            source: String::new(),
        }
    }

    /// What a project keeps of it, given the examples in the `features` of its pool.
    pub fn into_inheritance(self, features: Array2<f32>) -> Result<Inheritance> {
        let none = Classes::default();
        let mut namer = Namer::new(&none, FormerNames::AreFree);
        for (name, &parent) in self.examples.classes.iter().zip(&self.parents) {
            let class = namer
                .add(name)
                .map_err(|error: Error| error.at(&self.source))?;
            namer.new_classes[class.0].parent = parent;
        }
        Ok(Inheritance {
            classes: namer.new_classes,
            source: self.source,
            lineages: self.lineages,
            labels: self.examples.labels.into_iter().map(ClassId).collect(),
            features,
        })
    }
}

/// What a project remembers of where it started from, which holds wherever either is moved.
pub(super) fn source_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}
