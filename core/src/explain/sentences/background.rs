//! The setting behind an obstacle whose numbers would surprise the job's owner.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::{Cause, FixHint, Scene, mistyped};
use crate::explain::words::{self, agree, count};
use crate::model::command::{Limit, Sharing};
use crate::model::config::{ConsumableUnit, NodeShape, OverSubscribe, Partition, PreemptBy};
use crate::model::gres::GresKind;
use crate::model::hostlist;
use crate::model::job::{Job, JobState};
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::choice::ChoiceObstacle;
use crate::model::obstacle::gres::GresObstacle;
use crate::model::obstacle::limit::{LimitObstacle, LimitUsage};
use crate::model::obstacle::placement::{Clash, Hardware, PlacementObstacle};
use crate::model::option::JobOption;
use crate::model::time::Duration;

/// Gives the cause its background, and the changes which that suggests.
pub fn add(obstacle: &Obstacle, cause: Cause, scene: &Scene) -> Cause {
    let holders: Vec<&Job> = cause
        .jobs
        .iter()
        .filter_map(|id| scene.jobs.get(*id))
        .filter(|job| !job.imported.stand_in)
        .collect();
    let found = match obstacle {
        Obstacle::Placement(obstacle) => of_node(obstacle, &holders, scene),
        Obstacle::Gres(obstacle) => of_devices(obstacle, scene),
        Obstacle::Limit(LimitObstacle::Exceeded(gauge)) => of_limit(gauge, &holders, scene),
        Obstacle::Choice(ChoiceObstacle::Switches { .. }) => switch_wait(scene),
        _ => None,
    };
    cause.because(found)
}

fn setting(clause: String, name: &'static str, value: String, scene: &Scene) -> Cause {
    let at = scene.setting(name);
    Cause::new(clause)
        .at(at)
        .lever(FixHint::Setting { at, name, value })
}

fn of_node(obstacle: &PlacementObstacle, holders: &[&Job], scene: &Scene) -> Option<Cause> {
    use PlacementObstacle::{Cpus, Memory, Occupied, TooSmall};
    let shape = &scene.config.node(scene.node?).shape;
    let partition = scene.config.partition(scene.partition?);
    match *obstacle {
        Cpus { asked, total, .. } if asked > total => kept_cpus(shape, total, scene),
        Cpus { .. } => sharing(partition, holders, scene)
            .or_else(|| tiers(partition, holders, scene))
            .or_else(|| whole_cores(holders.first()?, scene)),
        Memory { asked, total, .. }
        | TooSmall {
            what: Hardware::Memory,
            asked,
            total,
        } if asked > total => no_real_memory(shape, asked),
        Memory { .. } => held_memory(shape, holders, scene),
        Occupied {
            clash: Clash::TheirsIsWhole,
            ..
        } => exclusive_partition(scene.config.partition(holders.first()?.partition)),
        Occupied {
            clash: Clash::MineIsWhole,
            ..
        } => exclusive_partition(partition),
        _ => None,
    }
}

/// Why a job cannot use all of an idle node's CPUs.
fn kept_cpus(shape: &NodeShape, usable: u32, scene: &Scene) -> Option<Cause> {
    let kept = shape.system_cores.count_ones(..);
    let name = ["CoreSpecCount", "CpuSpecList"]
        .into_iter()
        .find(|name| shape.origins.of(name).is_some());
    if let Some(name) = name.filter(|_| kept > 0) {
        let cores = count(shape.cores(), "core");
        let clause = format!("{name} keeps {kept} of the node's {cores} for the system");
        return Some(Cause::new(clause).at(shape.origins.of(name)));
    }
    let option = [
        JobOption::ThreadsPerCore,
        JobOption::Hint,
        JobOption::NtasksPerCore,
    ]
    .into_iter()
    .find(|option| scene.option(*option).is_some())
    .filter(|_| usable < shape.cpus && shape.cpus_per_core() > 1)?;
    Some(Cause::new(format!(
        "the node's {} CPUs are threads of {}, and with {option} it cannot use every thread",
        shape.cpus,
        count(shape.cores(), "core")
    )))
}

