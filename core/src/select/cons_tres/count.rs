//! How many CPUs of a node a job could use, and on which cores.

use super::report::NodeReport;
use crate::model::config::{ConsumableUnit, NodeShape};
use crate::model::obstacle::placement::{Hardware, PlacementObstacle};
use crate::model::sets::CoreSet;
use crate::select::fit::{cores_on_socket, socket_cores};
use crate::select::request::SelectRequest;
use crate::select::request::after_core;
use crate::select::sharing::NodeSharing;

/// A node's cores as one job sees them.
pub struct Counter<'s, 'a> {
    ask: &'s SelectRequest<'a>,
    shape: &'s NodeShape,
    pub cores: CoreSet,
    /// The CPUs of the cores that were free, before the job's own options ruled any out.
    pub free_cpus: u32,
    /// What counts against `MaxCPUsPerNode`.
    partition_cpus: u32,
}

impl<'s, 'a> Counter<'s, 'a> {
    /// `partition_cores` is `None` until the partition has had a job, and then every core that is
    /// not free counts as the partition's when sockets are given out whole.
    pub fn new(
        ask: &'s SelectRequest<'a>,
        shape: &'s NodeShape,
        mut cores: CoreSet,
        partition_cores: Option<&CoreSet>,
    ) -> Self {
        let whole_sockets = ask.unit == ConsumableUnit::Socket && ask.request.core_spec.is_none();
        let (socket_limit, threads) = (ask.partition.max_cpus_per_socket, shape.cpus_per_core());
        let mut used = partition_cores
            .cloned()
            .unwrap_or_else(|| CoreSet::all(shape.cores() as usize));
        used.difference_with(&cores);
        let mut used_cores = used.count_ones(..) as u32;
        for socket in (0..shape.sockets).filter(|_| whole_sockets || socket_limit.is_some()) {
            let in_use = cores_on_socket(&used, shape, socket);
            let most = match socket_limit {
                _ if whole_sockets && in_use > 0 => {
                    used_cores += cores_on_socket(&cores, shape, socket);
                    0
                }
                Some(limit) if partition_cores.is_some() && in_use * threads >= limit => 0,
                // The limit is not lowered by what the partition already has on the socket.
                Some(limit) => limit / threads,
                None => continue,
            };
            cores.keep_lowest(socket_cores(shape, socket), most as usize);
        }
        Self {
            ask,
            shape,
            free_cpus: cores.count_ones(..) as u32 * threads,
            partition_cpus: partition_cores.map_or(0, |_| used_cores * threads),
            cores,
        }
    }

    /// The CPUs that the job's tasks could take, if only the cores limited them.
    pub fn capacity(&self) -> u32 {
        let per_socket = self
            .ask
            .request
            .tasks_per_socket
            .map(|tasks| tasks.saturating_mul(self.ask.cpus_per_task));
        self.cpus_by_socket()
            .map(|cpus| cpus.min(per_socket.unwrap_or(cpus)))
            .sum()
    }

    /// Trims the cores to those that the job could use, and returns their CPUs. A failure that it
    /// doesn't report is a plain lack of CPUs.
    pub fn count(
        &mut self,
        required_sockets: &CoreSet,
        report: &mut NodeReport,
    ) -> Result<u32, Reported> {
        self.check_layout(report)?;
        let limit = self.partition_limit(report)?;
        self.drop_thin_sockets(report)?;
        let is_empty =
            |socket: &usize| cores_on_socket(&self.cores, self.shape, *socket as u32) == 0;
        if let Some(socket) = required_sockets.ones().find(is_empty) {
            report.lacks(|jobs| PlacementObstacle::DeviceSocket {
                socket: socket as u32,
                jobs,
            });
            return Err(Reported(true));
        }
        let budget = self.budget().ok_or(Reported(false))?;
        let cpus = self.spend(budget);
        if limit < cpus.min(self.ask.cpus_on_a_node()) {
            self.report_partition(self.ask.cpus_on_a_node(), report);
        }
        Ok(cpus.min(limit))
    }

    fn cpus_by_socket(&self) -> impl Iterator<Item = u32> {
        let threads = self.ask.cpus_per_core(self.shape);
        (0..self.shape.sockets)
            .map(move |socket| cores_on_socket(&self.cores, self.shape, socket) * threads)
    }

    fn check_layout(&self, report: &mut NodeReport) -> Result<(), Reported> {
        let threads = self.shape.cpus_per_core();
        let layout = [
            (
                Hardware::ThreadsPerCore,
                self.ask.cpu_limit_per_core(self.shape),
                threads,
            ),
            (
                Hardware::CpusPerSocket,
                self.ask.request.tasks_per_socket,
                threads * self.shape.cores_per_socket,
            ),
        ];
        for (what, asked, total) in layout {
            if let Some(asked) = asked.filter(|asked| *asked > total) {
                report.lacks(|_| PlacementObstacle::TooSmall {
                    what,
                    asked: asked.into(),
                    total: total.into(),
                });
                return Err(Reported(true));
            }
        }
        Ok(())
    }

