//! Backfill: each job in turn starts if that delays no plan, or else gets a plan of its own.
//!
//! A turn begins in `entry`. The `search` then makes tries, each with an `offer` of nodes and
//! perhaps a `room` on them, and ends in a start or in `planning`.
//!
//! The parts of a heterogeneous job are planned one by one, in `het_jobs`, and started together by
//! `het_start`.
//!
//! The map is laid out here, from `bf_window`, `bf_resolution`, `bf_node_space_size`, `bf_licenses`
//! and `bf_running_job_reserve`.

mod arrays;
mod bf_max_job;
mod candidate;
mod crossings;
mod entry;
mod exclusive_user;
mod het_jobs;
mod het_start;
mod licences;
mod lingering_gres;
mod map;
mod offer;
mod over_quota;
mod planning;
mod plans;
mod room;
mod search;
mod time_min;
mod tries_without_room;
mod twins;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::rc::Rc;
use alloc::vec::Vec;

pub use bf_max_job::BfMaxJob;
pub use over_quota::are_checked_alike;

use super::attempt::{self, OfferedNodes, Preempts};
use super::entries::Entries;
use super::selection::TriedJob;
use super::start_failure::StartFailure;
use super::{PassKind, admission, queue};
use crate::controller::Controller;
use crate::model::command::ReservationFlag;
use crate::model::config::{Config, PreemptAction};
use crate::model::ids::{JobId, JobLabel, QosId};
use crate::model::job::{Job, JobState};
use crate::model::obstacle::pass::{Cap, PassObstacle};
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::model::trace::Trace;
use crate::select::topology::whole_blocks;
use crate::select::{SharingPolicy, expected_end};
use arrays::ArrayTurns;
use candidate::Visit;
use crossings::Crossings;
use exclusive_user::ExclusiveUsers;
use het_jobs::HetJobs;
use licences::{LicencePool, Need};
use map::TimeMap;
use twins::Twins;

/// Nodes that backfill keeps for a waiting job.
#[derive(Clone, Debug)]
pub struct Plan {
    pub job: JobId,
    /// Each task of an array has a plan of its own.
    pub label: JobLabel,

    pub start: Instant,
    pub end: Instant,
    pub nodes: NodeSet,
}

#[derive(Clone, Debug)]
pub(super) struct Backfill {
    map: TimeMap,
    quotas: BfMaxJob,
    owners: ExclusiveUsers,
    groups: HetJobs,
    crossings: Crossings,
    arrays: ArrayTurns,
    /// Until when a job over one of its group limits puts off the other jobs of a QOS.
    qos_delays: BTreeMap<QosId, Instant>,
    twins: Twins,
    /// The running jobs whose nodes the map counts as taken, and until when.
    held_whole: Vec<(JobId, Instant)>,
    tested: u32,
    started: u32,
    /// Kept between the turns of one array's tasks.
    visit: Option<Visit>,
    /// The job of the last turn, if it is vetted and a quota turned it away.
    over_quota: Option<(JobId, PassObstacle)>,
    /// The nodes of each job's earliest plan.
    planned_nodes: NodeSet,
    lingering_gres: lingering_gres::LingeringGres,
    /// Every entry has had its turn, and only heterogeneous jobs are left to start.
    is_past_queue: bool,
}

impl Backfill {
    pub fn begin(controller: &mut Controller) -> (Entries, Self) {
        if controller.config.rules.backfill_repairs_reservations {
            controller.repair_reservations();
        }
        let queue = queue::build(controller, PassKind::Backfill);
        controller.passes.plans = Rc::default();
        for (job, _) in controller.expected_starts().to_vec() {
            if !queue.is_empty() && controller.jobs[job].planned_nodes().is_some() {
                controller.jobs[job].while_pending(|pending| pending.planned_nodes = None);
            }
        }
        let quotas = controller.passes.quotas.carried_to(controller.now);
        (queue, Self::new(controller, quotas))
    }

    /// As if the last pass had just come to this job, with those of its plans that still stand.
    pub fn resume_at(controller: &mut Controller, job: JobId) -> Self {
        let mut backfill = Self::new(controller, BfMaxJob::default());
        let turns = controller.passes.turns(PassKind::Backfill).iter();
        let ahead: BTreeSet<JobId> = turns
            .map(|turn| turn.job)
            .take_while(|other| *other != job)
            .collect();
        let Controller { passes, jobs, .. } = controller;
        let plans = Rc::make_mut(&mut passes.plans);
        plans.retain(|plan| {
            ahead.contains(&plan.job) && jobs.find(plan.label).is_some_and(Job::is_pending)
        });
        for plan in plans {
            backfill.promise(plan, &jobs[plan.job]);
        }
        backfill
    }

