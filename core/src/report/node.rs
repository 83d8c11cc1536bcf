//! A node as the controller presents it to `sinfo` and `scontrol`.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::text::{self, NULL};
use crate::controller::Controller;
use crate::model::allocation::NodeShare;
use crate::model::arrange::Arrange;
use crate::model::command::ReservationFlag;
use crate::model::config::{Megabytes, Node};
use crate::model::gres::{GresAllocation, GresStock};
use crate::model::hostlist;
use crate::model::ids::NodeId;
use crate::model::job::JobState;
use crate::model::node_state::{BaseState, NodeState, Power, PowerDown};
use crate::model::sets::CoreSet;

/// In the order in which `sinfo` sorts them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Down,
    Idle,
    Allocated,
    Mixed,
    Future,
}

pub struct NodeView<'a> {
    pub id: NodeId,
    pub node: &'a Node,
    pub state: &'a NodeState,
    /// Of running and suspended jobs.
    shares: Vec<&'a NodeShare>,
    pub busy_cpus: u32,
    pub base: Base,
    /// One that is in force.
    pub reservation: Option<&'a str>,
    pub maintenance: bool,
    pub planned: bool,
    pub completing: bool,
    active_features: Vec<&'a String>,
}

impl<'a> NodeView<'a> {
    pub fn new(controller: &'a Controller, id: NodeId) -> Self {
        let (node, state) = (
            controller.config.node(id),
            &controller.node_states[id.index()],
        );
        let (mut shares, mut cores) = (Vec::new(), CoreSet::default());
        for (running_job, share) in controller.occupancy.running_jobs_on(id) {
            shares.push(share);
            if controller.jobs[running_job.job].state() == JobState::Running {
                cores.union_with(&share.cores);
            }
        }
        let usable = usable_cpus(node);
        let busy_cpus = usable.min(cores.count_ones(..) as u32 * node.shape.cpus_per_core());
        let base = match busy_cpus {
            _ if state.base == BaseState::Future => Base::Future,
            _ if state.base == BaseState::Down => Base::Down,
            0 if shares.is_empty() => Base::Idle,
            busy if busy == usable => Base::Allocated,
            _ => Base::Mixed,
        };
        let holding = || {
            let all = controller.reservations.iter();
            all.filter(|held| {
                held.lead.is_none() && held.covers(controller.now) && held.nodes.contains(id)
            })
        };
        Self {
            id,
            node,
            state,
            shares,
            busy_cpus,
            base,
            reservation: holding().last().map(|held| held.name.as_str()),
            maintenance: holding().any(|held| held.has(ReservationFlag::Maint)),
            planned: controller.passes.planned_nodes().contains(id),
            completing: controller.completing.contains(id),
            active_features: controller.config.active_features(id).collect(),
        }
    }

    pub fn is_busy(&self) -> bool {
        matches!(self.base, Base::Allocated | Base::Mixed)
    }

    pub fn busy_memory(&self) -> Megabytes {
        self.shares
            .iter()
            .map(|share| share.memory)
            .fold(0, u64::saturating_add)
    }

    /// In full, and as `sinfo` shortens it.
    pub fn state_names(&self) -> (String, String) {
        let NodeState {
            flags,
            reboot,
            power,
            power_down,
            ..
        } = self.state;
        let is_silent = flags.not_responding;
        let reboots = reboot.requested || reboot.issued;
        let is_leaving = self.is_busy() || self.completing;
        let marks = [
            (self.maintenance, "$"),
            (reboot.issued, "^"),
            (reboot.requested, "@"),
            (*power == Power::PoweringUp, "#"),
            (*power == Power::PoweringDown, "%"),
            (*power == Power::PoweredDown, "~"),
            (*power_down != PowerDown::No, "!"),
            (is_silent, "*"),
        ];
        let mark = marks
            .into_iter()
            .find(|(is_set, _)| *is_set)
            .map_or("", |(_, mark)| mark);
        let silence = if is_silent { "*" } else { "" };
        let (long, short, mark) = match self.base {
            _ if flags.invalid_reg => ("inval", "inval", ""),
            Base::Idle if self.maintenance && !flags.drain => ("maint", "maint", silence),
            _ if reboots && !self.is_busy() => {
                ("reboot", "boot", if reboot.issued { "^" } else { silence })
            }
            _ if flags.drain && is_leaving => ("draining", "drng", mark),
            _ if flags.drain => ("drained", "drain", mark),
            _ if flags.fail && is_leaving => ("failing", "failg", silence),
            _ if flags.fail => ("fail", "fail", silence),
            Base::Down => ("down", "down", mark),
            Base::Allocated if self.completing && mark.is_empty() => ("allocated", "alloc", "+"),
            Base::Allocated => ("allocated", "alloc", mark),
            _ if self.completing => ("completing", "comp", mark),
            Base::Mixed if self.planned && mark.is_empty() => ("mixed", "mix", "-"),
            Base::Mixed => ("mixed", "mix", mark),
            Base::Idle if self.reservation.is_some() && mark.is_empty() => ("reserved", "resv", ""),
            Base::Idle if self.planned && mark.is_empty() => ("planned", "plnd", ""),
            Base::Idle => ("idle", "idle", mark),
            Base::Future => ("future", "futr", mark),
        };
        (format!("{long}{mark}"), format!("{short}{mark}"))
    }

