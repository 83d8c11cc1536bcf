//! How the map and the timeline show nodes that are off, booting, completing or out of service.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::controller::Controller;
use crate::explain::words;
use crate::model::ids::NodeId;
use crate::model::node_state::{Outage, Power};
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::view::{BarKind, NodeStatus};

/// Nodes in one state, from one time to another.
pub struct Stretch {
    pub kind: BarKind,
    pub label: String,
    pub description: String,
    pub nodes: NodeSet,
    pub times: Period,
}

/// Its end may be unknown.
type Period = (Instant, Option<Instant>);

/// With its word. `None` for a node that is on, and open to jobs.
pub fn status(controller: &Controller, node: NodeId) -> Option<(NodeStatus, &'static str)> {
    let state = &controller.node_states[node.index()];
    let is_busy = || controller.occupancy.running_jobs_on(node).next().is_some();
    Some(match (state.outage(), state.power) {
        (Some(Outage::Future), _) => (NodeStatus::Down, "future"),
        _ if state.reboot.issued => (NodeStatus::Booting, "rebooting"),
        _ if state.flags.invalid_reg => (NodeStatus::Drained, "invalid"),
        (Some(Outage::Down), _) => (NodeStatus::Down, "down"),
        (Some(Outage::Drain | Outage::Fail), _) if is_busy() => (NodeStatus::Drained, "draining"),
        (Some(Outage::Drain | Outage::Fail), _) => (NodeStatus::Drained, "drained"),
        (_, Power::PoweringUp) => (NodeStatus::Booting, "powering up"),
        (Some(Outage::NotResponding), _) => (NodeStatus::Drained, "not responding"),
        (Some(_), _) => (NodeStatus::PoweredDown, "powering down"),
        (None, Power::PoweredDown) if is_busy() => (NodeStatus::Booting, "powering up"),
        (None, Power::PoweredDown) => (NodeStatus::PoweredDown, "powered down"),
        _ if controller.completing.contains(node) => (NodeStatus::Completing, "completing"),
        _ => return None,
    })
}

/// Each such node's present state, until its end if that is known.
pub fn stretches(controller: &Controller) -> Vec<Stretch> {
    let (config, now, power) = (&controller.config, controller.now, &controller.power);
    let mut nodes = &config.all_nodes() - &controller.available;
    [&power.off, &power.booting, &controller.completing]
        .into_iter()
        .for_each(|more| nodes |= more);
    let mut groups = BTreeMap::<_, NodeSet>::new();
    for node in nodes.iter() {
        let Some((status, word)) = status(controller, node) else {
            continue;
        };
        let state = &controller.node_states[node.index()];
        let (word, times) = match status {
            // The bar of the job that waits for it says so.
            NodeStatus::Booting if controller.occupancy.running_jobs_on(node).next().is_some() => {
                continue;
            }
            NodeStatus::Booting => {
                let ends = [controller.boot_end(node), controller.timeout_of(node)];
                (word, (state.since, ends.into_iter().flatten().min()))
            }
            NodeStatus::PoweredDown if state.power == Power::PoweringDown => {
                (word, (state.since, controller.timeout_of(node)))
            }
            NodeStatus::Completing => {
                let epilogs = || controller.jobs.epilogs.on(node);
                let start = epilogs()
                    .filter_map(|(job, _)| controller.jobs[job].times.end)
                    .min();
                let ends: Option<Vec<Instant>> = epilogs().map(|(_, end)| end).collect();
                (
                    word,
                    (start.unwrap_or(now), ends.into_iter().flatten().max()),
                )
            }
            NodeStatus::PoweredDown => (word, (now, None)),
            _ => ("unavailable", (now, None)),
        };
        groups
            .entry((
                word,
                times,
                state.takes_jobs() && status == NodeStatus::PoweredDown,
            ))
            .or_default()
            .insert(node);
    }
    let stretch = |((word, times, is_usable), nodes): ((&str, Period, bool), NodeSet)| {
        let until = times
            .1
            .map(|end| format!(" until {}", words::clock(end, now)))
            .unwrap_or_default();
        let (names, are) = (
            config.hostlist(&nodes),
            words::agree(nodes.len(), "is", "are"),
        );
        Stretch {
            kind: if is_usable {
                BarKind::PoweredDown
            } else {
                BarKind::Unavailable
            },
            label: word.into(),
            description: format!("{names} {are} {word}{until}"),
            nodes,
            times,
        }
    };
    groups.into_iter().map(stretch).collect()
}
