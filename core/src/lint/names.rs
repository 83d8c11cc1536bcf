//! Settings, flags and plugins that a release doesn't know, or no longer acts on.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::entry::{DESCRIBING, Entries, Entry};
use super::faults::{Fault, Faults, OLDEST_RECORDED, code, series};
use super::values::one_of;
use crate::model::release::Release;
use crate::model::span::Span;
use crate::syntax::catalog::releases::{ReleaseRow, ReleaseTable, Support};
use crate::view::Grade::{self, DrainsOrRefuses, NotAsMeant, WontStart};

/// Settings that Slurm still reads, only to refuse them, and from which release on.
const REFUSED: [(&str, Release); 5] = [
    ("FastSchedule", Release(20, 2, 0)),
    ("AccountingStorageLoc", Release(20, 11, 0)),
    ("SallocDefaultCommand", Release(20, 11, 0)),
    ("AccountingStoreJobComment", Release(21, 8, 0)),
    // Before it was removed, only a special build took it.
    ("FrontendName", OLDEST_RECORDED),
];

/// What to do in place of something that has gone.
const REPLACEMENTS: [(&str, &str); 13] = [
    ("select/cons_res", "Write `select/cons_tres`."),
    ("select/serial", "Write `select/cons_tres`."),
    (
        "topology/3d_torus",
        "Use `topology/tree` or `topology/block`.",
    ),
    (
        "accounting_storage/filetxt",
        "Use `accounting_storage/slurmdbd`, or `JobCompType=jobcomp/filetxt` for a plain log.",
    ),
    ("node_features/knl_generic", "Use `node_features/helpers`."),
    ("proctrack/sgi_job", "Write `proctrack/cgroup`."),
    ("sched/wiki", "Write `sched/backfill`."),
    ("sched/wiki2", "Write `sched/backfill`."),
    (
        "FastSchedule",
        "Delete it. `SlurmdParameters=config_overrides` does what 2 did; in place of 0, describe each node as `slurmd -C` prints it.",
    ),
    (
        "SallocDefaultCommand",
        "Use `LaunchParameters=use_interactive_step`.",
    ),
    (
        "AccountingStoreJobComment",
        "Use `AccountingStoreFlags=job_comment`.",
    ),
    (
        "MemLimitEnforce",
        "Delete it. `JobAcctGatherParams=OverMemoryKill` does what `yes` did.",
    ),
    ("assoc_limit_continue", "Delete it: that is the default."),
];

/// The lists of flags, and what comes of a flag that Slurm doesn't know.
const LISTS: [(&str, Grade); 8] = [
    ("SelectTypeParameters", WontStart),
    ("DebugFlags", WontStart),
    ("PrologFlags", WontStart),
    ("ReconfigFlags", NotAsMeant),
    ("SchedulerParameters", NotAsMeant),
    ("PriorityFlags", NotAsMeant),
    ("PreemptParameters", NotAsMeant),
    ("DependencyParameters", NotAsMeant),
];

/// How a setting names its plugins.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Naming {
    /// The kind, such as `select/`, may be left out.
    Short,
    /// `none` turns it off, though no such plugin is left.
    Optional,
    List,
    /// Sites write their own.
    Open,
}
use Naming::{List, Open, Optional, Short};

