//! Finding a job's earliest room, by trying one start after another along the map.
//!
//! It steps by `bf_resolution`, and gives up at the end of `bf_window`.

use alloc::vec::Vec;

use super::candidate::BackfillCandidate;
use super::{Backfill, footprint, wants_whole_blocks};
use crate::controller::Controller;
use crate::controller::sched::admission;
use crate::controller::sched::selection;
use crate::controller::sched::turn::{PassProgress, TurnOutcome, blocked};

use crate::model::obstacle::pass::{PassNote, PassObstacle};
use crate::model::obstacle::placement::PlacementObstacle;
use crate::model::reason::Reason;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::model::trace::{Note, Stage, Trace};
use crate::policy::reservations::Usable;
use crate::select::topology::whole_blocks;
use crate::select::{self, StartWindow};

/// Where and when a job could start.
pub struct FoundStart {
    pub start: Instant,
    pub nodes: NodeSet,
    /// All the nodes that it was offered.
    pub offered: NodeSet,
    /// A start that would offer it other nodes.
    pub retry: Option<Instant>,
}

/// What comes of trying one start.
pub enum NextTry {
    Retry(Instant),
    Done(TurnOutcome),
}

impl<T: Into<TurnOutcome>> From<T> for NextTry {
    fn from(outcome: T) -> Self {
        Self::Done(outcome.into())
    }
}

