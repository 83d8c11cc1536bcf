//! `scontrol update JobId=…`. Its fields are applied one after another, and those before an error
//! stay applied.

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::targets::{Reply, TargetJobs, TargetResult};
use crate::controller::Controller;
use crate::controller::partitions::Violation;
use crate::model::command::{JobTarget, JobUpdate};
use crate::model::ids::{JobId, UserId};
use crate::model::job::{Job, JobState, SetBy};
use crate::model::reason::{Reason, SlurmError};
use crate::model::time::{Duration, TimeLimit};
use crate::model::trace::Trace;
use crate::policy::limits;

/// The priority that asks for a release, or for the priority to be worked out again.
pub const RELEASE: u32 = u32::MAX;

const THROTTLE_OF_TASK: SlurmError = SlurmError::Other(
    "Requested operation not supported on this system (Update of ArrayTaskThrottle is only allowed on ArrayJobId)",
);

/// One update of one record.
#[derive(Clone, Copy)]
pub struct JobUpdateInProgress<'a> {
    pub id: JobId,
    pub update: &'a JobUpdate,
    pub by: UserId,
    pub by_operator: bool,
}

impl JobUpdateInProgress<'_> {
    fn set_by(self) -> SetBy {
        if self.by_operator {
            SetBy::Admin
        } else {
            SetBy::User
        }
    }
}

impl From<Violation> for SlurmError {
    fn from(violation: Violation) -> Self {
        violation.error
    }
}

pub fn require(condition: bool, error: SlurmError) -> TargetResult {
    if condition { Ok(()) } else { Err(error) }
}

impl Controller {
    /// Gives the lines of errors.
    pub(super) fn update_jobs(&mut self, user: UserId, update: &JobUpdate) -> Vec<String> {
        let targets = self.resolve_names(&update.jobs);
        if let Some(complaint) = self.look_up_first(&targets, update) {
            return alloc::vec![alloc::format!("scontrol: error: {complaint}")];
        }
        let update = |target| {
            self.update_target(user, target, update)
                .lines(target, false, self.config.rules)
        };
        targets.iter().flat_map(update).collect()
    }

    pub(super) fn update_target(
        &mut self,
        by: UserId,
        target: &JobTarget,
        update: &JobUpdate,
    ) -> Reply {
        self.single_out(target);
        let by_operator = self.accounting.is_operator(by);
        let whole_array = super::targets::picked_tasks(target).is_none();
        let names_array = matches!(self.records(target), Ok(TargetJobs::Tasks { .. }));
        self.for_records(target, |controller, id| {
            let job = &controller.jobs[id];
            require(controller.may_control(by, job), SlurmError::InvalidUser)?;
            if let Some(throttle) = update.options.array_throttle {
                let refusal = if whole_array {
                    SlurmError::NotSupported
                } else {
                    THROTTLE_OF_TASK
                };
                let array = job
                    .array
                    .as_ref()
                    .map(|part| part.id)
                    .filter(|_| whole_array && names_array);
                controller.jobs.array_mut(array.ok_or(refusal)?).throttle =
                    Some(throttle).filter(|limit| *limit > 0);
                if controller.jobs[id].state().is_finished() && array == Some(id) {
                    return Ok(());
                }
            }
            let outcome = controller.update_job(JobUpdateInProgress {
                id,
                update,
                by,
                by_operator,
            });
            if controller.jobs[id].priority.value != 0 && controller.config.priority.multifactor {
                controller.prioritise(id);
            }
            (controller.pass_wanted, controller.clock.hurried) = (true, true);
            outcome
        })
    }

