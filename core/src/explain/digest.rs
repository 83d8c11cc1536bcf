//! Sorts the notes of one job's turn, which Slurm's retries leave in layers.

use alloc::vec::Vec;

use crate::model::ids::NodeId;
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::pass::PassNote;
use crate::model::obstacle::placement::{Attempt, PlacementNote};
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Stage};

/// The notes that stand, each with its stage.
#[derive(Clone, Debug, Default)]
pub struct Digest {
    notes: Vec<(Stage, Note)>,
    /// The stages that were entered, in order.
    pub stages: Vec<Stage>,
}

impl Digest {
    /// Keeps the last attempt on the nodes. One on an empty cluster counts only if it fails.
    pub fn of(notes: &[Note]) -> Self {
        let mut digest = Self::default();
        let mut stage = Stage::Eligible;
        let is_attempt = |note: &Note| matches!(note, Note::Placement(PlacementNote::Attempt(_)));
        for layer in notes.chunk_by(|_, next| !is_attempt(next)) {
            let is_ever = matches!(
                layer[0],
                Note::Placement(PlacementNote::Attempt(Attempt::Ever))
            );
            let stands = !is_ever || !layer.iter().any(is_choice);
            if is_attempt(&layer[0]) && stands {
                digest
                    .notes
                    .retain(|(stage, note)| !is_of_attempt(*stage, note));
                digest.stages.retain(|stage| *stage <= Stage::Fit);
            }
            for note in layer {
                match note {
                    Note::Enter(next) => stage = *next,
                    _ if !stands && is_of_attempt(stage, note) => {}
                    _ => digest.notes.push((stage, note.clone())),
                }
                if !digest.stages.contains(&stage) && (stands || !ON_NODES.contains(&stage)) {
                    digest.stages.push(stage);
                }
            }
        }
        digest.stages.sort();
        digest
    }

    /// What a backfill turn found for a start at once.
    pub fn of_first_try(notes: &[Note]) -> Self {
        Self::of(&notes[..tries(notes).nth(1).unwrap_or(notes.len())])
    }

    /// What a turn found in the end, without backfill's tries at earlier times.
    pub fn of_last_try(notes: &[Note]) -> Self {
        let (first, last) = (
            tries(notes).next().unwrap_or(0),
            tries(notes).last().unwrap_or(0),
        );
        Self::of(&[&notes[..first], &notes[last..]].concat())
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

    /// The nodes that were tested, and could each take a part of the job.
    pub fn fitting(&self) -> Option<&NodeSet> {
        let found = self.notes().filter_map(|note| match note {
            Note::Placement(PlacementNote::Fitting(nodes)) => Some(nodes),
            _ => None,
        });
        found.last()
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

const ON_NODES: [Stage; 3] = [Stage::Fit, Stage::Choice, Stage::Cores];

fn is_of_attempt(stage: Stage, note: &Note) -> bool {
    ON_NODES.contains(&stage) && !matches!(note, Note::NodesRefused(..) | Note::Pass(_))
}

fn is_choice(note: &Note) -> bool {
    matches!(
        note,
        Note::Choice(_) | Note::Placement(PlacementNote::WholeNodes(..))
    )
}

fn tries(notes: &[Note]) -> impl Iterator<Item = usize> {
    (0..notes.len()).filter(|place| matches!(notes[*place], Note::Pass(PassNote::Trying { .. })))
}
