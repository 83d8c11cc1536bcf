//! The cluster's nodes, with what runs on them.

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};

use super::groups;
use super::node::{Tenant, node_detail};
use super::node_states;
use super::selection::{Selection, nodes_of};
use crate::controller::Controller;
use crate::model::arrange::Arrange;
use crate::model::ids::{JobId, NodeId};
use crate::model::job::{Job, JobState};
use crate::model::sets::NodeSet;
use crate::view::{
    ClusterMap, Colouring, Focus, MapSummary, Mark, NodeGroup, NodeStatus, Tile, Usage,
};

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
    selection: &'a Selection<'a>,
    /// Where the filter's jobs run or are planned. If there are any, the others fade.
    lit: NodeSet,
}

impl<'a> Mapper<'a> {
    pub fn new(
        controller: &'a Controller,
        marks: &'a BTreeMap<NodeId, Mark>,
        selection: &'a Selection<'a>,
    ) -> Self {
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
        let mut lit = NodeSet::default();
        if selection.is_about_jobs() {
            let picked = controller
                .jobs
                .unfinished()
                .filter(|job| selection.holds(job.id));
            picked.filter_map(nodes_of).for_each(|nodes| lit |= nodes);
        }
        Self {
            controller,
            selection,
            lit,
            tenants,
            marks,
            planned: plans.flat_map(NodeSet::iter).collect(),
            reserved,
        }
    }

    pub fn map(&self, focus: &Focus, job: Option<JobId>, node: Option<NodeId>) -> ClusterMap {
        let config = &self.controller.config;
        let all: Vec<NodeId> = self.selection.nodes.iter().collect();
        let cores: u64 = all
            .iter()
            .map(|id| u64::from(config.node(*id).shape.cores()))
            .sum();
        let is_small = all.len() <= 1 || (all.len() <= MOST_DETAILED.0 && cores <= MOST_DETAILED.1);
        let (memory, gpus) = (self.memory(&all), self.gpus(&all));
        let colourings: Vec<Colouring> = (Colouring::ALL.into_iter())
            .filter(|colouring| match colouring {
                Colouring::Memory => memory.total > 0,
                Colouring::Gpus => gpus.total > 0,
                _ => true,
            })
            .collect();
        let usual = if is_small {
            Colouring::Job
        } else {
            Colouring::Cpus
        };
        let colouring = focus
            .colouring
            .filter(|asked| colourings.contains(asked))
            .unwrap_or(usual);
        let detailed = is_small && colouring == Colouring::Job;
        let mut leaves = groups::leaves(&config.topology);
        let has_switches = !leaves.is_empty();
        let by_switch = has_switches && focus.by_switch.unwrap_or(is_small);
        leaves.retain(|_, _| by_switch);
        let group = |ids: Vec<NodeId>| {
            let shown = ids.iter().filter(|id| detailed || node == Some(**id));
            let tiles = ids
                .chunks(all.len().div_ceil(MOST_TILES))
                .filter(|_| !detailed);
            NodeGroup {
                names: config.hostlist(&ids.iter().copied().collect()),
                hardware: groups::hardware(config, &ids),
                partitions: groups::partitions_of(ids[0], config)
                    .map(String::from)
                    .collect(),
                switch: leaves.get(&ids[0]).map(ToString::to_string),
                nodes: shown.map(|id| self.detail(*id)).collect(),
                tiles: tiles
                    .map(|ids| self.tile(ids, colouring, job, node))
                    .collect(),
            }
        };
        let groups = groups::alike(config, &self.selection.nodes, &leaves);
        let users = self.holders(&all, Colouring::User).into_iter();
        ClusterMap {
            groups: groups.into_iter().map(group).collect(),
            topology: if by_switch {
                groups::topology(config)
            } else {
                Vec::new()
            },
            users: users.map(|(user, _)| user).collect(),
            summary: MapSummary {
                nodes: all.len() as u32,
                all_nodes: config.all_nodes().len() as u32,
                cpus: self.cpus(&all),
                memory,
                gpus,
                colouring,
                colourings,
                by_switch: has_switches.then_some(by_switch),
            },
        }
    }

