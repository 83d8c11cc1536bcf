//! What one node can give a job: its devices, then its cores, then as many of those as its memory
//! will feed.

use alloc::rc::Rc;

use super::count::{Counter, Reported};
use super::report::NodeReport;
use crate::model::config::{ConsumableUnit, Megabytes, MemoryRequest, NodeShape};
use crate::model::obstacle::placement::{Attempt, Clash, Hardware, PlacementObstacle};
use crate::model::sets::CoreSet;
use crate::select::fit::{Fitted, NodeFit, Offer, job_memory};
use crate::select::gres::{self, NodeGres, NodeOffer};
use crate::select::request::SelectRequest;

/// All that a fit depends on, besides the job and the node's hardware.
#[derive(Default)]
pub struct NodeUse {
    blocked: CoreSet,
    partition_cores: Option<CoreSet>,
    used_memory: Megabytes,
    gres: NodeGres,
}

impl NodeUse {
    pub fn new(ask: &SelectRequest, report: &NodeReport) -> Self {
        let NodeReport {
            outlook,
            node,
            barrier,
            ..
        } = *report;
        if barrier.attempt == Attempt::Ever {
            return Self::default();
        }
        let matters = ask.counts_partition_cores() && !barrier.is_down();
        let partition_cores = (matters && outlook.has_used(ask.partition_id)).then(|| {
            let mut cores = CoreSet::default();
            let own = outlook
                .on(node)
                .filter(|other| other.holds_cores() && other.tenant.partition == ask.partition_id);
            own.for_each(|other| cores.union_with(&other.holding.cores));
            cores
        });
        Self {
            blocked: barrier.cores(outlook, node),
            partition_cores,
            used_memory: if ask.tracks_memory {
                outlook.memory(node)
            } else {
                0
            },
            gres: if ask.gres.is_empty() {
                NodeGres::default()
            } else {
                outlook.gres(ask.config, node)
            },
        }
    }
}

pub fn fit(ask: &SelectRequest, room: &NodeUse, report: &mut NodeReport) -> Option<Fitted> {
    let (shape, node) = (report.shape(ask), report.node);
    let ever = report.barrier.attempt == Attempt::Ever;
    let mut cores = open_cores(ask, room, report)?;
    let offer = report.gres(NodeOffer::new(
        &ask.gres, node, &room.gres, &mut cores, ever,
    ));
    if offer.is_none() && !report.is_on() {
        return None;
    }
    let mut counter = Counter::new(ask, shape, cores, room.partition_cores.as_ref());
    let no_sockets = CoreSet::default();
    let counted = count_cpus(
        ask,
        &mut counter,
        offer
            .as_ref()
            .map_or(&no_sockets, |offer| &offer.required_sockets),
        report,
    );
    let free_memory = ask
        .tracks_memory
        .then(|| job_memory(shape).saturating_sub(room.used_memory));
    let memory = if ever || ask.memory_per_gpu().is_none() {
        ask.stated_memory()
    } else {
        MemoryRequest::PerNode(0)
    };
    let feed = |cpus, report: &mut NodeReport| {
        free_memory.map_or(cpus, |free| fed_cpus(ask, cpus, memory, free, report))
    };
    let (Some(mut offer), Some(cpus)) = (offer, counted) else {
        feed(ask.cpus_on_a_node(), report);
        return None;
    };
    let left = gres::Room {
        cpus,
        cores: &counter.cores,
        memory: free_memory,
    };
    let gpus = report.gres(offer.prune(&ask.gres, node, left));
    let cpus = feed(cpus, report);
    let gpus = gpus?;
    Some(Fitted {
        gpu_distance: (!ask.gres.is_empty()).then_some(u8::MAX - gpus.near),
        fit: NodeFit {
            node,
            count: 1,
            weight: 0,
            cpus,
            max_cpus: counter.free_cpus,
            gres_cpus: 0,
            max_tasks: 0,
            offer: Rc::new(Offer {
                cores: counter.cores,
                gres: offer,
            }),
            gpus: gpus.usable,
        },
    })
}

/// The cores that are neither kept for the system nor in the way.
fn open_cores(ask: &SelectRequest, room: &NodeUse, report: &mut NodeReport) -> Option<CoreSet> {
    let shape = report.shape(ask);
    if let Some(kept) = ask.request.core_spec.filter(|kept| *kept >= shape.cores()) {
        let (asked, total) = (u64::from(kept) + 1, shape.cores().into());
        report.lacks(|_| PlacementObstacle::TooSmall {
            what: Hardware::Cores,
            asked,
            total,
        });
        return None;
    }
    let mut cores = job_cores(ask, shape);
    if ask.terms.whole_nodes && !cores.is_disjoint(&room.blocked) {
        report.lacks(|jobs| PlacementObstacle::Occupied {
            clash: Clash::MineIsWhole,
            jobs,
        });
        return None;
    }
    cores.difference_with(&room.blocked);
    Some(cores)
}

