//! The SQLite file: one table of events, which only ever grows.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};

use super::event::Event;
use crate::pool::{folder_of, with_suffix};
use crate::{Error, Result};

/// "alab", by which SQLite's header says whose file this is.
const APPLICATION_ID: i32 = 0x616c_6162;
const FORMAT: i32 = 1;
/// How long to wait for another process to finish its write.
const PATIENCE: Duration = Duration::from_secs(30);

const SCHEMA: &str = "
CREATE TABLE log (
    entry INTEGER PRIMARY KEY,
    time  TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
    event TEXT NOT NULL
) STRICT;
CREATE TRIGGER no_update BEFORE UPDATE ON log BEGIN SELECT RAISE(ABORT, 'the log only grows'); END;
CREATE TRIGGER no_delete BEFORE DELETE ON log BEGIN SELECT RAISE(ABORT, 'the log only grows'); END;
";

#[derive(Debug)]
pub(super) struct Log {
    connection: Connection,
    path: PathBuf,
}

/// How the file is kept. At rest it has a rollback journal, so that it is one file, which can be
/// copied, and read from a full or read-only disk. That waits for the disk five times a commit.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Upkeep {
    /// Change to a write-ahead log beside the file, which waits once. Its readers share memory, so
    /// this is not done where another computer may have the file open.
    Hasten,
    /// Move what is in that log into the file.
    Gather,
    /// Change back.
    Rest,
}

/// The right to append, which one process holds at a time.
pub(super) struct Writer<'a> {
    transaction: Transaction<'a>,
    log: &'a Log,
}

impl Log {
    /// Makes a log that begins with `events`. The file appears whole or not at all.
    pub fn create(path: &Path, events: &[Event]) -> Result<Self> {
        let draft = tempfile::Builder::new()
            .prefix(".al-")
            .make_in(folder_of(path)?, |path| File::create_new(path))
            .map_err(|error| Error::io(path.display())(error.kind().into()))?
            .into_temp_path();
        let log = Self::connect(&draft, path)?;
        let writer = log.writer()?;
        let header =
            format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};");
        log.named(log.connection.execute_batch(&(header + SCHEMA)))?;
        writer.append(events)?;
        drop(log);
        if !path.exists() {
            // SQLite would apply what an earlier project of this name left behind to the new one.
            for suffix in ["-journal", "-wal", "-shm"] {
                _ = fs::remove_file(with_suffix(path, suffix));
            }
        }
        (draft.persist_noclobber(path))
            .map_err(|failure| Error::io(path.display())(failure.error))?;
        Self::open(path)
    }

    pub fn open(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Err(Error::NoProject(path.into()));
        } else if !path.is_file() {
            return Err(Error::NotAProject(path.into()));
        }
        let log = Self::connect(path, path)?;
        let pragma = |name| {
            log.named(
                log.connection
                    .pragma_query_value(None, name, |row| row.get(0)),
            )
        };
        match (pragma("application_id")?, pragma("user_version")?) {
            (APPLICATION_ID, FORMAT) => {
                // A server that was killed leaves its write-ahead log, and one that runs keeps it.
                log.keep(Upkeep::Rest);
                Ok(log)
            }
            (APPLICATION_ID, found) if found > FORMAT => Err(Error::Newer {
                path: path.into(),
                found,
                supported: FORMAT,
            }),
            _ => Err(Error::NotAProject(path.into())),
        }
    }

    /// Opens `file`, which errors call `path`.
    fn connect(file: &Path, path: &Path) -> Result<Self> {
        // SQLite gives relative names such as `:memory:` and `file:x` other meanings.
        let file = std::path::absolute(file).map_err(Error::io(path.display()))?;
        let connect = || {
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let connection = Connection::open_with_flags(file, flags)?;
            connection.busy_timeout(PATIENCE)?;
            // EXTRA waits for the disk at every commit, with either kind of journal, and
            // `fullfsync` is what flushes a disk on macOS.
            connection.execute_batch("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON;")?;
            Ok(connection)
        };
        Ok(Self {
            connection: connect().map_err(|cause| storage(path, cause))?,
            path: path.into(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The events that follow the first `n_known`.
    pub fn read(&self, n_known: i64) -> Result<Vec<Event>> {
        let query = || -> rusqlite::Result<Vec<(i64, String)>> {
            let sql = "SELECT entry, event FROM log WHERE entry > ?1 ORDER BY entry";
            let mut statement = self.connection.prepare(sql)?;
            let rows = statement.query_map([n_known], |row| row.try_into())?;
            rows.collect()
        };
        let parse = |((entry, text), expected): ((i64, String), i64)| match entry == expected {
            true => serde_json::from_str(&text).map_err(|cause| self.damaged(entry, cause)),
            false => Err(self.damaged(expected, "it is missing")),
        };
        let rows = self.named(query())?;
        rows.into_iter().zip(n_known + 1..).map(parse).collect()
    }

    /// Waits for other writers, so that what is read next is still the latest when appending.
    pub fn writer(&self) -> Result<Writer<'_>> {
        let transaction =
            Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate);
        Ok(Writer {
            transaction: self.named(transaction)?,
            log: self,
        })
    }

    /// Does what it can. If another process is in the way, the file is slower or
    /// less tidy than it could be, and just as safe.
    pub fn keep(&self, upkeep: Upkeep) {
        let sql = match upkeep {
            Upkeep::Hasten if !self.path.canonicalize().is_ok_and(|path| is_local(&path)) => return,
            // The read opens the log, which then stays for as long as this connection does.
            Upkeep::Hasten => "PRAGMA journal_mode = WAL; PRAGMA user_version",
            Upkeep::Gather => "PRAGMA wal_checkpoint(TRUNCATE)",
            Upkeep::Rest => "PRAGMA journal_mode = DELETE",
        };
        if !matches!(upkeep, Upkeep::Hasten) {
            // Tidying must not hold up answers behind a program that is only reading.
            _ = self.connection.busy_timeout(Duration::ZERO);
        }
        if let Err(cause) = self.connection.execute_batch(sql) {
            tracing::debug!("{sql}: {cause}");
        }
        _ = self.connection.busy_timeout(PATIENCE);
    }

    pub fn damaged(&self, entry: i64, problem: impl ToString) -> Error {
        Error::Damaged {
            path: self.path.clone(),
            entry,
            problem: problem.to_string(),
        }
    }

    fn named<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        result.map_err(|cause| storage(&self.path, cause))
    }
}

