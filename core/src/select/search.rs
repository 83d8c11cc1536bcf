//! What a select plugin remembers from one question about a job to the next.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

use super::Earliest;
use super::cache::{Breaks, Findings, KindId, SelectCache};
use super::candidates::Candidates;
use super::node_rank::NodeRank;
use super::occupancy::{Occupancy, OccupancyView};
use super::query::{JobInPartition, NodeRange, Preemptible};
use super::request::SelectRequest;
use super::sharing::SharingPolicy;
use super::topology::ChoiceError;
use crate::model::ids::{JobId, NodeId};
use crate::model::obstacle::placement::PlacementNote;
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::model::trace::{Note, Trace};

pub struct Selection<'a> {
    pub query: JobInPartition<'a>,
    pub occupancy: &'a Occupancy,
    pub breaks: &'a Breaks,
    pub findings: &'a mut Findings,
    pub request: SelectRequest<'a>,
    pub range: NodeRange,
    pub weights: Weights<'a>,
    /// The near GPUs of each node that a search for a single node has tested.
    pub nearby_gpus: BTreeMap<NodeId, u8>,
    /// The node that the latest search for a single node found.
    pub first_fit: Option<NodeId>,
    /// The completing nodes that a forecast found unfit for the present. They stay behind their like.
    pub unfit_completing: NodeSet,
    /// A search for victims reorders these.
    pub preemptible: Vec<Preemptible>,
    /// The partition's rows were sorted, which outlasts the search.
    pub sorted_rows: bool,
    /// The job's cores could not be picked, for which Slurm holds it.
    pub holds_job: bool,
    /// The CPUs of the latest test that found nodes and counted them.
    pub counted_cpus: Option<u32>,
    /// The times within which the ends of jobs on other nodes bore on a forecast's batches.
    pub batched: Option<RangeInclusive<Instant>>,
}

#[derive(Clone, Copy)]
pub enum Weights<'a> {
    Starting(&'a Candidates),
    /// Nodes that a job is leaving come after their like.
    PlanningNow,
    PlanningAhead,
}

/// Why one test failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    Resources,
    Licences,
    Choice(ChoiceError),
}

impl<'a> Selection<'a> {
    /// Runs `question` on a new search, and keeps the order that it gave to the rows.
    pub fn run<T>(
        query: &JobInPartition,
        occupancy: &mut Occupancy,
        cache: &mut SelectCache,
        sharing: SharingPolicy,
        weights: Weights,
        question: impl FnOnce(&mut Selection) -> T,
    ) -> T {
        cache.catch_up(query.config, occupancy);
        let apart = (!query.reserved.is_empty()).then(|| cache.breaks.around(query.reserved));
        let mut search = Selection {
            query: *query,
            breaks: apart.as_ref().unwrap_or(&cache.breaks),
            findings: &mut cache.findings,
            occupancy,
            request: SelectRequest::new(query, sharing),
            range: query.nodes,
            weights,
            nearby_gpus: BTreeMap::new(),
            first_fit: None,
            unfit_completing: NodeSet::default(),
            preemptible: query.preemptible.to_vec(),
            sorted_rows: false,
            holds_job: false,
            counted_cpus: None,
            batched: None,
        };
        let answer = question(&mut search);
        if search.sorted_rows {
            occupancy.sort_rows(query.config, query.partition);
        }
        answer
    }

    /// Runs `question` as if the job had this range. All else that it leaves in the search stays.
    pub fn with_range<T>(&mut self, range: NodeRange, question: impl FnOnce(&mut Self) -> T) -> T {
        let own = core::mem::replace(&mut self.range, range);
        let answer = question(self);
        self.range = own;
        answer
    }

    /// The same, with another request too.
    pub fn with_request<T>(
        &mut self,
        request: SelectRequest<'a>,
        range: NodeRange,
        question: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let own = core::mem::replace(&mut self.request, request);
        let answer = self.with_range(range, question);
        self.request = own;
        answer
    }

    pub fn kind(&mut self, ever: bool) -> KindId {
        self.findings
            .kinds
            .find(&self.query.job.request, &self.request, ever)
    }

    /// The node's rank, but for its GPUs.
    #[inline]
    pub fn weight(&self, node: NodeId) -> NodeRank {
        let JobInPartition { config, power, .. } = self.query;
        let being_left = match self.weights {
            Weights::Starting(candidates) => return candidates.weight(config, node),
            Weights::PlanningNow => self.query.completing,
            Weights::PlanningAhead => &self.unfit_completing,
        };
        let is_on = power.is_on(node)
            || (!config.rules.booting_nodes_come_later && power.booting.contains(node));
        NodeRank::in_forecast(
            is_on,
            config.node(node).shape.weight,
            power.rebooting.contains(node),
            being_left.contains(node),
        )
    }

