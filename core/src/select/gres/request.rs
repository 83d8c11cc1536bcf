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

pub fn resolve(
    config: &Config,
    options: &ResolvedGresOptions,
    counts: &mut JobCounts,
    reader: GresReader,
) -> Result<Vec<GresRequest>, GresRefusal> {
    let beyond_nodes = options.per_job.or(options.per_socket).or(options.per_task);
    let per_gpu = options.cpus_per_gpu.is_some() || options.memory_per_gpu.is_some();
    if reader == GresReader::Controller
        && config.select.linear
        && (beyond_nodes.is_some() || per_gpu)
    {
        return Err(GresRefusal::Unsupported);
    }
    infer_tasks(options, counts);
    let mut requests = read_options(config, options, counts)?;
    let wants_gpus = |request: &GresRequest| request.kind.is_gpu() && request.total > 0;
    if per_gpu && !requests.iter().any(wants_gpus) {
        let given = match options.memory_per_gpu {
            Some(_) => Quantity::MemoryPerGpu,
            None => Quantity::CpusPerGpu,
        };
        return Err(GresRefusal::Needs(GPU.into(), given, Quantity::PerJob));
    }
    if requests.is_empty() {
        return Ok(requests);
    }
    for request in &mut requests {
        reconcile(request, counts, reader)?;
    }
    if requests.iter().any(|request| request.kind.is_gpu())
        && requests.iter().any(|request| request.kind.is_share())
    {
        return Err(GresRefusal::GpusAndShares);
    }
    let for_gpus = gpus(&requests).saturating_mul(options.cpus_per_gpu.unwrap_or(0).into());
    let for_tasks = (counts.tasks.unwrap_or(0)).saturating_mul(counts.cpus_per_task.unwrap_or(0));
    if config.rules.gres_raises_min_cpus {
        counts.min_cpus = counts.min_cpus.max(narrow(for_gpus)).max(for_tasks);
    }
    fold_untyped(&mut requests)?;
    Ok(requests)
}

fn gpus(requests: &[GresRequest]) -> u64 {
    let gpus = requests.iter().filter(|request| request.kind.is_gpu());
    gpus.fold(0, |sum, request| sum.saturating_add(request.total))
}

/// Options that count by tasks need a task count, which an exact node count can supply.
fn infer_tasks(options: &ResolvedGresOptions, counts: &mut JobCounts) {
    let by_tasks = options.per_task.is_some()
        || options.tasks_per_gpu.is_some()
        || counts.cpus_per_task.is_some();
    let nodes = counts
        .min_nodes
        .filter(|_| counts.min_nodes == counts.max_nodes);
    if let Some(nodes) = nodes.filter(|_| by_tasks && counts.tasks.is_none()) {
        let one_each = counts.cpus_per_task.is_none().then_some(1);
        let each = options.tasks_per_gpu.or(counts.tasks_per_node).or(one_each);
        counts.tasks = each.map(|each| each.saturating_mul(nodes));
    }
}

fn read_options(
    config: &Config,
    options: &ResolvedGresOptions,
    counts: &mut JobCounts,
) -> Result<Vec<GresRequest>, GresRefusal> {
    let nodes = u64::from(counts.min_nodes.unwrap_or(1));
    let by_tasks = counts.tasks.zip(counts.tasks_per_socket.filter(|&n| n > 0));
    let sockets = match (counts.min_nodes.and(counts.sockets_per_node), by_tasks) {
        (None, Some((tasks, each))) => tasks.div_ceil(each).into(),
        _ => nodes * u64::from(counts.sockets_per_node.unwrap_or(1)),
    };
    let tasks = u64::from(counts.tasks.unwrap_or(1));
    type Field = fn(&mut GresRequest) -> &mut u64;
    let lists: [(_, u64, Field); 4] = [
        (options.per_job, 1, |request| &mut request.per_job),
        (options.per_node, nodes, |request| &mut request.per_node),
        (options.per_socket, sockets, |request| {
            &mut request.per_socket
        }),
        (options.per_task, tasks, |request| &mut request.per_task),
    ];

    let mut requests = Vec::new();
    if let Some(cpus) = options.cpus_per_gpu.filter(|&cpus| cpus > 0) {
        entry(&mut requests, kind(config, GPU, None)?).cpus_each = cpus;
    }
    for (list, times, field) in lists {
        for item in list.iter().flat_map(|list| list.split(',')) {
            if let Some((kind, count)) = read_item(config, item)? {
                let request = entry(&mut requests, kind);
                *field(request) = count;
                request.total = request.total.max(count.saturating_mul(times));
            }
        }
    }
    if let Some(memory) = options.memory_per_gpu.filter(|&memory| memory > 0) {
        entry(&mut requests, kind(config, GPU, None)?).memory_each = memory;
    }
    if let Some(each) = options.tasks_per_gpu.filter(|&each| each > 0) {
        tie_tasks_to_gpus(config, &mut requests, each, counts)?;
    }
    Ok(requests)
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

/// `--cpus-per-gpu` and `--mem-per-gpu` name no type, so they pass to the types that were asked for.
fn fold_untyped(requests: &mut Vec<GresRequest>) -> Result<(), GresRefusal> {
    let is_typed = |other: &GresRequest, request: &GresRequest| {
        other.kind.name == request.kind.name && other.kind.model.is_some()
    };
    while let Some(at) = requests.iter().position(|request| {
        request.kind.model.is_none() && requests.iter().any(|other| is_typed(other, request))
    }) {
        let untyped = requests.remove(at);
        if untyped.total > 0 {
            return Err(GresRefusal::WithAndWithoutType(untyped.kind.name));
        }
        for request in requests.iter_mut().filter(|r| is_typed(r, &untyped)) {
            request.cpus_each = untyped.cpus_each;
            request.memory_each = untyped.memory_each;
        }
    }
    Ok(())
}
