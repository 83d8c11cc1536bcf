//! The CPUs and GPUs that stand idle once the next passes have had their turn, in lots by reason.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::cause::Lack;
use super::findings::Findings;
use super::trial::FailingNodes;
use crate::controller::Controller;
use crate::controller::starts_jobs;
use crate::explain::words;
use crate::model::arrange::Arrange;
use crate::model::assumption::Fact;
use crate::model::config::{Megabytes, MemoryRequest, Partition};
use crate::model::ids::NodeId;
use crate::model::job::Job;
use crate::model::node_state::Outage;
use crate::model::sets::NodeSet;
use crate::report::{NodeView, usable_cpus};
use crate::view::{CauseKind, Certainty, IdleKind, IdleLot};

/// What a CPU is taken to need where neither the waiting jobs nor a default says.
const LEAST_PER_CPU: Megabytes = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Unit {
    Cpus,
    Gpus,
}

/// What the waiting jobs that ask for one unit make of the nodes.
#[derive(Default)]
struct Demand {
    /// The nodes of their partitions.
    wanted: NodeSet,
    /// Each set with the jobs that it could take a part of, or that one reason keeps off.
    verdicts: Vec<NodeVerdict>,
    /// The nodes for which jobs of unknown size wait, and those jobs.
    unshown: Vec<(NodeSet, usize)>,
    unshown_nodes: NodeSet,
}

struct NodeVerdict {
    nodes: NodeSet,
    kind: IdleKind,
    /// Nothing else keeps the jobs off.
    is_sole: bool,
    jobs: Vec<usize>,
}

#[derive(Default)]
struct Lot {
    count: u64,
    nodes: NodeSet,
}

/// A lot's reason, with the memory per CPU that was reckoned with if the jobs don't show it.
type LotReason = (IdleKind, Option<Megabytes>);

pub fn gather(findings: &Findings) -> Vec<IdleLot> {
    let mut all = Vec::new();
    for unit in [Unit::Cpus, Unit::Gpus] {
        let demand = Demand::new(findings, unit);
        let mut lots = BTreeMap::<LotReason, Lot>::new();
        for node in findings.asked.config.all_nodes().iter() {
            for (reason, count) in demand.idle_on(findings, node, unit) {
                let lot = lots.entry(reason).or_default();
                lot.count += count;
                lot.nodes.insert(node);
            }
        }
        all.extend(
            lots.into_iter()
                .map(|(reason, lot)| demand.tell(findings, unit, reason, &lot)),
        );
    }
    all.arrange_by_key(|lot| (!lot.stranded, Reverse(lot.count)));
    all
}

impl Demand {
    fn new(findings: &Findings, unit: Unit) -> Self {
        let asks = |job: &Job| {
            let mut kinds = job.request.gres.iter().map(|gres| &gres.kind);
            unit == Unit::Cpus || kinds.any(|kind| kind.is_gpu() || kind.is_share())
        };
        let record = |place: usize| &findings.asked.jobs[findings.jobs[place].0.id];
        let mut demand = Self::default();
        for (place, (job, verdict)) in findings.jobs.iter().enumerate() {
            let is_guessed = [Fact::JobSize, Fact::JobMemory]
                .into_iter()
                .any(|fact| findings.scenario.assumes_of_job(fact, record(place)));
            if !is_guessed && (!asks(record(place)) || job.trials.is_empty()) {
                continue;
            }
            let nodes = findings.wanted_nodes(job);
            demand.wanted |= &nodes;
            if !verdict.is_replayed {
                demand.unshown_nodes |= &nodes;
                let kind = verdict.cause.kind();
                let contends =
                    matches!(kind, CauseKind::Nodes | CauseKind::Queue | CauseKind::Other);
                demand.unshown.extend(contends.then_some((nodes, place)));
            }
        }
        for (trial, jobs) in findings.by_trial() {
            if trial.is_closed || !asks(record(jobs[0])) {
                continue;
            }
            let failing = trial.nodes.failing.iter();
            let verdicts = failing.map(|some| (&some.nodes, kind(some), some.lacks.len() == 1));
            for (nodes, kind, is_sole) in
                verdicts.chain([(&trial.nodes.passing, IdleKind::Queue, true)])
            {
                let (nodes, jobs) = (nodes.clone(), jobs.clone());
                demand.verdicts.push(NodeVerdict {
                    nodes,
                    kind,
                    is_sole,
                    jobs,
                });
            }
        }
        demand
    }

