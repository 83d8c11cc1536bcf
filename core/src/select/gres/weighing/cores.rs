//! The cores that a weighing keeps, and the ways in which it gives up the rest: "Cores that the
//! job keeps" and "What outlasts a weighing" in `docs/rules/node-gres.md`.

use alloc::vec::Vec;
use core::cmp::Reverse;

use crate::model::config::NodeShape;
use crate::model::sets::CoreSet;
use crate::select::fit::socket_cores;
use crate::select::gres::offer::count_by_socket;

pub struct KeptCores<'a> {
    shape: &'a NodeShape,
    /// Loses only the cores that are gone until the next attempt.
    offered: &'a mut CoreSet,
    by_socket: Vec<u64>,
    count: u64,
    pub cpus: u64,
    /// The CPUs that a core counts as.
    pub threads: u64,
}

impl<'a> KeptCores<'a> {
    pub fn new(shape: &'a NodeShape, offered: &'a mut CoreSet, cpus: u64, threads: u64) -> Self {
        let by_socket = count_by_socket(shape, offered);
        Self {
            shape,
            offered,
            count: by_socket.iter().sum(),
            by_socket,
            cpus,
            threads,
        }
    }

    pub fn on(&self, socket: usize) -> u64 {
        self.by_socket[socket]
    }

    /// All CPUs of the kept cores, offered or not.
    pub fn core_cpus(&self) -> u64 {
        self.count * self.threads
    }

    pub fn cores_for(&self, cpus: u64) -> u64 {
        cpus.div_ceil(self.threads)
    }

    pub fn largest_first(&self) -> Vec<usize> {
        let mut sockets: Vec<usize> = (0..self.by_socket.len()).collect();
        sockets.sort_by_key(|socket| Reverse(self.on(*socket)));
        sockets
    }

    pub fn into_counts(self) -> Vec<u64> {
        self.by_socket
    }

    /// Gives up one socket's cores until the next attempt, but leaves the node `floor`.
    pub fn shed_for_good(&mut self, socket: usize, floor: u64) {
        if self.count > floor {
            self.shed(socket, self.count - floor);
            self.withdraw(socket);
        }
    }

    /// Gives up the cores of other sockets than `spared`, lowest first, down to `floor`.
    pub fn shed_outside(&mut self, spared: &CoreSet, floor: u64) {
        for socket in (0..self.by_socket.len()).filter(|socket| !spared.contains(*socket)) {
            self.shed(socket, self.count.saturating_sub(floor));
        }
    }

    /// Gives up a core at a time from whichever of `sockets` has most, down to `floor`.
    pub fn shed_evenly(&mut self, sockets: &CoreSet, floor: u64) {
        // The fullest sockets come down together, level by level and lowest first.
        let top = sockets.ones().map(|socket| self.on(socket)).max();
        for level in (0..top.unwrap_or(0)).rev() {
            for socket in sockets.ones() {
                if self.count <= floor {
                    return;
                }
                self.shed(socket, self.on(socket).saturating_sub(level));
            }
        }
    }

    fn shed(&mut self, socket: usize, most: u64) {
        let cores = most.min(self.on(socket));
        if cores == 0 {
            return;
        }
        self.by_socket[socket] -= cores;
        self.count -= cores;
        self.cpus = self.cpus.min(self.core_cpus());
        if self.on(socket) == 0 {
            self.withdraw(socket);
        }
    }

    fn withdraw(&mut self, socket: usize) {
        let (cores, kept) = (socket_cores(self.shape, socket as u32), self.on(socket));
        self.offered.keep_lowest(cores, kept as usize);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spare_cores_go_from_the_fullest_socket_and_the_lowest_among_equals() {
        let shape = NodeShape {
            sockets: 2,
            cores_per_socket: 6,
            ..NodeShape::default()
        };
        let mut offered = CoreSet::all(10);
        let mut cores = KeptCores::new(&shape, &mut offered, 10, 1);
        cores.shed_evenly(&CoreSet::all(2), 5);
        assert_eq!(cores.cpus, 5);
        assert_eq!(cores.into_counts(), [2, 3]);
        assert_eq!(offered, CoreSet::all(10));
    }
}
