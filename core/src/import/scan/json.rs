//! The JSON of `--json` and of slurmrestd, from 20.11 on.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde_json::{Deserializer, Value};

use super::json_fields::{self, Fields, Form, JsonField};
use super::rows;
use crate::import::evidence::{Evidence, IN_UTC, ONLY_NODES, Record, Witness};
use crate::model::arrange::Arrange;
use crate::model::hostlist;
use crate::model::option::{JobOption, JsonPlace};
use crate::model::time::Instant;
use crate::syntax::source::{Line, is_blank, trim};
use crate::syntax::values::{is_any, items};

/// Numbers that stand for "not set" or "no limit" in older releases.
const SENTINELS: [f64; 3] = [4_294_967_294.0, 4_294_967_295.0, -1.0];

const KINDS: [&str; 8] = [
    "sinfo",
    "nodes",
    "partitions",
    "reservations",
    "qos",
    "associations",
    "licenses",
    "jobs",
];

pub fn read(evidence: &mut Evidence, lines: &[Line]) -> Option<usize> {
    let first = trim(lines[0].text);
    let inside = first.strip_prefix('{')?.trim_start_matches(is_blank);
    (inside.is_empty() || inside.starts_with('"')).then_some(())?;
    let length = extent(lines);
    let text: Vec<&str> = lines[..length].iter().map(|line| trim(line.text)).collect();
    match Deserializer::from_str(&text.concat())
        .into_iter::<Value>()
        .next()
    {
        Some(Ok(value)) if KINDS.iter().any(|kind| value[kind].is_array()) => {
            document(evidence, &value, lines[0].number);
            return Some(length);
        }
        Some(Ok(value)) => {
            release(evidence, &value);
            if length == 1 {
                return None;
            }
        }
        _ => evidence.garbled = true,
    }
    evidence.passed_over.extend(
        lines
            .iter()
            .zip(text)
            .map(|(line, text)| (line.number, text.into())),
    );
    Some(length)
}

/// How many lines it takes for the braces to close. A prompt ends JSON that was cut short.
fn extent(lines: &[Line]) -> usize {
    let mut depth = 0i64;
    for (index, line) in lines.iter().enumerate() {
        if index > 0 && !line.text.contains('"') && super::typed(trim(line.text)).is_some() {
            return index;
        }
        let (mut quoted, mut escaped) = (false, false);
        for byte in line.text.bytes() {
            quoted ^= byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            depth += i64::from(!quoted && byte == b'{') - i64::from(!quoted && byte == b'}');
        }
        if depth <= 0 {
            return index + 1;
        }
    }
    lines.len()
}

fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, |value, key| &value[key])
}

/// The members of an array, or of an object that older releases use as one, with their keys.
fn members(value: &Value) -> Vec<(Option<&str>, &Value)> {
    match value {
        Value::Array(list) => list.iter().map(|member| (None, member)).collect(),
        Value::Object(map) => map
            .iter()
            .map(|(key, member)| (Some(key.as_str()), member))
            .collect(),
        _ => Vec::new(),
    }
}

/// A value as `scontrol` would print it.
fn printed(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::Bool(on) => Some(u8::from(*on).to_string()),
        Value::Number(number) => number
            .as_f64()
            .filter(|value| !SENTINELS.contains(value))
            .map(|_| number.to_string()),
        Value::String(text) => {
            let respelled = json_fields::SPELLINGS.iter().find(|(json, _)| json == text);
            Some(String::from(
                respelled.map_or(text.as_str(), |(_, ours)| ours),
            ))
            .filter(|text| !text.is_empty())
        }
        Value::Array(list) => Some(
            list.iter()
                .filter_map(printed)
                .collect::<Vec<_>>()
                .join(","),
        ),
        Value::Object(_) if value["infinite"] == true => Some("UNLIMITED".into()),
        Value::Object(_) if value["set"] == true => printed(&value["number"]),
        Value::Object(_) => {
            let name = printed(&value["name"])
                .map(|name| format!("/{name}"))
                .unwrap_or_default();
            Some(format!(
                "{}{name}={}",
                value["type"].as_str()?,
                printed(&value["count"])?
            ))
        }
    }
}

fn record(value: &Value, fields: &[JsonField], line: u32) -> Record {
    let mut record = Record::at(line);
    for (name, paths, form) in fields {
        let text = paths.split(' ').find_map(|path| printed(at(value, path)));
        let text = match form {
            Form::Plain => text,
            Form::Positive => text.filter(|text| !is_any(text, &["0", "65534", "65535"])),
            Form::Seconds => text
                .filter(|text| text != "UNLIMITED")
                .map(|text| format!("0:{text}")),
            Form::Time => text
                .and_then(|text| moment(&text))
                .map(|time| time.to_string()),
        };
        if matches!(form, Form::Time) && text.is_some() {
            record.set(IN_UTC, "1");
        }
        record.set(name, &text.unwrap_or_default());
    }
    record
}

