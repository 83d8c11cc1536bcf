//! A job's options as text, and edits to them.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::controller::Controller;
use crate::model::command::{Action, Command, GivenOption, JobBody, JobOptions, OptionValue, When};
use crate::model::ids::JobLabel;
use crate::model::job::Job;
use crate::model::option::{FixUpdate, JobOption};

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

    /// An edit to every part is taken for one to any of them.
    pub fn are_same(edits: &[Self], others: &[Self]) -> bool {
        let is_same = |(one, other): (&Self, &Self)| {
            (one.option, &one.value) == (other.option, &other.value)
                && one
                    .part
                    .zip(other.part)
                    .is_none_or(|(one, other)| one == other)
        };
        edits.len() == others.len() && edits.iter().zip(others).all(is_same)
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

pub fn resizes(edits: &[OptionEdit]) -> bool {
    edits
        .iter()
        .all(|edit| edit.option.row().fix_update == Some(FixUpdate::Resizing))
}

/// A job's options, with `given` as it would read had the job been submitted as it now is.
fn updated(job: &Job) -> JobOptions {
    let mut options = JobOptions::clone(&job.spec.options);
    let present = JobOptions {
        time_limit: job.spec.time_limit,
        begin: job.times.eligible.map(When::At),
        deadline: job.spec.deadline.map(When::At),
        ..options.clone()
    };
    let of_script = job.spec.script_runs.iter().flat_map(|run| &run.changes);
    let is_from_update = |span: &Span| {
        present.given.iter().all(|given| given.span != *span)
            && of_script.clone().all(|change| change.span != Some(*span))
    };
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
            line: job.spec.span.line,
            user: controller.users[job.user.index()].name.clone(),
            parts: job
                .parts()
                .filter_map(|part| controller.jobs.get(part))
                .map(updated)
                .collect(),
            body: job.spec.body,
            time_limit: job
                .spec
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
}

/// The edit as a field of `scontrol update`, if it can be one on its own.
pub fn field(edit: &OptionEdit) -> Option<String> {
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
