//! `topology.yaml`: several topologies by name. Its switches and blocks are those of `topology.conf`.

use alloc::format;
use alloc::vec::Vec;

use super::last;
use super::topology_units::{blocks, tree};
use crate::model::assumption::Fact;
use crate::model::config::{Config, Topology};
use crate::model::diagnostic::Severity;
use crate::syntax::limits;
use crate::syntax::reader::{Field, Pair, Reader};
use crate::syntax::source::Sections;
use crate::syntax::values::boolean;
use crate::syntax::yaml::{self, Value};

pub const FILE: &str = "topology.yaml";

/// What `topology.conf` calls the same things.
const NAMES: [(&str, &str); 5] = [
    ("switch", "SwitchName"),
    ("children", "Switches"),
    ("block", "BlockName"),
    ("block_sizes", "BlockSizes"),
    ("nodes", "Nodes"),
];

/// Tells whether the scenario has any topology there.
pub fn read(reader: &mut Reader, sections: &Sections, optional: bool, config: &mut Config) -> bool {
    let document = yaml::read(sections.lines(FILE)).map_err(|fault| reader.report(fault));
    let (mut default, mut room) = (None, limits::SWITCHES);
    for item in document.iter().flatten().flat_map(Value::items) {
        let entries = entries(reader, item);
        let fields: Vec<Field> = entries.iter().map(|(field, _)| field.clone()).collect();
        let Some(name) = last(&fields, "topology") else {
            if !item.text().is_empty() || !item.entries().is_empty() {
                reader.error(item.span, "Each item here begins with `- topology: NAME`.");
            }
            continue;
        };
        let lines = entries
            .iter()
            .filter(|(field, _)| matches!(field.name, "tree" | "block"));
        let lines: Vec<Vec<Field>> = lines.flat_map(|(_, body)| as_lines(reader, body)).collect();
        let Some(left) = room.checked_sub(lines.len() + 1) else {
            reader.exceed(name.span, limits::SWITCHES, "switches or blocks");
            break;
        };
        room = left;
        let topology = match last(&fields, "tree") {
            Some(_) => {
                tree(reader, config, &lines).map(|switches| Topology::Tree { switches, optional })
            }
            None => blocks(reader, config, &lines),
        };
        if config.topologies.contains_key(&name.value) {
            reader.error(
                name.span,
                format!(
                    "The topology {} is defined twice. The first counts.",
                    name.value
                ),
            );
            continue;
        }
        config
            .topologies
            .insert(name.value.clone(), topology.unwrap_or_default());
        let stated = last(&fields, "cluster_default")
            .and_then(|field| reader.check(field, boolean(&field.value)));
        let is_default = stated.unwrap_or(false);
        if default.is_none_or(|was_default: bool| is_default && !was_default) {
            default = Some(is_default);
            config.topology = config.topologies[&name.value].clone();
            config.origins.set("TopologyPlugin", name.span);
        }
    }
    default.is_some()
}

pub fn check_partitions(reader: &mut Reader, config: &Config) {
    for partition in &config.partitions {
        let unknown = partition
            .topology
            .as_ref()
            .filter(|name| !config.topologies.contains_key(*name));
        if let Some((name, span)) = unknown.zip(partition.origins.of("Topology")) {
            let message = format!(
                "No {FILE} defines {name}, so this partition is assumed to have the default topology."
            );
            reader.assume(
                Fact::Topology,
                Severity::Warning,
                span,
                &message,
                Some("scontrol show topoconf"),
            );
        }
    }
}

/// The known keys of a map, each with its value as text and as it is.
fn entries<'a>(reader: &mut Reader, map: &'a Value) -> Vec<(Field, &'a Value)> {
    let scope = reader.catalog.scope(FILE);
    let entry = |(key, value): &'a (Value, Value)| {
        let mut span = key.span;
        span.end = if value.span.line == span.line {
            value.span.end.max(span.end)
        } else {
            span.end
        };
        Some((
            reader.field(scope, Pair::new(&key.text(), &value.text(), span))?,
            value,
        ))
    };
    map.entries().iter().filter_map(entry).collect()
}

/// The body of a tree or of blocks, as lines of `topology.conf`.
fn as_lines(reader: &mut Reader, body: &Value) -> Vec<Vec<Field>> {
    let renamed = |(field, _): (Field, &Value)| {
        let (_, name) = NAMES.into_iter().find(|(own, _)| *own == field.name)?;
        Some(Field { name, ..field })
    };
    let mut lines = Vec::new();
    for (field, value) in entries(reader, body) {
        if matches!(field.name, "switches" | "blocks") {
            let line = |item| {
                entries(reader, item)
                    .into_iter()
                    .filter_map(renamed)
                    .collect()
            };
            lines.extend(value.items().iter().map(line));
        } else {
            lines.push(Vec::from_iter(renamed((field, value))));
        }
    }
    lines
}
