//! A `topology.conf` that keeps the controller from starting.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::vec::Vec;

use super::entry::{Entries, number};
use super::faults::{Faults, OLDEST_RECORDED, code};
use super::nodes::{compressed, listed};
use super::site::Site;
use crate::model::release::Release;
use crate::view::Grade;

/// The key that begins the lines of the chosen plugin, if it reads `topology.conf`.
pub fn unit(site: &Site) -> Option<&'static str> {
    match site.general.value("TopologyPlugin") {
        _ if site.has_file("topology.yaml") => None,
        "topology/tree" => Some("SwitchName"),
        "topology/block" => Some("BlockName"),
        _ => None,
    }
}

pub fn check(site: &Site, faults: &mut Faults) {
    let is_alone = site.sections.lines("slurm.conf").is_empty();
    if !site.has_file("topology.conf") || (unit(site).is_none() && !is_alone) {
        return;
    }
    let file = site.file("topology.conf", Grade::WontStart, faults);
    let first = file.lines.first().map(|line| line.head().name.as_str());
    let unit = unit(site).or(first).unwrap_or_default();
    let plugin = if unit == "SwitchName" {
        "topology/tree"
    } else {
        "topology/block"
    };
    let mut units = BTreeMap::new();
    for line in &file.lines {
        let head = line.head();
        if (head.name == "SwitchName") != (unit == "SwitchName") {
            faults.wont_start(
                head.span,
                format!("`{plugin}` takes no `{}` lines.", head.name),
            );
        } else if head.name == "BlockSizes" {
            if head.items().any(|size| number(size, 32).is_none()) {
                let message = format!("{} is not valid. It takes numbers of nodes.", head.code());
                faults.wont_start(head.span, message);
            }
        } else if units.insert(head.value.as_str(), line).is_some() {
            faults.wont_start(
                head.span,
                format!("{} is defined twice.", code(&head.value)),
            );
        } else if let Some(nodes) = line.get("Nodes") {
            listed(nodes, faults);
        }
    }
    if unit != "SwitchName" || file.has_gaps {
        return;
    }
    if let Some(entry) = site
        .general
        .get("TopologyPlugin")
        .filter(|_| file.lines.is_empty())
    {
        (faults.wont_start(
            entry.span,
            "`topology/tree` is chosen, but topology.conf has no switch.",
        ))
        .since(Release(25, 11, 0))
        .fix("Describe the switches, or delete this.");
    }
    tree(site, &units, faults);
}

fn tree(site: &Site, switches: &BTreeMap<&str, &Entries>, faults: &mut Faults) {
    let mut parents = BTreeMap::<&str, Vec<&str>>::new();
    let mut open = BTreeMap::new();
    for (name, line) in switches {
        let span = line.head().span;
        match (line.get("Nodes"), line.get("Switches")) {
            (Some(_), Some(_)) => {
                (faults.wont_start(span, "A switch has either `Nodes` or `Switches`, not both."))
                    .fix("Put the nodes on a leaf switch of their own.");
            }
            (None, None) if site.config.release < Release(25, 5, 0) => {
                faults.wont_start(
                    span,
                    "Before Slurm 25.05, a switch needs `Nodes` or `Switches`.",
                );
            }
            _ => {}
        }
        let mut children = 0;
        if let Some(entry) = line.get("Switches") {
            let mut unknown = Vec::new();
            for child in BTreeSet::from_iter(listed(entry, faults)) {
                match switches.get_key_value(child.as_str()) {
                    Some((child, _)) => {
                        parents.entry(child).or_default().push(name);
                        children += 1;
                    }
                    None => unknown.push(child),
                }
            }
            if !unknown.is_empty() {
                let message = format!("No `SwitchName` line defines {}.", compressed(&unknown));
                faults.wont_start(entry.span, message);
            }
        }
        open.insert(*name, children);
    }
    // What is left once the tree has been taken apart from its leaves lies on or above a circle.
    let mut leaves: Vec<&str> = open
        .extract_if(.., |_, children| *children == 0)
        .map(|leaf| leaf.0)
        .collect();
    while let Some(leaf) = leaves.pop() {
        for parent in parents.remove(leaf).unwrap_or_default() {
            open.entry(parent).and_modify(|children| *children -= 1);
            if open.get(parent) == Some(&0) {
                open.remove(parent);
                leaves.push(parent);
            }
        }
    }
    if let Some(name) = open.keys().next() {
        let message = format!("The switches below {} form a circle.", code(name));
        faults
            .wont_start(switches[name].head().span, message)
            .since(OLDEST_RECORDED);
    }
}
