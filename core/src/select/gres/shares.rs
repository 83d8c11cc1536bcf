//! Picks the GPUs that a job's shards or MPS shares come from.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::devices::{Picker, in_use, unused};
use super::job::JobGres;

/// Which GPUs may serve one amount.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    OneDevice,
    /// One that serves no other task of the job.
    OneNewDevice,
    AnyDevices,
}

impl Picker<'_> {
    pub fn shares_per_node(&mut self, job: &JobGres, cores: &[u64]) -> u64 {
        let wanted = self.supply.request.per_node;
        if !self.take_shares(job, wanted, cores, Source::OneDevice) && !self.supply.one_device {
            self.take_shares(job, wanted, cores, Source::AnyDevices);
        }
        wanted
    }

    pub fn shares_per_task(&mut self, job: &JobGres, tasks: &[u64], all_tasks: u64) -> u64 {
        let each = self.supply.request.per_task;
        let wanted = each.saturating_mul(all_tasks);
        if self.supply.one_device {
            self.take_shares(job, wanted, tasks, Source::OneDevice);
            return wanted;
        }
        let source = match job.job.one_task_per_sharing {
            true => Source::OneNewDevice,
            false => Source::OneDevice,
        };
        for socket in in_use(tasks) {
            let mut only = vec![0; tasks.len()];
            only[socket] = 1;
            for _ in 0..tasks[socket] {
                if self.count() >= wanted || !self.take_shares(job, each, &only, source) {
                    break;
                }
            }
        }
        wanted
    }

    /// Looks on the job's sockets, then among the GPUs tied to none, then on the other sockets.
    fn take_shares(
        &mut self,
        job: &JobGres,
        mut left: u64,
        sockets: &[u64],
        source: Source,
    ) -> bool {
        let far = unused(sockets).filter(|_| !job.job.enforce_binding);
        let order = self.sharing_order(job.parameters.least_loaded_shared_gres);
        for place in in_use(sockets).map(Some).chain([None]).chain(far.map(Some)) {
            for &device in &order {
                let group = &self.supply.stock.groups[device];
                let free = self
                    .supply
                    .unused(group)
                    .saturating_sub(self.picked[device]);
                let suits = match source {
                    Source::OneDevice => free >= left,
                    Source::OneNewDevice => free >= left && self.picked[device] == 0,
                    Source::AnyDevices => true,
                };
                if suits && self.lies_in(device, place) {
                    self.picked[device] += free.min(left);
                    left -= free.min(left);
                }
            }
        }
        left == 0
    }

    fn sharing_order(&self, least_loaded: bool) -> Vec<usize> {
        let stock = self.supply.stock;
        let mut order: Vec<usize> = (0..stock.groups.len()).collect();
        if least_loaded {
            order.sort_by_key(|&device| {
                let group = &stock.groups[device];
                let free = u128::from(self.supply.untaken(group));
                Reverse(
                    (free * u128::from(stock.total))
                        .checked_div(group.count.into())
                        .unwrap_or(0),
                )
            });
        }
        order
    }
}