fn moment(unix: &str) -> Option<Instant> {
    unix.parse::<u32>()
        .ok()
        .filter(|seconds| *seconds > 0)
        .map(|seconds| Instant::from_unix(seconds.into()))
}

/// Every document of Slurm's has it, whatever it is about.
fn release(evidence: &mut Evidence, value: &Value) {
    for path in ["meta.slurm.release", "meta.Slurm.release"] {
        evidence.witness(
            Witness::Controller,
            at(value, path).as_str().unwrap_or_default(),
        );
    }
}

fn document(evidence: &mut Evidence, value: &Value, line: u32) {
    release(evidence, value);
    evidence.utc_now = evidence
        .utc_now
        .max(printed(&value["last_update"]).and_then(|unix| moment(&unix)));
    let list = |key: &str| value[key].as_array().into_iter().flatten();
    let named =
        |key| list(key).filter_map(|member: &Value| Some((member["name"].as_str()?, member)));
    for (name, node) in named("nodes") {
        evidence
            .nodes
            .update(name, record(node, json_fields::NODE, line));
    }
    for (name, member) in named("partitions") {
        evidence.partitions.update(name, partition(member, line));
    }
    for row in list("sinfo") {
        summary(evidence, row, line);
    }
    for (name, reservation) in named("reservations") {
        let mut shown = record(reservation, json_fields::RESERVATION, line);
        let cores: Fields = &[
            ("NodeName", "node", Form::Plain),
            ("CoreIDs", "core", Form::Plain),
        ];
        let parts = reservation["core_specializations"]
            .as_array()
            .into_iter()
            .flatten();
        shown.holdings = parts.map(|part| record(part, cores, line)).collect();
        evidence.reservations.update(name, shown);
    }
    for (name, qos) in named("qos") {
        evidence
            .qos
            .update(name, record(qos, json_fields::QOS, line));
    }
    for member in list("associations") {
        let association = record(member, json_fields::ASSOCIATION, line);
        let default = if member["is_default"] == true {
            member["account"].as_str()
        } else {
            None
        };
        evidence.add_association(association.with("DefaultAccount", default.unwrap_or_default()));
    }
    for licence in list("licenses") {
        if let Some(name) = licence["LicenseName"].as_str() {
            evidence
                .licences
                .update(name, record(licence, json_fields::LICENCE, line));
        }
    }
    for member in list("jobs") {
        if member["time"].is_object() {
            rows::finished(evidence, &record(member, json_fields::FINISHED_JOB, line));
        } else {
            evidence.add_job(job(member, line));
        }
    }
}

/// A row of `sinfo --json`: nodes of one partition that are alike, or nearly so.
fn summary(evidence: &mut Evidence, row: &Value, line: u32) {
    let fields: Fields = &[
        ("State", "node.state", Form::Plain),
        ("Reason", "reason.description", Form::Plain),
        ("AvailableFeatures", "features.total", Form::Plain),
        ("ActiveFeatures", "features.active", Form::Plain),
        ("Gres", "gres.total", Form::Plain),
    ];
    let mut node = record(row, fields, line);
    let ranges = [
        ("CPUTot", "cpus"),
        ("Sockets", "sockets"),
        ("CoresPerSocket", "cores"),
        ("ThreadsPerCore", "threads"),
        ("RealMemory", "memory"),
        ("TmpDisk", "disk"),
        ("Weight", "weight"),
    ];
    for (key, path) in ranges {
        node.set(key, &printed(&row[path]["minimum"]).unwrap_or_default());
        if row[path]["minimum"] != row[path]["maximum"] {
            node.mark_cut(key);
        }
    }
    let names = evidence.names(&printed(at(row, "nodes.nodes")).unwrap_or_default());
    if names.len() == 1 {
        let busy = [
            ("CPUAlloc", "cpus.allocated"),
            ("AllocMem", "memory.allocated"),
            ("GresUsed", "gres.used"),
        ];
        for (key, path) in busy {
            node.set(key, &printed(at(row, path)).unwrap_or_default());
        }
    }
    for name in &names {
        evidence.nodes.supplement(name, node.clone());
    }
    if let Some(name) = at(row, "partition.name").as_str() {
        evidence
            .partitions
            .update(name, partition(&row["partition"], line));
        if at(row, "partition.nodes.configured").is_null() {
            evidence
                .partitions
                .entry(name, line)
                .extend("Nodes", &names.join(","));
        }
    }
}

