//! The `Key=value` records of `scontrol show`, on one line or many, even as mail has wrapped them.

use alloc::string::String;
use alloc::vec::Vec;

use super::{tables, typed};
use crate::import::evidence::{Evidence, Record, Witness};
use crate::syntax::source::{Line, is_blank, trim};
use crate::syntax::values::is_any;

const KINDS: [&str; 8] = [
    "NodeName",
    "PartitionName",
    "JobId",
    "ReservationName",
    "LicenseName",
    "SwitchName",
    "BlockName",
    "AggregatedBlock",
];

/// The only values with spaces in them that matter.
const SPACED: [&str; 2] = ["JobName", "Reason"];

/// No record of a node or partition is longer, which bounds the search for its end.
const LONGEST_DESCRIPTION: usize = 60;

/// `Key=value` as its two parts.
fn pair(word: &str) -> Option<(&str, &str)> {
    let (key, value) = word.split_once('=')?;
    let plain = |c: char| c.is_ascii_alphanumeric() || "_:/".contains(c);
    (key.starts_with(|c: char| c.is_ascii_alphabetic()) && key.chars().all(plain))
        .then_some((key, value))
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
        || (kind == "ReservationName" && !text.to_ascii_lowercase().contains("starttime="));
    (!in_another).then_some(kind)
}

/// How many lines belong to the record that begins these.
fn extent(lines: &[Line]) -> usize {
    let (mut length, mut strays) = (1, 0);
    for (index, line) in lines.iter().enumerate().skip(1) {
        let text = trim(line.text);
        let first = text.split(is_blank).next().unwrap_or_default();
        if begins(text).is_some() || strays > 2 || text.starts_with(['{', '#', '$']) {
            break;
        } else if pair(first).is_some() {
            (length, strays) = (index + 1, 0);
        } else if typed(text).is_some() || tables::is_header(text) || text.contains('|') {
            break;
        } else {
            strays += 1;
        }
    }
    length
}

pub fn read(evidence: &mut Evidence, lines: &[Line]) -> Option<usize> {
    let kind = begins(trim(lines[0].text))?;
    let lines = &lines[..extent(if kind == "JobId" {
        lines
    } else {
        &lines[..lines.len().min(LONGEST_DESCRIPTION)]
    })];
    let configurable = matches!(
        kind,
        "NodeName" | "PartitionName" | "SwitchName" | "BlockName"
    );
    if configurable && !lines.iter().any(|line| shows_state(line.text)) {
        return None;
    }
    let mut record = fields(lines, kind == "JobId");
    let name = String::from(record.get(kind)?);
    match kind {
        "NodeName" => {
            evidence.witness(Witness::Node, record.text("Version"));
            // `slurmd -C` tells what the hardware is, not what Slurm has been told.
            if record.get("UpTime").is_some() {
                let sockets = record
                    .number("SocketsPerBoard")
                    .unwrap_or(1)
                    .saturating_mul(record.number("Boards").unwrap_or(1));
                record.set("Sockets", &alloc::format!("{sockets}"));
                evidence.registrations.update(&name, record.clone());
                evidence.nodes.supplement(&name, record);
            } else {
                super::rows::spell_marks(&mut record);
                evidence.nodes.update(&name, record);
            }
        }
        "PartitionName" => evidence.partitions.update(&name, record),
        "JobId" => evidence.add_job(record),
        "ReservationName" => evidence.reservations.update(&name, record),
        "LicenseName" => evidence.licences.update(&name, record),
        _ => evidence.topology.update(&name, record),
    }
    Some(lines.len())
}

fn fields(lines: &[Line], is_job: bool) -> Record {
    let mut pairs: Vec<(&str, String)> = Vec::new();
    for line in lines {
        for (position, word) in line
            .text
            .split(is_blank)
            .filter(|word| !word.is_empty())
            .enumerate()
        {
            match (pair(word), pairs.last_mut()) {
                (Some((key, value)), _) => pairs.push((key, value.into())),
                (None, Some((key, value))) if position > 0 && is_any(key, &SPACED) => {
                    *value += &alloc::format!(" {word}")
                }
                _ => {}
            }
        }
    }
    let mut record = Record::at(lines[0].number);
    for (key, value) in &pairs {
        if is_job && is_any(key, &["Nodes"]) {
            record.holdings.push(Record::at(record.line));
        }
        let held = !record.holdings.is_empty()
            && is_any(key, &["Nodes", "CPU_IDs", "Mem", "GRES", "GRES_IDX"]);
        let owner = if held {
            record.holdings.last_mut()
        } else {
            Some(&mut record)
        };
        // A comment or command further on may look like any field.
        if let Some(owner) = owner.filter(|owner| owner.get(key).is_none()) {
            owner.set(key, value);
        }
    }
    record
}
