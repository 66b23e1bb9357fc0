//! Each sample's counts, concentrations and biovolumes, at any level of the tree.

mod plots;
mod table;

use std::f64::consts::PI;

use al_data::{counted, listed};
use al_loop::RowId;

pub use table::{Basis, Count, CountTable, SampleCounts};

use crate::Result;
use crate::assess::{Census, Columns, Object, SampleEstimate};
use crate::snapshot::Snapshot;
use crate::taxonomy::Tree;

/// The estimates for every sample, from which [`at_level`](Self::at_level) makes a table at once.
#[derive(Clone, Debug)]
pub struct Counts {
    tree: Tree,
    columns: Columns,
    samples: Vec<(Sample, SampleEstimate)>,
    notes: Vec<String>,
    warnings: Vec<String>,
}

/// What is known of a sample, whatever its objects are.
#[derive(Clone, Debug)]
struct Sample {
    name: String,
    /// The volume, if all its objects share one.
    volume_ml: Option<f64>,
    /// Whether each of its objects has one. If not, it counts as a litre and is not reported, and
    /// likewise a pixel counts as a millimetre.
    has_volume: bool,
    has_pixel: bool,
    has_areas: bool,
}

impl Counts {
    pub(crate) fn new(snapshot: &Snapshot, census: &Census) -> Result<Self> {
        let (pool, measures, evidence) = (&snapshot.pool, &snapshot.measures, snapshot.evidence());
        let (names, scales) = (pool.sample_names(), pool.scales());
        let sample_of =
            |row: RowId| (pool.table().samples.as_ref()).map_or(0, |it| it.of_rows[row.0]);
        let mut rows = vec![Vec::new(); names.len()];
        ((0..pool.n_rows()).map(RowId)).for_each(|row| rows[sample_of(row)].push(row));
        let given = Vec::from_iter(names.iter().map(|name| measures.volume_of(name)));
        let volume = |row| given[sample_of(row)].or(scales.volumes_ml[row.0]);

        let describe = |((name, rows), given): ((&&str, &Vec<RowId>), &Option<f64>)| {
            let mut empty_samples = pool.data.omissions.empty_samples.iter();
            let empty = empty_samples.find(|it| rows.is_empty() && it.name == *name);
            let of_empty = empty.map(|it| given.or(it.volume_ml));
            let volumes = || rows.iter().map(|&row| volume(row)).chain(of_empty);
            let pixels = rows.iter().map(|&row| measures.pixel_of(pool, row));
            let mut pixels = pixels.chain(empty.map(|it| measures.pixel_um.or(it.pixel_um)));
            let first = volumes().next().flatten();
            Sample {
                name: (*name).into(),
                volume_ml: first.filter(|_| volumes().all(|it| it == first)),
                has_volume: volumes().all(|it| it.is_some()),
                has_pixel: pixels.all(|it| it.is_some()),
                has_areas: rows.iter().all(|row| scales.areas_px[row.0].is_some()),
            }
        };
        let samples = Vec::from_iter(names.iter().zip(&rows).zip(&given).map(describe));
        let object = |row: RowId| {
            let sample = &samples[sample_of(row)];
            let concentration = volume(row)
                .filter(|_| sample.has_volume)
                .map_or(1.0, |ml| 1e3 / ml);
            let pixel_um = measures.pixel_of(pool, row).filter(|_| sample.has_pixel);
            let pixel_mm = pixel_um.map_or(1.0, |um| um / 1e3);
            let size = scales.areas_px[row.0].map(|area| sphere_volume(area * pixel_mm.powi(2)));
            Object {
                concentration,
                biovolume: concentration * size.unwrap_or(0.0),
                size: size
                    .filter(|it| it.is_normal())
                    .map(|it| it.log2().floor() as i32),
            }
        };
        let estimates = census.by_sample(&evidence, &rows, object)?;

        let unsure = Vec::from_iter(
            evidence
                .unsure
                .iter()
                .map(|&it| snapshot.classes.last_name(it)),
        );
        let mut notes = Vec::from_iter((!unsure.is_empty()).then(|| {
            format!(
                "answers that mean \"unsure which\" are counted, and not learnt: {}",
                listed(unsure)
            )
        }));
        notes.extend(gaps(&samples));
        let warnings = [
            (!census.is_audited()).then_some(
                "no object has been drawn at random and answered, so nothing checks the model: \
                 each count is the labels plus the predictions, and its interval is all that is possible",
            ),
            (!pool.data.omissions.left_out.is_empty())
                .then_some("what cannot be read is in no count, so some concentrations may be too low"),
        ];
        let mut warnings = Vec::from_iter(warnings.into_iter().flatten().map(String::from));
        if let n @ 1.. = pool.data.omissions.n_unstitched {
            let objects = counted(n, "object");
            warnings.push(format!(
                "an early IFCB stored {objects} as two overlapping images, so each counts twice"
            ));
        }
        Ok(Self {
            tree: snapshot.tree.clone(),
            columns: census.columns.clone(),
            samples: samples.into_iter().zip(estimates).collect(),
            notes,
            warnings,
        })
    }

    /// The number of levels in the tree of classes.
    pub fn depth(&self) -> usize {
        self.tree.depth()
    }
}

/// The volume of a sphere whose cross-section has this `area`.
fn sphere_volume(area: f64) -> f64 {
    4.0 / 3.0 * PI * (area / PI).powf(1.5)
}

/// A line for each thing whose lack leaves figures empty.
fn gaps(samples: &[Sample]) -> impl Iterator<Item = String> {
    let gap = |lacks: fn(&Sample) -> bool, what, figures| {
        let names = Vec::from_iter(samples.iter().filter(|it| lacks(it)).map(|it| &*it.name));
        let which = match names.len() {
            0 => return None,
            n if n == samples.len() => String::new(),
            n => format!(" for {} ({})", counted(n, "sample"), listed(names)),
        };
        Some(format!(
            "the {what} unknown{which}, so there are no {figures}"
        ))
    };
    let gaps = [
        gap(
            |it| !it.has_volume,
            "volume is",
            "concentrations or biovolumes",
        ),
        gap(
            |it| it.has_areas && !it.has_pixel,
            "pixel size is",
            "biovolumes",
        ),
        gap(|it| !it.has_areas, "areas of objects are", "biovolumes"),
    ];
    gaps.into_iter().flatten()
}
