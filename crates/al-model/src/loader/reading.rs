//! How a pool is read, as data that a project can keep.

use al_data::{Label, ReadOptions, Schema};
use al_image::{ExtractorId, FeatureSet};
use serde::{Deserialize, Serialize};

use super::sub_folders::SubFolders;

/// All that was settled when a pool was first read. [`Dataset::reopen`](crate::Dataset::reopen)
/// follows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reading {
    /// What the user asked for. Only its `encoding` should be changed afterwards.
    pub options: ReadOptions,
    /// How images are measured, if the features come from them.
    pub extractor: Option<ExtractorId>,
    pub(super) layout: Layout,
}

/// Where a pool's rows, labels and samples are.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Layout {
    /// In the paths of images.
    Folder(SubFolders),
    /// In an instrument's raw files, whose labels count only if there were some at first.
    Raw { has_labels: bool },
    /// In an EcoTaxa export whose images are measured, so that its other columns do not matter.
    Export,
    Table {
        schema: Schema,
        /// What the ids' sub-folders mean, if the label column only repeats them.
        sub_folders: Option<SubFolders>,
    },
}

impl Reading {
    /// The reading that a version 1 project describes. It has a `schema` unless its pool is a plain
    /// folder, and `features` if images are measured.
    pub fn version_1(
        options: ReadOptions,
        schema: Option<Schema>,
        features: Option<FeatureSet>,
        takes_labels: bool,
    ) -> Self {
        let features = features.or(schema.is_none().then(FeatureSet::default));
        Self {
            options,
            extractor: features.map(ExtractorId::version_1),
            layout: match schema {
                None => Layout::Folder(SubFolders::top_level(takes_labels)),
                Some(_) if features.is_some() => Layout::Export,
                Some(schema) => Layout::Table {
                    schema,
                    sub_folders: None,
                },
            },
        }
    }

    /// Whether the pool is a plain folder of images, whose ids are their paths.
    pub fn is_folder(&self) -> bool {
        matches!(self.layout, Layout::Folder(_))
    }

    /// Whether the pool is an instrument's raw files, which give each object an id of its own.
    pub fn is_raw(&self) -> bool {
        matches!(self.layout, Layout::Raw { .. })
    }

    /// The table's columns, if the features come from them.
    pub fn schema(&self) -> Option<&Schema> {
        match &self.layout {
            Layout::Table { schema, .. } => Some(schema),
            Layout::Folder(_) | Layout::Raw { .. } | Layout::Export => None,
        }
    }

    /// Notes that the features come from images.
    pub(super) fn forget_columns(&mut self) {
        if self.schema().is_some() {
            self.layout = Layout::Export;
        }
    }

    /// The options for reading by the schema. That remembers the keys and the label, and finds
    /// others if a key has been renamed.
    pub(super) fn options_beside_schema(&self) -> ReadOptions {
        let is_a_column = self.schema().is_some_and(|it| it.label_column().is_some());
        ReadOptions {
            label: match &self.options.label {
                Label::File(_) => self.options.label.clone(),
                Label::Column(name) if !is_a_column && name != super::sub_folders::COLUMN => {
                    self.options.label.clone()
                }
                _ => Label::IfPresent,
            },
            id: None,
            sample: None,
            group: None,
            ..self.options.clone()
        }
    }
}
