//! `al train`

use std::path::PathBuf;
use std::time::Instant;

use al_data::{Label, counted};
use al_model::{Classifier, Confusion, Trained};
use anyhow::Result;
use serde_json::{Value, json};

use crate::args::{DataArgs, ModelArgs, create_output};
use crate::console::{Console, table};

/// With more classes than this, a confusion matrix is too wide for a terminal.
const MAX_MATRIX_CLASSES: usize = 12;

/// Train a classifier on a labelled table, or on images sorted into folders
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  al train cells.xlsx --label species -o model.json
  al train images/ -o model.json
  al train a9a --scale none --c 10 --gamma 0.008 --a 30 -o model.json")]
pub struct Args {
    /// A table, or a folder with a sub-folder of images for each class
    data: PathBuf,

    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    #[command(flatten)]
    model: ModelArgs,

    #[command(flatten)]
    input: DataArgs,
}

pub fn run(args: Args, seed: u64, console: &Console) -> Result<()> {
    let options = args.model.options()?;
    let mut output = create_output(&args.output, &[&args.data])?;
    let data = console.open(&args.data, &args.input.options(Label::Find))?;
    let (n_read, measuring_time) = (data.table.ids.len(), data.measuring_time);
    let columns = json!(data.table.report.columns);

    let start = Instant::now();
    let trained = options.train(data, seed, &|stage| console.show(stage))?;
    let time = measuring_time + start.elapsed();

    trained.model.write(&mut output)?;
    output.commit()?;

    if n_read > trained.n_rows {
        let unlabelled = counted(n_read - trained.n_rows, "unlabelled row");
        console.note(format_args!("left out {unlabelled}"));
    }
    let mut json = as_json(&trained);
    json["fit_seconds"] = time.as_secs_f64().into();
    json["columns"] = columns;
    console.result(json, as_text(&trained))
}

fn as_json(trained: &Trained) -> Value {
    let model = &trained.model;
    let mut json = json!({
        "n_rows": trained.n_rows,
        "n_features": model.schema().n_features(),
        "classes": model.classes(),
        "n_support_vectors": model.classifier().n_support_vectors(),
    });
    if let Classifier::Svm(svm) = model.classifier() {
        json["c"] = svm.c().into();
        json["gamma"] = svm.kernel().gamma().into();
        json["a"] = svm.slope().into();
        json["dual_objective"] = svm.dual_objective().into();
        json["converged"] = svm.converged().into();
    }
    if let Some(confusion) = &trained.validation {
        let counts = confusion.counts();
        json["cross_validation"] = json!({
            "n_rows": confusion.n_rows(),
            "accuracy": confusion.accuracy(),
            "recall": Vec::from_iter((0..counts.nrows()).map(|class| confusion.recall(class))),
            "confusion": Vec::from_iter(counts.outer_iter().map(|row| row.to_vec())),
        });
    }
    json
}

fn as_text(trained: &Trained) -> String {
    let (model, n_rows) = (&trained.model, trained.n_rows);
    let features = counted(model.schema().n_features(), "feature");
    let n_classes = model.classes().len();
    let classifier = match model.classifier() {
        Classifier::Mlp(network) => format!("network with {} hidden units", network.n_hidden()),
        Classifier::Svm(svm) => {
            let gamma = svm.kernel().gamma();
            format!(
                "SVM with C = {}, {}A = {} and {} support vectors",
                rounded(svm.c()),
                gamma.map_or(String::new(), |g| format!("gamma = {}, ", rounded(g))),
                rounded(svm.slope()),
                svm.n_support_vectors()
            )
        }
    };
    let mut text = format!("{n_rows} rows, {features}, {n_classes} classes\n{classifier}");
    if let Some(confusion) = &trained.validation {
        let sample = match confusion.n_rows() {
            n if n < n_rows => format!(" (on a sample of {n} rows)"),
            _ => String::new(),
        };
        text += &format!(
            "\ncross-validated accuracy: {:.3}{sample}\n\n{}",
            confusion.accuracy(),
            by_class(model.classes(), confusion)
        );
    }
    text
}

/// Each class's recall, with its row of the confusion matrix or, if that is long, its largest part.
fn by_class(classes: &[String], confusion: &Confusion) -> String {
    let is_whole = classes.len() <= MAX_MATRIX_CLASSES;
    let mut header = ["true class", "rows", "recall"].map(String::from).to_vec();
    match is_whole {
        true => header.extend((1..=classes.len()).map(|number| format!("as ({number})"))),
        false => header.push("most often taken for".into()),
    }
    let counts = confusion.counts();
    let rows = counts.outer_iter().enumerate().map(|(class, counts)| {
        let mut row = vec![
            classes[class].clone(),
            counts.sum().to_string(),
            format!("{:.3}", confusion.recall(class)),
        ];
        if is_whole {
            row[0] = format!("({}) {}", class + 1, classes[class]);
            row.extend(counts.iter().map(usize::to_string));
        } else {
            let mistakes = (counts.indexed_iter()).filter(|&(other, &n)| other != class && n > 0);
            let worst = mistakes.max_by_key(|&(_, &n)| n);
            row.extend(worst.map(|(other, n)| format!("{} ({n})", classes[other])));
        }
        row
    });
    table(header, rows)
}

/// To three significant figures.
fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}
