//! Jobs that hold their nodes while those boot.
//!
//! Acts on `--reboot` and `PowerDownOnIdle`.

use alloc::vec::Vec;

use crate::controller::{Controller, EventKind};
use crate::model::ids::JobId;
use crate::model::job::Job;
use crate::model::node_state::{Power, PowerDown};
use crate::model::sets::NodeSet;
use crate::model::time::{Instant, TimeLimit};

impl Controller {
    /// Call it when the job has just been given its nodes.
    pub(in crate::controller) fn take_nodes(&mut self, id: JobId) {
        let (job, now) = (&self.jobs[id], self.now);
        let Some(held) = job.allocation().cloned() else {
            return;
        };
        let powers_down = self.config.partition(job.partition).power.down_on_idle
            && self.config.power.has_suspend_program;
        let reboots = job.spec.options.reboot
            && !held
                .nodes
                .iter()
                .any(|node| self.node_states[node.index()].flags.cloud);
        if !powers_down && !reboots && !held.nodes.overlaps(&self.node_clock.watched) {
            return self.configure_with_other_parts(id);
        }
        let is_issued = self.config.rules.reboots_go_with_power_saving;
        for node in held.nodes.iter() {
            let state = &self.node_states[node.index()];
            if !powers_down && !reboots && state.reason.is_none() {
                self.set_round_timer(node);
                continue;
            }
            self.change_node(node, |state| {
                state.reason = None;
                if powers_down {
                    state.power_down = state.power_down.max(PowerDown::WhenIdle);
                }
                if reboots {
                    (state.power, state.since) = (Power::PoweringUp, now);
                    state.reboot.issued |= is_issued;
                    state.flags.not_responding = true;
                }
            });
            if reboots {
                self.start_boot(node, now);
            }
        }
        if !self.power.are_on(&held.nodes) {
            self.begin_configuring(id);
        }
        self.configure_with_other_parts(id);
    }

    /// The main pass puts back the nodes that it found available, even if a job now reboots them.
    pub(in crate::controller) fn overlook_reboot(&mut self, id: JobId) -> NodeSet {
        let job = &self.jobs[id];
        let held = job.allocation().filter(|_| job.spec.options.reboot);
        let rebooted = held
            .map(|held| &held.nodes - &self.available)
            .unwrap_or_default();
        rebooted
            .iter()
            .for_each(|node| self.change_node(node, |state| state.flags.not_responding = false));
        rebooted
    }

    /// For a job that the scenario begins with, whose nodes have been booting since its start.
    pub(in crate::controller) fn load_nodes(&mut self, id: JobId, is_configuring: bool) {
        let job = &self.jobs[id];
        let (start, held) = (
            job.times.start.unwrap_or(self.now),
            job.allocation().cloned().unwrap_or_default(),
        );
        for node in (&held.nodes & &self.node_clock.watched).iter() {
            // Had that been too long ago, Slurm would have given up on the node by now.
            let is_in_time =
                TimeLimit::Of(self.now - start) < self.config.node(node).times.resume_timeout;
            if is_configuring && is_in_time && self.power.booting.contains(node) {
                self.change_node(node, |state| state.since = state.since.min(start));
                self.switch_off(node);
                self.start_boot(node, self.node_states[node.index()].since);
            }
            self.set_round_timer(node);
        }
        if is_configuring {
            self.begin_configuring(id);
            self.node_clock.has_booted = true;
        }
    }

    /// The script of a heterogeneous job waits for the nodes of all its parts.
    fn configure_with_other_parts(&mut self, id: JobId) {
        let parts = self.jobs[id].parts();
        if parts.clone().any(|part| self.jobs[part].is_configuring()) {
            parts.for_each(|part| self.begin_configuring(part));
        }
    }

    fn begin_configuring(&mut self, id: JobId) {
        let Some(run) = self.jobs[id].phase.run_mut().filter(|run| !run.configuring) else {
            return;
        };
        run.configuring = true;
        if run.allocation.nodes.overlaps(&self.power.off) {
            self.node_clock.waking.push_back(id);
        }
        self.node_clock.configuring.insert(id);
        self.log(id, EventKind::Configuring);
        self.set_timers(id);
    }

    /// From when the periodic check may find a job's nodes ready.
    pub(in crate::controller) fn configuring_due(&self) -> Option<Instant> {
        (self.node_clock.has_booted && !self.node_clock.configuring.is_empty()).then_some(self.now)
    }

    /// The periodic check that starts the jobs whose nodes are all on.
    pub(in crate::controller) fn finish_configuring(&mut self) {
        if !core::mem::take(&mut self.node_clock.has_booted) {
            return;
        }
        self.node_clock
            .configuring
            .retain(|id| self.jobs[*id].is_configuring());
        let has_nodes = |job: &Job| {
            job.allocation()
                .is_none_or(|held| self.power.are_on(&held.nodes))
        };
        let is_ready = |id: &JobId| {
            self.jobs[*id]
                .parts()
                .all(|part| has_nodes(&self.jobs[part]))
        };
        let ready: Vec<JobId> = self
            .node_clock
            .configuring
            .iter()
            .copied()
            .filter(is_ready)
            .collect();
        for id in ready {
            self.node_clock.configuring.remove(&id);
            let job = &mut self.jobs[id];
            job.phase
                .run_mut()
                .into_iter()
                .for_each(|run| (run.configuring, run.suspension.changed) = (false, None));
            job.times.start = Some(self.now);
            job.times.end = Some(self.now + job.spec.time_limit.unwrap_or_default().or_year());
            self.set_timers(id);
            self.log(id, EventKind::Configured);
            self.touch();
        }
    }
}
