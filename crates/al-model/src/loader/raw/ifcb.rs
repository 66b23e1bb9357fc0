//! An Imaging FlowCytobot's sample: settings in `.hdr`, a row for each trigger in `.adc`, and the
//! images' grey bytes in `.roi`.

use al_image::ImageFolder;

use super::crops::{Place, Start};
use super::{Contents, Instrument, Object, RawSample, setting, settings_text};
use crate::{Error, Result};

/// The standard speed of the syringe pump.
const ML_PER_SECOND: f64 = 0.25 / 60.0;
/// The first instruments wrote fewer columns than this, and the width in another.
const MIN_LATER_COLUMNS: usize = 18;
const WIDTH_COLUMN: usize = 15;
const EARLY_WIDTH_COLUMN: usize = 11;
/// The least time for which those were blind after a trigger, in seconds.
const EARLY_BLIND_TIME: f64 = 0.073;

/// Each `.adc` that has a `.roi` beside it.
pub(super) fn find(folder: &ImageFolder) -> Vec<RawSample> {
    let files = folder.passed_over();
    let has = |id: &str| {
        files
            .binary_search_by(|file| file.id.as_str().cmp(id))
            .is_ok()
    };
    let samples = files.iter().filter_map(|file| {
        let stem = file
            .id
            .strip_suffix(".adc")
            .filter(|stem| has(&format!("{stem}.roi")))?;
        Some(RawSample {
            name: stem.rsplit('/').next()?.to_owned(),
            instrument: Instrument::Ifcb,
            list: file.path.clone(),
            files: ["adc", "hdr", "roi"]
                .map(|ending| format!("{stem}.{ending}"))
                .into(),
        })
    });
    samples.collect()
}

pub(super) fn read(sample: &RawSample) -> Result<Contents> {
    let text = std::fs::read_to_string(&sample.list)
        .map_err(|cause| Error::in_file(&sample.list, cause))?;
    let (mut objects, mut early_triggers) = (Vec::new(), Vec::new());
    let mut early_boxes = Vec::new();
    for (line, number) in text.lines().filter(|line| !line.trim().is_empty()).zip(1..) {
        let cells = Vec::from_iter(line.split(',').map(str::trim));
        let damaged = || {
            Error::in_file(
                &sample.list,
                format!("row {number} is not that of an IFCB trigger"),
            )
        };
        let whole = |at: usize| {
            cells
                .get(at)
                .and_then(|it| it.parse::<usize>().ok())
                .ok_or_else(damaged)
        };
        let is_early = cells.len() < MIN_LATER_COLUMNS;
        let first = if is_early {
            EARLY_WIDTH_COLUMN
        } else {
            WIDTH_COLUMN
        };
        let (width, height, offset) = (whole(first)?, whole(first + 1)?, whole(first + 2)?);
        if is_early {
            let time = |at: usize| cells[at].parse::<f64>().map_err(|_| damaged());
            early_triggers.push((whole(0)?, [time(7)?, time(8)?]));
            // The corner of a trigger with no image may be any number.
            if let (Ok(x), Ok(y)) = (whole(first - 2), whole(first - 1)) {
                let spans = [(x, width), (y, height)].map(|(at, size)| at..at.saturating_add(size));
                early_boxes.push((whole(0)?, spans));
            }
        }
        // A trigger with no image keeps its number, as it does in other programs.
        objects.extend((width > 0 && height > 0).then(|| Object {
            id: format!("{}_{number:05}", sample.name),
            label: None,
            file: sample.list.with_extension("roi"),
            place: Place {
                start: Start::Byte(offset as u64),
                width,
                height,
            },
        }));
    }
    let header = settings_text(&sample.list.with_extension("hdr"));
    let seconds = match setting(&header, "runTime").zip(setting(&header, "inhibitTime")) {
        Some((running, blind)) => Some(running - blind),
        None => early_look_time(early_triggers),
    };
    Ok(Contents {
        objects,
        volume_ml: seconds
            .filter(|&seconds| seconds > 0.0)
            .map(|seconds| seconds * ML_PER_SECOND),
        pixel_um: None,
        n_overlaps: (early_boxes.windows(2))
            .filter(|pair| pair[0].0 == pair[1].0)
            .filter(|pair| {
                let mut spans = pair[0].1.iter().zip(&pair[1].1);
                spans.all(|(one, other)| one.start.max(other.start) < one.end.min(other.end))
            })
            .count(),
    })
}

/// The seconds for which an early instrument was looking, from each trigger's number and the
/// times at which it was opened and its frame was grabbed.
fn early_look_time(mut triggers: Vec<(usize, [f64; 2])>) -> Option<f64> {
    triggers.dedup_by_key(|&mut (number, _)| number);
    // The clock falls back by a day at midnight.
    let unwrap = |time: f64| if time < 0.0 { time + 86_400.0 } else { time };
    let times = Vec::from_iter(triggers.iter().map(|(_, times)| times.map(unwrap)));
    let blind = times
        .windows(2)
        .map(|pair| (pair[1][0] - pair[0][1]).max(EARLY_BLIND_TIME));
    Some(times.last()?[1] - blind.sum::<f64>() - EARLY_BLIND_TIME)
}
