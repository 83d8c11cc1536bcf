//! The nodes whose configuration suits a job, in the groups and order in which they are offered.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use super::features;
use super::node_rank::{NodeRank, Readiness};
use super::query::JobInPartition;
use crate::model::config::{Config, MemoryRequest, NodeShape};
use crate::model::constraint::Constraint;
use crate::model::ids::NodeId;
use crate::model::obstacle::placement::{Hardware, PlacementNote, PlacementObstacle};
use crate::model::request::JobRequest;
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Stage, Trace};

/// What the job's reservation and accounts say about nodes.
#[derive(Clone, Copy)]
pub struct NodeScope<'a> {
    /// Its reservation's nodes, or all; less those that the caller has ruled out for good.
    pub usable: &'a NodeSet,
    /// The nodes of its `FLEX` reservation, which come first.
    pub inside_flex: Option<&'a NodeSet>,
    /// Nodes that already count against its limit on nodes, which come before their like.
    pub already_counted: Option<&'a NodeSet>,
}

#[derive(Clone, Debug, Default)]
pub struct Candidates {
    pub(super) groups: Vec<NodeGroup>,
    /// Passed over for nodes of the same group that cost the job nothing against a limit.
    uncounted: NodeSet,
    outside_flex: NodeSet,
    booting: NodeSet,
    powered_down: NodeSet,
    /// Those of the powered-down nodes whose `Weight` counts as zero.
    weightless: NodeSet,
}

