//! What one node can give a job of each GRES that it wants, socket by socket.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::Range;

use super::job::JobGres;
use super::request::narrow;
use super::supply::{Supply, absent};
use super::usage::NodeGres;
use crate::model::config::NodeShape;
use crate::model::ids::NodeId;
use crate::model::obstacle::gres::{GresObstacle, Shortage};
use crate::model::sets::CoreSet;

/// Empty for a job without GRES.
#[derive(Clone, Debug, Default)]
pub struct NodeOffer {
    /// Those with devices near a socket come first, since they have first say about the cores.
    pub(super) parts: Vec<Part>,
    /// What was in use when the offer was made.
    pub(super) usage: NodeGres,
    /// The sockets that the job needs a core on, to be near its devices.
    pub required_sockets: CoreSet,
    /// How many cores of each socket the job keeps, if it gets the node.
    pub(super) core_limits: Vec<u64>,
}

/// The offer for one request.
#[derive(Clone, Debug, Default)]
pub(super) struct Part {
    /// The request's place in the job's list.
    pub request: usize,
    pub total: u64,
    /// `total` before the chooser first lowered it.
    pub first_total: Option<u64>,
    /// Not tied to a socket.
    pub anywhere: u64,
    /// Empty for a stock without groups.
    pub near: Vec<u64>,
    /// Sockets whose devices are out of reach, since binding is enforced and they have no free core.
    pub closed: CoreSet,
    /// The most that the job can take here.
    pub cap: Option<u64>,
}

impl NodeOffer {
    /// Takes from `cores` the sockets that enforced binding rules out. For the question whether the
    /// job could ever run, pass an empty `usage`.
    pub fn new(
        job: &JobGres,
        node: NodeId,
        usage: &NodeGres,
        cores: &mut CoreSet,
        ever: bool,
    ) -> Result<Self, GresObstacle> {
        let mut offer = Self::default();
        if job.is_empty() {
            return Ok(offer);
        }
        offer.usage = if ever {
            NodeGres::default()
        } else {
            usage.clone()
        };
        let shape = &job.config.node(node).shape;
        for (at, request) in job.job.gres.iter().enumerate() {
            let supply = Supply::new(job, request, node, &offer.usage);
            let supply = supply.ok_or_else(|| absent(request))?;
            let mut part = if supply.stock.groups.is_empty() {
                Part::counted(&supply)?
            } else {
                Part::by_socket(&supply, shape, cores, job.job.enforce_binding)?
            };
            // Slurm accepts a job that no single GPU could hold, and lets it wait for ever.
            if supply.one_device && !ever {
                part.cap = supply.groups().map(|group| supply.free(group)).max();
            }
            let least = request.per_node.max(request.per_task);
            part.require_sockets(least, shape, cores, &mut offer.required_sockets);
            offer.parts.push(Part {
                request: at,
                ..part
            });
        }
        let per_socket = |part: &Part| job.job.gres[part.request].per_socket;
        (offer.parts).sort_by_key(|part| (part.near.is_empty(), per_socket(part) == 0));
        Ok(offer)
    }

    /// The most tasks that the GRES asked for per task allow on this node.
    pub fn task_limit(&self, job: &JobGres) -> Option<u32> {
        let tasks = |part: &Part| part.total.checked_div(job.job.gres[part.request].per_task);
        self.parts.iter().filter_map(tasks).min().map(narrow)
    }

    pub fn is_narrowed(&self) -> bool {
        !self.core_limits.is_empty()
    }

    /// Drops from each socket the highest cores, beyond those that the job keeps.
    pub fn clip(&self, shape: &NodeShape, cores: &mut CoreSet) {
        for (socket, &limit) in self.core_limits.iter().enumerate() {
            cores.keep_lowest(cores_of(shape, socket), limit as usize);
        }
    }
}

impl Part {
    fn counted(supply: &Supply) -> Result<Self, GresObstacle> {
        match supply.counted() {
            0 => Err(supply.too_few(supply.request.least_on_node())),
            total => Ok(Self {
                total,
                anywhere: total,
                ..Self::default()
            }),
        }
    }

