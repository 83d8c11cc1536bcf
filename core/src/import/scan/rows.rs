//! What the rows of each of Slurm's tables mean.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::sacct;
use crate::import::evidence::{Evidence, Record};
use crate::syntax::values::is_any;
use crate::syntax::when::instant;

/// Nobody asks about one job of a longer history than this.
const HISTORY_RECORDS: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TableKind {
    Queue,
    Priorities,
    History,
    Nodes,
    Shares,
    Associations,
    Qos,
}

/// A state of a job, in full or as its code, under the name of the nearest one that is modelled.
pub fn job_state(text: &str) -> Option<&'static str> {
    let states: [(&str, &[&str]); 10] = [
        (
            "PENDING",
            &[
                "PD",
                "REQUEUED",
                "RQ",
                "REQUEUE_HOLD",
                "RH",
                "RESV_DEL_HOLD",
                "RD",
                "SPECIAL_EXIT",
                "SE",
            ],
        ),
        (
            "RUNNING",
            &["R", "CONFIGURING", "CF", "RESIZING", "STOPPED", "ST"],
        ),
        ("SUSPENDED", &["S"]),
        ("COMPLETED", &["CD", "COMPLETING", "CG"]),
        ("CANCELLED", &["CA"]),
        (
            "FAILED",
            &["F", "OUT_OF_MEMORY", "OUT_OF_ME", "OOM", "BOOT_FAIL", "BF"],
        ),
        ("TIMEOUT", &["TO"]),
        ("NODE_FAIL", &["NF"]),
        ("PREEMPTED", &["PR"]),
        ("DEADLINE", &["DL"]),
    ];
    let word = text.split([' ', ',', '+']).next()?;
    states
        .into_iter()
        .find(|(name, others)| is_any(word, &[name]) || is_any(word, others))
        .map(|(name, _)| name)
}

/// By the letters that its long and short names share.
fn is_node_state(text: &str) -> bool {
    let starts = "allo bloc boot clou comp down drai drng fail futr futu idle inva main mix npc perf plan plnd pow rebo rese resv unk";
    let text = text.to_ascii_lowercase();
    starts.split(' ').any(|start| text.starts_with(start))
}

/// Adds the flags for which the marks after a node's state stand.
pub fn spell_marks(node: &mut Record) {
    let marks = [
        ('*', "NOT_RESPONDING"),
        ('~', "POWERED_DOWN"),
        ('#', "POWERING_UP"),
        ('!', "POWER_DOWN"),
        ('%', "POWERING_DOWN"),
        ('$', "MAINTENANCE"),
        ('@', "REBOOT_REQUESTED"),
        ('^', "REBOOT_ISSUED"),
        ('-', "PLANNED"),
    ];
    for (mark, flag) in marks {
        if node.text("State").contains(mark) {
            node.extend("StateFlags", flag);
        }
    }
}

impl TableKind {
    pub fn of(columns: &[String]) -> Option<Self> {
        let has = |names: &[&str]| {
            columns
                .iter()
                .any(|column| names.contains(&column.as_str()))
        };
        Some(if has(&["JOBID", "JOBIDRAW"]) {
            if has(&["ELAPSED", "EXITCODE", "SUBMIT", "END", "JOBIDRAW"]) {
                Self::History
            } else if has(&["ST", "STATE", "REASON", "NODELIST(REASON)"]) {
                Self::Queue
            } else {
                has(&["PRIORITY"]).then_some(Self::Priorities)?
            }
        } else if has(&["NODELIST", "HOSTNAMES"])
            && has(&["STATE", "AVAIL", "CPUS", "CPUS(A/I/O/T)", "REASON"])
        {
            Self::Nodes
        } else if has(&["ACCOUNT"]) && has(&["RAWSHARES", "RAWUSAGE"]) {
            Self::Shares
        } else if has(&["ACCOUNT"]) && has(&["USER"]) {
            Self::Associations
        } else {
            let limits = columns
                .iter()
                .any(|column| column.starts_with("MAX") || column.starts_with("GRP"));
            (has(&["NAME"]) && (limits || has(&["PRIORITY"]))).then_some(Self::Qos)?
        })
    }

