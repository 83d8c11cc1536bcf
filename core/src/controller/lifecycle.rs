//! A job's start, end and return to the queue.
//!
//! A job that loses its nodes is first *completing*. `settle` finishes that, at the end of the
//! command, instant or pass that caused it.

use alloc::rc::Rc;

use super::{Controller, EventKind};
use crate::model::allocation::Allocation;
use crate::model::command::QosFlag;
use crate::model::config::PreemptAction;
use crate::model::ids::JobId;
use crate::model::job::{JobState, SetBy, Suspension};
use crate::model::reason::{Reason, SlurmError};
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::model::trace::Trace;
use crate::policy::accounts::Selection;
use crate::policy::priority;

/// A job's credential must expire before the job may start again.
const CREDENTIAL_LIFE: Duration = Duration(120);

impl Controller {
    /// Starts the job in its present partition, and gives the id of the record that runs. Where
    /// that is a new one, `id` is still the rest of its array.
    pub fn launch(&mut self, id: JobId, allocation: Allocation) -> JobId {
        self.fill_time_limit(id);
        let id = self.split_next_task(id);
        let job = &mut self.jobs[id];
        job.start = Some(self.now);
        job.end = Some(self.now + job.time_limit.unwrap_or_default().or_year());
        job.planned_nodes = None;
        job.reservation_hold = false;
        job.set_reason(Reason::None);
        self.occupy(id, allocation, JobState::Running, self.now);
        self.replace_reserved_nodes(id);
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
            .time_limit
            .is_none_or(|limit| limit > partition.max_time && !lifted);
        if unusable && job.time_limit_set_by != SetBy::Admin {
            let job = &mut self.jobs[id];
            job.time_limit = Some(partition.default_time.unwrap_or(partition.max_time));
            job.time_limit_set_by = SetBy::Policy;
        }
    }

    /// Gives a job that has its times the resources of `allocation`.
    pub(super) fn occupy(
        &mut self,
        id: JobId,
        allocation: Allocation,
        state: JobState,
        since: Instant,
    ) {
        let allocation = Rc::new(allocation);
        let job = &mut self.jobs[id];
        job.cpu_estimate = allocation.cpus();
        job.node_estimate = allocation.shares.len() as u32;
        (job.allocation, job.former_tres) = (Some(allocation.clone()), None);
        self.jobs.set_state(id, state);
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
    }

    /// Leaves a started job only those of its nodes that are in `kept`.
    pub(super) fn shrink(&mut self, id: JobId, kept: &NodeSet) {
        let mut allocation = self.jobs[id]
            .allocation
            .as_deref()
            .cloned()
            .unwrap_or_default();
        allocation.nodes &= kept;
        allocation.shares.keep_on(kept);
        self.vacate(id);
        self.occupy(id, allocation, self.jobs[id].state, self.now);
        if self.jobs[id].state == JobState::Suspended {
            self.occupancy.suspend(id, self.jobs[id].priority == 0);
        }
        self.refresh_gangs();
    }

    /// Changes a started job's limit, and with it its end and what it is charged.
    pub fn set_running_time_limit(&mut self, id: JobId, limit: TimeLimit) {
        let job = &mut self.jobs[id];
        let old = job.time_limit.replace(limit).unwrap_or_default();
        let end = match limit {
            TimeLimit::Of(limit) => job.end.unwrap_or(self.now) - old.or_year() + limit,
            TimeLimit::Unlimited => self.now + Duration::YEAR,
        };
        if job.preempted_at.is_none() {
            job.end = Some(end.max(self.now));
        }
        self.accounting.time_limit_changed(job);
        self.set_timers(id);
    }

    /// Ends an unfinished job, as one record.
    pub(super) fn end(&mut self, id: JobId, state: JobState) {
        let job = &mut self.jobs[id];
        if job.is_pending() {
            (job.start, job.end) = (Some(self.now), Some(self.now));
        }
        if let Some(array) = job.array.as_ref().map(|part| part.id) {
            self.jobs.array_mut(array).failed |= state != JobState::Completed;
        }
        self.leave(id, state);
        self.log(id, EventKind::Ended(state));
    }

    /// Puts a job that has started or ended back in the queue.
    pub(super) fn send_back(&mut self, id: JobId) {
        let job = &self.jobs[id];
        if let Some(held) = job.allocation.as_ref().filter(|_| job.state.is_finished()) {
            let amounts = self
                .accounting
                .resources
                .of_job(&self.config, job, Selection::of(held));
            self.jobs[id].former_tres = Some(amounts.into());
        }
        self.leave(id, JobState::Pending);
        self.jobs[id].restarts += 1;
        self.jobs[id].cancelled_by = None;
        self.begin_completing(id);
        self.log(id, EventKind::Requeued);
    }

