//! Narrows a node's cores and tasks to those that go with the devices that the job would get.
//!
//! The chooser's first round keeps to the sockets of those devices, as if binding were enforced.
//! Later rounds let the job spread over other sockets.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::job::JobGres;
use super::offer::{NodeOffer, Part, cores_of, count_by_socket};
use super::request::narrow;
use super::supply::{Supply, absent};
use super::tally::Tally;
use crate::model::config::{ConsumableUnit, NodeShape};
use crate::model::gres::GresRequest;
use crate::model::ids::NodeId;
use crate::model::obstacle::gres::{GresObstacle, Shortage};
use crate::model::sets::CoreSet;

/// The tasks that a job may run on one node.
#[derive(Clone, Copy, Debug)]
pub struct TaskRange {
    /// At least 1; the count rises in steps of this.
    pub least: u64,
    pub most: u64,
}

impl TaskRange {
    /// For an overcommitted job without a task count.
    pub const UNBOUNDED: u64 = u32::MAX as u64;
}

/// The chooser's question about one node.
#[derive(Clone, Copy)]
pub struct Enquiry<'a> {
    pub node: NodeId,
    pub cpus: u32,
    pub tasks: TaskRange,
    /// The nodes that the job still needs, this one included.
    pub nodes_left: u64,
    pub tally: &'a Tally,
    pub first_round: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Narrowed {
    pub cpus: u32,
    pub tasks: u32,
    /// The cores that binding or CPUs per GPU call for.
    pub min_cores: u32,
}

struct Narrowing<'a> {
    job: &'a JobGres<'a>,
    shape: &'a NodeShape,
    enquiry: Enquiry<'a>,
    cores: &'a mut CoreSet,
    /// How many of each socket's `cores` the job keeps.
    kept: Vec<u64>,
    /// The sockets with devices that the job would get.
    needed: CoreSet,
    threads: u64,
    cpus: u64,
    tasks: u64,
    min_cores: Option<u64>,
    cpus_follow_gres: bool,
}

impl NodeOffer {
    /// Even a refusal leaves its marks on the offer and on `cores`.
    pub fn narrow(
        &mut self,
        job: &JobGres,
        cores: &mut CoreSet,
        enquiry: Enquiry,
    ) -> Result<Narrowed, GresObstacle> {
        let shape = &job.config.node(enquiry.node).shape;
        let mut state = Narrowing {
            job,
            shape,
            enquiry,
            kept: count_by_socket(shape, cores),
            cores,
            needed: CoreSet::default(),
            threads: job.threads(shape.cpus_per_core()).into(),
            cpus: enquiry.cpus.into(),
            tasks: enquiry.tasks.most,
            min_cores: None,
            cpus_follow_gres: false,
        };
        for part in &mut self.parts {
            match part.first_total {
                None if enquiry.first_round => part.first_total = Some(part.total),
                first => part.total = first.unwrap_or(part.total),
            }
            let request = &job.job.gres[part.request];
            let supply = Supply::new(job, request, enquiry.node, &self.usage);
            let supply = supply.ok_or_else(|| absent(request))?;
            if !(supply.stock.count_only && job.config.rules.counted_gres_skips_cores) {
                state.apply(part, &supply)?;
            }
        }
        let min_cores = state.min_cores.unwrap_or(0);
        let per_task = u64::from(job.cpus_per_task);
        if !state.cpus_follow_gres && (per_task > 1 || !job.parameters.one_task_per_core) {
            let for_tasks = state.tasks.saturating_mul(per_task);
            state.cpus = state.cpus.min(for_tasks.max(min_cores * state.threads));
        }
        self.core_limits = state.kept;
        Ok(Narrowed {
            cpus: narrow(state.cpus),
            tasks: narrow(state.tasks),
            min_cores: narrow(min_cores),
        })
    }
}

