//! Annotations in the form that EcoTaxa imports.

use std::io::{self, Write};
use std::time::SystemTime;

/// The last is only for objects that EcoTaxa does not have yet.
const COLUMNS: [&str; 7] = [
    "object_id",
    "object_annotation_category",
    "object_annotation_status",
    "object_annotation_person_name",
    "object_annotation_date",
    "object_annotation_time",
    "img_file_name",
];
const MAX_CELL_CHARS: usize = 250;

/// Writes a table of annotations. EcoTaxa looks only at files whose names pass
/// [`is_ecotaxa_name`], and applies them to its objects only in an update with classifications.
///
/// ```
/// let noon = std::time::UNIX_EPOCH + std::time::Duration::from_secs(12 * 3600);
/// let mut tsv = al_data::EcoTaxaWriter::new(Vec::new(), false)?;
/// tsv.validated("007", "Copepoda", "annotator-1", noon)?;
/// tsv.predicted("008", "detritus")?;
/// let rows = "007\tCopepoda\tvalidated\tannotator-1\t19700101\t120000\n\
///     008\tdetritus\tpredicted\t\t\t\n";
/// assert!(tsv.finish()?.ends_with(rows.as_bytes()));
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
        let n_columns = COLUMNS.len() - usize::from(!ids_are_images);
        let writer = csv::WriterBuilder::new()
            .delimiter(b'\t')
            .from_writer(writer);
        let mut tsv = Self { writer, n_columns };
        tsv.row(COLUMNS)?;
        tsv.row(["[t]"; COLUMNS.len()])?;
        Ok(tsv)
    }

    /// Adds the answer that `person` gave at `time`, which is written in UTC. Without these two,
    /// EcoTaxa would credit whoever annotated the object before.
    pub fn validated(
        &mut self,
        id: &str,
        category: &str,
        person: &str,
        time: SystemTime,
    ) -> io::Result<()> {
        let mut digits = humantime::format_rfc3339_seconds(time).to_string();
        digits.retain(|letter| letter.is_ascii_digit());
        let (date, time) = digits.split_at("YYYYMMDD".len());
        self.row([id, category, "validated", person, date, time, id])
    }

    /// Adds a model's guess.
    pub fn predicted(&mut self, id: &str, category: &str) -> io::Result<()> {
        self.row([id, category, "predicted", "", "", "", id])
    }

    /// Flushes the writer and gives it back.
    pub fn finish(self) -> io::Result<W> {
        self.writer
            .into_inner()
            .map_err(csv::IntoInnerError::into_error)
    }

    fn row(&mut self, cells: [&str; COLUMNS.len()]) -> io::Result<()> {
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

/// Whether EcoTaxa would import a file called `name`: `ecotaxa*.tsv` or `ecotaxa*.txt`, with
/// capitals only in between.
pub fn is_ecotaxa_name(name: &str) -> bool {
    name.starts_with("ecotaxa") && (name.ends_with(".tsv") || name.ends_with(".txt"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_text_reads_back_as_it_was_and_long_text_is_refused() {
        let mut tsv = EcoTaxaWriter::new(Vec::new(), true).unwrap();
        let time = SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(1_700_000_000);
        tsv.validated("=a\t1.png", "\"Noctiluca\" é", "é", time)
            .unwrap();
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
            vec![
                "=a\t1.png",
                "\"Noctiluca\" é",
                "validated",
                "é",
                "20231114",
                "221320",
                "=a\t1.png"
            ]
        );
        assert_eq!(&rows[2][1], "-x");
    }
}
