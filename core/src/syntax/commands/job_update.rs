//! `scontrol update JobId=…`.

use alloc::format;

use alloc::vec::Vec;

use super::scancel::targets;
use super::scontrol::unsupported;
use super::{CommandReader, Refusal, job_options};
use crate::model::command::{JobTarget, JobUpdate, Sharing};
use crate::model::span::Span;
use crate::model::time::Duration;
use crate::syntax::reader::{Field, Pair};
use crate::syntax::values::*;
use crate::syntax::when::when;

/// The fields that take the same values as an option of `sbatch`.
pub const AS_OPTIONS: [(&str, &str); 24] = [
    ("Account", "--account"),
    ("CPUsPerTask", "--cpus-per-task"),
    ("Dependency", "--dependency"),
    ("Deadline", "--deadline"),
    ("EligibleTime", "--begin"),
    ("ExcNodeList", "--exclude"),
    ("Features", "--constraint"),
    ("Gres", "--gres"),
    ("Licenses", "--licenses"),
    ("MinCPUsNode", "--mincpus"),
    ("MinMemoryCPU", "--mem-per-cpu"),
    ("MinMemoryNode", "--mem"),
    ("MinTmpDiskNode", "--tmp"),
    ("Name", "--job-name"),
    ("Nice", "--nice"),
    ("NumNodes", "--nodes"),
    ("NumTasks", "--ntasks"),
    ("Partition", "--partition"),
    ("Prefer", "--prefer"),
    ("QOS", "--qos"),
    ("ReqNodeList", "--nodelist"),
    ("ReservationName", "--reservation"),
    ("Switches", "--switches"),
    ("TasksPerNode", "--ntasks-per-node"),
];

impl CommandReader<'_, '_> {
    pub(super) fn job_update(
        &mut self,
        span: Span,
        pairs: Vec<Pair>,
    ) -> Result<JobUpdate, Refusal> {
        if pairs.len() == 1 {
            return Err(Refusal::new(span, "No changes specified"));
        }
        let mut update = JobUpdate::default();
        for pair in pairs {
            let field = self.abbreviated("scontrol update job", pair, unsupported)?;
            let Field { name, value, .. } = &field;
            if field.sign.is_some() && *name != "TimeLimit" {
                return Err(Refusal::new(
                    field.span,
                    format!("scontrol: error: Option {name} does not accept [+|-]= syntax"),
                ));
            }
            apply(&field, &mut update).map_err(|fault| {
                let text = match *name {
                    "JobId" => format!("Invalid job id specified for job {value}"),
                    "TimeLimit" | "TimeMin" | "ArrayTaskThrottle" => {
                        format!("scontrol: error: Invalid {name} value")
                    }
                    _ => format!("scontrol: error: Invalid {name} value: {value}"),
                };
                Refusal::of_value(&field, text, fault.trim_end_matches('.'))
            })?;
        }
        if update.jobs.is_empty() {
            update
                .jobs
                .extend(update.options.name.take().map(JobTarget::Named));
        }
        Ok(update)
    }
}

/// The length of time in `Key+=`, `Key-=`, `Key=+…` or `Key=-…`.
pub fn time_change(field: &Field) -> Option<Parsed<Duration>> {
    let own = field
        .value
        .chars()
        .next()
        .filter(|c| matches!(c, '+' | '-') && field.value != "-1");
    let sign = field.sign.or(own)?;
    let length = minutes(&field.value[usize::from(own.is_some())..]);
    Some(length.map(|length| {
        if sign == '-' {
            Duration::ZERO - length
        } else {
            length
        }
    }))
}

fn apply(field: &Field, update: &mut JobUpdate) -> Parsed<()> {
    let (value, options) = (field.value.as_str(), &mut update.options);
    if let Some((_, name)) = AS_OPTIONS.into_iter().find(|(name, _)| *name == field.name) {
        if field.name.starts_with("MinMemory") {
            megabytes(value)?;
        }
        let value = if name == "--gres" {
            value.replace("gres/", "").replace("gres:", "")
        } else {
            value.into()
        };
        return job_options::apply(
            &Field {
                name,
                value,
                ..*field
            },
            options,
        );
    }
    let option = match field.name {
        "JobId" => {
            return targets(value)
                .map(|jobs| update.jobs = jobs)
                .map_or_else(|| expected("a job's id", value), Ok);
        }
        "TimeLimit" => {
            match time_change(field) {
                Some(change) => update.time_limit_change = Some(change?),
                None => options.time_limit = Some(time_limit(value)?),
            }
            "--time"
        }
        "TimeMin" => time_limit(value)
            .map(|limit| options.time_min = Some(limit))
            .and(Ok("--time-min"))?,
        "EndTime" => when(value)
            .map(|end| update.end_time = Some(end))
            .and(Ok("--time"))?,
        "Priority" => number(value)
            .map(|priority| options.priority = Some(priority))
            .and(Ok("--priority"))?,
        "Requeue" => boolean(value)
            .map(|on| options.requeue = Some(on))
            .and(Ok("--requeue"))?,
        "Contiguous" => boolean(value)
            .map(|on| update.contiguous = Some(on))
            .and(Ok("--contiguous"))?,
        "ArrayTaskThrottle" => number(value)
            .map(|most| update.array_throttle = Some(most))
            .and(Ok("--array"))?,
        "NumCPUs" => {
            let (least, most) =
                job_options::node_range(value).or_else(|_| expected("a count or range", value))?;
            update.cpus = least.map(|least| (least.max(1), most.filter(|_| value.contains('-'))));
            "--ntasks"
        }
        "OverSubscribe" if boolean(value)? => {
            options.sharing = Sharing::Oversubscribe;
            "--oversubscribe"
        }
        "OverSubscribe" => {
            options.sharing = Sharing::Exclusive;
            "--exclusive"
        }
        _ => return Ok(()),
    };
    options.origins.set(option, field.span);
    Ok(())
}
