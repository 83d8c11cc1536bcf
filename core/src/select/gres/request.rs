//! Reads a job's GRES options into requests. `sbatch` does this, and then the controller again.
//!
//! The rules are "GRES options" in `docs/rules/submission.md`. Acts on `--gres`, `--gpus`,
//! `--gpus-per-node`, `--gpus-per-socket`, `--gpus-per-task`, `--cpus-per-gpu`, `--mem-per-gpu`,
//! `--ntasks-per-gpu` and `GresTypes`.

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

/// Gives `counts` what the options imply, as far as they are read before any refusal.
pub fn resolve(
    config: &Config,
    options: &ResolvedGresOptions,
    counts: &mut JobCounts,
    reader: GresReader,
) -> Result<Vec<GresRequest>, GresRefusal> {
    if config.select.linear && reader == GresReader::Controller && options.needs_cons_tres() {
        return Err(GresRefusal::Unsupported);
    }
    counts.tasks = counts.tasks.or(tasks_on_exact_nodes(options, counts));
    let mut requests = read_requests(config, options, counts)?;
    if let Some(each @ 1..) = options.tasks_per_gpu {
        tie_tasks_to_gpus(config, &mut requests, each, counts)?;
    }
    if let Some(given) = options.given_per_gpu().filter(|_| gpus(&requests) == 0) {
        return Err(GresRefusal::Needs(GPU.into(), given, Quantity::PerJob));
    }
    for request in &mut requests {
        // GPUs of a named type get their CPUs too late to imply any per task.
        if request.kind.model.is_none() {
            options.equip_gpus(request);
        }
        reconcile(request, counts, reader)?;
        options.equip_gpus(request);
    }
    let requests = without_mixtures(requests)?;
    if !requests.is_empty() && config.rules.gres_raises_min_cpus {
        let of_tasks = (counts.tasks.zip(counts.cpus_per_task))
            .filter(|_| config.rules.tasks_raise_min_cpus)
            .map_or(0, |(tasks, each)| tasks.saturating_mul(each));
        let of_gpus = narrow(gpus(&requests)).saturating_mul(options.cpus_per_gpu.unwrap_or(0));
        counts.min_cpus = counts.min_cpus.max(of_tasks).max(of_gpus);
    }
    Ok(requests)
}

impl ResolvedGresOptions<'_> {
    fn needs_cons_tres(&self) -> bool {
        self.per_job.or(self.per_socket).or(self.per_task).is_some()
            || self.given_per_gpu().is_some()
    }

    /// The option to name if the job has no GPUs.
    fn given_per_gpu(&self) -> Option<Quantity> {
        (self.memory_per_gpu.and(Some(Quantity::MemoryPerGpu)))
            .or(self.cpus_per_gpu.and(Some(Quantity::CpusPerGpu)))
    }

    fn equip_gpus(&self, request: &mut GresRequest) {
        if request.kind.is_gpu() {
            request.cpus_each = self.cpus_per_gpu.unwrap_or(0);
            request.memory_each = self.memory_per_gpu.unwrap_or(0);
        }
    }
}

/// The task count for a job that gives none.
fn tasks_on_exact_nodes(options: &ResolvedGresOptions, counts: &JobCounts) -> Option<u32> {
    let nodes = counts
        .min_nodes
        .filter(|_| counts.min_nodes == counts.max_nodes)?;
    let each = match (
        options.tasks_per_gpu,
        counts.cpus_per_task,
        options.per_task,
    ) {
        (Some(each), ..) => each,
        (None, Some(_), _) => counts.tasks_per_node?,
        (None, None, Some(_)) => counts.tasks_per_node.unwrap_or(1),
        (None, None, None) => return None,
    };
    Some(nodes.saturating_mul(each))
}

fn sockets(counts: &JobCounts) -> u32 {
    let of_nodes = counts.min_nodes.zip(counts.sockets_per_node);
    match (of_nodes, counts.tasks.zip(counts.tasks_per_socket)) {
        (Some((nodes, each)), _) => nodes.saturating_mul(each),
        (None, Some((tasks, each @ 1..))) => tasks.div_ceil(each),
        (None, _) => 1,
    }
}

/// One request for each name and type, with its total.
fn read_requests(
    config: &Config,
    options: &ResolvedGresOptions,
    counts: &JobCounts,
) -> Result<Vec<GresRequest>, GresRefusal> {
    type Count = fn(&mut GresRequest) -> &mut u64;
    let lists: [(_, _, Count); 4] = [
        (options.per_job, 1, |request| &mut request.per_job),
        (options.per_node, counts.min_nodes.unwrap_or(1), |request| {
            &mut request.per_node
        }),
        (options.per_socket, sockets(counts), |request| {
            &mut request.per_socket
        }),
        (options.per_task, counts.tasks.unwrap_or(1), |request| {
            &mut request.per_task
        }),
    ];
    let mut requests = Vec::new();
    if options.cpus_per_gpu > Some(0) {
        entry(&mut requests, kind(config, GPU, None)?);
    }
    for (list, times, count_of) in lists {
        for item in list.into_iter().flat_map(|list| list.split(',')) {
            if let Some((kind, count)) = read_item(config, item)? {
                let request = entry(&mut requests, kind);
                *count_of(request) = count;
                request.total = request.total.max(count.saturating_mul(times.into()));
            }
        }
    }
    if options.memory_per_gpu > Some(0) {
        kind(config, GPU, None)?;
    }
    Ok(requests)
}

/// Refuses kinds that don't go together. Beside one with a type, an empty one without is dropped.
fn without_mixtures(mut requests: Vec<GresRequest>) -> Result<Vec<GresRequest>, GresRefusal> {
    let kinds = || requests.iter().map(|request| &request.kind);
    if kinds().any(GresKind::is_gpu) && kinds().any(GresKind::is_share) {
        return Err(GresRefusal::GpusAndShares);
    }
    let typed = kinds().filter(|kind| kind.model.is_some());
    let typed: Vec<_> = typed.map(|kind| kind.name.clone()).collect();
    let lacks_type = |kind: &GresKind| kind.model.is_none() && typed.contains(&kind.name);
    requests.retain(|request| request.total > 0 || !lacks_type(&request.kind));
    match requests.iter().find(|request| lacks_type(&request.kind)) {
        Some(request) => Err(GresRefusal::WithAndWithoutType(request.kind.name.clone())),
        None => Ok(requests),
    }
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
    if suffix.is_empty() {
        return Some(number);
    }
    let suffix = suffix.to_ascii_lowercase();
    let (letter, rest) = suffix.split_at_checked(1)?;
    let base: u64 = match rest {
        "" | "ib" => 1024,
        "b" => 1000,
        _ => return None,
    };
    number.checked_mul(base.pow("kmgtp".find(letter)? as u32 + 1))
}
