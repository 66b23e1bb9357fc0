//! The one rule for what the sub-folders of images mean.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use al_data::{Grouping, Ids, Label, ReadOptions, class_key, is_label};
use serde::{Deserialize, Serialize};

/// The name by which options refer to the sub-folders.
pub(super) const COLUMN: &str = "folder";

/// Folders that divide a data set, and are neither classes nor samples.
const SPLITS: &str = "train training val valid validation test testing dev eval labeled labelled unlabeled unlabelled";
/// With a number, these name samples: `st04`, `cast_2`.
const NUMBERED_SAMPLES: &str =
    "station st stn sta sample haul cast net tow site scan run cruise plate batch bottle";
/// These do so with anything after them: `Station North`.
const NAMED_SAMPLES: &str = "station sample haul cruise";

/// Which folders on an image's path, counted from 0, name its class and its sample.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SubFolders {
    classes: Option<usize>,
    samples: Range<usize>,
}

/// Which of the sub-folders' meanings the user gave.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub are_classes: bool,
    pub are_samples: bool,
    /// Whether the job cannot do without labels.
    pub needs_labels: bool,
}

impl Request {
    pub fn new(options: &ReadOptions) -> Self {
        Self {
            are_classes: options.label == Label::Column(COLUMN.into()),
            are_samples: [&options.sample, &options.group]
                .iter()
                .any(|name| name.as_deref() == Some(COLUMN)),
            needs_labels: options.label == Label::Find,
        }
    }
}

impl SubFolders {
    /// The top level as classes, or else as samples.
    pub fn top_level(are_classes: bool) -> Self {
        Self {
            classes: are_classes.then_some(0),
            samples: 0..usize::from(!are_classes),
        }
    }

    /// What the folders on the `paths` of images mean.
    pub fn decide(paths: &Ids, request: Request) -> Self {
        let tree = Tree::of(paths);
        let (mut level, mut is_split) = (0, false);
        while tree.is_split(level) || tree.is_wrapper(level) {
            is_split |= tree.is_split(level);
            level += 1;
        }
        let is_named = |level: &usize| tree.names_samples(*level);
        let named_from = |first: usize| first..first + (first..).take_while(is_named).count();
        let (classes, samples) = match request {
            Request {
                are_classes: true,
                are_samples: true,
                ..
            } if !is_named(&(level + 1)) || is_named(&level) => (Some(level + 1), level..level + 1),
            Request {
                are_classes: true, ..
            } if is_named(&level) && tree.recurs(named_from(level).end) => {
                (Some(named_from(level).end), named_from(level))
            }
            Request {
                are_classes: true, ..
            } => (Some(level), named_from(level + 1)),
            _ if request.are_samples || is_named(&level) => {
                let end = named_from(level + 1).end;
                (tree.recurs(end).then_some(end), level..end)
            }
            // If every image of a pool had a class, there would be nothing to label.
            _ if is_split || request.needs_labels || tree.has_images_outside(level) => {
                (Some(level), named_from(level + 1))
            }
            _ => (None, level..named_from(level + 1).end),
        };
        Self {
            classes: classes.filter(|&level| !tree.names(level).is_empty() || request.are_classes),
            samples: if tree.names(samples.start).is_empty() {
                0..0
            } else {
                samples
            },
        }
    }

