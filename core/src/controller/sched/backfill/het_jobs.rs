//! Heterogeneous jobs: each part finds room by itself, and they start together if all can now.
//!
//! That is at the end of the pass, or under `bf_hetjob_immediate` as soon as the last part has
//! room.

use alloc::vec::Vec;

use super::candidate::BackfillCandidate;
use super::room::Room;
use super::{Backfill, is_runnable, start_within};
use crate::controller::Controller;
use crate::controller::sched::attempt::Preempts;
use crate::controller::sched::selection::TriedJob;
use crate::controller::sched::turn::{JobTurn, PassProgress, TurnOutcome};
use crate::controller::sched::{admission, selection};
use crate::model::ids::{JobId, PartitionId, ReservationId};
use crate::model::job::Job;
use crate::model::obstacle::pass::PassObstacle;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::model::trace::Trace;
use crate::policy::limits::Limits;

#[derive(Clone, Debug, Default)]
pub struct HetJobs {
    /// In the order met.
    all: Vec<Group>,
    /// How many have had their chance to start at the end of the pass.
    concluded: usize,
}

#[derive(Clone, Debug)]
struct Group {
    leader: JobId,
    parts: Vec<Part>,
    /// The shortest of the parts' limits, which those with `--time-min` may grow to.
    limit: TimeLimit,
    /// From an earlier try at starting it in this pass.
    not_before: Instant,
    /// It gets nothing more in this pass.
    is_given_up: bool,
}

/// One part, with the earliest room found for it.
#[derive(Clone, Copy, Debug)]
struct Part {
    job: JobId,
    /// `None` is later than any start.
    start: Option<Instant>,
    partition: PartitionId,
    reservation: Option<ReservationId>,
}

impl HetJobs {
    /// Has a part join its group, if it hasn't yet.
    pub fn meet(&mut self, job: &Job, now: Instant) {
        self.record(job, now, None, job.spec.time_limit.unwrap_or_default());
    }

    /// Gives the group's place.
    fn record(
        &mut self,
        job: &Job,
        now: Instant,
        start: Option<Instant>,
        limit: TimeLimit,
    ) -> Option<usize> {
        let leader = job.het?.leader;
        let place = self
            .all
            .iter()
            .position(|group| group.leader == leader)
            .unwrap_or_else(|| {
                self.all.push(Group {
                    leader,
                    parts: Vec::new(),
                    limit,
                    not_before: now,
                    is_given_up: false,
                });
                self.all.len() - 1
            });
        let group = &mut self.all[place];
        group.limit = group.limit.min(limit);
        let part = Part {
            job: job.id,
            start: start.filter(|start| *start < now + Duration::YEAR),
            partition: job.partition,
            reservation: job.reservation,
        };
        match group.parts.iter_mut().find(|known| known.job == job.id) {
            Some(known) if part.lateness() < known.lateness() => *known = part,
            Some(_) => {}
            None => group.parts.push(part),
        }
        Some(place)
    }

    /// The latest start of the job's other parts. Fails if that is beyond the window.
    pub fn start_of_others(
        &self,
        job: &Job,
        now: Instant,
        window: Duration,
    ) -> Result<Instant, PassObstacle> {
        let group = job
            .het
            .and_then(|het| self.all.iter().find(|group| group.leader == het.leader));
        let Some(group) = group else { return Ok(now) };
        let last = group.last_part(Some(job.id));
        if let Some(start) = last.map_or(Some(now), |part| part.start)
            && let start = start.max(group.not_before)
            && start <= now + window
            && !group.is_given_up
        {
            return Ok(start);
        }
        Err(last.map_or(
            PassObstacle::OtherPart {
                job: group.leader,
                start: None,
            },
            Part::obstacle,
        ))
    }
}

impl Part {
    fn lateness(&self) -> impl Ord + use<> {
        (self.start.is_none(), self.start)
    }

    fn obstacle(&self) -> PassObstacle {
        PassObstacle::OtherPart {
            job: self.job,
            start: self.start,
        }
    }

    fn enter(&self, controller: &mut Controller) {
        let job = &mut controller.jobs[self.job];
        job.partition = self.partition;
        job.reservation = self.reservation.or(job.reservation);
    }
}

impl Group {
    fn last_part(&self, except: Option<JobId>) -> Option<&Part> {
        let parts = self.parts.iter().filter(|part| Some(part.job) != except);
        parts.max_by_key(|part| part.lateness())
    }

    /// Fails with the part that the others wait for, if it was not tried or has no room now.
    fn is_ready(&mut self, controller: &Controller) -> Result<(), PassObstacle> {
        let unready = controller.jobs[self.leader].parts().find(|id| {
            let tried = self.parts.iter().any(|part| part.job == *id);
            !tried || !controller.jobs.get(*id).is_some_and(is_runnable)
        });
        if let Some(job) = unready {
            return Err(PassObstacle::OtherPart { job, start: None });
        }
        let Some(&last) = self.last_part(None) else {
            return Ok(());
        };
        match last.start {
            Some(start) => self.not_before = self.not_before.max(start),
            None => self.is_given_up = true,
        }
        if self.is_given_up || self.not_before > controller.now {
            Err(last.obstacle())
        } else {
            Ok(())
        }
    }

