//! `topology.conf`: a tree of switches, or a row of blocks.

use alloc::vec::Vec;

use super::general::plugin;
use super::topology_units::{blocks, tree};
use super::{last, records, topology_yaml};
use crate::model::assumption::Fact;
use crate::model::config::{Config, Topology};
use crate::model::diagnostic::Severity;
use crate::syntax::limits;
use crate::syntax::reader::{Field, Reader};
use crate::syntax::source::Sections;
use crate::syntax::values::is_any;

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
