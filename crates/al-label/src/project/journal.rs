//! A project file and its state, kept in step with every other process that has it open.

use std::path::{Path, PathBuf};

use super::state::State;
use crate::store::{
    Access, Contents, Desk, EntryId, Event, Object, ObjectId, Record, Settings, Store, free_name,
};
use crate::{Error, Result};

#[derive(Debug)]
pub(super) struct Journal {
    store: Store,
    known: Known,
    /// Where the project went when another version took its place.
    rescued: Option<PathBuf>,
}

/// All that the file has been seen to hold, which is enough to write it again.
#[derive(Debug)]
struct Known {
    records: Vec<Record>,
    state: State,
}

/// An entry to write, with the rows of the objects that it changes.
pub(super) struct Change {
    pub event: Event,
    pub objects: Vec<(ObjectId, Object)>,
}

impl From<Event> for Change {
    fn from(event: Event) -> Self {
        Self {
            event,
            objects: Vec::new(),
        }
    }
}

/// A project that is not on the disk yet.
pub(super) struct Draft<'a> {
    path: &'a Path,
    desk: &'a Desk,
    known: Known,
}

impl<'a> Draft<'a> {
    pub fn new(path: &'a Path, desk: &'a Desk, settings: Settings) -> Result<Self> {
        let records = vec![Record::new(desk, &Event::Configured(Box::new(settings)))?];
        let contents = Contents {
            records,
            ..Contents::default()
        };
        let known = Known::new(path, contents)?;
        Ok(Self { path, desk, known })
    }

    pub fn state(&self) -> &State {
        &self.known.state
    }

    pub fn add(&mut self, change: Option<impl Into<Change>>) -> Result<()> {
        let Some(change) = change else { return Ok(()) };
        let contents = self.known.prepare(self.desk, change.into())?;
        self.known.take_in(self.path, contents)
    }

    pub fn save(self) -> Result<Journal> {
        Store::create(self.path, &self.known.since(EntryId(0)))?;
        Ok(Journal {
            store: Store::open(self.path)?.0,
            known: self.known,
            rescued: None,
        })
    }
}

impl Journal {
    /// Also gives a note if the file had to be migrated.
    pub fn open(path: &Path) -> Result<(Self, Option<String>)> {
        let (store, note) = Store::open(path)?;
        let known = Known::new(path, store.reading()?.since(EntryId(0))?)?;
        let journal = Self {
            store,
            known,
            rescued: None,
        };
        Ok((journal, note))
    }

    pub fn path(&self) -> &Path {
        self.store.path()
    }

    pub fn state(&self) -> &State {
        &self.known.state
    }

    /// Takes in what other processes have written, and makes sure that the file at the project's
    /// path holds all that is known here.
    pub fn refresh(&mut self) -> Result<()> {
        if self.rescued.is_none() && !self.is_in_step()? {
            let rescued = free_name(self.path(), "displaced");
            Store::create(&rescued, &self.known.since(EntryId(0)))?;
            self.rescued = Some(rescued);
        }
        match &self.rescued {
            None => Ok(()),
            Some(rescued) => Err(Error::Replaced {
                path: self.path().into(),
                rescued: rescued.clone(),
            }),
        }
    }

    fn is_in_step(&mut self) -> Result<bool> {
        match self.store.follow_path() {
            Err(Error::NotAProject(_) | Error::Damaged { .. } | Error::Newer { .. }) => {
                return Ok(false);
            }
            outcome => outcome?,
        }
        let path = self.store.path();
        if self.known.catch_up(path, &self.store.reading()?)? {
            return Ok(true);
        }
        // An earlier copy has been put in the file's place, and gets the entries that it lacks.
        let access = self.store.writing()?;
        let theirs = access.since(EntryId(0))?.records;
        if !self.known.records.starts_with(&theirs) {
            return self.known.catch_up(path, &access);
        }
        let last = EntryId(theirs.len());
        access.append(last, &self.known.since(last))?;
        Ok(true)
    }

    /// Lets `decide` see the latest state while no other process can write, and has its change on
    /// the disk, under `desk`'s name, before returning.
    pub fn commit<C: Into<Change>, T>(
        &mut self,
        desk: &Desk,
        decide: impl FnOnce(&State) -> Result<(Option<C>, T)>,
    ) -> Result<T> {
        self.refresh()?;
        let (path, access) = (self.store.path(), self.store.writing()?);
        if !self.known.catch_up(path, &access)? {
            drop(access);
            return self.commit(desk, decide);
        }
        let (change, outcome) = decide(&self.known.state)?;
        match change {
            None => drop(access),
            Some(change) => {
                let contents = self.known.prepare(desk, change.into())?;
                access.append(self.known.state.last_entry, &contents)?;
                self.known.take_in(path, contents)?;
                // The file may have been replaced during the write.
                self.refresh()?;
            }
        }
        Ok(outcome)
    }
}

impl Known {
    fn new(path: &Path, contents: Contents) -> Result<Self> {
        let first = contents.records.first();
        let Some(Ok(Event::Configured(settings))) = first.map(|it| serde_json::from_str(&it.event))
        else {
            return Err(Error::damaged_at(path, 1, "the settings are missing"));
        };
        let mut known = Self {
            records: Vec::new(),
            state: State::new(*settings),
        };
        known.take_in(path, contents)?;
        Ok(known)
    }

    /// Takes in the file's new entries, and says whether it does continue the known ones.
    fn catch_up(&mut self, path: &Path, access: &Access) -> Result<bool> {
        let last = self.state.last_entry;
        let continues = access.record(last)?.as_ref() == self.records.last();
        if continues {
            self.take_in(path, access.since(last)?)?;
        }
        Ok(continues)
    }

    fn take_in(&mut self, path: &Path, Contents { records, objects }: Contents) -> Result<()> {
        let damaged = |problem| Error::damaged(path, problem);
        self.state.update_objects(objects).map_err(damaged)?;
        for record in records {
            let entry = self.records.len() + 1;
            let damaged = |problem: String| Error::damaged_at(path, entry, problem);
            let time = humantime::parse_rfc3339(&record.time);
            let time = time.map_err(|cause| damaged(cause.to_string()))?;
            let event = serde_json::from_str(&record.event);
            let event = event.map_err(|cause| damaged(cause.to_string()))?;
            if !self.state.allows(&event) {
                return Err(damaged("it refers to something that does not exist".into()));
            }
            self.state.apply(event, time, record.desk.clone());
            self.records.push(record);
        }
        self.state.check_objects().map_err(damaged)
    }

    fn prepare(&self, desk: &Desk, Change { event, objects }: Change) -> Result<Contents> {
        // Written down, it would make the project unreadable. New objects are checked with their rows.
        let is_valid = matches!(event, Event::PoolChanged { .. }) || self.state.allows(&event);
        assert!(is_valid, "an invalid event: {event:?}");
        Ok(Contents {
            records: vec![Record::new(desk, &event)?],
            objects,
        })
    }

    fn since(&self, last: EntryId) -> Contents {
        let changed = self.state.objects().filter(|(_, it)| it.changed > last);
        Contents {
            records: self.records[last.0..].to_vec(),
            objects: changed.map(|(number, it)| (number, it.clone())).collect(),
        }
    }
}