impl Backfill {
    pub(super) fn place(
        &mut self,
        controller: &mut Controller,
        trial: &mut BackfillCandidate,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> TurnOutcome {
        let mut from = trial.visit.first_try.max(trial.visit.not_before);
        loop {
            let next = match self.find_room(controller, trial, from, trace) {
                Ok(room) => self.start_or_plan(controller, trial, room, progress, trace),
                Err(next) => next,
            };
            match next {
                NextTry::Done(outcome) => return outcome,
                NextTry::Retry(later) if later > from => from = later,
                NextTry::Retry(_) => from = from + self.map.resolution(),
            }
            controller.jobs[trial.job()].times.start = None;
        }
    }

    fn find_room(
        &mut self,
        controller: &mut Controller,
        trial: &mut BackfillCandidate,
        from: Instant,
        trace: &mut Trace,
    ) -> Result<FoundStart, NextTry> {
        trace.note(|| {
            Note::Pass(PassNote::Trying {
                from,
                length: trial.lengths.least,
            })
        });
        trace.enter(Stage::UsableNodes);
        let mut usable = self.unreserved(controller, trial, from, trace)?;
        let (from, reserved) = (usable.start, core::mem::take(&mut usable.parts));
        let (offered, retry) = match self.offer(controller, trial, usable, trace) {
            Ok(offer) => offer,
            Err(retry) => return Err(self.pass_over(controller, trial, retry)),
        };
        if !core::mem::replace(&mut trial.tested, true) && trial.counts {
            self.tested += 1;
        }
        let (rules, now_only) = (controller.config.rules, trial.visit.now_only.is_some());
        let window = StartWindow {
            start: if rules.forecast_has_window {
                from
            } else {
                controller.now
            },
            give_up: retry.filter(|_| rules.forecast_has_window),
            now_only,
        };
        let found = trial.tried.select(
            controller,
            trial.nodes,
            &reserved,
            trace,
            |query, occupancy, cache, trace| {
                select::forecast(query, &offered, window, occupancy, cache, trace)
            },
        );
        if found.holds_job {
            let job = &mut controller.jobs[trial.job()];
            job.reason.set(Reason::JobHeldAdmin);
            job.priority.value = 0;
        }
        let Some(found) = found.earliest else {
            return Err(self.pass_over(controller, trial, retry));
        };
        trial.found_room = true;
        controller.jobs[trial.job()].estimate.cpus = found.cpus;
        admission::foresee(controller, trial.job(), &found.nodes);
        let room = FoundStart {
            start: found.start.max(from),
            nodes: found.nodes,
            offered,
            retry,
        };
        if rules.forecast_has_window
            && room.start > controller.now
            && self.clashes(controller, trial, &room)
        {
            return Err(NextTry::Retry(if room.start == from {
                from + self.map.resolution()
            } else {
                room.start
            }));
        }
        Ok(room)
    }

    /// The first start from `from` on that reservations allow, if that is within the window.
    fn unreserved(
        &self,
        controller: &mut Controller,
        trial: &mut BackfillCandidate,
        from: Instant,
        trace: &mut Trace,
    ) -> Result<Usable, NextTry> {
        let mut tried = trial.tried;
        if trial.visit.is_fleeting(&controller.config) {
            // Reservations go by its whole limit, and all else by the minute.
            tried.time_limit = trial.visit.own_limit;
            trial.tried.time_limit = Some(TimeLimit::Of(trial.lengths.least));
        }
        let usable = selection::usable_nodes(controller, tried, from, true, trace)
            .or(Err(TurnOutcome::Ineligible))?;
        if usable.start > self.map.end() {
            return Err(PassObstacle::NoRoomInWindow {
                end: self.map.end(),
            }
            .into());
        }
        Ok(usable)
    }

    /// The nodes worth testing for a start, and the next start worth trying. Fails with the latter.
    fn offer(
        &mut self,
        controller: &mut Controller,
        trial: &BackfillCandidate,
        usable: Usable,
        trace: &mut Trace,
    ) -> Result<(NodeSet, Option<Instant>), Option<Instant>> {
        let Usable {
            mut nodes,
            start,
            reduced,
            ..
        } = usable;
        let (job, end) = (&controller.jobs[trial.job()], start + trial.lengths.least);
        nodes &= &controller.config.partition(job.partition).nodes;
        selection::note_closed_nodes(controller, &nodes, &[], trace);
        let left_out = || &(&nodes & &controller.available) - &controller.up;
        if trace.is_on() && !left_out().is_empty() {
            trace.note(|| Note::NodesRefused(left_out(), PassObstacle::CountsAsDown.into()));
        }
        nodes &= &controller.up;
        if let Some(excluded) = &job.request.excluded_nodes {
            trace
                .note(|| Note::NodesRefused(excluded & &nodes, PlacementObstacle::Excluded.into()));
            nodes -= excluded;
        }
        let emptied =
            self.owners
                .keep_usable(controller, job, trial.nodes.min, start, &mut nodes, trace)?;
        self.note_promises(controller, &nodes, start, end, trace);
        let free_window = self.map.keep_free(&mut nodes, start, end, job.into());
        let reservation_end = reduced
            .then(|| controller.reservations.next_end(start))
            .flatten();
        let after_reservation = reservation_end
            .map(|end| self.map.round_up(end) + Duration(1))
            .filter(|after| *after < self.map.end());
        let retry = free_window.retry.into_iter().chain(after_reservation).min();
        if let Some(from) = free_window.licences_gone {
            blocked(trace, PassObstacle::LicencesPlanned { from });
            if controller.config.rules.backfill_names_licences {
                controller.jobs[trial.job()].reason.set(Reason::Licenses);
            }
            return Err(retry);
        }
        if controller.config.rules.plans_avoid_planned_blocks && wants_whole_blocks(controller, job)
        {
            let mut promised = self.map.promised(start, end);
            whole_blocks(&controller.config, job.partition, &mut promised);
            nodes -= &promised;
        }
        if let Some(required) = job
            .request
            .required_nodes
            .as_ref()
            .filter(|required| !required.is_subset(&nodes))
        {
            trace.note(|| {
                Note::Blocked(
                    PassObstacle::RequiredNodesTaken {
                        nodes: (required - &nodes).into(),
                    }
                    .into(),
                )
            });
            return Err(retry);
        }
        let query = selection::bare_query(controller, trial.tried);
        select::keep_suitable(&query, &mut nodes, trace);
        let (needed, left, retry) = (trial.nodes.min, nodes.len() as u32, retry.or(emptied));
        if left < needed {
            blocked(trace, PassObstacle::TooFewNodes { needed, left });
            return Err(retry);
        }
        Ok((nodes, retry))
    }

    /// There is no room at this start. Slurm gives the job its whole limit back even if it goes on.
    fn pass_over(
        &self,
        controller: &mut Controller,
        trial: &mut BackfillCandidate,
        retry: Option<Instant>,
    ) -> NextTry {
        trial.restore_limit();
        controller.jobs[trial.job()].times.start = trial.visit.other_start;
        match (trial.visit.now_only, retry) {
            (Some(bar), _) => PassObstacle::NoPlan(bar).into(),
            (None, Some(later)) => NextTry::Retry(later),
            (None, None) => PassObstacle::NoRoomInWindow {
                end: self.map.end(),
            }
            .into(),
        }
    }

    pub(super) fn clashes(
        &self,
        controller: &Controller,
        trial: &BackfillCandidate,
        room: &FoundStart,
    ) -> bool {
        let job = &controller.jobs[trial.job()];
        let (start, end) = (
            self.map.round_down(room.start),
            self.map.round_end(room.start + trial.lengths.least),
        );
        self.map.clashes(
            &footprint(controller, job, &room.nodes),
            start,
            end,
            job.into(),
        )
    }

    /// Notes, for each of `nodes`, the first promise that keeps it from a job in `start..=end`.
    fn note_promises(
        &self,
        controller: &Controller,
        nodes: &NodeSet,
        start: Instant,
        end: Instant,
        trace: &mut Trace,
    ) {
        if !trace.is_on() {
            return;
        }
        let mut unexplained = nodes.clone();
        let mut refuse = |taken: &NodeSet, obstacle: PassObstacle| {
            if taken.overlaps(&unexplained) {
                trace.note(|| Note::NodesRefused(taken & &unexplained, obstacle.into()));
                unexplained -= taken;
            }
        };
        for &(id, until) in self.held_whole.iter().filter(|(_, until)| *until > start) {
            let job = &controller.jobs[id];
            if let Some(allocation) = job.allocation() {
                refuse(
                    &footprint(controller, job, &allocation.nodes),
                    PassObstacle::HeldWhole { job: id, until },
                );
            }
        }
        let mut plans: Vec<_> = controller.passes.plans().iter().collect();
        plans.sort_by_key(|plan| plan.start);
        for plan in plans {
            let from = self.map.round_down(plan.start);
            if from <= end && from < self.map.end() && self.map.round_end(plan.end) > start {
                refuse(
                    &plan.nodes,
                    PassObstacle::PlannedFor {
                        job: plan.job,
                        label: plan.label,
                        from,
                        job_end: end,
                    },
                );
            }
        }
    }
}
