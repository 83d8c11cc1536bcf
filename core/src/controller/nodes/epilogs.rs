//! `COMPLETING`: the nodes that a job is leaving, and the passes that wait for it.
//!
//! Acts on `EpilogTime` and `CompleteWait`.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;

use crate::controller::Controller;
use crate::model::ids::JobId;
use crate::model::job::Epilog;
use crate::model::node_state::PowerDown;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant, TimeLimit};

impl Controller {
    /// Begins the job's epilog on those of its nodes that are on and not down.
    pub(in crate::controller) fn begin_epilogs(&mut self, id: JobId, nodes: &NodeSet) {
        let mut by_length = BTreeMap::<TimeLimit, NodeSet>::new();
        let mut running = nodes.clone();
        if !self.power.are_on(nodes) || !nodes.is_subset(&self.up) {
            running.retain(|node| self.power.is_on(node) && self.node_states[node.index()].is_up());
        }
        for node in running.iter().take_while(|_| self.config.has_epilog_times) {
            by_length
                .entry(self.config.node(node).epilog_time())
                .or_default()
                .insert(node);
        }
        by_length.remove(&TimeLimit::Of(Duration::ZERO));
        for (length, nodes) in by_length {
            let end = length.finite().map(|length| self.now + length);
            Rc::make_mut(&mut self.jobs.epilogs).begin(id, Epilog { end, nodes });
        }
        self.completing |= &running;
    }

    /// For a job that is completing as the scenario begins. That lasts at least another second.
    pub(in crate::controller) fn load_epilogs(&mut self, id: JobId, nodes: NodeSet) {
        let longest = nodes
            .iter()
            .map(|node| self.config.node(node).epilog_time())
            .max();
        let since = self.jobs[id].times.end.unwrap_or(self.now);
        let end = longest
            .map_or(Some(Duration::ZERO), TimeLimit::finite)
            .map(|length| (since + length).max(self.now + Duration(1)));
        self.completing |= &nodes;
        self.nodes_left(&nodes);
        self.jobs[id].completing = true;
        Rc::make_mut(&mut self.jobs.epilogs).begin(id, Epilog { end, nodes });
    }

    /// Call it when a job has given back its cores on these nodes.
    pub(in crate::controller) fn nodes_left(&mut self, nodes: &NodeSet) {
        if nodes.overlaps(&self.node_clock.watched) {
            for node in (nodes & &self.node_clock.watched).iter() {
                self.set_last_busy(node, Some(self.now));
                self.set_round_timer(node);
            }
        }
    }

    pub(in crate::controller) fn end_epilogs(&mut self) {
        if self
            .jobs
            .epilogs
            .next_end()
            .is_some_and(|end| end <= self.now)
        {
            let jobs = Rc::make_mut(&mut self.jobs.epilogs).end_by(self.now);
            self.completing_jobs.extend(jobs);
            self.pass_wanted = true;
            self.finish_all_completing();
        }
    }

    /// Frees the completing nodes whose epilogs are all over.
    pub(in crate::controller) fn free_completed_nodes(&mut self) {
        let mut freed = core::mem::replace(&mut self.completing, self.jobs.epilogs.nodes().clone());
        freed &= &self.node_clock.watched;
        freed -= &self.completing;
        self.nodes_left(&freed);
        for node in freed.iter() {
            let state = &self.node_states[node.index()];
            let is_due = state.power_down == PowerDown::WhenIdle && !self.runs_a_job(node);
            if is_due || state.flags.counts_as_down {
                self.change_node(node, |state| {
                    state.flags.counts_as_down = false;
                    state.power_down = if is_due {
                        PowerDown::Due
                    } else {
                        state.power_down
                    };
                });
            }
        }
    }

    /// The completing jobs that ended at most `CompleteWait` ago, each with when that no longer holds.
    pub(in crate::controller) fn awaited_completions(
        &self,
    ) -> impl Iterator<Item = (JobId, Instant)> {
        let wait = self.config.scheduler.complete_wait;
        let jobs = self
            .jobs
            .epilogs
            .jobs()
            .take_while(move |_| wait > Duration::ZERO);
        let ends =
            jobs.filter_map(move |id| Some((id, self.jobs[id].times.end? + wait + Duration(1))));
        ends.filter(|(_, over)| *over > self.now)
    }
}
