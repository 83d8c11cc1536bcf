//! From a draft to the job that the controller keeps: its counts, nodes and defaults.
//!
//! Acts on `max_switch_wait`, `ignore_constraint_validation`, `ignore_prefer_validation`,
//! `AllowSpecResourcesUsage`, `ENFORCE_BINDING_GRES` and `ONE_TASK_PER_SHARING_GRES`.

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::draft::{JobSubmission, listed_names};
use crate::controller::partitions::{Violation, give_size};
use crate::model::arrange::Arrange;
use crate::model::command::{Hint, Sharing, Spread};
use crate::model::config::{Config, MemoryRequest};
use crate::model::constraint::Constraint;
use crate::model::hostlist;
use crate::model::ids::NodeId;
use crate::model::job::Job;
use crate::model::obstacle::life::RequestFault;
use crate::model::option::JobOption;
use crate::model::reason::SlurmError;
use crate::model::request::{JobRequest, StatedSize};
use crate::model::sets::NodeSet;
use crate::select::read_constraint;

pub fn read_nodes(config: &Config, option: JobOption, list: &str) -> Result<NodeSet, Violation> {
    let mut nodes = NodeSet::default();
    let mut unknown = Vec::new();
    for name in listed_names(list) {
        match (config.node_ids.get(&name), config.node_sets.get(&name)) {
            (Some(node), _) => nodes.insert(*node),
            (None, Some(set)) => nodes |= set,
            (None, None) => unknown.push(name),
        }
    }
    if unknown.is_empty() {
        return Ok(nodes);
    }
    let names = hostlist::compress(unknown.iter().map(String::as_str));
    Err(Violation::of_request(
        SlurmError::InvalidNodeName,
        RequestFault::UnknownNodes { option, names },
    ))
}

/// `--constraint`, or else `--prefer`. An empty text asks for nothing.
pub fn read_features(
    config: &Config,
    text: Option<&str>,
    preferred: bool,
) -> Result<Option<Constraint>, Violation> {
    let (error, unchecked) = if preferred {
        (
            SlurmError::InvalidPreference,
            config.jobs.ignore_prefer_validation,
        )
    } else {
        (
            SlurmError::InvalidFeature,
            config.jobs.ignore_constraint_validation,
        )
    };
    let read = |text| {
        read_constraint(text, config, !unchecked)
            .map_err(|obstacle| Violation::new(error, obstacle))
    };
    text.filter(|text| !text.is_empty()).map(read).transpose()
}

/// A list of more nodes than the job needs is a choice among them, not a demand for all.
pub fn widen_node_list(config: &Config, request: &mut JobRequest) {
    if let Some(listed) = request
        .required_nodes
        .take_if(|nodes| nodes.len() > request.min_nodes as usize)
    {
        *request.excluded_nodes.get_or_insert_default() |= &(&config.all_nodes() - &listed);
    }
}

impl JobSubmission {
    /// The controller's first look: a node count, and a task count if some option implies one.
    /// Tells whether the draft came with a task count.
    pub fn complete_counts(&mut self) -> bool {
        let counts = &mut self.counts;
        let tasks_stated = counts.tasks.is_some();
        let nodes = *counts.min_nodes.get_or_insert(1);
        let each = self.options.gres.tasks_per_gpu.or(counts.tasks_per_node);
        counts.tasks = counts.tasks.or(each.map(|each| each.saturating_mul(nodes)));
        if let Some(tasks) = counts
            .tasks
            .filter(|tasks| *tasks > counts.min_cpus && !self.options.overcommit)
        {
            counts.min_cpus = tasks.saturating_mul(counts.cpus_per_task.unwrap_or(1));
        }
        tasks_stated
    }

    pub fn required_nodes(&self, config: &Config) -> Result<Option<NodeSet>, Violation> {
        let Some(list) = &self.options.nodelist else {
            return Ok(None);
        };
        let mut nodes = read_nodes(config, JobOption::Nodelist, list)?;
        let ends = nodes.first().zip(nodes.iter().next_back());
        if let Some((first, last)) = ends.filter(|_| self.options.contiguous == Some(true)) {
            nodes = (first.0..=last.0).map(NodeId).collect();
        }
        Ok(Some(nodes))
    }

