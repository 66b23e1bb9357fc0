//! Figures 1 to 5: what each selector takes from an artificial set.

use al_loop::{Labels, Pool};
use al_plot::{Mark, Plot, Point, Series};
use ndarray::Array2;
use ndarray_rand::RandomExt;
use ndarray_rand::rand_distr::StandardNormal;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::study::Selector;
use crate::markdown::Markdown;
use crate::replicate::SEED;
use crate::replicate::output::Output;

/// Each class is a unit Gaussian around one of these. The paper does not give its own points.
const CENTRES: [[f32; 2]; 3] = [[0.0, 0.0], [4.0, 0.0], [2.0, 3.5]];
const N_ROWS: usize = 150;
const N_SELECTED: usize = 21;
const HYBRID_CENTRES: usize = 9;

/// Adds the five figures to `body`.
pub fn section(body: &mut Markdown, output: &Output) -> anyhow::Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(SEED);
    let features = Array2::from_shape_fn((N_ROWS, 2), |(row, axis)| {
        CENTRES[row % CENTRES.len()][axis]
    }) + Array2::<f32>::random_using((N_ROWS, 2), StandardNormal, &mut rng);
    let point = |row: usize| Point::from((features[[row, 0]].into(), features[[row, 1]].into()));
    let classes = (0..CENTRES.len()).map(|class| Series {
        name: format!("class {}", class + 1),
        mark: Mark::Dots,
        colour: class + 1,
        points: (class..N_ROWS).step_by(CENTRES.len()).map(point).collect(),
    });
    let whole = Plot {
        title: "Figure 1: an artificial set".into(),
        x_label: "Feature 1".into(),
        y_label: "Feature 2".into(),
        series: classes.collect(),
    };
    let mut figures = vec![output.plot("yuan-figure-1", &whole)?];

    let labels = Labels::unlabelled(N_ROWS);
    let pool = Pool::new(features.view(), &labels, &[])?;
    for (number, selector) in (2..).zip(Selector::ALL) {
        let centre_share = HYBRID_CENTRES as f64 / N_SELECTED as f64;
        let rows = selector
            .build(CENTRES.len(), centre_share)
            .select(&pool, N_SELECTED, &mut rng)?;
        let points = rows.iter().map(|row| point(row.0)).collect();
        let mut plot = Plot {
            title: format!("Figure {number}: {} selection", selector.name()),
            ..whole.clone()
        };
        plot.series.push(Series {
            name: "selected".into(),
            mark: Mark::Rings,
            colour: 7,
            points,
        });
        figures.push(output.plot(&format!("yuan-figure-{number}"), &plot)?);
    }
    body.block("### Figures 1 to 5");
    body.block(format!(
        "Each selector takes {N_SELECTED} of {N_ROWS} points without seeing their classes. Hybrid \
         selection takes {HYBRID_CENTRES} centres, and borders for the rest."
    ));
    body.block(figures.join("\n"));
    Ok(())
}
