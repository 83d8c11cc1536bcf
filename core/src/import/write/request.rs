//! The `sbatch` options that would give a job the record that it has.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::import::evidence::{Record, megabytes};
use crate::model::config::{Config, MemoryRequest, Partition};
use crate::model::option::{JobOption, OptionImport};
use crate::syntax::commands::words::quote;
use crate::syntax::values::{choice, is_any, items};

#[derive(Default)]
pub struct SbatchOptions(pub String);

impl SbatchOptions {
    pub fn add(&mut self, option: JobOption, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.0 += &format!(" {option}={}", quote(&value.to_string()));
        }
    }

    pub fn flag(&mut self, option: JobOption) {
        self.0 += &format!(" {option}");
    }
}

/// The least nodes, and the most if the record has a range.
pub fn node_range(job: &Record) -> (u64, Option<u64>) {
    let mut ends = job
        .text("NumNodes")
        .split('-')
        .map(|end| end.parse::<u32>().ok().map(u64::from));
    (ends.next().flatten().unwrap_or(1), ends.next().flatten())
}

/// `partition` is the first of the job's. Defaults that it would supply anyway are left out.
pub fn options(job: &Record, config: &Config, partition: &Partition, waits: bool) -> SbatchOptions {
    let mut options = SbatchOptions::default();
    shape(job, waits, &mut options);
    devices(job, config, partition, &mut options);
    let exclusive = match (job.get("Exclusive"), job.any(&["OverSubscribe", "Shared"])) {
        // Before it had a field of its own, `NO` meant that the job shares nothing.
        (Some("NODE"), _) | (None, Some("NO" | "0")) => Some(None),
        (Some(kind @ ("USER" | "TOPO")), _) | (None, Some(kind @ ("USER" | "TOPO"))) => {
            Some(Some(kind))
        }
        _ => None,
    };
    let imported = || {
        JobOption::all()
            .filter_map(|option| Some((option, option.row().shown?.0, option.row().import?)))
    };
    for (option, key, import) in imported() {
        if matches!(import, OptionImport::FlagIf(value) if is_any(job.text(key), &[value]))
            && (exclusive.is_none() || option != JobOption::Oversubscribe)
        {
            options.flag(option);
        }
    }
    let bindings = [("Yes", "enforce-binding"), ("No", "disable-binding")];
    options.add(
        JobOption::GresFlags,
        choice(job.text("GresEnforceBind"), &bindings).ok(),
    );
    match exclusive {
        Some(None) => options.flag(JobOption::Exclusive),
        kind => options.add(
            JobOption::Exclusive,
            kind.flatten().map(str::to_ascii_lowercase),
        ),
    }
    for (option, key, import) in imported() {
        if let OptionImport::ValueUnless(nothing) = import {
            // The start of a name is better than none, and decides nothing.
            let value = match option {
                JobOption::JobName => job.get(key),
                _ => job.whole(key),
            };
            options.add(option, value.filter(|value| *value != nothing));
        }
    }
    options.add(
        JobOption::Tmp,
        job.get("MinTmpDiskNode")
            .and_then(megabytes)
            .filter(|size| *size > 0),
    );
    options
}

fn shape(job: &Record, waits: bool, options: &mut SbatchOptions) {
    let part = |key, alone, index| {
        let packed = job
            .text(key)
            .split(':')
            .nth(index)
            .and_then(|count| count.parse::<u64>().ok());
        packed.or(job.number(alone)).filter(|count| *count > 0)
    };
    let per_node = part("NtasksPerN:B:S:C", "Tasks/Node", 0);
    let per_task = job.number("CPUs/Task").unwrap_or(1).max(1);
    let (shown, most) = node_range(job);
    // While a job waits, the first number is only Slurm's estimate.
    let least = job
        .resource("ReqTRES", "node")
        .or(job.resource("TRES", "node"))
        .unwrap_or(shown)
        .clamp(1, most.unwrap_or(shown).max(1));
    let from_cpus = job
        .number("NumCPUs")
        .or(job.resource("ReqTRES", "cpu"))
        .map(|cpus| cpus / per_task);
    let tasks = job.number("NumTasks").or(from_cpus).unwrap_or(shown).max(1);
    let nodes = match most {
        _ if job.get("MinCPUsNode").is_none() => Some(shown.to_string()),
        None if !waits && least == shown => Some(shown.to_string()),
        Some(most) if least == most => Some(most.to_string()),
        // A task count alone sets that many nodes as the most.
        Some(most) if most != tasks => Some(format!("{least}-{most}")),
        _ => None,
    };
    let implied = if nodes.is_some() {
        least.saturating_mul(per_node.unwrap_or(1))
    } else {
        per_node.unwrap_or(1)
    };
    // Devices for each task count only beside a count of tasks.
    let needed = per_node.is_none() && !gres_items(job, "TresPerTask").is_empty();
    let states_tasks = needed || tasks != implied || (nodes.is_none() && most.is_some());
    if job
        .number("NumTasks")
        .zip(job.number("NumCPUs"))
        .is_some_and(|(tasks, cpus)| tasks > cpus)
    {
        options.flag(JobOption::Overcommit);
    }
    options.add(JobOption::Nodes, nodes);
    options.add(
        JobOption::Ntasks,
        Some(tasks)
            .filter(|_| states_tasks && job.number("NtasksPerTRES").is_none_or(|count| count == 0)),
    );
    let states_cpus =
        job.get("CpusPerTres").is_none() || job.resource("TresPerTask", "cpu").is_some();
    let worth_saying = per_task > 1 || job.resource("TresPerTask", "cpu").is_some();
    options.add(
        JobOption::CpusPerTask,
        Some(per_task).filter(|_| states_cpus && worth_saying),
    );
    options.add(JobOption::NtasksPerNode, per_node);
    options.add(
        JobOption::NtasksPerSocket,
        part("NtasksPerN:B:S:C", "Tasks/Socket", 2),
    );
    options.add(
        JobOption::NtasksPerCore,
        part("NtasksPerN:B:S:C", "Tasks/Core", 3),
    );
    options.add(
        JobOption::CoresPerSocket,
        part("ReqB:S:C:T", "Cores/Socket", 2),
    );
    options.add(
        JobOption::ThreadsPerCore,
        part("ReqB:S:C:T", "Threads/Core", 3),
    );
    let on_each_node = per_task.saturating_mul(per_node.unwrap_or(1));
    options.add(
        JobOption::Mincpus,
        job.number("MinCPUsNode")
            .filter(|cpus| *cpus > on_each_node && states_cpus),
    );
}

