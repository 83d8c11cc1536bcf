//! From the chosen nodes to an allocation: tasks, cores, devices and memory.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::ops::Range;

use super::cores::CorePicker;
use super::node_fit::job_cores;
use super::tasks::{Dealer, Hand, plane_size};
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
    hands: Vec<Hand>,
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
    ask: &SelectRequest,
    mut fits: Vec<NodeFit>,
    trace: &mut Trace,
) -> Result<Allocated, AllocationFailure> {
    trace.enter(Stage::Cores);
    let mut fail = |obstacle: Obstacle, how| {
        trace.note(|| Note::Blocked(obstacle));
        how
    };
    let rule = core_rule(ask);
    let may_get_gres =
        !ask.gres.is_empty() || (ask.terms.whole_nodes && !ask.config.gres_types.is_empty());
    if may_get_gres {
        fits = one_by_one(fits);
    }
    let hands = deal(ask, &mut fits, rule)
        .map_err(|obstacle| fail(obstacle.into(), AllocationFailure::TasksOrDevices))?;
    let shares = pick_cores(ask, &fits, &hands, rule)
        .map_err(|obstacle| fail(obstacle.into(), AllocationFailure::CoresRunOut))?;
    let grants = may_get_gres
        .then(|| assign_gres(ask, &fits, &shares, &hands))
        .transpose()
        .map_err(|obstacle| fail(obstacle.into(), AllocationFailure::TasksOrDevices))?;
    let memory_is_unchecked = ask.memory_per_gpu().is_some();
    let (mut grants, mut settled) = (grants.into_iter().flatten(), NodeShares::default());
    for (share, nodes) in &shares {
        for fit in &fits[nodes.clone()] {
            match grants.next() {
                None if fit.node != share.node => settled.repeat_on(fit.node, fit.count),
                grant => settled.push(
                    complete(ask, share.on(fit.node), grant.unwrap_or_default()),
                    fit.count,
                ),
            }
        }
    }
    Ok(Allocated {
        allocation: Allocation {
            nodes: node_set(&fits),
            shares: settled,
        },
        hands,
        rule,
        memory_is_unchecked,
    })
}

/// Adds the devices and the memory to a share that has its cores.
fn complete(ask: &SelectRequest, mut share: NodeShare, grant: Grant) -> NodeShare {
    let shape = &ask.config.node(share.node).shape;
    share.gres = grant.gres;
    share.memory = match ask.stated_memory() {
        _ if !ask.tracks_memory => 0,
        _ if ask.memory_per_gpu().is_some() => grant.memory.unwrap_or(0),
        MemoryRequest::PerNode(0) => job_memory(shape),
        MemoryRequest::PerNode(memory) => memory,
        MemoryRequest::PerCpu(each) => {
            each.saturating_mul(ask.cpus_for_memory(shape, share.cpus).into())
        }
    };
    share.cpus = charged_cpus(ask, shape, &share);
    share
}

/// Empty where the job gets no GRES on any node.
fn assign_gres(
    ask: &SelectRequest,
    fits: &[NodeFit],
    shares: &[Picked],
    hands: &[Hand],
) -> Result<Vec<Grant>, GresObstacle> {
    let shares = shares
        .iter()
        .flat_map(|(share, nodes)| nodes.clone().map(move |_| share));
    let seats = fits.iter().zip(shares).zip(hands);
    let seats: Vec<Seat> = seats
        .map(|((fit, share), hand)| Seat {
            node: fit.node,
            offer: &fit.offer.gres,
            cores: &share.cores,
            cpus: share.cpus,
            tasks: hand.tasks,
        })
        .collect();
    gres::assign(&ask.gres, &seats)
}

impl Allocated {
    /// Rounding up to whole cores can take more memory than the fit allowed for.
    pub fn has_memory(
        &self,
        ask: &SelectRequest,
        outlook: &OccupancyView,
        trace: &mut Trace,
    ) -> bool {
        self.memory_is_unchecked
            || self.allocation.shares.by_node().all(|(node, share)| {
                let asked = share.memory;
                let total = job_memory(&ask.config.node(node).shape);
                let free = total.saturating_sub(outlook.memory(node));
                let jobs = || outlook.jobs_on(node, |other| other.holding.share.memory > 0);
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
            tasks: self.hands.iter().map(|hand| hand.tasks).collect(),
            rule: self.rule,
        })
    }
}

fn core_rule(ask: &SelectRequest) -> CoreRule {
    let packs = match ask.request.distribution.sockets {
        Some(spread) => spread == Spread::Block,
        None => ask.config.select.parameters.block_by_default,
    };
    if ask.terms.whole_nodes {
        CoreRule::WholeNodes
    } else if packs || ask.unit == ConsumableUnit::Cpu || plane_size(ask).is_some() {
        CoreRule::Packed
    } else {
        CoreRule::Dealt
    }
}

