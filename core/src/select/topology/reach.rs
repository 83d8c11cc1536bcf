//! A shortcut: the most that some nodes could give a job under any rule of choice.

use alloc::vec::Vec;
use core::cmp::Reverse;

use crate::model::arrange::Arrange;
use crate::select::fit::NodeFit;
use crate::select::query::NodeRange;
use crate::select::request::SelectRequest;

pub struct Reach {
    nodes: u64,
    cpus: u64,
    gpus: u64,
    /// A node that is taken counts for no fewer CPUs.
    least_cpus: u32,
    wanted_cpus: u64,
    wanted_gpus: u64,
}

impl Reach {
    pub fn new(request: &SelectRequest) -> Self {
        let job_request = request.job_request;
        let least_loaded =
            request.config.select.parameters.least_loaded || request.partition.least_loaded;
        // These can count more CPUs for a node than it offers, or want fewer than the job's.
        let miscounts = least_loaded || job_request.spread || !request.gres.is_empty();
        let bounded = job_request.segment.is_none();
        let gpus = job_request
            .gres
            .iter()
            .filter(|gres| bounded && gres.kind.is_gpu());
        Self {
            nodes: 0,
            cpus: 0,
            gpus: 0,
            least_cpus: job_request.min_cpus_per_node,
            wanted_cpus: if bounded && !miscounts {
                request.min_cpus.into()
            } else {
                0
            },
            wanted_gpus: gpus.map(|gres| gres.per_job).max().unwrap_or(0),
        }
    }

    /// The reach of all `fits`, for a job that can take no more than `most` of them.
    pub(super) fn of_largest<'f>(
        request: &SelectRequest,
        fits: impl Iterator<Item = &'f NodeFit> + Clone,
        most: u32,
    ) -> Self {
        let mut reach = Self::new(request);
        for fit in fits.clone() {
            reach.add(fit, fit.count as usize);
        }
        if reach.nodes > most.into() {
            let least = reach.least_cpus;
            reach.cpus = sum_of_largest(fits.clone(), most, |fit| fit.cpus.max(least).into());
            if reach.wanted_gpus > 0 {
                reach.gpus = sum_of_largest(fits, most, |fit| fit.gpus);
            }
        }
        reach
    }

    /// Adds `count` nodes that fit alike.
    #[inline]
    pub fn add(&mut self, fit: &NodeFit, count: usize) {
        let count = count as u64;
        self.nodes += count;
        self.cpus += count * u64::from(fit.cpus.max(self.least_cpus));
        self.gpus = self.gpus.saturating_add(fit.gpus.saturating_mul(count));
    }

    /// The CPUs without which one node doesn't suffice.
    pub fn cpus_of_one_node(&self) -> u32 {
        let wanted = self.wanted_cpus as u32;
        if wanted > self.least_cpus { wanted } else { 0 }
    }

    pub fn may_suffice(&self, range: NodeRange) -> bool {
        self.nodes >= range.min.into()
            && self.cpus >= self.wanted_cpus
            && self.gpus >= self.wanted_gpus
    }
}

fn sum_of_largest<'f>(
    fits: impl Iterator<Item = &'f NodeFit>,
    mut most: u32,
    amount: impl Fn(&NodeFit) -> u64,
) -> u64 {
    let mut amounts: Vec<_> = fits.map(|fit| (amount(fit), fit.count)).collect();
    amounts.arrange_by_key(|(each, _)| Reverse(*each));
    amounts.into_iter().fold(0, |sum: u64, (each, count)| {
        let count = count.min(most);
        most -= count;
        sum.saturating_add(each.saturating_mul(count.into()))
    })
}
