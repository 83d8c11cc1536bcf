//! What one job's turn found, read from the notes that Slurm's retries left standing.

use alloc::vec::Vec;

use crate::model::ids::NodeId;
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::pass::PassNote;
use crate::model::obstacle::placement::{Attempt, PlacementNote, PlacementObstacle, UnfedCpus};
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::model::trace::{Note, Notes, Stage};

/// The notes that stand, each with its stage.
#[derive(Clone, Debug, Default)]
pub struct TurnTrace {
    notes: Vec<(Stage, Note)>,
    /// The stages that were entered.
    pub stages: Vec<Stage>,
}

impl TurnTrace {
    pub fn of(notes: &Notes) -> Self {
        let (mut digest, mut stage) = (Self::default(), Stage::Eligible);
        for note in notes.standing() {
            stage = note.enters().unwrap_or(stage);
            if !matches!(note, Note::Enter(_)) {
                digest.notes.push((stage, note.clone()));
            }
            if !digest.stages.contains(&stage) {
                digest.stages.push(stage);
            }
        }
        digest
    }

    /// The nodes were tested as if nothing ran on them.
    pub fn ignores_jobs(&self) -> bool {
        self.notes()
            .any(|note| matches!(note, Note::Placement(PlacementNote::Attempt(Attempt::Ever))))
    }

    /// Without the refusals that the state of the cluster, and not its make, is behind.
    pub fn of_idle_cluster(&self) -> Self {
        let mut digest = self.clone();
        digest.notes.retain(|(_, note)| {
            let (Note::NodeRefused(_, obstacle) | Note::NodesRefused(_, obstacle)) = note else {
                return true;
            };
            !matches!(
                obstacle,
                Obstacle::Placement(
                    PlacementObstacle::Occupied { .. } | PlacementObstacle::Completing { .. }
                ) | Obstacle::Pass(_)
                    | Obstacle::Limit(_)
            )
        });
        digest
    }

    pub fn notes(&self) -> impl Iterator<Item = &Note> {
        self.notes.iter().map(|(_, note)| note)
    }

    pub fn only(&self, keep: impl Fn(Stage) -> bool) -> Self {
        let notes = self.notes.iter().filter(|(stage, _)| keep(*stage));
        Self {
            notes: notes.cloned().collect(),
            stages: self
                .stages
                .iter()
                .copied()
                .filter(|stage| keep(*stage))
                .collect(),
        }
    }

    /// What stops the job as a whole.
    pub fn blocks(&self) -> Vec<&Obstacle> {
        let mut blocks = Vec::new();
        for note in self.notes() {
            if let Note::Blocked(obstacle) = note
                && !blocks.contains(&obstacle)
            {
                blocks.push(obstacle);
            }
        }
        blocks
    }

    /// Each refusal of nodes, in the order found.
    pub fn refusals(&self) -> Vec<(Vec<NodeId>, &Obstacle)> {
        let refusals = self.notes().filter_map(|note| match note {
            Note::NodeRefused(node, obstacle) => Some(([*node].into(), obstacle)),
            Note::NodesRefused(nodes, obstacle) => Some((nodes.iter().collect(), obstacle)),
            _ => None,
        });
        refusals.collect()
    }

    pub fn refused_nodes(&self) -> NodeSet {
        self.refusals()
            .into_iter()
            .flat_map(|(nodes, _)| nodes)
            .collect()
    }

    /// The time from which backfill looked for room, or found it.
    pub fn not_before(&self) -> Option<Instant> {
        let times = self.notes().filter_map(|note| match note {
            Note::Pass(PassNote::Trying { from, .. })
            | Note::Placement(PlacementNote::Foreseen { start: from, .. }) => Some(*from),
            _ => None,
        });
        times.max()
    }

    /// The nodes that were tested, and could each take a part of the job.
    pub fn fitting(&self) -> Option<&NodeSet> {
        let found = self.notes().filter_map(|note| match note {
            Note::Placement(PlacementNote::Fitting(nodes)) => Some(nodes),
            _ => None,
        });
        found.last()
    }

    /// The first of `nodes` on which the job could have had more CPUs, but for their memory.
    pub fn short_of_memory(&self, nodes: &NodeSet) -> Option<&UnfedCpus> {
        let noted = self.notes().filter_map(|note| match note {
            Note::Placement(PlacementNote::UnfedCpus(unfed)) => Some(unfed),
            _ => None,
        });
        noted
            .filter(|unfed| nodes.contains(unfed.node))
            .min_by_key(|unfed| unfed.node)
    }

    /// The nodes that the job was given, or would have been.
    pub fn chosen(&self) -> Option<&NodeSet> {
        let chosen = self.notes().filter_map(|note| match note {
            Note::Choice(choice) => Some(&choice.chosen),
            Note::Placement(PlacementNote::WholeNodes(nodes, _))
            | Note::Pass(PassNote::Planned { nodes, .. }) => Some(nodes),
            Note::Placement(PlacementNote::Cores { allocation, .. }) => Some(&allocation.nodes),
            _ => None,
        });
        chosen.last()
    }

    /// Takes in what another try held against the nodes that this one let through.
    pub fn refuse_further(&mut self, other: &Self) {
        let refused = self.refused_nodes();
        for (nodes, obstacle) in other.refusals() {
            let nodes = nodes
                .into_iter()
                .filter(|node| !refused.contains(*node))
                .collect();
            self.notes
                .push((Stage::Outcome, Note::NodesRefused(nodes, obstacle.clone())));
        }
    }
}
