//! A look at a table's header.

use std::path::Path;

use crate::format::{Hints, Source};
use crate::programs::Names;
use crate::text::name_key;
use crate::{Error, ReadOptions};

/// What a table is, as far as its first rows show.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Preview {
    /// Whether it is an EcoTaxa export.
    pub is_ecotaxa: bool,
    names: Vec<String>,
}

impl Preview {
    /// Opens the table at `path`, and reads no further than its first rows.
    pub fn of(path: &Path, options: &ReadOptions) -> Result<Self, Error> {
        let (_, outline) = Source::open(path, Hints::new(options))?;
        Ok(Self {
            is_ecotaxa: Names::new(&outline.names).is_ecotaxa,
            names: outline.names,
        })
    }

    /// Whether a column is called `name`, in any letter case and spacing.
    pub fn has_column(&self, name: &str) -> bool {
        self.names.iter().any(|own| name_key(own) == name_key(name))
    }
}
