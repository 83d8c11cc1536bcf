//! The devices that one node has free for a job, socket by socket: "Devices within reach" to
//! "Required sockets" in `docs/rules/node-gres.md`. Acts on `Cores` in `gres.conf`,
//! `--gres-flags=enforce-binding` and `--gpus-per-socket`.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::job::JobGres;
use super::supply::{Supply, absent};
use super::usage::NodeGres;
use crate::model::arrange::Arrange;
use crate::model::config::NodeShape;
use crate::model::gres::{DeviceGroup, GresRequest};
use crate::model::ids::NodeId;
use crate::model::obstacle::gres::{GresObstacle, Shortage};
use crate::model::sets::CoreSet;
use crate::select::fit::{cores_on_socket, socket_cores};

/// Empty for a job without GRES.
#[derive(Clone, Debug, Default)]
pub struct NodeOffer {
    /// In the requests' order of precedence.
    pub(super) parts: Vec<Part>,
    /// What was in use when the offer was made.
    pub(super) usage: NodeGres,
    /// The question is whether the job could ever run.
    pub(super) ever: bool,
    /// The cores that the last successful weighing left each socket. Empty without one.
    pub(super) kept: Vec<u64>,
    required: CoreSet,
}

/// What the node has for one request.
#[derive(Clone, Debug, Default)]
pub(super) struct Part {
    /// The place among the job's requests.
    pub request: usize,
    pub total: u64,
    /// Sockets, not cores.
    pub closed: CoreSet,
    /// The devices that each socket counts. Empty for a GRES without groups.
    pub near: Vec<u64>,
    pub untied: u64,
    pub cap: Option<u64>,
    /// The restricted cores that it is offered.
    pub restricted: CoreSet,
    /// The total at the node's first weighing in the first attempt.
    pub first_total: Option<u64>,
}

impl NodeOffer {
    /// A bound job may lose some of the open `cores`, but not where the node is refused.
    pub fn new(
        job: &JobGres,
        node: NodeId,
        usage: &NodeGres,
        cores: &mut CoreSet,
        ever: bool,
    ) -> Result<Self, GresObstacle> {
        if job.is_empty() {
            return Ok(Self::default());
        }
        let shape = &job.config.node(node).shape;
        let mut offer = Self {
            usage: if ever {
                NodeGres::default()
            } else {
                usage.clone()
            },
            ever,
            ..Self::default()
        };
        let mut supplies = Vec::with_capacity(job.job.gres.len());
        for (at, request) in job.job.gres.iter().enumerate() {
            let supply = Supply::new(job, request, node, &offer.usage);
            supplies.push((at, supply.ok_or_else(|| absent(request))?));
        }
        supplies.arrange_by_key(|(_, supply)| match supply.stock.groups.is_empty() {
            false => u8::from(supply.request.per_socket == 0),
            true => 2,
        });

        let (bound, mut open) = (job.job.enforce_binding, cores.clone());
        for (at, supply) in supplies {
            if supply.stock.groups.is_empty() {
                offer.parts.push(Part::counted(at, &supply)?);
                continue;
            }
            let has_core = |open: &CoreSet, socket| cores_on_socket(open, shape, socket as u32) > 0;
            let sockets = 0..shape.sockets as usize;
            let closed = (sockets.clone()).filter(|socket| bound && !has_core(&open, *socket));
            let mut part = Part::within_reach(at, &supply, sockets.len(), closed.collect())?;
            if supply.request.per_socket > 0 {
                part.level_sockets(&supply)?;
                for socket in sockets.filter(|socket| bound && part.near[*socket] == 0) {
                    open.remove_range(socket_cores(shape, socket as u32));
                }
            }
            if let Some(most) = sockets_to_keep(job, supply.request) {
                let gives = |socket: &usize| part.near[*socket] > 0 && has_core(&open, *socket);
                let mut giving: Vec<usize> = (0..part.near.len()).filter(gives).collect();
                giving.arrange_by_key(|socket| part.near[*socket]);
                giving.truncate(giving.len().saturating_sub(most));
                for socket in giving {
                    part.lower_socket(socket, 0);
                    open.remove_range(socket_cores(shape, socket as u32));
                }
            }
            let required = part.required_sockets(supply.request, |socket| has_core(&open, socket));
            offer.required.extend(required);
            offer.parts.push(part);
        }
        offer.offer_restricted(job, node, &mut open);
        *cores = open;
        Ok(offer)
    }

    /// The sockets on which the job must have a core.
    pub fn required_sockets(&self) -> impl Iterator<Item = u32> {
        self.required.ones().map(|socket| socket as u32)
    }

    /// Why this node alone doesn't give the request its count per job.
    pub fn lacks_for_job(
        &self,
        job: &JobGres,
        node: NodeId,
        request: &GresRequest,
    ) -> GresObstacle {
        let Some(supply) = Supply::new(job, request, node, &self.usage) else {
            return absent(request);
        };
        if free_anywhere(&supply) < request.per_job {
            return supply.too_few(request.per_job);
        }
        let mut parts = self.parts.iter();
        let part = parts.find(|part| part.asked(job).kind == request.kind);
        let total = part.map_or(0, |part| part.total);
        GresObstacle::Unsupported(supply.shortage(request.per_job, total))
    }
}

