//! The crate as a Rust program uses it. The `al` program's tests cover the rest.

mod images;
mod loader;
mod model_file;
mod raw;
mod training;

use std::path::{Path, PathBuf};

use al_model::{DataOptions, Dataset, Model, ModelOptions};

/// Three classes, with a column of words, a missing cell and an unlabelled row.
fn write_table(folder: &Path) -> PathBuf {
    let mut text = String::from("id,length,colour,label\nx,?,red,a\ny,3,red,\n");
    for row in 0..30 {
        let (class, colour) = (row % 3, ["red", "blue"][row % 2]);
        let length = (class * 100 + row) as f32 / 7.0;
        text += &format!("r{row},{length},{colour},{}\n", ["a", "b", "c"][class]);
    }
    let path = folder.join("table.csv");
    std::fs::write(&path, text).unwrap();
    path
}

fn open(path: &Path) -> Dataset {
    Dataset::open(path, &DataOptions::default(), &|_| ()).unwrap()
}

fn train(data: &Dataset, options: &ModelOptions) -> Model {
    options.train(data.clone(), 0, &|_| ()).unwrap().model
}
