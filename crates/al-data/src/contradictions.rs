//! Finds objects that are in a table twice, under different classes.

use std::hash::BuildHasher;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::Table;
use crate::error::{counted, quoted};

/// Rows of counts and categories are often equal by chance. Those with this many fractions are not.
const MIN_FRACTIONS: usize = 3;
const MAX_NAMED: usize = 3;

impl Table {
    /// Names the labelled rows that have the same measurements as an earlier one of another class.
    pub(crate) fn contradictions(&self) -> Option<String> {
        let hasher = foldhash::quality::FixedState::default();
        let hash = |bits: &mut Vec<u32>, row: usize| {
            let (class, values) = (self.labels[row]?, self.features.row(row));
            values
                .iter()
                .filter(|value| value.fract() != 0.0)
                .nth(MIN_FRACTIONS - 1)?;
            self.incomplete_rows.binary_search(&row).err()?;
            bits.clear();
            bits.extend(values.iter().map(|value| value.to_bits()));
            Some((hasher.hash_one(&*bits), row, class))
        };
        let hashes: Vec<_> = (0..self.labels.len())
            .into_par_iter()
            .map_init(Vec::new, hash)
            .collect();
        let mut firsts = HashMap::default();
        let pairs: Vec<_> = (hashes.into_iter().flatten())
            .map(|(hash, row, class)| [*firsts.entry(hash).or_insert((row, class)), (row, class)])
            .filter(|[first, later]| first.1 != later.1)
            .collect();
        let name = |(row, class): (usize, usize)| {
            format!(
                "{} ({})",
                quoted(&self.ids.get(row)),
                quoted(&self.classes[class])
            )
        };
        let named = pairs
            .iter()
            .take(MAX_NAMED)
            .map(|pair| pair.map(name).join(" and "));
        (!pairs.is_empty()).then(|| {
            format!(
                "{} identical to another with a different label, such as {}; no model can tell them apart, so keep one label of each",
                counted(pairs.len(), "object") + if pairs.len() == 1 { " is" } else { " are" },
                Vec::from_iter(named).join(", ")
            )
        })
    }
}
