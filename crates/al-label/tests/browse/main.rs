//! Browsing and searching, through the library's public interface.

mod pages;
mod searches;

use std::path::PathBuf;

use al_label::{Project, ProjectOptions, Question, Result};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tempfile::TempDir;

/// A pool of objects `o0`, `o1` and so on, which lie in the plane and alternate between two samples.
struct Field {
    folder: TempDir,
    objects: Vec<(&'static str, [f64; 2])>,
}

impl Field {
    /// Each clump has a class, a number of objects, a centre and the side of its square.
    fn new(clumps: &[(&'static str, usize, [f64; 2], f64)]) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut objects = Vec::new();
        for &(class, n, centre, side) in clumps {
            let mut place = || centre.map(|it| it + side * (rng.random::<f64>() - 0.5));
            objects.extend((0..n).map(|_| (class, place())));
        }
        let row = |(n, (_, [x, y])): (usize, &(_, [f64; 2]))| {
            format!("o{n},{},{x},{y}\n", ["north", "south"][n % 2])
        };
        let rows: String = objects.iter().enumerate().map(row).collect();
        let folder = tempfile::tempdir().unwrap();
        let text = format!("id,sample,object_area,width\n{rows}");
        std::fs::write(folder.path().join("pool.csv"), text).unwrap();
        Self { folder, objects }
    }

    /// Three classes that overlap.
    fn usual() -> Self {
        Self::new(&[
            ("a", 200, [20.0, 0.0], 10.0),
            ("b", 200, [27.0, 0.0], 10.0),
            ("c", 200, [23.0, 8.0], 10.0),
        ])
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn init(&self, seed: u64) -> Project {
        let mut options = ProjectOptions {
            seed,
            ..ProjectOptions::default()
        };
        options.data.table.sample = Some("sample".into());
        let file = self.path(&format!("{seed}.al"));
        Project::init(file, self.path("pool.csv"), &options, &|_| ()).unwrap()
    }

    /// A project in which every tenth object has its label.
    fn started(&self) -> Project {
        let mut project = self.init(0);
        let ids = (0..self.objects.len()).step_by(10).map(|n| format!("o{n}"));
        self.answer(&mut project, &Vec::from_iter(ids));
        project
    }

    fn open_as(&self, author: &str) -> Project {
        Project::open_as(self.path("0.al"), Some(author), &|_| ()).unwrap()
    }

    fn class_of(&self, id: &str) -> &'static str {
        self.objects[number(id)].0
    }

    fn place_of(&self, id: &str) -> [f64; 2] {
        self.objects[number(id)].1
    }

    fn answer(&self, project: &mut Project, ids: &[String]) {
        let answers = ids.iter().map(|id| (&**id, self.class_of(id)));
        project.answer(answers).unwrap();
    }
}

fn number(id: &str) -> usize {
    id[1..].parse().unwrap()
}

fn ids(questions: &[Question]) -> Vec<String> {
    questions.iter().map(|it| it.id.clone()).collect()
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("it should have failed").to_string();
    assert!(message.contains(words), "{message}");
}
