//! Matches a schema's columns to those of a new file.

use std::path::Path;

use crate::columns::Roles;
use crate::encode::{Input, Values};
use crate::error::{Fault, Result};
use crate::finder::Finder;
use crate::format::{Hints, Naming, Outline, Source};
use crate::labels::LabelColumn;
use crate::reader::Reader;
use crate::rows::Plan;
use crate::schema::Column;
use crate::{ColumnReport, Error, Header, Label, ReadOptions, Reason, Report, Role, Schema};

/// How a file is read into a schema's features.
pub(crate) struct Binding {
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
    /// Opens a file that is expected to be like the schema's training file.
    pub fn open_source(
        schema: &Schema,
        path: &Path,
        options: &ReadOptions,
    ) -> Result<(Source, Outline), Error> {
        let options = without_lists(options);
        let mut hints = Hints::new(&options);
        hints.names.extend(schema.column_names());
        hints.header.get_or_insert(match schema.0.naming {
            Naming::Header => Header::Present,
            Naming::Position | Naming::Index => Header::Absent,
        });
        Source::open(path, &hints)
    }

    pub fn new(
        schema: &Schema,
        outline: &Outline,
        options: &ReadOptions,
        wanted: Wanted,
    ) -> Result<Self> {
        let (schema, options) = (&schema.0, &without_lists(options));
        let roles = Roles::new(outline, options)?;
        let finder = Finder::new(schema, outline, &roles.directory)?;
        let columns = finder.features()?;

        let as_in_training =
            |name: &Option<String>| name.as_deref().map_or(Ok(None), |name| finder.get(name));
        let label = match (wanted, &options.label, as_in_training(&schema.label)?) {
            (Wanted::Features, _, label) | (_, Label::Find | Label::IfPresent, label @ Some(_)) => {
                label
            }
            _ => roles.find_label()?,
        };
        let id = match (&options.id, as_in_training(&schema.id)?) {
            (None, Some(id)) => Some(id),
            (None, None) => roles
                .find_id(label)?
                .filter(|&id| !columns.contains(&Some(id))),
            (Some(_), _) => roles.find_id(label)?,
        };
        let features = (columns.iter().copied()).zip(schema.columns.iter().map(Column::role));
        let report = report(
            outline,
            features.chain([(label, Role::Label), (id, Role::Id)]),
        )?;

        let mut plan = Plan::new(outline.names.len(), id);
        let input = |(feature, column): (&Column, Option<usize>)| {
            let values = match column {
                Some(at) if feature.role() == Role::Category => Values::Words {
                    slot: plan.add_words(at),
                    by_code: Vec::new(),
                },
                _ => Values::Numbers {
                    slot: plan.add_numbers(column),
                },
            };
            Input { column, values }
        };
        let inputs = schema.columns.iter().zip(columns).map(input).collect();
        let label = label
            .filter(|_| wanted == Wanted::FeaturesAndLabels)
            .map(|column| LabelColumn::new(column, &mut plan));
        Ok(Self {
            reader: Reader::new(plan, &roles)?,
            inputs,
            label,
            report,
        })
    }
}

/// Which columns are features was settled in training.
fn without_lists(options: &ReadOptions) -> ReadOptions {
    ReadOptions {
        use_columns: Vec::new(),
        ignore_columns: Vec::new(),
        categorical_columns: Vec::new(),
        ..options.clone()
    }
}

/// The report on a file whose columns have `roles`. It fails if one has two.
fn report(outline: &Outline, roles: impl Iterator<Item = (Option<usize>, Role)>) -> Result<Report> {
    let unused = Role::LeftOut(Reason::NotInModel);
    let mut columns: Vec<_> = (0..outline.names.len())
        .map(|at| ColumnReport::new(outline.title(at), unused))
        .collect();
    for (at, role) in roles {
        let Some(at) = at else { continue };
        if columns[at].role != unused {
            let problem = "the model already uses this column, so it cannot be the label or the id";
            return Err(Fault::new(problem).in_column(&columns[at].name));
        }
        columns[at].role = role;
    }
    Ok(Report {
        columns,
        merges: Vec::new(),
        notes: outline.notes.clone(),
    })
}
