//! All jobs, with the indexes that spare a pass from looking at finished ones.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use super::pages::{Pages, Revision};
use super::{Epilogs, Job, JobPhase, JobState, Purge, SizeEstimate};
use crate::model::ids::{JobId, JobLabel};
use crate::model::time::Instant;

/// Cloning shares the jobs, and a change copies only the job that it touches.
#[derive(Clone, Debug, Default)]
pub struct JobTable {
    pages: Pages,
    /// By rank.
    pending: BTreeSet<(u32, JobId)>,
    /// Those of them that are neither vetted nor parked.
    unvetted: BTreeSet<(u32, JobId)>,
    /// A job or an array, and a job that was parked until it changes. Each parked job waits for itself.
    parked: BTreeSet<(JobId, JobId)>,
    /// Rises with each command that could undo a vetting.
    edition: u64,
    /// Running or suspended, by rank.
    started: BTreeSet<(u32, JobId)>,
    arrays: BTreeMap<JobId, Rc<Array>>,
    /// The arrays whose own record is pending.
    pending_arrays: BTreeSet<JobId>,
    next_rank: u32,
    started_revision: u64,
    pub purge: Purge,
    pub epilogs: Rc<Epilogs>,
}

/// What the tasks of one array have in common.
#[derive(Clone, Debug, Default)]
pub struct Array {
    /// `%N`.
    pub throttle: Option<u32>,
    /// Tasks that run or are suspended.
    pub started: u32,
    /// Some task did not complete, perhaps one that never had a record.
    pub failed: bool,
    /// The tasks that have a record of their own.
    pub tasks: BTreeMap<u32, JobId>,
}

impl JobTable {
    /// Puts the job last in the list.
    pub fn insert(&mut self, mut job: Job) {
        job.rank = self.next_rank;
        self.next_rank += 1;
        self.insert_at_rank(job);
    }

    /// Puts the job at the rank that it names, in place of any job with its id.
    pub fn insert_at_rank(&mut self, job: Job) {
        let id = job.id;
        self.remove(id);
        if let Some(part) = &job.array {
            let array = self.array_mut(part.id);
            array.tasks.extend(job.array_task().map(|task| (task, id)));
        }
        *self.slot(id) = Some(Rc::new(job));
        self.change_phase(id, |phase| phase);
    }

    pub fn remove(&mut self, id: JobId) {
        if let Some(job) = self.slot(id).take() {
            self.pending.remove(&(job.rank, id));
            self.unvetted.remove(&(job.rank, id));
            self.started.remove(&(job.rank, id));
            self.pending_arrays.remove(&id);
        }
    }

    #[inline]
    fn slot(&mut self, id: JobId) -> &mut Option<Rc<Job>> {
        if !self.parked.is_empty() {
            self.wake_those_awaiting(id);
        }
        let slot = self.pages.slot(id);
        self.started_revision +=
            u64::from(slot.as_ref().is_some_and(|job| job.state().holds_nodes()));
        slot
    }

    fn wake_those_awaiting(&mut self, id: JobId) {
        let array = self.get(id).and_then(|job| Some(job.array.as_ref()?.id));
        for awaited in [Some(id), array].into_iter().flatten() {
            while let Some(&(other, waiting)) = self.parked.range((awaited, JobId(0))..).next()
                && other == awaited
            {
                let was_parked = self.parked.remove(&(waiting, waiting));
                self.parked.remove(&(awaited, waiting));
                if was_parked {
                    self.unvetted.insert((self[waiting].rank, waiting));
                }
            }
        }
    }

    pub fn revision(&self) -> Revision {
        self.pages.revision()
    }

    /// By id, all that may have changed, been added or been removed since that revision.
    pub fn changed_since(&self, seen: Revision) -> Vec<JobId> {
        self.pages.changed_since(seen)
    }

    /// Rises whenever a running or suspended job may have changed.
    pub fn started_revision(&self) -> u64 {
        self.started_revision
    }

    #[inline]
    pub fn get(&self, id: JobId) -> Option<&Job> {
        self.pages.get(id)
    }

