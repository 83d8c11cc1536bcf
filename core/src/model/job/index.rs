//! A shortcut: the few pending jobs that have something, without a look at all the others.

use alloc::vec::Vec;

use super::{Job, JobTable, Revision};
use crate::model::ids::JobId;

/// It belongs to one table, and is cloned along with that.
#[derive(Clone, Debug)]
pub struct PendingIndex<T> {
    seen: Revision,
    members: Vec<(JobId, T)>,
}

impl<T> Default for PendingIndex<T> {
    fn default() -> Self {
        Self {
            seen: Revision::default(),
            members: Vec::new(),
        }
    }
}

impl<T: Copy> PendingIndex<T> {
    /// By id. `value` must be the same function at every call.
    pub fn members(&mut self, jobs: &JobTable, value: fn(&Job) -> Option<T>) -> &[(JobId, T)] {
        let changed = jobs.changed_since(core::mem::replace(&mut self.seen, jobs.revision()));
        if !changed.is_empty() {
            let mut members = Vec::with_capacity(self.members.len());
            let mut rest = self.members.as_slice();
            for id in changed {
                let before = rest.iter().take_while(|(other, _)| *other < id).count();
                members.extend_from_slice(&rest[..before]);
                rest = &rest[before..];
                if rest.first().is_some_and(|(other, _)| *other == id) {
                    rest = &rest[1..];
                }
                let job = jobs.get(id).filter(|job| job.is_pending());
                members.extend(job.and_then(value).map(|value| (id, value)));
            }
            members.extend_from_slice(rest);
            self.members = members;
        }
        #[cfg(test)]
        {
            let plain = jobs
                .all()
                .filter(|job| job.is_pending() && value(job).is_some());
            assert!(
                plain
                    .map(|job| job.id)
                    .eq(self.members.iter().map(|(id, _)| *id))
            );
        }
        &self.members
    }
}
