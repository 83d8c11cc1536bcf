//! General settings that Slurm refuses together, or one without another.

use alloc::collections::BTreeSet;
use alloc::format;

use super::entry::{Entries, Entry};
use super::faults::{Faults, OLDEST_RECORDED, code};
use super::site::Site;
use super::values::{has_item, is_preempt_mode, is_standard_tres, is_tres};
use crate::model::release::Release;
use crate::syntax::values::{duration, split_digits};

/// What a conflict is judged by.
#[derive(PartialEq, Eq)]
enum Basis {
    Present,
    /// Also by what is not set, so only in a whole configuration.
    Absent,
}
use Basis::{Absent, Present};

struct Conflict {
    /// The setting that is blamed. Without it there is no conflict.
    at: &'static str,
    basis: Basis,
    since: Option<Release>,
    holds: fn(&Site, &Entries) -> bool,
    message: &'static str,
    fix: &'static str,
}

const RECORDED: Option<Release> = Some(OLDEST_RECORDED);

const CONFLICTS: &[Conflict] = &[
    Conflict {
        at: "BackupAddr",
        basis: Absent,
        since: None,
        holds: |_, set| set.get("BackupController").is_none() && set.get("SlurmctldHost").is_none(),
        message: "`BackupAddr` is set without `BackupController`.",
        fix: "Name the backup in a second `SlurmctldHost` line, and delete this.",
    },
    Conflict {
        at: "PreemptType",
        basis: Absent,
        since: None,
        holds: |_, set| {
            preempts(set) && is_preempt_mode(set.value("PreemptMode")) && !displaces(set)
        },
        message: "`PreemptType` turns preemption on, but `PreemptMode` says nothing of what happens to the displaced job.",
        fix: "Set `PreemptMode` to `CANCEL`, `REQUEUE` or `SUSPEND,GANG`. A partition or QOS can still have `OFF`.",
    },
    Conflict {
        at: "PreemptMode",
        basis: Absent,
        since: None,
        holds: |_, set| displaces(set) && !preempts(set),
        message: "`PreemptMode` displaces jobs, but no `PreemptType` says which.",
        fix: "Set `PreemptType` to `preempt/partition_prio` or `preempt/qos`, or write `PreemptMode=OFF`.",
    },
    Conflict {
        at: "PreemptMode",
        basis: Present,
        since: None,
        holds: |_, set| {
            ["SUSPEND", "ON"]
                .iter()
                .any(|mode| set.value("PreemptMode").eq_ignore_ascii_case(mode))
        },
        message: "`PreemptMode=SUSPEND` needs gang scheduling, which resumes the jobs.",
        fix: "Write `PreemptMode=SUSPEND,GANG`.",
    },
    Conflict {
        at: "PreemptMode",
        basis: Present,
        since: None,
        holds: |site, set| {
            has_item(set.value("PreemptMode"), "PRIORITY")
                && site.config.release < Release(25, 5, 0)
        },
        message: "`PreemptMode=PRIORITY` came with Slurm 25.05.",
        fix: "Leave `PRIORITY` out.",
    },
    Conflict {
        at: "SelectTypeParameters",
        basis: Absent,
        since: RECORDED,
        holds: |site, set| is_consumable(site) && units(set) == 0 && is_all_known(site, set),
        message: "`select/cons_tres` must be told whether it hands out CPUs, cores or sockets.",
        fix: "Add one of `CR_Core_Memory`, `CR_CPU_Memory` and `CR_Socket_Memory`, or the same without `_Memory`.",
    },
    Conflict {
        at: "SelectTypeParameters",
        basis: Present,
        since: None,
        holds: |_, set| {
            units(set) + usize::from(has_item(set.value("SelectTypeParameters"), "CR_Memory")) > 1
        },
        message: "`SelectTypeParameters` takes only one of the flags that say what is handed out.",
        fix: "To count cores and memory, write `CR_Core_Memory`.",
    },
    Conflict {
        at: "SelectTypeParameters",
        basis: Present,
        since: RECORDED,
        holds: |_, set| is_linear(set) && units(set) > 0,
        message: "`select/linear` hands out whole nodes, and refuses `CR_CPU`, `CR_Core` and `CR_Socket`.",
        fix: "Write `CR_Memory`, or use `SelectType=select/cons_tres`.",
    },
    Conflict {
        at: "SelectTypeParameters",
        basis: Present,
        since: RECORDED,
        holds: |_, set| {
            ["CR_CPU", "CR_ONE_TASK_PER_CORE"]
                .iter()
                .all(|flag| set.mentions("SelectTypeParameters", flag))
        },
        message: "`CR_ONE_TASK_PER_CORE` doesn't go with `CR_CPU`.",
        fix: "Use `CR_Core` or `CR_Core_Memory`.",
    },
    Conflict {
        at: "MaxNodeCount",
        basis: Present,
        since: None,
        holds: |_, set| is_linear(set),
        message: "`MaxNodeCount` works only with `select/cons_tres`.",
        fix: "Delete it, or change `SelectType`.",
    },
    Conflict {
        at: "MaxNodeCount",
        basis: Present,
        since: None,
        holds: |site, set| {
            set.number("MaxNodeCount")
                .is_some_and(|most| most < site.config.nodes.len() as u64)
        },
        message: "`MaxNodeCount` is below the number of nodes that are defined.",
        fix: "Raise it.",
    },
    Conflict {
        at: "TopologyPlugin",
        basis: Present,
        since: Some(Release(24, 5, 0)),
        holds: |_, set| is_linear(set) && set.value("TopologyPlugin") == "topology/tree",
        message: "From Slurm 24.05, `topology/tree` doesn't go with `select/linear`.",
        fix: "Use `select/cons_tres`, with `OverSubscribe=EXCLUSIVE` on the partitions.",
    },
    Conflict {
        at: "GresTypes",
        basis: Present,
        since: None,
        holds: |_, set| shares_gpus(set) && !has_item(set.value("GresTypes"), "gpu"),
        message: "`mps` and `shard` are shares of a GPU, but `GresTypes` lacks `gpu`.",
        fix: "Add `gpu`.",
    },
    Conflict {
        at: "GresTypes",
        basis: Present,
        since: None,
        holds: |_, set| shares_gpus(set) && is_linear(set),
        message: "`mps` and `shard` work only with `select/cons_tres`.",
        fix: "Leave them out, or change `SelectType`.",
    },
    Conflict {
        at: "SchedulerParameters",
        basis: Absent,
        since: Some(Release(19, 5, 0)),
        holds: |_, set| {
            set.mentions("SchedulerParameters", "max_job_bf=")
                && !set.mentions("SchedulerType", "builtin")
        },
        message: "`max_job_bf` was removed in Slurm 19.05.",
        fix: "Write `bf_max_job_test`.",
    },
    Conflict {
        at: "SchedulerParameters",
        basis: Present,
        since: RECORDED,
        holds: |_, set| {
            let size = set
                .value("SchedulerParameters")
                .split_once("max_script_size=");
            size.is_some_and(|(_, size)| {
                split_digits(size)
                    .0
                    .parse()
                    .is_ok_and(|size: i32| size > 1 << 29)
            })
        },
        message: "`max_script_size` is above the most that Slurm allows.",
        fix: "Lower it to 536870912 or less.",
    },
    Conflict {
        at: "PriorityDecayHalfLife",
        basis: Absent,
        since: None,
        holds: |_, set| {
            duration(set.value("PriorityDecayHalfLife")).is_ok_and(|time| time.0 == 0)
                && set.get("PriorityUsageResetPeriod").is_none()
        },
        message: "With `PriorityDecayHalfLife=0`, Slurm must be told when usage is reset.",
        fix: "Set `PriorityUsageResetPeriod`, if only to `NONE`.",
    },
    Conflict {
        at: "AccountingStorageType",
        basis: Present,
        since: None,
        holds: |_, set| set.mentions("AccountingStorageType", "mysql"),
        message: "Only `slurmdbd` itself may use `accounting_storage/mysql`.",
        fix: "Write `accounting_storage/slurmdbd`.",
    },
    Conflict {
        at: "AccountingStorageTRES",
        basis: Absent,
        since: RECORDED,
        holds: |site, set| {
            let mut names = set.value("AccountingStorageTRES").split(',');
            !site.has_database && names.any(|name| is_tres(name) && !is_standard_tres(name))
        },
        message: "`AccountingStorageTRES` can track further resources only with an accounting database.",
        fix: "Set `AccountingStorageType=accounting_storage/slurmdbd`, or delete this.",
    },
    Conflict {
        at: "FirstJobId",
        basis: Absent,
        since: Some(Release(17, 2, 0)),
        holds: |_, set| set.number("FirstJobId") > set.number("MaxJobId").or(Some(67_043_328)),
        message: "`FirstJobId` is above `MaxJobId`, which is 67043328 unless it is set.",
        fix: "Lower it.",
    },
    Conflict {
        at: "JobAcctGatherParams",
        basis: Present,
        since: RECORDED,
        holds: |_, set| {
            ["UsePSS", "NoShared"]
                .iter()
                .all(|flag| set.mentions("JobAcctGatherParams", flag))
        },
        message: "`UsePSS` and `NoShared` exclude each other.",
        fix: "Keep one.",
    },
    Conflict {
        at: "LaunchParameters",
        basis: Present,
        since: RECORDED,
        holds: |_, set| {
            ["enable_nss_slurm", "disable_send_gids"]
                .iter()
                .all(|flag| set.mentions("LaunchParameters", flag))
        },
        message: "`enable_nss_slurm` and `disable_send_gids` exclude each other.",
        fix: "Keep one.",
    },
    Conflict {
        at: "CommunicationParameters",
        basis: Present,
        since: RECORDED,
        holds: |_, set| {
            set.mentions("CommunicationParameters", "DisableIPv4")
                && !set.mentions("CommunicationParameters", "EnableIPv6")
        },
        message: "`DisableIPv4` leaves Slurm no way to communicate.",
        fix: "Add `EnableIPv6`.",
    },
    Conflict {
        at: "TaskPluginParam",
        basis: Absent,
        since: None,
        holds: |_, set| {
            let mut flags = ["OOMKillStep", "SlurmdSpecOverride"].into_iter();
            flags.any(|flag| set.mentions("TaskPluginParam", flag))
                && !set.mentions("TaskPlugin", "cgroup")
        },
        message: "`OOMKillStep` and `SlurmdSpecOverride` need `task/cgroup`.",
        fix: "Add it to `TaskPlugin`.",
    },
    Conflict {
        at: "JobContainerType",
        basis: Absent,
        since: Some(Release(21, 8, 0)),
        holds: |_, set| set.mentions("JobContainerType", "tmpfs") && !contains_jobs(set),
        message: "`job_container/tmpfs` needs `PrologFlags=Contain`.",
        fix: "Add `Contain` to `PrologFlags`.",
    },
    Conflict {
        at: "NamespaceType",
        basis: Absent,
        since: None,
        holds: |_, set| !set.mentions("NamespaceType", "none") && !contains_jobs(set),
        message: "`NamespaceType` needs `PrologFlags=Contain`.",
        fix: "Add `Contain` to `PrologFlags`.",
    },
    Conflict {
        at: "SlurmctldParameters",
        basis: Absent,
        since: Some(Release(24, 5, 0)),
        holds: |_, set| {
            set.mentions("SlurmctldParameters", "enable_stepmgr") && !contains_jobs(set)
        },
        message: "`enable_stepmgr` needs `PrologFlags=Contain`.",
        fix: "Add `Contain` to `PrologFlags`.",
    },
    Conflict {
        at: "PrologFlags",
        basis: Present,
        since: RECORDED,
        holds: |_, set| set.mentions("PrologFlags", "NoHold") && contains_jobs(set),
        message: "`NoHold` doesn't go with `Contain`, or with `X11` and `RunInJob`, which imply it.",
        fix: "Leave `NoHold` out.",
    },
    Conflict {
        at: "PrologFlags",
        basis: Present,
        since: RECORDED,
        holds: |_, set| {
            set.mentions("PrologFlags", "X11") && set.mentions("ProctrackType", "linuxproc")
        },
        message: "`PrologFlags=X11` doesn't go with `proctrack/linuxproc`.",
        fix: "Use `ProctrackType=proctrack/cgroup`.",
    },
    Conflict {
        at: "MCSParameters",
        basis: Absent,
        since: None,
        holds: |_, set| set.get("MCSPlugin").is_none(),
        message: "`MCSParameters` is set without `MCSPlugin`.",
        fix: "Set `MCSPlugin`, or delete this.",
    },
    Conflict {
        at: "MCSPlugin",
        basis: Absent,
        since: None,
        holds: |_, set| set.value("MCSPlugin") == "mcs/group" && set.get("MCSParameters").is_none(),
        message: "`mcs/group` needs its groups in `MCSParameters`.",
        fix: "Add a line such as `MCSParameters=ondemand:groupa|groupb`.",
    },
    Conflict {
        at: "SlurmSchedLogLevel",
        basis: Absent,
        since: None,
        holds: |_, set| {
            set.number("SlurmSchedLogLevel") > Some(0) && set.get("SlurmSchedLogFile").is_none()
        },
        message: "`SlurmSchedLogLevel` turns on a log that has no file.",
        fix: "Set `SlurmSchedLogFile`.",
    },
    Conflict {
        at: "HealthCheckNodeState",
        basis: Present,
        since: Some(Release(26, 5, 0)),
        holds: |_, set| {
            set.mentions("HealthCheckNodeState", "START_ONLY")
                && set.mentions("HealthCheckNodeState", ",")
        },
        message: "`START_ONLY` must stand alone in `HealthCheckNodeState`.",
        fix: "Leave it out, or the others.",
    },
];

