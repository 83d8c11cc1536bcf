//! Putting the controller's state into the questions that selection and reservations take.

use alloc::rc::Rc;
use alloc::vec::Vec;

use super::turn::blocked;
use crate::controller::Controller;
use crate::model::config::Config;
use crate::model::ids::JobId;
use crate::model::job::{Job, JobTable};
use crate::model::obstacle::pass::PassObstacle;
use crate::model::reserved::ReservedPart;
use crate::model::sets::NodeSet;
use crate::model::time::{Instant, TimeLimit};
use crate::model::trace::{Note, Trace};
use crate::policy::licences::{self, Stock};
use crate::policy::preemption::PreemptPolicy;
use crate::policy::reservations::{Reservation, Reservations, Stay, Unusable, Usable};
use crate::select::{Features, JobInPartition, NodeRange, Occupancy, Preemptible, SelectCache};

impl Controller {
    pub fn preemption(&self) -> PreemptPolicy<'_> {
        PreemptPolicy {
            config: &self.config,
            accounting: &self.accounting,
            jobs: &self.jobs,
            reservations: &self.reservations,
            now: self.now,
        }
    }

    pub(super) fn stock(&self, tried: TriedJob) -> Stock<'_> {
        tried.stock(&self.config, &self.jobs, &self.reservations, self.now)
    }

    pub(in crate::controller) fn reservation_of(&self, id: JobId) -> Option<&Reservation> {
        self.reservations.get(self.jobs[id].reservation?)
    }
}

/// One job in its present partition, with the values that it is tried with in place of its own.
#[derive(Clone, Copy, Debug)]
pub struct TriedJob {
    pub id: JobId,
    /// `--time-min`, `--deadline` and a `NoReserve` QOS make it shorter than the job's.
    pub time_limit: Option<TimeLimit>,
    pub features: Features,
}

impl TriedJob {
    pub fn as_it_is(job: &Job) -> Self {
        Self {
            id: job.id,
            time_limit: job.spec.time_limit,
            features: Features::Required,
        }
    }

    /// Puts a question to selection, with the jobs that this one may preempt and its licences.
    pub fn select<T>(
        self,
        controller: &mut Controller,
        nodes: NodeRange,
        reserved: &[ReservedPart],
        trace: &mut Trace,
        question: impl FnOnce(&JobInPartition, &mut Occupancy, &mut SelectCache, &mut Trace) -> T,
    ) -> T {
        let job = &controller.jobs[self.id];
        if job.request.switches.is_some() {
            let waits = Rc::make_mut(&mut controller.passes.switch_waits);
            waits.entry(first_id(job)).or_insert(controller.now);
        }
        let (preemptible, exempt) = (preemptible(controller, self), exempt(controller));
        let switch_wait_over = is_switch_wait_over(controller, &controller.jobs[self.id]);
        let Controller {
            config,
            jobs,
            reservations,
            completing,
            power,
            now,
            occupancy,
            passes,
            ..
        } = controller;
        let cache = passes.cache.get_or_insert_default();
        cache.bind(config);
        let job = &jobs[self.id];
        let stock = self.stock(config, jobs, reservations, *now);
        let query = JobInPartition {
            config,
            jobs,
            job,
            partition: job.partition,
            nodes,
            features: self.features,
            preemptible: &preemptible,
            exempt: &exempt,
            reserved,
            licences: &|gone| stock.check(job, gone).is_ok(),
            completing,
            power,
            now: *now,
            switch_wait_over,
        };
        question(&query, occupancy, cache, trace)
    }

    fn stock<'a>(
        self,
        config: &'a Config,
        jobs: &'a JobTable,
        reservations: &'a Reservations,
        now: Instant,
    ) -> Stock<'a> {
        let max_time = || config.partition(jobs[self.id].partition).max_time;
        Stock {
            config,
            jobs,
            reservations,
            now,
            length: self.time_limit.unwrap_or_else(max_time).or_year(),
        }
    }
}

