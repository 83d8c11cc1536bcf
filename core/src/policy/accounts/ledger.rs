//! What running jobs hold, and what jobs have used, summed for each account and QOS.

use alloc::collections::BTreeSet;
use alloc::rc::Rc;
use alloc::vec::Vec;

use super::{ByScope, Extended, LimitScope};
use crate::model::hash::HashMap;
use crate::model::ids::{AssociationId, JobId};
use crate::model::sets::NodeSet;

/// One started job's part in the sums.
#[derive(Clone, Debug)]
pub struct Charge {
    pub scopes: Rc<[LimitScope]>,
    pub held: Rc<[u64]>,
    pub nodes: Rc<NodeSet>,
    /// What each second adds to raw usage.
    pub billed: f64,
    /// Its time limit in seconds, as it was last charged.
    pub limit: u64,
    /// The part of that limit, scaled by the usage factor, that still counts as running time.
    pub seconds_ahead: u64,
}

impl Charge {
    fn held_for(&self, seconds: u64) -> Vec<u64> {
        let amounts = self.held.iter();
        Vec::from_iter(amounts.map(|amount| amount.saturating_mul(seconds)))
    }
}

/// The started jobs of one scope.
#[derive(Clone, Debug, Default)]
pub struct RunningUsage {
    pub jobs: BTreeSet<JobId>,
    pub held: Vec<u64>,
    /// Of each resource, times the seconds that the jobs may still run.
    pub ahead: Vec<u64>,
}

/// Past use in seconds, as it has decayed since.
#[derive(Clone, Debug, Default)]
pub struct DecayedUsage {
    pub billed: Extended,
    pub wall: f64,
    pub resources: Vec<f64>,
}

impl DecayedUsage {
    /// The factor is given in both forms, as it serves many.
    pub fn scale(&mut self, factor: f64, extended: Extended) {
        self.billed = self.billed * extended;
        self.wall *= factor;
        self.resources.iter_mut().for_each(|used| *used *= factor);
    }

    /// A `sign` of -1 takes it away.
    #[inline]
    pub fn add(&mut self, other: &Self, sign: f64) {
        self.billed = match sign > 0.0 {
            true => self.billed + other.billed,
            false => (self.billed.to_f64() - other.billed.to_f64()).into(),
        };
        self.wall = (self.wall + sign * other.wall).max(0.0);
        if self.resources.len() < other.resources.len() {
            self.resources.resize(other.resources.len(), 0.0);
        }
        for (used, more) in self.resources.iter_mut().zip(&other.resources) {
            *used = (*used + sign * more).max(0.0);
        }
    }

    pub fn minutes(&self, resource: usize) -> u64 {
        self.resources
            .get(resource)
            .map_or(0, |used| (used / 60.0) as u64)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub charges: HashMap<JobId, Charge>,
    /// Kept only where limits are enforced.
    pub tallies: ByScope<RunningUsage>,
    /// Of associations and whole QOS.
    pub usage: ByScope<DecayedUsage>,
}

impl Ledger {
    pub fn hold(&mut self, job: JobId, charge: &Charge) {
        let ahead = charge.held_for(charge.seconds_ahead);
        for scope in charge.scopes.iter() {
            let tally = self.tallies.slot(*scope).get_or_insert_default();
            tally.jobs.insert(job);
            tally.ahead.resize(charge.held.len(), 0);
            tally.held.resize(charge.held.len(), 0);
            adjust(&mut tally.held, &charge.held, u64::saturating_add);
            adjust(&mut tally.ahead, &ahead, u64::saturating_add);
        }
    }

    pub fn release(&mut self, job: JobId, charge: &Charge) {
        for scope in charge.scopes.iter() {
            if let Some(tally) = self.tallies.slot(*scope) {
                tally.jobs.remove(&job);
                adjust(&mut tally.held, &charge.held, u64::saturating_sub);
            }
        }
    }

    /// Adds or subtracts running time for a job, in those of its scopes that `counts` accepts.
    pub fn change_ahead(
        &mut self,
        job: JobId,
        seconds: u64,
        by: impl Fn(u64, u64) -> u64 + Copy,
        counts: impl Fn(LimitScope) -> bool,
    ) {
        let Some(charge) = self.charges.get_mut(&job) else {
            return;
        };
        charge.seconds_ahead = by(charge.seconds_ahead, seconds);
        let amounts = charge.held_for(seconds);
        for scope in charge.scopes.iter().filter(|scope| counts(**scope)) {
            if let Some(tally) = self.tallies.slot(*scope) {
                adjust(&mut tally.ahead, &amounts, by);
            }
        }
    }

    pub fn billed(&self, association: AssociationId) -> Extended {
        let usage = self.usage.get(LimitScope::Association(association));
        usage.map_or(Extended::ZERO, |usage| usage.billed)
    }

    pub fn charges_in(&self, scope: LimitScope) -> impl Iterator<Item = (JobId, &Charge)> {
        let jobs = self
            .tallies
            .get(scope)
            .into_iter()
            .flat_map(|tally| &tally.jobs);
        jobs.filter_map(|job| Some((*job, self.charges.get(job)?)))
    }

    /// A node counts once, however many of the scope's jobs share it.
    pub fn nodes_in(&self, scope: LimitScope) -> NodeSet {
        let mut nodes = NodeSet::default();
        for (_, charge) in self.charges_in(scope) {
            nodes |= &charge.nodes;
        }
        nodes
    }
}

fn adjust(sums: &mut [u64], amounts: &[u64], by: impl Fn(u64, u64) -> u64) {
    for (sum, amount) in sums.iter_mut().zip(amounts) {
        *sum = by(*sum, *amount);
    }
}
