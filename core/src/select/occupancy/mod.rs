//! What is in use: each job's cores, memory and devices, node by node.

mod rows;
mod view;

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;

use rows::Stack;
pub use view::{JobRemoval, OccupancyView, Presence};

use super::gres::NodeGres;
use super::sharing::{NodeSharing, SharingPolicy};
use crate::model::allocation::{Allocation, NodeShare};
use crate::model::config::{Config, Node};
use crate::model::ids::{JobId, NodeId, PartitionId, UserId};
use crate::model::job::{Job, JobTable};
use crate::model::obstacle::placement::{Clash, PlacementObstacle};
use crate::model::sets::{CoreSet, NodeSet};
use crate::model::trace::{Note, Trace};

/// A running job's place in the list of them.
pub type Slot = usize;

#[derive(Clone, Debug, Default)]
pub struct Occupancy {
    nodes: Vec<Rc<NodeUse>>,
    /// Shared by the nodes that hold nothing.
    unused: Option<Rc<NodeUse>>,
    /// Slots that are not in `slots` are vacant, and hold the job that left.
    running_jobs: Vec<RunningJob>,
    slots: BTreeMap<JobId, Slot>,
    vacant: Vec<Slot>,
    /// One for each partition.
    stacks: Vec<Stack>,
    idle: NodeSet,
    /// A running job there refuses company.
    closed: NodeSet,
    /// A job there keeps other users off.
    private: NodeSet,
    /// Its jobs are charged for all its CPUs.
    full: NodeSet,
    /// The nodes whose use has changed since `take_changed`.
    changed: NodeSet,
}

#[derive(Clone, Debug, Default)]
struct NodeUse {
    holdings: Vec<NodeHolding>,
    gres: NodeGres,
    cpus: u32,
}

/// A job's part of one node.
#[derive(Clone, Debug)]
pub struct NodeHolding {
    pub slot: Slot,
    /// The cores that no other job of its row may have.
    pub cores: CoreSet,
    /// It may name an earlier node that has the same.
    pub share: NodeShare,
}

/// A job that holds resources.
#[derive(Clone, Debug)]
pub struct RunningJob {
    pub job: JobId,
    pub user: UserId,
    pub partition: PartitionId,
    pub sharing: SharingPolicy,
    pub allocation: Rc<Allocation>,
    pub activity: Activity,
    /// The row of its partition in which its cores are recorded, if any had room.
    pub row: Option<u32>,
    /// The CPUs that it asked for, by which rows are repacked.
    size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Running,
    /// By the gang scheduler. It keeps its cores.
    Suspended,
    /// By `scontrol suspend`. It gives its cores up.
    Paused,
}

impl Occupancy {
    pub fn new(config: &Config) -> Self {
        let unused = Rc::<NodeUse>::default();
        Self {
            nodes: vec![unused.clone(); config.nodes.len()],
            unused: Some(unused),
            idle: config.all_nodes(),
            changed: config.all_nodes(),
            ..Self::default()
        }
    }

    /// The job starts, in the partition that it names.
    pub fn add(&mut self, config: &Config, job: &Job, allocation: Rc<Allocation>) {
        let (request, partition) = (&job.request, job.partition);
        let per_node = request
            .min_cpus_per_node
            .max(request.tasks_per_node.unwrap_or(1));
        let on_nodes = per_node.saturating_mul(allocation.shares.len() as u32);
        let running_job = RunningJob {
            job: job.id,
            user: job.user,
            partition,
            sharing: SharingPolicy::granted(config, config.partition(partition), request),
            allocation,
            activity: Activity::Running,
            row: None,
            size: request.min_cpus.max(on_nodes),
        };
        self.admit(config, running_job);
    }

    pub fn has_private_node(&self) -> bool {
        !self.private.is_empty()
    }

    /// Does nothing for a job that holds nothing.
    pub fn remove(&mut self, config: &Config, job: JobId) {
        let Some(slot) = self.slots.remove(&job) else {
            return;
        };
        self.leave_row(slot);
        self.vacant.push(slot);
        let allocation = self.running_jobs[slot].allocation.clone();
        self.change_uses(config, &allocation, |node, hardware, share| {
            node.holdings.retain(|holding| holding.slot != slot);
            node.gres.remove(&hardware.gres, &share.gres);
            node.cpus -= share.cpus;
        });
        self.classify(&allocation);
        self.repack(config, self.running_jobs[slot].partition);
    }