    /// The class of the image at `path`.
    pub fn class<'a>(&self, path: &'a str, unlabelled: Option<&str>) -> Option<&'a str> {
        let name = folders(path).nth(self.classes?)?;
        unlabelled
            .map_or(is_label(name), |mark| class_key(mark) != class_key(name))
            .then_some(name)
    }

    pub fn samples(&self, paths: &Ids) -> Option<Grouping> {
        let name = |path: &str| {
            let levels = folders(path)
                .skip(self.samples.start)
                .take(self.samples.len());
            Vec::from_iter(levels).join("/")
        };
        let names = (!self.samples.is_empty())
            .then(|| Vec::from_iter(paths.iter().map(|path| name(&path))))?;
        Some(names.iter().map(String::as_str).collect())
    }

    /// Whether they are samples and nothing else.
    pub fn are_only_samples(&self) -> bool {
        self.classes.is_none() && !self.samples.is_empty()
    }

    /// What was decided, with an example of each kind of folder, if there are any.
    pub fn note(&self, paths: &Ids) -> Option<String> {
        let meanings = [
            (self.samples.clone().next(), "samples"),
            (self.classes, "classes"),
        ];
        let parts = meanings.into_iter().filter_map(|(level, meaning)| {
            let example = paths
                .iter()
                .find_map(|path| folders(&path).nth(level?).map(al_data::quoted))?;
            Some(format!(
                "sub-folders such as {example} are taken as {meaning}"
            ))
        });
        Some(Vec::from_iter(parts).join("; ")).filter(|note| !note.is_empty())
    }
}

/// Each folder that holds images, as the names on its path.
struct Tree(BTreeSet<Vec<String>>);

impl Tree {
    fn of(paths: &Ids) -> Self {
        let mut holders = BTreeSet::new();
        for path in paths.iter() {
            let holder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
            if !holders.contains(holder) {
                holders.insert(holder.to_owned());
            }
        }
        Self(
            holders
                .iter()
                .map(|it| folders(it).map(String::from).collect())
                .collect(),
        )
    }

    fn names(&self, level: usize) -> BTreeSet<&str> {
        self.0
            .iter()
            .filter_map(|path| Some(path.get(level)?.as_str()))
            .collect()
    }

    fn has_images_outside(&self, level: usize) -> bool {
        self.0
            .iter()
            .any(|path| !path.get(level).is_some_and(|name| is_label(name)))
    }

    fn is_split(&self, level: usize) -> bool {
        let names = self.names(level);
        let is_split = |name: &&str| is_among(&name.to_lowercase(), SPLITS);
        !names.is_empty() && names.iter().all(is_split)
    }

    /// One folder around several others, as unpacking an archive makes.
    fn is_wrapper(&self, level: usize) -> bool {
        self.names(level).len() == 1
            && !self.names_samples(level)
            && self.0.iter().all(|path| path.len() > level + 1)
    }

    fn names_samples(&self, level: usize) -> bool {
        let names = self.names(level);
        2 * names.iter().filter(|name| names_sample(name)).count() > names.len()
    }

    /// Whether most names at `level` are in several folders, as classes are within samples.
    fn recurs(&self, level: usize) -> bool {
        let mut parents = BTreeMap::<_, BTreeSet<_>>::new();
        for path in self.0.iter().filter(|path| path.len() > level) {
            parents
                .entry(&path[level])
                .or_default()
                .insert(&path[..level]);
        }
        parents.len() > 1
            && !self.is_split(level)
            && 2 * parents.values().filter(|parents| parents.len() > 1).count() >= parents.len()
    }
}

/// The folders on a path.
fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.split_inclusive('/')
        .filter_map(|part| part.strip_suffix('/'))
}

/// Whether a folder's name is that of a station, a haul or the like, or holds a date.
fn names_sample(name: &str) -> bool {
    let name = name.to_lowercase();
    let (word, rest) = name.split_at(
        name.find(|it: char| !it.is_alphabetic())
            .unwrap_or(name.len()),
    );
    let is_date = |digits: &str| {
        digits.len() >= 8
            && ("1950"..="2099").contains(&&digits[..4])
            && ("01"..="12").contains(&&digits[4..6])
            && ("01"..="31").contains(&&digits[6..8])
    };
    (is_among(word, NUMBERED_SAMPLES) && rest.contains(char::is_numeric))
        || (is_among(word, NAMED_SAMPLES) && !rest.is_empty())
        || name
            .replace('-', "")
            .split(|it: char| !it.is_ascii_digit())
            .any(is_date)
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|it| it == word)
}
