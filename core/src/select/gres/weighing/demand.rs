//! What one request asks of a node, whatever its sockets hold: "The node's share" and "CPUs for each
//! unit" in `docs/rules/node-gres.md`.

use super::{NodeGresQuery, TaskRange};
use crate::model::config::NodeShape;
use crate::model::gres::GresRequest;
use crate::select::gres::job::JobGres;
use crate::select::gres::offer::Part;
use crate::select::gres::supply::Supply;

pub struct Demand<'a> {
    pub job: &'a JobGres<'a>,
    pub request: &'a GresRequest,
    pub supply: Supply<'a>,
    pub shape: &'a NodeShape,
    pub is_bound: bool,
    pub first_attempt: bool,
    /// The chapter's *h*.
    pub threads: u64,
    /// The chapter's *w*.
    pub task_width: u64,
    /// Zero where units have no CPUs.
    pub unit_cpus: u64,
    pub share: u64,
    pub shared_cap: Option<u64>,
}

impl<'a> Demand<'a> {
    pub fn new(
        job: &'a JobGres,
        supply: Supply<'a>,
        part: &Part,
        tasks: TaskRange,
        query: NodeGresQuery,
    ) -> Self {
        let (request, shape) = (supply.request, &job.config.node(query.node).shape);
        let threads = u64::from(job.threads(shape.cpus_per_core()));
        let cpus_per_task = u64::from(job.cpus_per_task);
        let lacking = query.tally.lacking(part.request, request);
        let share = match job.config.rules.gres_follows_tasks {
            true => share(request, lacking, query.nodes_left, on_sockets(job, request)),
            false => lacking.unwrap_or(0),
        };
        let tasks = match job.config.rules.share_follows_tasks {
            true => tasks.most,
            false => TaskRange::UNBOUNDED,
        };
        Self {
            job,
            request,
            supply,
            shape,
            is_bound: job.job.enforce_binding,
            first_attempt: query.first_attempt,
            threads,
            task_width: match job.tasks_per_core() {
                Some(1) => cpus_per_task.next_multiple_of(threads),
                _ => cpus_per_task,
            },
            unit_cpus: match job.cpus_each(request) {
                0 if query.first_attempt && !request.kind.is_share() => {
                    let tasks = job.job.tasks.unwrap_or(0).into();
                    even_cpus(tasks, request.per_job, cpus_per_task).unwrap_or(0)
                }
                cpus => cpus,
            },
            share,
            shared_cap: part.cap.map(|cap| shared_cap(cap, share, request, tasks)),
        }
    }

    pub fn follows_tasks(&self) -> bool {
        self.job.config.rules.gres_follows_tasks
    }

    pub fn keeps_to_devices(&self) -> bool {
        self.is_bound || self.first_attempt
    }

    /// Whether a unit's CPUs are stated or a default, and not implied by tasks or given.
    pub fn has_stated_cpus(&self) -> bool {
        let request = self.request;
        request.cpus_each > 0 || (request.tasks_each == 0 && self.job.cpus_each(request) > 0)
    }

    pub fn ceiling(&self) -> u64 {
        let bounds = self
            .shared_cap
            .into_iter()
            .chain(given(self.request.per_node));
        bounds.min().unwrap_or(u64::MAX)
    }

    /// The units that so many CPUs support.
    pub fn units_on(&self, cpus: u64) -> u64 {
        cpus.checked_div(self.unit_cpus).unwrap_or(u64::MAX)
    }

    pub fn cores_for_tasks(&self, tasks: u64) -> u64 {
        self.task_width.saturating_mul(tasks).div_ceil(self.threads)
    }

    /// The count per node ÷ the count per task, where both are given.
    pub fn tasks_by_counts(&self) -> Option<u64> {
        given(self.request.per_node)?.checked_div(self.request.per_task)
    }
}

/// A count of zero was not asked for.
pub fn given(count: u64) -> Option<u64> {
    (count > 0).then_some(count)
}

/// The count per socket times `--sockets-per-node`.
pub fn on_sockets(job: &JobGres, request: &GresRequest) -> u64 {
    let sockets = job.job.sockets_per_node.unwrap_or(1);
    request.per_socket.saturating_mul(sockets.into())
}

fn share(request: &GresRequest, lacking: Option<u64>, nodes_left: u64, on_sockets: u64) -> u64 {
    match lacking {
        _ if request.per_job == 0 => 0,
        Some(lack) => lack.checked_sub(nodes_left - 1).unwrap_or(u64::MAX),
        None => given(request.per_node).unwrap_or(request.per_task.max(on_sockets).max(1)),
    }
}

fn shared_cap(cap: u64, share: u64, request: &GresRequest, most_tasks: u64) -> u64 {
    let for_tasks = match given(request.per_task) {
        Some(each) if most_tasks != TaskRange::UNBOUNDED => each.saturating_mul(most_tasks),
        _ => u64::MAX,
    };
    given(share.min(for_tasks)).map_or(cap, |bound| bound.min(cap))
}

/// The CPUs for each unit, if the tasks' CPUs divide evenly among them.
fn even_cpus(tasks: u64, units: u64, cpus_per_task: u64) -> Option<u64> {
    let exactly = |whole: u64, parts| (whole.checked_rem(parts)? == 0).then(|| whole / parts);
    match exactly(tasks, units) {
        Some(tasks_each) => Some(tasks_each * cpus_per_task),
        None => exactly(cpus_per_task, exactly(units, tasks)?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_given_cpus_only_where_they_divide_evenly() {
        assert_eq!(even_cpus(8, 2, 1), Some(4));
        assert_eq!(even_cpus(2, 4, 6), Some(3));
        assert_eq!(even_cpus(2, 4, 3), None);
        assert_eq!(even_cpus(3, 2, 2), None);
        assert_eq!(even_cpus(8, 0, 1), None);
    }

    #[test]
    fn a_share_leaves_a_unit_for_each_further_node() {
        let request = GresRequest {
            per_job: 6,
            ..GresRequest::default()
        };
        assert_eq!(share(&request, Some(6), 3, 0), 4);
        assert_eq!(share(&request, Some(1), 3, 0), u64::MAX);
        assert_eq!(share(&request, None, 3, 0), 1);
    }
}
