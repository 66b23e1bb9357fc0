//! A log and its state, kept in step with every other process that has the project open.

use std::path::Path;

use super::event::{Event, Settings};
use super::log::Log;
use super::state::State;
use crate::Result;
use crate::error::refuse;

#[derive(Debug)]
pub(super) struct Journal {
    pub log: Log,
    pub state: State,
}

impl Journal {
    /// A new file that begins with `settings`.
    pub fn create(path: &Path, settings: Settings, events: Vec<Event>) -> Result<Self> {
        let first = Event::Created(Box::new(settings));
        Self::replay(Log::create(path, &[vec![first], events].concat())?)
    }

    pub fn open(path: &Path) -> Result<Self> {
        Self::replay(Log::open(path)?)
    }

    fn replay(log: Log) -> Result<Self> {
        let mut events = log.read(0)?.into_iter();
        let Some(Event::Created(settings)) = events.next() else {
            return Err(log.damaged(1, "the settings are missing"));
        };
        let mut state = State::new(*settings);
        apply(&log, &mut state, events)?;
        Ok(Self { log, state })
    }

    pub fn path(&self) -> &Path {
        self.log.path()
    }

    /// Takes in what other processes have written.
    pub fn refresh(&mut self) -> Result<()> {
        let events = self.log.read(self.state.n_entries)?;
        apply(&self.log, &mut self.state, events)
    }

    /// Lets `decide` see the latest state while no other process can write, and has its event on
    /// the disk before returning.
    pub fn commit<T>(
        &mut self,
        decide: impl FnOnce(&State) -> Result<(Option<Event>, T)>,
    ) -> Result<T> {
        // With a write-ahead log, SQLite would go on writing to a file that has been deleted.
        if !self.path().exists() {
            refuse!(
                "{} has been moved or deleted; nothing was changed",
                self.path().display()
            );
        }
        let writer = self.log.writer()?;
        let unseen = self.log.read(self.state.n_entries)?;
        apply(&self.log, &mut self.state, unseen)?;
        let (event, outcome) = decide(&self.state)?;
        if let Some(event) = event {
            // Written down, it would make the project unreadable.
            assert!(self.state.allows(&event), "an invalid event: {event:?}");
            writer.append(std::slice::from_ref(&event))?;
            apply(&self.log, &mut self.state, [event])?;
        }
        Ok(outcome)
    }
}

fn apply(log: &Log, state: &mut State, events: impl IntoIterator<Item = Event>) -> Result<()> {
    events.into_iter().try_for_each(|event| {
        let entry = state.n_entries + 1;
        (state.apply(event)).map_err(|problem| log.damaged(entry, problem))
    })
}
