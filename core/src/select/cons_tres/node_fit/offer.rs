//! The cores and CPUs that a node offers, whether or not it is then refused: "MaxCPUsPerNode" to "The
//! cores that are offered" in `docs/rules/node-cpus.md`. Acts on `MaxCPUsPerNode` and
//! `--cores-per-socket`.

use super::cores::FreeCores;
use super::tasks::TaskFootprint;
use crate::model::config::NodeShape;
use crate::model::sets::CoreSet;
use crate::select::fit::{cores_on_socket, socket_cores};
use crate::select::request::SelectRequest;

pub struct CpuOffer<'a> {
    pub request: &'a SelectRequest<'a>,
    pub shape: &'a NodeShape,
    pub tasks: TaskFootprint<'a>,
    /// What the rules for sockets leave of the open cores.
    pub free: CoreSet,
    pub free_cpus: u32,
    pub partition_cpus: u32,
    /// What `MaxCPUsPerNode` leaves, where it binds.
    pub partition_room: Option<u32>,
    /// The sockets that have the job's `--cores-per-socket`.
    pub passing_sockets: u32,
    /// The free cores of those sockets.
    pub left: CoreSet,
    /// Those of them that are offered.
    pub cores: CoreSet,
    /// The CPUs that they carry. Zero if the cores that are left are too few for the job.
    pub carried: u32,
}

impl<'a> CpuOffer<'a> {
    /// `own` are the cores of the partition's jobs, if those are known.
    pub fn new(
        request: &'a SelectRequest,
        shape: &'a NodeShape,
        open: CoreSet,
        own: Option<&CoreSet>,
    ) -> Self {
        let free = FreeCores::new(request, shape, open, own);
        let free_cpus = free.cores.count_ones(..) as u32 * shape.cpus_per_core();
        let limit = request.partition.max_cpus_per_node;
        let (passing_sockets, left) = passing(shape, &free.cores, layout(request).1);
        let tasks = TaskFootprint::new(request, shape);
        let (cores, carried) = tasks.carry(&left, tasks.usable(&left).unwrap_or(0));
        Self {
            request,
            shape,
            tasks,
            free: free.cores,
            free_cpus,
            partition_cpus: free.partition_cpus,
            partition_room: limit.and_then(|limit| room(limit, free_cpus, free.partition_cpus)),
            passing_sockets,
            left,
            cores,
            carried,
        }
    }

    /// Before memory lowers them.
    pub fn cpus(&self) -> u32 {
        self.carried.min(self.partition_room.unwrap_or(u32::MAX))
    }
}

/// `--sockets-per-node` and `--cores-per-socket`.
pub fn layout(request: &SelectRequest) -> (u32, u32) {
    let at_least_one = |option: Option<u32>| option.unwrap_or(1).max(1);
    (
        at_least_one(request.job_request.sockets_per_node),
        at_least_one(request.job_request.cores_per_socket),
    )
}

fn room(limit: u32, free_cpus: u32, partition_cpus: u32) -> Option<u32> {
    (free_cpus + partition_cpus > limit).then(|| limit.saturating_sub(partition_cpus))
}

/// How many sockets have at least `least` of the cores, and the cores of those.
fn passing(shape: &NodeShape, free: &CoreSet, least: u32) -> (u32, CoreSet) {
    let (mut sockets, mut cores) = (0, free.clone());
    for socket in 0..shape.sockets {
        match cores_on_socket(free, shape, socket) {
            0 => {}
            own if own < least => cores.remove_range(socket_cores(shape, socket)),
            _ => sockets += 1,
        }
    }
    (sockets, cores)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn max_cpus_per_node_binds_only_where_it_could_be_exceeded() {
        assert_eq!(room(8, 5, 3), None);
        assert_eq!(room(8, 6, 3), Some(5));
        assert_eq!(room(8, 2, 10), Some(0));
    }

    #[test]
    fn a_socket_with_too_few_cores_offers_none() {
        let shape = NodeShape {
            sockets: 2,
            cores_per_socket: 4,
            ..NodeShape::default()
        };
        let (sockets, cores) = passing(&shape, &(3..7).collect(), 2);
        assert_eq!((sockets, cores), (1, (4..7).collect()));
    }
}
