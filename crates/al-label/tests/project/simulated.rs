//! Three authors do random things to a project and its pool, and after each the project must hold
//! exactly the labels that a plain list of their actions adds up to.

use std::collections::HashMap;

use al_label::{Remedy, SKIP};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use crate::*;

const N_THINGS: usize = 40;
const AUTHORS: [&str; 3] = ["first", "second", "third"];
/// The classes that the pool's own labels name. They exist from the start.
const POOL_CLASSES: [&str; 2] = ["pool zero", "pool one"];

#[test]
fn ten_thousand_random_steps_lose_invent_and_move_no_label() {
    let run = |seed| {
        let mut world = World::new(seed);
        let checked_step = |step| {
            let done = world.step();
            let project = world.projects.choose_mut(&mut world.rng).unwrap();
            project.refresh().unwrap();
            let found = Vec::from_iter(project.labels().map(|(id, it)| format!("{id}={it}")));
            assert_eq!(found, world.expected(), "seed {seed}, step {step}: {done}");
            done
        };
        Vec::from_iter((0..250).map(checked_step))
    };
    // Most of the time goes on waiting for the disk, so the runs need not wait for a core.
    let done: Vec<_> = std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..40).map(|seed| scope.spawn(move || run(seed))));
        threads
            .into_iter()
            .flat_map(|it| it.join().unwrap())
            .collect()
    });
    // A step that was always refused would pass, and prove nothing.
    for kind in [
        "answer", "sheet", "undo", "redo", "rename", "merge", "edit", "kill", "replace",
    ] {
        assert!(
            done.iter().filter(|&&it| it == kind).count() > 100,
            "{kind}"
        );
    }
}

/// The reference. Things are numbered for good, whatever their ids and rows, and so are classes.
#[derive(Default)]
struct Reference {
    first_names: Vec<String>,
    actions: Vec<Action>,
    undone: [Vec<usize>; 3],
    imported: HashMap<usize, usize>,
}

struct Action {
    author: usize,
    stands: bool,
    deed: Deed,
}

enum Deed {
    /// Things with their classes, or `None` for a skip.
    Answers(Vec<(usize, Option<usize>)>),
    Import(Vec<(usize, Option<usize>)>),
    Rename(usize, String),
    Merge(usize, usize),
}

impl Reference {
    fn deeds(&self) -> impl DoubleEndedIterator<Item = &Deed> {
        (self.actions.iter().filter(|it| it.stands)).map(|it| &it.deed)
    }

    fn add(&mut self, author: usize, deed: Deed) {
        if !matches!(deed, Deed::Import(_)) {
            self.undone[author].clear();
        }
        let stands = true;
        self.actions.push(Action {
            author,
            stands,
            deed,
        });
    }

    fn heir(&self, class: usize) -> usize {
        self.deeds().fold(class, |class, deed| match *deed {
            Deed::Merge(from, into) if from == class => into,
            _ => class,
        })
    }

    fn name(&self, class: Option<usize>) -> String {
        let Some(class) = class.map(|class| self.heir(class)) else {
            return SKIP.into();
        };
        let renamed = self.deeds().rev().find_map(|deed| match deed {
            Deed::Rename(renamed, name) if *renamed == class => Some(name),
            _ => None,
        });
        renamed.unwrap_or(&self.first_names[class]).clone()
    }

    /// The latest label of `thing` from a person, or else from the pool.
    fn label(&self, thing: usize, from_pool: bool) -> Option<Option<usize>> {
        self.deeds().rev().find_map(|deed| match (deed, from_pool) {
            (Deed::Answers(answers), false) | (Deed::Import(answers), true) => {
                answers.iter().find(|it| it.0 == thing).map(|it| it.1)
            }
            _ => None,
        })
    }

    fn word(&self, thing: usize) -> Option<String> {
        let label = self.label(thing, false).or(self.label(thing, true));
        label.map(|class| self.name(class))
    }
}

struct Row {
    thing: usize,
    length: f64,
    label: Option<usize>,
}

struct World {
    rng: ChaCha8Rng,
    bench: Bench,
    has_ids: bool,
    pads_ids: bool,
    rows: Vec<Row>,
    removed: Vec<Row>,
    projects: Vec<Project>,
    /// Each author's latest sheet: the ids as they were then, and the things that they meant.
    sheets: [Vec<(String, usize)>; 3],
    earlier_file: Vec<u8>,
    reference: Reference,
}