impl Part {
    pub fn asked<'a>(&self, job: &JobGres<'a>) -> &'a GresRequest {
        &job.job.gres[self.request]
    }

    /// The devices that a socket counts.
    pub fn on(&self, socket: usize) -> u64 {
        self.near.get(socket).copied().unwrap_or(0)
    }

    /// Lowers what a socket counts to `count`, and the total by as much.
    pub fn lower_socket(&mut self, socket: usize, count: u64) {
        if let Some(near) = self.near.get_mut(socket) {
            // A group that is near several sockets is lost on each, and Slurm's count wraps round.
            let left = self.total.checked_sub(near.saturating_sub(count));
            self.total = left.unwrap_or(u16::MAX.into());
            *near = count.min(*near);
        }
    }

    fn counted(request: usize, supply: &Supply) -> Result<Self, GresObstacle> {
        match supply.counted() {
            0 => Err(supply.too_few(supply.request.least_on_node())),
            total => Ok(Self {
                request,
                total,
                untied: total,
                ..Self::default()
            }),
        }
    }

    fn within_reach(
        request: usize,
        supply: &Supply,
        sockets: usize,
        closed: CoreSet,
    ) -> Result<Self, GresObstacle> {
        let stocked = supply.groups().map(|group| (group, supply.free(group)));
        let is_out_of_reach = |group: &DeviceGroup| {
            !group.sockets.is_empty() && group.sockets.iter().all(|s| closed.contains(*s))
        };
        let (mut near, mut untied, mut total) = (vec![0_u64; sockets], 0_u64, 0_u64);
        for (group, free) in
            stocked.skip_while(|(group, free)| *free == 0 || is_out_of_reach(group))
        {
            total = total.saturating_add(free);
            if group.sockets.is_empty() {
                untied = untied.saturating_add(free);
            }
            for socket in supply.sockets_of(group, &closed) {
                near[socket] = near[socket].saturating_add(free);
            }
        }
        if total < indivisible(supply.request).max(1) {
            return Err(out_of_reach(supply, supply.request.least_on_node(), total));
        }
        Ok(Self {
            request,
            total,
            closed,
            near,
            untied,
            ..Self::default()
        })
    }

    /// Leaves each socket exactly the count per socket, or nothing.
    fn level_sockets(&mut self, supply: &Supply) -> Result<(), GresObstacle> {
        let asked = supply.request.per_socket;
        let best = self.near.iter().copied().max().unwrap_or(0);
        for socket in 0..self.near.len() {
            self.lower_socket(socket, if self.on(socket) < asked { 0 } else { asked });
        }
        if self.total >= indivisible(supply.request).max(1) {
            return Ok(());
        }
        let best_by = |count: &dyn Fn(&DeviceGroup) -> u64| {
            let on = |socket| supply.groups().filter(move |group| group.is_near(socket));
            let sums = (0..self.near.len()).map(|socket| saturating_sum(on(socket).map(count)));
            sums.max().unwrap_or(0)
        };
        let free = best_by(&|group| supply.free(group));
        Err(if best < asked && asked <= free {
            GresObstacle::Binding(supply.shortage(asked, best))
        } else {
            GresObstacle::PerSocket(Shortage {
                total: best_by(&|group| group.count),
                ..supply.shortage(asked, free)
            })
        })
    }

    fn required_sockets(
        &self,
        request: &GresRequest,
        has_core: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = usize> {
        let mut missing = indivisible(request).saturating_sub(self.untied);
        let mut sockets: Vec<usize> = (0..self.near.len())
            .filter(|&socket| missing > 0 && self.near[socket] > 0 && has_core(socket))
            .collect();
        sockets.arrange_by_key(|&socket| Reverse(self.near[socket]));
        sockets.into_iter().take_while(move |&socket| {
            let is_needed = missing > 0;
            missing = missing.saturating_sub(self.near[socket]);
            is_needed
        })
    }
}

/// The most sockets that an older release leaves to a bound job with a count per job.
fn sockets_to_keep(job: &JobGres, request: &GresRequest) -> Option<usize> {
    let applies = job.config.rules.bound_job_keeps_one_socket
        && job.job.enforce_binding
        && request.per_job > 0
        && request.per_socket == 0;
    let (nodes, tasks) = (job.job.min_nodes.max(1), job.job.tasks.unwrap_or(0));
    let for_tasks = tasks.saturating_mul(job.cpus_per_task);
    let cpus = job.job.min_cpus.max(for_tasks) / nodes;
    let for_units = (request.per_job / u64::from(nodes)).saturating_mul(request.cpus_each.into());
    match job.job.tasks_per_socket {
        _ if !applies => None,
        _ if cpus <= 1 && for_units <= 1 => Some(1),
        each => Some((tasks / nodes).div_ceil(each?.max(1)) as usize),
    }
}

/// The larger of the counts that can't be split over nodes: those per node and per task.
pub(super) fn indivisible(request: &GresRequest) -> u64 {
    request.per_node.max(request.per_task)
}

/// Why only `found` of `asked` count: too few are free, or binding rules out the rest.
pub(super) fn out_of_reach(supply: &Supply, asked: u64, found: u64) -> GresObstacle {
    if free_anywhere(supply) < asked {
        supply.too_few(asked)
    } else {
        GresObstacle::Binding(supply.shortage(asked, found))
    }
}

pub(super) fn free_anywhere(supply: &Supply) -> u64 {
    match supply.stock.groups.is_empty() {
        true => supply.counted(),
        false => saturating_sum(supply.groups().map(|group| supply.free(group))),
    }
}

pub(super) fn saturating_sum(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}

/// How many of `cores` lie on each socket.
pub(super) fn count_by_socket(shape: &NodeShape, cores: &CoreSet) -> Vec<u64> {
    let count = |socket| u64::from(cores_on_socket(cores, shape, socket));
    (0..shape.sockets).map(count).collect()
}
