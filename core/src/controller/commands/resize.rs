//! The fields of a job's update that change what it asks of the nodes.

use alloc::rc::Rc;
use alloc::string::String;

use super::targets::TargetResult;
use super::update::{JobUpdateInProgress, require};
use crate::controller::Controller;
use crate::controller::partitions::give_size;
use crate::controller::submit::draft::resolve_gres;
use crate::controller::submit::request::{all_if_zero, read_features, read_nodes, widen_node_list};
use crate::model::command::{GresOptions, JobOptions, Sharing};
use crate::model::job::Job;
use crate::model::job::JobState;
use crate::model::option::JobOption;
use crate::model::reason::SlurmError;
use crate::model::sets::NodeSet;
use crate::select::gres::{GresReader, JobCounts};

impl Controller {
    /// Node lists, and counts of nodes, tasks, CPUs and GRES.
    pub(super) fn update_size(&mut self, edit: JobUpdateInProgress) -> TargetResult {
        let options = &edit.update.options;
        let counts = [
            options.tasks,
            options.cpus_per_task,
            options.min_cpus,
            options.tasks_per_node,
        ];
        let only_pending = counts.iter().any(Option::is_some)
            || edit.update.cpus.is_some()
            || options.exclude.is_some()
            || options.gres != GresOptions::default();
        if !self.jobs[edit.id].is_pending() {
            let job = &self.jobs[edit.id];
            let recounted = merged_counts(job, options).tasks != job.request.tasks;
            require(!only_pending && !recounted, SlurmError::JobNotPending)?;
            return self.shrink_by_update(edit);
        }
        let mut job = self.jobs[edit.id].clone();
        let recounts = only_pending || options.min_nodes.is_some() || options.nodelist.is_some();
        let mut nodes_raised_cpus = false;
        if recounts {
            self.update_node_lists(&mut job, options)?;
            nodes_raised_cpus = self.update_counts(&mut job, edit)?;
            widen_node_list(&self.config, Rc::make_mut(&mut job.request));
        }
        if self.config.rules.update_recomputes_min_cpus {
            job.spec.stated.min_cpus_per_node =
                job.spec.stated.min_cpus / job.request.min_nodes.max(1);
        }
        let restated = job.spec.stated != self.jobs[edit.id].spec.stated;
        if restated {
            give_size(
                Rc::make_mut(&mut job.request),
                &job.spec.stated,
                &job.spec.stated,
            );
        }
        if nodes_raised_cpus {
            self.accounting.measure(&self.config, &mut job);
        } else if recounts || restated {
            self.accounting
                .measure_all_but_memory(&self.config, &mut job);
        }
        self.jobs[edit.id] = job;
        Ok(())
    }

    fn update_node_lists(&self, job: &mut Job, options: &JobOptions) -> TargetResult {
        let read = |option, new: &Option<_>, old: &Option<String>| {
            let list = new
                .as_ref()
                .or(old.as_ref())
                .filter(|list| !list.is_empty());
            list.map(|list| read_nodes(&self.config, option, list))
                .transpose()
        };
        let request = Rc::make_mut(&mut job.request);
        request.excluded_nodes = read(
            JobOption::Exclude,
            &options.exclude,
            &job.spec.options.exclude,
        )?;
        request.required_nodes = read(
            JobOption::Nodelist,
            &options.nodelist,
            &job.spec.options.nodelist,
        )?;
        Ok(())
    }

