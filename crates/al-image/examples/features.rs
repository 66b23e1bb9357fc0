//! Writes the features of a folder's images as tab-separated text:
//! `cargo run --release -p al-image -F embedding --example features -- FOLDER [sipper|shape|full|fine]`.

use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::time::Instant;

use al_image::{Extractor, FeatureSet, Image, ImageFolder};

fn run() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let folder = ImageFolder::scan(args.next().ok_or("name a folder of images")?)?;
    let set = args
        .next()
        .map_or(Ok(FeatureSet::default()), |name| name.parse())?;

    let start = Instant::now();
    let features = Extractor::new(set)?.extract_all(folder.files(), Image::open)?;
    eprintln!("{} images in {:.3?}", features.nrows(), start.elapsed());

    let mut out = BufWriter::new(io::stdout().lock());
    writeln!(out, "id\t{}", set.names().join("\t"))?;
    for (file, row) in folder.files().iter().zip(features.rows()) {
        write!(out, "{:?}", file.id)?;
        row.iter().try_for_each(|value| write!(out, "\t{value}"))?;
        writeln!(out)?;
    }
    Ok(out.flush()?)
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