fn partition(value: &Value, line: u32) -> Record {
    let mut partition = record(value, json_fields::PARTITION, line);
    let flags = [
        ("DEFAULT", "Default"),
        ("HIDDEN", "Hidden"),
        ("NO_ROOT", "DisableRootJobs"),
        ("ROOT_ONLY", "RootOnly"),
        ("REQ_RESV", "ReqResv"),
        ("LLN", "LLN"),
        ("EXCLUSIVE_USER", "ExclusiveUser"),
    ];
    for (flag, setting) in flags {
        if items(partition.text("Flags")).any(|item| is_any(item, &[flag])) {
            partition.set(setting, "YES");
        }
    }
    let forced = is_any(partition.text("SharingFlags"), &["force"]);
    if let Some(jobs) = partition
        .number("SharingJobs")
        .filter(|jobs| forced || *jobs > 1)
    {
        partition.set(
            "OverSubscribe",
            &format!("{}:{jobs}", if forced { "FORCE" } else { "YES" }),
        );
    }
    partition
}

fn job(value: &Value, line: u32) -> Record {
    let mut job = record(value, &json_fields::job(), line);
    if let Some(most) = job.number("MaxNodes") {
        job.set("NumNodes", &format!("{}-{most}", job.text("NumNodes")));
    }
    if let Some((count, wait)) = job.number("Switches").zip(job.number("SwitchWait")) {
        job.set("Switches", &format!("{count}@0:{wait}"));
    }
    let sharing = printed(&value["shared"])
        .unwrap_or_default()
        .to_ascii_uppercase();
    job.set(
        "OverSubscribe",
        match sharing.as_str() {
            "NONE" => "NO",
            "OVERSUBSCRIBE" | "SHARED" => "YES",
            other => other,
        },
    );
    let sized = items(job.text("Flags"))
        .any(|flag| flag.starts_with("EXACT_TASK") || flag.starts_with("EXACT_CPU"));
    let only_nodes = !sized
        && job.get("MaxNodes").is_some()
        && job
            .any(&["Tasks/Node", "TresPerNode", "TresPerJob", "TresPerSocket"])
            .is_none();
    match at(value, "job_resources.nodes.whole").as_bool() {
        Some(true) => job.set("Exclusive", "NODE"),
        None if only_nodes && sharing.is_empty() => job.set(ONLY_NODES, "1"),
        _ => {}
    }
    let flags = JobOption::all().filter_map(|option| match option.row().shown? {
        (key, JsonPlace::Flag(flag)) => Some((flag, key, "Yes")),
        _ => None,
    });
    let bindings = [
        ("GRES_BINDING_ENFORCED", "GresEnforceBind", "Yes"),
        ("GRES_BINDING_DISABLED", "GresEnforceBind", "No"),
    ];
    for (flag, key, value) in flags.chain(bindings) {
        if items(job.text("Flags")).any(|item| item == flag) {
            job.set(key, value);
        }
    }
    let nodes = [
        "job_resources.nodes.allocation",
        "job_resources.allocated_nodes",
    ]
    .map(|path| members(at(value, path)));
    for (index, (_, node)) in nodes.iter().flatten().enumerate() {
        let fields: Fields = &[
            ("Nodes", "name nodename", Form::Plain),
            ("Mem", "memory.allocated memory_allocated", Form::Plain),
            ("CPUs", "cpus.count", Form::Positive),
        ];
        let holding = record(node, fields, line).with("Cores", &cores(node));
        job.holdings.push(holding.with(
            "GRES",
            value["gres_detail"][index].as_str().unwrap_or_default(),
        ));
    }
    job.holdings
        .retain(|holding| holding.get("Nodes").is_some());
    job
}

/// The cores that a job holds on a node, as `socket/cores` with a space between sockets.
fn cores(node: &Value) -> String {
    let index = |key: Option<&str>, member: &Value| {
        key.and_then(|key| key.parse().ok())
            .or(member["index"].as_u64().map(|index| index as u16))
            .map(usize::from)
    };
    let socket = |(key, socket): (Option<&str>, &Value)| {
        let held = members(&socket["cores"]).into_iter().filter(|(_, core)| {
            let status = printed(&core["status"])
                .or(printed(core))
                .unwrap_or_default();
            status.to_ascii_lowercase().starts_with("allocated")
        });
        let mut cores: Vec<usize> = held.filter_map(|(key, core)| index(key, core)).collect();
        cores.arrange();
        Some(format!(
            "{}/{}",
            index(key, socket)?,
            hostlist::ranges(cores)
        ))
    };
    members(&node["sockets"])
        .into_iter()
        .filter_map(socket)
        .collect::<Vec<_>>()
        .join(" ")
}
