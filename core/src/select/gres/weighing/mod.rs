//! Weighs a node in the light of what a job still lacks: "What goes with the devices" in
//! `docs/rules/node-gres.md`. Each request in turn lowers the node's tasks, cores and CPUs.
//!
//! Acts on `--gres-flags=enforce-binding`, `--cpus-per-gpu` and `--ntasks-per-gpu`.

mod cores;
mod demand;
mod sockets;

use cores::KeptCores;
use demand::UnitDemand;

use super::consistency::narrow;
use super::job::JobGres;
use super::offer::{NodeOffer, Part, indivisible, out_of_reach};
use super::supply::{Supply, absent};
use super::support::too_few_cpus;
use super::tally::Tally;
use crate::model::config::{ConsumableUnit, NodeShape};
use crate::model::ids::NodeId;
use crate::model::obstacle::gres::{GresObstacle, Shortage};
use crate::model::sets::CoreSet;
use crate::select::fit::socket_cores;

/// Where the job stands when a node is weighed.
#[derive(Clone, Copy)]
pub struct NodeGresQuery<'a> {
    pub node: NodeId,
    pub cpus: u32,
    pub tasks: TaskRange,
    /// The nodes that the job must still have, this one included.
    pub nodes_left: u64,
    pub tally: &'a Tally,
    /// This is the first attempt.
    pub first_attempt: bool,
}

/// How many of the job's tasks a node can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskRange {
    pub least: u64,
    pub most: u64,
}

impl TaskRange {
    pub const UNBOUNDED: u64 = u32::MAX as u64;

    fn is_bounded(self) -> bool {
        self.most < Self::UNBOUNDED
    }
}

/// What a node is worth, with its most tasks and its GRES cores.
#[derive(Clone, Copy, Debug)]
pub struct Weighed {
    pub cpus: u32,
    pub tasks: u32,
    pub min_cores: u32,
}

impl NodeOffer {
    /// `cores` loses what is gone until the next attempt, even if the node is refused.
    pub fn weigh(
        &mut self,
        job: &JobGres,
        cores: &mut CoreSet,
        query: NodeGresQuery,
    ) -> Result<Weighed, GresObstacle> {
        for part in &mut self.parts {
            part.first_total = (part.first_total).or(query.first_attempt.then_some(part.total));
            part.total = part.first_total.unwrap_or(part.total);
        }
        let mut weighing = Weighing::new(job, cores, query);
        for part in &mut self.parts {
            let request = part.asked(job);
            let supply = Supply::new(job, request, query.node, &self.usage);
            let supply = supply.ok_or_else(|| absent(request))?;
            if !(supply.stock.count_only && job.config.rules.counted_gres_skips_cores) {
                weighing.add(part, supply)?;
            }
        }
        let worth = weighing.worth();
        self.kept = weighing.cores.into_counts();
        Ok(worth)
    }

    pub fn is_weighed(&self) -> bool {
        !self.kept.is_empty()
    }

    /// Gives up the cores that the last successful weighing found to be spare.
    pub fn clip(&self, shape: &NodeShape, cores: &mut CoreSet) {
        for (socket, kept) in (0..).zip(&self.kept) {
            cores.keep_lowest(socket_cores(shape, socket), *kept as usize);
        }
    }
}

/// What the requests so far have left of a node.
struct Weighing<'a> {
    job: &'a JobGres<'a>,
    shape: &'a NodeShape,
    query: NodeGresQuery<'a>,
    cores: KeptCores<'a>,
    tasks: TaskRange,
    /// The CPUs that a task takes.
    task_cpus: u64,
    /// The sockets that any request needs.
    needed: CoreSet,
    cpus_follow_gres: bool,
    gres_cores: Option<u64>,
}

impl<'a> Weighing<'a> {
    fn new(job: &'a JobGres<'a>, cores: &'a mut CoreSet, query: NodeGresQuery<'a>) -> Self {
        let shape = &job.config.node(query.node).shape;
        let threads = job.threads(shape.cpus_per_core()).into();
        let grain = if job.tasks_per_core() == Some(1) {
            threads
        } else {
            1
        };
        Self {
            job,
            shape,
            query,
            cores: KeptCores::new(shape, cores, query.cpus.into(), threads),
            tasks: query.tasks,
            task_cpus: u64::from(job.cpus_per_task).next_multiple_of(grain),
            needed: CoreSet::default(),
            cpus_follow_gres: false,
            gres_cores: None,
        }
    }

    fn is_bound(&self) -> bool {
        self.job.job.enforce_binding
    }

    fn keeps_to_devices(&self) -> bool {
        self.is_bound() || self.query.first_attempt
    }

    fn cores_for(&self, tasks: u64) -> u64 {
        (self.cores).cores_for(tasks.saturating_mul(self.task_cpus))
    }

