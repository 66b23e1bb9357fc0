//! The loop's own cost for each round, with a learner that does no work.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use al_loop::*;
use ndarray::Array2;
use rand::{Rng, RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;

struct Idle<'a>(&'a [ClassId], &'a Array2<f32>);

impl Learner for Idle<'_> {
    fn update(&mut self, _: &Labels, _: &mut dyn RngCore) -> Result<()> {
        Ok(())
    }

    fn probabilities(&mut self, _: Rows) -> Result<Probabilities<'_>> {
        Probabilities::new(self.0, self.1.view())
    }
}

fn main() -> Result<()> {
    let strategies: [(_, Arc<dyn QueryStrategy>); 4] = [
        ("random", Arc::new(Random)),
        ("least confidence", Arc::new(Uncertainty::LeastConfidence)),
        ("margin", Arc::new(Uncertainty::Margin)),
        ("entropy", Arc::new(Uncertainty::Entropy)),
    ];
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    // Luo et al.'s pool, then a long one and a wide one.
    for (n_rows, n_classes, batch_size, n_rounds) in [
        (6430, 5, 1, 1000),
        (1_000_000, 5, 10, 10),
        (20_000, 120, 10, 10),
    ] {
        let classes: Vec<_> = (0..n_classes).map(ClassId).collect();
        let values = Array2::from_shape_simple_fn((n_rows, n_classes), || rng.random());
        let truth = vec![ClassId(0); n_rows];
        for (name, strategy) in &strategies {
            let learner = Idle(&classes, &values);
            let mut active = ActiveLoop::new(values.view(), learner, strategy.clone(), 0);
            let schedule = Schedule {
                batch_size,
                budget: 1 + batch_size * n_rounds,
            };
            let start = Instant::now();
            active.run(&mut Truth(&truth), schedule, |_| {
                Ok(ControlFlow::Continue(()))
            })?;
            let round = start.elapsed() / n_rounds as u32;
            println!("{n_rows} rows, {n_classes} classes, {name}: {round:.1?} a round");
        }
    }
    Ok(())
}
