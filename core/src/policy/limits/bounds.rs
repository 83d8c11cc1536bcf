//! Which limits bind a job, in Slurm's order of precedence.
//!
//! A limit that the first QOS sets hides the same limit of the second, and either hides that of
//! every association. Limits on a group hold at each level of the account tree.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::ptr;

use crate::model::command::Limit;
use crate::model::ids::{AssociationId, QosId};
use crate::model::job::Job;
pub use crate::policy::accounts::Bound;
use crate::policy::accounts::{Accounting, LimitScope, LimitSet, values_of};

/// The limits that Slurm looks at in one check, in its order.
pub struct Checklist {
    pub qos: &'static [Limit],
    pub association: &'static [Limit],
    /// Whether the second QOS's `LimitFactor` counts where the first has none.
    pub second_qos_scales: bool,
}

impl Checklist {
    /// A shortcut for [`Self::bounds`], which goes by the directory and these alone.
    pub fn known_bounds(
        &'static self,
        accounting: &Accounting,
        job: &Job,
        qos: [Option<QosId>; 2],
    ) -> Rc<[Bound]> {
        let key = (
            ptr::from_ref(self).addr(),
            job.spec.association,
            job.user,
            qos,
        );
        let digest = accounting.digest();
        let mut known = digest.bounds.borrow_mut();
        let bounds = known
            .entry(key)
            .or_insert_with(|| self.bounds(accounting, job, qos).into());
        #[cfg(test)]
        assert_eq!(**bounds, *self.bounds(accounting, job, qos));
        bounds.clone()
    }

    pub fn bounds(
        &self,
        accounting: &Accounting,
        job: &Job,
        qos: [Option<QosId>; 2],
    ) -> Vec<Bound> {
        let mut bounds = Vec::new();
        if let Some(association) = job.spec.association {
            for id in qos.into_iter().flatten() {
                self.add_for_qos(&mut bounds, accounting, job, id);
            }
            self.add_for_association(&mut bounds, accounting, association, qos);
        }
        bounds
    }

    fn add_for_qos(&self, bounds: &mut Vec<Bound>, accounting: &Accounting, job: &Job, id: QosId) {
        let table = &accounting.qos(id).limits;
        let in_force = LimitSet::of(table);
        let account = job
            .spec
            .association
            .and_then(|own| accounting.directory.association(own).parent);
        let earlier = bounds.len();
        for &limit in self.qos.iter().filter(|limit| in_force.has(**limit)) {
            let scope = match account {
                Some(account) if limit.is_per_account() => LimitScope::QosAccount(id, account),
                _ if limit.is_of_group() => LimitScope::Qos(id),
                _ => LimitScope::QosUser(id, job.user),
            };
            for (resource, set) in values_of(table, limit) {
                if !bounds[..earlier]
                    .iter()
                    .any(|b| (b.limit, b.resource) == (limit, resource))
                {
                    bounds.push(Bound {
                        limit,
                        resource,
                        value: accounting.qos(id).in_force(limit, resource, set.value),
                        span: set.span,
                        source: None,
                        scope,
                    });
                }
            }
        }
    }

    fn add_for_association(
        &self,
        bounds: &mut Vec<Bound>,
        accounting: &Accounting,
        own: AssociationId,
        qos: [Option<QosId>; 2],
    ) {
        let directory = &accounting.directory;
        let set_by = |id| LimitSet::of(&directory.association(id).limits);
        let in_force: LimitSet = directory.lineage(own).map(set_by).collect();
        if !in_force.has_any(self.association) {
            return;
        }
        let governing = qos.into_iter().flatten().map(|id| accounting.qos(id));
        let scaling = if self.second_qos_scales { 2 } else { 1 };
        let factor = governing
            .clone()
            .take(scaling)
            .find_map(|qos| qos.limit_factor);
        let is_hidden = |limit: Limit, resource| {
            let rivals = [limit, rival(limit)].map(|limit| (limit, resource));
            governing
                .clone()
                .any(|qos| rivals.iter().any(|key| qos.limits.contains_key(key)))
        };
        for id in directory.lineage(own) {
            let in_force = if id == own { in_force } else { set_by(id) };
            for &limit in self
                .association
                .iter()
                .filter(|limit| in_force.has(**limit) && (id == own || limit.is_of_group()))
            {
                for (resource, (source, set)) in directory.limit(id, limit) {
                    let value = match (limit, factor) {
                        (Limit::GrpTres | Limit::MaxTresPerJob, Some(factor)) if factor > 0.0 => {
                            (set.value as f64 * factor) as u64
                        }
                        _ => set.value,
                    };
                    let (span, source, scope) =
                        (set.span, Some(source), LimitScope::Association(id));
                    let bound = Bound {
                        limit,
                        resource,
                        value,
                        span,
                        source,
                        scope,
                    };
                    bounds.extend((!is_hidden(limit, resource)).then_some(bound));
                }
            }
        }
    }
}

/// The other QOS limit that hides an association's.
fn rival(limit: Limit) -> Limit {
    match limit {
        Limit::MaxJobsPerUser => Limit::MaxJobsPerAccount,
        Limit::MaxSubmitJobsPerUser => Limit::MaxSubmitJobsPerAccount,
        other => other,
    }
}
