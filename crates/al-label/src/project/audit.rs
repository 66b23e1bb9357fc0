//! The audit sample: objects taken in one random order that no label or model can influence.
//!
//! Every object draws a uniform key when it arrives, and audit rows are handed out by rising key.
//! The sample is everything below the lowest key that still lacks an answer. So leaving an audit
//! row open cannot bias it, and after new objects arrive it shrinks until they have their share.
//! Only a batch whose audit rows are all untouched leaves a gap and no end: nobody chose among them.
//!
//! An object that is answered in another way leaves the unlabelled pool, yet until then it could
//! have been drawn. Left alone, the sample would stand for a pool that still held the hard objects
//! that the strategy took out. Such an object therefore counts against the sample, by its odds of
//! having been drawn first. Those odds are scaled so that all objects' add up to the sample's size.
//! Otherwise, once most of a pool is validated, luck in that size would swamp what is left of it.

use std::collections::BTreeSet;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::assess::Weight;
use crate::store::ObjectId;

/// Keys are fractions of this.
const KEY_RANGE: f64 = (1_u64 << 53) as f64;

#[derive(Debug)]
pub(super) struct Audit {
    rng: ChaCha8Rng,
    tickets: Vec<Ticket>,
    /// The pool's objects that were never offered or answered.
    waiting: BTreeSet<(u64, ObjectId)>,
    /// The pool's other objects.
    taken: BTreeSet<ObjectId>,
    /// For each arrival of objects, the highest key drawn since.
    reached: Vec<u64>,
}

#[derive(Debug)]
struct Ticket {
    key: u64,
    arrival: usize,
    route: Route,
    is_present: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Route {
    Waiting,
    Drawn,
    /// Offered or answered in another way, when the draw had reached this key.
    Other(u64),
}

/// How much of the random order has been answered.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    /// The key at which the sample ends.
    limit: u64,
    /// Its size, over the size that is to be expected of that key.
    scale: f64,
}

impl Audit {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: ChaCha8Rng::seed_from_u64(seed),
            tickets: Vec::new(),
            waiting: BTreeSet::new(),
            taken: BTreeSet::new(),
            reached: Vec::new(),
        }
    }

    pub fn n_objects(&self) -> usize {
        self.tickets.len()
    }

    /// Adds the objects of one arrival, given whether each is still in the pool.
    pub fn add(&mut self, are_present: impl Iterator<Item = bool>) {
        let (first, arrival) = (self.tickets.len(), self.reached.len());
        self.reached.push(0);
        self.tickets.extend(are_present.map(|is_present| Ticket {
            key: self.rng.random::<u64>() >> 11,
            arrival,
            route: Route::Waiting,
            is_present,
        }));
        let new = (first..self.tickets.len()).filter(|&index| self.tickets[index].is_present);
        let new = new.map(|index| self.entry(ObjectId(index)));
        self.waiting.append(&mut new.collect());
    }

    /// Follows an object out of the pool, or back in.
    pub fn set_present(&mut self, object: ObjectId, is_present: bool) {
        self.tickets[object.0].is_present = is_present;
        self.route(object, self.tickets[object.0].route);
    }

    /// The objects to draw next, in order.
    pub fn upcoming(&self) -> impl Iterator<Item = ObjectId> {
        self.waiting.iter().map(|&(_, object)| object)
    }

    /// How many of the next `limit` draws are late arrivals, with keys that were passed already.
    pub fn n_overdue(&self, limit: usize) -> usize {
        let passed = (self.reached.first().copied().unwrap_or(0), ObjectId(0));
        self.waiting.range(..passed).take(limit).count()
    }

    pub fn draw(&mut self, object: ObjectId) {
        let key = self.key(object);
        (self.reached.iter_mut()).for_each(|reached| *reached = key.max(*reached));
        self.route(object, Route::Drawn);
    }

    /// Takes a waiting object out of the draw.
    pub fn withdraw(&mut self, object: ObjectId) {
        let reached = self.reached[self.tickets[object.0].arrival];
        self.route(object, Route::Other(reached));
    }

    /// Undoes [`withdraw`](Self::withdraw).
    pub fn restore(&mut self, object: ObjectId) {
        self.route(object, Route::Waiting);
    }

    pub fn is_waiting(&self, object: ObjectId) -> bool {
        self.tickets[object.0].route == Route::Waiting
    }

    pub fn is_drawn(&self, object: ObjectId) -> bool {
        self.tickets[object.0].route == Route::Drawn
    }

    pub fn key(&self, object: ObjectId) -> u64 {
        self.tickets[object.0].key
    }

    /// The sample, given the `answered` objects and the open audit rows: those that were
    /// `passed_over` while others of their batch were answered, and the `untouched` rest.
    pub fn sample(
        &self,
        answered: impl Iterator<Item = ObjectId>,
        passed_over: &[ObjectId],
        untouched: &[ObjectId],
    ) -> Sample {
        let ends = passed_over.iter().copied().chain(self.upcoming().next());
        let end = ends
            .map(|object| self.key(object))
            .min()
            .unwrap_or(u64::MAX);
        let sampled: Vec<_> = (answered.filter(|&object| self.is_drawn(object)))
            .map(|object| self.key(object))
            .filter(|&key| key < end)
            .collect();
        let last = sampled.iter().copied().max();
        let open = untouched.iter().map(|&object| self.key(object));
        let limit = open.filter(|&key| Some(key) >= last).fold(end, u64::min);
        let taken = self.taken.iter().filter_map(|&it| self.odds(it, limit));
        let expected = taken.sum::<f64>() + self.waiting.len() as f64 * odds_below(limit);
        let scale = if expected > 0.0 {
            sampled.len() as f64 / expected
        } else {
            0.0
        };
        Sample { limit, scale }
    }

    /// The weight of an answered object.
    pub fn weight(&self, object: ObjectId, Sample { limit, scale }: Sample) -> Weight {
        (self.odds(object, limit)).map_or(Weight::Sampled, |odds| Weight::Withdrawn(scale * odds))
    }

    /// The odds that `object` had of being drawn below `limit`, unless it was.
    fn odds(&self, object: ObjectId, limit: u64) -> Option<f64> {
        match self.tickets[object.0].route {
            Route::Drawn if self.key(object) < limit => None,
            Route::Other(reached) => Some(odds_below(reached.min(limit))),
            Route::Drawn | Route::Waiting => Some(odds_below(limit)),
        }
    }

    fn route(&mut self, object: ObjectId, route: Route) {
        self.tickets[object.0].route = route;
        self.waiting.remove(&self.entry(object));
        self.taken.remove(&object);
        match (self.tickets[object.0].is_present, route) {
            (false, _) => {}
            (true, Route::Waiting) => _ = self.waiting.insert(self.entry(object)),
            (true, _) => _ = self.taken.insert(object),
        }
    }

    fn entry(&self, object: ObjectId) -> (u64, ObjectId) {
        (self.key(object), object)
    }
}

