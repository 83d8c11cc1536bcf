//! The nodes that satisfy a constraint or one of its operands, by their active features.
//!
//! The rules are in `docs/rules/tested-nodes.md`. Acts on `Features`, `--constraint` and `--prefer`.

use alloc::string::ToString;

use crate::model::config::Config;
use crate::model::constraint::{Constraint, Operand, Operator};
use crate::model::obstacle::placement::PlacementObstacle;
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Trace};

pub fn nodes_with(config: &Config, operand: &Operand) -> NodeSet {
    let none = NodeSet::default();
    let features = operand.features.joined();
    features.fold(config.all_nodes(), |nodes, (operator, name)| {
        join(nodes, operator, config.features.get(name).unwrap_or(&none))
    })
}

/// Alternatives rule out no node here, nor does a constraint with counts: they bear on a job's
/// nodes together.
pub fn keep_matching(config: &Config, constraint: &Constraint, nodes: &mut NodeSet) {
    if constraint.has_counts() {
        return;
    }
    let plain = (constraint.terms.joined()).filter(|(_, term)| !term.has_alternatives());
    let operands =
        plain.flat_map(|(operator, term)| term.operands().map(move |operand| (operator, operand)));
    *nodes &= &operands.fold(config.all_nodes(), |matching, (operator, operand)| {
        join(matching, operator, &nodes_with(config, operand))
    });
}

pub(super) fn note_too_few(operand: &Operand, asked: u32, trace: &mut Trace) {
    trace.note(|| {
        let feature = operand.features.to_string();
        Note::Blocked(PlacementObstacle::FeatureCount { feature, asked }.into())
    });
}

fn join(mut left: NodeSet, operator: Operator, right: &NodeSet) -> NodeSet {
    match operator {
        Operator::And => left &= right,
        Operator::Or => left |= right,
    }
    left
}
