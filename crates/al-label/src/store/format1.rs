//! Migrating a project of format 1, which was one log with no authors and one undo stack.
//!
//! Each old entry becomes the new entry of the same number and time.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use al_data::{Label, ReadOptions, Schema};
use al_image::FeatureSet;
use al_loop::ClassId;
use al_model::Reading;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};
use serde::Deserialize;

use super::{
    ClassEdit, Contents, EntryId, Event, FORMAT, Judgement, Layout, NewClass, Object, ObjectId,
    Origin, Record, Settings, Store, connect, draft, free_name, header, storage, tables,
};
use crate::pool::{Display, Location, Naming};
use crate::project::KEYS;
use crate::{Error, Result};

/// Rewrites the file as format 2, after putting a copy beside it, and says so. A file that cannot
/// be written stays as it is, and `store` gets a read-only migration of it.
pub(super) fn migrate(store: &mut Store) -> Result<Option<String>> {
    let (path, failed) = (&store.path, storage(&store.path));
    let contents = match lock(&store.connection) {
        Ok(Some(transaction)) => return rewrite(transaction, path).map(Some),
        Ok(None) => return Ok(None),
        Err(cause) if cause.sqlite_error_code() == Some(ErrorCode::ReadOnly) => {
            translate(&store.connection, path)?
        }
        Err(cause) => return Err(failed(cause)),
    };
    store.connection = in_memory(&contents).map_err(failed)?;
    Ok(None)
}

fn rewrite(transaction: Transaction, path: &Path) -> Result<String> {
    let failed = storage(path);
    let contents = translate(&transaction, path)?;

    // Copying the file by hand would release SQLite's locks on it.
    let (copy, name) = (draft(path)?, free_name(path, "v1"));
    let vacuum = |reader: Connection| reader.execute("VACUUM INTO ?1", [copy.to_string_lossy()]);
    connect(path).and_then(vacuum).map_err(&failed)?;
    (copy.persist_noclobber(&name)).map_err(|failure| Error::io(name.display())(failure.error))?;

    let replace = || {
        transaction.execute_batch("DROP TABLE log")?;
        tables::create(&transaction)?;
        tables::append(&transaction, EntryId(0), &contents)?;
        transaction.commit()
    };
    replace().map_err(&failed)?;
    Ok(format!(
        "the project now has format {FORMAT}; {} is a copy as it was",
        name.display()
    ))
}

/// The right to write, unless another process has migrated the file meanwhile.
fn lock(connection: &Connection) -> rusqlite::Result<Option<Transaction<'_>>> {
    // A server that was killed has left its last answers in a write-ahead log.
    connection.execute_batch("PRAGMA journal_mode = DELETE")?;
    let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    if header(&transaction)?.1 == FORMAT {
        return Ok(None);
    }
    // Only a write finds out that the folder cannot take a journal.
    transaction.pragma_update(None, "user_version", 1)?;
    Ok(Some(transaction))
}

fn in_memory(contents: &Contents) -> rusqlite::Result<Connection> {
    let connection = Connection::open_in_memory()?;
    tables::create(&connection)?;
    tables::append(&connection, EntryId(0), contents)?;
    connection.pragma_update(None, "query_only", true)?;
    Ok(connection)
}