    /// As `scontrol` has it: `IDLE+DRAIN`.
    pub fn full_state(&self) -> String {
        let NodeState {
            flags,
            reboot,
            power,
            power_down,
            ..
        } = self.state;
        let base = format!("{:?}", self.base).to_ascii_uppercase();
        let words = [
            (true, base.as_str()),
            (flags.cloud, "CLOUD"),
            (self.completing, "COMPLETING"),
            (flags.drain, "DRAIN"),
            (flags.invalid_reg, "INVALID_REG"),
            (flags.fail, "FAIL"),
            (self.maintenance, "MAINTENANCE"),
            (*power_down != PowerDown::No, "POWER_DOWN"),
            (flags.power_up, "POWER_UP"),
            (*power == Power::PoweredDown, "POWERED_DOWN"),
            (reboot.requested, "REBOOT_REQUESTED"),
            (reboot.issued, "REBOOT_ISSUED"),
            (self.reservation.is_some(), "RESERVED"),
            (
                flags.not_responding || *power == Power::PoweringUp,
                "NOT_RESPONDING",
            ),
            (self.planned, "PLANNED"),
            (*power == Power::PoweringUp, "POWERING_UP"),
            (*power == Power::PoweringDown, "POWERING_DOWN"),
        ];
        text::join(text::chosen(words), "+")
    }

    /// Grows with the number that Slurm has for the state.
    pub fn state_rank(&self) -> i64 {
        let flags = [
            self.state.flags.power_up,
            self.state.power_down != PowerDown::No,
            self.state.flags.invalid_reg,
            self.planned,
            self.state.reboot.issued,
            self.state.power == Power::PoweringDown,
            self.state.reboot.requested,
            self.maintenance,
            self.state.power == Power::PoweringUp,
            self.state.flags.fail,
            self.state.power == Power::PoweredDown,
            self.state.flags.not_responding,
            self.completing,
            self.state.flags.drain,
            self.state.flags.cloud,
            self.reservation.is_some(),
        ];
        flags
            .into_iter()
            .fold(0, |rank, set| rank * 2 + i64::from(set))
            * 8
            + self.base as i64
    }

    pub fn features(&self) -> String {
        text::list_or(&self.node.shape.features, NULL)
    }

    pub fn active_features(&self) -> String {
        text::list_or(&self.active_features, NULL)
    }

    /// With the sockets that devices are wired to, where `gres.conf` gives them.
    pub fn gres(&self) -> String {
        let items = self.node.shape.gres.iter().map(|gres| {
            let stock = self.node.gres.iter().find(|stock| *stock.name == gres.name);
            let groups = stock.into_iter().flat_map(|stock| &stock.groups);
            let own = groups.filter(|group| {
                gres.model.is_none() || group.model.as_deref() == gres.model.as_deref()
            });
            let mut sockets: Vec<usize> = own.flat_map(|group| group.sockets.clone()).collect();
            sockets.arrange();
            sockets.dedup();
            let wiring =
                (!sockets.is_empty()).then(|| format!("(S:{})", hostlist::ranges(sockets)));
            let no_consume = gres.no_consume.then_some("no_consume");
            let parts = [Some(gres.name.as_str()), gres.model.as_deref(), no_consume];
            let name = text::join(parts.into_iter().flatten(), ":");
            format!(
                "{name}:{}{}",
                binary_count(gres.count),
                wiring.unwrap_or_default()
            )
        });
        text::list_or(items, NULL)
    }

    /// What jobs hold of one GRES, of one type if that is given.
    pub fn held_gres(
        &self,
        name: &str,
        model: Option<&str>,
    ) -> impl Iterator<Item = &GresAllocation> {
        let held = self.shares.iter().flat_map(|share| &share.gres);
        held.filter(move |gres| {
            *gres.kind.name == *name && (model.is_none() || gres.kind.model.as_deref() == model)
        })
    }

    pub fn gres_used(&self) -> String {
        text::list_or(
            self.node
                .gres
                .iter()
                .flat_map(|stock| self.stock_used(stock)),
            NULL,
        )
    }

    fn stock_used(&self, stock: &GresStock) -> Vec<String> {
        let mut models: Vec<Option<&str>> = stock
            .models
            .iter()
            .map(|(model, _)| Some(&**model))
            .collect();
        models.resize(models.len().max(1), None);
        let used = |model: Option<&str>| {
            let held = || self.held_gres(&stock.name, model);
            let count = held().map(|gres| gres.count).fold(0, u64::saturating_add);
            let name = text::join([Some(&*stock.name), model].into_iter().flatten(), ":");
            if stock.groups.is_empty() || stock.is_share() {
                return format!("{name}:{count}");
            }
            let mut devices: Vec<usize> = held().flat_map(GresAllocation::devices).collect();
            devices.arrange();
            format!(
                "{name}:{count}(IDX:{})",
                text::list_or([hostlist::ranges(devices)], "N/A")
            )
        };
        models.into_iter().map(used).collect()
    }
}

/// Those not kept for the system.
pub fn usable_cpus(node: &Node) -> u32 {
    let shape = &node.shape;
    shape
        .cpus
        .saturating_sub(shape.system_cores.count_ones(..) as u32 * shape.cpus_per_core())
}

/// `1G` for 1073741824.
fn binary_count(count: u64) -> String {
    let mut units = ["P", "T", "G", "M", "K"]
        .into_iter()
        .zip([50, 40, 30, 20, 10]);
    let unit = units.find(|(_, bits)| count > 0 && count.trailing_zeros() >= *bits);
    unit.map_or(count.to_string(), |(unit, bits)| {
        format!("{}{unit}", count >> bits)
    })
}
