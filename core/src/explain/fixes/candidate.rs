//! One change that might start a job earlier.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Cost;
use super::amounts::ReducibleAmount;
use super::baseline::Baseline;
use super::request::{OptionEdit, Way};
use super::typing::Typed;
use crate::model::option::JobOption;
use crate::view::RemedyKind;

#[derive(Clone, Debug)]
pub struct FixCandidate {
    /// What it changes. Two fixes to one subject are both shown only if the second starts earlier.
    pub subject: FixSubject,
    /// An order, which a dial's threshold completes.
    pub text: String,
    pub kind: RemedyKind,
    pub cost: Cost,
    pub change: Change,
    /// The amount that the change lowers.
    pub dial: Option<ReducibleAmount>,
    /// The edits that go with the dial's.
    pub besides: Vec<OptionEdit>,
    /// An administrator also puts the job at the head of the queue.
    pub goes_first: bool,
    /// It is tried only if nothing simpler works.
    pub is_last_resort: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FixSubject {
    /// The job is submitted again as it is.
    Nothing,
    Option(JobOption),
    /// With its new value, on whichever line. `None` takes a flag out.
    Setting(&'static str, Option<String>),
    Release,
    NodesInService,
    /// Whatever these commands change.
    Commands(Vec<String>),
}

#[derive(Clone, Debug)]
pub enum Change {
    Commands(Typed),
    Options(Vec<OptionEdit>, Way),
    /// The lines that replace lines of the scenario, and those of them to show.
    File(BTreeMap<u32, Vec<String>>, Vec<String>),
}

impl FixCandidate {
    pub fn new(kind: RemedyKind, subject: FixSubject, text: String, change: Change) -> Self {
        Self {
            subject,
            text,
            kind,
            cost: Cost::TheCause,
            change,
            dial: None,
            besides: Vec::new(),
            goes_first: false,
            is_last_resort: false,
        }
    }

    /// A change to the job's own options.
    pub fn rewording(text: String, cost: Cost, edits: Vec<OptionEdit>) -> Self {
        let subject = edits.first().map_or(FixSubject::Nothing, |edit| {
            FixSubject::Option(edit.subject())
        });
        Self {
            cost,
            ..Self::new(
                RemedyKind::User,
                subject,
                text,
                Change::Options(edits, Way::Update),
            )
        }
    }

    pub fn commands(kind: RemedyKind, text: String, commands: Typed) -> Self {
        let subject = FixSubject::Commands(commands.played.clone());
        Self::new(kind, subject, text, Change::Commands(commands))
    }

    /// The same change, whatever the way of making it and however far its amount is lowered.
    pub fn is_same_change(&self, other: &Self) -> bool {
        let is_same = match (&self.dial, &other.dial, &self.change, &other.change) {
            (Some(one), Some(dial), ..) => {
                one.is_same_amount(dial) && OptionEdit::are_same(&self.besides, &other.besides)
            }
            (None, None, Change::Options(one, _), Change::Options(edits, _)) => {
                OptionEdit::are_same(one, edits)
            }
            (.., Change::Commands(one), Change::Commands(commands)) => {
                one.played == commands.played
            }
            (.., Change::File(one, _), Change::File(lines, _)) => {
                self.subject != FixSubject::Release || one == lines
            }
            _ => false,
        };
        is_same && self.subject == other.subject && self.goes_first == other.goes_first
    }

    /// Asks for less, by as little as will do.
    pub fn lowering(dial: &ReducibleAmount) -> Self {
        Self {
            dial: Some(dial.clone()),
            ..Self::rewording("ask for".into(), dial.cost, dial.edits())
        }
    }

    pub fn summary(&self) -> String {
        match &self.dial {
            Some(dial) => format!("{} {}", self.text, dial.threshold()),
            None => self.text.clone(),
        }
    }

    pub fn way(&self) -> Option<Way> {
        match self.change {
            Change::Options(_, way) => Some(way),
            _ => None,
        }
    }

    pub fn changes_nothing(&self) -> bool {
        matches!(&self.change, Change::Options(edits, _) if edits.is_empty())
    }

    /// It removes the very cause, by a command.
    pub fn is_cure(&self) -> bool {
        self.cost == Cost::TheCause && !self.goes_first && !matches!(self.change, Change::File(..))
    }

    pub fn touches(&self, subject: JobOption) -> bool {
        matches!(&self.change, Change::Options(edits, _) if edits.iter().any(|edit| edit.subject() == subject))
    }

    /// With its dial at `value`, in a search that began at `floor`.
    pub fn turned_to(&self, value: u64, floor: u64) -> Option<Self> {
        let dial = self.dial.as_ref()?.turned_to(value, floor);
        Some(Self {
            change: Change::Options([self.besides.clone(), dial.edits()].concat(), self.way()?),
            dial: Some(dial),
            ..self.clone()
        })
    }

    /// `None` where the change cannot be made in this way.
    pub fn made(&self, way: Way, ground: &Baseline) -> Option<Self> {
        let Change::Options(edits, _) = &self.change else {
            return None;
        };
        let can_update = ground
            .job()
            .is_some_and(|job| ground.unsent.is_none() && OptionEdit::can_update(edits, job));
        // A site's script may treat a new job quite otherwise.
        let is_alike = can_update && !ground.controller.config.site_script.runs();
        (way != Way::Update || can_update).then(|| Self {
            change: Change::Options(edits.clone(), way),
            // An update does the same, and keeps the job's place in the queue.
            is_last_resort: self.is_last_resort
                || way == Way::Resubmit && is_alike && !edits.is_empty() && !ground.is_closed,
            ..self.clone()
        })
    }

    /// This change together with a dial on something else, for a job with two things in its way.
    pub fn and(&self, lowered: &Self) -> Option<Self> {
        let (Change::Options(first, _), Change::Options(second, _)) =
            (&self.change, &lowered.change)
        else {
            return None;
        };
        (self.subject != lowered.subject).then(|| Self {
            text: format!("{}, and {}", self.text, lowered.text),
            change: Change::Options([first.clone(), second.clone()].concat(), Way::Update),
            besides: first.clone(),
            is_last_resort: true,
            ..lowered.clone()
        })
    }

    pub fn going_first(&self) -> Self {
        let mut text = self.text.clone();
        if let Some(initial) = text.get_mut(..1) {
            initial.make_ascii_lowercase();
        }
        Self {
            text: format!("put it at the head of the queue, and {text}"),
            kind: RemedyKind::Administrator,
            goes_first: true,
            is_last_resort: true,
            ..self.clone()
        }
    }
}