    /// The record that stands for this label.
    pub fn find(&self, label: JobLabel) -> Option<&Job> {
        match label {
            JobLabel::Plain(id) => self.get(id),
            JobLabel::HetPart(leader, offset) => {
                let part = self.get(JobId(leader.0.checked_add(offset)?))?;
                (part.het?.leader == leader).then_some(part)
            }
            JobLabel::ArrayTask(array, task) => match self.array(array)?.tasks.get(&task) {
                Some(id) => self.get(*id),
                None => self
                    .get(array)
                    .filter(|job| job.array_rest().is_some_and(|rest| rest.contains(&task))),
            },
        }
    }

    /// The record with an array's own id stays as long as any of the others.
    pub fn forgotten_at(&self, job: &Job) -> Option<Instant> {
        let own = self.purge.of(job)?;
        let mut others = self.array_records(job.id).skip(1);
        others.try_fold(own, |latest, task| Some(latest.max(self.purge.of(task)?)))
    }

    /// Whether Slurm's commands still find the job.
    pub fn is_known(&self, job: &Job, now: Instant) -> bool {
        let is_old = |moment: Option<Instant>| moment.is_some_and(|moment| moment <= now);
        !is_old(self.purge.of(job)) || !is_old(self.forgotten_at(job))
    }

    /// As [`Self::find`], for Slurm's commands.
    pub fn find_known(&self, label: JobLabel, now: Instant) -> Option<&Job> {
        self.find(label).filter(|job| self.is_known(job, now))
    }

    /// The only way in which a job's state may change, as it keeps the indexes true.
    pub fn change_phase(&mut self, id: JobId, change: impl FnOnce(JobPhase) -> JobPhase) {
        let job = &mut self[id];
        job.phase = change(core::mem::take(&mut job.phase));
        job.while_pending(|pending| pending.vetted_in = None);
        let state = job.state();
        let key = (job.rank, id);
        for index in [&mut self.pending, &mut self.unvetted] {
            match state {
                JobState::Pending => index.insert(key),
                _ => index.remove(&key),
            };
        }
        let had_started = self.started.remove(&key);
        if state.holds_nodes() {
            self.started.insert(key);
            self.started_revision += 1;
        }
        self.pending_arrays.remove(&id);
        if let Some(array) = self[id].array.as_ref().map(|part| part.id) {
            let array = self.array_mut(array);
            array.started = array.started + u32::from(state.holds_nodes()) - u32::from(had_started);
        }
    }

    /// Writes only a new value, since any write makes the job take its place in the queue afresh.
    #[inline]
    pub fn revise_estimate(&mut self, id: JobId, change: impl FnOnce(&mut SizeEstimate)) {
        let mut estimate = self[id].estimate;
        change(&mut estimate);
        if estimate != self[id].estimate {
            self[id].estimate = estimate;
        }
    }

    /// By id.
    pub fn all(&self) -> impl Iterator<Item = &Job> {
        self.pages.all()
    }

    /// By rank.
    pub fn pending(&self) -> impl DoubleEndedIterator<Item = &Job> + ExactSizeIterator {
        self.pending.iter().map(|(_, id)| &self[*id])
    }

    /// Marks a pending job as eligible and within its partition's limits, whatever time passes.
    pub fn vet(&mut self, id: JobId) {
        let edition = self.edition;
        self[id].while_pending(|pending| pending.vetted_in = Some(edition));
        self.unvetted.remove(&(self[id].rank, id));
    }

    pub fn unvet(&mut self, id: JobId) {
        if self.is_vetted(&self[id]) {
            self[id].while_pending(|pending| pending.vetted_in = None);
            self.unvetted.insert((self[id].rank, id));
        }
    }

    /// Sets an unvetted job aside until it changes, or one of these jobs or arrays does.
    pub fn park(&mut self, id: JobId, awaited: Vec<JobId>) {
        if self.unvetted.remove(&(self[id].rank, id)) {
            let pairs = awaited.into_iter().chain([id]).map(|other| (other, id));
            self.parked.extend(pairs);
        }
    }

    #[inline]
    pub fn is_vetted(&self, job: &Job) -> bool {
        job.phase
            .pending()
            .is_some_and(|pending| pending.vetted_in == Some(self.edition))
    }

    pub fn forget_vetting(&mut self) {
        self.edition += 1;
        self.parked.clear();
        self.unvetted.clone_from(&self.pending);
    }

    /// The pending jobs that time alone may affect, by rank.
    pub fn unvetted(&self) -> impl Iterator<Item = &Job> {
        self.unvetted.iter().map(|(_, id)| &self[*id])
    }

