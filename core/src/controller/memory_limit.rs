//! `MaxMemPerCPU` and `MaxMemPerNode`. The former never refuses memory: it charges CPUs for it.

use super::Controller;
use crate::model::command::Sharing;
use crate::model::config::{Megabytes, MemoryRequest, OverSubscribe};
use crate::model::ids::PartitionId;
use crate::model::obstacle::life::PartitionFault;
use crate::model::request::{JobRequest, StatedSize};

impl Controller {
    pub(super) fn default_memory(&self, partition: PartitionId) -> Option<MemoryRequest> {
        let own = self.config.partition(partition).defaults.memory;
        own.filter(is_set).or(self.config.select.defaults.memory)
    }

    /// The size that a job must have in this partition.
    pub(super) fn fit_memory_limit(
        &self,
        partition: PartitionId,
        request: &JobRequest,
        mut size: StatedSize,
    ) -> Result<StatedSize, PartitionFault> {
        use MemoryRequest::{PerCpu, PerNode};
        let limit = self
            .config
            .partition(partition)
            .max_memory
            .or(self.config.select.max_memory);
        let Some(limit) = limit.filter(is_set) else {
            return Ok(size);
        };
        let memory = match size.memory {
            None | Some(PerNode(0)) => PerNode(self.first_node_memory(partition)),
            Some(memory) => memory,
        };
        let rules = &self.config.rules;
        let cpus = self.cpus_per_node(partition, request, &size);
        let (asked, allowed) = match (memory, limit) {
            (PerCpu(asked), PerCpu(allowed)) => {
                if asked > allowed {
                    let width = size
                        .cpus_per_task
                        .filter(|_| rules.memory_limit_keeps_task_width);
                    multiply_cpus(&mut size, request, asked, allowed);
                    size.cpus_per_task = width.or(size.cpus_per_task);
                }
                return Ok(size);
            }
            (PerNode(asked), PerNode(allowed)) => (asked, allowed),
            (PerCpu(asked), PerNode(allowed)) => (asked.saturating_mul(cpus.into()), allowed),
            (PerNode(asked), PerCpu(allowed)) => {
                let needed = ratio(asked, allowed);
                if size.min_cpus_per_node < needed {
                    if rules.memory_limit_widens_tasks {
                        raise_cpus_per_node(&mut size, request, needed);
                    } else {
                        let each = request
                            .tasks_per_node
                            .map(|tasks| needed.div_ceil(tasks.max(1)));
                        (size.min_cpus_per_node, size.cpus_per_task) =
                            (needed, each.or(size.cpus_per_task));
                    }
                    return Ok(size);
                }
                (asked, allowed.saturating_mul(cpus.into()))
            }
        };
        if asked <= allowed {
            Ok(size)
        } else {
            Err(PartitionFault::MaxMemory { asked, limit })
        }
    }

    /// What Slurm takes "all of the memory" to mean before it has chosen a node.
    fn first_node_memory(&self, partition: PartitionId) -> Megabytes {
        let first = self.config.partition(partition).nodes.first();
        let shape = first.map(|node| &self.config.node(node).shape);
        shape.map_or(0, |shape| shape.memory.saturating_sub(shape.system_memory))
    }

    fn cpus_per_node(
        &self,
        partition: PartitionId,
        request: &JobRequest,
        size: &StatedSize,
    ) -> u32 {
        if request.sharing == Sharing::Exclusive
            || self.config.partition(partition).oversubscribe == OverSubscribe::Exclusive
        {
            return self.partition_sizes[partition.index()].largest_node;
        }
        let spread = request.tasks.zip(request.max_nodes);
        let spread = spread.map(|(tasks, nodes)| tasks.div_ceil(nodes.max(1)));
        let tasks = request.tasks_per_node.max(spread).unwrap_or(1).max(1);
        tasks
            .saturating_mul(size.cpus_per_task.unwrap_or(1))
            .max(size.min_cpus_per_node)
    }
}

fn is_set(memory: &MemoryRequest) -> bool {
    !matches!(memory, MemoryRequest::PerCpu(0) | MemoryRequest::PerNode(0))
}

fn ratio(asked: Megabytes, allowed: Megabytes) -> u32 {
    asked.div_ceil(allowed).try_into().unwrap_or(u32::MAX)
}

/// Each task gets so many times its CPUs that its memory, spread over them, is within the limit.
fn multiply_cpus(
    size: &mut StatedSize,
    request: &JobRequest,
    asked: Megabytes,
    allowed: Megabytes,
) {
    let factor = ratio(asked, allowed);
    let cpus_per_task = size.cpus_per_task.unwrap_or(1).saturating_mul(factor);
    size.cpus_per_task = Some(cpus_per_task);
    size.memory = Some(MemoryRequest::PerCpu(asked.div_ceil(factor.into())));
    match request.tasks {
        Some(tasks) => {
            size.min_cpus = tasks.saturating_mul(cpus_per_task);
            size.max_cpus = size.max_cpus.map(|most| most.max(size.min_cpus));
        }
        None => size.min_cpus_per_node = cpus_per_task,
    }
}

/// Each node gives at least `needed` CPUs, which are divided among its tasks.
fn raise_cpus_per_node(size: &mut StatedSize, request: &JobRequest, needed: u32) {
    size.min_cpus_per_node = needed;
    if needed > size.min_cpus {
        size.min_cpus = needed;
        size.max_cpus = size.max_cpus.map(|most| most.max(needed));
    }
    let nodes = request.min_nodes.max(1);
    let cpus_per_task = match (request.tasks_per_node, request.tasks) {
        (Some(tasks @ 1..), _) => {
            let each = needed.div_ceil(tasks);
            size.min_cpus_per_node = each.saturating_mul(tasks);
            each
        }
        (_, Some(tasks @ 1..)) => {
            let each = needed.saturating_mul(nodes).div_ceil(tasks);
            size.min_cpus_per_node = each.saturating_mul(tasks) / nodes;
            size.min_cpus = size.min_cpus_per_node;
            each
        }
        _ => needed.max(size.cpus_per_task.unwrap_or(1)),
    };
    size.cpus_per_task = Some(cpus_per_task);
}
