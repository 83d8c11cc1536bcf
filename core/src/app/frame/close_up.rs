//! The hours and the nodes that matter to one job or node.

use alloc::vec;
use alloc::vec::Vec;

use super::selection::{Selection, nodes_in, nodes_of, partitions_of};
use crate::controller::Controller;
use crate::model::arrange::Arrange;
use crate::model::ids::NodeId;
use crate::model::job::Job;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::view::Seconds;

/// So many lanes are tall enough to tell the jobs on a node apart.
const MOST_NODES: usize = 16;
/// Of a larger partition, so many are shown.
const SAMPLE: usize = 10;
/// How far to look for the ends of running jobs, where no start is known.
const OUTLOOK: (Duration, Duration) = (
    Duration(2 * Duration::HOUR.0),
    Duration(2 * Duration::DAY.0),
);
const SHORTEST: Duration = Duration(Duration::HOUR.0 / 6);
/// A whole schedule that is no more than so many times as long is still legible.
const LEGIBLE: i64 = 6;

pub struct CloseUp {
    /// `None` on a small cluster.
    pub nodes: Option<NodeSet>,
    window: (Instant, Instant),
}

impl CloseUp {
    /// `None` for what doesn't pass the filter.
    pub fn of(
        controller: &Controller,
        selection: &Selection,
        job: Option<&Job>,
        node: Option<NodeId>,
    ) -> Option<Self> {
        let (own, around) = match (job.filter(|job| selection.holds(job.id)), node) {
            (Some(job), _) => (
                nodes_of(job).cloned().unwrap_or_default(),
                nodes_in(&controller.config, partitions_of(job).iter().copied()),
            ),
            (None, Some(node)) if selection.nodes.contains(node) => {
                ([node].into_iter().collect(), selection.nodes.clone())
            }
            _ => return None,
        };
        let (own, around) = (
            &own & &selection.nodes,
            &(&around | &own) & &selection.nodes,
        );
        let nodes = match around.len() {
            ..=MOST_NODES => around,
            _ => sample(controller, own, &around),
        };
        let window = (job.and_then(|job| course(job, controller.now)))
            .unwrap_or_else(|| next_ends(controller, &nodes));
        let is_large = selection.nodes.len() > MOST_NODES;
        Some(Self {
            nodes: (is_large && !nodes.is_empty()).then_some(nodes),
            window,
        })
    }

    /// `None` where the whole shows it well enough.
    pub fn window_within(&self, whole: (Seconds, Seconds)) -> Option<(Seconds, Seconds)> {
        let (from, to) = self.window;
        let length = (to - from).max(SHORTEST);
        let margin = Duration(length.0 / 8);
        let is_lost = whole.1.saturating_sub(whole.0) / LEGIBLE > length.max(OUTLOOK.0).0;
        (is_lost || to.0 > whole.1).then(|| ((from - margin).0, (from + length + margin).0))
    }
}

/// Its own nodes and their neighbours, or without any, those that will be empty first.
fn sample(controller: &Controller, mut own: NodeSet, around: &NodeSet) -> NodeSet {
    let mut others: Vec<NodeId> = (around - &own).iter().collect();
    if let Some(first) = own.first() {
        others.arrange_by_key(|node| node.0.abs_diff(first.0));
    } else {
        let mut busy_until = vec![Some(controller.now); controller.config.nodes.len()];
        for job in controller.jobs.started() {
            for node in nodes_of(job).into_iter().flat_map(NodeSet::iter) {
                busy_until[node.index()] = busy_until[node.index()].max(job.times.end);
            }
        }
        others.arrange_by_key(|node| {
            (
                !controller.available.contains(*node),
                busy_until[node.index()],
            )
        });
    }
    others.truncate(SAMPLE.saturating_sub(own.len()));
    own.extend(others);
    own
}

/// `None` for a job that waits without a start.
fn course(job: &Job, now: Instant) -> Option<(Instant, Instant)> {
    // A limit of months would make hairlines of all else.
    let ahead = |past: Duration, limit: Option<Duration>| {
        let most = past.max(OUTLOOK.0);
        limit.filter(|limit| limit.0 / 4 <= most.0).unwrap_or(most)
    };
    if job.is_pending() {
        let start = job.shown_start(now)?;
        let limit = job.spec.time_limit.and_then(TimeLimit::finite);
        return Some((now, start + ahead(start - now, limit)));
    }
    let start = job.times.start.unwrap_or(job.times.submitted);
    Some(match job.state().is_finished() {
        true => (job.times.submitted.min(start), job.times.end.unwrap_or(now)),
        false => (
            start,
            now + ahead(now - start, job.times.end.map(|end| end - now)),
        ),
    })
}

/// Until a quarter of the jobs on these nodes have reached their limits.
fn next_ends(controller: &Controller, nodes: &NodeSet) -> (Instant, Instant) {
    let now = controller.now;
    let here = controller
        .jobs
        .started()
        .filter(|job| nodes_of(job).is_some_and(|own| own.overlaps(nodes)));
    let mut ends: Vec<Instant> = here.filter_map(|job| job.times.end).collect();
    ends.arrange();
    let ahead = ends.get(ends.len() / 4).map_or(OUTLOOK.0, |end| *end - now);
    let ahead = ahead.clamp(OUTLOOK.0, OUTLOOK.1);
    (now - Duration(ahead.0 / 4), now + ahead)
}
