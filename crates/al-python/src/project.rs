//! The project behind `label`.

use std::path::{Path, PathBuf};

use al_data::{CsvWriter, FrameColumn, Label, OutputFile};
use al_label::{Project, ProjectOptions, SKIP};
use pyo3::prelude::*;

use crate::frame::Column;
use crate::workers;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    #[pyo3(item("use"))]
    use_columns: Vec<String>,
    ignore: Vec<String>,
    categorical: Vec<String>,
    show: Vec<String>,
    image: Option<String>,
    seed: u64,
}

/// Writes a table of `n_rows` and these named `columns`.
#[pyfunction]
pub fn write_csv(
    py: Python,
    path: PathBuf,
    n_rows: usize,
    columns: Vec<(String, Column)>,
    n_threads: usize,
) -> PyResult<()> {
    workers::run(py, n_threads, || {
        let mut file = OutputFile::create(path, [] as [&Path; 0])?;
        let mut csv = CsvWriter::new(&mut file, columns.iter().map(|(name, _)| name))?;
        csv.write_rows(n_rows, |at, row| {
            al_simd::checkpoint();
            columns
                .iter()
                .fold(row, |row, (_, column)| match &column.0 {
                    FrameColumn::Texts(texts) => row.text(&texts[at]),
                    // A fraction that came as `f32` has only so many digits.
                    FrameColumn::Numbers(numbers) => match numbers[at] {
                        x if x.fract() != 0.0 && f64::from(x as f32) == x => row.number(x as f32),
                        x => row.number_f64(x),
                    },
                })
        })?;
        csv.finish()?;
        Ok(file.commit()?)
    })
}

/// Creates or resumes the project at `path` on the table at `pool`, and gives its warnings.
#[pyfunction]
pub fn init_project(
    py: Python,
    path: PathBuf,
    pool: PathBuf,
    settings: Settings,
    n_threads: usize,
) -> PyResult<Vec<String>> {
    let mut options = ProjectOptions {
        show: settings.show,
        image: settings.image,
        seed: settings.seed,
        ..ProjectOptions::default()
    };
    let table = &mut options.data.table;
    table.label = Label::IfPresent;
    table.use_columns = settings.use_columns;
    table.ignore_columns = settings.ignore;
    table.categorical_columns = settings.categorical;
    workers::run(py, n_threads, || {
        let project = Project::init(path, pool, &options, &|_| ())?;
        Ok(project.warnings().to_vec())
    })
}

/// The id and the class of each labelled object.
#[pyfunction]
pub fn project_labels(
    py: Python,
    path: PathBuf,
    n_threads: usize,
) -> PyResult<Vec<(String, String)>> {
    workers::run(py, n_threads, || {
        let project = Project::open(path, &|_| ())?;
        let labels = project.labels().filter(|&(_, class)| class != SKIP);
        Ok(labels
            .map(|(id, class)| (id.into(), class.into()))
            .collect())
    })
}

/// The table of `al export`.
#[pyfunction]
pub fn export_project(py: Python, path: PathBuf, n_threads: usize) -> PyResult<Vec<u8>> {
    workers::run(py, n_threads, || {
        let mut csv = Vec::new();
        Project::open(path, &|_| ())?
            .export()?
            .write_csv(&mut csv)?;
        Ok(csv)
    })
}
