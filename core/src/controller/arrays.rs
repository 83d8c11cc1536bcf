//! Job arrays. One record stands for all the tasks that have not needed one of their own yet.
//!
//! `MaxArraySize` and `max_array_tasks` bound them.

use alloc::collections::BTreeSet;
use alloc::rc::Rc;
use alloc::vec::Vec;

use super::Controller;
use crate::model::command::RecordedJob;
use crate::model::config::JobConfig;
use crate::model::ids::JobId;
use crate::model::job::{ArrayPart, ArrayTasks, DependencyKind, Job, NO_TASK};
use crate::model::obstacle::life::RequestFault;
use crate::model::option::JobOption;

/// How many tasks with an `aftercorr` dependency wait in records of their own.
const CORRESPONDING_TASKS: usize = 10;

/// The most that `MaxArraySize` can be.
const LARGEST_ARRAY: u32 = 4_000_001;

/// `--array`, such as `0-15:4,20%2`.
#[derive(Debug, PartialEq, Eq)]
pub struct ArraySpec {
    pub tasks: BTreeSet<u32>,
    pub throttle: Option<u32>,
}

impl ArraySpec {
    /// For an array that the controller accepted, whatever its limits were then.
    pub fn recall(text: &str) -> Option<Self> {
        Self::read(
            text,
            &JobConfig {
                max_array_size: LARGEST_ARRAY,
                ..JobConfig::default()
            },
        )
        .ok()
    }

    pub fn read(text: &str, config: &JobConfig) -> Result<Self, RequestFault> {
        let size = config.max_array_size;
        let unreadable = || RequestFault::Unreadable {
            option: JobOption::Array,
        };
        let mut tasks = BTreeSet::new();
        for item in text.split(',').filter(|item| !item.is_empty()) {
            let (first, last, step) = read_range(item, size).ok_or_else(unreadable)?;
            if last >= size {
                let tasks = (tasks.len() as u32)
                    .saturating_add((last - first) / step)
                    .saturating_add(1);
                return Err(RequestFault::ArrayIndex {
                    index: last,
                    tasks,
                    size,
                });
            }
            tasks.extend((first..=last).step_by(step as usize));
        }
        if tasks.is_empty() {
            return Err(unreadable());
        }
        let count = tasks.len() as u32;
        if let Some(limit) = config.max_array_tasks.filter(|limit| count > *limit) {
            return Err(RequestFault::ArrayTasks {
                tasks: count,
                limit,
            });
        }
        let throttle = text.split_once('%').and_then(|(_, rest)| {
            let digits = rest
                .split(|character: char| !character.is_ascii_digit())
                .next()?;
            digits.parse().ok().filter(|limit| *limit > 0)
        });
        Ok(Self { tasks, throttle })
    }
}

fn read_range(item: &str, size: u32) -> Option<(u32, u32, u32)> {
    let number = |digits: &str| {
        digits
            .trim_matches(['[', ']'])
            .trim_start()
            .parse::<u32>()
            .ok()
    };
    let item = item.split('%').next()?;
    let Some((first, rest)) = item.split_once('-') else {
        return number(item).map(|task| (task, task, 1));
    };
    let (last, step) = match rest.split_once(':') {
        Some((last, step)) => (last, number(step).filter(|step| (1..size).contains(step))?),
        None => (rest, 1),
    };
    Some((number(first)?, number(last)?, step)).filter(|(first, last, _)| first <= last)
}

impl Controller {
    pub(super) fn make_array(&mut self, id: JobId, spec: ArraySpec) {
        self.jobs.array_mut(id).throttle = spec.throttle;
        let tasks = ArrayTasks::Rest(Rc::new(spec.tasks));
        self.jobs[id].array = Some(ArrayPart { id, tasks });
    }

