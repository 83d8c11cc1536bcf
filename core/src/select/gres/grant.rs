//! The GRES that a job gets on each of its nodes, once its tasks and cores are settled.
//!
//! The rules are in `docs/rules/devices.md`. The options are `--gres`, the `--gpus` options,
//! `--mem-per-gpu` and `--exclusive`.

use alloc::vec;
use alloc::vec::Vec;
use core::{iter, mem};

use super::job::JobGres;
use super::seat::Seat;

use super::picker::DevicePicker;
use super::source::{CountPer, Source};
use super::task_estimate::TaskEstimate;
use super::{shards, whole};
use crate::model::arrange::Arrange;
use crate::model::config::Megabytes;
use crate::model::gres::{GresAllocation, GresKind, GresRequest};

use crate::model::obstacle::gres::GresObstacle;

#[derive(Clone, Debug, Default)]
pub struct Grant {
    pub gres: Vec<GresAllocation>,
    /// `None` where no request has memory per unit.
    pub memory: Option<Megabytes>,
}

/// One grant for each seat. The seats are in node order.
pub fn assign(job: &JobGres, seats: &[Seat]) -> Result<Vec<Grant>, GresObstacle> {
    let mut grants = vec![Grant::default(); seats.len()];
    for (at, request) in job.job.gres.iter().enumerate() {
        let sources = seats.iter().map(|seat| Source::new(job, at, seat));
        let mut sources = sources.collect::<Result<Vec<_>, _>>()?;
        serve(job, request, seats, &mut sources)?;
        for (grant, source) in grants.iter_mut().zip(&sources) {
            grant.add(job, source);
        }
    }
    if job.whole_node {
        for (grant, seat) in grants.iter_mut().zip(seats) {
            grant.gres = whole::everything(job, seat.node, mem::take(&mut grant.gres));
        }
    }
    // Most jobs have one kind, and so nothing to put in order.
    if grants.iter().any(|grant| grant.gres.len() > 1) {
        list_as_first_met(&mut grants);
    }
    Ok(grants)
}

impl Grant {
    fn add(&mut self, job: &JobGres, source: &Source) {
        self.gres.extend(source.held());
        let units = match job.whole_node {
            true => source.supply.stock.total,
            false => source.given(),
        };
        let each = job.memory_each(source.supply.request);
        if each > 0 {
            let memory = self.memory.get_or_insert(0);
            *memory = memory.saturating_add(each.saturating_mul(units));
        }
    }
}

/// Has the nodes give a request the first of its counts.
fn serve(
    job: &JobGres,
    request: &GresRequest,
    seats: &[Seat],
    sources: &mut [Source],
) -> Result<(), GresObstacle> {
    if request.per_node > 0 {
        serve_each(job, sources, iter::repeat(CountPer::Node))
    } else if request.per_socket > 0 {
        serve_each(job, sources, iter::repeat(CountPer::Socket))
    } else if request.per_task > 0 {
        let units = |tasks| request.per_task.saturating_mul(tasks);
        let asked = units(job.job.tasks.unwrap_or(0).into());
        let estimates = TaskEstimate::for_all(job, seats)
            .map_err(|running| unassigned(request, asked, units(running)))?;
        serve_each(job, sources, estimates.iter().map(CountPer::Task))
    } else if request.kind.is_share() {
        Err(unassigned(request, request.per_job, 0))
    } else {
        serve_together(job, request, seats, sources)
    }
}

fn serve_each<'a>(
    job: &JobGres,
    sources: &mut [Source],
    counts: impl Iterator<Item = CountPer<'a>>,
) -> Result<(), GresObstacle> {
    for (source, count) in sources.iter_mut().zip(counts) {
        if source.is_only_counted() {
            source.give_counted(source.asked(count));
            continue;
        }
        let asked = if source.supply.stock.is_share() {
            shards::give(job, source, count)
        } else {
            DevicePicker::by_links(source, &job.config.rules).give(count, job.job.sockets_per_node)
        };
        let makes_do = job.config.rules.starts_short_of_devices && !source.supply.stock.is_share();
        if source.given() < if makes_do { asked.min(1) } else { asked } {
            return Err(unassigned(source.supply.request, asked, source.given()));
        }
    }
    Ok(())
}

/// A count per job: each node gives its part, and then the first ones make up what is missing.
fn serve_together(
    job: &JobGres,
    request: &GresRequest,
    seats: &[Seat],
    sources: &mut [Source],
) -> Result<(), GresObstacle> {
    let mut found = 0;
    let later_nodes = (0..seats.len() as u64).rev();
    for ((source, seat), later) in sources.iter_mut().zip(seats).zip(later_nodes) {
        let share = request.per_job.checked_sub(later.saturating_add(found));
        if source.is_only_counted() {
            source.give_counted(source.supply.of_kind().min(share.unwrap_or(u64::MAX)));
        } else {
            let total = if job.config.rules.gres_follows_tasks {
                source.part.total
            } else {
                u64::MAX
            };
            let most = total.min(supported(job, request, seat));
            DevicePicker::by_index(source, &job.config.rules)
                .give_part(share.unwrap_or(0).min(most).max(1));
        }
        found = source.given().saturating_add(found);
    }
    let mut lacking = request.per_job.saturating_sub(found);
    if lacking == 0 || sources.iter().all(Source::is_only_counted) {
        return Ok(());
    }
    for source in sources
        .iter_mut()
        .filter(|source| !source.is_only_counted())
    {
        let before = source.given();
        DevicePicker::by_links(source, &job.config.rules).give_more(lacking);
        lacking -= source.given() - before;
    }
    match lacking {
        0 => Ok(()),
        _ => Err(unassigned(
            request,
            request.per_job,
            request.per_job - lacking,
        )),
    }
}

/// How many units the job's cores on a node support, where it states their CPUs or tasks.
fn supported(job: &JobGres, request: &GresRequest, seat: &Seat) -> u64 {
    if request.cpus_each == 0 && request.tasks_each == 0 {
        return u64::MAX;
    }
    let threads = job.threads(job.config.node(seat.node).shape.cpus_per_core());
    seat.cores.count_ones(..) as u64 * u64::from(threads) / job.cpus_each(request)
}

fn unassigned(request: &GresRequest, asked: u64, found: u64) -> GresObstacle {
    let kind = request.kind.clone();
    GresObstacle::Unassigned { kind, asked, found }
}

/// Gives every node's list the order in which the job first met each kind.
fn list_as_first_met(grants: &mut [Grant]) {
    let mut met: Vec<GresKind> = Vec::new();
    for grant in grants {
        for held in &grant.gres {
            if !met.contains(&held.kind) {
                met.push(held.kind.clone());
            }
        }
        (grant.gres).arrange_by_key(|held| met.iter().position(|kind| *kind == held.kind));
    }
}