impl Writer<'_> {
    /// Returns once all of `events` are on the disk, or fails with none of them there.
    pub fn append(self, events: &[Event]) -> Result<()> {
        for event in events {
            let text = serde_json::to_string(event)
                .map_err(|cause| Error::Refused(format!("cannot record this: {cause}")))?;
            let sql = "INSERT INTO log (event) VALUES (?1)";
            self.log.named(self.transaction.execute(sql, [text]))?;
        }
        self.log.named(self.transaction.commit())
    }
}

/// Whether the file system at `path` is one of those that only one computer mounts.
#[cfg(target_os = "linux")]
fn is_local(path: &Path) -> bool {
    // ext2 to ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs.
    const LOCAL: [u32; 7] = [
        0xef53,
        0x5846_5342,
        0x9123_683e,
        0x2fc1_2fc1,
        0xf2f5_2010,
        0x0102_1994,
        0x794c_7630,
    ];
    rustix::fs::statfs(path).is_ok_and(|found| LOCAL.contains(&(found.f_type as u32)))
}

/// Whether a canonical `path` is not on a Windows share. On macOS, SQLite itself does without a
/// write-ahead log on a network's file systems.
#[cfg(not(target_os = "linux"))]
fn is_local(path: &Path) -> bool {
    !path.to_string_lossy().starts_with(r"\\?\UNC\")
}

fn storage(path: &Path, cause: rusqlite::Error) -> Error {
    let problem = match cause.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => return Error::NotAProject(path.into()),
        Some(ErrorCode::DiskFull) => "the disk is full".to_owned(),
        Some(ErrorCode::SystemIoFailure) => "the disk failed, or has no room left".to_owned(),
        Some(ErrorCode::DatabaseBusy) => "another program keeps the project locked".to_owned(),
        _ => cause.to_string(),
    };
    Error::Storage {
        path: path.into(),
        problem,
    }
}
