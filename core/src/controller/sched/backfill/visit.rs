//! Backfill's checks on a queue entry before it looks for room, and its walk along an array.
//!
//! Acts on `bf_max_job_test`, `bf_max_job_array_resv`, `bf_one_resv_per_job`,
//! `bf_allow_magnetic_slot` and a QOS's `NoReserve`.

use alloc::rc::Rc;

use super::Backfill;
use super::candidate::{BackfillCandidate, PlanLengths, Visit};
use crate::controller::Controller;
use crate::controller::sched::turn::{PassProgress, TurnOutcome, require};
use crate::controller::sched::{QueueEntry, admission, selection};
use crate::model::command::QosFlag;
use crate::model::config::Config;
use crate::model::ids::JobLabel;
use crate::model::job::Job;
use crate::model::obstacle::pass::{Cap, PassObstacle, PlanBar};
use crate::model::reason::Reason;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::model::trace::{Stage, Trace};

pub fn keeps_nodes_over_limit(config: &Config) -> bool {
    admission::stops_at_limit(config, config.rules.limit_keeps_nodes)
}

impl Backfill {
    pub fn turn(
        &mut self,
        controller: &mut Controller,
        entry: &QueueEntry,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Option<TurnOutcome> {
        trace.enter(Stage::Eligible);
        (progress.repeats, self.over_quota) = (false, None);
        let mut visit = match self.visit.take() {
            Some(visit) => visit,
            None => match self.open_visit(controller, entry, progress, trace) {
                Ok(visit) => visit?,
                Err(outcome) => return controller.jobs[entry.job].is_pending().then_some(outcome),
            },
        };
        // Each task of an array may have victims of its own.
        let earlier_victims = controller.jobs[entry.job].is_preempting().then(|| {
            let job = &mut controller.jobs[entry.job];
            job.while_pending(|pending| pending.preempting = false);
            job.preemption.preempting_since.take()
        });

        let (Ok(outcome) | Err(outcome)) = self.try_task(controller, &mut visit, progress, trace);

        let job = &controller.jobs[entry.job];
        if job.is_preempting() {
            *self.preempting_tasks.entry(entry.job).or_default() += 1;
        } else if let Some(since) = earlier_victims.filter(|_| job.is_pending()) {
            let job = &mut controller.jobs[entry.job];
            job.preemption.preempting_since = since;
            job.while_pending(|pending| pending.preempting = true);
        }

        if progress.repeats {
            self.visit = Some(visit);
        } else if visit.array_start.is_some() && controller.jobs[entry.job].is_pending() {
            controller.jobs[entry.job].times.start = visit.array_start;
        }
        Some(outcome)
    }

    /// `None` for an entry whose job is dealt with already.
    fn open_visit(
        &mut self,
        controller: &mut Controller,
        entry: &QueueEntry,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Result<Option<Visit>, TurnOutcome> {
        let (config, id, now) = (Rc::clone(&controller.config), entry.job, controller.now);
        let settings = &config.scheduler.backfill;
        if self.tested >= settings.max_job_test {
            return Err(progress.end_with(Cap::Tests.at(settings.max_job_test)));
        }
        if self.map.end() < now {
            return Err(progress.end_with(PassObstacle::NoRoomInWindow {
                end: self.map.end(),
            }));
        }
        self.groups.meet(&controller.jobs[id], now);
        let job = &controller.jobs[id];
        if job.het.is_some() && job.reason == Reason::None && job.is_pending() {
            controller.jobs[id].reason.set(Reason::Resources);
        }
        let job = &controller.jobs[id];
        if !is_runnable(job) {
            return Ok(None);
        }
        self.array_has_room(controller, job)?;
        let priority = if job.priority.fixed {
            job.priority.value
        } else {
            entry.priority
        };
        entry.enter_reservation(controller);
        entry.enter(controller, priority);
        let not_before = self
            .groups
            .start_of_others(&controller.jobs[id], now, settings.window)?;

        trace.enter(Stage::Limits);
        require(admission::keeps_qos(controller, id, trace))?;
        admission::partition_admits_qos(controller, id, trace)?;
        if !keeps_nodes_over_limit(&config) {
            admission::within_limits(controller, entry.tried(controller), trace)?;
        }
        let job = &controller.jobs[id];
        let governing = controller.accounting.governing_qos(&config, job);
        let blocked_until = governing.filter_map(|qos| self.qos_blocked_until.get(&qos).copied());
        let now_only = admission::too_slight_to_reserve(controller, id)
            .or((settings.one_resv_per_job && job.times.start.is_some())
                .then_some(PlanBar::PlannedAlready))
            .or(entry.preferred.then_some(PlanBar::Preference))
            .or(self.quotas.plan_bar(settings, entry.partition));
        Ok((!job.is_preempting()).then_some(Visit {
            entry: *entry,
            now_only,
            never_reserves: controller.accounting.has_flag(job.qos, QosFlag::NoReserve),
            other_start: job.times.start,
            own_limit: job.spec.time_limit,
            not_before,
            first_try: blocked_until.fold(now, Instant::max),
            tasks_planned: 0,
            array_start: None,
        }))
    }

    /// Tasks that wait for their victims count against an array's plans and its throttle.
    fn array_has_room(&self, controller: &Controller, job: &Job) -> Result<(), PassObstacle> {
        let Some(array) = controller.jobs.array(job.id) else {
            return Ok(());
        };
        let preempting = self.preempting_tasks.get(&job.id).copied().unwrap_or(0);
        let most = controller.config.scheduler.backfill.max_job_array_resv;
        if preempting >= most {
            return Err(Cap::ArrayPlans.at(most));
        }
        match array.throttle {
            Some(throttle) if preempting + array.started >= throttle => {
                Err(PassObstacle::TaskAhead { by: job.id })
            }
            _ => Ok(()),
        }
    }

    fn try_task(
        &mut self,
        controller: &mut Controller,
        visit: &mut Visit,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Result<TurnOutcome, TurnOutcome> {
        let (config, entry) = (Rc::clone(&controller.config), visit.entry);
        let (settings, id) = (&config.scheduler.backfill, entry.job);
        progress.admit_task(controller, &entry, entry.qos, trace)?;
        require(controller.partition_limits(id, true, trace).is_none())?;
        let counts = !controller.jobs[id].reservation_magnetic || settings.allow_magnetic_slot;
        let job = &controller.jobs[id];
        if let Err(obstacle) = self.quotas.admit(settings, job, counts) {
            self.over_quota = controller.stays_vetted(job).then(|| (id, obstacle.clone()));
            return Err(obstacle.into());
        }
        let mut tried = entry.tried(controller);
        require(settings.licenses || selection::has_licences(controller, tried, trace))?;
        require(controller.is_independent(id, trace))?;
        let nodes = admission::node_range(controller, id, trace)?;
        require(controller.meets_deadline(id, trace))?;
        let (lengths, shortened) = lengths(controller, visit);
        tried.time_limit = shortened.or(tried.time_limit);
        let mut trial = BackfillCandidate {
            visit: *visit,
            tried,
            nodes,
            lengths,
            counts,
            tested: false,
            found_room: false,
            went_ahead: false,
        };
        let outcome = self.place_like_twin(controller, &mut trial, progress, trace);
        if let TurnOutcome::Planned { .. } = outcome {
            progress.repeats = self.plans_next_task(controller, visit);
        }
        Ok(outcome)
    }

    /// Counts a plan for the rest of an array, and tells whether its next task gets one too.
    fn plans_next_task(&mut self, controller: &Controller, visit: &mut Visit) -> bool {
        let job = &controller.jobs[visit.entry.job];
        let Some(array) = controller.jobs.array(job.id) else {
            return false;
        };
        let planned = match self.planned_tasks {
            Some((last, planned)) if last == job.id => {
                visit.array_start = visit.array_start.min(job.times.start);
                planned + 1
            }
            _ => {
                visit.array_start = job.times.start;
                1
            }
        };
        self.planned_tasks = Some((job.id, planned));
        visit.tasks_planned += 1;
        let preempting = self.preempting_tasks.get(&job.id).copied().unwrap_or(0);
        let most = controller.config.scheduler.backfill.max_job_array_resv;
        planned < most.min(job.weight())
            && array
                .throttle
                .is_none_or(|throttle| planned.max(preempting) + array.started < throttle)
    }

    /// The task whose turn is next, where tasks before it have only got plans.
    pub fn next_task(&self, job: &Job) -> Option<JobLabel> {
        self.visit?.label(job)
    }
}

pub fn is_runnable(job: &Job) -> bool {
    job.is_pending() && job.priority.value > 0 && !job.completing
}

/// With the shortest limit that the job accepts, if that is not its own.
fn lengths(controller: &Controller, visit: &Visit) -> (PlanLengths, Option<TimeLimit>) {
    let job = &controller.jobs[visit.entry.job];
    let max_time = controller.config.partition(job.partition).max_time;
    let full = job
        .spec
        .time_limit
        .unwrap_or_default()
        .min(max_time)
        .or_year();
    let mut lengths = PlanLengths {
        least: full,
        most: full,
    };
    let mut shorter = job.spec.time_min.filter(|least| *least < full);
    if let Some(left) = admission::time_to_deadline(job, controller.now) {
        (lengths.most, shorter) = (full.min(left), None);
    }
    if let Some(least) = shorter.filter(|_| controller.config.rules.time_min_becomes_limit) {
        lengths.most = least;
    }
    if visit.is_fleeting(&controller.config) {
        shorter = Some(Duration::MINUTE);
    }
    lengths.least = shorter.unwrap_or(full);
    (lengths, shorter.map(TimeLimit::Of))
}