    fn add(&mut self, part: &mut Part, supply: Supply) -> Result<(), GresObstacle> {
        let mut demand = UnitDemand::new(self.job, supply, part, &self.query, &mut self.tasks)?;
        self.cpus_follow_gres |= demand.draws_cpus;

        let reach = self.reach(part, &demand);
        self.needed.union_with(&reach.sockets);
        demand.lower_count(reach.devices, self.cores.cpus);
        if demand.count < indivisible(supply.request).max(1) {
            return Err(self.too_few(&demand, reach.devices));
        }
        self.tasks.most = demand.carry(self.job, self.tasks);
        if self.tasks.most == 0 {
            return Err(demand.carries_no(self.tasks));
        }
        if self.keeps_to_devices() {
            self.cores.shed_outside(&self.needed, 0);
        }
        if !self.tasks.is_bounded() {
            return Ok(());
        }

        let cores = self.cores_needed(&mut demand, reach.sockets.count_ones(..) as u64)?;
        if self.job.parameters.unit != ConsumableUnit::Socket {
            self.cores.shed_outside(&self.needed, cores);
            if !reach.sockets.is_clear() {
                self.cores.shed_evenly(&self.needed, cores);
            }
        }
        if self.is_bound() || self.cpus_follow_gres {
            self.gres_cores = Some(self.gres_cores.map_or(cores, |fewest| fewest.min(cores)));
        }
        if let Some(supported) = self.cores.cpus.checked_div(demand.cpus_each) {
            part.total = part.total.min(supported);
            if part.total < indivisible(supply.request) {
                return Err(self.too_few(&demand, part.total));
            }
        }
        part.total = part.total.min(demand.count);
        Ok(())
    }

    /// The cores that the job must keep for a request that needs so many `sockets`.
    fn cores_needed(&mut self, demand: &mut UnitDemand, sockets: u64) -> Result<u64, GresObstacle> {
        let TaskRange { least, most } = self.tasks;
        let held = self.cores.core_cpus() / self.task_cpus;
        let tasks = most.min(held.max(least.saturating_sub(1)));
        if tasks < most {
            demand.serve(tasks);
        }
        let for_tasks = match tasks < least {
            true => tasks.saturating_mul(self.task_cpus),
            false => self.cores_for(tasks),
        };
        let unit_cpus = demand.unit_cpus(tasks, sockets);
        let for_units = self.cores.cores_for(unit_cpus.unwrap_or(0));
        let for_binding = if self.is_bound() { sockets } else { 0 };
        let cores = for_tasks.max(for_units).max(for_binding);
        self.tasks.most = tasks.min(unit_cpus.unwrap_or(tasks));

        let threads = self.cores.threads;
        let free = match self.is_bound() {
            true => self.cores.core_cpus().min(self.cores.cpus),
            false => self.cores.core_cpus(),
        };
        if cores <= free / threads && self.tasks.most > 0 {
            return Ok(cores);
        }
        let for_tasks = self.cores_for(tasks.max(least));
        let asked = (for_tasks.max(for_units).max(for_binding)).saturating_mul(threads);
        Err(if self.is_bound() && asked > free {
            let cores = self.needed.count_ones(..) as u64 * u64::from(self.shape.cores_per_socket);
            GresObstacle::NearCpus(Shortage {
                total: cores * threads,
                ..demand.supply.shortage(asked, free)
            })
        } else {
            demand.carries_no(self.tasks)
        })
    }

    /// Why a request that has `found` so many devices can't have its smallest count.
    fn too_few(&self, demand: &UnitDemand, found: u64) -> GresObstacle {
        let supply = &demand.supply;
        let asked = supply.request.least_on_node();
        let cpus = asked.saturating_mul(demand.cpus_each);
        if self.is_bound() && found < asked && cpus <= self.query.cpus.into() {
            out_of_reach(supply, asked, found)
        } else if cpus > self.cores.cpus {
            too_few_cpus(supply.request, self.shape, cpus, self.cores.cpus)
        } else if found < asked {
            GresObstacle::Unsupported(supply.shortage(asked, found))
        } else {
            demand.carries_no(self.tasks)
        }
    }

    fn worth(&self) -> Weighed {
        let (job, gres_cores) = (self.job, self.gres_cores.unwrap_or(0));
        let task_per_core = job.cpus_per_task == 1 && job.parameters.one_task_per_core;
        let for_tasks = (self.tasks.most).saturating_mul(job.cpus_per_task.into());
        let limit = match self.cpus_follow_gres || task_per_core {
            true => u64::MAX,
            false => for_tasks.max(gres_cores * self.cores.threads),
        };
        Weighed {
            cpus: narrow(self.cores.cpus.min(limit)),
            tasks: narrow(self.tasks.most),
            min_cores: narrow(gres_cores),
        }
    }
}