    /// `scontrol suspend` frees the job's cores, and the gang scheduler doesn't.
    pub fn suspend(&mut self, job: JobId, frees_cores: bool) {
        let Some(&slot) = self.slots.get(&job) else {
            return;
        };
        if frees_cores {
            self.leave_row(slot);
        }
        self.set_activity(
            slot,
            if frees_cores {
                Activity::Paused
            } else {
                Activity::Suspended
            },
        );
    }

    pub fn resume(&mut self, config: &Config, job: JobId) {
        let Some(&slot) = self.slots.get(&job) else {
            return;
        };
        if self.running_jobs[slot].activity == Activity::Paused {
            self.join_row(config, slot);
        }
        self.set_activity(slot, Activity::Running);
    }

    /// Counts everything afresh, as a restart, a reconfigure or a partition update does.
    pub fn rebuild(&mut self, config: &Config, jobs: &JobTable) {
        let before = core::mem::replace(self, Self::new(config));
        for running_job in jobs.started().filter_map(|job| before.running_job(job.id)) {
            self.admit(
                config,
                RunningJob {
                    row: None,
                    ..running_job.clone()
                },
            );
            if config.rules.rebuild_charges_no_consume && !config.select.linear {
                for (id, share) in running_job.allocation.shares.by_node() {
                    let node = Rc::make_mut(&mut self.nodes[id.index()]);
                    node.gres
                        .charge_no_consume(&config.node(id).gres, &share.gres);
                }
            }
        }
    }

    /// The nodes on which no job runs. A suspended job leaves its nodes idle.
    pub fn idle(&self) -> &NodeSet {
        &self.idle
    }

    /// The nodes that have no CPU left.
    pub fn full(&self) -> &NodeSet {
        &self.full
    }

    pub(super) fn slot(&self, job: JobId) -> Option<Slot> {
        self.slots.get(&job).copied()
    }

    pub(super) fn in_slot(&self, slot: Slot) -> &RunningJob {
        &self.running_jobs[slot]
    }

    /// Of a job that is known to hold something.
    pub(super) fn has_in_slot(&self, job: JobId, slot: Slot) -> bool {
        (self.running_jobs.get(slot)).is_some_and(|running_job| running_job.job == job)
    }

    pub fn running_job(&self, job: JobId) -> Option<&RunningJob> {
        self.slots.get(&job).map(|slot| &self.running_jobs[*slot])
    }

    /// The running and suspended jobs on a node, oldest first, each with what it has there.
    pub fn running_jobs_on(&self, node: NodeId) -> impl Iterator<Item = (&RunningJob, &NodeShare)> {
        let holdings = self.nodes[node.index()].holdings.iter();
        holdings.map(|holding| (&self.running_jobs[holding.slot], &holding.share))
    }

    /// Drops the nodes that `--exclusive=user` or `ExclusiveUser` keeps from this job.
    pub fn keep_usable_by(
        &self,
        config: &Config,
        job: &Job,
        partition: PartitionId,
        nodes: &mut NodeSet,
        trace: &mut Trace,
    ) {
        let mine_is_private =
            SharingPolicy::asked(config.partition(partition), &job.request).private;
        if !mine_is_private && !self.private.overlaps(nodes) {
            return;
        }
        let clash = if mine_is_private {
            Clash::MineIsPrivate
        } else {
            Clash::TheirsIsPrivate
        };
        let in_the_way = |running_job: &RunningJob| {
            running_job.user != job.user && (mine_is_private || running_job.sharing.private)
        };
        nodes.retain(|node| {
            let usable = !self
                .running_jobs_on(node)
                .any(|(running_job, _)| in_the_way(running_job));
            if !usable {
                trace.note(|| self.refusal(node, clash, in_the_way));
            }
            usable
        });
    }

    pub(super) fn take_changed(&mut self) -> NodeSet {
        core::mem::take(&mut self.changed)
    }

    /// Whether the same jobs hold the same of both nodes.
    pub(super) fn are_used_alike(&self, one: NodeId, other: NodeId) -> bool {
        let (first, second) = (&self.nodes[one.index()], &self.nodes[other.index()]);
        let same =
            |((a, mine), (b, theirs)): ((&RunningJob, &NodeShare), (&RunningJob, &NodeShare))| {
                (a.job, &mine.cores, mine.memory, &mine.gres)
                    == (b.job, &theirs.cores, theirs.memory, &theirs.gres)
            };
        Rc::ptr_eq(first, second)
            || first.holdings.len() == second.holdings.len()
                && first.gres == second.gres
                && self
                    .running_jobs_on(one)
                    .zip(self.running_jobs_on(other))
                    .all(same)
    }

