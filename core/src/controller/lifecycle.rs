//! A job's start, end and return to the queue.
//!
//! A job that loses its nodes is first *completing*. That is finished at the end of the
//! command, instant or pass that caused it, unless an epilog takes time.
//!
//! A requeued job waits for `requeue_delay`, and a victim has its `GraceTime`.

use alloc::rc::Rc;

use super::{Controller, EventKind};
use crate::model::allocation::Allocation;
use crate::model::command::QosFlag;
use crate::model::config::PreemptAction;
use crate::model::ids::JobId;
use crate::model::job::{JobPhase, JobRun, JobState, SetBy, Suspension};
use crate::model::reason::{Reason, SlurmError};
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::policy::accounts::SelectedResources;
use crate::policy::priority;

/// A job's credential must expire before the job may start again.
const CREDENTIAL_LIFE: Duration = Duration(120);

impl Controller {
    /// Starts the job in its present partition, and gives the id of the record that runs. Where
    /// that is a new one, `id` is still the rest of its array.
    pub fn launch(
        &mut self,
        id: JobId,
        time_limit: Option<TimeLimit>,
        allocation: Allocation,
    ) -> JobId {
        // The task is split off afterwards, so the rest of an array takes this limit too.
        self.jobs[id].spec.time_limit = time_limit;
        self.fill_time_limit(id);
        let id = self.split_next_task(id);
        let job = &mut self.jobs[id];
        job.times.start = Some(self.now);
        job.times.end = Some(self.now + job.spec.time_limit.unwrap_or_default().or_year());

        job.reason.set(Reason::None);
        self.occupy(id, allocation, Suspension::default(), self.now);
        self.take_nodes(id);
        self.join_gang(id);
        self.touch();
        id
    }

    pub(super) fn fill_time_limit(&mut self, id: JobId) {
        let job = &self.jobs[id];
        let partition = self.config.partition(job.partition);
        let lifted = self
            .accounting
            .has_flag(job.qos, QosFlag::PartitionTimeLimit);
        let unusable = job
            .spec
            .time_limit
            .is_none_or(|limit| limit > partition.max_time && !lifted);
        if unusable && job.spec.time_limit_set_by != SetBy::Admin {
            let job = &mut self.jobs[id];
            job.spec.time_limit = Some(partition.default_time.unwrap_or(partition.max_time));
            job.spec.time_limit_set_by = SetBy::Policy;
        }
    }

    /// Gives a job that has its times the resources of `allocation`.
    pub(super) fn occupy(
        &mut self,
        id: JobId,
        allocation: Allocation,
        suspension: Suspension,
        since: Instant,
    ) {
        let allocation = Rc::new(allocation);
        let job = &mut self.jobs[id];
        job.estimate.cpus = allocation.cpus();
        job.estimate.nodes = allocation.shares.len() as u32;
        job.history.former_tres = None;
        let run = JobRun {
            allocation: allocation.clone(),
            suspension,
            configuring: job.is_configuring(),
        };
        self.jobs.change_phase(id, |phase| phase.with_run(run));
        let job = &self.jobs[id];
        self.occupancy.add(&self.config, job, allocation.clone());
        self.accounting.job_started(&self.config, job);
        self.log_at(since, id, EventKind::Started { allocation });
        self.set_timers(id);
    }

    fn vacate(&mut self, id: JobId) {
        self.accounting
            .job_ended(&self.config, &self.jobs[id], self.now);
        self.occupancy.remove(&self.config, id);
        if let Some(held) = self.jobs[id].allocation().cloned() {
            self.nodes_left(&held.nodes);
        }
    }

    /// Leaves a started job only those of its nodes that are in `kept`.
    pub(super) fn shrink(&mut self, id: JobId, kept: &NodeSet) {
        let mut allocation = self.jobs[id]
            .allocation()
            .map(Rc::as_ref)
            .cloned()
            .unwrap_or_default();
        allocation.nodes &= kept;
        allocation.shares.keep_on(kept);
        self.vacate(id);
        self.occupy(id, allocation, self.jobs[id].suspension(), self.now);
        if self.jobs[id].state() == JobState::Suspended {
            self.occupancy
                .suspend(id, self.jobs[id].priority.value == 0);
        }
        if self.jobs[id].priority.value != 0 {
            self.join_gang(id);
        }
    }

