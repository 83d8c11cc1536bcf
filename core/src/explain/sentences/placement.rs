//! What a node lacks for a job, and how its cores were chosen.

mod sharing;
mod steps;
#[cfg(test)]
mod tests;

use alloc::format;
use alloc::string::String;

pub use steps::narrate;

use super::boots;
use super::{Cause, FixHint, Scene};
use crate::explain::words::{self, agree, count};
use crate::model::config::{ConsumableUnit, MemoryRequest};
use crate::model::obstacle::placement::{ConstraintFlaw, Hardware, PlacementObstacle};
use crate::model::option::JobOption;
use crate::model::span::Span;

pub fn describe(obstacle: &PlacementObstacle, scene: &Scene) -> Cause {
    use PlacementObstacle::*;
    match obstacle {
        BadConstraint { text, flaw } => bad_constraint(text, flaw, scene),
        OutsidePartition => outside_partition(scene),
        Excluded => excluded(scene),
        Features { constraint } => Cause::new(format!("the node's features don't match {constraint}"))
            .condition(format!("match {constraint}"))
            .at(constraint_at(constraint, scene))
            .at(scene.setting("Features")),
        TooSmall { what, asked, total } => too_small(*what, *asked, *total, scene),
        Completing { is_endless } => boots::completing(*is_endless, scene),
        DueToReboot => Cause::new("the node is due to reboot, and in this release takes no job until then").condition("are not due to reboot"),
        InactiveFeature { feature } => boots::inactive_feature(feature, scene).at(scene.option(JobOption::Constraint)),
        Occupied { clash, jobs } => sharing::describe(*clash, jobs, scene),
        Memory { asked, free, total, jobs } => memory(*asked, *free, *total, scene).jobs(jobs.clone()),
        Cpus { asked, free, total, jobs } => cpus(*asked, *free, *total, scene).jobs(jobs.clone()),
        RestrictedCores { asked, free, total, restricted, jobs } => restricted_cores(cpus(*asked, *free, *total, scene), *restricted, scene).jobs(jobs.clone()),
        Sockets { asked, cores, free, total, jobs } => sockets(*asked, *cores, *free, *total, scene).jobs(jobs.clone()),
        DeviceSocket { socket, jobs } => Cause::new(format!("it needs a core on socket {socket}, near its devices, and none is free there"))
            .condition("have a free core near their devices")
            .jobs(jobs.clone())
            .at(scene.option(JobOption::GresFlags)),
        FarCores { near, total } => Cause::new(format!(
            "select/linear wants every core near the devices that it asks for, and only {near} of {total} are"
        ))
        .condition("have all cores near its devices")
        .at(scene.setting("SelectType")),
        PartitionCpus { asked, used, limit, jobs } => partition_cpus(*asked, *used, *limit, scene).jobs(jobs.clone()),
        TooFewNodes { asked, fitting } => too_few_nodes(*asked, *fitting, scene),
        RequiredNodes { nodes } => Cause::new(format!("its --nodelist ties it to {}", scene.config.hostlist(nodes))).at(scene.option(JobOption::Nodelist)),
        TooManyRequired { required, most } => {
            Cause::new(format!("its node list and feature counts come to {}, and it may have {most}", count(*required, "node")))
                .at(scene.option(JobOption::Nodelist).or(scene.option(JobOption::Constraint)))
                .at(scene.option(JobOption::Nodes))
        }
        SurplusNodes { chosen, most } => {
            Cause::new(format!("spreading it takes {}, and it may have {most}", count(*chosen, "node")))
                .at(scene.option(JobOption::SpreadJob))
                .at(scene.option(JobOption::Nodes))
        }
        FeatureCount { feature, asked } => {
            Cause::new(format!("it needs {} with {feature}, and too few fit", count(*asked, "node"))).at(scene.option(JobOption::Constraint))
        }
        Tasks { asked, placed } => Cause::new(format!("the nodes that Slurm chose take only {placed} of its {}", count(*asked, "task"))).at(cpus_at(scene)),
        WholeNodeCpus { asked, offered, contiguous } => whole_node_cpus(*asked, *offered, *contiguous, scene),
        RoundedMemory { node, asked, free } => {
            let (name, asked, free) = (&scene.config.node(*node).name, words::memory(*asked), words::memory(*free));
            Cause::new(format!("Slurm chose {name}, where its CPUs, once rounded up, come with {asked} of memory and only {free} is free"))
                .at(memory_at(scene))
        }
        CoresRunOut { node, cpus } => {
            let (name, cpus) = (&scene.config.node(*node).name, count(*cpus, "CPU"));
            Cause::new(format!("Slurm chose {name} and then found too few cores there for {cpus}, so it holds the job"))
                .at(scene.option(JobOption::NtasksPerSocket).or(cpus_at(scene)))
        }
    }
}

