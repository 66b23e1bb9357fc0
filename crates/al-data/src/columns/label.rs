//! Finds the column that holds the labels.

use super::values::is_file_name;
use super::{Content, Roles};
use crate::error::{Fault, Result, listed};
use crate::outline::{LIBSVM_LABEL_COLUMN, Naming};
use crate::{Label, Reason, Remedy};

impl Roles<'_> {
    /// The column that the user names, or else the only one that looks like a label.
    pub fn find_label(&self) -> Result<Option<usize>> {
        match &self.options.label {
            Label::Column(name)
                if self.outline.naming == Naming::Index && name != LIBSVM_LABEL_COLUMN =>
            {
                let problem = "a LIBSVM file's labels are at the start of each row";
                return Err(Fault::new(problem).with_remedy(Remedy::LeaveOutLabel));
            }
            Label::Column(name) => return self.directory.find(name).map(Some),
            Label::File(_) => return Ok(Some(self.outline.names.len() - 1)),
            Label::Find | Label::IfPresent => {}
        }
        match self.label_candidates()[..] {
            [only] => Ok(Some(only)),
            [] if self.options.label == Label::IfPresent => Ok(None),
            [] => Err(self.why_no_label()),
            ref several => {
                let problem = format!(
                    "the label could be any of the columns {}",
                    self.titles(several)
                );
                Err(Fault::new(problem).with_remedy(Remedy::NameLabel))
            }
        }
    }

    /// Whether a column's first rows name files or scans, or number objects, where a program puts
    /// those under the name `label`.
    pub(super) fn names_images(&self, column: usize) -> bool {
        let cells = self.outline.cells(column).filter(|cell| !cell.is_empty());
        let mostly = |test: fn(&str) -> bool| {
            2 * cells.clone().filter(|cell| test(cell)).count() > cells.clone().count()
        };
        let is_code =
            |cell: &str| cell.contains(char::is_numeric) && cell.contains(char::is_alphabetic);
        let counts_up = || {
            (1..=10)
                .map(|number| number.to_string())
                .eq(cells.clone().take(10))
        };
        mostly(is_file_name)
            || (self.names.may_misuse_label(column) && (mostly(is_code) || counts_up()))
    }

    fn label_candidates(&self) -> Vec<usize> {
        let width = self.outline.width();
        if self.outline.naming == Naming::Position && self.outline.n_attached == 0 {
            let worded = self.worded_columns();
            let are_at_the_ends = worded.iter().all(|&at| at == 0 || at + 1 == width);
            return if are_at_the_ends { worded } else { Vec::new() };
        }
        let attached = width..self.outline.names.len();
        let called_y = attached.filter(|&at| {
            self.outline.names[at]
                .to_lowercase()
                .split('_')
                .any(|it| it == "y")
        });
        let lists = self.names.labels().chain([called_y.collect()]);
        let mut lists = lists.map(|mut columns| {
            columns.retain(|&column| self.is_open(column) && !self.names_images(column));
            columns
        });
        lists
            .find(|columns| !columns.is_empty())
            .unwrap_or_default()
    }

    fn why_no_label(&self) -> Fault {
        if self.outline.naming == Naming::Position && self.outline.n_attached == 0 {
            let n_columns = self.outline.width();
            return Fault::new("the file has no header to name a label column")
                .with_remedy(Remedy::NumberLabel { n_columns });
        }
        let misnamed = self
            .names
            .labels()
            .flatten()
            .find(|&at| self.names_images(at));
        let mut worded = self.worded_columns();
        worded.retain(|&column| Some(column) != misnamed);
        let mut problem = match misnamed {
            _ if self.names.is_ecotaxa => "it has no annotations; export those too".to_owned(),
            Some(column) => format!(
                "{} names images or objects, not classes",
                self.titles(&[column])
            ),
            None => "no column is called `label` or `class`".to_owned(),
        };
        if !worded.is_empty() && !self.names.is_ecotaxa {
            problem += &format!("; the classes are perhaps {}", self.titles(&worded));
        }
        Fault::new(problem).with_remedy(Remedy::NameLabel)
    }

    /// Columns whose first rows are a few words, or one, as in a file sorted by class.
    fn worded_columns(&self) -> Vec<usize> {
        let is_worded = |&column: &usize| {
            matches!(
                self.first_content(column),
                Content::Categories | Content::Other(Reason::OneWord)
            )
        };
        let open = (0..self.outline.names.len()).filter(|&column| self.is_open(column));
        open.filter(is_worded).collect()
    }

    fn titles(&self, columns: &[usize]) -> String {
        let titles: Vec<_> = columns.iter().map(|&at| self.outline.title(at)).collect();
        listed(titles.iter().map(String::as_str))
    }
}
