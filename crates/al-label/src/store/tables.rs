//! The SQL of format 2.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use rusqlite::{Connection, OptionalExtension, Result, Row};

use super::{APPLICATION_ID, Desk, EntryId, Event, FORMAT, Object, ObjectId};

const SCHEMA: &str = "
CREATE TABLE entries (
    entry  INTEGER PRIMARY KEY,
    time   TEXT NOT NULL,
    author TEXT,
    tab    TEXT,
    event  TEXT NOT NULL
) STRICT;
CREATE TRIGGER no_update BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'the log only grows'); END;
CREATE TRIGGER no_delete BEFORE DELETE ON entries BEGIN SELECT RAISE(ABORT, 'the log only grows'); END;
CREATE TABLE samples (
    sample INTEGER PRIMARY KEY,
    name   TEXT NOT NULL UNIQUE
) STRICT;
CREATE TABLE objects (
    object     INTEGER PRIMARY KEY,
    id         TEXT NOT NULL,
    content    INTEGER NOT NULL,
    details    INTEGER,
    sample     INTEGER,
    is_present INTEGER NOT NULL,
    changed    INTEGER NOT NULL
) STRICT;
";

/// A row of the log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Record {
    /// In UTC, as RFC 3339 writes it.
    pub time: String,
    /// Format 1 recorded none.
    pub desk: Option<Arc<Desk>>,
    /// An [`Event`], as JSON.
    pub event: String,
}

/// Consecutive entries, and the rows of the objects that they changed.
#[derive(Debug, Default)]
pub(crate) struct Contents {
    pub records: Vec<Record>,
    pub objects: Vec<(ObjectId, Object)>,
}

impl Record {
    /// What `desk` does now.
    pub fn new(desk: &Desk, event: &Event) -> crate::Result<Self> {
        Ok(Self {
            time: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            desk: Some(Arc::new(desk.clone())),
            event: serde_json::to_string(event)
                .map_err(|cause| crate::Error::refused(format!("cannot record this: {cause}")))?,
        })
    }

    /// Whether its event is [`Event::PoolChanged`], the only one that writes to the table of objects.
    pub(super) fn changes_objects(&self) -> bool {
        self.event.starts_with(r#"{"pool_changed""#)
    }

    fn of_row(row: &Row) -> Result<Self> {
        let (author, tab): (Option<String>, _) = (row.get("author")?, row.get("tab")?);
        Ok(Self {
            time: row.get("time")?,
            desk: author.map(|author| Arc::new(Desk { author, tab })),
            event: row.get("event")?,
        })
    }
}

pub(super) fn create(connection: &Connection) -> Result<()> {
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    connection.pragma_update(None, "user_version", FORMAT)?;
    connection.execute_batch(SCHEMA)
}

pub(super) fn record(connection: &Connection, entry: EntryId) -> Result<Option<Record>> {
    let sql = "SELECT * FROM entries WHERE entry = ?1";
    (connection.query_row(sql, [entry.0 as i64], Record::of_row)).optional()
}

pub(super) fn records(connection: &Connection, after: EntryId) -> Result<Vec<(EntryId, Record)>> {
    let mut query = connection.prepare("SELECT * FROM entries WHERE entry > ?1 ORDER BY entry")?;
    let numbered = |row: &Row| Ok((EntryId(index(row, 0)?), Record::of_row(row)?));
    query.query_map([after.0 as i64], numbered)?.collect()
}

/// The objects that have changed since the entry `after`, by rising number.
pub(super) fn objects(connection: &Connection, after: EntryId) -> Result<Vec<(ObjectId, Object)>> {
    let mut query = connection.prepare("SELECT sample, name FROM samples")?;
    let named = |row: &Row| Ok((row.get(0)?, row.get::<_, String>(1)?.into()));
    let samples: HashMap<i64, Arc<str>> = query.query_map([], named)?.collect::<Result<_>>()?;

    let numbered = |row: &Row| {
        let sample: Option<i64> = row.get(4)?;
        let object = Object {
            id: row.get(1)?,
            content: row.get::<_, i64>(2)?.cast_unsigned(),
            details: row.get::<_, Option<i64>>(3)?.map(i64::cast_unsigned),
            sample: sample.and_then(|sample| samples.get(&sample).cloned()),
            is_present: row.get(5)?,
            changed: EntryId(index(row, 6)?),
        };
        Ok((ObjectId(index(row, 0)?), object))
    };
    let sql = "SELECT * FROM objects WHERE changed > ?1 ORDER BY object";
    let mut query = connection.prepare(sql)?;
    query.query_map([after.0 as i64], numbered)?.collect()
}

pub(super) fn append(connection: &Connection, last: EntryId, contents: &Contents) -> Result<()> {
    let mut insert = connection.prepare("INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5)")?;
    for (record, entry) in contents.records.iter().zip(last.0 as i64 + 1..) {
        let desk = record.desk.as_deref();
        let (author, tab) = (desk.map(|it| &it.author), desk.map(|it| &it.tab));
        insert.execute((entry, &record.time, author, tab, &record.event))?;
    }

    let mut samples = HashMap::<&str, i64>::new();
    let mut insert =
        connection.prepare("REPLACE INTO objects VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)")?;
    for (number, object) in &contents.objects {
        let sample = object.sample.as_deref();
        if let Some(name) = sample.filter(|name| !samples.contains_key(name)) {
            let sql = "INSERT INTO samples (name) VALUES (?1)
                ON CONFLICT DO UPDATE SET name = name RETURNING sample";
            samples.insert(name, connection.query_row(sql, [name], |row| row.get(0))?);
        }
        insert.execute((
            number.0 as i64,
            &object.id,
            object.content.cast_signed(),
            object.details.map(u64::cast_signed),
            sample.map(|name| samples[name]),
            object.is_present,
            object.changed.0 as i64,
        ))?;
    }
    Ok(())
}

fn index(row: &Row, column: usize) -> Result<usize> {
    Ok(row.get::<_, u32>(column)? as usize)
}
