//! What other jobs, their plans and a pass's own limits do to a job.

use alloc::rc::Rc;
use alloc::vec::Vec;

use crate::model::config::{Config, PreemptAction};
use crate::model::ids::{JobId, JobLabel, PartitionId};
use crate::model::node_state::NodeState;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant};

#[derive(Clone, Debug, PartialEq)]
pub enum PassObstacle {
    /// A job ahead could not start, so the main pass starts nothing more in its partition.
    PartitionClosed { by: JobId },
    /// The same, for the jobs of a reservation.
    ReservationClosed { by: JobId },
    /// The job has `--signal=R`, and a job of a reservation with a `MaxStartDelay` came before it.
    LenderAhead { by: JobId },
    /// A job closed a partition that was closed already, which ends the main pass.
    ClosedTwice { by: JobId, partition: PartitionId },
    /// With `bf_licenses`, the main pass ends at the first job that lacks a licence.
    LicencesAhead { by: JobId },
    /// Another task of the array has just failed in the same place.
    TaskAhead { by: JobId },
    /// The pass has done as much as a setting lets it.
    Capped { cap: Cap, value: u32 },
    /// The main pass leaves heterogeneous jobs to backfill.
    NeedsBackfill,
    /// No pass starts anything while this job is completing, or until its `CompleteWait` is over.
    CompleteWait { job: JobId, until: Instant },
    /// The job would have more nodes powered up than `max_powered_nodes` allows.
    MaxPoweredNodes {
        needed: u32,
        powered: u32,
        most: u32,
    },
    /// The main pass of this release takes a cluster without a database for an invalid account.
    NoDatabase,

    /// The partition's `AllowGroups` leaves the user out.
    GroupBarred { partition: PartitionId },
    /// The job's reservation and this partition have too few nodes in common.
    ReservationTooSmall {
        needed: u32,
        shared: u32,
        /// It has `FLEX`, so backfill may start the job all the same.
        is_flexible: bool,
    },
    /// The partition's limits and the job's leave no node count.
    NoNodeCount { min: u32, max: u32 },
    /// Too few of the partition's nodes are left to be worth a test.
    TooFewNodes { needed: u32, left: u32 },
    /// Nodes that the job names are not among those left.
    RequiredNodesTaken { nodes: Rc<NodeSet> },
    /// Of a node: it is down, drained, rebooting, powering down or not yet part of the cluster.
    OutOfService(Rc<NodeState>),
    /// Of a node: it takes jobs, but backfill leaves it out until it has booted again.
    CountsAsDown,
    /// Of a node: the main pass keeps it for a job ahead.
    KeptFor { job: JobId },
    /// Of a node: backfill has promised it to a job ahead, from before this one would end.
    PlannedFor {
        job: JobId,
        label: JobLabel,
        from: Instant,
        job_end: Instant,
    },
    /// Of a node: backfill counts it as a running job's alone.
    HeldWhole { job: JobId, until: Instant },
    /// Of a node: one user has it alone, or this job wants it alone and others are there.
    OtherUser { until: Instant },

    Licences {
        licence: usize,
        asked: u32,
        used: u32,
        reserved: u32,
        total: u32,
    },
    /// Backfill has promised the job's licences to others, from before it would end.
    LicencesPlanned { from: Instant },
    /// The job waits for those that were preempted for it to go.
    Preempting { victims: Rc<[JobId]> },

    /// Backfill found no room before this time.
    NoRoomUntil { start: Instant },
    /// Backfill found no room before the end of its window.
    NoRoomInWindow { end: Instant },
    /// Backfill found no room now, and may not plan for this job.
    NoPlan(PlanBar),
    /// A part of a heterogeneous job waits for another, which has this start if any.
    OtherPart { job: JobId, start: Option<Instant> },
    /// Another part failed as they were being started together.
    PartFailed { job: JobId },
    /// Two heterogeneous jobs would each keep nodes that the other needs first.
    Deadlock { with: JobId },
}

