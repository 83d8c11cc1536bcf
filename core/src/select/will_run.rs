//! When and where a job will run, as backfill and `sbatch --test-only` (the `will_run` request) ask
//! it, for each part of its constraint.

use alloc::vec::Vec;

use super::cache::{DependsOn, Findings, Question, SelectCache};
use super::candidates::{keep_large_enough, keep_suitable};
use super::cons_tres::{self, RoomAhead};
use super::features::{nodes_with, note_too_few};
use super::occupancy::Occupancy;
use super::query::{Earliest, JobInPartition, StartWindow};
use super::search::{Selection, Weights, aside};
use super::sharing::{NodeSharing, SharingPolicy};
use crate::model::allocation::Allocation;
use crate::model::constraint::{Constraint, Operator};
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::model::trace::Trace;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WillRun {
    pub earliest: Option<Earliest>,
    /// Its cores could not be picked on the nodes that fit now, and Slurm holds it.
    pub holds_job: bool,
}

pub fn earliest_start(
    query: &JobInPartition,
    nodes: &NodeSet,
    window: StartWindow,
    occupancy: &mut Occupancy,
    trace: &mut Trace,
) -> Option<Earliest> {
    forecast(
        query,
        nodes,
        window,
        occupancy,
        &mut SelectCache::default(),
        trace,
    )
    .earliest
}

/// What a job would get under `select/cons_tres`, once the jobs that end before `start` are gone.
pub fn allocation_at(
    query: &JobInPartition,
    nodes: &NodeSet,
    start: Instant,
    occupancy: &mut Occupancy,
) -> Option<Allocation> {
    let sharing = SharingPolicy::asked(query.settings(), query.request());
    let (cache, weights) = (&mut SelectCache::default(), Weights::PlanningAhead);
    Selection::run(query, occupancy, cache, sharing, weights, |search| {
        cons_tres::allocation_at(search, nodes, start)
    })
}

/// A shortcut for forecasts on some of `nodes`. `None` where it doesn't hold.
pub fn room_ahead(
    query: &JobInPartition,
    nodes: &NodeSet,
    occupancy: &mut Occupancy,
    cache: &mut SelectCache,
) -> Option<RoomAhead> {
    if query.config.select.linear || query.constraint().is_some_and(Constraint::has_counts) {
        return None;
    }
    let sharing = SharingPolicy::asked(query.settings(), query.request());
    let question = |search: &mut Selection| cons_tres::room_ahead(search, nodes);
    Selection::run(
        query,
        occupancy,
        cache,
        sharing,
        Weights::PlanningNow,
        question,
    )
}

pub fn forecast(
    query: &JobInPartition,
    nodes: &NodeSet,
    window: StartWindow,
    occupancy: &mut Occupancy,
    cache: &mut SelectCache,
    trace: &mut Trace,
) -> WillRun {
    let question = Question::new(query, nodes, window).filter(|_| !trace.is_on());
    let question = question.and_then(|question| {
        cache.catch_up(query.config, occupancy);
        let endings = cache.findings.endings(query, occupancy);
        // When an overdue job ends depends on the time.
        let none_is_overdue = endings.all.first().is_none_or(|first| first.at > query.now);
        none_is_overdue.then_some((question, endings))
    });
    let Findings {
        forecasts, states, ..
    } = &mut cache.findings;
    if let Some((question, endings)) = &question
        && let Some(known) = forecasts.get(question, nodes, states, endings)
    {
        let earliest = known.as_ref().map(|found| Earliest {
            start: found.start.max(query.now),
            ..found.clone()
        });
        return WillRun {
            earliest,
            holds_job: false,
        };
    }
    let sharing = SharingPolicy::asked(query.settings(), query.request());
    Selection::run(
        query,
        occupancy,
        cache,
        sharing,
        Weights::PlanningNow,
        |search| {
            let question = question.filter(|_| search.request.needs_idle_cores());
            let answer = foresee(search, nodes, window, trace);
            if let Some((question, endings)) = question.filter(|_| !answer.holds_job) {
                let depends_on = match query.config.select.linear
                    || sharing.whole_blocks
                    || endings.reach_other_nodes()
                {
                    true => DependsOn::Everything,
                    false => DependsOn::Ends(search.batched.take()),
                };
                let Findings {
                    forecasts, states, ..
                } = search.findings;
                let question = (question, &query.job.request);
                forecasts.insert(question, nodes, states, answer.earliest.clone(), depends_on);
            }
            answer
        },
    )
}

