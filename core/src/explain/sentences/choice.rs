//! Why the nodes that fit are not enough, and why the chosen ones won.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::gres::{amount, asked_at};
use super::{Cause, FixHint, Scene};
use crate::explain::words::{agree, count, list};
use crate::model::config::Topology;
use crate::model::obstacle::choice::{ChoiceNote, ChoiceObstacle, ChoiceRule, Lack, Scope};
use crate::model::option::JobOption;
use crate::model::sets::NodeSet;
use crate::model::span::Span;

pub fn describe(obstacle: &ChoiceObstacle, scene: &Scene) -> Cause {
    let named = scene.option(JobOption::Nodelist);
    match obstacle {
        ChoiceObstacle::Short { scope, lack } => short(*scope, lack, scene),
        ChoiceObstacle::RequiredUnusable(node) => {
            let name = &scene.config.node(*node).name;
            Cause::new(format!("it names {name}, which can't run its share of the job")).at(named)
        }
        ChoiceObstacle::RequiredTooLarge { cpus, most } => {
            let cpus = count(*cpus, "CPU");
            Cause::new(format!("the nodes that it names would give it {cpus}, and it may have {most}")).at(named)
        }
        ChoiceObstacle::RequiredApart(scope) => {
            let clause = match scope {
                Scope::Tree => "no switch connects all the nodes that it names",
                _ => "the nodes that it names lie in more blocks than a job of its size may span",
            };
            Cause::new(clause).at(named).at(setting_behind(*scope, scene))
        }
        ChoiceObstacle::UnevenSegments { segment, nodes } => {
            let nodes = count(*nodes, "node");
            Cause::new(format!("its {nodes} can't be split into segments of {segment}"))
                .at(scene.option(JobOption::Segment))
        }
        ChoiceObstacle::PartlyRequired { named: given, nodes } => Cause::new(format!(
            "it names {given} of its {nodes} nodes, and a job of several segments must name all or none"
        ))
        .at(named),
        ChoiceObstacle::WeightsScattered { blocks } => Cause::new(format!(
            "Slurm takes the nodes of lowest weight first, and those lie in {blocks} blocks, more \
             than a job of its size may span"
        ))
        .at(setting_behind(Scope::Block, scene)),
        ChoiceObstacle::Switches { most, needed } => {
            let most = count(*most, "leaf switch");
            Cause::new(format!("it waits for nodes on at most {most}, and those that fit lie on {needed}"))
                .at(scene.option(JobOption::Switches))
                .at(scene.setting("max_switch_wait"))
        }
    }
}

fn short(scope: Scope, lack: &Lack, scene: &Scene) -> Cause {
    let (who, place) = match scope {
        Scope::Anywhere => ("it", ""),
        Scope::Required => ("it", " from the nodes that it names"),
        Scope::Consecutive => ("it", " in one run of consecutive nodes"),
        Scope::Tree => ("it", " under one switch"),
        Scope::Block => ("it", " within one block"),
        Scope::Segment => ("each of its segments", " within one block"),
    };
    let best = |nodes: u64| match nodes {
        1 => "the best node that fits offers".into(),
        _ => format!("the best {nodes} nodes that fit offer"),
    };
    let (wanted, outcome) = match lack {
        Lack::Nodes { asked, found: 0 } => (count(*asked, "node"), "none fits".into()),
        Lack::Nodes { asked, found } => {
            let limit = if scope == Scope::Anywhere {
                "only"
            } else {
                "at most"
            };
            (
                count(*asked, "node"),
                format!("{limit} {found} {}", agree(*found, "fits", "fit")),
            )
        }
        Lack::Cpus {
            asked,
            found,
            nodes,
        } => (count(*asked, "CPU"), format!("{} {found}", best(*nodes))),
        Lack::Gres {
            kind,
            asked,
            found,
            nodes,
        } => (amount(*asked, kind), format!("{} {found}", best(*nodes))),
    };
    let asked = match lack {
        Lack::Nodes { .. } => scene.option(JobOption::Nodes),
        Lack::Cpus { .. } => scene
            .option(JobOption::Ntasks)
            .or(scene.option(JobOption::CpusPerTask)),
        Lack::Gres { .. } => asked_at(scene),
    };
    let cause = Cause::new(format!("{who} needs {wanted}{place}, and {outcome}"));
    let cause = cause.at(setting_behind(scope, scene)).at(asked);
    match scope {
        Scope::Block => cause.lever(FixHint::option(JobOption::Segment, "1")),
        _ => cause,
    }
}

