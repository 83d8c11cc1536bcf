//! When a job will run, if running jobs end at their limits.
//!
//! Jobs are taken out in batches, over a span of time that doubles after each failed test, or
//! grows by `bf_window_linear`. So the nodes found, and with them the start, can be later than the
//! earliest possible.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::vec::Vec;

use super::openings::{self, Openings};
use super::{CachedFits, ResourceTest, StartTest, Terms};
use crate::model::allocation::Allocation;
use crate::model::config::{Config, PreemptAction, PreemptBy};
use crate::model::ids::JobId;
use crate::model::job::Job;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::model::trace::Trace;
use crate::select::cache::{self, Ending, Endings, Moment};
use crate::select::occupancy::{JobRemoval, OccupancyView, RunningJob};
use crate::select::search::{Miss, Selection, Weights, aside};
use crate::select::{Earliest, JobInPartition, StartWindow, topology};

const FIRST_SPAN: Duration = Duration(30);

pub fn earliest(
    search: &mut Selection,
    nodes: &NodeSet,
    window: StartWindow,
    trace: &mut Trace,
) -> Option<Earliest> {
    let query = search.query;
    let endings = search.findings.endings(&query, search.occupancy);
    let recall = CachedFits::new(search, Some(Moment::PRESENT), trace)
        // A test that fails leaves its mark on a completing node.
        .filter(|_| !counts_licences(&query) && !nodes.overlaps(query.completing))
        .map(|fits| (fits, Openings::new(search, nodes)));
    let recall = recall.as_ref();
    let mut may_preempt = !search.preemptible.is_empty();
    let mut miss = None;
    if window.start <= query.now {
        search.reweigh(Weights::PlanningNow);
        search.unfit_completing = nodes & query.completing;
        match at_once(search, recall, nodes, trace) {
            Ok(found) => return Some(found),
            Err(latest) => miss = Some(latest),
        }
        may_preempt &= miss != Some(Miss::Licences) || query.config.preemption.reclaim_licenses;
    }
    if window.now_only && !may_preempt {
        return None;
    }
    let mut near_gpus = core::mem::take(&mut search.near_gpus);
    // If a node was found and its cores or devices then failed, Slurm reweighs only that node.
    let found_one = (search.first_fit.take()).is_some_and(|node| near_gpus.remove(&node).is_some());
    search.reweigh(Weights::PlanningAhead);
    let mut future = Future::new(search, nodes, recall, endings);
    let rules = &query.config.rules;
    let gone_by = match window.start {
        _ if !rules.forecast_has_window => Instant(i64::MIN),
        start if rules.forecast_drops_ends_at_start => start,
        start => start - Duration(1),
    };
    let ended = future.begin_at(gone_by, may_preempt, trace);
    let is_tested = miss.is_some_and(|miss| miss != Miss::Licences) && future.all_stay(ended);
    if is_tested || found_one {
        // Otherwise Slurm's repeat of that test ranks the nodes' GPUs as the first did.
        future.search.near_gpus = near_gpus;
    }
    if (found_one || !is_tested || future.forgets_obstacles())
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

fn counts_licences(query: &JobInPartition) -> bool {
    query.config.rules.forecast_counts_licences && !query.job.licences.asked.is_empty()
}

/// What spares tests, where a node's state is all that the job sees of it.
type Recall = (CachedFits, Openings);

/// The nodes to test at a moment, or `None` if the test is sure to fail and to leave no mark.
fn worth_testing(
    search: &mut Selection,
    fits: CachedFits,
    open: Option<NodeSet>,
    offered: &NodeSet,
) -> Option<NodeSet> {
    let open = open?;
    // A first fit stops at the first node that will do, so it is no dearer than this check.
    let is_first_fit = search.range.max == 1 && search.query.config.rules.one_node_path;
    if !is_first_fit && fits.rules_out(search, &open) {
        return None;
    }
    Some(if openings::may_narrow(search) {
        open
    } else {
        offered.clone()
    })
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
    let test = ResourceTest::new(search, &view, StartTest::Forecast);
    test.run(nodes, &mut Trace::off()).ok()
}

fn at_once(
    search: &mut Selection,
    recall: Option<&Recall>,
    nodes: &NodeSet,
    trace: &mut Trace,
) -> Result<Earliest, Miss> {
    let open = recall
        .map(|(fits, openings)| worth_testing(search, *fits, openings.at(Moment::PRESENT), nodes));
    if matches!(open, Some(None)) && (search.query.licences)(&[]) {
        return Err(Miss::Resources);
    }
    let (recall, open) = (recall.map(|(fits, _)| *fits), open.flatten());
    let nodes = open.as_ref().unwrap_or(nodes);
    let present = OccupancyView::new(search.occupancy);
    let allocation = ResourceTest::new(search, &present, StartTest::Forecast)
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
    recall: Option<&'s Recall>,
    endings: Rc<Endings>,
    view: OccupancyView<'a>,
    /// How many of the endings the view has taken in.
    assumed: usize,
    spare_row: bool,
}

impl<'s, 'a> Future<'s, 'a> {
    fn new(
        search: &'s mut Selection<'a>,
        nodes: &'s NodeSet,
        recall: Option<&'s Recall>,
        endings: Rc<Endings>,
    ) -> Self {
        Self {
            view: OccupancyView::new(search.occupancy).ahead(),
            endings,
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
            return self
                .endings
                .all
                .partition_point(|ending| ending.at <= start);
        }
        self.recall = None;
        let victims = search.preemptible.iter().filter(|_| may_preempt);
        let victims: BTreeMap<JobId, _> = victims
            .flat_map(|victim| search.parts(victim.job).map(move |part| (part, victim)))
            .collect();
        let (mut ended, mut later) = (Vec::new(), Vec::new());
        for ending in cache::endings(&query, occupancy) {
            match victims.get(&ending.job) {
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
        let all = ended.iter().copied().chain(later).collect();
        self.endings = Rc::new(Endings::of(all, occupancy));
        ended.len()
    }

    /// With so many of the endings past.
    fn look_after(&mut self, ended: usize) {
        for ending in &self.endings.all[self.assumed..ended] {
            if self.is_on(ending, self.nodes) {
                self.view.assume_in(ending.slot, JobRemoval::Gone);
            }
        }
        self.assumed = ended;
    }

    /// Whether nobody is preempted, and none of so many endings frees a node.
    fn all_stay(&self, ended: usize) -> bool {
        let mut past = self.endings.all[..ended].iter();
        self.view.all_stay() && !past.any(|ending| self.is_on(ending, self.nodes))
    }

    /// Whether something may bar the job from the present, but not from its copy.
    fn forgets_obstacles(&self) -> bool {
        let is_linked = self
            .search
            .query
            .config
            .rules
            .forecast_links_gpus_and_shards;
        self.endings.has_sharers || !(is_linked || self.search.request.gres.is_empty())
    }

    #[inline]
    fn is_on(&self, ending: &Ending, nodes: &NodeSet) -> bool {
        let query = &self.search.query;
        if counts_licences(query) && query.config.rules.forecast_has_window {
            let (wanted, held) = (&query.job.licences, &query.jobs[ending.job].licences);
            let is_held = |want: &(usize, u32)| held.asked.iter().any(|own| own.0 == want.0);
            if wanted.asked.iter().any(is_held) {
                return true;
            }
        }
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
        let (query, kept) = (self.search.query, self.endings.clone());
        let (config, endings) = (query.config, &kept.all);
        let is_within_reach = |end: Instant| give_up.is_none_or(|latest| end <= latest);
        if let Some((_, openings)) = self.recall {
            openings
                .enough_from
                .filter(|from| is_within_reach(from.time()))?;
        }
        let near = kept.near(&query, self.search.occupancy, self.nodes);
        let near = &near[near.partition_point(|place| *place < ended)..];
        let next_in_the_way = |future: &Self, from: usize| {
            let mut indices =
                (from..near.len()).take_while(|index| is_within_reach(endings[near[*index]].at));
            indices.find(|index| future.is_on(&endings[near[*index]], future.nodes))
        };
        let mut next = next_in_the_way(self, 0);
        let first = endings[near[next?]].at;
        let base = first + Duration(FIRST_SPAN.0 - first.unix().rem_euclid(FIRST_SPAN.0));
        let mut span = FIRST_SPAN;
        while let Some(mut index) = next {
            if self.recall.is_some() {
                // A shortcut: the batch goes on at least to the last job that ends within the span.
                let is_within = |end| end <= base + span && is_within_reach(end);
                let within = near[index..].partition_point(|place| is_within(endings[*place].at));
                let mut batch = index..index + within;
                let last = batch.rfind(|index| self.is_on(&endings[near[*index]], self.nodes));
                index = last.unwrap_or(index);
            }
            let place = near[index];
            next = next_in_the_way(self, index + 1);
            // The batch goes on if the very next job ends within the span, even on other nodes.
            let next_end = endings.get(place + 1).map_or(base, |next| next.at);
            if next_end <= base + span && next.is_some() {
                continue;
            }
            let busy_nodes_first = config.scheduler.backfill.busy_nodes;
            if let Some(mut found) = aside(trace, Option::is_some, |trace| {
                self.test(place + 1, busy_nodes_first, trace)
            }) {
                let mut batches = near[..=index].iter().map(|place| &endings[*place]);
                let last = (batches.rfind(|ending| self.is_on(ending, &found.nodes)))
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
        overdue_end(query.config, &query.jobs[ending.job], query.now)
    }

    /// With so many of the endings past.
    fn moment(&self, ended: usize) -> Moment {
        let last = self.endings.all[..ended].last();
        last.map_or(Moment::PRESENT, |last| last.moment)
    }

    /// With so many of the endings past.
    fn test(
        &mut self,
        ended: usize,
        busy_nodes_first: bool,
        trace: &mut Trace,
    ) -> Option<Earliest> {
        let (moment, mut open) = (self.moment(ended), None);
        if let Some((fits, openings)) = self.recall {
            let fits = fits.at(moment);
            open = Some(worth_testing(
                self.search,
                fits,
                openings.at(moment),
                self.nodes,
            )?);
        }
        let recall = self.recall.map(|(fits, _)| fits.at(moment));
        // With recalled fits, a test looks at the view only for the blocks that are taken.
        if recall.is_none()
            || self.endings.has_whole_blocks
            || self.search.request.sharing.whole_blocks
        {
            self.look_after(ended);
        }
        let terms = Terms {
            counts_licences: counts_licences(&self.search.query),
            spare_row: self.spare_row,
            busy_nodes_first,
            ..Terms::default()
        };
        let trial = ResourceTest::new(self.search, &self.view, StartTest::Forecast)
            .on(terms)
            .with(recall);
        let allocation = trial.run(open.as_ref().unwrap_or(self.nodes), trace).ok()?;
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
