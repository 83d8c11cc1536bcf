//! Which of a node's cores a job may have: "Specialized cores" to "MaxCPUsPerSocket" in
//! `docs/rules/node-cpus.md`. Acts on `CoreSpecCount`, `CpuSpecList`, `--core-spec`,
//! `spec_cores_first`, `CR_Socket` and `MaxCPUsPerSocket`.

use crate::model::config::{ConsumableUnit, NodeShape};
use crate::model::sets::CoreSet;
use crate::select::fit::{cores_on_socket, socket_cores};
use crate::select::request::SelectRequest;

/// The cores that are not specialized for this job.
pub fn job_cores(request: &SelectRequest, shape: &NodeShape) -> CoreSet {
    let mut cores = CoreSet::all(shape.cores() as usize);
    match request.job_request.core_spec {
        None => cores.difference_with(&shape.system_cores),
        Some(count) => specialization_order(shape, request.config.select.system_cores_first)
            .take(count as usize)
            .for_each(|core| cores.remove(core)),
    }
    cores
}

/// Every core, in the order in which `--core-spec` keeps them back.
fn specialization_order(shape: &NodeShape, from_first: bool) -> impl Iterator<Item = usize> {
    let (sockets, width) = (shape.sockets as usize, shape.cores_per_socket as usize);
    let all = sockets * width;
    let in_turn = (0..all)
        .map(move |turn| turn % sockets * width + turn / sockets)
        .map(move |core| if from_first { core } else { all - 1 - core });
    let configured = &shape.system_cores;
    (configured.ones()).chain(in_turn.filter(|core| !configured.contains(*core)))
}

/// What the rules for sockets leave of the open cores.
pub struct FreeCores {
    pub cores: CoreSet,
    /// What counts against `MaxCPUsPerNode`.
    pub partition_cpus: u32,
}

impl FreeCores {
    /// `own` are the cores of the partition's jobs, if those are known.
    pub fn new(
        request: &SelectRequest,
        shape: &NodeShape,
        open: CoreSet,
        own: Option<&CoreSet>,
    ) -> Self {
        let mut free = Self {
            cores: open,
            partition_cpus: 0,
        };
        if !request.counts_partition_cores() {
            return free;
        }
        let mut used_cores = own.cloned().unwrap_or_default();
        used_cores.difference_with(&free.cores);
        let whole_sockets =
            request.unit == ConsumableUnit::Socket && request.job_request.core_spec.is_none();
        let threads = shape.cpus_per_core();
        for socket in 0..shape.sockets {
            let open = cores_on_socket(&free.cores, shape, socket);
            let used = cores_on_socket(&used_cores, shape, socket);
            let seems_used = own.is_none() && open < shape.cores_per_socket;
            let (offered, charged) = match request.partition.max_cpus_per_socket {
                _ if whole_sockets && used > 0 => (0, used + open),
                _ if whole_sockets && seems_used => (0, 0),
                Some(limit) if used * threads >= limit => (0, used),
                Some(limit) => (limit / threads, used),
                None => (open, used),
            };
            (free.cores).keep_lowest(socket_cores(shape, socket), offered as usize);
            free.partition_cpus += charged * threads;
        }
        free
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;

    #[test]
    fn core_spec_takes_the_configured_cores_and_then_goes_round_the_sockets() {
        let order = |configured: &[usize], from_first| -> Vec<usize> {
            let shape = NodeShape {
                sockets: 2,
                cores_per_socket: 4,
                system_cores: configured.iter().copied().collect(),
                ..NodeShape::default()
            };
            specialization_order(&shape, from_first).take(3).collect()
        };
        assert_eq!(order(&[], false), [7, 3, 6]);
        assert_eq!(order(&[], true), [0, 4, 1]);
        assert_eq!(order(&[3], false), [3, 7, 6]);
    }
}