impl World {
    fn new(seed: u64) -> Self {
        let row = |thing: usize| Row {
            thing,
            length: (thing * thing * 7919 % 10_007) as f64 / 137.0,
            label: (thing < 2).then_some(thing),
        };
        let mut world = Self {
            rng: ChaCha8Rng::seed_from_u64(seed),
            bench: Bench::new(""),
            has_ids: seed.is_multiple_of(2),
            pads_ids: true,
            rows: (0..N_THINGS - 10).map(row).collect(),
            removed: (N_THINGS - 10..N_THINGS).map(row).collect(),
            projects: Vec::new(),
            sheets: Default::default(),
            earlier_file: Vec::new(),
            reference: Reference::default(),
        };
        world.write_pool();
        // Nobody undoes the creator's import, so its classes stay.
        world.bench.init();
        world.reference.first_names = POOL_CLASSES.map(String::from).into();
        world.reference.imported = [(0, 0), (1, 1)].into();
        let import = Deed::Import(vec![(0, Some(0)), (1, Some(1))]);
        world.reference.add(AUTHORS.len(), import);
        world.projects = AUTHORS.map(|name| world.bench.open_as(name)).into();
        world.earlier_file = fs::read(world.bench.path("project.al")).unwrap();
        world
    }

    fn id(&self, row: usize) -> String {
        match (self.has_ids, self.pads_ids) {
            (true, true) => format!("{:04}", self.rows[row].thing),
            (true, false) => self.rows[row].thing.to_string(),
            (false, _) => (row + 1).to_string(),
        }
    }

    fn expected(&self) -> Vec<String> {
        let pair = |row| Some((self.id(row), self.reference.word(self.rows[row].thing)?));
        let pairs = (0..self.rows.len()).filter_map(pair);
        pairs.map(|(id, word)| format!("{id}={word}")).collect()
    }

    fn write_pool(&self) {
        let skipped = usize::from(!self.has_ids);
        let mut text = ["id", "length", "width", "label\n"][skipped..].join(",");
        for (at, row) in self.rows.iter().enumerate() {
            let label = row.label.map_or("", |class| POOL_CLASSES[class]);
            let width = format!("{}.5", row.thing * 37 % 101);
            text += &[
                self.id(at),
                row.length.to_string(),
                width,
                format!("{label}\n"),
            ][skipped..]
                .join(",");
        }
        self.bench.write("pool.csv", &text);
    }