    fn idle_on(&self, findings: &Findings, node: NodeId, unit: Unit) -> Vec<(LotReason, u64)> {
        let (scenario, config) = (findings.scenario, &findings.asked.config);
        let is_assumed = |fact| scenario.assumes_of(fact, &config.node(node).name);
        // What the passes do with jobs of a guessed size is no fact.
        let controller = match self.unshown_nodes.contains(node) {
            true => findings.asked,
            false => findings.then,
        };
        let view = NodeView::new(controller, node);
        let count = idle(controller, &view, unit);
        let outage = view.state.outage();
        if count == 0
            || outage == Some(Outage::Future)
            || is_assumed(Fact::NodeCpus)
            || is_assumed(Fact::NodeState)
        {
            return Vec::new();
        }
        let is_open = |own: &&Partition| own.nodes.contains(node) && starts_jobs(own);
        let partitions = Vec::from_iter(config.partitions.iter().filter(is_open));
        let tried = self.tried(node);
        let kind = match tried {
            _ if outage.is_some() => IdleKind::OutOfService,
            _ if partitions.is_empty() => IdleKind::NoPartition,
            Some(IdleKind::Queue) => IdleKind::Queue,
            _ if view.reservation.is_some() => IdleKind::Reserved,
            _ if self.unshown.iter().any(|(nodes, _)| nodes.contains(node)) => {
                let counts_memory =
                    config.select.parameters.memory && !is_assumed(Fact::NodeMemory);
                if unit == Unit::Gpus || !counts_memory {
                    return [((IdleKind::NotShown, None), count)].into();
                }
                return by_memory(controller, &view, &partitions, count);
            }
            Some(kind) => kind,
            None if self.wanted.contains(node) => IdleKind::HeldBack,
            None => IdleKind::NoDemand,
        };
        [((kind, None), count)].into()
    }

    /// If no job can use the node, the one thing that keeps the most of them off.
    fn tried(&self, node: NodeId) -> Option<IdleKind> {
        let mut counts = BTreeMap::<IdleKind, (usize, usize)>::new();
        for verdict in self
            .verdicts
            .iter()
            .filter(|verdict| verdict.nodes.contains(node))
        {
            if verdict.kind == IdleKind::Queue {
                return Some(IdleKind::Queue);
            }
            let (sole, all) = counts.entry(verdict.kind).or_default();
            *sole += verdict.jobs.len() * usize::from(verdict.is_sole);
            *all += verdict.jobs.len();
        }
        let most = counts
            .into_iter()
            .max_by_key(|(kind, count)| (*kind != IdleKind::Unsuitable, *count));
        most.map(|(kind, _)| kind)
    }

    fn tell(
        &self,
        findings: &Findings,
        unit: Unit,
        (kind, per_cpu): LotReason,
        lot: &Lot,
    ) -> IdleLot {
        let is_unshown = per_cpu.is_some() || kind == IdleKind::NotShown;
        let places: Vec<usize> = if is_unshown {
            let waiting = self
                .unshown
                .iter()
                .filter(|(nodes, _)| nodes.overlaps(&lot.nodes));
            waiting.map(|(_, place)| *place).collect()
        } else if kind == IdleKind::HeldBack {
            let wants = |place: &usize| {
                findings
                    .wanted_nodes(findings.jobs[*place].0)
                    .overlaps(&lot.nodes)
            };
            (0..findings.jobs.len()).filter(wants).collect()
        } else {
            let verdicts = self.verdicts.iter();
            let own = verdicts
                .filter(|verdict| verdict.kind == kind && verdict.nodes.overlaps(&lot.nodes));
            own.flat_map(|verdict| &verdict.jobs).copied().collect()
        };
        let certainty = match kind {
            IdleKind::NotShown => Certainty::Unknown,
            IdleKind::OutOfService | IdleKind::Reserved => Certainty::Known,
            IdleKind::NoPartition if findings.scenario.assumes(Fact::PartitionLimits) => {
                Certainty::Likely
            }
            IdleKind::NoPartition => Certainty::Known,
            _ if is_unshown || findings.scenario.assumes(Fact::MissingJobs) => Certainty::Likely,
            _ => findings.certainty(&places),
        };
        let noun = if unit == Unit::Cpus { "CPU" } else { "GPU" };
        let cause = format!(
            "{} on {} {} idle{}",
            words::count(lot.count, noun),
            words::count(lot.nodes.len(), "node"),
            words::agree(lot.count, "stands", "stand"),
            because(kind, unit, per_cpu),
        );
        IdleLot {
            cause,
            kind,
            certainty,
            stranded: kind <= IdleKind::Unsuitable,
            unit: format!("{noun}s"),
            count: lot.count,
            nodes: findings.hostlist(&lot.nodes),
            jobs: findings.names(places),
        }
    }
}

