//! Gives a job its GRES, once its nodes, cores and tasks are settled.

use alloc::vec;
use alloc::vec::Vec;

use super::devices::{Picker, in_use};
use super::job::JobGres;
use super::offer::{NodeOffer, count_by_socket};
use super::supply::{Supply, absent};
use super::tasks::{self, TaskLayout};
use super::whole::{self, by_type};
use crate::model::config::Megabytes;
use crate::model::gres::{GresAllocation, GresKind, GresRequest};
use crate::model::ids::NodeId;
use crate::model::obstacle::gres::GresObstacle;
use crate::model::sets::CoreSet;

/// What the job has on one of its nodes.
#[derive(Clone, Copy)]
pub struct Seat<'a> {
    pub node: NodeId,
    pub offer: &'a NodeOffer,
    pub cores: &'a CoreSet,
    pub cpus: u32,
    pub tasks: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Grant {
    pub gres: Vec<GresAllocation>,
    /// By `--mem-per-gpu` or its default.
    pub memory: Option<Megabytes>,
}

/// What one request gets on one node.
struct Pick<'a> {
    picker: Picker<'a>,
    /// For a stock without groups, where only the number matters.
    counted: u64,
}

impl Pick<'_> {
    fn count(&self) -> u64 {
        self.counted + self.picker.count()
    }
}

/// One grant for each seat. A whole-node job also gets the GRES that it didn't ask for.
pub fn assign<'a>(job: &JobGres<'a>, seats: &[Seat<'a>]) -> Result<Vec<Grant>, GresObstacle> {
    let mut picks = pick_all(job, seats)?;
    let mut grants: Vec<Grant> = (seats.iter().zip(&mut picks))
        .map(|(seat, picks)| {
            picks.sort_by_key(|pick| pick.picker.part.request);
            grant(job, seat.node, picks)
        })
        .collect();
    list_alike(&mut grants);
    Ok(grants)
}

fn pick_all<'a>(job: &JobGres<'a>, seats: &[Seat<'a>]) -> Result<Vec<Vec<Pick<'a>>>, GresObstacle> {
    let requests = &job.job.gres;
    let layouts = match requests.iter().find(|request| request.per_task > 0) {
        Some(request) => {
            tasks::lay_out(job, seats).ok_or_else(|| unassigned(request, request.per_job, 0))?
        }
        None => Vec::new(),
    };
    let mut totals = vec![0_u64; requests.len()];
    let mut picks = Vec::with_capacity(seats.len());
    for (at, seat) in seats.iter().enumerate() {
        let mut on_node = Vec::new();
        for part in &seat.offer.parts {
            let request = &requests[part.request];
            let supply = Supply::new(job, request, seat.node, &seat.offer.usage);
            let picker = Picker::new(supply.ok_or_else(|| absent(request))?, part);
            let later_nodes = (seats.len() - at - 1) as i128;
            let share =
                i128::from(request.per_job) - i128::from(totals[part.request]) - later_nodes;
            let pick = pick_on_node(job, seat, picker, layouts.get(at), share)?;
            totals[part.request] = totals[part.request].saturating_add(pick.count());
            on_node.push(pick);
        }
        picks.push(on_node);
    }
    top_up(&mut picks, &mut totals)?;
    Ok(picks)
}

/// `share` is what the job lacks in all, less one for each later node.
fn pick_on_node<'a>(
    job: &JobGres,
    seat: &Seat,
    mut picker: Picker<'a>,
    layout: Option<&TaskLayout>,
    share: i128,
) -> Result<Pick<'a>, GresObstacle> {
    let Supply {
        request,
        stock,
        used,
        ..
    } = picker.supply;
    let shape = &job.config.node(seat.node).shape;
    let cores = count_by_socket(shape, seat.cores);
    let layout = layout.filter(|_| request.per_task > 0);
    if stock.groups.is_empty() {
        let free = stock.total.saturating_sub(used.total);
        let counted = match (request.per_node, request.per_socket, layout) {
            (0, 0, None) => free.min(share.try_into().unwrap_or(u64::MAX)),
            (0, 0, Some(layout)) => request.per_task.saturating_mul(layout.all),
            (0, each, _) => each.saturating_mul(in_use(&cores).count() as u64),
            (all, ..) => all,
        };
        return Ok(Pick { picker, counted });
    }
    let bound = job.job.enforce_binding;
    let wanted = match (request.per_node, request.per_socket, layout) {
        (1.., ..) if stock.is_share() => picker.shares_per_node(job, &cores),
        (.., Some(layout)) if stock.is_share() => {
            picker.shares_per_task(job, &layout.by_socket, layout.all)
        }
        _ if stock.is_share() => request.least_on_node(),
        (1.., ..) => picker.per_node(&cores, bound),
        (_, 1.., _) => picker.per_socket(&cores, job.job.sockets_per_node, bound),
        (.., Some(layout)) => picker.per_task(&layout.by_socket, layout.all, bound),
        _ => {
            let mut most = picker.part.total;
            if request.cpus_each > 0 || request.tasks_each > 0 {
                let threads = u64::from(job.threads(shape.cpus_per_core()));
                most = most.min(cores.iter().sum::<u64>() * threads / job.cpus_each(request));
            }
            picker.toward_job(&cores, share.clamp(0, most.into()) as u64, bound);
            0
        }
    };
    match picker.count() {
        found if found < wanted => Err(unassigned(request, wanted, found)),
        _ => Ok(Pick { picker, counted: 0 }),
    }
}