fn restricted_cores(mut cause: Cause, restricted: u32, scene: &Scene) -> Cause {
    let name = "RestrictedCoresPerGPU";
    let at = scene.setting(name);
    cause.clause += &format!(
        ", as {name} keeps {} for jobs with GPUs",
        count(restricted, "core")
    );
    cause
        .condition("have enough cores that are not kept for GPUs")
        .at(at)
        .lever(FixHint::Setting {
            at,
            name,
            value: "0".into(),
        })
}

fn bad_constraint(text: &str, flaw: &ConstraintFlaw, scene: &Scene) -> Cause {
    let clause = match flaw {
        ConstraintFlaw::UnknownFeature(name) if scene.config.features.is_empty() => {
            format!("it asks for the feature {name}, and no node has any features")
        }
        ConstraintFlaw::UnknownFeature(name) => {
            format!(
                "no node has the feature {name}; there are {}",
                words::list(scene.config.features.keys())
            )
        }
        ConstraintFlaw::Syntax => format!(
            "{text} can't be read: each & or | needs a feature before it, parentheses don't nest, and there may be one pair of brackets"
        ),
        ConstraintFlaw::MisplacedCount => format!(
            "{text} has a misplaced count: it must be a positive number, outside parentheses, and within brackets if there are other features"
        ),
        ConstraintFlaw::BracketCounts => format!(
            "in {text}, features within brackets need a count each if & joins them, and may have none if | does"
        ),
    };
    Cause::new(clause).at(constraint_at(text, scene))
}

fn constraint_at(text: &str, scene: &Scene) -> Option<Span> {
    let preferred = scene
        .options
        .prefer
        .as_ref()
        .is_some_and(|prefer| prefer.replace(',', "&") == text);
    scene.option(if preferred {
        JobOption::Prefer
    } else {
        JobOption::Constraint
    })
}

fn outside_partition(scene: &Scene) -> Cause {
    let partition = scene.partition.map(|id| scene.config.partition(id));
    let name = partition.map_or("its partition".into(), |partition| {
        format!("partition {}", partition.name)
    });
    Cause::new(format!("the node is not in {name}"))
        .condition(format!("are in {name}"))
        .at(scene.option(JobOption::Partition))
        .at(partition.map(|partition| partition.span))
}

/// Slurm also excludes what other parts of the job name, and what a long `--nodelist` leaves out.
fn excluded(scene: &Scene) -> Cause {
    let job = scene.job.and_then(|job| scene.jobs.get(job));
    let parts = job.into_iter().flat_map(|job| job.parts());
    let mut others = parts.filter(|part| Some(*part) != scene.job);
    let named_by_other = others.find(|part| {
        let named = scene
            .jobs
            .get(*part)
            .map(|part| &part.request.required_nodes);
        let named = named.and_then(Option::as_ref).zip(scene.node);
        named.is_some_and(|(named, node)| named.contains(node))
    });
    match (
        &scene.options.exclude,
        named_by_other,
        scene.option(JobOption::Nodelist),
    ) {
        (None, Some(part), _) => Cause::new(format!(
            "part {} of the job names the node in its --nodelist",
            scene.label(part)
        ))
        .condition("are not named by another part"),
        (None, None, Some(list)) => Cause::new("its --nodelist leaves the node out")
            .condition("are named by --nodelist")
            .at(list),
        _ => Cause::new("it excludes the node")
            .condition("remain after --exclude")
            .at(scene.option(JobOption::Exclude)),
    }
}

