//! When a job could start, if running jobs end at their limits.
//!
//! Jobs are taken out in batches, over a span of time that doubles after each failed test. So the
//! nodes found, and with them the start, can be later than the earliest possible.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::{Mode, Trial};
use crate::model::config::{Config, PreemptAction, PreemptBy};
use crate::model::ids::JobId;
use crate::model::job::Job;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::model::trace::Trace;
use crate::select::occupancy::{Fate, Outlook, Tenant};
use crate::select::search::{Miss, Search, Weights, aside};
use crate::select::{Earliest, Window, choice};

const FIRST_SPAN: Duration = Duration(30);

pub fn earliest(
    search: &mut Search,
    nodes: &NodeSet,
    window: Window,
    trace: &mut Trace,
) -> Option<Earliest> {
    let query = search.query;
    let mut outlook = Outlook::new(search.occupancy);
    let mut may_preempt = !search.preemptible.is_empty();
    let mut miss = None;
    if window.start <= query.now {
        search.reweigh(Weights::PlanningNow);
        match Trial::new(search, &outlook, Mode::Forecast).run(nodes, trace) {
            Ok(allocation) => {
                return Some(Earliest {
                    start: query.now,
                    cpus: allocation.cpus(),
                    nodes: allocation.nodes,
                });
            }
            Err(latest) => miss = Some(latest),
        }
        may_preempt &= miss != Some(Miss::Licences) || query.config.preemption.reclaim_licenses;
    }
    if window.now_only && !may_preempt {
        return None;
    }
    let mut distances = core::mem::take(&mut search.gpu_distances);
    // If a node was found and its cores or devices then failed, Slurm reweighs only that node.
    let found_one = (search.first_fit.take()).is_some_and(|node| distances.remove(&node).is_some());
    search.reweigh(Weights::PlanningAhead);
    let mut future = Future {
        search,
        nodes,
        spare_row: false,
    };
    let ending = future.begin_at(window.start, may_preempt, &mut outlook);
    let is_tested = outlook.is_the_present() && miss.is_some_and(|miss| miss != Miss::Licences);
    if is_tested || found_one {
        // Otherwise Slurm's repeat of that test ranks the nodes' GPUs as the first did.
        future.search.gpu_distances = distances;
    }
    if (found_one || !is_tested)
        && let Some(found) = aside(
            trace,
            |found: &Option<_>| found.is_some() || miss.is_none(),
            |trace| future.test(&outlook, false, trace),
        )
    {
        return Some(found);
    }
    future.wait(&ending, window.give_up, &mut outlook, trace)
}

struct Future<'s, 'a> {
    search: &'s mut Search<'a>,
    nodes: &'s NodeSet,
    spare_row: bool,
}

#[derive(Clone, Copy)]
struct Ending<'a> {
    job: &'a Job,
    tenant: &'a Tenant,
    at: Instant,
}