fn sharing(partition: &Partition, holders: &[&Job], scene: &Scene) -> Option<Cause> {
    let (word, most) = match partition.oversubscribe {
        OverSubscribe::Yes(most @ 2..) => ("YES", most),
        OverSubscribe::Force(most @ 2..) => ("FORCE", most),
        _ => return None,
    };
    let name = &partition.name;
    let rule = format!(
        "OverSubscribe={word}:{most} lets up to {most} jobs of partition {name} share a core"
    );
    if word == "YES" && scene.options.sharing != Sharing::Oversubscribe {
        let clause = format!(
            "{rule}, but only jobs that all ask for it with --oversubscribe, and it does not"
        );
        let cause = setting(clause, "OverSubscribe", format!("FORCE:{most}"), scene);
        return Some(cause.lever(FixHint::Option(JobOption::Oversubscribe, None)));
    }
    let more = format!("{word}:{}", most.saturating_add(1));
    let is_full = scene.holders(|_| true).len() >= most as usize && !holders.is_empty();
    is_full.then(|| {
        Cause::new(format!("{rule}, and no more"))
            .at(partition.origins.of("OverSubscribe"))
            .lever(FixHint::Administrator {
                summary: format!("Set OverSubscribe of partition {name} to {more}"),
                command: format!("scontrol update PartitionName={name} OverSubscribe={more}"),
            })
    })
}

/// Where preemption goes by tier, but this job's is no higher than that of the jobs in its way.
fn tiers(partition: &Partition, holders: &[&Job], scene: &Scene) -> Option<Cause> {
    let tier = |job: &&Job| scene.config.partition(job.partition).priority_tier;
    let lowest = holders.iter().map(tier).min()?;
    let mut partitions = scene.config.partitions.iter();
    let higher = partitions.find(|other| {
        other.priority_tier > lowest && scene.node.is_some_and(|node| other.nodes.contains(node))
    })?;
    let by_tier = scene.config.preemption.by == PreemptBy::PartitionTier;
    (by_tier && partition.priority_tier <= lowest).then(|| {
        Cause::new(format!(
            "it preempts nothing there: that takes a partition of a higher PriorityTier, such as {}, and it is in {}",
            higher.name, partition.name
        ))
        .at(partition.span)
    })
}

/// Where a job on the scene's node holds more CPUs than it asked for, as it got whole cores.
pub fn whole_cores(job: &Job, scene: &Scene) -> Option<Cause> {
    let (allocation, select) = (job.allocation()?, &scene.config.select);
    let shape = &scene.config.node(scene.node?).shape;
    let (threads, asked, held) = (
        shape.cpus_per_core(),
        job.request.min_cpus,
        allocation.cpus(),
    );
    let by_core = select.parameters.unit == ConsumableUnit::Core && !select.linear;
    let is_rounded = asked < held && held <= asked.saturating_mul(threads);
    (by_core && threads > 1 && is_rounded && !is_exclusive(job, scene)).then(|| {
        Cause::new(format!(
            "Slurm gives out whole cores, and each has {threads} threads that count as CPUs: job {} asked for {} and holds {held}",
            job.label(),
            count(asked, "CPU")
        ))
        .at(shape.origins.of("ThreadsPerCore"))
    })
}

fn is_exclusive(job: &Job, scene: &Scene) -> bool {
    let partition = scene.config.partition(job.partition);
    job.request.sharing == Sharing::Exclusive || partition.oversubscribe == OverSubscribe::Exclusive
}

fn no_real_memory(shape: &NodeShape, asked: u64) -> Option<Cause> {
    let (name, at) = ("RealMemory", Some(shape.span));
    let lever = FixHint::Setting {
        at,
        name,
        value: asked.to_string(),
    };
    shape.origins.of(name).is_none().then(|| {
        Cause::new("the node's line gives no RealMemory, so Slurm takes it to have 1 MB")
            .at(at)
            .lever(lever)
    })
}

fn held_memory(shape: &NodeShape, holders: &[&Job], scene: &Scene) -> Option<Cause> {
    let those = |test: fn(&Job) -> bool| -> Vec<_> {
        let holders = holders.iter().filter(|job| test(job));
        holders.map(|job| job.id).collect()
    };
    let suspended = those(|job| job.state() == JobState::Suspended);
    if !suspended.is_empty() {
        let are = agree(suspended.len(), "is", "are");
        let jobs = scene.name_jobs(&suspended);
        return Some(Cause::new(format!(
            "{jobs} {are} suspended, which frees cores but no memory"
        )));
    }
    let takes_all = |job: &Job| job.request.memory.is_none();
    let is_own = scene.job.is_some_and(|job| takes_all(&scene.jobs[job]));
    (is_own || !those(takes_all).is_empty()).then(|| {
        let clause = "with no DefMemPerCPU or DefMemPerNode, a job that gives no --mem takes all of a node's memory";
        let share = shape.memory.saturating_sub(shape.system_memory) / u64::from(shape.cpus.max(1));
        setting(clause.into(), "DefMemPerCPU", share.max(1).to_string(), scene)
    })
}

