//! A learner and a strategy of your own in the loop: `cargo run --example own_parts`.

use std::ops::ControlFlow;
use std::sync::Arc;

use al_loop::{
    ActiveLoop, ClassId, Herding, Labels, Learner, Pool, Probabilities, QueryStrategy, Result,
    RowId, Rows, Schedule, Scorer, Truth,
};
use ndarray::{Array2, ArrayView2, Axis};
use rand::RngCore;
use rand::seq::IndexedRandom;

/// Each label votes for its class, and the nearer it is to a row, the more its vote counts there.
struct NearbyVotes<'a> {
    pool: ArrayView2<'a, f32>,
    classes: Vec<ClassId>,
    probabilities: Array2<f32>,
}

impl Learner for NearbyVotes<'_> {
    fn update(&mut self, labels: &Labels, _: &mut dyn RngCore) -> Result<()> {
        self.classes = labels.class_counts().keys().copied().collect();
        let mut votes = Array2::zeros((self.pool.nrows(), self.classes.len()));
        for (row, class) in labels.labelled() {
            let squared_distances = (&self.pool - &self.pool.row(row.0))
                .pow2()
                .sum_axis(Axis(1));
            let mut column = votes.column_mut(self.classes.partition_point(|&other| other < class));
            column += &(squared_distances + 1e-3).powi(-3);
        }
        self.probabilities = &votes / &votes.sum_axis(Axis(1)).insert_axis(Axis(1));
        Ok(())
    }

    /// This learner has no held-out rows, so it is only ever asked about the pool.
    fn probabilities(&mut self, _: Rows) -> Result<Probabilities<'_>> {
        Probabilities::new(&self.classes, self.probabilities.view())
    }
}

/// Draws rows at random, each with a chance in proportion to the learner's doubt about it.
struct DrawByDoubt;

impl QueryStrategy for DrawByDoubt {
    fn query(
        &self,
        pool: &Pool,
        scorer: &mut dyn Scorer,
        size: usize,
        rng: &mut dyn RngCore,
    ) -> Result<Vec<RowId>> {
        let probabilities = scorer.pool_probabilities()?.values();
        let doubt = |row: &RowId| 1.001 - probabilities.row(row.0).fold(0.0, |top, &p| p.max(top));
        let candidates: Vec<RowId> = pool.candidates().collect();
        let drawn = candidates.choose_multiple_weighted(rng, size, doubt);
        Ok(drawn.map_err(al_loop::Error::other)?.copied().collect())
    }
}

fn main() -> Result<()> {
    // A disc inside a square.
    let coordinate = |(row, axis): (usize, usize)| [row % 40, row / 40][axis] as f32 / 13.0 - 1.5;
    let pool = Array2::from_shape_fn((1600, 2), coordinate);
    let class = |point: ndarray::ArrayView1<f32>| ClassId(usize::from(point.dot(&point) < 1.0));
    let truth: Vec<ClassId> = pool.outer_iter().map(class).collect();

    let learner = NearbyVotes {
        pool: pool.view(),
        classes: Vec::new(),
        probabilities: Array2::default((0, 0)),
    };
    let mut active = ActiveLoop::new(pool.view(), learner, Arc::new(DrawByDoubt), 0)
        .with_start(Arc::new(Herding), 10);
    let schedule = Schedule {
        batch_size: 10,
        budget: 100,
    };
    let stop = active.run(&mut Truth(&truth), schedule, |active| {
        let n_labels = active.labels().n_labelled();
        let predictions = active.trained()?.probabilities(Rows::Pool)?.predictions();
        let n_wrong = predictions
            .iter()
            .zip(&truth)
            .filter(|(a, b)| a != b)
            .count();
        println!(
            "{n_labels:3} labels: {n_wrong:3} of {} rows wrong",
            truth.len()
        );
        Ok(ControlFlow::Continue(()))
    })?;
    println!("Stopped because {stop}.");
    Ok(())
}
