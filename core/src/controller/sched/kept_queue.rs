//! A shortcut: the queue is kept in order from one pass to the next, and only the jobs that have
//! changed take new places in it.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::fmt;

use super::PassKind;
use super::entries::{Chunk, Entries, Place, QueueEntry};
use super::order::{self, SortKey};
use crate::controller::Controller;
use crate::model::hash::HashMap;
use crate::model::ids::JobId;
use crate::model::job::Revision;

/// A change copies one chunk. They are made this long, and are split at twice that.
const CHUNK: usize = 32;

/// A clone starts empty, so that a checkpoint of the controller stays small.
#[derive(Default)]
pub struct KeptQueue {
    /// That of the jobs when the queue was last built.
    pub seen: Revision,
    by_job: HashMap<JobId, Vec<KeyedPlace>>,
    changes: Changes,
    sorted: Rc<Vec<Rc<Chunk>>>,
    /// The keys of the places in `sorted`.
    keys: Vec<Vec<SortKey>>,
}

type KeyedPlace = (SortKey, Place);

#[derive(Default)]
struct Changes {
    /// The places that have gone from `by_job` and come to it since it was last sorted.
    gone: Vec<SortKey>,
    come: Vec<KeyedPlace>,
    /// Too many have for those lists to be worth keeping.
    is_scrambled: bool,
    /// How many places there are now, and how many of them a key alone can't sort.
    count: usize,
    unsortable: usize,
    reserved: usize,
}

impl Changes {
    #[inline]
    fn go(&mut self, key: &SortKey) {
        self.count -= 1;
        self.unsortable -= usize::from(!key.suffices);
        self.reserved -= usize::from(key.is_reserved());
        if self.is_worth_listing() {
            self.gone.push(*key);
        }
    }

    #[inline]
    fn come(&mut self, place @ (key, _): &KeyedPlace) {
        self.count += 1;
        self.unsortable += usize::from(!key.suffices);
        self.reserved += usize::from(key.is_reserved());
        if self.is_worth_listing() {
            self.come.push(*place);
        }
    }

    #[inline]
    fn is_worth_listing(&mut self) -> bool {
        self.is_scrambled |= self.gone.len() + self.come.len() >= self.count / 4;
        !self.is_scrambled
    }
}

impl KeptQueue {
    /// For so many jobs in all.
    pub fn make_room(&mut self, jobs: usize) {
        (self.by_job).reserve(jobs.saturating_sub(self.by_job.len()));
    }

    /// Gives a job these entries in place of those that it had.
    pub fn set(&mut self, controller: &Controller, id: JobId, entries: &[QueueEntry]) {
        if entries.is_empty() {
            let places = self.by_job.remove(&id).unwrap_or_default();
            return places.iter().for_each(|(key, _)| self.changes.go(key));
        }
        let (job, places) = (&controller.jobs[id], self.by_job.entry(id).or_default());
        for (way, entry) in entries.iter().enumerate() {
            let new = (
                SortKey::new(controller, job, *entry, way as u32),
                Place::new(controller, job, *entry),
            );
            match places.get_mut(way) {
                Some(old) if *old == new => continue,
                Some(old) => self.changes.go(&core::mem::replace(old, new).0),
                None => {
                    places.reserve_exact(entries.len() - way);
                    places.push(new);
                }
            }
            self.changes.come(&new);
        }
        let spare = places[entries.len()..].iter();
        spare.for_each(|(key, _)| self.changes.go(key));
        places.truncate(entries.len());
    }

    /// In the order in which a pass takes them.
    pub fn entries(&mut self, controller: &Controller, kind: PassKind) -> Entries {
        self.sort();
        let entries = Entries::of_chunks(self.sorted.clone());
        let preemption = controller.preemption();
        let may_disagree = preemption.may_reorder_queue(self.changes.reserved > 0);
        if self.changes.unsortable == 0
            && (!may_disagree || preemption.agrees_with(entries.places().map(|place| place.claim)))
        {
            return entries;
        }
        let own = |id| self.by_job.get(&id).into_iter().flatten();
        let by_rank = controller.jobs.pending().flat_map(|job| own(job.id));
        let mut queue: Vec<_> = by_rank.map(|(_, place)| place.entry).collect();
        order::sort(controller, kind, &mut queue);
        Entries::new(controller, &queue)
    }

    fn sort(&mut self) {
        let (gone, come) = (
            core::mem::take(&mut self.changes.gone),
            core::mem::take(&mut self.changes.come),
        );
        if core::mem::take(&mut self.changes.is_scrambled) {
            return self.sort_afresh();
        }
        // Chunks that have dwindled would make each change slow.
        gone.iter().for_each(|key| self.remove(key));
        if self.keys.is_empty() || self.keys.len() > 4 + 4 * self.changes.count / CHUNK {
            return self.sort_afresh();
        }
        come.into_iter().for_each(|place| self.insert(place));
    }

    fn sort_afresh(&mut self) {
        let mut all: Vec<&KeyedPlace> = self.by_job.values().flatten().collect();
        all.sort_unstable_by_key(|place| &place.0);
        let keys = |chunk: &[&KeyedPlace]| chunk.iter().map(|(key, _)| *key).collect();
        let places = |chunk: &[&KeyedPlace]| {
            Rc::new(Chunk::new(chunk.iter().map(|(_, place)| *place).collect()))
        };
        self.keys = all.chunks(CHUNK).map(keys).collect();
        self.sorted = Rc::new(all.chunks(CHUNK).map(places).collect());
    }

    /// The chunk where the key belongs, and its place there.
    fn find(&self, key: &SortKey) -> (usize, usize) {
        let after = self.keys.partition_point(|keys| keys[0] <= *key);
        let chunk = after.saturating_sub(1);
        (chunk, self.keys[chunk].partition_point(|other| other < key))
    }

    fn remove(&mut self, key: &SortKey) {
        let (chunk, at) = self.find(key);
        let sorted = Rc::make_mut(&mut self.sorted);
        if self.keys[chunk].len() == 1 {
            self.keys.remove(chunk);
            sorted.remove(chunk);
        } else {
            self.keys[chunk].remove(at);
            Rc::make_mut(&mut sorted[chunk]).remove(at);
        }
    }

    fn insert(&mut self, (key, place): KeyedPlace) {
        let (chunk, at) = self.find(&key);
        let sorted = Rc::make_mut(&mut self.sorted);
        self.keys[chunk].insert(at, key);
        let places = Rc::make_mut(&mut sorted[chunk]);
        places.insert(at, place);
        if self.keys[chunk].len() > 2 * CHUNK {
            let (keys, places) = (self.keys[chunk].split_off(CHUNK), places.split_off(CHUNK));
            self.keys.insert(chunk + 1, keys);
            sorted.insert(chunk + 1, Rc::new(places));
        }
    }
}

impl Clone for KeptQueue {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl fmt::Debug for KeptQueue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("KeptQueue")
    }
}
