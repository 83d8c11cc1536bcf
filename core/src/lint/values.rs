//! Values that Slurm refuses, whatever else the configuration says.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::entry::{Entries, Entry, number};
use super::faults::{Faults, OLDEST_RECORDED, code};
use crate::model::release::Release;
use crate::syntax::catalog::releases::ValueForm;
use crate::syntax::source::typographic_fault;
use crate::syntax::values::{duration, is_any, is_unlimited, memory, split_digits};
use crate::view::Grade;

const YES_OR_NO: [&str; 8] = ["yes", "no", "true", "false", "up", "down", "1", "0"];
const TIME: &str = "a time such as 90 (minutes), 1:30:00 or 2-12";
const LOG_LEVEL: &str = "quiet, fatal, error, info, verbose, debug, debug2 to debug5, or a number";
const RESOURCE_LIMITS: &str =
    "ALL, NONE, or some of AS, CORE, CPU, DATA, FSIZE, MEMLOCK, NOFILE, NPROC, RSS and STACK";
const ANY: Release = Release(0, 0, 0);

/// A setting, the test of its value, what that should be, and the first release that insists.
pub type ValueRule = (&'static str, fn(&str) -> bool, &'static str, Release);

const GENERAL: &[ValueRule] = &[
    ("PriorityDecayHalfLife", is_time, TIME, ANY),
    ("PriorityMaxAge", is_time, TIME, ANY),
    ("PreemptExemptTime", is_time, TIME, ANY),
    (
        "PriorityCalcPeriod",
        |text| is_time(text) && !duration(text).is_ok_and(|time| time.0 == 0),
        "a time of at least a minute",
        ANY,
    ),
    (
        "PriorityUsageResetPeriod",
        |text| {
            is_any(
                text,
                &[
                    "NONE",
                    "NOW",
                    "DAILY",
                    "WEEKLY",
                    "MONTHLY",
                    "QUARTERLY",
                    "YEARLY",
                ],
            )
        },
        "NONE, NOW, DAILY, WEEKLY, MONTHLY, QUARTERLY or YEARLY",
        ANY,
    ),
    (
        "EnforcePartLimits",
        |text| is_any(text, &YES_OR_NO) || is_any(text, &["ANY", "ALL"]),
        "NO, ANY or ALL",
        ANY,
    ),
    (
        "PreemptMode",
        is_preempt_mode,
        "one of OFF, CANCEL, REQUEUE and SUSPEND, with either GANG or WITHIN and PRIORITY",
        ANY,
    ),
    (
        "AccountingStorageEnforce",
        |text| {
            all_among(
                text,
                "associations limits qos safe wckeys all nojobs nosteps 1 2",
            )
        },
        "some of associations, limits, qos, safe, wckeys, all, nojobs and nosteps; to enforce nothing, leave it out",
        Release(21, 8, 0),
    ),
    (
        "AccountingStorageTRES",
        |text| text.split(',').all(|name| name.is_empty() || is_tres(name)),
        "names such as gres/gpu or license/matlab",
        ANY,
    ),
    ("SlurmctldDebug", is_log_level, LOG_LEVEL, OLDEST_RECORDED),
    ("SlurmdDebug", is_log_level, LOG_LEVEL, OLDEST_RECORDED),
    (
        "SlurmctldSyslogDebug",
        is_log_level,
        LOG_LEVEL,
        OLDEST_RECORDED,
    ),
    (
        "SlurmdSyslogDebug",
        is_log_level,
        LOG_LEVEL,
        OLDEST_RECORDED,
    ),
    (
        "SlurmctldPort",
        is_port_range,
        "a port, or a rising range such as 6817-6818",
        ANY,
    ),
    (
        "TaskPluginParam",
        is_task_binding,
        "one of None, Sockets, Cores and Threads, with Verbose, autobind=, SlurmdOffSpec, SlurmdSpecOverride or OOMKillStep",
        Release(21, 8, 0),
    ),
    (
        "PropagateResourceLimits",
        is_resource_limits,
        RESOURCE_LIMITS,
        ANY,
    ),
    (
        "PropagateResourceLimitsExcept",
        is_resource_limits,
        RESOURCE_LIMITS,
        ANY,
    ),
    (
        "PropagatePrioProcess",
        |text| number(text, 16) <= Some(2),
        "0, 1 or 2",
        ANY,
    ),
    (
        "BcastExclude",
        |text| is_any(text, &["none"]) || text.split(',').all(|path| path.starts_with('/')),
        "absolute paths, or none",
        ANY,
    ),
    (
        "Licenses",
        is_licences,
        "a list such as matlab:10,ansys:2",
        ANY,
    ),
    ("FirstJobId", is_not_zero, "at least 1", OLDEST_RECORDED),
    ("MaxJobCount", is_not_zero, "at least 1", ANY),
    ("MaxStepCount", is_not_zero, "at least 1", ANY),
    (
        "MaxDBDMsgs",
        |text| number(text, 32).is_none_or(|count| count >= 10_000),
        "at least 10000",
        ANY,
    ),
    (
        "MaxNodeCount",
        |text| number(text, 32) <= Some(65_536),
        "at most 65536",
        Release(24, 11, 0),
    ),
];

