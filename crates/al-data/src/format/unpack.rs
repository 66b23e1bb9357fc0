//! Turns pipes, gzip and other encodings into a plain, seekable file of UTF-8.
//!
//! What has to be rewritten goes to an unnamed temporary file, so that memory stays flat.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::ops::Range;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::blocks::read_front;
use crate::error::{Fault, Result};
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
    if head(&file)?.starts_with(b"\x1f\x8b") {
        file = Spool::of(flate2::read::MultiGzDecoder::new(file), "gzip")?;
    }
    Ok(file)
}

/// The first bytes of `file`, which is left at its start.
pub(super) fn head(mut file: &File) -> Result<Vec<u8>> {
    let head = read_front(file, &(0..u64::MAX), 512)?;
    file.rewind()?;
    Ok(head)
}

/// `file` as UTF-8, and where its text lies.
pub(super) fn decode(mut file: File) -> Result<(File, Range<u64>)> {
    let (encoding, start) = match Encoding::for_bom(&head(&file)?) {
        Some((encoding, length)) => (encoding, length as u64),
        None => (guess_encoding(&file)?, 0),
    };
    if encoding != UTF_8 {
        file.rewind()?;
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding))
            .build(file);
        return checked_text(Spool::of(decoded, "text")?, 0);
    }
    checked_text(file, start)
}

fn checked_text(file: File, start: u64) -> Result<(File, Range<u64>)> {
    let head = head(&file)?;
    let n_controls = head
        .iter()
        .filter(|&&byte| byte < b' ' && !b"\t\n\r\x1b".contains(&byte))
        .count();
    if n_controls > 2 && n_controls * 20 > head.len() {
        return Err(Fault::new(format!(
            "this is not text, or is UTF-16 with no byte-order mark; {}",
            super::ACCEPTED
        )));
    }
    let end = file.metadata()?.len();
    Ok((file, start..end))
}

/// The detector is slow, so it sees only a stretch from where the text stops being ASCII.
fn guess_encoding(file: &File) -> Result<&'static Encoding> {
    const STRETCH: usize = 256 << 10;
    let mut reader = BufReader::with_capacity(STRETCH / 2, file);
    while !reader.fill_buf()?.is_empty() && reader.buffer().is_ascii() {
        reader.consume(reader.buffer().len());
    }
    let mut stretch = Vec::new();
    reader.take(STRETCH as u64).read_to_end(&mut stretch)?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&stretch, stretch.len() < STRETCH);
    // Without a Western leaning, a lone `µm` or `°C` is taken for Chinese.
    Ok(detector.guess(Some(b"fr"), Utf8Detection::Allow))
}
