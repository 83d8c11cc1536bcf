//! A job as the controller presents it to `squeue`, `scontrol` and `sacct`.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::ops::Deref;

use super::text::{self, NULL};
use crate::controller::Controller;
use crate::model::arrange::Arrange;
use crate::model::command::Sharing;
use crate::model::config::{Megabytes, OverSubscribe, Partition};
use crate::model::hostlist;
use crate::model::ids::PartitionId;
use crate::model::ids::{JobId, JobLabel};
use crate::model::job::{Job, JobState};
use crate::model::scenario::User;
use crate::model::sets::NodeSet;
use crate::model::time::{Instant, TimeLimit};
use crate::policy::accounts::SelectedResources;
use crate::policy::licences;

/// Each state's name, and its letters.
pub const STATES: [(&str, &str); 25] = [
    ("PENDING", "PD"),
    ("RUNNING", "R"),
    ("SUSPENDED", "S"),
    ("COMPLETED", "CD"),
    ("CANCELLED", "CA"),
    ("FAILED", "F"),
    ("TIMEOUT", "TO"),
    ("NODE_FAIL", "NF"),
    ("PREEMPTED", "PR"),
    ("BOOT_FAIL", "BF"),
    ("DEADLINE", "DL"),
    ("OUT_OF_MEMORY", "OOM"),
    ("COMPLETING", "CG"),
    ("CONFIGURING", "CF"),
    ("EXPEDITING", "EX"),
    ("RESIZING", "RS"),
    ("RESV_DEL_HOLD", "RD"),
    ("REQUEUED", "RQ"),
    ("REQUEUE_FED", "RF"),
    ("REQUEUE_HOLD", "RH"),
    ("REVOKED", "RV"),
    ("SIGNALING", "SI"),
    ("SPECIAL_EXIT", "SE"),
    ("STAGE_OUT", "SO"),
    ("STOPPED", "ST"),
];

/// By its name or its letters.
pub fn state_named(word: &str) -> Option<&'static str> {
    let is_it = |(name, letters): &(&str, &str)| {
        word.eq_ignore_ascii_case(name) || word.eq_ignore_ascii_case(letters)
    };
    STATES.into_iter().find(is_it).map(|(name, _)| name)
}

#[derive(Clone)]
pub struct JobView<'a> {
    pub controller: &'a Controller,
    job: &'a Job,
    /// The waiting tasks of an array that it stands for together.
    pub tasks: Option<BTreeSet<u32>>,
    /// The one task that it stands for.
    pub task: Option<u32>,
    /// As listed: one name, or several for a job that waits.
    pub partition_names: String,
    pub listed_priority: u32,
    pub listed_reason: String,
    /// Its list of tasks ends in the array's throttle.
    pub shows_throttle: bool,
}

impl Deref for JobView<'_> {
    type Target = Job;

    fn deref(&self) -> &Job {
        self.job
    }
}

fn is_reordering(listed: &[PartitionId], own: &[PartitionId]) -> bool {
    listed.len() == own.len() && listed.iter().all(|id| own.contains(id))
}

impl<'a> JobView<'a> {
    pub fn new(controller: &'a Controller, job: &'a Job) -> Self {
        // Slurm sorts them by tier when it first tests the job, which a hold puts off.
        let partition_names =
            match job.spec.options.hold && job.priority.value == 0 && job.spec.partitions.len() > 1
            {
                true => job.spec.options.partitions.join(","),
                false => match job
                    .phase
                    .pending()
                    .and_then(|pending| pending.listed_partitions.as_ref())
                {
                    Some(listed) if is_reordering(listed, &job.spec.partitions) => {
                        let names = listed
                            .iter()
                            .map(|id| &controller.config.partition(*id).name);
                        text::join(names, ",")
                    }
                    _ => job.partition_names(&controller.config),
                },
            };
        Self {
            controller,
            job,
            tasks: job.array_rest().cloned(),
            task: job.array_task(),
            partition_names,
            listed_priority: job.priority.value,
            listed_reason: job.reason_text(),
            shows_throttle: true,
        }
    }

