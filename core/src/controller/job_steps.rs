//! Holds a script's `srun` lines against its job's allocation. Steps change nothing outside their job.
//!
//! One in the background counts as running until the next `wait`.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::submit::draft::resolve_gres;
use crate::model::allocation::NodeShare;
use crate::model::arrange::Arrange;
use crate::model::command::{GresOptions, JobStep};
use crate::model::config::{Config, Megabytes, MemoryRequest};
use crate::model::gres::GresRequest;
use crate::model::job::Job;
use crate::model::obstacle::step::{StepObstacle, StepResource};
use crate::select::gres::{GresReader, JobCounts};

#[derive(Clone, Debug, PartialEq)]
pub enum StepOutcome {
    Runs,
    /// After so many rounds of its loop have started.
    Blocked {
        started: u32,
        obstacle: StepObstacle,
    },
    Unknown,
}

/// What a step asks for, with what it takes over from its job.
struct StepRequest {
    nodes: u32,
    /// `None` for as many as fit.
    tasks: Option<u32>,
    cpus_per_task: u32,
    overcommit: bool,
    is_whole: bool,
    overlap: bool,
    /// Under `CR_Pack_Nodes` its tasks fill one node after another, and otherwise go round.
    packs: bool,
    memory: Option<MemoryRequest>,
    gres: Vec<GresRequest>,
}

/// What a step holds on one node.
#[derive(Clone)]
struct StepShare {
    step: usize,
    cpus: u32,
    memory: Megabytes,
    /// By the name of the GRES.
    gres: Vec<(Rc<str>, u64)>,
}

/// The job's part of a node.
#[derive(Clone)]
struct StepNode<'a> {
    share: &'a NodeShare,
    /// CPUs are handed out in lots of so many.
    threads: u32,
    steps: Vec<StepShare>,
}

impl StepRequest {
    /// `None` where it asks for something that is not modelled.
    fn new(config: &Config, job: &Job, step: &JobStep, job_nodes: u32) -> Option<Self> {
        let (own, request) = (&step.options, &job.request);
        let tasks_per_node = own.tasks_per_node.or(request.tasks_per_node);
        let is_recounted =
            tasks_per_node.is_some() && own.min_nodes.or(own.tasks_per_node).is_some();
        let of_job = request
            .tasks
            .filter(|_| !is_recounted && (request.tasks_stated || tasks_per_node.is_some()));
        let tasks = own.tasks.or(of_job);
        let most = own.max_nodes.unwrap_or(job_nodes).min(job_nodes);
        let nodes = own
            .min_nodes
            .unwrap_or(0)
            .max(most)
            .min(tasks.unwrap_or(u32::MAX))
            .max(1);
        let cpus_per_task = own.cpus_per_task.or(request
            .cpus_per_task_stated
            .then_some(request.cpus_per_task));
        let tasks = tasks.or(tasks_per_node.map(|each| each.saturating_mul(nodes)));
        let gres = match own.gres == GresOptions::default() {
            true => request.gres.clone(),
            false => {
                let mut counts = JobCounts {
                    tasks,
                    ..JobCounts::default()
                };
                resolve_gres(config, own, &mut counts, GresReader::Client).ok()?
            }
        };
        let is_plain = |gres: &GresRequest| {
            gres.per_socket == 0
                && gres.cpus_each == 0
                && gres.memory_each == 0
                && gres.tasks_each == 0
        };
        let memory = own.memory.or(request.memory).filter(|memory| {
            config.select.parameters.memory
                && !matches!(memory, MemoryRequest::PerNode(0) | MemoryRequest::PerCpu(0))
        });
        (gres.iter().all(is_plain) && job.het.is_none() && !step.is_unread).then_some(Self {
            nodes,
            tasks: tasks.or(cpus_per_task.is_none().then_some(nodes)),
            cpus_per_task: cpus_per_task.unwrap_or(1),
            overcommit: own.overcommit || request.overcommit,
            is_whole: !step.exact && cpus_per_task.is_none(),
            overlap: step.overlap,
            packs: config.select.parameters.pack_nodes,
            memory,
            gres,
        })
    }
}

impl<'a> StepNode<'a> {
    fn new(share: &'a NodeShare, threads: u32) -> Self {
        let is_by_core = share.cpus == share.cores.count_ones(..) as u32 * threads;
        Self {
            share,
            threads: if is_by_core { threads } else { 1 },
            steps: Vec::new(),
        }
    }

    fn free_cpus(&self) -> u32 {
        let held = self.steps.iter().map(|step| step.cpus);
        self.share.cpus.saturating_sub(held.sum())
    }

    fn free_memory(&self) -> Megabytes {
        let held = self.steps.iter().map(|step| step.memory);
        self.share.memory.saturating_sub(held.sum())
    }

    fn free_gres(&self, wanted: &GresRequest) -> u64 {
        let own = self.share.gres.iter().filter(|gres| {
            gres.kind.name == wanted.kind.name && wanted.kind.accepts(gres.kind.model.as_deref())
        });
        // One that is not consumed is there for any step.
        let total = own.map(|gres| {
            if gres.count == 0 {
                u32::MAX.into()
            } else {
                gres.count
            }
        });
        let held = self.steps.iter().flat_map(|step| &step.gres);
        let held = held
            .filter(|(name, _)| *name == wanted.kind.name)
            .map(|(_, count)| count);
        total.sum::<u64>().saturating_sub(held.sum())
    }

