//! Checks that the counts of one GRES agree with each other and with the job's, and derives
//! those of the job that follow from them.

use alloc::rc::Rc;

use crate::model::gres::GresRequest;
use crate::model::obstacle::gres::Quantity::{
    self, CpusPerTask, Nodes, PerJob, PerNode, PerSocket, PerTask, SocketsPerNode, Tasks,
    TasksPerGpu, TasksPerNode, TasksPerSocket,
};
use crate::model::obstacle::gres::{Conflict, GresRefusal, Relation};

/// The numbers of a job that its GRES options must agree with, and may fill in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JobCounts {
    pub tasks: Option<u32>,
    pub min_nodes: Option<u32>,
    pub max_nodes: Option<u32>,
    pub tasks_per_node: Option<u32>,
    pub tasks_per_socket: Option<u32>,
    pub sockets_per_node: Option<u32>,
    pub cpus_per_task: Option<u32>,
    pub min_cpus: u32,
}

/// Who reads the options. The controller is the more lenient, but knows its select plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GresReader {
    Client,
    Controller,
}

type Checked<T = ()> = Result<T, GresRefusal>;

/// Zero stands for a number that was not given, which agrees with any other.
type Number = (Quantity, u64);

pub fn reconcile(request: &mut GresRequest, counts: &mut JobCounts, reader: GresReader) -> Checked {
    let check = Check(request.kind.name.clone());
    let (job, node) = ((PerJob, request.per_job), (PerNode, request.per_node));
    let (socket, task) = ((PerSocket, request.per_socket), (PerTask, request.per_task));
    for (part, whole) in [
        (node, job),
        (task, job),
        (socket, job),
        (task, node),
        (socket, node),
    ] {
        check.at_most(part, whole)?;
    }
    if request.per_socket > 0 && counts.sockets_per_node.is_none() {
        return Err(GresRefusal::Needs(check.0, PerSocket, SocketsPerNode));
    }
    if reader == GresReader::Client && request.cpus_each > 0 && counts.cpus_per_task.is_some() {
        return Err(GresRefusal::CpusTwice);
    }
    if let Some(nodes) = check.ratio(job, node)? {
        let within = counts.min_nodes.unwrap_or(0).max(nodes);
        let mut stated = Some(within.min(counts.max_nodes.unwrap_or(u32::MAX)));
        check.settle(Nodes, Some(nodes), &mut stated)?;
        (counts.min_nodes, counts.max_nodes) = (stated, stated);
    }
    let sockets = check.ratio(node, socket)?;
    check.settle(SocketsPerNode, sockets, &mut counts.sockets_per_node)?;
    let tasks = (Tasks, counts.tasks.unwrap_or(0).into());
    check.ratio(tasks, (TasksPerGpu, request.tasks_each.into()))?;
    if request.per_task > 0 {
        count_by_tasks(&check, request, counts, reader)?;
    }
    let nodes = (Nodes, counts.min_nodes.unwrap_or(0).into());
    check.at_most(nodes, (PerJob, request.per_job))?;
    if request.per_job > 0 {
        // Every node of the job gets at least one.
        counts.max_nodes = (counts.max_nodes).map(|most| most.min(narrow(request.per_job)));
        request.total = request.per_job;
    }
    Ok(())
}

fn count_by_tasks(
    check: &Check,
    request: &mut GresRequest,
    counts: &mut JobCounts,
    reader: GresReader,
) -> Checked {
    let task = (PerTask, request.per_task);
    let implied = check.ratio((PerJob, request.per_job), task)?;
    if reader == GresReader::Client || counts.tasks.is_none() {
        check.settle(Tasks, implied, &mut counts.tasks)?;
    }
    let Some(tasks) = counts.tasks else {
        return Err(GresRefusal::Needs(check.0.clone(), PerTask, Tasks));
    };
    request.per_job = request.per_task.saturating_mul(tasks.into());

    let on_node = check.ratio((PerNode, request.per_node), task)?;
    check.settle(TasksPerNode, on_node, &mut counts.tasks_per_node)?;
    let on_socket = check.ratio((PerSocket, request.per_socket), task)?;
    check.settle(TasksPerSocket, on_socket, &mut counts.tasks_per_socket)?;
    let cpus = Some(narrow(request.per_task).saturating_mul(request.cpus_each));
    check.settle(
        CpusPerTask,
        cpus.filter(|&n| n > 0),
        &mut counts.cpus_per_task,
    )
}

/// Holds the name of the GRES.
struct Check(Rc<str>);

impl Check {
    fn demand(&self, holds: bool, left: Number, relation: Relation, right: Number) -> Checked {
        if holds || left.1 == 0 || right.1 == 0 {
            return Ok(());
        }
        Err(GresRefusal::Conflict(Conflict {
            name: self.0.clone(),
            left,
            relation,
            right,
        }))
    }

    fn at_most(&self, part: Number, whole: Number) -> Checked {
        self.demand(part.1 <= whole.1, part, Relation::AtMost, whole)
    }

    /// How many parts make the whole, if both were given.
    fn ratio(&self, whole: Number, part: Number) -> Checked<Option<u32>> {
        self.demand(
            whole.1.is_multiple_of(part.1),
            part,
            Relation::Divides,
            whole,
        )?;
        Ok(whole.1.checked_div(part.1).filter(|&n| n > 0).map(narrow))
    }

    /// Gives the job an implied number, unless it states another.
    fn settle(&self, what: Quantity, implied: Option<u32>, stated: &mut Option<u32>) -> Checked {
        let (left, right) = (implied.unwrap_or(0).into(), stated.unwrap_or(0).into());
        self.demand(left == right, (what, left), Relation::Equals, (what, right))?;
        *stated = implied.or(*stated);
        Ok(())
    }
}

pub(super) fn narrow(count: u64) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}