    fn tenants_of(&self, ids: &[NodeId]) -> impl Iterator<Item = &Tenant<'a>> {
        ids.iter().flat_map(|id| &self.tenants[id.index()])
    }

    /// The users or else the jobs on these nodes, each with its CPUs, the largest first.
    fn holders(&self, ids: &[NodeId], colouring: Colouring) -> Vec<(String, u64)> {
        let mut cpus = BTreeMap::<u32, (&Job, u64)>::new();
        let by_user = colouring == Colouring::User;
        for Tenant { job, share } in self.tenants_of(ids) {
            if job.state() == JobState::Running && self.selection.holds(job.id) {
                let key = if by_user { job.user.0 } else { job.id.0 };
                cpus.entry(key).or_insert((job, 0)).1 += u64::from(share.cpus);
            }
        }
        let name = |job: &Job| match by_user {
            true => self.controller.users[job.user.index()].name.clone(),
            false => job.label().to_string(),
        };
        let mut holders: Vec<_> = cpus
            .into_values()
            .map(|(job, cpus)| (name(job), cpus))
            .collect();
        holders.arrange_by_key(|(_, cpus)| core::cmp::Reverse(*cpus));
        holders
    }

    fn is_faded(&self, id: NodeId) -> bool {
        !self.lit.is_empty() && !self.lit.contains(id)
    }

    fn state(&self, id: NodeId) -> String {
        let word = match self.status(id) {
            NodeStatus::Idle => "idle",
            NodeStatus::Planned => "planned",
            NodeStatus::Mixed => "mixed",
            NodeStatus::Full => "allocated",
            NodeStatus::Reserved => "reserved",
            _ => node_states::status(self.controller, id).map_or("", |(_, word)| word),
        };
        let reason = &self.controller.node_states[id.index()].reason;
        (reason.as_ref()).map_or(word.into(), |reason| format!("{word} ({reason})"))
    }

    fn detail(&self, id: NodeId) -> crate::view::Node {
        let jobs = self.tenants[id.index()].iter().map(|tenant| tenant.job);
        let faded = jobs.filter(|job| !self.selection.holds(job.id));
        crate::view::Node {
            status: self.status(id),
            state: self.state(id),
            faded_jobs: faded.map(|job| job.label().to_string()).collect(),
            cpus: self.cpus(&[id]),
            mark: self.marks.get(&id).copied(),
            ..node_detail(&self.controller.config, id, &self.tenants[id.index()])
        }
    }

    fn tile(
        &self,
        ids: &[NodeId],
        colouring: Colouring,
        job: Option<JobId>,
        node: Option<NodeId>,
    ) -> Tile {
        let config = &self.controller.config;
        let statuses = ids.iter().map(|id| self.status(*id));
        let status = statuses.reduce(|a, b| if a == b { a } else { NodeStatus::Mixed });
        let chosen = job.and_then(|job| nodes_of(&self.controller.jobs[job]));
        Tile {
            names: config.hostlist(&ids.iter().copied().collect()),
            first: config.node(ids[0]).name.clone(),
            status: status.unwrap_or_default(),
            state: match ids {
                [id] => self.state(*id),
                _ => String::new(),
            },
            cpus: self.cpus(ids),
            memory: self.memory(ids),
            gpus: self.gpus(ids),
            holders: match colouring {
                Colouring::Job | Colouring::User => self.holders(ids, colouring),
                _ => Vec::new(),
            },
            mark: ids
                .iter()
                .filter_map(|id| self.marks.get(id).copied())
                .max(),
            is_chosen: (ids.iter())
                .any(|id| node == Some(*id) || chosen.is_some_and(|nodes| nodes.contains(*id))),
            is_faded: ids.iter().all(|id| self.is_faded(*id)),
        }
    }

    fn status(&self, id: NodeId) -> NodeStatus {
        if let Some((status, _)) = node_states::status(self.controller, id) {
            return status;
        }
        let cpus = self.cpus(&[id]);
        match cpus.used {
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

    /// Nothing where Slurm does not track memory.
    fn memory(&self, ids: &[NodeId]) -> Usage {
        let config = &self.controller.config;
        let tracked = ids.iter().filter(|_| config.select.parameters.memory);
        sum(tracked.map(|id| {
            let shape = &config.node(*id).shape;
            let held = self.tenants[id.index()]
                .iter()
                .map(|tenant| tenant.share.memory);
            let total = shape.memory.saturating_sub(shape.system_memory);
            (held.fold(0, u64::saturating_add).min(total), total)
        }))
    }

    fn gpus(&self, ids: &[NodeId]) -> Usage {
        let nodes = ids.iter().map(|id| self.controller.config.node(*id));
        let stocks = nodes
            .flat_map(|node| node.gres.iter())
            .filter(|stock| stock.is_gpu());
        let held = self.tenants_of(ids).flat_map(|tenant| &tenant.share.gres);
        let held = held
            .filter(|gres| gres.kind.is_gpu())
            .map(|gres| (gres.count, 0));
        sum(held.chain(stocks.map(|stock| (0, stock.total))))
    }
}

fn sum(amounts: impl Iterator<Item = (u64, u64)>) -> Usage {
    amounts.fold(Usage::default(), |sum, (used, total)| Usage {
        used: sum.used.saturating_add(used),
        total: sum.total.saturating_add(total),
    })
}
