//! Reads a whole file into a [`Table`]: for training, or by the schema of an earlier one.

use std::path::Path;

use crate::binding::{Binding, Wanted};
use crate::columns::{Choice, Roles};
use crate::encode::{Input, encode};
use crate::error::Result;
use crate::fit::Training;
use crate::format::{Hints, Naming, Outline, Source};
use crate::labels::{LabelColumn, Labels, read_labels};
use crate::reader::Reader;
use crate::rows::{Plan, Rows};
use crate::{EcoTaxaObject, Error, ReadOptions, Report, Schema, Table};

impl Table {
    /// Reads a table in any of the crate's formats, and works out whatever `options` leaves open.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self, Error> {
        let path = path.as_ref();
        let (mut source, outline) = Source::open(path, &Hints::new(options))?;
        fit(path, &mut source, &outline, options).map_err(|fault| source.places.locate(fault))
    }
}

impl Schema {
    /// Reads a whole file into the features of this schema: a test set, or more of a pool.
    ///
    /// Columns match by name, in any order. The label and id columns are those of `options` or
    /// else, if the file has them, those of the training file; the lists of columns in `options`
    /// have no effect. See [`Table::align_classes`] to give the classes a model's indices.
    pub fn read(&self, path: impl AsRef<Path>, options: &ReadOptions) -> Result<Table, Error> {
        let path = path.as_ref();
        let (mut source, outline) = Binding::open_source(self, path, options)?;
        let read = |source: &mut Source| {
            let Binding {
                reader,
                mut inputs,
                label,
                report,
            } = Binding::new(self, &outline, options, Wanted::FeaturesAndLabels)?;
            let loaded = Loaded::read(source, &outline, reader, label, report)?;
            self.look_up_words(&mut inputs, &loaded.rows);
            loaded.into_table(self.clone(), &inputs, path)
        };
        read(&mut source).map_err(|fault| source.places.locate(fault))
    }
}

fn fit(
    path: &Path,
    source: &mut Source,
    outline: &Outline,
    options: &ReadOptions,
) -> Result<Table> {
    let roles = Roles::new(outline, options)?;
    let label = roles.find_label()?;
    let id = roles.find_id(label)?;
    let choices = (0..outline.names.len())
        .map(|column| roles.choose(column, label, id))
        .collect::<Result<Vec<_>>>()?;
    let mut plan = Plan::new(choices.len(), id);
    for (column, choice) in choices.iter().enumerate() {
        match choice {
            Choice::Numbers => _ = plan.add_numbers(Some(column)),
            Choice::Categories | Choice::Undecided => _ = plan.add_words(column),
            Choice::Label | Choice::Id | Choice::LeaveOut(_) => {}
        }
    }
    let label = label.map(|column| LabelColumn::new(column, &mut plan));
    let slots = plan.slots.clone();

    let report = Report {
        notes: outline.notes.clone(),
        ..Report::default()
    };
    let mut loaded = Loaded::read(source, outline, Reader::new(plan, &roles)?, label, report)?;
    if label.is_none() && outline.naming == Naming::Position {
        let note = "no column was taken as the label; if one is, pass --label with its number";
        loaded.report.notes.push(note.to_owned());
    }
    let training = Training {
        outline,
        roles: &roles,
        choices: &choices,
        slots: &slots,
        rows: &loaded.rows,
        labels: &loaded.labels.of_rows,
    };
    let (schema, inputs) = training.fit(&mut loaded.report)?;
    loaded.into_table(schema, &inputs, path)
}

/// All of a file's rows, before they become features.
struct Loaded {
    rows: Rows,
    labels: Labels,
    ecotaxa: Option<Vec<EcoTaxaObject>>,
    report: Report,
}

impl Loaded {
    fn read(
        source: &mut Source,
        outline: &Outline,
        mut reader: Reader,
        label: Option<LabelColumn>,
        mut report: Report,
    ) -> Result<Self> {
        let rows = reader.read_all(source, outline.n_rows)?;
        report.notes.extend(reader.note());
        let ecotaxa = reader.merger.map(|merger| merger.objects);
        let labels = match label {
            Some(label) => read_labels(label, outline, &rows, ecotaxa.as_deref(), &mut report)?,
            None => Labels {
                of_rows: vec![None; rows.len],
                classes: Vec::new(),
            },
        };
        Ok(Self {
            rows,
            labels,
            ecotaxa,
            report,
        })
    }

    fn into_table(mut self, schema: Schema, inputs: &[Input], path: &Path) -> Result<Table> {
        let (features, incomplete_rows) =
            encode(&schema, inputs, &mut self.rows, &mut self.report)?;
        Ok(Table {
            features,
            labels: self.labels.of_rows,
            classes: self.labels.classes,
            ids: self.rows.ids,
            samples: None,
            groups: None,
            incomplete_rows,
            ecotaxa: self.ecotaxa,
            schema,
            report: self.report,
            path: path.to_owned(),
        })
    }
}
