//! The conditions on a node's cores and CPUs in `docs/rules/node-cpus.md`. Each stands by itself.

use super::offer::{CpuOffer, layout};
use crate::model::config::NodeShape;
use crate::model::obstacle::placement::{Hardware, PlacementObstacle};
use crate::model::sets::CoreSet;
use crate::select::fit::cores_on_socket;
use crate::select::gres::NodeOffer;
use crate::select::request::SelectRequest;

/// `--core-spec` must leave a core.
pub fn too_few_to_specialize(
    request: &SelectRequest,
    shape: &NodeShape,
) -> Option<PlacementObstacle> {
    let asked = request.job_request.core_spec?.saturating_add(1);
    too_small(Hardware::Cores, asked, shape.cores())
}

fn too_small(what: Hardware, asked: u32, total: u32) -> Option<PlacementObstacle> {
    (asked > total).then(|| PlacementObstacle::TooSmall {
        what,
        asked: asked.into(),
        total: total.into(),
    })
}

impl CpuOffer<'_> {
    /// Whether it meets every condition. `devices` is `None` where the node lacks them.
    pub fn stands(&self, devices: Option<&NodeOffer>) -> bool {
        self.holds_tasks(self.cpus())
            && self.has_sockets()
            && self
                .partition_room
                .is_none_or(|room| room >= self.least_room())
            && self.too_small_hardware().next().is_none()
            && devices.is_none_or(|devices| self.bare_sockets(devices).next().is_none())
    }

    /// Whether so many CPUs are enough for the tasks that each of the job's nodes must hold.
    pub fn holds_tasks(&self, cpus: u32) -> bool {
        let request = self.request;
        cpus >= request
            .tasks_on_a_node()
            .max(1)
            .saturating_mul(request.cpus_per_task)
    }

    pub fn has_sockets(&self) -> bool {
        self.passing_sockets >= layout(self.request).0
    }

    /// The cores that are left. Too few sockets are a lack of their own, and cause no other.
    pub fn counted_cores(&self) -> &CoreSet {
        match self.has_sockets() {
            true => &self.left,
            false => &self.free,
        }
    }

    /// The fewest CPUs that `MaxCPUsPerNode` may leave, where it binds.
    pub fn least_room(&self) -> u32 {
        let (request, job_request) = (self.request, self.request.job_request);
        let counts = [
            Some(request.cpus_per_task),
            job_request.tasks_per_core,
            job_request.tasks_per_socket,
            request.cpu_limit_per_core(self.shape),
        ];
        let needs_two = counts.into_iter().flatten().any(|count| count > 1);
        let whole = if request.sharing.whole_nodes {
            self.free_cpus
        } else {
            0
        };
        whole.max(1 + u32::from(needs_two))
    }

    pub fn too_small_hardware(&self) -> impl Iterator<Item = PlacementObstacle> {
        let (request, shape) = (self.request, self.shape);
        let of_core = shape.cpus_per_core();
        let of_socket = of_core * shape.cores_per_socket;
        let bounds = [
            (
                Hardware::ThreadsPerCore,
                request.cpu_limit_per_core(shape),
                of_core,
            ),
            (
                Hardware::CpusPerSocket,
                request.job_request.tasks_per_socket,
                of_socket,
            ),
        ];
        (bounds.into_iter()).filter_map(|(what, asked, total)| too_small(what, asked?, total))
    }

    /// The required sockets that have no core left.
    pub fn bare_sockets(&self, devices: &NodeOffer) -> impl Iterator<Item = u32> {
        let is_bare =
            |socket: &u32| cores_on_socket(self.counted_cores(), self.shape, *socket) == 0;
        devices.required_sockets().filter(is_bare)
    }
}
