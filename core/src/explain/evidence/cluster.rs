//! The nodes, partitions and settings that a paste shows, be it in output or in lines of `slurm.conf`.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::import::evidence::{Evidence, Record, Records};
use crate::model::hostlist::expand;
use crate::syntax::limits::NODES;
use crate::syntax::values::{count, is_any, items, outside_brackets};

/// Marks a record that has every field, so that a missing one means "none".
const IS_WHOLE: &str = "IsWhole";
/// Marks a node whose `RealMemory` is the default of a line that has none.
pub const LACKS_MEMORY: &str = "LacksMemory";

#[derive(Default)]
pub struct Cluster {
    pub nodes: Records,
    pub partitions: Records,
    pub settings: Record,
}

/// The nodes among which a job is placed, as far as they are shown.
pub struct NodePool<'a> {
    /// Such as "partition gpu", or "the paste" where none is known.
    pub place: String,
    pub partition: Option<&'a Record>,
    pub nodes: Vec<(&'a str, &'a Record)>,
    /// How many the partition has, shown or not.
    pub size: Option<u64>,
    /// No node can be missing, as one can from `sinfo`'s rows.
    pub is_whole: bool,
}

impl Cluster {
    pub fn of(evidence: &Evidence) -> Self {
        let mut cluster = Self {
            settings: evidence.settings.clone(),
            ..Self::default()
        };
        let mut measured = Vec::new();
        for (name, node) in evidence.nodes.iter() {
            let is_whole = node.any(&["CfgTRES", "NodeAddr"]).is_some();
            // What `slurmd -C` found must not hide what the node's line says.
            match !is_whole && evidence.registrations.get(name).is_some() {
                true => measured.push((name, node)),
                false => cluster.nodes.update(name, whole_if(is_whole, node)),
            }
        }
        for (name, partition) in evidence.partitions.iter() {
            let is_whole = partition.get("TotalNodes").is_some();
            (cluster.partitions).update(name, whole_if(is_whole, partition));
        }
        let (mut node_defaults, mut partition_defaults) = (Record::default(), Record::default());
        for line in configuration(evidence) {
            if let Some(names) = line.get("NodeName") {
                match with_defaults(&line, names, &mut node_defaults) {
                    Some(node) if cluster.nodes.len() <= NODES => cluster.add_nodes(names, node),
                    _ => {}
                }
            } else if let Some(name) = line.get("PartitionName") {
                if let Some(partition) = with_defaults(&line, name, &mut partition_defaults) {
                    (cluster.partitions).supplement(name, whole_if(true, &partition));
                }
            } else {
                (line.fields()).for_each(|(key, value)| cluster.settings.set(key, value));
            }
        }
        for (name, node) in measured {
            cluster.nodes.supplement(name, node.clone());
        }
        cluster
    }

    /// A line's `State` is the one to begin with, and says nothing of the present.
    fn add_nodes(&mut self, names: &str, line: Record) {
        let mut node = Record::at(line.line).with(IS_WHOLE, "1");
        for (key, value) in line.fields().filter(|(key, _)| *key != "state") {
            node.set(key, value);
        }
        node.set("CPUTot", &cpus(&line).unwrap_or(1).to_string());
        node.set(
            "AvailableFeatures",
            line.any(&["Features", "Feature"]).unwrap_or_default(),
        );
        if line.get("RealMemory").is_none() {
            node = node.with("RealMemory", "1").with(LACKS_MEMORY, "1");
        }
        for name in hosts(names) {
            self.nodes.supplement(&name, node.clone());
        }
    }

    /// The name of the one partition that a request goes to.
    pub fn partition_of<'a>(&'a self, asked: Option<&'a str>) -> Option<&'a str> {
        let is_default =
            |(_, partition): &(_, &Record)| is_any(partition.text("Default"), &["YES"]);
        let default = || Some(self.partitions.iter().filter(is_default).last()?.0);
        asked.or_else(default).filter(|name| !name.contains(','))
    }

