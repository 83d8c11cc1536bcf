//! Where Slurm's JSON keeps each field that `scontrol` prints. It has moved between releases, so a
//! field lists its paths, and the first that leads to a value counts.

use alloc::vec::Vec;

use crate::model::option::{JobOption, JsonPlace};

#[derive(Clone, Copy)]
pub enum Form {
    Plain,
    /// Zero stands for "not set".
    Positive,
    /// Seconds since 1970.
    Time,
    /// A duration.
    Seconds,
}

pub type JsonField = (&'static str, &'static str, Form);
pub type Fields = &'static [JsonField];

use Form::*;

#[rustfmt::skip]
pub const NODE: Fields = &[
    ("CPUTot", "cpus", Plain),
    ("Sockets", "sockets", Plain),
    ("CoresPerSocket", "cores", Plain),
    ("ThreadsPerCore", "threads", Plain),
    ("RealMemory", "real_memory", Plain),
    ("TmpDisk", "temporary_disk", Plain),
    ("Weight", "weight", Plain),
    ("AvailableFeatures", "features", Plain),
    ("ActiveFeatures", "active_features", Plain),
    ("Gres", "gres", Plain),
    ("GresDrain", "gres_drained", Plain),
    ("RestrictedCoresPerGPU", "res_cores_per_gpu", Positive),
    ("MCS_label", "mcs_label", Plain),
    ("ResumeAfterTime", "resume_after", Time),
    ("NextState", "next_state_after_reboot", Plain),
    ("GresUsed", "gres_used", Plain),
    ("CoreSpecCount", "specialized_cores", Positive),
    ("CPUSpecList", "specialized_cpus", Plain),
    ("MemSpecLimit", "specialized_memory", Positive),
    ("CPUAlloc", "alloc_cpus", Plain),
    ("AllocMem", "alloc_memory", Plain),
    ("State", "state", Plain),
    ("StateFlags", "state_flags", Plain),
    ("Reason", "reason", Plain),
    ("Partitions", "partitions", Plain),
    ("LastBusyTime", "last_busy", Time),
];

#[rustfmt::skip]
pub const PARTITION: Fields = &[
    ("Nodes", "nodes.configured nodes", Plain),
    ("TotalNodes", "nodes.total total_nodes", Plain),
    ("AllowAccounts", "accounts.allowed allowed_accounts", Plain),
    ("DenyAccounts", "accounts.deny denied_accounts", Plain),
    ("AllowGroups", "groups.allowed allowed_groups", Plain),
    ("AllowQos", "qos.allowed allowed_qos", Plain),
    ("DenyQos", "qos.deny denied_qos", Plain),
    ("QOS", "qos.assigned qos", Plain),
    ("Alternate", "alternate alternative", Plain),
    ("TRESBillingWeights", "tres.billing_weights billing_weights", Plain),
    ("SelectTypeParameters", "select_type", Plain),
    ("DefMemPerCPU", "defaults.partition_memory_per_cpu", Positive),
    ("DefMemPerNode", "defaults.partition_memory_per_node", Positive),
    ("MaxMemPerCPU", "maximums.partition_memory_per_cpu", Positive),
    ("MaxMemPerNode", "maximums.partition_memory_per_node", Positive),
    ("DefaultTime", "defaults.time default_time_limit", Positive),
    ("MaxTime", "maximums.time max_time_limit", Positive),
    ("OverTimeLimit", "maximums.over_time_limit over_time_limit", Positive),
    ("JobDefaults", "defaults.job", Plain),
    ("GraceTime", "grace_time preemption_grace_time", Plain),
    ("MaxCPUsPerNode", "maximums.cpus_per_node maximum_cpus_per_node", Positive),
    ("MaxCPUsPerSocket", "maximums.cpus_per_socket", Positive),
    ("MaxNodes", "maximums.nodes maximum_nodes_per_job", Positive),
    ("MinNodes", "minimums.nodes", Plain),
    ("PriorityJobFactor", "priority.job_factor priority_job_factor", Plain),
    ("PriorityTier", "priority.tier priority_tier", Plain),
    ("State", "partition.state state", Plain),
    ("Exclusive", "partition.exclusive", Plain),
    ("PreemptMode", "preempt_mode preemption_mode", Plain),
    ("Topology", "topology", Plain),
    ("Flags", "flags", Plain),
    ("SharingJobs", "maximums.oversubscribe.jobs", Positive),
    ("SharingFlags", "maximums.oversubscribe.flags", Plain),
];

