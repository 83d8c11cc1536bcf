//! A node's `State`: a base state and flags, and what they mean for jobs.

use alloc::string::String;

use super::ids::UserId;
use super::span::Span;
use super::time::Instant;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeState {
    pub base: BaseState,
    pub flags: NodeFlags,
    pub power: Power,
    pub reason: Option<String>,
    pub reason_time: Instant,
    pub reason_user: UserId,
    /// The line that last changed it.
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BaseState {
    /// `IDLE`, `MIXED` or `ALLOCATED`, which follows from the jobs on it.
    #[default]
    Up,
    Down,
    /// Defined, but not yet part of the cluster.
    Future,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NodeFlags {
    pub drain: bool,
    /// Drains it under another name.
    pub fail: bool,
    /// It registered with less than its line says. Only a corrected line lets it resume.
    pub invalid_reg: bool,
    /// It takes no new job, but keeps those that it has.
    pub not_responding: bool,
pub cloud: bool,
}

/// Why a node takes no jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outage {
    Future,
    Down,
    Drain,
    Fail,
    NotResponding,
    PoweringDown,
}

/// The flags `POWERING_UP`, `POWERING_DOWN` and `POWERED_DOWN`, which exclude each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Power {
    #[default]
    Up,
    PoweringUp,
    PoweringDown,
    PoweredDown,
}

impl NodeState {
    /// The gravest, where there are several.
    pub fn outage(&self) -> Option<Outage> {
        // `INVALID_REG` always comes with `DRAIN`.
        let NodeFlags {
            drain,
            fail,
            invalid_reg: _,
            not_responding, cloud: _, } = self.flags;
        match self.base {
            BaseState::Future => Some(Outage::Future),
            BaseState::Down => Some(Outage::Down),
            BaseState::Up if drain => Some(Outage::Drain),
            BaseState::Up if fail => Some(Outage::Fail),
            BaseState::Up if not_responding => Some(Outage::NotResponding),
            BaseState::Up => (self.power == Power::PoweringDown).then_some(Outage::PoweringDown),
        }
    }

    pub fn takes_jobs(&self) -> bool {
        self.outage().is_none()
    }

    /// Neither down nor future, so that the jobs on it go on.
    pub fn is_up(&self) -> bool {
        self.base == BaseState::Up
    }

    /// Whether there is anything for `State=RESUME` to undo.
    pub fn can_resume(&self) -> bool {
        self.power == Power::PoweringDown
            || self
                .outage()
                .is_some_and(|outage| outage != Outage::NotResponding)
    }
}