/// A setting, its kind of plugin, and what comes of a wrong one: some only nodes or `sbatch` load.
const PLUGINS: [(&str, &str, Grade, &[Naming]); 21] = [
    ("SelectType", "select", WontStart, &[]),
    ("SchedulerType", "sched", WontStart, &[]),
    ("PriorityType", "priority", WontStart, &[]),
    ("PreemptType", "preempt", WontStart, &[Optional]),
    ("TopologyPlugin", "topology", WontStart, &[Optional]),
    (
        "AccountingStorageType",
        "accounting_storage",
        WontStart,
        &[Optional],
    ),
    ("JobCompType", "jobcomp", WontStart, &[Optional]),
    (
        "JobAcctGatherType",
        "jobacct_gather",
        WontStart,
        &[Optional],
    ),
    (
        "AcctGatherEnergyType",
        "acct_gather_energy",
        WontStart,
        &[Optional, List],
    ),
    ("SwitchType", "switch", WontStart, &[Optional]),
    ("MCSPlugin", "mcs", WontStart, &[Optional]),
    (
        "BurstBufferType",
        "burst_buffer",
        WontStart,
        &[Optional, Short, List],
    ),
    ("AuthType", "auth", WontStart, &[Short]),
    ("CredType", "cred", WontStart, &[Short]),
    (
        "JobSubmitPlugins",
        "job_submit",
        WontStart,
        &[Short, List, Open],
    ),
    (
        "NodeFeaturesPlugins",
        "node_features",
        WontStart,
        &[Short, List, Open],
    ),
    ("PrEpPlugins", "prep", WontStart, &[Short, List, Open]),
    (
        "PrioritySiteFactorPlugin",
        "site_factor",
        WontStart,
        &[Optional, Open],
    ),
    (
        "TaskPlugin",
        "task",
        DrainsOrRefuses,
        &[Optional, Short, List],
    ),
    ("ProctrackType", "proctrack", DrainsOrRefuses, &[]),
    (
        "CliFilterPlugins",
        "cli_filter",
        DrainsOrRefuses,
        &[Optional, Short, List, Open],
    ),
];

/// The row of a key that some release takes in this scope.
pub fn key<'t>(
    table: &'t ReleaseTable,
    release: Release,
    scope: &str,
    entry: &Entry,
    grade: Grade,
    faults: &mut Faults,
) -> Option<&'t ReleaseRow> {
    let Some(row) = table.find(scope, &entry.name) else {
        unknown_key(table, release, scope, entry, grade, faults);
        return None;
    };
    let refused = REFUSED.iter().find(|(name, _)| *name == row.name);
    match refused.filter(|(_, since)| release >= *since) {
        Some((name @ "FastSchedule", since)) if entry.value == "1" => {
            ignored(name, *since, entry.span, faults).fix("Delete it.");
        }
        Some((name, since)) => _ = removed(name, *since, entry.span, grade, faults),
        None => unsupported(row, release, entry.span, grade, faults),
    }
    Some(row)
}

fn unknown_key(
    table: &ReleaseTable,
    release: Release,
    scope: &str,
    entry: &Entry,
    grade: Grade,
    faults: &mut Faults,
) {
    let place = |scope: &str| match scope.ends_with(".conf") {
        true => String::from(scope),
        false => format!("a `{scope}` line"),
    };
    let message = format!(
        "{} is not a setting of {}.",
        code(&entry.name),
        place(scope)
    );
    let fault = faults.add(grade, entry.span, message);
    let mut scopes = DESCRIBING.into_iter().chain(["slurm.conf", "gres.conf"]);
    match scopes.find(|other| table.find(other, &entry.name).is_some()) {
        Some("slurm.conf")
            if scope == "gres.conf" && entry.name.eq_ignore_ascii_case("NodeName") =>
        {
            fault.message = "`NodeName` must come first on its line.".into();
        }
        Some("slurm.conf") => _ = fault.fix("Give it a line of its own in slurm.conf."),
        Some(home) if scope == "slurm.conf" && home != "gres.conf" => {
            fault.fix(format!(
                "Move it to {}. A line goes on only after a `\\` at its end.",
                place(home)
            ));
        }
        Some(home) => _ = fault.fix(format!("Move it to {}.", place(home))),
        None => _ = fault.meant(table.nearest(scope, &entry.name, release)),
    }
}

fn unsupported(row: &ReleaseRow, release: Release, span: Span, grade: Grade, faults: &mut Faults) {
    match (
        row.support(release),
        row.added_in,
        row.ignored_from,
        row.removed_in,
    ) {
        (Support::NotYet, Some(added), ..) => {
            let (added, own) = (series(added), series(release));
            let message = format!(
                "`{}` came with Slurm {added}, and {own} doesn't know it.",
                row.name
            );
            faults.add(grade, span, message);
        }
        (Support::Ignored, _, Some(since), _) => _ = ignored(row.name, since, span, faults),
        (Support::Removed, .., Some(since)) => _ = removed(row.name, since, span, grade, faults),
        _ => {}
    }
}

