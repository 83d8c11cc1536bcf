//! One test of a job on a set of nodes: on idle cores if it can be, else over other jobs' cores.

use alloc::vec::Vec;
use core::ops::Range;

use super::allocate::{self, AllocationFailure};
use super::blocked_cores::BlockedCores;
use super::cached_fits::CachedFits;
use super::node_filter::NodeFilter;
use super::node_fit::{self, NodeUse};
use super::report::NodeReport;
use crate::model::allocation::Allocation;
use crate::model::config::{Config, Topology};
use crate::model::ids::{JobId, NodeId};
use crate::model::obstacle::choice::{ChoiceNote, ChoiceRule};
use crate::model::obstacle::placement::{Attempt, Clash, PlacementNote, PlacementObstacle};
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Stage, Trace};
use crate::select::cache::KnownOutcome;
use crate::select::candidates::{has_required, note_completing, note_refused};
use crate::select::fit::{Fitted, NodeFit, node_count, node_set};
use crate::select::node_rank::NodeRank;
use crate::select::occupancy::OccupancyView;
use crate::select::query::NodeRange;
use crate::select::search::{Miss, Selection, Weights, aside};
use crate::select::topology::{self, Choice, FirstFit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StartTest {
    Ever,
    Now,
    /// Gives out no memory, and minds no job that is still leaving.
    Forecast,
}

/// What sets one test apart from another.
#[derive(Clone, Copy, Default)]
pub struct Terms<'s> {
    /// The job's licences must be free too.
    pub counts_licences: bool,
    /// The job is held if its cores can't be picked on the nodes chosen.
    pub may_hold: bool,
    /// It may have the row that `preempt/qos` keeps for jobs that suspend others.
    pub spare_row: bool,
    /// The jobs that it would suspend, whose cores it may have in that row.
    pub lenders: &'s [JobId],
    /// `bf_busy_nodes`.
    pub busy_nodes_first: bool,
}

pub struct ResourceTest<'s, 'a> {
    pub(super) search: &'s mut Selection<'a>,
    pub(super) view: &'s OccupancyView<'a>,
    pub(super) mode: StartTest,
    pub(super) terms: Terms<'s>,
    range: NodeRange,
    /// The nodes that have passed the gate.
    nodes: NodeSet,
    recall: Option<CachedFits>,
}

impl<'s, 'a> ResourceTest<'s, 'a> {
    pub fn new(
        search: &'s mut Selection<'a>,
        view: &'s OccupancyView<'a>,
        mode: StartTest,
    ) -> Self {
        search.request.cover_layout();
        Self {
            range: search.range,
            search,
            view,
            mode,
            terms: Terms {
                counts_licences: mode != StartTest::Ever,
                may_hold: view.is_the_present(),
                ..Terms::default()
            },
            nodes: NodeSet::default(),
            recall: None,
        }
    }

    /// In place of the usual ones.
    pub fn on(self, terms: Terms<'s>) -> Self {
        Self { terms, ..self }
    }

    /// `recall` must be for the same moment as the view.
    pub fn with(self, recall: Option<CachedFits>) -> Self {
        Self { recall, ..self }
    }

    pub fn run(mut self, nodes: &NodeSet, trace: &mut Trace) -> Result<Allocation, Miss> {
        let is_for_now = self.mode == StartTest::Now;
        let recall = self.recall.filter(|_| self.goes_by_states(nodes));
        let Some(test) = recall.and_then(|fits| fits.test_on(self.search, nodes, is_for_now))
        else {
            return self.run_afresh(nodes, trace);
        };
        let earlier_cpus = self.search.counted_cpus.take();
        let outcome = match self.search.findings.kinds.outcomes.get(&test) {
            Some(known) => {
                self.search.counted_cpus = known.counted_cpus;
                self.search.nearby_gpus = known.nearby_gpus;
                known.outcome
            }
            None => {
                let outcome = self.run_afresh(nodes, trace);
                // Whether a failure to allocate holds the job depends on the terms.
                if outcome != Err(Miss::Resources) {
                    let known = KnownOutcome {
                        outcome: outcome.clone(),
                        counted_cpus: self.search.counted_cpus,
                        nearby_gpus: self.search.nearby_gpus.clone(),
                    };
                    self.search.findings.kinds.outcomes.insert(test, known);
                }
                outcome
            }
        };
        self.search.counted_cpus = self.search.counted_cpus.or(earlier_cpus);
        outcome
    }

