//! What a job still needs while its nodes are being chosen, and what one more node would give it.

use crate::model::command::Spread;
use crate::model::config::{ConsumableUnit, NodeShape};
use crate::model::ids::NodeId;
use crate::model::obstacle::gres::GresObstacle;
use crate::select::fit::{NodeFit, Offer};
use crate::select::gres::{Enquiry, Tally, TaskRange};
use crate::select::query::NodeRange;
use crate::select::request::SelectRequest;

/// Slurm counts a node's tasks in 16 bits.
const MAX_TASKS_ON_NODE: u64 = 0xfffe;

/// The counts go below zero as the job gets more than it needs.
#[derive(Clone, Debug, Default)]
pub(super) struct Budget {
    pub cpus: i64,
    /// The CPUs that the job may still be given.
    pub allowance: i64,
    /// The nodes that it would like.
    pub nodes: i64,
    /// The nodes that it can't do without.
    pub min_nodes: i64,
    /// The nodes that it may still be given. Slurm stops only when this is exactly zero.
    pub room: i64,
    /// Tasks not yet set against any node's GRES.
    tasks: u64,
    pub tally: Tally,
}

impl Budget {
    /// A job that counts GRES as a whole aims for its fewest nodes, and others for their most.
    pub fn new(ask: &SelectRequest, range: NodeRange) -> Self {
        let tally = Tally::new(&ask.gres);
        let nodes = match tally.is_needed() {
            true => range.min.min(range.wanted),
            false => range.min.max(range.wanted),
        };
        let mut budget = Self {
            cpus: ask.min_cpus.into(),
            nodes: nodes.into(),
            min_nodes: range.min.into(),
            room: range.max.into(),
            tally,
            ..Self::default()
        };
        budget.allow(ask, allowance(ask, nodes));
        budget
    }

    pub fn allow(&mut self, ask: &SelectRequest, cpus: u32) {
        self.allowance = cpus.into();
        self.tasks = match ask.request.tasks_per_node {
            _ if ask.request.overcommit || ask.cpus_per_task == 1 => cpus.into(),
            None => (cpus / ask.cpus_per_task).into(),
            Some(each) => u64::from(each).saturating_mul(self.room.unsigned_abs()),
        };
    }

    /// Goes back to `start`, but for the GRES and tasks that were counted since.
    pub fn restart(&mut self, start: &Self, nodes: i64) {
        *self = Self {
            nodes,
            tasks: self.tasks,
            tally: core::mem::take(&mut self.tally),
            ..*start
        };
    }

    /// Everything but the node count is reached.
    #[inline]
    pub fn has_resources(&self, ask: &SelectRequest) -> bool {
        self.cpus <= 0
            && (!self.tally.is_needed() || self.tally.unmet(&ask.gres, &Tally::default()).is_none())
    }

    /// Takes so many nodes, with these CPUs on each.
    #[inline]
    pub fn spend(&mut self, nodes: u32, cpus: u32) {
        let (nodes, cpus) = (i64::from(nodes), i64::from(nodes) * i64::from(cpus));
        self.cpus -= cpus;
        self.allowance -= cpus;
        self.nodes -= nodes;
        self.min_nodes -= nodes;
        self.room -= nodes;
    }

    /// What would be left of all but the GRES after spending that.
    #[inline]
    pub fn after(&self, nodes: u32, cpus: u32) -> Self {
        let mut later = Self {
            tally: Tally::default(),
            ..*self
        };
        later.spend(nodes, cpus);
        later
    }

    /// The CPUs that the job could use on a node, next to its GRES there. Zero if no task fits.
    pub fn appraise(
        &self,
        ask: &SelectRequest,
        fit: &mut NodeFit,
        first_round: bool,
    ) -> Result<u32, GresObstacle> {
        let shape = &ask.config.node(fit.node).shape;
        let tasks = task_range(ask, shape, fit.cpus);
        (fit.gres_cpus, fit.max_tasks) = (0, 0);
        if tasks.most == 0 {
            return Ok(0);
        }
        if ask.gres.is_empty() {
            return Ok(fit.cpus);
        }
        let enquiry = Enquiry {
            node: fit.node,
            cpus: fit.cpus,
            tasks,
            nodes_left: self.min_nodes.max(1).unsigned_abs(),
            tally: &self.tally,
            first_round,
        };
        let Offer { cores, gres } = fit.offer_mut();
        let narrowed = gres.narrow(&ask.gres, cores, enquiry)?;
        fit.gres_cpus = narrowed.min_cores.saturating_mul(ask.cpus_per_core(shape));
        fit.max_tasks = narrowed.tasks;
        Ok(narrowed.cpus)
    }

    /// What the job takes in place of the `offered` CPUs, if these would not leave the `smallest`
    /// share of its allowance for each node that it still needs.
    #[inline]
    pub fn trim(
        &self,
        ask: &SelectRequest,
        fit: &NodeFit,
        offered: u32,
        smallest: i64,
    ) -> Option<u32> {
        let left = self.allowance - (self.min_nodes - 1).max(0) * smallest;
        if ask.terms.whole_nodes || i64::from(offered) <= left {
            return None;
        }
        let for_gres = match fit.gres_cpus {
            0 => ask.gres.min_cpus_per_node,
            bound => bound,
        };
        Some(
            (left.max(0) as u32)
                .max(ask.request.min_cpus_per_node)
                .max(for_gres),
        )
    }

