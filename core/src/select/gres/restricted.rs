//! The cores that are kept for jobs with GPUs: `docs/rules/restricted-cores.md`. Acts on
//! `RestrictedCoresPerGPU`.

use alloc::vec::Vec;

use super::job::JobGres;
use super::offer::{NodeOffer, Part, count_by_socket};
use super::supply::Supply;
use crate::model::config::{ConsumableUnit, NodeShape};
use crate::model::ids::NodeId;
use crate::model::sets::CoreSet;
use crate::select::fit::socket_cores;

impl JobGres<'_> {
    /// The node's restricted cores, if the job asks for nothing that they are kept for.
    pub fn barred_cores(&self, node: NodeId) -> CoreSet {
        let node = self.config.node(node);
        let mut kinds = self.job.gres.iter().map(|request| &request.kind);
        match node.shape.restricted_cores_per_gpu == 0
            || kinds.any(|kind| kind.is_gpu() || kind.is_share())
        {
            true => CoreSet::default(),
            false => node.restricted_cores(),
        }
    }
}

impl NodeOffer {
    /// Leaves `open` only those restricted cores that some request is offered.
    pub(super) fn offer_restricted(&mut self, job: &JobGres, id: NodeId, open: &mut CoreSet) {
        let node = job.config.node(id);
        let each = node.shape.restricted_cores_per_gpu as usize;
        if each == 0 || job.parameters.unit == ConsumableUnit::Socket {
            return;
        }
        let mut withheld = node.restricted_cores();
        for part in &mut self.parts {
            let request = part.asked(job);
            let supply = Supply::new(job, request, id, &self.usage);
            let size = if request.kind.is_share() { 1 } else { each };
            for group in supply.iter().flat_map(Supply::groups) {
                for socket in 0..node.shape.sockets {
                    let own = socket_cores(&node.shape, socket);
                    let own: Vec<usize> = own
                        .filter(|core| group.restricted.contains(*core) && open.contains(*core))
                        .collect();
                    part.restricted
                        .extend(own.chunks_exact(size).flatten().copied());
                }
            }
            withheld.difference_with(&part.restricted);
        }
        open.difference_with(&withheld);
    }

    /// Once the node's GRES are taken, drops the highest restricted cores beyond those that they
    /// bring. Tells whether there were any.
    pub fn drop_unbacked(&self, shape: &NodeShape, cores: &mut CoreSet) -> bool {
        let before = cores.count_ones(..);
        for part in &self.parts {
            let own: Vec<usize> = part
                .restricted
                .ones()
                .filter(|core| cores.contains(*core))
                .collect();
            own.into_iter()
                .skip(brought(shape, part.total))
                .for_each(|core| cores.remove(core));
        }
        cores.count_ones(..) < before
    }
}

impl Part {
    /// For each socket, the GPUs that go with the restricted ones of `cores`. Empty if there are none.
    pub(super) fn gpus_for(&self, shape: &NodeShape, cores: &CoreSet) -> Vec<u64> {
        let own: CoreSet = self
            .restricted
            .ones()
            .filter(|core| cores.contains(*core))
            .collect();
        if own.is_clear() {
            return Vec::new();
        }
        let counts = count_by_socket(shape, &own).into_iter();
        counts
            .map(|count| count.div_ceil(shape.restricted_cores_per_gpu.into()))
            .collect()
    }
}

/// The restricted cores that so many units bring.
pub(super) fn brought(shape: &NodeShape, units: u64) -> usize {
    let cores = units.saturating_mul(shape.restricted_cores_per_gpu.into());
    cores.try_into().unwrap_or(usize::MAX)
}
