//! The job records that a command names, and how `scontrol` reports on them.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::controller::Controller;
use crate::model::arrange::Arrange;
use crate::model::command::{JobTarget, JobUpdate};
use crate::model::hostlist;
use crate::model::ids::{JobId, JobLabel, UserId};
use crate::model::job::{Job, NO_TASK};
use crate::model::reason::SlurmError;
use crate::model::release::Rules;

pub type TargetResult = Result<(), SlurmError>;

/// What a target stands for.
pub enum TargetJobs {
    /// A job, or the parts of a heterogeneous one. They get one answer.
    Whole(Vec<JobId>),
    /// Records of one array, and the tasks that it lacks. Each gets its own answer.
    Tasks {
        array: JobId,
        records: Vec<JobId>,
        missing: Vec<u32>,
    },
}

/// The answers for one target.
pub enum Reply {
    Whole(TargetResult),
    /// Tasks with the same answer stand together.
    Tasks(JobId, Vec<(TargetResult, BTreeSet<u32>)>),
}

impl Reply {
    /// An array's successes are printed only beside failures, and by some commands not at all.
    pub fn lines(self, target: &JobTarget, with_successes: bool, rules: Rules) -> Vec<String> {
        let (array, mut groups) = match self {
            Self::Whole(Ok(())) => return Vec::new(),
            Self::Whole(Err(error)) => {
                return alloc::vec![format!("{error} for job {}", name(target))];
            }
            Self::Tasks(array, groups) => (array, groups),
        };
        let shown = with_successes && groups.len() > 1;
        // Slurm can't name the cancelled rest of an array, and leaves its answer blank.
        let unnamed =
            groups.extract_if(.., |(_, tasks)| tasks.remove(&NO_TASK) && tasks.is_empty());
        let blanks = unnamed.filter(|_| shown).map(|_| "(null): No error".into());
        let blanks: Vec<String> = blanks.collect();
        groups.retain(|(answer, _)| answer.is_err() || shown);
        groups.arrange_by_key(|(_, tasks)| tasks.first().copied());
        let line = |(answer, tasks): (TargetResult, BTreeSet<u32>)| {
            let text = answer.map_or_else(|error| error.to_string(), |()| "No error".into());
            match rules.brackets_array_tasks {
                true => format!("{array}_[{}]: {text}", task_ranges(tasks)),
                false => format!("{array}_{}: {text}", task_ranges(tasks)),
            }
        };
        groups.into_iter().map(line).chain(blanks).collect()
    }
}

fn task_ranges(tasks: impl IntoIterator<Item = u32>) -> String {
    hostlist::ranges(tasks.into_iter().map(|task| task as usize))
}

/// How a command that picks jobs by a filter names one record.
pub fn of_record(job: &Job) -> JobTarget {
    match job.array_rest() {
        Some(rest) => JobTarget::Tasks(job.id, rest.iter().copied().collect()),
        None => JobTarget::Label(job.label()),
    }
}

pub fn name(target: &JobTarget) -> String {
    match target {
        JobTarget::Label(label) => label.to_string(),
        JobTarget::Tasks(array, tasks) => format!("{array}_{}", task_ranges(tasks.iter().copied())),
        JobTarget::Named(name) => name.clone(),
    }
}

/// The array and tasks that a target picks, if it picks any.
pub fn picked_tasks(target: &JobTarget) -> Option<(JobId, &[u32])> {
    match target {
        JobTarget::Label(JobLabel::ArrayTask(array, task)) => {
            Some((*array, core::slice::from_ref(task)))
        }
        JobTarget::Tasks(array, tasks) => Some((*array, tasks)),
        _ => None,
    }
}

impl Controller {
    pub(super) fn may_control(&self, user: UserId, job: &Job) -> bool {
        job.user == user || self.accounting.is_operator(user)
    }

    /// Replaces each job name by the records that have it.
    pub(super) fn resolve_names(&self, targets: &[JobTarget]) -> Vec<JobTarget> {
        let resolve = |target: &JobTarget| match target {
            JobTarget::Named(name) => {
                let named = self
                    .jobs
                    .unfinished()
                    .filter(|job| *job.spec.name == **name);
                named.map(of_record).collect()
            }
            _ => alloc::vec![target.clone()],
        };
        targets.iter().flat_map(resolve).collect()
    }

