//! Times linfa-svm on the case in a JSON file. It has no one-vs-one, so the pairs are made here.

use std::time::{Duration, Instant};

use linfa::prelude::*;
use linfa_svm::Svm;
use ndarray::{Array1, Array2, Axis};
use serde_json::Value;

type Failure = Box<dyn std::error::Error>;

fn matrix(description: &Value) -> Result<Array2<f32>, Failure> {
    let shape: (usize, usize) = serde_json::from_value(description["shape"].clone())?;
    let bytes = std::fs::read(description["$array"].as_str().ok_or("no path")?)?;
    let values = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&value| f32::from_ne_bytes(value));
    Ok(Array2::from_shape_vec(shape, values.collect())?)
}

fn main() -> Result<(), Failure> {
    let case: Value =
        serde_json::from_slice(&std::fs::read(std::env::args().nth(1).ok_or("no case")?)?)?;
    let (train, test) = (matrix(&case["train"])?, matrix(&case["test"])?);
    let classes: Vec<usize> = serde_json::from_value(case["classes"].clone())?;
    let (c, gamma): (f32, f32) = serde_json::from_value(case["c_and_gamma"].clone())?;
    let params = Svm::<f32, bool>::params()
        .pos_neg_weights(c, c)
        .gaussian_kernel(1.0 / gamma)
        .eps(1e-3);

    let mut present = classes.clone();
    present.sort();
    present.dedup();
    let (mut fit, mut predict) = (Duration::ZERO, Duration::ZERO);
    for (index, &p) in present.iter().enumerate() {
        for &q in &present[index + 1..] {
            let rows: Vec<usize> = (0..classes.len())
                .filter(|&row| [p, q].contains(&classes[row]))
                .collect();
            let targets = Array1::from_iter(rows.iter().map(|&row| classes[row] == p));
            let pair = Dataset::new(train.select(Axis(0), &rows), targets);
            let start = Instant::now();
            let model = params.fit(&pair)?;
            fit += start.elapsed();
            let start = Instant::now();
            let _: Array1<bool> = std::hint::black_box(model.predict(&test));
            predict += start.elapsed();
        }
    }
    println!("[{}, {}]", fit.as_secs_f64(), predict.as_secs_f64());
    Ok(())
}
