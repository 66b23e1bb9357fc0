//! A simulation's folder: `run.json`, and a file for each finished trial.

use std::io::Write;
use std::path::{Path, PathBuf};

use al_data::OutputFile;
use al_loop::Trial;
use serde::{Deserialize, Serialize};

use super::{MAX_TRIALS, Settings, Shard};
use crate::versioned::{self, Format};
use crate::{Error, Result};

const RUN_FILE: &str = "run.json";
const RUN: Format = Format {
    name: "al-run",
    version: 1,
    remedy: "run `al simulate` on its folder again",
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
}

/// A folder, as one run uses it. Each set of settings keeps its trials in a sub-folder of its own,
/// so that a run with other settings neither takes them for its own nor destroys them.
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
            let problem = format!("this is not a folder from `al simulate`: it has no {RUN_FILE}");
            return Err(Error::in_file(path, problem));
        }
        let run: Run = RUN.parse(&file, &versioned::read(&file)?)?;
        if !(1..=MAX_TRIALS).contains(&run.n_trials) {
            return Err(RUN.damaged(&file, "the number of trials is out of range"));
        }
        let inputs = Vec::new();
        Ok(Self { path, run, inputs })
    }

    /// Makes `path` the folder of `run`.
    pub fn create(path: &'a Path, run: Run, inputs: Vec<PathBuf>) -> Result<Self> {
        let folder = Self { path, run, inputs };
        std::fs::create_dir_all(path.join(folder.trials()))
            .map_err(|cause| Error::in_file(path, format!("cannot make this folder ({cause})")))?;
        folder.write_json(RUN_FILE, &RUN.tagged(&folder.run))?;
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
