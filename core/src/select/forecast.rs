//! When and where a job could start, as backfill asks it: one test for each part of its constraint.

use super::candidates::{keep_large_enough, keep_suitable};
use super::features::{self, Operand};
use super::occupancy::Occupancy;
use super::query::{NodeRange, Query};
use super::search::{Search, Weights, aside};
use super::terms::{Company, Terms};
use crate::model::obstacle::placement::PlacementObstacle;
use crate::model::request::Joiner;
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::model::trace::{Note, Trace};

#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// Jobs that end by then are taken to be gone.
    pub start: Instant,
    /// Jobs that end later are taken to stay.
    pub give_up: Option<Instant>,
    /// The job gets no plan, so only a start at once matters.
    pub now_only: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Earliest {
    /// The present, if it fits at the start of the window.
    pub start: Instant,
    pub nodes: NodeSet,
    pub cpus: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Forecast {
    pub earliest: Option<Earliest>,
    /// Its cores could not be picked on the nodes that fit now, and Slurm holds it.
    pub holds_job: bool,
}

pub fn earliest_start(
    query: &Query,
    nodes: &NodeSet,
    window: Window,
    occupancy: &mut Occupancy,
    trace: &mut Trace,
) -> Option<Earliest> {
    forecast(query, nodes, window, occupancy, trace).earliest
}

pub fn forecast(
    query: &Query,
    nodes: &NodeSet,
    window: Window,
    occupancy: &mut Occupancy,
    trace: &mut Trace,
) -> Forecast {
    let terms = Terms::asked(query.settings(), query.request());
    let operands = features::operands(query.config, query.constraint());
    let has = |joiner| {
        operands
            .iter()
            .any(|operand| operand.joiner == Some(joiner))
    };
    Search::run(query, occupancy, terms, Weights::PlanningNow, |search| {
        let found = if operands.iter().any(|operand| operand.count.is_some()) {
            sum_of_counts(search, &operands, nodes, window, trace)
        } else if has(Joiner::MatchingOr) {
            best_alternative(search, &operands, nodes, window, trace)
        } else if operands.is_empty() {
            alone_or_shared(search, nodes, window, trace)
        } else {
            let mut nodes = nodes.clone();
            keep_suitable(query, &mut nodes, trace);
            search.earliest(&nodes, window, trace)
        };
        let earliest = found.map(|found| Earliest {
            cpus: search.counted_cpus.unwrap_or(found.cpus),
            ..found
        });
        Forecast {
            earliest,
            holds_job: search.holds_job,
        }
    })
}

/// A job is first tried as if it refused to share. That counts only if it could then start at once.
fn alone_or_shared(
    search: &mut Search,
    nodes: &NodeSet,
    window: Window,
    trace: &mut Trace,
) -> Option<Earliest> {
    let (asked, now) = (search.ask.terms, search.query.now);
    let alone = asked.with_company(Company::Refused);
    let makes_a_difference = search.query.config.select.linear
        || alone.claim() != asked.claim()
        || search.ask.request.tasks_per_node.is_some();
    if alone != asked && makes_a_difference {
        search.ask.terms = alone;
        let at_once = Window {
            give_up: Some(window.start),
            ..window
        };
        let found = aside(trace, Option::is_some, |trace| {
            search
                .earliest(nodes, at_once, trace)
                .filter(|found| found.start <= now)
        });
        search.ask.terms = asked;
        if found.is_some() {
            return found;
        }
    }
    search.earliest(nodes, window, trace)
}

/// Tries each operand alone, even one outside the brackets, and takes the first of the soonest.
fn best_alternative(
    search: &mut Search,
    operands: &[Operand],
    nodes: &NodeSet,
    window: Window,
    trace: &mut Trace,
) -> Option<Earliest> {
    let mut nodes = nodes.clone();
    keep_large_enough(&search.query, &mut nodes, trace);
    let tried = operands
        .iter()
        .filter_map(|operand| search.earliest(&(&nodes & &operand.nodes), window, trace));
    tried.min_by_key(|found| found.start)
}

/// Finds nodes for each operand, then any more that the job wants. Only the operands' nodes set the
/// start, and finding the rest makes up for an operand that found none.
fn sum_of_counts(
    search: &mut Search,
    operands: &[Operand],
    nodes: &NodeSet,
    window: Window,
    trace: &mut Trace,
) -> Option<Earliest> {
    let whole = search.range;
    let mut suitable = nodes.clone();
    keep_large_enough(&search.query, &mut suitable, trace);
    let mut sum: Option<Earliest> = None;
    let mut complete = true;
    for operand in operands {
        let count = operand.count.unwrap_or(1);
        search.range = NodeRange {
            max: whole.max,
            ..NodeRange::exactly(count)
        };
        let Some(mut found) = search.earliest(&(&suitable & &operand.nodes), window, trace) else {
            trace.note(|| {
                Note::Blocked(
                    PlacementObstacle::FeatureCount {
                        feature: operand.text(),
                        asked: count,
                    }
                    .into(),
                )
            });
            complete = false;
            break;
        };
        suitable -= &found.nodes;
        if let Some(earlier) = sum {
            found.nodes |= &earlier.nodes;
            found.start = found.start.max(earlier.start);
        }
        sum = Some(found);
    }
    let mut sum = sum?;
    let taken = sum.nodes.len() as u32;
    if taken >= whole.wanted {
        return complete.then_some(sum);
    }
    search.range = NodeRange {
        min: whole.min.checked_sub(taken)?,
        wanted: whole.wanted - taken,
        max: whole.max.saturating_sub(taken),
    };
    sum.nodes |= &search.earliest(&(nodes - &sum.nodes), window, trace)?.nodes;
    Some(sum)
}