impl<'a> Future<'_, 'a> {
    /// Takes out the jobs that end by `start` or can be preempted. Returns the rest, soonest first.
    fn begin_at(
        &mut self,
        start: Instant,
        may_preempt: bool,
        outlook: &mut Outlook,
    ) -> Vec<Ending<'a>> {
        let search = &*self.search;
        let (query, occupancy) = (search.query, search.occupancy);
        let victims = search.preemptible.iter().filter(|_| may_preempt);
        let victims: BTreeMap<JobId, _> = victims
            .flat_map(|victim| search.parts(victim.job).map(move |part| (part, victim)))
            .collect();
        let mut ending = Vec::with_capacity(query.jobs.started().len());
        for job in query.jobs.started() {
            let Some(tenant) = occupancy.tenant(job.id) else {
                continue;
            };
            let at = expected_end(query.config, job, Some(query.now));
            match victims.get(&job.id) {
                _ if at <= start => {
                    if touches(query.config, tenant, self.nodes) {
                        outlook.assume(job.id, Fate::Gone);
                    }
                }
                Some(victim) if victim.action == PreemptAction::Off => {}
                Some(victim) => {
                    self.spare_row |= victim.action == PreemptAction::Suspend
                        && query.config.preemption.by == PreemptBy::Qos;
                    if search.overlap(victim.job, self.nodes) > 0 {
                        outlook.assume(job.id, victim.fate());
                    }
                }
                None => ending.push(Ending { job, tenant, at }),
            }
        }
        ending.sort_by_key(|ending| expected_end(query.config, ending.job, None));
        ending
    }

    fn wait(
        &mut self,
        ending: &[Ending],
        give_up: Option<Instant>,
        outlook: &mut Outlook<'a>,
        trace: &mut Trace,
    ) -> Option<Earliest> {
        let query = self.search.query;
        let config = query.config;
        let within_reach = ending
            .iter()
            .take_while(|ending| give_up.is_none_or(|latest| ending.at <= latest));
        let mut in_the_way = within_reach
            .enumerate()
            .filter(|(_, ending)| touches(config, ending.tenant, self.nodes))
            .peekable();
        let first = in_the_way.peek()?.1.at;
        let base = first + Duration(FIRST_SPAN.0 - first.unix().rem_euclid(FIRST_SPAN.0));
        let mut span = FIRST_SPAN;
        while let Some((place, leaving)) = in_the_way.next() {
            outlook.assume(leaving.job.id, Fate::Gone);
            // The batch goes on if the very next job ends within the span, even on other nodes.
            let next_end = ending.get(place + 1).map_or(base, |next| next.at);
            if next_end <= base + span && in_the_way.peek().is_some() {
                continue;
            }
            let busy_nodes_first = config.scheduler.backfill.busy_nodes;
            if let Some(mut found) = aside(trace, Option::is_some, |trace| {
                self.test(outlook, busy_nodes_first, trace)
            }) {
                let gone = ending[..=place].iter().rev();
                let last = gone
                    .clone()
                    .find(|ending| touches(config, ending.tenant, &found.nodes))
                    .unwrap_or(leaving);
                found.start = if last.at > query.now {
                    last.at
                } else {
                    overdue_end(config, last.job, query.now)
                };
                trace.note(|| self.search.foreseen(outlook, &found));
                return Some(found);
            }
            span = widened(
                span,
                next_end - base,
                config.scheduler.backfill.window_linear,
            );
        }
        None
    }

    fn test(
        &mut self,
        outlook: &Outlook<'a>,
        busy_nodes_first: bool,
        trace: &mut Trace,
    ) -> Option<Earliest> {
        let start = self.search.query.now;
        let mut trial = Trial::new(self.search, outlook, Mode::Forecast);
        (trial.needs_licences, trial.may_hold) = (false, false);
        (trial.spare_row, trial.busy_nodes_first) = (self.spare_row, busy_nodes_first);
        let allocation = trial.run(self.nodes, trace).ok()?;
        Some(Earliest {
            start,
            cpus: allocation.cpus(),
            nodes: allocation.nodes,
        })
    }
}

/// Whether the job has one of the nodes, or keeps others out of a block that has one.
fn touches(config: &Config, tenant: &Tenant, nodes: &NodeSet) -> bool {
    if !tenant.terms.whole_blocks {
        return tenant
            .allocation
            .shares
            .iter()
            .any(|share| nodes.contains(share.node));
    }
    let mut reach = nodes.clone();
    choice::whole_blocks(config, &mut reach);
    reach.overlaps(&tenant.allocation.nodes)
}

/// Grows at least once, and until it reaches `needed` or passes a year.
fn widened(mut span: Duration, needed: Duration, step: Option<Duration>) -> Duration {
    let goal = needed.min(Duration::YEAR + Duration(1));
    if span > Duration::YEAR {
        return span;
    }
    if let Some(Duration(step @ 1..)) = step {
        let steps = (((goal - span).0 - 1).max(0) / step) + 1;
        return span + Duration(steps.saturating_mul(step));
    }
    loop {
        span += span;
        if span >= goal {
            return span;
        }
    }
}

/// Under `time_min_as_soft_limit` a job is expected to end at its `--time-min`, or if `now` is past
/// that, halfway to its limit.
fn expected_end(config: &Config, job: &Job, now: Option<Instant>) -> Instant {
    let limit = job.end.unwrap_or(Instant(i64::MAX));
    let soft = job
        .start
        .zip(job.time_min)
        .filter(|_| config.scheduler.time_min_as_soft_limit);
    match (soft.map(|(start, least)| start + least), now) {
        (Some(soft), Some(now)) if soft < now => now + Duration((limit - now).0 / 2),
        (Some(soft), _) => soft,
        (None, _) => limit,
    }
}

/// When a job that is past its limit will be gone.
fn overdue_end(config: &Config, job: &Job, now: Instant) -> Instant {
    let allowed = config
        .partition(job.partition)
        .over_time_limit
        .unwrap_or(config.jobs.over_time_limit);
    let end = match allowed {
        TimeLimit::Of(overrun) => job.end.unwrap_or(now) + config.jobs.kill_wait + overrun,
        TimeLimit::Unlimited => now + job.time_limit.unwrap_or_default().or_year(),
    };
    end.max(now + Duration(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_span_grows_at_least_once_and_then_to_the_next_end() {
        let grow =
            |needed, step: Option<i64>| widened(FIRST_SPAN, Duration(needed), step.map(Duration)).0;
        assert_eq!(
            [grow(0, None), grow(60, None), grow(61, None)],
            [60, 60, 120]
        );
        assert_eq!(
            [grow(0, Some(20)), grow(70, Some(20)), grow(71, Some(20))],
            [50, 70, 90]
        );
        assert!(grow(i64::MAX, Some(1)) <= Duration::YEAR.0 + 1);
    }
}