    /// Checks each part as if those before it ran. Fails with the first that is over a limit.
    fn fits_limits(&self, controller: &mut Controller, trace: &mut Trace) -> Result<(), JobId> {
        let mut accounting = controller.accounting.clone();
        for part in &self.parts {
            part.enter(controller);
            let job = &controller.jobs[part.job];
            let selection = admission::estimated(job, job.estimate.nodes);
            let limits = Limits {
                accounting: &accounting,
                ..controller.limits()
            };
            let verdict = limits
                .before_selection(job, job.spec.time_limit, trace)
                .and_then(|()| limits.after_selection(job, job.spec.time_limit, selection, trace));
            accounting.charge(&controller.config, job, selection);
            admission::record(controller, part.job, verdict).or(Err(part.job))?;
        }
        Ok(())
    }
}

impl Backfill {
    /// Takes note of the room that one part has found. Gives the limit to test it with from now on.
    pub(super) fn offer_part(
        &mut self,
        controller: &mut Controller,
        candidate: &BackfillCandidate,
        room: &Room,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Option<TimeLimit> {
        let job = &mut controller.jobs[candidate.id()];
        job.estimate.nodes = room.node_count.max(1);

        let longest = TimeLimit::Of(candidate.lengths.longest);
        let place = (self.groups).record(job, controller.now, Some(room.start), longest);
        let at_once = controller.config.scheduler.backfill.hetjob_immediate
            && self.out_of_starts(controller).is_none();
        if let Some(place) = place.filter(|_| at_once)
            && self.start_group(controller, place, trace).is_ok()
        {
            let others = self.groups.all[place]
                .parts
                .iter()
                .filter(|part| part.job != candidate.id());
            progress
                .extra_turns
                .extend(others.map(|part| turn(controller, part, TurnOutcome::Started(part.job))));
        }
        // A start that was taken back leaves the part the limit it got, but only for this turn.
        let job = &mut controller.jobs[candidate.id()];
        let limit = job.spec.time_limit;
        if job.is_pending() {
            job.spec.time_limit = candidate.visit.own_limit;
        }
        limit
    }

    /// After the last entry, gives the next group its chance. `None` if there is none left.
    pub fn start_next_group(
        &mut self,
        controller: &mut Controller,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Option<()> {
        let place = self.groups.concluded;
        if place == 0 {
            // Slurm flags a node as planned only if it has a free CPU after the last entry.
            self.planned_nodes -= controller.occupancy.full();
        }
        self.groups.all.get(place)?;
        self.groups.concluded += 1;
        let verdict = match self.out_of_starts(controller) {
            Some(cap) => Err(cap),
            None if controller.config.scheduler.backfill.hetjob_immediate => {
                let group = &mut self.groups.all[place];
                group
                    .is_ready(controller)
                    .and(Err(PassObstacle::PartFailed { job: group.leader }))
            }
            None => self.start_group(controller, place, trace),
        };
        let now = controller.now;
        for part in &self.groups.all[place].parts {
            let has_room_now = part.start.is_some_and(|start| start <= now);
            let outcome = match &verdict {
                Ok(()) => TurnOutcome::Started(part.job),
                // A part that has no room now has had its answer.
                Err(_) if !has_room_now || !controller.jobs[part.job].is_pending() => continue,
                Err(obstacle) => TurnOutcome::Waits(obstacle.clone()),
            };
            progress
                .extra_turns
                .push_back(turn(controller, part, outcome));
        }
        Some(())
    }

    fn start_group(
        &mut self,
        controller: &mut Controller,
        place: usize,
        trace: &mut Trace,
    ) -> Result<(), PassObstacle> {
        let group = &mut self.groups.all[place];
        group.is_ready(controller)?;
        if let Err(job) = group.fits_limits(controller, trace) {
            group.is_given_up = true;
            return Err(PassObstacle::PartFailed { job });
        }
        let group = group.clone();
        let mut taken = NodeSet::default();
        for (started, part) in group.parts.iter().enumerate() {
            if self
                .start_part(controller, part, group.limit, &mut taken, trace)
                .is_none()
            {
                group.parts[..started]
                    .iter()
                    .for_each(|part| controller.abort_start(part.job));
                return Err(PassObstacle::PartFailed { job: part.job });
            }
            self.owners
                .job_started(controller, &controller.jobs[part.job]);
        }
        self.started += group.parts.len() as u32;
        Ok(())
    }

    /// The part may take any node that the earlier parts have not, whatever is planned there.
    fn start_part(
        &self,
        controller: &mut Controller,
        part: &Part,
        limit: TimeLimit,
        taken: &mut NodeSet,
        trace: &mut Trace,
    ) -> Option<()> {
        let tried = TriedJob::as_it_is(&controller.jobs[part.job]);
        let usable =
            selection::usable_nodes(controller, tried, controller.now, true, trace).ok()?;
        let nodes = &(&usable.nodes & &controller.up) - taken;
        start_within(controller, tried, &nodes, Preempts::AfterKillWait, trace).ok()?;
        let job = &controller.jobs[part.job];
        *taken |= &job.allocation()?.nodes;
        if job.spec.time_min.is_some() {
            self.fit_limit(controller, part.job, limit, trace);
        }
        Some(())
    }
}

fn turn(controller: &Controller, part: &Part, outcome: TurnOutcome) -> JobTurn {
    JobTurn {
        job: part.job,
        label: controller.jobs[part.job].label(),
        partition: part.partition,
        outcome,
    }
}