pub fn exclusive_partition(partition: &Partition) -> Option<Cause> {
    let (name, at) = ("OverSubscribe", partition.origins.of("OverSubscribe"));
    (partition.oversubscribe == OverSubscribe::Exclusive).then(|| {
        Cause::new(format!(
            "partition {} has OverSubscribe=EXCLUSIVE, which gives every job whole nodes, however little it asks for",
            partition.name
        ))
        .at(at)
        .lever(FixHint::Setting { at, name, value: "NO".into() })
    })
}

fn of_devices(obstacle: &GresObstacle, scene: &Scene) -> Option<Cause> {
    match obstacle {
        GresObstacle::Count(shortage) if shortage.total == 0 => other_types(&shortage.kind, scene),
        GresObstacle::Count(shortage) if shortage.asked <= shortage.total => {
            let mut stocks = scene.config.node(scene.node?).gres.iter();
            let share = stocks.find(|stock| stock.is_share() && shortage.kind.is_gpu())?;
            Some(Cause::new(format!(
                "a GPU goes whole to one job; jobs share one only if they all ask for --gres={}",
                share.name
            )))
        }
        GresObstacle::Binding(shortage) | GresObstacle::NearCpus(shortage) => {
            wiring(&shortage.kind, scene)
        }
        _ => None,
    }
}

fn other_types(kind: &GresKind, scene: &Scene) -> Option<Cause> {
    let node = scene.config.node(scene.node?);
    let stock = node.gres.iter().find(|stock| stock.name == kind.name)?;
    let models = words::list(stock.models.iter().map(|(model, _)| model));
    let clause = format!(
        "it names the type {}, and {} has only {models}",
        kind.model.as_ref()?,
        node.name
    );
    (!models.is_empty()).then(|| Cause::new(clause))
}

/// Where the node's devices are tied to sockets.
pub fn wiring(kind: &GresKind, scene: &Scene) -> Option<Cause> {
    let node = scene.config.node(scene.node?);
    let stock = node.gres.iter().find(|stock| stock.name == kind.name)?;
    let groups = || {
        stock
            .groups
            .iter()
            .filter(|group| kind.accepts(group.model.as_deref()))
    };
    let is_near = |socket: &usize| groups().any(|group| group.is_near(*socket));
    let sockets: Vec<usize> = (0..node.shape.sockets as usize).filter(is_near).collect();
    let span = groups().next()?.span;
    if sockets.len() == node.shape.sockets as usize {
        let clause = format!(
            "Cores= in gres.conf ties each {kind} to a socket, and only that socket's cores go with it"
        );
        return groups()
            .all(|group| !group.sockets.is_empty())
            .then(|| Cause::new(clause).at(span));
    }
    let clause = format!(
        "Cores= in gres.conf ties every {kind} of {} to {} {}, so the node's other cores don't count",
        node.name,
        agree(sockets.len(), "socket", "sockets"),
        hostlist::ranges(sockets.into_iter())
    );
    Some(Cause::new(clause).at(span))
}

fn of_limit(gauge: &LimitUsage, holders: &[&Job], scene: &Scene) -> Option<Cause> {
    let minutes = |count: u64| Duration::minutes(count.min(u32::MAX.into()) as i64);
    let slip = match (gauge.limit, gauge.resource.as_deref()) {
        (Limit::MaxWall, _) => mistyped::minutes(minutes(gauge.asked), minutes(gauge.value)),
        (limit, Some("mem")) if !limit.is_of_minutes() => {
            mistyped::megabytes(gauge.asked, gauge.value)
        }
        _ => None,
    };
    if slip.is_some() {
        return slip;
    }
    let job = scene.job.map(|id| &scene.jobs[id]);
    let of_devices = gauge
        .resource
        .as_ref()
        .is_some_and(|name| name.starts_with("gres/"));
    if of_devices && job.is_some_and(|job| job.request.gres.is_empty() && is_exclusive(job, scene))
    {
        let clause = "it asks for none, but it takes whole nodes (--exclusive), and all their GPUs and other GRES count as its own";
        return Some(Cause::new(clause).at(scene.option(JobOption::Exclusive)));
    }
    let partition = scene.partition.filter(|_| gauge.resource.is_none())?;
    let other = holders
        .iter()
        .find(|job| !job.spec.partitions.contains(&partition))?;
    Some(Cause::new(format!(
        "the limit counts jobs in other partitions too, such as job {} in {}",
        other.label(),
        other.partition_names(scene.config)
    )))
}

fn switch_wait(scene: &Scene) -> Option<Cause> {
    let wait = scene.jobs[scene.job?].request.switch_wait;
    let length = words::duration(wait);
    Some(Cause::new(match scene.options.switch_wait {
        Some(offered) if offered > wait => format!(
            "it offers to wait {} for that, but max_switch_wait cuts the wait to {length}",
            words::duration(offered)
        ),
        _ => format!("it waits at most {length} for that"),
    }))
}