    fn new(controller: &Controller, quotas: BfMaxJob) -> Self {
        let settings = &controller.config.scheduler.backfill;
        let licences = if settings.licenses {
            LicencePool::full(&controller.config)
        } else {
            LicencePool::default()
        };
        let nodes = &controller.available | &controller.power.expected_back;
        let mut backfill = Self {
            map: TimeMap::new(
                controller.now,
                settings.window,
                settings.resolution,
                nodes,
                licences,
                controller.config.rules,
            ),
            quotas,
            owners: ExclusiveUsers::new(controller),
            groups: HetJobs::default(),
            crossings: Crossings::default(),
            arrays: ArrayTurns::default(),
            qos_delays: BTreeMap::new(),
            twins: Twins::new(controller),
            held_whole: Vec::new(),
            tested: 0,
            started: 0,
            visit: None,
            over_quota: None,
            lingering_gres: Default::default(),
            planned_nodes: NodeSet::default(),
            is_past_queue: false,
        };
        if settings.licenses {
            backfill.set_aside_reserved_licences(controller);
        }
        if settings.licenses || settings.running_job_reserve {
            controller
                .jobs
                .started()
                .for_each(|job| backfill.count_running(controller, job));
        }
        backfill
    }

    fn set_aside_reserved_licences(&mut self, controller: &Controller) {
        for reservation in controller.reservations.iter() {
            let (counts, kept) = reservation.kept_licences();
            if counts.is_empty() || kept.end < self.map.begin() {
                continue;
            }
            let (start, end) = if reservation.has(ReservationFlag::Flex) {
                (self.map.begin(), self.map.end())
            } else {
                (
                    self.map.round_down(kept.start.max(self.map.begin())),
                    self.map.round_end(kept.end),
                )
            };
            let need = Need {
                counts,
                any: false,
                reservation: Some(reservation.id),
            };
            self.map.set_aside(start, end, need);
        }
    }

    /// Enters a running job's licences on the map, and its nodes if nothing else could use them.
    fn count_running(&mut self, controller: &Controller, job: &Job) {
        let config = &controller.config;
        let sharing = SharingPolicy::granted(config, config.partition(job.partition), &job.request);
        // `select/linear` doesn't mark its jobs as holding whole nodes, although they do.
        let holds_whole = ((sharing.whole_nodes && !config.select.linear) || sharing.whole_blocks)
            && controller.preemption().action(job) == PreemptAction::Off;
        let matters =
            job.state() == JobState::Running && (holds_whole || !job.licences.asked.is_empty());
        if !matters || self.map_is_full(controller).is_some() {
            return;
        }
        let end = self
            .map
            .round_end(expected_end(config, job, Some(controller.now)));
        let mut nodes = NodeSet::default();
        if let Some(allocation) = job.allocation().filter(|_| holds_whole) {
            nodes = footprint(controller, job, allocation.nodes.clone());
            self.held_whole.push((job.id, end));
        }
        self.map.promise(&nodes, self.map.begin(), end, job.into());
    }

    fn promise(&mut self, plan: &Plan, job: &Job) {
        let (start, end) = (
            self.map.round_down(plan.start),
            self.map.round_end(plan.end),
        );
        self.map.promise(&plan.nodes, start, end, job.into());
    }

    /// The size that the map has reached, if it may grow no more.
    fn map_is_full(&self, controller: &Controller) -> Option<u32> {
        let settings = &controller.config.scheduler.backfill;
        let size = settings.node_space_size.unwrap_or(settings.max_job_test);
        (self.map.made() >= size).then_some(size)
    }

    fn out_of_starts(&self, controller: &Controller) -> Option<PassObstacle> {
        let most = controller.config.scheduler.backfill.max_job_start?;
        (self.started >= most).then(|| Cap::BackfillStarts.at(most))
    }

    fn out_of_tests(&self, controller: &Controller) -> Option<PassObstacle> {
        let most = controller.config.scheduler.backfill.max_job_test;
        (self.tested >= most).then(|| Cap::Tests.at(most))
    }

    pub fn over_quota(&self) -> Option<&(JobId, PassObstacle)> {
        self.over_quota.as_ref()
    }

    pub fn conclude(self, controller: &mut Controller) {
        controller.passes.planned_nodes = match controller.config.rules.marks_busy_nodes_planned {
            true => self.planned_nodes,
            false => &self.planned_nodes & controller.occupancy.idle(),
        };
        controller.passes.quotas = self.quotas;
    }
}

fn keeps_nodes_over_limit(config: &Config) -> bool {
    admission::stops_at_limit(config, config.rules.limit_keeps_nodes)
}

fn is_runnable(job: &Job) -> bool {
    job.is_pending() && job.priority.value > 0 && !job.completing
}

fn start_within(
    controller: &mut Controller,
    tried: TriedJob,
    nodes: &NodeSet,
    preempts: Preempts,
    trace: &mut Trace,
) -> Result<JobId, StartFailure> {
    let open = controller.available.clone();
    attempt::start(
        controller,
        tried,
        OfferedNodes {
            open: &open,
            kept: &[],
            within: Some(nodes),
        },
        preempts,
        trace,
    )
}

fn wants_whole_blocks(controller: &Controller, job: &Job) -> bool {
    SharingPolicy::asked(controller.config.partition(job.partition), &job.request).whole_blocks
}

/// The nodes that a job on `nodes` keeps from others.
fn footprint(controller: &Controller, job: &Job, mut nodes: NodeSet) -> NodeSet {
    if wants_whole_blocks(controller, job) {
        whole_blocks(&controller.config, job.partition, &mut nodes);
    }
    nodes
}
