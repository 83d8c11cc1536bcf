//! Lowers a node's offer to what its free CPUs and memory can support.

use super::job::JobGres;
use super::offer::{NodeOffer, Part, has_core, per_socket_shortage};
use super::supply::{Supply, absent};
use crate::model::config::{Megabytes, NodeShape};
use crate::model::ids::NodeId;
use crate::model::obstacle::gres::{GresObstacle, Shortage};
use crate::model::sets::CoreSet;

/// What the job could have of a node besides its GRES.
#[derive(Clone, Copy)]
pub struct Room<'a> {
    pub cpus: u32,
    pub cores: &'a CoreSet,
    /// `None` where memory is not tracked.
    pub memory: Option<Megabytes>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct GpuCount {
    pub usable: u64,
    /// On sockets with a usable core. Between nodes of equal weight, the one with more wins.
    pub near: u8,
}

impl NodeOffer {
    pub fn prune(
        &mut self,
        job: &JobGres,
        node: NodeId,
        room: Room,
    ) -> Result<GpuCount, GresObstacle> {
        let shape = &job.config.node(node).shape;
        let mut gpus = GpuCount::default();
        for part in &mut self.parts {
            let request = &job.job.gres[part.request];
            let supply = Supply::new(job, request, node, &self.usage);
            let supply = supply.ok_or_else(|| absent(request))?;
            let least = least_on_node(job, &supply, part.total);
            let near = part.drop_far(shape, room.cores, job.job.enforce_binding);
            part.support(job, &supply, shape, room, least)?;
            if request.kind.is_gpu() {
                let near = near.min(part.cap.unwrap_or(near));
                gpus.usable += part.total;
                gpus.near = gpus.near.saturating_add(near.try_into().unwrap_or(u8::MAX));
            }
        }
        Ok(gpus)
    }
}

fn least_on_node(job: &JobGres, supply: &Supply, offered: u64) -> u64 {
    let request = supply.request;
    let own = if job.whole_node {
        offered
    } else {
        request.per_node.max(1)
    };
    let tasks = job.job.tasks_per_node.unwrap_or(0);
    own.max(request.per_socket.saturating_mul(expected_sockets(job)))
        .max(request.per_task.saturating_mul(tasks.into()))
}

/// Slurm works this out from `--ntasks-per-socket` alone, and not from `--sockets-per-node`.
fn expected_sockets(job: &JobGres) -> u64 {
    let (tasks, nodes) = (job.job.tasks.unwrap_or(0), job.job.min_nodes.max(1));
    let cpus = job
        .job
        .min_cpus
        .max(tasks.saturating_mul(job.cpus_per_task));
    let each = (job.job.tasks_per_socket).filter(|&each| each > 0 && cpus / nodes > 1);
    each.map_or(1, |each| (tasks / nodes).div_ceil(each).into())
}

impl Part {
    /// Returns the count on sockets that have a usable core. Enforced binding keeps only those.
    fn drop_far(&mut self, shape: &NodeShape, cores: &CoreSet, bound: bool) -> u64 {
        let mut near = self.total;
        for (socket, count) in self.near.iter_mut().enumerate() {
            if !has_core(shape, cores, socket) {
                near = near.saturating_sub(*count);
                if bound {
                    (self.total, *count) = (near, 0);
                }
            }
        }
        near
    }

    fn support(
        &mut self,
        job: &JobGres,
        supply: &Supply,
        shape: &NodeShape,
        room: Room,
        least: u64,
    ) -> Result<(), GresObstacle> {
        let request = supply.request;
        let cpus_each = job.cpus_each(request);
        let lacks_cpus = |count: u64, free: u64| {
            GresObstacle::Cpus(Shortage {
                total: shape.cpus.into(),
                ..supply.shortage(count.saturating_mul(cpus_each), free)
            })
        };
        if request.least_on_node().saturating_mul(cpus_each) > room.cpus.into() {
            return Err(lacks_cpus(request.least_on_node(), room.cpus.into()));
        }
        if self.total < least {
            return Err(self.too_few(job, supply, shape, least));
        }
        let memory_each = job.memory_each(request);
        if let Some(free) = room.memory.filter(|_| memory_each > 0) {
            if free / memory_each < least {
                return Err(GresObstacle::Memory {
                    kind: request.kind.clone(),
                    asked: memory_each.saturating_mul(least),
                    free,
                    total: shape.memory.saturating_sub(shape.system_memory),
                });
            }
            self.cap = Some(free / memory_each);
            self.total = self.total.min(free / memory_each);
        }
        if !job.whole_node && !self.lower_cap(request.per_node) {
            self.lower_cap(request.per_job);
        }
        if cpus_each > 0 && (request.tasks_each == 0 || !job.whole_node) {
            let cpus = room.cores.count_ones(..) as u64 * u64::from(shape.cpus_per_core());
            if cpus / cpus_each < least {
                return Err(lacks_cpus(least, cpus));
            }
            self.lower_cap(cpus / cpus_each);
        }
        match self.cap {
            Some(cap) if cap < least => Err(supply.too_few(least)),
            _ => Ok(()),
        }
    }

    fn too_few(
        &self,
        job: &JobGres,
        supply: &Supply,
        shape: &NodeShape,
        least: u64,
    ) -> GresObstacle {
        let free: u64 = supply.groups().map(|group| supply.free(group)).sum();
        if free < least {
            supply.too_few(least)
        } else if job.job.enforce_binding {
            GresObstacle::Binding(supply.shortage(least, self.reachable()))
        } else {
            per_socket_shortage(supply, shape)
        }
    }

    fn lower_cap(&mut self, to: u64) -> bool {
        let lower = to > 0 && self.cap.is_none_or(|cap| cap > to);
        if lower {
            self.cap = Some(to);
        }
        lower
    }
}