    /// How many of the `offered` CPUs the job takes. Also takes the node's GRES. Zero if the node
    /// is of no use after all.
    #[inline]
    pub fn claim(&mut self, ask: &SelectRequest, fit: &mut NodeFit, offered: u32) -> u32 {
        let trimmed = self.trim(ask, fit, offered, smallest_share(ask, fit.node));
        fit.cpus = trimmed.unwrap_or(fit.cpus);
        let mut cpus = trimmed.unwrap_or(offered);
        if self.tally.is_needed() && cpus > 0 {
            cpus = self.claim_gres(ask, fit, cpus);
            fit.cpus = cpus;
        }
        cpus
    }

    /// Takes the GRES that goes with the tasks that this node would run.
    fn claim_gres(&mut self, ask: &SelectRequest, fit: &mut NodeFit, cpus: u32) -> u32 {
        let request = ask.request;
        // Where later nodes outnumber the tasks left, Slurm's count wraps round to no limit.
        let mut later = (self.min_nodes - 1).max(0) as u32;
        let mut here = self.tasks.wrapping_sub(later.into());
        let seated = u64::from(cpus / ask.cpus_per_task);
        if !request.overcommit && seated < here {
            later = later.wrapping_add((here - seated) as u32);
            here = seated;
        }
        here = here.max(1);
        let mut tasks = match request.distribution.nodes {
            Some(Spread::Plane(size)) if !request.overcommit || ask.gres.counts_per_task() => {
                here.min(size.into())
            }
            _ => here.min(MAX_TASKS_ON_NODE),
        };
        if tasks < fit.max_tasks.into() {
            fit.max_tasks = fit.offer_mut().gres.limit_to_tasks(&ask.gres, tasks) as u32;
        }
        tasks = fit.max_tasks.into();
        let for_tasks = u64::from(ask.cpus_per_task) * if request.overcommit { 1 } else { tasks };
        let least = for_tasks.max(request.min_cpus_per_node.into());
        let usable = tasks > 0 && u64::from(cpus) >= least;
        self.tasks = (here - if usable { tasks } else { 0 }).wrapping_add(later.into());
        if !usable {
            return 0;
        }
        match self.tally.take(&ask.gres, &mut fit.offer_mut().gres, cpus) {
            for_gres if u64::from(for_gres) > least => for_gres,
            _ => cpus,
        }
    }
}

/// The fewest CPUs that the node can give.
pub(super) fn smallest_share(ask: &SelectRequest, node: NodeId) -> i64 {
    let shape = &ask.config.node(node).shape;
    let cores = if ask.unit == ConsumableUnit::Socket {
        shape.cores_per_socket
    } else {
        1
    };
    i64::from(cores * ask.cpus_per_core(shape))
}

/// The most CPUs that a job on so many nodes is given, unless whole cores or nodes round it up.
pub(super) fn allowance(ask: &SelectRequest, nodes: u32) -> u32 {
    let for_gres = ask.gres.min_cpus_per_node.saturating_mul(nodes);
    let stated = ask.request.max_cpus.unwrap_or(ask.min_cpus);
    stated.max(for_gres).max(ask.gres.min_cpus)
}

fn task_range(ask: &SelectRequest, shape: &NodeShape, cpus: u32) -> TaskRange {
    let (least, most) = tasks_by_options(ask, shape);
    let least = u64::from(least.max(1));
    let mut most = most.map_or(TaskRange::UNBOUNDED, u64::from);
    if !ask.request.overcommit {
        let seated = u64::from(cpus / ask.cpus_per_task);
        most = if seated < least { 0 } else { most.min(seated) };
    }
    let most = most.min(ask.tasks.map_or(most, u64::from));
    TaskRange { least, most }
}

/// The fewest and most tasks that the job's options put on one node.
fn tasks_by_options(ask: &SelectRequest, shape: &NodeShape) -> (u32, Option<u32>) {
    let request = ask.request;
    let exact_nodes = request.max_nodes.filter(|&most| most == ask.min_nodes);
    if let Some(each) = request.tasks_per_node {
        (each, Some(each))
    } else if let Some(each) = request.tasks_per_socket {
        (each, Some(each.saturating_mul(shape.sockets)))
    } else if let Some(each) = ask.gres.tasks_per_core() {
        let cores = shape.cores() - shape.system_cores.count_ones(..) as u32;
        (each, Some(each.saturating_mul(cores)))
    } else if let Some(each) = request.tasks_per_gpu {
        let even = exact_nodes.and_then(|nodes| ask.tasks.unwrap_or(0).checked_div(nodes));
        (even.unwrap_or(each), even.or(ask.tasks))
    } else if request.max_nodes == Some(1) {
        (ask.tasks.unwrap_or(1), ask.tasks)
    } else {
        let one_each = ask.tasks.is_some() && ask.tasks == exact_nodes;
        (1, one_each.then_some(1))
    }
}
