//! Turns pipes, gzip and other encodings into a plain, seekable file of UTF-8.
//!
//! What has to be rewritten goes to an unnamed temporary file, so that memory stays flat.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::ops::Range;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::blocks::read_front;
use crate::Remedy;
use crate::error::{Fault, Result, quoted};
use crate::limits::check_unpacked;

/// A temporary file that refuses to grow past the limit on unpacked size.
pub(super) struct Spool {
    file: BufWriter<File>,
    pub len: u64,
}

impl Spool {
    pub fn new() -> Result<Self> {
        let file = tempfile::tempfile().map_err(|cause| {
            Fault::new(format!(
                "cannot make a temporary file to unpack it in ({cause})"
            ))
        })?;
        Ok(Self {
            file: BufWriter::with_capacity(1 << 16, file),
            len: 0,
        })
    }

    /// All that `reader` gives. `kind` names the format if it is damaged.
    pub fn of(mut reader: impl Read, kind: &str) -> Result<File> {
        let mut spool = Self::new()?;
        io::copy(&mut reader, &mut spool).map_err(|cause| match cause.kind() {
            io::ErrorKind::FileTooLarge | io::ErrorKind::StorageFull => cause.into(),
            _ => Fault::damaged(kind, cause),
        })?;
        spool.finish()
    }

    pub fn finish(self) -> Result<File> {
        let mut file = self
            .file
            .into_inner()
            .map_err(io::IntoInnerError::into_error)?;
        file.rewind()?;
        Ok(file)
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        check_unpacked(u128::from(self.len) + bytes.len() as u128)?;
        self.file.write_all(bytes)?;
        self.len += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// The file at `path`, seekable and without its gzip wrapping.
pub(super) fn open(path: &Path) -> Result<File> {
    if path.is_dir() {
        return Err(Fault::new("this is a folder, but a table is needed"));
    }
    let mut file = File::open(path)?;
    if !file.metadata()?.is_file() {
        file = Spool::of(file, "piped")?;
    }
    without_gzip(file)
}

pub(super) fn without_gzip(file: File) -> Result<File> {
    match head(&file)?.starts_with(b"\x1f\x8b") {
        true => Spool::of(flate2::read::MultiGzDecoder::new(file), "gzip"),
        false => Ok(file),
    }
}

/// The first bytes of `file`, which is left at its start.
pub(super) fn head(mut file: &File) -> Result<Vec<u8>> {
    let head = read_front(file, &(0..u64::MAX), 512)?;
    file.rewind()?;
    Ok(head)
}

/// `file` as UTF-8, and where its text lies. A byte-order mark overrules the encoding called `name`.
pub(super) fn decode(mut file: File, name: Option<&str>) -> Result<(File, Range<u64>)> {
    let name = name.unwrap_or(UTF_8.name());
    let given = Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
        Fault::new(format!("{} is not the name of an encoding", quoted(name)))
            .with_remedy(Remedy::SetEncoding)
    })?;
    let (encoding, mut start) = Encoding::for_bom(&head(&file)?).unwrap_or((given, 0));
    if encoding != UTF_8 {
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding))
            .build(file);
        (file, start) = (Spool::of(decoded, "text")?, 0);
    }
    let end = file.metadata()?.len();
    Ok((file, start as u64..end))
}
