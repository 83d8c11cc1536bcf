//! A job's time limit and width, as its bar shows them.

use alloc::string::ToString;

use crate::controller::Controller;
use crate::model::command::Sharing;
use crate::model::job::Job;
use crate::model::option::JobOption;
use crate::view::JobShape;

/// What a job's width is counted in: the coarsest that it names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Nodes,
    Tasks,
    Cpus,
}

impl Measure {
    pub fn of(job: &Job) -> Self {
        let options = &job.spec.options;
        let is_spread = options.tasks_per_node.is_some() || options.sharing == Sharing::Exclusive;
        match (options.min_nodes, options.tasks) {
            (Some(_), _) => Self::Nodes,
            (_, Some(_)) => Self::Tasks,
            _ if is_spread => Self::Nodes,
            _ => Self::Cpus,
        }
    }

    pub fn option(self) -> JobOption {
        match self {
            Self::Nodes => JobOption::Nodes,
            Self::Tasks => JobOption::Ntasks,
            Self::Cpus => JobOption::CpusPerTask,
        }
    }
}

/// `None` for a heterogeneous job.
pub fn of(controller: &Controller, job: &Job) -> Option<JobShape> {
    let (config, options) = (&controller.config, &job.spec.options);
    let partition = job.spec.partitions.first().filter(|_| job.het.is_none())?;
    let node = config.partition(*partition).nodes.first();
    let cpus = node.map_or(1, |node| config.node(node).shape.cpus);
    let per_task = options.cpus_per_task.unwrap_or(1).max(1);
    let (width, unit, per_node) = match Measure::of(job) {
        Measure::Nodes => (options.min_nodes, "node", 1),
        Measure::Tasks => (
            options.tasks,
            "task",
            options.tasks_per_node.unwrap_or(cpus / per_task),
        ),
        Measure::Cpus => (options.cpus_per_task, "CPU", cpus),
    };
    Some(JobShape {
        job: job.label().to_string(),
        limit: (job.spec.time_limit).and_then(|limit| Some(limit.finite()?.0)),
        width: width.unwrap_or(1).max(1),
        unit: unit.into(),
        per_node: per_node.max(1),
    })
}
