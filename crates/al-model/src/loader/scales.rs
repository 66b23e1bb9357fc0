//! What turns a count of objects into a concentration, and an image into a size.

use std::collections::{HashMap, HashSet};

use al_data::{Cells, Table, TextColumn};

use crate::Dataset;

/// The columns in which any table may give them.
pub(super) const VOLUME_COLUMN: &str = "volume_ml";
pub(super) const PIXEL_COLUMN: &str = "pixel_um";
const AREA_COLUMN: &str = "object_area";

/// Columns with the side of a pixel, and the micrometres in their unit.
const PIXEL_SIZES: [(&str, f64); 5] = [
    (PIXEL_COLUMN, 1.0),
    ("process_particle_pixel_size_mm", 1000.0),
    ("process_pixel", 1.0),
    ("Calibration Factor", 1.0),
    ("cal_const", 1.0),
];

/// Each object's scales, as far as the input gives them. What it does not give is `None`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scales {
    /// The water that was searched to find it, in millilitres. An object adds the inverse of this to
    /// its sample's concentration; it differs within a sample whose size fractions were split
    /// differently.
    pub volumes_ml: Vec<Option<f64>>,
    /// The side of a pixel, in micrometres.
    pub pixels_um: Vec<Option<f64>>,
    /// Its area, in pixels.
    pub areas_px: Vec<Option<f64>>,
}

/// A sample with no objects, in which every class has a true count of zero.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EmptySample {
    /// Its name.
    pub name: String,
    /// The water that was searched, in millilitres.
    pub volume_ml: Option<f64>,
    /// The side of a pixel, in micrometres.
    pub pixel_um: Option<f64>,
}

impl Dataset {
    /// The volumes, pixel sizes and areas that the instrument or the export gives.
    pub fn scales(&self) -> Scales {
        let table = &self.table;
        let pixels_um = first_known(
            table,
            PIXEL_SIZES.map(|(name, unit)| mapped(numbers(table, name), |size| size * unit)),
        );
        let in_um = numbers(table, "Area (ABD)").into_iter().zip(&pixels_um);
        let areas = [
            numbers(table, AREA_COLUMN),
            numbers(table, "raw_area"),
            in_um
                .map(|(area, &pixel)| Some(area? / pixel?.powi(2)))
                .collect(),
            mapped(numbers(table, "log_area"), f64::exp),
        ];
        Scales {
            volumes_ml: first_known(
                table,
                [
                    numbers(table, VOLUME_COLUMN),
                    zooscan(table),
                    planktoscope(table),
                ],
            ),
            areas_px: first_known(table, areas),
            pixels_um,
        }
    }
}

/// Keeps an export's own areas, for when its features are about to give way to its images'.
pub(super) fn keep_areas(table: &mut Table) {
    if table.ecotaxa.is_some() && table.column(AREA_COLUMN).is_none() {
        let areas = numbers(table, AREA_COLUMN);
        let cells = areas.iter().flatten().map(f64::to_string);
        let column = TextColumn::new(AREA_COLUMN, Cells::from_iter(cells));
        table
            .columns
            .extend(areas.iter().all(Option::is_some).then_some(column));
    }
}

/// The net filtered `sample_tot_vol` cubic metres, and one part in `acq_sub_part` was scanned.
fn zooscan(table: &Table) -> Vec<Option<f64>> {
    let both = numbers(table, "sample_tot_vol")
        .into_iter()
        .zip(numbers(table, "acq_sub_part"));
    both.map(|(cubic_metres, n_parts)| Some(1e6 * cubic_metres? / n_parts?))
        .collect()
}

/// `sample_total_volume` litres were concentrated to `sample_concentrated_sample_volume`
/// millilitres. These were diluted to a share `sample_dilution_factor` of their strength, and each
/// acquisition imaged `acq_imaged_volume` millilitres.
fn planktoscope(table: &Table) -> Vec<Option<f64>> {
    let [total, concentrated, dilution, imaged] = [
        "sample_total_volume",
        "sample_concentrated_sample_volume",
        "sample_dilution_factor",
        "acq_imaged_volume",
    ]
    .map(|name| numbers(table, name));
    let sample = |row: usize| table.samples.as_ref().map(|samples| samples.of_rows[row]);
    let acquisitions = table.column("acq_id");
    // A sample's acquisitions are replicates, so their volumes add up.
    let (mut seen, mut of_samples) = (HashSet::new(), HashMap::new());
    for row in 0..table.ids.len() {
        if seen.insert((sample(row), acquisitions.map(|it| it.cells.get(row)))) {
            let volume = || {
                Some(
                    1000.0 * total[row]? * imaged[row]? * dilution[row].unwrap_or(1.0)
                        / concentrated[row]?,
                )
            };
            let sum = of_samples.entry(sample(row)).or_insert(Some(0.0));
            *sum = sum.zip(volume()).map(|(sum, volume)| sum + volume);
        }
    }
    (0..table.ids.len())
        .map(|row| of_samples[&sample(row)])
        .collect()
}

/// The numbers in the column or the feature called `name`.
fn numbers(table: &Table, name: &str) -> Vec<Option<f64>> {
    let Some(column) = table.column(name) else {
        let at = table
            .schema
            .feature_names()
            .iter()
            .position(|feature| feature == name);
        return (0..table.ids.len())
            .map(|row| Some(table.features[[row, at?]].into()))
            .collect();
    };
    // ZooProcess fills a field that is unknown with nines.
    let is_unknown = |cell: &str| {
        cell.len() >= 4 && cell.trim_end_matches(".0").bytes().all(|byte| byte == b'9')
    };
    let number = |cell: &str| {
        cell.replace(',', ".")
            .parse()
            .ok()
            .filter(|_| name == AREA_COLUMN || !is_unknown(cell))
    };
    column.cells.iter().map(number).collect()
}

fn mapped(values: Vec<Option<f64>>, change: impl Fn(f64) -> f64) -> Vec<Option<f64>> {
    values.into_iter().map(|value| value.map(&change)).collect()
}

/// For each row, the first of the `sources` that gives it a size.
fn first_known<const N: usize>(table: &Table, sources: [Vec<Option<f64>>; N]) -> Vec<Option<f64>> {
    let of_row = |row: usize| {
        sources
            .iter()
            .find_map(|it| it[row].filter(|size| size.is_normal() && *size > 0.0))
    };
    (0..table.ids.len()).map(of_row).collect()
}