    /// The rank by which a job of one node puts the nodes in order, before it looks at them.
    pub fn weight_as_last_tested(&self, node: NodeId) -> NodeRank {
        let untested = match self.weights {
            Weights::Starting(_) => 0,
            Weights::PlanningNow | Weights::PlanningAhead => u8::MAX,
        };
        let near = self.nearby_gpus.get(&node).copied().unwrap_or(untested);
        self.weight(node).with_nearby_gpus(near)
    }

    /// Whether nodes of like hardware weigh the same.
    pub fn weighs_by_hardware(&self) -> bool {
        self.nearby_gpus.is_empty()
            && match self.weights {
                Weights::Starting(candidates) => candidates.weighs_by_hardware(),
                Weights::PlanningNow => {
                    self.query.completing.is_empty() && self.query.power.is_empty()
                }
                Weights::PlanningAhead => {
                    self.unfit_completing.is_empty() && self.query.power.is_empty()
                }
            }
    }

    /// Whether a trial depends on nothing of this search but the job's kind and range. It may still
    /// leave ranks of GPUs in it.
    pub fn sees_only_request(&self) -> bool {
        // Every field is named, so that a new one has to be weighed.
        let Self {
            request,
            range: _,
            // `weighs_by_hardware` sees to these.
            weights: _,
            nearby_gpus: _,
            unfit_completing: _,
            // What a trial is about, and what is remembered.
            query: _,
            occupancy: _,
            breaks: _,
            findings: _,
            // Set from a trial's answer, not by the trial.
            first_fit: _,
            preemptible: _,
            sorted_rows: _,
            holds_job: _,
            counted_cpus: _,
            batched: _,
        } = self;
        let job_request = request.job_request;
        self.weighs_by_hardware()
            && request.reserved.is_empty()
            && !job_request.depends_on_time()
            && request.required == job_request.required_nodes
    }

    pub fn note_batches(&mut self, from: Instant, to: Instant) {
        let earlier = self.batched.take().unwrap_or(from..=to);
        self.batched = Some(from.min(*earlier.start())..=to.max(*earlier.end()));
    }

    pub fn reweigh(&mut self, weights: Weights<'a>) {
        self.weights = weights;
        self.nearby_gpus.clear();
    }

    /// Every part of a job that holds resources.
    pub fn parts(&self, job: JobId) -> impl Iterator<Item = JobId> + use<'a> {
        let occupancy = self.occupancy;
        let parts = self.query.jobs[job].parts();
        parts.filter(|part| occupancy.running_job(*part).is_some())
    }

    /// How many of `nodes` the job's parts have, counting a node once for each part.
    pub fn overlap(&self, job: JobId, nodes: &NodeSet) -> usize {
        let running_jobs = self
            .parts(job)
            .filter_map(|part| self.occupancy.running_job(part));
        running_jobs
            .map(|running_job| running_job.allocation.nodes.overlap_len(nodes))
            .sum()
    }

    /// Names the jobs that must leave the nodes found.
    pub fn foreseen(&self, view: &OccupancyView, found: &Earliest) -> Note {
        let in_the_way = |job: &JobId| {
            self.occupancy
                .running_job(*job)
                .is_some_and(|running_job| running_job.allocation.nodes.overlaps(&found.nodes))
        };
        let after = view.gone().iter().copied().filter(in_the_way).collect();
        Note::Placement(PlacementNote::Foreseen {
            start: found.start,
            after,
        })
    }

    pub fn assume_preempted(&self, view: &mut OccupancyView, victim: Preemptible) {
        self.parts(victim.job)
            .for_each(|part| view.assume(part, victim.fate()));
    }
}

/// Which victims a test may count on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AllowedPreemption {
    None,
    /// Another alternative of the constraint may yet fit, so no job is ended for this one.
    SuspensionOnly,
    Any,
}

/// Runs `test` with a trace of its own, whose notes are kept only if `keep` says so.
pub fn aside<T>(
    trace: &mut Trace,
    keep: impl FnOnce(&T) -> bool,
    test: impl FnOnce(&mut Trace) -> T,
) -> T {
    if !trace.is_on() {
        return test(trace);
    }
    let mut own = Trace::on();
    let outcome = test(&mut own);
    if keep(&outcome) {
        own.into_notes()
            .into_iter()
            .for_each(|note| trace.note(|| note));
    }
    outcome
}
