//! `scontrol show`: records as lines of `Key=Value`.

mod cluster;
mod config;
mod job;
#[cfg(test)]
mod tests;

pub use job::cpu_ids;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::job::JobView;
use super::node::NodeView;
use super::{Printed, Request, text};
use crate::model::arrange::Arrange;
use crate::model::command::CommandOption;
use crate::model::hostlist;
use crate::model::ids::PartitionId;
use crate::model::node_state::BaseState;
use crate::policy::licences;
use crate::policy::reservations::count_of;
use crate::syntax::catalog::abbreviates;

/// Its lines. An empty one is left out.
type Record = Vec<String>;

/// Each with the fewest letters to which it may be cut.
const ENTITIES: [(&str, usize); 10] = [
    ("jobs", 1),
    ("jobid", 1),
    ("nodes", 1),
    ("partitions", 2),
    ("reservations", 1),
    ("config", 1),
    ("licenses", 1),
    ("hostnames", 5),
    ("hostlist", 5),
    ("hostlistsorted", 9),
];

pub fn print(request: Request) -> Printed {
    let words = &request.report.words;
    match words.first().map(|verb| verb.to_ascii_lowercase()) {
        Some(verb) if verb.starts_with('v') => {
            return Ok(format!("slurm {}\n", request.controller.config.release));
        }
        Some(verb) if verb.starts_with('p') => {
            return Ok("Slurmctld(primary) at localhost is UP\n".into());
        }
        _ => {}
    }
    let word = words.get(1).ok_or("too few arguments for keyword:show")?;
    let (word, glued) = word
        .split_once('=')
        .map_or((word.as_str(), None), |(word, name)| (word, Some(name)));
    let name = glued.or(words.get(2).map(String::as_str));
    if ["topology", "assoc_mgr", "steps"]
        .iter()
        .any(|entity| abbreviates(word, entity, 3))
    {
        return Err(request.error(&format!("show {word} is not modelled in this playground")));
    }
    let entity = ENTITIES
        .into_iter()
        .find(|(entity, shortest)| abbreviates(word, entity, *shortest));
    let (records, none) = match entity
        .ok_or_else(|| format!("invalid entity:{word} for keyword:show"))?
        .0
    {
        "jobs" | "jobid" => (jobs(request, name)?, "jobs"),
        "nodes" => (nodes(request, name)?, "nodes"),
        "partitions" => (partitions(request, name)?, "partitions"),
        "reservations" => (reservations(request, name)?, "reservations"),
        "config" => return Ok(config::print(request.controller)),
        "licenses" => return Ok(licence_lines(request, name)),
        entity => {
            let mut names = text::names_in(name.ok_or("too few arguments for keyword:show")?);
            if entity == "hostlistsorted" {
                names.arrange_by(|a, b| hostlist::order(a, b));
            }
            let list = if entity.starts_with("hostlist") {
                hostlist::compress(names.iter().map(String::as_str))
            } else {
                names.join("\n")
            };
            return Ok(list + "\n");
        }
    };
    if records.is_empty() {
        return Ok(format!("No {none} in the system\n"));
    }
    let (between, after) = if request.has(CommandOption::Oneliner) {
        (" ", "\n")
    } else {
        ("\n   ", "\n\n")
    };
    let print = |record: &Record| {
        text::join(record.iter().filter(|line| !line.is_empty()), between) + after
    };
    Ok(records.iter().map(print).collect())
}

fn jobs(request: Request, ids: Option<&str>) -> Result<Vec<Record>, String> {
    let all = JobView::all(request.controller, true).into_iter();
    let chosen = all.filter_map(|job| match ids {
        Some(ids) => job.narrowed(ids),
        None => job
            .spec
            .partitions
            .iter()
            .any(|id| request.sees(*id))
            .then_some(job),
    });
    let mut chosen: Vec<JobView> = chosen.collect();
    JobView::order_as_looked_up(&mut chosen, ids.unwrap_or_default());
    let records: Vec<Record> = chosen
        .iter()
        .map(|job| job::record(job, request.has(CommandOption::Details)))
        .collect();
    if records.is_empty() && ids.is_some() {
        return Err("slurm_load_jobs error: Invalid job id specified".into());
    }
    Ok(records)
}

fn nodes(request: Request, list: Option<&str>) -> Result<Vec<Record>, String> {
    let controller = request.controller;
    let find = |name: &String| {
        controller
            .config
            .node_ids
            .get(name)
            .copied()
            .ok_or_else(|| format!("Node {name} not found"))
    };
    let ids = match list {
        Some(list) => text::names_in(list)
            .iter()
            .map(find)
            .collect::<Result<_, _>>()?,
        None => Vec::from_iter(controller.config.all_nodes().iter()),
    };
    let shown = ids.into_iter().map(|id| NodeView::new(controller, id));
    let shown = shown
        .filter(|node| node.state.base != BaseState::Future || request.has(CommandOption::Future));
    Ok(shown
        .map(|node| cluster::node(controller, &node, request.has(CommandOption::Details)))
        .collect())
}

fn partitions(request: Request, name: Option<&str>) -> Result<Vec<Record>, String> {
    let config = &request.controller.config;
    let ids: Vec<PartitionId> = match name {
        Some(name) => [config
            .partition_named(name)
            .ok_or_else(|| format!("Partition {name} not found"))?]
        .into(),
        None => (0..config.partitions.len())
            .map(PartitionId::new)
            .filter(|id| request.sees(*id))
            .collect(),
    };
    Ok(ids
        .into_iter()
        .map(|id| cluster::partition(request.controller, id))
        .collect())
}

fn reservations(request: Request, name: Option<&str>) -> Result<Vec<Record>, String> {
    let controller = request.controller;
    let chosen = controller
        .reservations
        .iter()
        .filter(|held| name.is_none_or(|name| held.name == name));
    let records: Vec<Record> = chosen
        .map(|held| cluster::reservation(controller, held))
        .collect();
    match name {
        Some(name) if records.is_empty() => Err(format!("Reservation {name} not found")),
        _ => Ok(records),
    }
}

fn licence_lines(request: Request, only: Option<&str>) -> String {
    let controller = request.controller;
    let between = if request.has(CommandOption::Oneliner) {
        " "
    } else {
        "\n    "
    };
    let line = |(index, (name, total)): (usize, &(String, u32))| {
        let used = count_of(controller.jobs.started().flat_map(licences::held), index);
        let active = controller
            .reservations
            .iter()
            .filter(|held| held.covers(controller.now));
        let reserved = count_of(active.flat_map(|held| held.licences.iter().copied()), index);
        let free = total.saturating_sub(used);
        format!(
            "LicenseName={name}{between}Total={total} Used={used} Free={free} Reserved={reserved} Remote=no\n"
        )
    };
    let mut lines: Vec<String> = controller
        .config
        .licences
        .iter()
        .enumerate()
        .filter(|(_, (name, _))| only.is_none_or(|only| only == name))
        .map(line)
        .collect();
    lines.arrange();
    text::list_or([lines.concat()], "No licenses configured in Slurm.\n")
}

/// One line, from those of its fields that have a value.
fn line<const N: usize>(fields: [(&str, Option<String>); N]) -> String {
    let given = fields
        .into_iter()
        .filter_map(|(key, value)| Some(format!("{key}={}", value?)));
    text::join(given, " ")
}
