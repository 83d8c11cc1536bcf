//! The main pass: jobs start in order, and the first that must wait closes its partition.
//!
//! `default_queue_depth`, `partition_job_depth` and `sched_max_job_start` cut it short, and under
//! `bf_licenses` so does a job that waits for licences.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;

use super::QueueEntry;
use super::attempt::{self, OfferedNodes, Preempts};
use super::start_failure::StartFailure;
use super::turn::{PassProgress, TurnOutcome, require};
use super::{admission, selection};
use crate::controller::Controller;
use crate::model::command::ReservationFlag;
use crate::model::ids::{JobId, PartitionId, ReservationId};
use crate::model::job::Job;
use crate::model::obstacle::pass::{Cap, PassNote, PassObstacle};
use crate::model::reason::{Reason, SlurmError};
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::model::trace::{Note, Stage, Trace};
use crate::policy::reservations::Reservation;

/// Slurm's reason, without and with nodes that are to resume after a reboot.
const TOO_FEW_NODES: [&str; 2] = [
    "Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions",
    "Nodes required for job are DOWN, DRAINED, REBOOTING or reserved for jobs in higher priority partitions",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueueDepth {
    Whole,
    /// To `default_queue_depth`, as after a submission or a job's end.
    Triggered,
}

#[derive(Clone, Debug)]
pub(super) struct MainPass {
    depth: QueueDepth,
    /// A job that could start counts as started, and goes on waiting.
    pub is_rehearsal: bool,
    pub doubts_accounts: bool,
    reached: u32,
    started: u32,
    /// The nodes that take jobs, less those in `kept`.
    open_nodes: NodeSet,
    pub kept: Vec<(JobId, NodeSet)>,
    /// Indexed by `PartitionId`.
    partitions: Vec<PartitionProgress>,
    closed_reservations: Vec<(ReservationId, JobId)>,
    /// The first job of a reservation with a `MaxStartDelay`.
    lender: Option<JobId>,
}

#[derive(Clone, Copy, Debug, Default)]
struct PartitionProgress {
    reached: u32,
    closed_by: Option<JobId>,
    /// It was closed from within a reservation, and its reserved nodes are still open.
    half_open: bool,
    /// Until when, if `reduce_completing_frag` has closed it.
    complete_wait: Option<Instant>,
}

impl MainPass {
    pub fn new(controller: &Controller, depth: QueueDepth) -> Self {
        let config = &controller.config;
        let mut partitions = vec![PartitionProgress::default(); config.partitions.len()];
        for (job, until) in controller
            .awaited_completions()
            .filter(|_| config.scheduler.reduce_completing_frag)
        {
            let nodes = &config.partition(controller.jobs[job].partition).nodes;
            let sharing = partitions
                .iter_mut()
                .zip(&config.partitions)
                .filter(|(_, other)| other.nodes.overlaps(nodes));
            for (progress, _) in sharing {
                (
                    progress.closed_by,
                    progress.half_open,
                    progress.complete_wait,
                ) = (Some(job), true, Some(until));
            }
        }
        Self {
            depth,
            is_rehearsal: false,
            doubts_accounts: admission::doubts_every_account(config),
            reached: 0,
            started: 0,
            open_nodes: attempt::open_nodes(controller),
            kept: Vec::new(),
            partitions,
            closed_reservations: Vec::new(),
            lender: None,
        }
    }

    pub fn turn(
        &mut self,
        controller: &mut Controller,
        entry: &QueueEntry,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Option<TurnOutcome> {
        progress.repeats = false;
        let job = &controller.jobs[entry.job];
        let (is_held, has_victims) = (job.priority.value == 0, job.is_preempting());
        if !job.is_pending() || (is_held && controller.config.rules.hold_ends_other_turns) {
            return None;
        } else if is_held {
            controller.jobs[entry.job].priority.value = entry.priority;
        }
        trace.enter(Stage::Eligible);
        entry.enter_reservation(controller);
        if let Err(obstacle) = reservation_suffices(controller, entry) {
            return Some(obstacle.into());
        }
        entry.enter(controller, entry.priority);
        if has_victims {
            return None;
        }
        let (Ok(outcome) | Err(outcome)) = self.decide(controller, entry, progress, trace);
        Some(outcome)
    }

    fn decide(
        &mut self,
        controller: &mut Controller,
        entry: &QueueEntry,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Result<TurnOutcome, TurnOutcome> {
        let id = entry.job;
        if controller.jobs[id].het.is_some() {
            self.close(controller, entry, false, progress, trace);
            return Err(PassObstacle::NeedsBackfill.into());
        }
        self.count(controller, entry, progress, trace)?;
        require(controller.partition_limits(id, false, trace).is_none())?;
        self.is_open_to(controller, entry)?;
        require(admission::keeps_qos(controller, id, trace))?;
        require(controller.meets_deadline(id, trace))?;
        let mut tried = entry.tried(controller);
        if admission::is_limit(&controller.config, &controller.jobs[id].reason) {
            admission::within_limits(controller, tried, trace)
                .inspect_err(|_| admission::note_partition_bars(controller, id, trace))?;
        }
        self.has_enough_nodes(controller, entry, progress, trace)?;
        if self.doubts_accounts {
            controller.jobs[id].reason.set(Reason::InvalidAccount);
            return Err(PassObstacle::NoDatabase.into());
        }

        tried.time_limit =
            limit_before_deadline(controller, &controller.jobs[id]).or(tried.time_limit);
        let offer = OfferedNodes {
            open: &self.open_nodes,
            kept: &self.kept,
            within: None,
        };
        let started = match self.is_rehearsal {
            true => attempt::rehearse(controller, tried, offer, trace).map(|_| id),
            false => attempt::start(controller, tried, offer, Preempts::AfterKillWait, trace),
        };
        match started {
            Ok(started) => {
                self.open_nodes -= &controller.overlook_reboot(started);
                self.started += 1;
                progress.succeed();
                progress.repeats = started != id;
                Ok(TurnOutcome::Started(started))
            }
            Err(failure) => {
                self.answer_failure(controller, entry, failure, progress, trace);
                Err(failure.into())
            }
        }
    }

    /// Counts the job against the depths of the pass.
    fn count(
        &mut self,
        controller: &mut Controller,
        entry: &QueueEntry,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Result<(), TurnOutcome> {
        let settings = &controller.config.scheduler;
        let (partition_depth, depth) = (settings.partition_job_depth, settings.default_queue_depth);
        if let Some(most) = settings.max_starts.filter(|most| self.started >= *most) {
            return Err(progress.end_with(Cap::MainStarts.at(most)));
        }
        progress.admit_task(controller, entry, None, trace)?;
        let partition = &mut self.partitions[entry.partition.index()];
        partition.reached += 1;
        if let Some(most) = partition_depth.filter(|most| partition.reached > *most) {
            if controller.jobs[entry.job].reason == Reason::None {
                controller.jobs[entry.job].reason.set(Reason::Priority);
            }
            return Err(Cap::PartitionDepth.at(most).into());
        }
        // Slurm looks at one job more than the setting says.
        if self.depth == QueueDepth::Triggered && self.reached > depth {
            return Err(progress.end_with(Cap::QueueDepth.at(depth)));
        }
        self.reached += 1;
        Ok(())
    }

    /// As `count` and `is_open_to`, for many jobs in a closed partition. `take` is told how many more
    /// the depths allow, and says how many there are.
    pub fn turn_away(
        &mut self,
        controller: &Controller,
        partition: PartitionId,
        take: impl FnOnce(usize) -> usize,
    ) -> Option<(usize, PassObstacle)> {
        let settings = &controller.config.scheduler;
        let partition = &mut self.partitions[partition.index()];
        let may_start = settings.max_starts.is_none_or(|most| self.started < most);
        let by = (partition.closed_by).filter(|_| may_start && !partition.half_open)?;
        let depth = match self.depth {
            QueueDepth::Whole => u32::MAX,
            QueueDepth::Triggered => settings.default_queue_depth.saturating_add(1),
        };
        let partition_depth = settings.partition_job_depth.unwrap_or(u32::MAX);
        let room = (depth.saturating_sub(self.reached))
            .min(partition_depth.saturating_sub(partition.reached));
        let count = take(room as usize);
        self.reached += count as u32;
        partition.reached += count as u32;
        Some((count, PassObstacle::PartitionClosed { by }))
    }

    /// A job in a reservation waits only behind others of that reservation.
    fn is_open_to(
        &mut self,
        controller: &mut Controller,
        entry: &QueueEntry,
    ) -> Result<(), PassObstacle> {
        let job = &controller.jobs[entry.job];
        if let Some(reservation) = job.reservation {
            if controller
                .reservation_of(job.id)
                .is_some_and(Reservation::lends)
            {
                self.lender.get_or_insert(job.id);
            }
            let mut closed = self.closed_reservations.iter();
            let Some(&(_, by)) = closed.find(|closed| closed.0 == reservation) else {
                return Ok(());
            };
            controller.jobs[entry.job].reason.set(Reason::Priority);
            return Err(PassObstacle::ReservationClosed { by });
        }
        let partition = &mut self.partitions[entry.partition.index()];
        let Some(by) = partition.closed_by else {
            let lender = job.spec.options.reservation_notice.and(self.lender);
            return lender.map_or(Ok(()), |by| Err(PassObstacle::LenderAhead { by }));
        };
        let complete_wait = partition.complete_wait;
        if core::mem::take(&mut partition.half_open) {
            self.keep(by, &controller.config.partition(entry.partition).nodes);
        }
        if matches!(*job.reason, Reason::None | Reason::Resources) {
            controller.jobs[entry.job].reason.set(Reason::Priority);
        }
        Err(
            complete_wait.map_or(PassObstacle::PartitionClosed { by }, |until| {
                PassObstacle::CompleteWait { job: by, until }
            }),
        )
    }

    fn has_enough_nodes(
        &mut self,
        controller: &mut Controller,
        entry: &QueueEntry,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Result<(), PassObstacle> {
        let job = &controller.jobs[entry.job];
        let nodes = &controller.config.partition(entry.partition).nodes;
        let (needed, left) = (
            job.request.min_nodes,
            nodes.overlap_len(&self.open_nodes) as u32,
        );
        let required = job.request.required_nodes.as_ref();
        let missing = required.filter(|nodes| {
            job.reason == Reason::ReqNodeNotAvail && !nodes.is_subset(&self.open_nodes)
        });
        if missing.is_none() && needed <= left {
            return Ok(());
        }
        selection::note_closed_nodes(controller, nodes, &self.kept, trace);
        if let Some(required) = missing {
            let nodes = Rc::new(required - &self.open_nodes);
            return Err(PassObstacle::RequiredNodesTaken { nodes });
        }
        let names_reboots = controller.config.rules.starts_on_nodes_due_back;
        let detail = TOO_FEW_NODES
            [usize::from(names_reboots && nodes.overlaps(&controller.power.expected_back))];
        controller.jobs[entry.job]
            .reason
            .set_with_detail(Reason::Resources, detail);
        self.close(controller, entry, false, progress, trace);
        Err(PassObstacle::TooFewNodes { needed, left })
    }

    fn answer_failure(
        &mut self,
        controller: &mut Controller,
        entry: &QueueEntry,
        failure: StartFailure,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) {
        let config = Rc::clone(&controller.config);
        let settings = &config.scheduler;
        let closes = match failure.error {
            SlurmError::NodesBusy | SlurmError::TopologyBusy(_) => {
                !entry.preferred || config.rules.failed_preference_closes_partition
            }
            SlurmError::AccountingPolicy => {
                admission::stops_at_limit(&config, config.rules.limit_closes_partition)
            }
            SlurmError::LicencesBusy if settings.backfill_enabled && settings.backfill.licenses => {
                progress.stop = Some(PassObstacle::LicencesAhead { by: entry.job });
                return;
            }
            SlurmError::ReservationBusy | SlurmError::ReservationNotUsable => {
                if let Some(reservation) = controller.reservation_of(entry.job) {
                    self.keep(entry.job, &reservation.nodes);
                }
                false
            }
            SlurmError::LicencesBusy
            | SlurmError::PartitionConfiguration
            | SlurmError::MaxPoweredNodes
            | SlurmError::NodeNotAvailable => false,
            never => {
                hold_if_hopeless(controller, entry, never);
                false
            }
        };
        let request = &controller.jobs[entry.job].request;
        match &request.required_nodes {
            // A job that names all its nodes keeps only those.
            Some(required) if required.len() >= request.min_nodes as usize => {
                self.keep(entry.job, required)
            }
            _ if closes => self.close_behind(controller, entry, progress, trace),
            _ => {}
        }
    }

    /// Closes the job's reservation, and its partition if the job could use the nodes there.
    fn close_behind(
        &mut self,
        controller: &Controller,
        entry: &QueueEntry,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) {
        let reservation = controller.reservation_of(entry.job);
        if let Some(reservation) = reservation {
            self.closed_reservations.push((reservation.id, entry.job));
            let roams = reservation.has(ReservationFlag::Flex)
                || reservation.has(ReservationFlag::AnyNodes);
            if !(roams && controller.config.rules.flex_job_closes_partition) {
                return;
            }
        }
        if admission::too_slight_to_reserve(controller, entry.job).is_none() {
            self.close(controller, entry, reservation.is_some(), progress, trace);
        }
    }

    fn close(
        &mut self,
        controller: &Controller,
        entry: &QueueEntry,
        spare_reserved: bool,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) {
        let partition = &mut self.partitions[entry.partition.index()];
        if partition.closed_by.is_some() {
            if controller.config.rules.second_closing_ends_pass {
                progress.stop = Some(PassObstacle::ClosedTwice {
                    by: entry.job,
                    partition: entry.partition,
                });
            }
            return;
        }
        (partition.closed_by, partition.half_open) = (Some(entry.job), spare_reserved);
        let mut nodes = controller.config.partition(entry.partition).nodes.clone();
        for reservation in controller.reservations.iter().filter(|_| spare_reserved) {
            nodes -= &reservation.nodes;
        }
        self.keep(entry.job, &nodes);
        trace.note(|| Note::Pass(PassNote::Closes));
    }

    fn keep(&mut self, job: JobId, nodes: &NodeSet) {
        if nodes.overlaps(&self.open_nodes) {
            self.kept.push((job, nodes & &self.open_nodes));
            self.open_nodes -= nodes;
        }
    }
}

/// A partition is passed over if the reservation has fewer nodes there than the job last got.
fn reservation_suffices(controller: &Controller, entry: &QueueEntry) -> Result<(), PassObstacle> {
    let bounds = controller.reservation_of(entry.job).filter(|reservation| {
        let leaves = controller.config.rules.flex_job_leaves_reservation;
        let roams = leaves && reservation.has(ReservationFlag::Flex);
        !reservation.nodes.is_empty() && !roams
    });
    let Some(reservation) = bounds else {
        return Ok(());
    };
    let partition = controller.config.partition(entry.partition);
    let shared = reservation.nodes.overlap_len(&partition.nodes) as u32;
    let needed = controller.jobs[entry.job].estimate.nodes;
    if shared < needed {
        return Err(PassObstacle::ReservationTooSmall {
            needed,
            shared,
            is_flexible: reservation.has(ReservationFlag::Flex),
        });
    }
    Ok(())
}

fn limit_before_deadline(controller: &Controller, job: &Job) -> Option<TimeLimit> {
    let left = admission::time_to_deadline(job, controller.now)?;
    let partition = controller.config.partition(job.partition);
    let limits = [
        job.spec.time_limit,
        partition.default_time,
        Some(partition.max_time),
    ];
    let own = limits.into_iter().find_map(|limit| limit?.finite());
    let limit = own.map_or(left, |own| own.min(left));
    (limit > Duration::ZERO).then_some(TimeLimit::Of(limit))
}

/// A job that can never run is held, unless another partition, a change to its reservation or
/// giving up a preference might save it.
fn hold_if_hopeless(controller: &mut Controller, entry: &QueueEntry, error: SlurmError) {
    let lenient = entry.preferred && controller.config.jobs.ignore_prefer_validation;
    let spares_reserved = !controller.config.rules.holds_job_unfit_for_reservation;
    let job = &mut controller.jobs[entry.job];
    let of_nodes = error == SlurmError::NodeConfiguration;
    if of_nodes && lenient && job.reason == Reason::BadConstraints {
        job.reason
            .set_with_detail(Reason::BadConstraints, "Constraints");
        return;
    }
    let of_partition = of_nodes || error == SlurmError::TopologyConfiguration;
    if (of_nodes && spares_reserved && job.reservation.is_some())
        || (of_partition && job.spec.partitions.len() > 1)
    {
        return;
    }
    job.reason.set(Reason::BadConstraints);
    job.times.start = Some(controller.now);
    job.priority.value = 0;
}
