//! One node as it gives one request its GRES: where its devices lie, and what it has given.
//!
//! The rules are at the head of `docs/rules/devices.md`, and under "GRES that is only counted". The
//! settings are `Cores` in `gres.conf` and `--gres-flags=enforce-binding`.

use alloc::vec;
use alloc::vec::Vec;

use super::job::JobGres;
use super::offer::{Part, count_by_socket};
use super::seat::Seat;
use super::supply::{Supply, absent};
use super::task_estimate::TaskEstimate;
use super::whole::by_type;
use crate::model::gres::{DeviceGroup, GresAllocation};
use crate::model::obstacle::gres::GresObstacle;

pub(super) struct Source<'a> {
    pub supply: Supply<'a>,
    pub part: &'a Part,
    /// How many cores the job has on each socket.
    pub cores: Vec<u64>,
    pub is_bound: bool,
    /// For each socket, the GPUs that go with the job's restricted cores there. Empty without any.
    pub with_cores: Vec<u64>,
    by_device: Vec<u64>,
    given: u64,
}

#[derive(Clone, Copy)]
pub(super) enum DevicePlace {
    Socket(usize),
    Untied,
}

/// The count that a request goes by, where each node answers for its own.
#[derive(Clone, Copy)]
pub(super) enum CountPer<'a> {
    Node,
    Socket,
    Task(&'a TaskEstimate),
}

impl<'a> Source<'a> {
    /// `request` is an index into the job's requests.
    pub fn new(job: &JobGres<'a>, request: usize, seat: &Seat<'a>) -> Result<Self, GresObstacle> {
        let part = seat.offer.parts.iter().find(|part| part.request == request);
        let request = &job.job.gres[request];
        let supply = Supply::new(job, request, seat.node, &seat.offer.usage);
        let (supply, part) = supply.zip(part).ok_or_else(|| absent(request))?;
        Ok(Self {
            supply,
            part,
            cores: count_by_socket(&job.config.node(seat.node).shape, seat.cores),
            with_cores: match job.whole_node || request.kind.is_share() {
                true => Vec::new(),
                false => part.gpus_for(&job.config.node(seat.node).shape, seat.cores),
            },
            is_bound: job.job.enforce_binding && job.config.rules.devices_follow_cores,
            by_device: vec![0; supply.stock.devices],
            given: 0,
        })
    }

    pub fn is_only_counted(&self) -> bool {
        self.supply.stock.groups.is_empty()
    }

    pub fn own_sockets(&self) -> Vec<usize> {
        let sockets = 0..self.cores.len();
        sockets.filter(|socket| self.cores[*socket] > 0).collect()
    }

    /// The sockets besides `own` that the job may use.
    pub fn other_sockets(&self, own: &[usize]) -> Vec<usize> {
        let is_other = |socket: &usize| !self.is_bound && !own.contains(socket);
        (0..self.cores.len()).filter(is_other).collect()
    }

    pub fn lies(&self, group: &DeviceGroup, place: DevicePlace) -> bool {
        match place {
            DevicePlace::Untied => group.sockets.is_empty(),
            DevicePlace::Socket(socket) => {
                (self.supply.sockets_of(group, &self.part.closed)).any(|near| near == socket)
            }
        }
    }

    /// The groups that have something free for the request.
    pub fn groups(&self) -> impl Iterator<Item = &'a DeviceGroup> + use<'a> {
        let supply = self.supply;
        supply.groups().filter(move |group| supply.free(group) > 0)
    }

    pub fn given(&self) -> u64 {
        self.given
    }

    pub fn given_of(&self, device: usize) -> u64 {
        self.by_device[device]
    }

    pub fn give(&mut self, device: usize, count: u64) {
        self.by_device[device] += count;
        self.given = self.given.saturating_add(count);
    }

    pub fn take_back(&mut self, device: usize) {
        self.given -= core::mem::take(&mut self.by_device[device]);
    }

    /// What the request's count comes to on this node.
    pub fn asked(&self, count: CountPer) -> u64 {
        let request = self.supply.request;
        match count {
            CountPer::Node => request.per_node,
            CountPer::Socket => {
                (request.per_socket).saturating_mul(self.own_sockets().len() as u64)
            }
            CountPer::Task(estimate) => request.per_task.saturating_mul(estimate.tasks),
        }
    }

    /// For a GRES without groups. A count that is not free is left out.
    pub fn give_counted(&mut self, count: u64) {
        if count > self.supply.of_kind() {
            return;
        }
        self.given = count;
        let used = self.supply.used;
        let free =
            (self.by_device.iter_mut().enumerate()).filter(|(device, _)| !used.holds(*device));
        free.zip(0..count).for_each(|((_, held), _)| *held = 1);
    }

    /// What was given, by type. Only a counted GRES that is consumed leaves out the types that gave none.
    pub fn held(&self) -> impl Iterator<Item = GresAllocation> {
        let Supply {
            request,
            stock,
            used,
            ..
        } = self.supply;
        let mut left = self.given;
        let entries = by_type(stock, &request.kind, &self.by_device, |model, total| {
            let free = total.saturating_sub(model.map_or(used.total, |model| used.of_model(model)));
            let count = left.min(free);
            left -= count;
            count
        });
        let lists_all = self.given > 0 && (stock.devices > 0 || stock.no_consume);
        (entries.into_iter()).filter(move |entry| lists_all || entry.count > 0)
    }
}
