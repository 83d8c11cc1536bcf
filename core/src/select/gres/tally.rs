//! Adds up, node by node, the GRES that a job asks for as a whole.

use alloc::vec;
use alloc::vec::Vec;

use super::job::JobGres;
use super::offer::NodeOffer;
use super::request::narrow;
use super::supply::{Supply, absent};
use crate::model::config::ConsumableUnit;
use crate::model::gres::GresRequest;
use crate::model::ids::NodeId;
use crate::model::obstacle::gres::{GresObstacle, Shortage};

/// A count for each of the job's requests. Empty unless one of them has a count per job.
#[derive(Clone, Debug, Default)]
pub struct Tally(Vec<u64>);

impl Tally {
    pub fn new(job: &JobGres) -> Self {
        let requests = &job.job.gres;
        let needed = requests.iter().any(|request| request.per_job > 0);
        Self(vec![0; if needed { requests.len() } else { 0 }])
    }

    /// For each request, what the `count` nodes that have most of it offer.
    pub fn of_largest(job: &JobGres, offers: &[&NodeOffer], count: usize) -> Self {
        let mut tally = Self::new(job);
        for (at, sum) in tally.0.iter_mut().enumerate() {
            let parts = offers.iter().flat_map(|offer| &offer.parts);
            let mut totals: Vec<u64> = (parts.filter(|part| part.request == at))
                .map(|part| part.total)
                .collect();
            totals.sort();
            *sum = (totals.into_iter().rev().take(count)).fold(0, u64::saturating_add);
        }
        tally
    }

    pub fn is_needed(&self) -> bool {
        !self.0.is_empty()
    }

    /// Adds all that a node offers.
    pub fn pool(&mut self, offer: &NodeOffer) {
        for part in &offer.parts {
            if let Some(count) = self.0.get_mut(part.request) {
                *count = count.saturating_add(part.total);
            }
        }
    }

    /// The first request that this and `more` together don't meet, and how much they hold of it.
    pub fn unmet<'a>(&self, job: &JobGres<'a>, more: &Self) -> Option<(&'a GresRequest, u64)> {
        let counts = self.0.iter().enumerate();
        let sums = counts.map(|(at, count)| count.saturating_add(*more.0.get(at).unwrap_or(&0)));
        (job.job.gres.iter().zip(sums)).find(|(request, sum)| *sum < request.per_job)
    }

    /// Takes from a node what the job still lacks, and lowers the offer to that. Returns how many
    /// of `cpus` go with it by `--cpus-per-gpu`.
    pub fn take(&mut self, job: &JobGres, offer: &mut NodeOffer, cpus: u32) -> u32 {
        let mut for_gres = 0;
        for part in &mut offer.parts {
            let request = &job.job.gres[part.request];
            if request.per_job == 0 {
                continue;
            }
            let mut count = part.total;
            if let Some(supported) = cpus.checked_div(request.cpus_each) {
                count = count.min(supported.into());
                for_gres = for_gres.max(narrow(count) * request.cpus_each);
            }
            let missing = self.missing(part.request, request);
            let follows_tasks = request.per_task > 0 || request.tasks_each > 0;
            if !follows_tasks {
                let wanted = if missing > 0 {
                    count.min(missing)
                } else {
                    count
                };
                count = wanted.max(request.per_node).max(1);
            }
            part.total = count;
            self.0[part.request] = self.0[part.request].saturating_add(count);
        }
        for_gres
    }

    pub(super) fn missing(&self, at: usize, request: &GresRequest) -> u64 {
        (request.per_job).saturating_sub(self.0.get(at).copied().unwrap_or(0))
    }
}

impl NodeOffer {
    /// Why the node alone can't give all that the job wants of a request.
    pub fn lacks_for_job(
        &self,
        job: &JobGres,
        node: NodeId,
        request: &GresRequest,
    ) -> GresObstacle {
        let Some(supply) = Supply::new(job, request, node, &self.usage) else {
            return absent(request);
        };
        match supply.too_few(request.per_job) {
            GresObstacle::Count(shortage) if shortage.free >= shortage.asked => {
                let own = self
                    .parts
                    .iter()
                    .find(|part| job.job.gres[part.request] == *request);
                let free = own.map_or(0, |part| part.total);
                GresObstacle::Unsupported(Shortage { free, ..shortage })
            }
            obstacle => obstacle,
        }
    }

    /// Lowers what goes with tasks to what so many need. Returns the tasks that this leaves.
    pub fn limit_to_tasks(&mut self, job: &JobGres, mut tasks: u64) -> u64 {
        if job.parameters.unit == ConsumableUnit::Socket {
            return tasks;
        }
        for part in &mut self.parts {
            let request = &job.job.gres[part.request];
            let count = match (request.per_node, request.per_task, request.tasks_each) {
                (0, 1.., _) => tasks.saturating_mul(request.per_task),
                (0, _, each @ 1..) => {
                    tasks -= tasks % u64::from(each);
                    tasks / u64::from(each)
                }
                _ => continue,
            };
            part.total = part.total.min(count);
        }
        tasks
    }
}
