//! How deciding code tells an onlooker what it finds, at no cost when nobody looks.

use alloc::vec::Vec;
use core::iter::successors;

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
    /// The notes that follow belong to this stage.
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

impl Note {
    /// The stage that it begins, if any.
    pub fn enters(&self) -> Option<Stage> {
        match self {
            Self::Enter(stage) => Some(*stage),
            Self::Placement(PlacementNote::Attempt(_)) => Some(Stage::Fit),
            _ => None,
        }
    }
}

/// What Slurm does again when it fails. Each lies within the one before.
#[derive(Clone, Copy)]
enum Retry {
    /// Backfill's search for room from one time on. It begins with [`PassNote::Trying`].
    StartTime,
    /// A test of one set of nodes. It begins with [`Stage::Fit`].
    Test,
    /// With certain cores in the way. It begins with [`PlacementNote::Attempt`].
    Attempt,
}

/// The notes of a turn, or of one [`Retry`] within it.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// Those that hold for all its retries.
    own: Vec<Note>,
    /// Each replaces the one before.
    retries: Vec<Notes>,
}

impl Notes {
    fn push(&mut self, note: Note) {
        match note {
            Note::Pass(PassNote::Trying { .. }) => self.begin(Retry::StartTime),
            Note::Enter(Stage::Fit) => self.begin(Retry::Test),
            Note::Placement(PlacementNote::Attempt(_)) => self.begin(Retry::Attempt),
            _ => {}
        }
        self.innermost().own.push(note);
    }

    fn begin(&mut self, retry: Retry) {
        self.around(retry).retries.push(Self::default());
    }

    /// A level that nothing began, such as the start time in a main pass, has no notes of its own.
    fn around(&mut self, retry: Retry) -> &mut Self {
        (0..retry as usize).fold(self, |notes, _| {
            let last = notes.retries.len().saturating_sub(1);
            notes.retries.resize_with(last + 1, Self::default);
            &mut notes.retries[last]
        })
    }

    fn innermost(&mut self) -> &mut Self {
        match self.retries.len() {
            0 => self,
            count => self.retries[count - 1].innermost(),
        }
    }

    /// Those that no retry has replaced.
    pub fn standing(&self) -> impl Iterator<Item = &Note> {
        successors(Some(self), |notes| notes.retries.last()).flat_map(|notes| &notes.own)
    }

    /// Without backfill's searches at later times.
    pub fn at_first_start_time(&self) -> Self {
        Self {
            own: self.own.clone(),
            retries: self.retries.iter().take(1).cloned().collect(),
        }
    }

    /// The same, before a test found room only after some jobs' ends.
    pub fn at_present(&self) -> Self {
        let is_foreseen =
            |note: &Note| matches!(note, Note::Placement(PlacementNote::Foreseen { .. }));
        let mut notes = self.at_first_start_time();
        let tests = &mut notes.around(Retry::Test).retries;
        let looks_ahead =
            |test: &Self| !test.own.is_empty() && test.all().into_iter().any(is_foreseen);
        tests.truncate(tests.iter().position(looks_ahead).unwrap_or(usize::MAX));
        notes
    }

    /// In the order noted, replaced or not.
    pub fn all(&self) -> Vec<&Note> {
        let within = self.retries.iter().flat_map(Self::all);
        self.own.iter().chain(within).collect()
    }
}

impl FromIterator<Note> for Notes {
    fn from_iter<I: IntoIterator<Item = Note>>(notes: I) -> Self {
        let mut nested = Self::default();
        notes.into_iter().for_each(|note| nested.push(note));
        nested
    }
}

#[derive(Clone, Debug, Default)]
pub struct Trace(Option<Notes>);

impl Trace {
    pub const fn off() -> Self {
        Self(None)
    }

    pub fn on() -> Self {
        Self(Some(Notes::default()))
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

    pub fn into_nested(self) -> Notes {
        self.0.unwrap_or_default()
    }

    /// In the order noted. Noting them again in another trace nests them there.
    pub fn into_notes(self) -> Vec<Note> {
        let Notes { mut own, retries } = self.into_nested();
        own.extend(
            retries
                .into_iter()
                .flat_map(|retry| Self(Some(retry)).into_notes()),
        );
        own
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::obstacle::placement::{Attempt, PlacementObstacle};
    use crate::model::time::{Duration, Instant};

    /// `S`, `T` and `A` begin a start time, a test and an attempt. A digit refuses that node.
    fn traced(script: &str) -> Notes {
        let mut trace = Trace::on();
        for step in script.chars() {
            let (from, length) = (Instant(0), Duration::ZERO);
            let note = match step {
                'T' => Note::Enter(Stage::Fit),
                'S' => Note::Pass(PassNote::Trying { from, length }),
                'A' => Note::Placement(PlacementNote::Attempt(Attempt::IdleCores)),
                'F' => Note::Placement(PlacementNote::Foreseen {
                    start: from,
                    after: Vec::new(),
                }),
                digit => Note::NodeRefused(
                    NodeId::new(digit as usize - '0' as usize),
                    PlacementObstacle::Excluded.into(),
                ),
            };
            trace.note(|| note);
        }
        trace.into_notes().into_iter().collect()
    }

    fn refused(notes: &Notes) -> Vec<usize> {
        let nodes = notes.standing().filter_map(|note| match note {
            Note::NodeRefused(node, _) => Some(node.index()),
            _ => None,
        });
        nodes.collect()
    }

    #[test]
    fn a_retry_replaces_only_its_like() {
        assert_eq!(refused(&traced("0T1A2A3")), [0, 1, 3]);
        assert_eq!(refused(&traced("0T1A2TA3")), [0, 3]);
        assert_eq!(refused(&traced("0A1A2")), [0, 2]);
        assert_eq!(refused(&traced("0S1T2A3S4T5")), [0, 4, 5]);
    }

    #[test]
    fn backfill_keeps_what_it_found_for_the_present() {
        let notes = traced("0S1T2A3T4A5FS6");
        assert_eq!(refused(&notes.at_first_start_time()), [0, 1, 4, 5]);
        assert_eq!(refused(&notes.at_present()), [0, 1, 2, 3]);
    }
}
