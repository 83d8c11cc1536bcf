//! How much of a node one request comes to: "Units, tasks and cores" in `docs/rules/node-gres.md`.

use super::demand::{Demand, given};
use super::sockets::Sockets;
use super::surplus::RestrictedCores;
use super::{Found, TaskRange};
use crate::select::gres::tally::units_for;

pub struct Amounts {
    pub supported_units: u64,
    pub carried_tasks: u64,
    held_tasks: u64,
    pub units: u64,
    gres_cpus: Option<u64>,
    pub needed_cores: u64,
    /// The working cores, less the restricted ones that the units don't bring.
    pub backed_cores: u64,
}

impl Amounts {
    pub fn new(
        demand: &Demand,
        found: &Found,
        sockets: &Sockets,
        restricted: &RestrictedCores,
    ) -> Self {
        let fewest = found.tasks.least;
        let needed_sockets = sockets.needed().count() as u64;
        let supported_units = supported_units(demand, found, sockets);
        let served = served_tasks(demand, found.tasks, supported_units);
        let carried_tasks = carried_tasks(served, fewest);
        let room = sockets.working * demand.threads / demand.task_width;
        let units_with = |tasks| match tasks < carried_tasks {
            true => units(demand, supported_units, tasks),
            false => units(demand, supported_units, served),
        };
        let backed_by =
            |units| sockets.working - restricted.surplus(demand.shape, units).len() as u64;
        let held_tasks = (fewest..=carried_tasks.min(room))
            .rfind(|tasks| demand.cores_for_tasks(*tasks) <= backed_by(units_with(*tasks)))
            .unwrap_or(carried_tasks.min(fewest - 1));
        let units = units_with(held_tasks);
        let gres_cpus = gres_cpus(demand, needed_sockets, held_tasks, units);
        Self {
            supported_units,
            carried_tasks,
            held_tasks,
            units,
            gres_cpus,
            backed_cores: backed_by(units),
            needed_cores: task_cores(demand, held_tasks, fewest)
                .max(gres_cpus.unwrap_or(0).div_ceil(demand.threads))
                .max(if demand.is_bound { needed_sockets } else { 0 }),
        }
    }

    /// If so, only the supported units and the carried tasks mean anything.
    pub fn is_unbounded(&self) -> bool {
        self.carried_tasks == TaskRange::UNBOUNDED
    }

    /// The most that the request leaves.
    pub fn most_tasks(&self) -> u64 {
        match self.is_unbounded() {
            true => TaskRange::UNBOUNDED,
            false => self.held_tasks.min(self.gres_cpus.unwrap_or(u64::MAX)),
        }
    }
}

fn supported_units(demand: &Demand, found: &Found, sockets: &Sockets) -> u64 {
    let by_cpus = demand.units_on(found.cpus_of(sockets.remaining, demand.threads));
    let ceiling = match demand.follows_tasks() {
        true => Some(demand.ceiling()),
        false => demand.shared_cap.filter(|_| demand.unit_cpus > 0),
    };
    ceiling
        .into_iter()
        .fold(sockets.devices.min(by_cpus), u64::min)
}

fn served_tasks(demand: &Demand, tasks: TaskRange, units: u64) -> u64 {
    let (job, request) = (demand.job, demand.request);
    let most = match demand.tasks_by_counts() {
        Some(by_counts) if by_counts < tasks.most => demand.shared_cap.unwrap_or(0),
        _ => tasks.most,
    };
    let by_cpus = given(demand.unit_cpus).map(|each| match units.saturating_mul(each) {
        cpus if cpus < job.asked_cpus_per_node().into() => tasks.least,
        cpus => tasks.least.max(cpus / u64::from(job.cpus_per_task)),
    });
    let by_count = given(request.per_task).map(|each| match request.kind.is_share() {
        true => demand.supply.tasks_on_shares(job.job.one_task_per_sharing),
        false => units / each,
    });
    let tasks_each = given(request.tasks_each.into());
    let by_units = tasks_each.map(|each| units.saturating_mul(each));
    let bounds = [by_cpus, by_count, by_units].into_iter().flatten();
    let step = tasks_each.filter(|_| demand.follows_tasks());
    round_down(bounds.fold(most, u64::min), step.unwrap_or(1))
}

fn carried_tasks(served: u64, fewest: u64) -> u64 {
    match served {
        TaskRange::UNBOUNDED => served,
        _ => round_down(served, fewest),
    }
}

fn units(demand: &Demand, supported: u64, tasks: u64) -> u64 {
    let needed = units_for(demand.request, tasks)
        .filter(|_| demand.request.per_node == 0 && demand.follows_tasks());
    supported.min(needed.unwrap_or(u64::MAX))
}

fn gres_cpus(demand: &Demand, sockets: u64, tasks: u64, units: u64) -> Option<u64> {
    let request = demand.request;
    let count = given(request.per_node)
        .or(given(request.per_socket).map(|each| each.saturating_mul(sockets)))
        .or(given(request.per_task).map(|each| each.saturating_mul(tasks)))
        .unwrap_or(units.max(1));
    given(demand.unit_cpus).map(|each| each.saturating_mul(count))
}

fn task_cores(demand: &Demand, held: u64, fewest: u64) -> u64 {
    match held < fewest {
        true => held.saturating_mul(demand.task_width),
        false => demand.cores_for_tasks(held),
    }
}

fn round_down(count: u64, step: u64) -> u64 {
    count - count % step
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn carried_tasks_are_a_multiple_of_the_fewest_unless_unbounded() {
        assert_eq!(carried_tasks(7, 2), 6);
        assert_eq!(carried_tasks(1, 2), 0);
        assert_eq!(carried_tasks(TaskRange::UNBOUNDED, 2), TaskRange::UNBOUNDED);
    }
}
