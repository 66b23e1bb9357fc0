//! Putting the classes in a tree.

use al_loop::ClassId;

use super::classes::{FormerNames, Namer, checked_name};
use super::{Project, State};
use crate::Result;
use crate::error::refuse;
use crate::store::{ClassList, Event, Judgement};
use crate::taxonomy::{Lineages, Listed, Tree, lineage_of};

impl Project {
    /// For each class, the names from the top of the tree down to it. Each class is followed by
    /// those below it.
    pub fn lineages(&self) -> Vec<Vec<String>> {
        let tree = self.tree();
        let lineage = |class| tree.path(class).into_iter().map(String::from).collect();
        tree.in_order().into_iter().map(lineage).collect()
    }

    /// Puts each class of a lineage such as `Copepoda>Calanoida` under the one before it, and adds
    /// those that are new, as one action. A name on its own goes to the top.
    pub fn place_class(&mut self, lineage: &str) -> Result<()> {
        let listed = Listed::all(&[lineage_of(lineage)], self.pool.lineages())?;
        self.journal.commit(&self.desk, |state| {
            let (namer, classes) = named(state, &listed)?;
            let mut parents = parents(&listed, &classes);
            parents.retain(|(_, parent)| parent.is_some() || listed.len() == 1);
            let (tree, n_known) = (
                Tree::new(&state.classes, self.pool.lineages()),
                state.classes.n_numbers(),
            );
            let is_above = |class: ClassId, other: &ClassId| {
                class.0.max(other.0) < n_known && tree.is_within(*other, class)
            };
            if let Some(at) = (1..classes.len()).find(|&at| is_above(classes[at], &classes[0])) {
                let name = &listed[at].name;
                refuse!("{name} cannot go under itself, or under a class that is part of it");
            }
            let list = ClassList {
                classes,
                parents,
                is_fixed: false,
            };
            let new_classes = namer.new_classes;
            Ok((Some(Event::Listed { new_classes, list }), ()))
        })
    }

    pub(crate) fn tree(&self) -> Tree {
        Tree::new(&self.state().classes, self.pool.lineages())
    }
}

/// The event that makes the classes on `paths` the only ones to answer with, unless it stands
/// already. A list with no parent in it says nothing of the tree.
pub(super) fn fixing(
    state: &State,
    paths: &[Vec<String>],
    lineages: &Lineages,
) -> Result<Option<Event>> {
    let listed = Listed::all(paths, lineages)?;
    let (namer, classes) = named(state, &listed)?;
    let mut parents = parents(&listed, &classes);
    if parents.iter().all(|(_, parent)| parent.is_none()) {
        parents.clear();
    }
    let list = ClassList {
        parents,
        classes,
        is_fixed: true,
    };
    let is_news = state.classes.lists().filter(|it| it.is_fixed).last() != Some(&list);
    let new_classes = namer.new_classes;
    Ok(is_news.then_some(Event::Listed { new_classes, list }))
}

/// The class of each entry. Those without children are named first, so that they get the keys.
fn named<'a>(state: &'a State, listed: &[Listed]) -> Result<(Namer<'a>, Vec<ClassId>)> {
    let mut namer = Namer::new(&state.classes, FormerNames::Count);
    let mut order = Vec::from_iter(0..listed.len());
    order.sort_by_cached_key(|&at| listed.iter().any(|other| other.parent == Some(at)));
    let mut classes = vec![ClassId(0); listed.len()];
    for at in order {
        if let Judgement::Class(class) = namer.judgement_or_new(&checked_name(&listed[at].name)?)? {
            classes[at] = class;
        }
    }
    Ok((namer, classes))
}

fn parents(listed: &[Listed], classes: &[ClassId]) -> Vec<(ClassId, Option<ClassId>)> {
    let parents = listed.iter().map(|it| it.parent.map(|at| classes[at]));
    classes.iter().copied().zip(parents).collect()
}
