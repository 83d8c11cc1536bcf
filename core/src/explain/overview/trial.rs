//! What a job's traced turn at the head of the queue comes to, without any words.
//!
//! Of all that stands in its way, this picks what the summary of its own answer opens with.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::cause::{Lack, WaitCause, place};
use crate::controller::sched::rehearsal::Rehearsal;
use crate::explain::diagnosis::{is_a_total, is_tested_idle};
use crate::explain::node_breakdown::{has_one_set_of_nodes, least_nodes, named_nodes};
use crate::explain::sentences::Scene;
use crate::explain::turn_trace::TurnTrace;
use crate::model::ids::{NodeId, PartitionId};
use crate::model::obstacle::Obstacle;
use crate::model::sets::NodeSet;

/// One job in one partition.
pub struct PartitionTrial {
    pub partition: PartitionId,
    pub cause: WaitCause,
    /// No passing of time can help it there.
    pub is_closed: bool,
    pub fits: bool,
    /// What stops it as a whole, if anything.
    pub obstacle: Option<Obstacle>,
    /// Empty unless it is the nodes that decide.
    pub nodes: NodeFailures,
}

#[derive(Default)]
pub struct NodeFailures {
    /// Those that could each take a part of the job.
    pub passing: NodeSet,
    /// The others, by all that they lack.
    pub failing: Vec<FailingNodes>,
}

pub struct FailingNodes {
    pub nodes: NodeSet,
    /// In the order found, each with whether it lasts.
    pub lacks: Vec<(Lack, bool)>,
    /// The place of its first failure among the checks.
    check: usize,
}

impl FailingNodes {
    pub fn is_lasting(&self) -> bool {
        self.lacks.iter().any(|(_, lasts)| *lasts)
    }

    pub fn telling(&self) -> &Lack {
        let lasting = self.lacks.iter().find(|(_, lasts)| *lasts);
        &lasting.unwrap_or(&self.lacks[0]).0
    }

    /// Back in service, they would suit the job.
    pub fn only_need_service(&self) -> bool {
        let mut lasting = self.lacks.iter().filter(|(_, lasts)| *lasts);
        self.is_lasting() && lasting.all(|(lack, _)| *lack == Lack::Service)
    }
}

impl PartitionTrial {
    /// `scene` names the partition.
    pub fn new(rehearsal: &Rehearsal, partition: PartitionId, scene: &Scene) -> Self {
        let digest = TurnTrace::of(&rehearsal.notes);
        let open = Self {
            partition,
            cause: WaitCause::Behind(place(scene)),
            is_closed: false,
            fits: rehearsal.fits(),
            obstacle: None,
            nodes: NodeFailures::default(),
        };
        if open.fits {
            let nodes = NodeFailures::new(&digest, partition, scene);
            return Self { nodes, ..open };
        }
        let lasts = |obstacle: &Obstacle| !obstacle.waiting_can_help(scene.config, scene.now);
        let blocks = digest.blocks().into_iter();
        let (totals, direct): (Vec<_>, Vec<_>) = blocks.partition(|block| is_a_total(block));
        let own = direct.iter().find(|block| lasts(block)).or(direct.first());
        let is_idle = is_tested_idle(&digest, scene);
        let reached_nodes = !totals.is_empty() || !digest.refusals().is_empty();
        let nodes = match reached_nodes {
            true if is_idle => NodeFailures::new(&digest.of_idle_cluster(), partition, scene),
            true => NodeFailures::new(&digest, partition, scene),
            false => NodeFailures::default(),
        };
        let is_too_small = nodes.most_ever() < least_nodes(scene) && has_one_set_of_nodes(scene);
        let is_hopeless = reached_nodes && (is_idle || is_too_small);
        // Enough nodes fit, but what they offer doesn't add up.
        let falls_short = !is_hopeless
            && nodes.passing.len() >= least_nodes(scene)
            && (totals.last()).is_some_and(|total| Lack::of(total) != Lack::Number);
        let on_nodes = (nodes.telling(is_hopeless, is_too_small, scene)).filter(|_| !falls_short);
        let cause = match (own, on_nodes, totals.last()) {
            (Some(obstacle), ..) | (None, None, Some(obstacle)) => WaitCause::of(obstacle, scene),
            (None, Some(lack), _) => WaitCause::Nodes(lack.clone(), place(scene)),
            (None, None, None) => {
                WaitCause::reported(&alloc::format!("{}", rehearsal.reason), place(scene))
            }
        };
        Self {
            is_closed: is_hopeless || own.is_some_and(|obstacle| lasts(obstacle)),
            obstacle: own.map(|obstacle| (*obstacle).clone()),
            nodes: match cause {
                WaitCause::Nodes(..) => nodes,
                _ => NodeFailures::default(),
            },
            cause,
            ..open
        }
    }

