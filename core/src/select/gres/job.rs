//! A job's GRES requests as one partition sees them.
//!
//! Acts on `DefCpuPerGPU` and `DefMemPerGPU`.

use super::consistency::narrow;
use crate::model::config::{Config, Megabytes, Partition, SelectParameters};
use crate::model::gres::GresRequest;
use crate::model::request::JobRequest;
use crate::model::reserved::ReservedPart;

#[derive(Clone, Copy)]
pub struct JobGres<'a> {
    pub(super) config: &'a Config,
    pub(super) job: &'a JobRequest,
    pub(super) parameters: SelectParameters,
    pub(super) whole_node: bool,
    pub(super) reserved: &'a [ReservedPart],
    /// `DefCpuPerGPU`, or zero where it doesn't apply.
    default_cpus: u32,
    default_memory: Megabytes,
    /// Raised where `DefCpuPerGPU` meets `--gpus-per-task`.
    pub cpus_per_task: u32,
    /// The CPUs that come with the GRES on any one node.
    pub min_cpus_per_node: u32,
    /// The CPUs that come with the GRES on the job's fewest nodes.
    pub min_cpus: u32,
}

impl<'a> JobGres<'a> {
    /// `parameters` are the cluster's, with the partition's unit if it has one.
    pub fn new(
        config: &'a Config,
        partition: &Partition,
        job: &'a JobRequest,
        parameters: SelectParameters,
        whole_node: bool,
    ) -> Self {
        let (own, general) = (partition.defaults, config.select.defaults);
        let default_cpus = own.cpus_per_gpu.or(general.cpus_per_gpu);
        let mut gres = Self {
            config,
            job,
            parameters,
            whole_node,
            reserved: &[],
            default_cpus: (default_cpus.filter(|_| !job.cpus_per_task_stated)).unwrap_or(0),
            default_memory: own.memory_per_gpu.or(general.memory_per_gpu).unwrap_or(0),
            cpus_per_task: job.cpus_per_task.max(1),
            min_cpus_per_node: 0,
            min_cpus: 0,
        };
        for request in job.gres.iter().filter(|request| request.kind.is_gpu()) {
            let for_task = narrow(request.per_task).saturating_mul(gres.default_cpus);
            gres.cpus_per_task = gres.cpus_per_task.max(for_task);
        }
        let tasks = job.tasks_per_node.unwrap_or(0);
        gres.min_cpus_per_node = gres.cpus_for(|gpus| {
            let asked = gpus.per_node > 0 || gpus.per_socket > 0 || gpus.per_task > 0;
            if asked { gres.count(gpus, 1, tasks) } else { 1 }
        });
        gres.min_cpus = gres.min_cpus_on(job.min_nodes, tasks.max(1).saturating_mul(job.min_nodes));
        gres
    }

    pub fn minding(self, reserved: &'a [ReservedPart]) -> Self {
        Self { reserved, ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.job.gres.is_empty()
    }

    /// The CPUs that come with the GRES when the job has so many nodes and tasks.
    pub fn min_cpus_on(&self, nodes: u32, tasks: u32) -> u32 {
        self.cpus_for(|gpus| match gpus.per_job {
            0 => self.count(gpus, nodes, tasks),
            per_job => per_job,
        })
    }

    /// The tasks that `--ntasks-per-gpu` asks for on so many nodes.
    pub fn min_tasks_on(&self, nodes: u32) -> u32 {
        let count = |gpus: &GresRequest| match gpus.per_job {
            0 => self.count(gpus, nodes, 0),
            per_job => per_job,
        };
        let most = self.gpus().map(count).max().unwrap_or(0);
        narrow(most).saturating_mul(self.job.tasks_per_gpu.unwrap_or(0))
    }

    /// Whether `--cpus-per-gpu` or its default applies.
    pub fn brings_cpus(&self) -> bool {
        self.gpus().any(|gpus| self.stated_cpus(gpus) > 0)
    }

    /// `--mem-per-gpu` or its default, if the job has GPUs.
    pub fn memory_per_gpu(&self) -> Option<Megabytes> {
        let each = self.gpus().map(|gpus| self.memory_each(gpus));
        each.max().filter(|&memory| memory > 0)
    }

    pub fn counts_per_task(&self) -> bool {
        self.job.gres.iter().any(|request| request.per_task > 0)
    }

    pub fn wants_gpus(&self) -> bool {
        self.gpus().next().is_some()
    }

    /// The CPUs to keep for each unit: asked for, implied by its tasks, or the default.
    pub(super) fn cpus_each(&self, request: &GresRequest) -> u64 {
        match (request.cpus_each, request.tasks_each) {
            (0, 1..) => u64::from(request.tasks_each) * u64::from(self.cpus_per_task),
            _ => self.stated_cpus(request).into(),
        }
    }

    pub(super) fn memory_each(&self, request: &GresRequest) -> Megabytes {
        match request.memory_each {
            0 if request.kind.is_gpu() => self.default_memory,
            stated => stated,
        }
    }

    /// The CPUs of one core that the job can use.
    pub(super) fn threads(&self, of_node: u32) -> u32 {
        let asked = self.job.threads_per_core.unwrap_or(of_node);
        of_node.min(asked).max(1)
    }

    /// `--mincpus`, as far as a node's CPUs for GRES are held against it.
    pub fn asked_cpus_per_node(&self) -> u32 {
        match self.config.rules.gres_minds_min_cpus {
            true => self.job.min_cpus_per_node,
            false => 0,
        }
    }

    pub fn tasks_per_core(&self) -> Option<u32> {
        let by_default = self.parameters.one_task_per_core.then_some(1);
        self.job.tasks_per_core.or(by_default)
    }

    fn gpus(&self) -> impl Iterator<Item = &'a GresRequest> + use<'a> {
        self.job.gres.iter().filter(|request| request.kind.is_gpu())
    }

    fn stated_cpus(&self, request: &GresRequest) -> u32 {
        match request.cpus_each {
            0 if request.kind.is_gpu() => self.default_cpus,
            stated => stated,
        }
    }

    fn count(&self, request: &GresRequest, nodes: u32, tasks: u32) -> u64 {
        let sockets = u64::from(self.job.sockets_per_node.unwrap_or(1)) * u64::from(nodes);
        match (request.per_node, request.per_socket) {
            (0, 0) => request.per_task.saturating_mul(tasks.into()),
            (0, per_socket) => per_socket.saturating_mul(sockets),
            (per_node, _) => per_node.saturating_mul(nodes.into()),
        }
    }

    /// The CPUs for `count` of the job's GPUs, with all types taken together.
    fn cpus_for(&self, count: impl Fn(&GresRequest) -> u64) -> u32 {
        let each = self.gpus().next().map_or(0, |gpus| self.stated_cpus(gpus));
        if each == 0 {
            return 0;
        }
        let mut all = GresRequest::default();
        for gpus in self.gpus() {
            all.per_job = all.per_job.saturating_add(gpus.per_job);
            all.per_node = all.per_node.saturating_add(gpus.per_node);
            all.per_socket = all.per_socket.saturating_add(gpus.per_socket);
            all.per_task = all.per_task.saturating_add(gpus.per_task);
        }
        narrow(count(&all)).saturating_mul(each)
    }
}
