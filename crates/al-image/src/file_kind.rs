//! Saying what a file is, when it is not an image that can be read.

use std::path::Path;

use file_format::FileFormat;

/// Files that have no signature, or one that passes for TIFF's, by their extensions.
const BY_EXTENSION: [(&[&str], &str); 6] = [
    (&["roi"], "raw IFCB images, or an ImageJ region"),
    (&["adc"], "an IFCB sample's table of triggers"),
    (
        &[
            "arw", "cr2", "cr3", "dng", "nef", "orf", "pef", "raf", "rw2",
        ],
        "camera RAW",
    ),
    (&["czi", "lsm"], "Zeiss microscope image"),
    (&["lif"], "Leica microscope image"),
    (&["nd2"], "Nikon microscope image"),
];

/// What the file at `path` is, such as `PDF, Portable Document Format`, if its extension or its
/// first bytes tell. Text has no such name.
pub fn file_kind(path: &Path) -> Option<String> {
    let extension = path.extension().unwrap_or_default();
    let is_ours = |known: &&str| extension.eq_ignore_ascii_case(known);
    match (BY_EXTENSION.iter()).find(|(extensions, _)| extensions.iter().any(is_ours)) {
        Some(&(_, kind)) => Some(kind.to_owned()),
        // Opening a pipe would wait for ever.
        None if !path.is_file() => None,
        None => name(FileFormat::from_file(path).ok()?),
    }
}

/// What a file that begins with `bytes` is.
pub(crate) fn kind_of_bytes(bytes: &[u8]) -> Option<String> {
    name(FileFormat::from_bytes(bytes))
}

fn name(format: FileFormat) -> Option<String> {
    match (format, format.short_name()) {
        (FileFormat::ArbitraryBinaryData | FileFormat::Empty, _) => None,
        (_, Some(short)) if short != format.name() => Some(format!("{short}, {}", format.name())),
        _ => Some(format.name().to_owned()),
    }
}