/// Takes the fits apart if neighbours get unlike shares.
fn deal(
    ask: &SelectRequest,
    fits: &mut Vec<NodeFit>,
    rule: CoreRule,
) -> Result<Vec<Hand>, PlacementObstacle> {
    let is_whole = rule == CoreRule::WholeNodes;
    let threads = ask.request.threads_per_core.filter(|_| is_whole);
    if threads.is_some() {
        *fits = one_by_one(core::mem::take(fits));
    }
    let mut dealer = Dealer::new(ask, fits, |fit| {
        if !is_whole || ask.request.core_spec.is_some() {
            return fit.cpus;
        }
        let all = ask.config.node(fit.node).shape.cpus_per_core();
        whole_node_cores(ask, fit).count_ones(..) as u32
            * threads.map_or(all, |threads| threads.min(all))
    });
    if is_whole {
        dealer.deal_on_whole_nodes()?;
    } else {
        dealer.deal(fits)?;
    }
    if dealer.is_uneven() {
        *fits = one_by_one(core::mem::take(fits));
        return deal(ask, fits, rule);
    }
    if let Some(threads) = threads.filter(|_| ask.unit != ConsumableUnit::Cpu) {
        // Unused threads are charged too. On unlike nodes Slurm scales the first ones instead.
        let factors = fits
            .iter()
            .map(|fit| ask.config.node(fit.node).shape.cpus_per_core());
        for (hand, factor) in dealer
            .hands
            .iter_mut()
            .zip(factors.filter(|factor| *factor != threads))
        {
            hand.cpus *= factor;
        }
    }
    Ok(dealer.hands)
}

fn whole_node_cores(ask: &SelectRequest, fit: &NodeFit) -> CoreSet {
    match ask.request.core_spec {
        Some(_) => fit.offer.cores.clone(),
        None => job_cores(ask, &ask.config.node(fit.node).shape),
    }
}

/// The cores of one node, and the places among the fits of the nodes that get the same.
type Picked = (NodeShare, Range<usize>);

fn pick_cores(
    ask: &SelectRequest,
    fits: &[NodeFit],
    hands: &[Hand],
    rule: CoreRule,
) -> Result<Vec<Picked>, PlacementObstacle> {
    // Once packing fails on a node, Slurm leaves the job all the cores offered there and beyond.
    let mut gave_up = false;
    let mut share = |fit: &NodeFit, hand: &Hand| {
        let (node, shape, mut cpus) = (fit.node, &*ask.config.node(fit.node).shape, hand.cpus);
        let picker = || CorePicker::new(ask, shape, &fit.offer.cores, hand.cpus);
        let cores = match rule {
            CoreRule::WholeNodes => whole_node_cores(ask, fit),
            CoreRule::Dealt => picker()
                .deal()
                .ok_or(PlacementObstacle::CoresRunOut { node, cpus })?,
            CoreRule::Packed => picker().pack().filter(|_| !gave_up).unwrap_or_else(|| {
                gave_up = true;
                fit.offer.cores.clone()
            }),
        };
        if rule != CoreRule::WholeNodes && ask.unit != ConsumableUnit::Cpu && !gave_up && cpus > 0 {
            cpus = cores.count_ones(..) as u32 * shape.cpus_per_core();
        }
        Ok(NodeShare {
            node,
            cores,
            cpus,
            ..NodeShare::default()
        })
    };
    let mut shares: Vec<Picked> = Vec::new();
    for (at, (fit, hand)) in fits.iter().zip(hands).enumerate() {
        let is_alike = |last: usize| {
            Rc::ptr_eq(&fits[last].offer, &fit.offer) && hands[last].cpus == hand.cpus
        };
        match shares.last_mut().filter(|_| is_alike(at - 1)) {
            Some((_, nodes)) => nodes.end += 1,
            None => shares.push((share(fit, hand)?, at..at + 1)),
        }
    }
    Ok(shares)
}

/// What limits and fair share count.
fn charged_cpus(ask: &SelectRequest, shape: &NodeShape, share: &NodeShare) -> u32 {
    if ask.terms.whole_nodes {
        shape
            .cpus
            .saturating_sub(shape.system_cores.count_ones(..) as u32 * shape.cpus_per_core())
    } else if ask.unit == ConsumableUnit::Socket {
        let sockets =
            (0..shape.sockets).filter(|socket| cores_on_socket(&share.cores, shape, *socket) > 0);
        sockets.count() as u32 * shape.cores_per_socket * shape.cpus_per_core()
    } else {
        share.cpus
    }
}