    /// Tells whether a new count of nodes has forced that of CPUs up.
    fn update_counts(&self, job: &mut Job, edit: JobUpdateInProgress) -> Result<bool, SlurmError> {
        let (update, options) = (edit.update, &edit.update.options);
        let mut counts = merged_counts(job, options);
        let new_tasks = counts.tasks != job.request.tasks;
        if new_tasks || options.gres != GresOptions::default() {
            let mut merged = (*job.spec.options).clone();
            merged.overlay(options);
            let gres = resolve_gres(&self.config, &merged, &mut counts, GresReader::Controller);
            Rc::make_mut(&mut job.request).gres =
                gres.map_err(|refusal| SlurmError::Other(refusal.message()))?;
        }
        let (request, stated) = (Rc::make_mut(&mut job.request), &mut job.spec.stated);
        let nodes = counts.min_nodes.unwrap_or(1);
        require(
            nodes > 0 && counts.max_nodes.is_none_or(|most| most >= nodes),
            SlurmError::InvalidNodeCount,
        )?;
        let mut cpus = update
            .cpus
            .map(|(least, _)| least)
            .or(Some(counts.min_cpus).filter(|cpus| *cpus > 0));
        let recomputed = self.config.rules.update_recomputes_min_cpus;
        let mut raised = false;
        if options.min_nodes.is_some() {
            counts.tasks = counts.tasks.map(|tasks| tasks.max(nodes));
            let for_tasks = counts
                .tasks
                .unwrap_or(nodes)
                .saturating_mul(options.cpus_per_task.unwrap_or(request.cpus_per_task));
            let for_nodes = options
                .min_cpus
                .unwrap_or(request.min_cpus_per_node)
                .saturating_mul(nodes);
            let needed = if recomputed {
                for_tasks
            } else {
                for_tasks.max(for_nodes)
            };
            raised = needed > cpus.unwrap_or(stated.min_cpus);
            cpus = raised.then_some(needed).or(cpus);
        }
        let for_nodes = options
            .min_cpus
            .filter(|_| !recomputed)
            .map(|each| each.saturating_mul(nodes));
        let cpus = cpus
            .or(for_nodes)
            .or(counts.tasks.filter(|_| new_tasks))
            .unwrap_or(stated.min_cpus);
        let most_cpus = update.cpus.and_then(|(_, most)| most).or(stated.max_cpus);
        require(
            cpus > 0 && most_cpus.is_none_or(|most| most >= cpus),
            SlurmError::InvalidCpuCount,
        )?;
        require(
            options.cpus_per_task != Some(0),
            SlurmError::InvalidCpuCount,
        )?;
        require(
            counts.tasks.is_none_or(|tasks| tasks >= nodes),
            SlurmError::InvalidTaskCount,
        )?;
        require(
            options.tasks_per_node.is_none() || edit.by_operator,
            SlurmError::AccessDenied,
        )?;

        if cpus != stated.min_cpus {
            job.spec.waived.cpus = edit.by_operator;
        }
        if (nodes, counts.max_nodes) != (request.min_nodes, request.max_nodes) {
            job.spec.waived.nodes = edit.by_operator;
        }
        (stated.min_cpus, stated.max_cpus, stated.cpus_per_task) =
            (cpus, most_cpus, counts.cpus_per_task);
        stated.min_cpus_per_node = options
            .min_cpus
            .unwrap_or(stated.min_cpus_per_node)
            .max(options.tasks_per_node.unwrap_or(1));
        if options.min_nodes.is_some() {
            request.node_counts.clone_from(&options.node_counts);
        }
        request.max_nodes_implied &= options.max_nodes.is_none();
        request.max_nodes = if request.max_nodes_implied {
            counts.tasks
        } else {
            counts.max_nodes
        };
        (request.min_nodes, request.tasks, request.tasks_per_node) =
            (nodes, counts.tasks, counts.tasks_per_node);
        request.tasks_stated |= options.tasks.is_some();
        Ok(raised)
    }

    /// A started job can give nodes back, but keeps its first, where its script runs.
    fn shrink_by_update(&mut self, edit: JobUpdateInProgress) -> TargetResult {
        let options = &edit.update.options;
        let held = self.jobs[edit.id]
            .allocation()
            .map(|held| held.nodes.clone())
            .unwrap_or_default();
        let mut kept = held.clone();
        let resizes = options.nodelist.is_some()
            || options
                .min_nodes
                .is_some_and(|count| count as usize != held.len());
        require(
            !resizes || !self.config.jobs.disable_job_shrink,
            SlurmError::NotSupported,
        )?;
        if let Some(list) = &options.nodelist {
            kept = read_nodes(&self.config, JobOption::Nodelist, list)?;
            require(
                kept.is_subset(&held) && kept.first() == held.first(),
                SlurmError::InvalidNodeName,
            )?;
        }
        if let Some(count) = options.min_nodes {
            require(count as usize <= kept.len(), SlurmError::NotSupported)?;
            require(count > 0, SlurmError::InvalidNodeCount)?;
            kept = kept.iter().take(count as usize).collect::<NodeSet>();
        }
        if kept != held {
            self.shrink(edit.id, &kept);
        }
        Ok(())
    }

