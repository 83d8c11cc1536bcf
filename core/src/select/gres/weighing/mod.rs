//! Weighs a node's cores and devices in the light of what a job still lacks: "What goes with the
//! devices" in `docs/rules/node-gres.md`.
//!
//! A [`Weighing`] holds the chapter's quantities for one request, and changes nothing. `conditions`
//! judges it, and `losses` alone writes to the node.

mod amounts;
mod conditions;
mod demand;
mod losses;
mod sockets;
mod spare;
mod surplus;

use alloc::vec::Vec;

use super::job::JobGres;
use super::offer::{NodeOffer, Part, count_by_socket};
use super::supply::{Supply, absent};
use super::tally::Tally;
use crate::model::config::{ConsumableUnit, NodeShape};
use crate::model::ids::NodeId;
use crate::model::obstacle::gres::GresObstacle;
use crate::model::sets::CoreSet;
use crate::select::gres::consistency::narrow;
use amounts::Amounts;
use demand::Demand;
use sockets::Sockets;
use surplus::RestrictedCores;

#[derive(Clone, Copy)]
pub struct NodeGresQuery<'a> {
    pub node: NodeId,
    pub cpus: u32,
    pub tasks: TaskRange,
    /// The nodes that the job must still take, this one included.
    pub nodes_left: u64,
    pub tally: &'a Tally,
    pub first_attempt: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct TaskRange {
    /// At least one.
    pub least: u64,
    pub most: u64,
}

impl TaskRange {
    pub const UNBOUNDED: u64 = u32::MAX as u64;
}

pub struct NodeWorth {
    pub cpus: u32,
    pub most_tasks: u32,
    pub gres_cores: u32,
}

/// The node as one request leaves it, and the next finds it.
struct Found {
    cpus: u64,
    /// For each socket.
    cores: Vec<u64>,
    tasks: TaskRange,
    /// The sockets that some request so far needs.
    needed: CoreSet,
    cpus_follow_gres: bool,
    gres_cores: Option<u64>,
}

impl Found {
    /// The CPUs of so many of the cores.
    fn cpus_of(&self, cores: u64, threads: u64) -> u64 {
        match cores < self.cores.iter().sum() {
            true => self.cpus.min(cores * threads),
            false => self.cpus,
        }
    }

    fn worth(&self, job: &JobGres, shape: &NodeShape) -> NodeWorth {
        let (tasks, gres_cores) = (narrow(self.tasks.most), self.gres_cores.map_or(0, narrow));
        let is_free_of_tasks =
            self.cpus_follow_gres || (job.cpus_per_task == 1 && job.parameters.one_task_per_core);
        let for_tasks = tasks.saturating_mul(job.cpus_per_task);
        let for_gres = match job.config.rules.binding_brings_cores {
            true => gres_cores.saturating_mul(job.threads(shape.cpus_per_core())),
            false => 0,
        };
        NodeWorth {
            cpus: match is_free_of_tasks {
                true => narrow(self.cpus),
                false => narrow(self.cpus).min(for_tasks.max(for_gres)),
            },
            most_tasks: tasks,
            gres_cores,
        }
    }
}

/// One request on one node.
struct Weighing<'a> {
    demand: &'a Demand<'a>,
    found: &'a Found,
    sockets: Sockets,
    amounts: Amounts,
    /// The restricted cores that the units don't bring.
    surplus: CoreSet,
    /// The request's total, less the devices that sockets lose.
    total: u64,
    left: Found,
}

impl<'a> Weighing<'a> {
    fn new(demand: &'a Demand, found: &'a Found, part: &Part, cores: &CoreSet) -> Self {
        let sockets = Sockets::new(demand, found, part);
        let restricted = RestrictedCores::new(demand, found, &sockets, part, cores);
        let amounts = Amounts::new(demand, found, &sockets, &restricted);
        let surplus = restricted.surplus(demand.shape, amounts.units);
        let surplus: CoreSet = surplus.iter().copied().collect();
        let lost = sockets.losing_devices(demand).map(|at| part.on(at));
        Self {
            total: lost.fold(part.total, u64::saturating_sub),
            left: left_by(demand, found, &sockets, &amounts, &surplus),
            surplus,
            demand,
            found,
            sockets,
            amounts,
        }
    }

    /// The total, held to what the CPUs that are left support.
    fn supported_total(&self) -> u64 {
        self.total.min(self.demand.units_on(self.left.cpus))
    }

    fn total_left(&self) -> u64 {
        match self.amounts.is_unbounded() {
            true => self.total,
            false if !self.demand.follows_tasks() => self.supported_total(),
            false => self.supported_total().min(self.amounts.units),
        }
    }
}

/// "What a request leaves".
fn left_by(
    demand: &Demand,
    found: &Found,
    sockets: &Sockets,
    amounts: &Amounts,
    surplus: &CoreSet,
) -> Found {
    let mut needed = found.needed.clone();
    needed.extend(sockets.needed());
    let is_bounded = !amounts.is_unbounded();
    let mut cores: Vec<u64> = sockets.iter().map(|socket| socket.working).collect();
    for core in surplus.ones() {
        cores[core / demand.shape.cores_per_socket as usize] -= 1;
    }
    if is_bounded && demand.job.parameters.unit != ConsumableUnit::Socket {
        let spare = amounts.backed_cores.saturating_sub(amounts.needed_cores);
        spare::give_up(&mut cores, spare, &needed, sockets.needed().count() > 0);
    }
    let cpus_follow_gres = found.cpus_follow_gres || demand.has_stated_cpus();
    let binds_cores = demand.is_bound && demand.job.config.rules.binding_brings_cores;
    let has_gres_cores = is_bounded && (binds_cores || cpus_follow_gres);
    let own_gres_cores = has_gres_cores.then_some(amounts.needed_cores);
    Found {
        cpus: found.cpus_of(cores.iter().sum(), demand.threads),
        cores,
        tasks: TaskRange {
            most: amounts.most_tasks(),
            ..found.tasks
        },
        needed,
        cpus_follow_gres,
        gres_cores: found.gres_cores.into_iter().chain(own_gres_cores).min(),
    }
}

impl NodeOffer {
    /// `cores` loses what is gone until the next attempt, even where the node is refused.
    pub fn weigh(
        &mut self,
        job: &JobGres,
        cores: &mut CoreSet,
        query: NodeGresQuery,
    ) -> Result<NodeWorth, GresObstacle> {
        let shape = &job.config.node(query.node).shape;
        (self.parts.iter_mut()).for_each(|part| part.restore_total(query.first_attempt));
        let mut found = Found {
            cpus: query.cpus.into(),
            cores: count_by_socket(shape, cores),
            tasks: query.tasks,
            needed: CoreSet::default(),
            cpus_follow_gres: false,
            gres_cores: None,
        };
        for part in &mut self.parts {
            let request = part.asked(job);
            let supply = Supply::new(job, request, query.node, &self.usage);
            let supply = supply.ok_or_else(|| absent(request))?;
            if supply.stock.count_only && job.config.rules.counted_gres_skips_cores {
                continue;
            }
            let demand = Demand::new(job, supply, part, found.tasks, query);
            let weighing = Weighing::new(&demand, &found, part, cores);
            let unmet = weighing.unmet_row();
            weighing.apply_losses(unmet, part, cores);
            found = match unmet {
                Some(row) => return Err(weighing.obstacle(row)),
                None => weighing.left,
            };
        }
        let worth = found.worth(job, shape);
        self.kept = found.cores;
        if !job.config.rules.gres_follows_tasks {
            self.clip(shape, cores);
        }
        Ok(worth)
    }
}
