//! The CPUs that a node offers before its memory is looked at: "MaxCPUsPerNode" to "The cores that
//! are offered" in `docs/rules/node-cpus.md`. Acts on `MaxCPUsPerNode`, `--sockets-per-node`,
//! `--cores-per-socket` and `--threads-per-core`.

use super::cores::{FreeCores, job_cores};
use super::tasks::TaskFootprint;
use crate::model::config::NodeShape;
use crate::model::obstacle::placement::{Hardware, PlacementObstacle};
use crate::model::sets::CoreSet;
use crate::select::cons_tres::report::NodeReport;
use crate::select::fit::{cores_on_socket, socket_cores};
use crate::select::gres::NodeOffer;
use crate::select::request::SelectRequest;

pub struct CpuOffer {
    pub cores: CoreSet,
    pub cpus: u32,
    pub free_cpus: u32,
}

impl CpuOffer {
    /// `own` are the cores of the partition's jobs, if those are known.
    pub fn new(
        ask: &SelectRequest,
        open: CoreSet,
        own: Option<&CoreSet>,
        gres: Option<&NodeOffer>,
        report: &mut NodeReport,
    ) -> Option<Self> {
        let shape = report.shape(ask);
        if let Some(obstacle) = too_small(ask, shape) {
            report.lacks(|_| obstacle);
            return None;
        }
        let FreeCores {
            mut cores,
            partition_cpus,
        } = FreeCores::new(ask, shape, open, own);
        let free_cpus = cores.count_ones(..) as u32 * shape.cpus_per_core();
        let allowed = partition_allows(ask, free_cpus, partition_cpus, report);

        let layout = SocketLayout::new(ask);
        let has_layout = layout.select(&mut cores, shape);
        if !has_layout {
            layout.report(&cores, shape, report);
        }
        let mut required = gres.into_iter().flat_map(NodeOffer::required_sockets);
        let bare = required.find(|socket| cores_on_socket(&cores, shape, *socket) == 0);
        if let Some(socket) = bare {
            report.lacks(|jobs| PlacementObstacle::DeviceSocket { socket, jobs });
        }

        let tasks = TaskFootprint::new(ask, shape);
        let usable = tasks.usable(&cores);
        if report.is_on() && (usable.is_none() || tasks.takeable(&cores) < tasks.needed()) {
            let none_used = own.map(|_| CoreSet::default());
            let mut idle = FreeCores::new(ask, shape, job_cores(ask, shape), none_used.as_ref());
            if has_layout {
                layout.select(&mut idle.cores, shape);
            }
            report_cpus(ask, &tasks, [&cores, &idle.cores], report);
        }

        let usable = usable.filter(|_| has_layout && bare.is_none())?;
        let cpus = tasks.carry(&mut cores, usable).min(allowed);
        let for_tasks = ask.tasks_on_a_node().saturating_mul(ask.cpus_per_task);
        (cpus >= for_tasks.max(1)).then_some(Self {
            cores,
            cpus,
            free_cpus,
        })
    }
}

/// What the job asks of a core or a socket beyond what it has.
fn too_small(ask: &SelectRequest, shape: &NodeShape) -> Option<PlacementObstacle> {
    let threads = shape.cpus_per_core();
    let of_core = (ask.cpu_limit_per_core(shape), threads);
    let of_socket = (
        ask.request.tasks_per_socket,
        threads * shape.cores_per_socket,
    );
    let limits = [
        (Hardware::ThreadsPerCore, of_core),
        (Hardware::CpusPerSocket, of_socket),
    ];
    limits.into_iter().find_map(|(what, (asked, total))| {
        let (asked, total) = (u64::from(asked?), u64::from(total));
        (asked > total).then_some(PlacementObstacle::TooSmall { what, asked, total })
    })
}

