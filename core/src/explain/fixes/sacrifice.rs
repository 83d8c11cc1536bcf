//! What a fix asks the job's owner to give up, where that is much.

use alloc::format;
use alloc::string::String;

use super::baseline::Baseline;
use super::candidate::{Change, FixCandidate};
use crate::explain::words;
use crate::model::command::OptionValue;
use crate::model::config::MemoryRequest;
use crate::model::job::Job;
use crate::model::option::JobOption;
use crate::model::time::Duration;

/// A job that is left with less than one part in so many is hardly the same job.
const LEAST_SHARE: u64 = 5;
/// What a job that gives no time or memory of its own is taken to need.
const USUAL_TIME: Duration = Duration::minutes(60);
const USUAL_MEGABYTES: u64 = 2000;

/// A warning, if the idea costs that much. `job` is the job with the idea carried out.
pub fn warning(idea: &FixCandidate, job: &Job, ground: &Baseline) -> Option<String> {
    let Change::Options(edits, _) = &idea.change else {
        return None;
    };
    let mut dropped = edits
        .iter()
        .filter(|edit| matches!(edit.value, OptionValue::Dropped));
    let loss = dropped.find_map(|edit| match edit.option {
        JobOption::Dependency if !ground.is_closed => {
            Some("But it then runs without waiting for the jobs that it depends on.")
        }
        option if option == JobOption::Gres || JobOption::GPUS.contains(&option) => {
            Some("But it then gets none of those devices.")
        }
        JobOption::Licenses => Some("But it then gets no licence."),
        _ => None,
    });
    let count = idea
        .dial
        .as_ref()
        .filter(|dial| dial.is_count() && dial.value * LEAST_SHARE < dial.asked);
    let count = count.map(|dial| format!("But that is {} in place of {}.", dial.value, dial.asked));
    time(job, ground)
        .or_else(|| memory(idea, job, ground))
        .or(loss.map(String::from))
        .or(count)
}

fn time(job: &Job, ground: &Baseline) -> Option<String> {
    let (old, new) = (
        ground.request.time_limit.or_year(),
        job.spec.time_limit?.finite()?,
    );
    let is_stated = ground.request.parts[0].time_limit.is_some();
    let wanted = if is_stated { old } else { old.min(USUAL_TIME) };
    match job.spec.body.run_time {
        _ if new >= old => None,
        Some(needed) => (new < needed).then(|| {
            format!(
                "But it needs {} to finish, so it would run out of time.",
                words::duration(needed)
            )
        }),
        None => (new.0.saturating_mul(LEAST_SHARE as i64) < wanted.0)
            .then(|| format!("But it must then finish within {}.", words::duration(new))),
    }
}

fn memory(idea: &FixCandidate, job: &Job, ground: &Baseline) -> Option<String> {
    if !idea.touches(JobOption::Mem) {
        return None;
    }
    let cpus = u64::from(job.request.min_cpus / job.request.min_nodes.max(1));
    let on_a_node = |memory| match memory {
        MemoryRequest::PerCpu(size) => size.saturating_mul(cpus),
        MemoryRequest::PerNode(size) => size,
    };
    let part = job.parts().position(|part| part == job.id)?;
    let old = ground
        .request
        .parts
        .get(part)?
        .memory
        .map(on_a_node)
        .filter(|size| *size > 0);
    let new = job.request.memory.map(on_a_node).filter(|size| *size > 0)?;
    (new.saturating_mul(LEAST_SHARE) < old.unwrap_or(USUAL_MEGABYTES)).then(|| {
        format!(
            "But it must then make do with {} of memory on a node.",
            words::memory(new)
        )
    })
}