    pub fn unvetted_count(&self) -> usize {
        self.unvetted.len()
    }

    /// Checking one job can wake another, so a loop that does so must ask anew each time.
    pub fn unvetted_after(&self, rank: Option<u32>) -> impl Iterator<Item = &Job> + use<'_> {
        let from = (rank.map_or(0, |rank| rank + 1), JobId(0));
        self.unvetted.range(from..).map(|(_, id)| &self[*id])
    }

    /// The first of those.
    pub fn next_unvetted(&self, after: Option<u32>) -> Option<&Job> {
        self.unvetted_after(after).next()
    }

    /// Those before this rank, the nearest first.
    pub fn pending_before(&self, rank: u32) -> impl Iterator<Item = &Job> {
        let before = self.pending.range(..(rank, JobId(0))).rev();
        before.map(|(_, id)| &self[*id])
    }

    /// Those of this rank or later.
    pub fn pending_from(&self, rank: u32) -> impl Iterator<Item = &Job> {
        self.pending
            .range((rank, JobId(0))..)
            .map(|(_, id)| &self[*id])
    }

    /// Each task of an array counts.
    pub fn unfinished_count(&self) -> u32 {
        let more = (self.pending_arrays.iter()).map(|id| self[*id].weight().saturating_sub(1));
        more.fold(
            (self.pending.len() + self.started.len()) as u32,
            u32::saturating_add,
        )
    }

    /// Running and suspended jobs, by rank.
    pub fn started(&self) -> impl DoubleEndedIterator<Item = &Job> + ExactSizeIterator {
        self.started.iter().map(|(_, id)| &self[*id])
    }

    pub fn unfinished(&self) -> impl Iterator<Item = &Job> {
        self.started().chain(self.pending())
    }

    pub fn array(&self, id: JobId) -> Option<&Array> {
        self.arrays.get(&id).map(Rc::as_ref)
    }

    pub fn array_mut(&mut self, id: JobId) -> &mut Array {
        if self.get(id).is_some_and(Job::is_pending) {
            self.pending_arrays.insert(id);
        }
        Rc::make_mut(self.arrays.entry(id).or_default())
    }

    /// The record that has the array's own id, then the others by task.
    pub fn array_records(&self, id: JobId) -> impl Iterator<Item = &Job> {
        let tasks = self
            .array(id)
            .into_iter()
            .flat_map(|array| array.tasks.values());
        let others = tasks
            .filter(move |task| **task != id)
            .map(|task| &self[*task]);
        self.get(id).into_iter().chain(others)
    }
}

#[cfg(test)]
impl JobTable {
    /// Panics unless each index lists just the jobs that a look at all of them finds.
    pub fn check_indexes(&self) {
        let those = |test: &dyn Fn(&Job) -> bool| -> BTreeSet<_> {
            self.all()
                .filter(|job| test(job))
                .map(|job| (job.rank, job.id))
                .collect()
        };
        assert_eq!(
            self.pending,
            those(&Job::is_pending),
            "the index of pending jobs"
        );
        assert_eq!(
            self.unvetted,
            those(&|job| job.is_pending()
                && !self.is_vetted(job)
                && !self.parked.contains(&(job.id, job.id))),
            "the index of unvetted jobs"
        );
        assert_eq!(
            self.started,
            those(&|job| job.state().holds_nodes()),
            "the index of started jobs"
        );
        let pending_arrays = self
            .pending()
            .filter(|job| job.array.as_ref().is_some_and(|part| part.id == job.id));
        assert_eq!(
            self.pending_arrays,
            pending_arrays.map(|job| job.id).collect(),
            "the index of pending arrays"
        );
        for (id, array) in &self.arrays {
            let started = self
                .array_records(*id)
                .filter(|job| job.state().holds_nodes());
            assert_eq!(
                array.started as usize,
                started.count(),
                "the started tasks of array {id}"
            );
        }
    }
}

impl Index<JobId> for JobTable {
    type Output = Job;

    #[inline]
    fn index(&self, id: JobId) -> &Job {
        self.get(id).expect("the id came from this table")
    }
}

impl IndexMut<JobId> for JobTable {
    #[inline]
    fn index_mut(&mut self, id: JobId) -> &mut Job {
        Rc::make_mut(self.slot(id).as_mut().expect("the id came from this table"))
    }
}
