//! A job's options as text, and the commands that change them.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::trial::{Ground, whole};
use crate::controller::Controller;
use crate::model::command::{Action, Command, GivenOption, JobBody, JobOptions};
use crate::model::ids::JobLabel;
use crate::model::job::Job;
use crate::model::request::JobRequest;
use crate::model::span::Span;
use crate::model::time::TimeLimit;
use crate::playback::{assignment, sbatch_line};

/// The options that `scontrol update` can change, with its names for them.
const FIELDS: [(&str, &str); 13] = [
    ("--time", "TimeLimit"),
    ("--partition", "Partition"),
    ("--qos", "QOS"),
    ("--account", "Account"),
    ("--dependency", "Dependency"),
    ("--constraint", "Features"),
    ("--exclude", "ExcNodeList"),
    ("--licenses", "Licenses"),
    ("--mem", "MinMemoryNode"),
    ("--mem-per-cpu", "MinMemoryCPU"),
    ("--reservation", "ReservationName"),
    ("--begin", "StartTime"),
    ("--nice", "Nice"),
];
/// Those that it can change only together with the counts that follow from them.
const SIZES: [&str; 4] = [
    "--nodes",
    "--ntasks",
    "--cpus-per-task",
    "--ntasks-per-node",
];
const MEMORY: [&str; 3] = ["--mem", "--mem-per-cpu", "--mem-per-gpu"];

/// How a change of options reaches Slurm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    /// The job keeps its place in the queue.
    Update,
    Resubmit,
    /// Its running tasks start again too.
    WholeArray,
}

#[derive(Clone, Debug)]
pub struct Edit {
    /// `None` changes every part of a heterogeneous job.
    pub part: Option<usize>,
    pub option: &'static str,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    Dropped,
    Flag,
    Text(String),
}

pub struct Request {
    pub user: String,

    /// One for each part of a heterogeneous job.
    pub parts: Vec<JobOptions>,
    pub body: JobBody,
    pub time_limit: TimeLimit,
}

impl Request {
    pub fn of_job(controller: &Controller, job: &Job) -> Self {
        Self {
            user: controller.users[job.user.index()].name.clone(),

            parts: job
                .parts()
                .filter_map(|part| controller.jobs.get(part))
                .map(|part| JobOptions::clone(&part.options))
                .collect(),
            body: job.body,
            time_limit: job
                .time_limit
                .unwrap_or(controller.config.partition(job.partition).max_time),
        }
    }

    pub fn of_command(controller: &Controller, command: &Command) -> Option<Self> {
        let Action::Submit(submission) = &command.action else {
            return None;
        };
        Some(Self {
            user: controller.users[command.user.index()].name.clone(),

            parts: submission.parts.clone(),
            body: submission.body,
            time_limit: submission.parts.first()?.time_limit.unwrap_or_default(),
        })
    }

    /// A command as the job's owner types it.
    pub fn typed(&self, command: &str) -> String {
        format!("{}$ {command}", self.user)
    }

    /// `None` where the edits cannot be made in this way.
    pub fn commands(&self, edits: &[Edit], way: Way, ground: &Ground) -> Option<Vec<String>> {
        let cancel = |job: &dyn ToString| self.typed(&format!("scancel {}", job.to_string()));
        Some(match (way, ground.job) {
            (Way::Update, job) => [self.update(edits, job?, ground)?].into(),
            (_, None) => [self.submission(edits)].into(),
            (Way::Resubmit, Some(label @ JobLabel::ArrayTask(_, task))) => {
                let alone = Edit {
                    part: None,
                    option: "--array",
                    value: Value::Text(task.to_string()),
                };
                [cancel(&label), self.submission(&[edits, &[alone]].concat())].into()
            }
            (_, Some(label)) => [cancel(&whole(label)), self.submission(edits)].into(),
        })
    }

    fn submission(&self, edits: &[Edit]) -> String {
        let mut parts: Vec<Vec<GivenOption>> =
            self.parts.iter().map(|part| part.given.clone()).collect();
        for (index, options) in parts.iter_mut().enumerate() {
            for Edit {
                option: name,
                value,
                ..
            } in edits
                .iter()
                .filter(|edit| edit.part.is_none_or(|part| part == index))
            {
                options.retain(|given| {
                    given.name != *name && !(MEMORY.contains(name) && MEMORY.contains(&given.name))
                });
                let value = match value {
                    Value::Dropped => continue,
                    Value::Flag => None,
                    Value::Text(text) => Some(text.clone()),
                };
                options.push(GivenOption {
                    name,
                    value,
                    span: Span::default(),
                });
            }
        }
        sbatch_line(&self.user, &parts, self.body)
    }

    fn update(&self, edits: &[Edit], job: JobLabel, ground: &Ground) -> Option<String> {
        let target = match (job, edits.first()?.part) {
            (JobLabel::HetPart(leader, _), Some(part)) => JobLabel::HetPart(leader, part as u32),
            (JobLabel::HetPart(leader, _), None) => JobLabel::Plain(leader),
            _ => job,
        };
        let fields = match edits.iter().all(|edit| SIZES.contains(&edit.option)) {
            true => self.resize(edits, target, ground)?,
            false => edits.iter().map(field).collect::<Option<_>>()?,
        };
        Some(self.typed(&format!(
            "scontrol update JobId={target} {}",
            fields.join(" ")
        )))
    }

    /// The fields in which the job differs from a fresh one with these edits.
    fn resize(&self, edits: &[Edit], job: JobLabel, ground: &Ground) -> Option<Vec<String>> {
        let (controller, id) = ground.type_in(&[self.submission(edits)])?;
        let fresh = controller
            .jobs
            .get(id?)?
            .parts()
            .nth(edits[0].part.unwrap_or(0))?;
        let (new, old) = (
            &controller.jobs.get(fresh)?.request,
            &ground.controller.jobs.find(job)?.request,
        );
        let counts = |request: &JobRequest| {
            [
                ("NumNodes", Some(request.min_nodes)),
                ("NumTasks", request.tasks),
                ("CPUsPerTask", Some(request.cpus_per_task)),
                ("TasksPerNode", request.tasks_per_node),
                ("MinCPUsNode", Some(request.min_cpus_per_node)),
                ("NumCPUs", Some(request.min_cpus)),
            ]
        };
        let changed = counts(new)
            .into_iter()
            .zip(counts(old))
            .filter(|(new, old)| new != old);
        changed
            .map(|((name, count), _)| Some(format!("{name}={}", count?)))
            .collect::<Option<Vec<_>>>()
            .filter(|fields| !fields.is_empty())
    }
}

fn field(edit: &Edit) -> Option<String> {
    let (_, name) = FIELDS.iter().find(|(option, _)| *option == edit.option)?;
    let value = match (&edit.value, *name) {
        (Value::Text(value), "MinMemoryNode" | "MinMemoryCPU") => value.strip_suffix('M')?,
        (Value::Text(value), _) => value,
        (Value::Dropped, "StartTime") => "now",
        (Value::Dropped, "Nice") => "0",
        (
            Value::Dropped,
            "Dependency" | "Features" | "ExcNodeList" | "Licenses" | "ReservationName",
        ) => "",
        _ => return None,
    };
    Some(assignment(name, value))
}
