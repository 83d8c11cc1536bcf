//! Which of a node's offered cores carry the CPUs that a job has there.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::Range;

use crate::model::config::{ConsumableUnit, NodeShape};
use crate::model::sets::CoreSet;
use crate::select::fit::{cores_on_socket, socket_cores};
use crate::select::request::{SelectRequest, TaskSteps, after_core};

/// With more boards than this, Slurm takes a node for one board.
const MOST_BOARDS: u32 = 8;

pub struct CorePicker<'s, 'a> {
    ask: &'s SelectRequest<'a>,
    shape: &'s NodeShape,
    /// The cores of each socket that have not been passed yet.
    ahead: Vec<Range<usize>>,
    offered: &'s CoreSet,
    taken: CoreSet,
    cpus_left: u32,
    threads: u32,
    steps: TaskSteps,
}

impl<'s, 'a> CorePicker<'s, 'a> {
    pub fn new(
        ask: &'s SelectRequest<'a>,
        shape: &'s NodeShape,
        offered: &'s CoreSet,
        cpus: u32,
    ) -> Self {
        Self {
            ask,
            shape,
            ahead: (0..shape.sockets)
                .map(|socket| socket_cores(shape, socket))
                .collect(),
            offered,
            taken: CoreSet::default(),
            cpus_left: cpus,
            threads: ask.cpus_per_core(shape),
            steps: ask.task_steps(shape),
        }
    }

    /// On the fewest boards, then the fewest sockets: the smallest that is enough, else the largest.
    pub fn pack(mut self) -> Option<CoreSet> {
        if self.cpus_left == 0 {
            // A node that is left without a task keeps all that it offered.
            return Some(self.offered.clone());
        }
        let needed = if self.ask.tasks_own_cores(self.shape) {
            self.cpus_left / self.ask.cpus_per_task * self.ask.cpus_per_task.div_ceil(self.threads)
        } else {
            self.cpus_left.div_ceil(self.threads)
        };
        let mut sockets = self.best_boards(needed)?;
        // Each socket is measured against all the cores needed, not those still missing.
        sockets.sort_by_key(|socket| match self.offered_on(*socket) {
            cores if cores >= needed => (false, i64::from(cores)),
            cores => (true, -i64::from(cores)),
        });
        for socket in sockets {
            while self.cpus_left > 0 && self.take_from(socket) {
                let step = self.steps.next_core();
                self.pay(step);
            }
        }
        if self.ask.unit == ConsumableUnit::Socket {
            self.ahead = (0..self.shape.sockets)
                .map(|socket| socket_cores(self.shape, socket))
                .collect();
        }
        (self.cpus_left == 0).then(|| self.finish())
    }

    /// A core from each socket in turn, after whole tasks have been kept on one socket if they can.
    pub fn deal(mut self) -> Option<CoreSet> {
        let mut sockets: Vec<u32> = (0..self.shape.sockets).collect();
        match self.ask.request.tasks_per_socket {
            Some(tasks @ 1..) => self.drop_spare_sockets(&mut sockets, tasks),
            _ if self.ask.cpus_per_task > 1 => self.take_whole_tasks(),
            _ => {}
        }
        while self.cpus_left > 0 && !sockets.is_empty() {
            sockets.retain(|socket| {
                let took = self.cpus_left > 0 && self.take_from(*socket);
                if took {
                    self.pay(self.threads);
                }
                took
            });
        }
        (self.cpus_left == 0 || self.ask.request.overcommit).then(|| self.finish())
    }

    fn offered_on(&self, socket: u32) -> u32 {
        cores_on_socket(self.offered, self.shape, socket)
    }

    fn take_from(&mut self, socket: u32) -> bool {
        let core = self.ahead[socket as usize].find(|core| self.offered.contains(*core));
        self.taken.extend(core);
        core.is_some()
    }

    fn pay(&mut self, cpus: u32) {
        self.cpus_left = after_core(self.cpus_left, cpus, self.threads);
    }

    /// Where sockets are given out whole, the job also gets the cores ahead on those it is on.
    fn finish(mut self) -> CoreSet {
        for (socket, ahead) in (0..).zip(self.ahead) {
            if self.ask.unit == ConsumableUnit::Socket
                && cores_on_socket(&self.taken, self.shape, socket) > 0
            {
                self.taken.insert_range(ahead);
            }
        }
        self.taken
    }

    /// The sockets of the fewest boards that have enough cores. Among such sets the one that needs
    /// the fewest sockets wins, then the one with the fewest cores, then the last.
    fn best_boards(&self, needed: u32) -> Option<Vec<u32>> {
        let boards = Some(self.shape.boards)
            .filter(|boards| (1..=MOST_BOARDS).contains(boards))
            .unwrap_or(1);
        let per_board = (self.shape.sockets / boards).max(1);
        let sockets_of = |set: u32| {
            (0..boards * per_board)
                .filter(move |socket| set >> (boards - 1 - socket / per_board) & 1 == 1)
        };
        let cost = |set: u32| {
            let mut sizes: Vec<u32> = sockets_of(set)
                .map(|socket| self.offered_on(socket))
                .collect();
            sizes.sort_by_key(|size| Reverse(*size));
            let mut sum = 0;
            let sockets = sizes.iter().position(|size| {
                sum += size;
                sum >= needed
            })?;
            Some((set.count_ones(), sockets, sizes.iter().sum::<u32>(), set))
        };
        let (.., best) = (1..1 << boards).filter_map(cost).min()?;
        Some(sockets_of(best).collect())
    }

    /// Leaves out the first sockets that `--ntasks-per-socket` can do without.
    fn drop_spare_sockets(&self, sockets: &mut Vec<u32>, tasks: u32) {
        let most = tasks.saturating_mul(self.ask.cpus_per_task);
        let mut cpus = vec![0; sockets.len()];
        sockets
            .iter()
            .for_each(|socket| cpus[*socket as usize] = self.offered_on(*socket) * self.threads);
        let mut total: u32 = cpus.iter().sum();
        for on_socket in &mut cpus {
            if total > self.cpus_left {
                total -= on_socket.saturating_sub(most);
                *on_socket = most.min(*on_socket);
            }
        }
        sockets.retain(|socket| {
            let on_socket = cpus[*socket as usize];
            let spare =
                total > self.cpus_left && on_socket <= most && total - on_socket >= self.cpus_left;
            if spare {
                total -= on_socket;
            }
            !spare
        });
    }

    fn take_whole_tasks(&mut self) {
        for socket in 0..self.shape.sockets {
            let offered = self.offered_on(socket) * self.threads;
            let mut cpus = offered - offered % self.ask.cpus_per_task;
            while cpus > 0 && self.cpus_left > 0 && self.take_from(socket) {
                let step = self.steps.next_core();
                cpus = after_core(cpus, step, self.threads);
                self.pay(step);
            }
        }
    }
}
