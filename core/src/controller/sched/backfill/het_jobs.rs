//! The rooms that a pass has found for the parts of each heterogeneous job: "Heterogeneous jobs"
//! in `docs/rules/backfill.md`.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use crate::model::ids::{JobId, PartitionId, ReservationId};
use crate::model::job::Job;
use crate::model::obstacle::pass::PassObstacle;
use crate::model::time::{Duration, Instant};

#[derive(Clone, Debug, Default)]
pub struct HetJobs {
    by_leader: BTreeMap<JobId, HetJob>,
    /// The leaders of those that have yet to get their chance at the pass's end, in the order met.
    waiting: VecDeque<JobId>,
}

#[derive(Clone, Debug, Default)]
pub struct HetJob {
    /// All its parts, met or not.
    ids: Vec<JobId>,
    /// In the order met, each with its earliest room.
    parts: Vec<(JobId, Option<PartRoom>)>,
    /// What an earlier chance under `bf_hetjob_immediate` has found.
    pub delay: Option<LatestPart>,
}

#[derive(Clone, Copy, Debug)]
pub struct PartRoom {
    pub start: Instant,
    pub partition: PartitionId,
    pub reservation: Option<ReservationId>,
    /// The longest limit that the part may have there.
    pub longest: Duration,
}

/// The part that the others wait for.
#[derive(Clone, Copy, Debug)]
pub struct LatestPart {
    pub job: JobId,
    /// `None` if it has none in this pass.
    pub start: Option<Instant>,
}

impl HetJobs {
    pub fn meet(&mut self, part: &Job) {
        let Some(het) = part.het else { return };
        let whole = self.by_leader.entry(het.leader).or_insert_with(|| {
            self.waiting.push_back(het.leader);
            HetJob {
                ids: part.parts().collect(),
                ..HetJob::default()
            }
        });
        if whole.parts.iter().all(|(id, _)| *id != part.id) {
            whole.parts.push((part.id, None));
        }
    }

    /// The earliest time at which the job's other parts, if it has any, let it be tried.
    pub fn start_of_others(
        &self,
        job: &Job,
        now: Instant,
        window: Duration,
    ) -> Result<Instant, PassObstacle> {
        let whole = job.het.and_then(|het| self.by_leader.get(&het.leader));
        match whole.and_then(|whole| whole.latest(Some(job.id))) {
            Some(other) => (other.start.filter(|start| *start <= now + window)).ok_or(other.into()),
            None => Ok(now),
        }
    }

    pub fn next_waiting(&mut self) -> Option<JobId> {
        self.waiting.pop_front()
    }
}

/// By the leader of a job that has been met.
impl Index<JobId> for HetJobs {
    type Output = HetJob;

    fn index(&self, leader: JobId) -> &HetJob {
        &self.by_leader[&leader]
    }
}

impl IndexMut<JobId> for HetJobs {
    fn index_mut(&mut self, leader: JobId) -> &mut HetJob {
        self.by_leader.entry(leader).or_default()
    }
}

impl HetJob {
    /// Keeps the room if it is the part's earliest so far.
    pub fn offer(&mut self, part: JobId, room: PartRoom) {
        if let Some((_, earliest)) = self.parts.iter_mut().find(|(id, _)| *id == part)
            && earliest.is_none_or(|earliest| room.start < earliest.start)
        {
            *earliest = Some(room);
        }
    }

    /// The first part that has not been met, or can't run any more.
    pub fn missing_part(&self, can_run: impl Fn(JobId) -> bool) -> Option<JobId> {
        let is_met = |id| self.parts.iter().any(|(met, _)| *met == id);
        (self.ids.iter().copied()).find(|id| !is_met(*id) || !can_run(*id))
    }

    pub fn rooms(&self) -> impl Iterator<Item = (JobId, PartRoom)> {
        (self.parts.iter()).filter_map(|(id, room)| Some((*id, (*room)?)))
    }

    /// Among the parts met so far and any delay. No start at all is the latest.
    pub fn latest(&self, except: Option<JobId>) -> Option<LatestPart> {
        let parts = self.parts.iter().filter(|(id, _)| Some(*id) != except);
        let starts = parts.map(|&(job, room)| LatestPart {
            job,
            start: room.map(|room| room.start),
        });
        (starts.chain(self.delay)).max_by_key(|part| (part.start.is_none(), part.start))
    }
}

impl From<LatestPart> for PassObstacle {
    fn from(LatestPart { job, start }: LatestPart) -> Self {
        Self::OtherPart { job, start }
    }
}
