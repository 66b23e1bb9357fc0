//! Finds a table's columns by name.

use std::collections::HashMap;

use crate::error::{Fault, Result, listed, quoted};
use crate::outline::{Naming, Outline};
use crate::text::name_key;

pub(crate) struct Directory<'a> {
    outline: &'a Outline,
    by_key: HashMap<String, Vec<usize>>,
}

impl<'a> Directory<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        let mut by_key = HashMap::<_, Vec<_>>::new();
        for (column, name) in outline
            .names
            .iter()
            .enumerate()
            .filter(|(_, name)| !name.is_empty())
        {
            by_key.entry(name_key(name)).or_default().push(column);
        }
        Self { outline, by_key }
    }

    /// The column with exactly this name or else, loosely spelled, the only one like it.
    pub fn get(&self, name: &str) -> Result<Option<usize>> {
        let Some(alike) = self.by_key.get(&name_key(name)) else {
            return Ok(None);
        };
        let exact: Vec<usize> = alike
            .iter()
            .copied()
            .filter(|&column| self.outline.names[column] == name)
            .collect();
        match if exact.is_empty() { alike } else { &exact }[..] {
            [first, second, ..] => Err(Fault::new(format!(
                "columns {} and {} are both called {}; rename one of them",
                first + 1,
                second + 1,
                quoted(name)
            ))),
            ref only => Ok(only.first().copied()),
        }
    }

    /// The column that a user means by a name or a number from 1.
    pub fn find(&self, name: &str) -> Result<usize> {
        let n_columns = self.outline.names.len();
        let number = name.trim().parse().ok().filter(|number| {
            (1..=n_columns).contains(number) && self.outline.naming != Naming::Index
        });
        self.get(name)?
            .or(number.map(|number: usize| number - 1))
            .ok_or_else(|| {
                Fault::new(format!(
                    "there is no column {}; {}",
                    quoted(name),
                    self.suggest(name, |_| true)
                ))
            })
    }

    /// What the user may have meant by `name`, among the columns that pass `is_free`.
    pub fn suggest(&self, name: &str, is_free: impl Fn(usize) -> bool) -> String {
        let names = &self.outline.names;
        match self.outline.naming {
            Naming::Position => {
                return format!(
                    "the file has no header, so its columns go by number, from 1 to {}",
                    names.len()
                );
            }
            Naming::Index => {
                return "a LIBSVM file has `label`, and features that go by index".to_owned();
            }
            Naming::Header => {}
        }
        let free = || {
            (0..names.len())
                .filter(|&column| is_free(column) && !names[column].is_empty())
                .map(|column| names[column].as_str())
        };
        let short_key = |name: &str| name_key(name).chars().take(100).collect::<String>();
        let wanted = short_key(name);
        let scored = free()
            .rev()
            .map(|other| (strsim::jaro_winkler(&wanted, &short_key(other)), other));
        match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((likeness, nearest)) if likeness > 0.75 => {
                format!("did you mean {}?", quoted(nearest))
            }
            _ => format!(
                "the columns are {}",
                listed(names.iter().map(String::as_str))
            ),
        }
    }
}