/// Makes up a count per job with devices that are not near the job's cores.
fn top_up(picks: &mut [Vec<Pick>], totals: &mut [u64]) -> Result<(), GresObstacle> {
    let by_job = |pick: &Pick| {
        let Supply { request, stock, .. } = pick.picker.supply;
        !stock.groups.is_empty()
            && (request.per_node, request.per_socket, request.per_task) == (0, 0, 0)
    };
    for pick in picks.iter_mut().flatten().filter(|pick| by_job(pick)) {
        let total = &mut totals[pick.picker.part.request];
        *total += (pick.picker).top_up(pick.picker.supply.request.per_job.saturating_sub(*total));
    }
    for pick in picks.iter().flatten().filter(|pick| by_job(pick)) {
        let (request, found) = (pick.picker.supply.request, totals[pick.picker.part.request]);
        if found < request.per_job {
            return Err(unassigned(request, request.per_job, found));
        }
    }
    Ok(())
}

fn unassigned(request: &GresRequest, asked: u64, found: u64) -> GresObstacle {
    let kind = request.kind.clone();
    GresObstacle::Unassigned { kind, asked, found }
}

fn grant(job: &JobGres, node: NodeId, picks: &[Pick]) -> Grant {
    let mut grant = Grant::default();
    for pick in picks {
        let Supply {
            request,
            stock,
            used,
            ..
        } = pick.picker.supply;
        let count = if job.whole_node {
            stock.total
        } else {
            pick.count()
        };
        let memory = job.memory_each(request).saturating_mul(count);
        if memory > 0 {
            grant.memory = Some(grant.memory.unwrap_or(0).saturating_add(memory));
        }
        // Slurm finds out too late that a count is not free, and starts the job without it.
        let is_free = pick.counted <= stock.total.saturating_sub(used.total);
        if is_free && (!job.whole_node || stock.explicit) {
            grant.gres.extend(held(pick));
        }
    }
    if job.whole_node {
        grant.gres = whole::everything(job, node, grant.gres);
    }
    grant
}

/// A pick as the job records it: one entry for each of the node's types that the request accepts.
fn held(pick: &Pick) -> Vec<GresAllocation> {
    let Supply {
        request,
        stock,
        used,
        ..
    } = pick.picker.supply;
    let mut by_device = pick.picker.picked.clone();
    let free = (by_device.iter_mut().enumerate()).filter(|(device, _)| !used.holds(*device));
    free.take(pick.counted.try_into().unwrap_or(usize::MAX))
        .for_each(|(_, count)| *count = 1);
    let mut left = pick.counted;
    by_type(stock, &request.kind, &by_device, |model, count| {
        let taken = left.min(count.saturating_sub(model.map_or(0, |model| used.of_model(model))));
        left -= taken;
        taken
    })
}

/// Lists the kinds on every node in the order in which the job first met them.
fn list_alike(grants: &mut [Grant]) {
    let mut kinds: Vec<GresKind> = Vec::new();
    for grant in grants {
        for held in &grant.gres {
            if !kinds.contains(&held.kind) {
                kinds.push(held.kind.clone());
            }
        }
        (grant.gres).sort_by_key(|held| kinds.iter().position(|kind| *kind == held.kind));
    }
}
