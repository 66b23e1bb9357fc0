//! A file that appears complete or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::Error;
use crate::error::{Fault, Result};

/// An output that replaces the file at its path on [`commit`](Self::commit). If it is dropped
/// first, whatever was there stays as it was.
///
/// Create it before a long computation, so that a bad path fails early.
#[derive(Debug)]
#[must_use = "nothing is written until `commit` is called"]
pub struct OutputFile {
    writer: BufWriter<File>,
    path: PathBuf,
    /// The temporary file and the one it replaces. Devices and pipes are written directly.
    rename: Option<(TempPath, PathBuf)>,
}

impl OutputFile {
    /// Starts writing to `path`, unless that is one of `inputs` by any name or link. A symbolic
    /// link stays, and its target is replaced.
    pub fn create(
        path: impl AsRef<Path>,
        inputs: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Result<Self, Error> {
        let path = path.as_ref();
        let is_file = |path: &Path| fs::metadata(path).is_ok_and(|found| found.is_file());
        // Only regular files are compared, since comparing opens them and a pipe would block.
        let is_output =
            |input: &Path| is_file(input) && same_file::is_same_file(input, path).unwrap_or(false);
        if is_file(path)
            && let Some(input) = inputs.into_iter().find(|input| is_output(input.as_ref()))
        {
            let problem = format!(
                "writing here would overwrite the input {}; choose another output",
                input.as_ref().display()
            );
            return Err(Fault::new(problem).in_file(path));
        }
        Self::open(path).map_err(|fault| fault.in_file(path))
    }

    fn open(path: &Path) -> Result<Self> {
        let existing = fs::metadata(path).ok();
        let (file, rename) = match &existing {
            Some(found) if found.is_dir() => {
                return Err(Fault::new("this is a folder, but a file's name is needed"));
            }
            // `/dev/stdout` may lead to a regular file that the shell has open.
            Some(found)
                if !found.is_file()
                    || path.starts_with("/dev/fd")
                    || path.parent() == Some("/dev".as_ref()) =>
            {
                (
                    File::options()
                        .append(true)
                        .open(path)
                        .map_err(cannot_write)?,
                    None,
                )
            }
            Some(found) if found.permissions().readonly() => {
                return Err(Fault::new("the file is read-only; choose another output"));
            }
            _ => {
                let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
                let folder = target.parent().filter(|folder| folder.is_dir());
                let folder = folder
                    .ok_or_else(|| Fault::new("its folder does not exist; create that first"))?;
                // Unlike a plain temporary file, this gets the permissions of any new file.
                let temporary = tempfile::Builder::new()
                    .prefix(".al-")
                    .make_in(folder, |path| File::create_new(path));
                let (file, temporary) = temporary.map_err(cannot_write)?.into_parts();
                if let Some(found) = existing {
                    file.set_permissions(found.permissions())
                        .map_err(cannot_write)?;
                }
                (file, Some((temporary, target)))
            }
        };
        Ok(Self {
            writer: BufWriter::with_capacity(1 << 16, file),
            path: path.to_owned(),
            rename,
        })
    }

    /// Puts what was written on the disk, and then in place.
    pub fn commit(self) -> Result<(), Error> {
        let Self {
            writer,
            path,
            rename,
        } = self;
        let finish = || {
            let file = writer.into_inner()?;
            let Some((temporary, target)) = rename else {
                return Ok(());
            };
            file.sync_all()?;
            drop(file);
            Ok(temporary.persist(target)?)
        };
        finish().map_err(|cause| cannot_write(cause).in_file(&path))
    }

    /// Names the file in an error, since `io::Write` would not.
    fn named(&self, cause: io::Error) -> io::Error {
        io::Error::new(cause.kind(), cannot_write(cause).in_file(&self.path))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).map_err(|cause| self.named(cause))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|cause| self.named(cause))
    }
}

fn cannot_write(cause: io::Error) -> Fault {
    Fault::new(format!("cannot write it ({cause})"))
}
