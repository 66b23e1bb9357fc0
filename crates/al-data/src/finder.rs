//! Finds the training file's columns in another file.

use crate::directory::Directory;
use crate::error::{Fault, Result, counted, listed, quoted};
use crate::outline::{Naming, Outline};
use crate::schema::Stored;

pub(crate) struct Finder<'a> {
    schema: &'a Stored,
    outline: &'a Outline,
    directory: &'a Directory<'a>,
    /// The label's number, if the training file had no header and this one lacks that column.
    dropped_label: Option<usize>,
}

impl<'a> Finder<'a> {
    pub fn new(
        schema: &'a Stored,
        outline: &'a Outline,
        directory: &'a Directory<'a>,
    ) -> Result<Self> {
        let (found, trained) = (outline.width(), schema.width);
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
        if dropped_label.is_some()
            && schema.starts_with_key
            && outline.cells(0).any(|cell| cell.len() < 4)
        {
            let problem = "the training file's first column, of ids, seems to be missing; \
                only the label column may be left out";
            return Err(Fault::new(problem));
        }
        Ok(Self {
            schema,
            outline,
            directory,
            dropped_label,
        })
    }

    pub fn get(&self, name: &str) -> Result<Option<usize>> {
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
    pub fn features(&self) -> Result<Vec<Option<usize>>> {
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