    /// All jobs, in the order of the controller's list.
    pub fn all(controller: &'a Controller, finished: bool) -> Vec<Self> {
        let mut jobs: Vec<&Job> = match finished {
            true => (controller.jobs.all())
                .filter(|job| controller.jobs.is_known(job, controller.now))
                .collect(),
            false => (controller.jobs.all())
                .filter(|job| !job.state().is_finished() || job.completing)
                .collect(),
        };
        jobs.arrange_by_key(|job| job.rank);
        jobs.into_iter()
            .map(|job| Self::new(controller, job))
            .collect()
    }

    /// The order in which Slurm answers for one id: an array's own record, then the newest first.
    pub fn order_as_looked_up(jobs: &mut [Self], ids: &str) {
        if let Some(JobLabel::Plain(id)) = JobLabel::parse(ids)
            && jobs.iter().all(|job| job.array.is_some())
        {
            jobs.reverse();
            let own = jobs.iter().position(|job| job.id == id);
            own.iter().for_each(|place| jobs[..=*place].rotate_right(1));
        }
    }

    /// Narrows it to a list such as `3,4_2`, in which an array's or a leader's id takes all of it.
    pub fn narrowed(mut self, list: &str) -> Option<Self> {
        let labels: Vec<JobLabel> = list.split(',').filter_map(JobLabel::parse).collect();
        let whole = [self.id, self.family()].map(JobLabel::Plain);
        if labels.iter().any(|label| whole.contains(label)) {
            return Some(self);
        }
        let array = self.family();
        let Some(tasks) = &mut self.tasks else {
            return labels.contains(&self.label()).then_some(self);
        };
        tasks.retain(|task| labels.contains(&JobLabel::ArrayTask(array, *task)));
        self.shows_throttle = false;
        match (tasks.first().copied()?, tasks.len()) {
            (only, 1) => Some(self.as_task(only)),
            _ => Some(self),
        }
    }

    pub fn as_task(&self, task: u32) -> Self {
        let (partition_names, listed_reason) =
            (self.partition_names.clone(), self.listed_reason.clone());
        Self {
            tasks: None,
            task: Some(task),
            partition_names,
            listed_reason,
            ..*self
        }
    }

    /// The id of its array or of its leader, or else its own.
    pub fn family(&self) -> JobId {
        let array = self.array.as_ref().map(|array| array.id);
        array.or(self.het.map(|het| het.leader)).unwrap_or(self.id)
    }

    pub fn listed_id(&self) -> String {
        match self.task_text() {
            Some(tasks) if self.tasks.is_some() => format!("{}_[{tasks}]", self.family()),
            Some(task) => format!("{}_{task}", self.family()),
            None => self.label().to_string(),
        }
    }

    pub fn throttle(&self) -> Option<u32> {
        self.controller
            .jobs
            .array(self.array.as_ref()?.id)?
            .throttle
    }

    pub fn task_text(&self) -> Option<String> {
        let Some(tasks) = &self.tasks else {
            return self.task.map(|task| task.to_string());
        };
        let (first, last) = (*tasks.first()?, *tasks.last()?);
        let step = tasks.iter().nth(1).map_or(1, |second| second - first);
        let is_even = step > 1
            && tasks
                .iter()
                .copied()
                .eq((first..=last).step_by(step as usize));
        let list = match is_even && last - first > 10 && tasks.len() > 5 {
            true => format!("{first}-{last}:{step}"),
            false => hostlist::ranges(tasks.iter().map(|task| *task as usize)),
        };
        let throttle = self.throttle().filter(|_| self.shows_throttle);
        Some(throttle.map_or(list.clone(), |most| format!("{list}%{most}")))
    }

