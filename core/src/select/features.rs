//! Which nodes a constraint allows. Operators apply from left to right, with no precedence.

use alloc::string::String;
use alloc::vec::Vec;

use crate::model::config::Config;
use crate::model::obstacle::placement::PlacementObstacle;
use crate::model::request::{Constraint, FeatureTerm, Joiner};
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Trace};

/// A feature, or several in parentheses.
pub struct Operand<'a> {
    terms: &'a [FeatureTerm],
    pub nodes: NodeSet,
    pub count: Option<u32>,
    /// What joins it to the next operand.
    pub joiner: Option<Joiner>,
    /// It is one of the sets within `[a|b]` or `[a*1&b*2]`.
    pub is_alternative: bool,
}

impl Operand<'_> {
    pub fn note_too_few(&self, asked: u32, trace: &mut Trace) {
        trace.note(|| {
            Note::Blocked(
                PlacementObstacle::FeatureCount {
                    feature: self.text(),
                    asked,
                }
                .into(),
            )
        });
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for term in self.terms {
            text += &term.name;
            if term.in_parentheses {
                text.push(if term.joiner == Some(Joiner::Or) {
                    '|'
                } else {
                    '&'
                });
            }
        }
        text
    }
}

pub fn operands<'a>(config: &Config, constraint: Option<&'a Constraint>) -> Vec<Operand<'a>> {
    let terms = constraint.map_or(&[][..], |constraint| &constraint.terms);
    let joins_sets = |joiner| matches!(joiner, Some(Joiner::MatchingOr | Joiner::CountedAnd));
    let having = |term: &FeatureTerm| config.features.get(&term.name).cloned().unwrap_or_default();
    let mut before = None;
    let operand = |terms: &'a [FeatureTerm]| {
        let (first, last) = (&terms[0], &terms[terms.len() - 1]);
        let mut nodes = having(first);
        for pair in terms.windows(2) {
            join(&mut nodes, pair[0].joiner, &having(&pair[1]));
        }
        let is_alternative = joins_sets(before)
            || joins_sets(last.joiner)
            || (first.in_parentheses && first.in_brackets);
        before = last.joiner;
        Operand {
            terms,
            nodes,
            count: last.count,
            joiner: last.joiner,
            is_alternative,
        }
    };
    terms
        .split_inclusive(|term| !term.in_parentheses)
        .map(operand)
        .collect()
}

/// Drops the nodes that the plain ands and ors rule out. A count anywhere switches this off.
pub fn keep_matching(operands: &[Operand], nodes: &mut NodeSet) {
    if operands.is_empty() || operands.iter().any(|operand| operand.count.is_some()) {
        return;
    }
    let mut matching = nodes.clone();
    let mut before = None;
    for operand in operands {
        if !operand.is_alternative {
            join(&mut matching, before, &operand.nodes);
        }
        before = operand.joiner;
    }
    *nodes &= &matching;
}

/// Those of `nodes` that a constraint without counts allows.
pub fn matching_nodes(config: &Config, constraint: &Constraint, nodes: &NodeSet) -> NodeSet {
    let mut nodes = nodes.clone();
    keep_matching(&operands(config, Some(constraint)), &mut nodes);
    nodes
}

/// For each operand, its nodes and how many of them it asks for.
pub fn feature_counts(config: &Config, constraint: &Constraint) -> Vec<(NodeSet, u32)> {
    let operands = operands(config, Some(constraint)).into_iter();
    operands
        .map(|operand| (operand.nodes, operand.count.unwrap_or(1)))
        .collect()
}

fn join(left: &mut NodeSet, joiner: Option<Joiner>, right: &NodeSet) {
    match joiner {
        Some(Joiner::Or) => *left |= right,
        _ => *left &= right,
    }
}