    pub fn pool(&self, name: Option<&str>) -> NodePool<'_> {
        let partition = name.and_then(|name| self.partitions.get(name));
        let list = partition.and_then(|partition| partition.whole("Nodes"));
        let listed = list.filter(|list| !is_any(list, &["ALL"])).map(hosts);
        let belongs = |(_, node): &(_, &Record)| match (name, node.get("Partitions")) {
            (Some(name), Some(partitions)) => items(partitions).any(|other| other == name),
            // Where partitions are shown with their nodes, these belong to others.
            (Some(_), None) => {
                list.is_some()
                    || self
                        .partitions
                        .records()
                        .all(|other| other.get("Nodes").is_none())
            }
            (None, _) => true,
        };
        let nodes: Vec<_> = match &listed {
            Some(names) => {
                let mut names: Vec<_> = names.iter().map(String::as_str).collect();
                names.sort_unstable();
                let is_listed = |(name, _): &(&str, _)| names.binary_search(name).is_ok();
                self.nodes.iter().filter(is_listed).collect()
            }
            None => self.nodes.iter().filter(belongs).collect(),
        };
        let counted = partition.and_then(|partition| partition.number("TotalNodes"));
        let size =
            counted.or(list.map(|_| listed.map_or(0, |names| names.len()).max(nodes.len()) as u64));
        let is_placed = size.is_some()
            || nodes
                .iter()
                .any(|(_, node)| node.get("Partitions").is_some());
        NodePool {
            place: match name.filter(|_| is_placed || partition.is_some()) {
                Some(name) => alloc::format!("partition {name}"),
                None => "the paste".into(),
            },
            is_whole: partition.is_some_and(is_whole) && size == Some(nodes.len() as u64),
            partition,
            nodes,
            size,
        }
    }
}

pub fn is_whole(record: &Record) -> bool {
    record.get(IS_WHOLE).is_some()
}

fn whole_if(is_whole: bool, record: &Record) -> Record {
    record
        .clone()
        .with(IS_WHOLE, if is_whole { "1" } else { "" })
}

/// `None` for the line that sets the defaults.
fn with_defaults(line: &Record, name: &str, defaults: &mut Record) -> Option<Record> {
    let mut merged = defaults.clone();
    merged.line = line.line;
    line.fields()
        .for_each(|(key, value)| merged.set(key, value));
    if is_any(name, &["DEFAULT"]) {
        *defaults = merged;
        return None;
    }
    Some(merged)
}

/// The pasted lines of `slurm.conf`, with continued ones joined.
fn configuration(evidence: &Evidence) -> Vec<Record> {
    let (mut records, mut goes_on) = (Vec::<Record>::new(), false);
    for (number, line) in evidence.sections.get("slurm.conf").into_iter().flatten() {
        let text = line.split('#').next().unwrap_or_default().trim();
        records.extend((!goes_on).then(|| Record::at(*number)));
        goes_on = text.ends_with('\\');
        let pairs = text
            .split_whitespace()
            .filter_map(|word| word.split_once('='));
        if let Some(record) = records.last_mut() {
            pairs.for_each(|(key, value)| record.set(key, value.trim_matches(['"', '\\'])));
        }
    }
    records
}

/// The names in a hostlist. A bad one has none.
pub fn hosts(list: &str) -> Vec<String> {
    expand(list, NODES).unwrap_or_default()
}

/// A node's CPUs, as a count or else as its shape.
pub fn cpus(node: &Record) -> Option<u64> {
    let shape = [
        &["Sockets", "SocketsPerBoard"][..],
        &["CoresPerSocket"],
        &["ThreadsPerCore"],
    ];
    let product = || {
        let counts = shape.iter().filter_map(|keys| node.any(keys)?.parse().ok());
        counts.reduce(u64::saturating_mul)
    };
    let counted = ["CPUTot", "CPUs", "Procs"]
        .iter()
        .find_map(|key| node.number(key));
    counted.or_else(product)
}

/// One item of a GRES list, be it a node's or a request's.
pub struct Gres<'a> {
    pub name: &'a str,
    pub kind: Option<&'a str>,
    pub count: u64,
}

pub fn gres(list: &str) -> impl Iterator<Item = Gres<'_>> {
    // The sockets in `gpu:4(S:0,1)` hold a comma.
    let without_sockets = list.split(')').filter_map(|part| part.split('(').next());
    without_sockets
        .flat_map(outside_brackets)
        .filter(|item| !item.is_empty() && !item.eq_ignore_ascii_case("none"))
        .filter_map(|item| {
            let item = item.trim_start_matches("gres/").trim_start_matches("gres:");
            let mut parts = item.split([':', '=']).filter(|part| *part != "no_consume");
            let name = parts.next()?;
            Some(Gres {
                name,
                kind: parts.clone().find(|part| count::<u64>(part).is_err()),
                count: parts.find_map(|part| count(part).ok()).unwrap_or(1),
            })
        })
}