    /// Changes a started job's limit, and with it its end and what it is charged.
    pub fn set_running_time_limit(&mut self, id: JobId, limit: TimeLimit) {
        let job = &mut self.jobs[id];
        let old = job.spec.time_limit.replace(limit).unwrap_or_default();
        let end = match limit {
            TimeLimit::Of(limit) => job.times.end.unwrap_or(self.now) - old.or_year() + limit,
            TimeLimit::Unlimited => self.now + Duration::YEAR,
        };
        if job.preemption.preempted_at.is_none() {
            job.times.end = Some(end.max(self.now));
        }
        self.accounting.time_limit_changed(job);
        self.set_timers(id);
    }

    /// Ends an unfinished job, as one record.
    pub(super) fn end(&mut self, id: JobId, state: JobState) {
        let job = &mut self.jobs[id];
        // One that is still completing keeps the times of its last run.
        if job.is_pending() && !job.completing {
            (job.times.start, job.times.end) = (Some(self.now), Some(self.now));
        }
        if let Some(array) = job.array.as_ref().map(|part| part.id) {
            self.jobs.array_mut(array).failed |= state != JobState::Completed;
        }
        self.leave(id, |phase| phase.ended(state));
        self.log(id, EventKind::Ended(state));
    }

    /// Puts a job that has started or ended back in the queue.
    pub(super) fn send_back(&mut self, id: JobId) {
        if self.jobs[id].state().is_finished() {
            self.keep_former_tres(id);
        }
        self.leave(id, JobPhase::requeued);
        self.jobs[id].history.restarts += 1;

        self.begin_completing(id);
        self.log(id, EventKind::Requeued);
    }

    /// Slurm forgets what a job was given only as its nodes report that it has left them.
    pub(super) fn keep_former_tres(&mut self, id: JobId) {
        let (job, resources) = (&self.jobs[id], &self.accounting.resources);
        let amounts = |held| resources.of_job(&self.config, job, SelectedResources::of(held));
        let former = job.allocation().map(|held| amounts(held).into());
        self.jobs[id].history.former_tres = former;
    }

    fn leave(&mut self, id: JobId, change: impl FnOnce(JobPhase) -> JobPhase) {
        let job = &mut self.jobs[id];
        let is_suspended = job.state() == JobState::Suspended;
        if let Some(JobRun {
            allocation,
            suspension,
            ..
        }) = job.phase.run_mut()
        {
            let suspended = suspension.changed.filter(|_| is_suspended);
            job.times.end = suspended.or(Some(self.now));
            suspension.total += self.now - suspended.unwrap_or(self.now);
            let held = allocation.clone();
            self.begin_epilogs(id, &held.nodes);
            self.vacate(id);
            self.begin_completing(id);
            self.nodes_freed = true;
        }
        self.jobs.change_phase(id, change);
        self.set_timers(id);
        self.replace_reserved_nodes(id, None);
        self.touch();
    }

    fn begin_completing(&mut self, id: JobId) {
        if !core::mem::replace(&mut self.jobs[id].completing, true) {
            self.completing_jobs.push(id);
        }
    }

    /// Requeues one record, as `scontrol` and preemption do.
    pub(super) fn requeue(&mut self, id: JobId) -> Result<(), SlurmError> {
        let has_left = self.jobs[id].state().is_finished() && !self.jobs[id].completing;
        match &self.jobs[id] {
            job if !job.spec.may_requeue => return Err(SlurmError::Disabled),
            job if job.is_pending() => return Err(SlurmError::JobPending),
            _ => self.send_back(id),
        }
        let job = &mut self.jobs[id];
        if job.spec.time_limit_set_by == SetBy::Policy {
            (job.spec.time_limit, job.spec.time_limit_set_by) = (None, SetBy::User);
        }
        // Slurm counts it as a new submission, on top of its own place in the queue.
        self.reapply_limits(id, 2);
        if has_left {
            self.finish_completing(id);
        }
        Ok(())
    }

    /// Gives a pending job the time limit that its accounting limits now imply, or else a reason.
    /// Against limits on submissions it counts so many times.
    pub(super) fn reapply_limits(&mut self, id: JobId, count: u32) {
        match self.limits().at_review(&self.jobs[id], count) {
            Ok(None)
                if self.jobs[id].spec.time_limit_set_by == SetBy::Policy
                    && self.config.accounting.enforce_limits =>
            {
                (
                    self.jobs[id].spec.time_limit,
                    self.jobs[id].spec.time_limit_set_by,
                ) = (None, SetBy::User);
            }
            Ok(None) => {}
            Ok(limit) => {
                (
                    self.jobs[id].spec.time_limit,
                    self.jobs[id].spec.time_limit_set_by,
                ) = (limit, SetBy::Policy)
            }
            Err(breach) => self.jobs[id].reason.set_under_detail(breach.reason),
        }
    }