    /// False for prose that follows a table.
    pub fn fits(self, row: &Record) -> bool {
        let one_word = |key| !row.text(key).contains(' ');
        match self {
            Self::Queue | Self::Priorities | Self::History => {
                let id = row.any(&["JobID", "JobIDRaw"]).unwrap_or_default();
                let state = row.any(&["ST", "STATE"]).filter(|_| self == Self::Queue);
                let number = id.split(['_', '+', '.']).next().unwrap_or_default();
                number.parse::<u32>().is_ok()
                    && state.is_none_or(|state| {
                        job_state(state).is_some()
                            || state.len() == 2 && !state.contains(char::is_lowercase)
                    })
            }
            Self::Nodes => {
                let list = row.any(&["NODELIST", "HOSTNAMES"]).unwrap_or_default();
                let in_hostlist = |c: char| c.is_ascii_alphanumeric() || "[],-_.".contains(c);
                let is_figure = |key| {
                    row.get(key)
                        .is_none_or(|text| text.starts_with(char::is_numeric))
                };
                let is_listed = row
                    .number("NODES")
                    .is_none_or(|count| (count == 0) == list.is_empty() || list.is_empty());
                list.chars().all(in_hostlist)
                    && !list.ends_with('.')
                    && is_listed
                    && ["NODES", "CPUS", "MEMORY", "CPUS(A/I/O/T)", "TIMESTAMP"]
                        .into_iter()
                        .all(is_figure)
                    && row.get("STATE").is_none_or(is_node_state)
                    && row.get("AVAIL").is_none_or(|state| {
                        is_any(state, &["up", "down", "drain", "inact", "inactive"])
                    })
            }
            Self::Shares | Self::Associations => {
                row.get("Account").is_some() && one_word("Account") && one_word("User")
            }
            Self::Qos => {
                one_word("Name")
                    && row
                        .get("Priority")
                        .is_none_or(|_| row.number("Priority").is_some())
            }
        }
    }

    /// `above` holds the accounts over this row, each with how far it was indented.
    pub fn add(self, evidence: &mut Evidence, row: Record, above: &mut Vec<(u64, String)>) {
        match self {
            Self::Queue => queued(evidence, &row),
            Self::Priorities => {
                let priority = Record::at(row.line).with("Priority", row.text("PRIORITY"));
                evidence.jobs.supplement(row.text("JOBID"), priority);
            }
            Self::History => finished(evidence, &row),
            Self::Nodes => nodes(evidence, &row),
            Self::Shares | Self::Associations => association(evidence, self, row, above),
            Self::Qos => evidence.qos.update(&String::from(row.text("Name")), row),
        }
    }
}

/// Copies fields under their names in `scontrol`, each from the first of its columns that is there.
fn renamed(row: &Record, names: &[(&str, &[&str])]) -> Record {
    let copy = |record: Record, (name, columns): &(&str, &[&str])| {
        let mut record = record.with(name, row.any(columns).unwrap_or_default());
        if columns.iter().any(|column| row.is_cut(column)) {
            record.mark_cut(name);
        }
        record
    };
    names.iter().fold(Record::at(row.line), copy)
}