    /// Gives a task a record of its own, which takes the place of the rest in the list of jobs and
    /// sends them to its end. The last task keeps the array's id.
    pub(super) fn split_task(&mut self, array: JobId, task: u32) -> JobId {
        let mut single = self.jobs[array].clone();
        let part = single.array.replace(ArrayPart {
            id: array,
            tasks: ArrayTasks::One(task),
        });
        if self.jobs[array].weight() > 1 {
            let mut rest = Job {
                array: part,
                ..single.clone()
            };
            rest.while_pending(|pending| pending.planned_nodes = None);
            rest.preemption.preempting_since = None;
            // The set is shared with nothing else once the old record is gone, so it isn't copied.
            self.jobs.remove(array);
            drop_tasks(&mut rest, &[task]);
            let last = rest
                .array_rest()
                .filter(|left| left.len() == 1 && self.config.rules.last_task_stands_alone);
            if let Some(&last) = last.and_then(|left| left.first()) {
                let tasks = ArrayTasks::One(last);
                rest.array = Some(ArrayPart { id: array, tasks });
            }
            self.jobs.insert(rest);
            single.id = self.take_id();
        }
        let recorded = single.imported.recorded.as_deref().unwrap_or_default();
        let body = RecordedJob::find(recorded, Some(task)).and_then(|line| line.body);
        single.spec.body = body.unwrap_or(single.spec.body);
        let id = single.id;
        self.jobs.insert_at_rank(single);
        id
    }

    /// The record of the task that is next to start, or the job itself if it is just one.
    pub(super) fn split_next_task(&mut self, id: JobId) -> JobId {
        let Some(task) = self.jobs[id]
            .array_rest()
            .and_then(|rest| rest.first().copied())
        else {
            return id;
        };
        let single = self.split_task(id, task);
        if single != id {
            self.jobs[id].times.start = None;
        }
        single
    }

    /// Gives tasks with an `aftercorr` dependency records of their own, before a queue is built.
    pub(super) fn split_for_corresponding_dependencies(&mut self) {
        let corresponds = |job: &&Job| {
            let mut terms = job.spec.dependencies.terms.iter();
            job.array_rest().is_some() && terms.any(|term| term.kind == DependencyKind::AfterCorr)
        };
        let arrays: Vec<JobId> = self
            .jobs
            .unvetted()
            .filter(corresponds)
            .map(|job| job.id)
            .collect();
        for array in arrays {
            let others = self.jobs.array_records(array).skip(1);
            let waiting = others.filter(|task| task.is_pending()).count();
            for _ in waiting..CORRESPONDING_TASKS {
                self.split_next_task(array);
            }
        }
    }
}

/// Takes tasks out of the rest of an array.
pub fn drop_tasks(job: &mut Job, tasks: &[u32]) {
    if let Some(ArrayPart {
        tasks: ArrayTasks::Rest(rest),
        ..
    }) = &mut job.array
    {
        let rest = Rc::make_mut(rest);
        for task in tasks {
            rest.remove(task);
        }
        if rest.is_empty() {
            rest.insert(NO_TASK);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<ArraySpec, RequestFault> {
        ArraySpec::read(text, &JobConfig::default())
    }

    #[test]
    fn ranges_steps_and_a_throttle_combine() {
        let spec = ArraySpec {
            tasks: [0, 4, 8, 20].into(),
            throttle: Some(2),
        };
        assert_eq!(read("[0-10:4],20%2"), Ok(spec));
    }

    #[test]
    fn the_largest_index_is_one_below_the_size() {
        assert!(read("1000").is_ok());
        assert_eq!(
            read("1-1001"),
            Err(RequestFault::ArrayIndex {
                index: 1001,
                tasks: 1001,
                size: 1001
            })
        );
    }

    #[test]
    fn malformed_ranges_are_refused() {
        for text in ["3-1", "1-4:0", "a", "1:2", "1-$N", ","] {
            assert_eq!(
                read(text),
                Err(RequestFault::Unreadable {
                    option: JobOption::Array
                }),
                "{text}"
            );
        }
    }
}