    /// Whether the outcome follows from the job's kind and the nodes' states, and is worth keeping.
    fn goes_by_states(&self, nodes: &NodeSet) -> bool {
        let Terms {
            spare_row,
            busy_nodes_first,
            // The job has no licences.
            counts_licences: _,
            // These bear only on outcomes that are not kept, or come with a spare row.
            may_hold: _,
            lenders: _,
        } = self.terms;
        let (search, query) = (&*self.search, &self.search.query);
        !(self.is_first_fit() || spare_row || busy_nodes_first || has_blocks(query.config))
            && search.request.job_request.node_counts.is_empty()
            && query.job.licences.asked.is_empty()
            && !nodes.overlaps(query.completing)
            && search.sees_only_request()
    }

    fn is_first_fit(&self) -> bool {
        self.search.query.config.rules.one_node_path && self.range.max == 1 && self.range.min <= 1
    }

    fn run_afresh(&mut self, nodes: &NodeSet, trace: &mut Trace) -> Result<Allocation, Miss> {
        let choice = self.choose(nodes, trace)?;
        let search = &mut *self.search;
        let mut settled =
            allocate::allocate(&search.request, choice.fits, trace).map_err(|unsettled| {
                search.holds_job |=
                    self.terms.may_hold && unsettled == AllocationFailure::CoresRunOut;
                Miss::Resources
            })?;
        search.counted_cpus = Some(settled.allocation.cpus());
        if self.mode == StartTest::Now && !settled.has_memory(&search.request, self.view, trace) {
            return Err(Miss::Resources);
        }
        trace.note(|| settled.note());
        Ok(core::mem::take(&mut settled.allocation))
    }

    pub fn choose(&mut self, nodes: &NodeSet, trace: &mut Trace) -> Result<Choice, Miss> {
        self.pass_gate(nodes, trace)?;
        if self.terms.counts_licences && !(self.search.query.licences)(self.view.gone()) {
            return Err(Miss::Licences);
        }
        let sizes = &self.search.request.job_request.node_counts;
        if sizes.is_empty() {
            return self.choose_in_range(trace);
        }
        let possible = self.range.min.max(1)..=self.range.max.min(self.nodes.len() as u32);
        let mut outcome = None;
        for size in sizes.iter().rev().filter(|size| possible.contains(size)) {
            self.range = NodeRange::exactly(*size);
            if outcome.insert(self.choose_in_range(trace)).is_ok() {
                break;
            }
        }
        outcome.unwrap_or_else(|| Err(self.too_few(self.nodes.len(), trace)))
    }

    fn pass_gate(&mut self, nodes: &NodeSet, trace: &mut Trace) -> Result<(), Miss> {
        trace.enter(Stage::Fit);
        self.nodes = nodes.clone();
        let request = &self.search.request;
        // A recalled fit has been through the gate, and nothing else here needs to know.
        let is_implied = self.recall.is_some()
            && request.required.is_none()
            && request.job_request.node_counts.is_empty();
        if self.mode == StartTest::Ever || is_implied {
            return Ok(());
        }
        let gate = NodeFilter::new(&self.search.request, self.terms.spare_row);
        for run in nodes.runs(self.breaks(trace)) {
            if !self.admits(&gate, NodeId::new(run.start), trace) {
                self.nodes.set_run(run, false);
            }
        }
        let request = &self.search.request;
        let required = request.required.as_ref().map(|required| required & nodes);
        has_required(required.as_ref(), &self.nodes, trace)
            .then_some(())
            .ok_or(Miss::Resources)
    }

