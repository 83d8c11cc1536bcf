//! `scontrol hold`, `release`, `requeue`, `suspend`, `resume` and `top`.
//!
//! Without `enable_user_top`, `top` is not for ordinary users.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::targets::{Reply, TargetResult};
use super::update::{RELEASE, require};
use crate::controller::Controller;
use crate::model::arrange::Arrange;
use crate::model::command::{JobOptions, JobTarget, JobUpdate, JobVerb};
use crate::model::ids::{JobId, JobLabel, UserId};
use crate::model::job::Job;
use crate::model::reason::{Reason, SlurmError};

impl Controller {
    /// Gives the lines of errors.
    pub(super) fn act_on_jobs(
        &mut self,
        user: UserId,
        verb: JobVerb,
        typed: &[JobTarget],
    ) -> Vec<String> {
        let (targets, rules) = (self.resolve_names(typed), self.config.rules);
        if verb == JobVerb::Top {
            let failure = self.top(user, &targets).err();
            return failure
                .iter()
                .flat_map(|error| Reply::Whole(Err(*error)).lines(&typed[0], false, rules))
                .collect();
        }
        let (mut lines, mut trailer) = (Vec::new(), None);
        for target in &targets {
            let reply = match verb {
                JobVerb::Requeue | JobVerb::RequeueHold => self.requeue_target(user, target, verb),
                JobVerb::Suspend | JobVerb::Resume => self.suspend_target(user, target, verb),
                _ => {
                    let reply = self.update_target(user, target, &hold_update(verb));
                    if let Reply::Whole(Err(error)) = reply {
                        let gap = if rules.error_follows_colon { "" } else { " " };
                        trailer = Some(format!("slurm_suspend error:{gap}{error}"));
                    }
                    reply
                }
            };
            lines.extend(reply.lines(target, true, rules));
        }
        lines.extend(trailer);
        lines
    }

    fn names_follower(&self, target: &JobTarget) -> bool {
        matches!(target, JobTarget::Label(label) if self.jobs.find(*label).is_some_and(Job::is_follower))
    }

    fn requeue_target(&mut self, user: UserId, target: &JobTarget, verb: JobVerb) -> Reply {
        if matches!(target, JobTarget::Label(JobLabel::HetPart(..))) {
            return Reply::Whole(Err(SlurmError::InvalidJobId));
        }
        if self.names_follower(target) {
            return Reply::Whole(Err(SlurmError::NotHetLeader));
        }
        self.for_records(target, |controller, id| {
            require(
                controller.may_control(user, &controller.jobs[id]),
                SlurmError::AccessDenied,
            )?;
            controller.requeue(id)?;
            if verb == JobVerb::RequeueHold {
                let job = &mut controller.jobs[id];
                job.priority.value = 0;
                job.reason
                    .set_with_detail(Reason::JobHeldUser, "job requeued in held state");
            }
            Ok(())
        })
    }

    fn suspend_target(&mut self, user: UserId, target: &JobTarget, verb: JobVerb) -> Reply {
        if self.names_follower(target) || matches!(target, JobTarget::Label(JobLabel::HetPart(..)))
        {
            return Reply::Whole(Err(SlurmError::NotWholeHetJob));
        }
        if let Err(SlurmError::InvalidJobId) = self.records(target) {
            // The controller sends no answer about a job that it doesn't know.
            return Reply::Whole(Err(SlurmError::Other("Unexpected message received")));
        }
        let suspends = verb == JobVerb::Suspend;
        self.pass_wanted |= suspends;
        self.for_records(target, |controller, id| {
            require(
                controller.may_control(user, &controller.jobs[id]),
                SlurmError::AccessDenied,
            )?;
            if suspends {
                controller.suspend_by_hand(id)
            } else {
                controller.resume_by_hand(id)
            }
        })
    }

    /// Gives these jobs the best priorities among their owner's like jobs, which pay for it in nice.
    fn top(&mut self, user: UserId, targets: &[JobTarget]) -> TargetResult {
        let chosen = self.choose_for_top(user, targets)?;
        let kind = |job: &Job| (job.user, job.spec.association, job.partition, job.qos);
        let Some(first) = chosen.first().map(|id| kind(&self.jobs[*id])) else {
            return Ok(());
        };
        let is_other = |job: &&Job| {
            kind(job) == first
                && job.spec.partitions.len() == 1
                && job.priority.value > 1
                && !chosen.contains(&job.id)
        };
        let others: Vec<JobId> = self
            .jobs
            .pending()
            .filter(is_other)
            .map(|job| job.id)
            .collect();
        let mut priorities: Vec<i64> = chosen
            .iter()
            .chain(&others)
            .map(|id| self.jobs[*id].priority.value.into())
            .collect();
        priorities.arrange_by_key(|priority| Reverse(*priority));
        let (mut last, mut debt) = (i64::MAX, 0);
        for (id, priority) in chosen.iter().zip(priorities) {
            last = priority - i64::from(priority == last && last > 2);
            debt += move_priority(&mut self.jobs[*id], last);
        }
        for (id, left) in others.iter().zip((1..=others.len() as i64).rev()) {
            let priority = (i64::from(self.jobs[*id].priority.value) - debt / left).min(last - 1);
            debt += move_priority(&mut self.jobs[*id], priority);
        }
        Ok(())
    }

    fn choose_for_top(
        &self,
        user: UserId,
        targets: &[JobTarget],
    ) -> Result<Vec<JobId>, SlurmError> {
        if !self.accounting.is_operator(user) && !self.config.jobs.enable_user_top {
            return Err(SlurmError::AccessDenied);
        }
        let (mut chosen, mut passed_over) = (Vec::new(), None);
        for target in targets {
            let job = if let JobTarget::Label(label) = target {
                self.jobs.find_known(*label, self.now)
            } else {
                None
            };
            match job.ok_or(SlurmError::InvalidJobId)? {
                job if !self.may_control(user, job) => return Err(SlurmError::AccessDenied),
                job if !job.is_pending() => passed_over = Some(SlurmError::JobNotPending),
                job if job.spec.partitions.len() > 1 => {
                    return Err(SlurmError::PartitionConfiguration);
                }
                job if job.priority.value == 0 => passed_over = Some(SlurmError::JobHeld),
                job => chosen.extend(Some(job.id).filter(|id| !chosen.contains(id))),
            }
        }
        passed_over
            .filter(|_| chosen.is_empty())
            .map_or(Ok(chosen), Err)
    }
}

/// Gives by how much the priority rose.
fn move_priority(job: &mut Job, priority: i64) -> i64 {
    let rise = priority - i64::from(job.priority.value);
    job.priority.value = priority.try_into().unwrap_or(1);
    job.priority.nice =
        (i64::from(job.priority.nice) - rise).clamp(i32::MIN.into(), i32::MAX.into()) as i32;
    rise
}

/// To the controller, holds and releases are updates of the priority.
fn hold_update(verb: JobVerb) -> JobUpdate {
    let priority = if verb == JobVerb::Release { RELEASE } else { 0 };
    JobUpdate {
        options: JobOptions {
            priority: Some(priority),
            hold: verb == JobVerb::UserHold,
            ..JobOptions::default()
        },
        ..JobUpdate::default()
    }
}
