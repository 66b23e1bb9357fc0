//! A table in memory, which is read by the same rules as a file.

use std::path::Path;
use std::sync::Arc;

use ndarray::Array2;

use crate::error::Fault;
use crate::format::{Hints, Source};
use crate::outline::Naming;
use crate::schema::Stored;
use crate::{Error, Label, ReadOptions, Schema, Table, is_label};

/// The name of the column that [`FrameLabels`] make.
pub(crate) const LABELS: &str = "the labels";

/// Columns in memory, such as a data frame's. Each of its rows becomes one row of a [`Table`].
///
/// ```
/// use al_data::{Frame, FrameColumn, ReadOptions, Table};
///
/// let length = FrameColumn::Numbers(vec![1.5, f64::NAN, 2.5]);
/// let frame = Frame::of_columns("seeds", Some(vec!["length".into()]), vec![length])?;
/// let table = Table::from_frame(frame, None, &ReadOptions::default())?;
/// assert_eq!(table.features, ndarray::array![[1.5], [2.0], [2.5]]);
/// # Ok::<(), al_data::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Frame {
    /// What errors call it.
    title: String,
    pub(crate) names: Option<Vec<String>>,
    /// The first columns; it has a row for each of the frame's.
    pub(crate) matrix: Array2<f32>,
    /// The others.
    pub(crate) columns: Vec<FrameColumn>,
}

/// One column of a [`Frame`].
#[derive(Clone, Debug)]
pub enum FrameColumn {
    /// NaN is a missing cell.
    Numbers(Vec<f64>),
    /// Text, which may spell numbers. An empty one is a missing cell.
    Texts(Vec<Arc<str>>),
}

/// The classes of a [`Frame`]'s rows.
#[derive(Clone, Copy, Debug)]
pub struct FrameLabels<'a> {
    /// Each row's index into `classes`.
    pub of_rows: &'a [usize],
    /// The class names, which are taken as they are: none is merged, or means "unlabelled".
    pub classes: &'a [String],
}

impl FrameColumn {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Texts(texts) => texts.len(),
        }
    }
}

impl Frame {
    /// A frame whose columns go by number. NaN is a missing cell.
    pub fn of_matrix(title: &str, matrix: Array2<f32>) -> Self {
        Self {
            title: title.into(),
            names: None,
            matrix,
            columns: Vec::new(),
        }
    }

    /// A frame of equally long `columns`, which go by number unless they have `names`.
    pub fn of_columns(
        title: &str,
        names: Option<Vec<String>>,
        columns: Vec<FrameColumn>,
    ) -> Result<Self, Error> {
        let n_rows = columns.first().map_or(0, FrameColumn::len);
        let has_all_names = names.as_ref().is_none_or(|it| it.len() == columns.len());
        if !has_all_names || columns.iter().any(|column| column.len() != n_rows) {
            let problem = "its columns must be equally long, and all or none must have names";
            return Err(Fault::new(problem).in_file(Path::new(title)));
        }
        Ok(Self {
            names,
            columns,
            ..Self::of_matrix(title, Array2::zeros((n_rows, 0)))
        })
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.matrix.ncols() + self.columns.len()
    }

    fn fault(&self, problem: String) -> Error {
        Fault::new(problem).in_file(Path::new(&self.title))
    }
}

impl Table {
    /// Like [`read`](Self::read), for a table in memory. Its `labels` come apart from it; without
    /// them, a column that holds labels is found as it is in a pool.
    pub fn from_frame(
        mut frame: Frame,
        labels: Option<FrameLabels>,
        options: &ReadOptions,
    ) -> Result<Self, Error> {
        let (path, width) = (Path::new(&frame.title).to_owned(), frame.width());
        let mut options = options.clone();
        options.label = Label::IfPresent;
        if let Some(FrameLabels { of_rows, classes }) = labels {
            let (n_labels, n_rows) = (of_rows.len(), frame.matrix.nrows());
            if n_labels != n_rows || of_rows.iter().any(|&class| class >= classes.len()) {
                return Err(frame.fault(format!(
                    "there are {n_labels} labels for {n_rows} rows, but each row needs one of the classes"
                )));
            }
            // The reader sees the names, in order to find columns such as `p_<class>`.
            let spell = |name: &String| match is_label(name) {
                true => Arc::from(name.as_str()),
                false => format!("class {name}").into(),
            };
            let names: Vec<Arc<str>> = classes.iter().map(spell).collect();
            let texts = of_rows.iter().map(|&class| names[class].clone());
            frame.columns.push(FrameColumn::Texts(texts.collect()));
            options.unlabelled = Some(String::new());
            // Labels from elsewhere are a last column, as they are beside a NumPy matrix.
            options.label = Label::File(path.clone());
        }
        let (mut source, outline) = Source::of_frame(&path, frame, width, Hints::new(&options))?;
        let table = crate::load::fit(&path, &mut source, &outline, &options);
        let mut table = table.map_err(|fault| source.locate(fault))?;
        if let Some(FrameLabels { of_rows, classes }) = labels {
            table.labels = of_rows.iter().copied().map(Some).collect();
            table.classes = classes.to_vec();
            table.report.merges.retain(|it| it.column != LABELS);
        }
        table.check_has_features().map(|()| table)
    }
}

impl Schema {
    /// Like [`read`](Self::read), for a table in memory. If that has no names and as many columns
    /// as [`column_names`](Self::column_names), they are those.
    pub fn read_frame(&self, mut frame: Frame) -> Result<Table, Error> {
        let (path, width) = (Path::new(&frame.title).to_owned(), frame.width());
        let mut schema = self.clone();
        if frame.names.is_none() && width == self.0.columns.len() {
            frame.names = Some(self.column_names().map(String::from).collect());
            schema.0 = Stored {
                n_rows: self.0.n_rows,
                ..Stored::new(Naming::Header, schema.0.columns)
            };
        }
        let options = ReadOptions {
            label: Label::IfPresent,
            ..ReadOptions::default()
        };
        let (source, outline) = Source::of_frame(&path, frame, width, Hints::new(&options))?;
        let mut table = schema.read_source(&path, source, &outline, &options)?;
        table.schema.clone_from(self);
        Ok(table)
    }

    /// Whether the columns go by name, and not by number.
    pub fn has_header(&self) -> bool {
        self.0.naming == Naming::Header
    }
}
