//! A job, and the table of all jobs.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::allocation::Allocation;
use super::command::{JobBody, JobOptions};
use super::ids::{AssociationId, JobId, PartitionId, QosId, ReservationId, UserId};
use super::reason::Reason;
use super::request::JobRequest;
use super::sets::NodeSet;
use super::span::Span;
use super::time::{Duration, Instant, TimeLimit};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum JobState {
    #[default]
    Pending,
    Running,
    Suspended,
    Completed,
    Cancelled,
    Failed,
    Timeout,
    NodeFail,
    Preempted,
    Deadline,
}

#[derive(Clone, Debug, Default)]
pub struct Job {
    pub id: JobId,
    pub name: String,
    pub user: UserId,
    /// Its `sbatch` line.
    pub span: Span,
    /// As typed, with the place of each option.
    pub options: Rc<JobOptions>,
    pub request: Rc<JobRequest>,
    pub body: JobBody,
    /// Those it may run in, in the order that Slurm keeps them.
    pub partitions: Vec<PartitionId>,
    /// The one it runs in, or was last tried in.
    pub partition: PartitionId,
    pub association: Option<AssociationId>,
    pub qos: Option<QosId>,
    pub reservation: Option<ReservationId>,
    /// Indexes into the configured licences, with counts.
    pub licences: Vec<(usize, u32)>,

    pub state: JobState,
    pub reason: Reason,
    /// Zero holds the job.
    pub priority: u32,
    /// One for each of `partitions`, where they differ.
    pub partition_priorities: Vec<u32>,
    pub nice: i32,
    /// `None` until a partition supplies it.
    pub time_limit: Option<TimeLimit>,
    pub time_min: Option<Duration>,
    pub deadline: Option<Instant>,
    pub submitted: Instant,
    /// From when it may start; `None` while it is held or depends on another.
    pub eligible: Option<Instant>,
    /// From when its age counts towards its priority.
    pub accruing_since: Option<Instant>,
    /// When it started, or while it waits, when it is expected to.
    pub start: Option<Instant>,
    pub end: Option<Instant>,
    pub planned_nodes: Option<NodeSet>,
    pub allocation: Option<Rc<Allocation>>,
}

/// Cloning shares the jobs, and a change copies only the job that it touches.
#[derive(Clone, Debug, Default)]
pub struct JobTable {
    jobs: BTreeMap<JobId, Rc<Job>>,
    pending: BTreeSet<JobId>,
    /// Running or suspended.
    started: BTreeSet<JobId>,
}

impl JobTable {
    pub fn insert(&mut self, job: Job) {
        let (id, state) = (job.id, job.state);
        self.jobs.insert(id, Rc::new(job));
        self.set_state(id, state);
    }

    pub fn get(&self, id: JobId) -> Option<&Job> {
        self.jobs.get(&id).map(Rc::as_ref)
    }

    /// The only way in which a job's state may change, as it keeps the indexes true.
    pub fn set_state(&mut self, id: JobId, state: JobState) {
        self[id].state = state;
        self.pending.remove(&id);
        self.started.remove(&id);
        match state {
            JobState::Pending => self.pending.insert(id),
            JobState::Running | JobState::Suspended => self.started.insert(id),
            _ => false,
        };
    }

    pub fn all(&self) -> impl Iterator<Item = &Job> {
        self.jobs.values().map(Rc::as_ref)
    }

    pub fn pending(&self) -> impl Iterator<Item = &Job> {
        self.pending.iter().map(|id| &self[*id])
    }

    /// Running and suspended jobs.
    pub fn started(&self) -> impl Iterator<Item = &Job> {
        self.started.iter().map(|id| &self[*id])
    }
}

impl core::ops::Index<JobId> for JobTable {
    type Output = Job;

    fn index(&self, id: JobId) -> &Job {
        &self.jobs[&id]
    }
}

impl core::ops::IndexMut<JobId> for JobTable {
    fn index_mut(&mut self, id: JobId) -> &mut Job {
        Rc::make_mut(self.jobs.get_mut(&id).expect("the id came from this table"))
    }
}