    /// How many CPUs the step can use here, and what sets that bound.
    fn room(&self, request: &StepRequest) -> (u32, StepResource) {
        let mut room = match request.is_whole && self.free_cpus() < self.share.cpus {
            true => (0, StepResource::WholeNodes),
            false => (self.free_cpus(), StepResource::Cpus),
        };
        let mut bound = |cpus: u64, resource| {
            if cpus < room.0.into() {
                room = (cpus as u32, resource);
            }
        };
        match request.memory {
            Some(MemoryRequest::PerCpu(size)) => {
                bound(self.free_memory() / size, StepResource::Memory)
            }
            Some(MemoryRequest::PerNode(size)) if size > self.free_memory() => {
                bound(0, StepResource::Memory)
            }
            _ => {}
        }
        for gres in &request.gres {
            let free = self.free_gres(gres);
            if free < gres.least_on_node() {
                bound(0, StepResource::Gres);
            } else if let Some(tasks) = free.checked_div(gres.per_task) {
                bound(
                    tasks.saturating_mul(request.cpus_per_task.into()),
                    StepResource::Gres,
                );
            }
        }
        room
    }
}

/// One for each step. Empty for a job that has never had nodes.
pub fn play(config: &Config, job: &Job, steps: &[JobStep]) -> Vec<StepOutcome> {
    let Some(allocation) = job.allocation() else {
        return Vec::new();
    };
    let node = |(id, share)| StepNode::new(share, config.node(id).shape.threads_per_core);
    let idle: Vec<StepNode> = allocation.shares.by_node().map(node).collect();
    let mut nodes = idle.clone();
    let outcome = |(index, step): (usize, &JobStep)| {
        if step.follows_wait {
            nodes.clone_from(&idle);
        }
        let Some(request) = StepRequest::new(config, job, step, idle.len() as u32) else {
            return StepOutcome::Unknown;
        };
        for started in 0..step.times {
            let view = if request.overlap { &idle } else { &nodes };
            let tasks =
                match check(&request, job, &idle).and_then(|tasks| place(&request, tasks, view)) {
                    Ok(tasks) => tasks,
                    Err(obstacle) => return StepOutcome::Blocked { started, obstacle },
                };
            if step.in_background && !request.overlap {
                hold(&request, index, &tasks, &mut nodes);
            }
        }
        StepOutcome::Runs
    };
    steps.iter().enumerate().map(outcome).collect()
}

/// The sum of the largest amounts on as many nodes as the step has.
fn most(request: &StepRequest, nodes: &[StepNode], amount: impl Fn(&StepNode) -> u64) -> u64 {
    let mut amounts: Vec<u64> = nodes.iter().map(amount).collect();
    amounts.arrange_by_key(|amount| Reverse(*amount));
    amounts.iter().take(request.nodes as usize).sum()
}

/// What stops the step even with the job to itself. Gives its count of tasks.
fn check(request: &StepRequest, job: &Job, idle: &[StepNode]) -> Result<u32, StepObstacle> {
    let (nodes, total) = (request.nodes, idle.len() as u32);
    if nodes > total {
        return Err(StepObstacle::Nodes {
            asked: nodes,
            total,
        });
    }
    if let (Some(MemoryRequest::PerNode(asked)), Some(MemoryRequest::PerNode(total @ 1..))) =
        (request.memory, job.request.memory)
        && asked > total
    {
        return Err(StepObstacle::Memory { asked, total });
    }
    let cpus_per_task = request.cpus_per_task;
    let fitting = || {
        most(request, idle, |node| {
            (node.share.cpus / cpus_per_task).into()
        }) as u32
    };
    let tasks = request.tasks.unwrap_or_else(|| fitting().max(nodes));
    for gres in &request.gres {
        let having = idle
            .iter()
            .filter(|node| node.free_gres(gres) >= gres.least_on_node());
        let in_all = gres.per_job.max(gres.per_task.saturating_mul(tasks.into()));
        let (asked, total) = match (having.count() as u32) < nodes {
            true => (
                gres.least_on_node(),
                idle.iter()
                    .map(|node| node.free_gres(gres))
                    .min()
                    .unwrap_or(0),
            ),
            false => (in_all, most(request, idle, |node| node.free_gres(gres))),
        };
        if asked > total {
            let kind = gres.kind.clone();
            return Err(StepObstacle::Gres { kind, asked, total });
        }
    }
    let for_memory = |node: &StepNode| u64::from(node.room(request).0);
    let lacks_memory = idle
        .iter()
        .filter(|node| for_memory(node) < cpus_per_task.min(node.share.cpus).into());
    let never = || {
        let total = idle.iter().map(|node| node.share.memory).min().unwrap_or(0);
        let asked = match request.memory {
            Some(MemoryRequest::PerCpu(size)) => {
                size.saturating_mul(u64::from(tasks.div_ceil(nodes)) * u64::from(cpus_per_task))
            }
            Some(MemoryRequest::PerNode(size)) => size,
            None => 0,
        };
        Err(StepObstacle::MemoryNeverFree { asked, total })
    };
    let usable = total - lacks_memory.count() as u32;
    // Slurm gives up at the first such node only if the step needs them all.
    if usable < nodes && nodes == total {
        return never();
    }
    let cpus = if request.overcommit {
        nodes.into()
    } else {
        u64::from(tasks) * u64::from(cpus_per_task)
    };
    let total = most(request, idle, |node| node.share.cpus.into());
    if cpus > total {
        return Err(StepObstacle::Cpus {
            tasks,
            cpus_per_task,
            nodes,
            total: total as u32,
        });
    }
    if usable < nodes || cpus > most(request, idle, for_memory) {
        return never();
    }
    Ok(tasks)
}

