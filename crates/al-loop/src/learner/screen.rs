//! Finding the doubtful rows of a pool that is too large to score in every round.

use ndarray::{Array2, ArrayView2, Axis, ShapeBuilder};

use crate::{ClassId, Labels, Model, Result, RowId, Uncertainty};

/// Screening begins where scoring the whole pool takes this many kernel values.
const MIN_KERNEL_VALUES: usize = 1 << 28;

/// Each row is scored again by the time that this share of the labels has changed.
const MAX_DRIFT: f64 = 0.04;

/// The most doubtful of this many parts of the pool is scored in every round.
const PARTS: usize = 8;

/// Rows copied out of the pool at a time.
const CHUNK_ROWS: usize = 8192;

/// A pool's probabilities, current for its doubtful rows and recent for the others.
///
/// A few labels move the model a little, so the next rows to ask about are nearly always among
/// those that were doubtful lately.
#[derive(Default)]
pub struct Screen {
    /// `(rows, classes)`, or empty before the first refresh.
    probabilities: Array2<f32>,
    labelled: Vec<(RowId, ClassId)>,
    /// The share of the labels that has changed since the last refresh.
    drift: f64,
    /// The row whose turn is next.
    cursor: usize,
}

impl Screen {
    pub fn is_worthwhile(n_rows: usize, n_kernel_values_a_row: usize) -> bool {
        n_rows.saturating_mul(n_kernel_values_a_row) >= MIN_KERNEL_VALUES
    }

    /// Notes how far `labels` are from the last ones.
    pub fn follow(&mut self, labels: &Labels) {
        self.drift += labels.n_changes_since(&self.labelled) as f64 / labels.n_labelled() as f64;
        self.labelled = labels.labelled().collect();
    }

    /// Catches up with `model`, whose classes stay the same from call to call.
    pub fn refresh(
        &mut self,
        model: &Model,
        pool: ArrayView2<f32>,
        measure: Uncertainty,
    ) -> Result<ArrayView2<'_, f32>> {
        let n_rows = pool.nrows();
        let mut is_due = vec![false; n_rows];
        if self.probabilities.is_empty() || self.drift >= MAX_DRIFT {
            self.probabilities = Array2::zeros((n_rows, model.classes().len()).f());
            is_due.fill(true);
        } else if self.drift > 0.0 {
            let n_turns = (n_rows as f64 * self.drift / MAX_DRIFT).ceil() as usize;
            let in_turn = (self.cursor..).take(n_turns).map(|row| row % n_rows);
            // Labelled rows are often doubtful, and must not crowd out those that can be asked about.
            let n_doubtful = (n_rows / PARTS + self.labelled.len()).min(n_rows - 1);
            let doubtful = measure.most_doubtful(self.probabilities.view(), n_doubtful);
            in_turn.chain(doubtful).for_each(|row| is_due[row] = true);
            self.cursor = (self.cursor + n_turns) % n_rows;
        }
        self.drift = 0.0;

        let due: Vec<usize> = (0..n_rows).filter(|&row| is_due[row]).collect();
        for rows in due.chunks(CHUNK_ROWS) {
            let fresh = model.probabilities(pool.select(Axis(0), rows).view())?;
            for (mut column, fresh) in self
                .probabilities
                .columns_mut()
                .into_iter()
                .zip(fresh.columns())
            {
                for (&row, &probability) in rows.iter().zip(fresh) {
                    column[row] = probability;
                }
            }
        }
        Ok(self.probabilities.view())
    }
}

#[cfg(test)]
mod tests {
    use ndarray::s;
    use rand::Rng;
    use svm_prob::SvmParams;

    use super::*;
    use crate::seed::{Purpose, stream};

    #[test]
    fn doubtful_rows_are_current_and_every_row_gets_its_turn() {
        let mut rng = stream(0, Purpose::Training, 0);
        let pool = Array2::from_shape_simple_fn((4000, 3), || rng.random_range(-2.0..2.0_f32));
        let class = |&x: &f32| usize::from(x + rng.random_range(-1.0..1.0) > 0.0);
        let truth: Vec<usize> = pool.column(0).iter().map(class).collect();
        let fit = |n: usize| SvmParams::default().fit(pool.slice(s![..n, ..]), &truth[..n]);
        let [old, new] = [1000, 1010].map(|n| Model::from(fit(n).unwrap()));
        let exact = new.probabilities(pool.view()).unwrap();

        let mut screen = Screen::default();
        let mut refresh = |model, n_labelled| {
            let label = |row: usize| (row < n_labelled).then(|| ClassId(truth[row]));
            screen.follow(&(0..4000).map(label).collect());
            let values = screen.refresh(model, pool.view(), Uncertainty::Margin);
            values.unwrap().to_owned()
        };
        let top = |values: &Array2<f32>| {
            let mut rows = Uncertainty::Margin.most_doubtful(values.view(), 20);
            rows.sort_unstable();
            rows
        };
        assert_ne!(top(&refresh(&old, 1000)), top(&exact));
        let screened = refresh(&new, 1010);
        assert_eq!(top(&screened), top(&exact));
        assert_ne!(screened, exact);
        // A further 3% of labels complete the turn.
        assert_eq!(refresh(&new, 1045), exact);
    }
}
