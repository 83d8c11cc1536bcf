//! The turns of one pass. A stretch of them that went alike is spelt out only if someone looks.

use alloc::vec::Vec;
use core::cell::OnceCell;

use super::entries::{Cursor, Entries, Place};
use super::turn::{JobTurn, TurnOutcome};
use crate::model::ids::{JobId, JobLabel};

#[derive(Clone, Debug, Default)]
pub struct TurnLog {
    pub entries: Entries,
    single: Vec<JobTurn>,
    stretches: Vec<Stretch>,
    all: OnceCell<Vec<JobTurn>>,
}

/// Neighbours in the queue, none of them a part of an array or of a heterogeneous job.
#[derive(Clone, Debug)]
struct Stretch {
    /// How many single turns came before it.
    after: usize,
    from: Cursor,
    count: usize,
    outcome: TurnOutcome,
}

impl TurnLog {
    pub fn new(entries: Entries) -> Self {
        Self {
            entries,
            ..Self::default()
        }
    }

    pub fn push(&mut self, turn: JobTurn) -> &JobTurn {
        self.all.take();
        self.single.push(turn);
        &self.single[self.single.len() - 1]
    }

    pub fn push_stretch(&mut self, from: Cursor, count: usize, outcome: TurnOutcome) {
        self.all.take();
        self.stretches.push(Stretch {
            after: self.single.len(),
            from,
            count,
            outcome,
        });
    }

    pub fn last_outcome(&self) -> Option<&TurnOutcome> {
        match self.stretches.last() {
            Some(stretch) if stretch.after == self.single.len() => Some(&stretch.outcome),
            _ => self.single.last().map(|turn| &turn.outcome),
        }
    }

    /// The jobs that had a turn, in no particular order.
    pub fn jobs(&self) -> impl Iterator<Item = JobId> {
        let places = |stretch: &Stretch| self.entries.places_from(stretch.from).take(stretch.count);
        let together = self
            .stretches
            .iter()
            .flat_map(places)
            .map(|place| place.entry.job);
        self.single.iter().map(|turn| turn.job).chain(together)
    }

    pub fn all(&self) -> &[JobTurn] {
        if self.stretches.is_empty() {
            return &self.single;
        }
        self.all.get_or_init(|| {
            let (mut all, mut taken) = (Vec::new(), 0);
            for stretch in &self.stretches {
                all.extend_from_slice(&self.single[taken..stretch.after]);
                taken = stretch.after;
                let places = self.entries.places_from(stretch.from).take(stretch.count);
                all.extend(places.map(|Place { entry, .. }| JobTurn {
                    job: entry.job,
                    label: JobLabel::Plain(entry.job),
                    partition: entry.partition,
                    outcome: stretch.outcome.clone(),
                }));
            }
            all.extend_from_slice(&self.single[taken..]);
            all
        })
    }
}
