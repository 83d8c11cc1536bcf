//! Options that `sbatch` won't take together, or of which it drops one.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::ClientRefusal;
use crate::model::command::{JobOptions, Spread, When};
use crate::model::config::Config;
use crate::model::option::JobOption;
use crate::syntax::reader::Reader;
use crate::syntax::values::{is_any, items};

const MEMORY: &str = "--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.";

/// Two options and what `sbatch` says of them, in the order in which it looks.
const CLASHES: [(JobOption, JobOption, &str); 5] = [
    (JobOption::Mem, JobOption::MemPerCpu, MEMORY),
    (JobOption::Mem, JobOption::MemPerGpu, MEMORY),
    (JobOption::MemPerCpu, JobOption::MemPerGpu, MEMORY),
    (
        JobOption::Exclusive,
        JobOption::Oversubscribe,
        "--exclusive and --oversubscribe options are mutually exclusive",
    ),
    (
        JobOption::CpusPerTask,
        JobOption::CpusPerGpu,
        "--cpus-per-task, --tres-per-task=cpu:#, and --cpus-per-gpu are mutually exclusive",
    ),
];

pub fn settle(
    reader: &mut Reader,
    config: &Config,
    options: &mut JobOptions,
) -> Result<(), ClientRefusal> {
    take_cpus_from_tres(options);
    let at = |option| options.origins.of(option).unwrap_or_default();
    if let Some((option, text)) = fatal_clash(options) {
        return Err(ClientRefusal::new(
            at(option),
            format!("sbatch: fatal: {text}"),
        ));
    }
    if let Some((option, text)) = contradiction(config, options) {
        return Err(ClientRefusal::sbatch(at(option), &text));
    }
    if options.distribution.nodes == Some(Spread::Arbitrary) {
        reader.not_modelled(
            at(JobOption::Distribution),
            "Laying tasks out as `arbitrary` is not modelled.",
        );
    }
    let overriding = [
        JobOption::NtasksPerCore,
        JobOption::ThreadsPerCore,
        JobOption::CoresPerSocket,
        JobOption::SocketsPerNode,
        JobOption::ExtraNodeInfo,
    ];
    let rival = overriding
        .into_iter()
        .find(|option| options.origins.of(*option).is_some());
    if let Some(rival) = rival.filter(|_| options.hint.is_some()) {
        reader.warn(
            at(JobOption::Hint),
            format!("sbatch ignores this beside `{rival}`."),
        );
        options.hint = None;
    }
    Ok(())
}

fn take_cpus_from_tres(options: &mut JobOptions) {
    let Some(text) = options.gres.tres_per_task.take() else {
        return;
    };
    let mut others = Vec::new();
    for item in items(&text) {
        match item
            .split_once(['=', ':'])
            .map(|(name, count)| (name, count.parse::<u16>()))
        {
            Some((name, Ok(count @ 1..))) if is_any(name, &["cpu"]) => {
                options.cpus_per_task = Some(count.into());
                let span = options
                    .origins
                    .of(JobOption::TresPerTask)
                    .unwrap_or_default();
                options.origins.set(JobOption::CpusPerTask, span);
            }
            _ => others.push(item),
        }
    }
    options.gres.tres_per_task = (!others.is_empty()).then(|| others.join(","));
}

/// The option at fault, and `sbatch`'s words.
fn fatal_clash(options: &JobOptions) -> Option<(JobOption, String)> {
    let given = |option| options.origins.of(option).is_some();
    let gres_names_gpus = options
        .gres
        .gres
        .iter()
        .flat_map(|gres| items(gres))
        .any(|item| item.trim_start_matches("gres/").starts_with("gpu"));
    if gres_names_gpus && given(JobOption::GpusPerNode) {
        return Some((
            JobOption::GpusPerNode,
            "--gpus-per-node and --gres=gpu are mutually exclusive.".into(),
        ));
    }
    let rivals = [
        JobOption::TresPerTask,
        JobOption::GpusPerTask,
        JobOption::GpusPerSocket,
        JobOption::NtasksPerNode,
    ];
    if let Some(rival) = rivals
        .into_iter()
        .find(|rival| given(JobOption::NtasksPerGpu) && given(*rival))
    {
        return Some((
            rival,
            format!("{rival} is mutually exclusive with --ntasks-per-gpu and SLURM_NTASKS_PER_GPU"),
        ));
    }
    if let Some((_, second, text)) = CLASHES.into_iter().find(|(a, b, _)| given(*a) && given(*b)) {
        return Some((second, text.into()));
    }
    let per_task = options.gres.tres_per_task.as_deref().unwrap_or_default();
    if options.gres.one_task_per_sharing && !per_task.contains("shard") && !per_task.contains("mps")
    {
        let text = "--gres-flags=one-task-per-sharing requested, but that shared gres needs to appear in --tres-per-task as well.";
        return Some((JobOption::GresFlags, text.into()));
    }
    let (size, nodes) = options.segment.zip(options.min_nodes)?;
    let text = format!(
        "--segment={size} does not fit the job size ({nodes}): node count must be evenly divisible by segment size"
    );
    (nodes > size && nodes % size != 0).then_some((JobOption::Segment, text))
}

fn contradiction(config: &Config, options: &JobOptions) -> Option<(JobOption, String)> {
    if options.gres.one_task_per_sharing && !config.select.parameters.shares_from_many_devices {
        let text = "In order to use --gres-flags=one-task-per-sharing you must also have SelectTypeParameters=MULTIPLE_SHARING_GRES_PJ in your slurm.conf";
        return Some((JobOption::GresFlags, text.into()));
    }
    match options.distribution.nodes {
        Some(Spread::Arbitrary) if options.min_nodes.is_some() => {
            return Some((
                JobOption::Nodes,
                "--nodes is incompatible with --distribution=arbitrary".into(),
            ));
        }
        Some(Spread::Plane(size)) => {
            let on_other_nodes = options
                .min_nodes
                .unwrap_or(1)
                .saturating_sub(1)
                .saturating_mul(size);
            if on_other_nodes >= options.tasks.unwrap_or(1) {
                return Some((
                    JobOption::Distribution,
                    "Too few processes for the requested {plane,node} distribution".into(),
                ));
            }
        }
        _ => {}
    }
    let backwards = match (options.begin, options.deadline) {
        (Some(When::FromNow(begin)), Some(When::FromNow(deadline))) => deadline < begin,
        (Some(When::At(begin)), Some(When::At(deadline))) => deadline < begin,
        _ => false,
    };
    if backwards {
        return Some((
            JobOption::Deadline,
            "Incompatible begin and deadline time specification".into(),
        ));
    }
    let (tasks, threads) = options.tasks_per_core.zip(options.threads_per_core)?;
    let text = format!(
        "--ntasks-per-core ({tasks}) can not be bigger than --threads-per-core ({threads})"
    );
    (tasks > threads).then_some((JobOption::NtasksPerCore, text))
}
