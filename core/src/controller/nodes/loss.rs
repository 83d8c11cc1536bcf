//! "A job loses a node" in `docs/rules/nodes.md`.
//!
//! Acts on `--no-kill` and `requeue_on_resume_failure`.

use alloc::rc::Rc;
use alloc::vec::Vec;

use crate::controller::{Controller, EventKind};
use crate::model::arrange::Arrange;
use crate::model::ids::{JobId, NodeId};
use crate::model::job::JobState;
use crate::model::node_state::BaseState;
use crate::model::reason::Reason;

impl Controller {
    /// As the controller itself does.
    pub(super) fn set_down(&mut self, node: NodeId, reason: &str) {
        let now = self.now;
        self.change_node(node, |state| {
            (state.base, state.span) = (BaseState::Down, None);
            state.add_reason(reason, now);
        });
        self.clock.repair_due = true;
        self.take_from_jobs(node);
    }

    /// Requeues or ends the jobs on the node, with their other parts. Completing ones stop waiting for it.
    pub(super) fn take_from_jobs(&mut self, node: NodeId) {
        if self.jobs.epilogs.nodes().contains(node) {
            let jobs = Rc::make_mut(&mut self.jobs.epilogs).give_up(node);
            self.completing_jobs.extend(jobs);
        }
        self.completing.remove(node);
        let on_node = self.occupancy.running_jobs_on(node);
        let mut ids: Vec<JobId> = on_node
            .flat_map(|(running, _)| self.jobs[running.job].parts())
            .collect();
        ids.arrange_by_key(|id| self.jobs[*id].rank);
        ids.dedup();
        for id in ids {
            let nodes_of = |id: JobId| self.jobs[id].allocation().map(|held| &held.nodes);
            let job = &self.jobs[id];
            // An earlier part that was only on this node has let go of it, which spares later ones.
            let hit = job
                .parts()
                .filter_map(nodes_of)
                .any(|nodes| nodes.contains(node));
            let Some(mut held) = nodes_of(id)
                .filter(|_| hit && job.state().holds_nodes())
                .cloned()
            else {
                continue;
            };
            let failed_to_boot = job.is_configuring() && !self.power.is_on(node);
            if job.spec.options.no_kill && held.len() > 1 && !job.is_configuring() {
                held.remove(node);
                self.shrink(id, &held);
                continue;
            }
            let is_requeued = job.spec.may_requeue
                || (failed_to_boot && self.config.power.requeue_on_resume_failure);
            let state = Rc::new(self.node_states[node.index()].clone());
            self.log(id, EventKind::LostNode { node, state });
            if is_requeued {
                if held.len() == 1 {
                    self.keep_former_tres(id);
                }
                self.send_back(id);
                let expediting = self.jobs[id].spec.options.expedite;
                self.jobs[id].while_pending(|pending| pending.expediting = expediting);
            } else {
                self.jobs[id].reason.set(Reason::NodeDown);
                self.end(id, JobState::NodeFail);
            }
            // With no node left to answer, it has nothing to wait for.
            if !held.overlaps(&self.completing) {
                self.finish_completing(id);
            }
        }
        self.set_round_timer(node);
    }
}