    /// Ends or requeues a victim with all its parts, or starts its grace time. One that is to be
    /// suspended is only marked: the start of the job that displaces it suspends it.
    pub fn preempt(&mut self, victim: JobId, by: JobId, action: PreemptAction, grace: Duration) {
        let suspends = action == PreemptAction::Suspend && self.config.preemption.mode.gang;
        let mut due = !suspends;
        for id in self.jobs[victim].parts() {
            let job = &mut self.jobs[id];
            if job.preemption.preempted_at.is_some() && !suspends {
                due &= job.times.end <= Some(self.now);
                continue;
            }
            job.preemption.preempted_at = Some(self.now);
            if !suspends {
                job.times.end = job.times.end.min(Some(self.now + grace));
                job.preemption.in_grace |= grace > Duration::ZERO;
                due &= grace == Duration::ZERO;
            }
            self.log(id, EventKind::Preempted { by });
            self.set_timers(id);
        }
        if due {
            self.evict(victim, action);
        }
    }

    /// A job that cannot be requeued is ended instead.
    pub(super) fn evict(&mut self, victim: JobId, action: PreemptAction) {
        let job = &self.jobs[victim];
        let follower = job.is_follower();
        let parts = job.parts().filter(|id| !follower || *id == victim);
        let requeued = action == PreemptAction::Requeue
            && !follower
            && parts
                .clone()
                .filter(|id| self.requeue(*id).is_err())
                .count()
                == 0;
        for id in parts.filter(|_| !requeued) {
            match self.jobs[id].state() {
                JobState::Pending => self.end(id, JobState::Cancelled),
                state if state.holds_nodes() => self.end(id, JobState::Preempted),
                _ => {}
            }
        }
    }

    /// Takes back the start of one part of a heterogeneous job.
    pub fn abort_start(&mut self, id: JobId) {
        self.leave(id, JobPhase::requeued);
        let job = &mut self.jobs[id];
        (job.times.eligible, job.times.delayed) =
            (Some(self.now + CREDENTIAL_LIFE + Duration(1)), true);
        // Slurm loses these two flags on the way.
        let request = Rc::make_mut(&mut job.request);
        (request.max_nodes_implied, request.one_task_per_sharing) = (false, false);
        self.log(id, EventKind::Requeued);
    }

    /// Lets the pass's victims finish completing.
    pub fn finish_pass(&mut self) {
        self.finish_all_completing();
        self.touch();
    }

    pub(super) fn finish_all_completing(&mut self) {
        while !self.completing_jobs.is_empty() {
            for id in core::mem::take(&mut self.completing_jobs) {
                self.finish_completing(id);
            }
            self.free_completed_nodes();
            self.touch();
        }
    }

    pub(super) fn finish_completing(&mut self, id: JobId) {
        if self.jobs.epilogs.of(id).is_empty() && core::mem::take(&mut self.jobs[id].completing) {
            self.jobs[id].times.completed = Some(self.now);
            self.leave_gang(id);
            if self.jobs[id].is_pending() {
                self.start_afresh(id);
            }
        }
    }

    fn start_afresh(&mut self, id: JobId) {
        let (job, now) = (&mut self.jobs[id], self.now);
        job.while_pending(|pending| pending.last_run = None);
        (job.times.start, job.times.end, job.times.accruing_since) = (None, None, None);
        (job.preemption.preempted_at, job.estimate.cpus) = (None, 0);
        if core::mem::take(&mut job.reservation_magnetic) {
            job.reservation = None;
        }
        let delay = self.config.jobs.requeue_delay.unwrap_or(CREDENTIAL_LIFE);
        if job.times.eligible <= Some(now) {
            let begin = (!job.spec.options.expedite).then(|| now + delay + Duration(1));
            (job.times.eligible, job.times.delayed) = (begin, begin.is_some());
        }
        // Accounting tells a job's runs apart by their submission times.
        job.times.submitted = now + Duration((job.times.submitted == now).into());
        if job.priority.value != 0 && self.config.rules.requeue_renews_priority {
            self.prioritise(id);
        }
    }

    pub(super) fn prioritise(&mut self, id: JobId) {
        if !self.jobs[id].state().is_finished() {
            priority::assign(
                &mut self.accounting,
                &self.config,
                &mut self.jobs[id],
                self.now,
            );
        }
    }
}
