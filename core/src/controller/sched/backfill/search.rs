//! "The room that is found" in `docs/rules/backfill.md`: one try after another, until the job
//! starts, has a room that is worth a plan, or has none.
//!
//! Acts on `bf_window`, `bf_resolution`, `bf_max_job_start` and `assoc_limit_stop`.

use core::ops::ControlFlow::{self, Break, Continue};

use super::candidate::{BackfillCandidate, show_start};
use super::offer::{NoRoom, Offer};
use super::plans::note_wait;
use super::room::Room;
use super::time_min::Shortened;
use super::tries_without_room::TriesWithoutRoom;
use super::{Backfill, keeps_nodes_over_limit, start_within};
use crate::controller::Controller;
use crate::controller::sched::attempt::Preempts;
use crate::controller::sched::selection::{self, TriedJob};
use crate::controller::sched::start_failure::StartFailure;
use crate::controller::sched::turn::{PassProgress, TurnOutcome, blocked};
use crate::model::ids::JobId;
use crate::model::obstacle::pass::{PassNote, PassObstacle};
use crate::model::reason::SlurmError;
use crate::model::time::{Duration, Instant};
use crate::model::trace::{Note, Stage, Trace};
use crate::policy::reservations::Usable;

/// How far a limit puts off a room that has no next start to try.
const LIMIT_DELAY: Duration = Duration(500);

#[derive(Clone, Debug)]
pub struct Searched {
    pub outcome: TurnOutcome,
    pub marks: SearchMarks,
}

/// How far any of a search's tries came.
#[derive(Clone, Copy, Debug, Default)]
pub struct SearchMarks {
    /// It counted against `bf_max_job_test`.
    pub tested: bool,
    /// Even one that was then dropped.
    pub found_room: bool,
    /// A room was for now, or was considered for a plan.
    pub went_ahead: bool,
    pub has_preempted: bool,
}

/// The end of the turn, or the start of another try.
type Next = ControlFlow<TurnOutcome, Instant>;

struct Search<'a> {
    backfill: &'a mut Backfill,
    controller: &'a mut Controller,
    candidate: &'a BackfillCandidate<'a>,
    progress: &'a mut PassProgress,
    trace: &'a mut Trace,
    /// With the limit that the job is tested with by now.
    tried: TriedJob,
    marks: SearchMarks,
}

impl Backfill {
    /// The turn of a job that was not turned away.
    pub(super) fn place(
        &mut self,
        controller: &mut Controller,
        candidate: &BackfillCandidate,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Searched {
        let step = self.map.resolution();
        let limit = candidate.lengths.short_limit();
        let mut search = Search {
            backfill: self,
            controller,
            candidate,
            progress,
            trace,
            tried: candidate.with_limit(limit.or(candidate.job.time_limit)),
            marks: SearchMarks::default(),
        };
        let (mut from, mut shortcut) = (candidate.visit.first_try, None);
        loop {
            from = match search.try_from(from) {
                Continue(next) if next > from => next,
                Continue(_) => from + step,
                Break(outcome) => {
                    let marks = search.marks;
                    return Searched { outcome, marks };
                }
            };
            if !search.trace.is_on() && !search.marks.went_ahead {
                let (backfill, controller) = (&*search.backfill, &mut *search.controller);
                shortcut =
                    shortcut.or_else(|| TriesWithoutRoom::new(backfill, controller, candidate));
                if let Some(shortcut) = &mut shortcut {
                    from =
                        shortcut.pass(backfill, controller, candidate, search.marks.tested, from);
                }
            }
        }
    }
}

impl Search<'_> {
    fn try_from(&mut self, from: Instant) -> Next {
        let candidate = self.candidate;
        let length = candidate.lengths.on_map;
        (self.trace).note(|| Note::Pass(PassNote::Trying { from, length }));
        self.trace.enter(Stage::UsableNodes);
        let usable = match self.around_reservations(from) {
            Ok(usable) => usable,
            Err(outcome) => {
                if from > candidate.visit.first_try {
                    show_start(self.controller, candidate.id(), None);
                }
                return Break(outcome);
            }
        };
        let offer = match (self.backfill).offer(self.controller, candidate, usable, self.trace) {
            Ok(offer) => offer,
            Err(NoRoom { next_start }) => {
                if self.controller.config.rules.retry_restores_time_limit {
                    self.tried = candidate.job;
                }
                return self.without_room(next_start);
            }
        };
        if candidate.counts && !self.marks.tested {
            self.marks.tested = true;
            self.backfill.tested += 1;
        }
        match Room::find(self.controller, candidate, self.tried, &offer, self.trace) {
            Some(room) => self.with_room(room, &offer),
            None => {
                self.tried = candidate.job;
                self.without_room(offer.next_start)
            }
        }
    }

    fn around_reservations(&mut self, from: Instant) -> Result<Usable, TurnOutcome> {
        let candidate = self.candidate;
        let mut job = self.tried;
        if candidate.lengths.shortened == Some(Shortened::ToOneMinute) {
            job = candidate.job;
            self.tried.time_limit = candidate.lengths.short_limit();
        }
        let end = self.backfill.map.end();
        match selection::usable_nodes(self.controller, job, from, true, self.trace) {
            Ok(mut usable) if usable.start <= end => {
                if self.controller.config.rules.reserved_gres_lingers {
                    self.backfill.lingering_gres.carry(&mut usable.parts);
                }
                Ok(usable)
            }
            Ok(_) => Err(PassObstacle::NoRoomInWindow { end }.into()),
            Err(_) => Err(TurnOutcome::Ineligible),
        }
    }

