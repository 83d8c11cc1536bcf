//! `run`: time passes, and the passes fire as they would on a live cluster.
//!
//! A periodic pass is left out while nothing has happened since the last one of its kind, so an
//! idle stretch costs nothing.
//!
//! The periods are `sched_interval` and `bf_interval`.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cmp::Reverse;

use crate::controller::sched::PassKind;
use crate::controller::{Controller, EventKind};
use crate::model::ids::JobId;
use crate::model::reason::Reason;
use crate::model::time::{Duration, Instant};

/// What a run may spend without any job ending. A stop of the clock costs 1.
const BUDGET: u32 = 200_000;
const PASS_COST: u32 = 20;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunEnd {
    TimeUp,
    Settled,
    OverBudget,
}

pub enum RunStep {
    Waited,
    Pass(PassCall),
    End(RunEnd),
}

/// One `run` command under way.
#[derive(Clone, Debug)]
pub struct Run {
    until: Option<Instant>,
    spent: u32,
}

/// Which passes could change something. It outlives a run.
#[derive(Clone, Debug, Default)]
pub struct Cadence {
    main: Timer,
    backfill: Timer,
    events_seen: usize,
    /// The waiting jobs by priority, as of the last look.
    order: Rc<[JobId]>,

    /// Every main pass takes the whole queue, as `schedule` does.
    pub whole_queue: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Timer {
    fired: Option<Instant>,
    /// Nothing has happened since it last fired.
    fresh: bool,
}

impl Timer {
    fn due(self, now: Instant, interval: Option<Duration>) -> Option<Instant> {
        let earliest = self.fired.map_or(now, |fired| now.max(fired + Duration(1)));
        interval
            .filter(|_| !self.fresh)
            .map(|interval| next_multiple(earliest, interval))
    }
}

/// The first multiple of `period` that is not before `moment`.
fn next_multiple(moment: Instant, period: Duration) -> Instant {
    moment + Duration(moment.0.saturating_neg().rem_euclid(period.0.max(1)))
}

impl Cadence {
    pub fn disturb(&mut self) {
        self.main.fresh = false;
        self.backfill.fresh = false;
    }

    /// Both passes have run since anything last happened.
    pub fn is_at_rest(&self, controller: &Controller) -> bool {
        self.main.fresh && self.backfill.fresh && self.events_seen == controller.events.count()
    }

    /// Notes that a pass begins, by itself or on command.
    pub fn fire(&mut self, kind: PassCall, controller: &mut Controller) {
        self.catch_up(controller);
        let fired = Timer {
            fired: Some(controller.now),
            fresh: true,
        };
        match kind {
            PassCall::Main => self.main = fired,
            PassCall::Triggered => {}
            PassCall::Backfill => self.backfill = fired,
        }
        controller.pass_wanted &= kind == PassCall::Backfill;
    }

    /// Takes in what has happened to jobs, and tells whether one has ended.
    fn catch_up(&mut self, controller: &Controller) -> bool {
        let seen = core::mem::replace(&mut self.events_seen, controller.events.count());
        if seen < self.events_seen {
            self.disturb();
        }
        controller
            .events
            .since(seen)
            .any(|event| matches!(event.kind, EventKind::Ended(_)))
    }

    /// A priority round matters if it reorders the queue, or frees what a limit counts.
    fn review_round(&mut self, controller: &Controller) {
        let mut entries = Vec::new();
        for job in controller.jobs.pending() {
            let priorities = job
                .priority
                .by_partition
                .iter()
                .chain([&job.priority.value]);
            entries.extend(
                priorities.map(|priority| (Reverse(*priority), job.times.submitted, job.id)),
            );
        }
        entries.sort();
        let order: Rc<[JobId]> = entries.into_iter().map(|(_, _, id)| id).collect();
        let has_threshold = controller
            .config
            .scheduler
            .backfill
            .min_prio_reserve
            .is_some();
        if order != self.order || has_threshold || waits_for_usage(controller) {
            self.disturb();
        }
        self.order = order;
    }
}

impl Run {
    pub fn new(now: Instant, length: Option<Duration>) -> Self {
        Self {
            until: length.map(|length| now + length),
            spent: 0,
        }
    }

