//! The `Key=value` records of `scontrol show`, on one line or many, even as mail has wrapped them.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use super::prompts::HARDWARE;
use super::{is_fence, is_filler, messages, tables, typed};
use crate::import::evidence::{Evidence, Record, Witness};
use crate::syntax::catalog::Catalog;
use crate::syntax::source::{Line, is_blank, trim};
use crate::syntax::values::is_any;

/// The last three stand for rows of `sacctmgr` in a condensed paste.
const KINDS: [&str; 11] = [
    "NodeName",
    "PartitionName",
    "JobId",
    "ReservationName",
    "LicenseName",
    "SwitchName",
    "BlockName",
    "AggregatedBlock",
    "AccountName",
    "QOSName",
    "DefaultsOfUser",
];

/// The only values with spaces in them that matter.
const SPACED: [&str; 2] = ["JobName", "Reason"];

/// No record of a node or partition is longer, which bounds the search for its end.
const LONGEST_DESCRIPTION: usize = 60;

/// In bytes. Counting the quotes of a longer line at each field would be slow.
const LONGEST_QUOTING: usize = 10_000;

/// `Key=value` as its two parts.
pub fn pair(word: &str) -> Option<(&str, &str)> {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':' | b'/');
    let (bytes, length) = (word.as_bytes(), word.bytes().position(|byte| !plain(byte))?);
    (bytes[length] == b'=' && bytes[0].is_ascii_alphabetic())
        .then(|| (&word[..length], &word[length + 1..]))
}

/// Whether a record can begin with this key.
pub fn may_begin(key: &str) -> bool {
    is_any(key, &KINDS)
}

/// Whether the line has a field that only `scontrol` prints, never a configuration file.
pub fn shows_state(text: &str) -> bool {
    let telling = [
        "CPUTot",
        "CPUAlloc",
        "TotalNodes",
        "TotalCPUs",
        "JobState",
        "UpTime",
        "AllocMem",
        "CfgTRES",
        "Level",
        "BlockIndex",
    ];
    text.split(is_blank)
        .filter_map(pair)
        .any(|(key, _)| is_any(key, &telling))
}

/// The kind of record that this line begins.
pub fn begins(text: &str) -> Option<&'static str> {
    let (key, value) = pair(text.split(is_blank).next()?)?;
    let kind = KINDS
        .into_iter()
        .find(|kind| kind.eq_ignore_ascii_case(key))?;
    // A node's record names its reservation, and a reservation's its partition.
    let in_another = value == "(null)"
        || (kind == "NodeName"
            && text
                .split(is_blank)
                .nth(1)
                .is_some_and(|word| word.starts_with("CoreIDs=")))
        || (kind == "ReservationName" && !text.to_ascii_lowercase().contains("starttime="));
    (!in_another).then_some(kind)
}

/// Which kind of record the line is out of, by a field that no other kind has.
fn fragment(text: &str) -> Option<&'static str> {
    pair(text.split(is_blank).next()?)?;
    let of_job = [
        "JobState",
        "NumNodes",
        "NumCPUs",
        "MinCPUsNode",
        "ReqTRES",
        "RunTime",
        "SubmitTime",
        "TresPerNode",
        "UserId",
        "ReqNodeList",
    ];
    let mut keys = text.split(is_blank).filter_map(pair);
    keys.any(|(key, _)| is_any(key, &of_job)).then_some("JobId")
}

/// Whether the line is one of `slurm.conf`, which a record's own lines are not taken for.
fn is_setting(catalog: &Catalog, text: &str) -> bool {
    let key = text.split('=').next().unwrap_or_default();
    let is_own = is_any(key, &["Licenses"]) || catalog.scope("PartitionName").named(key).is_some();
    !is_own && catalog.scope("slurm.conf").named(key).is_some()
}

/// How many lines belong to the record that begins these.
fn extent(catalog: &Catalog, kind: &str, lines: &[Line]) -> usize {
    let (mut length, mut strays) = (1, 0);
    for (index, line) in lines.iter().enumerate().skip(1) {
        let text = trim(line.text);
        let first = text.split(is_blank).next().unwrap_or_default();
        // A value with spaces in it, such as the kernel's name, may have been wrapped.
        let is_rest = || strays == 0 && shows_state(text) && typed(text).is_none();
        if begins(text).is_some() || strays > 2 || (text.starts_with(['{', '#', '$']) && !is_rest())
        {
            break;
        } else if pair(first).is_some() || is_rest() {
            if (kind != "JobId" && fragment(text).is_some())
                || (!line.text.starts_with(' ') && is_setting(catalog, text))
            {
                break;
            }
            (length, strays) = (index + 1, 0);
        } else if typed(text).is_some()
            || tables::begins(text)
            || text.contains('|')
            || messages::is_output(text)
            || is_fence(text)
        {
            break;
        } else {
            strays += 1;
        }
    }
    length
}

