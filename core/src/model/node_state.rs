//! Whether a node takes jobs.

use alloc::string::String;

use super::span::Span;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeState {
    pub down: bool,
    pub drain: bool,
    /// Defined, but not yet part of the cluster.
    pub future: bool,
    pub reason: Option<String>,
    /// The line that last changed it.
    pub span: Option<Span>,
}

impl NodeState {
    pub fn takes_jobs(&self) -> bool {
        !(self.down || self.drain || self.future)
    }
}