fn preempts(set: &Entries) -> bool {
    set.get("PreemptType").is_some() && !set.mentions("PreemptType", "none")
}

fn displaces(set: &Entries) -> bool {
    let mut modes = ["CANCEL", "REQUEUE", "SUSPEND", "ON"].into_iter();
    modes.any(|mode| has_item(set.value("PreemptMode"), mode))
}

fn is_linear(set: &Entries) -> bool {
    set.value("SelectType") == "select/linear"
}

fn is_consumable(site: &Site) -> bool {
    matches!(site.general.value("SelectType"), "" | "select/cons_tres")
}

/// How many flags name CPUs, cores or sockets as what is handed out.
fn units(set: &Entries) -> usize {
    let flags = ["CR_CPU", "CR_Core", "CR_Socket"].into_iter();
    let flags = flags.flat_map(|unit| [unit.into(), format!("{unit}_Memory")]);
    flags
        .filter(|flag| has_item(set.value("SelectTypeParameters"), flag))
        .count()
}

fn is_all_known(site: &Site, set: &Entries) -> bool {
    let mut flags = set
        .get("SelectTypeParameters")
        .into_iter()
        .flat_map(Entry::items);
    flags.all(|flag| site.table.find("SelectTypeParameters", flag).is_some())
}

fn shares_gpus(set: &Entries) -> bool {
    ["mps", "shard"]
        .iter()
        .any(|name| has_item(set.value("GresTypes"), name))
}

