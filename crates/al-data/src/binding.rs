//! Matches a schema's columns to those of a new file.

use std::path::Path;

use crate::columns::{Candidates, Precedent, Roles};
use crate::encode::{Input, Values};
use crate::error::{Fault, Result, quoted};
use crate::finder::Finder;
use crate::format::{Hints, Source};
use crate::labels::LabelColumn;
use crate::outline::{Naming, Outline};
use crate::reader::Reader;
use crate::rows::Plan;
use crate::schema::Column;
use crate::{ColumnReport, Error, Header, Label, ReadOptions, Reason, Report, Role, Schema};

/// How a file is read into a schema's features.
pub(crate) struct Binding {
    pub reader: Reader,
    pub inputs: Vec<Input>,
    pub label: Option<LabelColumn>,
    pub keys: Candidates,
    pub report: Report,
}

/// What is read of a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    FeaturesAndIds,
    Everything,
}

impl Binding {
    /// Opens a file that is expected to be like the schema's training file.
    pub fn open_source(
        schema: &Schema,
        path: &Path,
        options: &ReadOptions,
    ) -> Result<(Source, Outline), Error> {
        let mut hints = Hints::new(&without_lists(options));
        hints.names.extend(schema.column_names().map(String::from));
        hints.options.header.get_or_insert(match schema.0.naming {
            Naming::Header => Header::Present,
            Naming::Position | Naming::Index => Header::Absent,
        });
        let remembered = schema.encoding().filter(|_| options.encoding.is_none());
        hints.options.encoding = options.encoding.as_deref().or(remembered).map(String::from);
        let (source, mut outline) = Source::open(path, hints)?;
        outline.notes.extend(remembered.map(|name| {
            format!(
                "text with no byte-order mark is read as {}, as at first",
                quoted(name)
            )
        }));
        Ok((source, outline))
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
            (Wanted::FeaturesAndIds, _, label) | (_, Label::Find, label @ Some(_)) => label,
            // A column that has been added to a pool since is not its labels.
            (_, Label::IfPresent, label) if outline.n_attached == 0 => label,
            _ => roles.find_label()?,
        };
        let features = (columns.iter().copied()).zip(schema.columns.iter().map(Column::role));
        let report = report(outline, features.chain([(label, Role::Label)]))?;

        let mut plan = Plan::new(outline.names.len());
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
        roles.keep_texts(&mut plan);
        let is_free = |at: usize| report.columns[at].role == Role::LeftOut(Reason::NotInModel);
        let precedent = Precedent {
            id: as_in_training(&schema.id)?.filter(|&at| is_free(at)),
            sample: as_in_training(&schema.sample)?,
            ids_restart: schema.ids_restart,
        };
        let keys = roles.key_candidates(is_free, precedent, &mut plan)?;
        let label = label.filter(|_| wanted == Wanted::Everything);
        Ok(Self {
            label: label
                .map(|at| LabelColumn::new(at, &roles, &mut plan))
                .transpose()?,
            reader: roles.reader(plan)?,
            inputs,
            keys,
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
            let problem = "the model already uses this column, so it cannot be the label";
            return Err(Fault::new(problem).in_column(&columns[at].name));
        }
        columns[at].role = role;
    }
    Ok(Report {
        columns,
        notes: outline.notes.clone(),
        ..Report::default()
    })
}
