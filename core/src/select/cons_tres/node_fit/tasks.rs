//! How a job's tasks lie on some cores: "Whole tasks" and "The cores that are offered" in
//! `docs/rules/node-cpus.md`. Acts on `--cpus-per-task`, `--mincpus`, `--overcommit` and
//! `--ntasks-per-node`, `-socket` and `-core`.

use crate::model::config::NodeShape;
use crate::model::sets::CoreSet;
use crate::select::cons_tres::core_capacity::CoreCapacity;
use crate::select::fit::{cores_on_socket, socket_cores};
use crate::select::request::SelectRequest;
use crate::select::sharing::NodeSharing;

/// One job's tasks on one node's hardware.
pub struct TaskFootprint<'a> {
    request: &'a SelectRequest<'a>,
    shape: &'a NodeShape,
    /// The CPUs that a core counts as.
    threads: u32,
    /// A task keeps a multiple of this from others: a core's CPUs, if it has cores of its own.
    grain: u32,
    /// The CPUs that a task keeps from others.
    width: u32,
    per_socket: Option<u32>,
}

impl<'a> TaskFootprint<'a> {
    pub fn new(request: &'a SelectRequest, shape: &'a NodeShape) -> Self {
        let threads = request.cpus_per_core(shape);
        let own_cores = request.tasks_own_cores(shape) && !request.counts_every_thread();
        let grain = if own_cores { threads } else { 1 };
        Self {
            request,
            shape,
            threads,
            grain,
            width: request.cpus_per_task.div_ceil(grain).saturating_mul(grain),
            per_socket: request
                .job_request
                .tasks_per_socket
                .filter(|tasks| *tasks > 0),
        }
    }

    /// The CPUs that the job could use of these cores, or `None` if they are too few for it.
    pub fn usable(&self, cores: &CoreSet) -> Option<u32> {
        let job_request = self.request.job_request;
        let (places, cpus) = self.places_and_cpus(cores);
        let tasks = job_request
            .tasks_per_node
            .filter(|_| !job_request.overcommit);
        let has_places = places >= tasks.unwrap_or(1).max(1);
        (has_places && cpus.min(self.cpus(cores)) >= job_request.min_cpus_per_node).then_some(cpus)
    }

    /// The places for tasks on these cores, and the CPUs that the job could use there.
    pub fn places_and_cpus(&self, cores: &CoreSet) -> (u32, u32) {
        let (request, job_request) = (self.request, self.request.job_request);
        let all = self.cpus(cores);
        let is_capped = request.sharing.company != NodeSharing::Refused
            && !request.gres.brings_cpus()
            && !job_request.is_reservation;
        let cap = job_request.tasks_per_node.filter(|n| is_capped && *n > 0);
        let places = self
            .socket_limited(cores, self.per_socket)
            .min(cap.unwrap_or(u32::MAX));
        let fitting = all / self.width;
        let (places, cpus) = if !request.gres.is_empty() {
            (places, all)
        } else if request.tasks_own_cores(self.shape) {
            (places, fitting * request.cpus_per_task)
        } else {
            let places = places.min(fitting);
            (places, places * request.cpus_per_task)
        };
        match job_request.min_cpus_per_node_raised {
            true => (places, cpus.max(job_request.min_cpus_per_node)),
            false => (places, cpus),
        }
    }

    /// The lowest of the cores that carry `cpus`, and how many of those they do carry.
    pub fn carry(&self, cores: &CoreSet, cpus: u32) -> (CoreSet, u32) {
        let mut cores = cores.clone();
        if let Some(of_socket) = self.socket_cpus() {
            let needed = of_socket.div_ceil(self.threads);
            for socket in 0..self.shape.sockets {
                cores.keep_lowest(socket_cores(self.shape, socket), needed as usize);
            }
        }
        let capacity = CoreCapacity {
            threads: self.threads,
            cpus_per_task: self.request.cpus_per_task,
            tasks_own_cores: self.grain > 1,
        };
        let (present, needed) = (cores.count_ones(..) as u32, capacity.cores_for(cpus));
        if present < needed {
            return (cores, capacity.carried_by(present));
        }
        cores.keep_lowest(0..self.shape.cores() as usize, needed as usize);
        (cores, cpus)
    }

    /// The CPUs of these cores that tasks could take.
    pub fn takeable(&self, cores: &CoreSet) -> u32 {
        let in_cores = |cpus: u32| cpus.div_ceil(self.grain).saturating_mul(self.grain);
        self.socket_limited(cores, self.socket_cpus().map(in_cores))
    }

    /// The CPUs that any node must have for the job, with those that its tasks leave idle.
    pub fn needed(&self) -> u32 {
        let (cpus, each) = (self.request.cpus_on_a_node(), self.request.cpus_per_task);
        cpus.saturating_add((cpus / each).saturating_mul(self.width - each))
    }

    fn cpus(&self, cores: &CoreSet) -> u32 {
        cores.count_ones(..) as u32 * self.threads
    }

    /// The CPUs of the tasks that `--ntasks-per-socket` allows on one socket.
    fn socket_cpus(&self) -> Option<u32> {
        Some(self.per_socket?.saturating_mul(self.request.cpus_per_task))
    }

    /// The CPUs of these cores, counting no more than `most` on a socket.
    fn socket_limited(&self, cores: &CoreSet, most: Option<u32>) -> u32 {
        let Some(most) = most else {
            return self.cpus(cores);
        };
        (0..self.shape.sockets)
            .map(|socket| most.min(cores_on_socket(cores, self.shape, socket) * self.threads))
            .sum()
    }
}
