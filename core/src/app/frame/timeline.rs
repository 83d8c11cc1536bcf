//! Nodes against time, from the event log and backfill's plans.

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};
use core::cmp::Reverse;

use super::close_up::CloseUp;
use super::lanes::Lanes;
use super::name_nodes;
use super::node_states;
use super::selection::Selection;
use crate::controller::sched::Plan;
use crate::controller::{Controller, EventKind};
use crate::explain::words;
use crate::model::allocation::Allocation;
use crate::model::arrange::Arrange;
use crate::model::config::Config;
use crate::model::ids::{JobId, NodeId};
use crate::model::job::{Job, JobState};
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant};
use crate::view::{Bar, BarKind, Extent, Focus, Timeline};

const MOST_BARS: usize = 400;
/// Jobs times their nodes.
const MOST_STACKED: usize = 5000;
const MOST_PLANS: usize = 100;
/// Anything this far ahead stands for "no limit".
const HORIZON: Duration = Duration(180 * Duration::DAY.0);

/// A stretch of time for which a job held its nodes.
struct Stint<'a> {
    job: JobId,
    kind: BarKind,
    allocation: &'a Allocation,
    start: Instant,
    end: Instant,
    /// When its time is up, if it still runs.
    limit: Option<Instant>,
}

impl Stint<'_> {
    fn until(&self) -> Instant {
        self.limit.unwrap_or(self.end)
    }
}

pub fn timeline(controller: &Controller, selection: &Selection, focus: &Focus) -> Timeline {
    let (config, now) = (&*controller.config, controller.now);
    let (mut stints, mut plans) = (stints(controller), standing_plans(controller));
    let mut bars = closures(controller);
    let job = super::chosen_job(controller, focus);
    let close_up = (focus.close_up)
        .then(|| {
            CloseUp::of(
                controller,
                selection,
                job,
                super::chosen_node(controller, focus),
            )
        })
        .flatten();
    let held = stints
        .iter()
        .map(|stint| (stint.job, &stint.allocation.nodes));
    let held = held.chain(plans.iter().map(|plan| (plan.job, &plan.nodes)));
    let lanes = Lanes::choose(selection, close_up.as_ref(), held);
    stints.retain(|stint| stint.allocation.nodes.overlaps(&lanes.nodes));
    plans.retain(|plan| plan.nodes.overlaps(&lanes.nodes));

    let whole = window(now, &stints, &plans, &bars);
    let own = close_up.and_then(|close_up| close_up.window_within(whole));
    let (from, to) = focus.window.or(own).unwrap_or(whole);
    stints.retain(|stint| stint.start.0 <= to && stint.until().0 >= from);
    plans.retain(|plan| plan.start.0 <= to && plan.end.0 >= from);
    let standing = |id| (job.is_some_and(|job| job.id == id), selection.holds(id));
    plans.arrange_by_key(|plan| Reverse(standing(plan.job)));
    let omitted_plans = plans.split_off(plans.len().min(MOST_PLANS)).len();
    let omitted = split_off_smallest(&mut stints, standing);

    stints.arrange_by_key(|stint| (stint.start, stint.job));
    let pieces = stints.iter().map(|stint| stint.allocation.shares.len());
    let mut stacking = Stacking {
        is_crowded: pieces.sum::<usize>() > MOST_STACKED,
        busy_until: BTreeMap::new(),
    };
    let faded = |job| {
        move |bar| Bar {
            is_faded: !selection.holds(job),
            ..bar
        }
    };
    for stint in &stints {
        let own = stint.bars(stacking.place(stint, config), controller);
        bars.extend(own.into_iter().map(faded(stint.job)));
    }
    bars.extend(
        plans
            .iter()
            .map(|plan| faded(plan.job)(plan_bar(controller, plan))),
    );
    bars.retain(|bar| bar.start <= to && bar.end.is_none_or(|end| end >= from));
    lanes.close_up(&mut bars);
    let crowd = omitted
        .iter()
        .map(|stint| (stint.allocation, stint.start.0..stint.until().0));
    let [first, last] = [from, to].map(|moment| Instant(moment - moment.rem_euclid(60)));
    Timeline {
        from,
        to,
        now: now.0,
        lanes: lanes.named(config),
        bars,
        crowd: lanes.crowd(config, from..to, crowd),
        shape: job.and_then(|job| crate::app::shape::of(controller, job)),
        extent: Extent {
            whole,
            period: format!(
                "{} to {}",
                words::clock(first, now),
                words::clock_since(last, first, now)
            ),
            omitted: (omitted.len() + omitted_plans) as u32,
            nodes: lanes.nodes.len() as u32,
            narrowing: lanes.narrowing,
        },
    }
}

