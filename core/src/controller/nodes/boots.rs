//! Boots, and the registration that ends each.
//!
//! Acts on `BootTime` and `ReturnToService`.

use alloc::rc::Rc;
use alloc::vec::Vec;

use crate::controller::Controller;
use crate::model::ids::NodeId;
use crate::model::node_state::{BaseState, NextState, NodeState, Power, Reboot};
use crate::model::registration;
use crate::model::time::{Duration, Instant};

impl Controller {
    /// A node that is booting already goes on with that boot.
    pub(super) fn start_boot(&mut self, node: NodeId, since: Instant) {
        self.node_clock.silent.insert(node);
        if self.boot_end(node).is_none() {
            let end = self
                .config
                .node(node)
                .boot_time()
                .finite()
                .map(|time| (since + time).max(self.now + Duration(1)));
            Rc::make_mut(&mut self.node_clock.boots).set(node, end);
        }
    }

    pub(super) fn switch_off(&mut self, node: NodeId) {
        self.node_clock.silent.insert(node);
        Rc::make_mut(&mut self.node_clock.boots).set(node, None);
    }

    /// When the node's present boot will be over, if it ever will.
    pub fn boot_end(&self, node: NodeId) -> Option<Instant> {
        self.node_clock.boots.get(node)
    }

    pub(in crate::controller) fn end_boots(&mut self) {
        for node in self.node_clock.boots.due(self.now).collect::<Vec<_>>() {
            Rc::make_mut(&mut self.node_clock.boots).set(node, None);
            self.register(node);
        }
        self.finish_all_completing();
    }

    fn register(&mut self, node: NodeId) {
        let mut state = self.node_states[node.index()].clone();
        let (before, took_jobs) = (core::mem::take(&mut state.power), state.takes_jobs());
        let is_unexpected = before != Power::PoweringUp && !self.node_clock.unheard.contains(node);
        self.node_clock.silent.remove(node);
        self.node_clock.unheard.remove(node);
        self.node_clock.has_booted = true;
        self.set_last_busy(node, Some(self.now));
        state.flags.not_responding = false;
        state.reason.take_if(|_| before == Power::PoweredDown);
        state.reboot.issued &= before != Power::PoweringUp;
        let loses_jobs = if self.config.node(node).shortfalls.is_empty() {
            self.accept(&mut state, is_unexpected);
            !state.is_up()
        } else {
            let was_valid = !state.flags.invalid_reg;
            self.invalidate(node, &mut state);
            was_valid && before != Power::Up
        };
        self.pass_wanted |= !took_jobs && state.takes_jobs();
        self.set_node_state(node, state);
        if loses_jobs {
            self.take_from_jobs(node);
        }
    }

    fn accept(&self, state: &mut NodeState, is_unexpected: bool) {
        let always_returns = self.config.power.returns_to_service;
        (state.flags.invalid_reg, state.flags.counts_as_down) = (false, false);
        if state.base == BaseState::Down && (always_returns || state.reboot.issued) {
            let Reboot {
                next_state,
                has_drained,
                ..
            } = core::mem::take(&mut state.reboot);
            state.flags.drain &= next_state.is_none() && !has_drained;
            match next_state {
                Some(NextState::Down) => state.add_reason("reboot complete", self.now),
                _ => state.base = BaseState::Up,
            }
            if !state.is_withdrawn() {
                state.reason = None;
            }
        } else if is_unexpected && !always_returns && !state.flags.drain {
            if state.reason.is_none() {
                state.add_reason("Node unexpectedly rebooted", self.now);
            }
            (state.base, state.reboot) = (BaseState::Down, Reboot::default());
        }
    }

    pub(super) fn invalidate(&self, node: NodeId, state: &mut NodeState) {
        let shortfalls = &self.config.node(node).shortfalls;
        let reason = registration::reason(shortfalls);
        if state.reason.as_ref() != Some(&reason) {
            state.reason = None;
            state.add_reason(&reason, self.now);
        }
        state.flags.drain |= !state.is_withdrawn();
        state.flags.invalid_reg = true;
        state.span = shortfalls.first().map(|short| short.configured_at);
    }
}
