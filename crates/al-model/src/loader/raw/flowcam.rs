//! A FlowCam run: collages of particles, and a table with each particle's box in them.

use std::collections::BTreeMap;

use al_data::{Label, Preview, ReadOptions, Table, TextColumn};
use al_image::{ImageFile, ImageFolder};

use super::crops::{Place, Start};
use super::{Contents, Instrument, Object, RawSample, setting, settings_text};
use crate::{Error, Result};

/// A particle's collage and its box there: x, y, width and height.
const IN_AN_EXPORT: [&str; 5] = [
    "Image File",
    "Image X",
    "Image Y",
    "Image Width",
    "Image Height",
];
const IN_A_LIST: [&str; 5] = ["collage_file", "image_x", "image_y", "image_w", "image_h"];

/// Each set of collages `RUN_000001.tif` that has its table beside it.
pub(super) fn find(folder: &ImageFolder) -> Vec<RawSample> {
    let is_table = |file: &&ImageFile| file.id.ends_with(".csv") || file.id.ends_with(".lst");
    let mut tables = BTreeMap::<_, Vec<_>>::new();
    for table in folder.passed_over().iter().filter(is_table) {
        tables.entry(split(&table.id).0).or_default().push(table);
    }
    let mut runs = BTreeMap::<_, Vec<_>>::new();
    for file in folder
        .files()
        .iter()
        .filter(|file| tables.contains_key(split(&file.id).0))
    {
        runs.entry(run_of(&file.id))
            .or_default()
            .push(file.id.clone());
    }
    let names = Vec::from_iter(
        runs.keys()
            .flatten()
            .copied()
            .filter(|run| !is_calibration(run)),
    );
    let sample = |run: &str| {
        let (place, name) = split(run);
        let is_alone = names.iter().filter(|other| split(other).0 == place).count() == 1;
        let is_own = |table: &&ImageFile| {
            table
                .id
                .rsplit_once('.')
                .is_some_and(|(stem, _)| stem == run)
        };
        let mut tables = Vec::from_iter(
            tables[place]
                .iter()
                .copied()
                .filter(|table| is_own(table) || is_alone),
        );
        // An export comes before the instrument's own list, since it may have the classes.
        tables.sort_by_key(|table| (table.id.ends_with(".lst"), !is_own(table)));
        tables.retain(|table| has_boxes(table));
        let mut files = Vec::from_iter(tables.iter().map(|table| table.id.clone()));
        files.push(format!("{run}_run_summary.txt"));
        for run in [run, &format!("{place}cal_image")] {
            files.extend(
                runs.iter()
                    .filter(|(name, _)| **name == Some(run))
                    .flat_map(|(_, ids)| ids.clone()),
            );
        }
        Some(RawSample {
            name: name.to_owned(),
            instrument: Instrument::FlowCam,
            list: tables.first()?.path.clone(),
            files,
        })
    };
    names.iter().filter_map(|run| sample(run)).collect()
}

pub(super) fn read(sample: &RawSample, options: &ReadOptions) -> Result<Contents> {
    let is_list = sample
        .list
        .extension()
        .is_some_and(|ending| ending == "lst");
    let names = if is_list { IN_A_LIST } else { IN_AN_EXPORT };
    let options = ReadOptions {
        label: Label::IfPresent,
        // What is left out is kept as it was typed.
        ignore_columns: names.map(String::from).into(),
        unlabelled: options.unlabelled.clone(),
        encoding: options.encoding.clone(),
        ..ReadOptions::default()
    };
    let table = Table::read_any(&sample.list, &options)?;
    let [files, numbers @ ..] =
        names.map(|name| table.column(name).expect("it was found to be ignored"));
    let object = |row: usize| {
        let whole = |column: &TextColumn| {
            let problem = || {
                format!(
                    "data row {} has no whole number in {}",
                    row + 1,
                    al_data::quoted(&column.name)
                )
            };
            column
                .cells
                .get(row)
                .parse()
                .map_err(|_| Error::in_file(&sample.list, problem()))
        };
        let [x, y, width, height] = numbers.map(whole);
        // Only the name counts, so that a table cannot lead outside the run's folder.
        let collage = files
            .cells
            .get(row)
            .rsplit(['/', '\\'])
            .next()
            .unwrap_or_default();
        Ok(Object {
            id: format!("{}_{}", sample.name, table.ids.get(row)),
            label: table.labels[row].map(|class| table.classes[class].clone()),
            file: sample.list.with_file_name(collage),
            place: Place {
                start: Start::Corner { x: x?, y: y? },
                width: width?,
                height: height?,
            },
        })
    };
    let summary = settings_text(
        &sample
            .list
            .with_file_name(format!("{}_run_summary.txt", sample.name)),
    );
    let in_table = || {
        let column = table
            .column("Calibration Factor")
            .or_else(|| table.column("cal_const"))?;
        column.cells.get(0).replace(',', ".").parse().ok()
    };
    Ok(Contents {
        objects: (0..table.ids.len()).map(object).collect::<Result<_>>()?,
        volume_ml: setting(&summary, "Fluid Volume Imaged"),
        pixel_um: setting(&summary, "Calibration Factor").or_else(in_table),
        n_overlaps: 0,
    })
}

fn has_boxes(table: &ImageFile) -> bool {
    // The names are ASCII, and this code page takes any other bytes beside them.
    let options = ReadOptions {
        encoding: Some("windows-1252".into()),
        ..ReadOptions::default()
    };
    Preview::of(&table.path, &options).is_ok_and(|preview| {
        [IN_AN_EXPORT, IN_A_LIST]
            .iter()
            .any(|names| names.iter().all(|name| preview.has_column(name)))
    })
}

/// The path of the run whose collage, or its mask `_bin.tif`, has this `id`.
fn run_of(id: &str) -> Option<&str> {
    let stem = id.strip_suffix(".tif")?;
    let (run, number) = stem.strip_suffix("_bin").unwrap_or(stem).rsplit_once('_')?;
    (number.len() == 6 && number.bytes().all(|byte| byte.is_ascii_digit())).then_some(run)
}

/// The frames of empty background are numbered as collages are.
fn is_calibration(run: &str) -> bool {
    split(run).1 == "cal_image"
}

/// The folder of a path, with its last slash, and the name.
fn split(id: &str) -> (&str, &str) {
    id.split_at(id.rfind('/').map_or(0, |slash| slash + 1))
}
