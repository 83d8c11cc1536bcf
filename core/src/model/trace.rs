//! How deciding code tells an onlooker what it finds, at no cost when nobody looks.

use alloc::vec::Vec;

use super::ids::NodeId;
use super::obstacle::Obstacle;
use super::obstacle::choice::ChoiceNote;
use super::obstacle::pass::PassNote;
use super::obstacle::placement::PlacementNote;
use super::sets::NodeSet;

/// The questions that the scheduler asks about one job, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Eligible,
    Limits,
    UsableNodes,
    Fit,
    Choice,
    Cores,
    Outcome,
}

#[derive(Clone, Debug)]
pub enum Note {
    /// The notes that follow belong to this stage. Slurm retries, so a stage can come again.
    Enter(Stage),
    /// What stops the job as a whole.
    Blocked(Obstacle),
    /// One condition that a node fails. A node can fail several.
    NodeRefused(NodeId, Obstacle),
    /// Nodes that are ruled out together, for one cause.
    NodesRefused(NodeSet, Obstacle),
    Placement(PlacementNote),
    Choice(ChoiceNote),
    Pass(PassNote),
}

#[derive(Clone, Debug, Default)]
pub struct Trace(Option<Vec<Note>>);

impl Trace {
    pub const fn off() -> Self {
        Self(None)
    }

    pub const fn on() -> Self {
        Self(Some(Vec::new()))
    }

    /// A check may stop at its first failure, or take a shortcut, only while this is false.
    #[inline]
    pub const fn is_on(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    pub fn note(&mut self, note: impl FnOnce() -> Note) {
        if let Some(notes) = &mut self.0 {
            notes.push(note());
        }
    }

    #[inline]
    pub fn enter(&mut self, stage: Stage) {
        self.note(|| Note::Enter(stage));
    }

    pub fn into_notes(self) -> Vec<Note> {
        self.0.unwrap_or_default()
    }
}
