//! Matches a schema's columns to those of a new file.

use std::collections::HashMap;
use std::path::Path;

use crate::columns::{Directory, Roles, category_key};
use crate::encode::{Input, UNKNOWN, Values};
use crate::error::{Fault, Result, counted, listed, quoted};
use crate::format::{Hints, Naming, Outline, Source};
use crate::labels::LabelColumn;
use crate::reader::Reader;
use crate::rows::{Plan, Rows};
use crate::schema::Stored;
use crate::spelling::class_key;
use crate::{ColumnReport, Error, Header, Label, ReadOptions, Reason, Report, Role, Schema};

/// A file that is ready to be read into a schema's features.
pub(crate) struct Binding {
    pub source: Source,
    pub outline: Outline,
    pub reader: Reader,
    pub inputs: Vec<Input>,
    pub label: Option<LabelColumn>,
    pub report: Report,
}

/// Whether a file's labels are read too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    Features,
    FeaturesAndLabels,
}

impl Binding {
    pub fn open(
        schema: &Schema,
        path: &Path,
        options: &ReadOptions,
        wanted: Wanted,
    ) -> Result<Self, Error> {
        let options = &ReadOptions {
            use_columns: vec![],
            ignore_columns: vec![],
            categorical_columns: vec![],
            ..options.clone()
        };
        let mut hints = Hints::new(options);
        hints
            .names
            .extend(schema.0.columns.iter().map(|column| column.name.as_str()));
        let expected = if schema.0.naming == Naming::Header {
            Header::Present
        } else {
            Header::Absent
        };
        hints.header = hints.header.or(Some(expected));
        let (source, outline) = Source::open(path, &hints)?;
        Self::new(&schema.0, source, outline, options, wanted).map_err(|fault| fault.in_file(path))
    }

    fn new(
        schema: &Stored,
        source: Source,
        outline: Outline,
        options: &ReadOptions,
        wanted: Wanted,
    ) -> Result<Self> {
        let roles = Roles::new(&outline, options)?;
        let finder = Finder::new(schema, &outline, &roles.directory)?;
        if finder.dropped_label.is_some()
            && schema.starts_with_key
            && outline.cells(0).any(|cell| cell.len() < 4)
        {
            return Err(Fault::new(
                "the training file's first column, of ids, seems to be missing; only the label column may be left out",
            ));
        }
        let columns = finder.features()?;
        let mut reports: Vec<_> = (0..outline.names.len())
            .map(|at| ColumnReport::new(outline.title(at), Role::LeftOut(Reason::NotInModel)))
            .collect();
        for (feature, &at) in schema.columns.iter().zip(&columns) {
            if let Some(at) = at {
                reports[at].role = if feature.categories.is_empty() {
                    Role::Number
                } else {
                    Role::Category
                };
            }
        }
        let is_free = |at: &usize| matches!(reports[*at].role, Role::LeftOut(_));
        let as_in_training =
            |name: &Option<String>| name.as_deref().map_or(Ok(None), |name| finder.get(name));
        let label = match (&options.label, as_in_training(&schema.label)?) {
            _ if wanted == Wanted::Features => as_in_training(&schema.label)?,
            (Label::Find | Label::IfPresent, Some(label)) => Some(label),
            _ => roles.find_label()?,
        };
        let id = match (&options.id, as_in_training(&schema.id)?) {
            (None, Some(id)) => Some(id),
            (None, None) => roles.find_id(label)?.filter(is_free),
            (Some(_), _) => roles.find_id(label)?,
        };
        for (at, role) in [(label, Role::Label), (id, Role::Id)] {
            let Some(at) = at else { continue };
            if !matches!(
                std::mem::replace(&mut reports[at].role, role),
                Role::LeftOut(_)
            ) {
                return Err(Fault::new(
                    "the model already uses this column, so it cannot be the label or the id",
                )
                .in_column(&outline.title(at)));
            }
        }

        let mut plan = Plan::new(outline.names.len(), id);
        let inputs = (schema.columns.iter().zip(columns))
            .map(|(feature, column)| {
                let values = match column {
                    Some(at) if !feature.categories.is_empty() => Values::Words {
                        slot: plan.add_words(at),
                        by_code: Vec::new(),
                    },
                    _ => Values::Numbers {
                        slot: plan.add_numbers(column),
                    },
                };
                Input { column, values }
            })
            .collect();
        let label = label
            .filter(|_| wanted == Wanted::FeaturesAndLabels)
            .map(|column| LabelColumn {
                column,
                slot: plan.add_words(column),
            });
        let reader = Reader::new(plan, &roles)?;
        let report = Report {
            columns: reports,
            merges: Vec::new(),
            notes: outline.notes.clone(),
        };
        Ok(Self {
            source,
            outline,
            reader,
            inputs,
            label,
            report,
        })
    }

