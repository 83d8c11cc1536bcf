//! Starts all the parts of a heterogeneous job, or none: "Heterogeneous jobs" in
//! `docs/rules/backfill.md`.
//!
//! Acts on `bf_hetjob_immediate`, `bf_max_job_start` and `--time-min`.

use alloc::vec::Vec;

use super::candidate::BackfillCandidate;
use super::het_jobs::{HetJob, LatestPart, PartRoom};
use super::room::Room;
use super::{Backfill, is_runnable, start_within};
use crate::controller::Controller;
use crate::controller::sched::admission;
use crate::controller::sched::attempt::Preempts;
use crate::controller::sched::selection::{TriedJob, usable_nodes};
use crate::controller::sched::turn::{JobTurn, PassProgress, TurnOutcome};
use crate::model::arrange::Arrange;
use crate::model::ids::JobId;
use crate::model::obstacle::pass::PassObstacle;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, TimeLimit};
use crate::model::trace::Trace;
use crate::policy::limits::Limits;

/// Each part with its earliest room, in the order met.
type Rooms = [(JobId, PartRoom)];

impl Backfill {
    /// Enters a part's room. Gives the limit that the part is tested with from then on.
    pub(super) fn offer_part(
        &mut self,
        controller: &mut Controller,
        candidate: &BackfillCandidate,
        room: &Room,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Option<TimeLimit> {
        let id = candidate.id();
        controller.jobs[id].estimate.nodes = room.node_count;
        let part = &controller.jobs[id];
        let leader = part.het?.leader;
        if room.start < controller.now + Duration::YEAR {
            let room = PartRoom {
                start: room.start,
                partition: part.partition,
                reservation: part.reservation,
                longest: candidate.lengths.longest,
            };
            self.groups[leader].offer(id, room);
        }
        if controller.config.scheduler.backfill.hetjob_immediate
            && self.missing_part(controller, leader).is_none()
        {
            let turns = self.give_chance(controller, leader, trace);
            // The present part's turn has an outcome of its own.
            (progress.extra_turns).extend(turns.into_iter().filter(|turn| turn.job != id));
        }
        controller.jobs[id].spec.time_limit
    }

    /// Once the queue is done, gives the next heterogeneous job its chance. `None` if all have had
    /// theirs.
    pub fn start_next_group(
        &mut self,
        controller: &mut Controller,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Option<()> {
        if !core::mem::replace(&mut self.is_past_queue, true) {
            self.planned_nodes -= controller.occupancy.full();
        }
        let leader = self.groups.next_waiting()?;
        let turns = match self.missing_part(controller, leader) {
            Some(job) => turns_of_ready(
                controller,
                &self.groups[leader],
                LatestPart { job, start: None },
            ),
            None if controller.config.scheduler.backfill.hetjob_immediate => Vec::new(),
            None => self.give_chance(controller, leader, trace),
        };
        progress.extra_turns.extend(turns);
        Some(())
    }

    fn missing_part(&self, controller: &Controller, leader: JobId) -> Option<JobId> {
        self.groups[leader].missing_part(|id| is_runnable(&controller.jobs[id]))
    }

    /// Starts a job that misses no part, if all have room now. The turns tell how they fared.
    fn give_chance(
        &mut self,
        controller: &mut Controller,
        leader: JobId,
        trace: &mut Trace,
    ) -> Vec<JobTurn> {
        let whole = &mut self.groups[leader];
        let is_late = |part: &LatestPart| part.start.is_none_or(|start| start > controller.now);
        if let Some(latest) = whole.latest(None).filter(is_late) {
            whole.delay = Some(latest);
            return turns_of_ready(controller, whole, latest);
        }
        let rooms: Vec<_> = whole.rooms().collect();
        if let Some(cap) = self.out_of_starts(controller) {
            return turns(controller, &rooms, |_| cap.clone().into());
        }
        if let Err(job) = within_limits_together(controller, &rooms, trace) {
            self.groups[leader].delay = Some(LatestPart { job, start: None });
            return turns_after_failure(controller, &rooms, job, TurnOutcome::Ineligible);
        }
        if let Err(job) = self.start_all(controller, &rooms, trace) {
            return turns_after_failure(controller, &rooms, job, TurnOutcome::Failed);
        }
        self.owners.note_start(controller);
        self.started += rooms.len() as u32;
        turns(controller, &rooms, TurnOutcome::Started)
    }

    /// Fails with the first part that doesn't start, and takes back those before it.
    fn start_all(
        &self,
        controller: &mut Controller,
        rooms: &Rooms,
        trace: &mut Trace,
    ) -> Result<(), JobId> {
        let limits = rooms.iter().map(|(_, room)| TimeLimit::Of(room.longest));
        let shortest = limits.min().unwrap_or_default();
        let mut taken = NodeSet::default();
        for (place, &(id, room)) in rooms.iter().enumerate() {
            enter(controller, id, room);
            let Some(nodes) = start_part(controller, id, &taken, trace) else {
                (rooms[..place].iter()).for_each(|(started, _)| controller.abort_start(*started));
                return Err(id);
            };
            taken |= nodes;
            if controller.jobs[id].spec.time_min.is_some() {
                self.fit_limit(controller, id, shortest, trace);
            }
        }
        Ok(())
    }
}

/// Fails with the first part that is over a limit once those before it count as running.
fn within_limits_together(
    controller: &mut Controller,
    rooms: &Rooms,
    trace: &mut Trace,
) -> Result<(), JobId> {
    if !controller.config.accounting.enforce_limits {
        return Ok(());
    }
    let mut accounting = controller.accounting.clone();
    for &(id, room) in rooms {
        enter(controller, id, room);
        let part = &controller.jobs[id];
        let (time_limit, held) = (
            part.spec.time_limit,
            admission::estimated(part, part.estimate.nodes),
        );
        let limits = Limits {
            accounting: &accounting,
            ..controller.limits()
        };
        let verdict = (limits.before_selection(part, time_limit, trace))
            .and_then(|()| limits.after_selection(part, time_limit, held, trace));
        accounting.charge(&controller.config, part, held);
        admission::record(controller, id, verdict).map_err(|_| id)?;
    }
    Ok(())
}

/// Gives the nodes that it has started on.
fn start_part<'a>(
    controller: &'a mut Controller,
    id: JobId,
    taken: &NodeSet,
    trace: &mut Trace,
) -> Option<&'a NodeSet> {
    let (tried, now) = (TriedJob::as_it_is(&controller.jobs[id]), controller.now);
    let mut nodes = usable_nodes(controller, tried, now, true, trace)
        .ok()?
        .nodes;
    nodes &= &controller.up;
    nodes -= taken;
    start_within(controller, tried, &nodes, Preempts::AfterKillWait, trace).ok()?;
    controller.jobs[id].allocation().map(|held| &held.nodes)
}

