//! One request against one node's stock: how much of it is free, device group by device group.

use super::job::JobGres;
use super::reserved::ReservedGres;
use super::usage::{Counters, NodeGres};
use crate::model::gres::{DeviceGroup, GresRequest, GresStock};
use crate::model::ids::NodeId;
use crate::model::obstacle::gres::{GresObstacle, Shortage};
use crate::model::sets::CoreSet;

#[derive(Clone, Copy)]
pub(super) struct Supply<'a> {
    pub request: &'a GresRequest,
    pub stock: &'a GresStock,
    pub used: &'a Counters,
    /// For GPUs the node's shares, and for shares its GPUs: a device serves one of them at a time.
    rival: Option<&'a Counters>,
    reserved: Option<ReservedGres<'a>>,
    reserves_groups: bool,
    /// All of a job's shares on a node must come from one GPU.
    pub one_device: bool,
    /// How many of the sockets that a group is near count its devices.
    counting_sockets: usize,
}

impl<'a> Supply<'a> {
    /// `None` if the node has no GRES of that name.
    pub fn new(
        job: &JobGres<'a>,
        request: &'a GresRequest,
        node: NodeId,
        usage: &'a NodeGres,
    ) -> Option<Self> {
        let stocks = &job.config.node(node).gres;
        let at = (stocks.iter()).position(|stock| stock.name == request.kind.name)?;
        let rival = if request.kind.is_gpu() {
            stocks.iter().rposition(GresStock::is_share)
        } else {
            let is_share = request.kind.is_share();
            stocks.iter().position(|stock| is_share && stock.is_gpu())
        };
        let reserves_groups = job.config.rules.reserved_gres_goes_by_group;
        Some(Self {
            request,
            stock: &stocks[at],
            used: usage.of(at),
            rival: rival
                .filter(|_| !usage.is_unlinked)
                .map(|rival| usage.of(rival)),
            reserved: ReservedGres::new(job.reserved, node, &request.kind)
                .filter(|reserved| !reserves_groups || reserved.is_seen()),
            reserves_groups,
            one_device: request.kind.is_share() && !job.parameters.shares_from_many_devices,
            counting_sockets: match job.config.rules.group_counts_on_every_socket {
                true => usize::MAX,
                false => 1,
            },
        })
    }

    /// The sockets that count a group's devices.
    pub fn sockets_of(&self, group: &DeviceGroup, closed: &CoreSet) -> impl Iterator<Item = usize> {
        let open = group
            .sockets
            .iter()
            .filter(|socket| !closed.contains(**socket));
        open.copied().take(self.counting_sockets)
    }

    /// The groups of the wanted type.
    pub fn groups(&self) -> impl Iterator<Item = &'a DeviceGroup> + use<'a> {
        let kind = &self.request.kind;
        (self.stock.groups.iter()).filter(|group| kind.accepts(group.model.as_deref()))
    }

    /// Whether a reservation keeps the job off the device.
    pub fn is_closed(&self, device: usize) -> bool {
        let holds = |group: &DeviceGroup| group.devices.contains(&device);
        self.reserved
            .is_some_and(|reserved| match self.reserves_groups {
                // A group's place in the list is taken for the number of a device.
                true => (self.stock.groups.iter().position(holds))
                    .is_some_and(|place| reserved.closes(place)),
                false => reserved.closes(device),
            })
    }

    /// What neither this GRES nor its rival has taken from a group, and no reservation keeps.
    pub fn unused(&self, group: &DeviceGroup) -> u64 {
        let taken = |rival: &Counters| group.devices.clone().filter(|&d| rival.holds(d)).count();
        let is_kept = |&device: &usize| self.is_closed(device) && !self.used.holds(device);
        let kept = self
            .reserved
            .map_or(0, |_| group.devices.clone().filter(is_kept).count());
        match (self.rival.map_or(0, taken) + kept) as u64 {
            1.. if self.stock.is_share() => 0,
            lent => self.untaken(group).saturating_sub(lent),
        }
    }

    /// What this GRES itself has not taken from a group.
    pub fn untaken(&self, group: &DeviceGroup) -> u64 {
        group
            .count
            .saturating_sub(self.used.of_devices(&group.devices))
    }

    /// What the job may take from a group.
    pub fn free(&self, group: &DeviceGroup) -> u64 {
        let free = self.unused(group);
        let too_few = self.stock.is_share() && free < self.request.per_task;
        if too_few || self.must_join(group) {
            0
        } else {
            free
        }
    }