    fn without_room(&mut self, next_start: Option<Instant>) -> Next {
        let end = self.backfill.map.end();
        let obstacle = match (self.candidate.visit.bar, next_start) {
            (Some(bar), _) => PassObstacle::NoPlan(bar),
            (None, Some(next_start)) => return Continue(next_start),
            (None, None) => PassObstacle::NoRoomInWindow { end },
        };
        Break(self.give_nothing(obstacle.into()))
    }

    fn with_room(&mut self, mut room: Room, offer: &Offer) -> Next {
        let (candidate, now) = (self.candidate, self.controller.now);
        self.marks.found_room = true;
        self.marks.went_ahead |= room.found_for_now;
        let clashes_come_first = self.controller.config.rules.forecast_has_window;
        if clashes_come_first && !room.found_for_now && self.clashes(&room) {
            return Continue(match room.start == offer.start {
                true => room.start + self.backfill.map.resolution(),
                false => room.start,
            });
        }
        if self.controller.jobs[candidate.id()].het.is_some() {
            let (controller, progress) = (&mut *self.controller, &mut *self.progress);
            self.tried.time_limit =
                (self.backfill).offer_part(controller, candidate, &room, progress, self.trace);
        } else if room.start <= now {
            self.start(&mut room, offer)?;
        }

        if let Some(bar) = candidate.visit.bar.filter(|_| room.start > now) {
            return Break(self.only_expect(room.start, PassObstacle::NoPlan(bar)));
        }
        if let Some(next_start) = room.next_start.filter(|next| *next < room.start) {
            return Continue(next_start);
        }
        if room.start > now + self.controller.config.scheduler.backfill.window {
            let end = self.backfill.map.end();
            return Break(self.only_expect(room.start, PassObstacle::NoRoomInWindow { end }));
        }
        let may_clash = match clashes_come_first {
            true => room.found_for_now,
            false => room.start > now,
        };
        // `bf_hetjob_immediate` may have started it.
        let waits = self.controller.jobs[candidate.id()].is_pending();
        if may_clash && waits && self.clashes(&room) {
            return Continue(room.start);
        }
        self.marks.went_ahead = true;
        let (controller, progress) = (&mut *self.controller, &mut *self.progress);
        let outcome = (self.backfill).plan(
            controller, candidate, self.tried, room, progress, self.trace,
        );
        Break(match waits {
            true => outcome,
            false => TurnOutcome::Started(candidate.id()),
        })
    }

    fn clashes(&self, room: &Room) -> bool {
        let job = &self.controller.jobs[self.candidate.id()];
        let length = self.candidate.lengths.on_map;
        (self.backfill).clashes(job, &room.footprint, room.start, length)
    }

    /// Goes on only if the job has not started, and may still get a plan for `room`.
    fn start(&mut self, room: &mut Room, offer: &Offer) -> ControlFlow<TurnOutcome> {
        let preempts = match self.candidate.visit.tasks.preempted_at {
            Some(_) => Preempts::AtOnce,
            None => Preempts::AfterKillWait,
        };
        let (tried, nodes) = (self.tried, &offer.nodes);
        match start_within(self.controller, tried, nodes, preempts, self.trace) {
            Ok(started) => Break(self.count_start(started)),
            Err(failure) => self.after_failure(failure, room),
        }
    }

    fn count_start(&mut self, id: JobId) -> TurnOutcome {
        let (backfill, controller) = (&mut *self.backfill, &mut *self.controller);
        let (own, lengths) = (self.candidate.visit.own_limit, self.candidate.lengths);
        backfill.set_final_limit(controller, id, own, lengths, self.trace);
        let job = &controller.jobs[id];
        backfill.count_running(controller, job);
        backfill.owners.note_start(controller);
        backfill.started += 1;
        self.progress.succeed();
        self.progress.stop =
            (backfill.out_of_starts(controller)).or_else(|| backfill.out_of_tests(controller));
        TurnOutcome::Started(id)
    }

    /// "A start that fails".
    fn after_failure(
        &mut self,
        failure: StartFailure,
        room: &mut Room,
    ) -> ControlFlow<TurnOutcome> {
        self.tried = self.candidate.job;
        self.marks.has_preempted |= failure.has_preempted;
        match failure.error {
            SlurmError::AccountingPolicy if keeps_nodes_over_limit(&self.controller.config) => {
                room.start = (room.next_start).unwrap_or(self.controller.now + LIMIT_DELAY);
                if let Some(qos) = failure.exhausted_qos {
                    let delay = self.backfill.qos_delays.entry(qos).or_insert(room.start);
                    *delay = room.start.max(*delay);
                }
            }
            SlurmError::AccountingPolicy | SlurmError::ReservationBusy => {
                return Break(self.give_nothing(failure.into()));
            }
            _ => room.next_start = None,
        }
        Continue(())
    }

    fn give_nothing(&mut self, outcome: TurnOutcome) -> TurnOutcome {
        let earlier = self.candidate.visit.earlier_start;
        show_start(self.controller, self.candidate.id(), earlier);
        outcome
    }

    fn only_expect(&mut self, start: Instant, why: PassObstacle) -> TurnOutcome {
        self.candidate.show_soonest(self.controller, start);
        self.trace.enter(Stage::Outcome);
        note_wait(self.controller, self.candidate.id(), start, self.trace);
        blocked(self.trace, why);
        TurnOutcome::Expected { start }
    }
}
