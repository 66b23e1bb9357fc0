//! Tells apart the categories that share a name, which is unique only under its parent.

use foldhash::HashMap;
use indexmap::IndexSet;

use crate::rows::Words;
use crate::{Cells, class_key};

/// Each row's category, with as many ancestors after it as tell it from its homonyms, in EcoTaxa's
/// own way: `larvae<Annelida`. It is `None` if there are no homonyms.
pub(crate) fn distinct_categories(
    categories: &Words,
    lineages: Option<&Cells>,
    parents: Option<&Cells>,
) -> Option<Words> {
    let mut taxa = IndexSet::<_, foldhash::fast::RandomState>::default();
    let taxon_of = |row| {
        let [lineage, parent] = [lineages, parents].map(|cells| cells.map_or("", |it| it.get(row)));
        taxa.insert_full((categories.get(row), lineage, parent)).0
    };
    let taxa_of_rows: Vec<_> = (0..categories.codes.len()).map(taxon_of).collect();

    let mut by_name = HashMap::<_, IndexSet<_>>::default();
    for &(name, lineage, parent) in &taxa {
        by_name
            .entry(class_key(name))
            .or_default()
            .insert(ancestors(lineage, parent));
    }
    let distinct_name = |&(name, lineage, parent): &(&str, &str, &str)| {
        let own = ancestors(lineage, parent);
        let first_difference = |other: &Vec<&str>| {
            (own.iter().zip(other)).position(|(own, other)| class_key(own) != class_key(other))
        };
        let last_needed = by_name[&class_key(name)]
            .iter()
            .filter_map(first_difference)
            .max();
        match last_needed.filter(|_| !name.is_empty()) {
            Some(last) => format!("{name}<{}", own[..=last].join("<")),
            None => name.to_owned(),
        }
    };
    let names: Vec<_> = taxa.iter().map(distinct_name).collect();
    let has_homonyms = taxa.iter().zip(&names).any(|(taxon, name)| taxon.0 != name);
    has_homonyms.then(|| {
        taxa_of_rows
            .iter()
            .map(|&taxon| names[taxon].as_str())
            .collect()
    })
}

/// The ancestors from the parent up, by `living>Annelida>larvae` or else by the parent alone.
fn ancestors<'a>(lineage: &'a str, parent: &'a str) -> Vec<&'a str> {
    match (lineage, parent.split('<').next().unwrap_or_default()) {
        ("", "") => Vec::new(),
        ("", parent) => vec![parent],
        _ => lineage.rsplit('>').skip(1).map(str::trim).collect(),
    }
}
