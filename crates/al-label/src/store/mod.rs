//! The project file: an SQLite database with a log that only grows, and tables of objects and
//! samples. It has SQLite's rollback journal, so it is one file whenever no write is under way.

mod event;
mod format1;
mod tables;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use file_id::{FileId, get_file_id};
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};
use tempfile::TempPath;

pub(crate) use event::{
    ClassEdit, ClassList, Desk, EntryId, Event, Inheritance, Judgement, Layout, Measures, NewClass,
    Object, ObjectId, Origin, Settings,
};
pub(crate) use tables::{Contents, Record};

use crate::pool::{folder_of, with_suffix};
use crate::{Error, Result};

/// "alab", by which SQLite's header says whose file this is.
const APPLICATION_ID: i32 = 0x616c_6162;
const FORMAT: i32 = 2;
/// How long to wait for another process to finish its write.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub(crate) struct Store {
    connection: Connection,
    path: PathBuf,
    /// The file that was at `path` when the connection was made.
    file: FileId,
}

/// One view of the file, which no other process's write can change.
pub(crate) struct Access<'a> {
    transaction: Transaction<'a>,
    path: &'a Path,
}

impl Store {
    /// Makes a file with `contents`, which appears whole or not at all.
    pub fn create(path: &Path, contents: &Contents) -> Result<()> {
        let draft = draft(path)?;
        let write = || {
            let mut connection = connect(&draft)?;
            let transaction = connection.transaction()?;
            tables::create(&transaction)?;
            tables::append(&transaction, EntryId(0), contents)?;
            transaction.commit()
        };
        write().map_err(storage(path))?;
        if !path.exists() {
            // SQLite would apply what an earlier project of this name left behind to the new one.
            for suffix in ["-journal", "-wal", "-shm"] {
                _ = fs::remove_file(with_suffix(path, suffix));
            }
        }
        (draft.persist_noclobber(path)).map_err(|failure| Error::io(path.display())(failure.error))
    }

    /// Opens a project of any format. One of format 1 is migrated, and the note says so.
    pub fn open(path: &Path) -> Result<(Self, Option<String>)> {
        let (mut store, format) = Self::connect(path)?;
        let note = match format {
            FORMAT => None,
            _ => format1::migrate(&mut store)?,
        };
        Ok((store, note))
    }

    /// Writes the project at `path` to a new file, as it is at one moment and in its own format.
    pub fn copy(path: &Path, target: &Path) -> Result<()> {
        let connection = Self::connect(path)?.0.connection;
        let copied = connection.execute("VACUUM INTO ?1", [target.to_string_lossy()]);
        copied.map(drop).map_err(storage(path))
    }

    /// Whether the file at `path` is a project, of any format and in any state.
    pub fn is_at(path: &Path) -> bool {
        matches!(
            Self::connect(path),
            Ok(_) | Err(Error::Newer { .. } | Error::Damaged { .. })
        )
    }

    fn connect(path: &Path) -> Result<(Self, i32)> {
        if !path.exists() {
            return Err(Error::NoProject(path.into()));
        } else if !path.is_file() {
            return Err(Error::NotAProject(path.into()));
        }
        let store = Self {
            file: get_file_id(path).map_err(Error::io(path.display()))?,
            connection: connect(path).map_err(storage(path))?,
            path: path.into(),
        };
        match header(&store.connection).map_err(storage(path))? {
            (APPLICATION_ID, format @ 1..=FORMAT) => Ok((store, format)),
            (APPLICATION_ID, found) if found > FORMAT => Err(Error::Newer {
                path: path.into(),
                found,
                supported: FORMAT,
            }),
            _ => Err(Error::NotAProject(path.into())),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Turns to the file that is at the path now. A sync client replaces a file by renaming a copy
    /// over it, and what is then written to the old one is lost.
    pub fn follow_path(&mut self) -> Result<()> {
        match get_file_id(&self.path) {
            Ok(file) if file == self.file => {}
            Ok(_) => *self = Self::open(&self.path)?.0,
            Err(_) => return Err(Error::Vanished(self.path.clone())),
        }
        Ok(())
    }

    pub fn reading(&self) -> Result<Access<'_>> {
        self.begin(TransactionBehavior::Deferred)
    }

    /// Waits for other writers, so that what is read next is still the latest when appending.
    pub fn writing(&self) -> Result<Access<'_>> {
        self.begin(TransactionBehavior::Immediate)
    }

