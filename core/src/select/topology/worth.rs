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
    ask: &SelectRequest,
    need: &JobNeed,
    fit: &mut NodeFit,
    first_attempt: bool,
) -> Result<u32, GresObstacle> {
    (fit.max_tasks, fit.gres_cpus) = (0, 0);
    if ask.gres.is_empty() {
        return Ok(without_gres(ask, fit));
    }
    let Some(tasks) = tasks_on(ask, fit) else {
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
    let worth = gres.weigh(&ask.gres, cores, query)?;
    let threads = ask.cpus_per_core(&ask.config.node(fit.node).shape);
    fit.max_tasks = worth.most_tasks;
    fit.gres_cpus = worth.gres_cores.saturating_mul(threads);
    Ok(worth.cpus)
}

/// The node's worth to a job without GRES, which doesn't depend on what the job lacks.
pub(super) fn without_gres(ask: &SelectRequest, fit: &NodeFit) -> u32 {
    tasks_on(ask, fit).map_or(0, |_| fit.cpus)
}

/// How many tasks the node can run, if any.
fn tasks_on(ask: &SelectRequest, fit: &NodeFit) -> Option<TaskRange> {
    let (least, most) = tasks_by_options(ask, &ask.config.node(fit.node).shape);
    let least = least.max(1);
    let mut most = most.min(ask.tasks.unwrap_or(u32::MAX));
    if !ask.request.overcommit {
        let carried = fit.cpus / ask.cpus_per_task.max(1);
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
fn tasks_by_options(ask: &SelectRequest, shape: &NodeShape) -> (u32, u32) {
    const UNBOUNDED: u32 = TaskRange::UNBOUNDED as u32;
    let request = ask.request;
    let stated = |option: Option<u32>| option.filter(|count| *count > 0);
    let exact_nodes = stated(request.max_nodes).filter(|most| *most == ask.min_nodes);
    if let Some(each) = stated(request.tasks_per_node) {
        (each, each)
    } else if let Some(each) = stated(request.tasks_per_socket) {
        (each, each.saturating_mul(shape.sockets))
    } else if let Some(each) = stated(ask.gres.tasks_per_core()) {
        let cores = job_cores(ask, shape).count_ones(..) as u32;
        (each, each.saturating_mul(cores))
    } else if let Some(each) = stated(request.tasks_per_gpu) {
        let even = exact_nodes.map(|nodes| ask.tasks.unwrap_or(0) / nodes);
        even.map_or((each, UNBOUNDED), |tasks| (tasks, tasks))
    } else {
        match ask.tasks {
            Some(all) if request.max_nodes == Some(1) => (all, all),
            Some(all) if exact_nodes == Some(all) => (1, 1),
            _ => (1, UNBOUNDED),
        }
    }
}
