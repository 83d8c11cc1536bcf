//! "Least loaded" in `choosing-nodes.md`. Acts on `CR_LLN` and a partition's `LLN`.

use super::by_weight::each_weight;
use super::picker::NodePicker;
use super::setback::{Placed, Setback};
use crate::model::ids::NodeId;
use crate::model::release::LlnMetric;

pub(super) fn least_loaded(picker: &mut NodePicker) -> Result<Placed, Setback> {
    each_weight(picker, |picker, mut nodes| {
        let mut last_free = None;
        while !picker.need.is_finished()
            && let Some((place, worth)) = look_for_least_loaded(picker, &nodes, last_free)
        {
            let node = nodes.remove(place);
            if picker.take_as(node, worth) {
                last_free = Some(picker.fit(node).free_cpus);
            }
        }
    })
}

/// The place of the pick among `nodes`, and the CPUs that it counts for.
fn look_for_least_loaded(
    picker: &mut NodePicker,
    nodes: &[NodeId],
    last_free: Option<u32>,
) -> Option<(usize, u32)> {
    let metric = picker.request.config.rules.lln_metric;
    let counts_last = picker.request.config.rules.lln_counts_last_weighed;
    let (mut best, mut last_weighed) = (None, 0);
    for (place, &node) in nodes.iter().enumerate() {
        last_weighed = picker.weigh(node);
        if !counts_last && metric == LlnMetric::FreeShare {
            picker.cut(node);
        }
        let is_less_loaded = |best: usize| {
            let [(free, all), (best_free, best_all)] =
                [node, nodes[best]].map(|node| unloaded(picker, node, metric));
            free * best_all > best_free * all
        };
        if last_weighed > 0 && best.is_none_or(is_less_loaded) {
            best = Some(place);
            if metric != LlnMetric::UsableCpus && last_free == Some(picker.fit(node).free_cpus) {
                break;
            }
        }
    }
    best.map(|place| match counts_last {
        true => (place, last_weighed),
        false => (place, picker.worth(nodes[place])),
    })
}

/// A fraction that is larger on a less loaded node.
fn unloaded(picker: &NodePicker, node: NodeId, metric: LlnMetric) -> (u64, u64) {
    let fit = picker.fit(node);
    let (part, whole) = match metric {
        LlnMetric::UsableCpus => (fit.cpus, 1),
        LlnMetric::FreeCpus => (fit.free_cpus, 1),
        LlnMetric::FreeShare => (fit.free_cpus, picker.request.config.node(node).shape.cpus),
    };
    (part.into(), whole.into())
}
