//! Defaults and limits under which an ordinary job is refused, or never starts.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::faults::{Faults, code};
use super::site::Site;
use crate::explain::words;
use crate::model::config::MemoryRequest::{self, PerCpu, PerNode};
use crate::model::config::{Config, NodeShape, OverSubscribe, Partition, PartitionState};
use crate::model::sets::NodeSet;
use crate::model::span::Span;
use crate::view::Grade;

/// A default or maximum of memory, as it applies to a partition.
#[derive(Clone, Copy)]
struct MemorySetting {
    stem: &'static str,
    size: MemoryRequest,
    span: Span,
}

impl MemorySetting {
    fn of(
        config: &Config,
        partition: &Partition,
        stem: &'static str,
        [own, general]: [Option<MemoryRequest>; 2],
    ) -> Option<Self> {
        let origins = if own.is_some() {
            &partition.origins
        } else {
            &config.origins
        };
        let mut setting = Self {
            stem,
            size: own.or(general)?,
            span: partition.span,
        };
        setting.span = origins.of(&setting.name()).unwrap_or(partition.span);
        Some(setting)
    }

    fn name(self) -> String {
        match self.size {
            PerCpu(_) => format!("{}PerCPU", self.stem),
            PerNode(_) => format!("{}PerNode", self.stem),
        }
    }

    fn megabytes(self) -> u64 {
        let (PerCpu(size) | PerNode(size)) = self.size;
        size
    }

    fn code(self) -> String {
        format!("`{}={}`", self.name(), self.megabytes())
    }
}

/// Findings that differ only in their partition, by grade, place, cause, outcome and fix.
type ByPartition<'a> = BTreeMap<(Grade, Span, String, &'static str, &'static str), Vec<&'a str>>;

pub fn check(site: &Site, faults: &mut Faults) {
    let config = site.config;
    // With `FastSchedule=0`, a node is what its daemon finds.
    if site.general.number("FastSchedule") == Some(0) {
        return;
    }
    real_memory(config, faults);
    // A site's own code may fill in what a job leaves out.
    let has_filter = ["JobSubmitPlugins", "CliFilterPlugins"]
        .iter()
        .any(|name| config.origins.of(name).is_some());
    let grave = if has_filter {
        Grade::NotAsMeant
    } else {
        Grade::DrainsOrRefuses
    };
    let mut found = ByPartition::new();
    for partition in config
        .partitions
        .iter()
        .filter(|one| one.state == PartitionState::Up)
    {
        if !partition.nodes.is_empty() {
            sizes(partition, faults);
            if let Some(key) = memory(config, partition, grave) {
                found.entry(key).or_default().push(&partition.name);
            }
        } else if config.origins.of("MaxNodeCount").is_none()
            && !(faults.0.iter()).any(|fault| Some(fault.span) == partition.origins.of("Nodes"))
        {
            let is_default = config
                .default_partition
                .is_some_and(|id| config.partition(id).name == partition.name);
            let grade = if is_default {
                Grade::DrainsOrRefuses
            } else {
                Grade::NotAsMeant
            };
            let message = format!(
                "The partition {} has no nodes, so its jobs never start.",
                code(&partition.name)
            );
            faults
                .add(grade, partition.span, message)
                .fix("List its nodes in `Nodes`.");
        }
    }
    for ((grade, span, cause, outcome, fix), partitions) in found {
        let names = words::list(partitions.iter().map(|name| code(name)));
        let message = format!("{cause}. In {names}, a job that names no memory {outcome}.");
        faults.add(grade, span, message).fix(fix);
    }
}

pub fn in_partitions(config: &Config) -> NodeSet {
    let mut nodes = NodeSet::default();
    config
        .partitions
        .iter()
        .for_each(|partition| nodes |= &partition.nodes);
    nodes
}

/// Where the first of these nodes is defined.
pub fn first_line(config: &Config, nodes: &NodeSet) -> Option<Span> {
    nodes.iter().map(|id| config.node(id).shape.span).min()
}

