//! `select/linear`: jobs get whole nodes, and share a node only by count.

mod runs;

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::gres::{self, NodeOffer, Seat};
use super::occupancy::{Activity, JobRemoval, OccupancyView, Presence};
use super::search::{AllowedPreemption, Miss, Selection, aside};
use super::sharing::{NodeSharing, share_count};
use super::{Earliest, Placement, StartWindow};
use crate::model::allocation::{Allocation, NodeShare};
use crate::model::config::{Megabytes, MemoryRequest};
use crate::model::ids::NodeId;
use crate::model::job::Job;
use crate::model::obstacle::placement::{
    Attempt, Clash, PlacementNote, PlacementObstacle, WholeNodeRule,
};
use crate::model::sets::{CoreSet, NodeSet};
use crate::model::time::Duration;
use crate::model::trace::{Note, Stage, Trace};
use crate::select::fit::{self, job_memory};

/// How many jobs a node may already have.
#[derive(Clone, Copy)]
struct Crowd {
    running: u32,
    with_suspended: u32,
}

impl Crowd {
    const fn running(running: u32) -> Self {
        Self {
            running,
            with_suspended: u32::MAX,
        }
    }
}

pub fn ever(search: &mut Selection, nodes: &NodeSet, trace: &mut Trace) -> Result<NodeSet, Miss> {
    trace.note(|| Note::Placement(PlacementNote::Attempt(Attempt::Ever)));
    let mut nodes = nodes.clone();
    nodes.retain(|node| has_gres(search, None, node, trace));
    choose(search, &nodes, trace).ok_or(Miss::Resources)
}

pub fn now(
    search: &mut Selection,
    nodes: &NodeSet,
    preemption: AllowedPreemption,
    trace: &mut Trace,
) -> Result<Placement, Miss> {
    if nodes.len() >= search.range.min as usize && !(search.query.licences)(&[]) {
        return Err(Miss::Licences);
    }
    if let Some(chosen) = least_crowded(search, nodes, trace) {
        let allocation = allocate(search, &OccupancyView::new(search.occupancy), chosen);
        return Ok(Placement {
            allocation,
            victims: Vec::new(),
        });
    }
    let placement =
        (preemption == AllowedPreemption::Any).then(|| by_preempting(search, nodes, trace));
    placement.flatten().ok_or(Miss::Resources)
}

/// Jobs are taken to end one at a time, with no regard to the window's bounds.
pub fn earliest(
    search: &mut Selection,
    nodes: &NodeSet,
    window: StartWindow,
    trace: &mut Trace,
) -> Option<Earliest> {
    let query = search.query;
    if !(query.licences)(&[]) {
        return None;
    }
    let crowd = Crowd::running(most_jobs(search).saturating_sub(1).max(1));
    let mut view = OccupancyView::new(search.occupancy);
    let test = |search: &mut Selection, view: &OccupancyView, start, trace: &mut Trace| {
        let nodes = choose(search, &usable(search, view, nodes, crowd, trace), trace)?;
        Some(Earliest {
            start,
            nodes,
            cpus: search.counted_cpus?,
        })
    };
    let mut found = test(search, &view, query.now, trace);
    if found.is_none() && !search.preemptible.is_empty() {
        for victim in &search.preemptible {
            view.assume(victim.job, victim.fate());
        }
        found = aside(trace, Option::is_some, |trace| {
            test(search, &view, query.now, trace)
        });
    }
    if found.is_some() || window.now_only {
        return found;
    }
    let waited_for = |job: &&Job| {
        let overlaps = search
            .occupancy
            .running_job(job.id)
            .is_some_and(|running_job| running_job.allocation.nodes.overlaps(nodes));
        overlaps && search.preemptible.iter().all(|victim| victim.job != job.id)
    };
    let mut ending: Vec<&Job> = query.jobs.started().filter(waited_for).collect();
    ending.sort_by_key(|job| job.times.end);
    ending.into_iter().find_map(|job| {
        view.assume(job.id, JobRemoval::Gone);
        let start = job.times.end?.max(query.now + Duration(1));
        let found = aside(trace, Option::is_some, |trace| {
            test(search, &view, start, trace)
        })?;
        trace.note(|| search.foreseen(&view, &found));
        Some(found)
    })
}

fn most_jobs(search: &Selection) -> u32 {
    match search.request.sharing.company {
        NodeSharing::Refused => 1,
        _ => share_count(search.request.partition),
    }
}