    /// What `scontrol` itself objects to. It reads the job before it adds to its time limit or
    /// changes its nodes, and does the latter to only one record.
    pub(super) fn look_up_first(
        &self,
        targets: &[JobTarget],
        update: &JobUpdate,
    ) -> Option<String> {
        let resizes = update.options.min_nodes.is_some() || update.options.nodelist.is_some();
        let label = match targets {
            [JobTarget::Label(label)] if resizes || update.time_limit_change.is_some() => *label,
            [_, ..] if resizes => {
                let as_typed = |target: &JobTarget| match target {
                    JobTarget::Tasks(array, tasks) => {
                        format!("{array}_[{}]", task_ranges(tasks.iter().copied()))
                    }
                    _ => name(target),
                };
                let names: Vec<String> = targets.iter().map(as_typed).collect();
                return Some(format!("Invalid job ID {}", names.join(",")));
            }
            _ => return None,
        };
        let (JobLabel::Plain(id) | JobLabel::ArrayTask(id, _) | JobLabel::HetPart(id, _)) = label;
        let records = match self.records(&JobTarget::Label(JobLabel::Plain(id))) {
            Ok(TargetJobs::Whole(records) | TargetJobs::Tasks { records, .. }) => records,
            Err(error) => {
                return Some(format!(
                    "Could not load state information for job {label}: {error}"
                ));
            }
        };
        (resizes && records.len() > 1 && !matches!(label, JobLabel::ArrayTask(..)))
            .then(|| "Job resizing not supported for job arrays".into())
    }

    pub(super) fn records(&self, target: &JobTarget) -> Result<TargetJobs, SlurmError> {
        if let Some((array, tasks)) = picked_tasks(target) {
            let (mut records, mut missing) = (Vec::new(), Vec::new());
            for task in tasks {
                match self
                    .jobs
                    .find_known(JobLabel::ArrayTask(array, *task), self.now)
                {
                    Some(job) if job.id == array && records.contains(&array) => {}
                    Some(job) => records.push(job.id),
                    None => missing.push(*task),
                }
            }
            return Ok(TargetJobs::Tasks {
                array,
                records,
                missing,
            });
        }
        let JobTarget::Label(label) = target else {
            return Err(SlurmError::InvalidJobId);
        };
        let job = self
            .jobs
            .find_known(*label, self.now)
            .ok_or(SlurmError::InvalidJobId)?;
        Ok(if self.jobs.array(job.id).is_some() {
            let mut records: Vec<JobId> = self
                .jobs
                .array_records(job.id)
                .filter(|task| self.jobs.is_known(task, self.now))
                .map(|task| task.id)
                .collect();
            // After the record with the array's id, Slurm takes the newest first.
            records[1..].arrange();
            records[1..].reverse();
            TargetJobs::Tasks {
                array: job.id,
                records,
                missing: Vec::new(),
            }
        } else if matches!(label, JobLabel::Plain(_)) && !job.is_follower() {
            TargetJobs::Whole(job.parts().collect())
        } else {
            TargetJobs::Whole(alloc::vec![job.id])
        })
    }

    /// Does `act` to each record of a target.
    pub(super) fn for_records(
        &mut self,
        target: &JobTarget,
        mut act: impl FnMut(&mut Self, JobId) -> TargetResult,
    ) -> Reply {
        match self.records(target) {
            Err(error) => Reply::Whole(Err(error)),
            Ok(TargetJobs::Whole(ids)) => {
                let answers: Vec<TargetResult> = ids.into_iter().map(|id| act(self, id)).collect();
                Reply::Whole(answers.into_iter().rev().collect())
            }
            Ok(TargetJobs::Tasks {
                array,
                records,
                missing,
            }) => {
                let mut groups = Vec::new();
                if !missing.is_empty() {
                    groups.push((
                        Err(SlurmError::InvalidJobId),
                        missing.into_iter().collect::<BTreeSet<u32>>(),
                    ));
                }
                for id in records {
                    let (answer, job) = (act(self, id), &self.jobs[id]);
                    let tasks = job
                        .array_rest()
                        .into_iter()
                        .flatten()
                        .copied()
                        .chain(job.array_task());
                    match groups.iter_mut().find(|(other, _)| *other == answer) {
                        Some((_, group)) => group.extend(tasks),
                        None => groups.push((answer, tasks.collect())),
                    }
                }
                Reply::Tasks(array, groups)
            }
        }
    }

    /// Gives the tasks that a target picks records of their own, unless it picks all that wait.
    pub(super) fn single_out(&mut self, target: &JobTarget) {
        let Some((array, tasks)) = picked_tasks(target) else {
            return;
        };
        let Some(rest) = self
            .jobs
            .get(array)
            .filter(|job| job.is_pending())
            .and_then(Job::array_rest)
        else {
            return;
        };
        let picked: BTreeSet<u32> = tasks
            .iter()
            .copied()
            .filter(|task| rest.contains(task))
            .collect();
        if picked.len() < rest.len() {
            for task in picked {
                self.split_task(array, task);
            }
        }
    }
}