    /// Takes one step, and says what kind it was.
    fn step(&mut self) -> &'static str {
        let author = self.rng.random_range(..AUTHORS.len());
        self.projects[author].refresh().unwrap();
        match self.rng.random_range(0..100) {
            0..22 => {
                let rows = (0..self.rows.len()).choose_multiple(&mut self.rng, 3);
                let rows = rows
                    .into_iter()
                    .map(|at| (self.id(at), self.rows[at].thing));
                self.answer(author, rows.collect(), "answer")
            }
            22..32 => self.ask(author),
            32..42 => {
                let sheet = std::mem::take(&mut self.sheets[author]);
                self.answer(author, sheet, "sheet")
            }
            42..62 => self.undo(author),
            62..72 => self.redo(author),
            72..80 => self.edit_class(author),
            80..94 => self.edit_pool(author),
            94..97 => self.kill(author),
            _ => self.replace_file(author),
        }
    }

    /// A class that the author sees in the project.
    fn some_class(&mut self, author: usize) -> usize {
        let name = self.projects[author]
            .classes()
            .choose(&mut self.rng)
            .unwrap();
        let mut classes = 0..self.reference.first_names.len();
        let class = classes.find(|&class| self.reference.name(Some(class)) == name);
        self.reference
            .heir(class.expect("the project has invented a class"))
    }

    fn ask(&mut self, author: usize) -> &'static str {
        let ids = next_ids(&mut self.projects[author], 2);
        let row = |id: &String| {
            (0..self.rows.len())
                .find(|&row| self.id(row) == *id)
                .unwrap()
        };
        self.sheets[author] =
            Vec::from_iter(ids.iter().map(|it| (it.clone(), self.rows[row(it)].thing)));
        "ask"
    }

    fn answer(
        &mut self,
        author: usize,
        rows: Vec<(String, usize)>,
        kind: &'static str,
    ) -> &'static str {
        let mut choose_class = |_| match self.rng.random_range(0..10) {
            0 => None,
            1 => {
                let names = &mut self.reference.first_names;
                names.push(format!("class {}", names.len()));
                Some(names.len() - 1)
            }
            _ => Some(self.some_class(author)),
        };
        let classes = Vec::from_iter(rows.iter().map(&mut choose_class));
        let names = Vec::from_iter(classes.iter().map(|&class| self.reference.name(class)));
        let pairs = rows
            .iter()
            .zip(&names)
            .map(|(row, name)| (&*row.0, &**name));
        if let Err(error) = self.projects[author].answer(pairs) {
            // Only row numbers can come to mean another row, or two.
            let is_stale =
                error.remedy() == Some(Remedy::NewSheet) || error.to_string().contains("no object");
            assert!(is_stale && !self.has_ids, "{error}");
            return "refused";
        }
        let answers = rows.iter().map(|row| row.1).zip(classes);
        let is_news = |it: &(_, _)| self.reference.word(it.0) != Some(self.reference.name(it.1));
        let news = Vec::from_iter(answers.filter(is_news));
        if news.is_empty() {
            return "nothing";
        }
        self.reference.add(author, Deed::Answers(news));
        kind
    }

    fn undo(&mut self, author: usize) -> &'static str {
        let actions = &mut self.reference.actions;
        let latest = actions
            .iter()
            .rposition(|it| it.author == author && it.stands);
        assert_eq!(self.projects[author].undo().is_ok(), latest.is_some());
        let Some(latest) = latest else {
            return "nothing";
        };
        actions[latest].stands = false;
        self.reference.undone[author].push(latest);
        "undo"
    }

    fn redo(&mut self, author: usize) -> &'static str {
        let latest = self.reference.undone[author].last().copied();
        let deed = latest.map(|latest| &self.reference.actions[latest].deed);
        match (self.projects[author].redo(), deed) {
            (Ok(_), Some(_)) => {}
            (Err(_), None) => return "nothing",
            (Err(error), Some(Deed::Rename(..) | Deed::Merge(..))) => {
                assert_fails(Err::<(), _>(error), "merged or removed");
                return "refused";
            }
            (outcome, _) => panic!("{outcome:?}"),
        }
        let latest = self.reference.undone[author].pop().unwrap();
        self.reference.actions[latest].stands = true;
        "redo"
    }

    fn edit_class(&mut self, author: usize) -> &'static str {
        let [class, other] = [(); 2].map(|()| self.some_class(author));
        let (name, deed, kind) = match class != other && self.rng.random_bool(0.7) {
            true => (
                self.reference.name(Some(other)),
                Deed::Merge(class, other),
                "merge",
            ),
            false => {
                let name = format!("name {}", self.reference.actions.len());
                (name.clone(), Deed::Rename(class, name), "rename")
            }
        };
        let old_name = self.reference.name(Some(class));
        self.projects[author]
            .rename_class(&old_name, &name)
            .unwrap();
        self.reference.add(author, deed);
        kind
    }

    fn edit_pool(&mut self, author: usize) -> &'static str {
        let at = self.rng.random_range(..self.rows.len());
        match self.rng.random_range(0..7) {
            0 if self.has_ids => self.rows[at].length += 1000.0,
            1 if self.has_ids => {
                (self.rows.iter_mut()).for_each(|it| it.length = it.length.round())
            }
            2 if self.has_ids => self.pads_ids ^= true,
            3 if self.rows.len() > 20 => self.removed.push(self.rows.remove(at)),
            0 | 4 if !self.removed.is_empty() => self.rows.insert(at, self.removed.remove(0)),
            1 | 5 => self.rows[at].label = [None, Some(0), Some(1)][self.rng.random_range(0..3)],
            _ => self.rows.shuffle(&mut self.rng),
        }
        self.write_pool();
        self.reopen(author);
        "edit"
    }

    /// Opens the project anew for everyone. The first to do so takes in the pool's new labels.
    fn reopen(&mut self, first: usize) {
        let in_turn = (0..AUTHORS.len()).map(|later| AUTHORS[(first + later) % AUTHORS.len()]);
        self.projects = in_turn.map(|name| self.bench.open_as(name)).collect();
        self.projects.rotate_right(first);
        let reference = &mut self.reference;
        let news = self.rows.iter().filter_map(|row| {
            let class = reference.heir(row.label?);
            let last = reference
                .imported
                .get(&row.thing)
                .map(|&it| reference.heir(it));
            let is_free = reference.label(row.thing, false).is_none();
            (is_free && last != Some(class)).then_some((row.thing, Some(class)))
        });
        let news = Vec::from_iter(news);
        if !news.is_empty() {
            (reference.imported).extend(news.iter().map(|it| (it.0, it.1.unwrap())));
            reference.add(first, Deed::Import(news));
        }
    }

    /// Leaves the files as a process does that is killed in the middle of a write.
    fn kill(&mut self, author: usize) -> &'static str {
        self.projects.clear();
        let paths = ["project.al", "project.al-journal"].map(|name| self.bench.path(name));
        let writer = rusqlite::Connection::open(&paths[0]).unwrap();
        let write = "BEGIN; DELETE FROM objects; INSERT INTO entries (time, event) VALUES ('', '')";
        writer.execute_batch(write).unwrap();
        writer.cache_flush().unwrap();
        let torn = paths.each_ref().map(|path| fs::read(path).unwrap());
        drop(writer);
        assert_ne!(torn[0], fs::read(&paths[0]).unwrap());
        for (path, bytes) in paths.iter().zip(torn) {
            fs::write(path, bytes).unwrap();
        }
        self.reopen(author);
        "kill"
    }

    /// Renames an earlier copy over the project, while an author has it open.
    fn replace_file(&mut self, author: usize) -> &'static str {
        let path = self.bench.path("project.al");
        let earlier = std::mem::replace(&mut self.earlier_file, fs::read(&path).unwrap());
        fs::write(self.bench.path("copy"), earlier).unwrap();
        fs::rename(self.bench.path("copy"), path).unwrap();
        self.projects[author].refresh().unwrap();
        "replace"
    }
}