    fn by_socket(
        supply: &Supply,
        shape: &NodeShape,
        cores: &mut CoreSet,
        bound: bool,
    ) -> Result<Self, GresObstacle> {
        let request = supply.request;
        let least = request.per_node.max(request.per_task);
        let free: u64 = supply.groups().map(|group| supply.free(group)).sum();
        if free < least.max(1) {
            return Err(supply.too_few(request.least_on_node()));
        }
        let sockets = 0..shape.sockets as usize;
        let mut part = Self {
            near: vec![0; sockets.len()],
            closed: (sockets.filter(|&socket| bound && !has_core(shape, cores, socket))).collect(),
            ..Self::default()
        };
        let mut reached = false;
        for group in supply.groups() {
            let free = supply.free(group);
            if group.sockets.is_empty() {
                part.anywhere += free;
                reached |= free > 0;
            }
            for &socket in group.sockets.iter().filter(|&&s| !part.closed.contains(s)) {
                part.near[socket] += free;
                reached |= free > 0;
            }
            // Once one group is within reach, Slurm's total takes in the later ones that are not.
            part.total += if reached { free } else { 0 };
        }
        if !reached || part.total < least {
            return Err(GresObstacle::Binding(
                supply.shortage(least.max(1), part.reachable()),
            ));
        }
        if request.per_socket > 0 {
            part.even_out(request.per_socket, shape, bound.then_some(cores));
            if part.total < least.max(1) {
                return Err(per_socket_shortage(supply, shape));
            }
        }
        Ok(part)
    }

    pub fn reachable(&self) -> u64 {
        self.anywhere + self.near.iter().sum::<u64>()
    }

    /// Counts exactly `each` on the sockets that have as many, and nothing on the others.
    fn even_out(&mut self, each: u64, shape: &NodeShape, mut bound: Option<&mut CoreSet>) {
        for (socket, count) in self.near.iter_mut().enumerate() {
            let kept = if *count < each { 0 } else { each };
            self.total = self.total.saturating_sub(*count - kept);
            *count = kept;
            if let Some(cores) = bound.as_mut().filter(|_| kept == 0) {
                cores.remove_range(cores_of(shape, socket));
            }
        }
    }

    /// Marks the sockets that have most devices and a free core, until they hold `least`.
    fn require_sockets(
        &self,
        least: u64,
        shape: &NodeShape,
        cores: &CoreSet,
        marked: &mut CoreSet,
    ) {
        let mut missing = least.saturating_sub(self.anywhere);
        let mut seen = CoreSet::default();
        while missing > 0 {
            let open = (0..self.near.len())
                .filter(|&s| self.near[s] > 0 && !seen.contains(s) && has_core(shape, cores, s));
            let Some(best) = open.min_by_key(|&socket| Reverse(self.near[socket])) else {
                break;
            };
            seen.insert(best);
            missing = missing.saturating_sub(self.near[best]);
        }
        marked.union_with(&seen);
    }
}

pub(super) fn per_socket_shortage(supply: &Supply, shape: &NodeShape) -> GresObstacle {
    let best = |count: &dyn Fn(&_) -> u64| {
        let on = |socket| supply.groups().filter(move |group| group.is_near(socket));
        let sums = (0..shape.sockets as usize).map(|socket| on(socket).map(count).sum());
        sums.max().unwrap_or(0)
    };
    let free = best(&|group| supply.free(group));
    GresObstacle::PerSocket(Shortage {
        total: best(&|group| group.count),
        ..supply.shortage(supply.request.per_socket, free)
    })
}

pub(super) fn cores_of(shape: &NodeShape, socket: usize) -> Range<usize> {
    let width = shape.cores_per_socket as usize;
    socket * width..(socket + 1) * width
}

pub(super) fn count_by_socket(shape: &NodeShape, cores: &CoreSet) -> Vec<u64> {
    let count = |socket| cores.count_ones(cores_of(shape, socket)) as u64;
    (0..shape.sockets as usize).map(count).collect()
}

pub(super) fn has_core(shape: &NodeShape, cores: &CoreSet, socket: usize) -> bool {
    cores.count_ones(cores_of(shape, socket)) > 0
}