    /// What it needs of each node, and its licences.
    pub(super) fn update_needs(&mut self, edit: JobUpdateInProgress) -> TargetResult {
        let (mut job, options) = (self.jobs[edit.id].clone(), &edit.update.options);
        let old = job.request.clone();
        // Slurm can take memory from a running job only through the step that `PrologFlags=Contain` adds.
        let no_step = SlurmError::Other("Requested operation requires extern step");
        require(
            options.memory.is_none()
                || job.state() != JobState::Running
                || !self.config.rules.running_job_may_shed_memory,
            no_step,
        )?;
        let request = Rc::make_mut(&mut job.request);
        if let Some(memory) = options
            .memory
            .map(all_if_zero)
            .filter(|memory| Some(*memory) != request.memory)
        {
            (job.spec.stated.memory, job.spec.waived.memory) = (Some(memory), edit.by_operator);
            (request.memory, request.memory_stated) = (Some(memory), true);
        }
        request.tmp_disk = options.tmp_disk.unwrap_or(request.tmp_disk);
        request.sockets_per_node = options.sockets_per_node.or(request.sockets_per_node);
        request.cores_per_socket = options.cores_per_socket.or(request.cores_per_socket);
        request.threads_per_core = options.threads_per_core.or(request.threads_per_core);
        request.contiguous = options.contiguous.unwrap_or(request.contiguous);
        request.sharing = match (options.sharing, request.sharing) {
            (Sharing::Oversubscribe, _) => Sharing::Oversubscribe,
            // Turning sharing off doesn't give the job whole nodes.
            (Sharing::Exclusive, Sharing::Oversubscribe) => Sharing::Unstated,
            (_, present) => present,
        };
        if options.constraint.is_some() {
            request.constraint = read_features(&self.config, options.constraint.as_deref(), false)?;
        }
        if options.prefer.is_some() {
            request.prefer = read_features(&self.config, options.prefer.as_deref(), true)?;
        }
        // A started job is refused these even at the values that it has.
        let shape = [
            options.sockets_per_node,
            options.cores_per_socket,
            options.threads_per_core,
        ];
        let only_pending = shape.iter().any(Option::is_some)
            || options.tmp_disk.is_some()
            || options.sharing != Sharing::Unstated
            || options.contiguous.is_some();
        require(
            self.jobs[edit.id].is_pending() || *request == *old && !only_pending,
            SlurmError::JobNotPending,
        )?;
        let privileged = options.sharing != Sharing::Unstated || options.contiguous == Some(true);
        require(edit.by_operator || !privileged, SlurmError::AccessDenied)?;
        request.switches = options
            .switches
            .or(request.switches)
            .filter(|count| *count > 0);
        request.switch_wait = options
            .switch_wait
            .unwrap_or(request.switch_wait)
            .min(self.config.scheduler.max_switch_wait);
        if let Some(text) = &options.licences {
            require(
                job.is_pending() || edit.by_operator || text.is_empty(),
                SlurmError::AccessDenied,
            )?;
            self.read_licences(&mut job, text)?;
        }
        if options.memory.is_some() {
            self.accounting.measure(&self.config, &mut job);
        } else if options.licences.is_some() {
            self.accounting
                .measure_all_but_memory(&self.config, &mut job);
        }
        self.jobs[edit.id] = job;
        Ok(())
    }
}

/// The job's counts with the update's laid over them. No CPU count is known yet.
fn merged_counts(job: &Job, options: &JobOptions) -> JobCounts {
    let request = &job.request;
    let mut counts = JobCounts {
        tasks: options.tasks.or(request.tasks),
        min_nodes: options.min_nodes.or(Some(request.min_nodes)),
        max_nodes: options.max_nodes.or(request.max_nodes),
        tasks_per_node: options.tasks_per_node.or(request.tasks_per_node),
        tasks_per_socket: options.tasks_per_socket.or(request.tasks_per_socket),
        sockets_per_node: options.sockets_per_node.or(request.sockets_per_node),
        cpus_per_task: options.cpus_per_task.or(job.spec.stated.cpus_per_task),
        min_cpus: 0,
    };
    let recounted =
        options.tasks.is_none() && options.min_nodes.or(options.tasks_per_node).is_some();
    let exact = counts
        .min_nodes
        .filter(|_| counts.max_nodes.is_none() || counts.max_nodes == counts.min_nodes);
    if let Some((nodes, each)) = exact.zip(counts.tasks_per_node).filter(|_| recounted) {
        counts.tasks = Some(nodes.saturating_mul(each));
    }
    counts
}
