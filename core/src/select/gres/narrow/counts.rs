//! How the GRES, tasks and cores of one node limit each other.

use super::{Narrowing, TaskRange};
use crate::model::gres::GresRequest;
use crate::select::gres::offer::Part;
use crate::select::gres::supply::Supply;

impl Narrowing<'_> {
    /// The most that the job should take here, if the offer has a cap. The outer `None` says that
    /// this is too little.
    pub(super) fn cap(&mut self, part: &Part, request: &GresRequest) -> Option<Option<u64>> {
        let sockets = u64::from(self.job.job.sockets_per_node.unwrap_or(1).max(1));
        let on_sockets = request.per_socket.saturating_mul(sockets);
        let mut share = match self.enquiry.tally.missing(part.request, request) {
            _ if request.per_job == 0 => 0,
            0 if request.per_node > 0 => request.per_node,
            0 => on_sockets.max(request.per_task).max(1),
            // One is left for each further node. If there aren't that many, Slurm sets no limit.
            missing => missing.wrapping_sub(self.enquiry.nodes_left - 1),
        };
        let least_tasks = self.enquiry.tasks.least;
        if request.per_task > 0 && self.tasks != TaskRange::UNBOUNDED {
            if request.per_task.saturating_mul(least_tasks) > share {
                return None;
            }
            share = share.min(request.per_task.saturating_mul(self.tasks));
        }
        let cap = (part.cap).map(|cap| if share > 0 { cap.min(share) } else { cap });
        if cap.is_some_and(|cap| cap < request.per_node.max(on_sockets)) {
            return None;
        }
        if request.per_node > 0 && request.per_task > 0 {
            let tasks = request.per_node / request.per_task;
            if !(least_tasks..=self.tasks).contains(&tasks) {
                return None;
            }
            if self.tasks > tasks {
                self.tasks = cap.unwrap_or(0);
            }
        }
        Some(cap)
    }

    /// Without a stated number, the first round tries to spread the job's CPUs evenly over its GRES.
    pub(super) fn cpus_each(&mut self, request: &GresRequest) -> u64 {
        let stated = self.job.cpus_each(request);
        self.cpus_follow_gres |= stated > 0 && (request.cpus_each > 0 || request.tasks_each == 0);
        let (tasks, count) = (u64::from(self.job.job.tasks.unwrap_or(0)), request.per_job);
        let guess = self.enquiry.first_round && !request.kind.is_share();
        if stated > 0 || !guess || tasks == 0 || count == 0 {
            return stated;
        }
        let per_task = u64::from(self.job.cpus_per_task);
        if tasks.is_multiple_of(count) {
            tasks / count * per_task
        } else if count.is_multiple_of(tasks) && per_task.is_multiple_of(count / tasks) {
            per_task / (count / tasks)
        } else {
            0
        }
    }

    /// Lowers the tasks to those that `count` and its CPUs can carry, and `count` to match.
    pub(super) fn fit_tasks(&mut self, supply: &Supply, count: &mut u64, cpus_each: u64) {
        let (request, least) = (supply.request, self.enquiry.tasks.least);
        let per_task = u64::from(self.job.cpus_per_task);
        if cpus_each > 0 {
            let cpus = cpus_each.saturating_mul(*count);
            let too_few = cpus < (least * per_task).max(self.job.job.min_cpus_per_node.into());
            self.tasks = if too_few {
                least
            } else {
                self.tasks.min(cpus / per_task)
            };
        }
        if let Some(by_count) = count.checked_div(request.per_task) {
            let carried = match request.kind.is_share() {
                true => supply.tasks_on_shares(self.job.job.one_task_per_sharing),
                false => by_count,
            };
            self.tasks = self.tasks.min(carried);
            if request.per_node == 0 {
                *count = (*count).min(self.tasks.saturating_mul(request.per_task));
            }
        }
        if let Some(filled) = self.tasks.checked_div(request.tasks_each.into()) {
            let filled = filled.min(*count);
            self.tasks = filled * u64::from(request.tasks_each);
            if request.per_node == 0 {
                *count = filled;
            }
        }
        self.tasks -= self.tasks % least;
    }

    /// The cores for the tasks and for the GRES's own CPUs. Tasks that find no core are dropped.
    pub(super) fn cores_needed(
        &mut self,
        request: &GresRequest,
        count: &mut u64,
        sockets: u64,
        cpus_each: u64,
    ) -> u64 {
        let mut per_task = u64::from(self.job.cpus_per_task);
        if self.job.tasks_per_core() == Some(1) {
            per_task = per_task.next_multiple_of(self.threads);
        }
        let least = self.enquiry.tasks.least;
        let seated = (self.kept_cores() * self.threads / per_task).max(least - 1);
        if seated < self.tasks {
            self.tasks = seated;
            *count = match (request.per_node, request.per_task, request.tasks_each) {
                (0, 1.., _) => (*count).min(seated.saturating_mul(request.per_task)),
                (0, _, 1..) => (*count).min(seated / u64::from(request.tasks_each)),
                _ => *count,
            };
        }
        let threads = if self.tasks < least { 1 } else { self.threads };
        let mut cores = (self.tasks * per_task).div_ceil(threads);
        if cpus_each > 0 {
            let units = match (request.per_node, request.per_socket, request.per_task) {
                (0, 0, 0) => (*count).max(1),
                (0, 0, each) => each.saturating_mul(self.tasks),
                (0, each, _) => each.saturating_mul(sockets),
                (all, ..) => all,
            };
            let cpus = units.saturating_mul(cpus_each);
            self.tasks = self.tasks.min(cpus);
            cores = cores.max(cpus.div_ceil(self.threads));
        }
        if self.job.job.enforce_binding {
            cores.max(sockets)
        } else {
            cores
        }
    }
}