    /// Those on which it lacks what its cause names.
    pub fn lacking_nodes(&self) -> NodeSet {
        let WaitCause::Nodes(lack, _) = &self.cause else {
            return NodeSet::default();
        };
        let failing = self.nodes.failing.iter();
        failing
            .filter(|some| some.is_lasting() == self.is_closed && some.telling() == lack)
            .fold(NodeSet::default(), |all, some| &all | &some.nodes)
    }
}

impl NodeFailures {
    fn new(digest: &TurnTrace, partition: PartitionId, scene: &Scene) -> Self {
        let mut offered = scene.config.partition(partition).nodes.clone();
        if let Some(named) = named_nodes(scene) {
            offered &= named;
        }
        let mut checks: Vec<(&Obstacle, Lack)> = Vec::new();
        let mut by_node = BTreeMap::<NodeId, Vec<(usize, bool)>>::new();
        for (mut refused, obstacle) in digest.refusals() {
            refused.retain(|node| offered.contains(*node));
            if refused.is_empty() {
                continue;
            }
            let known = (checks.iter()).position(|(known, _)| known.is_of_same_check(obstacle));
            let check = known.unwrap_or(checks.len());
            checks.extend(known.is_none().then(|| (obstacle, Lack::of(obstacle))));
            let lasts = !obstacle.waiting_can_help(scene.config, scene.now);
            for node in refused {
                let failures = by_node.entry(node).or_default();
                if failures.iter().all(|(known, _)| *known != check) {
                    failures.push((check, lasts));
                }
            }
        }
        let mut alike = BTreeMap::<Vec<(usize, bool)>, NodeSet>::new();
        for (node, failures) in by_node {
            offered.remove(node);
            alike.entry(failures).or_default().insert(node);
        }
        let failing = alike.into_iter().map(|(failures, nodes)| FailingNodes {
            nodes,
            check: failures[0].0,
            lacks: Vec::from_iter(
                failures
                    .iter()
                    .map(|(check, lasts)| (checks[*check].1.clone(), *lasts)),
            ),
        });
        Self {
            passing: offered,
            failing: failing.collect(),
        }
    }

    /// How many pass, or may once other jobs are gone.
    fn most_ever(&self) -> usize {
        let busy = self.failing.iter().filter(|some| !some.is_lasting());
        self.passing.len() + busy.map(|some| some.nodes.len()).sum::<usize>()
    }

    /// What the nodes that got furthest lack.
    fn telling(&self, is_hopeless: bool, is_too_small: bool, scene: &Scene) -> Option<&Lack> {
        let named = (scene.job).and_then(|job| scene.jobs[job].request.required_nodes.as_ref());
        let failing = self.failing.iter();
        let first = failing
            .filter(|some| some.is_lasting() || !(is_hopeless && is_too_small))
            .min_by_key(|some| {
                (
                    named.is_some_and(|named| !named.overlaps(&some.nodes)),
                    some.is_lasting() != is_hopeless,
                    Reverse((some.check, some.nodes.len())),
                    some.nodes.first(),
                )
            });
        first.map(FailingNodes::telling)
    }
}
