//! A file that appears complete or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::error::{Fault, Result};

/// An output that replaces the file at its path on [`commit`](Self::commit). If it is dropped
/// first, or the process is killed, whatever was there stays as it was.
///
/// Create it before a long computation, so that a bad path fails early.
#[derive(Debug)]
#[must_use = "nothing is written until `commit` is called"]
pub struct OutputFile {
    writer: BufWriter<File>,
    path: PathBuf,
    /// The file to replace. Devices and pipes have none, and are written directly.
    target: Option<PathBuf>,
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
        // `/dev/stdout` may lead to a regular file that the shell has open.
        let is_device = path.starts_with("/dev/fd") || path.parent() == Some("/dev".as_ref());
        let (file, target) = match fs::metadata(path) {
            Ok(found) if found.is_dir() => {
                return Err(Fault::new("this is a folder, but a file's name is needed"));
            }
            Ok(found) if !found.is_file() || is_device => {
                (File::options().append(true).open(path), None)
            }
            Ok(found) if found.permissions().readonly() => {
                return Err(Fault::new("the file is read-only; choose another output"));
            }
            _ => {
                let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
                let Some(folder) = target.parent().filter(|folder| folder.is_dir()) else {
                    return Err(Fault::new("its folder does not exist; create that first"));
                };
                // The system removes a file that has no name, however the process ends.
                (tempfile::tempfile_in(folder), Some(target))
            }
        };
        Ok(Self {
            writer: BufWriter::with_capacity(1 << 16, file.map_err(cannot_write)?),
            path: path.to_owned(),
            target,
        })
    }

    /// Puts what was written on the disk, and then in place.
    pub fn commit(self) -> Result<(), Error> {
        let file = self.writer.into_inner().map_err(io::Error::from);
        file.and_then(|file| self.target.map_or(Ok(()), |target| replace(&target, file)))
            .map_err(|cause| cannot_write(cause).in_file(&self.path))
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

/// Only a file with a name can be renamed, so `contents` are first copied to one.
fn replace(target: &Path, mut contents: File) -> io::Result<()> {
    let folder = target.parent().expect("it was checked to lie in a folder");
    // Unlike a plain temporary file, this gets the permissions of any new file.
    let mut copy = tempfile::Builder::new()
        .prefix(".al-")
        .make_in(folder, |path| File::create_new(path))?;
    if let Ok(old) = fs::metadata(target) {
        copy.as_file().set_permissions(old.permissions())?;
    }
    contents.rewind()?;
    io::copy(&mut contents, copy.as_file_mut())?;
    copy.as_file().sync_all()?;
    Ok(copy.into_temp_path().persist(target)?)
}

fn cannot_write(cause: io::Error) -> Fault {
    Fault::new(format!("cannot write it ({cause})"))
}
