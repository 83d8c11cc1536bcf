//! Which sockets a job needs for its devices, and how many cores it keeps on each.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::Narrowing;
use crate::model::gres::GresRequest;
use crate::select::gres::offer::{Part, cores_of};

impl Narrowing<'_> {
    /// Goes through the sockets, from the one with most cores, and marks those whose devices the job
    /// would get. Returns the count within reach, and how many sockets it marked.
    pub(super) fn gather(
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

    /// Takes cores from the sockets without needed devices, until `wanted` are left on the node.
    pub(super) fn shed_other_sockets(&mut self, wanted: u64) {
        for socket in 0..self.kept.len() {
            if !self.needed.contains(socket) {
                let spare = self.kept_cores().saturating_sub(wanted);
                self.shed(socket, spare.min(self.kept[socket]));
            }
        }
    }

    /// Takes cores from the fullest needed socket, so that each keeps some for its devices.
    pub(super) fn level_needed_sockets(&mut self, wanted: u64) {
        let needed: Vec<usize> = self.needed.ones().collect();
        let above = |level: u64| -> u64 {
            needed
                .iter()
                .map(|&socket| self.kept[socket].saturating_sub(level))
                .sum()
        };
        let spare = self.kept_cores().saturating_sub(wanted);
        let level = (0..).find(|&level| above(level) <= spare).unwrap_or(0);
        // What is still spare then comes from the first sockets that are at that level.
        let mut odd = spare - above(level);
        for socket in needed {
            let one_more = level > 0 && odd > 0 && self.kept[socket] >= level;
            odd -= u64::from(one_more);
            self.shed(
                socket,
                self.kept[socket].saturating_sub(level) + u64::from(one_more),
            );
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
}
