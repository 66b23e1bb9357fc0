//! Finds the tables in a zip or a folder.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use walkdir::WalkDir;
use zip::ZipArchive;

use super::ACCEPTED;
use super::unpack::{self, Spool};
use crate::error::{Fault, Result, counted, listed};
use crate::limits::check_unpacked;
use crate::programs::is_export_table;

pub(super) const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

/// Files, by their paths from the top with `/` between the parts, in order. None is hidden.
pub(super) enum Bundle {
    Zip(ZipArchive<BufReader<File>>, IndexMap<String, usize>),
    Folder(IndexMap<String, PathBuf>),
}

/// The files of a bundle that hold data.
pub(super) enum Contents {
    Tables {
        names: Vec<String>,
        /// Which other files were passed over.
        note: Option<String>,
    },
    /// The `.npy` files of an `.npz`.
    Arrays(Vec<String>),
}

/// The files that reading `folder` as a table would read.
pub fn tables_in(folder: &Path) -> Vec<PathBuf> {
    let files = files_below(folder).unwrap_or_default();
    match Contents::among(&Vec::from_iter(files.keys())) {
        Some(Contents::Tables { names, .. } | Contents::Arrays(names)) => {
            names.iter().map(|name| files[name].clone()).collect()
        }
        None => Vec::new(),
    }
}

impl Bundle {
    pub fn of_folder(folder: &Path) -> Result<Self> {
        files_below(folder).map(Self::Folder)
    }

    /// `None` if `file` is no zip, or is a workbook.
    pub fn of_zip(file: &File) -> Result<Option<Self>> {
        let head = unpack::head(file)?;
        if !head.starts_with(ZIP_MAGIC) && !head.starts_with(b"PK\x05\x06") {
            return Ok(None);
        }
        let mut archive = ZipArchive::new(BufReader::new(file.try_clone()?)).map_err(damaged)?;
        let mut entries = IndexMap::new();
        for (index, name) in archive.file_names().enumerate() {
            entries.insert(name.map_err(damaged)?.replace('\\', "/"), index);
        }
        if entries.contains_key("content.xml") {
            return Err(Fault::new(format!(
                "this is an OpenDocument file; {ACCEPTED}"
            )));
        }
        if entries.keys().any(|name| name.starts_with("xl/")) {
            check_size(&mut archive, entries.into_values())?;
            return Ok(None);
        }
        entries.retain(|name, _| !name.ends_with('/') && !is_hidden(base_name(name)));
        entries.sort_keys();
        Ok(Some(Self::Zip(archive, entries)))
    }

    pub fn contents(&mut self) -> Result<Contents> {
        let names = match self {
            Self::Zip(_, entries) => Vec::from_iter(entries.keys()),
            Self::Folder(files) => Vec::from_iter(files.keys()),
        };
        let contents = Contents::among(&names).ok_or_else(|| {
            Fault::new(match listed(names.iter().map(|name| name.as_str())) {
                found if found.is_empty() => "it holds no files".to_owned(),
                found => format!("it holds no table, but only {found}"),
            })
        })?;
        if let Self::Zip(archive, entries) = self {
            let (Contents::Tables { names, .. } | Contents::Arrays(names)) = &contents;
            check_size(archive, names.iter().map(|name| entries[name]))?;
        }
        Ok(contents)
    }

    pub fn open(&mut self, name: &str) -> Result<File> {
        match self {
            Self::Zip(archive, entries) => {
                let entry = archive.by_index(entries[name]).map_err(damaged)?;
                unpack::without_gzip(Spool::of(entry, "zip")?)
            }
            Self::Folder(files) => unpack::open(&files[name]),
        }
    }
}

impl Contents {
    /// An export's tables, or else the files with the likeliest kind of ending that any has.
    fn among(names: &[&String]) -> Option<Self> {
        let those = |test: &dyn Fn(&str) -> bool| {
            let names = names.iter().filter(|name| test(base_name(name)));
            Some(Vec::from_iter(names.map(|&name| name.clone()))).filter(|it| !it.is_empty())
        };
        let ending_in = |endings: &str| {
            those(&|name| {
                let name = name.to_lowercase();
                let ending = name.trim_end_matches(".gz").rsplit_once('.');
                ending.is_some_and(|(_, ending)| endings.split(' ').any(|it| it == ending))
            })
        };
        if let Some(names) = those(&is_export_table) {
            // The other files are its images, which are looked for by the names in the tables.
            return Some(Self::Tables { names, note: None });
        }
        let tables = ending_in("csv tsv data pid xlsx parquet jsonl ndjson");
        if let (None, Some(arrays)) = (&tables, ending_in("npy")) {
            return Some(Self::Arrays(arrays));
        }
        let tables = tables.or_else(|| ending_in("txt"))?;
        let others = names
            .iter()
            .filter(|name| tables.binary_search(name).is_err());
        let note = (tables.len() < names.len()).then(|| {
            let count = counted(names.len() - tables.len(), "other file");
            format!(
                "passed over {count}: {}",
                listed(others.map(|it| it.as_str()))
            )
        });
        Some(Self::Tables {
            names: tables,
            note,
        })
    }
}

fn files_below(folder: &Path) -> Result<IndexMap<String, PathBuf>> {
    let walk = WalkDir::new(folder).min_depth(1).follow_links(true);
    let mut files = IndexMap::new();
    for entry in (walk.into_iter()).filter_entry(|it| !is_hidden(&it.file_name().to_string_lossy()))
    {
        let path = match entry {
            Ok(entry) if entry.file_type().is_file() => entry.into_path(),
            Ok(_) => continue,
            // Whatever a link back up the tree leads to is listed anyway.
            Err(error) if error.loop_ancestor().is_some() => continue,
            // A dangling link counts as a file, which fails only if it is needed.
            Err(error) => match error.path().filter(|path| !path.exists()) {
                Some(link) => link.to_owned(),
                None => return Err(Fault::new(error.to_string())),
            },
        };
        let below = path
            .strip_prefix(folder)
            .expect("the walk stays below its root");
        let parts = Vec::from_iter(below.iter().map(|part| part.to_string_lossy()));
        let name = parts.join("/");
        files.insert(name, path);
    }
    files.sort_keys();
    Ok(files)
}

/// `zip` fails on an entry that outgrows its declared size, so the sizes can be trusted.
fn check_size(
    archive: &mut ZipArchive<BufReader<File>>,
    entries: impl Iterator<Item = usize>,
) -> Result<()> {
    let mut declared = 0;
    for index in entries {
        declared += u128::from(archive.by_index_raw(index).map_err(damaged)?.size());
    }
    Ok(check_unpacked(declared)?)
}

/// macOS adds a `._` twin of every file, and Excel a `~$` twin of one that is open.
fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name.starts_with("~$")
}

fn base_name(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

fn damaged(cause: zip::result::ZipError) -> Fault {
    Fault::damaged("zip or xlsx", cause)
}