fn kind(failing: &FailingNodes) -> IdleKind {
    match failing.telling() {
        Lack::Service => IdleKind::OutOfService,
        _ if failing.is_lasting() => IdleKind::Unsuitable,
        Lack::Memory => IdleKind::Memory,
        Lack::Cpus => IdleKind::Cpus,
        Lack::Gres(_) => IdleKind::Gres,
        Lack::WholeNodes => IdleKind::Sharing,
        Lack::Unreserved(_) => IdleKind::Reserved,
        Lack::Suitability | Lack::Nearness | Lack::Number => IdleKind::Unsuitable,
    }
}

fn idle(controller: &Controller, view: &NodeView, unit: Unit) -> u64 {
    if unit == Unit::Cpus {
        return (usable_cpus(view.node) - view.busy_cpus).into();
    }
    let stocks = view
        .node
        .gres
        .iter()
        .filter(|stock| stock.is_gpu() && !stock.no_consume);
    let held = || {
        controller
            .occupancy
            .running_jobs_on(view.id)
            .flat_map(|(_, share)| &share.gres)
    };
    let whole: u64 = held()
        .filter(|gres| gres.kind.is_gpu())
        .map(|gres| gres.count)
        .sum();
    let shared = held()
        .filter(|gres| gres.kind.is_share())
        .flat_map(|gres| gres.devices());
    let shared = alloc::collections::BTreeSet::from_iter(shared).len() as u64;
    (stocks.map(|stock| stock.total).sum::<u64>()).saturating_sub(whole + shared)
}

/// Splits idle CPUs into those that the free memory can't feed, and the rest.
fn by_memory(
    controller: &Controller,
    view: &NodeView,
    partitions: &[&Partition],
    count: u64,
) -> Vec<(LotReason, u64)> {
    let default = |partition: &&Partition| match partition.defaults.memory.or(controller
        .config
        .select
        .defaults
        .memory)
    {
        Some(MemoryRequest::PerCpu(size @ 1..)) => size,
        _ => LEAST_PER_CPU,
    };
    let per_cpu = partitions
        .iter()
        .map(default)
        .min()
        .unwrap_or(LEAST_PER_CPU);
    let shape = &view.node.shape;
    let free = shape
        .memory
        .saturating_sub(shape.system_memory + view.busy_memory());
    let fed = count.min(free / per_cpu);
    let lots = [
        ((IdleKind::Memory, Some(per_cpu)), count - fed),
        ((IdleKind::NotShown, None), fed),
    ];
    lots.into_iter().filter(|(_, count)| *count > 0).collect()
}

fn because(kind: IdleKind, unit: Unit, per_cpu: Option<Megabytes>) -> String {
    String::from(match (kind, unit) {
        (IdleKind::Memory, _) => match per_cpu {
            Some(size) => {
                return format!(
                    " for lack of memory, at {} for each CPU",
                    words::memory(size)
                );
            }
            None => " for lack of memory",
        },
        (IdleKind::Cpus, Unit::Cpus) => ": too few are free on each node for any waiting job",
        (IdleKind::Cpus, Unit::Gpus) => " for lack of CPUs",
        (IdleKind::Gres, Unit::Cpus) => " for lack of GPUs or other GRES",
        (IdleKind::Gres, Unit::Gpus) => ": too few are free on each node for any waiting job",
        (IdleKind::Sharing, _) => ": the jobs that run and wait there can't share a node",
        (IdleKind::Unsuitable, _) => ": the waiting jobs ask for other nodes",
        (IdleKind::Reserved, _) => " for a reservation",
        (IdleKind::OutOfService, _) => ", down or drained",
        (IdleKind::Queue, _) => ": the jobs that fit there wait their turn, or need more nodes",
        (IdleKind::HeldBack, _) => ": limits, dependencies or the like hold back the waiting jobs",
        (IdleKind::NoDemand, _) => ": no waiting job asks for any there",
        (IdleKind::NoPartition, _) => ", in no partition that starts jobs",
        (IdleKind::NotShown, _) => " while jobs wait for reasons that the paste doesn't show",
    })
}
