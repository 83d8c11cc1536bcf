//! From a job's candidates to its allocation: feature counts first, then each alternative in turn.

use alloc::vec::Vec;

use super::cache::SelectCache;
use super::candidates::{Candidates, NodeGroup, has_required, note_refused};
use super::features::{self, Operand};
use super::occupancy::{Activity, Occupancy, RunningJob};
use super::query::{JobInPartition, NodeRange};
use super::search::{AllowedPreemption, Miss, Selection, Weights, aside};
use super::sharing::{NodeSharing, SharingPolicy};
use super::topology::ChoiceError;
use crate::model::allocation::Allocation;
use crate::model::config::PreemptBy;
use crate::model::ids::JobId;
use crate::model::obstacle::placement::{Clash, PlacementObstacle};
use crate::model::request::Joiner;
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Now,
    /// The test at submission. It can still fail as busy, and its allocation has only nodes.
    Ever,
}

#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub allocation: Allocation,
    /// While any of these has yet to be cancelled or requeued, the allocation is only a forecast.
    pub victims: Vec<JobId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlacementFailure {
    pub cause: Shortfall,
    /// The nodes that the job would get if nothing ran.
    pub possible: Option<NodeSet>,
    /// The CPUs of the latest test that counted them, if any did.
    pub counted_cpus: Option<u32>,
    /// Its cores could not be picked, and Slurm holds it.
    pub holds_job: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// With the topology's own complaint, where Slurm passes that on.
    Busy(Option<ChoiceError>),
    /// It needs nodes that are not up.
    Unavailable,
    /// It would not fit if nothing ran; with the last complaint of the choice of nodes.
    Never(Option<ChoiceError>),
    /// Its request contradicts itself or the hardware, whatever is reserved.
    Impossible,
    Licences,
}

/// `up` holds the nodes that are neither down, drained, nor kept from this job by the caller.
pub fn place(
    query: &JobInPartition,
    candidates: &Candidates,
    up: &NodeSet,
    test: Test,
    occupancy: &mut Occupancy,
    memo: &mut SelectCache,
    trace: &mut Trace,
) -> Result<Placement, PlacementFailure> {
    let terms = SharingPolicy::granted(query.config, query.settings(), query.request());
    Selection::run(
        query,
        occupancy,
        memo,
        terms,
        Weights::Starting(candidates),
        |search| {
            let mut placer = Placer {
                search,
                up,
                test,
                possible: None,
            };
            placer
                .place(&candidates.groups, trace)
                .map_err(|cause| PlacementFailure {
                    cause,

                    possible: placer.possible,
                    counted_cpus: placer.search.counted_cpus,
                    holds_job: placer.search.holds_job,
                })
        },
    )
}

struct Placer<'s, 'a> {
    search: &'s mut Selection<'a>,
    up: &'s NodeSet,
    test: Test,
    possible: Option<NodeSet>,
}

/// What the failed tests of one request have shown.
#[derive(Default)]
struct Findings {
    some_nodes_busy: bool,
    fits_ever: bool,
    fits_on_up_nodes: bool,
    lacks_licences: bool,
    miss_now: Option<Miss>,
    last_miss: Option<Miss>,
}

/// The nodes gathered for one alternative.
#[derive(Default)]
struct Pool {
    all: NodeSet,
    free: NodeSet,
}

impl Placer<'_, '_> {
    fn place(&mut self, groups: &[NodeGroup], trace: &mut Trace) -> Result<Placement, Shortfall> {
        let query = self.search.query;
        let mut required = self.search.ask.required.take();
        let mut counts_joined = false;
        let mut outcome = Ok(());
        for operand in features::operands(query.config, query.constraint()) {
            let Some(count) = operand.count else { continue };
            let taken = required.as_ref().filter(|_| counts_joined);
            match self.place_count(groups, &operand, count, taken, trace) {
                Ok(nodes) => *required.get_or_insert_default() |= &nodes,
                Err(cause) => {
                    outcome = Err(cause);
                    break;
                }
            }
            counts_joined |= operand.joiner == Some(Joiner::CountedAnd);
        }
        self.require(required, trace).and(outcome)?;
        self.place_on(groups.to_vec(), counts_joined, trace)
    }

    /// Finds nodes for one `feature*count`, as for a job of that many nodes.
    fn place_count(
        &mut self,
        groups: &[NodeGroup],
        operand: &Operand,
        count: u32,
        taken: Option<&NodeSet>,
        trace: &mut Trace,
    ) -> Result<NodeSet, Shortfall> {
        let narrowed = |group: &NodeGroup| {
            let mut nodes = &group.nodes & &operand.nodes;
            taken.into_iter().for_each(|taken| nodes -= taken);
            NodeGroup { nodes, ..*group }
        };
        let groups = groups
            .iter()
            .filter(|group| group.nodes.overlaps(&operand.nodes));
        let whole_job = self.search.ask.clone();
        let ask = &mut self.search.ask;
        (ask.min_nodes, ask.min_cpus) = (count, count);
        if let Some(each) = ask.request.tasks_per_node {
            ask.tasks = Some(count.saturating_mul(each));
        }
        self.search.range = NodeRange {
            max: self.search.range.max,
            ..NodeRange::exactly(count)
        };
        let placed = aside(trace, Result::is_err, |trace| {
            self.place_on(groups.map(narrowed).collect(), false, trace)
        });
        self.search.ask = whole_job;
        self.possible = None;
        if placed.is_err() {
            operand.note_too_few(count, trace);
        }
        placed.map(|placement| placement.allocation.nodes)
    }

