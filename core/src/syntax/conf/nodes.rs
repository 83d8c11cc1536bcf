//! The table of nodes, with node sets and the nodes that start out of service.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Ordering;

use super::{Described, last, shape, with_defaults};
use crate::model::arrange::Arrange;
use crate::model::config::{Config, Node, NodeShape, PowerTimes};
use crate::model::gres::GresStock;
use crate::model::hostlist;
use crate::model::ids::NodeId;
use crate::model::node_state::{BaseState, NodeState, Power, PowerDown};
use crate::model::registration::{NodeHardware, Shortfall};
use crate::model::sets::NodeSet;
use crate::syntax::limits;
use crate::syntax::reader::{Field, Reader};
use crate::syntax::values::{expected, split_digits};

pub fn read(reader: &mut Reader, lines: &[Described], config: &mut Config) {
    define(reader, lines, config);
    config
        .nodes
        .arrange_by(|a, b| natural_order(&a.name, &b.name));
    for (index, node) in config.nodes.iter().enumerate() {
        config
            .node_ids
            .insert(node.name.clone(), NodeId::new(index));
        for feature in &node.shape.features {
            config
                .features
                .entry(feature.clone())
                .or_default()
                .insert(NodeId::new(index));
        }
    }
    for line in lines.iter().filter(|line| line.head.name == "NodeSet") {
        let mut nodes = NodeSet::default();
        for field in &line.fields {
            match field.name {
                "Nodes" => nodes |= &reader.known_nodes(config, field),
                _ => nodes.extend(
                    config
                        .features
                        .get(&field.value)
                        .into_iter()
                        .flat_map(NodeSet::iter),
                ),
            }
        }
        config.node_sets.insert(line.head.value.clone(), nodes);
    }
    for line in lines.iter().filter(|line| line.head.name == "DownNodes") {
        let mut state = node_state(reader, &line.fields);
        if last(&line.fields, "State").is_none() {
            state.base = BaseState::Down;
        }
        state
            .reason
            .get_or_insert_with(|| "Set in slurm.conf".into());
        state.span = Some(line.head.span);
        for node in reader.known_nodes(config, &line.head).iter() {
            let own = &mut config.nodes[node.index()].initial_state;
            state.flags.cloud = own.flags.cloud;
            *own = state.clone();
        }
    }
}

fn define(reader: &mut Reader, lines: &[Described], config: &mut Config) {
    let no_stock: Rc<[GresStock]> = Rc::new([]);
    let (no_hardware, no_shortfalls) =
        (Rc::<NodeHardware>::default(), Rc::<[Shortfall]>::default());
    let (mut seen, mut groups) = (BTreeSet::new(), BTreeMap::new());
    for line in &with_defaults(lines, "NodeName", |_| true) {
        let names = reader.hostlist(&line.head.value, line.head.span);
        let mut names = reader.check(&line.head, names).unwrap_or_default();
        if config.nodes.len() + names.len() > limits::NODES {
            return reader.exceed(line.head.span, limits::NODES, "nodes");
        }
        let Some(shape) = shape::read(reader, line, config) else {
            return;
        };
        let next = groups.len() as u32;
        let group = *groups.entry(shape.signature()).or_insert(next);
        let shape = Rc::new(NodeShape { group, ..shape });
        let initial_state = node_state(reader, &line.fields);
        let twice = Vec::from_iter(names.extract_if(.., |name| !seen.insert(name.clone())));
        if !twice.is_empty() {
            let names = hostlist::compress(twice.iter().map(String::as_str));
            let message = match twice.len() {
                1 => format!("The node {names} is defined twice. The first counts."),
                _ => format!("The nodes {names} are defined twice. The first of each counts."),
            };
            reader.error(line.head.span, message);
        }
        config.nodes.extend(names.into_iter().map(|name| Node {
            name,
            shape: shape.clone(),

            gres: no_stock.clone(),
            initial_state: initial_state.clone(),
            hardware: no_hardware.clone(),
            shortfalls: no_shortfalls.clone(),
            times: PowerTimes::default(),
        }));
    }
}

/// From `State=` and `Reason=`. A state may have several parts, as in `IDLE+DRAIN`.
pub fn node_state(reader: &mut Reader, fields: &[Field]) -> NodeState {
    let reason = last(fields, "Reason").map(|field| field.value.clone());
    let mut state = NodeState {
        reason,
        ..NodeState::default()
    };
    let Some(field) = last(fields, "State") else {
        return state;
    };
    for part in field.value.to_ascii_uppercase().split('+') {
        match part {
            "DOWN" if state.base == BaseState::Future => {}
            "DOWN" => state.base = BaseState::Down,
            "DRAIN" | "DRAINED" | "DRAINING" => state.flags.drain = true,
            "FAIL" | "FAILING" => state.flags.fail = true,
            "FUTURE" => state.base = BaseState::Future,
            "INVALID_REG" => (state.flags.invalid_reg, state.flags.drain) = (true, true),
            "NOT_RESPONDING" => state.flags.not_responding = true,
            "POWERING_UP" => state.power = Power::PoweringUp,
            "POWERING_DOWN" => state.power = Power::PoweringDown,
            "POWERED_DOWN" => state.power = Power::PoweredDown,
            "POWER_DOWN" => state.power_down = PowerDown::WhenIdle,
            "REBOOT_REQUESTED" => state.reboot.requested = true,
            "REBOOT_ISSUED" => state.reboot.issued = true,
            "CLOUD" => state.flags.cloud = true,
            "UNKNOWN" | "IDLE" | "ALLOCATED" | "MIXED" | "EXTERNAL" => {}
            _ => {
                reader.check::<()>(
                    field,
                    expected("UNKNOWN, DOWN, DRAIN, FAIL, FUTURE or CLOUD", part),
                );
            }
        }
    }
    // Only `ASAP` drains a node for its reboot with this reason.
    let is_asap = state
        .reason
        .as_deref()
        .is_some_and(|reason| reason.starts_with("Reboot ASAP"));
    state.reboot.has_drained = is_asap && (state.reboot.requested || state.reboot.issued);
    if state.reboot.issued && state.power != Power::PoweringUp {
        state.base = BaseState::Down;
    }
    state.span = (!state.takes_jobs()).then_some(field.span);
    state
}

/// Slurm's order of nodes. Runs of digits compare as numbers, unless one begins with a zero.
fn natural_order(mut a: &str, mut b: &str) -> Ordering {
    loop {
        let ((left, after_left), (right, after_right)) = (split_digits(a), split_digits(b));
        let order = if left.is_empty() || right.is_empty() {
            let (mut rest_a, mut rest_b) = (a.chars(), b.chars());
            let (first_a, first_b) = (rest_a.next(), rest_b.next());
            if first_a.is_none() && first_b.is_none() {
                return Ordering::Equal;
            }
            (a, b) = (rest_a.as_str(), rest_b.as_str());
            first_a.cmp(&first_b)
        } else {
            (a, b) = (after_left, after_right);
            let by_size = !left.starts_with('0') && !right.starts_with('0');
            if by_size {
                (left.len(), left).cmp(&(right.len(), right))
            } else {
                left.cmp(right)
            }
        };
        if order.is_ne() {
            return order;
        }
    }
}