/// The index of each node that the step gets, with its tasks there.
fn place(
    request: &StepRequest,
    tasks: u32,
    nodes: &[StepNode],
) -> Result<Vec<(usize, u32)>, StepObstacle> {
    let each = if request.overcommit {
        1
    } else {
        request.cpus_per_task
    };
    let room = |index: usize| nodes[index].room(request).0;
    let is_open = |index: &usize| {
        room(*index) >= each.min(nodes[*index].share.cpus)
            && (request.tasks.is_some() || nodes[*index].steps.is_empty())
    };
    let mut open: Vec<usize> = (0..nodes.len()).filter(is_open).collect();
    let count = request.nodes as usize;
    let cpus = if request.overcommit {
        0
    } else {
        u64::from(tasks) * u64::from(each)
    };
    let lack = |chosen: &[usize]| {
        let lacks_gres = |gres: &GresRequest| {
            chosen
                .iter()
                .map(|index| nodes[*index].free_gres(gres))
                .sum::<u64>()
                < gres.per_job
        };
        if chosen.len() < count
            || chosen
                .iter()
                .map(|index| u64::from(room(*index)))
                .sum::<u64>()
                < cpus
        {
            let busy = nodes.iter().filter(|node| !node.steps.is_empty());
            let bounds = busy.map(|node| node.room(request));
            Some(
                bounds
                    .min_by_key(|(cpus, _)| *cpus)
                    .map_or(StepResource::Cpus, |(_, resource)| resource),
            )
        } else {
            request
                .gres
                .iter()
                .any(lacks_gres)
                .then_some(StepResource::Gres)
        }
    };
    // Nodes without a step come first, and failing that those with the most room.
    open.arrange_by_key(|index| !nodes[*index].steps.is_empty());
    if lack(&open[..count.min(open.len())]).is_some() {
        open.arrange_by_key(|index| Reverse(room(*index)));
    }
    open.truncate(count);
    if let Some(resource) = lack(&open) {
        let mut holders: Vec<usize> = nodes
            .iter()
            .flat_map(|node| &node.steps)
            .map(|share| share.step)
            .collect();
        holders.arrange();
        holders.dedup();
        return Err(StepObstacle::Busy { resource, holders });
    }
    open.arrange();
    let mut placed: Vec<(usize, u32)> = open.into_iter().map(|index| (index, 1)).collect();
    let mut left = tasks.saturating_sub(request.nodes);
    while left > 0 {
        let has_room = |(index, count): &&mut (usize, u32)| *count < room(*index) / each;
        let mut open = placed.iter_mut().filter(has_room).peekable();
        if open.peek().is_none() {
            break;
        }
        for (index, count) in open {
            let more = match request.packs {
                true => room(*index) / each - *count,
                false => 1,
            };
            *count += more.min(left);
            left -= more.min(left);
        }
    }
    placed[0].1 += left;
    Ok(placed)
}

fn hold(request: &StepRequest, step: usize, tasks: &[(usize, u32)], nodes: &mut [StepNode]) {
    let mut in_all: Vec<u64> = request.gres.iter().map(|gres| gres.per_job).collect();
    for ((index, count), after) in tasks.iter().zip((0..tasks.len() as u64).rev()) {
        let node = &mut nodes[*index];
        let cpus = match request.is_whole {
            true => node.share.cpus,
            false => count
                .saturating_mul(request.cpus_per_task)
                .min(node.share.cpus),
        };
        let memory = match request.memory {
            Some(MemoryRequest::PerCpu(size)) => size.saturating_mul(cpus.into()),
            Some(MemoryRequest::PerNode(size)) => size,
            None => 0,
        };
        let take = |(gres, left): (&GresRequest, &mut u64)| {
            let of_all = left.saturating_sub(after).min(node.free_gres(gres));
            *left -= of_all;
            let own = gres
                .per_node
                .max(gres.per_task.saturating_mul((*count).into()));
            (gres.kind.name.clone(), own.max(of_all))
        };
        let gres = request.gres.iter().zip(&mut in_all).map(take).collect();
        node.steps.push(StepShare {
            step,
            cpus: cpus.next_multiple_of(node.threads),
            memory: memory.min(node.share.memory),
            gres,
        });
    }
}
