//! `scontrol update JobId=…`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::scancel::targets;
use super::scontrol::unsupported;
use super::{ClientRefusal, CommandReader, job_options};
use crate::model::command::{JobTarget, JobUpdate, Sharing};
use crate::model::option::JobOption;
use crate::model::span::Span;
use crate::model::time::Duration;
use crate::syntax::reader::{Field, Pair};
use crate::syntax::values::*;
use crate::syntax::when::when;

impl CommandReader<'_, '_> {
    pub(super) fn job_update(
        &mut self,
        span: Span,
        pairs: Vec<Pair>,
    ) -> Result<JobUpdate, ClientRefusal> {
        if pairs.len() == 1 {
            return Err(ClientRefusal::new(span, "No changes specified"));
        }
        let mut update = JobUpdate::default();
        for pair in pairs {
            let field = self.abbreviated("scontrol update job", pair, unsupported)?;
            let Field { name, value, .. } = &field;
            if field.sign.is_some() && *name != "TimeLimit" {
                return Err(ClientRefusal::new(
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
                ClientRefusal::of_value(&field, text, fault.trim_end_matches('.'))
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
    let value = field.value.as_str();
    let origin = match field.name {
        "JobId" => {
            update.jobs = targets(value).map_or_else(|| expected("a job's id", value), Ok)?;
            return Ok(());
        }
        "EndTime" => {
            update.end_time = Some(when(value)?);
            JobOption::Time
        }
        "NumCPUs" => {
            let (least, most) =
                job_options::node_range(value).or_else(|_| expected("a count or range", value))?;
            update.cpus = least.map(|least| (least.max(1), most.filter(|_| value.contains('-'))));
            JobOption::Ntasks
        }
        "OverSubscribe" if !boolean(value)? => {
            update.options.sharing = Sharing::Exclusive;
            JobOption::Exclusive
        }
        name => {
            let Some(option) = JobOption::updated_by(name) else {
                return Ok(());
            };
            set(option, field, update)?;
            option
        }
    };
    update.options.origins.set(origin, field.span);
    Ok(())
}

/// Most fields take the same values as their option does in `sbatch`.
fn set(option: JobOption, field: &Field, update: &mut JobUpdate) -> Parsed<()> {
    let (value, options) = (field.value.as_str(), &mut update.options);
    let mut as_in_sbatch = |value: String| {
        let name = option.name();
        job_options::apply(
            &Field {
                name,
                value,
                ..*field
            },
            options,
        )
    };
    match option {
        JobOption::Time => match time_change(field) {
            Some(change) => update.time_limit_change = Some(change?),
            None => options.time_limit = Some(time_limit(value)?),
        },
        JobOption::TimeMin => options.time_min = Some(time_limit(value)?),
        JobOption::Priority => options.priority = Some(number(value)?),
        JobOption::Requeue => options.requeue = Some(boolean(value)?),
        JobOption::Contiguous => options.contiguous = Some(boolean(value)?),
        JobOption::Oversubscribe => options.sharing = Sharing::Oversubscribe,
        JobOption::Array => options.array_throttle = Some(number(value)?),
        JobOption::Mem | JobOption::MemPerCpu => {
            megabytes(value)?;
            as_in_sbatch(value.into())?;
        }
        JobOption::Gres => as_in_sbatch(value.replace("gres/", "").replace("gres:", ""))?,
        _ => as_in_sbatch(value.into())?,
    }
    Ok(())
}