fn replacement(name: &str) -> Option<&'static str> {
    Some(REPLACEMENTS.iter().find(|(gone, _)| *gone == name)?.1)
}

fn ignored<'f>(name: &str, since: Release, span: Span, faults: &'f mut Faults) -> &'f mut Fault {
    let message = format!("`{name}` has had no effect since Slurm {}.", series(since));
    (faults.not_as_meant(span, message).since(since)).fix(replacement(name).unwrap_or("Delete it."))
}

fn removed<'f>(
    name: &str,
    since: Release,
    span: Span,
    grade: Grade,
    faults: &'f mut Faults,
) -> &'f mut Fault {
    if grade == NotAsMeant {
        return ignored(name, since, span, faults);
    }
    let message = match name {
        "FrontendName" => {
            "`FrontendName` needs a build for front-end nodes, of which 24.11 was the last.".into()
        }
        _ => format!("`{name}` was removed in Slurm {}.", series(since)),
    };
    let fault = faults.add(grade, span, message).since(since);
    fault.is_of_removal = name != "FrontendName";
    fault.fix(replacement(name).unwrap_or("Delete it."))
}

pub fn flags(table: &ReleaseTable, release: Release, general: &Entries, faults: &mut Faults) {
    for (list, grade) in LISTS {
        let Some(entry) = general.get(list).filter(|entry| !entry.is_withheld()) else {
            continue;
        };
        for item in entry.items().take(100) {
            let (name, span) = (item.split('=').next().unwrap_or(item), entry.span_of(item));
            match table.find(list, name) {
                Some(row) => unsupported(row, release, span, grade, faults),
                // The table has only some of the flags of the lists that take any.
                None if grade == NotAsMeant && list != "ReconfigFlags" => {}
                None => {
                    let message = format!("{} is not a flag of `{list}`.", code(name));
                    (faults.add(grade, span, message)).meant(table.nearest(list, name, release));
                }
            }
        }
    }
}

pub fn plugins(table: &ReleaseTable, release: Release, general: &Entries, faults: &mut Faults) {
    for (setting, kind, grade, naming) in PLUGINS {
        let Some(entry) = general.get(setting).filter(|entry| !entry.is_withheld()) else {
            continue;
        };
        let is_off = (naming.contains(&Optional) && general.mentions(setting, "none"))
            || (kind == "topology" && general.mentions(setting, "default"));
        let is_list = naming.contains(&List);
        let items = entry.value.split(|c| c == ',' && is_list).take(100);
        for item in items.filter(|item| !item.is_empty() && !is_off) {
            let full = match item.contains('/') {
                // One plugin does both jobs.
                _ if item.trim_start_matches("cred/") == "slurm" && kind == "cred" => continue,
                true => item.into(),
                false => format!("{kind}/{item}"),
            };
            let is_of_kind = |name: &str| name.split('/').next() == Some(kind);
            let is_spelt_right = full == item || naming.contains(&Short);
            let mut rows = table.rows("plugins").filter(|row| is_of_kind(row.name));
            let span = entry.span_of(item);
            if let Some(row) = rows.find(|row| row.name == full && is_spelt_right) {
                unsupported(row, release, span, grade, faults);
                continue;
            }
            let meant = (table.nearest("plugins", &full, release)).filter(|name| is_of_kind(name));
            if meant.is_none() && naming.contains(&Open) && item != "none" {
                let message = format!(
                    "Slurm comes with no plugin {}. It must be the site's own, or Slurm fails to load it.",
                    code(&full)
                );
                faults.not_as_meant(span, message);
                continue;
            }
            let outcome = match (grade, kind) {
                (WontStart, _) => "",
                (_, "cli_filter") => ", so `sbatch` and `srun` fail",
                _ => ", so no node's `slurmd` starts",
            };
            let message = format!("`{setting}` has no plugin {}{outcome}.", code(item));
            let known: Vec<&str> = (table.rows("plugins"))
                .filter(|row| is_of_kind(row.name) && row.support(release) == Support::Acts)
                .map(|row| row.name)
                .collect();
            let fault = faults.add(grade, span, message).meant(meant);
            if meant.is_none() && !known.is_empty() {
                fault.fix(format!("Use {}.", one_of(&known)));
            }
        }
    }
}
