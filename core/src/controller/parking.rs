//! A shortcut: a job that is held, or waits for another, is not checked again until it or that
//! other has changed.

use alloc::vec::Vec;

use super::Controller;
use crate::model::ids::JobId;
use crate::model::job::{DependencyKind, DependencyState, Job};
use crate::model::reason::Reason;
use crate::policy::dependency;

impl Controller {
    /// Call it when the job has been found not to be eligible. It is parked only if that check left
    /// it as it was, so that the next would too.
    pub(super) fn park(&mut self, id: JobId) {
        if let Some(awaited) = self.only_waits_for(&self.jobs[id]) {
            self.jobs.park(id, awaited);
        }
    }

    fn only_waits_for(&self, job: &Job) -> Option<Vec<JobId>> {
        let terms = &job.spec.dependencies.terms;
        let is_still = job.is_pending()
            && !job.completing
            && job.times.start.is_none()
            && job.times.eligible.is_none()
            && job.spec.reservation_choices.is_empty()
            && self.watches_no_clock(job)
            && dependency::next_fulfilment(&self.jobs, job).is_none()
            && terms
                .iter()
                .all(|term| term.kind != DependencyKind::AfterCorr && term.delay.0 == 0);
        match *job.reason {
            _ if !is_still => None,
            Reason::JobHeldAdmin | Reason::JobHeldUser => {
                (job.priority.value == 0 && terms.is_empty()).then(Vec::new)
            }
            Reason::DependencyNeverSatisfied => Some(Vec::new()),
            Reason::Dependency => terms
                .iter()
                .filter(|term| term.progress == DependencyState::Unfulfilled)
                .map(|term| dependency::decided_by(&self.jobs, job, term))
                .collect(),
            _ => None,
        }
    }
}