    /// Where the runs of nodes begin that one test can stand for.
    fn breaks(&self, trace: &Trace) -> &'a NodeSet {
        let breaks = self.search.breaks;
        match self.mode {
            _ if trace.is_on() || !self.search.weighs_by_hardware() => &breaks.everywhere,
            StartTest::Ever => &breaks.by_hardware,
            StartTest::Now | StartTest::Forecast => &breaks.by_use,
        }
    }

    fn admits(&mut self, gate: &NodeFilter, node: NodeId, trace: &mut Trace) -> bool {
        if let Some(recall) = self.recall {
            return recall.verdict(self.search, node).admitted;
        }
        let request = &self.search.request;
        let report = &mut NodeReport {
            node,
            view: self.view,
            blocked_cores: &BlockedCores::new(Attempt::IdleCores),
            trace,
        };
        let admitted = gate.admits(request, report);
        if !admitted && report.is_on() {
            // Only for what else the node lacks.
            node_fit::fit(request, &NodeUse::new(request, report), report);
        }
        admitted
    }

    /// Finds the nodes that fit with these cores in the way, and chooses among them.
    pub(super) fn choose_around(
        &mut self,
        blocked_cores: &BlockedCores,
        trace: &mut Trace,
    ) -> Result<Choice, Miss> {
        trace.note(|| Note::Placement(PlacementNote::Attempt(blocked_cores.attempt)));
        let (query, range) = (self.search.query, self.range);
        let mut nodes = self.nodes.clone();
        if !blocked_cores.is_down() {
            self.drop_taken_blocks(&mut nodes, trace);
        }
        if nodes.len() < range.min as usize {
            self.find_fit_for_now(|| nodes.clone());
            if !trace.is_on() {
                return Err(Miss::Resources);
            }
        }
        if self.mode == StartTest::Now {
            note_completing(&query, &nodes, trace);
            nodes -= query.completing;
        }
        if self.is_first_fit() {
            return self.first_fit(nodes, blocked_cores, trace);
        }
        let fits = self.fit_all(&nodes, blocked_cores, trace);
        self.find_fit_for_now(|| node_set(&fits));
        self.choose_among(fits, blocked_cores, trace)
    }

    fn choose_among(
        &self,
        fits: Vec<NodeFit>,
        blocked_cores: &BlockedCores,
        trace: &mut Trace,
    ) -> Result<Choice, Miss> {
        let request = &self.search.request;
        trace.note(|| Note::Placement(PlacementNote::Fitting(node_set(&fits))));
        trace.enter(Stage::Choice);
        let count = node_count(&fits);
        if count < self.range.min {
            return Err(self.too_few(count as usize, trace));
        }
        if let Some(required) = &request.required
            && !has_required(Some(required), &node_set(&fits), trace)
        {
            return Err(Miss::Resources);
        }
        let for_tasks = (request.tasks.zip(request.job_request.tasks_per_node))
            .map_or(0, |(tasks, each)| tasks.div_ceil(each.max(1)));
        let range = NodeRange {
            min: self.range.min.max(for_tasks),
            ..self.range
        };
        let idle = self
            .terms
            .busy_nodes_first
            .then(|| self.search.occupancy.idle());
        let fitting = (trace.is_on() && !blocked_cores.is_down()).then(|| node_set(&fits));
        let choice = topology::choose(request, range, fits, idle, trace);
        if let Some(fitting) = fitting.filter(|_| choice.is_err()) {
            let parts = request.reserved.iter();
            for part in parts.filter(|part| part.held.nodes.overlaps(&fitting)) {
                trace.note(|| Note::Blocked(part.obstacle(&fitting, true).into()));
            }
        }
        choice.map_err(Miss::Choice)
    }

    fn find_fit_for_now(&mut self, nodes: impl FnOnce() -> NodeSet) {
        let search = &mut *self.search;
        if !search.unfit_completing.is_empty()
            && matches!(search.weights, Weights::PlanningNow)
            && search.query.config.rules.forecast_has_window
        {
            search.unfit_completing -= &nodes();
        }
    }

    fn fit_all(
        &mut self,
        nodes: &NodeSet,
        blocked_cores: &BlockedCores,
        trace: &mut Trace,
    ) -> Vec<NodeFit> {
        let mut fits: Vec<NodeFit> = Vec::with_capacity(16);
        // Only a search for one node remembers something of each.
        let breaks = if self.range.max == 1 {
            &self.search.breaks.everywhere
        } else {
            self.breaks(trace)
        };
        for run in nodes.runs(breaks) {
            let first = NodeId::new(run.start);
            let fitted = self.test_node(first, blocked_cores, trace);
            let Some(mut fit) = fitted.and_then(|fitted| self.weigh(fitted, first)) else {
                continue;
            };
            fit.count = run.len() as u32;
            match fits.last_mut().filter(|last| last.goes_on_in(&fit)) {
                Some(last) => last.count += fit.count,
                None => fits.push(fit),
            }
        }
        fits
    }

    /// Makes a fit that like nodes share into this node's, with its rank. `None` without CPUs.
    fn weigh(&mut self, Fitted { fit, nearby_gpus }: Fitted, node: NodeId) -> Option<NodeFit> {
        if let Some(near) = nearby_gpus.filter(|_| self.range.max == 1) {
            self.search.nearby_gpus.insert(node, near);
        }
        (fit.cpus > 0).then(|| NodeFit {
            node,
            weight: self
                .search
                .weight(node)
                .with_nearby_gpus(nearby_gpus.unwrap_or(0)),
            ..fit
        })
    }

    fn too_few(&self, fitting: usize, trace: &mut Trace) -> Miss {
        let (asked, fitting) = (self.range.min.max(1), fitting as u32);
        trace.note(|| Note::Blocked(PlacementObstacle::TooFewNodes { asked, fitting }.into()));
        Miss::Resources
    }

    /// A second round lets a job with GRES have cores that are not near its devices.
    fn first_fit(
        &mut self,
        mut nodes: NodeSet,
        blocked_cores: &BlockedCores,
        trace: &mut Trace,
    ) -> Result<Choice, Miss> {
        let search = &*self.search;
        search
            .request
            .required
            .iter()
            .for_each(|required| nodes &= required);
        let ranked =
            |run: Range<usize>| (search.weight_as_last_tested(NodeId::new(run.start)), run);
        let mut order = Vec::with_capacity(nodes.len().min(256));
        order.extend(nodes.runs(self.breaks(trace)).map(ranked));
        order.sort_by_key(|(rank, _)| *rank);
        let request = search.request.clone();
        let rounds = [true, false]
            .into_iter()
            .take(if request.gres.is_empty() { 1 } else { 2 });
        for first_attempt in rounds {
            let mut taker = FirstFit::new(&request, first_attempt);
            let mut round = |trace: &mut Trace| {
                order.iter().find_map(|(_, run)| {
                    let fitted = self.test_node(NodeId::new(run.start), blocked_cores, trace)?;
                    run.clone().find_map(|node| {
                        let mut fit = self.weigh(fitted.clone(), NodeId::new(node))?;
                        taker.takes(&mut fit, trace).then_some(fit)
                    })
                })
            };
            let is_last = !first_attempt || request.gres.is_empty();
            if let Some(fit) = aside(
                trace,
                |fit: &Option<_>| is_last || fit.is_some(),
                &mut round,
            ) {
                trace.enter(Stage::Choice);
                self.search.first_fit = Some(fit.node);
                trace.note(|| self.first_fit_note(fit.node, &order));
                return Ok(Choice {
                    fits: alloc::vec![fit],
                    within_switches: true,
                });
            }
        }
        trace.note(|| Note::Placement(PlacementNote::Fitting(NodeSet::default())));
        trace.enter(Stage::Choice);
        Err(self.too_few(0, trace))
    }

    fn first_fit_note(&self, node: NodeId, order: &[(NodeRank, Range<usize>)]) -> Note {
        let weight = |node| self.search.query.config.node(node).shape.weight;
        let chosen = NodeSet::from_iter([node]);
        Note::Choice(ChoiceNote {
            rule: ChoiceRule::FirstFit,
            candidates: chosen.clone(),
            chosen,
            set_aside: NodeSet::default(),
            by_weight: order
                .iter()
                .map(|(_, run)| NodeId::new(run.start))
                .any(|other| other < node && weight(other) > weight(node)),
        })
    }

    fn test_node(
        &mut self,
        node: NodeId,
        blocked_cores: &BlockedCores,
        trace: &mut Trace,
    ) -> Option<Fitted> {
        if let Some(recall) = self.recall {
            return recall.verdict(self.search, node).fitted.clone();
        }
        let report = &mut NodeReport {
            node,
            view: self.view,
            blocked_cores,
            trace,
        };
        node_fit::fit(
            &self.search.request,
            &NodeUse::new(&self.search.request, report),
            report,
        )
    }

    /// Applies `--exclusive=topo` and `ExclusiveTopo`, this job's and those of running jobs.
    fn drop_taken_blocks(&self, nodes: &mut NodeSet, trace: &mut Trace) {
        let config = self.search.query.config;
        if !has_blocks(config) {
            return;
        }
        let own = self.search.query.partition;
        let mine_is_whole = self.search.request.sharing.whole_blocks
            && is_of_blocks(config.topology_of(config.partition(own)));
        let clash = if mine_is_whole {
            Clash::MyBlock
        } else {
            Clash::TheirBlock
        };
        let offered = nodes.clone();
        for (_, running_job) in self
            .view
            .in_rows()
            .filter(|(_, running_job)| mine_is_whole || running_job.sharing.whole_blocks)
        {
            let mut taken = running_job.allocation.nodes.clone();
            if running_job.sharing.whole_blocks {
                topology::whole_blocks(config, running_job.partition, &mut taken);
            }
            if mine_is_whole {
                topology::whole_blocks(config, own, &mut taken);
            }
            note_refused(
                trace,
                || &offered & &taken,
                || PlacementObstacle::Occupied {
                    clash,
                    jobs: alloc::vec![running_job.job],
                },
            );
            *nodes -= &taken;
        }
    }
}

fn is_of_blocks(topology: &Topology) -> bool {
    matches!(topology, Topology::Blocks { .. })
}

fn has_blocks(config: &Config) -> bool {
    is_of_blocks(&config.topology) || config.topologies.values().any(is_of_blocks)
}