impl Narrowing<'_> {
    fn apply(&mut self, part: &mut Part, supply: &Supply) -> Result<(), GresObstacle> {
        let request = supply.request;
        let cap = self
            .cap(part, request)
            .ok_or_else(|| self.no_tasks(request))?;
        let cpus_each = self.cpus_each(request);
        let (reachable, sockets) = self.gather(part, request, cap, cpus_each);
        let by_cpus = self.cpus.checked_div(cpus_each);
        let per_node = Some(request.per_node).filter(|&count| count > 0);
        let mut count = [cap, by_cpus, per_node]
            .into_iter()
            .flatten()
            .fold(reachable, u64::min);
        let least = request.per_node.max(request.per_task).max(1);
        if count < least {
            return Err(self.too_few(supply, least, reachable, cpus_each));
        }
        self.fit_tasks(supply, &mut count, cpus_each);
        if self.tasks == 0 {
            return Err(self.no_tasks(request));
        }
        let all_needed = sockets == self.kept.len() as u64;
        if self.keeps_to_devices() && !all_needed {
            self.shed_other_sockets(0);
        }
        if self.tasks == TaskRange::UNBOUNDED {
            part.total = part
                .total
                .min(self.cpus.checked_div(cpus_each).unwrap_or(u64::MAX));
            return Ok(());
        }
        let cores = self.cores_needed(request, &mut count, sockets, cpus_each);
        let bound = self.job.job.enforce_binding;
        if cores > self.kept_cores() || (bound && cores.saturating_mul(self.threads) > self.cpus) {
            return Err(self.no_tasks(request));
        }
        if self.job.parameters.unit != ConsumableUnit::Socket {
            if !self.keeps_to_devices() && !all_needed {
                self.shed_other_sockets(cores);
            }
            if sockets > 0 {
                self.level_needed_sockets(cores);
            }
        }
        if let Some(supported) = self.cpus.checked_div(cpus_each) {
            part.total = part.total.min(supported);
            if part.total < request.per_node.max(request.per_task) {
                return Err(self.too_few(supply, least, reachable, cpus_each));
            }
        }
        part.total = part.total.min(count);
        if bound || self.cpus_follow_gres {
            self.min_cores = Some(self.min_cores.map_or(cores, |least| least.min(cores)));
        }
        if self.tasks == 0 {
            Err(self.no_tasks(request))
        } else {
            Ok(())
        }
    }

    fn keeps_to_devices(&self) -> bool {
        self.job.job.enforce_binding || self.enquiry.first_round
    }

    fn kept_cores(&self) -> u64 {
        self.kept.iter().sum()
    }

    /// The most that the job should take here, if the offer has a cap. The outer `None` says that
    /// this is too little.
    fn cap(&mut self, part: &Part, request: &GresRequest) -> Option<Option<u64>> {
        let sockets = u64::from(self.job.job.sockets_per_node.unwrap_or(1).max(1));
        let on_sockets = request.per_socket.saturating_mul(sockets);
        let mut share = match self.enquiry.tally.missing(part.request, request) {
            _ if request.per_job == 0 => 0,
            0 if request.per_node > 0 => request.per_node,
            0 => on_sockets.max(request.per_task).max(1),
            // One is left for each further node. If there aren't that many, Slurm sets no limit.
            missing => missing.wrapping_sub(self.enquiry.nodes_left - 1),
        };
        let least_tasks = self.enquiry.tasks.least;
        if request.per_task > 0 && self.tasks != TaskRange::UNBOUNDED {
            if request.per_task.saturating_mul(least_tasks) > share {
                return None;
            }
            share = share.min(request.per_task.saturating_mul(self.tasks));
        }
        let cap = (part.cap).map(|cap| if share > 0 { cap.min(share) } else { cap });
        if cap.is_some_and(|cap| cap < request.per_node.max(on_sockets)) {
            return None;
        }
        if request.per_node > 0 && request.per_task > 0 {
            let tasks = request.per_node / request.per_task;
            if !(least_tasks..=self.tasks).contains(&tasks) {
                return None;
            }
            if self.tasks > tasks {
                self.tasks = cap.unwrap_or(0);
            }
        }
        Some(cap)
    }

    /// Without a stated number, the first round tries to spread the job's CPUs evenly over its GRES.
    fn cpus_each(&mut self, request: &GresRequest) -> u64 {
        let stated = self.job.cpus_each(request);
        self.cpus_follow_gres |= stated > 0 && (request.cpus_each > 0 || request.tasks_each == 0);
        let (tasks, count) = (u64::from(self.job.job.tasks.unwrap_or(0)), request.per_job);
        let guess = self.enquiry.first_round && !request.kind.is_share();
        if stated > 0 || !guess || tasks == 0 || count == 0 {
            return stated;
        }
        let per_task = u64::from(self.job.cpus_per_task);
        if tasks.is_multiple_of(count) {
            tasks / count * per_task
        } else if count.is_multiple_of(tasks) && per_task.is_multiple_of(count / tasks) {
            per_task / (count / tasks)
        } else {
            0
        }
    }

    /// Goes through the sockets, from the one with most cores, and marks those whose devices the job
    /// would get. Returns the count within reach, and how many sockets it marked.
    fn gather(
        &mut self,
        part: &mut Part,
        request: &GresRequest,
        cap: Option<u64>,
        cpus_each: u64,
    ) -> (u64, u64) {
        let mut order: Vec<usize> = (0..self.kept.len()).collect();
        order.sort_by_key(|&socket| Reverse(self.kept[socket]));
        let (mut reachable, mut marked, mut enough) = (part.anywhere, 0, false);
        for socket in order {
            let mut here = part.near.get(socket).copied().unwrap_or(0);
            if self.keeps_to_devices() && cpus_each > 0 {
                here = here.min(self.kept[socket] * self.threads / cpus_each);
            }
            let offered = part.anywhere.saturating_add(here);
            if offered < request.per_socket.max(1) {
                let for_good = offered < request.per_socket || self.job.job.enforce_binding;
                if let Some(count) = part.near.get_mut(socket).filter(|_| for_good) {
                    part.total = part.total.saturating_sub(core::mem::take(count));
                }
                if self.enquiry.first_round {
                    self.vacate(socket);
                }
            }
            if self.keeps_to_devices() && self.kept[socket] == 0 {
                continue;
            }
            reachable = reachable.saturating_add(here);
            if (!enough && here > 0) || part.anywhere > 0 {
                self.needed.insert(socket);
                marked += 1;
            }
            enough |= cap.is_some_and(|cap| reachable >= cap)
                || (request.per_node > 0 && reachable >= request.per_node);
        }
        (reachable, marked)
    }

    /// Gives up a socket's highest cores, but for those that the fewest tasks need.
    fn vacate(&mut self, socket: usize) {
        let cpus = self.enquiry.tasks.least * u64::from(self.job.cpus_per_task);
        let spare = self
            .kept_cores()
            .saturating_sub(cpus.div_ceil(self.threads));
        if spare > 0 {
            let range = cores_of(self.shape, socket);
            let dropped = spare.min(self.kept[socket]);
            let left = self.cores.count_ones(range.clone()) - dropped as usize;
            self.cores.keep_lowest(range, left);
            self.shed(socket, dropped);
        }
    }

    /// Lowers the tasks to those that `count` and its CPUs can carry, and `count` to match.
    fn fit_tasks(&mut self, supply: &Supply, count: &mut u64, cpus_each: u64) {
        let (request, least) = (supply.request, self.enquiry.tasks.least);
        let per_task = u64::from(self.job.cpus_per_task);
        if cpus_each > 0 {
            let cpus = cpus_each.saturating_mul(*count);
            let too_few = cpus < (least * per_task).max(self.job.job.min_cpus_per_node.into());
            self.tasks = if too_few {
                least
            } else {
                self.tasks.min(cpus / per_task)
            };
        }
        if request.per_task > 0 {
            let carried = match request.kind.is_share() {
                true => supply.tasks_on_shares(self.job.job.one_task_per_sharing),
                false => *count / request.per_task,
            };
            self.tasks = self.tasks.min(carried);
            if request.per_node == 0 {
                *count = (*count).min(self.tasks.saturating_mul(request.per_task));
            }
        }
        if let Some(filled) = self.tasks.checked_div(request.tasks_each.into()) {
            let filled = filled.min(*count);
            self.tasks = filled * u64::from(request.tasks_each);
            if request.per_node == 0 {
                *count = filled;
            }
        }
        self.tasks -= self.tasks % least;
    }

    /// The cores for the tasks and for the GRES's own CPUs. Tasks that find no core are dropped.
    fn cores_needed(
        &mut self,
        request: &GresRequest,
        count: &mut u64,
        sockets: u64,
        cpus_each: u64,
    ) -> u64 {
        let mut per_task = u64::from(self.job.cpus_per_task);
        if self.job.tasks_per_core() == Some(1) {
            per_task = per_task.next_multiple_of(self.threads);
        }
        let least = self.enquiry.tasks.least;
        let seated = (self.kept_cores() * self.threads / per_task).max(least - 1);
        if seated < self.tasks {
            self.tasks = seated;
            *count = match (request.per_node, request.per_task, request.tasks_each) {
                (0, 1.., _) => (*count).min(seated.saturating_mul(request.per_task)),
                (0, _, 1..) => (*count).min(seated / u64::from(request.tasks_each)),
                _ => *count,
            };
        }
        let threads = if self.tasks < least { 1 } else { self.threads };
        let mut cores = (self.tasks * per_task).div_ceil(threads);
        if cpus_each > 0 {
            let units = match (request.per_node, request.per_socket, request.per_task) {
                (0, 0, 0) => (*count).max(1),
                (0, 0, each) => each.saturating_mul(self.tasks),
                (0, each, _) => each.saturating_mul(sockets),
                (all, ..) => all,
            };
            let cpus = units.saturating_mul(cpus_each);
            self.tasks = self.tasks.min(cpus);
            cores = cores.max(cpus.div_ceil(self.threads));
        }
        if self.job.job.enforce_binding {
            cores.max(sockets)
        } else {
            cores
        }
    }

    /// Takes cores from the sockets without needed devices, until `wanted` are left on the node.
    fn shed_other_sockets(&mut self, wanted: u64) {
        for socket in 0..self.kept.len() {
            if !self.needed.contains(socket) {
                let spare = self.kept_cores().saturating_sub(wanted);
                self.shed(socket, spare.min(self.kept[socket]));
            }
        }
    }

    /// Takes cores from the fullest needed socket, so that each keeps some for its devices.
    fn level_needed_sockets(&mut self, wanted: u64) {
        for _ in wanted..self.kept_cores() {
            let fullest = self.needed.ones().min_by_key(|&s| Reverse(self.kept[s]));
            match fullest.filter(|&socket| self.kept[socket] > 0) {
                Some(socket) => self.shed(socket, 1),
                None => break,
            }
        }
    }

    fn shed(&mut self, socket: usize, cores: u64) {
        if cores > 0 {
            self.kept[socket] -= cores;
            self.cpus = self.cpus.min(self.kept_cores() * self.threads);
            if self.kept[socket] == 0 {
                self.cores.remove_range(cores_of(self.shape, socket));
            }
        }
    }

    fn no_tasks(&self, request: &GresRequest) -> GresObstacle {
        GresObstacle::Tasks {
            kind: request.kind.clone(),
            tasks: self.enquiry.tasks.least,
        }
    }

    fn too_few(&self, supply: &Supply, least: u64, reachable: u64, cpus_each: u64) -> GresObstacle {
        if reachable < least || cpus_each == 0 {
            return GresObstacle::Binding(supply.shortage(least, reachable));
        }
        GresObstacle::Cpus(Shortage {
            total: self.shape.cpus.into(),
            ..supply.shortage(least.saturating_mul(cpus_each), self.cpus)
        })
    }
}