pub const PARTITION: &[ValueRule] = &[
    ("MaxTime", is_time, TIME, ANY),
    ("DefaultTime", is_time, TIME, ANY),
    (
        "State",
        |text| begins_with_any(text, &["UP", "DOWN", "DRAIN", "INACTIVE"]),
        "UP, DOWN, DRAIN or INACTIVE",
        ANY,
    ),
    (
        "OverSubscribe",
        is_sharing,
        "NO, YES, FORCE or EXCLUSIVE",
        ANY,
    ),
    ("Shared", is_sharing, "NO, YES, FORCE or EXCLUSIVE", ANY),
    (
        "Exclusive",
        |text| is_any(text, &["NO", "NONE", "NODE", "USER", "TOPO"]),
        "NO, NODE, USER or TOPO",
        ANY,
    ),
    (
        "SelectTypeParameters",
        |text| begins_with_any(text, &["CR_Core", "CR_Socket"]),
        "CR_Core, CR_Core_Memory, CR_Socket or CR_Socket_Memory",
        ANY,
    ),
];

pub const NODE: &[ValueRule] = &[
    (
        "State",
        is_node_state,
        "UNKNOWN, DOWN, DRAIN, FAIL, FUTURE or CLOUD",
        OLDEST_RECORDED,
    ),
    ("Port", is_not_zero, "a port other than 0", ANY),
];

pub fn general(settings: &Entries, faults: &mut Faults) {
    check(settings, GENERAL, faults);
}

pub fn check(entries: &Entries, rules: &[ValueRule], faults: &mut Faults) {
    for (name, is_valid, expected, since) in rules {
        let entry = entries.get(name).filter(|entry| !entry.is_withheld());
        if let Some(entry) = entry.filter(|entry| !is_valid(&entry.value)) {
            let message = format!("{} is not valid. It takes {expected}.", entry.code());
            faults.wont_start(entry.span, message).since = Some(*since).filter(|_| *since != ANY);
        }
    }
}

/// What the parser itself asks of a value.
pub fn form(entry: &Entry, form: ValueForm, grade: Grade, faults: &mut Faults) {
    let text = entry.value.as_str();
    let expected = match form {
        ValueForm::Number(bits) if number(text, bits).is_none() => match bits {
            64 => "a plain whole number".into(),
            _ => format!("a whole number from 0 to {}", u64::MAX >> (64 - bits)),
        },
        ValueForm::YesOrNo if !is_any(text, &YES_OR_NO) => String::from("YES or NO"),
        _ => return,
    };
    let message = format!("{} is not valid. It takes {expected}.", entry.code());
    let is_memory = entry.name.contains("Mem") || entry.name == "TmpDisk";
    let write = |value: u64| format!("Write {}", code(&format!("{}={value}", entry.name)));
    faults.add(grade, entry.span, message).fix = match (memory(text), text.parse()) {
        _ if text.contains('=') => Some("Part settings with spaces, and give each a value.".into()),
        (_, Ok(value)) if text.starts_with('0') => {
            Some(write(value) + ": a leading zero means octal.")
        }
        (Ok(size), _) if is_memory => Some(write(size) + ", in megabytes."),
        _ => typographic_fault(text),
    };
}

