//! Annotations in the form that EcoTaxa imports.

use std::io::{self, Write};

use crate::ecotaxa::{CATEGORY_COLUMN, ID_COLUMN, IMAGE_COLUMN, STATUS_COLUMN};

const MAX_CELL_CHARS: usize = 250;

/// Writes a table of object ids, categories and statuses. EcoTaxa looks only at files whose names
/// pass [`is_ecotaxa_name`].
///
/// ```
/// let mut tsv = al_data::EcoTaxaWriter::new(Vec::new(), false)?;
/// tsv.validated("007", "Copepoda")?;
/// tsv.predicted("008", "detritus")?;
/// let text = "\u{feff}object_id\tobject_annotation_category\tobject_annotation_status\n\
///     [t]\t[t]\t[t]\n007\tCopepoda\tvalidated\n008\tdetritus\tpredicted\n";
/// assert_eq!(tsv.finish()?, text.as_bytes());
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct EcoTaxaWriter<W: Write> {
    writer: csv::Writer<W>,
    n_columns: usize,
}

impl<W: Write> EcoTaxaWriter<W> {
    /// Writes the header and the row of types. If `ids_are_images`, each id is also given as the
    /// path of the object's image, which an import of new objects needs.
    pub fn new(mut writer: W, ids_are_images: bool) -> io::Result<Self> {
        // Without this mark EcoTaxa reads the file as Latin-1.
        writer.write_all("\u{feff}".as_bytes())?;
        let n_columns = 3 + usize::from(ids_are_images);
        let writer = csv::WriterBuilder::new()
            .delimiter(b'\t')
            .from_writer(writer);
        let mut tsv = Self { writer, n_columns };
        tsv.row([ID_COLUMN, CATEGORY_COLUMN, STATUS_COLUMN, IMAGE_COLUMN])?;
        tsv.row(["[t]"; 4])?;
        Ok(tsv)
    }

    /// Adds a person's answer.
    pub fn validated(&mut self, id: &str, category: &str) -> io::Result<()> {
        self.row([id, category, "validated", id])
    }

    /// Adds a model's guess.
    pub fn predicted(&mut self, id: &str, category: &str) -> io::Result<()> {
        self.row([id, category, "predicted", id])
    }

    /// Flushes the writer and gives it back.
    pub fn finish(self) -> io::Result<W> {
        self.writer
            .into_inner()
            .map_err(csv::IntoInnerError::into_error)
    }

    fn row(&mut self, cells: [&str; 4]) -> io::Result<()> {
        // Cutting a cell short could make two objects one.
        if let Some(cell) = cells
            .iter()
            .find(|cell| cell.chars().count() > MAX_CELL_CHARS)
        {
            let problem =
                format!("EcoTaxa takes at most {MAX_CELL_CHARS} characters, and {cell:?} has more");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
        }
        let written = self.writer.write_record(&cells[..self.n_columns]);
        // Callers tell a closed pipe by its kind, which converting the whole error would lose.
        written.map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(cause) => cause,
            _ => unreachable!("the rows are equally long"),
        })
    }
}

/// Whether EcoTaxa would import a file called `name`: `ecotaxa*.tsv`, in lower case.
pub fn is_ecotaxa_name(name: &str) -> bool {
    name.starts_with("ecotaxa") && name.ends_with(".tsv") && !name.contains(char::is_uppercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_text_reads_back_as_it_was_and_long_text_is_refused() {
        let mut tsv = EcoTaxaWriter::new(Vec::new(), true).unwrap();
        tsv.validated("=a\t1.png", "\"Noctiluca\" é").unwrap();
        tsv.predicted(&"é".repeat(250), "-x").unwrap();
        assert!(tsv.predicted(&"é".repeat(251), "x").is_err());
        let bytes = tsv.finish().unwrap();

        let mut reader = csv::ReaderBuilder::new()
            .delimiter(b'\t')
            .from_reader(&bytes[..]);
        let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
        assert_eq!(rows.len(), 3);
        assert_eq!(
            rows[1],
            vec!["=a\t1.png", "\"Noctiluca\" é", "validated", "=a\t1.png"]
        );
        assert_eq!(&rows[2][1], "-x");
    }
}