    fn update_job(&mut self, edit: JobUpdateInProgress) -> TargetResult {
        require(
            !self.jobs[edit.id].state().is_finished(),
            SlurmError::JobFinished,
        )?;
        let amended = self.filter_update(edit.id, edit.update, edit.by);
        let amended = amended.map_err(|run| run.error())?;
        let edit = JobUpdateInProgress {
            update: amended.as_ref().unwrap_or(edit.update),
            ..edit
        };
        let old_qos = self.jobs[edit.id].qos;
        self.update_membership(edit)?;
        self.update_size(edit)?;
        let new_qos = self.jobs[edit.id].qos.filter(|qos| Some(*qos) != old_qos);
        let resets_limit = new_qos.filter(|_| self.config.rules.new_qos_resets_time_limit);
        self.update_time_limit(edit, resets_limit.map(|qos| self.accounting.max_wall(qos)))?;
        self.update_end(edit)?;
        self.update_priority(edit)?;
        self.update_nice(edit)?;
        self.update_needs(edit)?;
        self.update_start(edit)?;
        let job = &mut self.jobs[edit.id];
        let options = &edit.update.options;
        job.spec.may_requeue = options.requeue.unwrap_or(job.spec.may_requeue);
        job.spec.name = options
            .name
            .as_deref()
            .map_or(job.spec.name.clone(), Rc::from);
        Rc::make_mut(&mut job.spec.options).overlay(options);
        self.recheck(edit.id)
    }

    /// Clears the job's reason, unless its partition now objects to it.
    fn recheck(&mut self, id: JobId) -> TargetResult {
        let objection = self.partition_limits(id, false, &mut Trace::off());
        let (reason, answer) = match objection {
            None => (Reason::None, Ok(())),
            Some(
                Reason::PartitionTimeLimit | Reason::PartitionNodeLimit | Reason::PartitionDown,
            ) => return Ok(()),
            Some(reason @ Reason::QOSUsageThreshold) => (reason, Err(SlurmError::UsageThreshold)),
            Some(reason) => (reason, Err(SlurmError::PartitionConfiguration)),
        };
        let job = &mut self.jobs[id];
        if !matches!(
            *job.reason,
            Reason::JobHeldAdmin | Reason::JobHeldUser | Reason::ReservationDeleted
        ) {
            job.reason.set(reason);
        }
        answer
    }

    /// Its partitions, account, QOS and reservation, which are checked together.
    fn update_membership(&mut self, edit: JobUpdateInProgress) -> TargetResult {
        let (old, options) = (&self.jobs[edit.id], &edit.update.options);
        let mut job = old.clone();
        Rc::make_mut(&mut job.spec.options).overlay(options);
        if !options.partitions.is_empty()
            && options.partitions.join(",") != old.partition_names(&self.config)
        {
            require(job.is_pending(), SlurmError::JobNotPending)?;
            self.choose_partitions(&mut job)?;

            job.priority.by_partition.clear();
        }
        if options.account.is_some() || job.spec.partitions != old.spec.partitions {
            require(job.is_pending(), SlurmError::JobNotPending)?;
            self.choose_account(
                &mut job,
                options.account.as_deref().or(old.spec.account.as_deref()),
            )?;
        }
        if options.qos.is_some() {
            self.choose_qos(&mut job, options.qos.as_deref(), edit.by_operator)?;
        }
        let moved = |a: &Job, b: &Job| {
            (&a.spec.partitions, a.spec.association, a.qos)
                != (&b.spec.partitions, b.spec.association, b.qos)
        };
        let (moved, new_qos, new_account) = (
            moved(&job, old),
            job.qos != old.qos,
            job.spec.association != old.spec.association,
        );
        require(!moved || job.is_pending(), SlurmError::JobNotPending)?;
        if moved && !edit.by_operator && self.config.accounting.enforce_limits {
            let within = |job| self.limits().at_update(job, &mut Trace::off()).is_ok();
            require(within(&job) || !within(old), SlurmError::AccountingPolicy)?;
            self.check_partitions(&mut job.clone(), edit.by, job.reservation.is_some())?;
        }
        if let Some(names) = &options.reservation {
            require(
                job.state() != JobState::Suspended,
                SlurmError::JobNotPendingNorRunning,
            )?;
            self.join_reservations(&mut job, names, &mut Trace::off())?;
            let needed = self.config.partition(job.partition).requires_reservation;
            require(
                job.reservation.is_some() || !needed,
                SlurmError::AccessDenied,
            )?;
        }
        job.spec.waived.qos = if new_qos {
            edit.by_operator
        } else {
            job.spec.waived.qos
        };
        if (new_qos && job.reason == Reason::InvalidQOS)
            || (new_account && job.reason == Reason::InvalidAccount)
        {
            job.reason.set(Reason::None);
        }
        let released = options.reservation.is_some() && job.reason == Reason::ReservationInvalid;
        job.spec.options = self.jobs[edit.id].spec.options.clone();
        self.jobs[edit.id] = job;
        if moved {
            limits::stop_accruing(&self.config, &mut self.jobs[edit.id]);
            if self.config.rules.update_reapplies_limits {
                self.reapply_limits(edit.id, 0);
            }
        }
        if released {
            self.release(edit.id);
        }
        Ok(())
    }