fn translate(connection: &Connection, path: &Path) -> Result<Contents> {
    let read = || -> rusqlite::Result<Vec<(i64, String, String)>> {
        let mut query = connection.prepare("SELECT entry, time, event FROM log ORDER BY entry")?;
        query.query_map([], |row| row.try_into())?.collect()
    };
    let (mut times, mut old_events) = (Vec::new(), Vec::new());
    for ((found, time, text), entry) in read().map_err(storage(path))?.into_iter().zip(1..) {
        if found != entry as i64 {
            return Err(Error::damaged_at(path, entry, "it is missing"));
        }
        let old = serde_json::from_str(&text);
        old_events.push(old.map_err(|cause| Error::damaged_at(path, entry, cause))?);
        times.push(time);
    }
    let mut translator = Translator::new(&old_events);
    for (old, entry) in old_events.into_iter().zip(1..) {
        let event = translator.translate(old, EntryId(entry));
        let damaged =
            || Error::damaged_at(path, entry, "it refers to something that does not exist");
        translator.events.push(event.ok_or_else(damaged)?);
    }
    translator.settle_keys();
    let record = |(event, time)| Record {
        time,
        desk: None,
        event: serde_json::to_string(event).expect("it was read from JSON"),
    };
    Ok(Contents {
        records: translator.events.iter().zip(times).map(record).collect(),
        objects: (0..).map(ObjectId).zip(translator.objects).collect(),
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldEvent {
    Created {
        identity: String,
        seed: u64,
        audit_share: f64,
        reading: Box<OldReading>,
    },
    Located(Location),
    PoolChanged {
        added: Vec<(String, u64)>,
        gone: Vec<ObjectId>,
        found: Vec<(ObjectId, String)>,
    },
    Offered {
        audit: Vec<ObjectId>,
        picked: Vec<ObjectId>,
    },
    Answered {
        origin: OldOrigin,
        new_classes: Vec<String>,
        answers: Vec<(ObjectId, Judgement)>,
    },
    Renamed {
        class: ClassId,
        name: String,
    },
    Merged {
        class: ClassId,
        into: ClassId,
    },
    Undone,
}

#[derive(Deserialize)]
struct OldReading {
    options: ReadOptions,
    schema: Option<Schema>,
    features: Option<FeatureSet>,
    takes_labels: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldOrigin {
    Person,
    Pool,
}

/// As much of the old state as it takes to say the same in the new events.
#[derive(Default)]
struct Translator {
    events: Vec<Event>,
    objects: Vec<Object>,
    naming: Naming,
    began_with_labels: bool,
    /// The origin that each offered object's first answer has.
    offered: BTreeMap<ObjectId, Origin>,
    /// How many answers stand for each object.
    n_answers: BTreeMap<ObjectId, usize>,
    /// The actions that stand, the latest last.
    actions: Vec<EntryId>,
}

impl Translator {
    /// A project's first entries say what it is, where its pool was, and what that held.
    fn new(old: &[OldEvent]) -> Self {
        let naming = match old {
            [
                OldEvent::Created { reading, .. },
                _,
                OldEvent::PoolChanged { added, .. },
                ..,
            ] => {
                let is_numbered = (added.iter().zip(1..)).all(|(it, n)| it.0.parse() == Ok(n));
                match &reading.schema {
                    None => Naming::Paths,
                    Some(it) if it.id_column().is_none() && is_numbered => Naming::RowNumbers,
                    Some(_) => Naming::Keys,
                }
            }
            _ => Naming::default(),
        };
        let origin = match old.get(3) {
            Some(OldEvent::Answered { origin, .. }) => Some(*origin),
            _ => None,
        };
        Self {
            naming,
            began_with_labels: origin == Some(OldOrigin::Pool),
            ..Self::default()
        }
    }

    fn translate(&mut self, old: OldEvent, entry: EntryId) -> Option<Event> {
        if let OldEvent::Answered { .. } | OldEvent::Renamed { .. } | OldEvent::Merged { .. } = old
        {
            self.actions.push(entry);
        }
        Some(match old {
            OldEvent::Created {
                identity,
                seed,
                audit_share,
                reading,
            } => {
                // Format 1 also took labels from sub-folders that turned up later.
                let has_class_folders = reading.takes_labels
                    && (self.began_with_labels || reading.options.label != Label::IfPresent);
                Event::Configured(Box::new(Settings {
                    identity,
                    seed,
                    audit_share,
                    takes_labels: reading.takes_labels,
                    reading: Reading::version_1(
                        reading.options,
                        reading.schema,
                        reading.features,
                        has_class_folders,
                    ),
                    display: Display::default(),
                }))
            }
            OldEvent::Located(location) => Event::Located(location),
            OldEvent::PoolChanged { added, gone, found } => {
                self.change_pool(added, gone, found, entry)?
            }
            OldEvent::Offered { audit, picked } => {
                (self.offered).extend(audit.iter().map(|&object| (object, Origin::Audit)));
                (self.offered).extend(picked.iter().map(|&object| (object, Origin::Asked)));
                Event::Offered {
                    audit,
                    picked,
                    again: Vec::new(),
                }
            }
            OldEvent::Answered {
                origin,
                new_classes,
                answers,
            } => self.answer(origin, new_classes, answers),
            OldEvent::Renamed { class, name } => Event::Edited(ClassEdit::Rename { class, name }),
            OldEvent::Merged { class, into } => Event::Edited(ClassEdit::Merge { class, into }),
            OldEvent::Undone => {
                let action = self.actions.pop()?;
                if let Event::Answered { answers, .. } = &self.events[action.0 - 1] {
                    for (object, ..) in answers {
                        *self.n_answers.get_mut(object)? -= 1;
                    }
                }
                Event::Undone(action)
            }
        })
    }

    fn change_pool(
        &mut self,
        added: Vec<(String, u64)>,
        gone: Vec<ObjectId>,
        found: Vec<(ObjectId, String)>,
        entry: EntryId,
    ) -> Option<Event> {
        let mut former_ids = Vec::new();
        let gone = gone.into_iter().map(|number| (number, None));
        for (number, id) in gone.chain(found.into_iter().map(|(number, id)| (number, Some(id)))) {
            let object = self.objects.get_mut(number.0)?;
            let is_known =
                self.offered.contains_key(&number) || self.n_answers.contains_key(&number);
            if object.is_present && is_known {
                former_ids.push((object.id.clone(), number));
            }
            (object.is_present, object.changed) = (id.is_some(), entry);
            if let Some(id) = id {
                object.id = id;
            }
        }
        let n_added = added.len();
        let new = added.into_iter().map(|(id, content)| Object {
            id,
            content,
            details: None,
            sample: None,
            is_present: true,
            changed: entry,
        });
        self.objects.extend(new);
        Some(Event::PoolChanged {
            n_added,
            former_ids,
            layout: Layout {
                naming: self.naming,
                ..Layout::default()
            },
        })
    }

    fn answer(
        &mut self,
        origin: OldOrigin,
        new_classes: Vec<String>,
        answers: Vec<(ObjectId, Judgement)>,
    ) -> Event {
        let with_origin = |(object, judgement)| {
            let n_answers = self.n_answers.entry(object).or_default();
            *n_answers += 1;
            let origin = match origin {
                OldOrigin::Pool => Origin::Imported,
                OldOrigin::Person if *n_answers > 1 => Origin::Review,
                OldOrigin::Person => *self.offered.get(&object).unwrap_or(&Origin::Search),
            };
            (object, judgement, origin)
        };
        let new_class = |name| NewClass {
            name,
            key: None,
            parent: None,
        };
        Event::Answered {
            new_classes: new_classes.into_iter().map(new_class).collect(),
            answers: answers.into_iter().map(with_origin).collect(),
        }
    }

    /// Gives each class the key that it had last, which went by its place among the others.
    fn settle_keys(&mut self) {
        let standing = self.actions.iter().map(|entry| &self.events[entry.0 - 1]);
        let merged: HashSet<_> = standing
            .filter_map(|event| match event {
                Event::Edited(ClassEdit::Merge { class, .. }) => Some(*class),
                _ => None,
            })
            .collect();
        let (mut keys, mut numbers) = (KEYS.chars(), (0..).map(ClassId));
        for (event, entry) in self.events.iter_mut().zip((1..).map(EntryId)) {
            let Event::Answered { new_classes, .. } = event else {
                continue;
            };
            for (class, number) in new_classes.iter_mut().zip(&mut numbers) {
                if self.actions.binary_search(&entry).is_ok() && !merged.contains(&number) {
                    class.key = keys.next();
                }
            }
        }
    }
}
