//! Holds a node's devices against the cores and memory that it offers: "What the node's cores and
//! memory support" and "Near GPUs break ties" in `docs/rules/node-gres.md`. Acts on
//! `--cpus-per-gpu`, `--mem-per-gpu`, their defaults and `--ntasks-per-gpu`.

use super::job::JobGres;
use super::offer::{NodeOffer, Part, free_anywhere, out_of_reach, saturating_sum};
use super::supply::{Supply, absent};
use crate::model::config::{Megabytes, NodeShape};
use crate::model::gres::GresRequest;
use crate::model::ids::NodeId;
use crate::model::obstacle::gres::{GresObstacle, Shortage};
use crate::model::sets::CoreSet;
use crate::select::fit::{cores_on_socket, job_memory};

/// What a node offers besides its devices.
pub struct Backing<'a> {
    pub cores: &'a CoreSet,
    pub cpus: u32,
    /// What is free, where memory is tracked.
    pub memory: Option<Megabytes>,
}

#[derive(Default)]
pub struct SupportedGpus {
    pub near: u8,
    pub usable: u64,
}

/// The most units that a node gives a request, by what sets the bound.
struct UnitCaps {
    memory: Option<u64>,
    one_device: Option<u64>,
    count: Option<u64>,
    cpus: Option<u64>,
}

impl NodeOffer {
    /// Lowers each total to what `backing` supports, and sets the caps.
    pub fn support(
        &mut self,
        job: &JobGres,
        node: NodeId,
        backing: &Backing,
    ) -> Result<SupportedGpus, GresObstacle> {
        let shape = &job.config.node(node).shape;
        let mut gpus = SupportedGpus::default();
        for part in &mut self.parts {
            let request = part.asked(job);
            let supply = Supply::new(job, request, node, &self.usage);
            let supply = supply.ok_or_else(|| absent(request))?;
            let least = least(job, request, part.total);
            let near = part.near_count(shape, backing.cores, job.job.enforce_binding);
            if part.total < least {
                return Err(too_few(job, &supply, least, part.total));
            }
            let caps = UnitCaps::new(job, &supply, shape, backing, self.ever);
            if let Some(obstacle) = caps.below(least, job, &supply, shape, backing) {
                return Err(obstacle);
            }
            let each = job.cpus_each(request);
            let cpus = each.saturating_mul(request.least_on_node());
            if cpus > backing.cpus.into() {
                return Err(too_few_cpus(request, shape, cpus, backing.cpus.into()));
            }
            part.total = part.total.min(caps.memory.unwrap_or(u64::MAX));
            part.cap = caps.smallest();
            if request.kind.is_gpu() {
                let near = near.min(part.cap.unwrap_or(near));
                gpus.near = gpus.near.saturating_add(near.try_into().unwrap_or(u8::MAX));
                gpus.usable = gpus.usable.saturating_add(part.total);
            }
        }
        Ok(gpus)
    }
}

impl Part {
    /// The total less the devices on sockets without `cores`, which a bound job loses.
    fn near_count(&mut self, shape: &NodeShape, cores: &CoreSet, bound: bool) -> u64 {
        let far = (0..self.near.len()).filter(|s| cores_on_socket(cores, shape, *s as u32) == 0);
        let near = (self.total).saturating_sub(saturating_sum(far.clone().map(|s| self.on(s))));
        if bound {
            far.for_each(|socket| self.lower_socket(socket, 0));
        }
        near
    }
}

impl UnitCaps {
    fn new(
        job: &JobGres,
        supply: &Supply,
        shape: &NodeShape,
        backing: &Backing,
        ever: bool,
    ) -> Self {
        let request = supply.request;
        let memory = (backing.memory).and_then(|free| free.checked_div(job.memory_each(request)));
        let one_device = match supply.one_device && memory.is_none() && !ever {
            true => supply.groups().map(|group| supply.free(group)).max(),
            false => None,
        };
        let count = match request.per_node {
            _ if job.whole_node => 0,
            count @ 1.. if memory.or(one_device).is_none_or(|cap| count < cap) => count,
            _ => request.per_job,
        };
        let cpus = core_cpus(shape, backing.cores).checked_div(job.cpus_each(request));
        Self {
            memory,
            one_device,
            count: (count > 0).then_some(count),
            cpus: cpus.filter(|_| !(job.whole_node && request.tasks_each > 0)),
        }
    }

    fn smallest(&self) -> Option<u64> {
        let all = [self.memory, self.one_device, self.count, self.cpus];
        all.into_iter().flatten().min()
    }

    /// What keeps the node from giving `least`, if any cap does.
    fn below(
        &self,
        least: u64,
        job: &JobGres,
        supply: &Supply,
        shape: &NodeShape,
        backing: &Backing,
    ) -> Option<GresObstacle> {
        let request = supply.request;
        let binds = |cap: Option<u64>| cap.is_some_and(|cap| cap < least);
        if binds(self.memory) {
            Some(GresObstacle::Memory {
                kind: request.kind.clone(),
                asked: least.saturating_mul(job.memory_each(request)),
                free: backing.memory.unwrap_or(0),
                total: job_memory(shape),
            })
        } else if binds(self.one_device) {
            Some(supply.too_few(least))
        } else if binds(self.cpus) {
            let asked = least.saturating_mul(job.cpus_each(request));
            let free = core_cpus(shape, backing.cores);
            Some(too_few_cpus(request, shape, asked, free))
        } else {
            binds(self.count).then(|| GresObstacle::Tasks {
                kind: request.kind.clone(),
                tasks: job.job.tasks_per_node.unwrap_or(1).into(),
            })
        }
    }
}

/// The units that a node must give. `total` includes the far ones.
fn least(job: &JobGres, request: &GresRequest, total: u64) -> u64 {
    let of_node = match job.whole_node {
        true => total,
        false => request.per_node.max(1),
    };
    let tasks = job.job.tasks_per_node.unwrap_or(1);
    let of_tasks = request.per_task.saturating_mul(tasks.into());
    let of_sockets = (request.per_socket).saturating_mul(sockets_expected(job).into());
    of_node.max(of_tasks).max(of_sockets)
}

fn sockets_expected(job: &JobGres) -> u32 {
    let request = job.job;
    let for_tasks = (request.tasks.unwrap_or(0)).saturating_mul(job.cpus_per_task);
    let cpus = request.min_cpus.max(for_tasks) / request.min_nodes.max(1);
    match request.tasks_per_socket {
        Some(each @ 1..) if cpus > 1 => {
            let tasks = request.tasks.unwrap_or(0) / request.min_nodes.max(1);
            tasks.div_ceil(each)
        }
        _ => 1,
    }
}

/// Why the total is only `found`. Without binding, a count per socket has lowered it.
fn too_few(job: &JobGres, supply: &Supply, least: u64, found: u64) -> GresObstacle {
    if job.job.enforce_binding || free_anywhere(supply) < least {
        out_of_reach(supply, least, found)
    } else {
        GresObstacle::Count(supply.shortage(least, found))
    }
}

fn core_cpus(shape: &NodeShape, cores: &CoreSet) -> u64 {
    cores.count_ones(..) as u64 * u64::from(shape.cpus_per_core())
}

pub(super) fn too_few_cpus(
    request: &GresRequest,
    shape: &NodeShape,
    asked: u64,
    free: u64,
) -> GresObstacle {
    let all = u64::from(shape.cores() * shape.cpus_per_core());
    GresObstacle::Cpus(Shortage {
        kind: request.kind.clone(),
        asked,
        free,
        total: (all.saturating_sub(core_cpus(shape, &shape.system_cores))).max(free),
    })
}
