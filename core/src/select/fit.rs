//! What one node, or each of some like neighbours, can give one job.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::ops::Range;

use super::gres::NodeOffer;
use super::node_rank::NodeRank;
use crate::model::config::{Megabytes, NodeShape};
use crate::model::ids::{JobId, NodeId};
use crate::model::obstacle::placement::PlacementObstacle;
use crate::model::sets::{CoreSet, NodeSet};
use crate::model::trace::{Note, Trace};

/// The choice of nodes lowers `cpus` and trims `offer` to what the job takes.
#[derive(Clone, Debug)]
pub struct NodeFit {
    pub node: NodeId,
    /// How many nodes from that one on it stands for. The other fields are for each of them.
    pub count: u32,
    /// Lower is preferred.
    pub weight: NodeRank,
    /// The CPUs that the job could use here.
    pub cpus: u32,
    /// The free CPUs, whatever the job could use of them.
    pub free_cpus: u32,
    /// The CPUs that binding or CPUs per GPU call for. The choice sets this and `max_tasks`.
    pub gres_cpus: u32,
    pub max_tasks: u32,
    /// The GPUs that the job could use here.
    pub gpus: u64,
    /// Shared by nodes that are alike, until the choice narrows one.
    pub offer: Rc<Offer>,
}

#[derive(Clone, Debug, Default)]
pub struct Offer {
    pub cores: CoreSet,
    pub gres: NodeOffer,
}

#[derive(Clone)]
pub struct Fitted {
    /// Its weight is left for the caller. It has no CPUs if the memory feeds none.
    pub fit: NodeFit,
    /// For a job with GRES, how many GPUs are near their free cores.
    pub nearby_gpus: Option<u8>,
}

impl NodeFit {
    pub fn nodes(&self) -> Range<usize> {
        self.node.index()..self.node.index() + self.count as usize
    }

    /// Whether `next` begins where this one ends, and differs in nothing else.
    #[inline]
    pub fn goes_on_in(&self, next: &Self) -> bool {
        self.nodes().end == next.node.index()
            && Rc::ptr_eq(&self.offer, &next.offer)
            && (self.cpus, self.weight) == (next.cpus, next.weight)
    }

    pub fn offer_mut(&mut self) -> &mut Offer {
        Rc::make_mut(&mut self.offer)
    }

    /// Drops the cores that narrowing for GRES counted out.
    pub fn clip_cores(&mut self, shape: &NodeShape) {
        if self.offer.gres.is_weighed() {
            let Offer { cores, gres } = self.offer_mut();
            gres.clip(shape, cores);
        }
    }
}

pub fn node_count(fits: &[NodeFit]) -> u32 {
    fits.iter().map(|fit| fit.count).sum()
}

/// `fits` are in node order.
pub fn node_set(fits: &[NodeFit]) -> NodeSet {
    let mut nodes = NodeSet::with_room(fits.last().map_or(0, |fit| fit.nodes().end));
    fits.iter().for_each(|fit| nodes.set_run(fit.nodes(), true));
    nodes
}

/// A fit for each node.
pub fn one_by_one(fits: Vec<NodeFit>) -> Vec<NodeFit> {
    let count = node_count(&fits) as usize;
    if count == fits.len() {
        return fits;
    }
    let mut single = Vec::with_capacity(count);
    for fit in fits {
        single.extend(fit.nodes().map(|node| NodeFit {
            node: NodeId::new(node),
            count: 1,
            ..fit.clone()
        }));
    }
    single
}

/// The node's memory, less what is kept for the system.
pub fn job_memory(shape: &NodeShape) -> Megabytes {
    shape.memory.saturating_sub(shape.system_memory)
}

/// Whether `asked` is `free` on the node. If not, notes that with the `jobs` that hold the rest.
pub fn has_memory(
    node: NodeId,
    [asked, free, total]: [Megabytes; 3],
    jobs: impl FnOnce() -> Vec<JobId>,
    trace: &mut Trace,
) -> bool {
    if asked > free {
        trace.note(|| {
            Note::NodeRefused(
                node,
                PlacementObstacle::Memory {
                    asked,
                    free,
                    total,
                    jobs: jobs(),
                }
                .into(),
            )
        });
    }
    asked <= free
}

/// The cores of one socket.
pub fn socket_cores(shape: &NodeShape, socket: u32) -> Range<usize> {
    let size = shape.cores_per_socket as usize;
    socket as usize * size..(socket as usize + 1) * size
}

/// How many of `cores` lie on one socket.
pub fn cores_on_socket(cores: &CoreSet, shape: &NodeShape, socket: u32) -> u32 {
    cores.count_ones(socket_cores(shape, socket)) as u32
}
