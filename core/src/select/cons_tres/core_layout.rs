//! Which of the cores that a node offers carry the job's CPUs there.
//!
//! The rules are in `docs/rules/tasks-and-cores.md`, from "What a core carries" on. The settings are
//! `--distribution`, `--ntasks-per-socket`, `--ntasks-per-core`, `CR_CORE_DEFAULT_DIST_BLOCK` and
//! `CR_Socket`.

use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::Range;

use super::core_capacity::CoreCapacity;
use crate::model::arrange::Arrange;
use crate::model::config::{ConsumableUnit, NodeShape};
use crate::model::sets::CoreSet;
use crate::select::fit::socket_cores;
use crate::select::request::SelectRequest;

/// A node with more boards counts as having one.
const MOST_BOARDS: u32 = 8;

pub struct CoreLayout<'a> {
    offered: &'a CoreSet,
    sockets: Vec<Socket>,
    boards: u32,
    capacity: CoreCapacity,
    tasks_per_socket: Option<u32>,
    overcommits: bool,
    whole_sockets: bool,
}

struct Socket {
    cores: Range<usize>,
    board: u32,
    offered: u32,
    taken: u32,
    /// It was asked for a core after it had run out.
    is_overdrawn: bool,
}

impl Socket {
    /// Returns how many of the cores it had.
    fn take(&mut self, cores: u32) -> u32 {
        let given = cores.min(self.offered - self.taken);
        self.taken += given;
        self.is_overdrawn |= given < cores;
        given
    }

    fn is_on(&self, boards: u32) -> bool {
        boards >> self.board & 1 == 1
    }
}

impl<'a> CoreLayout<'a> {
    pub fn new(request: &SelectRequest, shape: &NodeShape, offered: &'a CoreSet) -> Self {
        Self {
            capacity: CoreCapacity {
                threads: request.cpus_per_core(shape).max(1),
                cpus_per_task: request.cpus_per_task,
                tasks_own_cores: request.tasks_own_cores(shape),
            },
            tasks_per_socket: request
                .job_request
                .tasks_per_socket
                .filter(|tasks| *tasks > 0),
            overcommits: request.job_request.overcommit,
            whole_sockets: request.unit == ConsumableUnit::Socket,
            ..Self::without_options(shape, offered)
        }
    }

    fn without_options(shape: &NodeShape, offered: &'a CoreSet) -> Self {
        let boards = match shape.boards {
            boards @ 1..=MOST_BOARDS => boards,
            _ => 1,
        };
        let socket = |socket| Socket {
            cores: socket_cores(shape, socket),
            board: socket * boards / shape.sockets,
            offered: offered.count_ones(socket_cores(shape, socket)) as u32,
            taken: 0,
            is_overdrawn: false,
        };
        Self {
            offered,
            sockets: (0..shape.sockets).map(socket).collect(),
            boards,
            capacity: CoreCapacity {
                threads: 1,
                cpus_per_task: 1,
                tasks_own_cores: false,
            },
            tasks_per_socket: None,
            overcommits: false,
            whole_sockets: false,
        }
    }

    /// On as few boards and sockets as will do. `None` if the cores run out.
    pub fn packed(mut self, cpus: u32) -> Option<CoreSet> {
        if cpus == 0 {
            return Some(self.offered.clone());
        }
        let mut left = self.capacity.cores_for(cpus);
        let need = match self.capacity.tasks_own_cores {
            true => cpus / self.capacity.cpus_per_task * self.capacity.cores_per_task(),
            false => left,
        };
        self.sockets
            .arrange_by_key(|socket| Reverse(socket.offered));
        let boards = (1..1 << self.boards)
            .filter_map(|boards| Some((self.rank(boards, need)?, boards)))
            .min()?
            .1;
        let enough = (self.sockets).partition_point(|socket| socket.offered >= need);
        self.sockets[..enough].arrange_by_key(|socket| socket.offered);
        for socket in self
            .sockets
            .iter_mut()
            .filter(|socket| socket.is_on(boards))
        {
            left -= socket.take(left);
        }
        (left == 0).then(|| self.taken(|socket, _| socket.cores.clone()))
    }

    /// Lower is better; `None` if these boards offer too few cores. The sockets are largest first.
    fn rank(&self, boards: u32, need: u32) -> Option<[u32; 4]> {
        let (mut sockets, mut cores) = (0, 0);
        for socket in self.sockets.iter().filter(|socket| socket.is_on(boards)) {
            sockets += u32::from(cores < need);
            cores += socket.offered;
        }
        (cores >= need).then(|| [boards.count_ones(), sockets, cores, boards.reverse_bits()])
    }