/// Tries empty nodes, then those with a few suspended jobs, then with one running job, and so on.
fn least_crowded(search: &mut Selection, nodes: &NodeSet, trace: &mut Trace) -> Option<NodeSet> {
    let view = OccupancyView::new(search.occupancy);
    let last = most_jobs(search).checked_sub(1)?;
    let fullest = nodes.iter().map(|node| view.on(node).count() as u32).max();
    let roomy = (0..last).take_while(|running| Some(*running) <= fullest);
    let crowds = roomy.flat_map(|running| {
        [0, 4].map(|more| Crowd {
            running,
            with_suspended: running + more,
        })
    });
    let mut tried = None;
    crowds.chain([Crowd::running(last)]).find_map(|crowd| {
        let usable = usable(search, &view, nodes, crowd, trace);
        // The same nodes as before would fail again, and Slurm seeks no mate among them.
        let is_new = tried.replace(usable.len()) != Some(usable.len());
        let enough = usable.len() >= search.range.min as usize;
        let mate = (crowd.running > 0 && enough && is_new).then(|| mate(search, &usable, trace));
        mate.flatten().or_else(|| choose(search, &usable, trace))
    })
}

/// The nodes of the first running job that is just as wide.
fn mate(search: &mut Selection, usable: &NodeSet, trace: &mut Trace) -> Option<NodeSet> {
    let (request, occupancy) = (&search.request, search.occupancy);
    let alike = |job: &&Job| job.request.contiguous == request.job_request.contiguous;
    let mut running_jobs = search
        .query
        .jobs
        .started()
        .filter(alike)
        .filter_map(|job| occupancy.running_job(job.id));
    let mate = running_jobs.find(|running_job| {
        let nodes = &running_job.allocation.nodes;
        running_job.activity == Activity::Running
            && nodes.len() == search.range.wanted as usize
            && running_job.allocation.cpus() >= request.min_cpus
            && nodes.is_subset(usable)
            && request
                .required
                .iter()
                .all(|required| required.is_subset(nodes))
    })?;
    let nodes = &mate.allocation.nodes;
    search.counted_cpus = Some(mate.allocation.cpus());
    trace.enter(Stage::Choice);
    trace.note(|| {
        Note::Placement(PlacementNote::WholeNodes(
            nodes.clone(),
            WholeNodeRule::Alongside(mate.job),
        ))
    });
    Some(nodes.clone())
}

/// Takes victims in order until the job fits, then once more with the most useful ones first.
fn by_preempting(search: &mut Selection, nodes: &NodeSet, trace: &mut Trace) -> Option<Placement> {
    let crowd = Crowd::running(most_jobs(search).saturating_sub(1));
    let held = |job| {
        search
            .occupancy
            .running_job(job)
            .map(|running_job| &running_job.allocation.nodes)
    };
    let mut useful: Vec<_> = search
        .preemptible
        .iter()
        .filter_map(|victim| Some((*victim, held(victim.job)?, 0)))
        .collect();
    let mut last_round = useful.len() == 1;
    loop {
        let mut view = OccupancyView::new(search.occupancy);
        let (last, chosen) =
            useful
                .iter_mut()
                .enumerate()
                .find_map(|(place, (victim, held, freed))| {
                    view.assume(victim.job, victim.fate());
                    aside(
                        trace,
                        |found: &Option<_>| last_round && found.is_some(),
                        |trace| {
                            let usable = usable(search, &view, nodes, crowd, trace);
                            *freed = held.overlap_len(&usable);
                            Some((place, choose(search, &usable, trace)?))
                        },
                    )
                })?;
        if last_round {
            let needed = useful
                .iter()
                .filter(|(_, held, freed)| *freed > 0 && held.overlaps(&chosen));
            let victims: Vec<_> = needed.map(|(victim, ..)| victim.job).collect();
            trace.note(|| Note::Placement(PlacementNote::Displaces(victims.clone())));
            return Some(Placement {
                allocation: allocate(search, &view, chosen),
                victims,
            });
        }
        useful[last].2 = usize::MAX;
        useful.sort_by_key(|(.., freed)| Reverse(*freed));
        search.preemptible = useful.iter().map(|(victim, ..)| *victim).collect();
        last_round = true;
    }
}

fn usable(
    search: &Selection,
    view: &OccupancyView,
    nodes: &NodeSet,
    crowd: Crowd,
    trace: &mut Trace,
) -> NodeSet {
    trace.note(|| Note::Placement(PlacementNote::Attempt(Attempt::IdleCores)));
    let mut usable = nodes.clone();
    // For a job that wants all memory, Slurm holds every node to the size of the first.
    let mut first_size = None;
    usable.retain(|node| {
        if !has_gres(search, Some(view), node, trace) {
            return false;
        }
        let shape = &search.query.config.node(node).shape;
        let asked = memory_on(search, shape.cpus)
            .unwrap_or_else(|| *first_size.get_or_insert(shape.memory));
        let has_memory = has_memory(search, view, node, asked, trace);
        has_room(view, node, crowd, trace) && has_memory
    });
    usable
}