fn contains_jobs(set: &Entries) -> bool {
    ["Contain", "X11", "RunInJob"]
        .iter()
        .any(|flag| set.mentions("PrologFlags", flag))
}

pub fn check(site: &Site, faults: &mut Faults) {
    for conflict in CONFLICTS {
        let entry = site.general.get(conflict.at);
        if let Some(entry) = entry.filter(|entry| !entry.is_withheld())
            && (site.is_whole || conflict.basis == Present)
            && (conflict.holds)(site, &site.general)
        {
            let fault = faults.wont_start(entry.span, conflict.message);
            fault.fix(conflict.fix).since = conflict.since;
        }
    }
    let mut seen = BTreeSet::new();
    for host in (site.general.0.iter()).filter(|entry| entry.name == "SlurmctldHost") {
        let (name, address) = host.value.split_once('(').unwrap_or((&host.value, ")"));
        if !address.ends_with(')') {
            let message = format!("{} lacks its closing parenthesis.", host.code());
            faults.wont_start(host.span, message);
        } else if !seen.insert(name) {
            let message = format!("{} is named as a controller twice.", code(name));
            faults.wont_start(host.span, message).since = RECORDED;
        }
    }
}

/// What a scenario may leave out, and a controller can't do without.
pub fn identity(site: &Site, faults: &mut Faults) {
    let lacks = |name| site.general.get(name).is_none();
    if lacks("ClusterName") && site.config.release >= Release(18, 8, 0) {
        (faults.wont_start(site.top(), "`ClusterName` is missing."))
            .fix("Add a line such as `ClusterName=cluster`.");
    }
    if lacks("SlurmctldHost") && lacks("ControlMachine") {
        (faults.wont_start(site.top(), "`SlurmctldHost` is missing.")).fix(
            "Add a line `SlurmctldHost=HOST`, with what `hostname -s` prints on the controller.",
        );
    }
}
