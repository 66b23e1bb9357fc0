//! Putting shards together.

use std::collections::BTreeMap;
use std::path::Path;

use super::folder::{Folder, Run};
use super::{Shard, Summary, tables};
use crate::{Conflict, Error, Result};

/// Writes into `output` what one run of all the trials would have, from the folders of all its
/// `shards` in any order.
///
/// # Errors
/// It names a shard that is missing, repeated, unfinished or from another run, and then writes
/// nothing.
pub fn merge(shards: &[impl AsRef<Path>], output: impl AsRef<Path>) -> Result<Summary> {
    let output = output.as_ref();
    let folders = shards.iter().map(|path| Folder::open(path.as_ref()));
    let folders = folders.collect::<Result<Vec<_>>>()?;
    let Some(first) = folders.first() else {
        return Err(Conflict::NoShards.into());
    };
    check_whole(first, &folders)?;

    let mut records = Vec::new();
    for folder in &folders {
        if output.canonicalize().ok() == Some(folder.path.canonicalize()?) {
            let problem = "writing here would overwrite an input; choose another output";
            return Err(Error::in_file(output, problem));
        }
        let Run {
            shard, n_trials, ..
        } = folder.run;
        for index in shard.trials(n_trials) {
            records.push(folder.load(index)?.ok_or_else(|| {
                let problem = format!(
                    "shard {shard} is unfinished: trial {} is missing; repeat its command to resume it",
                    index + 1
                );
                Error::in_file(folder.path, problem)
            })?);
        }
    }
    let whole = Run {
        shard: Shard::WHOLE,
        ..first.run.clone()
    };
    let merged = Folder::claim(output, whole, Vec::new())?;
    records.iter().try_for_each(|record| merged.save(record))?;
    tables::write(&merged, records)
}

/// Fails unless `folders` hold each shard of the run of `first` once.
fn check_whole(first: &Folder, folders: &[Folder]) -> Result<()> {
    let n_shards = first.run.shard.n_shards;
    let mut paths = BTreeMap::new();
    for Folder { path, run, .. } in folders {
        let shard = run.shard;
        if let Some(difference) = difference(run, &first.run) {
            let other = first.path.display();
            let problem = format!("shard {shard} does not match {other}: {difference}");
            return Err(Error::in_file(path, problem));
        }
        if let Some(earlier) = paths.insert(shard.number, path) {
            let problem = format!(
                "shard {shard} is repeated: {} has it too",
                earlier.display()
            );
            return Err(Error::in_file(path, problem));
        }
    }
    let missing: Vec<_> = (1..=n_shards)
        .filter(|number| !paths.contains_key(number))
        .map(|number| Shard { number, n_shards }.to_string())
        .collect();
    const SHOWN: usize = 20;
    let subject = match missing.len() {
        0 => return Ok(()),
        1 => format!("shard {} is", missing[0]),
        2..=SHOWN => format!("shards {} are", missing.join(", ")),
        n => format!(
            "shards {} and {} more are",
            missing[..SHOWN].join(", "),
            n - SHOWN
        ),
    };
    Err(Error::Mismatch(format!(
        "{subject} missing; give the folders of all {n_shards}"
    )))
}

fn difference(run: &Run, other: &Run) -> Option<String> {
    let counts = [
        ("shards", run.shard.n_shards, other.shard.n_shards),
        ("trials", run.n_trials, other.n_trials),
    ];
    let unequal = counts.iter().find(|(_, ours, theirs)| ours != theirs);
    unequal
        .map(|(what, ours, theirs)| format!("its run has {ours} {what}, not {theirs}"))
        .or_else(|| run.settings.differences(&other.settings))
}