    /// `implied` is the limit if the update gives none.
    fn update_time_limit(
        &mut self,
        edit: JobUpdateInProgress,
        implied: Option<TimeLimit>,
    ) -> TargetResult {
        let (job, options) = (&self.jobs[edit.id], &edit.update.options);
        let partition = self.config.partition(job.partition);
        let present = job.spec.time_limit.unwrap_or(partition.max_time).finite();
        let changed = present
            .zip(edit.update.time_limit_change)
            .map(|(limit, change)| limit + change);
        require(
            changed.is_none_or(|limit| limit >= Duration::ZERO),
            SlurmError::InvalidTime,
        )?;
        let time_min = options.time_min.map(TimeLimit::finite);
        let given = options.time_limit.or(changed.map(TimeLimit::Of));
        if let Some(limit) = given.or(implied) {
            require(
                job.preemption.preempted_at.is_none(),
                SlurmError::JobFinished,
            )?;
            let free = edit.by_operator || job.spec.time_limit.is_none_or(|old| limit <= old);
            require(
                free || (job.is_pending() && limit <= partition.max_time),
                SlurmError::AccessDenied,
            )?;
            let least = time_min.unwrap_or(job.spec.time_min);
            if job.spec.time_limit != Some(limit) {
                require(
                    !free || least.is_none_or(|min| TimeLimit::Of(min) <= limit),
                    SlurmError::InvalidTimeMin,
                )?;
                if job.is_pending() {
                    self.jobs[edit.id].spec.time_limit = Some(limit);
                } else {
                    self.set_running_time_limit(edit.id, limit);
                }
                self.jobs[edit.id].spec.time_limit_set_by = edit.set_by();
            }
        }
        let job = &mut self.jobs[edit.id];
        if let Some(min) = options.time_min.filter(|_| job.is_pending()) {
            require(
                job.spec.time_limit.is_none_or(|limit| min <= limit),
                SlurmError::InvalidTimeMin,
            )?;
            job.spec.time_min = min.finite().filter(|min| *min > Duration::ZERO);
        }
        Ok(())
    }

    /// `EndTime` of a running job, and `Deadline` of any other.
    fn update_end(&mut self, edit: JobUpdateInProgress) -> TargetResult {
        let (job, now) = (&mut self.jobs[edit.id], self.now);
        let running = job.state() == JobState::Running;
        if let Some(end) = edit.update.end_time.map(|end| end.resolve(now)) {
            require(
                running && job.preemption.preempted_at.is_none(),
                SlurmError::JobNotRunning,
            )?;
            require(end >= now, SlurmError::InvalidTime)?;
            require(
                edit.by_operator || Some(end) < job.times.end,
                SlurmError::AccessDenied,
            )?;
            let change = end - job.times.end.replace(end).unwrap_or(now);
            let limit = job.spec.time_limit.unwrap_or_default().or_year();
            job.spec.time_limit = Some(TimeLimit::Of(
                limit + Duration::minutes((change + Duration(30)).whole_minutes()),
            ));
            job.spec.time_limit_set_by = edit.set_by();
            self.set_timers(edit.id);
        } else if let Some(deadline) = edit.update.options.deadline.filter(|_| !running) {
            require(deadline.resolve(now) >= now, SlurmError::InvalidTime)?;
            require(edit.by_operator, SlurmError::AccessDenied)?;
            (job.spec.deadline, job.spec.time_limit_set_by) =
                (Some(deadline.resolve(now)), SetBy::Admin);
        }
        Ok(())
    }