fn queued(evidence: &mut Evidence, row: &Record) {
    let names: [(&str, &[&str]); 29] = [
        ("Partition", &["PARTITION"]),
        ("JobName", &["NAME"]),
        ("UserId", &["USER"]),
        ("JobState", &["ST", "STATE"]),
        ("RunTime", &["TIME"]),
        ("TimeLimit", &["TIME_LIMIT", "TIME_LIMI", "TIMELIMIT"]),
        ("NumNodes", &["NODES"]),
        ("NumCPUs", &["CPUS"]),
        ("NumTasks", &["TASKS"]),
        ("NodeList", &["NODELIST"]),
        ("Reason", &["REASON"]),
        ("Account", &["ACCOUNT"]),
        ("QOS", &["QOS"]),
        ("MinMemoryNode", &["MIN_MEMORY"]),
        ("TresPerNode", &["TRES_PER_NODE", "GRES"]),
        ("TresPerJob", &["TRES_PER_JOB"]),
        ("TresPerSocket", &["TRES_PER_SOCKET"]),
        ("TresPerTask", &["TRES_PER_TASK"]),
        ("ReqNodeList", &["REQ_NODES"]),
        ("ExcNodeList", &["EXC_NODES"]),
        ("Prefer", &["PREFER"]),
        ("ReqTRES", &["TRES_ALLOC"]),
        ("StartTime", &["START_TIME"]),
        ("SubmitTime", &["SUBMIT_TIME"]),
        ("Dependency", &["DEPENDENCY"]),
        ("Features", &["FEATURES"]),
        ("Licenses", &["LICENSES"]),
        ("Reservation", &["RESERVATION"]),
        ("SchedNodeList", &["SCHEDNODES"]),
    ];
    let mut job = renamed(row, &names);
    // `%p` prints a fraction of the highest priority.
    job.set(
        "Priority",
        row.get("PRIORITY")
            .filter(|text| !text.contains('.'))
            .unwrap_or_default(),
    );
    let place = row.text("NODELIST(REASON)");
    let reason = place
        .strip_prefix('(')
        .map(|rest| rest.strip_suffix(')').unwrap_or(rest));
    let key = if reason.is_some() {
        "Reason"
    } else {
        "NodeList"
    };
    job.set(key, reason.unwrap_or(place));
    if row.is_cut("NODELIST(REASON)") {
        job.mark_cut(key);
    }
    if job.get("JobState").is_none() {
        let waits = job.get("Reason").map(|_| "PENDING");
        job.set(
            "JobState",
            waits
                .or(job.get("NodeList").map(|_| "RUNNING"))
                .unwrap_or_default(),
        );
    }
    add_listed(evidence, row.text("JOBID"), job);
}

/// Adds a job under its id as tables print it.
fn add_listed(evidence: &mut Evidence, id: &str, mut job: Record) {
    let mut label = String::from(id);
    if let Some((array, tasks)) = id.split_once('_') {
        if tasks.starts_with('[') && !tasks.ends_with(']') {
            job.mark_cut("ArrayTaskId");
        }
        job.set("ArrayJobId", array);
        job.set("ArrayTaskId", tasks.trim_matches(['[', ']']));
        label = if tasks.starts_with('[') {
            array.into()
        } else {
            label
        };
    } else if let Some((leader, part)) = id.split_once('+') {
        job = job.with("HetJobId", leader).with("HetJobOffset", part);
        label = format!(
            "{}",
            job.number("HetJobId").unwrap_or(0) + job.number("HetJobOffset").unwrap_or(0)
        );
    }
    evidence.jobs.supplement(&label, job);
}

/// A row of `sacct`. Those of a job's steps are passed over.
pub fn finished(evidence: &mut Evidence, row: &Record) {
    if row
        .any(&["JobID", "JobIDRaw"])
        .is_none_or(|id| id.contains('.'))
    {
        return;
    }
    let names: [(&str, &[&str]); 19] = [
        ("JobName", &["JobName"]),
        ("UserId", &["User"]),
        ("Account", &["Account"]),
        ("Partition", &["Partition"]),
        ("QOS", &["QOS"]),
        ("JobState", &["State"]),
        ("Reason", &["Reason"]),
        ("ExitCode", &["ExitCode"]),
        ("SubmitTime", &["Submit"]),
        ("StartTime", &["Start"]),
        ("EndTime", &["End"]),
        ("RunTime", &["Elapsed"]),
        ("TimeLimit", &["Timelimit"]),
        ("NumNodes", &["NNodes"]),
        ("NumCPUs", &["ReqCPUS", "NCPUS", "AllocCPUS"]),
        ("ReqTRES", &["ReqTRES"]),
        ("AllocTRES", &["AllocTRES"]),
        ("ReqMem", &["ReqMem"]),
        ("NodeList", &["NodeList"]),
    ];
    let label = row.any(&["JobID", "JobIDRaw"]).unwrap_or_default();
    let state = job_state(row.text("State"));
    let job = sacct::traced(row, state);
    // With `-D`, a run that ended in a requeue has a row of its own.
    if state == Some("PENDING") && row.time("End").is_none() {
        evidence.trace.pending.extend(job);
        return add_listed(evidence, label, renamed(row, &names));
    }
    if evidence.history.len() < HISTORY_RECORDS {
        evidence.history.update(label, renamed(row, &names));
    }
    evidence.trace.dated = true;
    if let Some(text) = row.any(&["Submit", "Start"])
        && text.contains(char::is_numeric)
        && instant(text).is_err()
    {
        evidence
            .trace
            .odd_time
            .get_or_insert((row.line, text.into()));
    }
    match job {
        Some(job) => evidence.trace.jobs.push(job),
        None => evidence.trace.skipped += 1,
    }
}

