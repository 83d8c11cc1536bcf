//! What a partition holds against a job.

use alloc::format;
use alloc::string::{String, ToString};

use crate::explain::sentences::{Cause, FixHint, Scene, mistyped};
use crate::explain::words;
use crate::model::config::{Megabytes, MemoryRequest, Partition};
use crate::model::hostlist;
use crate::model::ids::PartitionId;
use crate::model::obstacle::life::PartitionFault as Fault;
use crate::model::option::JobOption;
use crate::view::{RemedyKind, UntriedFix};

pub fn describe(id: PartitionId, fault: &Fault, scene: &Scene) -> Cause {
    let partition = scene.config.partition(id);
    let name = &partition.name;
    let scene = &Scene {
        partition: Some(id),
        ..*scene
    };
    let rule = |clause, option, setting, value: String| {
        Cause::new(clause)
            .at(scene.setting(setting))
            .at(scene.option(option))
            .lever(change(partition, setting, &value))
    };
    let size = |clause, option| {
        Cause::new(clause)
            .at(scene.option(option))
            .at(scene.setting("Nodes"))
    };
    let state = format!("{:?}", partition.state).to_uppercase();
    match fault {
        Fault::TakesNoJobs => rule(
            format!("partition {name} takes no new jobs while it is in state {state}"),
            JobOption::Partition,
            "State",
            "UP".into(),
        ),
        Fault::StartsNoJobs => rule(
            format!("partition {name} starts no jobs while it is in state {state}"),
            JobOption::Partition,
            "State",
            "UP".into(),
        ),
        Fault::NeedsReservation => rule(
            format!("partition {name} takes only jobs that name a reservation"),
            JobOption::Partition,
            "ReqResv",
            "NO".into(),
        ),
        Fault::RootOnly => rule(
            format!("only root may use partition {name}"),
            JobOption::Partition,
            "RootOnly",
            "NO".into(),
        ),
        Fault::NoRoot => rule(
            format!("root may not run jobs in partition {name}"),
            JobOption::Partition,
            "DisableRootJobs",
            "NO".into(),
        ),
        Fault::SubmitHost => wrong_host(partition, scene),
        // Slurm counts the CPUs first, though it is the nodes that are too many.
        Fault::Cpus { .. } if scene.options.min_nodes.is_some_and(|nodes| nodes as usize > partition.nodes.len()) => {
            let asked = scene.options.min_nodes.unwrap_or_default();
            describe(id, &Fault::Nodes { asked, total: partition.nodes.len() as u32 }, scene)
        }
        Fault::Cpus { asked, total } => size(
            format!(
                "it needs {} and partition {name} has {total} in all",
                words::count(*asked, "CPU")
            ),
            JobOption::Ntasks,
        )
        .amounts("CPUs", *asked, *total, *total),
        Fault::CappedCpus {
            asked,
            per_node,
            nodes,
        } => {
            let clause = format!(
                "it needs {asked} CPUs, and partition {name} may use only {per_node} on each of its {}",
                words::count(*nodes, "node")
            );
            rule(clause, JobOption::Ntasks, "MaxCPUsPerNode", "UNLIMITED".into())
        }
        Fault::Nodes { asked: u32::MAX, .. } => size(
            "the first of its partitions bars its user, and Slurm then gives it a node count that no partition has".into(), JobOption::Partition),
        Fault::Nodes { asked, total } if scene.options.min_nodes == Some(*asked) => {
            let clause = format!("-N{asked} asks for {}, and partition {name} has {total}", words::count(*asked, "node"));
            let hint = (scene.options.tasks.is_none() && asked / 2 >= *total).then(|| Cause::new("-N counts nodes, not CPUs; -n asks for tasks"));
            size(clause, JobOption::Nodes).amounts("nodes", *asked, *total, *total).because(hint)
        }
        Fault::Nodes { asked, total } => size(
            format!(
                "it needs {} and partition {name} has {total}",
                words::count(*asked, "node")
            ),
            JobOption::Nodes,
        )
        .amounts("nodes", *asked, *total, *total),
        Fault::NodesOutside(nodes) => size(
            format!(
                "it requires {}, outside partition {name}",
                scene.config.hostlist(nodes)
            ),
            JobOption::Nodelist,
        ),
        Fault::MinNodes { asked, min } => {
            let clause = format!(
                "it asks for {}, and partition {name} runs only jobs of at least {min}",
                words::count(*asked, "node")
            );
            rule(clause, JobOption::Nodes, "MinNodes", asked.to_string())
                .lever(FixHint::option(JobOption::Nodes, min))
        }
        Fault::MaxNodes {
            asked,
            max,
            implied,
        } => {
            let (claim, option) = if *implied {
                (
                    format!(
                        "its {asked} tasks, given without a node count, count as asking for up to {asked} nodes"
                    ),
                    JobOption::Ntasks,
                )
            } else {
                (format!("it asks for up to {asked} nodes"), JobOption::Nodes)
            };
            rule(
                format!("{claim}, and partition {name} allows {max}"),
                option,
                "MaxNodes",
                asked.to_string(),
            )
            .lever(FixHint::option(JobOption::Nodes, format!("1-{max}")))
        }
        Fault::MaxTime { asked, max, can_shorten } => {
            let rest = match can_shorten {
                true => ", so it waits for backfill to find it room for less time (--time-min)",
                false => "",
            };
            let clause = format!(
                "it asks for {}, and partition {name} allows {}{rest}",
                words::limit(*asked),
                words::limit(*max)
            );
            rule(clause, JobOption::Time, "MaxTime", asked.to_string())
                .lever(FixHint::option(JobOption::Time, max))
                .because(mistyped::minutes(asked.or_year(), max.or_year()))
        }
        Fault::TimeRequired => Cause::new(format!(
            "it gives no time limit, which DefaultTime=0 makes compulsory in partition {name}"
        ))
        .at(scene.setting("DefaultTime"))
        .lever(FixHint::option(JobOption::Time, partition.max_time)),
        Fault::OtherAssociation => Cause::new(format!(
            "its user has a separate association for partition {name}, and a job can have only one"
        ))
        .at(scene.option(JobOption::Partition)),
        Fault::MaxMemory { asked, limit } => too_much_memory(partition, *asked, *limit, scene),
    }
}

