//! The `hardware` section: what nodes report, and how long their boots and epilogs take.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;

use super::{last, records, shape};
use crate::model::config::{Config, NodeShape};
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::registration::{CpuLayout, NodeHardware, Shortfall};
use crate::model::time::{Duration, TimeLimit};
use crate::syntax::reader::{Field, Reader};
use crate::syntax::source::{self, Line, Sections};
use crate::syntax::values::*;

/// The share of its `RealMemory` that a cloud node must have, and any other.
const MEMORY_PERCENT: (f64, f64) = (90.0, 100.0);

pub fn read(reader: &mut Reader, sections: &Sections, config: &mut Config) {
    // `slurmd -C` says what it has found in a sentence, besides the line.
    let is_remark = |line: &&Line| source::trim(line.text).starts_with("Found ");
    let lines: Vec<Line> = sections
        .lines("hardware")
        .iter()
        .filter(|line| !is_remark(line))
        .copied()
        .collect();
    // Each node's place in `kinds`. Nodes share one as long as the same lines name them.
    let mut kind_of = vec![
        0;
        if lines.is_empty() {
            0
        } else {
            config.nodes.len()
        }
    ];
    let mut kinds = vec![Vec::<Field>::new()];
    for statement in source::statements(&lines, records::without_comment) {
        let pairs = records::record(reader, &statement).unwrap_or_default();
        let mut fields = reader.fields("hardware", pairs);
        let nodes = last(&fields, "NodeName").map_or_else(
            || config.all_nodes(),
            |field| reader.known_nodes(config, field),
        );
        if !reader.spend_names(nodes.len(), statement.first_line().whole()) {
            return;
        }
        fields.retain(|field| {
            reader
                .check(field, setting(field, &mut NodeHardware::default()))
                .is_some()
        });
        let mut changed = BTreeMap::new();
        for node in nodes.iter() {
            let kind = &mut kind_of[node.index()];
            *kind = *changed.entry(*kind).or_insert_with(|| {
                let kept = kinds[*kind]
                    .iter()
                    .filter(|old| last(&fields, old.name).is_none());
                kinds.push(kept.chain(&fields).cloned().collect());
                kinds.len() - 1
            });
        }
    }
    config.has_epilog_times = kinds
        .iter()
        .any(|fields| last(fields, "EpilogTime").is_some());
    let mut shared = BTreeMap::new();
    for (node, kind) in config.nodes.iter_mut().zip(kind_of) {
        let hardware = shared.entry((Rc::as_ptr(&node.shape), kind));
        node.hardware = hardware
            .or_insert_with(|| Rc::new(hardware_of(&kinds[kind], &node.shape)))
            .clone();
    }
}

fn hardware_of(fields: &[Field], shape: &NodeShape) -> NodeHardware {
    let mut hardware = NodeHardware::default();
    for field in fields {
        hardware.origins.set(field.name, field.span);
        setting(field, &mut hardware).ok();
    }
    let given = |name| {
        number::<u16>(&last(fields, name)?.value)
            .ok()
            .map(|count| u32::from(count.max(1)))
    };
    let sockets = (given("SocketsPerBoard").map(|each| each * given("Boards").unwrap_or(1)))
        .or(given("Sockets"));
    let (cores, threads) = (given("CoresPerSocket"), given("ThreadsPerCore"));
    hardware.layout = match (sockets, given("CPUs")) {
        (None, Some(cpus)) => {
            let (cores, threads) = (cores.unwrap_or(1), threads.unwrap_or(1));
            let fits = cpus.is_multiple_of(cores * threads);
            let (cores_per_socket, threads_per_core) = if fits { (cores, threads) } else { (1, 1) };
            let sockets = cpus / (cores_per_socket * threads_per_core);
            Some(CpuLayout {
                sockets,
                cores_per_socket,
                threads_per_core,
            })
        }
        _ => sockets.or(cores).or(threads).map(|_| CpuLayout {
            sockets: sockets.unwrap_or(shape.sockets),
            cores_per_socket: cores.unwrap_or(shape.cores_per_socket),
            threads_per_core: threads.unwrap_or(shape.threads_per_core),
        }),
    };
    hardware
}

fn setting(field: &Field, hardware: &mut NodeHardware) -> Parsed<()> {
    let value = field.value.as_str();
    match field.name {
        "RealMemory" => hardware.memory = Some(megabytes(value)?),
        "TmpDisk" => hardware.tmp_disk = Some(megabytes(value)?),
        "Gres" => hardware.gres = Some(shape::declared_gres(value)?),
        "BootTime" => hardware.boot_time = Some(length(value)?),
        "EpilogTime" => hardware.epilog_time = Some(length(value)?),
        "CPUs" | "Boards" | "Sockets" | "SocketsPerBoard" | "CoresPerSocket" | "ThreadsPerCore" => {
            _ = number::<u16>(value)?
        }
        _ => {}
    }
    Ok(())
}

/// `90`, `3m` or `never`.
fn length(text: &str) -> Parsed<TimeLimit> {
    if is_any(text, &["never"]) || is_unlimited(text) {
        return Ok(TimeLimit::Unlimited);
    }
    let (digits, suffix) = split_digits(text);
    let unit = choice(
        suffix,
        &[("", 1), ("s", 1), ("m", 60), ("h", 3600), ("d", 86_400)],
    );
    match (digits.parse::<u32>(), unit) {
        (Ok(count), Ok(unit)) => Ok(TimeLimit::Of(Duration(i64::from(count) * unit))),
        _ => expected("seconds, a time such as 3m, or `never`", text),
    }
}

/// Says how long a boot is taken to last, where nodes power up by themselves.
pub fn note_boot_time(reader: &mut Reader, config: &Config) {
    let untimed = config
        .nodes
        .iter()
        .find(|node| node.hardware.boot_time.is_none());
    if let Some((node, span)) = untimed
        .zip(config.origins.of("ResumeProgram"))
        .filter(|_| config.power.saves)
    {
        let message = format!(
            "A boot is assumed to take {} s.",
            node.boot_time().or_year().0
        );
        reader.report(
            Diagnostic::new(Severity::Note, span, message)
                .with_hint("Give a `BootTime=` in the section `-- hardware --`."),
        );
    }
}

/// Adds the shortfalls of CPUs, memory and disk to those of GRES.
pub fn compare(config: &mut Config) {
    if config.origins.of("config_overrides").is_some() {
        return;
    }
    let mut shared = BTreeMap::<_, Rc<[Shortfall]>>::new();
    let described = config
        .nodes
        .iter_mut()
        .filter(|node| node.hardware.origins.iter().next().is_some());
    for node in described {
        let is_cloud = node.initial_state.flags.cloud;
        let usual = if is_cloud {
            MEMORY_PERCENT.0
        } else {
            MEMORY_PERCENT.1
        };
        let percent = config.least_memory_percent.unwrap_or(usual);
        let key = (
            Rc::as_ptr(&node.hardware),
            Rc::as_ptr(&node.gres).addr(),
            is_cloud,
        );
        let all = shared.entry(key).or_insert_with(|| {
            let own = node.hardware.shortfalls(&node.shape, percent);
            node.shortfalls.iter().cloned().chain(own).collect()
        });
        node.shortfalls = all.clone();
    }
}
