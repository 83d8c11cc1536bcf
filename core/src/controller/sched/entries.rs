//! The entries of one pass, in chunks that it shares with the passes before and after it.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::OnceCell;

use crate::controller::Controller;
use crate::model::ids::{JobId, PartitionId, QosId, ReservationId};
use crate::model::job::Job;
use crate::model::reason::Reason;
use crate::policy::preemption::Claimant;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueueEntry {
    pub job: JobId,
    pub partition: PartitionId,
    pub qos: Option<QosId>,
    /// One of several that the job named, or a magnetic one.
    pub reservation: Option<ReservationId>,
    pub priority: u32,
    /// It is tried with its `--prefer` features in place of its constraint.
    pub preferred: bool,
}

/// An entry, with what was true of its job when the pass began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub entry: QueueEntry,
    pub claim: Claimant,
    /// The job is vetted and no array, so no other turn than this one bears on it.
    pub stands_alone: bool,
    /// It also has a reason that a closed partition leaves as it is.
    pub knows_it_waits: bool,
}

impl Place {
    #[inline]
    pub fn new(controller: &Controller, job: &Job, entry: QueueEntry) -> Self {
        let stands_alone = controller.stays_vetted(job) && job.array.is_none();
        Self {
            entry,
            claim: (controller.preemption()).claimant(job, entry.partition, entry.priority),
            stands_alone,
            knows_it_waits: stands_alone
                && !matches!(*job.reason, Reason::None | Reason::Resources),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Chunk {
    /// Never empty.
    places: Vec<Place>,
    all_stand_alone: bool,
}

impl Chunk {
    pub fn new(places: Vec<Place>) -> Self {
        Self {
            all_stand_alone: places.iter().all(|place| place.stands_alone),
            places,
        }
    }

    pub fn insert(&mut self, at: usize, place: Place) {
        self.all_stand_alone &= place.stands_alone;
        self.places.insert(at, place);
    }

    pub fn remove(&mut self, at: usize) {
        if !self.places.remove(at).stands_alone {
            *self = Self::new(core::mem::take(&mut self.places));
        }
    }

    pub fn split_off(&mut self, at: usize) -> Self {
        Self::new(self.places.split_off(at))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Entries {
    chunks: Rc<Vec<Rc<Chunk>>>,
    /// For those who look at a pass.
    flat: Rc<OnceCell<Vec<QueueEntry>>>,
}

/// A place among the entries, or the end.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    chunk: usize,
    offset: usize,
}

impl Entries {
    pub fn new(controller: &Controller, entries: &[QueueEntry]) -> Self {
        let place =
            |entry: &QueueEntry| Place::new(controller, &controller.jobs[entry.job], *entry);
        let places = entries.iter().map(place);
        let chunk = (!entries.is_empty()).then(|| Rc::new(Chunk::new(places.collect())));
        Self::of_chunks(Rc::new(chunk.into_iter().collect()))
    }

    pub fn of_chunks(chunks: Rc<Vec<Rc<Chunk>>>) -> Self {
        Self {
            chunks,
            flat: Rc::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    pub fn as_slice(&self) -> &[QueueEntry] {
        self.flat
            .get_or_init(|| self.places().map(|place| place.entry).collect())
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.places_from(Cursor::default())
    }

    pub fn places_from(&self, from: Cursor) -> impl Iterator<Item = &Place> {
        let chunks = self.chunks[from.chunk..].iter();
        chunks.flat_map(|chunk| &chunk.places).skip(from.offset)
    }

    #[inline]
    pub fn get(&self, at: Cursor) -> Option<&Place> {
        Some(&self.chunks.get(at.chunk)?.places[at.offset])
    }

    #[inline]
    pub fn step(&self, at: &mut Cursor) {
        self.pass(at, 1, |_| 1);
    }

    /// Moves past up to `most` places that pass the test, and counts them.
    pub fn pass_while(&self, at: &mut Cursor, most: usize, test: impl Fn(&Place) -> bool) -> usize {
        self.pass(at, most, |(_, places)| {
            places.iter().take_while(|place| test(place)).count()
        })
    }

    /// The same for those that stand alone.
    pub fn pass_lone(&self, at: &mut Cursor, most: usize) -> usize {
        self.pass(at, most, |(chunk, places)| match chunk.all_stand_alone {
            true => places.len(),
            false => places.iter().take_while(|place| place.stands_alone).count(),
        })
    }

    #[inline]
    fn pass(
        &self,
        at: &mut Cursor,
        most: usize,
        count: impl Fn((&Chunk, &[Place])) -> usize,
    ) -> usize {
        let mut left = most;
        while let Some(chunk) = self.chunks.get(at.chunk).filter(|_| left > 0) {
            let rest = &chunk.places[at.offset..];
            let passed = count((chunk, &rest[..rest.len().min(left)]));
            left -= passed;
            if passed < rest.len() {
                at.offset += passed;
                break;
            }
            (at.chunk, at.offset) = (at.chunk + 1, 0);
        }
        most - left
    }
}
