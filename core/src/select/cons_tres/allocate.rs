//! From the chosen nodes to an allocation: tasks, cores, devices and memory.
//!
//! The rules are in `docs/rules/tasks-and-cores.md` and `docs/rules/devices.md`.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::iter;

use super::core_layout::CoreLayout;
use super::node_fit::job_cores;
use super::task_distribution::{NodeTasks, TaskDistribution, plane_size};
use crate::model::allocation::{Allocation, NodeShare, NodeShares};
use crate::model::command::Spread;
use crate::model::config::{ConsumableUnit, MemoryRequest, NodeShape};
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::gres::GresObstacle;
use crate::model::obstacle::placement::{CoreRule, PlacementNote, PlacementObstacle};
use crate::model::sets::CoreSet;
use crate::model::trace::{Note, Stage, Trace};
use crate::select::fit::{self, NodeFit, cores_on_socket, job_memory, node_set, one_by_one};
use crate::select::gres::{self, Grant, Seat};
use crate::select::occupancy::OccupancyView;
use crate::select::request::SelectRequest;

pub struct Allocated {
    pub allocation: Allocation,
    runs: Vec<NodeTasks>,
    rule: CoreRule,
    /// Memory that comes with GPUs is given without a look at what is free.
    memory_is_unchecked: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AllocationFailure {
    TasksOrDevices,
    CoresRunOut,
}

pub fn allocate(
    request: &SelectRequest,
    fits: Vec<NodeFit>,
    trace: &mut Trace,
) -> Result<Allocated, AllocationFailure> {
    trace.enter(Stage::Cores);
    let mut fail = |obstacle: Obstacle, how| {
        trace.note(|| Note::Blocked(obstacle));
        how
    };
    let (rule, nodes) = (core_rule(request), node_set(&fits));
    let runs = distribute_tasks(request, fits)
        .map_err(|obstacle| fail(obstacle.into(), AllocationFailure::TasksOrDevices))?;
    let with_cores = pick_cores(request, &runs, rule)
        .map_err(|obstacle| fail(obstacle.into(), AllocationFailure::CoresRunOut))?;
    let mut grants = assign_gres(request, &runs, &with_cores)
        .map_err(|obstacle| fail(obstacle.into(), AllocationFailure::TasksOrDevices))?
        .into_iter();
    let mut shares = NodeShares::default();
    for (share, run) in with_cores.into_iter().zip(&runs) {
        let grant = grants.next().unwrap_or_default();
        shares.push(complete(request, share, grant), run.fit.count);
    }
    Ok(Allocated {
        allocation: Allocation { nodes, shares },
        runs,
        rule,
        memory_is_unchecked: request.memory_per_gpu().is_some(),
    })
}

/// Adds the devices and the memory to a share that has its cores.
fn complete(request: &SelectRequest, mut share: NodeShare, grant: Grant) -> NodeShare {
    let shape = &request.config.node(share.node).shape;
    share.gres = grant.gres;
    share.memory = match request.stated_memory() {
        _ if !request.tracks_memory => 0,
        _ if request.memory_per_gpu().is_some() => grant.memory.unwrap_or(0),
        MemoryRequest::PerNode(0) => job_memory(shape),
        MemoryRequest::PerNode(memory) => memory,
        MemoryRequest::PerCpu(each) => {
            each.saturating_mul(request.cpus_for_memory(shape, share.cpus).into())
        }
    };
    share.cpus = charged_cpus(request, shape, &share);
    share
}

/// One grant for each run, or none where the job can get no GRES.
fn assign_gres(
    request: &SelectRequest,
    runs: &[NodeTasks],
    shares: &[NodeShare],
) -> Result<Vec<Grant>, GresObstacle> {
    let gets_unasked = request.sharing.whole_nodes && !request.config.gres_types.is_empty();
    if request.gres.is_empty() && !gets_unasked {
        return Ok(Vec::new());
    }
    let seats: Vec<Seat> = iter::zip(runs, shares)
        .map(|(run, share)| Seat {
            node: share.node,
            offer: &run.fit.offer.gres,
            cores: &share.cores,
            cpus: share.cpus,
            tasks: run.tasks,
        })
        .collect();
    gres::assign(&request.gres, &seats)
}

impl Allocated {
    /// Rounding up to whole cores can take more memory than the fit allowed for.
    pub fn has_memory(
        &self,
        request: &SelectRequest,
        view: &OccupancyView,
        trace: &mut Trace,
    ) -> bool {
        self.memory_is_unchecked
            || self.allocation.shares.by_node().all(|(node, share)| {
                let asked = share.memory;
                let total = job_memory(&request.config.node(node).shape);
                let free = total.saturating_sub(view.memory(node));
                let jobs = || view.jobs_on(node, |other| other.holding.share.memory > 0);
                let fits = fit::has_memory(node, [asked, free, total], jobs, trace);
                if !fits {
                    trace.note(|| {
                        Note::Blocked(PlacementObstacle::RoundedMemory { node, asked, free }.into())
                    });
                }
                fits
            })
    }

