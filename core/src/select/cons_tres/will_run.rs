//! The will_run test: when a job could start, if running jobs end at their limits.
//!
//! Jobs are taken out in batches, over a span of time that doubles after each failed test. So the
//! nodes found, and with them the start, can be later than the earliest possible.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::vec::Vec;

use super::{CachedFits, ResourceTest, SelectMode};
use crate::model::allocation::Allocation;
use crate::model::config::{Config, PreemptAction, PreemptBy};
use crate::model::ids::JobId;
use crate::model::job::Job;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::model::trace::Trace;
use crate::select::cache::{self, Ending, Moment};
use crate::select::occupancy::{JobRemoval, OccupancyView, RunningJob};
use crate::select::search::{Miss, Selection, Weights, aside};
use crate::select::{Earliest, StartWindow, topology};

const FIRST_SPAN: Duration = Duration(30);

pub fn earliest(
    search: &mut Selection,
    nodes: &NodeSet,
    window: StartWindow,
    trace: &mut Trace,
) -> Option<Earliest> {
    let query = search.query;
    let recall = CachedFits::new(search, Some(Moment::PRESENT), trace);
    let mut may_preempt = !search.preemptible.is_empty();
    let mut miss = None;
    if window.start <= query.now {
        search.reweigh(Weights::PlanningNow);
        match at_once(search, recall, nodes, trace) {
            Ok(found) => return Some(found),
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
    let mut future = Future::new(search, nodes, recall);
    let rules = &query.config.rules;
    let gone_by = match window.start {
        _ if !rules.forecast_has_window => Instant(i64::MIN),
        start if rules.forecast_drops_ends_at_start => start,
        start => start - Duration(1),
    };
    let ended = future.begin_at(gone_by, may_preempt, trace);
    let is_tested =
        miss.is_some_and(|miss| miss != Miss::Licences) && future.outlook_after(ended).all_stay();
    if is_tested || found_one {
        // Otherwise Slurm's repeat of that test ranks the nodes' GPUs as the first did.
        future.search.gpu_distances = distances;
    }
    if (found_one || !is_tested || future.has_sharers())
        && (rules.forecast_has_window || may_preempt)
        && let Some(found) = aside(
            trace,
            |found: &Option<_>| found.is_some() || miss.is_none(),
            |trace| future.test(ended, false, trace),
        )
    {
        return Some(found);
    }
    if window.now_only && !rules.forecast_has_window {
        return None;
    }
    future.wait(ended, window.give_up, trace)
}

pub fn allocation_at(
    search: &mut Selection,
    nodes: &NodeSet,
    start: Instant,
) -> Option<Allocation> {
    let mut view = OccupancyView::new(search.occupancy).ahead();
    let endings = cache::endings(&search.query, search.occupancy);
    for ending in endings.iter().filter(|ending| ending.at < start) {
        view.assume_in(ending.slot, JobRemoval::Gone);
    }
    let test = ResourceTest::new(search, &view, SelectMode::Forecast);
    test.run(nodes, &mut Trace::off()).ok()
}

fn at_once(
    search: &mut Selection,
    recall: Option<CachedFits>,
    nodes: &NodeSet,
    trace: &mut Trace,
) -> Result<Earliest, Miss> {
    if recall.is_some_and(|recall| recall.rules_out(search, &(nodes - search.occupancy.spent())))
        && (search.query.licences)(&[])
    {
        return Err(Miss::Resources);
    }
    let present = OccupancyView::new(search.occupancy);
    let allocation = ResourceTest::new(search, &present, SelectMode::Forecast)
        .with(recall)
        .run(nodes, trace)?;
    Ok(Earliest {
        start: search.query.now,
        cpus: allocation.cpus(),
        nodes: allocation.nodes,
    })
}

struct Future<'s, 'a> {
    search: &'s mut Selection<'a>,
    nodes: &'s NodeSet,
    recall: Option<CachedFits>,
    endings: Rc<[Ending]>,
    view: OccupancyView<'a>,
    /// How many of the endings the view has taken in.
    assumed: usize,
    spare_row: bool,
    /// A shortcut: the nodes that have no idle core even after so many of the endings.
    spent: (NodeSet, usize),
}

impl<'s, 'a> Future<'s, 'a> {
    fn new(search: &'s mut Selection<'a>, nodes: &'s NodeSet, recall: Option<CachedFits>) -> Self {
        Self {
            view: OccupancyView::new(search.occupancy).ahead(),
            endings: search.findings.endings(&search.query, search.occupancy),
            spent: (search.occupancy.spent().clone(), 0),
            search,
            nodes,
            recall,
            assumed: 0,
            spare_row: false,
        }
    }

    /// Puts the jobs that end by `start` first and returns their number. Those that can be
    /// preempted are taken out at once.
    fn begin_at(&mut self, start: Instant, may_preempt: bool, trace: &Trace) -> usize {
        let search = &*self.search;
        let (query, occupancy) = (search.query, search.occupancy);
        if !may_preempt && !query.config.scheduler.time_min_as_soft_limit && !trace.is_on() {
            return self.endings.partition_point(|ending| ending.at <= start);
        }
        self.recall = None;
        let victims = search.preemptible.iter().filter(|_| may_preempt);
        let victims: BTreeMap<JobId, _> = victims
            .flat_map(|victim| search.parts(victim.job).map(move |part| (part, victim)))
            .collect();
        let (mut ended, mut later) = (Vec::new(), Vec::new());
        for ending in cache::endings(&query, occupancy) {
            match victims.get(&occupancy.in_slot(ending.slot).job) {
                _ if ending.at <= start => ended.push(ending),
                Some(victim) if victim.action == PreemptAction::Off => {}
                Some(victim) => {
                    self.spare_row |= victim.action == PreemptAction::Suspend
                        && query.config.preemption.by == PreemptBy::Qos;
                    if search.overlap(victim.job, self.nodes) > 0 {
                        self.view.assume_in(ending.slot, victim.fate());
                    }
                }
                None => later.push(ending),
            }
        }
        self.endings = ended.iter().copied().chain(later).collect();
        ended.len()
    }

    /// With so many of the endings past.
    fn outlook_after(&mut self, ended: usize) -> &OccupancyView<'a> {
        for place in self.assumed..ended {
            if self.is_on(&self.endings[place], self.nodes) {
                self.view
                    .assume_in(self.endings[place].slot, JobRemoval::Gone);
            }
        }
        self.assumed = ended;
        &self.view
    }

    fn unspent_after(&mut self, ended: usize) -> NodeSet {
        let (spent, counted) = &mut self.spent;
        for ending in &self.endings[core::mem::replace(counted, ended)..ended] {
            match ending.only_node {
                Some(node) => spent.remove(node),
                None => *spent -= &self.search.occupancy.in_slot(ending.slot).allocation.nodes,
            }
        }
        self.nodes - spent
    }

    /// They can bar a job from the present, but not from its copy.
    fn has_sharers(&self) -> bool {
        let mut running_jobs = self
            .endings
            .iter()
            .map(|ending| self.search.occupancy.in_slot(ending.slot));
        running_jobs.any(|running_job| running_job.sharing.offers_to_share())
    }

    #[inline]
    fn is_on(&self, ending: &Ending, nodes: &NodeSet) -> bool {
        if let Some(node) = ending.only_node {
            return nodes.contains(node);
        }
        touches(
            self.search.query.config,
            self.search.occupancy.in_slot(ending.slot),
            nodes,
        )
    }

    fn wait(
        &mut self,
        ended: usize,
        give_up: Option<Instant>,
        trace: &mut Trace,
    ) -> Option<Earliest> {
        let (config, endings) = (self.search.query.config, self.endings.clone());
        let next_in_the_way = |future: &Self, from: usize| {
            let within_reach =
                |place: &usize| give_up.is_none_or(|latest| endings[*place].at <= latest);
            let mut places = (from..endings.len()).take_while(within_reach);
            places.find(|place| future.is_on(&endings[*place], future.nodes))
        };
        let mut next = next_in_the_way(self, ended);
        let first = endings[next?].at;
        let base = first + Duration(FIRST_SPAN.0 - first.unix().rem_euclid(FIRST_SPAN.0));
        let mut span = FIRST_SPAN;
        while let Some(place) = next {
            next = next_in_the_way(self, place + 1);
            // The batch goes on if the very next job ends within the span, even on other nodes.
            let next_end = endings.get(place + 1).map_or(base, |next| next.at);
            if next_end <= base + span && next.is_some() {
                continue;
            }
            let busy_nodes_first = config.scheduler.backfill.busy_nodes;
            if let Some(mut found) = aside(trace, Option::is_some, |trace| {
                self.test(place + 1, busy_nodes_first, trace)
            }) {
                let last = endings[ended..=place]
                    .iter()
                    .rfind(|ending| self.is_on(ending, &found.nodes))
                    .filter(|_| config.rules.forecast_minds_own_nodes);
                found.start = self.time_of(last.unwrap_or(&endings[place]));
                trace.note(|| self.search.foreseen(&self.view, &found));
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

    fn time_of(&self, ending: &Ending) -> Instant {
        let query = self.search.query;
        if ending.at > query.now {
            return ending.at;
        }
        let job = self.search.occupancy.in_slot(ending.slot).job;
        overdue_end(query.config, &query.jobs[job], query.now)
    }

    /// With so many of the endings past.
    fn test(
        &mut self,
        ended: usize,
        busy_nodes_first: bool,
        trace: &mut Trace,
    ) -> Option<Earliest> {
        let moment = self.endings[..ended]
            .last()
            .map_or(Moment::PRESENT, |last| last.moment);
        let recall = self.recall.map(|recall| recall.at(moment));
        let unspent = recall.map(|_| self.unspent_after(ended));
        if recall
            .zip(unspent.as_ref())
            .is_some_and(|(recall, nodes)| recall.rules_out(self.search, nodes))
        {
            return None;
        }
        // A trial fails for a required node only if it is offered that node.
        let unspent = unspent.filter(|_| self.search.request.required.is_none());
        self.outlook_after(ended);
        let mut trial =
            ResourceTest::new(self.search, &self.view, SelectMode::Forecast).with(recall);
        (trial.needs_licences, trial.may_hold) = (false, false);
        (trial.spare_row, trial.busy_nodes_first) = (self.spare_row, busy_nodes_first);
        let allocation = trial
            .run(unspent.as_ref().unwrap_or(self.nodes), trace)
            .ok()?;
        Some(Earliest {
            start: self.search.query.now,
            cpus: allocation.cpus(),
            nodes: allocation.nodes,
        })
    }
}

/// Whether the job has one of the nodes, or keeps others out of a block that has one.
fn touches(config: &Config, running_job: &RunningJob, nodes: &NodeSet) -> bool {
    if !running_job.sharing.whole_blocks {
        return running_job.allocation.nodes.overlaps(nodes);
    }
    let mut reach = nodes.clone();
    topology::whole_blocks(config, running_job.partition, &mut reach);
    reach.overlaps(&running_job.allocation.nodes)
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

/// When a job that is past its limit will be gone.
fn overdue_end(config: &Config, job: &Job, now: Instant) -> Instant {
    let allowed = config
        .partition(job.partition)
        .over_time_limit
        .unwrap_or(config.jobs.over_time_limit);
    let end = match allowed {
        TimeLimit::Of(overrun) => job.times.end.unwrap_or(now) + config.jobs.kill_wait + overrun,
        TimeLimit::Unlimited => now + job.spec.time_limit.unwrap_or_default().or_year(),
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
