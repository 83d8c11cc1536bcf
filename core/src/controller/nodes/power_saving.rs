//! The rounds in which nodes power down and up, reboots are issued, and boots are given up on.
//!
//! Acts on `SuspendTime`, `SuspendTimeout`, `ResumeTimeout`, `SuspendRate`, `ResumeRate`,
//! `SuspendExcNodes`, `SuspendExcParts`, `SuspendExcStates`, `idle_on_node_suspend` and `max_powered_nodes`.

use alloc::rc::Rc;

use crate::controller::Controller;
use crate::controller::clock::TICK;
use crate::controller::timers::round_up;
use crate::model::command::ReservationFlag;
use crate::model::config::SparedState;
use crate::model::ids::NodeId;
use crate::model::node_state::{BaseState, Power, PowerDown, REBOOT_TIMEOUT, RESUME_TIMEOUT};
use crate::model::obstacle::pass::PassObstacle;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};

/// What a round does to a node.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    PowerUp,
    PowerDown,
    /// Powers it down after its `SuspendTime`, unless an exclusion spares it.
    Suspend,
    FinishPoweringDown,
    GiveUpBoot,
    IssueReboot,
    GiveUpReboot,
}

impl Controller {
    /// What comes next for the node if nothing intervenes, and from when.
    fn next_step(&self, node: NodeId) -> Option<(Step, Instant)> {
        let (state, times) = (
            &self.node_states[node.index()],
            self.config.node(node).times,
        );
        let after = |since: Instant, time: TimeLimit| Some(since + time.finite()? + Duration(1));
        let once = |step, since, time| Some((step, after(since, time)?));
        let at_once = |step| Some((step, self.now));
        let by_rounds = self.config.rules.reboots_go_with_power_saving;
        let give_up_reboot = || {
            let due = after(state.since, times.resume_timeout)?;
            Some((
                Step::GiveUpReboot,
                if by_rounds { due } else { round_up(due, TICK) },
            ))
        };
        match state.power {
            Power::PoweredDown | Power::PoweringUp if state.flags.power_up => {
                at_once(Step::PowerUp)
            }
            Power::PoweringUp if !by_rounds && !self.config.power.saves => give_up_reboot(),
            Power::PoweringUp => once(Step::GiveUpBoot, state.since, times.resume_timeout),
            Power::PoweringDown => once(
                Step::FinishPoweringDown,
                state.since,
                TimeLimit::Of(times.suspend_timeout),
            ),
            _ if state.reboot.issued => give_up_reboot(),
            _ if state.base == BaseState::Future || !self.is_empty(node) => None,
            _ if state.reboot.requested => {
                at_once(Step::IssueReboot).filter(|_| !state.is_up() || !state.flags.not_responding)
            }
            _ if state.is_up() && state.flags.invalid_reg && state.flags.counts_as_down => None,
            _ if state.power_down != PowerDown::No => at_once(Step::PowerDown),
            _ if !self.config.power.saves || self.config.power.spared.contains(node) => None,
            _ => once(
                Step::Suspend,
                self.node_clock.last_busy[node.index()]?,
                times.suspend_time,
            ),
        }
    }

    /// Call it whenever the node's state or its jobs have changed.
    pub(super) fn set_round_timer(&mut self, node: NodeId) {
        let due = self.next_step(node).map(|(_, due)| due);
        if self.node_clock.rounds.get(node) != due {
            Rc::make_mut(&mut self.node_clock.rounds).set(node, due);
        }
    }

    /// The first round that is still to come and not before `moment`.
    pub fn power_round_from(&self, moment: Instant) -> Instant {
        round_up(
            moment.max(self.now + Duration(1)),
            self.config.power.interval,
        )
    }

    /// The round that gives up on the node's boot, or in which it has finished powering down.
    pub fn timeout_of(&self, node: NodeId) -> Option<Instant> {
        let is_timeout = |(step, _): &(Step, Instant)| {
            matches!(
                step,
                Step::GiveUpBoot | Step::GiveUpReboot | Step::FinishPoweringDown
            )
        };
        self.next_step(node)
            .filter(is_timeout)
            .map(|(_, due)| self.power_round_from(due))
    }

    pub(super) fn next_power_round(&self) -> Option<Instant> {
        if !self.node_clock.waking.is_empty() {
            return Some(self.power_round_from(self.now));
        }
        let mut timers = self.node_clock.rounds.iter().peekable();
        timers.peek()?;
        // An exclusion lasts until something else happens.
        let kept_on = self.kept_on();
        let is_spared = |node| {
            self.next_step(node)
                .is_some_and(|(step, _)| self.is_spared(node, step, &kept_on))
        };
        let (due, _) = timers.find(|(due, node)| *due > self.now || !is_spared(*node))?;
        Some(self.power_round_from(due))
    }

    pub(in crate::controller) fn power_round(&mut self) {
        if self.node_clock.waking.is_empty()
            && self
                .node_clock
                .rounds
                .next()
                .is_none_or(|due| due > self.now)
        {
            return;
        }
        let (kept_on, woken) = (self.kept_on(), self.nodes_for_jobs());
        let mut nodes: NodeSet = self.node_clock.rounds.due(self.now).collect();
        nodes |= &woken;
        for node in nodes.iter() {
            let due = self.next_step(node).filter(|(_, due)| *due <= self.now);
            match due.map(|(step, _)| step) {
                _ if woken.contains(node) => self.power_up(node),
                Some(step) if !self.is_spared(node, step, &kept_on) => self.take_step(node, step),
                _ => {}
            }
        }
        self.finish_all_completing();
    }

