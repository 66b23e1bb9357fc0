//! A learner of the user's own is asked, audited and exported like ours.

use std::sync::Arc;

use al_loop::{AutoParams, Member, Pool, Predictor, Recipe, Vote};
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::*;

/// Gives every row the last class, and outvotes the rest of the blend.
#[derive(Debug, Serialize, Deserialize)]
struct Stubborn {
    n_classes: usize,
}

#[typetag::serde]
impl Predictor for Stubborn {
    fn probabilities(&self, rows: ArrayView2<f32>) -> al_loop::Result<Array2<f32>> {
        let is_last = |(_, column)| f32::from(column + 1 == self.n_classes);
        Ok(Array2::from_shape_fn(
            (rows.nrows(), self.n_classes),
            is_last,
        ))
    }
}

fn fit(pool: &Pool, _: &mut dyn rand::RngCore) -> al_loop::Result<Option<Vote>> {
    let n_classes = pool.labels().classes().len();
    Ok(Some(Vote::new(0.9, Stubborn { n_classes })))
}

#[test]
fn a_member_of_the_blend_decides_the_suggestions_the_audit_and_the_export() {
    let bench = Bench::new(&clumps(0..600));
    let mut project = bench.init();
    let asked = next_ids(&mut project, 200);
    answer_truly(&mut project, &asked);
    assert!(project.status().unwrap().accuracy.unwrap().value > 0.9);

    let learner = Arc::new(AutoParams {
        members: vec![Member::new(fit)],
        ..AutoParams::default()
    });
    project.set_recipe(Recipe {
        learner,
        ..Recipe::auto()
    });
    project.rescan(&|_| ()).unwrap();
    let last = project.classes().last().unwrap().to_owned();
    let suggestions = project
        .next(10)
        .unwrap()
        .into_iter()
        .filter_map(|it| it.suggestion);
    assert_eq!(Vec::from_iter(suggestions), [&*last; 8]);
    // A third of the objects are of that class.
    assert!(project.status().unwrap().accuracy.unwrap().value < 0.6);
    let (export, mut stored) = (project.export().unwrap(), Vec::new());
    assert!(export.predictions().all(|(_, class)| class == last));
    export.model().unwrap().write(&mut stored).unwrap();
    fs::write(bench.path("model.json"), stored).unwrap();
    let loaded = al_model::Model::load(bench.path("model.json")).unwrap();
    assert!(format!("{loaded:?}").contains("Stubborn"));
}
