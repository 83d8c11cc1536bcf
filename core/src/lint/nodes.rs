//! Lines about nodes that keep the controller from starting.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::entry::{Entries, Entry};
use super::faults::{Faults, OLDEST_RECORDED, code};
use super::site::Site;
use super::values;
use crate::model::config::ConsumableUnit;
use crate::model::hostlist;
use crate::model::release::Release;
use crate::syntax::limits;

/// The names in an entry's list, or else a fault.
pub fn listed(entry: &Entry, faults: &mut Faults) -> Vec<String> {
    hostlist::expand(&entry.value, limits::NODES).unwrap_or_else(|fault| {
        let message = format!("{} is not a list of names: {fault}.", entry.code());
        faults.wont_start(entry.span, message);
        Vec::new()
    })
}

/// Names as a list in a sentence.
pub fn compressed<'n>(names: impl IntoIterator<Item = &'n String>) -> String {
    code(&hostlist::compress(names.into_iter().map(String::as_str)))
}

pub fn check(site: &Site, faults: &mut Faults) {
    let is_default = |line: &&Entries| line.head().value.eq_ignore_ascii_case("DEFAULT");
    for line in site.lines("NodeName").filter(is_default) {
        for entry in ["NodeAddr", "NodeHostname"]
            .iter()
            .filter_map(|name| line.get(name))
        {
            let message = format!("`{}` can't be set for `NodeName=DEFAULT`.", entry.name);
            faults
                .wont_start(entry.span, message)
                .fix("Put it on the nodes' own lines.");
        }
    }
    let mut seen = BTreeSet::new();
    for line in site.with_defaults("NodeName") {
        let head = line.head();
        values::check(&line, values::NODE, faults);
        let mut names = listed(head, faults);
        if head.value.eq_ignore_ascii_case("ALL") {
            faults.wont_start(
                head.span,
                "`ALL` stands for all nodes, and can't be the name of one.",
            );
        }
        for entry in ["NodeAddr", "NodeHostname", "Port"]
            .iter()
            .filter_map(|name| line.get(name))
        {
            addresses(entry, names.len(), faults);
        }
        if let Some(name) = names.first() {
            system_cores(site, name, &line, faults);
        }
        names.retain(|name| !seen.insert(name.clone()));
        if !names.is_empty() {
            let message = format!("{} is defined twice.", compressed(&names));
            faults
                .wont_start(head.span, message)
                .fix("Give each node one `NodeName` line.");
        }
    }
    for head in site.lines("NodeSet").map(Entries::head) {
        if seen.contains(&head.value) {
            let message = format!("{} is the name of a node too.", code(&head.value));
            (faults
                .wont_start(head.span, message)
                .since(Release(24, 11, 0)))
            .fix("Rename the set.");
        }
    }
    for line in site
        .lines("PowerAction")
        .filter(|line| line.get("Location").is_none())
    {
        (faults.wont_start(
            line.head().span,
            "This `PowerAction` doesn't say where it runs.",
        ))
        .fix("Add `Location=slurmctld` or `Location=slurmd`.");
    }
}

fn addresses(entry: &Entry, nodes: usize, faults: &mut Faults) {
    let count = match entry.name == "Port" && !entry.value.starts_with('[') {
        true => hostlist::count(&format!("[{}]", entry.value)),
        false => hostlist::count(&entry.value),
    };
    if count > 1 && nodes > 0 && count != nodes {
        let message = format!("`{}` lists {count}, and `NodeName` {nodes}.", entry.name);
        let fault = faults
            .wont_start(entry.span, message)
            .fix("List one for each node.");
        // Ordinary builds used to pass over those that were too many.
        fault.since = (count > nodes).then_some(Release(24, 11, 0));
    }
}

fn system_cores(site: &Site, name: &str, line: &Entries, faults: &mut Faults) {
    let config = site.config;
    if config.select.parameters.unit == ConsumableUnit::Socket
        && !config.select.allow_system_cores
        && let Some(shape) = config.node_ids.get(name).map(|id| &config.node(*id).shape)
        && let Some(entry) = line.get("CPUSpecList").or(line.get("CoreSpecCount"))
        && let width = shape.cores_per_socket as usize
        && (0..shape.sockets as usize).all(|socket| {
            shape
                .system_cores
                .count_ones(socket * width..(socket + 1) * width)
                > 0
        })
    {
        let message = "With `CR_Socket`, these cores for the system leave jobs no whole socket.";
        (faults
            .wont_start(entry.span, message)
            .since(OLDEST_RECORDED))
        .fix("Keep fewer, or use `CR_Core`.");
    }
}
