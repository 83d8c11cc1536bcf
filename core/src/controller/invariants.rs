//! What holds of the controller after every command and every turn. The property tests check it.

use super::Controller;
use crate::model::ids::NodeId;
use crate::model::job::{Job, JobPhase, JobState};
use crate::select::Activity;

impl Controller {
    /// Panics with the first invariant that is broken.
    pub fn check_invariants(&self) {
        self.jobs.check_indexes();
        for job in self.jobs.all() {
            self.check_phase(job);
            self.check_holdings(job);
        }
        (0..self.config.nodes.len())
            .map(NodeId::new)
            .for_each(|node| self.check_node(node));
        assert!(
            self.completing == *self.jobs.epilogs.nodes() || !self.completing_jobs.is_empty(),
            "nodes are completing, but no job is"
        );
    }

    fn check_phase(&self, job: &Job) {
        let (id, times) = (job.id, job.times);
        assert!(
            !job.completing
                || self.completing_jobs.contains(&id)
                || !self.jobs.epilogs.of(id).is_empty(),
            "job {id} would never finish completing"
        );
        match &job.phase {
            JobPhase::Pending(pending) => assert!(
                job.completing || pending.last_run.is_none(),
                "pending job {id} has an allocation"
            ),
            JobPhase::Running(_) | JobPhase::Suspended(_) => {
                assert!(!job.completing, "job {id} has started while completing");
                assert!(
                    times.start.is_some() && times.end.is_some() && job.spec.time_limit.is_some(),
                    "started job {id} lacks a start, an end or a limit"
                );
            }
            JobPhase::Ended(_) => assert!(
                times.end.is_some_and(|end| end <= self.now),
                "job {id} has ended, but its end is {:?}",
                times.end
            ),
        }
    }

    /// The occupancy and the ledger each keep their own account of what a job holds.
    fn check_holdings(&self, job: &Job) {
        let (id, state) = (job.id, job.state());
        let held = job.allocation().filter(|_| state.holds_nodes());
        let running_job = self.occupancy.running_job(id);
        assert_eq!(
            running_job
                .map(|running_job| (&running_job.allocation.nodes, running_job.allocation.cpus())),
            held.map(|held| (&held.nodes, held.cpus())),
            "the occupancy is wrong about what job {id} holds"
        );
        assert_eq!(
            running_job.is_some_and(|running_job| running_job.activity == Activity::Running),
            state == JobState::Running,
            "the occupancy is wrong about whether job {id} runs"
        );
        assert_eq!(
            self.accounting.ledger.charges.contains_key(&id),
            held.is_some() && job.spec.association.is_some(),
            "the ledger is wrong about job {id}"
        );
    }

    fn check_node(&self, node: NodeId) {
        let (state, name) = (
            &self.node_states[node.index()],
            &self.config.node(node).name,
        );
        assert_eq!(
            (self.up.contains(node), self.available.contains(node)),
            (state.counts_as_up(), state.takes_jobs()),
            "the sets of nodes are wrong about {name}"
        );
        for (running_job, _) in self.occupancy.running_jobs_on(node) {
            let held = self.jobs.get(running_job.job).and_then(Job::allocation);
            assert!(
                state.is_up() && held.is_some_and(|held| held.nodes.contains(node)),
                "job {} has no business on {name}",
                running_job.job
            );
        }
    }
}
