//! Why the nodes that could each take a part of a job don't add up to it.

use alloc::format;
use alloc::vec::Vec;

use super::sentences::{Cause, FixHint, Scene, background};
use super::words::{self, count};
use crate::model::config::MemoryRequest;
use crate::model::ids::{JobId, NodeId};
use crate::model::option::JobOption;
use crate::model::sets::NodeSet;

/// Adds to a total the jobs that have the rest of those nodes, and what limits each node's share.
/// With `is_idle`, the nodes were tested as if nothing ran.
pub fn explain(total: Cause, nodes: &NodeSet, is_idle: bool, scene: &Scene) -> Cause {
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
    let by_memory = match request
        .memory
        .filter(|_| scene.config.select.parameters.memory)
    {
        Some(MemoryRequest::PerCpu(each @ 1..)) => nodes
            .iter()
            .find_map(|node| short_of_memory(node, each, &holders, scene)),
        _ => None,
    };
    let first = Scene {
        node: nodes.first(),
        ..*scene
    };
    let bound = request.gres.first().filter(|_| request.enforce_binding);
    let limit = by_memory.or_else(|| background::wiring(&bound?.kind, &first));
    total.jobs(holders).because(limit)
}

fn short_of_memory(node: NodeId, each: u64, holders: &[JobId], scene: &Scene) -> Option<Cause> {
    let (name, shape) = (
        &scene.config.node(node).name,
        &scene.config.node(node).shape,
    );
    let allocations = holders
        .iter()
        .filter_map(|job| scene.jobs[*job].allocation());
    let shares = allocations.flat_map(|allocation| allocation.shares.by_node());
    let (mut cpus, mut memory) = (shape.cpus, shape.memory.saturating_sub(shape.system_memory));
    for (_, share) in shares.filter(|(other, _)| *other == node) {
        cpus = cpus.saturating_sub(share.cpus);
        memory = memory.saturating_sub(share.memory);
    }
    (memory / each < cpus.into()).then(|| {
        Cause::new(format!(
            "it needs {} of memory for each CPU: {name} has {} free, but its {} of free memory is enough for only {}",
            words::memory(each),
            count(cpus, "CPU"),
            words::memory(memory),
            memory / each
        ))
        .at(scene.option(JobOption::MemPerCpu).or(scene.setting("DefMemPerCPU")))
        .lever(FixHint::option(JobOption::Mem, memory))
    })
}
