//! A job's options as text, and the commands that change them.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::ground::{Baseline, whole};
use super::typing::{Typed, resubmission};
use crate::controller::Controller;
use crate::model::command::{Action, Command, GivenOption, JobBody, JobOptions, OptionValue, When};
use crate::model::option::{FixUpdate, JobOption};

use crate::model::ids::JobLabel;
use crate::model::job::Job;
use crate::model::request::JobRequest;
use crate::model::span::Span;
use crate::model::time::TimeLimit;
use crate::playback::{assignment, sbatch_line};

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
    pub option: JobOption,
    pub value: OptionValue,
}

impl OptionEdit {
    pub fn set(part: Option<usize>, option: JobOption, value: String) -> Self {
        let value = OptionValue::Text(value);
        Self {
            part,
            option,
            value,
        }
    }

    /// The options for memory stand in for each other.
    pub fn subject(&self) -> JobOption {
        subject(self.option)
    }

    /// `scontrol` won't change the nodes of a heterogeneous job, which most changes of size do.
    pub fn can_update(edits: &[Self], job: JobLabel) -> bool {
        resizes(edits) && !matches!(job, JobLabel::HetPart(..))
            || edits.iter().all(|edit| field(edit).is_some())
    }

    fn apply(&self, options: &mut Vec<GivenOption>, span: Span) {
        let name = self.option.name();
        options.retain(|given| given.option().map(subject) != Some(self.subject()));
        let value = match &self.value {
            OptionValue::Dropped => return,
            OptionValue::Flag => None,
            OptionValue::Text(text) => Some(text.clone()),
        };
        options.push(GivenOption { name, value, span });
    }
}

fn subject(option: JobOption) -> JobOption {
    match JobOption::MEMORY.contains(&option) {
        true => JobOption::Mem,
        false => option,
    }
}

fn resizes(edits: &[OptionEdit]) -> bool {
    edits
        .iter()
        .all(|edit| edit.option.row().fix_update == Some(FixUpdate::Resizing))
}

/// A job's options, with `given` as it would read had the job been submitted as it now is.
fn updated(job: &Job) -> JobOptions {
    let mut options = JobOptions::clone(&job.options);
    let present = JobOptions {
        time_limit: job.time_limit,
        begin: job.eligible.map(When::At),
        deadline: job.deadline.map(When::At),
        ..options.clone()
    };
    let is_from_update = |span: &Span| present.given.iter().all(|given| given.span != *span);
    for updated in JobOption::all() {
        if let Some(span) = present.origins.of(updated).filter(is_from_update) {
            for (option, value) in present.restated(updated) {
                OptionEdit {
                    part: None,
                    option,
                    value,
                }
                .apply(&mut options.given, span);
            }
        }
    }
    // Only a job that has been released is ever submitted again.
    options
        .given
        .retain(|given| given.option() != Some(JobOption::Hold));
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
                let alone = OptionEdit::set(None, JobOption::Array, task.to_string());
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
                edit.apply(options, Span::default());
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

/// The edit as a field of `scontrol update`, if it can be one on its own.
fn field(edit: &OptionEdit) -> Option<String> {
    let row = edit.option.row();
    let value = match (&edit.value, row.fix_update?) {
        (_, FixUpdate::Resizing) => return None,
        (OptionValue::Text(size), _) if edit.subject() == JobOption::Mem => {
            size.strip_suffix('M')?
        }
        (OptionValue::Text(value), _) => value,
        (OptionValue::Dropped, FixUpdate::SettingOrClearing(value)) => value,
        _ => return None,
    };
    let name = match edit.option {
        // The better known of its two spellings.
        JobOption::Begin => "StartTime",
        _ => row.update?,
    };
    Some(assignment(name, value))
}
