//! A node's `State`: a base state and flags, and what they mean for jobs.

use alloc::format;
use alloc::string::String;

use super::ids::{NodeId, UserId};
use super::sets::NodeSet;
use super::span::Span;
use super::time::Instant;

/// The reasons that the controller gives a node which it waited for in vain.
pub const RESUME_TIMEOUT: &str = "ResumeTimeout reached";
pub const REBOOT_TIMEOUT: &str = "reboot timed out";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeState {
    pub base: BaseState,
    pub flags: NodeFlags,
    pub power: Power,
    pub power_down: PowerDown,
    pub reboot: Reboot,
    /// When it began to power down, to power up or to reboot.
    pub since: Instant,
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
    /// `POWER_UP`: an administrator has asked for it to boot.
    pub power_up: bool,
    /// Backfill and `UnavailableNodes` take it to be down, whatever its base state.
    pub counts_as_down: bool,
}

/// Why a node takes no jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outage {
    Future,
    Rebooting,
    Down,
    Drain,
    Fail,
    NotResponding,
    PoweringDown,
    DueToPowerDown,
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

/// The flag `POWER_DOWN`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum PowerDown {
    #[default]
    No,
    /// It goes on taking jobs until it first has none.
    WhenIdle,
    Due,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reboot {
    pub requested: bool,
    pub issued: bool,
    pub next_state: Option<NextState>,
    /// `ASAP` drained a node that wasn't drained before.
    pub has_drained: bool,
    /// Backfill plans jobs on it, for its `nextstate=RESUME`.
    pub is_expected_back: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NextState {
    Down,
    Resume,
}

impl NodeState {
    /// The gravest, where there are several.
    pub fn outage(&self) -> Option<Outage> {
        let is_rebooting =
            self.reboot.issued && (self.base == BaseState::Down || self.flags.not_responding);
        // `INVALID_REG` always comes with `DRAIN`.
        Some(match self.base {
            BaseState::Future => Outage::Future,
            _ if is_rebooting => Outage::Rebooting,
            BaseState::Down => Outage::Down,
            _ if self.flags.drain => Outage::Drain,
            _ if self.flags.fail => Outage::Fail,
            _ if self.flags.not_responding => Outage::NotResponding,
            _ if self.power == Power::PoweringDown => Outage::PoweringDown,
            _ if self.power_down == PowerDown::Due => Outage::DueToPowerDown,
            _ => return None,
        })
    }

    pub fn takes_jobs(&self) -> bool {
        self.outage().is_none()
    }

    /// Neither down nor future, so that the jobs on it go on.
    pub fn is_up(&self) -> bool {
        self.base == BaseState::Up
    }

    /// For backfill and `UnavailableNodes`, which don't notice that a node goes down to reboot.
    pub fn counts_as_up(&self) -> bool {
        (self.is_up() || self.reboot.issued) && !self.flags.counts_as_down
    }

    /// It is down, drained or failing, which are the states that have a reason.
    pub fn is_withdrawn(&self) -> bool {
        !self.is_up() || self.flags.drain || self.flags.fail
    }

    /// Its outage ends without a command, if its boot succeeds.
    pub fn comes_back(&self) -> bool {
        let Reboot {
            next_state,
            has_drained,
            ..
        } = self.reboot;
        let stays_drained = self.flags.drain && next_state.is_none() && !has_drained;
        match self.outage() {
            _ if self.flags.fail || self.flags.invalid_reg => false,
            Some(Outage::Future) => false,
            _ if self.reboot.requested || self.reboot.issued => {
                next_state != Some(NextState::Down) && !stays_drained
            }
            Some(Outage::Drain) => self.power_down != PowerDown::No,
            Some(Outage::NotResponding) => self.power == Power::PoweringUp,
            outage => outage != Some(Outage::Down),
        }
    }

    /// Whether there is anything for `State=RESUME` to undo.
    pub fn can_resume(&self) -> bool {
        self.power == Power::PoweringDown || self.is_withdrawn() || self.reboot.requested
    }

    /// As the controller does: after any reason that the node has.
    pub fn add_reason(&mut self, text: &str, now: Instant) {
        let addition = format!(" : {text}");
        match &mut self.reason {
            Some(reason) if reason.contains(&addition) => {}
            Some(reason) => *reason += &addition,
            None => self.reason = Some(text.into()),
        }
        (self.reason_time, self.reason_user) = (now, UserId::ROOT);
    }
}

/// The nodes that are chosen after others, for being off or due to reboot.
#[derive(Clone, Debug, Default)]
pub struct PowerSets {
    /// Powering down or powered down.
    pub off: NodeSet,
    pub booting: NodeSet,
    /// A reboot is requested or issued.
    pub rebooting: NodeSet,
    /// See [`Reboot::is_expected_back`].
    pub expected_back: NodeSet,
}

impl PowerSets {
    pub fn note(&mut self, node: NodeId, state: &NodeState) {
        self.off.set(
            node,
            matches!(state.power, Power::PoweringDown | Power::PoweredDown),
        );
        self.booting.set(node, state.power == Power::PoweringUp);
        self.rebooting
            .set(node, state.reboot.requested || state.reboot.issued);
        self.expected_back.set(node, state.reboot.is_expected_back);
    }

    pub fn is_on(&self, node: NodeId) -> bool {
        !self.off.contains(node) && !self.booting.contains(node)
    }

    pub fn are_on(&self, nodes: &NodeSet) -> bool {
        !self.off.overlaps(nodes) && !self.booting.overlaps(nodes)
    }

    pub fn is_empty(&self) -> bool {
        self.off.is_empty() && self.booting.is_empty() && self.rebooting.is_empty()
    }
}