    fn begin(&self, behavior: TransactionBehavior) -> Result<Access<'_>> {
        let transaction = Transaction::new_unchecked(&self.connection, behavior);
        Ok(Access {
            transaction: transaction.map_err(storage(&self.path))?,
            path: &self.path,
        })
    }
}

impl Access<'_> {
    pub fn record(&self, entry: EntryId) -> Result<Option<Record>> {
        tables::record(&self.transaction, entry).map_err(storage(self.path))
    }

    /// The entries after `known`, and the objects that they changed.
    pub fn since(&self, known: EntryId) -> Result<Contents> {
        let numbered = tables::records(&self.transaction, known).map_err(storage(self.path))?;
        let mut contents = Contents::default();
        for ((entry, record), expected) in numbered.into_iter().zip(known.0 + 1..) {
            if entry != EntryId(expected) {
                return Err(Error::damaged_at(self.path, expected, "it is missing"));
            }
            contents.records.push(record);
        }
        if contents.records.iter().any(Record::changes_objects) {
            contents.objects =
                tables::objects(&self.transaction, known).map_err(storage(self.path))?;
        }
        Ok(contents)
    }

    /// Returns once all of `contents` is on the disk after the entry `last`, or fails with none of
    /// it there.
    pub fn append(self, last: EntryId, contents: &Contents) -> Result<()> {
        let appended = tables::append(&self.transaction, last, contents);
        (appended.and_then(|()| self.transaction.commit())).map_err(storage(self.path))
    }
}

/// A name beside `project` that no file has: `PROJECT.suffix`, or that with a number.
pub(crate) fn free_name(project: &Path, suffix: &str) -> PathBuf {
    let numbered = (2..).map(|number| format!(".{suffix}-{number}"));
    let suffixes = std::iter::once(format!(".{suffix}")).chain(numbered);
    let mut paths = suffixes.map(|suffix| with_suffix(project, &suffix));
    paths.find(|path| !path.exists()).expect("names never end")
}

/// An empty file beside `path`, which is deleted unless it is given a name.
fn draft(path: &Path) -> Result<TempPath> {
    let draft = tempfile::Builder::new()
        .prefix(".al-")
        .make_in(folder_of(path)?, |path| File::create_new(path))
        .map_err(|error| Error::io(path.display())(error.kind().into()))?;
    Ok(draft.into_temp_path())
}

fn connect(file: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    // SQLite gives bare names such as `:memory:` and `file:x` other meanings.
    let connection = Connection::open_with_flags(Path::new(".").join(file), flags)?;
    connection.busy_timeout(PATIENCE)?;
    // Only EXTRA waits until the journal's deletion, which is the commit, is on the disk, and
    // `fullfsync` is what flushes a disk on macOS.
    connection.execute_batch("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON;")?;
    Ok(connection)
}

/// The file's application id and format.
fn header(connection: &Connection) -> rusqlite::Result<(i32, i32)> {
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get(0));
    Ok((pragma("application_id")?, pragma("user_version")?))
}

fn storage(path: &Path) -> impl Fn(rusqlite::Error) -> Error {
    move |cause| {
        let problem = match cause.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => return Error::NotAProject(path.into()),
            Some(ErrorCode::DiskFull) => "the disk is full".to_owned(),
            Some(ErrorCode::SystemIoFailure) => "the disk failed, or has no room left".to_owned(),
            Some(ErrorCode::DatabaseBusy) => "another program keeps the project locked".to_owned(),
            Some(ErrorCode::ReadOnly) => "the project or its folder is read-only".to_owned(),
            // The statements are fixed, so one that does not fit has met a missing table or a value
            // of the wrong type.
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::Unknown) | None => {
                tracing::debug!("{}: {cause}", path.display());
                return Error::damaged(path, "it is cut short, or part of it was overwritten");
            }
            _ => cause.to_string(),
        };
        Error::Storage {
            path: path.into(),
            problem,
        }
    }
}
