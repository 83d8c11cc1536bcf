//! The cluster's nodes, grouped by shape, with what runs on them.

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};

use super::node_states;
use super::node::{Tenant, node_detail};
use crate::controller::Controller;
use crate::explain::words;
use crate::model::config::{Config, Node, Topology};
use crate::model::ids::{JobId, NodeId};
use crate::model::job::JobState;

use crate::model::sets::NodeSet;
use crate::view::{ClusterMap, Mark, NodeGroup, NodeStatus, Switch, Tile, Usage};

/// With more nodes or cores than this, nodes are drawn as tiles.
const MOST_DETAILED: (usize, u64) = (48, 3072);
const MOST_TILES: usize = 1024;

pub struct Mapper<'a> {
    controller: &'a Controller,
    /// By node.
    tenants: Vec<Vec<Tenant<'a>>>,
    marks: &'a BTreeMap<NodeId, Mark>,
    planned: NodeSet,
    reserved: NodeSet,
}

impl<'a> Mapper<'a> {
    pub fn new(controller: &'a Controller, marks: &'a BTreeMap<NodeId, Mark>) -> Self {
        let mut tenants = vec![Vec::new(); controller.config.nodes.len()];
        for job in controller.jobs.started() {
            for (node, share) in job
                .allocation()
                .into_iter()
                .flat_map(|allocation| allocation.shares.by_node())
            {
                tenants[node.index()].push(Tenant { job, share });
            }
        }
        let plans = controller
            .jobs
            .pending()
            .filter_map(|job| job.planned_nodes());
        let active = controller
            .reservations
            .iter()
            .filter(|reservation| (reservation.start..reservation.end).contains(&controller.now));
        let reserved = active
            .flat_map(|reservation| reservation.nodes.iter())
            .collect();
        Self {
            controller,
            tenants,
            marks,
            planned: plans.flat_map(NodeSet::iter).collect(),
            reserved,
        }
    }

    pub fn map(&self, job: Option<JobId>, node: Option<NodeId>) -> ClusterMap {
        let config = &self.controller.config;
        let all: Vec<NodeId> = config.all_nodes().iter().collect();
        let cores: u64 = config
            .nodes
            .iter()
            .map(|node| u64::from(node.shape.cores()))
            .sum();
        let detailed = all.len() == 1 || (all.len() <= MOST_DETAILED.0 && cores <= MOST_DETAILED.1);
        let leaves = leaves(&config.topology);
        let group = |ids: Vec<NodeId>| {
            let first = config.node(ids[0]);
            let shown = ids.iter().filter(|id| detailed || node == Some(**id));
            let tiles = ids
                .chunks(all.len().div_ceil(MOST_TILES))
                .filter(|_| !detailed);
            NodeGroup {
                names: config.hostlist(&ids.iter().copied().collect()),
                hardware: hardware(first),
                partitions: partitions_of(ids[0], config).map(String::from).collect(),
                switch: leaves.get(&ids[0]).map(ToString::to_string),
                nodes: shown.map(|id| self.detail(*id)).collect(),
                tiles: tiles.map(|ids| self.tile(ids, job)).collect(),
            }
        };
        ClusterMap {
            groups: alike(config, &leaves).into_iter().map(group).collect(),
            topology: topology(config),
            nodes: all.len() as u32,
            cpus: self.cpus(&all),
            gpus: self.gpus(),
        }
    }

    fn detail(&self, id: NodeId) -> crate::view::Node {
        let status = self.status(id);
let word = match status {
NodeStatus::Idle => "idle",
NodeStatus::Planned => "planned",
NodeStatus::Mixed => "mixed",
NodeStatus::Full => "allocated",
NodeStatus::Reserved => "reserved",
_ => node_states::status(self.controller, id).map_or("", |(_, word)| word),
};
        let reason = &self.controller.node_states[id.index()].reason;
        crate::view::Node {
            status,
            state: reason
                .as_ref()
                .map_or(word.into(), |reason| format!("{word} ({reason})")),
            cpus: self.cpus(&[id]),
            mark: self.marks.get(&id).copied(),
            ..node_detail(&self.controller.config, id, &self.tenants[id.index()])
        }
    }

