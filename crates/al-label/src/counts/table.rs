//! The counts at one level of the tree.

use std::collections::BTreeMap;
use std::io::Write;

use al_data::{CsvRow, CsvWriter};
use ndarray::Array1;
use serde::Serialize;

use super::{Counts, Sample};
use crate::assess::SampleEstimate;
use crate::{Error, Interval, Result, SKIP};

const HEADER: &str = "sample,class,n_labelled,n_raw,count,low,high,per_litre,mm3_per_litre";

/// Every sample's count of every class.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CountTable {
    /// The most abundant first, and last [`SKIP`] if any object has been skipped.
    pub classes: Vec<String>,
    /// In the pool's order, and then those that have no objects.
    pub samples: Vec<SampleCounts>,
    /// Why figures are missing, and the like.
    pub notes: Vec<String>,
    /// Which figures no person has checked.
    pub warnings: Vec<String>,
}

/// One sample of a [`CountTable`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SampleCounts {
    /// It is empty for the objects that are in no sample.
    pub name: String,
    /// Its objects, which the counts add up to.
    pub n_objects: usize,
    /// Those with a label or a skip.
    pub n_answered: usize,
    /// The water that was imaged, unless that is unknown or differs between its size fractions.
    pub volume_ml: Option<f64>,
    /// One for each of the table's classes.
    pub counts: Vec<Count>,
    #[serde(skip)]
    pub(super) spectrum: Option<Spectrum>,
}

/// How much of one class a sample has.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Count {
    /// Objects with this label.
    pub n_labelled: usize,
    /// Those, and the others for which the model predicts it: the count in an export.
    pub n_raw: usize,
    /// The best estimate of how many would have this label if all had been answered.
    pub count: Interval,
    /// Objects in a litre of water, if the volume is known.
    pub per_litre: Option<f64>,
    /// Their volume as spheres of the same area, if the pixel size is known too.
    pub mm3_per_litre: Option<f64>,
    /// What the count rests on.
    pub basis: Basis,
}

/// What a [`Count`] rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// Every object of the sample has an answer, so the count is exact.
    Validated,
    /// It is an estimate: of none, or of a class that a person has seen in this sample.
    Estimated,
    /// The class is present by predictions alone. Nobody has seen one in this sample.
    Predicted,
}

/// The biovolume of each of the table's classes, by its objects' volume as a power of two.
#[derive(Clone, Debug)]
pub(super) struct Spectrum {
    pub has_pixel: bool,
    pub has_volume: bool,
    pub bins: BTreeMap<i32, Vec<f64>>,
}

/// A class of the table: its name, its places in [`SampleEstimate::masses`], and in the reaches.
struct Row {
    name: String,
    members: Vec<usize>,
    column: usize,
}

impl Counts {
    /// The counts with each class rolled up into its ancestor at `level`, which is 1 at the top.
    ///
    /// With `None`, or above the level, a parent has only the objects that are in none of its
    /// children. So every object is counted once, at any level.
    pub fn at_level(&self, level: Option<usize>) -> CountTable {
        let total = |members: &[usize]| -> f64 {
            (self
                .samples
                .iter()
                .map(|(_, it)| sum(&it.masses.count, members)))
            .sum()
        };
        let mut rows = Vec::new();
        for taxon in self.tree.taxa(level.unwrap_or(usize::MAX)) {
            let members = Vec::from_iter(taxon.members.iter().map(|class| class.0));
            let is_bare_parent =
                matches!(taxon.members[..], [class] if self.tree.has_children(class));
            let (name, column) = (taxon.name, self.columns.of(&taxon.members));
            let is_shown = !is_bare_parent || total(&members) > 0.0;
            rows.extend(is_shown.then_some(Row {
                name,
                members,
                column,
            }));
        }
        // The bits of positive numbers are in the numbers' order.
        rows.sort_by_cached_key(|row| std::cmp::Reverse(total(&row.members).abs().to_bits()));
        let skipped = Row {
            name: SKIP.into(),
            members: vec![self.columns.n_classes()],
            column: self.columns.len(),
        };
        rows.extend((total(&skipped.members) > 0.0).then_some(skipped));

        let samples = Vec::from_iter(self.samples.iter().map(|it| sample_counts(it, &rows)));
        let mut warnings = self.warnings.clone();
        warnings.extend(unchecked(&samples));
        CountTable {
            classes: rows.into_iter().map(|row| row.name).collect(),
            samples,
            notes: self.notes.clone(),
            warnings,
        }
    }
}