    pub fn note(&self) -> Note {
        Note::Placement(PlacementNote::Cores {
            allocation: self.allocation.clone(),
            tasks: self
                .runs
                .iter()
                .flat_map(|run| iter::repeat_n(run.tasks, run.fit.count as usize))
                .collect(),
            rule: self.rule,
        })
    }
}

fn core_rule(request: &SelectRequest) -> CoreRule {
    let packs = match request.job_request.distribution.sockets {
        Some(spread) => spread == Spread::Block,
        None => request.config.select.parameters.block_by_default,
    };
    if request.sharing.whole_nodes {
        CoreRule::WholeNodes
    } else if packs || request.unit == ConsumableUnit::Cpu || plane_size(request).is_some() {
        CoreRule::Packed
    } else {
        CoreRule::Dealt
    }
}

/// Like neighbours stay together, unless an option treats each node on its own.
fn distribute_tasks(
    request: &SelectRequest,
    mut fits: Vec<NodeFit>,
) -> Result<Vec<NodeTasks>, PlacementObstacle> {
    let is_whole = request.sharing.whole_nodes;
    let threads = request.job_request.threads_per_core.filter(|_| is_whole);
    if threads.is_some()
        || !request.gres.is_empty()
        || !request.job_request.arbitrary_tasks.is_empty()
    {
        fits = one_by_one(fits);
    }
    if !is_whole {
        return TaskDistribution::new(request, fits).on_offered_cpus();
    }
    let threads_of = |fit: &NodeFit| request.config.node(fit.node).shape.cpus_per_core();
    for fit in fits
        .iter_mut()
        .filter(|_| request.job_request.core_spec.is_none())
    {
        let usable = threads_of(fit).min(threads.unwrap_or(u32::MAX));
        fit.cpus = whole_node_cores(request, fit).count_ones(..) as u32 * usable;
    }
    let mut runs = TaskDistribution::new(request, fits).on_whole_nodes()?;
    if let Some(threads) = threads.filter(|_| request.unit != ConsumableUnit::Cpu) {
        // Unused threads are charged too. On unlike nodes Slurm scales the first ones instead.
        let factors = runs.iter().map(|run| threads_of(&run.fit));
        let factors: Vec<u32> = factors.filter(|factor| *factor != threads).collect();
        for (run, factor) in runs.iter_mut().zip(factors) {
            run.cpus = run.cpus.saturating_mul(factor);
        }
    }
    Ok(runs)
}

fn whole_node_cores(request: &SelectRequest, fit: &NodeFit) -> CoreSet {
    match request.job_request.core_spec {
        Some(_) => fit.offer.cores.clone(),
        None => job_cores(request, &request.config.node(fit.node).shape),
    }
}

/// For each run, the share of its first node, with only cores and CPUs.
fn pick_cores(
    request: &SelectRequest,
    runs: &[NodeTasks],
    rule: CoreRule,
) -> Result<Vec<NodeShare>, PlacementObstacle> {
    // Once packing fails on a node, Slurm leaves the job all the cores offered there and beyond.
    let mut gave_up = false;
    let mut shares = Vec::with_capacity(runs.len());
    let are_alike = |one: &NodeTasks, next: &NodeTasks| {
        Rc::ptr_eq(&one.fit.offer, &next.fit.offer) && one.cpus == next.cpus
    };
    for alike in runs.chunk_by(are_alike) {
        let (fit, mut cpus) = (&alike[0].fit, alike[0].cpus);
        let (node, shape) = (fit.node, &*request.config.node(fit.node).shape);
        let layout = || CoreLayout::new(request, shape, &fit.offer.cores);
        let cores = match rule {
            CoreRule::WholeNodes => whole_node_cores(request, fit),
            CoreRule::Dealt => layout()
                .cyclic(cpus)
                .ok_or(PlacementObstacle::CoresRunOut { node, cpus })?,
            CoreRule::Packed => layout()
                .packed(cpus)
                .filter(|_| !gave_up)
                .unwrap_or_else(|| {
                    gave_up = true;
                    fit.offer.cores.clone()
                }),
        };
        if rule != CoreRule::WholeNodes
            && request.unit != ConsumableUnit::Cpu
            && !gave_up
            && cpus > 0
        {
            cpus = cores.count_ones(..) as u32 * shape.cpus_per_core();
        }
        shares.extend(alike.iter().map(|run| NodeShare {
            node: run.fit.node,
            cores: cores.clone(),
            cpus,
            ..NodeShare::default()
        }));
    }
    Ok(shares)
}

/// What limits and fair share count.
fn charged_cpus(request: &SelectRequest, shape: &NodeShape, share: &NodeShare) -> u32 {
    if request.sharing.whole_nodes {
        shape
            .cpus
            .saturating_sub(shape.system_cores.count_ones(..) as u32 * shape.cpus_per_core())
    } else if request.unit == ConsumableUnit::Socket {
        let sockets =
            (0..shape.sockets).filter(|socket| cores_on_socket(&share.cores, shape, *socket) > 0);
        sockets.count() as u32 * shape.cores_per_socket * shape.cpus_per_core()
    } else {
        share.cpus
    }
}
