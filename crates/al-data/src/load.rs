//! Reads a whole file into a [`Table`]: for training, or by the schema of an earlier one.

use std::path::Path;
use std::sync::Arc;

use crate::binding::{Binding, Wanted};
use crate::columns::{Candidates, Choice, Keys, Precedent, Roles};
use crate::encode::{Input, encode};
use crate::error::Result;
use crate::fit::Training;
use crate::format::{Hints, Source};
use crate::labels::{LabelColumn, Labels};
use crate::outline::{Naming, Outline};
use crate::reader::Reader;
use crate::rows::{Plan, Rows, Slot};
use crate::{Cells, ColumnReport, Error, Grouping, ReadOptions, Report, Schema, Table, TextColumn};

impl Table {
    /// Reads a table in any of the crate's formats, and works out whatever `options` leaves open.
    ///
    /// A zip or a folder is read as one table if it is an EcoTaxa export, or if its tables have the
    /// same columns.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self, Error> {
        let table = Self::read_any(path.as_ref(), options)?;
        table.check_has_features().map(|()| table)
    }

    /// Like [`read`](Self::read), but the table may have no features, as an EcoTaxa export of
    /// images alone has. [`replace_features`](Self::replace_features) then gives it some.
    pub fn read_any(path: &Path, options: &ReadOptions) -> Result<Self, Error> {
        let (mut source, outline) = Source::open(path, Hints::new(options))?;
        fit(path, &mut source, &outline, options).map_err(|fault| source.locate(fault))
    }
}

impl Schema {
    /// Reads a whole file into the features of this schema: a test set, or more of a pool.
    ///
    /// Columns match by name, in any order. The label, id and sample columns are those of `options`
    /// or else, if the file has them, those of the training file; the lists of columns in `options`
    /// have no effect. See [`Table::align_classes`] to give the classes a model's indices.
    pub fn read(&self, path: impl AsRef<Path>, options: &ReadOptions) -> Result<Table, Error> {
        let path = path.as_ref();
        let (source, outline) = Binding::open_source(self, path, options)?;
        self.read_source(path, source, &outline, options)
    }

    pub(crate) fn read_source(
        &self,
        path: &Path,
        mut source: Source,
        outline: &Outline,
        options: &ReadOptions,
    ) -> Result<Table, Error> {
        let read = |source: &mut Source| {
            let mut binding = Binding::new(self, outline, options, Wanted::Everything)?;
            let mut loaded = Loaded::read(
                source,
                outline,
                binding.reader,
                &binding.keys,
                binding.label,
                binding.report,
            )?;
            loaded.report.assign(&loaded.keys);
            self.look_up_words(&mut binding.inputs, &loaded.rows);
            let mut table = loaded.into_table(self.clone(), &binding.inputs, path)?;
            let mut ranges = self.range_check();
            ranges.add(table.features.view());
            table.report.warnings.extend(ranges.warning());
            Ok(table)
        };
        read(&mut source).map_err(|fault| source.locate(fault))
    }
}

pub(crate) fn fit(
    path: &Path,
    source: &mut Source,
    outline: &Outline,
    options: &ReadOptions,
) -> Result<Table> {
    let roles = Roles::new(outline, options)?;
    let label = roles.find_label()?;
    let choices = (0..outline.names.len())
        .map(|column| roles.choose(column, label))
        .collect::<Result<Vec<_>>>()?;
    let mut plan = Plan::new(choices.len());
    for (column, choice) in choices.iter().enumerate() {
        match choice {
            Choice::Numbers => _ = plan.add_numbers(Some(column)),
            Choice::Categories | Choice::Undecided => _ = plan.add_words(column),
            Choice::Label | Choice::LeaveOut(_) => {}
        }
    }
    roles.keep_texts(&mut plan);
    let is_free = |column| Some(column) != label && !roles.insisted.contains(&column);
    let keys = roles.key_candidates(is_free, Precedent::default(), &mut plan)?;
    let label = label
        .map(|column| LabelColumn::new(column, &roles, &mut plan))
        .transpose()?;
    let has_label = label.is_some();

    let report = Report {
        notes: outline.notes.clone(),
        ..Report::default()
    };
    let mut loaded = Loaded::read(source, outline, roles.reader(plan)?, &keys, label, report)?;
    if !has_label && outline.naming == Naming::Position {
        let note = "no column was taken as the label; if one is, name it by its number";
        loaded.report.notes.push(note.to_owned());
    }
    let training = Training {
        outline,
        roles: &roles,
        choices: &choices,
        slots: &loaded.reader.plan.slots,
        rows: &loaded.rows,
        labels: &loaded.labels,
        keys: &loaded.keys,
        samples: loaded.samples.as_ref(),
    };
    let (mut schema, inputs) = training.fit(&mut loaded.report)?;
    schema.0.encoding.clone_from(&options.encoding);
    let mut table = loaded.into_table(schema, &inputs, path)?;
    table.learn_from_features();
    Ok(table)
}

/// All of a file's rows, before they become features.
struct Loaded {
    rows: Rows,
    reader: Reader,
    labels: Labels,
    keys: Keys,
    samples: Option<Grouping>,
    report: Report,
}

impl Loaded {
    fn read(
        source: &mut Source,
        outline: &Outline,
        mut reader: Reader,
        keys: &Candidates,
        label: Option<LabelColumn>,
        mut report: Report,
    ) -> Result<Self> {
        let rows = reader.read_all(source, outline.n_rows)?;
        report.notes.extend(reader.note());
        let objects = reader.merger.as_ref().map(|merger| &merger.objects[..]);
        let labels = match label {
            Some(label) => label.read(&rows, objects, &mut report)?,
            None => Labels {
                of_rows: vec![None; rows.len],
                classes: Vec::new(),
            },
        };
        let keys = keys.settle(&rows, source.has_several_files());
        Ok(Self {
            samples: keys.samples(&rows),
            rows,
            reader,
            labels,
            keys,
            report,
        })
    }

    fn into_table(mut self, schema: Schema, inputs: &[Input], path: &Path) -> Result<Table> {
        let (ids, groups) = (self.keys.ids(&self.rows, 0), self.keys.groups(&self.rows));
        let columns = self.take_text_columns();
        let (features, incomplete_rows) =
            encode(&schema, inputs, &mut self.rows, &mut self.report)?;
        Ok(Table {
            features,
            labels: self.labels.of_rows,
            classes: self.labels.classes,
            ids,
            samples: self.samples,
            groups,
            columns,
            incomplete_rows,
            ecotaxa: self.reader.merger.map(|merger| merger.objects),
            schema,
            report: self.report,
            path: path.to_owned(),
        })
    }

    fn take_text_columns(&mut self) -> Vec<TextColumn> {
        let (plan, rows) = (&self.reader.plan, &mut self.rows);
        let typed = Arc::new(std::mem::take(&mut rows.typed_numbers));
        let columns = self.report.columns.iter().enumerate();
        let text_column = |(at, column): (usize, &ColumnReport)| {
            let cells = match (plan.text_slots[at], plan.slots[at]) {
                (Some(slot), _) => std::mem::take(&mut rows.texts[slot]),
                (_, Slot::Number(slot)) if slot < plan.n_typed => {
                    Cells::part_of(typed.clone(), slot)
                }
                // Only all its numbers showed that this column is no feature.
                (_, slot) if !column.role.is_feature() => rows.numbers_as_text(slot)?,
                _ => return None,
            };
            let name = column.name.clone();
            Some(TextColumn { name, cells })
        };
        columns.filter_map(text_column).collect()
    }
}
