//! `cargo xtask fetch`.

use anyhow::ensure;

use super::manifest::{self, Supply};
use super::store::Store;

/// Which data sets to fetch.
#[derive(clap::Args)]
pub struct Args {
    /// Names from datasets/manifest.toml [default: the small ones, which leaves out `plankton`]
    #[arg(value_name = "NAME", value_parser = names())]
    names: Vec<String>,
}

fn names() -> Vec<&'static str> {
    manifest::all()
        .iter()
        .map(|dataset| dataset.name.as_str())
        .collect()
}

/// Fetches each data set that it can, and fails at the end if any is missing.
pub fn run(args: &Args) -> anyhow::Result<()> {
    let store = Store::from_environment();
    let wanted = manifest::all()
        .iter()
        .filter(|dataset| match args.names.as_slice() {
            [] => matches!(dataset.supply, Supply::Committed | Supply::OnDemand),
            names => names.contains(&dataset.name),
        });
    let mut missing = Vec::new();
    for dataset in wanted {
        match store.fetch(dataset) {
            Ok(path) => println!(
                "{}: {} ({}; licence: {})",
                dataset.name,
                path.display(),
                dataset.credit,
                dataset.licence
            ),
            Err(error) => {
                eprintln!("{error}");
                missing.push(error.name);
            }
        }
    }
    if args.names.is_empty() {
        eprintln!(
            "The large plankton archive is fetched only by name: `cargo xtask fetch plankton`"
        );
    }
    ensure!(missing.is_empty(), "could not fetch {}", missing.join(", "));
    Ok(())
}