/// Leaves as many as can be drawn: those of the highest standing, and among them the largest.
fn split_off_smallest<'a>(
    stints: &mut Vec<Stint<'a>>,
    standing: impl Fn(JobId) -> (bool, bool),
) -> Vec<Stint<'a>> {
    if stints.len() <= MOST_BARS {
        return Vec::new();
    }
    let rank = |(place, stint): (usize, &Stint)| {
        let area = (stint.until() - stint.start)
            .0
            .saturating_mul(stint.allocation.cpus().into());
        Reverse((standing(stint.job), area, place))
    };
    // Sorting all of a long run's jobs would take most of a step's time.
    let ranks: Vec<_> = stints.iter().enumerate().map(rank).collect();
    let first_omitted = *ranks.clone().select_nth_unstable(MOST_BARS).1;
    let mut ranks = ranks.into_iter();
    stints
        .extract_if(.., |_| ranks.next() >= Some(first_omitted))
        .collect()
}

fn stints(controller: &Controller) -> Vec<Stint<'_>> {
    let now = controller.now;
    let stint = |job, kind, allocation, start| Stint {
        job,
        kind,
        allocation,
        start,
        end: now,
        limit: None,
    };
    let (mut open, mut closed) = (BTreeMap::<JobId, Stint>::new(), Vec::new());
    for event in controller.events.since(0) {
        let (as_it_ends, goes_on) = match &event.kind {
            EventKind::Started { allocation, .. } => {
                open.insert(
                    event.job,
                    stint(event.job, BarKind::Running, allocation, event.time),
                );
                continue;
            }
            EventKind::Configuring => {
                open.entry(event.job)
                    .and_modify(|stint| stint.kind = BarKind::Configuring);
                continue;
            }
            EventKind::Suspended => (BarKind::Finished, Some(BarKind::Suspended)),
            EventKind::Resumed | EventKind::TakesTurns => {
                (BarKind::Suspended, Some(BarKind::Running))
            }
            EventKind::Configured => (BarKind::Configuring, Some(BarKind::Running)),
            EventKind::Requeued | EventKind::Ended(JobState::Preempted) => {
                (BarKind::Preempted, None)
            }
            EventKind::Ended(_) => (BarKind::Finished, None),
            _ => continue,
        };
        if let Some(past) = open.remove(&event.job) {
            open.extend(goes_on.map(|kind| {
                (
                    event.job,
                    stint(event.job, kind, past.allocation, event.time),
                )
            }));
            closed.push(Stint {
                kind: if past.kind == BarKind::Configuring {
                    past.kind
                } else {
                    as_it_ends
                },
                end: event.time,
                ..past
            });
        }
    }
    for job in controller.jobs.started() {
        let unlogged = job.allocation().map(AsRef::as_ref).zip(job.times.start);
        let unlogged =
            unlogged.map(|(allocation, start)| stint(job.id, BarKind::Running, allocation, start));
        let limit = (job.state() == JobState::Running)
            .then(|| job.times.end.unwrap_or(now + Duration::YEAR));
        closed.extend(
            open.remove(&job.id)
                .or(unlogged)
                .map(|stint| Stint { limit, ..stint }),
        );
    }
    closed
}

impl Stint<'_> {
    fn bars(&self, bands: Vec<(f32, f32)>, controller: &Controller) -> Vec<Bar> {
        let (job, now) = (&controller.jobs[self.job], controller.now);
        let (label, clock) = (job.label().to_string(), |moment| words::clock(moment, now));
        let limit = self.limit.and_then(|limit| finite(limit, now));
        let course = match (self.kind, limit) {
            (BarKind::Running, Some(limit)) => format!(
                "runs since {}, until {} at the latest",
                clock(self.start),
                clock(limit)
            ),
            (BarKind::Running, None) => {
                format!("runs since {}, without a time limit", clock(self.start))
            }
            (BarKind::Configuring, _) => format!(
                "waited for its nodes to boot from {} to {}",
                clock(self.start),
                clock(self.end)
            ),
            (BarKind::Suspended, _) => format!("was suspended at {}", clock(self.start)),
            _ => format!("ran from {} to {}", clock(self.start), clock(self.end)),
        };
        let (user, nodes) = (
            &controller.users[job.user.index()].name,
            name_nodes(&controller.config, &self.allocation.nodes),
        );
        let description = format!(
            "Job {label} of {user}, with {} on {nodes}, {course}",
            words::count(self.allocation.cpus(), "CPU")
        );
        let past = Bar {
            kind: self.kind,
            job: Some(label.clone()),
            label,
            description,
            start: self.start.0,
            end: Some(self.end.0),
            bands,
            is_faded: false,
        };
        let ahead = self.limit.map(|_| Bar {
            kind: BarKind::Limit,
            start: now.0,
            end: limit.map(|limit| limit.max(now).0),
            ..past.clone()
        });
        [past].into_iter().chain(ahead).collect()
    }
}

fn finite(moment: Instant, now: Instant) -> Option<Instant> {
    (moment < now + HORIZON).then_some(moment)
}