/// A job's fields: those below, and those that show an option.
pub fn job() -> Vec<JsonField> {
    let of_option = |option: JobOption| match option.row().shown? {
        (name, JsonPlace::Plain(paths)) => Some((name, paths, Plain)),
        (name, JsonPlace::Positive(paths)) => Some((name, paths, Positive)),
        (name, JsonPlace::Moment(paths)) => Some((name, paths, Time)),
        (_, JsonPlace::Flag(_) | JsonPlace::Derived) => None,
    };
    JOB.iter()
        .copied()
        .chain(JobOption::all().filter_map(of_option))
        .collect()
}

#[rustfmt::skip]
const JOB: Fields = &[
    ("JobId", "job_id", Plain),
    ("ArrayJobId", "array_job_id", Positive),
    ("ArrayTaskId", "array_task_string array_task_id", Plain),
    ("ArrayTaskThrottle", "array_max_tasks", Positive),
    ("HetJobId", "het_job_id", Positive),
    ("HetJobOffset", "het_job_offset", Plain),
    ("UserId", "user_name user_id", Plain),
    ("JobState", "job_state", Plain),
    ("Reason", "state_reason", Plain),
    ("Restarts", "restart_cnt", Plain),
    ("SubmitTime", "submit_time", Time),
    ("AccrueTime", "accrue_time", Time),
    ("StartTime", "start_time", Time),
    ("EndTime", "end_time", Time),
    ("LastSchedEval", "last_sched_evaluation", Time),
    ("NodeList", "nodes", Plain),
    ("SchedNodeList", "scheduled_nodes", Plain),
    ("MaxNodes", "max_nodes", Positive),
    ("NumCPUs", "cpus", Positive),
    ("ReqTRES", "tres_req_str", Plain),
    ("AllocTRES", "tres_alloc_str", Plain),
    ("LicensesAlloc", "licenses_allocated", Plain),
    ("ThreadSpec", "thread_spec", Positive),
    ("MCS_label", "mcs_label", Plain),
    ("Reboot", "reboot", Positive),
    ("BurstBuffer", "burst_buffer", Plain),
    ("BatchFeatures", "batch_features", Plain),
    ("CronJob", "cron", Plain),
    ("FedOrigin", "federation_origin", Plain),
    ("MemUpdate", "memory_update_delay", Positive),
    ("SwitchWait", "maximum_switch_wait_time", Positive),
    ("Flags", "flags", Plain),
];

/// As `sacct --json` has it, under the names of its table's columns.
#[rustfmt::skip]
pub const FINISHED_JOB: Fields = &[
    ("JobID", "job_id", Plain),
    ("ArrayJobId", "array.job_id", Positive),
    ("ArrayTaskId", "array.task_id", Plain),
    ("HetJobId", "het.job_id", Positive),
    ("HetJobOffset", "het.job_offset", Plain),
    ("JobName", "name", Plain),
    ("User", "user", Plain),
    ("Account", "account", Plain),
    ("Partition", "partition", Plain),
    ("QOS", "qos", Plain),
    ("State", "state.current", Plain),
    ("NodeList", "nodes", Plain),
    ("Constraints", "constraints", Plain),
    ("SubmitLine", "submit_line", Plain),
    ("Eligible", "time.eligible", Time),
    ("Submit", "time.submission", Time),
    ("Start", "time.start", Time),
    ("End", "time.end", Time),
    ("ElapsedRaw", "time.elapsed", Plain),
    ("Timelimit", "time.limit", Positive),
    ("ReqCPUS", "required.CPUs", Plain),
    ("NNodes", "allocation_nodes", Plain),
    ("ReqTRES", "tres.requested", Plain),
    ("AllocTRES", "tres.allocated", Plain),
];

#[rustfmt::skip]
pub const RESERVATION: Fields = &[
    ("StartTime", "start_time", Time),
    ("EndTime", "end_time", Time),
    ("Nodes", "node_list", Plain),
    ("PartitionName", "partition", Plain),
    ("Features", "features", Plain),
    ("TRES", "tres", Plain),
    ("PurgeTime", "purge_completed.time", Seconds),
    ("Groups", "groups", Plain),
    ("QOS", "qos", Plain),
    ("AllowedPartitions", "allowed_partitions", Plain),
    ("MaxStartDelay", "max_start_delay", Seconds),
    ("BurstBuffer", "burst_buffer", Plain),
    ("Users", "users", Plain),
    ("Accounts", "accounts", Plain),
    ("Licenses", "licenses", Plain),
    ("Flags", "flags", Plain),
];