    /// After a feature count, the job wants only as many nodes as it must have.
    fn require(&mut self, required: Option<NodeSet>, trace: &mut Trace) -> Result<(), Shortfall> {
        let Selection {
            ask, range, query, ..
        } = &mut *self.search;
        let Some(nodes) = required else {
            *range = query.nodes;
            return Ok(());
        };
        let count = nodes.len() as u32;
        range.min = query.nodes.min.max(count);
        range.wanted = range.wanted.max(range.min);
        (ask.min_cpus, ask.min_nodes) = (ask.min_cpus.max(count), range.min);
        ask.required = Some(nodes);
        if range.wanted > range.max {
            let (required, most) = (range.wanted, range.max);
            trace.note(|| {
                Note::Blocked(PlacementObstacle::TooManyRequired { required, most }.into())
            });
            return Err(Shortfall::Impossible);
        }
        Ok(())
    }

    /// With `counts_met`, every group serves every alternative.
    fn place_on(
        &mut self,
        mut groups: Vec<NodeGroup>,
        counts_met: bool,
        trace: &mut Trace,
    ) -> Result<Placement, Shortfall> {
        let offered = groups
            .iter()
            .fold(0, |bits, group| bits | group.alternatives);
        if offered == 0 {
            return Err(Shortfall::Impossible);
        }
        let required = self.search.ask.required.clone();
        if !has_required(required.as_ref(), self.up, trace) {
            return Err(Shortfall::Unavailable);
        }
        self.search.reweigh(self.search.weights);
        let mut findings = Findings::default();
        // Slurm looks for required nodes in this alternative and in those that it just passed over.
        let mut passed_over = NodeSet::default();
        for bit in offered.trailing_zeros()..=offered.ilog2() {
            let matches = |group: &NodeGroup| group.alternatives >> bit & 1 == 1;
            if let Some(required) = &required {
                let matching = groups.iter().filter(|group| matches(group));
                if matching.map(|group| passed_over |= &group.nodes).count() == 0
                    || !required.is_subset(&passed_over)
                {
                    continue;
                }
                passed_over.clear();
            }
            let more_to_come =
                bit < offered.ilog2() && self.search.query.config.rules.preempt_after_all_features;
            let preemption = if more_to_come {
                AllowedPreemption::SuspensionOnly
            } else {
                AllowedPreemption::Any
            };
            let serves = |group: &NodeGroup| counts_met || matches(group);
            if let Some(placement) =
                self.try_alternative(&mut groups, serves, preemption, &mut findings, trace)
            {
                return Ok(placement);
            }
        }
        if let Some(required) = required.filter(|_| findings.miss_now.is_none()) {
            trace.note(|| {
                Note::Blocked(PlacementObstacle::RequiredNodes { nodes: required }.into())
            });
        }
        Err(self.shortfall(&findings))
    }

    /// Narrows the groups for good, so a later alternative never sees their busy nodes.
    fn try_alternative(
        &mut self,
        groups: &mut [NodeGroup],
        serves: impl Fn(&NodeGroup) -> bool,
        preemption: AllowedPreemption,
        findings: &mut Findings,
        trace: &mut Trace,
    ) -> Option<Placement> {
        let query = self.search.query;
        let mut pool = Pool {
            free: self.search.ask.required.clone().unwrap_or_default(),
            ..Pool::default()
        };
        let last = groups.iter().any(&serves).then(|| groups.len() - 1)?;
        let needed = self.search.range.min.max(self.search.range.wanted) as usize;
        let mut open = self.up - self.search.occupancy.closed();
        self.search.occupancy.keep_usable_by(
            query.config,
            query.job,
            query.partition,
            &mut open,
            trace,
        );
        for (place, group) in groups.iter_mut().enumerate() {
            let serving = serves(group);
            if serving {
                pool.all |= &group.nodes;
                group.nodes &= self.up;
                findings.some_nodes_busy |= self.drop_busy(&mut group.nodes, &open, trace);
                pool.free |= &group.nodes;
            }
            let mut nodes = &pool.free & &open;
            let tested = if place == last {
                self.add_preemptible(&mut nodes, &pool.all);
                self.test(&nodes, preemption, trace)
            } else if serving && query.config.select.linear && nodes.len() >= needed {
                aside(trace, Result::is_ok, |trace| {
                    self.test(&nodes, AllowedPreemption::None, trace)
                })
            } else {
                continue;
            };
            match tested {
                Ok(placement) => return Some(placement),
                Err(miss) => (findings.miss_now, findings.last_miss) = (Some(miss), Some(miss)),
            }
        }
        findings.lacks_licences |= findings.miss_now == Some(Miss::Licences);
        self.test_possibility(&pool, findings, trace);
        None
    }