pub fn read(catalog: &Catalog, evidence: &mut Evidence, lines: &[Line]) -> Option<usize> {
    let first = trim(lines[0].text);
    let (opening, _) = pair(first.split(is_blank).next()?)?;
    let mut asked = evidence
        .asked_about
        .clone()
        .filter(|(key, _)| *key == HARDWARE || !is_setting(catalog, first));
    let is_hardware = asked.take_if(|(key, _)| *key == HARDWARE).is_some();
    let headed = begins(first);
    let kind = headed
        .or_else(|| fragment(first))
        .or(asked.as_ref().map(|(kind, _)| *kind))
        .or_else(|| {
            // The telling field of a job may be on the next line.
            let next = lines.get(1).and_then(|line| fragment(trim(line.text)));
            next.filter(|_| {
                is_any(
                    opening,
                    &["Priority", "Requeue", "Partition", "JobName", "StartTime"],
                )
            })
        })?;
    let longest = if kind == "JobId" {
        lines.len()
    } else {
        lines.len().min(LONGEST_DESCRIPTION)
    };
    let lines = &lines[..extent(catalog, kind, &lines[..longest])];
    let configurable = matches!(
        kind,
        "NodeName" | "PartitionName" | "SwitchName" | "BlockName"
    );
    let name = asked
        .filter(|(asked, _)| *asked == kind)
        .map(|(_, name)| name);
    if configurable
        && headed.is_some()
        && !is_hardware
        && !lines.iter().any(|line| shows_state(line.text))
    {
        return None;
    }
    let mut record = fields(lines, kind);
    if headed.is_none() {
        record.set(kind, name.as_deref().unwrap_or_default());
    }
    if is_hardware && record.get(HARDWARE).is_none() {
        record.set(HARDWARE, "0");
    }
    let strays = lines
        .iter()
        .filter(|line| !is_filler(trim(line.text)) && !line.text.contains('='));
    evidence
        .passed_over
        .extend(strays.map(|line| (line.number, trim(line.text).into())));
    let name = String::from(record.text(kind));
    match kind {
        "JobId" => evidence.add_job(record),
        _ if name.is_empty() => return None,
        "NodeName" => nodes(evidence, &name, record),
        "PartitionName" => evidence.partitions.update(&name, record),
        "ReservationName" => evidence.reservations.update(&name, record),
        "LicenseName" => evidence.licences.update(&name, record),
        "AccountName" => evidence.add_association(record.with("Account", &name)),
        "QOSName" => evidence.qos.update(&name, record.with("Name", &name)),
        "DefaultsOfUser" => evidence.users.update(&name, record),
        _ => evidence.topology.update(&name, record),
    }
    Some(lines.len())
}

fn nodes(evidence: &mut Evidence, list: &str, mut record: Record) {
    evidence.witness(Witness::Node, record.text("Version"));
    // `slurmd -C` tells what the hardware is, not what Slurm has been told.
    let is_hardware = record.get(HARDWARE).is_some();
    if is_hardware {
        let boards = record.number("Boards").unwrap_or(1);
        let sockets = record
            .number("SocketsPerBoard")
            .unwrap_or(1)
            .saturating_mul(boards);
        record.set("Sockets", &alloc::format!("{sockets}"));
    } else if record.get("StateFlags").is_none() {
        super::rows::spell_marks(&mut record);
    }
    for name in evidence.names(list) {
        if is_hardware {
            evidence.registrations.update(&name, record.clone());
            evidence.nodes.supplement(&name, record.clone());
        } else {
            evidence.nodes.update(&name, record.clone());
        }
    }
}

fn fields(lines: &[Line], kind: &str) -> Record {
    let mut pairs: Vec<(&str, Cow<str>)> = Vec::new();
    for line in lines {
        let words = line.text.split(is_blank).filter(|word| !word.is_empty());
        let mut is_quoted = false;
        for (position, word) in words.enumerate() {
            match (pair(word).filter(|_| !is_quoted), pairs.last_mut()) {
                (Some((key, value)), _) => {
                    is_quoted = value.starts_with('"')
                        && line.text.len() < LONGEST_QUOTING
                        && line.text.matches('"').count() % 2 == 0
                        && value.matches('"').count() == 1;
                    pairs.push((key, value.into()));
                }
                (None, Some((key, value)))
                    if is_quoted || (position > 0 && is_any(key, &SPACED) && !is_filler(word)) =>
                {
                    value.to_mut().extend([" ", word]);
                    is_quoted &= !word.contains('"');
                }
                _ => {}
            }
        }
    }
    let mut record = Record::at(lines[0].number);
    // The first of these begins what it holds of some nodes.
    let of_holding: &[&str] = match kind {
        "JobId" => &[
            "Nodes", "CPU_IDs", "CPUs", "Cores", "Mem", "GRES", "GRES_IDX",
        ],
        "ReservationName" => &["NodeName", "CoreIDs"],
        _ => &[],
    };
    for (key, value) in &pairs {
        if of_holding
            .first()
            .is_some_and(|first| first.eq_ignore_ascii_case(key))
        {
            record.holdings.push(Record::at(record.line));
        }
        let held = !record.holdings.is_empty() && is_any(key, of_holding);
        let owner = if held {
            record.holdings.last_mut()
        } else {
            Some(&mut record)
        };
        // A comment or command further on may look like any field.
        if let Some(owner) = owner.filter(|owner| owner.get(key).is_none()) {
            owner.set_shown(
                key,
                value
                    .strip_prefix('"')
                    .and_then(|inside| inside.strip_suffix('"'))
                    .unwrap_or(value),
            );
        }
    }
    record
}
