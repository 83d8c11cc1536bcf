//! What the plans on the map mean for one job: whether they clash with it, and notes that say so.

use alloc::vec::Vec;

use super::{Backfill, footprint};
use crate::controller::Controller;
use crate::controller::sched::turn::blocked;
use crate::model::arrange::Arrange;
use crate::model::ids::JobId;
use crate::model::job::Job;
use crate::model::obstacle::pass::PassObstacle;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant};
use crate::model::trace::{Note, Trace};

impl Backfill {
    pub(super) fn clashes(
        &self,
        job: &Job,
        footprint: &NodeSet,
        start: Instant,
        length: Duration,
    ) -> bool {
        self.map.clashes(
            footprint,
            self.map.round_down(start),
            self.map.round_end(start + length),
            job.into(),
        )
    }

    /// Notes, for each of `nodes`, the first promise that keeps it from a job in `start..=end`.
    pub(super) fn note_promises(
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
                    &footprint(controller, job, allocation.nodes.clone()),
                    PassObstacle::HeldWhole { job: id, until },
                );
            }
        }
        let mut plans: Vec<_> = controller.passes.plans().iter().collect();
        plans.arrange_by_key(|plan| plan.start);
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

pub fn note_wait(controller: &Controller, id: JobId, start: Instant, trace: &mut Trace) {
    if start > controller.now && controller.jobs[id].is_pending() {
        blocked(trace, PassObstacle::NoRoomUntil { start });
    }
}
