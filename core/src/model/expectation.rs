//! What an `expect` line says should hold once the lines above it have been played.

use alloc::string::String;
use alloc::vec::Vec;

use super::ids::JobLabel;
use super::sets::NodeSet;
use super::span::Span;
use super::time::{Instant, TimeLimit};

#[derive(Clone, Debug)]
pub struct Expectation {
    pub span: Span,
    pub about: About,
}

#[derive(Clone, Debug)]
pub enum About {
    /// The command above was refused, with this in its error.
    Refusal(String),
    Jobs(Jobs, Vec<ExpectedValue>),
}

/// Each stands for all of an array's tasks, and a name for all jobs that have it.
#[derive(Clone, Debug)]
pub enum Jobs {
    Labelled(JobLabel),
    Named(String),
}

#[derive(Clone, Debug)]
pub struct ExpectedValue {
    /// Its name in the catalog.
    pub key: &'static str,
    pub relation: Comparator,
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparator {
    Is,
    IsNot,
    AtMost,
    AtLeast,
}

#[derive(Clone, Debug)]
pub enum Value {
    Word(String),
    Moment(Instant),
    Limit(TimeLimit),
    Count(u64),
    Nodes(NodeSet),
}