/// Enough for the questions that look only at the nodes' configuration.
#[inline]
pub fn bare_query(controller: &Controller, tried: TriedJob) -> JobInPartition<'_> {
    let job = &controller.jobs[tried.id];
    JobInPartition {
        config: &controller.config,
        jobs: &controller.jobs,
        job,
        partition: job.partition,
        nodes: NodeRange::default(),
        features: tried.features,
        preemptible: &[],
        exempt: &[],
        reserved: &[],
        licences: &|_| true,
        completing: &controller.completing,
        power: &controller.power,
        now: controller.now,
        switch_wait_over: is_switch_wait_over(controller, job),
    }
}

fn is_switch_wait_over(controller: &Controller, job: &Job) -> bool {
    switch_wait_end(controller, job).is_none_or(|end| end <= controller.now)
}

pub fn switch_wait_end(controller: &Controller, job: &Job) -> Option<Instant> {
    let since = job
        .request
        .switches
        .and_then(|_| controller.passes.switch_waits.get(&first_id(job)))?;
    Some(*since + job.request.switch_wait)
}

/// The id that a job was submitted under.
pub fn first_id(job: &Job) -> JobId {
    job.array.as_ref().map_or(job.id, |array| array.id)
}

fn preemptible(controller: &Controller, tried: TriedJob) -> Vec<Preemptible> {
    let (job, rules) = (&controller.jobs[tried.id], controller.preemption());
    if !rules.outranks_any(job) {
        return Vec::new();
    }
    let wanted = controller.stock(tried).reclaimable(job);
    let candidates = rules.candidates(job).into_iter();
    let described = candidates.map(|victim| Preemptible {
        job: victim.id,
        action: rules.action(victim),
        holds_wanted_licence: wanted
            .iter()
            .any(|licence| licences::holds(victim, *licence)),
    });
    described.collect()
}

fn exempt(controller: &Controller) -> Vec<JobId> {
    let rules = controller.preemption();
    // Slurm takes stock once a second, before it starts anything in that second.
    let is_known = |job: &&Job| job.times.start < Some(controller.now);
    let exempt = rules
        .protected()
        .filter(is_known)
        .filter(|job| rules.is_exempt(job));
    exempt.map(|job| job.id).collect()
}

/// Whether the job's licences are free now.
pub fn has_licences(controller: &Controller, tried: TriedJob, trace: &mut Trace) -> bool {
    let shortage = controller
        .stock(tried)
        .check(&controller.jobs[tried.id], &[]);
    shortage
        .map_err(|obstacle| blocked(trace, obstacle))
        .is_ok()
}

/// Selection only learns that licences are short, not which.
pub fn note_licences(controller: &Controller, tried: TriedJob, trace: &mut Trace) {
    if trace.is_on() {
        has_licences(controller, tried, trace);
    }
}

/// The nodes that reservations leave to the job from `start`. One whose own is over gets held.
pub fn usable_nodes(
    controller: &mut Controller,
    tried: TriedJob,
    start: Instant,
    may_postpone: bool,
    trace: &mut Trace,
) -> Result<Usable, Unusable> {
    let (reservations, site) = controller.reservations_mut();
    let job = &site.jobs[tried.id];
    let stay = Stay {
        job,
        start,
        time_limit: tried.time_limit,
        magnetic: job.reservation_magnetic,
        may_postpone,
    };
    let usable = reservations.usable(site, stay, trace);
    if matches!(usable, Err(Unusable::Expired)) {
        controller.jobs[tried.id].priority.value = 0;
    }
    usable
}

/// Notes which of `nodes` take no jobs, and which the main pass keeps for a job ahead.
pub fn note_closed_nodes(
    controller: &Controller,
    nodes: &NodeSet,
    kept: &[(JobId, NodeSet)],
    trace: &mut Trace,
) {
    if !trace.is_on() {
        return;
    }
    for node in (nodes - &controller.available).iter() {
        let state = Rc::new(controller.node_states[node.index()].clone());
        trace.note(|| Note::NodeRefused(node, PassObstacle::OutOfService(state).into()));
    }
    for (job, kept) in kept.iter().filter(|(_, kept)| kept.overlaps(nodes)) {
        trace.note(|| Note::NodesRefused(kept & nodes, PassObstacle::KeptFor { job: *job }.into()));
    }
}