    fn update_priority(&mut self, edit: JobUpdateInProgress) -> TargetResult {
        let (job, options) = (&mut self.jobs[edit.id], &edit.update.options);
        let hold = if edit.by_operator && !options.hold {
            Reason::JobHeldAdmin
        } else {
            Reason::JobHeldUser
        };
        let own_hold = matches!(
            *job.reason,
            Reason::JobHeldUser | Reason::ReservationDeleted
        );
        match (job.priority.value, options.priority) {
            (_, None)
                if job.reason == Reason::BadConstraints
                    && self.config.rules.update_lifts_constraints_hold =>
            {
                job.reason.set(Reason::None);
                self.unfix_priority(edit.id);
            }
            (0, Some(0)) if edit.by_operator => job.reason.set_under_detail(hold),
            (_, None) => {}
            (old, Some(new)) if old == new => {}
            (0, Some(RELEASE)) if edit.by_operator || own_hold => self.release(edit.id),
            (0, Some(RELEASE)) => return Err(SlurmError::AccessDenied),
            (0, Some(_)) => return Err(SlurmError::JobHeld),
            (_, Some(0)) => {
                (job.priority.value, job.priority.fixed) = (0, true);
                job.priority.by_partition.fill(0);
                job.times.eligible = job.times.eligible.filter(|begin| *begin >= self.now);
                job.reason.set(hold);
                if job.is_pending() {
                    limits::stop_accruing(&self.config, job);
                }
            }
            (_, Some(RELEASE)) if edit.by_operator => {
                job.priority.nice = 0;
                self.unfix_priority(edit.id);
            }
            (_, Some(RELEASE)) => {}
            (old, Some(new)) => {
                require(edit.by_operator || new < old, SlurmError::AccessDenied)?;
                (job.priority.value, job.priority.nice) = (new, 0);
                job.priority.fixed |= edit.by_operator;
                // Slurm overlooks the priorities that a job has for its several QOS.
                let partitions = Some(job.spec.partitions.len()).filter(|count| *count > 1);
                let ways = job.priority.by_partition.iter_mut();
                ways.take(partitions.unwrap_or(0))
                    .for_each(|way| *way = new);
                require(edit.by_operator, SlurmError::PriorityNotKept)?;
            }
        }
        Ok(())
    }

    fn release(&mut self, id: JobId) {
        let job = &mut self.jobs[id];
        job.times.eligible = job.times.eligible.filter(|begin| *begin >= self.now);
        job.reason.set(Reason::None);
        self.unfix_priority(id);
    }

    fn unfix_priority(&mut self, id: JobId) {
        self.jobs[id].priority.fixed = false;
        self.prioritise(id);
    }

    fn update_nice(&mut self, edit: JobUpdateInProgress) -> TargetResult {
        let job = &mut self.jobs[edit.id];
        let applies = |nice: &i32| {
            *nice != job.priority.nice && (!job.priority.fixed || job.priority.value == 0)
        };
        let Some(nice) = edit.update.options.nice.filter(applies) else {
            return Ok(());
        };
        require(edit.by_operator || nice >= 0, SlurmError::AccessDenied)?;
        if !self.config.priority.multifactor {
            let priority =
                i64::from(job.priority.value) + i64::from(job.priority.nice) - i64::from(nice);
            job.priority.value = priority.clamp(2, u32::MAX.into()) as u32;
        }
        job.priority.nice = nice;
        Ok(())
    }

    /// `Dependency` and `StartTime`.
    fn update_start(&mut self, edit: JobUpdateInProgress) -> TargetResult {
        let options = &edit.update.options;
        let changes = options.dependency.is_some() || options.begin.is_some();
        require(
            !changes || self.jobs[edit.id].is_pending(),
            SlurmError::JobNotPending,
        )?;
        if let Some(text) = &options.dependency {
            let mut job = self.jobs[edit.id].clone();
            self.read_dependencies(&mut job, text)?;
            self.jobs[edit.id] = job;
            self.is_independent(edit.id, &mut Trace::off());
        }
        let job = &mut self.jobs[edit.id];
        let begin = options
            .begin
            .map(|begin| begin.resolve(self.now).max(self.now));
        if begin.is_some() && begin != job.times.eligible {
            (job.times.eligible, job.times.delayed) = (begin, false);
            limits::stop_accruing(&self.config, job);
        }
        Ok(())
    }
}
