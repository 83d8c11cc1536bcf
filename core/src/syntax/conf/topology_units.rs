//! Switches and blocks, as both `topology.conf` and `topology.yaml` describe them.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::last;
use crate::model::arrange::Arrange;
use crate::model::config::{Block, Config, Switch, Topology};
use crate::model::sets::NodeSet;
use crate::syntax::reader::{Field, Reader};
use crate::syntax::values::{Parsed, items, number};

/// Slurm's trees have at most a few levels, and a bound also ends a circle.
const DEEPEST_LEVEL: u32 = 32;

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
    sizes.arrange();
    sizes.dedup();
    Ok(sizes)
}