/// Stacks the jobs that share a node. It ignores core numbers, which would cut a bar into strips.
struct Stacking {
    /// Strips would be too thin to see, so each job is drawn on all of its nodes' height.
    is_crowded: bool,
    /// For each CPU's strip of a node's lane, when its last job lets go.
    busy_until: BTreeMap<NodeId, Vec<Instant>>,
}

impl Stacking {
    fn place(&mut self, stint: &Stint, config: &Config) -> Vec<(f32, f32)> {
        let mut bands = Vec::new();
        if self.is_crowded {
            for (nodes, _) in stint.allocation.shares.runs() {
                add_band(&mut bands, nodes.start as f32, nodes.end as f32);
            }
            return bands;
        }
        for (node, share) in stint.allocation.shares.by_node() {
            let (top, cpus) = (node.0 as f32, config.node(node).shape.cpus.max(1));
            if share.cpus >= cpus {
                add_band(&mut bands, top, top + 1.0);
                continue;
            }
            let strips = self
                .busy_until
                .entry(node)
                .or_insert_with(|| vec![Instant(i64::MIN); cpus as usize]);
            let mut order: Vec<usize> = (0..strips.len()).collect();
            order.arrange_by_key(|strip| strips[*strip].max(stint.start));
            order.truncate(share.cpus.max(1) as usize);
            order.arrange();
            for strip in order {
                strips[strip] = stint
                    .limit
                    .map_or(stint.end, |limit| limit.max(stint.end + Duration(1)));
                let edge = |strip: usize| top + strip as f32 / cpus as f32;
                add_band(&mut bands, edge(strip), edge(strip + 1));
            }
        }
        bands
    }
}

fn add_band(bands: &mut Vec<(f32, f32)>, top: f32, bottom: f32) {
    match bands.last_mut() {
        Some(last) if last.1 >= top => last.1 = bottom,
        _ => bands.push((top, bottom)),
    }
}

fn whole_nodes(
    kind: BarKind,
    label: String,
    description: String,
    nodes: &NodeSet,
    (start, end): (Instant, Option<Instant>),
) -> Bar {
    let mut bands = Vec::new();
    for node in nodes.iter() {
        add_band(&mut bands, node.0 as f32, node.0 as f32 + 1.0);
    }
    let job = (kind == BarKind::Plan).then(|| label.clone());
    Bar {
        kind,
        job,
        label,
        description,
        start: start.0,
        end: end.map(|end| end.0),
        bands,
        is_faded: false,
    }
}

fn standing_plans(controller: &Controller) -> Vec<&Plan> {
    let waits = |plan: &&Plan| {
        controller
            .jobs
            .find(plan.label)
            .is_some_and(Job::is_pending)
    };
    controller.passes.plans().iter().filter(waits).collect()
}

fn plan_bar(controller: &Controller, plan: &Plan) -> Bar {
    let nodes = name_nodes(&controller.config, &plan.nodes);
    let start = words::clock(plan.start, controller.now);
    whole_nodes(
        BarKind::Plan,
        plan.label.to_string(),
        format!("Backfill keeps {nodes} for job {} from {start}", plan.label),
        &plan.nodes,
        (plan.start, finite(plan.end, controller.now)),
    )
}

/// Reservations, and the nodes that take no jobs.
fn closures(controller: &Controller) -> Vec<Bar> {
    let (config, now) = (&controller.config, controller.now);
    let mut bars = Vec::new();
    for reservation in controller.reservations.iter() {
        let (name, nodes) = (&reservation.name, config.hostlist(&reservation.nodes));
        let (from, to) = (
            words::clock(reservation.start, now),
            words::clock(reservation.end, now),
        );
        let description = format!("Reservation {name} holds {nodes} from {from} to {to}");
        let times = (reservation.start, finite(reservation.end, now));
        bars.push(whole_nodes(
            BarKind::Reservation,
            name.clone(),
            description,
            &reservation.nodes,
            times,
        ));
    }
    for stretch in node_states::stretches(controller) {
        bars.push(whole_nodes(
            stretch.kind,
            stretch.label,
            stretch.description,
            &stretch.nodes,
            stretch.times,
        ));
    }
    bars
}

/// From the first job to the last limit or plan, and to the start of the next reservation.
fn window(now: Instant, stints: &[Stint], plans: &[&Plan], closures: &[Bar]) -> (i64, i64) {
    let from = stints
        .iter()
        .map(|stint| stint.start)
        .fold(now, Instant::min);
    let limits = stints.iter().filter_map(|stint| stint.limit);
    let planned = plans
        .iter()
        .take(MOST_PLANS)
        .flat_map(|plan| [plan.start, plan.end]);
    let reserved = closures
        .iter()
        .map(|bar| Instant(bar.start))
        .filter(|start| *start > now)
        .min();
    let marks = limits
        .chain(planned)
        .chain(reserved)
        .filter_map(|moment| finite(moment, now));
    let to = marks.fold(now.max(from + Duration::HOUR), Instant::max);
    (from.0, (to + Duration((to - from).0 / 10)).0)
}