fn foresee(
    search: &mut Selection,
    nodes: &NodeSet,
    window: StartWindow,
    trace: &mut Trace,
) -> WillRun {
    let query = search.query;
    let found = match query.constraint() {
        None => alone_or_shared(search, nodes, window, trace),
        Some(constraint) if constraint.has_counts() => {
            counts_together(search, constraint, nodes, window, trace)
        }
        Some(constraint) if constraint.has_in_brackets(Operator::Or) => {
            best_alternative(search, constraint, nodes, window, trace)
        }
        Some(_) => {
            let mut nodes = nodes.clone();
            keep_suitable(&query, &mut nodes, trace);
            search.earliest(&nodes, window, trace)
        }
    };
    let earliest = found.map(|found| Earliest {
        cpus: search.counted_cpus.unwrap_or(found.cpus),
        ..found
    });
    WillRun {
        earliest,
        holds_job: search.holds_job,
    }
}

/// A job is first tried as if it refused to share. That counts only if it could then start at once.
fn alone_or_shared(
    search: &mut Selection,
    nodes: &NodeSet,
    window: StartWindow,
    trace: &mut Trace,
) -> Option<Earliest> {
    let (asked, now) = (search.request.sharing, search.query.now);
    let alone = asked.with_company(NodeSharing::Refused);
    let makes_a_difference = search.query.config.select.linear
        || alone.claim() != asked.claim()
        || search.request.job_request.tasks_per_node.is_some();
    if alone != asked && makes_a_difference {
        search.request.sharing = alone;
        let at_once = StartWindow {
            give_up: Some(window.start),
            ..window
        };
        let found = aside(trace, Option::is_some, |trace| {
            search
                .earliest(nodes, at_once, trace)
                .filter(|found| found.start <= now)
        });
        search.request.sharing = asked;
        if found.is_some() {
            return found;
        }
    }
    search.earliest(nodes, window, trace)
}

/// Tries each operand alone, even one outside the brackets, and takes the first of the soonest.
fn best_alternative(
    search: &mut Selection,
    constraint: &Constraint,
    nodes: &NodeSet,
    window: StartWindow,
    trace: &mut Trace,
) -> Option<Earliest> {
    let mut nodes = nodes.clone();
    keep_large_enough(&search.query, &mut nodes, trace);
    let tried = constraint.operands().filter_map(|operand| {
        let having = nodes_with(search.query.config, operand);
        search.earliest(&(&nodes & &having), window, trace)
    });
    tried.min_by_key(|found| found.start)
}

/// Forecasts each operand on nodes of its own, and then the nodes that the job still lacks.
fn counts_together(
    search: &mut Selection,
    constraint: &Constraint,
    nodes: &NodeSet,
    window: StartWindow,
    trace: &mut Trace,
) -> Option<Earliest> {
    let met = operands_met(search, constraint, nodes, window, trace);
    let all_met = met.len() == constraint.operands().count();
    let mut found = met.into_iter().reduce(|mut all, next| {
        all.start = all.start.max(next.start);
        all.nodes |= &next.nodes;
        all
    })?;
    let given = found.nodes.len() as u32;
    if given >= search.range.wanted {
        return all_met.then_some(found);
    }
    let others = nodes - &found.nodes;
    let rest = search.with_range(search.range.beyond(given)?, |search| {
        search.earliest(&others, window, trace)
    })?;
    // Slurm doesn't wait for these nodes.
    found.nodes |= &rest.nodes;
    Some(found)
}

/// The forecasts of the operands before the first that finds no room.
fn operands_met(
    search: &mut Selection,
    constraint: &Constraint,
    nodes: &NodeSet,
    window: StartWindow,
    trace: &mut Trace,
) -> Vec<Earliest> {
    let mut left = nodes.clone();
    keep_large_enough(&search.query, &mut left, trace);
    let met = constraint.operands().map_while(|operand| {
        let count = operand.count.unwrap_or(1);
        let having = &left & &nodes_with(search.query.config, operand);
        let found = search.with_range(search.range.for_count(count), |search| {
            search.earliest(&having, window, trace)
        });
        match &found {
            Some(found) => left -= &found.nodes,
            None => note_too_few(operand, count, trace),
        }
        found
    });
    met.collect()
}