    fn leave(&mut self, id: JobId, state: JobState) {
        let job = &mut self.jobs[id];
        if job.state.holds_nodes() {
            let suspension = &mut job.suspension;
            let suspended = suspension
                .changed
                .filter(|_| job.state == JobState::Suspended);
            job.end = suspended.or(Some(self.now));
            suspension.total += self.now - suspended.unwrap_or(self.now);
            if let Some(held) = &job.allocation {
                self.completing |= &held.nodes;
            }
            self.vacate(id);
            self.begin_completing(id);
            self.pass_wanted = true;
        }
        self.jobs.set_state(id, state);
        self.set_timers(id);
        self.replace_reserved_nodes(id);
        self.touch();
    }

    fn begin_completing(&mut self, id: JobId) {
        if !core::mem::replace(&mut self.jobs[id].completing, true) {
            self.unsettled.push(id);
        }
    }

    /// Requeues one record, as `scontrol` and preemption do.
    pub(super) fn requeue(&mut self, id: JobId) -> Result<(), SlurmError> {
        let has_left = self.jobs[id].state.is_finished() && !self.jobs[id].completing;
        match &self.jobs[id] {
            job if !job.may_requeue => return Err(SlurmError::Disabled),
            job if job.is_pending() => return Err(SlurmError::JobPending),
            _ => self.send_back(id),
        }
        let job = &mut self.jobs[id];
        if job.time_limit_set_by == SetBy::Policy {
            (job.time_limit, job.time_limit_set_by) = (None, SetBy::User);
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
        match self
            .limits()
            .at_submission(&self.jobs[id], count, &mut Trace::off())
        {
            Ok(None)
                if self.jobs[id].time_limit_set_by == SetBy::Policy
                    && self.config.accounting.enforce_limits =>
            {
                (self.jobs[id].time_limit, self.jobs[id].time_limit_set_by) = (None, SetBy::User);
            }
            Ok(None) => {}
            Ok(limit) => {
                (self.jobs[id].time_limit, self.jobs[id].time_limit_set_by) = (limit, SetBy::Policy)
            }
            Err(breach) => self.jobs[id].reason = breach.reason,
        }
    }

    /// Ends or requeues a victim with all its parts, or starts its grace time. One that is to be
    /// suspended is only marked: the start of the job that displaces it suspends it.
    pub fn preempt(&mut self, victim: JobId, by: JobId, action: PreemptAction, grace: Duration) {
        let suspends = action == PreemptAction::Suspend && self.config.preemption.mode.gang;
        let mut due = !suspends;
        for id in self.jobs[victim].parts() {
            let job = &mut self.jobs[id];
            if job.preempted_at.is_some() && !suspends {
                due &= job.end <= Some(self.now);
                continue;
            }
            job.preempted_at = Some(self.now);
            if !suspends {
                job.end = job.end.min(Some(self.now + grace));
                job.in_grace |= grace > Duration::ZERO;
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
            match self.jobs[id].state {
                JobState::Pending => self.end(id, JobState::Cancelled),
                state if state.holds_nodes() => self.end(id, JobState::Preempted),
                _ => {}
            }
        }
    }

    /// Takes back the start of one part of a heterogeneous job.
    pub fn abort_start(&mut self, id: JobId) {
        self.leave(id, JobState::Pending);
        let job = &mut self.jobs[id];
        (job.eligible, job.delayed) = (Some(self.now + CREDENTIAL_LIFE + Duration(1)), true);
        // Slurm loses these two flags on the way.
        let request = Rc::make_mut(&mut job.request);
        (request.max_nodes_implied, request.one_task_per_sharing) = (false, false);
        self.log(id, EventKind::Requeued);
    }

    /// Lets the pass's victims finish completing.
    pub fn finish_pass(&mut self) {
        self.settle();
        self.touch();
    }

    pub(super) fn settle(&mut self) {
        while !self.unsettled.is_empty() {
            for id in core::mem::take(&mut self.unsettled) {
                self.finish_completing(id);
            }
            self.completing.clear();
            self.touch();
        }
    }

    pub(super) fn finish_completing(&mut self, id: JobId) {
        if core::mem::take(&mut self.jobs[id].completing) {
            self.leave_gang(id);
            if self.jobs[id].is_pending() {
                self.start_afresh(id);
            }
        }
    }

    fn start_afresh(&mut self, id: JobId) {
        let (job, now) = (&mut self.jobs[id], self.now);
        (job.start, job.end, job.preempted_at, job.allocation) = (None, None, None, None);
        (job.cpu_estimate, job.suspension, job.accruing_since) = (0, Suspension::default(), None);
        if core::mem::take(&mut job.reservation_magnetic) {
            job.reservation = None;
        }
        let delay = self.config.jobs.requeue_delay.unwrap_or(CREDENTIAL_LIFE);
        if job.eligible <= Some(now) {
            (job.eligible, job.delayed) = (Some(now + delay + Duration(1)), true);
        }
        // Accounting tells a job's runs apart by their submission times.
        job.submitted = now + Duration((job.submitted == now).into());
        if job.priority != 0 {
            self.prioritise(id);
        }
    }

    pub(super) fn prioritise(&mut self, id: JobId) {
        if !self.jobs[id].state.is_finished() {
            priority::assign(
                &mut self.accounting,
                &self.config,
                &mut self.jobs[id],
                self.now,
            );
        }
    }
}
