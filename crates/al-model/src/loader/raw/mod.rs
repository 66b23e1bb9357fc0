//! The raw files of instruments that keep many objects' images in one file: IFCB and FlowCam.

mod crops;
mod flowcam;
mod ifcb;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use al_data::{Cells, Ids, ReadOptions, Table, TextColumn};
use al_image::{ImageFile, ImageFolder};
use rayon::prelude::*;

pub(crate) use self::crops::Crops;
use self::crops::Place;
use super::Omissions;
use super::scales::{EmptySample, PIXEL_COLUMN, VOLUME_COLUMN};
use crate::{Error, Images, Result};

/// The files of one sample.
pub(crate) struct RawSample {
    name: String,
    instrument: Instrument,
    /// The file that lists its objects.
    list: PathBuf,
    /// The ids, within the folder, of all its files.
    pub files: Vec<String>,
}

enum Instrument {
    Ifcb,
    FlowCam,
}

/// What a sample's files say.
#[derive(Default)]
struct Contents {
    objects: Vec<Object>,
    volume_ml: Option<f64>,
    pixel_um: Option<f64>,
    /// The pairs of images that overlap in one frame, and so may show one object.
    n_overlaps: usize,
}

struct Object {
    id: String,
    label: Option<String>,
    /// The file that holds its image, and where.
    file: PathBuf,
    place: Place,
}

impl RawSample {
    /// The samples among a folder's files, in the order of their names.
    pub fn find_all(folder: &ImageFolder) -> Vec<Self> {
        let mut samples = ifcb::find(folder);
        samples.extend(flowcam::find(folder));
        samples.sort_by(|a, b| (&a.name, &a.list).cmp(&(&b.name, &b.list)));
        samples
    }
}

/// The objects of the `samples` in the folder at `path`, as a table with no features yet, and what
/// is wrong with each sample that cannot be read. An instrument may still be writing that one.
pub(super) fn read(
    path: &Path,
    mut folder: ImageFolder,
    samples: &[RawSample],
    options: &ReadOptions,
) -> Result<(Table, Images, Omissions)> {
    if let Some([one, other]) = samples.windows(2).find(|pair| pair[0].name == pair[1].name) {
        let problem = format!(
            "this sample is also in {}; keep one copy",
            one.list.display()
        );
        return Err(Error::in_file(&other.list, problem));
    }
    let read = |sample: &RawSample| match sample.instrument {
        Instrument::Ifcb => ifcb::read(sample),
        Instrument::FlowCam => flowcam::read(sample, options),
    };
    let (mut found, mut notes, mut unreadable) = (Vec::new(), Vec::new(), Vec::new());
    let mut empty_samples = Vec::new();
    for (sample, contents) in samples
        .iter()
        .zip(samples.par_iter().map(read).collect::<Vec<_>>())
    {
        match contents {
            Ok(contents) if contents.objects.is_empty() => {
                let name = sample.name.clone();
                notes.push(format!(
                    "the sample {} has no objects",
                    al_data::quoted(&name)
                ));
                empty_samples.push(EmptySample {
                    name,
                    volume_ml: contents.volume_ml,
                    pixel_um: contents.pixel_um,
                });
            }
            Ok(contents) => found.push((sample, contents)),
            Err(error) => unreadable.push(error.to_string()),
        }
    }
    if found.is_empty() {
        let reasons = unreadable
            .iter()
            .chain(&notes)
            .take(1)
            .map(|it| format!("; {it}"));
        let problem = format!(
            "it has no raw sample with an object{}",
            String::from_iter(reasons)
        );
        return Err(Error::in_file(path, problem));
    }
    let rows = || {
        found.iter().flat_map(|(sample, contents)| {
            contents
                .objects
                .iter()
                .map(move |object| (sample, contents, object))
        })
    };
    let ids: Ids = rows().map(|(.., object)| &object.id).collect();
    let mut table = Table::of_objects(
        path,
        ids,
        rows().map(|(.., object)| object.label.as_deref()),
    )?;
    table.samples = Some(rows().map(|(sample, ..)| sample.name.as_str()).collect());
    let column = |name: &str, value: fn(&Contents) -> Option<f64>| {
        let text = |contents| value(contents).map_or(String::new(), |it| it.to_string());
        let cells = found
            .iter()
            .flat_map(|(_, it)| std::iter::repeat_n(text(it), it.objects.len()));
        TextColumn::new(name, Cells::from_iter(cells))
    };
    table.columns = vec![
        column(VOLUME_COLUMN, |it| it.volume_ml),
        column(PIXEL_COLUMN, |it| it.pixel_um),
    ];

    let own: HashSet<_> = samples.iter().flat_map(|sample| &sample.files).collect();
    folder.pass_over_all_but(|file| own.contains(&file.id));
    table.report.notes.push(format!(
        "read the raw files of {}",
        al_data::counted(found.len(), "sample")
    ));
    table
        .report
        .notes
        .extend(notes.into_iter().chain(folder.notes()));

    let file = |object: &Object| ImageFile {
        id: object.id.clone(),
        label: None,
        path: object.file.clone(),
    };
    let crops = Crops::new(rows().map(|(.., object)| object.place).collect());
    let images = Images::of_crops(rows().map(|(.., object)| file(object)).collect(), crops);
    let omissions = Omissions {
        passed_over: folder.notes(),
        left_out: unreadable,
        empty_samples,
        n_unstitched: found.iter().map(|(_, it)| it.n_overlaps).sum(),
    };
    Ok((table, images, omissions))
}

/// The number after `key` and a colon, in a file of settings.
fn setting(text: &str, key: &str) -> Option<f64> {
    text.lines().find_map(|line| {
        let (name, value) = line.split_once(':')?;
        let value = value
            .split_whitespace()
            .next()
            .filter(|_| name.trim().eq_ignore_ascii_case(key))?;
        value
            .replace(',', ".")
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
    })
}

/// A file of settings, or nothing if there is none. Only its ASCII matters.
fn settings_text(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
}
