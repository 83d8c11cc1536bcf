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
    pub reason: Option<String>,
    pub reason_time: Instant,
    pub reason_user: UserId,
    /// The line that last changed it.
    pub span: Option<Span>,
}

impl NodeState {
    pub fn takes_jobs(&self) -> bool {
        !(self.down || self.drain || self.failing || self.future)
    }
}
