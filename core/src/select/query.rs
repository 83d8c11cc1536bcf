//! One job in one partition, and what the controller knows that bears on its placement.

use super::occupancy::JobRemoval;
use crate::model::config::{Config, Partition, PreemptAction};
use crate::model::constraint::Constraint;
use crate::model::ids::{JobId, PartitionId};
use crate::model::job::{Job, JobTable};
use crate::model::node_state::PowerSets;
use crate::model::request::JobRequest;
use crate::model::reserved::ReservedPart;
use crate::model::sets::NodeSet;
use crate::model::time::Instant;

#[derive(Clone, Copy)]
pub struct JobInPartition<'a> {
    pub config: &'a Config,
    /// For the ends of running jobs.
    pub jobs: &'a JobTable,
    pub job: &'a Job,
    pub partition: PartitionId,
    pub nodes: NodeRange,
    pub features: Features,
    /// The jobs that this one may preempt, first choice first.
    pub preemptible: &'a [Preemptible],
    /// Jobs that `PreemptExemptTime` still protects from suspension.
    pub exempt: &'a [JobId],
    /// The partial reservations that it must keep to or keep out of.
    pub reserved: &'a [ReservedPart],
    /// Whether the job's licences would be free with these jobs gone.
    pub licences: &'a dyn Fn(&[JobId]) -> bool,
    /// Nodes that a job is still leaving.
    pub completing: &'a NodeSet,
    pub power: &'a PowerSets,
    pub now: Instant,
    /// The job has waited for its `--switches` as long as it will.
    pub switch_wait_over: bool,
}

/// Which of a job's feature lists counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Features {
    /// `--constraint`.
    Required,
    /// `--prefer`, in its place.
    Preferred,
    /// Neither, as under `ignore_constraint_validation`.
    Ignored,
}

/// How many nodes a job may get, after the partition's and the accounts' limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeRange {
    pub min: u32,
    pub wanted: u32,
    pub max: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Preemptible {
    /// A heterogeneous job's leader stands for all its parts.
    pub job: JobId,
    pub action: PreemptAction,
    /// It holds a licence that the preempting job is short of.
    pub holds_wanted_licence: bool,
}

impl<'a> JobInPartition<'a> {
    pub(super) fn request(&self) -> &'a JobRequest {
        &self.job.request
    }

    pub(super) fn settings(&self) -> &'a Partition {
        self.config.partition(self.partition)
    }

    pub(super) fn constraint(&self) -> Option<&'a Constraint> {
        let request = self.request();
        match self.features {
            Features::Required => request.constraint.as_ref(),
            Features::Preferred => request.prefer.as_ref().or(request.constraint.as_ref()),
            Features::Ignored => None,
        }
    }
}

impl NodeRange {
    pub const fn exactly(count: u32) -> Self {
        Self {
            min: count,
            wanted: count,
            max: count,
        }
    }

    /// For one count of a constraint, which keeps the job's own most.
    pub(super) const fn for_count(self, count: u32) -> Self {
        Self {
            max: self.max,
            ..Self::exactly(count)
        }
    }

    /// What remains once the job has so many nodes. `None` if that is more than its fewest.
    pub(super) fn beyond(self, count: u32) -> Option<Self> {
        Some(Self {
            min: self.min.checked_sub(count)?,
            wanted: self.wanted.saturating_sub(count),
            max: self.max.saturating_sub(count),
        })
    }
}

impl Preemptible {
    pub(super) fn fate(&self) -> JobRemoval {
        match self.action {
            PreemptAction::Cancel | PreemptAction::Requeue => JobRemoval::Gone,
            PreemptAction::Suspend | PreemptAction::Off => JobRemoval::Suspended,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StartWindow {
    /// Jobs that end by then are taken to be gone.
    pub start: Instant,
    /// Jobs that end later are taken to stay.
    pub give_up: Option<Instant>,
    /// The job gets no plan, so only a start at once matters.
    pub now_only: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Earliest {
    /// The present, if it fits at the start of the window.
    pub start: Instant,
    pub nodes: NodeSet,
    pub cpus: u32,
}