    /// Whether the group is closed because another GPU is already shared out.
    pub fn must_join(&self, group: &DeviceGroup) -> bool {
        self.stock.one_sharing && self.used.total > 0 && self.used.of_devices(&group.devices) == 0
    }

    /// For a stock without groups. Types that can't give a node's least on their own don't count.
    pub fn counted(&self) -> u64 {
        let usable = self.by_model();
        usable
            .filter(|&free| free >= self.request.least_on_node())
            .fold(0, u64::saturating_add)
    }

    /// For a stock without groups: what is free of all wanted types together.
    pub fn of_kind(&self) -> u64 {
        self.by_model().fold(0, u64::saturating_add)
    }

    /// What is free of each wanted type, or of the whole stock if it has no types.
    fn by_model(&self) -> impl Iterator<Item = u64> {
        let left = self.stock.total.saturating_sub(self.used.total);
        let kind = &self.request.kind;
        let typed = (self.stock.models.iter().enumerate())
            .filter(move |(_, (model, _))| kind.accepts(Some(model)))
            .map(move |(at, (_, count))| count.saturating_sub(self.used.of_model(at)).min(left));
        let all =
            typed.chain((self.stock.models.is_empty() && kind.model.is_none()).then_some(left));
        all.map(|free| self.reserved.map_or(free, |reserved| reserved.leaves(free)))
    }

    /// How much of the wanted kind the node has.
    pub fn total(&self) -> u64 {
        match &self.request.kind.model {
            None => self.stock.total,
            Some(_) if !self.stock.groups.is_empty() => self.groups().map(|g| g.count).sum(),
            Some(wanted) => (self.stock.models.iter())
                .find_map(|(model, count)| (model == wanted).then_some(*count))
                .unwrap_or(0),
        }
    }

    pub fn shortage(&self, asked: u64, free: u64) -> Shortage {
        Shortage {
            kind: self.request.kind.clone(),
            asked,
            free,
            total: self.total(),
        }
    }

    /// Names the cause of a count that fell short of `asked`.
    pub fn too_few(&self, asked: u64) -> GresObstacle {
        if self.used.is_stale() {
            let kind = self.request.kind.clone();
            return GresObstacle::StaleCounter { kind };
        }
        if self.stock.groups.is_empty() {
            // All that a node gives is of one type.
            let kind = &self.request.kind;
            let types = self.stock.models.iter();
            let wanted = types.filter(|(model, _)| kind.accepts(Some(model)));
            return GresObstacle::Count(Shortage {
                total: (wanted.map(|(_, count)| *count).max()).unwrap_or(self.total()),
                ..self.shortage(asked, self.by_model().max().unwrap_or(0))
            });
        }
        let unused = self.groups().map(|group| self.unused(group)).sum();
        let free = self.groups().map(|group| self.free(group)).sum();
        let but_for_rival = self.groups().map(|group| self.untaken(group)).sum::<u64>();
        if unused < asked && but_for_rival >= asked {
            GresObstacle::Rival(self.shortage(asked, unused))
        } else if unused < asked {
            GresObstacle::Count(self.shortage(asked, unused))
        } else if self.groups().any(|group| self.must_join(group)) {
            GresObstacle::OneSharing(self.shortage(asked, free))
        } else if self.stock.is_share() && (self.one_device || free < asked) {
            let largest = self.groups().map(|group| self.unused(group)).max();
            GresObstacle::OneDevice(Shortage {
                total: self.groups().map(|group| group.count).max().unwrap_or(0),
                ..self.shortage(asked, largest.unwrap_or(0))
            })
        } else {
            GresObstacle::Count(self.shortage(asked, free))
        }
    }
}

/// A node that has nothing of the request's name.
pub(super) fn absent(request: &GresRequest) -> GresObstacle {
    GresObstacle::Count(Shortage {
        kind: request.kind.clone(),
        asked: request.least_on_node(),
        free: 0,
        total: 0,
    })
}

impl Supply<'_> {
    /// The most tasks that the node's shares can carry. A task's shares never span GPUs.
    pub fn tasks_on_shares(&self, one_task_each: bool) -> u64 {
        let most = if one_task_each { 1 } else { u64::MAX };
        let tasks =
            (self.groups()).map(|group| (self.unused(group) / self.request.per_task).min(most));
        if self.one_device {
            tasks.max().unwrap_or(0)
        } else {
            tasks.sum()
        }
    }
}
