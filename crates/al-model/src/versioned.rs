//! JSON files that say what they are, and in which version.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A kind of file.
pub(crate) struct Format {
    /// The value of its `format` field.
    pub name: &'static str,
    /// The version that this release writes. Earlier ones must parse as the same type.
    pub version: u64,
    /// What to do about a damaged one.
    pub remedy: &'static str,
}

#[derive(Serialize)]
struct Tagged<'a, T> {
    format: &'static str,
    version: u64,
    #[serde(flatten)]
    body: &'a T,
}

#[derive(Deserialize)]
struct Tag {
    format: Option<String>,
    version: Option<u64>,
}

impl Format {
    /// `body` with the format's name and version in front.
    pub fn tagged(&self, body: &impl Serialize) -> impl Serialize {
        Tagged {
            format: self.name,
            version: self.version,
            body,
        }
    }

    /// Parses the `bytes` of the file at `path`. The version is read first and by itself, so that a
    /// newer file is never taken for a damaged one.
    pub fn parse<'a, T: Deserialize<'a>>(&self, path: &Path, bytes: &'a [u8]) -> Result<T> {
        let Self { name, version, .. } = *self;
        let foreign = || Error::in_file(path, format!("this is not an `{name}` file"));
        let unreadable = |cause: serde_json::Error| match cause.is_eof() {
            true => self.damaged(path, "it is truncated"),
            false => self.damaged(path, cause),
        };
        if bytes.trim_ascii().first().is_some_and(|&byte| byte != b'{') {
            return Err(foreign());
        }
        let tag: Tag = serde_json::from_slice(bytes).map_err(unreadable)?;
        match tag.version {
            _ if tag.format.as_deref() != Some(name) => Err(foreign()),
            Some(found) if (1..=version).contains(&found) => {
                serde_json::from_slice(bytes).map_err(unreadable)
            }
            Some(found) if found > version => Err(Error::in_file(
                path,
                format!(
                    "this file has format version {found}, from a newer al, but this one reads up to version {version}; update al"
                ),
            )),
            _ => Err(self.damaged(path, "it has no known version")),
        }
    }

    pub fn damaged(&self, path: &Path, cause: impl ToString) -> Error {
        let Self { name, remedy, .. } = self;
        // A parser's complaint may quote the file at any length.
        let cause = cause.to_string();
        let cause = cause.chars().filter(|letter| !letter.is_control());
        let cause: String = cause.take(200).collect();
        let problem = format!("this `{name}` file is damaged ({cause}); {remedy}");
        Error::in_file(path, problem)
    }
}

/// The whole file, or an error that names it.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|cause| Error::in_file(path, cause))
}