    pub fn owner(&self) -> &'a User {
        &self.controller.users[self.user.index()]
    }

    pub fn settings(&self) -> &'a Partition {
        self.controller.config.partition(self.partition)
    }

    pub fn qos_name(&self) -> Option<String> {
        let asked = self.spec.options.qos.clone().filter(|_| self.is_pending());
        asked.or(self
            .qos
            .map(|id| self.controller.accounting.qos(id).name.clone()))
    }

    pub fn reservation_name(&self) -> Option<String> {
        let held = self
            .reservation
            .and_then(|id| self.controller.reservations.get(id));
        let asked = self
            .spec
            .options
            .reservation
            .clone()
            .filter(|_| held.is_some() || self.state().is_finished());
        asked
            .filter(|_| !self.state().holds_nodes())
            .or(held.map(|held| held.name.clone()))
    }

    pub fn limit(&self) -> TimeLimit {
        self.spec.time_limit.unwrap_or(self.settings().max_time)
    }

    pub fn listed_start(&self) -> Option<Instant> {
        self.shown_start(self.controller.now)
    }

    pub fn listed_end(&self) -> Option<Instant> {
        self.shown_end(self.controller.now)
    }

    pub fn held_nodes(&self) -> Option<&'a NodeSet> {
        let allocation = self
            .job
            .allocation()
            .filter(|_| !self.is_pending() || self.completing);
        allocation.map(|allocation| &allocation.nodes)
    }

    pub fn hostlist(&self, nodes: Option<&NodeSet>, otherwise: &str) -> String {
        let nodes = nodes.filter(|nodes| !nodes.is_empty());
        text::or(
            nodes.map(|nodes| self.controller.config.hostlist(nodes)),
            otherwise,
        )
    }

    pub fn batch_host(&self) -> Option<&'a str> {
        Some(
            &self
                .controller
                .config
                .node(self.held_nodes()?.first()?)
                .name,
        )
    }

    pub fn cpus(&self) -> u32 {
        let allocation = self.allocation().filter(|_| !self.is_pending());
        allocation.map_or(self.request.min_cpus, |allocation| allocation.cpus())
    }

    /// Before it starts, a guess: the nodes of its last test, or as many as its tasks need.
    pub fn node_count(&self) -> u32 {
        if let Some(nodes) = self.held_nodes() {
            return nodes.len() as u32;
        } else if self.estimate.nodes > 0 {
            return self.estimate.nodes;
        }
        let (request, config) = (&self.request, &self.controller.config);
        let widest = self
            .settings()
            .nodes
            .iter()
            .map(|node| config.node(node).shape.cpus)
            .max();
        let (tasks, widest) = (request.tasks.unwrap_or(0), widest.unwrap_or(1).max(1));
        let guess = match request.tasks_per_node {
            Some(each) => tasks / each.max(1),
            None if request.cpus_per_task > 1 => tasks / (widest / request.cpus_per_task).max(1),
            None => tasks.div_ceil(widest),
        };
        guess.max(request.min_nodes)
    }

    /// What its memory is counted by, and the amount for each.
    pub fn memory(&self) -> (&'static str, Megabytes) {
        self.memory_per_gpu()
            .map_or(text::memory_per(self.request.memory), |each| ("TRES", each))
    }

    fn memory_per_gpu(&self) -> Option<Megabytes> {
        let default = self.settings().defaults.memory_per_gpu.or(self
            .controller
            .config
            .select
            .defaults
            .memory_per_gpu);
        let takes_default =
            !self.request.memory_stated && self.request.gres.iter().any(|gres| gres.kind.is_gpu());
        self.spec
            .options
            .gres
            .memory_per_gpu
            .or(default.filter(|_| takes_default))
    }

    /// CPUs and memory for each GPU. Slurm spells a default without `gres/`.
    pub fn per_gpu(&self) -> [Option<String>; 2] {
        let asked = &self.spec.options.gres;
        let prefix = if asked.memory_per_gpu.is_some() {
            "gres/"
        } else {
            ""
        };
        [
            asked.cpus_per_gpu.map(|cpus| format!("gres/gpu:{cpus}")),
            self.memory_per_gpu()
                .map(|each| format!("{prefix}gpu:{each}")),
        ]
    }

    pub fn held_licences(&self) -> String {
        let held = licences::held(self).filter(|_| self.held_nodes().is_some());
        text::list_or(
            held.map(|(index, count)| {
                format!("{}:{count}", self.controller.config.licences[index].0)
            }),
            NULL,
        )
    }

    /// The ids of all parts of its heterogeneous job.
    pub fn part_ids(&self) -> Option<String> {
        self.het
            .map(|_| hostlist::ranges(self.parts().map(|id| id.0 as usize)))
    }

    /// Without a count of its own it has a task on each node, so one that never had nodes has none.
    pub fn task_count(&self) -> Option<u32> {
        let nodes = self.held_nodes().map(|nodes| nodes.len() as u32);
        self.request
            .tasks
            .or(nodes)
            .or(self.is_pending().then_some(self.request.min_nodes))
    }

    /// Its script ran, and did not end by itself.
    pub fn was_killed(&self) -> bool {
        self.state().is_finished()
            && self.held_nodes().is_some()
            && !matches!(self.state(), JobState::Completed | JobState::Failed)
    }

    /// Its script's exit code, and the signal that ended it.
    pub fn exit_status(&self) -> String {
        if self.was_killed() {
            "0:15".into()
        } else {
            format!("{}:0", self.history.exit_code)
        }
    }

    /// Of each tracked resource; empty before it starts.
    pub fn held(&self) -> Vec<u64> {
        let Controller {
            accounting, config, ..
        } = self.controller;
        let allocation = self.allocation().filter(|_| !self.is_pending());
        allocation.map_or(Vec::new(), |held| {
            accounting
                .resources
                .of_job(config, self, SelectedResources::of(held))
        })
    }

    pub fn resource_list(&self, amounts: &[u64]) -> Vec<String> {
        text::resources(&self.controller.accounting.resources, amounts)
    }

    pub fn oversubscribe(&self) -> &'static str {
        match (self.request.sharing, self.settings().oversubscribe) {
            (Sharing::Oversubscribe, _) => "YES",
            (Sharing::Exclusive, _) => "NO",
            (_, OverSubscribe::Force(_) | OverSubscribe::Yes(2..)) => "OK",
            _ => "NO",
        }
    }

    pub fn exclusive(&self) -> &'static str {
        let partition = self.settings();
        match self.request.sharing {
            Sharing::Oversubscribe => "NO",
            Sharing::ExclusiveUser => "USER",
            sharing if sharing == Sharing::ExclusiveTopo || partition.exclusive_topo => "TOPO",
            Sharing::Exclusive => "NODE",
            _ if partition.exclusive_user => "USER",
            _ if partition.oversubscribe == OverSubscribe::Exclusive => "NODE",
            _ => "NO",
        }
    }

    pub fn dependency(&self) -> String {
        text::list_or([&self.spec.dependencies], NULL)
    }

    /// Its GRES options in Slurm's one form: for the job, and for each node, socket and task.
    pub fn gres_lists(&self) -> [Vec<String>; 4] {
        let options = &self.spec.options.gres;
        let items = |list: &Option<String>, prefix: &str| -> Vec<String> {
            let items = list
                .iter()
                .flat_map(|list| list.split(','))
                .filter(|item| *item != "none");
            items
                .map(|item| format!("{prefix}{}", item.strip_prefix("gres/").unwrap_or(item)))
                .collect()
        };
        let gpus = |list| items(list, "gres/gpu:");
        let cpus = self
            .spec
            .options
            .cpus_per_task
            .map(|cpus| format!("cpu={cpus}"));
        let per_task = options
            .gpus_per_task
            .iter()
            .map(|gpus| match gpus.rsplit_once(':') {
                Some((model, count)) => format!("gres/gpu:{model}={count}"),
                None => format!("gres/gpu={gpus}"),
            });
        [
            gpus(&options.gpus),
            [gpus(&options.gpus_per_node), items(&options.gres, "gres/")].concat(),
            gpus(&options.gpus_per_socket),
            cpus.into_iter()
                .chain(per_task)
                .chain(items(&options.tres_per_task, "gres/"))
                .collect(),
        ]
    }
}