/// All cores but the system's. `--core-spec` says how many those are: the configured ones first,
/// then more from each socket in turn.
pub fn job_cores(ask: &SelectRequest, shape: &NodeShape) -> CoreSet {
    let mut cores = CoreSet::all(shape.cores() as usize);
    let Some(kept) = ask.request.core_spec else {
        cores.difference_with(&shape.system_cores);
        return cores;
    };
    let last = shape.cores() - 1;
    let in_turn = (0..=last).map(|turn| {
        let turn = if ask.config.select.system_cores_first {
            turn
        } else {
            last - turn
        };
        (turn % shape.sockets * shape.cores_per_socket + turn / shape.sockets) as usize
    });
    let others = in_turn.filter(|core| !shape.system_cores.contains(*core));
    shape
        .system_cores
        .ones()
        .chain(others)
        .take(kept as usize)
        .for_each(|core| cores.remove(core));
    cores
}

fn count_cpus(
    ask: &SelectRequest,
    counter: &mut Counter,
    required_sockets: &CoreSet,
    report: &mut NodeReport,
) -> Option<u32> {
    let capacity = report.is_on().then(|| counter.capacity());
    let counted = counter.count(required_sockets, report);
    let asked = ask.cpus_on_a_node();
    if let Some(free) =
        capacity.filter(|free| *free < asked || matches!(counted, Err(Reported(false))))
    {
        let shape = report.shape(ask);
        let total = Counter::new(ask, shape, job_cores(ask, shape), None).capacity();
        // Tasks that don't share cores can leave threads over, so the job lacks one CPU at least.
        report.lacks(|jobs| PlacementObstacle::Cpus {
            asked: asked.max(free + 1),
            free,
            total,
            jobs,
        });
    }
    counted.ok().filter(|cpus| {
        *cpus
            >= ask
                .tasks_on_a_node()
                .saturating_mul(ask.cpus_per_task)
                .max(1)
    })
}

/// The CPUs in a socket, a core or a thread, whichever is given out.
fn smallest_piece(ask: &SelectRequest, shape: &NodeShape) -> u32 {
    let unit = match ask.unit {
        ConsumableUnit::Cpu => 1,
        ConsumableUnit::Core => shape.cpus_per_core(),
        ConsumableUnit::Socket => shape.cpus_per_core() * shape.cores_per_socket,
    };
    ask.cpu_limit_per_core(shape)
        .map_or(unit, |limit| limit.clamp(1, unit))
}

/// How many of `cpus` the free memory is enough for.
fn fed_cpus(
    ask: &SelectRequest,
    cpus: u32,
    memory: MemoryRequest,
    free: Megabytes,
    report: &mut NodeReport,
) -> u32 {
    let shape = report.shape(ask);
    let each = match memory {
        MemoryRequest::PerNode(asked) if asked <= free => return cpus,
        MemoryRequest::PerNode(asked) => {
            report.memory(asked, free, job_memory(shape));
            return 0;
        }
        MemoryRequest::PerCpu(each) => each,
    };
    // With one task on each core, a CPU here stands for all the threads of its core.
    let by_core = ask.unit != ConsumableUnit::Cpu
        && ask.request.tasks_per_core == Some(1)
        && ask.cpus_per_task == 1;
    let (threads, piece) = if by_core {
        (shape.cpus_per_core(), 1)
    } else {
        (1, smallest_piece(ask, shape))
    };
    let cost = |cpus: u32, threads: u32| each.saturating_mul(u64::from(cpus) * u64::from(threads));
    if ask.terms.whole_nodes && cost(cpus, 1) > free {
        report.memory(cost(cpus, 1), free, job_memory(shape));
        return 0;
    }
    let affordable = (free / cost(1, threads)).try_into().unwrap_or(u32::MAX);
    let mut fed = cpus.saturating_sub(cpus.saturating_sub(affordable).next_multiple_of(piece));
    fed -= fed % ask.cpus_per_task;
    if fed < ask.request.tasks_per_node.unwrap_or(0) {
        fed = 0;
    }
    let needed = ask.cpus_on_a_node();
    if fed < needed.min(cpus) && affordable < cpus {
        let asked = cost(
            needed.checked_next_multiple_of(piece).unwrap_or(needed),
            threads,
        );
        report.memory(asked.max(free + 1), free, job_memory(shape));
    }
    fed
}
