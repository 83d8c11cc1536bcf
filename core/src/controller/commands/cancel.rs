//! `scancel`.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::targets::{self, TargetJobs, TargetResult};
use crate::controller::Controller;
use crate::controller::arrays::drop_tasks;
use crate::model::command::{Cancellation, JobTarget};
use crate::model::ids::{JobId, UserId};
use crate::model::job::{Job, JobPhase, JobState, NO_TASK};
use crate::model::reason::SlurmError;

impl Controller {
    /// Gives the lines of errors. A job that is unknown or over is none.
    pub(super) fn cancel(&mut self, user: UserId, cancellation: &Cancellation) -> Vec<String> {
        let mut targets = cancellation.jobs.clone();
        if targets.is_empty() {
            let chosen = self
                .jobs
                .unfinished()
                .filter(|job| self.passes_filters(job, cancellation));
            let unled = |job: &&Job| {
                job.het.is_none_or(|het| {
                    het.offset == 0 || !self.passes_filters(&self.jobs[het.leader], cancellation)
                })
            };
            targets.extend(chosen.filter(unled).map(targets::of_record));
        }
        let mut lines = Vec::new();
        for target in &targets {
            if let Err(error) = self.cancel_target(user, target, cancellation) {
                lines.push(format!(
                    "scancel: error: Kill job error on job id {}: {error}",
                    targets::name(target)
                ));
            }
        }
        lines
    }

    fn cancel_target(
        &mut self,
        user: UserId,
        target: &JobTarget,
        filters: &Cancellation,
    ) -> TargetResult {
        let (Ok(TargetJobs::Whole(mut ids))
        | Ok(TargetJobs::Tasks {
            records: mut ids, ..
        })) = self.records(target)
        else {
            return Ok(());
        };
        if let [id] = ids[..] {
            let job = &self.jobs[id];
            match job.het {
                Some(het) if het.offset == 0 => ids = job.parts().collect(),
                Some(_) if job.is_pending() => return Err(SlurmError::NotWholeHetJob),
                _ => {}
            }
        }
        if ids
            .iter()
            .any(|id| !self.may_control(user, &self.jobs[*id]))
        {
            return Err(SlurmError::AccessDenied);
        }
        ids.retain(|id| {
            !self.jobs[*id].state().is_finished() && self.passes_filters(&self.jobs[*id], filters)
        });
        for id in ids {
            if !self.cancel_waiting_tasks(id, target) {
                self.end(id, JobState::Cancelled);
                if let JobPhase::Ended(ended) = &mut self.jobs[id].phase {
                    ended.cancelled_by = Some(user);
                }
            }
        }
        Ok(())
    }

    /// Tasks without a record leave none behind. Tells whether other tasks of the record go on.
    fn cancel_waiting_tasks(&mut self, id: JobId, target: &JobTarget) -> bool {
        let Some((array, tasks)) =
            targets::picked_tasks(target).filter(|_| self.jobs[id].array_rest().is_some())
        else {
            return false;
        };
        drop_tasks(&mut self.jobs[id], tasks);
        self.jobs.array_mut(array).failed = true;
        self.jobs[id]
            .array_rest()
            .is_some_and(|rest| !rest.contains(&NO_TASK))
    }

    fn passes_filters(&self, job: &Job, filters: &Cancellation) -> bool {
        let is = |filter: &Option<String>, value: Option<&str>| {
            filter.is_none() || filter.as_deref() == value
        };
        let reservation = job.reservation.and_then(|id| self.reservations.get(id));
        let held = job.allocation().map(|held| &held.nodes);
        filters.user.is_none_or(|user| user == job.user)
            && is(&filters.account, job.spec.account.as_deref())
            && is(&filters.name, Some(&job.spec.name))
            && is(&filters.partition, Some(&job.partition_names(&self.config)))
            && is(
                &filters.qos,
                job.qos.map(|qos| &*self.accounting.qos(qos).name),
            )
            && is(
                &filters.reservation,
                reservation.map(|reservation| &*reservation.name),
            )
            && filters
                .state
                .is_none_or(|state| state == job.state().to_string())
            && filters
                .nodes
                .as_ref()
                .is_none_or(|nodes| held.is_some_and(|held| held.overlaps(nodes)))
    }
}