    /// Looks up the words that `rows` has among the schema's categories.
    pub fn learn_words(&mut self, schema: &Schema, rows: &Rows) {
        for (column, input) in schema.0.columns.iter().zip(&mut self.inputs) {
            if let Values::Words { slot, by_code } = &mut input.values {
                let known: HashMap<_, _> = column
                    .categories
                    .iter()
                    .enumerate()
                    .map(|(index, name)| (class_key(name), index as f32))
                    .collect();
                let index = |(cell, _)| {
                    category_key(cell)
                        .map_or(f32::NAN, |key| known.get(&key).copied().unwrap_or(UNKNOWN))
                };
                *by_code = rows.words[*slot].spellings().map(index).collect();
            }
        }
    }
}

/// Finds the training file's columns in another.
struct Finder<'a> {
    schema: &'a Stored,
    outline: &'a Outline,
    directory: &'a Directory<'a>,
    /// The label's number, if the training file had no header and this one lacks that column.
    dropped_label: Option<usize>,
}

impl<'a> Finder<'a> {
    fn new(schema: &'a Stored, outline: &'a Outline, directory: &'a Directory<'a>) -> Result<Self> {
        let (found, trained) = (outline.names.len(), schema.width);
        let label = schema.label.as_ref().and_then(|label| label.parse().ok());
        let dropped_label = match (schema.naming, outline.naming) {
            (Naming::Header, Naming::Header) | (Naming::Index, Naming::Index) => None,
            (Naming::Position, Naming::Position | Naming::Header) if found == trained => None,
            (Naming::Position, Naming::Position | Naming::Header)
                if found + 1 == trained && label.is_some() =>
            {
                label
            }
            (Naming::Position, Naming::Position | Naming::Header) => {
                let or_fewer = label.map_or(String::new(), |_| {
                    format!(", or {} without the label", trained - 1)
                });
                return Err(Fault::new(format!(
                    "there are {}, but the model needs the {trained} of its training file{or_fewer}",
                    counted(found, "column")
                )));
            }
            (Naming::Header, _) => {
                let names = listed(schema.columns.iter().map(|column| column.name.as_str()));
                return Err(Fault::new(format!(
                    "the file has no column names, but the model needs the columns {names}"
                )));
            }
            (Naming::Index, _) => {
                return Err(Fault::new(
                    "the model was trained on LIBSVM text, so this file must be LIBSVM text too",
                ));
            }
            (Naming::Position, Naming::Index) => {
                return Err(Fault::new(
                    "this is LIBSVM text, but the model was trained on a table",
                ));
            }
        };
        Ok(Self {
            schema,
            outline,
            directory,
            dropped_label,
        })
    }

    fn get(&self, name: &str) -> Result<Option<usize>> {
        if self.schema.naming != Naming::Position {
            return self.directory.get(name);
        }
        let number = name
            .parse::<usize>()
            .ok()
            .filter(|&number| Some(number) != self.dropped_label);
        Ok(number.map(|number| {
            number - 1 - usize::from(self.dropped_label.is_some_and(|label| label < number))
        }))
    }

    /// The column for each of the schema's. Only a LIBSVM file may lack some.
    fn features(&self) -> Result<Vec<Option<usize>>> {
        let names = || {
            self.schema
                .columns
                .iter()
                .map(|column| column.name.as_str())
        };
        let mut columns = names()
            .map(|name| self.get(name))
            .collect::<Result<Vec<_>>>()?;
        // `a` and `A` may both match one column, which belongs to the one that is spelled like it.
        let mut owners = vec![None; self.outline.names.len()];
        for (feature, (name, at)) in names().zip(&columns).enumerate() {
            if let Some(at) =
                at.filter(|&at| owners[at].is_none() || self.outline.names[at] == name)
            {
                owners[at] = Some(feature);
            }
        }
        for (feature, at) in columns.iter_mut().enumerate() {
            at.take_if(|at| owners[*at] != Some(feature));
        }
        let missing: Vec<&str> = names()
            .zip(&columns)
            .filter(|(_, at)| at.is_none())
            .map(|(name, _)| name)
            .collect();
        let lacks = match missing[..] {
            _ if self.outline.naming == Naming::Index => return Ok(columns),
            [] => return Ok(columns),
            [name] => format!("the column {}, which is not in this file", quoted(name)),
            _ => format!(
                "the columns {}, which are not in this file",
                listed(missing.iter().copied())
            ),
        };
        let advice = self
            .directory
            .suggest(missing[0], |at| owners[at].is_none());
        Err(Fault::new(format!("the model needs {lacks}; {advice}")))
    }
}
