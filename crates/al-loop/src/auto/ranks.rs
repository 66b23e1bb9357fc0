//! A similarity by which two rows are alike if each is among the other's nearest.
//!
//! In many dimensions, rows near the pool's centre are close to all others, and by plain distance
//! they would be chosen every time. Mutual ranks (after Schnitzer et al.'s mutual proximity) favour
//! no such hubs.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, Zip, s};

use super::similarity::{unit_gamma, variances};

/// The targets among which a row's ranks are measured.
const REFERENCE_ROWS: usize = 600;

/// A row's share of nearer targets is taken to be a power of the distance through these two points.
/// At the second, the similarity is `1 / e`.
const SHARES: [f32; 2] = [0.025, 0.1];

/// Beyond this many times that share, the similarity counts as 0.
const MAX_RANK: f32 = 6.0;

/// Some target rows, in random order, with which other rows are compared.
pub struct MutualRanks {
    centre: Array1<f32>,
    scales: Array1<f32>,
    /// Centred, and scaled to a total variance of 1.
    targets: Array2<f32>,
    profiles: Vec<Profile>,
}

/// How a row's rank of the targets grows with their squared distance.
struct Profile {
    log_unit: f32,
    power: f32,
    /// Where it reaches [`MAX_RANK`].
    horizon: f32,
}

impl MutualRanks {
    /// No feature `weights` at all count as ones.
    pub fn new(targets: ArrayView2<f32>, weights: &[f32]) -> Self {
        let unit = unit_gamma(&variances(targets), weights).sqrt() as f32;
        let scale = |feature| unit * weights.get(feature).unwrap_or(&1.0);
        let scales = Array1::from_shape_fn(targets.ncols(), scale);
        let centre = targets.mean_axis(Axis(0)).expect("there are targets");
        let targets = (&targets - &centre) * &scales;
        let reference = targets.slice(s![..REFERENCE_ROWS.min(targets.nrows()), ..]);
        let distances = squared_distances(targets.view(), reference);
        Self {
            profiles: distances.outer_iter().map(Profile::new).collect(),
            centre,
            scales,
            targets,
        }
    }

    /// `exp(-rank)` by the worse of the two ranks, `(rows, targets)`.
    pub fn similarities(&self, rows: ArrayView2<f32>) -> Array2<f32> {
        let rows = (&rows - &self.centre) * &self.scales;
        let mut values = squared_distances(rows.view(), self.targets.view());
        for row in values.outer_iter_mut() {
            let own = Profile::new(row.view());
            Zip::from(row).and(&self.profiles).for_each(|value, other| {
                *value = match *value < own.horizon.min(other.horizon) {
                    true => {
                        let log = value.ln();
                        (-own.log_rank(log).max(other.log_rank(log)).exp()).exp()
                    }
                    false => 0.0,
                };
            });
        }
        values
    }
}

impl Profile {
    fn new(distances: ArrayView1<f32>) -> Self {
        // Floats that are not negative sort as their bits do.
        let mut bits = Vec::from_iter(distances.iter().take(REFERENCE_ROWS).map(|d| d.to_bits()));
        let [near, far] = SHARES.map(|share| (share * bits.len() as f32).ceil() as usize);
        let far = far.min(bits.len() - 1);
        bits.select_nth_unstable(far);
        let near = *bits[..=far].select_nth_unstable(near.min(far)).1;
        let [log_near, log_unit] = [near, bits[..=far].iter().copied().fold(0, u32::max)]
            .map(|bits| f32::from_bits(bits).ln());
        // Equal distances would make the power infinite.
        let power = (SHARES[1] / SHARES[0]).ln() / (log_unit - log_near).max(0.02);
        Self {
            log_unit,
            power,
            horizon: (log_unit + MAX_RANK.ln() / power).exp(),
        }
    }

    fn log_rank(&self, log_distance: f32) -> f32 {
        self.power * (log_distance - self.log_unit)
    }
}

/// `(rows, columns)`, and no smaller than the rounding of the products that they come from.
fn squared_distances(rows: ArrayView2<f32>, columns: ArrayView2<f32>) -> Array2<f32> {
    let norms = columns.map_axis(Axis(1), |column| column.dot(&column));
    let mut distances = rows.dot(&columns.t());
    for (mut distances, row) in distances.outer_iter_mut().zip(rows.rows()) {
        let own = row.dot(&row);
        distances.zip_mut_with(&norms, |value, norm| {
            *value = (own + norm - 2.0 * *value).max(1e-6)
        });
    }
    distances
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_a_line_the_similarity_falls_by_e_with_every_tenth_of_the_rows() {
        let line = Array2::from_shape_fn((600, 1), |(row, _)| row as f32);
        let found = MutualRanks::new(line.view(), &[]).similarities(line.slice(s![300..301, ..]));
        for step in [10, 30, 60] {
            // There are rows on both sides. The tolerance is for their being whole.
            let expected = (-2.0 * step as f32 / 60.0).exp();
            assert!((found[[0, 300 + step]] - expected).abs() < 0.02);
        }
    }
}