/// `` `a`, `b` or `c` ``.
pub fn one_of(names: &[&str]) -> String {
    let mut names: Vec<String> = names.iter().map(|name| code(name)).collect();
    match names.pop() {
        Some(last) if !names.is_empty() => format!("{} or {last}", names.join(", ")),
        last => last.unwrap_or_default(),
    }
}

pub fn has_item(list: &str, word: &str) -> bool {
    list.split(',').any(|item| is_any(item, &[word]))
}

fn count_among(list: &str, words: &str) -> usize {
    let is_among = |item: &&str| words.split(' ').any(|word| is_any(item, &[word]));
    list.split(',').filter(is_among).count()
}

fn all_among(list: &str, words: &str) -> bool {
    count_among(list, words) == list.split(',').filter(|item| !item.is_empty()).count()
}

fn begins_with_any(text: &str, words: &[&str]) -> bool {
    let begins = |word: &&str| {
        text.get(..word.len())
            .is_some_and(|start| is_any(start, &[word]))
    };
    words.iter().any(begins)
}

fn is_not_zero(text: &str) -> bool {
    number(text, 64) != Some(0)
}

/// Slurm takes some odd forms too, so only what it is sure to refuse fails.
fn is_time(text: &str) -> bool {
    let count = |sign| text.matches(sign).count();
    let is_plain = text.chars().all(|c| c.is_ascii_digit() || "-:".contains(c));
    is_unlimited(text) || (is_plain && !text.is_empty() && count('-') <= 1 && count(':') <= 2)
}

fn is_log_level(text: &str) -> bool {
    let levels = "quiet fatal error info verbose debug debug2 debug3 debug4 debug5";
    !split_digits(text).0.is_empty() || levels.split(' ').any(|level| is_any(text, &[level]))
}

fn is_port_range(text: &str) -> bool {
    let port = |text: &str| text.parse::<u32>().ok().filter(|port| *port > 0);
    match text.split_once('-') {
        Some((low, high)) => port(low).is_some() && port(low) < port(high),
        None => port(text).is_some(),
    }
}

pub fn is_preempt_mode(text: &str) -> bool {
    all_among(
        text,
        "OFF CLUSTER CANCEL REQUEUE ON SUSPEND GANG WITHIN PRIORITY",
    ) && count_among(text, "OFF CLUSTER CANCEL REQUEUE ON SUSPEND") <= 1
        && !(has_item(text, "GANG") && count_among(text, "WITHIN PRIORITY") > 0)
}

fn is_task_binding(text: &str) -> bool {
    let units = "None Sockets Cores Threads";
    let others = "Verbose SlurmdOffSpec SlurmdSpecOverride OOMKillStep autobind=none autobind=sockets autobind=cores autobind=threads";
    count_among(text, units) <= 1 && all_among(text, &[units, others].join(" "))
}

fn is_resource_limits(text: &str) -> bool {
    let names = "ALL NONE AS CORE CPU DATA FSIZE MEMLOCK NOFILE NPROC RSS STACK";
    all_among(&text.replace("RLIMIT_", "").replace(' ', ","), names)
}

fn is_licences(text: &str) -> bool {
    let mut counts = text
        .split([',', ';'])
        .filter_map(|item| item.split_once(':'));
    counts.all(|(_, count)| split_digits(count).1.is_empty())
}

fn is_sharing(text: &str) -> bool {
    is_any(text, &["NO", "YES", "FORCE", "EXCLUSIVE"]) || begins_with_any(text, &["YES:", "FORCE:"])
}

fn is_node_state(text: &str) -> bool {
    is_any(
        text,
        &[
            "UNKNOWN",
            "DOWN",
            "IDLE",
            "ALLOCATED",
            "ERROR",
            "MIXED",
            "FUTURE",
        ],
    ) || begins_with_any(text, &["CLOUD", "EXTERNAL", "DRAIN", "FAIL"])
}

/// Those that every cluster tracks.
pub fn is_standard_tres(name: &str) -> bool {
    is_any(
        name,
        &[
            "cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages",
        ],
    )
}

pub fn is_tres(name: &str) -> bool {
    is_standard_tres(name) || begins_with_any(name, &["gres/", "license/", "bb/", "fs/", "ic/"])
}
