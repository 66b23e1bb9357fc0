//! A simulation's folder: `run.json`, and a file for each finished trial.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use al_data::{Ids, OutputFile};
use al_loop::Trial;
use serde::{Deserialize, Serialize};

use super::{MAX_TRIALS, Settings, Shard};
use crate::versioned::{self, Format};
use crate::{Error, LearnerKind, Result};

const RUN_FILE: &str = "run.json";
const RUN: Format = Format {
    name: "al-run",
    version: 2,
    remedy: "delete it, and run the simulation again",
};
const TRIAL: Format = Format {
    name: "al-trial",
    ..RUN
};

/// What a folder's trials are for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Run {
    pub settings: Settings,
    /// In all shards together.
    pub n_trials: usize,
    pub shard: Shard,
}

/// A finished trial.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Record {
    /// The instruction set that it ran on, which decides how sums are rounded.
    pub simd: String,
    pub trial: Trial,
    /// The id of each row that the trial held out or bought.
    #[serde(default)]
    pub ids: BTreeMap<usize, String>,
}

impl Record {
    /// A trial that has just run. `ids` are those of the pool, and then of any fixed test set.
    pub fn new(trial: &Trial, ids: &[Ids]) -> Self {
        let bought = trial.curves.iter().flat_map(|curve| &curve.bought);
        let id = |&row: &usize| match row.checked_sub(ids[0].len()) {
            None => (row, ids[0].get(row).into()),
            Some(in_test) => (row, ids[1].get(in_test).into()),
        };
        Self {
            ids: bought.chain(&trial.held_out).map(id).collect(),
            simd: al_simd::level_name().into(),
            trial: trial.clone(),
        }
    }

    /// The id of a row that the trial held out or bought.
    pub fn id(&self, row: usize) -> &str {
        self.ids.get(&row).map_or("", String::as_str)
    }
}

/// A folder, which belongs to the first simulation that claims it. The trials lie in a sub-folder
/// that is named for their settings, so that no others are ever taken for them.
pub(super) struct Folder<'a> {
    pub path: &'a Path,
    pub run: Run,
    /// Files that no output may replace.
    inputs: Vec<PathBuf>,
}

impl<'a> Folder<'a> {
    /// The folder as its last run left it.
    pub fn open(path: &'a Path) -> Result<Self> {
        let file = path.join(RUN_FILE);
        if !file.exists() {
            let problem = format!("this is not the folder of a simulation: it has no {RUN_FILE}");
            return Err(Error::in_file(path, problem));
        }
        let run: Run = RUN.parse(&file, &versioned::read(&file)?)?;
        if !(1..=MAX_TRIALS).contains(&run.n_trials) {
            return Err(RUN.damaged(&file, "the number of trials is out of range"));
        }
        let inputs = Vec::new();
        Ok(Self { path, run, inputs })
    }

    /// Makes `path` the folder of `run`, unless it is that of another simulation. If it is that of
    /// the same one, it keeps the settings that it began with, and may change its number of trials.
    pub fn claim(path: &'a Path, mut run: Run, inputs: Vec<PathBuf>) -> Result<Self> {
        let cannot_make =
            |cause| Error::in_file(path, format!("cannot make this folder ({cause})"));
        std::fs::create_dir_all(path).map_err(cannot_make)?;
        let is_new = write_if_absent(path, &RUN.tagged(&run)).map_err(cannot_make)?;
        if !is_new {
            let earlier = Self::open(path)?.run;
            run.settings.release.clone_from(&earlier.settings.release);
            // Trials that parted equal rows pair only with others that do.
            run.settings.keeps_copies_together = earlier.settings.keeps_copies_together;
            // The default was once the SVM, and a command that names no learner must still resume.
            if [&run, &earlier].map(|run| run.settings.model.learner)
                == [LearnerKind::Auto, LearnerKind::Svm]
            {
                run.settings.model.learner = LearnerKind::Svm;
            }
            let other_shard = (run.shard != earlier.shard)
                .then(|| format!("shard is {}, not {}", run.shard, earlier.shard));
            if let Some(changes) = run.settings.differences(&earlier.settings).or(other_shard) {
                let problem = format!(
                    "this folder holds another simulation (here {changes}); choose another folder, or delete this one"
                );
                return Err(Error::in_file(path, problem));
            }
        }
        let folder = Self { path, run, inputs };
        std::fs::create_dir_all(path.join(folder.trials())).map_err(cannot_make)?;
        if !is_new {
            folder.write_json(RUN_FILE, &RUN.tagged(&folder.run))?;
        }
        Ok(folder)
    }

    /// The trial `index`, if it has been finished.
    pub fn load(&self, index: usize) -> Result<Option<Record>> {
        let file = self.path.join(self.trial_file(index));
        if !file.exists() {
            return Ok(None);
        }
        let record: Record = TRIAL.parse(&file, &versioned::read(&file)?)?;
        let arms = record.trial.curves.iter().map(|curve| curve.arm.as_str());
        let strategies = self.run.settings.strategies.iter().map(|one| one.name());
        if record.trial.index != index || !arms.eq(strategies) {
            return Err(TRIAL.damaged(&file, "it holds another trial"));
        }
        Ok(Some(record))
    }

    pub fn save(&self, record: &Record) -> Result<()> {
        self.write_json(self.trial_file(record.trial.index), &TRIAL.tagged(record))
    }

    pub fn write_json(&self, name: impl AsRef<Path>, value: &impl Serialize) -> Result<()> {
        self.write(name, |file| {
            serde_json::to_writer(&mut *file, value)?;
            writeln!(file)
        })
    }

    /// Replaces the file `name`, wholly or not at all.
    pub fn write(
        &self,
        name: impl AsRef<Path>,
        fill: impl FnOnce(&mut OutputFile) -> std::io::Result<()>,
    ) -> Result<()> {
        let mut file = OutputFile::create(self.path.join(name), &self.inputs)?;
        fill(&mut file)?;
        Ok(file.commit()?)
    }

    fn trials(&self) -> PathBuf {
        Path::new("trials").join(self.run.settings.fingerprint())
    }

    fn trial_file(&self, index: usize) -> PathBuf {
        self.trials().join(format!("{}.json", index + 1))
    }
}

/// Writes `folder`'s run file unless it has one, and says whether it did. Of two processes that try
/// at once, one succeeds, and the other finds the file whole.
fn write_if_absent(folder: &Path, run: &impl Serialize) -> std::io::Result<bool> {
    // Unlike a plain temporary file, this gets the permissions of any new file.
    let mut file =
        tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    writeln!(file, "{}", serde_json::to_string(run)?)?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(folder.join(RUN_FILE)) {
        Ok(_) => Ok(true),
        Err(refusal) if refusal.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(refusal) => Err(refusal.error),
    }
}
