//! `SchedulerType`, `SchedulerParameters`, and the settings that govern a job's life.

use alloc::string::String;

use crate::model::time::{Duration, TimeLimit};

#[derive(Clone, Debug)]
pub struct SchedulerConfig {
    /// `SchedulerParameters` as written.
    pub parameters: Option<String>,
    /// False with `sched/builtin`.
    pub backfill_enabled: bool,
    /// `None` turns main passes off.
    pub interval: Option<Duration>,
    /// `batch_sched_delay`.
    pub batch_delay: Duration,
    /// `sched_min_interval`, to the nearest second.
    pub min_interval: Duration,
    pub default_queue_depth: u32,
    pub partition_job_depth: Option<u32>,
    /// `sched_max_job_start`.
    pub max_starts: Option<u32>,
    /// `defer` or `defer_batch`: the pass after a kill or an epilog waits for `batch_sched_delay` too.
    pub defer: bool,
    pub allow_zero_lic: bool,
    pub assoc_limit_stop: bool,
    pub assoc_limit_continue: bool,
    pub pack_serial_at_end: bool,
    pub time_min_as_soft_limit: bool,
    pub max_switch_wait: Duration,
    pub complete_wait: Duration,
    /// `SchedulerTimeSlice`.
    pub time_slice: Duration,
    pub reduce_completing_frag: bool,
    pub backfill: BackfillConfig,
}

/// The `bf_*` parameters, by their names without that prefix.
#[derive(Clone, Debug)]
pub struct BackfillConfig {
    /// `None` turns periodic backfill off.
    pub interval: Option<Duration>,
    pub window: Duration,
    pub window_linear: Option<Duration>,
    pub resolution: Duration,
    pub max_job_test: u32,
    pub max_job_start: Option<u32>,
    pub max_job_user: Option<u32>,
    pub max_job_part: Option<u32>,
    pub max_job_user_part: Option<u32>,
    pub max_job_assoc: Option<u32>,
    pub max_job_array_resv: u32,
    pub job_part_count_reserve: Option<u32>,
    pub min_age_reserve: Option<Duration>,
    pub min_prio_reserve: Option<u32>,
    pub node_space_size: Option<u32>,
    pub one_resv_per_job: bool,
    pub running_job_reserve: bool,
    pub busy_nodes: bool,
    pub licenses: bool,
    pub hetjob_immediate: bool,
    pub allow_magnetic_slot: bool,
    pub hetjob_prio: Option<HetPriority>,
}

/// Which of a heterogeneous job's priorities stands for all its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HetPriority {
    Min,
    Average,
    Max,
}

#[derive(Clone, Debug)]
pub struct JobConfig {
    pub enforce_partition_limits: EnforcePartLimits,
    pub first_id: u32,
    pub max_count: u32,
    pub max_array_size: u32,
    /// `max_array_tasks`.
    pub max_array_tasks: Option<u32>,
    pub max_tasks_per_node: u32,
    /// `JobRequeue`.
    pub requeue: bool,
    pub over_time_limit: TimeLimit,
    pub kill_invalid_depend: bool,
    pub kill_wait: Duration,
    /// `MinJobAge`.
    pub min_age: Duration,
    pub message_timeout: Duration,
    /// `ResvOverRun`.
    pub reservation_overrun: TimeLimit,
    /// `requeue_delay`, if it is set.
    pub requeue_delay: Option<Duration>,
    pub enable_user_top: bool,
    pub enable_expedited_requeue: bool,
    pub enable_stepmgr: bool,
    pub user_resv_delete: bool,
    pub disable_job_shrink: bool,
    /// How many lists of dependencies the search for a circle reads.
    pub max_depend_depth: u32,
    pub ignore_prefer_validation: bool,
    pub ignore_constraint_validation: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EnforcePartLimits {
    #[default]
    No,
    Any,
    All,
}

impl Default for SchedulerConfig {
    fn default() -> Self {
        Self {
            parameters: None,
            backfill_enabled: true,
            interval: Some(Duration(60)),
            batch_delay: Duration(3),
            min_interval: Duration::ZERO,
            default_queue_depth: 100,
            partition_job_depth: None,
            max_starts: None,
            defer: false,
            allow_zero_lic: false,
            assoc_limit_stop: false,
            assoc_limit_continue: false,
            pack_serial_at_end: false,
            time_min_as_soft_limit: false,
            max_switch_wait: Duration(300),
            complete_wait: Duration::ZERO,
            time_slice: Duration(30),
            reduce_completing_frag: false,
            backfill: BackfillConfig::default(),
        }
    }
}

impl Default for BackfillConfig {
    fn default() -> Self {
        Self {
            interval: Some(Duration(30)),
            window: Duration::DAY,
            window_linear: None,
            resolution: Duration(60),
            max_job_test: 500,
            max_job_start: None,
            max_job_user: None,
            max_job_part: None,
            max_job_user_part: None,
            max_job_assoc: None,
            max_job_array_resv: 20,
            job_part_count_reserve: None,
            min_age_reserve: None,
            min_prio_reserve: None,
            node_space_size: None,
            one_resv_per_job: false,
            running_job_reserve: false,
            busy_nodes: false,
            licenses: false,
            hetjob_immediate: false,
            allow_magnetic_slot: false,
            hetjob_prio: None,
        }
    }
}

impl Default for JobConfig {
    fn default() -> Self {
        Self {
            enforce_partition_limits: EnforcePartLimits::No,
            first_id: 1,
            max_count: 10_000,
            max_array_size: 1001,
            max_array_tasks: None,
            max_tasks_per_node: 512,
            requeue: true,
            over_time_limit: TimeLimit::Of(Duration::ZERO),
            kill_invalid_depend: false,
            kill_wait: Duration(30),
            min_age: Duration(300),
            message_timeout: Duration(10),
            reservation_overrun: TimeLimit::Of(Duration::ZERO),
            requeue_delay: None,
            enable_user_top: false,
            enable_expedited_requeue: false,
            enable_stepmgr: false,
            user_resv_delete: false,
            disable_job_shrink: false,
            max_depend_depth: 10,
            ignore_prefer_validation: false,
            ignore_constraint_validation: false,
        }
    }
}
