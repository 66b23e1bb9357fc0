//! Where results go: the output folder, and the terminal.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use al_data::OutputFile;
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
        let mut file = OutputFile::create(&path, None::<&Path>)?;
        file.write_all(text.as_bytes())?;
        file.commit()?;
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
