//! "What a node is worth" in `choosing-nodes.md`.
//!
//! Acts on the `--ntasks-per-*` options, `--overcommit` and `CR_ONE_TASK_PER_CORE`.

use super::need::JobNeed;
use crate::model::config::NodeShape;
use crate::model::obstacle::gres::GresObstacle;
use crate::select::cons_tres::node_fit::job_cores;
use crate::select::fit::{NodeFit, Offer};
use crate::select::gres::{NodeGresQuery, TaskRange};
use crate::select::request::SelectRequest;

/// The CPUs that the node is worth to a job in this `need`. Sets its most tasks and GRES CPUs.
pub(super) fn weigh(
    request: &SelectRequest,
    need: &JobNeed,
    fit: &mut NodeFit,
    first_attempt: bool,
) -> Result<u32, GresObstacle> {
    (fit.max_tasks, fit.gres_cpus) = (0, 0);
    if request.gres.is_empty() {
        return Ok(without_gres(request, fit));
    }
    let Some(tasks) = tasks_on(request, fit) else {
        return Ok(0);
    };
    let query = NodeGresQuery {
        node: fit.node,
        cpus: fit.cpus,
        tasks,
        nodes_left: need.fewest.max(1).unsigned_abs(),
        tally: &need.found,
        first_attempt,
    };
    let Offer { cores, gres } = fit.offer_mut();
    let worth = gres.weigh(&request.gres, cores, query)?;
    let threads = request.cpus_per_core(&request.config.node(fit.node).shape);
    fit.max_tasks = worth.most_tasks;
    fit.gres_cpus = worth.gres_cores.saturating_mul(threads);
    Ok(worth.cpus)
}

/// The node's worth to a job without GRES, which doesn't depend on what the job lacks.
pub(super) fn without_gres(request: &SelectRequest, fit: &NodeFit) -> u32 {
    tasks_on(request, fit).map_or(0, |_| fit.cpus)
}

/// How many tasks the node can run, if any.
fn tasks_on(request: &SelectRequest, fit: &NodeFit) -> Option<TaskRange> {
    let (least, most) = tasks_by_options(request, &request.config.node(fit.node).shape);
    let least = least.max(1);
    let all = request
        .tasks
        .filter(|_| request.config.rules.node_tasks_within_total);
    let mut most = most.min(all.unwrap_or(u32::MAX));
    if !request.job_request.overcommit {
        let carried = fit.cpus / request.cpus_per_task.max(1);
        most = if carried < least {
            0
        } else {
            most.min(carried)
        };
    }
    (most > 0).then_some(TaskRange {
        least: least.into(),
        most: most.into(),
    })
}

/// The fewest and the most tasks on a node, by the job's options alone.
fn tasks_by_options(request: &SelectRequest, shape: &NodeShape) -> (u32, u32) {
    const UNBOUNDED: u32 = TaskRange::UNBOUNDED as u32;
    let job_request = request.job_request;
    let stated = |option: Option<u32>| option.filter(|count| *count > 0);
    let exact_nodes = stated(job_request.max_nodes).filter(|most| *most == request.min_nodes);
    if let Some(each) = stated(job_request.tasks_per_node) {
        (each, each)
    } else if let Some(each) = stated(job_request.tasks_per_socket) {
        (each, each.saturating_mul(shape.sockets))
    } else if let Some(each) = stated(request.gres.tasks_per_core()) {
        let cores = job_cores(request, shape).count_ones(..) as u32;
        (each, each.saturating_mul(cores))
    } else if let Some(each) = stated(job_request.tasks_per_gpu) {
        let even = exact_nodes.map(|nodes| request.tasks.unwrap_or(0) / nodes);
        even.map_or((each, UNBOUNDED), |tasks| (tasks, tasks))
    } else {
        match request.tasks {
            Some(all) if job_request.max_nodes == Some(1) => (all, all),
            Some(all) if exact_nodes == Some(all) => (1, 1),
            _ => (1, UNBOUNDED),
        }
    }
}