/// Puts a part back into the partition and reservation of its room.
fn enter(controller: &mut Controller, id: JobId, room: PartRoom) {
    let part = &mut controller.jobs[id];
    (part.partition, part.reservation) = (room.partition, room.reservation);
}

fn turns(
    controller: &Controller,
    rooms: &Rooms,
    outcome: impl Fn(JobId) -> TurnOutcome,
) -> Vec<JobTurn> {
    let turn = |&(job, room): &(JobId, PartRoom)| JobTurn {
        job,
        label: controller.jobs[job].label(),
        partition: room.partition,
        outcome: outcome(job),
    };
    rooms.iter().map(turn).collect()
}

/// For the waiting parts that have room now, and so wait only for another.
fn turns_of_ready(controller: &Controller, whole: &HetJob, awaited: LatestPart) -> Vec<JobTurn> {
    let is_ready = |(id, room): &(JobId, PartRoom)| {
        *id != awaited.job && room.start <= controller.now && is_runnable(&controller.jobs[*id])
    };
    let ready: Vec<_> = whole.rooms().filter(is_ready).collect();
    turns(controller, &ready, |_| PassObstacle::from(awaited).into())
}

/// That of the part that failed comes first, as the trace so far goes with it.
fn turns_after_failure(
    controller: &Controller,
    rooms: &Rooms,
    failed: JobId,
    its_outcome: TurnOutcome,
) -> Vec<JobTurn> {
    let mut all = turns(controller, rooms, |part| match part == failed {
        true => its_outcome.clone(),
        false => PassObstacle::PartFailed { job: failed }.into(),
    });
    all.arrange_by_key(|turn| turn.job != failed);
    all
}