fn odds_below(key: u64) -> f64 {
    let chance = key as f64 / KEY_RANGE;
    chance / (1.0 - chance)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An adversary picks only even objects, start labels take the first hundred, and a second
    /// arrival is half audited. Whatever is left must still be what the weights stand for.
    #[test]
    fn the_weighted_sample_stands_for_the_unlabelled_objects() {
        let kinds: [fn(usize) -> bool; 3] = [|n| n % 2 == 0, |n| n >= 600, |n| n < 200];
        let (mut sampled, mut left) = ([0.0; 4], [0.0; 4]);
        let count = |sums: &mut [f64; 4], object: ObjectId, weight: f64| {
            sums[3] += weight;
            for (sum, is_kind) in sums.iter_mut().zip(kinds) {
                *sum += weight * f64::from(is_kind(object.0));
            }
        };
        for seed in 0..1000 {
            let mut audit = Audit::new(seed);
            let round = |audit: &mut Audit, n_picked| {
                let drawn = audit.upcoming().next().unwrap();
                audit.draw(drawn);
                for _ in 0..n_picked {
                    let mut even = (0..600).step_by(2).map(ObjectId);
                    audit.withdraw(even.find(|&object| audit.is_waiting(object)).unwrap());
                }
            };
            audit.add([true; 600].into_iter());
            (0..100).for_each(|index| audit.withdraw(ObjectId(index)));
            (0..70).for_each(|_| round(&mut audit, 2));
            audit.add([true; 400].into_iter());
            (0..30).for_each(|_| round(&mut audit, 1));

            let sample = audit.sample((0..1000).map(ObjectId), &[], &[]);
            for object in (0..1000).map(ObjectId) {
                match audit.weight(object, sample) {
                    _ if audit.is_waiting(object) => count(&mut left, object, 1.0),
                    Weight::Sampled => count(&mut sampled, object, 1.0),
                    Weight::Withdrawn(odds) => count(&mut sampled, object, -odds),
                }
            }
        }
        for kind in 0..3 {
            let (estimate, truth) = (sampled[kind] / sampled[3], left[kind] / left[3]);
            // About 50,000 draws give a standard error of 0.003. Unweighted, the error is 0.1.
            assert!(
                (estimate - truth).abs() < 0.01,
                "{kind}: {estimate} for {truth}"
            );
        }
    }
}
