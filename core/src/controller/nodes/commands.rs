//! What `scontrol` does to one node's state, and to its active features.

use alloc::rc::Rc;
use alloc::string::String;

use crate::controller::Controller;
use crate::model::command::{Command, NodeChange, NodeUpdate, RebootRequest};
use crate::model::ids::NodeId;
use crate::model::node_state::{
    BaseState, NextState, NodeFlags, NodeState, Power, PowerDown, Reboot,
};
use crate::model::reason::SlurmError;
use crate::model::sets::NodeSet;

impl Controller {
    /// Refuses a command as a whole, where the cluster lacks the program for it or has too many nodes on.
    pub(in crate::controller) fn allows_node_change(
        &self,
        update: &NodeUpdate,
    ) -> Result<(), SlurmError> {
        let power = &self.config.power;
        let has_program = match update.state {
            Some(NodeChange::PowerUp) if self.may_power(&update.nodes).is_err() => {
                return Err(SlurmError::MaxPoweredNodes);
            }
            Some(NodeChange::PowerUp) => power.has_resume_program,
            Some(
                NodeChange::PowerDown | NodeChange::PowerDownAsap | NodeChange::PowerDownForce,
            ) => power.has_suspend_program,
            _ => true,
        };
        has_program
            .then_some(())
            .ok_or(SlurmError::Other("Invalid power action"))
    }

    pub(in crate::controller) fn update_node(
        &mut self,
        node: NodeId,
        command: &Command,
        update: &NodeUpdate,
    ) -> Result<(), SlurmError> {
        let mut state = self.node_states[node.index()].clone();
        let is_passed_over = state.base == BaseState::Future
            || self.power.off.contains(node)
            || self.power.rebooting.contains(node)
            || state.power_down != PowerDown::No;
        if is_passed_over && matches!(update.state, Some(NodeChange::Reboot(_))) {
            return Ok(());
        }
        if update.reason.is_some() && update.reason != state.reason {
            (state.reason, state.reason_time, state.reason_user) =
                (update.reason.clone(), self.now, command.user);
        }
        let is_possible = update
            .state
            .is_none_or(|change| self.is_possible(node, change));
        let change = update.state.filter(|_| is_possible);
        state.span = change.map(|_| command.span).or(state.span);
        self.set_node_state(node, state);
        match change {
            Some(NodeChange::Reboot(request)) => self.request_reboot(node, request),
            Some(NodeChange::PowerUp) => self.request_power_up(node),
            Some(
                change @ (NodeChange::PowerDown
                | NodeChange::PowerDownAsap
                | NodeChange::PowerDownForce),
            ) => self.request_power_down(node, change),
            Some(NodeChange::CancelReboot) if self.node_states[node.index()].reboot.issued => {
                return Err(SlurmError::Other("Reboot already in progress"));
            }
            _ => self.change_service(node, change),
        }
        match self.config.rules.names_state_transition {
            _ if is_possible => Ok(()),
            true => Err(SlurmError::InvalidNodeTransition),
            false => Err(SlurmError::Other("Invalid node state specified")),
        }
    }

    fn is_possible(&self, node: NodeId, change: NodeChange) -> bool {
        let state = &self.node_states[node.index()];
        match change {
            NodeChange::Resume if state.power == Power::PoweringDown => true,
            NodeChange::Resume | NodeChange::Undrain | NodeChange::Idle
                if state.flags.invalid_reg =>
            {
                false
            }
            NodeChange::Resume => state.can_resume(),
            NodeChange::CancelReboot => state.reboot.requested,
            NodeChange::Idle => {
                !self.runs_a_job(node) && state.base != BaseState::Future && !state.reboot.issued
            }
            NodeChange::Future => !self.runs_a_job(node),
            _ => true,
        }
    }

