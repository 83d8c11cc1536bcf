//! Reads a job's GRES options into requests. `sbatch` does this, and then the controller again.

use alloc::string::ToString;
use alloc::vec::Vec;

use super::consistency::{GresReader, JobCounts, narrow, reconcile};
use crate::model::config::{Config, Megabytes};
use crate::model::gres::{GPU, GresKind, GresRequest};
use crate::model::obstacle::gres::{GresRefusal, Quantity};

/// The lists have the form `gpu:a100:2,scratch:5`; an item may start with `gres/`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ResolvedGresOptions<'a> {
    pub per_job: Option<&'a str>,
    pub per_node: Option<&'a str>,
    pub per_socket: Option<&'a str>,
    pub per_task: Option<&'a str>,
    pub cpus_per_gpu: Option<u32>,
    pub memory_per_gpu: Option<Megabytes>,
    pub tasks_per_gpu: Option<u32>,
}

fn gpus(requests: &[GresRequest]) -> u64 {
    let gpus = requests.iter().filter(|request| request.kind.is_gpu());
    gpus.fold(0, |sum, request| sum.saturating_add(request.total))
}

/// `--ntasks-per-gpu` derives the tasks from the GPUs, or else the GPUs from the tasks.
fn tie_tasks_to_gpus(
    config: &Config,
    requests: &mut Vec<GresRequest>,
    each: u32,
    counts: &mut JobCounts,
) -> Result<(), GresRefusal> {
    match (gpus(requests), counts.tasks) {
        (0, None | Some(0)) => {
            let (given, missing) = (Quantity::TasksPerGpu, Quantity::Tasks);
            return Err(GresRefusal::Needs(GPU.into(), given, missing));
        }
        (0, Some(tasks)) if tasks < each => {}
        (0, Some(tasks)) => {
            let request = entry(requests, kind(config, GPU, None)?);
            request.per_job = (tasks / each).into();
            request.total = request.per_job;
        }
        (gpus, _) => counts.tasks = Some(narrow(gpus).saturating_mul(each)),
    }
    for request in requests {
        request.tasks_each = each;
    }
    Ok(())
}

fn entry(requests: &mut Vec<GresRequest>, kind: GresKind) -> &mut GresRequest {
    let known = requests.iter().position(|request| request.kind == kind);
    let at = known.unwrap_or_else(|| {
        requests.push(GresRequest {
            kind,
            ..GresRequest::default()
        });
        requests.len() - 1
    });
    &mut requests[at]
}

fn kind(config: &Config, name: &str, model: Option<&str>) -> Result<GresKind, GresRefusal> {
    if !config.gres_types.iter().any(|known| known == name) {
        return Err(GresRefusal::Unknown(name.to_string()));
    }
    Ok(GresKind {
        name: name.into(),
        model: model.map(Into::into),
    })
}

/// Reads `name[:type][:count]`. Slurm passes over a count of zero, whatever the name.
fn read_item(config: &Config, item: &str) -> Result<Option<(GresKind, u64)>, GresRefusal> {
    let malformed = || GresRefusal::Malformed(item.to_string());
    let text = item.strip_prefix("gres/").unwrap_or(item);
    let (label, count) = match (text.rsplit_once('='), text.rsplit_once(':')) {
        (Some((label, count)), _) => (label, read_count(count).ok_or_else(malformed)?),
        (_, Some((label, last))) => match read_count(last) {
            Some(count) => (label, count),
            None if last.is_empty() || label.contains(':') => return Err(malformed()),
            None => (text, 1),
        },
        _ if text.is_empty() || read_count(text).is_some() => return Ok(None),
        _ => (text, 1),
    };
    if count == 0 {
        return Ok(None);
    }
    let (name, model) = label.split_once(':').unzip();
    Ok(Some((kind(config, name.unwrap_or(label), model)?, count)))
}

/// Digits, then perhaps `K`, `KiB` or `KB` and so on; only the last of these is decimal.
fn read_count(text: &str) -> Option<u64> {
    let suffix = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let number: u64 = text[..text.len() - suffix.len()].parse().ok()?;
    let suffix = suffix.to_ascii_lowercase();
    let Some((letter, rest)) = suffix.split_at_checked(1) else {
        return suffix.is_empty().then_some(number);
    };
    let base: u64 = match rest {
        "" | "ib" => 1024,
        "b" => 1000,
        _ => return None,
    };
    number.checked_mul(base.pow("kmgtp".find(letter)? as u32 + 1))
}
