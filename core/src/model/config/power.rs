//! The settings for power saving and reboots.

use alloc::vec::Vec;

use crate::model::sets::NodeSet;
use crate::model::span::Span;
use crate::model::time::{Duration, TimeLimit};

#[derive(Clone, Debug)]
pub struct PowerConfig {
    pub has_suspend_program: bool,
    pub has_resume_program: bool,
    pub has_reboot_program: bool,
    /// It has the first two programs, and a `SuspendTime` for some node.
    pub saves: bool,
    /// `power_save_interval`.
    pub interval: Duration,
    /// Nodes a minute. Zero sets no limit.
    pub suspend_rate: u32,
    pub resume_rate: u32,
    /// Of `SuspendExcNodes` and `SuspendExcParts`, those that are spared whatever happens.
    pub spared: NodeSet,
    /// Lists such as `n[1-8]:2`.
    pub spared_counts: Vec<(NodeSet, u32)>,
    pub spared_states: Vec<SparedState>,
    pub idle_on_node_suspend: bool,
    pub max_powered_nodes: Option<u32>,
    pub requeue_on_resume_failure: bool,
    /// `ReturnToService=2`.
    pub returns_to_service: bool,
}

/// An item of `SuspendExcStates`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SparedState {
    Cloud,
    Down,
    Drain,
    Fail,
    InvalidReg,
    Maintenance,
    NotResponding,
    Planned,
    Reserved,
}

/// A node's times, after its partitions' settings and its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PowerTimes {
    pub suspend_time: TimeLimit,
    pub suspend_timeout: Duration,
    pub resume_timeout: TimeLimit,
    pub resume_timeout_at: Option<Span>,
}

/// What a partition sets for its nodes.
#[derive(Clone, Copy, Debug, Default)]
pub struct PartitionPower {
    pub suspend_time: Option<TimeLimit>,
    pub suspend_timeout: Option<TimeLimit>,
    pub resume_timeout: Option<TimeLimit>,
    /// `PowerDownOnIdle`.
    pub down_on_idle: bool,
}

impl Default for PowerConfig {
    fn default() -> Self {
        Self {
            has_suspend_program: false,
            has_resume_program: false,
            has_reboot_program: false,
            saves: false,
            interval: Duration(10),
            suspend_rate: 60,
            resume_rate: 300,
            spared: NodeSet::default(),
            spared_counts: Vec::new(),
            spared_states: Vec::new(),
            idle_on_node_suspend: false,
            max_powered_nodes: None,
            requeue_on_resume_failure: false,
            returns_to_service: false,
        }
    }
}

impl Default for PowerTimes {
    fn default() -> Self {
        Self {
            suspend_time: TimeLimit::Unlimited,
            suspend_timeout: Duration(30),
            resume_timeout: TimeLimit::Of(Duration::MINUTE),
            resume_timeout_at: None,
        }
    }
}