/// The most CPUs that `MaxCPUsPerNode` lets the node offer, where the partition has `used` some.
fn partition_allows(ask: &SelectRequest, free: u32, used: u32, report: &mut NodeReport) -> u32 {
    let Some(limit) = (ask.partition.max_cpus_per_node).filter(|limit| free + used > *limit) else {
        return u32::MAX;
    };
    let groupings = [
        Some(ask.cpus_per_task),
        ask.request.tasks_per_core,
        ask.request.tasks_per_socket,
        ask.cpu_limit_per_core(report.shape(ask)),
    ];
    let smallest = match groupings.into_iter().flatten().any(|count| count > 1) {
        _ if ask.terms.whole_nodes => free,
        true => 2,
        false => 1,
    };
    let asked = match ask.terms.whole_nodes {
        true => free,
        false => smallest.max(ask.cpus_on_a_node()),
    };
    let left = limit.saturating_sub(used);
    if left < asked {
        let (outlook, node) = (report.outlook, report.node);
        report.lacks(|_| PlacementObstacle::PartitionCpus {
            asked,
            used,
            limit,
            jobs: outlook.jobs_on(node, |other| {
                other.holds_cores() && other.tenant.partition == ask.partition_id
            }),
        });
    }
    if left < smallest { 0 } else { left }
}

/// At least so many sockets, each with so many cores.
struct SocketLayout {
    sockets: u32,
    cores: u32,
}

impl SocketLayout {
    fn new(ask: &SelectRequest) -> Self {
        Self {
            sockets: ask.request.sockets_per_node.unwrap_or(1).max(1),
            cores: ask.request.cores_per_socket.unwrap_or(1).max(1),
        }
    }

    fn passes(&self, cores: &CoreSet, shape: &NodeShape, socket: u32) -> bool {
        cores_on_socket(cores, shape, socket) >= self.cores
    }

    fn passing(&self, cores: &CoreSet, shape: &NodeShape) -> u32 {
        let sockets = (0..shape.sockets).filter(|socket| self.passes(cores, shape, *socket));
        sockets.count() as u32
    }

    /// Whether enough sockets pass. If so, the others lose their cores.
    fn select(&self, cores: &mut CoreSet, shape: &NodeShape) -> bool {
        if self.is_any_core() {
            return !cores.is_clear();
        }
        if self.passing(cores, shape) < self.sockets {
            return false;
        }
        for socket in 0..shape.sockets {
            if !self.passes(cores, shape, socket) {
                cores.remove_range(socket_cores(shape, socket));
            }
        }
        true
    }

    fn is_any_core(&self) -> bool {
        (self.sockets, self.cores) == (1, 1)
    }

    /// A node without any core is better said to lack CPUs.
    fn report(&self, cores: &CoreSet, shape: &NodeShape, report: &mut NodeReport) {
        if !self.is_any_core() {
            report.lacks(|jobs| PlacementObstacle::Sockets {
                asked: self.sockets,
                cores: self.cores,
                free: self.passing(cores, shape),
                total: shape.sockets,
                jobs,
            });
        }
    }
}

/// `cores` are those that are free, and those of the idle node.
fn report_cpus(
    ask: &SelectRequest,
    tasks: &TaskFootprint,
    cores: [&CoreSet; 2],
    report: &mut NodeReport,
) {
    let (stated, needed) = (ask.cpus_on_a_node(), tasks.needed());
    let [free, total] = match cores.map(|cores| tasks.takeable(cores)) {
        // There are enough CPUs, but whole tasks come to too few of them.
        [free, _] if free >= needed => cores.map(|cores| tasks.places_and_cpus(cores).1),
        takeable => takeable,
    };
    // The job's own number is the clearer one, unless it seems to fit where it doesn't.
    let misleads = |cpus| (stated..needed).contains(&cpus);
    let asked = if misleads(free) || misleads(total) {
        needed
    } else {
        stated
    };
    report.lacks(|jobs| PlacementObstacle::Cpus {
        asked,
        free,
        total,
        jobs,
    });
}
