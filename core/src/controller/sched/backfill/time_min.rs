//! "A flexible time limit" in `docs/rules/backfill.md`: how long a job is taken to run, and the
//! limit that it starts with.
//!
//! Acts on `--time-min`, `--deadline`, `time_min_as_soft_limit`, `MaxTime` and `NoReserve`.

use super::Backfill;
use crate::controller::Controller;
use crate::controller::sched::admission;
use crate::model::config::PreemptMode;
use crate::model::ids::JobId;
use crate::model::job::{Job, SetBy};
use crate::model::obstacle::pass::PassNote;
use crate::model::time::{Duration, TimeLimit};
use crate::model::trace::{Note, Trace};

/// How long a job is taken to run.
#[derive(Clone, Copy, Debug)]
pub struct PlanLengths {
    pub on_map: Duration,
    /// What its limit may grow to once it has started.
    pub longest: Duration,
    /// Why `on_map` is not its full length.
    pub shortened: Option<Shortened>,
    /// A start gives it as much of `longest` as there is room for.
    pub is_fitted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortened {
    ToTimeMin,
    /// A `NoReserve` job can be preempted later.
    ToOneMinute,
}

impl PlanLengths {
    pub fn of(controller: &Controller, job: &Job, no_reserve: bool) -> Self {
        let (config, spec) = (&controller.config, &job.spec);
        let max_time = config.partition(job.partition).max_time;
        let full = spec.time_limit.unwrap_or_default().min(max_time).or_year();
        let deadline = admission::time_to_deadline(job, controller.now);
        let time_min = (spec.time_min).filter(|least| deadline.is_none() && *least < full);
        let (on_map, shortened) = match time_min {
            _ if no_reserve && config.preemption.mode != PreemptMode::default() => {
                (Duration::MINUTE, Some(Shortened::ToOneMinute))
            }
            Some(least) => (least, Some(Shortened::ToTimeMin)),
            None => (full, None),
        };
        let bound = deadline.or(time_min.filter(|_| config.rules.time_min_becomes_limit));
        let is_flexible = match spec.time_min {
            Some(_) => !config.scheduler.time_min_as_soft_limit,
            None => deadline.is_some() && spec.time_limit.is_some(),
        };
        Self {
            on_map,
            longest: bound.map_or(full, |bound| bound.min(full)),
            shortened,
            is_fitted: is_flexible && !no_reserve,
        }
    }

    /// What a shortened job is tested with in place of its own limit.
    pub fn short_limit(&self) -> Option<TimeLimit> {
        self.shortened.map(|_| TimeLimit::Of(self.on_map))
    }
}

impl Backfill {
    /// Replaces the limit that a job was tested and started with.
    pub(super) fn set_final_limit(
        &self,
        controller: &mut Controller,
        id: JobId,
        own: Option<TimeLimit>,
        lengths: PlanLengths,
        trace: &mut Trace,
    ) {
        if own.is_none() {
            controller.jobs[id].spec.time_limit_set_by = SetBy::Policy;
        }
        let longest = TimeLimit::Of(lengths.longest);
        if lengths.is_fitted {
            return self.fit_limit(controller, id, longest, trace);
        }
        let limit = own.unwrap_or(longest);
        if controller.jobs[id].spec.time_limit != Some(limit) {
            controller.set_running_time_limit(id, limit);
        }
    }

    /// Gives a started job as much of `longest` as delays no plan and reaches into no reservation.
    pub(super) fn fit_limit(
        &self,
        controller: &mut Controller,
        id: JobId,
        longest: TimeLimit,
        trace: &mut Trace,
    ) {
        let (job, now) = (&controller.jobs[id], controller.now);
        let at_most = |limit: TimeLimit, bound: Option<Duration>| {
            bound.map_or(limit, |bound| limit.min(TimeLimit::Of(bound)))
        };
        let wanted = (job.allocation()).and_then(|held| self.map.next_promise(&held.nodes, now));
        let until_plan = wanted.map(|wanted| Duration::minutes((wanted - now).whole_minutes()));
        let limit = at_most(longest, until_plan);
        let until_reservation = (controller.reservations).room_for(job, now, now + limit.or_year());
        let least = TimeLimit::Of(job.spec.time_min.unwrap_or_default());
        let limit = at_most(limit, until_reservation).max(least);
        controller.set_running_time_limit(id, limit);
        if let Some(limit) = limit.finite().filter(|_| limit < longest) {
            trace.note(|| Note::Pass(PassNote::Shortened { limit }));
        }
    }
}
