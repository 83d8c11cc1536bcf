//! Why the nodes that could each take a part of a job don't add up to it.

use alloc::format;
use alloc::vec::Vec;

use super::sentences::{Cause, FixHint, Scene, background};
use super::turn_trace::TurnTrace;
use super::words::{self, count};
use crate::model::ids::JobId;
use crate::model::obstacle::placement::UnfedCpus;
use crate::model::option::JobOption;
use crate::model::sets::NodeSet;

/// Adds to a total the jobs that have the rest of those nodes, and what limits each node's share.
/// With `is_idle`, the nodes were tested as if nothing ran.
pub fn explain(
    total: Cause,
    nodes: &NodeSet,
    is_idle: bool,
    trace: &TurnTrace,
    scene: &Scene,
) -> Cause {
    let Some(request) = scene.job.map(|job| &scene.jobs[job].request) else {
        return total;
    };
    if nodes.len() < request.min_nodes as usize {
        return total;
    }
    let started = scene.jobs.started().filter(|_| !is_idle);
    let holders = started.filter(|job| {
        let allocation = job.allocation();
        allocation.is_some_and(|allocation| allocation.nodes.overlaps(nodes))
    });
    let holders: Vec<JobId> = holders.map(|job| job.id).collect();
    let by_memory = trace
        .short_of_memory(nodes)
        .map(|unfed| short_of_memory(unfed, scene));
    let first = Scene {
        node: nodes.first(),
        ..*scene
    };
    let bound = request.gres.first().filter(|_| request.enforce_binding);
    let limit = by_memory.or_else(|| background::wiring(&bound?.kind, &first));
    total.jobs(holders).because(limit)
}

fn short_of_memory(unfed: &UnfedCpus, scene: &Scene) -> Cause {
    let clause = format!(
        "it needs {} of memory for each CPU: {} has {} free, but its {} of free memory is enough for only {}",
        words::memory(unfed.per_cpu),
        scene.config.node(unfed.node).name,
        count(unfed.cpus, "CPU"),
        words::memory(unfed.free),
        unfed.fed
    );
    Cause::new(clause)
        .rule("node-cpus#memory")
        .at(scene
            .option(JobOption::MemPerCpu)
            .or(scene.setting("DefMemPerCPU")))
        .lever(FixHint::option(JobOption::Mem, unfed.free))
}
