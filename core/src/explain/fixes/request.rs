//! A job's options as text, and the commands that change them.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::ground::{Baseline, whole};
use super::typing::{Typed, resubmission};
use crate::controller::Controller;
use crate::model::command::{Action, Command, GivenOption, JobBody, JobOptions};
use crate::model::config::MemoryRequest;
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
pub struct OptionEdit {
    /// `None` changes every part of a heterogeneous job.
    pub part: Option<usize>,
    pub option: &'static str,
    pub value: OptionValue,
}

#[derive(Clone, Debug)]
pub enum OptionValue {
    Dropped,
    Flag,
    Text(String),
}

impl OptionEdit {
    pub fn set(part: Option<usize>, option: &'static str, value: String) -> Self {
        let value = OptionValue::Text(value);
        Self {
            part,
            option,
            value,
        }
    }

    /// The options for memory stand in for each other.
    pub fn subject(&self) -> String {
        let is_memory = MEMORY.contains(&self.option);
        String::from(if is_memory { MEMORY[0] } else { self.option })
    }

    /// `scontrol` won't change the nodes of a heterogeneous job, which most changes of size do.
    pub fn can_update(edits: &[Self], job: JobLabel) -> bool {
        resizes(edits) && !matches!(job, JobLabel::HetPart(..))
            || edits.iter().all(|edit| field(edit).is_some())
    }

    fn apply(&self, options: &mut Vec<GivenOption>) {
        let (name, span) = (self.option, Span::default());
        let are_rivals = |other| MEMORY.contains(&name) && MEMORY.contains(&other);
        options.retain(|given| given.name != name && !are_rivals(given.name));
        let value = match &self.value {
            OptionValue::Dropped => return,
            OptionValue::Flag => None,
            OptionValue::Text(text) => Some(text.clone()),
        };
        options.push(GivenOption { name, value, span });
    }
}

fn resizes(edits: &[OptionEdit]) -> bool {
    edits.iter().all(|edit| SIZES.contains(&edit.option))
}

/// A job's options, with `given` as it would read had the job been submitted as it now is.
fn updated(job: &Job) -> JobOptions {
    let mut options = JobOptions::clone(&job.options);
    let number = |count: Option<u32>| count.map(|count| count.to_string());
    let nodes = options.min_nodes.map(|min| match options.max_nodes {
        Some(max) if max > min => format!("{min}-{max}"),
        _ => min.to_string(),
    });
    let memory = match options.memory {
        Some(MemoryRequest::PerCpu(size)) => ("--mem-per-cpu", Some(format!("{size}M"))),
        Some(MemoryRequest::PerNode(size)) => ("--mem", Some(format!("{size}M"))),
        None => ("--mem", None),
    };
    let values = [
        ("--time", job.time_limit.map(|limit| limit.to_string())),
        ("--partition", Some(options.partitions.join(","))),
        ("--account", options.account.clone()),
        ("--qos", options.qos.clone()),
        ("--reservation", options.reservation.clone()),
        ("--dependency", options.dependency.clone()),
        ("--licenses", options.licences.clone()),
        ("--constraint", options.constraint.clone()),
        ("--prefer", options.prefer.clone()),
        ("--nodelist", options.nodelist.clone()),
        ("--exclude", options.exclude.clone()),
        ("--gres", options.gres.gres.clone()),
        ("--begin", job.eligible.map(|begin| begin.to_string())),
        ("--nice", options.nice.map(|nice| nice.to_string())),
        ("--nodes", nodes),
        ("--ntasks", number(options.tasks)),
        ("--cpus-per-task", number(options.cpus_per_task)),
        ("--ntasks-per-node", number(options.tasks_per_node)),
        ("--mincpus", number(options.min_cpus)),
        memory,
    ];
    for (option, value) in values {
        let given = &mut options.given;
        let is_new = |span: &Span| given.iter().all(|given| given.span != *span);
        if let Some((span, value)) = options.origins.of(option).filter(is_new).zip(value) {
            let is_cleared = value.is_empty();
            OptionEdit::set(None, option, value).apply(given);
            let new = given.pop().filter(|_| !is_cleared);
            given.extend(new.map(|new| GivenOption { span, ..new }));
        }
    }
    // Only a job that has been released is ever submitted again.
    options.given.retain(|given| given.name != "--hold");
    options
}

