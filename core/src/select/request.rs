//! A job's needs as one test of the nodes sees them.

use super::gres::JobGres;
use super::query::JobInPartition;
use super::sharing::{CoreSharing, SharingPolicy};
use crate::model::config::{
    Config, ConsumableUnit, Megabytes, MemoryRequest, NodeShape, Partition, SelectParameters,
};
use crate::model::ids::PartitionId;
use crate::model::request::JobRequest;
use crate::model::reserved::ReservedPart;
use crate::model::sets::NodeSet;

/// Where a field here has a namesake in `job_request`, this one holds: defaults for GPUs, feature
/// counts and `--overcommit` change them.
#[derive(Clone)]
pub struct SelectRequest<'a> {
    pub config: &'a Config,
    pub partition: &'a Partition,
    pub partition_id: PartitionId,
    pub job_request: &'a JobRequest,
    pub gres: JobGres<'a>,
    pub sharing: SharingPolicy,
    pub unit: ConsumableUnit,
    pub tracks_memory: bool,
    pub cpus_per_task: u32,
    pub tasks: Option<u32>,
    /// On all nodes together.
    pub min_cpus: u32,
    /// The job's own minimum, before the partition's.
    pub min_nodes: u32,
    pub required: Option<NodeSet>,
    pub reserved: &'a [ReservedPart],
    pub switch_wait_over: bool,
}

impl<'a> SelectRequest<'a> {
    pub fn new(query: &JobInPartition<'a>, sharing: SharingPolicy) -> Self {
        let (config, partition, job_request) = (query.config, query.settings(), query.request());
        let cluster = config.select.parameters;
        // A partition can change the unit only where the cluster counts cores or sockets.
        let may_differ = !config.select.linear && cluster.unit != ConsumableUnit::Cpu;
        let own = partition.select_parameters.filter(|_| may_differ);
        let SelectParameters { unit, memory, .. } = own.unwrap_or(cluster);
        let parameters = SelectParameters {
            unit,
            memory,
            ..cluster
        };
        let gres = JobGres::new(
            config,
            partition,
            job_request,
            parameters,
            sharing.whole_nodes,
        )
        .minding(query.reserved);
        Self {
            config,
            partition,
            partition_id: query.partition,
            job_request,
            sharing,
            unit,
            tracks_memory: memory,
            cpus_per_task: gres.cpus_per_task,
            tasks: job_request.tasks,
            min_cpus: job_request.min_cpus,
            min_nodes: job_request.min_nodes,
            required: job_request.required_nodes.clone(),
            reserved: query.reserved,
            switch_wait_over: query.switch_wait_over,
            gres,
        }
    }

    /// Under `--overcommit` a job asks one CPU a node, or as many as its `-B` describes.
    pub fn cover_layout(&mut self) {
        let job_request = self.job_request;
        if job_request.overcommit && self.min_cpus == self.min_nodes {
            let layout = [
                job_request.threads_per_core,
                job_request.cores_per_socket,
                job_request.sockets_per_node,
            ];
            let factors = layout.into_iter().flatten().map(|count| count.max(1));
            self.min_cpus = factors.fold(self.min_cpus, u32::saturating_mul);
        }
    }

    /// Whether it matters which of a node's cores the job's own partition uses.
    pub fn counts_partition_cores(&self) -> bool {
        let limit = self
            .partition
            .max_cpus_per_node
            .or(self.partition.max_cpus_per_socket);
        limit.is_some() || self.unit == ConsumableUnit::Socket
    }

    /// Whether the job may get cores that other jobs have.
    pub fn may_overlap(&self) -> bool {
        self.config.preemption.mode.gang || self.sharing.claim() == CoreSharing::SharedCores
    }

    /// Older releases let a job of an exclusive partition go on to try such cores too.
    pub fn needs_idle_cores(&self) -> bool {
        let overlaps_anyway = self.sharing.claim() == CoreSharing::Node
            && !self.config.rules.exclusive_partition_needs_idle_cores;
        !self.may_overlap() && !overlaps_anyway
    }

    /// The most CPUs of one core that the job's options let it use.
    pub fn cpu_limit_per_core(&self, shape: &NodeShape) -> Option<u32> {
        let tasks = self.job_request.tasks_per_core.filter(|tasks| *tasks > 0);
        let for_tasks = tasks.map(|tasks| {
            tasks
                .saturating_mul(self.cpus_per_task)
                .min(shape.cpus_per_core())
        });
        for_tasks
            .into_iter()
            .chain(self.job_request.threads_per_core)
            .min()
    }

    /// How many CPUs each core counts as, for this job.
    pub fn cpus_per_core(&self, shape: &NodeShape) -> u32 {
        let all = shape.cpus_per_core();
        if self.counts_every_thread() {
            return all;
        }
        self.cpu_limit_per_core(shape)
            .map_or(all, |limit| limit.clamp(1, all))
    }

    /// CPUs asked for each GPU override `CR_ONE_TASK_PER_CORE`.
    pub fn counts_every_thread(&self) -> bool {
        self.config.select.parameters.one_task_per_core && self.gres.min_cpus_per_node > 0
    }

    /// The memory that the job asks by node or by CPU.
    pub fn stated_memory(&self) -> MemoryRequest {
        match self.job_request.memory {
            None | Some(MemoryRequest::PerCpu(0)) => MemoryRequest::PerNode(0),
            Some(memory) => memory,
        }
    }

    /// Of the CPUs that a job is charged for, those that its memory per CPU applies to.
    pub fn cpus_for_memory(&self, shape: &NodeShape, cpus: u32) -> u32 {
        let whole_cores = self.config.select.linear || self.unit != ConsumableUnit::Cpu;
        match self.job_request.threads_per_core {
            Some(threads) if whole_cores && threads < shape.cpus_per_core() => {
                cpus.div_ceil(shape.cpus_per_core()) * threads
            }
            _ => cpus,
        }
    }

    /// Memory for each GPU replaces a default by node or by CPU.
    pub fn memory_per_gpu(&self) -> Option<Megabytes> {
        self.gres
            .memory_per_gpu()
            .filter(|_| !self.job_request.memory_stated)
    }

    /// The tasks that any one of the job's nodes must hold.
    pub fn tasks_on_a_node(&self) -> u32 {
        let job_request = self.job_request;
        let all_on_one = self
            .tasks
            .filter(|_| job_request.max_nodes == Some(1) && !job_request.overcommit);
        job_request.tasks_per_node.or(all_on_one).unwrap_or(1)
    }

    /// The CPUs that any one of the job's nodes must have.
    pub fn cpus_on_a_node(&self) -> u32 {
        let for_tasks = self.tasks_on_a_node().saturating_mul(self.cpus_per_task);
        let all_on_one = if self.job_request.max_nodes == Some(1) {
            self.min_cpus
        } else {
            1
        };
        for_tasks
            .max(self.job_request.min_cpus_per_node)
            .max(all_on_one)
    }

    /// Each task spans several cores and shares none, so its last core may have threads to spare.
    pub fn tasks_own_cores(&self, shape: &NodeShape) -> bool {
        self.job_request.tasks_per_core == Some(1) && self.cpus_per_task > self.cpus_per_core(shape)
    }
}
