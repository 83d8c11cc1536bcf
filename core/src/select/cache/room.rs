//! A shortcut: sums of cores, memory and GPUs tell from when a node is worth testing for a job.

use alloc::vec::Vec;

use super::Moment;
use crate::model::config::{Megabytes, Node};
use crate::model::ids::NodeId;
use crate::model::sets::CoreSet;
use crate::select::fit::job_memory;
use crate::select::gres::NodeGres;
use crate::select::occupancy::{Occupancy, OccupancyView, Presence};

/// The most that a node could give a job that needs idle cores, or the least that such a job needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Room {
    pub cpus: u32,
    /// No core is taken, other than the system's.
    pub is_whole: bool,
    pub memory: Megabytes,
    pub gpus: u64,
}

impl Room {
    #[inline]
    pub fn covers(&self, need: &Self) -> bool {
        (self.cpus >= need.cpus)
            & (self.memory >= need.memory)
            & (self.gpus >= need.gpus)
            & (self.is_whole >= need.is_whole)
    }

    pub fn now(hardware: &Node, occupancy: &Occupancy, node: NodeId) -> Self {
        let mut taken = Taken::default();
        for other in OccupancyView::new(occupancy).on(node) {
            taken.add(other);
        }
        taken.leaves(hardware, occupancy.gres_in_use(node))
    }

    /// After each end of a job on the node, soonest first. `ends` is by slot.
    pub fn after_ends(
        hardware: &Node,
        occupancy: &Occupancy,
        node: NodeId,
        ends: &[Moment],
    ) -> Vec<(Moment, Self)> {
        let present = OccupancyView::new(occupancy);
        let mut others: Vec<Presence> = present.on(node).collect();
        others.sort_unstable_by_key(|other| ends[other.holding.slot]);
        let mut gres = occupancy.gres_in_use(node).clone();
        let free_gpus = others.iter().map(|other| {
            gres.remove(&hardware.gres, &other.holding.share.gres);
            gres.most_free_gpus(&hardware.gres)
        });
        let free_gpus: Vec<u64> = free_gpus.collect();
        let (mut taken, mut steps) = (Taken::default(), Vec::with_capacity(others.len()));
        for (other, gpus) in others.into_iter().zip(free_gpus).rev() {
            let room = taken.leaves(hardware, &NodeGres::default());
            steps.push((ends[other.holding.slot], Self { gpus, ..room }));
            taken.add(other);
        }
        steps.reverse();
        steps
    }
}

#[derive(Default)]
struct Taken {
    cores: CoreSet,
    memory: Megabytes,
}

impl Taken {
    fn add(&mut self, other: Presence) {
        if other.holds_cores() {
            self.cores.union_with(&other.holding.cores);
        }
        self.memory = self.memory.saturating_add(other.holding.share.memory);
    }

    fn leaves(&self, hardware: &Node, gres: &NodeGres) -> Room {
        let shape = &hardware.shape;
        let all = ..shape.cores() as usize;
        let mut of_jobs = self.cores.clone();
        of_jobs.difference_with(&shape.system_cores);
        Room {
            cpus: (shape.cores() - self.cores.count_ones(all) as u32) * shape.cpus_per_core(),
            is_whole: of_jobs.count_ones(all) == 0,
            memory: job_memory(shape).saturating_sub(self.memory),
            gpus: gres.most_free_gpus(&hardware.gres),
        }
    }
}
