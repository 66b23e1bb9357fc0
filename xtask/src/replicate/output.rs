//! Where results go: the output folder, and the terminal.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use al_plot::Plot;
use anyhow::Context;

/// The folder of the report.
pub struct Output {
    folder: PathBuf,
}

impl Output {
    /// Makes the folder if need be.
    pub fn create(folder: &Path) -> anyhow::Result<Self> {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot make the folder {}", folder.display()))?;
        Ok(Self {
            folder: folder.into(),
        })
    }

    /// Replaces the file `name` in one step, and returns its path.
    pub fn write(&self, name: &str, text: &str) -> anyhow::Result<PathBuf> {
        let path = self.folder.join(name);
        // A plain `File` gets the usual permissions, where a temporary file's are private.
        let builder = tempfile::Builder::new();
        let written = builder
            .make_in(&self.folder, |path| fs::File::create_new(path))
            .and_then(|mut file| {
                file.write_all(text.as_bytes())?;
                Ok(file.persist(&path)?)
            });
        written.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// Writes `plot` as `name.svg`, and returns the Markdown that shows it.
    pub fn plot(&self, name: &str, plot: &Plot) -> anyhow::Result<String> {
        self.write(&format!("{name}.svg"), &plot.to_svg()?)?;
        Ok(format!("![{}]({name}.svg)", plot.title))
    }
}

/// Prints `text`, and takes no offence if the reader has left.
pub fn print(text: &str) -> anyhow::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => Ok(outcome?),
    }
}
