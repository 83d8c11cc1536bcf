//! The settings for priority, accounting and preemption.

use alloc::string::String;
use alloc::vec::Vec;

use crate::model::time::Duration;

#[derive(Clone, Debug)]
pub struct PriorityConfig {
    /// False with `priority/basic`.
    pub multifactor: bool,
    pub calc_period: Duration,
    pub decay_half_life: Duration,
    pub max_age: Duration,
    pub usage_reset: UsageReset,
    pub favor_small: bool,
    pub dampening: u32,
    pub weights: PriorityWeights,
    pub flags: PriorityFlags,
}

/// `PriorityUsageResetPeriod`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UsageReset {
    Never,
    Daily,
    Weekly,
    Monthly,
    Quarterly,
    Yearly,
}

#[derive(Clone, Debug, Default)]
pub struct PriorityWeights {
    pub age: u32,
    pub association: u32,
    pub fair_share: u32,
    pub job_size: u32,
    pub partition: u32,
    pub qos: u32,
    /// By lower-case resource name, such as `cpu` or `gres/gpu`.
    pub tres: Vec<(String, f64)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PriorityFlags {
    pub accrue_always: bool,
    pub calculate_running: bool,
    pub depth_oblivious: bool,
    pub no_fair_tree: bool,
    pub incr_only: bool,
    pub max_tres: bool,
    pub max_tres_gres: bool,
    pub no_normal_assoc: bool,
    pub no_normal_part: bool,
    pub no_normal_qos: bool,
    pub no_normal_tres: bool,
    pub small_relative_to_time: bool,
}

impl Default for PriorityConfig {
    fn default() -> Self {
        let week = Duration(7 * Duration::DAY.0);
        Self {
            multifactor: true,
            calc_period: Duration::minutes(5),
            decay_half_life: week,
            max_age: week,
            usage_reset: UsageReset::Never,
            favor_small: false,
            dampening: 1,
            weights: PriorityWeights::default(),
            flags: PriorityFlags::default(),
        }
    }
}

/// The `enforce_*` fields hold what `AccountingStorageEnforce` implies as well as what it names.
#[derive(Clone, Debug, Default)]
pub struct AccountingConfig {
    /// The configuration names slurmdbd, or the scenario uses `sacctmgr`.
    pub database: bool,
    pub enforce_associations: bool,
    pub enforce_limits: bool,
    pub enforce_qos: bool,
    pub enforce_safe: bool,
    /// `AccountingStorageTRES`, in lower case.
    pub extra_tres: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct PreemptConfig {
    pub by: PreemptBy,
    pub mode: PreemptMode,
    pub exempt_time: Duration,
    pub youngest_first: bool,
    pub strict_order: bool,
    pub reclaim_licenses: bool,
    pub reorder_count: Option<u32>,
    pub min_exempt_priority: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PreemptBy {
    #[default]
    Nothing,
    PartitionTier,
    Qos,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PreemptMode {
    pub action: PreemptAction,
    pub gang: bool,
    pub within: bool,
    pub priority: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PreemptAction {
    #[default]
    Off,
    Cancel,
    Requeue,
    Suspend,
}