fn real_memory(config: &Config, faults: &mut Faults) {
    let mut nodes = in_partitions(config);
    nodes.retain(|id| config.node(id).shape.origins.of("RealMemory").is_none());
    let (grade, outcome) = match config.select.parameters.memory {
        true => (
            Grade::DrainsOrRefuses,
            "memory is counted, so no job that asks for some runs there",
        ),
        false => (Grade::NotAsMeant, "no job with `--mem` runs there"),
    };
    if let Some(span) = first_line(config, &nodes) {
        let names = code(&config.hostlist(&nodes));
        let message = format!("Without `RealMemory`, Slurm gives {names} 1 MB, and {outcome}.");
        faults
            .add(grade, span, message)
            .fix("Add `RealMemory`, a little below what `slurmd -C` prints on the node.");
    }
}

fn sizes(partition: &Partition, faults: &mut Faults) {
    let (name, least) = (code(&partition.name), partition.min_nodes as usize);
    let (setting, cause) = if least > partition.nodes.len() {
        (
            "MinNodes",
            format!(
                "`MinNodes={least}` is more than the {}",
                words::count(partition.nodes.len(), "node")
            ),
        )
    } else if partition
        .max_nodes
        .is_some_and(|most| (most as usize) < least.max(1))
    {
        (
            "MaxNodes",
            String::from("`MaxNodes` is below the fewest nodes for a job"),
        )
    } else if partition.max_cpus_per_node == Some(0) {
        (
            "MaxCPUsPerNode",
            String::from("`MaxCPUsPerNode=0` leaves no CPU for a job"),
        )
    } else {
        return;
    };
    let span = partition.origins.of(setting).unwrap_or(partition.span);
    faults.drains_or_refuses(span, format!("{cause} of {name}, so none starts there."));
}

fn memory(
    config: &Config,
    partition: &Partition,
    grave: Grade,
) -> Option<(Grade, Span, String, &'static str, &'static str)> {
    let select = &config.select;
    let default = MemorySetting::of(
        config,
        partition,
        "DefMem",
        [partition.defaults.memory, select.defaults.memory],
    );
    let most = MemorySetting::of(
        config,
        partition,
        "MaxMem",
        [partition.max_memory, select.max_memory],
    );
    let shapes = || partition.nodes.iter().map(|id| &*config.node(id).shape);
    let usable = |shape: &NodeShape| shape.memory - shape.system_memory;
    let (smallest, largest) = (shapes().map(usable).min()?, shapes().map(usable).max()?);
    let Some(default) = default else {
        let shares_nodes = !select.linear
            && partition.oversubscribe != OverSubscribe::Exclusive
            && shapes().any(|shape| shape.cpus > 1);
        return match most {
            Some(most) if matches!(most.size, PerNode(size) if size < smallest) => Some((
                grave,
                most.span,
                format!("{} is set without a default", most.code()),
                "asks for all of a node's, and waits for ever with `MaxMemPerLimit`",
                "Set `DefMemPerCPU` or `DefMemPerNode`.",
            )),
            None if select.parameters.memory && shares_nodes && smallest > 1 => Some((
                Grade::NotAsMeant,
                config
                    .origins
                    .of("SelectTypeParameters")
                    .unwrap_or(config.partitions[0].span),
                "Memory is counted, and has no default".into(),
                "takes all of a node's, and leaves its other CPUs idle",
                "Set `DefMemPerCPU`, to about a node's memory over its CPUs.",
            )),
            _ => None,
        };
    };
    let size = default.megabytes();
    let above = |other: String| format!("{} is above {other}", default.code());
    let (grade, cause, outcome) = match most.filter(|most| most.megabytes() < size) {
        _ if size > largest => (
            grave,
            above(format!("the {largest} MB of the largest node")),
            "is refused",
        ),
        Some(most) => match (most.size, default.size) {
            (PerNode(_), _) => (
                grave,
                above(most.code()),
                "waits for ever with `MaxMemPerLimit`",
            ),
            (PerCpu(each), _) if shapes().all(|shape| each * u64::from(shape.cpus) < size) => (
                grave,
                above(most.code()),
                "needs more CPUs than a node has, and is refused",
            ),
            (PerCpu(_), PerCpu(_)) => (
                Grade::NotAsMeant,
                above(most.code()),
                "is given more CPUs than it asks for",
            ),
            (PerCpu(_), PerNode(_)) => return None,
        },
        None if size > smallest && smallest > 1 => (
            Grade::NotAsMeant,
            above(format!("the {smallest} MB of the smallest node")),
            "never runs on such a node",
        ),
        None => return None,
    };
    let fix = match largest {
        1 => "Give the nodes their `RealMemory`.",
        _ => "Lower the default.",
    };
    Some((grade, default.span, cause, outcome, fix))
}
