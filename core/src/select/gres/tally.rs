//! The GRES per job that the nodes taken so far have given: "Taking a node's GRES" in
//! `docs/rules/node-gres.md`. Acts on `--gpus`, `--gpus-per-task` and `--ntasks-per-gpu`.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::consistency::narrow;
use super::job::JobGres;
use super::offer::{NodeOffer, saturating_sum};
use crate::model::arrange::Arrange;
use crate::model::config::ConsumableUnit;
use crate::model::gres::GresRequest;

/// What was found for each of the job's requests. Empty for a job without a count per job.
#[derive(Clone, Debug, Default)]
pub struct Tally(Vec<u64>);

impl Tally {
    pub fn new(job: &JobGres) -> Self {
        let requests = &job.job.gres;
        match requests.iter().any(|request| request.per_job > 0) {
            true => Self(vec![0; requests.len()]),
            false => Self::default(),
        }
    }

    /// For each request, what the `count` nodes that have most of it would give.
    pub fn of_largest(job: &JobGres, offers: &[&NodeOffer], count: usize) -> Self {
        let mut tally = Self::new(job);
        for (request, found) in tally.0.iter_mut().enumerate() {
            let parts = offers.iter().flat_map(|offer| &offer.parts);
            let own = parts.filter(|part| part.request == request);
            let mut totals: Vec<u64> = own.map(|part| part.total).collect();
            totals.arrange_by_key(|total| Reverse(*total));
            *found = saturating_sum(totals.into_iter().take(count));
        }
        tally
    }

    pub fn is_needed(&self) -> bool {
        !self.0.is_empty()
    }

    /// Adds all that a node has, whatever the job lacks.
    pub fn pool(&mut self, offer: &NodeOffer) {
        for part in &offer.parts {
            self.add(part.request, part.total);
        }
    }

    /// The first request that lacks some even with `more`, and what it has then.
    pub fn unmet<'a>(&self, job: &JobGres<'a>, more: &Self) -> Option<(&'a GresRequest, u64)> {
        let found = (self.0.iter().enumerate()).map(|(at, own)| own.saturating_add(more.found(at)));
        let mut requests = job.job.gres.iter().zip(found);
        requests.find(|(request, found)| *found < request.per_job)
    }

    /// Takes a node that is worth `cpus`, and returns its CPUs for GRES.
    pub fn take(&mut self, job: &JobGres, offer: &mut NodeOffer, cpus: u32) -> u32 {
        let mut for_gres = 0;
        for part in (offer.parts.iter_mut()).filter(|part| part.asked(job).per_job > 0) {
            let request = part.asked(job);
            if let Some(supported) = cpus.checked_div(request.cpus_each) {
                part.total = part.total.min(supported.into());
                for_gres = for_gres.max(narrow(part.total) * request.cpus_each);
            }
            if request.per_task == 0 && request.tasks_each == 0 {
                let wanted = self.lacking(part.request, request).unwrap_or(part.total);
                part.total = part.total.min(wanted).max(request.per_node).max(1);
            }
            self.add(part.request, part.total);
        }
        for_gres
    }

    /// As [`Self::take`], where the node counts for all that its CPUs support.
    pub fn take_all(&mut self, job: &JobGres, offer: &NodeOffer, cpus: u32) -> u32 {
        let mut for_gres = 0;
        for part in (offer.parts.iter()).filter(|part| part.asked(job).per_job > 0) {
            let each = part.asked(job).cpus_each;
            let units = part
                .total
                .min(cpus.checked_div(each).map_or(u64::MAX, u64::from));
            for_gres = for_gres.max(narrow(units) * each);
            self.add(part.request, units);
        }
        for_gres
    }

    /// What the request at this place lacks of its count per job, if anything.
    pub(super) fn lacking(&self, at: usize, request: &GresRequest) -> Option<u64> {
        let lack = request.per_job.saturating_sub(self.found(at));
        (lack > 0).then_some(lack)
    }

    fn found(&self, at: usize) -> u64 {
        self.0.get(at).copied().unwrap_or(0)
    }

    fn add(&mut self, at: usize, count: u64) {
        if let Some(found) = self.0.get_mut(at) {
            *found = found.saturating_add(count);
        }
    }
}

impl NodeOffer {
    /// Holds the node to so many tasks, and returns those that are left of them.
    pub fn limit_to_tasks(&mut self, job: &JobGres, mut tasks: u64) -> u64 {
        if job.parameters.unit == ConsumableUnit::Socket {
            return tasks;
        }
        for part in (self.parts.iter_mut()).filter(|part| part.asked(job).per_node == 0) {
            let request = part.asked(job);
            if request.per_task == 0 && request.tasks_each > 0 {
                tasks -= tasks % u64::from(request.tasks_each);
            }
            part.total = part
                .total
                .min(units_for(request, tasks).unwrap_or(u64::MAX));
        }
        tasks
    }

    /// The tasks that the node's GRES per task serve. `None` for a job without those.
    pub fn task_limit(&self, job: &JobGres) -> Option<u32> {
        let served =
            (self.parts.iter()).filter_map(|part| part.total.checked_div(part.asked(job).per_task));
        served.min().map(narrow)
    }
}

/// The units that go with so many tasks. `None` for a request that doesn't go by tasks.
pub(super) fn units_for(request: &GresRequest, tasks: u64) -> Option<u64> {
    match request.per_task {
        0 => tasks.checked_div(request.tasks_each.into()),
        each => Some(tasks.saturating_mul(each)),
    }
}
