//! `al cluster` and `al select`

use std::path::PathBuf;

use al_data::{CsvWriter, Label, counted};
use al_model::{Initial, Scale, SelectOptions};
use anyhow::Result;
use fcm::{FcmParams, Partition, Stop};
use serde_json::{Value, json};

use crate::args::{DataArgs, count, positive};
use crate::console::Console;

/// Group rows or images by fuzzy c-means, and print their memberships as CSV
#[derive(clap::Args)]
#[command(after_help = "Example:\n  al cluster particles.csv -k 5 > clusters.csv")]
pub struct Args {
    /// A table or a folder of images
    data: PathBuf,

    /// The number of clusters
    #[arg(short = 'k', long, value_name = "K", value_parser = count())]
    clusters: usize,

    /// The fuzziness m, which is lowered if the clusters run together
    #[arg(short = 'm', long, value_name = "M", value_parser = fuzziness)]
    #[arg(default_value_t = FcmParams::default().fuzziness)]
    fuzziness: f64,

    /// How to bring the features to a common range
    #[arg(long, default_value = "auto")]
    scale: Scale,

    #[command(flatten)]
    input: DataArgs,
}

/// Choose the first rows or images to label, and print their ids as CSV
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  al select images/ -n 20
  al select particles.csv -n 12 --method hybrid -k 4 > to-label.csv")]
pub struct SelectArgs {
    /// A table or a folder of images; any labels play no part
    data: PathBuf,

    /// How many to choose
    #[arg(short, value_parser = count())]
    n: usize,

    /// How to choose them
    #[arg(long, value_name = "M", default_value = "auto")]
    method: Initial,

    /// Clusters [default: N for center, half of N for border and hybrid; up to 200]
    #[arg(short = 'k', long, value_name = "K", value_parser = count())]
    clusters: Option<usize>,

    /// How to bring the features to a common range
    #[arg(long, default_value = "auto")]
    scale: Scale,

    #[command(flatten)]
    input: DataArgs,
}

pub fn run(args: Args, seed: u64, console: &Console) -> Result<()> {
    let data = console.open(&args.data, &args.input.options(Label::IfPresent))?;
    let params = FcmParams {
        n_clusters: args.clusters,
        fuzziness: args.fuzziness,
        ..FcmParams::default()
    };
    console.show_busy("clustering");
    let partition = data.cluster(&params, args.scale, seed)?;
    let mut json = describe(&partition, args.fuzziness, console);

    let (ids, memberships) = (&data.table.ids, partition.memberships());
    let clusters = partition.clusters();
    if console.wants_json() {
        json["ids"] = ids.iter().collect();
        json["clusters"] = clusters.iter().map(|cluster| cluster + 1).collect();
        return console.print(json);
    }
    let header = ["id", "cluster", "membership"].map(String::from);
    let of_clusters = (1..=args.clusters).map(|number| format!("u_{number}"));
    let mut csv = CsvWriter::new(console.stdout(), header.into_iter().chain(of_clusters))?;
    csv.write_rows(ids.len(), |at, row| {
        row.text(ids.get(at))
            .number_f64((clusters[at] + 1) as f64)
            .number(memberships[[at, clusters[at]]])
            .numbers(memberships.row(at))
    })?;
    csv.finish()?;
    Ok(())
}

pub fn select(args: SelectArgs, seed: u64, console: &Console) -> Result<()> {
    let data = console.open(&args.data, &args.input.options(Label::IfPresent))?;
    let options = SelectOptions {
        method: args.method,
        n_clusters: args.clusters,
        scale: args.scale,
    };
    console.show_busy("choosing");
    let selection = data.select(args.n, &options, seed)?;
    let mut json = match &selection.partition {
        Some(partition) => describe(partition, FcmParams::default().fuzziness, console),
        None => json!({}),
    };

    let (ids, rows) = (&data.table.ids, &selection.rows);
    if rows.len() < args.n {
        let n_rows = rows.len();
        console.note(format_args!(
            "there are only {n_rows} rows, so all are chosen"
        ));
    }
    if data.table.check_unique_ids().is_err() {
        console.note("some ids are empty or repeated, so go by the column `row`");
    }
    if console.wants_json() {
        json["ids"] = rows.iter().map(|&row| ids.get(row)).collect();
        json["rows"] = rows.iter().map(|row| row + 1).collect();
        return console.print(json);
    }
    let mut csv = CsvWriter::new(console.stdout(), ["id", "row"])?;
    csv.write_rows(rows.len(), |at, row| {
        row.text(ids.get(rows[at]))
            .number_f64((rows[at] + 1) as f64)
    })?;
    csv.finish()?;
    Ok(())
}

/// Says how well the rows fall into clusters, and gives the same as JSON.
fn describe(partition: &Partition, asked_fuzziness: f64, console: &Console) -> Value {
    let (n_clusters, m) = (partition.centres().nrows(), partition.fuzziness());
    let coefficient = partition.partition_coefficient();
    if m < asked_fuzziness {
        console.note(format_args!(
            "lowered m from {asked_fuzziness} to {m}, because clusters ran together"
        ));
    }
    let converged = partition.stop() == Stop::Converged;
    console.note(format_args!(
        "{}, partition coefficient {coefficient:.3} (1 is crisp, {:.3} is no structure){}",
        counted(n_clusters, "cluster"),
        1.0 / n_clusters as f64,
        if converged {
            ""
        } else {
            "; stopped at the iteration cap"
        }
    ));
    json!({
        "n_rows": partition.memberships().nrows(),
        "n_clusters": n_clusters,
        "partition_coefficient": coefficient,
        "m": m,
        "n_iterations": partition.n_iterations(),
        "converged": converged,
    })
}

fn fuzziness(text: &str) -> Result<f64, &'static str> {
    let m = positive(text).ok().filter(|&m| m > 1.0 && m <= 10.0);
    m.ok_or("it must be above 1 and at most 10")
}