    /// Names the pass that is due, or else moves the clock to its next stop.
    pub fn step(&mut self, controller: &mut Controller, cadence: &mut Cadence) -> RunStep {
        if cadence.catch_up(controller) {
            self.spent = 0;
        }
        if self.spent > BUDGET {
            return RunStep::End(RunEnd::OverBudget);
        }
        let (now, scheduler) = (controller.now, &controller.config.scheduler);
        let has_queue = controller.jobs.pending().len() > 0;
        let backfill_interval = scheduler
            .backfill
            .interval
            .filter(|_| scheduler.backfill_enabled);
        let main = cadence
            .main
            .due(now, scheduler.interval.filter(|_| has_queue));
        let backfill = cadence
            .backfill
            .due(now, backfill_interval.filter(|_| has_queue));
        let triggered = core::mem::take(&mut controller.pass_wanted) && has_queue;
        let kind = if main == Some(now) || (triggered && cadence.whole_queue) {
            PassCall::Main
        } else if triggered {
            PassCall::Triggered
        } else if backfill == Some(now) {
            PassCall::Backfill
        } else {
            return self.wait(controller, cadence, earliest([main, backfill]));
        };
        self.spent += PASS_COST;
        RunStep::Pass(kind)
    }

    fn wait(
        &mut self,
        controller: &mut Controller,
        cadence: &mut Cadence,
        pass: Option<Instant>,
    ) -> RunStep {
        if self.until.is_some_and(|until| until <= controller.now) {
            // This instant's periodic passes are over, even those that were left out.
            cadence.main.fired = Some(controller.now);
            cadence.backfill.fired = Some(controller.now);
            return RunStep::End(RunEnd::TimeUp);
        }
        let has_jobs = controller.jobs.unfinished().next().is_some();
        let event = controller.next_event().filter(|_| has_jobs);
        let change = earliest([
            event,
            event
                .or(self.until)
                .and_then(|_| next_replanning(controller)),
        ]);
        let goes_on = event.or(self.until).is_some() || waits_for_decay(controller);
        let round = next_round(controller).filter(|_| goes_on);
        let Some(stop) = earliest([pass, change, round, self.until]) else {
            return RunStep::End(RunEnd::Settled);
        };
        controller.advance_to(stop);
        if Some(stop) == change {
            cadence.disturb();
        }
        if Some(stop) == round {
            cadence.review_round(controller);
        }
        self.spent += 1;
        RunStep::Waited
    }
}

fn earliest<const N: usize>(moments: [Option<Instant>; N]) -> Option<Instant> {
    moments.into_iter().flatten().min()
}

/// When a plan next falls due, or an expected start comes within backfill's window.
fn next_replanning(controller: &mut Controller) -> Option<Instant> {
    let (now, window) = (controller.now, controller.config.scheduler.backfill.window);
    let starts = controller.expected_starts().iter().filter_map(|job| job.1);
    starts
        .flat_map(|start| [start, start - window])
        .filter(|moment| *moment > now)
        .min()
}

/// The next priority round, if it can affect a waiting job.
fn next_round(controller: &Controller) -> Option<Instant> {
    let matters = controller.jobs.pending().len() > 1 || waits_for_usage(controller);
    controller.next_priority_round().filter(|_| matters)
}

/// Some job is held back by a limit on minutes, which priority rounds recount.
fn waits_for_usage(controller: &Controller) -> bool {
    controller.jobs.pending().any(|job| match &*job.reason {
        Reason::Limit(name) => {
            name.contains("Grp") && (name.contains("Minutes") || name.contains("Wall"))
                || name.contains("RunMin")
        }
        reason => *reason == Reason::QOSUsageThreshold,
    })
}

/// Such usage decays even on an empty cluster, unlike the minutes of running jobs.
fn waits_for_decay(controller: &Controller) -> bool {
    let decays = controller.config.priority.decay_half_life > Duration::ZERO;
    let on_past_usage = |reason: &Reason| matches!(reason, Reason::Limit(name) if name.contains("Grp") && !name.contains("Run"));
    decays
        && waits_for_usage(controller)
        && controller
            .jobs
            .pending()
            .any(|job| on_past_usage(&job.reason))
}