/// The items of a field such as `TresPerNode=gres/gpu:a100:2`, in the form that `--gres` takes.
pub fn gres_items(job: &Record, key: &str) -> Vec<String> {
    let plain = |item: &str| {
        item.trim_start_matches("gres/")
            .trim_start_matches("gres:")
            .replace('=', ":")
    };
    items(job.whole(key).unwrap_or_default())
        .filter(|item| !item.starts_with("cpu"))
        .map(plain)
        .collect()
}

fn devices(job: &Record, config: &Config, partition: &Partition, options: &mut SbatchOptions) {
    let joined = |items: Vec<String>| (!items.is_empty()).then(|| items.join(","));
    let gpus = |key| {
        joined(
            gres_items(job, key)
                .iter()
                .filter_map(|item| Some(item.strip_prefix("gpu:")?.into()))
                .collect(),
        )
    };
    let per_gpu = |key| job.text(key).rsplit([':', '=']).next()?.parse::<u64>().ok();
    options.add(
        JobOption::Gres,
        joined(gres_items(job, "TresPerNode")).or(joined(gres_items(job, "Gres"))),
    );
    options.add(JobOption::GpusPerSocket, gpus("TresPerSocket"));
    options.add(JobOption::GpusPerTask, gpus("TresPerTask"));
    let detailed = ["TresPerNode", "Gres", "TresPerSocket", "TresPerTask"]
        .iter()
        .any(|key| job.text(key).contains("gpu"));
    let counted = job
        .resource("ReqTRES", "gres/gpu")
        .filter(|_| !detailed)
        .map(|count| count.to_string());
    options.add(JobOption::Gpus, gpus("TresPerJob").or(counted));
    let others = gres_items(job, "TresPerTask")
        .into_iter()
        .filter(|item| !item.starts_with("gpu"));
    options.add(
        JobOption::TresPerTask,
        joined(others.map(|item| format!("gres/{item}")).collect()),
    );

    let (own, general) = (partition.defaults, config.select.defaults);
    let cpus = per_gpu("CpusPerTres")
        .filter(|count| Some(*count) != own.cpus_per_gpu.or(general.cpus_per_gpu).map(u64::from));
    options.add(
        JobOption::CpusPerGpu,
        cpus.filter(|_| job.resource("TresPerTask", "cpu").is_none()),
    );
    if let Some(size) = per_gpu("MemPerTres") {
        return options.add(
            JobOption::MemPerGpu,
            Some(size).filter(|size| Some(*size) != own.memory_per_gpu.or(general.memory_per_gpu)),
        );
    }
    let size = |key| job.get(key).and_then(megabytes);
    let memory = size("MinMemoryCPU")
        .map(MemoryRequest::PerCpu)
        .or(size("MinMemoryNode").map(MemoryRequest::PerNode));
    match memory.filter(|memory| {
        *memory
            != own
                .memory
                .or(general.memory)
                .unwrap_or(MemoryRequest::PerNode(0))
    }) {
        Some(MemoryRequest::PerCpu(size)) => options.add(JobOption::MemPerCpu, Some(size)),
        Some(MemoryRequest::PerNode(size)) => options.add(JobOption::Mem, Some(size)),
        None => {}
    }
}
