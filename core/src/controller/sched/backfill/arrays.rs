//! "Arrays" in `docs/rules/backfill.md`: for how long an array's tasks take turns on one entry.
//!
//! Acts on `bf_max_job_array_resv`, and on the throttle of `--array`.

use alloc::collections::{BTreeMap, BTreeSet};

use super::candidate::{EarlierTasks, Visit, show_start};
use crate::controller::Controller;
use crate::controller::sched::turn::TurnOutcome;
use crate::model::ids::JobId;
use crate::model::job::Array;
use crate::model::obstacle::pass::{Cap, PassObstacle};

#[derive(Clone, Debug, Default)]
pub struct ArrayTurns {
    /// The array that last got a plan, and its plans since another did.
    streak: Option<(JobId, u32)>,
    /// How many of each array's tasks have preempted in this pass.
    preemptors: BTreeMap<JobId, u32>,
    /// The arrays of which this pass has started a task.
    begun: BTreeSet<JobId>,
}

impl ArrayTurns {
    /// The array's other entries then stand for the task that started.
    pub fn has_begun(&self, id: JobId) -> bool {
        self.begun.contains(&id)
    }

    /// Turns an array's entry away if too many of its tasks wait for their victims.
    pub fn admit(&self, controller: &Controller, id: JobId) -> Result<(), PassObstacle> {
        let Some(array) = controller.jobs.array(id) else {
            return Ok(());
        };
        let most = controller.config.scheduler.backfill.max_job_array_resv;
        match self.preemptors(id) {
            tasks if tasks >= most => Err(Cap::ArrayPlans.at(most)),
            tasks if fill_throttle(array, tasks) => Err(PassObstacle::TaskAhead { by: id }),
            _ => Ok(()),
        }
    }

    /// Takes in one task's turn, and says whether the next task has one.
    pub fn end_turn(
        &mut self,
        controller: &mut Controller,
        visit: &mut Visit,
        outcome: &TurnOutcome,
        has_preempted: bool,
        pass_goes_on: bool,
    ) -> bool {
        let (id, tasks) = (visit.entry.job, &mut visit.tasks);
        if controller.jobs.array(id).is_none() {
            return false;
        }
        let repeats = match *outcome {
            TurnOutcome::Started(task) if task != id && pass_goes_on => {
                self.begun.insert(id);
                // The start has left the rest the limit that the task was tested with.
                controller.jobs[id].spec.time_limit = visit.own_limit;
                true
            }
            TurnOutcome::Planned { .. } => {
                let streak = self.count_plan(controller, id, tasks);
                self.may_plan_more(controller, id, streak)
            }
            _ => false,
        };
        if has_preempted {
            *self.preemptors.entry(id).or_default() += 1;
            tasks.preempted_at = Some(controller.now);
        }
        if tasks.preempted_at.is_some() {
            // The wait for the victims stays with the tasks that are still pending.
            if let TurnOutcome::Started(task) = *outcome {
                controller.jobs[task].preemption.preempting_since = None;
            }
            let rest = &mut controller.jobs[id];
            rest.preemption.preempting_since = tasks.preempted_at.filter(|_| rest.is_pending());
        }
        if !repeats && tasks.start.is_some() && controller.jobs[id].is_pending() {
            show_start(controller, id, tasks.start);
        }
        repeats
    }

    /// Gives the streak, with this plan.
    fn count_plan(&mut self, controller: &Controller, id: JobId, tasks: &mut EarlierTasks) -> u32 {
        let shown = controller.jobs[id].times.start;
        let before = self.streak.filter(|(array, _)| *array == id);
        let streak = before.map_or(1, |(_, plans)| plans + 1);
        self.streak = Some((id, streak));
        tasks.plans += 1;
        tasks.start = match before {
            None => shown,
            Some(_) => tasks.start.zip(shown).map(|(first, next)| first.min(next)),
        };
        streak
    }

    fn may_plan_more(&self, controller: &Controller, id: JobId, streak: u32) -> bool {
        let most = controller.config.scheduler.backfill.max_job_array_resv;
        let about_to_start = streak.max(self.preemptors(id));
        streak < most.min(controller.jobs[id].weight())
            && (controller.jobs.array(id))
                .is_some_and(|array| !fill_throttle(array, about_to_start))
    }

    fn preemptors(&self, id: JobId) -> u32 {
        self.preemptors.get(&id).copied().unwrap_or(0)
    }
}

/// Whether so many tasks do, with those that have started.
fn fill_throttle(array: &Array, tasks: u32) -> bool {
    (array.throttle).is_some_and(|most| array.started.saturating_add(tasks) >= most)
}