/// Without a view, as if nothing ran.
fn has_gres(
    search: &Selection,
    view: Option<&OccupancyView>,
    node: NodeId,
    trace: &mut Trace,
) -> bool {
    let request = &search.request;
    request.gres.is_empty() || {
        let in_use = view
            .map(|view| view.gres(request.config, node))
            .unwrap_or_default();
        let total = request.config.node(node).shape.cores();
        let obstacle = match request.gres.check_counts(node, &in_use) {
            Ok(near) if near >= total => return true,
            Ok(near) => PlacementObstacle::FarCores { near, total }.into(),
            Err(obstacle) => obstacle.into(),
        };
        trace.note(|| Note::NodeRefused(node, obstacle));
        false
    }
}

fn has_memory(
    search: &Selection,
    view: &OccupancyView,
    node: NodeId,
    asked: Megabytes,
    trace: &mut Trace,
) -> bool {
    if !search.request.tracks_memory {
        return true;
    }
    let shape = &search.query.config.node(node).shape;
    let total = job_memory(shape);
    // A job that gives up its cores gives up its memory too.
    let held = view
        .on(node)
        .filter(|other| other.active)
        .map(|other| other.holding.share.memory);
    let free = held.fold(total, Megabytes::saturating_sub);
    let jobs = || view.jobs_on(node, |other| other.active);
    fit::has_memory(node, [asked, free, total], jobs, trace)
}

fn has_room(view: &OccupancyView, node: NodeId, crowd: Crowd, trace: &mut Trace) -> bool {
    let refuses =
        |other: Presence| other.active && other.running_job.sharing.company == NodeSharing::Refused;
    let present = view.on(node);
    let running = present.clone().filter(|other| other.active).count();
    let clash = if present.clone().any(refuses) {
        Clash::TheirsIsWhole
    } else if running > crowd.running as usize || present.count() > crowd.with_suspended as usize {
        if crowd.running == 0 {
            Clash::MineIsWhole
        } else {
            Clash::Crowded
        }
    } else {
        return true;
    };
    trace.note(|| {
        Note::NodeRefused(
            node,
            PlacementObstacle::Occupied {
                clash,
                jobs: view.jobs_on(node, |_| true),
            }
            .into(),
        )
    });
    false
}

/// `None` for all of the node's memory.
fn memory_on(search: &Selection, cpus: u32) -> Option<Megabytes> {
    match search.request.stated_memory() {
        MemoryRequest::PerNode(0) => None,
        MemoryRequest::PerNode(memory) => Some(memory),
        MemoryRequest::PerCpu(each) => Some(each.saturating_mul(cpus.into())),
    }
}

fn choose(search: &mut Selection, usable: &NodeSet, trace: &mut Trace) -> Option<NodeSet> {
    let chosen = runs::choose(&search.request, search.range, usable, trace)?;
    let cpus = chosen
        .iter()
        .map(|node| search.query.config.node(node).shape.cpus);
    search.counted_cpus = Some(cpus.fold(0, u32::saturating_add));
    Some(chosen)
}

fn allocate(search: &Selection, view: &OccupancyView, nodes: NodeSet) -> Allocation {
    let request = &search.request;
    let share = |node| {
        let shape = &request.config.node(node).shape;
        let usable_cpus = request.cpus_for_memory(shape, shape.cpus);
        let memory = memory_on(search, usable_cpus).unwrap_or(shape.memory);
        let cores = CoreSet::all(shape.cores() as usize);
        let offer = NodeOffer::new(
            &request.gres,
            node,
            &view.gres(request.config, node),
            &mut cores.clone(),
            false,
        )
        .unwrap_or_default();
        let seat = Seat {
            node,
            offer: &offer,
            cores: &cores,
            cpus: shape.cpus,
            tasks: 1,
        };
        let grants = gres::assign(&request.gres, &[seat]).unwrap_or_default();
        NodeShare {
            node,
            cores,
            cpus: shape.cpus,
            memory: if request.tracks_memory { memory } else { 0 },
            gres: grants.into_iter().flat_map(|grant| grant.gres).collect(),
        }
    };
    Allocation {
        shares: nodes.iter().map(share).collect(),
        nodes,
    }
}
