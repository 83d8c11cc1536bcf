//! "The CPU allowance" and "Tasks for the GRES" in `choosing-nodes.md`: what a node counts for
//! when the job takes it.
//!
//! Acts on `--mincpus`, `--overcommit`, `-m plane` and `CR_Socket`.

use super::need::JobNeed;
use crate::model::command::Spread;
use crate::model::config::ConsumableUnit;
use crate::select::fit::{NodeFit, Offer};
use crate::select::request::SelectRequest;

const MOST_TASKS_ON_A_NODE: u32 = 65_534;

#[derive(Clone, Copy)]
pub(super) struct Allowance {
    cpus: i64,
    /// The stock of tasks, which only a job with a GRES count per job draws on.
    pub tasks: i64,
}

impl Allowance {
    /// For a job that has taken nothing yet.
    pub fn new(request: &SelectRequest, need: &JobNeed) -> Self {
        Self::for_nodes(request, need.aim, need.room)
    }

    pub fn for_nodes(request: &SelectRequest, aim: i64, most: i64) -> Self {
        let stated = request.job_request.max_cpus.unwrap_or(request.min_cpus);
        let on_aim = aim.saturating_mul(request.gres.min_cpus_per_node.into());
        Self::of(
            request,
            on_aim.max(stated.max(request.gres.min_cpus).into()),
            most,
        )
    }

    pub fn unlimited(request: &SelectRequest, most: i64) -> Self {
        Self::of(request, i64::MAX, most)
    }

    fn of(request: &SelectRequest, cpus: i64, most: i64) -> Self {
        let tasks = match request.job_request.tasks_per_node {
            _ if request.job_request.overcommit || request.cpus_per_task <= 1 => cpus,
            Some(each) => most.saturating_mul(each.into()),
            None => cpus / i64::from(request.cpus_per_task),
        };
        Self { cpus, tasks }
    }

    /// Takes a node that is worth so many CPUs, unless it proves of no use.
    pub fn take(
        &mut self,
        request: &SelectRequest,
        need: &mut JobNeed,
        fit: &mut NodeFit,
        worth: u32,
    ) -> bool {
        let mut cpus = worth;
        if let Some(cut) = self.cut(request, need, fit, worth) {
            (cpus, fit.cpus) = (cut, cut);
        }
        if cpus > 0 && need.found.is_needed() {
            cpus = self.take_gres(request, need, fit, cpus).unwrap_or(0);
            if request.config.rules.gres_follows_tasks {
                fit.cpus = cpus;
            }
        }
        if cpus > 0 {
            self.spend(need, cpus);
        }
        cpus > 0
    }

    /// The job gets a node that counts for `cpus`.
    pub fn spend(&mut self, need: &mut JobNeed, cpus: u32) {
        self.cpus -= i64::from(cpus);
        need.count(cpus);
    }

    /// What the node is cut to, if it is worth more than the job can spare for it.
    pub fn cut(
        &self,
        request: &SelectRequest,
        need: &JobNeed,
        fit: &NodeFit,
        worth: u32,
    ) -> Option<u32> {
        if request.sharing.whole_nodes {
            return None;
        }
        let shape = &request.config.node(fit.node).shape;
        let cores = match request.unit {
            ConsumableUnit::Socket => shape.cores_per_socket,
            _ => 1,
        };
        let each = i64::from(cores) * i64::from(request.cpus_per_core(shape));
        let rest = (self.cpus).saturating_sub(need.further_nodes().saturating_mul(each));
        let for_gres = match fit.gres_cpus {
            0 => request.gres.min_cpus_per_node,
            cpus => cpus,
        };
        let floor = for_gres.max(request.job_request.min_cpus_per_node);
        (rest < worth.into()).then(|| (rest.max(0) as u32).max(floor))
    }

    /// The CPUs that the node then counts for.
    fn take_gres(
        &mut self,
        request: &SelectRequest,
        need: &mut JobNeed,
        fit: &mut NodeFit,
        cpus: u32,
    ) -> Option<u32> {
        if !request.config.rules.gres_follows_tasks {
            let for_gres = need.found.take_all(&request.gres, &fit.offer.gres, cpus);
            return Some(if for_gres > 0 { for_gres } else { cpus });
        }
        let allowed = self.tasks_allowed(request, need, cpus);
        if allowed < fit.max_tasks {
            let gres = &mut fit.offer_mut().gres;
            fit.max_tasks = gres.limit_to_tasks(&request.gres, allowed.into()) as u32;
        }
        let with_cpus = if request.job_request.overcommit {
            1
        } else {
            fit.max_tasks
        };
        let least = with_cpus
            .saturating_mul(request.cpus_per_task)
            .max(request.gres.asked_cpus_per_node());
        if fit.max_tasks == 0 || cpus < least {
            return None;
        }
        let (shape, mut found) = (&request.config.node(fit.node).shape, need.found.clone());
        let Offer { cores, gres } = fit.offer_mut();
        let for_gres = found.take(&request.gres, gres, cpus);
        let cpus = match gres.drop_unbacked(shape, cores) {
            true => cpus.min(cores.count_ones(..) as u32 * shape.cpus_per_core()),
            false => cpus,
        };
        if cpus < least {
            return None;
        }
        need.found = found;
        self.tasks -= i64::from(fit.max_tasks);
        let floor = if request.config.rules.gres_minds_min_cpus {
            least
        } else {
            0
        };
        Some(if for_gres > floor { for_gres } else { cpus })
    }

    /// The tasks that a node of so many CPUs may run. The stock gains one if it has none to give.
    fn tasks_allowed(&mut self, request: &SelectRequest, need: &JobNeed, cpus: u32) -> u32 {
        let overcommits = request.job_request.overcommit;
        let mut tasks = u32::try_from(self.tasks - need.further_nodes()).unwrap_or(u32::MAX);
        if !overcommits {
            tasks = tasks.min(cpus / request.cpus_per_task.max(1));
        }
        if tasks == 0 {
            tasks = 1;
            self.tasks = self.tasks.saturating_add(1);
        }
        tasks.min(match request.job_request.distribution.nodes {
            Some(Spread::Plane(size)) if !overcommits || request.gres.counts_per_task() => size,
            _ => MOST_TASKS_ON_A_NODE,
        })
    }
}
