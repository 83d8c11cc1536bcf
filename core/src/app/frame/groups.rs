//! Which nodes the map takes as alike.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::explain::words;
use crate::model::arrange::Arrange;
use crate::model::config::{Config, Node, Topology};
use crate::model::ids::NodeId;
use crate::model::sets::NodeSet;
use crate::view::Switch;

/// Machines of one make report slightly different amounts of memory: one part in so many.
const MEMORY_SPREAD: u64 = 100;

pub fn partitions_of(id: NodeId, config: &Config) -> impl Iterator<Item = &str> {
    let partitions = config.partitions.iter();
    let holding = partitions.filter(move |partition| partition.nodes.contains(id));
    holding.map(|partition| partition.name.as_str())
}

/// The nodes with the same partitions, hardware and leaf. Groups with the same partitions follow
/// each other, and are otherwise in the order of their first nodes.
pub fn alike(
    config: &Config,
    nodes: &NodeSet,
    leaves: &BTreeMap<NodeId, &str>,
) -> Vec<Vec<NodeId>> {
    let mut descriptions = BTreeMap::new();
    let mut kinds = BTreeMap::<_, Vec<NodeId>>::new();
    let mut firsts = BTreeMap::new();
    for id in nodes.iter() {
        let node = config.node(id);
        let description = descriptions.entry(node.shape.group);
        let description = description.or_insert_with(|| processors(node) + &devices(node));
        let partitions: Vec<&str> = partitions_of(id, config).collect();
        let first = *firsts.entry(partitions).or_insert(id);
        let kind = (first, description.clone(), leaves.get(&id));
        kinds.entry(kind).or_default().push(id);
    }
    let memory = |id: &NodeId| config.node(*id).shape.memory;
    let mut groups = Vec::new();
    for ((first, ..), mut ids) in kinds {
        ids.arrange_by_key(memory);
        while let Some(most) = ids.last().map(memory) {
            let least = most - most / MEMORY_SPREAD;
            let mut group = ids.split_off(ids.partition_point(|id| memory(id) < least));
            group.arrange();
            groups.push((first, group));
        }
    }
    groups.arrange();
    groups.into_iter().map(|(_, group)| group).collect()
}

/// Of a group that [`alike`] made.
pub fn hardware(config: &Config, ids: &[NodeId]) -> String {
    let first = config.node(ids[0]);
    let sizes = || ids.iter().map(|id| config.node(*id).shape.memory);
    let (least, most) = (sizes().min().unwrap_or(0), sizes().max().unwrap_or(0));
    let memory = match least {
        ..=1 => String::new(),
        // Six digits of megabytes say nothing at a glance.
        100_000.. if least < most || !least.is_multiple_of(1024) => {
            format!(", about {} GB", (least + 512) / 1024)
        }
        _ if least < most => format!(", about {}", words::memory(least)),
        _ => format!(", {}", words::memory(least)),
    };
    processors(first) + &memory + &devices(first)
}

fn processors(node: &Node) -> String {
    let shape = &node.shape;
    let cores = match shape.cores_per_socket {
        // A line with only `CPUs` makes a socket of each.
        1 => words::count(shape.sockets, "core"),
        each => format!("{} × {each} cores", shape.sockets),
    };
    match shape.threads_per_core {
        ..=1 => cores,
        threads => format!("{cores} × {threads} threads"),
    }
}

fn devices(node: &Node) -> String {
    let mut text = String::new();
    for gres in &node.shape.gres {
        let model = gres.model.as_ref();
        let model = model.map_or(String::new(), |model| format!(":{model}"));
        text += &format!(", {} {}{model}", gres.count, gres.name);
    }
    text
}

/// Each node's leaf switch or block.
pub fn leaves(topology: &Topology) -> BTreeMap<NodeId, &str> {
    let named: Vec<(&NodeSet, &str)> = match topology {
        Topology::Flat => Vec::new(),
        Topology::Tree { switches, .. } => switches
            .iter()
            .filter(|switch| switch.level == 0)
            .map(|switch| (&switch.nodes, &*switch.name))
            .collect(),
        Topology::Blocks { blocks, .. } => blocks
            .iter()
            .map(|block| (&block.nodes, &*block.name))
            .collect(),
    };
    named
        .into_iter()
        .flat_map(|(nodes, name)| nodes.iter().map(move |id| (id, name)))
        .collect()
}

pub fn topology(config: &Config) -> Vec<Switch> {
    let unit = |name: &String, parent, is_block| Switch {
        name: name.clone(),
        parent,
        is_block,
    };
    match &config.topology {
        Topology::Flat => Vec::new(),
        Topology::Tree { switches, .. } => {
            let mut top_first: Vec<_> = switches.iter().collect();
            top_first.arrange_by_key(|switch| core::cmp::Reverse(switch.level));
            let name_of = |index: usize| switches[index].name.clone();
            top_first
                .iter()
                .map(|switch| unit(&switch.name, switch.parent.map(name_of), false))
                .collect()
        }
        Topology::Blocks { blocks, .. } => blocks
            .iter()
            .map(|block| unit(&block.name, None, true))
            .collect(),
    }
}