    /// The changes that take a node out of service, or put it back.
    fn change_service(&mut self, node: NodeId, change: Option<NodeChange>) {
        let is_idle = !self.runs_a_job(node);
        if change == Some(NodeChange::Resume)
            && self.node_states[node.index()].power == Power::PoweringDown
        {
            self.finish_powering_down(node);
        }
        let mut state = self.node_states[node.index()].clone();
        let was_withdrawn = state.is_withdrawn();
        match change {
            Some(NodeChange::Down) => {
                (state.base, state.flags.counts_as_down) = (BaseState::Down, true)
            }
            Some(NodeChange::Drain) => (state.flags.drain, state.flags.fail) = (true, false),
            Some(NodeChange::Fail) => (state.flags.drain, state.flags.fail) = (false, true),
            Some(NodeChange::Future) => {
                state = NodeState {
                    base: BaseState::Future,
                    span: state.span,
                    ..NodeState::default()
                }
            }
            Some(NodeChange::Resume) => {
                (state.base, state.reboot) = (BaseState::Up, Reboot::default())
            }
            Some(NodeChange::Idle) => state.base = BaseState::Up,
            Some(NodeChange::Undrain) => state.flags.drain = false,
            Some(NodeChange::CancelReboot) => {
                state.flags.drain &= state.reboot.next_state.is_some() && !state.reboot.has_drained;
                state.reboot = Reboot::default();
            }
            _ => {}
        }
        let returns = matches!(change, Some(NodeChange::Resume | NodeChange::Idle));
        if returns || (change == Some(NodeChange::Undrain) && state.is_up() && is_idle) {
            // It takes no job until it answers, unless it is off and so not expected to.
            let is_off = state.power == Power::PoweredDown;
            let is_awaited = was_withdrawn && self.node_clock.silent.contains(node);
            state.flags = NodeFlags {
                not_responding: !is_off && (state.flags.not_responding || is_awaited),
                drain: false,
                fail: false,
                counts_as_down: false,
                ..state.flags
            };
            if was_withdrawn && state.power_down == PowerDown::WhenIdle {
                state.power_down = PowerDown::Due;
            }
            self.node_clock.unheard.remove(node);
            self.set_last_busy(node, (!is_off).then_some(self.now));
        }
        state.reboot.is_expected_back &= change.is_none();
        if !state.is_withdrawn() {
            state.reason = None;
        }
        let is_drained_off =
            matches!(change, Some(NodeChange::Drain | NodeChange::Fail)) && !self.power.is_on(node);
        let loses_jobs = !state.is_up() || is_drained_off;
        self.set_node_state(node, state);
        if loses_jobs {
            self.take_from_jobs(node);
        }
    }

    fn request_power_up(&mut self, node: NodeId) {
        self.change_node(node, |state| {
            state.flags.power_up |= matches!(state.power, Power::PoweredDown | Power::PoweringUp)
        });
    }

    fn request_power_down(&mut self, node: NodeId, change: NodeChange) {
        let (now, is_forced) = (self.now, change == NodeChange::PowerDownForce);
        self.change_node(node, |state| {
            let reboot = core::mem::take(&mut state.reboot);
            if reboot.issued && state.base == BaseState::Down {
                state.base = BaseState::Up;
            }
            state.reason.take_if(|_| reboot.requested || reboot.issued);
        });
        if self.node_states[node.index()].power == Power::PoweringDown {
            return;
        }
        if is_forced {
            self.take_from_jobs(node);
        }
        let asked = if self.runs_a_job(node) {
            PowerDown::WhenIdle
        } else {
            PowerDown::Due
        };
        self.change_node(node, |state| {
            if change == NodeChange::PowerDownAsap
                && !core::mem::replace(&mut state.flags.drain, true)
                && state.reason.is_none()
            {
                state.add_reason("POWER_DOWN_ASAP", now);
            }
            state.flags.counts_as_down |= is_forced;
            state.flags.power_up &= !is_forced;
            if state.power == Power::PoweringUp && (is_forced || !state.is_up()) {
                state.power = Power::Up;
            }
            state.power_down = state.power_down.max(asked);
        });
    }

    fn request_reboot(&mut self, node: NodeId, request: RebootRequest) {
        let (now, drains) = (self.now, request.asap || request.force);
        if request.force {
            self.take_from_jobs(node);
        }
        let implied =
            (request.asap && self.config.rules.prompt_reboot_resumes).then_some(NextState::Resume);
        self.change_node(node, |state| {
            state.reboot = Reboot {
                requested: true,
                issued: false,
                next_state: request.next_state.or(implied),
                has_drained: drains && !state.flags.drain,
                is_expected_back: request.next_state == Some(NextState::Resume),
            };
            state.flags.drain |= drains;
            if state.reason.is_none() {
                state.add_reason(
                    if request.asap {
                        "Reboot ASAP"
                    } else {
                        "reboot requested"
                    },
                    now,
                );
            }
        });
    }

    /// Leaves just these features active on the nodes.
    pub(in crate::controller) fn activate_features(&mut self, nodes: &NodeSet, active: &[String]) {
        Rc::make_mut(&mut self.config).activate_features(nodes, active);
        self.clock.has_new_features = true;
    }

    /// A node that has been off has them all again.
    pub(super) fn activate_all_features(&mut self, node: NodeId) {
        let shape = self.config.node(node).shape.clone();
        if self.config.active_features(node).count() < shape.features.len() {
            self.activate_features(&[node].into_iter().collect(), &shape.features);
        }
    }
}
