//! A learner of your own joins `auto`, and is audited, stored and read back with the rest of the
//! blend: `cargo run --example own_learner`.

use std::ops::ControlFlow;
use std::sync::Arc;

use al_loop::{
    AutoParams, ClassId, Folds, Labels, Member, Model, Pool, Predictor, Recipe, Result, Schedule,
    Truth, Vote,
};
use ndarray::{Array2, ArrayView2, Axis};
use rand::RngCore;
use serde::{Deserialize, Serialize};

/// Each label votes for its class, and the nearer it is to a row, the more its vote counts there.
#[derive(Debug, Serialize, Deserialize)]
struct NearbyVotes {
    labelled: Array2<f32>,
    columns: Vec<usize>,
    n_classes: usize,
}

impl NearbyVotes {
    fn fit(pool: &Pool, _: &mut dyn RngCore) -> Result<Option<Vote>> {
        let fitted = Self {
            labelled: pool.labelled_features().into_owned(),
            columns: pool.labels().columns(),
            n_classes: pool.labels().classes().len(),
        };
        Ok(Some(Vote::new(0.3, fitted)))
    }
}

#[typetag::serde]
impl Predictor for NearbyVotes {
    fn probabilities(&self, rows: ArrayView2<f32>) -> Result<Array2<f32>> {
        let mut votes = Array2::zeros((rows.nrows(), self.n_classes));
        for (label, &column) in self.labelled.outer_iter().zip(&self.columns) {
            let squared_distances = (&rows - &label).pow2().sum_axis(Axis(1));
            let mut column = votes.column_mut(column);
            column += &(squared_distances + 1e-3).powi(-3);
        }
        Ok(&votes / &votes.sum_axis(Axis(1)).insert_axis(Axis(1)))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A disc inside a square.
    let coordinate = |(row, axis): (usize, usize)| [row % 40, row / 40][axis] as f32 / 13.0 - 1.5;
    let pool = Arc::new(Array2::from_shape_fn((1600, 2), coordinate));
    let class = |point: ndarray::ArrayView1<f32>| ClassId(usize::from(point.dot(&point) < 1.0));
    let truth: Vec<ClassId> = pool.outer_iter().map(class).collect();

    let learner = AutoParams {
        members: vec![Member::new(NearbyVotes::fit)],
        ..AutoParams::default()
    };
    let recipe = Recipe {
        learner: Arc::new(learner),
        ..Recipe::auto()
    };
    let mut session = recipe.session(pool.clone(), 0)?;
    let schedule = Schedule {
        batch_size: 10,
        budget: 60,
    };
    session.run(&mut Truth(&truth), schedule, |_| {
        Ok(ControlFlow::Continue(()))
    })?;

    // Each label is audited by a blend that never saw it.
    let labels = session.labels().in_order();
    let folds = Folds::in_turn(&Vec::from_iter(0..labels.len()), 5);
    let n_right = folds.map(|fold| -> Result<usize> {
        let kept = Labels::from_ordered(pool.nrows(), fold.kept.iter().map(|&at| labels[at]))?;
        let predictions = recipe.fit(pool.clone(), kept, 0)?.predict(pool.view())?;
        let held_out = fold.held_out.iter().map(|&at| labels[at]);
        Ok(held_out
            .filter(|&(row, class)| predictions[row.0].class == class)
            .count())
    })?;
    let n_right: usize = n_right.iter().sum();
    println!(
        "Held out, {n_right} of the {} hard labels are predicted.",
        labels.len()
    );

    let model = session.model()?;
    let stored = serde_json::to_string(&model)?;
    assert!(stored.contains("NearbyVotes"));
    let predictions = serde_json::from_str::<Model>(&stored)?.predict(pool.view())?;
    assert_eq!(predictions, model.predict(pool.view())?);
    let pairs = predictions.iter().zip(&truth);
    let n_wrong = pairs.filter(|(best, class)| best.class != **class).count();
    println!(
        "The stored blend gets {n_wrong} of {} rows wrong.",
        truth.len()
    );
    Ok(())
}

#[test]
fn the_example_runs() {
    main().unwrap();
}