    /// From each socket in turn. `None` if the cores run out, unless the job overcommits.
    pub fn cyclic(mut self, mut cpus: u32) -> Option<CoreSet> {
        match self.tasks_per_socket {
            Some(tasks) => {
                self.leave_out_sockets(tasks.saturating_mul(self.capacity.cpus_per_task), cpus)
            }
            None if self.capacity.cpus_per_task > 1 => cpus = self.take_whole_tasks(cpus),
            None => {}
        }
        let mut left = cpus.div_ceil(self.capacity.threads);
        while left > 0 {
            let before = left;
            for socket in &mut self.sockets {
                left -= socket.take(left.min(1));
            }
            if left == before {
                break;
            }
        }
        (left == 0 || self.overcommits).then(|| {
            self.taken(|socket, last| match socket.is_overdrawn {
                true => last..last,
                false => last..socket.cores.end,
            })
        })
    }

    /// Leaves out, lowest first, each socket that the others can do without, if none counts for
    /// more than `part` CPUs.
    fn leave_out_sockets(&mut self, part: u32, cpus: u32) {
        let threads = self.capacity.threads;
        let counts_for = |socket: &Socket| part.min(socket.offered * threads);
        let all: u32 = self.sockets.iter().map(counts_for).sum();
        let mut spare = all.saturating_sub(cpus);
        for socket in &mut self.sockets {
            if let Some(left) = spare.checked_sub(counts_for(socket)) {
                spare = left;
                socket.offered = 0;
            }
        }
    }

    /// Gives each socket the whole tasks that it holds, and returns the CPUs that remain.
    fn take_whole_tasks(&mut self, cpus: u32) -> u32 {
        let (all, mut taken) = (self.capacity.cores_for(cpus), 0);
        for at in 0..self.sockets.len() {
            let held = self.sockets[at].offered * self.capacity.threads;
            let reach = self.capacity.carried_by(taken) + held - held % self.capacity.cpus_per_task;
            let wanted = self
                .capacity
                .cores_for(reach)
                .min(all)
                .saturating_sub(taken);
            taken += self.sockets[at].take(wanted);
        }
        if taken == all {
            0
        } else {
            cpus - self.capacity.carried_by(taken)
        }
    }

    /// The cores that were taken. Under `CR_Socket`, a socket in use adds those that `rounding`
    /// names, given the last core taken there.
    fn taken(&self, rounding: impl Fn(&Socket, usize) -> Range<usize>) -> CoreSet {
        let mut cores = self.offered.clone();
        for socket in &self.sockets {
            cores.keep_lowest(socket.cores.clone(), socket.taken as usize);
            if self.whole_sockets
                && let Some(last) = socket.cores.clone().rfind(|core| cores.contains(*core))
            {
                cores.insert_range(rounding(socket, last));
            }
        }
        cores
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sockets of four cores, of which each offers its lowest few.
    fn node(boards: u32, offers: &[usize]) -> (NodeShape, CoreSet) {
        let shape = NodeShape {
            boards,
            sockets: offers.len() as u32,
            cores_per_socket: 4,
            ..NodeShape::default()
        };
        let sockets = offers.iter().enumerate();
        let cores = sockets.flat_map(|(socket, count)| socket * 4..socket * 4 + count);
        (shape, cores.collect())
    }

    fn listed(cores: Option<CoreSet>) -> Vec<usize> {
        cores.unwrap().ones().collect()
    }

    #[test]
    fn packing_takes_the_smallest_socket_that_is_enough_or_else_the_largest() {
        let (shape, cores) = node(1, &[4, 2, 3]);
        let packed = |cpus| CoreLayout::without_options(&shape, &cores).packed(cpus);
        assert_eq!(listed(packed(3)), [8, 9, 10]);
        assert_eq!(listed(packed(6)), [0, 1, 2, 3, 8, 9]);
        assert_eq!(packed(10), None);
    }

    #[test]
    fn packing_takes_the_last_of_equal_boards() {
        let (shape, cores) = node(2, &[4, 4, 4, 4]);
        let layout = CoreLayout::without_options(&shape, &cores);
        assert_eq!(listed(layout.packed(2)), [8, 9]);
    }

    #[test]
    fn cyclic_cores_go_round_the_sockets_but_keep_tasks_together() {
        let (shape, cores) = node(1, &[4, 4]);
        let layout = |cpus_per_task| {
            let mut layout = CoreLayout::without_options(&shape, &cores);
            layout.capacity.cpus_per_task = cpus_per_task;
            layout
        };
        assert_eq!(listed(layout(1).cyclic(4)), [0, 1, 4, 5]);
        assert_eq!(listed(layout(2).cyclic(4)), [0, 1, 2, 3]);
    }
}