#[derive(Clone, Debug)]
pub(super) struct NodeGroup {
    pub nodes: NodeSet,
    /// One bit for each alternative in brackets that these nodes match.
    pub alternatives: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unsuitable {
    /// With Slurm's message about the last `NodeName` line that was too small.
    NoNode(Option<&'static str>),
    RequiredNode,
}

impl Candidates {
    /// Reads neither `query.nodes` nor what is running.
    pub fn new(
        query: &JobInPartition,
        scope: NodeScope,
        trace: &mut Trace,
    ) -> Result<Self, Unsuitable> {
        trace.enter(Stage::UsableNodes);
        let mut nodes = allowed_nodes(query, scope.usable, trace);
        let complaint = drop_small_nodes(query, &mut nodes, trace);
        let alternatives: Vec<_> = query
            .constraint()
            .into_iter()
            .flat_map(Constraint::alternatives)
            .map(|operand| features::nodes_with(query.config, operand))
            .collect();
        if !alternatives.is_empty() {
            let before = nodes.clone();
            nodes.retain(|node| matched(&alternatives, node) != 0);
            note_unmatched(query, &before, &nodes, trace);
        }
        trace.note(|| Note::Placement(PlacementNote::Suitable(nodes.clone())));
        if nodes.is_empty() {
            let asked = query.request().min_nodes;
            trace.note(|| {
                Note::Blocked(PlacementObstacle::TooFewNodes { asked, fitting: 0 }.into())
            });
            return Err(Unsuitable::NoNode(complaint));
        }
        if !has_required(query.request().required_nodes.as_ref(), &nodes, trace) {
            return Err(Unsuitable::RequiredNode);
        }
        let mut candidates = Self::default();
        if !query.power.are_on(&nodes) {
            (candidates.booting, candidates.powered_down) =
                (&nodes & &query.power.booting, &nodes & &query.power.off);
            let (off, booting) = (&candidates.powered_down, &candidates.booting);
            trace.note(|| {
                Note::Placement(PlacementNote::NotOn {
                    off: off.clone(),
                    booting: booting.clone(),
                })
            });
            if !query.config.rules.booting_nodes_come_later {
                candidates.booting.clear();
            }
            if !query.config.rules.powered_down_nodes_keep_weight {
                let line = |node| query.config.node(node).shape.group;
                let others = &nodes - &candidates.powered_down;
                let mixed_lines: BTreeSet<_> = others.iter().map(line).collect();
                candidates.weightless = candidates.powered_down.clone();
                (candidates.weightless).retain(|node| mixed_lines.contains(&line(node)));
            }
        }
        candidates.rank(query.config, &nodes, scope);
        candidates.group(query.config, nodes, &alternatives);
        Ok(candidates)
    }

    /// The node's rank for a start, but for its GPUs.
    #[inline]
    pub(super) fn weight(&self, config: &Config, node: NodeId) -> NodeRank {
        let readiness = match () {
            () if self.powered_down.contains(node) => Readiness::PoweredDown,
            () if self.booting.contains(node) => Readiness::Booting,
            () if self.outside_flex.contains(node) => Readiness::OutsideFlex,
            () => Readiness::Ready,
        };
        if self.weightless.contains(node) {
            return NodeRank::for_start(readiness, 0);
        }
        let counts_anew = u32::from(self.uncounted.contains(node));
        NodeRank::for_start(
            readiness,
            config.node(node).shape.weight.wrapping_add(counts_anew),
        )
    }

    pub(super) fn weighs_by_hardware(&self) -> bool {
        [
            &self.uncounted,
            &self.outside_flex,
            &self.booting,
            &self.powered_down,
        ]
        .into_iter()
        .all(NodeSet::is_empty)
    }

    fn rank(&mut self, config: &Config, nodes: &NodeSet, scope: NodeScope) {
        if let Some(inside) = scope.inside_flex {
            self.outside_flex = nodes - inside;
        }
        if let Some(counted) = scope.already_counted {
            let line = |node| {
                (
                    config.node(node).shape.group,
                    self.outside_flex.contains(node),
                )
            };
            let lines_in_use: BTreeSet<_> = (nodes & counted).iter().map(line).collect();
            let mut uncounted = nodes - counted;
            uncounted.retain(|node| lines_in_use.contains(&line(node)));
            self.uncounted = uncounted;
        }
    }

    /// `select/linear` is tried again as each group's nodes are added, lightest first.
    /// `select/cons_tres` sees all at once, so there only the alternatives divide them.
    fn group(&mut self, config: &Config, nodes: NodeSet, alternatives: &[NodeSet]) {
        if !config.select.linear && alternatives.is_empty() {
            self.groups.push(NodeGroup {
                nodes,
                alternatives: 1,
            });
            return;
        }
        let mut groups: BTreeMap<_, NodeSet> = BTreeMap::new();
        for node in nodes.iter() {
            let shape = &config.node(node).shape;
            let turn = config
                .select
                .linear
                .then(|| (self.weight(config, node), shape.weight, shape.group));
            let matched = if alternatives.is_empty() {
                1
            } else {
                matched(alternatives, node)
            };
            groups.entry((turn, matched)).or_default().insert(node);
        }
        let group = |((_, alternatives), nodes)| NodeGroup {
            nodes,
            alternatives,
        };
        self.groups = groups.into_iter().map(group).collect();
    }
}

pub(super) fn has_required(required: Option<&NodeSet>, nodes: &NodeSet, trace: &mut Trace) -> bool {
    let lacking = required.filter(|required| !required.is_subset(nodes));
    if let Some(required) = lacking {
        trace.note(|| {
            Note::Blocked(
                PlacementObstacle::RequiredNodes {
                    nodes: required - nodes,
                }
                .into(),
            )
        });
    }
    lacking.is_none()
}

/// Backfill's own test of the configuration, which differs a little from that of [`Candidates`].
pub fn keep_suitable(query: &JobInPartition, nodes: &mut NodeSet, trace: &mut Trace) {
    keep_large_enough(query, nodes, trace);
    keep_matching(query, nodes, trace);
}

fn keep_matching(query: &JobInPartition, nodes: &mut NodeSet, trace: &mut Trace) {
    let Some(constraint) = query.constraint() else {
        return;
    };
    let before = trace.is_on().then(|| nodes.clone());
    features::keep_matching(query.config, constraint, nodes);
    if let Some(before) = before {
        note_unmatched(query, &before, nodes, trace);
    }
}

pub(super) fn keep_large_enough(query: &JobInPartition, nodes: &mut NodeSet, trace: &mut Trace) {
    let request = query.request();
    let memory = match request.memory {
        Some(MemoryRequest::PerCpu(each)) => {
            each.saturating_mul(request.min_cpus_per_node.max(1).into())
        }
        Some(MemoryRequest::PerNode(memory)) => memory,
        None => 0,
    };
    drop_lacking(query.config, nodes, trace, |shape| {
        needs(request, shape, shape.cpus, memory)
    });
}

fn allowed_nodes(query: &JobInPartition, usable: &NodeSet, trace: &mut Trace) -> NodeSet {
    let members = &query.settings().nodes;
    note_refused(
        trace,
        || &query.config.all_nodes() - members,
        || PlacementObstacle::OutsidePartition,
    );
    let mut nodes = members & usable;
    if let Some(excluded) = &query.request().excluded_nodes {
        note_refused(trace, || members & excluded, || PlacementObstacle::Excluded);
        nodes -= excluded;
    }
    keep_matching(query, &mut nodes, trace);
    nodes
}

fn drop_small_nodes(
    query: &JobInPartition,
    nodes: &mut NodeSet,
    trace: &mut Trace,
) -> Option<&'static str> {
    let request = query.request();
    let (MemoryRequest::PerCpu(memory) | MemoryRequest::PerNode(memory)) =
        request.memory.unwrap_or(MemoryRequest::PerNode(0));
    let needs = |shape: &NodeShape| needs(request, shape, task_capacity(request, shape), memory);
    drop_lacking(query.config, nodes, trace, needs).map(|what| match what {
        Hardware::Cpus => "CPU count per node can not be satisfied",
        Hardware::Memory => "Memory specification can not be satisfied",
        Hardware::TmpDisk => "Temporary disk specification can not be satisfied",
        _ => "Socket, core and/or thread specification can not be satisfied",
    })
}

/// A node's CPUs, or more where `--ntasks-per-core` stacks tasks on them.
pub(super) fn task_capacity(request: &JobRequest, shape: &NodeShape) -> u32 {
    let per_core = request
        .tasks_per_core
        .unwrap_or(0)
        .saturating_mul(request.cpus_per_task);
    shape.cpus.max(shape.cores().saturating_mul(per_core))
}

/// What is compared, what the job asks and what the node has.
type Needs = [(Hardware, u64, u64); 6];

fn needs(request: &JobRequest, shape: &NodeShape, cpus: u32, memory: u64) -> Needs {
    let count =
        |what, asked: Option<u32>, total: u32| (what, asked.unwrap_or(0).into(), total.into());
    [
        count(Hardware::Cpus, Some(request.min_cpus_per_node), cpus),
        (Hardware::Memory, memory, shape.memory),
        (Hardware::TmpDisk, request.tmp_disk, shape.tmp_disk),
        count(Hardware::Sockets, request.sockets_per_node, shape.sockets),
        count(
            Hardware::CoresPerSocket,
            request.cores_per_socket,
            shape.cores_per_socket,
        ),
        count(
            Hardware::ThreadsPerCore,
            request.threads_per_core,
            shape.threads_per_core,
        ),
    ]
}

/// Returns the first lack of the heaviest, latest line that has one.
fn drop_lacking(
    config: &Config,
    nodes: &mut NodeSet,
    trace: &mut Trace,
    needs: impl Fn(&NodeShape) -> Needs,
) -> Option<Hardware> {
    let lacks = |shape: &NodeShape| {
        needs(shape)
            .into_iter()
            .filter(|(_, asked, total)| asked > total)
    };
    let (mut complaint, mut small, is_traced) = (None, Vec::new(), trace.is_on());
    for run in nodes.runs_with_gaps(&config.new_shapes) {
        let shape = &config.node(NodeId::new(run.start)).shape;
        let Some((first, ..)) = lacks(shape).next() else {
            continue;
        };
        let noted = run.clone().take_while(|_| is_traced).map(NodeId::new);
        for node in noted.filter(|node| nodes.contains(*node)) {
            for (what, asked, total) in lacks(shape) {
                trace.note(|| {
                    Note::NodeRefused(
                        node,
                        PlacementObstacle::TooSmall { what, asked, total }.into(),
                    )
                });
            }
        }
        let turn = (shape.weight, shape.group);
        complaint = complaint
            .filter(|(latest, _)| *latest > turn)
            .or(Some((turn, first)));
        small.push(run);
    }
    small.into_iter().for_each(|run| nodes.set_run(run, false));
    complaint.map(|(_, what)| what)
}

fn matched(alternatives: &[NodeSet], node: NodeId) -> u64 {
    let bits = alternatives.iter().zip(0..u64::BITS);
    bits.map(|(having, bit)| u64::from(having.contains(node)) << bit)
        .sum()
}

fn note_unmatched(query: &JobInPartition, before: &NodeSet, after: &NodeSet, trace: &mut Trace) {
    if let Some(constraint) = query.constraint().filter(|_| trace.is_on()) {
        let mut unmatched = before - after;
        for feature in constraint.features() {
            let mut inactive = query
                .config
                .features
                .get(feature)
                .map(|active| &unmatched - active)
                .unwrap_or_default();
            inactive.retain(|node| query.config.node(node).shape.features.contains(feature));
            unmatched -= &inactive;
            note_refused(
                trace,
                || inactive,
                || PlacementObstacle::InactiveFeature {
                    feature: feature.clone(),
                },
            );
        }
        note_refused(
            trace,
            || unmatched,
            || PlacementObstacle::Features {
                constraint: constraint.text.clone(),
            },
        );
    }
}

pub(super) fn note_refused(
    trace: &mut Trace,
    nodes: impl FnOnce() -> NodeSet,
    obstacle: impl FnOnce() -> PlacementObstacle,
) {
    if let Some(nodes) = trace.is_on().then(nodes).filter(|nodes| !nodes.is_empty()) {
        trace.note(|| Note::NodesRefused(nodes, obstacle().into()));
    }
}

/// Notes those of `nodes` that a job is still leaving.
pub(super) fn note_completing(query: &JobInPartition, nodes: &NodeSet, trace: &mut Trace) {
    if !trace.is_on() {
        return;
    }
    for node in (nodes & query.completing).iter() {
        let is_endless = query.jobs.epilogs.on(node).any(|(_, end)| end.is_none());
        trace.note(|| Note::NodeRefused(node, PlacementObstacle::Completing { is_endless }.into()));
    }
}