    fn tile(&self, ids: &[NodeId], focus: Option<JobId>) -> Tile {
        let config = &self.controller.config;
        let tenants = ids.iter().flat_map(|id| &self.tenants[id.index()]);
        let largest =
            tenants.max_by_key(|tenant| (Some(tenant.job.id) == focus, tenant.share.cpus));
        let status = ids
            .iter()
            .map(|id| self.status(*id))
            .reduce(|a, b| if a == b { a } else { NodeStatus::Mixed });
        Tile {
            names: config.hostlist(&ids.iter().copied().collect()),
            first: config.node(ids[0]).name.clone(),
            status: status.unwrap_or_default(),
            cpus: self.cpus(ids),
            job: largest.map(|tenant| tenant.job.label().to_string()),
            mark: ids
                .iter()
                .filter_map(|id| self.marks.get(id).copied())
                .max(),
        }
    }

    fn status(&self, id: NodeId) -> NodeStatus {
        if let Some((status, _)) = node_states::status(self.controller, id) { return status; }
let cpus = self.cpus(&[id]); match cpus.used {
            0 if self.reserved.contains(id) => NodeStatus::Reserved,
            0 if self.planned.contains(id) => NodeStatus::Planned,
            0 => NodeStatus::Idle,
            used if used < cpus.total => NodeStatus::Mixed,
            _ => NodeStatus::Full,
        }
    }

    fn cpus(&self, ids: &[NodeId]) -> Usage {
        let mut usage = Usage::default();
        for id in ids {
            let shape = &self.controller.config.node(*id).shape;
            let kept =
                shape.system_cores.count_ones(..) as u32 * (shape.cpus / shape.cores().max(1));
            let total = u64::from(shape.cpus.saturating_sub(kept));
            let running = self.tenants[id.index()]
                .iter()
                .filter(|tenant| tenant.job.state() == JobState::Running);
            usage.used += running
                .map(|tenant| u64::from(tenant.share.cpus))
                .sum::<u64>()
                .min(total);
            usage.total += total;
        }
        usage
    }

    fn gpus(&self) -> Usage {
        let stocks = self
            .controller
            .config
            .nodes
            .iter()
            .flat_map(|node| node.gres.iter());
        let held = self
            .tenants
            .iter()
            .flatten()
            .flat_map(|tenant| &tenant.share.gres);
        Usage {
            used: held
                .filter(|gres| gres.kind.is_gpu())
                .map(|gres| gres.count)
                .fold(0, u64::saturating_add),
            total: stocks
                .filter(|stock| stock.is_gpu())
                .map(|stock| stock.total)
                .fold(0, u64::saturating_add),
        }
    }
}

fn partitions_of(id: NodeId, config: &Config) -> impl Iterator<Item = &str> {
    let holding = config
        .partitions
        .iter()
        .filter(move |partition| partition.nodes.contains(id));
    holding.map(|partition| partition.name.as_str())
}

/// The nodes with the same hardware, partitions and leaf, in the order of their first.
fn alike(config: &Config, leaves: &BTreeMap<NodeId, &str>) -> Vec<Vec<NodeId>> {
    let mut descriptions = BTreeMap::new();
    let mut groups = BTreeMap::<_, Vec<NodeId>>::new();
    for id in config.all_nodes().iter() {
        let node = config.node(id);
        let hardware = descriptions
            .entry(node.shape.group)
            .or_insert_with(|| hardware(node))
            .clone();
        let partitions: Vec<&str> = partitions_of(id, config).collect();
        groups
            .entry((hardware, partitions, leaves.get(&id)))
            .or_default()
            .push(id);
    }
    let mut groups: Vec<Vec<NodeId>> = groups.into_values().collect();
    groups.sort();
    groups
}

fn hardware(node: &Node) -> String {
    let shape = &node.shape;
    let mut text = format!(
        "{} × {}",
        shape.sockets,
        words::count(shape.cores_per_socket, "core")
    );
    if shape.threads_per_core > 1 {
        text += &format!(" × {} threads", shape.threads_per_core);
    }
    if shape.memory > 1 {
        text += &format!(", {}", words::memory(shape.memory));
    }
    for gres in &shape.gres {
        let model = gres
            .model
            .as_ref()
            .map_or(String::new(), |model| format!(":{model}"));
        text += &format!(", {} {}{model}", gres.count, gres.name);
    }
    text
}

/// Each node's leaf switch or block.
fn leaves(topology: &Topology) -> BTreeMap<NodeId, &str> {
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

fn topology(config: &Config) -> Vec<Switch> {
    let unit = |name: &String, parent, is_block| Switch {
        name: name.clone(),
        parent,
        is_block,
    };
    match &config.topology {
        Topology::Flat => Vec::new(),
        Topology::Tree { switches, .. } => {
            let mut top_first: Vec<_> = switches.iter().collect();
            top_first.sort_by_key(|switch| core::cmp::Reverse(switch.level));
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
