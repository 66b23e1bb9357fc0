//! Projects, through the library's public interface.

mod answers;
mod authors;
mod counts;
mod earlier;
mod ecotaxa;
mod edits;
mod migration;
mod pools;
mod recipes;
mod simulated;
mod stored;
mod taxonomy;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use al_image::FeatureSet;
use al_label::{Project, ProjectOptions, Result};
use tempfile::TempDir;

/// A folder with the pool `pool.csv` and the project `project.al`.
struct Bench(TempDir);

impl Bench {
    fn new(pool: &str) -> Self {
        let bench = Self(tempfile::tempdir().unwrap());
        bench.write("pool.csv", pool);
        bench
    }

    /// With the files of a folder in `tests/fixtures`.
    fn with_fixture(name: &str) -> Self {
        let bench = Self::new("");
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
        let entries = fixtures
            .join(name)
            .read_dir()
            .unwrap()
            .map(|it| it.unwrap());
        for entry in entries.filter(|entry| entry.path().is_file()) {
            fs::copy(entry.path(), bench.0.path().join(entry.file_name())).unwrap();
        }
        bench
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs `sql` on the project's file.
    fn alter(&self, sql: &str) -> rusqlite::Result<()> {
        rusqlite::Connection::open(self.path("project.al"))?.execute_batch(sql)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    fn init(&self) -> Project {
        self.init_with("pool.csv", &ProjectOptions::default())
            .unwrap()
    }

    fn init_with(&self, pool: &str, options: &ProjectOptions) -> Result<Project> {
        Project::init(self.path("project.al"), self.path(pool), options, &|_| ())
    }

    fn open(&self) -> Result<Project> {
        Project::open(self.path("project.al"), &|_| ())
    }

    fn open_as(&self, author: &str) -> Project {
        Project::open_as(self.path("project.al"), Some(author), &|_| ()).unwrap()
    }
}

/// Copies as many of the demo's images as there are `names`.
fn copy_images(bench: &Bench, names: &[&str]) -> ProjectOptions {
    let demo = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets/flowcam-demo");
    for (file, name) in al_image::ImageFolder::scan(demo)
        .unwrap()
        .files()
        .iter()
        .zip(names)
    {
        fs::create_dir_all(bench.path(name).parent().unwrap()).unwrap();
        fs::copy(&file.path, bench.path(name)).unwrap();
    }
    let mut options = ProjectOptions::default();
    options.data.features = Some(FeatureSet::Shape);
    options
}

/// Objects `o0`, `o1` and so on, in three clumps.
fn clumps(numbers: impl IntoIterator<Item = usize>) -> String {
    let row = |n: usize| {
        format!(
            "o{n},{},{}\n",
            (n % 3 * 10) as f32 + (n * 7 % 13) as f32 / 8.0,
            (n * 37 % 1009) as f32 / 64.0
        )
    };
    numbers
        .into_iter()
        .map(row)
        .fold("id,length,width\n".into(), |text, row| text + &row)
}

fn clump_of(id: &str) -> &'static str {
    ["a", "b", "c"][id[1..].parse::<usize>().unwrap() % 3]
}

fn next_ids(project: &mut Project, n: usize) -> Vec<String> {
    project
        .next(n)
        .unwrap()
        .into_iter()
        .map(|question| question.id)
        .collect()
}

fn answer_truly(project: &mut Project, ids: &[String]) {
    project
        .answer(ids.iter().map(|id| (&**id, clump_of(id))))
        .unwrap();
}

fn exported(project: &mut Project) -> String {
    let mut csv = Vec::new();
    project.export().unwrap().write_csv(&mut csv).unwrap();
    String::from_utf8(csv).unwrap()
}

/// The exported classes, by id, of the objects with this `source`. No cell may be quoted.
fn classes_from(project: &mut Project, source: &str) -> BTreeMap<String, String> {
    let csv = exported(project);
    let rows = csv.lines().map(|line| Vec::from_iter(line.split(',')));
    let rows = rows.filter(|row| row.last() == Some(&source));
    rows.map(|row| (row[0].into(), row[1].into())).collect()
}

/// The labels as `id=class`, sorted and separated by spaces.
fn labels(project: &mut Project) -> String {
    let pairs = classes_from(project, "label").into_iter();
    pairs
        .map(|(id, class)| format!("{id}={class}"))
        .collect::<Vec<_>>()
        .join(" ")
}

/// The lines of the table of counts at `level`, without its header.
fn counts(project: &mut Project, level: Option<usize>) -> Vec<String> {
    let mut csv = Vec::new();
    let table = project.counts().unwrap().at_level(level);
    table.write_csv(&mut csv).unwrap();
    let csv = String::from_utf8(csv).unwrap();
    csv.lines().skip(1).map(String::from).collect()
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("it should have failed").to_string();
    assert!(message.contains(words), "{message}");
}
