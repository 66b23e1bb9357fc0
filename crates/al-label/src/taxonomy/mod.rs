//! The classes as a tree. Its edges come from the user, by a [list](read_list) or one at a time,
//! and otherwise from EcoTaxa's [`Lineages`].

mod lineages;
mod list;
mod unsure;

use std::collections::HashMap;

use al_loop::ClassId;

pub(crate) use lineages::Lineages;
pub(crate) use list::{Listed, lineage_of, read_list};
pub(crate) use unsure::unsure_parents;

use crate::project::Classes;

/// The live classes and their ancestors. An ancestor that only a lineage names is no class, until
/// someone answers with it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tree {
    /// The classes by number, and then the other ancestors.
    nodes: Vec<Node>,
    classes: Vec<ClassId>,
    n_class_numbers: usize,
}

#[derive(Clone, Debug)]
struct Node {
    name: String,
    parent: Option<usize>,
}

/// The classes that are counted as one, and its name.
#[derive(Debug, PartialEq)]
pub(crate) struct Taxon {
    pub name: String,
    /// By rising number.
    pub members: Vec<ClassId>,
}

impl Tree {
    pub fn new(classes: &Classes, lineages: &Lineages) -> Self {
        let numbers = || (0..classes.n_numbers()).map(ClassId);
        let root = |name: &str| Node {
            name: name.into(),
            parent: None,
        };
        let mut tree = Self {
            nodes: numbers().map(|it| root(classes.last_name(it))).collect(),
            classes: classes.iter().map(|(class, _)| class).collect(),
            n_class_numbers: classes.n_numbers(),
        };
        let mut unplaced = Vec::new();
        for (class, _) in classes.iter() {
            match classes.placement(class) {
                Some(parent) => tree.link(class.0, parent.map(|it| it.0)),
                None => unplaced.push(class),
            }
        }
        let lineage = |class| classes.names(class).rev().find_map(|it| lineages.find(it));
        let mut nodes = HashMap::new();
        // A merged class leaves its place to its heir, unless a live class has it.
        for class in classes.iter().map(|it| it.0).chain(numbers()) {
            let heir = classes.heir(class);
            if let Some(lineage) = lineage(class).filter(|_| classes.name(heir).is_some()) {
                nodes.entry(lineage).or_insert(heir.0);
            }
        }
        for class in unplaced {
            let (mut child, lineage) = (class.0, lineage(class).unwrap_or_default());
            for end in (1..lineage.len()).rev() {
                let known = nodes.get(&lineage[..end]).copied();
                if known == Some(class.0) {
                    continue;
                }
                tree.nodes
                    .extend(known.is_none().then(|| root(&lineage[end - 1])));
                let parent = *nodes.entry(&lineage[..end]).or_insert(tree.nodes.len() - 1);
                tree.link(child, Some(parent));
                match known {
                    Some(_) => break,
                    None => child = parent,
                }
            }
        }
        tree
    }

    /// The number of levels.
    pub fn depth(&self) -> usize {
        let depths = self.classes.iter().map(|it| self.upwards(it.0).count());
        depths.max().unwrap_or(0)
    }

    /// The names from the top down to `class`.
    pub fn path(&self, class: ClassId) -> Vec<&str> {
        let nodes = self.downwards(class).into_iter();
        nodes.map(|node| &*self.nodes[node].name).collect()
    }

    /// The ancestors that are classes, the nearest first.
    pub fn ancestors(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        let above = self.upwards(class.0).skip(1);
        above.filter(|&it| it < self.n_class_numbers).map(ClassId)
    }

    /// The nearest ancestor that is a class.
    pub fn parent(&self, class: ClassId) -> Option<ClassId> {
        self.ancestors(class).next()
    }

    /// Whether `class` is `ancestor`, or below it.
    pub fn is_within(&self, class: ClassId, ancestor: ClassId) -> bool {
        self.upwards(class.0).any(|node| node == ancestor.0)
    }

    pub fn has_children(&self, class: ClassId) -> bool {
        self.classes
            .iter()
            .any(|&it| self.parent(it) == Some(class))
    }

    /// The classes, each followed by all that are below it.
    pub fn in_order(&self) -> Vec<ClassId> {
        let mut classes = self.classes.clone();
        classes.sort_by_cached_key(|&class| self.downwards(class));
        classes
    }

    /// The classes rolled up to `level`, which is 1 at the top. One that is higher stays alone.
    pub fn taxa(&self, level: usize) -> Vec<Taxon> {
        let (mut taxa, mut places) = (Vec::<(usize, Vec<_>)>::new(), HashMap::new());
        for &class in &self.classes {
            let path = self.downwards(class);
            let node = path[level.clamp(1, path.len()) - 1];
            let place = *places.entry(node).or_insert(taxa.len());
            taxa.extend((place == taxa.len()).then(|| (node, Vec::new())));
            taxa[place].1.push(class);
        }
        let mut n_bearers = HashMap::<_, usize>::new();
        for (node, _) in &taxa {
            *n_bearers.entry(&self.nodes[*node].name).or_default() += 1;
        }
        let taxon = |(node, members): (usize, _)| {
            let is_ambiguous = n_bearers[&self.nodes[node].name] > 1;
            let names = self.upwards(node).map(|it| &*self.nodes[it].name);
            let names = names.take(if is_ambiguous { usize::MAX } else { 1 });
            let name = Vec::from_iter(names).join("<");
            Taxon { name, members }
        };
        taxa.into_iter().map(taxon).collect()
    }

    /// Edits by different people can add up to a circle, whose last edge is left out.
    fn link(&mut self, child: usize, parent: Option<usize>) {
        let parent = parent.filter(|&parent| self.upwards(parent).all(|node| node != child));
        self.nodes[child].parent = parent;
    }

    fn upwards(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes.get(node)?.parent)
    }

    fn downwards(&self, class: ClassId) -> Vec<usize> {
        let mut nodes = Vec::from_iter(self.upwards(class.0));
        nodes.reverse();
        nodes
    }
}