fn sample_counts((sample, estimate): &(Sample, SampleEstimate), rows: &[Row]) -> SampleCounts {
    let (masses, n_left) = (&estimate.masses, estimate.n_unanswered as f64);
    let count = |row: &Row| {
        let [n_labelled, n_predicted] = [&estimate.n_answered, &estimate.n_predicted]
            .map(|counts| row.members.iter().map(|&at| counts[at]).sum::<usize>());
        let guessed = (sum(&masses.count, &row.members) - n_labelled as f64).clamp(0.0, n_left);
        let reach = estimate.reaches[row.column];
        let guessed = Interval {
            value: guessed,
            low: (guessed - reach).max(0.0),
            high: (guessed + reach).min(n_left),
        };
        let has_biovolume = sample.has_volume && sample.has_pixel && sample.has_areas;
        Count {
            n_labelled,
            n_raw: n_labelled + n_predicted,
            count: guessed.count(n_labelled, 1.0),
            per_litre: (sample.has_volume).then(|| sum(&masses.concentration, &row.members)),
            mm3_per_litre: has_biovolume.then(|| sum(&masses.biovolume, &row.members)),
            basis: match estimate.n_unanswered {
                0 => Basis::Validated,
                _ if n_labelled == 0 && guessed.value > 0.0 => Basis::Predicted,
                _ => Basis::Estimated,
            },
        }
    };
    let bin = |(&size, sums)| (size, rows.iter().map(|it| sum(sums, &it.members)).collect());
    let n_answered = estimate.n_answered.iter().sum();
    SampleCounts {
        name: sample.name.clone(),
        n_objects: n_answered + estimate.n_unanswered,
        n_answered,
        volume_ml: sample.volume_ml,
        counts: rows.iter().map(count).collect(),
        spectrum: sample.has_areas.then(|| Spectrum {
            has_pixel: sample.has_pixel,
            has_volume: sample.has_volume,
            bins: masses.spectrum.iter().map(bin).collect(),
        }),
    }
}

fn sum(values: &Array1<f64>, members: &[usize]) -> f64 {
    members.iter().map(|&at| values[at]).sum()
}

/// Says how many presences nobody has checked, if there are any.
fn unchecked(samples: &[SampleCounts]) -> Option<String> {
    let present = || (samples.iter().flat_map(|it| &it.counts)).filter(|it| it.count.value > 0.0);
    let predicted = || present().filter(|it| it.basis == Basis::Predicted);
    predicted().next()?;
    Some(format!(
        "{} of the {} counts above zero rest on predictions alone: nobody has seen that class in \
         that sample (n_labelled is 0), and in {} of them it may be absent (low is 0)",
        predicted().count(),
        present().count(),
        predicted().filter(|it| it.count.low == 0.0).count()
    ))
}

impl CountTable {
    /// Writes CSV with a row for each sample and class, zeros included, and the columns `sample`,
    /// `class`, `n_labelled`, `n_raw`, `count`, `low`, `high`, `per_litre` and `mm3_per_litre`.
    pub fn write_csv(&self, writer: impl Write) -> Result<()> {
        let write = || {
            let mut csv = CsvWriter::new(writer, HEADER.split(','))?;
            let n_rows = self.samples.len() * self.classes.len();
            csv.write_rows(n_rows, |at, row| self.fill(at, row))?;
            csv.finish().map(drop)
        };
        write().map_err(Error::io("cannot write the counts"))
    }

    fn fill<'a>(&self, at: usize, row: &'a mut CsvRow) -> &'a mut CsvRow {
        let (sample, class) = (
            &self.samples[at / self.classes.len()],
            at % self.classes.len(),
        );
        let it = sample.counts[class];
        let counts = [
            it.n_labelled as f64,
            it.n_raw as f64,
            it.count.value,
            it.count.low,
            it.count.high,
        ];
        let figures = counts
            .map(Some)
            .into_iter()
            .chain([it.per_litre, it.mm3_per_litre]);
        row.text(&sample.name).text(&self.classes[class]);
        figures.fold(row, |row, figure| {
            row.number_f64(figure.map_or(f64::NAN, rounded))
        })
    }
}

/// `value` to ten digits, which leaves out the noise of a long sum.
fn rounded(value: f64) -> f64 {
    format!("{value:.9e}").parse().unwrap_or(value)
}