    /// What `MaxCPUsPerNode` leaves.
    fn partition_limit(&self, report: &mut NodeReport) -> Result<u32, Reported> {
        let (ask, request) = (self.ask, self.ask.request);
        let binding = ask
            .partition
            .max_cpus_per_node
            .filter(|limit| self.free_cpus + self.partition_cpus > *limit);
        let Some(left) = binding.map(|limit| limit.saturating_sub(self.partition_cpus)) else {
            return Ok(u32::MAX);
        };
        let pieces = [
            request.tasks_per_core,
            request.tasks_per_socket,
            ask.cpu_limit_per_core(self.shape),
            Some(ask.cpus_per_task),
        ];
        let smallest_piece = pieces.into_iter().flatten().max().unwrap_or(1);
        if ask.terms.whole_nodes {
            self.report_partition(self.free_cpus, report);
        } else if left == 0 || (left == 1 && smallest_piece > 1) {
            self.report_partition(smallest_piece.max(ask.cpus_on_a_node()), report);
        } else {
            return Ok(left);
        }
        Err(Reported(true))
    }

    fn report_partition(&self, asked: u32, report: &mut NodeReport) {
        let (outlook, node, used) = (report.outlook, report.node, self.partition_cpus);
        let limit = self.ask.partition.max_cpus_per_node.unwrap_or(0);
        report.lacks(|_| {
            let jobs = outlook.jobs_on(node, |other| {
                used > 0 && other.tenant.partition == self.ask.partition_id
            });
            PlacementObstacle::PartitionCpus {
                asked,
                used,
                limit,
                jobs,
            }
        });
    }

    /// Applies `--cores-per-socket` and `--sockets-per-node`.
    fn drop_thin_sockets(&mut self, report: &mut NodeReport) -> Result<(), Reported> {
        let request = self.ask.request;
        let (asked, cores) = (
            request.sockets_per_node.unwrap_or(1),
            request.cores_per_socket.unwrap_or(1),
        );
        if (asked, cores) == (1, 1) {
            return Ok(());
        }
        let mut free = 0;
        for socket in 0..self.shape.sockets {
            if cores_on_socket(&self.cores, self.shape, socket) < cores {
                self.cores.remove_range(socket_cores(self.shape, socket));
            } else {
                free += 1;
            }
        }
        if free < asked {
            report.lacks(|jobs| PlacementObstacle::Sockets {
                asked,
                cores,
                free,
                total: self.shape.sockets,
                jobs,
            });
            return Err(Reported(true));
        }
        Ok(())
    }

    /// The CPUs of as many whole tasks as the cores hold. A job with GRES keeps all for now.
    fn budget(&self) -> Option<u32> {
        let (ask, request) = (self.ask, self.ask.request);
        let (threads, per_task) = (ask.cpus_per_core(self.shape), ask.cpus_per_task);
        let all = self.cores.count_ones(..) as u32 * threads;
        let mut tasks = match request.tasks_per_socket {
            Some(most @ 1..) => self.cpus_by_socket().map(|cpus| cpus.min(most)).sum(),
            _ => all,
        };
        let takes_what_it_needs =
            ask.terms.company != NodeSharing::Refused && !ask.gres.brings_cpus();
        if let Some(most) = request.tasks_per_node.filter(|_| takes_what_it_needs) {
            tasks = tasks.min(most);
        }
        let mut cpus = if !ask.gres.is_empty() {
            all
        } else if ask.tasks_own_cores(self.shape) {
            all / per_task.checked_next_multiple_of(threads)? * per_task
        } else {
            tasks = tasks.min(all / per_task);
            tasks * per_task
        };
        if request.min_cpus_per_node_raised {
            cpus = cpus.max(request.min_cpus_per_node);
        }
        let fewest_tasks = request
            .tasks_per_node
            .filter(|_| !request.overcommit)
            .unwrap_or(1);
        (tasks >= fewest_tasks.max(1) && cpus.min(all) >= request.min_cpus_per_node).then_some(cpus)
    }

    /// Keeps the lowest cores that `budget` pays for, and returns the CPUs that they give.
    fn spend(&mut self, budget: u32) -> u32 {
        let (ask, shape) = (self.ask, self.shape);
        let threads = ask.cpus_per_core(shape);
        if let Some(tasks @ 1..) = ask.request.tasks_per_socket {
            let most = tasks.saturating_mul(ask.cpus_per_task).div_ceil(threads);
            (0..shape.sockets).for_each(|socket| {
                self.cores
                    .keep_lowest(socket_cores(shape, socket), most as usize)
            });
        }
        let offered = self.cores.count_ones(..) as u32;
        let (mut kept, mut left) = (0, budget);
        if ask.tasks_own_cores(shape) && !ask.counts_every_thread() {
            let mut steps = ask.task_steps(shape);
            while kept < offered && left > 0 {
                left = after_core(left, steps.next_core(), threads);
                kept += 1;
            }
        } else {
            kept = offered.min(budget.div_ceil(threads));
            left = budget.saturating_sub(kept * threads);
        }
        self.cores
            .keep_lowest(0..shape.cores() as usize, kept as usize);
        budget - left
    }
}

/// Whether the cause of a failure has been noted.
pub struct Reported(pub bool);
