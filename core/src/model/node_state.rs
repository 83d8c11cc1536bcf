//! Whether a node takes jobs.

use alloc::string::String;

use super::ids::UserId;
use super::span::Span;
use super::time::Instant;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeState {
    pub down: bool,
    pub drain: bool,
    /// `State=FAIL`, which drains it under another name.
    pub failing: bool,
    /// Defined, but not yet part of the cluster.
    pub future: bool,
    /// It registered with less than its line says. Only a corrected line lets it resume.
    pub invalid_registration: bool,
    /// It takes no new job, but keeps those that it has.
    pub not_responding: bool,
    pub power: Power,
    pub reason: Option<String>,
    pub reason_time: Instant,
    pub reason_user: UserId,
    /// The line that last changed it.
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Power {
    #[default]
    Up,
    PoweringUp,
    PoweringDown,
    PoweredDown,
}

impl NodeState {
    pub fn takes_jobs(&self) -> bool {
        !(self.can_resume() || self.not_responding)
    }

    /// Whether there is anything for `State=RESUME` to undo.
    pub fn can_resume(&self) -> bool {
        self.down || self.drain || self.failing || self.future || self.power == Power::PoweringDown
    }
}
