//! Carrying out a scenario's commands.

mod cancel;
mod cluster;
mod hold_release;
mod resize;
mod targets;
mod update;

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use targets::TargetResult;

use super::Controller;
use crate::model::command::{AccountVerb, Action, Command, Entity, PartitionCommand};
use crate::model::ids::JobId;
use crate::model::reason::{Reason, Refusal};
use crate::model::trace::Trace;

impl Controller {
    /// Carries out a command, `advance` included. Passes, reports and `run` are the caller's.
    /// A submission gives the id of its job, or of its first part.
    pub fn apply(
        &mut self,
        command: &Command,
        trace: &mut Trace,
    ) -> Result<Option<JobId>, Refusal> {
        let user = command.user;
        self.site_script.begin(command);
        self.finish_all_completing();
        if !matches!(command.action, Action::Submit(_) | Action::Advance(_)) {
            self.jobs.forget_vetting();
        }
        let errors = match &command.action {
            Action::Report(_) | Action::Schedule | Action::Backfill | Action::Run(_) => {
                return Ok(None);
            }
            Action::Refused(message) => return Err(message.clone().into()),
            Action::Advance(duration) => {
                self.advance_to(self.now + *duration);
                return Ok(None);
            }
            Action::Submit(submission) => {
                self.touch();
                return self.submit(command, submission, trace);
            }
            Action::Cancel(cancellation) => self.cancel(user, cancellation),
            Action::Jobs(verb, targets) => self.act_on_jobs(user, *verb, targets),
            Action::UpdateJobs(update) => self.update_jobs(user, update),
            _ => self
                .change_cluster(command)
                .err()
                .into_iter()
                .collect::<Vec<_>>(),
        };
        self.touch();
        if !errors.is_empty() {
            // A pass straight after a command that failed in part finds its jobs still completing.
            let said = self
                .site_script
                .messages()
                .map(|line| format!("scontrol: error: {line}"));
            return Err(said.chain(errors).collect::<Vec<_>>().join("\n").into());
        }
        self.finish_all_completing();
        Ok(None)
    }

    /// Brings pending jobs in line with a change to their associations or QOS.
    fn follow_accounts(&mut self, reviewed: &BTreeSet<JobId>) {
        for id in self.jobs.pending().map(|job| job.id).collect::<Vec<_>>() {
            let job = &mut self.jobs[id];
            if job
                .spec
                .association
                .is_some_and(|id| !self.accounting.association_exists(id))
            {
                job.reason.set(Reason::InvalidAccount);
            } else if job.qos.is_some_and(|id| !self.accounting.qos_exists(id)) {
                job.reason.set(Reason::InvalidQOS);
            } else {
                if reviewed.contains(&id) {
                    self.reapply_limits(id, 2);
                }
                continue;
            }
            (job.times.eligible, job.times.accruing_since) = (None, None);
        }
    }

    fn change_cluster(&mut self, command: &Command) -> Result<(), String> {
        let report = |prefix: &str, answer: TargetResult| {
            answer.map_err(|error| format!("{prefix}: {error}"))
        };
        match &command.action {
            Action::UpdateNodes(update) => {
                report("slurm_update error", self.update_nodes(command, update))?
            }
            Action::Partition(change) => {
                let prefix = match &**change {
                    PartitionCommand::Create(..) => "Error creating the partition".into(),
                    PartitionCommand::Update(..) => "slurm_update error".into(),
                    PartitionCommand::Delete(name) => {
                        format!("delete_partition PartitionName={name}")
                    }
                };
                report(&prefix, self.change_partition(command, change))?;
            }
            Action::Reservation(change) => {
                let (reservations, site) = self.reservations_mut();
                if let Some(gone) = reservations.apply(site, command.user, change, command.span)? {
                    self.forget_reservation(&gone);
                }
            }
            Action::Accounts(change) => {
                let known = self.accounting.directory.qos.len();
                let before =
                    (change.verb == AccountVerb::Modify).then(|| self.accounting.directory.clone());
                self.accounting
                    .apply(&self.jobs, command.user, change, command.span)?;
                if change.entity == Entity::Qos {
                    self.accounting
                        .rebase(&self.config, |id| id.index() >= known);
                }
                let reviewed = before
                    .map(|before| self.accounting.reviewed_after(&before, &self.jobs, change));
                self.follow_accounts(&reviewed.unwrap_or_default());
                return Ok(());
            }
            _ => {
                self.accounting.rebase(&self.config, |_| true);
                self.rebuild()
            }
        }
        (self.pass_wanted, self.clock.hurried) = (true, true);
        Ok(())
    }
}
