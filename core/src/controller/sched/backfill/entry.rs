//! The turns of one queue entry, and "Who is turned away" in `docs/rules/backfill.md`.
//!
//! Acts on `bf_max_job_test`, `bf_one_resv_per_job`, `bf_allow_magnetic_slot`, `bf_licenses` and
//! `--prefer`.

use super::candidate::{BackfillCandidate, EarlierTasks, Visit};
use super::time_min::PlanLengths;
use super::{Backfill, is_runnable, keeps_nodes_over_limit};
use crate::controller::Controller;
use crate::controller::sched::turn::{PassProgress, TurnOutcome, require};
use crate::controller::sched::{QueueEntry, admission, selection};
use crate::model::command::QosFlag;
use crate::model::ids::JobLabel;
use crate::model::job::Job;
use crate::model::obstacle::pass::{PassObstacle, PlanBar};
use crate::model::reason::Reason;
use crate::model::time::Instant;
use crate::model::trace::{Stage, Trace};

impl Backfill {
    /// One job's turn, or one task's. `None` if the entry has nothing to add.
    pub fn turn(
        &mut self,
        controller: &mut Controller,
        entry: &QueueEntry,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Option<TurnOutcome> {
        self.over_quota = None;
        progress.repeats = false;
        trace.enter(Stage::Eligible);
        let mut visit = match self.visit.take() {
            Some(visit) => visit,
            None => match self.admit_entry(controller, entry, progress, trace) {
                Ok(visit) => visit?,
                Err(outcome) => return controller.jobs[entry.job].is_pending().then_some(outcome),
            },
        };
        let (outcome, has_preempted) = match self.admit_task(controller, &visit, progress, trace) {
            Ok(candidate) => {
                let found = self.place_like_twin(controller, &candidate, progress, trace);
                (found.outcome, found.marks.has_preempted)
            }
            Err(outcome) => (outcome, false),
        };
        let goes_on = progress.stop.is_none();
        progress.repeats =
            (self.arrays).end_turn(controller, &mut visit, &outcome, has_preempted, goes_on);
        if progress.repeats {
            self.visit = Some(visit);
        }
        Some(outcome)
    }

    /// Between the turns of one entry, the task whose turn comes next.
    pub fn next_task(&self, job: &Job) -> Option<JobLabel> {
        self.visit.as_ref()?.label(job)
    }

    /// The rows that are asked once for all of an array's tasks. `None` passes the entry over.
    fn admit_entry(
        &mut self,
        controller: &mut Controller,
        entry: &QueueEntry,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Result<Option<Visit>, TurnOutcome> {
        let (id, now, end) = (entry.job, controller.now, self.map.end());
        let past_window = (end < now).then_some(PassObstacle::NoRoomInWindow { end });
        if let Some(stop) = self.out_of_tests(controller).or(past_window) {
            return Err(progress.end_with(stop));
        }
        let job = &controller.jobs[id];
        if job.het.is_some() {
            self.groups.meet(job);
            if job.is_pending() && job.reason == Reason::None {
                controller.jobs[id].reason.set(Reason::Resources);
            }
        }
        let job = &controller.jobs[id];
        if !is_runnable(job) || self.arrays.has_begun(id) {
            return Ok(None);
        }
        self.arrays.admit(controller, id)?;

        let priority = match job.priority.fixed {
            true => job.priority.value,
            false => entry.priority,
        };
        entry.enter_reservation(controller);
        entry.enter(controller, priority);
        let window = controller.config.scheduler.backfill.window;
        let other_parts = (self.groups).start_of_others(&controller.jobs[id], now, window)?;

        trace.enter(Stage::Limits);
        require(admission::keeps_qos(controller, id, trace))?;
        admission::partition_admits_qos(controller, id, trace)?;
        if !keeps_nodes_over_limit(&controller.config) {
            admission::within_limits(controller, entry.tried(controller), trace)?;
        }
        let job = &controller.jobs[id];
        Ok((!job.is_preempting()).then(|| Visit {
            entry: *entry,
            bar: self.plan_bar(controller, entry),
            no_reserve: controller.accounting.has_flag(job.qos, QosFlag::NoReserve),
            earlier_start: job.times.start,
            own_limit: job.spec.time_limit,
            first_try: self.after_qos_delays(controller, job, other_parts.max(now)),
            tasks: EarlierTasks::default(),
        }))
    }

    /// The rows that are asked again for each task.
    fn admit_task<'a>(
        &mut self,
        controller: &mut Controller,
        visit: &'a Visit,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Result<BackfillCandidate<'a>, TurnOutcome> {
        let (entry, id) = (&visit.entry, visit.entry.job);
        progress.admit_task(controller, entry, entry.qos, trace)?;
        require(controller.partition_limits(id, true, trace).is_none())?;

        let (job, settings) = (&controller.jobs[id], &controller.config.scheduler.backfill);
        let counts = !job.reservation_magnetic || settings.allow_magnetic_slot;
        if let Err(cap) = self.quotas.admit(settings, job, counts) {
            self.over_quota = controller.stays_vetted(job).then(|| (id, cap.clone()));
            return Err(cap.into());
        }
        let job = entry.tried(controller);
        require(settings.licenses || selection::has_licences(controller, job, trace))?;
        require(controller.is_independent(id, trace))?;
        let nodes = admission::node_range(controller, id, trace)?;
        require(controller.meets_deadline(id, trace))?;
        Ok(BackfillCandidate {
            visit,
            job,
            nodes,
            lengths: PlanLengths::of(controller, &controller.jobs[id], visit.no_reserve),
            counts,
        })
    }

    /// "Jobs without a plan": the first bar that applies.
    fn plan_bar(&self, controller: &Controller, entry: &QueueEntry) -> Option<PlanBar> {
        let settings = &controller.config.scheduler.backfill;
        let has_start = controller.jobs[entry.job].times.start.is_some();
        admission::too_slight_to_reserve(controller, entry.job)
            .or((settings.one_resv_per_job && has_start).then_some(PlanBar::PlannedAlready))
            .or(entry.preferred.then_some(PlanBar::Preference))
            .or_else(|| self.quotas.plan_bar(settings, entry.partition))
    }

    fn after_qos_delays(&self, controller: &Controller, job: &Job, start: Instant) -> Instant {
        // Spares nearly every pass the search for a partition's QOS by name.
        if self.qos_delays.is_empty() {
            return start;
        }
        let governing = controller.accounting.governing_qos(&controller.config, job);
        let delays = governing.filter_map(|qos| self.qos_delays.get(&qos).copied());
        delays.fold(start, Instant::max)
    }
}
