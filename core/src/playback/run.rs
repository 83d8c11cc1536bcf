//! `run`: time passes, and the passes fire as they would on a live cluster.

use super::cadence::{Cadence, PassCall};
use crate::controller::Controller;
use crate::model::reason::Reason;
use crate::model::time::{Duration, Instant};

/// What a run may spend without any job ending. A stop of the clock costs 1.
const BUDGET: u32 = 200_000;
const PASS_COST: u32 = 20;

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
        let Some(call) = cadence.due(controller) else {
            return self.wait(controller, cadence);
        };
        self.spent += PASS_COST;
        RunStep::Pass(call)
    }

    fn wait(&mut self, controller: &mut Controller, cadence: &mut Cadence) -> RunStep {
        if self.until.is_some_and(|until| until <= controller.now) {
            cadence.leave_out_before(controller.now + Duration(1), controller);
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
        let request = cadence.next_request(controller).filter(|_| goes_on);
        let pass = cadence.next_pass(controller);
        let Some(stop) = earliest([pass, request, change, round, self.until]) else {
            return RunStep::End(RunEnd::Settled);
        };
        controller.advance_to(stop);
        controller.pass_wanted |= controller.reservations.iter().any(|own| own.start == stop);
        if Some(stop) == change || (Some(stop) == round && waits_for_usage(controller)) {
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
