//! When a job will run, if running jobs end at their limits.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::vec::Vec;

use super::batches::{Batches, Batching};
use super::openings::{self, Openings, RoomAhead};
use super::{CachedFits, ResourceTest, StartTest, Terms};
use crate::model::allocation::Allocation;
use crate::model::config::{Config, PreemptAction, PreemptBy};
use crate::model::ids::JobId;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant};
use crate::model::trace::Trace;
use crate::select::cache::{self, Ending, Endings, Moment};
use crate::select::occupancy::{JobRemoval, Occupancy, OccupancyView, RunningJob};
use crate::select::query::Preemptible;
use crate::select::search::{Miss, Selection, Weights, aside};
use crate::select::{Earliest, JobInPartition, StartWindow, topology};

pub fn earliest(
    search: &mut Selection,
    nodes: &NodeSet,
    window: StartWindow,
    trace: &mut Trace,
) -> Option<Earliest> {
    let query = search.query;
    let endings = search.findings.endings(&query, search.occupancy);
    let recall = cached_fits(search, nodes, trace).map(|fits| (fits, Openings::new(search, nodes)));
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
    let mut nearby_gpus = core::mem::take(&mut search.nearby_gpus);
    // If a node was found and its cores or devices then failed, Slurm reweighs only that node.
    let found_one =
        (search.first_fit.take()).is_some_and(|node| nearby_gpus.remove(&node).is_some());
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
        future.search.nearby_gpus = nearby_gpus;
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

fn cached_fits(search: &mut Selection, nodes: &NodeSet, trace: &Trace) -> Option<CachedFits> {
    // A test that fails leaves its mark on a completing node.
    CachedFits::new(search, Some(Moment::PRESENT), trace)
        .filter(|_| !counts_licences(&search.query) && !nodes.overlaps(search.query.completing))
}

/// `None` where [`earliest`] may test nodes that lack room by their sums.
pub fn room_ahead(search: &mut Selection, nodes: &NodeSet) -> Option<RoomAhead> {
    let query = search.query;
    let goes_by_sums = search.preemptible.is_empty()
        && query.job.licences.asked.is_empty()
        && query.config.rules.forecast_has_window
        && !query.config.scheduler.time_min_as_soft_limit;
    cached_fits(search, nodes, &Trace::off()).filter(|_| goes_by_sums)?;
    search.findings.endings(&query, search.occupancy);
    Some(RoomAhead::new(search, nodes))
}

fn counts_licences(query: &JobInPartition) -> bool {
    query.config.rules.forecast_counts_licences && !query.job.licences.asked.is_empty()
}

/// Whether a job that holds one of its licences is in the way, on whatever nodes.
fn waits_for_licences(query: &JobInPartition) -> bool {
    counts_licences(query) && query.config.rules.forecast_has_window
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

    /// Sets up the state at the try's start. Returns how many of the endings are past by then.
    fn begin_at(&mut self, gone_by: Instant, may_preempt: bool, trace: &Trace) -> usize {
        let (query, occupancy) = (&self.search.query, self.search.occupancy);
        let is_past = |ending: &Ending| ending.at <= gone_by;
        if !may_preempt && !query.config.scheduler.time_min_as_soft_limit && !trace.is_on() {
            return self.endings.all.partition_point(is_past);
        }
        // What is recalled knows no victims, nor ends that move with the time.
        self.recall = None;
        let afresh = cache::endings(query, occupancy);
        let (mut all, mut later): (Vec<_>, Vec<_>) = afresh.into_iter().partition(is_past);
        if may_preempt {
            self.take_out_victims(&mut later);
        }
        let past = all.len();
        all.append(&mut later);
        self.endings = Rc::new(Endings::of(all, occupancy));
        past
    }

    /// A possible victim makes way at once or never, so its end doesn't count.
    fn take_out_victims(&mut self, endings: &mut Vec<Ending>) {
        let search = &*self.search;
        let victims: BTreeMap<JobId, Preemptible> = (search.preemptible.iter())
            .flat_map(|victim| search.parts(victim.job).map(|part| (part, *victim)))
            .collect();
        let by_qos = search.query.config.preemption.by == PreemptBy::Qos;
        endings.retain(|ending| {
            let Some(victim) = victims.get(&ending.job) else {
                return true;
            };
            self.spare_row |= by_qos && victim.action == PreemptAction::Suspend;
            if victim.action != PreemptAction::Off && search.overlap(victim.job, self.nodes) > 0 {
                self.view.assume_in(ending.slot, victim.fate());
            }
            false
        });
    }

    /// Tests the job at the close of each batch of the endings that are not yet `past`.
    fn wait(
        &mut self,
        past: usize,
        give_up: Option<Instant>,
        trace: &mut Trace,
    ) -> Option<Earliest> {
        if let Some((_, openings)) = self.recall {
            let enough_from = openings.enough_from?.time();
            if give_up.is_some_and(|give_up| enough_from > give_up) {
                return None;
            }
        }
        let (query, occupancy, nodes) = (self.search.query, self.search.occupancy, self.nodes);
        let endings = Rc::clone(&self.endings);
        let near: Cow<[usize]> = match waits_for_licences(&query) {
            true => (past..endings.all.len()).collect(),
            false => endings.near(&query, nodes),
        };
        let places = &near[near.partition_point(|place| *place < past)..];
        let batching = Batching::new(query.config);
        let ends = batching.up_to(&endings.all, give_up);
        let mut batches = Batches::new(batching, ends, places, |ending| {
            is_in_the_way(&query, occupancy, ending, nodes)
        })?;
        let busy_nodes_first = query.config.scheduler.backfill.busy_nodes;
        let reach = batches.reach();
        let found = batches.find_map(|close| {
            let found = aside(trace, Option::is_some, |trace| {
                self.test(close + 1, busy_nodes_first, trace)
            });
            Some((close, found?))
        });
        if let Some([first, last]) = reach {
            // The end after a batch is what closed it.
            let next = found.as_ref().and_then(|(close, _)| ends.get(close + 1));
            (self.search).note_batches(first, next.map_or(last, |next| next.at.min(last)));
        }
        let (close, mut found) = found?;
        found.start = self.start_on(
            &found.nodes,
            &places[..places.partition_point(|place| *place <= close)],
        );
        trace.note(|| self.search.foreseen(&self.view, &found));
        Some(found)
    }

    /// When the job starts on the nodes found, after the endings at `places`.
    fn start_on(&self, found: &NodeSet, places: &[usize]) -> Instant {
        let query = &self.search.query;
        let mut ends = places.iter().map(|place| &self.endings.all[*place]);
        let own = match query.config.rules.forecast_minds_own_nodes {
            true => ends.clone().rfind(|ending| self.is_on(ending, found)),
            false => None,
        };
        match own.or(ends.next_back()) {
            Some(ending) if ending.at > query.now => ending.at,
            Some(ending) => cache::overdue_end(query.config, &query.jobs[ending.job], query.now),
            None => query.now,
        }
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
        is_in_the_way(&self.search.query, self.search.occupancy, ending, nodes)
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

#[inline]
fn is_in_the_way(
    query: &JobInPartition,
    occupancy: &Occupancy,
    ending: &Ending,
    nodes: &NodeSet,
) -> bool {
    if waits_for_licences(query) {
        let (wanted, held) = (&query.job.licences, &query.jobs[ending.job].licences);
        let is_held = |want: &(usize, u32)| held.asked.iter().any(|own| own.0 == want.0);
        if wanted.asked.iter().any(is_held) {
            return true;
        }
    }
    match ending.only_node {
        Some(node) => nodes.contains(node),
        None => touches(query.config, occupancy.in_slot(ending.slot), nodes),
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
