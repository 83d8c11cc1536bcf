//! Narrows a node's cores and tasks to those that go with the devices that the job would get.
//!
//! The chooser's first round keeps to the sockets of those devices, as if binding were enforced.
//! Later rounds let the job spread over other sockets.

mod counts;
mod sockets;

use alloc::vec::Vec;

use super::job::JobGres;
use super::offer::{NodeOffer, Part, count_by_socket};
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
            return Err(self.too_few_cores(supply, cores));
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
            Err(self.too_few_cores(supply, cores))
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

    fn no_tasks(&self, request: &GresRequest) -> GresObstacle {
        GresObstacle::Tasks {
            kind: request.kind.clone(),
            tasks: self.enquiry.tasks.least,
        }
    }

    fn too_few_cores(&self, supply: &Supply, cores: u64) -> GresObstacle {
        if !self.job.job.enforce_binding {
            return self.no_tasks(supply.request);
        }
        let least = self.enquiry.tasks.least;
        let for_tasks = least * u64::from(self.job.cpus_per_task);
        let asked = if self.tasks < least {
            for_tasks
        } else {
            cores.saturating_mul(self.threads)
        };
        let sockets = self.needed.count_ones(..) as u64;
        GresObstacle::NearCpus(Shortage {
            total: sockets * u64::from(self.shape.cores_per_socket) * self.threads,
            ..supply.shortage(asked, self.cpus)
        })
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
