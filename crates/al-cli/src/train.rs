//! `al train`

use std::path::PathBuf;
use std::time::Instant;

use al_data::{Label, OutputFile, counted};
use al_model::{Confusion, ModelOptions, Trained, UnseenSamples};
use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::args::{DataArgs, create_output};
use crate::console::{Console, table};
use crate::model_args::{ModelArgs, convergence_advice};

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

    /// Write each row's probabilities under a model that did not see it
    #[arg(long, value_name = "FILE.csv")]
    held_out: Option<PathBuf>,

    #[command(flatten)]
    model: ModelArgs,

    #[command(flatten)]
    input: DataArgs,
}

pub fn run(args: Args, seed: u64, console: &Console) -> Result<()> {
    let options = args.model.options()?;
    let mut output = create_output(&args.output, &[&args.data])?;
    let held_out = args.held_out.as_ref().map(|path| {
        let is_model = std::path::absolute(path)? == std::path::absolute(&args.output)?;
        ensure!(
            !is_model,
            "--held-out and --output name the same file; give each its own"
        );
        create_output(path, &[&args.data, &args.output])
    });
    let mut held_out = held_out.transpose()?;
    let data = console.open(&args.data, &args.input.options(Label::Find))?;
    let (n_read, measuring_time) = (data.table.ids.len(), data.measuring_time);
    let columns = json!(data.table.report.columns);

    let start = Instant::now();
    let show = |stage| console.show(stage);
    let trained = match &mut held_out {
        Some(csv) => options.train_with_held_out(data, csv, seed, &show)?,
        None => options.train(data, seed, &show)?,
    };
    let time = measuring_time + start.elapsed();

    trained.model.write(&mut output)?;
    output.commit()?;
    held_out.map(OutputFile::commit).transpose()?;

    if n_read > trained.n_rows {
        let unlabelled = counted(n_read - trained.n_rows, "unlabelled row");
        console.note(format_args!("left out {unlabelled}"));
    }
    remark_on(&trained, &options, console);
    let mut json = as_json(&trained);
    json["fit_seconds"] = time.as_secs_f64().into();
    json["columns"] = columns;
    console.result(json, as_text(&trained))
}

/// Says what was left out, and why the figures or the model may mislead.
fn remark_on(trained: &Trained, options: &ModelOptions, console: &Console) {
    if trained.n_copies > 0 {
        let rows = counted(trained.n_copies, "repeated row");
        console.note(format_args!(
            "learnt nothing more from {rows}; equal rows share a fold"
        ));
    }
    if !trained.model.classifier().fitted().converged() {
        let advice = convergence_advice(options);
        console.warn(format_args!(
            "the SVM did not converge, so the model may be poor; {advice}"
        ));
    }
    let is_most = |n_rows: usize, confusion: &Confusion| 2 * n_rows > confusion.n_rows();
    if (trained.validation.as_ref()).is_some_and(|all| is_most(trained.n_unlearnable, all)) {
        console.warn("most rows have a class that occurs in one group or one distinct row only, so cross-validation can neither judge nor tune the model");
    }
    if (trained.unseen_samples.as_ref())
        .is_some_and(|unseen| is_most(unseen.n_unlearnable, &unseen.confusion))
    {
        console.warn("most rows have a class that occurs in one sample only, so the model may have learnt to tell samples apart, and not classes; label each class in several samples");
    }
}

fn as_json(trained: &Trained) -> Value {
    let model = &trained.model;
    let mut json = json!({
        "n_rows": trained.n_rows,
        "n_copies": trained.n_copies,
        "n_features": model.schema().n_features(),
        "classes": model.classes(),
        "n_support_vectors": model.classifier().n_support_vectors(),
        "committee": model.classifier().fitted().colleagues(),
    });
    if let Some(svm) = model.classifier().fitted().svm() {
        json["c"] = svm.c().into();
        json["gamma"] = svm.kernel().gamma().into();
        json["a"] = svm.slope().into();
        json["dual_objective"] = svm.dual_objective().into();
        json["converged"] = svm.converged().into();
    }
    if let Some(confusion) = &trained.validation {
        json["cross_validation"] = confusion_as_json(confusion);
    }
    if let Some(unseen) = &trained.unseen_samples {
        let mut of_unseen = confusion_as_json(&unseen.confusion);
        of_unseen["n_samples"] = unseen.n_samples.into();
        of_unseen["n_unlearnable"] = unseen.n_unlearnable.into();
        of_unseen["tuned_for"] = unseen.is_tuned_for.into();
        json["unseen_samples"] = of_unseen;
    }
    json
}

fn confusion_as_json(confusion: &Confusion) -> Value {
    let counts = confusion.counts();
    json!({
        "n_rows": confusion.n_rows(),
        "accuracy": confusion.accuracy(),
        "macro_f1": confusion.macro_f1(),
        "recall": Vec::from_iter((0..counts.nrows()).map(|class| confusion.recall(class))),
        "confusion": Vec::from_iter(counts.outer_iter().map(|row| row.to_vec())),
    })
}

fn as_text(trained: &Trained) -> String {
    let (model, n_rows) = (&trained.model, trained.n_rows);
    let features = counted(model.schema().n_features(), "feature");
    let (n_classes, fitted) = (model.classes().len(), model.classifier().fitted());
    let classifier = match (fitted.svm(), fitted.network()) {
        (None, network) => format!(
            "network with {} hidden units",
            network.map_or(0, |network| network.n_hidden())
        ),
        (Some(svm), _) => {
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
    if let colleagues @ [_, ..] = &fitted.colleagues()[..] {
        text += &format!("\nin a committee with: {}", colleagues.join(", "));
    }
    if let Some(confusion) = &trained.validation {
        let sample = match confusion.n_rows() {
            n if n < n_rows => format!(" (on a sample of {n} rows)"),
            _ => String::new(),
        };
        text += &format!(
            "\ncross-validated accuracy: {:.3}{sample}{}\n\n{}",
            confusion.accuracy(),
            trained
                .unseen_samples
                .as_ref()
                .map_or(String::new(), on_unseen_samples),
            by_class(model.classes(), confusion)
        );
    }
    text
}

fn on_unseen_samples(unseen: &UnseenSamples) -> String {
    let mut remarks = vec![counted(unseen.n_samples, "sample")];
    if unseen.is_tuned_for {
        remarks.push("the settings were chosen for this".into());
    }
    if unseen.n_unlearnable > 0 {
        let rows = counted(unseen.n_unlearnable, "row");
        remarks.push(format!(
            "the classes of {rows} were in no sample that was learnt from"
        ));
    }
    let accuracy = unseen.confusion.accuracy();
    format!(
        "\naccuracy on unseen samples: {accuracy:.3} ({})",
        remarks.join("; ")
    )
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