    /// The nodes that jobs get a permit for.
    fn nodes_for_jobs(&mut self) -> NodeSet {
        let (mut woken, clock) = (NodeSet::default(), &mut self.node_clock);
        while let Some(id) = clock.waking.front() {
            let job = Some(&self.jobs[*id]).filter(|job| job.is_configuring());
            let held = job.and_then(|job| job.allocation());
            for node in held
                .map(|held| &held.nodes & &self.power.off)
                .unwrap_or_default()
                .iter()
            {
                if !clock.resume_permits.take(self.now) {
                    return woken;
                }
                woken.insert(node);
            }
            clock.waking.pop_front();
        }
        woken
    }

    fn take_step(&mut self, node: NodeId, step: Step) {
        let now = self.now;
        match step {
            Step::PowerUp => {
                if self.node_clock.resume_permits.take(now) {
                    self.power_up(node);
                }
            }
            Step::PowerDown | Step::Suspend => {
                if self.node_clock.suspend_permits.take(now) {
                    self.power_down(node);
                }
            }
            Step::FinishPoweringDown => self.finish_powering_down(node),
            Step::GiveUpBoot => {
                self.change_node(node, |state| {
                    (state.power, state.power_down) = (Power::PoweredDown, PowerDown::No);
                    (
                        state.flags.drain,
                        state.flags.not_responding,
                        state.reboot.issued,
                    ) = (false, false, false);
                });
                self.activate_all_features(node);
                self.set_down(node, RESUME_TIMEOUT);
                self.set_last_busy(node, None);
                self.set_round_timer(node);
            }
            Step::IssueReboot => {
                self.change_node(node, |state| {
                    state.flags.counts_as_down = !state.counts_as_up();
                    (state.base, state.since) = (BaseState::Down, now);
                    (state.reboot.requested, state.reboot.issued) = (false, true);
                    state.add_reason("reboot issued", now);
                });
                self.start_boot(node, now);
            }
            Step::GiveUpReboot => {
                self.change_node(node, |state| {
                    (state.reboot.issued, state.reboot.is_expected_back) = (false, false);
                    state.power = Power::Up;
                });
                self.set_down(node, REBOOT_TIMEOUT);
            }
        }
    }

    fn power_up(&mut self, node: NodeId) {
        let now = self.now;
        self.change_node(node, |state| {
            (state.power, state.flags.power_up, state.since) = (Power::PoweringUp, false, now)
        });
        self.start_boot(node, now);
    }

    fn power_down(&mut self, node: NodeId) {
        let (now, returns) = (self.now, self.config.power.idle_on_node_suspend);
        self.change_node(node, |state| {
            state.flags.drain &= core::mem::take(&mut state.power_down) == PowerDown::No;
            (state.power, state.flags.not_responding, state.since) =
                (Power::PoweringDown, false, now);
            if returns {
                state.flags.counts_as_down = !state.counts_as_up();
                (state.base, state.flags.drain, state.flags.fail) = (BaseState::Up, false, false);
            }
        });
        self.switch_off(node);
    }

    pub(super) fn finish_powering_down(&mut self, node: NodeId) {
        self.set_last_busy(node, None);
        self.change_node(node, |state| {
            (state.power, state.flags.invalid_reg) = (Power::PoweredDown, false)
        });
        self.activate_all_features(node);
    }

    fn is_spared(&self, node: NodeId, step: Step, kept_on: &NodeSet) -> bool {
        let state = &self.node_states[node.index()];
        let holding = || {
            self.reservations
                .iter()
                .filter(|held| held.covers(self.now) && held.nodes.contains(node))
        };
        let is_in = |spared: &SparedState| match spared {
            SparedState::Cloud => state.flags.cloud,
            SparedState::Down => state.base == BaseState::Down,
            SparedState::Drain => state.flags.drain,
            SparedState::Fail => state.flags.fail,
            SparedState::InvalidReg => state.flags.invalid_reg,
            SparedState::NotResponding => state.flags.not_responding,
            SparedState::Planned => self.passes.planned_nodes().contains(node),
            SparedState::Reserved => holding().next().is_some(),
            SparedState::Maintenance => holding().any(|held| held.has(ReservationFlag::Maint)),
        };
        step == Step::Suspend
            && (kept_on.contains(node) || self.config.power.spared_states.iter().any(is_in))
    }

    /// Those that the lists with a count spare at present.
    fn kept_on(&self) -> NodeSet {
        let mut kept = NodeSet::default();
        for (nodes, count) in &self.config.power.spared_counts {
            let is_quiet = |node: &NodeId| {
                let is_present = self.node_states[node.index()].base != BaseState::Future;
                is_present && self.is_empty(*node) && !self.power.rebooting.contains(*node)
            };
            let is_serving = |node: &NodeId| {
                let state = &self.node_states[node.index()];
                state.is_up() && !state.flags.drain
            };
            let on = || nodes.iter().filter(|node| self.power.is_on(*node));
            let busy = on()
                .filter(|node| !is_quiet(node))
                .filter(is_serving)
                .count();
            kept.extend(
                on().filter(is_quiet)
                    .take((*count as usize).saturating_sub(busy)),
            );
        }
        kept
    }

    /// Whether `max_powered_nodes` lets all of `nodes` be on.
    pub(in crate::controller) fn may_power(&self, nodes: &NodeSet) -> Result<(), PassObstacle> {
        let Some(most) = self.config.power.max_powered_nodes else {
            return Ok(());
        };
        let mut powered = self.config.all_nodes();
        powered.retain(|node| {
            let state = &self.node_states[node.index()];
            state.base != BaseState::Future
                && (!self.power.off.contains(node) || state.flags.power_up)
        });
        let (needed, powered) = ((nodes - &powered).len() as u32, powered.len() as u32);
        match needed + powered > most {
            true => Err(PassObstacle::MaxPoweredNodes {
                needed,
                powered,
                most,
            }),
            false => Ok(()),
        }
    }
}