fn setting_behind(scope: Scope, scene: &Scene) -> Option<Span> {
    match scope {
        Scope::Anywhere => None,
        Scope::Required => scene.option(JobOption::Nodelist),
        Scope::Consecutive => scene.option(JobOption::Contiguous),
        Scope::Segment => scene.option(JobOption::Segment),
        Scope::Tree | Scope::Block => scene.setting("TopologyPlugin"),
    }
}

pub fn narrate(note: &ChoiceNote, scene: &Scene) -> Option<Cause> {
    let (reason, span) = reason(note, scene);
    let mut clause = format!("it gets {}: {reason}", scene.config.hostlist(&note.chosen));
    if note.by_weight {
        clause += "; nodes of lower weight come first";
    }
    if !note.set_aside.is_empty() {
        let small = scene.config.hostlist(&note.set_aside);
        clause +=
            &format!("; {small} had to be set aside, to reach its totals on few enough nodes");
    }
    Some(Cause::new(clause).at(span))
}

fn reason(note: &ChoiceNote, scene: &Scene) -> (String, Option<Span>) {
    let (text, span) = match note.rule {
        ChoiceRule::Required => (
            "the nodes that it names are enough",
            scene.option(JobOption::Nodelist),
        ),
        ChoiceRule::FirstFit => ("a job of one node takes the first that fits", None),
        _ if note.chosen == note.candidates => ("no other node fits", None),
        ChoiceRule::BestFit => (
            "best fit takes the smallest run of consecutive nodes that holds the job, or else the largest runs",
            None,
        ),
        ChoiceRule::Contiguous => (
            "that is the smallest run of consecutive nodes that holds it",
            scene.option(JobOption::Contiguous),
        ),
        ChoiceRule::Spread => (
            "it is spread over as many nodes as it may have",
            scene.option(JobOption::SpreadJob),
        ),
        ChoiceRule::LeastLoaded => (
            "the least loaded nodes are taken first",
            scene
                .setting("LLN")
                .or(scene.setting("SelectTypeParameters")),
        ),
        ChoiceRule::BusyFirst => (
            "nodes that are busy anyway are planned first",
            scene.setting("bf_busy_nodes"),
        ),
        ChoiceRule::SerialAtEnd => (
            "jobs of one CPU fill the nodes from the last one back",
            scene.setting("pack_serial_at_end"),
        ),
        ChoiceRule::FewestSwitches | ChoiceRule::FewestBlocks => {
            return (wiring(&note.chosen, scene), scene.setting("TopologyPlugin"));
        }
    };
    (text.into(), span)
}

fn wiring(chosen: &NodeSet, scene: &Scene) -> String {
    let config = scene.config;
    let topology = scene.partition.map_or(&config.topology, |id| {
        config.topology_of(config.partition(id))
    });
    let (noun, units): (_, Vec<_>) = match topology {
        Topology::Tree { switches, .. } => {
            let leaves = switches.iter().filter(|switch| switch.level == 0);
            (
                "leaf switch",
                leaves.map(|leaf| (&leaf.name, &leaf.nodes)).collect(),
            )
        }
        Topology::Blocks { blocks, .. } => (
            "block",
            blocks
                .iter()
                .map(|block| (&block.name, &block.nodes))
                .collect(),
        ),
        Topology::Flat => ("network", [].into()),
    };
    let used = || {
        units
            .iter()
            .filter(|(_, nodes)| nodes.overlaps(chosen))
            .map(|(name, _)| name)
    };
    let (units, names) = (count(used().count(), noun), list(used()));
    format!(
        "the topology keeps it close together, on {units} ({names}), and prefers the tightest fit"
    )
}