    pub(super) fn gres_in_use(&self, node: NodeId) -> &NodeGres {
        &self.nodes[node.index()].gres
    }

    pub(super) fn closed(&self) -> &NodeSet {
        &self.closed
    }

    /// Says that those of the node's jobs which pass `in_the_way` keep a job off it.
    pub(super) fn refusal(
        &self,
        node: NodeId,
        clash: Clash,
        in_the_way: impl Fn(&RunningJob) -> bool,
    ) -> Note {
        let running_jobs = self
            .running_jobs_on(node)
            .map(|(running_job, _)| running_job);
        let jobs = running_jobs
            .filter(|running_job| in_the_way(running_job))
            .map(|running_job| running_job.job)
            .collect();
        Note::NodeRefused(node, PlacementObstacle::Occupied { clash, jobs }.into())
    }

    fn admit(&mut self, config: &Config, running_job: RunningJob) {
        let slot = self.vacant.pop().unwrap_or(self.running_jobs.len());
        self.slots.insert(running_job.job, slot);
        self.change_uses(config, &running_job.allocation, |node, hardware, share| {
            let cores = if running_job.sharing.covers_system_cores() {
                CoreSet::all(hardware.shape.cores() as usize)
            } else {
                share.cores.clone()
            };
            node.holdings.reserve_exact(1);
            node.holdings.push(NodeHolding {
                slot,
                cores,
                share: share.clone(),
            });
            node.gres.add(&hardware.gres, &share.gres);
            node.cpus += share.cpus;
        });
        let activity = running_job.activity;
        match self.running_jobs.get_mut(slot) {
            Some(former) => *former = running_job,
            None => self.running_jobs.push(running_job),
        }
        if activity != Activity::Paused {
            self.join_row(config, slot);
        }
        self.set_activity(slot, activity);
    }

    /// Neighbours that are alike in hardware and use are changed once, and share the result.
    fn change_uses(
        &mut self,
        config: &Config,
        allocation: &Allocation,
        change: impl Fn(&mut NodeUse, &Node, &NodeShare),
    ) {
        for (run, share) in allocation.shares.runs() {
            let mut first = run.start as usize;
            while first < run.end as usize {
                let hardware = &config.nodes[first];
                let is_alike = |next: &usize| {
                    Rc::ptr_eq(&self.nodes[*next], &self.nodes[first])
                        && config.nodes[*next].is_built_like(hardware)
                };
                let end = first + 1 + (first + 1..run.end as usize).take_while(is_alike).count();
                let node = Rc::make_mut(&mut self.nodes[first]);
                change(node, hardware, share);
                let is_full = node.cpus >= hardware.shape.cpus;
                let is_unused = node.holdings.is_empty() && node.gres == NodeGres::default();
                let unused = self.unused.as_ref().filter(|_| is_unused);
                let changed = unused.unwrap_or(&self.nodes[first]).clone();
                self.nodes[first..end].fill(changed);
                self.full.set_run(first..end, is_full);
                first = end;
            }
        }
    }

    fn set_activity(&mut self, slot: Slot, activity: Activity) {
        self.running_jobs[slot].activity = activity;
        self.classify(&self.running_jobs[slot].allocation.clone());
    }

    fn classify(&mut self, allocation: &Allocation) {
        for (run, _) in allocation.shares.runs() {
            let mut first = run.start as usize;
            for alike in self.nodes[first..run.end as usize].chunk_by(Rc::ptr_eq) {
                let (mut idle, mut closed, mut private) = (true, false, false);
                for holding in &alike[0].holdings {
                    let running_job = &self.running_jobs[holding.slot];
                    let runs = running_job.activity == Activity::Running;
                    idle &= !runs;
                    closed |= runs && running_job.sharing.company == NodeSharing::Refused;
                    private |= running_job.sharing.private;
                }
                let nodes = first..first + alike.len();
                first = nodes.end;
                self.idle.set_run(nodes.clone(), idle);
                self.closed.set_run(nodes.clone(), closed);
                self.private.set_run(nodes.clone(), private);
                self.changed.set_run(nodes, true);
            }
        }
    }
}