    /// Returns whether it dropped any. Where jobs can be preempted, a node in use may still do.
    fn drop_busy(&self, nodes: &mut NodeSet, open: &NodeSet, trace: &mut Trace) -> bool {
        let Selection {
            query,
            occupancy,
            ask,
            ..
        } = &*self.search;
        let count = nodes.len();
        let needs_idle = ask.terms.company == NodeSharing::Refused;
        let preempts = query.config.preemption.by != PreemptBy::Nothing;
        if trace.is_on() {
            let runs = |tenant: &RunningJob| tenant.activity == Activity::Running;
            for node in (&*nodes - occupancy.idle()).iter() {
                if occupancy.closed().contains(node) {
                    let refuses = |tenant: &RunningJob| {
                        runs(tenant) && tenant.terms.company == NodeSharing::Refused
                    };
                    trace.note(|| occupancy.refusal(node, Clash::TheirsIsWhole, refuses));
                } else if needs_idle && !preempts {
                    trace.note(|| occupancy.refusal(node, Clash::MineIsWhole, runs));
                }
            }
        }
        note_refused(
            trace,
            || &*nodes & query.completing,
            || PlacementObstacle::Completing,
        );
        if !preempts {
            *nodes &= if needs_idle { occupancy.idle() } else { open };
        }
        *nodes -= query.completing;
        nodes.len() != count
    }

    /// A job that refuses company is no bar if it can be preempted.
    fn add_preemptible(&self, nodes: &mut NodeSet, all: &NodeSet) {
        let search = &*self.search;
        if search.preemptible.is_empty() {
            return;
        }
        let parts = search
            .preemptible
            .iter()
            .flat_map(|victim| search.parts(victim.job));
        for tenant in parts.filter_map(|part| search.occupancy.tenant(part)) {
            if tenant.activity == Activity::Running && tenant.terms.company == NodeSharing::Refused
            {
                *nodes |= &tenant.allocation.nodes;
            }
        }
        *nodes &= self.up;
        *nodes &= all;
    }

    fn test(
        &mut self,
        nodes: &NodeSet,
        preemption: AllowedPreemption,
        trace: &mut Trace,
    ) -> Result<Placement, Miss> {
        match self.test {
            Test::Now => self.search.now(nodes, preemption, trace),
            Test::Ever => self.search.ever(nodes, trace).map(|nodes| Placement {
                allocation: Allocation {
                    nodes,
                    ..Allocation::default()
                },
                victims: Vec::new(),
            }),
        }
    }

    /// Would the job fit if nothing ran: on the nodes that are up, or else on all?
    fn test_possibility(&mut self, pool: &Pool, findings: &mut Findings, trace: &mut Trace) {
        let min = self.search.range.min as usize;
        let required = self.search.ask.required.as_ref();
        if findings.fits_on_up_nodes || required.is_some_and(|nodes| !nodes.is_subset(&pool.all)) {
            return;
        }
        if pool.all.len() < min {
            let (asked, fitting) = (min as u32, pool.all.len() as u32);
            trace.note(|| Note::Blocked(PlacementObstacle::TooFewNodes { asked, fitting }.into()));
            return;
        }
        let mut tested = None;
        if pool.free.len() >= min {
            let outcome = self.search.ever(&(&pool.all & self.up), &mut Trace::off());
            findings.fits_on_up_nodes = outcome.is_ok();
            tested = Some(outcome);
        }
        if !findings.fits_ever && !findings.fits_on_up_nodes {
            tested = Some(aside(trace, Result::is_err, |trace| {
                self.search.ever(&pool.all, trace)
            }));
        }
        match tested {
            Some(Ok(nodes)) => (findings.fits_ever, self.possible) = (true, Some(nodes)),
            Some(Err(miss)) => findings.last_miss = Some(miss),
            None => {}
        }
    }

    fn shortfall(&self, findings: &Findings) -> Shortfall {
        let complaint = |miss| match miss {
            Some(Miss::Choice(failure)) => Some(failure),
            _ => None,
        };
        if findings.lacks_licences {
            Shortfall::Licences
        } else if !findings.fits_ever {
            Shortfall::Never(complaint(findings.last_miss))
        } else if !findings.fits_on_up_nodes && !findings.some_nodes_busy {
            Shortfall::Unavailable
        } else {
            Shortfall::Busy(
                complaint(findings.miss_now).filter(|_| !self.waits_for_required_nodes()),
            )
        }
    }

    /// Then Slurm says only that nodes are busy, whatever the topology said.
    fn waits_for_required_nodes(&self) -> bool {
        let Selection {
            query,
            occupancy,
            ask,
            ..
        } = &*self.search;
        let preempts = query.config.preemption.by != PreemptBy::Nothing;
        let needs_idle = ask.terms.company == NodeSharing::Refused;
        ask.required.as_ref().is_some_and(|required| {
            required.overlaps(query.completing)
                || !(preempts || needs_idle && required.is_subset(occupancy.idle()))
        })
    }
}