fn too_small(what: Hardware, asked: u64, total: u64, scene: &Scene) -> Cause {
    let option = |name| {
        scene
            .option(name)
            .or(scene.option(JobOption::ExtraNodeInfo))
    };
    let (noun, place, asked_at, setting) = match what {
        Hardware::Memory => {
            return memory(asked, total, total, scene)
                .condition(format!("have {} of memory", words::memory(asked)));
        }
        Hardware::TmpDisk => {
            let (wanted, has) = (words::memory(asked), words::memory(total));
            return Cause::new(format!(
                "it needs {wanted} of temporary disk, and the node has {has}"
            ))
            .condition(format!("have {wanted} of temporary disk"))
            .amounts("MB", asked, total, total)
            .at(scene.option(JobOption::Tmp))
            .at(scene.setting("TmpDisk"));
        }
        Hardware::Cpus => ("CPU", "", cpus_at(scene), "CPUs"),
        Hardware::Sockets => ("socket", "", option(JobOption::SocketsPerNode), "Sockets"),
        Hardware::CoresPerSocket => (
            "core",
            " on a socket",
            option(JobOption::CoresPerSocket),
            "CoresPerSocket",
        ),
        Hardware::ThreadsPerCore => (
            "thread",
            " on a core",
            option(JobOption::ThreadsPerCore),
            "ThreadsPerCore",
        ),
        Hardware::CpusPerSocket => (
            "CPU",
            " on a socket",
            scene.option(JobOption::NtasksPerSocket),
            "CoresPerSocket",
        ),
        Hardware::Cores => (
            "core",
            ", counting those that it leaves to the system",
            scene.option(JobOption::CoreSpec),
            "CoresPerSocket",
        ),
    };
    let wanted = format!("{}{place}", count(asked, noun));
    let node_line = scene.node.map(|node| scene.config.node(node).shape.span);
    Cause::new(format!("it needs {wanted}, and the node has {total}"))
        .condition(format!("have {wanted}"))
        .amounts(&format!("{noun}s"), asked, total, total)
        .at(asked_at)
        .at(scene.setting(setting).or(node_line))
}

fn memory(asked: u64, free: u64, total: u64, scene: &Scene) -> Cause {
    let [wanted, left, all] = [asked, free, total].map(words::memory);
    let request = scene.job.map(|job| scene.jobs[job].request.memory);
    let kept = scene
        .node
        .map_or(0, |node| scene.config.node(node).shape.system_memory);
    let unstated = request == Some(None) && asked == total;
    let needs = match request {
        _ if unstated => {
            format!("it asks for no memory and there is no default, so it needs all {wanted}")
        }
        Some(Some(MemoryRequest::PerNode(0))) => {
            format!("it asks for all of the node's memory, {wanted}")
        }
        Some(Some(MemoryRequest::PerCpu(each))) if each != asked => format!(
            "it needs {wanted} of memory, at {} a CPU",
            words::memory(each)
        ),
        _ => format!("it needs {wanted} of memory"),
    };
    let has = match () {
        () if asked > total && kept > 0 => format!("the node has {all} for jobs"),
        () if asked > total => format!("the node has {all}"),
        () if free == 0 => format!("none of the node's {all} is free"),
        () => format!("only {left} of {all} is free"),
    };
    let cause = Cause::new(format!("{needs}, and {has}"))
        .condition("have enough free memory")
        .amounts("MB", asked, free, total)
        .at(memory_at(scene))
        .at(scene.setting("RealMemory").filter(|_| asked > total))
        .at(scene.setting("MemSpecLimit").filter(|_| asked > total));
    let enough = if asked > total { total } else { free };
    if enough > 0 {
        cause.lever(FixHint::option(JobOption::Mem, enough))
    } else {
        cause
    }
}

fn memory_at(scene: &Scene) -> Option<Span> {
    let options = [JobOption::Mem, JobOption::MemPerCpu, JobOption::MemPerGpu]
        .into_iter()
        .filter_map(|name| scene.option(name));
    let defaults = ["DefMemPerCPU", "DefMemPerNode", "DefMemPerGPU"]
        .into_iter()
        .filter_map(|name| scene.setting(name));
    options.chain(defaults).next()
}

