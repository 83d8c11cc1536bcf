//! A node as the controller presents it to `sinfo` and `scontrol`.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::text::{self, NULL};
use crate::controller::Controller;
use crate::model::allocation::NodeShare;
use crate::model::command::ReservationFlag;
use crate::model::config::{Megabytes, Node};
use crate::model::gres::{GresAllocation, GresStock};
use crate::model::hostlist;
use crate::model::ids::NodeId;
use crate::model::job::JobState;
use crate::model::node_state::{BaseState, NodeState, Power};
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
        let (long, short) = match self.base {
            _ if self.state.flags.invalid_reg => return ("inval".into(), "inval".into()),
            _ if self.state.flags.drain && self.is_busy() => ("draining", "drng"),
            _ if self.state.flags.drain => ("drained", "drain"),
            Base::Idle if self.maintenance => return ("maint".into(), "maint".into()),
            _ if self.state.flags.fail && self.is_busy() => ("failing", "failg"),
            _ if self.state.flags.fail => ("fail", "fail"),
            Base::Down => ("down", "down"),
            Base::Allocated => ("allocated", "alloc"),
            Base::Mixed if self.planned && !self.maintenance => ("mixed-", "mix-"),
            Base::Mixed => ("mixed", "mix"),
            Base::Idle if self.reservation.is_some() => ("reserved", "resv"),
            Base::Idle if self.planned => ("planned", "plnd"),
            Base::Idle => ("idle", "idle"),
            Base::Future => ("future", "futr"),
        };
        let mark = match self.state.power {
            _ if self.maintenance => "$",
            Power::PoweringUp => "#",
            Power::PoweringDown => "%",
            Power::PoweredDown => "~",
            Power::Up if self.state.flags.not_responding => "*",
            Power::Up => "",
        };
        (format!("{long}{mark}"), format!("{short}{mark}"))
    }

    /// As `scontrol` has it: `IDLE+DRAIN`.
    pub fn full_state(&self) -> String {
        let base = format!("{:?}", self.base).to_ascii_uppercase();
        let words = [
            (true, base.as_str()),
            (self.state.flags.drain, "DRAIN"),
            (self.state.flags.fail, "FAIL"),
            (self.state.flags.invalid_reg, "INVALID_REG"),
            (self.maintenance, "MAINTENANCE"),
            (self.state.power == Power::PoweredDown, "POWERED_DOWN"),
            (self.state.power == Power::PoweringDown, "POWERING_DOWN"),
            (self.state.power == Power::PoweringUp, "POWERING_UP"),
            (self.reservation.is_some(), "RESERVED"),
            (self.state.flags.not_responding, "NOT_RESPONDING"),
            (self.planned, "PLANNED"),
        ];
        text::join(text::chosen(words), "+")
    }

    /// Grows with the number that Slurm has for the state.
    pub fn state_rank(&self) -> i64 {
        let flags = [
            self.planned,
            self.maintenance,
            self.state.flags.fail,
            self.state.flags.drain,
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

    /// With the sockets that devices are wired to, where `gres.conf` gives them.
    pub fn gres(&self) -> String {
        let items = self.node.shape.gres.iter().map(|gres| {
            let stock = self.node.gres.iter().find(|stock| *stock.name == gres.name);
            let groups = stock.into_iter().flat_map(|stock| &stock.groups);
            let own = groups.filter(|group| {
                gres.model.is_none() || group.model.as_deref() == gres.model.as_deref()
            });
            let mut sockets: Vec<usize> = own.flat_map(|group| group.sockets.clone()).collect();
            sockets.sort();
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
            devices.sort();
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
