//! What happens to nodes: power saving, boots and registration, reboots and epilogs.
//!
//! The rules are in `docs/rules/nodes.md`.

mod boots;
mod commands;
mod configuring;
mod epilogs;
mod loss;
mod permits;
mod power_saving;

use alloc::collections::{BTreeSet, VecDeque};
use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;

use super::Controller;
use super::timers::Timers;
use crate::model::config::Config;
use crate::model::ids::{JobId, NodeId};
use crate::model::job::JobState;
use crate::model::node_state::{NodeState, Power, PowerDown};
use crate::model::scenario::StartState;
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use permits::Rate;

/// What the controller keeps of its nodes besides their states, and what their hardware is doing.
#[derive(Clone, Debug)]
pub struct NodeClock {
    /// By node: when it was last busy, booted or resumed. `None` while nothing has used it since it was off.
    last_busy: Rc<Vec<Option<Instant>>>,
    /// From when a round of power saving has something to do for each node.
    rounds: Rc<Timers<NodeId>>,
    /// When each node that is booting will register, if it ever will.
    boots: Rc<Timers<NodeId>>,
    /// Those whose daemon doesn't run.
    silent: NodeSet,
    /// The cloud nodes that the controller has never heard from, nor expected to.
    unheard: NodeSet,
    /// Those for which it matters when jobs come and go.
    watched: NodeSet,
    /// The jobs that have a node whose boot has yet to be started, by their start.
    waking: VecDeque<JobId>,
    configuring: BTreeSet<JobId>,
    /// A node has come on since the last periodic check.
    has_booted: bool,
    suspend_permits: Rate,
    resume_permits: Rate,
}

impl NodeClock {
    pub fn new(config: &Config, now: Instant) -> Self {
        let permits = |rate| Rate::new(rate, config, now);
        Self {
            last_busy: Rc::new(vec![Some(now); config.nodes.len()]),
            rounds: Rc::default(),
            boots: Rc::default(),
            silent: NodeSet::default(),
            unheard: NodeSet::default(),
            watched: NodeSet::default(),
            waking: VecDeque::new(),
            configuring: BTreeSet::new(),
            has_booted: false,
            suspend_permits: permits(config.power.suspend_rate),
            resume_permits: permits(config.power.resume_rate),
        }
    }
}

impl Controller {
    /// Gives each node the state that it begins with. Those that are on register, unless `start` has their state.
    pub(super) fn start_nodes(&mut self, start: &StartState) {
        let config = self.config.clone();
        let mut given = vec![None; config.nodes.len()];
        start
            .nodes
            .iter()
            .for_each(|(node, state)| given[node.index()] = Some(state));
        let held = start.jobs.iter().filter(|job| job.state != "CONFIGURING");
        let in_use: NodeSet = held
            .flat_map(|job| &job.holdings)
            .map(|held| held.node)
            .collect();
        for (index, node) in config.nodes.iter().enumerate() {
            let id = NodeId::new(index);
            let mut state = given[index].unwrap_or(&node.initial_state).clone();
            state.flags.cloud |= node.initial_state.flags.cloud;
            state.since = self.now;
            if given[index].is_none() && in_use.contains(id) {
                state.power = Power::Up;
            }
            if given[index].is_none() && state.power == Power::Up && !node.shortfalls.is_empty() {
                self.invalidate(id, &mut state);
                state.flags.counts_as_down = true;
            }
            self.node_clock
                .silent
                .set(id, state.power != Power::Up || state.flags.not_responding);
            if state.power == Power::PoweredDown {
                self.set_last_busy(id, None);
                self.node_clock.unheard.insert(id);
            }
            if state.power == Power::PoweringUp || state.reboot.issued {
                self.start_boot(id, self.now);
            }
            self.set_node_state(id, state);
        }
    }

    pub(super) fn set_node_state(&mut self, node: NodeId, state: NodeState) {
        self.available.set(node, state.takes_jobs());
        self.up.set(node, state.counts_as_up());
        self.power.note(node, &state);
        let is_changing =
            state.power_down != PowerDown::No || state.reboot.requested || state.reboot.issued;
        let is_watched = self.config.power.saves || state.power != Power::Up || is_changing;
        let was_watched = self.node_clock.watched.contains(node);
        self.node_clock.watched.set(node, is_watched);
        Rc::make_mut(&mut self.node_states)[node.index()] = state;
        if is_watched || was_watched {
            self.set_round_timer(node);
        }
    }

    fn change_node(&mut self, node: NodeId, change: impl FnOnce(&mut NodeState)) {
        let mut state = self.node_states[node.index()].clone();
        change(&mut state);
        self.set_node_state(node, state);
    }

    fn set_last_busy(&mut self, node: NodeId, time: Option<Instant>) {
        if self.node_clock.last_busy[node.index()] != time {
            Rc::make_mut(&mut self.node_clock.last_busy)[node.index()] = time;
        }
    }

    fn runs_a_job(&self, node: NodeId) -> bool {
        let mut jobs = self.occupancy.running_jobs_on(node);
        jobs.any(|(running, _)| self.jobs[running.job].state() == JobState::Running)
    }

    /// It has no job, whether running, suspended or completing.
    fn is_empty(&self, node: NodeId) -> bool {
        self.occupancy.running_jobs_on(node).next().is_none() && !self.completing.contains(node)
    }

    /// The next end of an epilog or a boot, or the next round that has something to do.
    pub(super) fn next_node_event(&self) -> Option<Instant> {
        let moments = [
            self.jobs.epilogs.next_end(),
            self.node_clock.boots.next(),
            self.next_power_round(),
        ];
        moments.into_iter().flatten().min()
    }
}