pub struct WrittenOptions {
    pub user: String,
    /// Where it was submitted.
    pub line: u32,
    /// One for each part of a heterogeneous job.
    pub parts: Vec<JobOptions>,
    pub body: JobBody,
    pub time_limit: TimeLimit,
}

impl WrittenOptions {
    pub fn of_job(controller: &Controller, job: &Job) -> Self {
        Self {
            line: job.span.line,
            user: controller.users[job.user.index()].name.clone(),
            parts: job
                .parts()
                .filter_map(|part| controller.jobs.get(part))
                .map(updated)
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
            line: command.span.line,
            user: controller.users[command.user.index()].name.clone(),
            parts: submission
                .parts
                .iter()
                .map(|part| JobOptions::clone(part))
                .collect(),
            body: submission.body,
            time_limit: submission.parts.first()?.time_limit.unwrap_or_default(),
        })
    }

    /// Names a part of a heterogeneous job, at the end of an order.
    pub fn of_part(&self, part: usize) -> String {
        match self.parts.len() {
            1 => String::new(),
            _ => format!(" in part {part}"),
        }
    }

    /// A command as the job's owner types it.
    pub fn typed(&self, command: &str) -> String {
        format!("{}$ {command}", self.user)
    }

    /// `None` where the edits cannot be made in this way.
    pub fn commands(&self, edits: &[OptionEdit], way: Way, ground: &Baseline) -> Option<Typed> {
        Some(match (way, ground.job()) {
            (Way::Update, job) => Typed::plain([self.update(edits, job?, ground)?].into(), ground),
            (Way::Resubmit, Some(label @ JobLabel::ArrayTask(_, task))) => {
                let alone = OptionEdit::set(None, "--array", task.to_string());
                resubmission(Some(label.to_string()), &[edits, &[alone]].concat(), ground)
            }
            (_, job) => resubmission(job.map(|label| whole(label).to_string()), edits, ground),
        })
    }

    /// With a stand-in for the job's script.
    pub fn submission(&self, edits: &[OptionEdit]) -> String {
        sbatch_line(&self.user, &self.edited(edits), self.body)
    }

    pub fn edited(&self, edits: &[OptionEdit]) -> Vec<Vec<GivenOption>> {
        let mut parts: Vec<Vec<GivenOption>> =
            self.parts.iter().map(|part| part.given.clone()).collect();
        for (index, options) in parts.iter_mut().enumerate() {
            let is_for_it = |edit: &&OptionEdit| edit.part.is_none_or(|part| part == index);
            for edit in edits.iter().filter(is_for_it) {
                edit.apply(options);
            }
        }
        parts
    }

    fn update(&self, edits: &[OptionEdit], job: JobLabel, ground: &Baseline) -> Option<String> {
        let target = match (job, edits.first().and_then(|edit| edit.part)) {
            (JobLabel::HetPart(leader, _), Some(part)) => JobLabel::HetPart(leader, part as u32),
            (JobLabel::HetPart(leader, _), None) => JobLabel::Plain(leader),
            _ => job,
        };
        let fields = match resizes(edits) {
            // Any update gives an array task a record of its own, and renews a priority.
            _ if edits.is_empty() => ["Requeue=1".into()].into(),
            true => self.resize(edits, target, ground)?,
            false => edits.iter().map(field).collect::<Option<_>>()?,
        };
        Some(self.typed(&format!(
            "scontrol update JobId={target} {}",
            fields.join(" ")
        )))
    }

    /// The fields in which the job differs from a fresh one with these edits.
    fn resize(
        &self,
        edits: &[OptionEdit],
        job: JobLabel,
        ground: &Baseline,
    ) -> Option<Vec<String>> {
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

fn field(edit: &OptionEdit) -> Option<String> {
    let (_, name) = FIELDS.iter().find(|(option, _)| *option == edit.option)?;
    let value = match (&edit.value, *name) {
        (OptionValue::Text(value), "MinMemoryNode" | "MinMemoryCPU") => value.strip_suffix('M')?,
        (OptionValue::Text(value), _) => value,
        (OptionValue::Dropped, "StartTime") => "now",
        (OptionValue::Dropped, "Nice") => "0",
        (
            OptionValue::Dropped,
            "Dependency" | "Features" | "ExcNodeList" | "Licenses" | "ReservationName",
        ) => "",
        _ => return None,
    };
    Some(assignment(name, value))
}