fn nodes(evidence: &mut Evidence, row: &Record) {
    let names: [(&str, &[&str]); 9] = [
        ("State", &["STATE"]),
        ("Reason", &["REASON"]),
        ("Gres", &["GRES"]),
        ("Weight", &["WEIGHT"]),
        ("TmpDisk", &["TMP_DISK"]),
        (
            "AvailableFeatures",
            &["AVAIL_FEATURES", "AVAIL_FE", "FEATURES"],
        ),
        ("Sockets", &["SOCKETS"]),
        ("CoresPerSocket", &["CORES"]),
        ("ThreadsPerCore", &["THREADS"]),
    ];
    let mut node = renamed(row, &names);
    spell_marks(&mut node);
    for (key, column) in [("CPUTot", "CPUS"), ("RealMemory", "MEMORY")] {
        // A `+` follows the least of several.
        node.set_shown(key, &row.text(column).replace('+', "..."));
    }
    for (key, count) in ["Sockets", "CoresPerSocket", "ThreadsPerCore"]
        .into_iter()
        .zip(row.text("S:C:T").split(':'))
    {
        node.set(key, count.trim_end_matches('+'));
    }
    let list = row.any(&["NODELIST", "HOSTNAMES"]).unwrap_or_default();
    let hosts = evidence.names(list);
    if let ([_], [busy, _, _, all]) = (
        &hosts[..],
        &row.text("CPUS(A/I/O/T)").split('/').collect::<Vec<_>>()[..],
    ) {
        node = node.with("CPUAlloc", busy).with("CPUTot", all);
    }
    for host in hosts {
        evidence.nodes.supplement(&host, node.clone());
    }
    if let Some(written) = row.get("PARTITION") {
        let name = written.trim_end_matches('*');
        let state = if row.text("AVAIL") == "inact" {
            "inactive"
        } else {
            row.text("AVAIL")
        };
        let partition = renamed(
            row,
            &[
                ("MaxTime", &["TIMELIMIT"]),
                ("DefaultTime", &["DEFAULTTIME"]),
                ("PriorityTier", &["PRIO_TIER"]),
            ],
        );
        evidence.partitions.supplement(
            name,
            partition
                .with("State", state)
                .with("Default", if written == name { "" } else { "YES" }),
        );
        let known = evidence.partitions.entry(name, row.line);
        if row.is_cut("NODELIST") {
            known.mark_cut("Nodes");
        } else if known.get("TotalNodes").is_none() && !list.is_empty() {
            known.extend("Nodes", list);
        }
    }
}

fn association(
    evidence: &mut Evidence,
    kind: TableKind,
    row: Record,
    above: &mut Vec<(u64, String)>,
) {
    let shares: [(&str, &[&str]); 7] = [
        ("Cluster", &["Cluster"]),
        ("GrpTRESRaw", &["GrpTRESRaw"]),
        ("Account", &["Account"]),
        ("User", &["User"]),
        ("Partition", &["Partition"]),
        ("Fairshare", &["RawShares"]),
        ("RawUsage", &["RawUsage"]),
    ];
    let others: [(&str, &[&str]); 3] = [
        ("Parent", &["ParName", "ParentName"]),
        ("DefaultQOS", &["DefQOS"]),
        ("DefaultAccount", &["DefAcct"]),
    ];
    let mut record = if kind == TableKind::Shares {
        renamed(&row, &shares)
    } else {
        row.clone()
    };
    renamed(&row, &others)
        .fields()
        .for_each(|(key, value)| record.set(key, value));
    let depth = row.number("Depth").unwrap_or(0);
    if kind == TableKind::Shares && row.get("User").is_none() {
        above.retain(|(level, _)| *level < depth);
        record.set("Parent", above.last().map_or("", |(_, name)| name));
        above.push((depth, row.text("Account").into()));
    }
    evidence.add_association(record);
}