    /// All of the request that needs no checking.
    pub fn request(&self, config: &Config) -> JobRequest {
        let (options, select) = (&self.options, &config.select);
        let one_task =
            select.parameters.one_task_per_core && options.hint != Some(Hint::Multithread);
        let core_spec = options.core_spec.filter(|_| select.allow_system_cores);
        let (gres, most_wait) = (&options.gres, config.scheduler.max_switch_wait);
        JobRequest {
            use_min_nodes: options.use_min_nodes,
            tasks_per_core: options.tasks_per_core.or(one_task.then_some(1)),
            tasks_per_gpu: gres.tasks_per_gpu,
            cores_per_socket: self.cores_per_socket,
            threads_per_core: self.threads_per_core,
            core_spec,
            overcommit: options.overcommit,
            distribution: options.distribution,
            memory_stated: options.memory.is_some(),
            tmp_disk: options.tmp_disk.unwrap_or(0),
            sharing: if core_spec.is_some() || options.reboot {
                Sharing::Exclusive
            } else {
                options.sharing
            },
            contiguous: options.contiguous == Some(true),
            spread: options.spread,
            switches: options.switches.filter(|count| *count > 0),
            switch_wait: options
                .switch_wait
                .map_or(most_wait, |wait| wait.min(most_wait)),
            segment: options.segment.filter(|size| *size > 0),
            enforce_binding: gres.enforce_binding
                || (select.parameters.enforce_binding && !gres.disable_binding),
            one_task_per_sharing: gres.one_task_per_sharing
                || (select.parameters.one_task_per_shared_device
                    && !gres.multiple_tasks_per_sharing),
            node_counts: options.node_counts.clone(),
            arbitrary_tasks: self.arbitrary_tasks(config),
            ..JobRequest::default()
        }
    }

    /// How often `--nodelist` names each of its nodes.
    fn arbitrary_tasks(&self, config: &Config) -> Vec<u32> {
        let arbitrary = self.options.distribution.nodes == Some(Spread::Arbitrary);
        let names = self
            .options
            .nodelist
            .iter()
            .filter(|_| arbitrary)
            .flat_map(|list| listed_names(list));
        let mut nodes: Vec<NodeId> = names
            .filter_map(|name| config.node_ids.get(&name).copied())
            .collect();
        nodes.arrange();
        nodes
            .chunk_by(NodeId::eq)
            .map(|repeats| repeats.len() as u32)
            .collect()
    }

    /// Copies the counts as they now stand into the job.
    pub fn size(&self, job: &mut Job, default_memory: Option<MemoryRequest>) {
        let (counts, request) = (self.counts, Rc::make_mut(&mut job.request));
        request.min_nodes = counts.min_nodes.unwrap_or(1);
        request.max_nodes = counts.max_nodes;
        request.tasks = counts.tasks;
        request.tasks_per_node = counts.tasks_per_node;
        request.tasks_per_socket = counts.tasks_per_socket;
        request.sockets_per_node = counts.sockets_per_node;
        let several = !request.overcommit && counts.tasks > Some(1);
        let tasks_per_node = counts
            .tasks_per_node
            .filter(|_| several)
            .unwrap_or(1)
            .max(1);
        let for_tasks = tasks_per_node.saturating_mul(counts.cpus_per_task.unwrap_or(1));
        job.spec.stated = StatedSize {
            min_cpus: counts.min_cpus,
            max_cpus: self.max_cpus,
            min_cpus_per_node: self.options.min_cpus.unwrap_or(0).max(for_tasks).max(1),
            cpus_per_task: counts.cpus_per_task,
            memory: self.options.memory.map(all_if_zero).or(default_memory),
        };
        give_size(request, &job.spec.stated, &job.spec.stated);
    }
}

pub fn all_if_zero(memory: MemoryRequest) -> MemoryRequest {
    if memory == MemoryRequest::PerCpu(0) {
        MemoryRequest::PerNode(0)
    } else {
        memory
    }
}

/// No job is given more nodes than it has tasks.
pub fn cap_nodes_by_tasks(config: &Config, request: &mut JobRequest) {
    let (None, Some(tasks)) = (request.max_nodes, request.tasks) else {
        return;
    };
    if request.spread {
        request.max_nodes = Some(tasks.min(config.nodes.len() as u32));
    } else if config.rules.task_count_caps_nodes {
        (request.max_nodes, request.max_nodes_implied) = (Some(tasks), true);
    }
}