fn cpus(asked: u32, free: u32, total: u32, scene: &Scene) -> Cause {
    let shape = scene.node.map(|node| &scene.config.node(node).shape);
    let limits = [
        JobOption::ThreadsPerCore,
        JobOption::Hint,
        JobOption::NtasksPerCore,
        JobOption::NtasksPerSocket,
    ]
    .into_iter()
    .filter_map(|name| scene.option(name));
    let kept = ["CoreSpecCount", "CpuSpecList", "MaxCPUsPerSocket"]
        .into_iter()
        .filter_map(|name| scene.setting(name));
    let narrowed = shape.is_some_and(|shape| total < shape.cpus);
    let usable = if narrowed { " that it can use" } else { "" };
    let in_all = scene.job.map_or(0, |job| scene.jobs[job].request.min_cpus);
    let asked = match asked == 1 && free == 0 && in_all <= total {
        true => in_all.max(1),
        false => asked,
    };
    let wanted = match in_all {
        in_all if in_all <= asked => count(asked, "CPU"),
        in_all if asked == 1 => format!("at least 1 of its {in_all} CPUs on a node"),
        in_all => format!("{asked} of its {in_all} CPUs on each node"),
    };
    let has = match free {
        _ if asked > total => format!("the node has {total}{usable}"),
        0 => format!("none of the node's {total}{usable} is free"),
        _ => format!(
            "only {free} of the node's {total}{usable} {} free",
            agree(free, "is", "are")
        ),
    };
    let by_socket = scene.config.select.parameters.unit == ConsumableUnit::Socket && asked <= total;
    let note = if by_socket {
        " on sockets that no job is on"
    } else {
        ""
    };
    let cause = Cause::new(format!("it needs {wanted}, and {has}{note}"))
        .condition("have enough free CPUs")
        .amounts("CPUs", asked, free, total)
        .at(cpus_at(scene));
    limits
        .chain(kept)
        .filter(|_| narrowed)
        .fold(cause, Cause::at)
}

fn cpus_at(scene: &Scene) -> Option<Span> {
    let options = [
        JobOption::NtasksPerNode,
        JobOption::CpusPerTask,
        JobOption::Mincpus,
        JobOption::Ntasks,
    ];
    options.into_iter().find_map(|name| scene.option(name))
}

fn sockets(asked: u32, cores: u32, free: u32, total: u32, scene: &Scene) -> Cause {
    let wanted = format!(
        "{} with {}",
        count(asked, "socket"),
        count(cores, "free core")
    );
    let options = [
        JobOption::SocketsPerNode,
        JobOption::CoresPerSocket,
        JobOption::ExtraNodeInfo,
    ]
    .map(|name| scene.option(name));
    let found = match free {
        0 => "the node has no such socket".into(),
        _ => format!(
            "only {free} of the node's {total} {} that many",
            agree(free, "has", "have")
        ),
    };
    let cause = Cause::new(format!("it needs {wanted}, and {found}"));
    options
        .into_iter()
        .fold(cause, Cause::at)
        .condition(format!("have {wanted}"))
        .amounts("sockets", asked, free, total)
}

fn partition_cpus(asked: u32, used: u32, limit: u32, scene: &Scene) -> Cause {
    let usage = if used > 0 {
        format!(", and they use {used}")
    } else {
        String::new()
    };
    let at = scene.setting("MaxCPUsPerNode");
    Cause::new(format!(
        "it needs {}, but its partition's jobs may have only {limit} on a node{usage}",
        count(asked, "CPU")
    ))
    .condition("have room under MaxCPUsPerNode")
    .amounts("CPUs", asked, limit.saturating_sub(used), limit)
    .at(at)
    .lever(FixHint::Setting {
        at,
        name: "MaxCPUsPerNode",
        value: format!("{}", used.saturating_add(asked)),
    })
}

fn too_few_nodes(asked: u32, fitting: u32, scene: &Scene) -> Cause {
    let found = match fitting {
        0 => "none fits".into(),
        _ => format!("only {fitting} {}", agree(fitting, "fits", "fit")),
    };
    Cause::new(format!("it needs {}, and {found}", count(asked, "node")))
        .at(scene.option(JobOption::Nodes))
}

fn whole_node_cpus(asked: u32, offered: u32, contiguous: bool, scene: &Scene) -> Cause {
    let wanted = count(asked, "CPU");
    if contiguous {
        return Cause::new(format!(
            "no run of consecutive nodes that fit has its nodes and {wanted}"
        ))
        .at(scene.option(JobOption::Contiguous));
    }
    Cause::new(format!(
        "it needs {wanted}, and the nodes that it may take offer {offered}"
    ))
    .at(cpus_at(scene))
}
