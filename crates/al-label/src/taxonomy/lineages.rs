//! Where EcoTaxa puts each category.

use std::collections::{BTreeSet, HashMap, HashSet};

use al_data::{Table, class_key};
use serde::{Deserialize, Serialize};

/// No taxonomy is nearly this deep, so a longer cell is something else.
pub(super) const MAX_DEPTH: usize = 64;

/// A category's name, and the names from the top down to it.
type Category = (String, Vec<String>);

/// The lineages of an export's categories, whether a person or a machine gave them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Category>", into = "Vec<Category>")]
pub(crate) struct Lineages {
    categories: Vec<Category>,
    /// For the key of each name, the lineages that it may stand for: an index and a length.
    meanings: HashMap<String, Vec<(usize, usize)>>,
}

impl Lineages {
    pub fn of(table: &Table) -> Self {
        let [names, lineages] = ["object_annotation_category", "object_annotation_hierarchy"]
            .map(|name| table.column(name).map(|column| &column.cells));
        let (Some(names), Some(lineages)) = (names, lineages) else {
            return Self::default();
        };
        let pairs: HashSet<_> = names.iter().zip(lineages.iter()).collect();
        let category = |(name, lineage): (&str, &str)| {
            let steps = lineage
                .split('>')
                .map(str::trim)
                .filter(|it| !it.is_empty());
            (name.to_owned(), Vec::from_iter(steps.map(String::from)))
        };
        Vec::from_iter(pairs.into_iter().map(category)).into()
    }

    pub fn with(&self, other: &Self) -> Self {
        [&*self.categories, &other.categories].concat().into()
    }

    /// The one lineage that a class of this `name` can have. EcoTaxa tells homonyms apart by their
    /// ancestors, as in `larvae<Annelida`.
    pub fn find(&self, name: &str) -> Option<&[String]> {
        let meanings = |name| {
            let meanings = self.meanings.get(&class_key(name)).into_iter().flatten();
            meanings.map(|&(at, length)| &self.categories[at].1[..length])
        };
        let steps = Vec::from_iter(name.split('<'));
        let fits = |lineage: &&[String]| ends_with(lineage, &steps[1..], 1);
        only(meanings(steps[0]).filter(fits)).or_else(|| only(meanings(name)))
    }

    /// What the export calls the one category whose lineage ends with `path`.
    pub fn category(&self, path: &[String]) -> Option<&str> {
        let upwards = Vec::from_iter(path.iter().rev().map(String::as_str));
        let meanings = self.meanings.get(&class_key(path.last()?))?.iter();
        let own = meanings.filter(|&&(at, length)| self.categories[at].1.len() == length);
        let categories = own.map(|&(at, _)| &self.categories[at]);
        let fitting = categories.filter(|it| ends_with(&it.1, &upwards[1..], 1));
        only(fitting.map(|(name, _)| &**name))
    }
}

/// Whether `lineage`, but for its last `n_skipped` names, ends with those that go `upwards`.
fn ends_with(lineage: &[String], upwards: &[&str], n_skipped: usize) -> bool {
    let mut own = lineage.iter().rev().skip(n_skipped);
    (upwards.iter()).all(|name| {
        own.next()
            .is_some_and(|it| class_key(it) == class_key(name))
    })
}

fn only<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|other| other == first).then_some(first)
}

impl From<Vec<Category>> for Lineages {
    fn from(categories: Vec<Category>) -> Self {
        let is_sound = |(_, lineage): &Category| (1..=MAX_DEPTH).contains(&lineage.len());
        let distinct = BTreeSet::from_iter(categories.into_iter().filter(is_sound));
        let (categories, mut meanings) = (Vec::from_iter(distinct), HashMap::<_, Vec<_>>::new());
        for (at, (name, lineage)) in categories.iter().enumerate() {
            for (name, length) in lineage.iter().zip(1..).chain([(name, lineage.len())]) {
                meanings
                    .entry(class_key(name))
                    .or_default()
                    .push((at, length));
            }
        }
        Self {
            categories,
            meanings,
        }
    }
}

impl From<Lineages> for Vec<Category> {
    fn from(lineages: Lineages) -> Self {
        lineages.categories
    }
}
