//! When a live controller fires its passes, as `docs/rules/when-passes-fire.md` has it.
//!
//! A periodic pass is left out while nothing has happened since the last one of its kind, so an
//! idle stretch costs nothing. It still counts as run, since it sets the time of later ones.
//!
//! Acts on `sched_interval`, `bf_interval`, `batch_sched_delay`, `sched_min_interval` and `defer`.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::mem;

use crate::controller::sched::PassKind;
use crate::controller::{Controller, EventKind};
use crate::model::config::SchedulerConfig;
use crate::model::ids::JobId;
use crate::model::time::{Duration, Instant};

const SECOND: Duration = Duration(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassCall {
    Main,
    /// The main pass after a submission or a job's end, which stops at `default_queue_depth`.
    Triggered,
    Backfill,
}

impl PassCall {
    pub const fn kind(self) -> PassKind {
        match self {
            Self::Main | Self::Triggered => PassKind::Main,
            Self::Backfill => PassKind::Backfill,
        }
    }
}

/// Which passes could change something, and when they come. It outlives a run.
#[derive(Clone, Debug, Default)]
pub struct Cadence {
    main: MainTimer,
    backfill: BackfillTimer,
    /// Nothing has happened since the last main pass over the whole queue.
    main_is_fresh: bool,
    backfill_is_fresh: bool,
    events_seen: usize,
    has_command: bool,
    /// The waiting jobs by priority, as of the last look.
    order: Rc<[JobId]>,

    /// Every main pass takes the whole queue, as `schedule` does.
    pub whole_queue: bool,
}

impl Cadence {
    pub fn disturb(&mut self) {
        (self.main_is_fresh, self.backfill_is_fresh) = (false, false);
    }

    pub fn note_command(&mut self) {
        self.has_command = true;
        self.disturb();
    }

    /// Both passes have run since anything last happened.
    pub fn is_at_rest(&self, controller: &Controller) -> bool {
        let has_seen_all = self.events_seen == controller.events.count();
        self.main_is_fresh && self.backfill_is_fresh && has_seen_all
    }

    /// Notes that a pass begins, by itself or on command.
    pub fn fire(&mut self, call: PassCall, controller: &mut Controller) {
        self.catch_up(controller);
        match call {
            PassCall::Main => {
                (controller.pass_wanted, controller.nodes_freed) = (false, false);
                (self.main.period_over, self.main.request) = (Some(controller.now), None);
                self.main_is_fresh = true;
            }
            PassCall::Triggered => {}
            PassCall::Backfill => {
                self.backfill.run(controller.now);
                self.backfill_is_fresh = true;
            }
        }
    }

    /// Takes in what has happened to jobs, and tells whether one has ended.
    pub(super) fn catch_up(&mut self, controller: &Controller) -> bool {
        self.leave_out_before(controller.now, controller);
        let seen = mem::replace(&mut self.events_seen, controller.events.count());
        if seen < self.events_seen {
            self.disturb();
        }
        if mem::take(&mut self.has_command) || seen < self.events_seen {
            self.backfill.note_change(controller.now);
        }
        let mut events = controller.events.since(seen);
        events.any(|event| matches!(event.kind, EventKind::Ended(_)))
    }

    /// The pass to run at this instant.
    pub(super) fn due(&mut self, controller: &mut Controller) -> Option<PassCall> {
        let has_queue = controller.jobs.pending().len() > 0;
        let is_only_pass = controller.config.scheduler.interval.is_none();
        let has_work = has_queue && (is_only_pass || has_eligible_job(controller));
        self.backfill.note_queue(controller.now, has_work);
        let call = self.main.take_due(controller).filter(|_| has_queue);
        match call {
            Some(PassCall::Main) if self.main_is_fresh => {}
            Some(_) if self.whole_queue => return Some(PassCall::Main),
            Some(call) => return Some(call),
            None => {}
        }
        (self.next_backfill(controller) == Some(controller.now)).then_some(PassCall::Backfill)
    }

    /// When the next pass comes that could change something.
    pub(super) fn next_pass(&self, controller: &Controller) -> Option<Instant> {
        let has_queue = controller.jobs.pending().len() > 0;
        let periodic = self.main.next_period(controller);
        let moments = [
            periodic.filter(|_| !self.main_is_fresh),
            self.next_request(controller),
            self.next_backfill(controller),
        ];
        moments.into_iter().flatten().min().filter(|_| has_queue)
    }

    /// When a main pass that was asked for moves on. Over an empty queue it still delays the next.
    pub(super) fn next_request(&self, controller: &Controller) -> Option<Instant> {
        self.main.next_request(controller)
    }

    fn next_backfill(&self, controller: &Controller) -> Option<Instant> {
        let matters = !self.backfill_is_fresh && controller.jobs.pending().len() > 0;
        let interval = backfill_interval(&controller.config.scheduler).filter(|_| matters)?;
        Some(self.backfill.next(interval)?.max(controller.now))
    }

    /// Counts the periodic passes before `moment` as run.
    pub(super) fn leave_out_before(&mut self, moment: Instant, controller: &Controller) {
        let scheduler = &controller.config.scheduler;
        if let Some(interval) = scheduler.interval {
            self.main.leave_out_before(moment, interval);
        }
        if let Some(interval) = backfill_interval(scheduler) {
            self.backfill.leave_out_before(moment, interval);
        }
    }

    /// A priority round matters if it reorders the queue, or moves a job over a threshold.
    pub(super) fn review_round(&mut self, controller: &Controller) {
        let mut entries = Vec::with_capacity(controller.jobs.pending().len());
        for job in controller.jobs.pending() {
            let entry = |priority: &u32| (Reverse(*priority), job.times.submitted, job.id);
            entries.extend(job.priority.by_partition.iter().map(entry));
            entries.push(entry(&job.priority.value));
        }
        entries.sort_unstable();
        let order: Rc<[JobId]> = entries.into_iter().map(|(_, _, id)| id).collect();
        let threshold = controller.config.scheduler.backfill.min_prio_reserve;
        if order != self.order || threshold.is_some() {
            self.disturb();
        }
        self.order = order;
    }
}

fn backfill_interval(scheduler: &SchedulerConfig) -> Option<Duration> {
    let interval = scheduler.backfill.interval;
    interval.filter(|_| scheduler.backfill_enabled)
}

/// Whether the last passes left a job waiting that they had looked at.
fn has_eligible_job(controller: &Controller) -> bool {
    let mut jobs = [PassKind::Main, PassKind::Backfill]
        .into_iter()
        .flat_map(|kind| controller.passes.jobs_with_turns(kind));
    jobs.any(|id| controller.jobs.get(id).is_some_and(|job| job.is_pending()))
}

/// The first multiple of `period` that is not before `moment`.
fn next_multiple(moment: Instant, period: Duration) -> Instant {
    moment + Duration(moment.0.saturating_neg().rem_euclid(period.0.max(1)))
}

#[derive(Clone, Copy, Debug, Default)]
struct MainTimer {
    /// The periodic passes up to this instant have been called for.
    period_over: Option<Instant>,
    /// The last periodic or delayed call, from which `batch_sched_delay` counts.
    called: Option<Instant>,
    /// The last pass, from which `sched_min_interval` counts.
    ran: Option<Instant>,
    request: Option<PassCall>,
}

impl MainTimer {
    fn take_due(&mut self, controller: &mut Controller) -> Option<PassCall> {
        let (now, scheduler) = (controller.now, &controller.config.scheduler);
        self.period_over.get_or_insert(now - SECOND);
        if mem::take(&mut controller.nodes_freed) {
            if scheduler.defer {
                controller.pass_wanted = true;
            } else {
                self.request.get_or_insert(PassCall::Triggered);
            }
        }
        if self.next_period(controller) == Some(now) {
            (self.period_over, self.called) = (Some(now), Some(now));
            (self.request, controller.pass_wanted) = (Some(PassCall::Main), false);
        } else if controller.pass_wanted && self.delay_end(controller) == now {
            (self.called, controller.pass_wanted) = (Some(now), false);
            self.request.get_or_insert(PassCall::Triggered);
        }
        let scheduler = &controller.config.scheduler;
        let may_run = scheduler.interval.is_some() && self.rest_end(controller) == now;
        let call = self.request.take_if(|_| may_run)?;
        self.ran = Some(now);
        Some(call)
    }

    fn next_period(&self, controller: &Controller) -> Option<Instant> {
        let now = controller.now;
        let earliest = self.period_over.map_or(now, |over| now.max(over + SECOND));
        let interval = controller.config.scheduler.interval?;
        Some(next_multiple(earliest, interval))
    }

    /// What comes in the very second of a call is taken to have come just before it.
    fn delay_end(&self, controller: &Controller) -> Instant {
        let (now, delay) = (controller.now, controller.config.scheduler.batch_delay);
        let called = self.called.filter(|called| *called < now);
        called.map_or(now, |called| now.max(called + delay))
    }

    fn rest_end(&self, controller: &Controller) -> Instant {
        let (now, rest) = (controller.now, controller.config.scheduler.min_interval);
        let ran = self.ran.filter(|ran| *ran < now);
        ran.map_or(now, |ran| now.max(ran + rest))
    }

    fn next_request(&self, controller: &Controller) -> Option<Instant> {
        let periodic = self.next_period(controller)?;
        let moments = [
            controller.pass_wanted.then(|| self.delay_end(controller)),
            self.request.map(|_| self.rest_end(controller)),
        ];
        let next = moments.into_iter().flatten().min()?;
        Some(next.min(periodic))
    }

    fn leave_out_before(&mut self, moment: Instant, interval: Duration) {
        let last = Some(next_multiple(moment, interval) - interval);
        // Nothing is known of the passes before a scenario's first instant.
        if self.period_over.is_some() && self.period_over < last {
            (self.period_over, self.called) = (last, last);
            self.ran = self.ran.max(last);
        }
    }
}

/// Backfill rests for its interval, and then until something has changed.
#[derive(Clone, Copy, Debug, Default)]
struct BackfillTimer {
    ran: Option<Instant>,
    /// The first change in or after the second of the last pass.
    first_change: Option<Instant>,
    last_change: Option<Instant>,
    /// Jobs wait for nodes. Every pass renews or clears their plans, which is a change.
    has_queue: bool,
    has_plans: bool,
}

impl BackfillTimer {
    fn note_change(&mut self, now: Instant) {
        self.first_change.get_or_insert(now);
        self.last_change = Some(now);
    }

    fn note_queue(&mut self, now: Instant, has_queue: bool) {
        self.has_queue = has_queue;
        if self.ran == Some(now) {
            self.has_plans = has_queue;
        }
        if has_queue {
            self.note_change(now);
        }
    }

    fn next(&self, interval: Duration) -> Option<Instant> {
        let change = self.first_change?;
        Some(self.ran.map_or(change, |ran| change.max(ran + interval)))
    }

    fn run(&mut self, now: Instant) {
        let had_plans = mem::replace(&mut self.has_plans, self.has_queue);
        let changes = had_plans || self.has_plans || self.last_change == Some(now);
        (self.ran, self.first_change) = (Some(now), changes.then_some(now));
    }

    fn leave_out_before(&mut self, moment: Instant, interval: Duration) {
        while let Some(next) = self.next(interval).filter(|next| *next < moment) {
            let rounds = i64::from(self.has_queue) * ((moment - next - SECOND).0 / interval.0);
            self.run(next + Duration(rounds * interval.0));
        }
    }
}
