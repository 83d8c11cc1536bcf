//! Whether a request can do with a node, and what to call it if not: the first column of "Conditions,
//! and what outlasts a weighing" in `docs/rules/node-gres.md`.

use super::demand::on_sockets;
use super::{TaskRange, Weighing};
use crate::model::obstacle::gres::{GresObstacle, Shortage};
use crate::select::gres::offer::{indivisible, out_of_reach};
use crate::select::gres::support::too_few_cpus;

/// The rows of the chapter's table, from the top.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Row {
    Counts,
    Units,
    Cores,
    Total,
}

impl Weighing<'_> {
    /// The highest row whose conditions are not all met.
    pub fn unmet_row(&self) -> Option<Row> {
        let (amounts, is_unbounded) = (&self.amounts, self.amounts.is_unbounded());
        let conditions = [
            (Row::Counts, self.share_covers_tasks()),
            (Row::Counts, self.cap_reaches_counts()),
            (Row::Counts, self.counts_suit_tasks()),
            (Row::Units, self.has_units()),
            (Row::Units, amounts.carried_tasks > 0),
            (Row::Cores, is_unbounded || self.has_cores()),
            (Row::Cores, self.left.tasks.most > 0),
            (Row::Total, self.has_total()),
        ];
        (conditions.into_iter()).find_map(|(row, is_met)| (!is_met).then_some(row))
    }

    fn share_covers_tasks(&self) -> bool {
        let (demand, tasks) = (self.demand, self.found.tasks);
        tasks.most == TaskRange::UNBOUNDED
            || !demand.job.config.rules.share_follows_tasks
            || demand.share >= demand.request.per_task.saturating_mul(tasks.least)
    }

    fn cap_reaches_counts(&self) -> bool {
        let demand = self.demand;
        let counts = on_sockets(demand.job, demand.request).max(demand.request.per_node);
        demand.shared_cap.is_none_or(|cap| cap >= counts)
    }

    fn counts_suit_tasks(&self) -> bool {
        let TaskRange { least, most } = self.found.tasks;
        (self.demand.tasks_by_counts()).is_none_or(|tasks| (least..=most).contains(&tasks))
    }

    fn has_units(&self) -> bool {
        self.amounts.supported_units >= indivisible(self.demand.request).max(1)
    }

    fn has_cores(&self) -> bool {
        let by_cpus = match self.demand.is_bound {
            true => self.working_cpus() / self.demand.threads,
            false => u64::MAX,
        };
        self.amounts.needed_cores <= self.amounts.backed_cores.min(by_cpus)
    }

    fn has_total(&self) -> bool {
        self.demand.unit_cpus == 0 || self.supported_total() >= indivisible(self.demand.request)
    }

    fn working_cpus(&self) -> u64 {
        (self.found).cpus_of(self.sockets.working, self.demand.threads)
    }

    pub fn obstacle(&self, unmet: Row) -> GresObstacle {
        let particular = match unmet {
            Row::Units if !self.has_units() => {
                let cpus = (self.found).cpus_of(self.sockets.remaining, self.demand.threads);
                self.too_few_units(self.amounts.supported_units, cpus)
            }
            Row::Cores if self.demand.is_bound && !self.has_cores() => Some(self.too_few_near()),
            Row::Total => self.too_few_units(self.supported_total(), self.left.cpus),
            Row::Counts | Row::Units | Row::Cores => None,
        };
        particular.unwrap_or_else(|| GresObstacle::Tasks {
            kind: self.demand.request.kind.clone(),
            tasks: self.found.tasks.least,
        })
    }

    /// Why there are only so many `units`, beside so many `cpus`.
    fn too_few_units(&self, units: u64, cpus: u64) -> Option<GresObstacle> {
        let (demand, asked) = (self.demand, self.demand.request.least_on_node());
        let their_cpus = asked.saturating_mul(demand.unit_cpus);
        if demand.is_bound && units < asked && their_cpus <= self.found.cpus {
            Some(out_of_reach(&demand.supply, asked, units))
        } else if their_cpus > cpus {
            Some(too_few_cpus(demand.request, demand.shape, their_cpus, cpus))
        } else {
            (units < asked).then(|| GresObstacle::Unsupported(demand.supply.shortage(asked, units)))
        }
    }

    fn too_few_near(&self) -> GresObstacle {
        let demand = self.demand;
        let for_fewest = demand.cores_for_tasks(self.found.tasks.least);
        let near = self.sockets.needed().count() as u64 * u64::from(demand.shape.cores_per_socket);
        GresObstacle::NearCpus(Shortage {
            kind: demand.request.kind.clone(),
            asked: (self.amounts.needed_cores.max(for_fewest)).saturating_mul(demand.threads),
            free: self.working_cpus(),
            total: near * demand.threads,
        })
    }
}
