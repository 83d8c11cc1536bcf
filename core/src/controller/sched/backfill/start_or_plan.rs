//! What backfill does with the room that it has found: a start, a plan, or only an estimate.
//!
//! Acts on `bf_max_job_start`, `bf_window`, `bf_one_resv_per_job` and `time_min_as_soft_limit`.

use alloc::rc::Rc;

use super::candidate::BackfillCandidate;
use super::search::{FoundStart, NextTry};
use super::visit::keeps_nodes_over_limit;
use super::{Backfill, Plan, footprint};
use crate::controller::Controller;
use crate::controller::sched::admission;
use crate::controller::sched::attempt::{self, OfferedNodes};
use crate::controller::sched::selection::TriedJob;
use crate::controller::sched::start_failure::StartFailure;
use crate::controller::sched::turn::{PassProgress, TurnOutcome, blocked};
use crate::model::ids::JobId;
use crate::model::job::SetBy;
use crate::model::obstacle::pass::{Cap, PassNote, PassObstacle, PlanBar};
use crate::model::reason::SlurmError;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::model::trace::{Note, Stage, Trace};

/// Slurm's guess at when a limit will lift, where it has nothing better.
const LIMIT_GUESS: Duration = Duration(500);

impl Backfill {
    pub(super) fn start_or_plan(
        &mut self,
        controller: &mut Controller,
        trial: &mut BackfillCandidate,
        mut room: FoundStart,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> NextTry {
        let (id, now) = (trial.job(), controller.now);
        let checked = room.start > now;
        trial.went_ahead |= !checked;
        let awaited = [&controller.completing, &controller.power.expected_back];
        if !checked && awaited.iter().any(|nodes| room.nodes.overlaps(nodes)) {
            (room.start, room.retry) = (now + Duration(1), None);
        }
        if controller.jobs[id].het.is_some() {
            self.offer_part(controller, trial, &room, progress, trace);
        } else if room.start <= now {
            let failure = match start_within(controller, trial.tried, &room.offered, trace) {
                Ok(started) => {
                    return self
                        .welcome(controller, trial, started, progress, trace)
                        .into();
                }
                Err(failure) => failure,
            };
            trial.restore_limit();
            if !self.keeps_room(controller, failure, &mut room) {
                controller.jobs[id].times.start = trial.visit.other_start;
                return failure.into();
            }
        }
        controller.jobs[id].times.start = Some(room.start);
        if let Some(bar) = trial.visit.now_only.filter(|_| room.start > now) {
            return estimate(controller, trial, PassObstacle::NoPlan(bar), trace);
        }
        if let Some(retry) = room.retry.filter(|retry| room.start > *retry) {
            return NextTry::Retry(retry);
        }
        if room.start > now + controller.config.scheduler.backfill.window {
            return estimate(
                controller,
                trial,
                PassObstacle::NoRoomInWindow {
                    end: self.map.end(),
                },
                trace,
            );
        }
        let is_unchecked = match controller.config.rules.forecast_has_window {
            true => !checked,
            false => room.start > now,
        };
        if is_unchecked
            && controller.jobs[id].is_pending()
            && self.clashes(controller, trial, &room)
        {
            return NextTry::Retry(room.start);
        }
        trial.went_ahead = true;
        let (Ok(outcome) | Err(outcome)) = self.plan(controller, trial, &room, progress, trace);
        if controller.jobs[id].is_pending() {
            outcome.into()
        } else {
            TurnOutcome::Started(id).into()
        }
    }

    /// Whether a job that fits by the map but failed to start still gets its nodes kept.
    fn keeps_room(
        &mut self,
        controller: &Controller,
        failure: StartFailure,
        room: &mut FoundStart,
    ) -> bool {
        match failure.error {
            SlurmError::AccountingPolicy if keeps_nodes_over_limit(&controller.config) => {
                room.start = room.retry.unwrap_or(controller.now + LIMIT_GUESS);
                if let Some(qos) = failure.blocking_qos {
                    let until = self.qos_blocked_until.entry(qos).or_insert(room.start);
                    *until = room.start.max(*until);
                }
            }
            SlurmError::AccountingPolicy | SlurmError::ReservationBusy => return false,
            _ => room.retry = None,
        }
        true
    }

    /// Gives a job that has just started its real limit, and counts it.
    fn welcome(
        &mut self,
        controller: &mut Controller,
        trial: &BackfillCandidate,
        started: JobId,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> TurnOutcome {
        let (visit, job) = (&trial.visit, &controller.jobs[started]);
        let has_deadline = admission::time_to_deadline(job, controller.now).is_some();
        let flexible = job.spec.time_min.is_some() || (has_deadline && visit.own_limit.is_some());
        let soft =
            job.spec.time_min.is_some() && controller.config.scheduler.time_min_as_soft_limit;
        if flexible && !soft && !visit.never_reserves {
            self.stretch(
                controller,
                started,
                TimeLimit::Of(trial.lengths.most),
                trace,
            );
        } else {
            let limit = visit.own_limit.unwrap_or(TimeLimit::Of(trial.lengths.most));
            if job.spec.time_limit != Some(limit) {
                controller.set_running_time_limit(started, limit);
            }
        }
        if visit.own_limit.is_none() {
            controller.jobs[started].spec.time_limit_set_by = SetBy::Policy;
        }
        self.count_running(controller, &controller.jobs[started]);
        self.owners
            .job_started(controller, &controller.jobs[started]);
        self.started += 1;
        progress.succeed();
        let most_tests = controller.config.scheduler.backfill.max_job_test;
        let out_of_tests = (self.tested >= most_tests).then(|| Cap::Tests.at(most_tests));
        progress.stop = self.out_of_starts(controller).or(out_of_tests);
        progress.repeats = started != trial.job() && progress.stop.is_none();
        // The rest of an array keeps the limit that its task was started with, if the pass ends here.
        if progress.repeats {
            controller.jobs[trial.job()].spec.time_limit = visit.own_limit;
        }
        TurnOutcome::Started(started)
    }

    pub(super) fn out_of_starts(&self, controller: &Controller) -> Option<PassObstacle> {
        let most = controller.config.scheduler.backfill.max_job_start?;
        (self.started >= most).then(|| Cap::BackfillStarts.at(most))
    }

    /// Gives a started job as much of `most` as delays no plan and no reservation.
    pub(super) fn stretch(
        &self,
        controller: &mut Controller,
        id: JobId,
        most: TimeLimit,
        trace: &mut Trace,
    ) {
        let (job, now) = (&controller.jobs[id], controller.now);
        let least = job.spec.time_min.unwrap_or_default();
        let promise = job
            .allocation()
            .and_then(|held| self.map.next_promise(&held.nodes, now));
        let until_promise =
            promise.map(|begin| TimeLimit::Of(Duration::minutes((begin - now).whole_minutes())));
        let limit = until_promise
            .unwrap_or_default()
            .min(most)
            .max(TimeLimit::Of(least));
        let until_reservation = controller
            .reservations
            .room_for(job, now, now + limit.or_year());
        let limit =
            until_reservation.map_or(limit, |room| limit.min(TimeLimit::Of(room.max(least))));
        controller.set_running_time_limit(id, limit);
        if let Some(limit) = limit.finite().filter(|_| limit < most) {
            trace.note(|| Note::Pass(PassNote::Shortened { limit }));
        }
    }

    fn plan(
        &mut self,
        controller: &mut Controller,
        trial: &BackfillCandidate,
        room: &FoundStart,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Result<TurnOutcome, TurnOutcome> {
        let (config, id, visit) = (Rc::clone(&controller.config), trial.job(), &trial.visit);
        let settings = &config.scheduler.backfill;
        trace.enter(Stage::Outcome);
        self.groups
            .avoid_deadlock(&controller.jobs[id], room.start)?;
        let checks_limits = config.rules.plans_respect_limits && !keeps_nodes_over_limit(&config);
        if checks_limits && controller.jobs[id].is_pending() {
            let estimate = admission::estimated(&controller.jobs[id], room.nodes.len() as u32);

            admission::selection_within_limits(controller, trial.tried, estimate, trace)?;
        }
        note_wait(controller, id, room.start, trace);
        let bar = visit.never_reserves.then_some(PlanBar::Qos);
        if let Some(bar) = bar.or(self.quotas.plan_bar(settings, visit.entry.partition)) {
            blocked(trace, PassObstacle::NoPlan(bar));
            return Ok(TurnOutcome::Expected { start: room.start });
        }
        self.quotas.count_plan(visit.entry.partition);
        progress.succeed();
        if !config.rules.shows_only_kept_nodes {
            let nodes = footprint(controller, &controller.jobs[id], &room.nodes);
            self.show(controller, trial, room.start, &nodes);
        }
        if trial.counts && !(settings.one_resv_per_job && visit.other_start.is_some()) {
            if let Some(size) = self.map_is_full(controller) {
                return Err(progress.end_with(Cap::MapSize.at(size)));
            }
            self.keep(controller, trial, room, trace);
        }
        prefer_other_start(controller, trial);
        Ok(TurnOutcome::Planned { start: room.start })
    }

    fn keep(
        &mut self,
        controller: &mut Controller,
        trial: &BackfillCandidate,
        room: &FoundStart,
        trace: &mut Trace,
    ) {
        let job = &controller.jobs[trial.job()];
        let plan = Plan {
            job: job.id,
            label: trial.visit.label(job).unwrap_or(job.label()),

            start: room.start,
            end: room.start + trial.lengths.least,
            nodes: footprint(controller, job, &room.nodes),
        };
        self.promise(&plan, job);
        if !job.is_pending() {
            return;
        }
        trace.note(|| {
            Note::Pass(PassNote::Planned {
                start: plan.start,
                nodes: plan.nodes.clone(),
            })
        });
        self.show(controller, trial, plan.start, &plan.nodes);
        Rc::make_mut(&mut controller.passes.plans).push(plan);
    }

    /// Makes these the job's `SchedNodeList`, unless it has an earlier plan.
    fn show(
        &mut self,
        controller: &mut Controller,
        trial: &BackfillCandidate,
        start: Instant,
        nodes: &NodeSet,
    ) {
        if trial.visit.other_start.is_none_or(|other| start < other) {
            self.planned_nodes |= nodes;
            controller.jobs[trial.job()]
                .while_pending(|pending| pending.planned_nodes = Some(nodes.clone()));
        }
    }
}

pub fn start_within(
    controller: &mut Controller,
    tried: TriedJob,
    nodes: &NodeSet,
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
        trace,
    )
}

/// The job keeps the start that was found, but no nodes.
fn estimate(
    controller: &mut Controller,
    trial: &BackfillCandidate,
    why: PassObstacle,
    trace: &mut Trace,
) -> NextTry {
    let start = controller.jobs[trial.job()]
        .times
        .start
        .unwrap_or(controller.now);
    trace.enter(Stage::Outcome);
    note_wait(controller, trial.job(), start, trace);
    blocked(trace, why);
    prefer_other_start(controller, trial);
    TurnOutcome::Expected { start }.into()
}

fn note_wait(controller: &Controller, id: JobId, start: Instant, trace: &mut Trace) {
    if start > controller.now && controller.jobs[id].is_pending() {
        blocked(trace, PassObstacle::NoRoomUntil { start });
    }
}

fn prefer_other_start(controller: &mut Controller, trial: &BackfillCandidate) {
    let job = &mut controller.jobs[trial.job()];
    if job.is_pending() && trial.visit.other_start.is_some() {
        job.times.start = job.times.start.min(trial.visit.other_start);
    }
}
