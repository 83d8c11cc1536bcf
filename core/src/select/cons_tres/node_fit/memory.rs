//! How many CPUs a node's memory feeds: "Memory" in `docs/rules/node-cpus.md`. Acts on `--mem`,
//! `--mem-per-cpu`, their defaults and `MemSpecLimit`.

use crate::model::config::{ConsumableUnit, Megabytes, MemoryRequest, NodeShape};
use crate::model::obstacle::placement::{PlacementNote, UnfedCpus};
use crate::model::trace::Note;
use crate::select::cons_tres::report::NodeReport;
use crate::select::fit::job_memory;
use crate::select::request::SelectRequest;

/// One node's memory as one job sees it.
pub struct NodeMemory<'a> {
    request: &'a SelectRequest<'a>,
    pub free: Megabytes,
    total: Megabytes,
    demand: MemoryDemand,
}

enum MemoryDemand {
    PerNode(Megabytes),
    /// `stated` is what the job asked for each CPU.
    PerCpu {
        stated: Megabytes,
        pieces: Pieces,
    },
}

/// CPUs that each `cost` some memory, and can be dropped only `size` at a time.
#[derive(Clone, Copy)]
struct Pieces {
    size: u32,
    cost: Megabytes,
}

impl<'a> NodeMemory<'a> {
    pub fn new(request: &'a SelectRequest, shape: &NodeShape, used: Megabytes, ever: bool) -> Self {
        let total = job_memory(shape);
        let comes_with_gpus = !ever && request.memory_per_gpu().is_some();
        let demand = match request.stated_memory() {
            _ if !request.tracks_memory || comes_with_gpus => MemoryDemand::PerNode(0),
            MemoryRequest::PerNode(0) => MemoryDemand::PerNode(total),
            MemoryRequest::PerNode(memory) => MemoryDemand::PerNode(memory),
            MemoryRequest::PerCpu(stated) => MemoryDemand::PerCpu {
                stated,
                pieces: Pieces::new(request, shape, stated),
            },
        };
        Self {
            request,
            free: total.saturating_sub(used),
            total,
            demand,
        }
    }

    /// How many of the offered `cpus` can be fed.
    pub fn feeds(&self, cpus: u32) -> u32 {
        match self.demand {
            _ if self.all_or_nothing(cpus) > self.free => 0,
            MemoryDemand::PerNode(_) => cpus,
            MemoryDemand::PerCpu { pieces, .. } => {
                let fed = pieces.fed(cpus, self.free);
                let in_tasks = fed - fed % self.request.cpus_per_task;
                let least = self.request.job_request.tasks_per_node.unwrap_or(0);
                if in_tasks < least { 0 } else { in_tasks }
            }
        }
    }

    /// Reports a lack of the memory that the job would need here, given an offer of `cpus`, or else
    /// that it feeds only some of them.
    pub fn report_for(&self, cpus: u32, report: &mut NodeReport) {
        if !report.is_on() {
            return;
        }
        let asked = match self.demand {
            MemoryDemand::PerCpu { pieces, .. } if self.all_or_nothing(cpus) <= self.free => {
                let each = self.request.cpus_per_task;
                let tasks = self.request.cpus_on_a_node().div_ceil(each);
                pieces.needed(cpus, tasks.saturating_mul(each))
            }
            _ => self.all_or_nothing(cpus),
        };
        if asked > self.free {
            report.memory(asked, self.free, self.total);
        } else if let MemoryDemand::PerCpu { stated, pieces } = self.demand
            && pieces.fed(cpus, self.free) < cpus
        {
            let unfed = UnfedCpus {
                node: report.node,
                per_cpu: stated,
                free: self.free,
                cpus,
                fed: self.feeds(cpus),
            };
            report
                .trace
                .note(|| Note::Placement(PlacementNote::UnfedCpus(unfed)));
        }
    }

    /// The memory without which the job can use none of `cpus`.
    fn all_or_nothing(&self, cpus: u32) -> Megabytes {
        match self.demand {
            MemoryDemand::PerNode(memory) => memory,
            MemoryDemand::PerCpu { stated, .. } if self.request.sharing.whole_nodes => {
                stated.saturating_mul(cpus.into())
            }
            MemoryDemand::PerCpu { .. } => 0,
        }
    }
}

impl Pieces {
    fn new(request: &SelectRequest, shape: &NodeShape, stated: Megabytes) -> Self {
        let threads = shape.cpus_per_core();
        let one_cpu_per_core =
            request.job_request.tasks_per_core == Some(1) && request.cpus_per_task == 1;
        let (size, charged) = match request.unit {
            ConsumableUnit::Cpu => (1, 1),
            _ if one_cpu_per_core => (1, threads),
            ConsumableUnit::Core => (threads, 1),
            ConsumableUnit::Socket => (threads * shape.cores_per_socket, 1),
        };
        let limit = request.cpu_limit_per_core(shape).unwrap_or(size);
        Self {
            size: size.min(limit).max(1),
            cost: stated.saturating_mul(charged.into()).max(1),
        }
    }

    /// What is left of `cpus` once `memory` feeds them all.
    fn fed(self, cpus: u32, memory: Megabytes) -> u32 {
        let hungry = u64::from(cpus).saturating_sub(memory / self.cost) as u32;
        cpus.saturating_sub(hungry.div_ceil(self.size).saturating_mul(self.size))
    }

    /// The memory with which at least `wanted` are left of `cpus`.
    fn needed(self, cpus: u32, wanted: u32) -> Megabytes {
        let left = wanted + cpus.saturating_sub(wanted) % self.size;
        self.cost.saturating_mul(left.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_feeds_whole_cores() {
        let cores = Pieces {
            size: 2,
            cost: 1000,
        };
        assert_eq!(cores.fed(8, 5000), 4);
        assert_eq!(cores.needed(8, 5), 6000);
        assert_eq!(cores.fed(8, 6000), 6);
    }
}
