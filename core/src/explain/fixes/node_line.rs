//! The fix that makes a `NodeName` line say what its nodes have.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::baseline::Baseline;
use super::candidate::{Change, FixCandidate, FixSubject};
use crate::model::arrange::Arrange;
use crate::model::config::{Config, Node};
use crate::model::ids::NodeId;
use crate::model::registration::{self, Correction};
use crate::model::sets::NodeSet;
use crate::syntax::conf::records::{pairs, without_comment};
use crate::syntax::source::{self, Line, Statement};
use crate::syntax::values::is_any;
use crate::view::{RemedyKind, UntriedFix};

/// So many lines of their own may the nodes of one line get.
const MOST_LINES: usize = 8;

/// Gives those of the line's nodes that fall short a line of their own. `None` where no replay could show that.
pub fn correct(ground: &Baseline, node: NodeId) -> Option<FixCandidate> {
    let config = &ground.scenario.config;
    let span = config.node(node).shape.span;
    // A state that is given stands whatever the line says.
    if ground
        .scenario
        .start
        .nodes
        .iter()
        .any(|(given, _)| *given == node)
    {
        return None;
    }
    let lines: Vec<Line> = source::lines(&ground.text)
        .skip(span.line.checked_sub(1)? as usize)
        .take_while(|line| source::header(line.text).is_none())
        .collect();
    let statement = source::statements(&lines, without_comment)
        .next()
        .filter(|_| span.end > 0)?;
    let mut by_correction = BTreeMap::<Vec<Correction>, NodeSet>::new();
    for (index, other) in config
        .nodes
        .iter()
        .enumerate()
        .filter(|(_, other)| other.shape.span == span)
    {
        by_correction
            .entry(registration::corrections(&other.shortfalls))
            .or_default()
            .insert(NodeId::new(index));
    }
    let short: NodeSet = by_correction
        .iter()
        .filter(|(changes, _)| !changes.is_empty())
        .flat_map(|(_, nodes)| nodes.iter())
        .collect();
    if by_correction.len() > MOST_LINES {
        return None;
    }
    let mut groups: Vec<_> = by_correction.iter().collect();
    groups.arrange_by_key(|(_, nodes)| nodes.first());
    let is_split = groups.len() > 1;
    let written = groups
        .iter()
        .map(|(changes, nodes)| line_for(&statement, nodes, changes, is_split, config));
    let written: Vec<String> = written.collect::<Option<_>>()?;
    let continued = statement.first_line().number + 1..=statement.last_line().number;
    let edits = continued
        .map(|line| (line, [String::new()].into()))
        .chain([(span.line, written.clone())]);
    let names = config.hostlist(&short);
    let afterwards = format!(
        "# Restart slurmctld and slurmd, then: scontrol update NodeName={names} State=RESUME"
    );
    Some(FixCandidate::new(
        RemedyKind::Configuration,
        FixSubject::Setting("NodeName", Some(names.clone())),
        format!(
            "correct the line of {names} to {}",
            told(
                config.node(node),
                by_correction
                    .keys()
                    .filter(|changes| !changes.is_empty())
                    .count()
            )
        ),
        Change::File(
            edits.collect(),
            written.into_iter().chain([afterwards]).collect(),
        ),
    ))
}

/// For where the line can't be edited.
pub fn in_words(ground: &Baseline, node: NodeId) -> UntriedFix {
    let node = ground.scenario.config.node(node);
    let (name, settings) = (&node.name, settings(node).join(" "));
    UntriedFix {
        summary: format!(
            "On the line of {name}, set {settings}. Slurm refuses to resume the node before that."
        ),
        kind: RemedyKind::Configuration,
        lines: [
            format!("# In slurm.conf, on the line of {name}: {settings}"),
            format!("# Restart slurmctld, and slurmd on {name}. Only then:"),
            format!("scontrol update NodeName={name} State=RESUME"),
        ]
        .into(),
    }
}

fn settings(node: &Node) -> Vec<String> {
    let changes = registration::corrections(&node.shortfalls).into_iter();
    changes
        .filter_map(|(name, value)| Some(format!("{name}={}", value?)))
        .collect()
}

fn told(node: &Node, ways: usize) -> String {
    match &settings(node)[..] {
        [setting] if ways == 1 => setting.clone(),
        _ => "what the hardware has".into(),
    }
}

/// `None` where the line gives each node an address, which a split would have to deal out.
fn line_for(
    statement: &Statement,
    nodes: &NodeSet,
    changes: &[Correction],
    is_split: bool,
    config: &Config,
) -> Option<String> {
    let joined = Statement::single(Line {
        text: &statement.text,
        ..statement.first_line()
    });
    let given = pairs(&joined).0;
    let names = if is_split {
        config.hostlist(nodes)
    } else {
        given.first()?.value.clone()
    };
    let (mut words, mut unplaced) = (Vec::from([format!("NodeName={names}")]), changes.to_vec());
    for pair in given.iter().skip(1) {
        let key = if is_any(&pair.key, &["Procs"]) {
            "CPUs"
        } else {
            &pair.key
        };
        if is_split
            && is_any(key, &["NodeAddr", "NodeHostname", "BcastAddr", "Port"])
            && pair.value.contains(['[', ',', '-'])
        {
            return None;
        }
        match unplaced.iter().position(|(name, _)| is_any(key, &[name])) {
            Some(place) => {
                let (name, value) = unplaced.remove(place);
                words.extend(value.map(|value| format!("{name}={value}")));
            }
            None => words.push(
                statement
                    .text
                    .get(pair.span.start as usize..pair.span.end as usize)?
                    .into(),
            ),
        }
    }
    words.extend(
        unplaced
            .into_iter()
            .filter_map(|(name, value)| Some(format!("{name}={}", value?))),
    );
    Some(words.join(" "))
}