fn wrong_host(partition: &Partition, scene: &Scene) -> Cause {
    let host = scene.config.submit_host.as_deref().unwrap_or_default();
    let allowed = partition.alloc_nodes.as_deref().unwrap_or_default();
    let hosts = hostlist::compress(allowed.iter().map(String::as_str));
    if hosts.eq_ignore_ascii_case("ALL") {
        let clause = format!(
            "partition {} has AllocNodes=ALL on its own line, which Slurm takes for the name of the only host that may submit",
            partition.name
        );
        let cause = Cause::new(clause).at(scene.setting("AllocNodes"));
        return cause.lever(change(partition, "AllocNodes", "ALL"));
    }
    let clause = format!(
        "it is submitted on {host}, and partition {} takes jobs only from {}",
        partition.name,
        words::brief(&hosts)
    );
    let stated = scene.setting("SubmitHost");
    let default = Cause::new(
        "commands are typed on localhost unless SubmitHost in the playground section names another host",
    );
    let first = allowed.first().map_or("", String::as_str);
    Cause::new(clause)
        .at(scene.setting("AllocNodes"))
        .at(stated)
        .because(stated.is_none().then_some(default))
        .lever(change(partition, "AllocNodes", &format!("{hosts},{host}")))
        .lever(FixHint::Untried(UntriedFix {
            summary: format!("Submit it on {first}"),
            kind: RemedyKind::User,
            lines: [format!("ssh {first}")].into(),
        }))
}

fn too_much_memory(
    partition: &Partition,
    asked: Megabytes,
    limit: MemoryRequest,
    scene: &Scene,
) -> Cause {
    let (setting, allowed, unit) = match limit {
        MemoryRequest::PerNode(allowed) => ("MaxMemPerNode", allowed, "node"),
        MemoryRequest::PerCpu(allowed) => ("MaxMemPerCPU", allowed, "CPU"),
    };
    let source = if scene.options.memory.is_some() {
        "asks for"
    } else {
        "gets by default"
    };
    let clause = format!(
        "it {source} {} on a node, and {setting} allows {} for each {unit}",
        words::memory(asked),
        words::memory(allowed)
    );
    Cause::new(clause)
        .at(scene.setting(setting))
        .at(scene
            .option(JobOption::Mem)
            .or(scene.option(JobOption::MemPerCpu)))
        .lever(FixHint::option(JobOption::Mem, allowed))
        .lever(change(partition, setting, &asked.to_string()))
        .because(
            mistyped::megabytes(asked, allowed)
                .filter(|_| matches!(limit, MemoryRequest::PerNode(_))),
        )
}

fn change(partition: &Partition, setting: &str, value: &str) -> FixHint {
    let name = &partition.name;
    FixHint::Administrator {
        summary: format!("Set {setting} of partition {name} to {value}"),
        command: format!("scontrol update PartitionName={name} {setting}={value}"),
    }
}
