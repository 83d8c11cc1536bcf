//! `topology.conf`: a tree of switches, or a row of blocks.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::general::plugin;
use super::{last, records, topology_yaml};
use crate::model::assumption::Fact;
use crate::model::config::{Block, Config, Switch, Topology};
use crate::model::diagnostic::Severity;
use crate::model::sets::NodeSet;
use crate::syntax::limits;
use crate::syntax::reader::{Field, Reader};
use crate::syntax::source::Sections;
use crate::syntax::values::{Parsed, is_any, items, number};

/// Slurm's trees have at most a few levels, and a bound also ends a circle.
const DEEPEST_LEVEL: u32 = 32;

pub fn read(reader: &mut Reader, sections: &Sections, settings: &[Field], config: &mut Config) {
    let records = records::read(reader, sections, "topology.conf");
    if let Some(record) = records.get(limits::SWITCHES) {
        return reader.exceed(record[0].span, limits::SWITCHES, "switches or blocks");
    }
    let lines: Vec<Vec<Field>> = records
        .into_iter()
        .map(|record| reader.fields("topology.conf", record))
        .collect();
    let flags = last(settings, "TopologyParam").map(|field| reader.flags(field.name, field));
    let optional = flags.is_some_and(|flags| last(&flags, "TopoOptional").is_some());
    if topology_yaml::read(reader, sections, optional, config) {
        if let Some(first) = lines.iter().flatten().next() {
            reader.warn(
                first.span,
                "Slurm ignores topology.conf where there is a topology.yaml.",
            );
        }
        return;
    }
    let chosen = last(settings, "TopologyPlugin");
    let Some(chosen) =
        chosen.filter(|field| !is_any(plugin(&field.value), &["flat", "none", "default"]))
    else {
        if let Some(first) = lines.iter().flatten().next() {
            reader.warn(first.span, "Slurm ignores topology.conf unless `TopologyPlugin` is `topology/tree` or `topology/block`.");
        }
        return;
    };
    let topology = match plugin(&chosen.value).to_ascii_lowercase().as_str() {
        "tree" => {
            tree(reader, config, &lines).map(|switches| Topology::Tree { switches, optional })
        }
        "block" => blocks(reader, config, &lines),
        _ => {
            return reader.not_modelled(
                chosen.span,
                "This topology is not modelled, so the network is taken to be flat.",
            );
        }
    };
    match topology {
        Some(topology) => config.topology = topology,
        None => reader.assume(
            Fact::Topology,
            Severity::Warning,
            chosen.span,
            "No topology.conf places any of the nodes, so the network is assumed to be flat.",
            Some("scontrol show topology"),
        ),
    }
}

fn nodes_of(reader: &mut Reader, config: &Config, line: &[Field]) -> NodeSet {
    last(line, "Nodes")
        .map(|field| reader.known_nodes(config, field))
        .unwrap_or_default()
}

pub(super) fn tree(
    reader: &mut Reader,
    config: &Config,
    lines: &[Vec<Field>],
) -> Option<Vec<Switch>> {
    let (mut switches, mut below, mut ids) = (Vec::new(), Vec::new(), BTreeMap::new());
    for line in lines {
        let Some(head) = last(line, "SwitchName") else {
            continue;
        };
        if *ids.entry(head.value.as_str()).or_insert(switches.len()) != switches.len() {
            reader.error(
                head.span,
                format!(
                    "The switch {} is defined twice. The first counts.",
                    head.value
                ),
            );
            continue;
        }
        let nodes = nodes_of(reader, config, line);
        switches.push(Switch {
            name: head.value.clone(),
            nodes,
            span: head.span,
            ..Switch::default()
        });
        below.push(last(line, "Switches"));
    }
    for (parent, field) in below
        .into_iter()
        .enumerate()
        .filter_map(|(id, field)| Some((id, field?)))
    {
        let names = reader.hostlist(&field.value, field.span);
        for name in reader.check(field, names).unwrap_or_default() {
            match ids.get(name.as_str()) {
                Some(&child) => switches[parent].children.push(child),
                None => reader.error(field.span, format!("No line defines the switch {name}.")),
            }
        }
    }
    raise(reader, &mut switches);
    switches
        .iter()
        .any(|switch| !switch.nodes.is_empty())
        .then_some(switches)
}

/// Gives each switch its level and nodes from those below it, from the leaves up.
fn raise(reader: &mut Reader, switches: &mut [Switch]) {
    let mut done: Vec<bool> = switches
        .iter()
        .map(|switch| switch.children.is_empty())
        .collect();
    for level in 1..=DEEPEST_LEVEL {
        let ready =
            |id: &usize| !done[*id] && switches[*id].children.iter().all(|child| done[*child]);
        for id in (0..switches.len()).filter(ready).collect::<Vec<_>>() {
            for child in switches[id].children.clone() {
                switches[id].nodes = &switches[id].nodes | &switches[child].nodes;
                switches[child].parent = Some(id);
            }
            (switches[id].level, done[id]) = (level, true);
        }
    }
    for (switch, _) in switches.iter_mut().zip(done).filter(|(_, done)| !done) {
        let message = format!(
            "The switches below this one form a circle, or pass the limit of {DEEPEST_LEVEL} levels."
        );
        reader.error(switch.span, message);
        switch.children.clear();
    }
}

pub(super) fn blocks(
    reader: &mut Reader,
    config: &Config,
    lines: &[Vec<Field>],
) -> Option<Topology> {
    let (mut blocks, mut sizes) = (Vec::new(), Vec::new());
    for line in lines {
        if let Some(head) = last(line, "BlockName") {
            blocks.push(Block {
                name: head.value.clone(),
                nodes: nodes_of(reader, config, line),
            });
        }
        if let Some(field) = last(line, "BlockSizes") {
            sizes = reader
                .check(field, block_sizes(&field.value))
                .unwrap_or_default();
        }
    }
    let placed = blocks.iter().any(|block| !block.nodes.is_empty());
    placed.then_some(Topology::Blocks { blocks, sizes })
}

fn block_sizes(text: &str) -> Parsed<Vec<u32>> {
    let mut sizes: Vec<u32> = items(text).map(number).collect::<Parsed<_>>()?;
    let base = sizes.first().copied().unwrap_or(1);
    if base == 0
        || sizes
            .iter()
            .any(|size| size % base != 0 || !(size / base).is_power_of_two())
    {
        return Err(String::from(
            "each size must be the first one doubled some number of times",
        ));
    }
    sizes.sort();
    sizes.dedup();
    Ok(sizes)
}