#[rustfmt::skip]
pub const QOS: Fields = &[
    ("Priority", "priority", Plain),
    ("Flags", "flags", Plain),
    ("GraceTime", "limits.grace_time", Positive),
    ("Preempt", "preempt.list", Plain),
    ("PreemptMode", "preempt.mode", Plain),
    ("PreemptExemptTime", "preempt.exempt_time", Seconds),
    ("UsageThreshold", "usage_threshold", Positive),
    ("UsageFactor", "usage_factor", Plain),
    ("LimitFactor", "limits.factor", Positive),
    ("GrpJobs", "limits.max.active_jobs.count", Plain),
    ("GrpJobsAccrue", "limits.max.active_jobs.accruing", Plain),
    ("GrpSubmitJobs", "limits.max.jobs.count", Plain),
    ("GrpTRES", "limits.max.tres.total", Plain),
    ("GrpTRESMins", "limits.max.tres.minutes.total", Plain),
    ("GrpTRESRunMins", "limits.max.tres.minutes.per.qos", Plain),
    ("GrpWall", "limits.max.wall_clock.per.qos", Plain),
    ("MaxWall", "limits.max.wall_clock.per.job", Plain),
    ("MaxJobsPA", "limits.max.jobs.active_jobs.per.account", Plain),
    ("MaxJobsPU", "limits.max.jobs.active_jobs.per.user", Plain),
    ("MaxSubmitPA", "limits.max.jobs.per.account", Plain),
    ("MaxSubmitPU", "limits.max.jobs.per.user", Plain),
    ("MaxJobsAccruePA", "limits.max.accruing.per.account", Plain),
    ("MaxJobsAccruePU", "limits.max.accruing.per.user", Plain),
    ("MaxTRES", "limits.max.tres.per.job", Plain),
    ("MaxTRESPerNode", "limits.max.tres.per.node", Plain),
    ("MaxTRESPA", "limits.max.tres.per.account", Plain),
    ("MaxTRESPU", "limits.max.tres.per.user", Plain),
    ("MaxTRESMins", "limits.max.tres.minutes.per.job", Plain),
    ("MaxTRESRunMinsPA", "limits.max.tres.minutes.per.account", Plain),
    ("MaxTRESRunMinsPU", "limits.max.tres.minutes.per.user", Plain),
    ("MinTRES", "limits.min.tres.per.job", Plain),
    ("MinPrioThresh", "limits.min.priority_threshold", Plain),
];

#[rustfmt::skip]
pub const LICENCE: Fields = &[
    ("Total", "Total", Plain),
    ("Used", "Used", Plain),
    ("LastDeficit", "LastDeficit", Plain),
];

#[rustfmt::skip]
pub const ASSOCIATION: Fields = &[
    ("Cluster", "cluster", Plain),
    ("Account", "account", Plain),
    ("User", "user", Plain),
    ("Partition", "partition", Plain),
    ("Parent", "parent_account", Plain),
    ("Fairshare", "shares_raw", Plain),
    ("Priority", "priority", Plain),
    ("QOS", "qos", Plain),
    ("DefaultQOS", "default.qos", Plain),
    ("GrpJobs", "max.jobs.per.count", Plain),
    ("GrpJobsAccrue", "max.jobs.per.accruing", Plain),
    ("GrpSubmitJobs", "max.jobs.per.submitted", Plain),
    ("GrpWall", "max.per.account.wall_clock", Plain),
    ("GrpTRES", "max.tres.total", Plain),
    ("GrpTRESMins", "max.tres.group.minutes", Plain),
    ("GrpTRESRunMins", "max.tres.group.active", Plain),
    ("MaxJobs", "max.jobs.active", Plain),
    ("MaxJobsAccrue", "max.jobs.accruing", Plain),
    ("MaxSubmitJobs", "max.jobs.total", Plain),
    ("MaxWall", "max.jobs.per.wall_clock", Plain),
    ("MaxTRES", "max.tres.per.job", Plain),
    ("MaxTRESPerNode", "max.tres.per.node", Plain),
    ("MaxTRESMins", "max.tres.minutes.per.job", Plain),
    ("MinPrioThresh", "min.priority_threshold", Plain),
];

/// Flags as JSON spells them, and as the commands do.
#[rustfmt::skip]
pub const SPELLINGS: [(&str, &str); 16] = [
    ("PARTITION_MINIMUM_NODE", "PartitionMinNodes"),
    ("PARTITION_MAXIMUM_NODE", "PartitionMaxNodes"),
    ("PARTITION_TIME_LIMIT", "PartitionTimeLimit"),
    ("ENFORCE_USAGE_THRESHOLD", "EnforceUsageThreshold"),
    ("NO_RESERVE", "NoReserve"),
    ("REQUIRED_RESERVATION", "RequiresReservation"),
    ("DENY_LIMIT", "DenyOnLimit"),
    ("OVERRIDE_PARTITION_QOS", "OverPartQOS"),
    ("NO_DECAY", "NoDecay"),
    ("RELATIVE", "Relative"),
    ("USAGE_FACTOR_SAFE", "UsageFactorSafe"),
    ("STATIC", "STATIC_ALLOC"),
    ("REOCCURRING", ""),
    ("CLUSTER_GLOBAL", ""),
    ("DISABLED", ""),
    ("disabled", ""),
];