impl PassObstacle {
    pub fn waiting_can_help(&self, config: &Config) -> bool {
        match self {
            Self::GroupBarred { .. } | Self::NoNodeCount { .. } => false,
            Self::ReservationTooSmall { is_flexible, .. } => {
                *is_flexible && config.scheduler.backfill_enabled
            }
            Self::OutOfService(state) => state.comes_back(),
            Self::MaxPoweredNodes { needed, most, .. } => needed <= most,
            Self::NeedsBackfill | Self::NoDatabase => config.scheduler.backfill_enabled,
            Self::PartitionClosed { .. }
            | Self::ReservationClosed { .. }
            | Self::LenderAhead { .. }
            | Self::ClosedTwice { .. }
            | Self::CountsAsDown
            | Self::CompleteWait { .. }
            | Self::LicencesAhead { .. }
            | Self::TaskAhead { .. }
            | Self::Capped { .. }
            | Self::TooFewNodes { .. }
            | Self::RequiredNodesTaken { .. }
            | Self::KeptFor { .. }
            | Self::PlannedFor { .. }
            | Self::HeldWhole { .. }
            | Self::OtherUser { .. }
            | Self::Licences { .. }
            | Self::LicencesPlanned { .. }
            | Self::Preempting { .. }
            | Self::NoRoomUntil { .. }
            | Self::NoRoomInWindow { .. }
            | Self::OtherPart { .. }
            | Self::PartFailed { .. }
            | Self::Deadlock { .. }
            | Self::NoPlan(_) => true,
        }
    }
}

/// A count in `SchedulerParameters` that bounds the work of a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cap {
    QueueDepth,
    PartitionDepth,
    MainStarts,
    BackfillStarts,
    Tests,
    PerUser,
    PerPartition,
    PerUserInPartition,
    PerAssociation,
    ArrayPlans,
    MapSize,
}

impl Cap {
    pub const fn setting(self) -> &'static str {
        match self {
            Self::QueueDepth => "default_queue_depth",
            Self::PartitionDepth => "partition_job_depth",
            Self::MainStarts => "sched_max_job_start",
            Self::BackfillStarts => "bf_max_job_start",
            Self::Tests => "bf_max_job_test",
            Self::PerUser => "bf_max_job_user",
            Self::PerPartition => "bf_max_job_part",
            Self::PerUserInPartition => "bf_max_job_user_part",
            Self::PerAssociation => "bf_max_job_assoc",
            Self::ArrayPlans => "bf_max_job_array_resv",
            Self::MapSize => "bf_node_space_size",
        }
    }

    pub const fn at(self, value: u32) -> PassObstacle {
        PassObstacle::Capped { cap: self, value }
    }
}

/// Why backfill keeps no nodes for a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlanBar {
    /// `bf_min_prio_reserve`, or the `MinPrioThreshold` of its association or QOS.
    Priority { needed: u32, has: u32 },
    /// `bf_min_age_reserve`.
    Age { needed: Duration, has: Duration },
    /// `bf_one_resv_per_job`.
    PlannedAlready,
    /// `bf_job_part_count_reserve`.
    PartitionPlans(u32),
    /// This turn is for its `--prefer` features.
    Preference,
    /// Its QOS has the flag `NoReserve`.
    Qos,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PassNote {
    /// Backfill looks for room from this time on. The notes up to the next such one belong to it.
    Trying {
        from: Instant,
        length: Duration,
    },
    Started {
        job: JobId,
    },
    Planned {
        start: Instant,
        nodes: NodeSet,
    },
    /// With `--time-min` or a deadline, the limit that the job got.
    Shortened {
        limit: Duration,
    },
    Displaced(Vec<(JobId, PreemptAction)>),
    /// The job is `CONFIGURING` until these nodes have booted.
    Boots(NodeSet),
    /// The job keeps its partition from those behind it in this pass.
    Closes,
}
