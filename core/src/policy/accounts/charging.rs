//! Enters a job's start, progress and end in the ledger.
//!
//! Usage decays by `PriorityDecayHalfLife`.

use alloc::rc::Rc;

use super::{Accounting, Charge, DecayedUsage, Extended, LimitScope, SelectedResources};
use crate::model::command::QosFlag;
use crate::model::config::Config;
use crate::model::ids::QosId;
use crate::model::job::Job;
use crate::model::time::{Duration, Instant, TimeLimit};

/// Slurm reckons with no limit as with the largest 32-bit number of minutes.
pub fn limit_minutes(limit: TimeLimit) -> u64 {
    let minutes = |limit: Duration| limit.whole_minutes().max(0) as u64;
    limit.finite().map_or(u32::MAX.into(), minutes)
}

/// What is left of usage after this long.
pub fn decay(config: &Config, elapsed: Duration) -> f64 {
    match config.priority.decay_half_life.0 {
        ..=0 => 1.0,
        // Slurm rounds ln 2 to three places, which makes the half-life slightly longer than it says.
        half_life => libm::pow(1.0 - (693.0 / 1000.0) / half_life as f64, elapsed.0 as f64),
    }
}

impl Accounting {
    /// The scopes that a job counts in under these QOS.
    pub fn scopes<'a>(
        &'a self,
        job: &Job,
        qos: impl Iterator<Item = QosId> + 'a,
    ) -> impl Iterator<Item = LimitScope> + 'a {
        let user = job.user;
        let association = job.spec.association;
        let account = association.and_then(|id| self.directory.association(id).parent);
        let of_qos = qos.filter_map(move |qos| {
            Some([
                LimitScope::Qos(qos),
                LimitScope::QosUser(qos, user),
                LimitScope::QosAccount(qos, account?),
            ])
        });
        let lineage = association
            .into_iter()
            .flat_map(|id| self.directory.lineage(id));
        of_qos.flatten().chain(lineage.map(LimitScope::Association))
    }

    /// Call it once the job has its start, time limit, partition and allocation.
    pub fn job_started(&mut self, config: &Config, job: &Job) {
        let Some(allocation) = job.allocation() else {
            return;
        };
        self.charge(config, job, SelectedResources::of(allocation));
        // A job that ran before the scenario began has had the rounds since then.
        let start = job.times.start.unwrap_or(self.last_round);
        if config.priority.multifactor && start < self.last_round {
            self.count_down(job, self.last_round - start);
        }
    }

    pub fn charge(&mut self, config: &Config, job: &Job, selection: SelectedResources) {
        if job.spec.association.is_none() {
            return;
        }
        let partition = config.partition(job.partition);
        let held = self.resources.of_job(config, job, selection);
        let usage_factor = self.usage_factor(job);
        let limit =
            limit_minutes(job.spec.time_limit.unwrap_or(partition.max_time)).saturating_mul(60);
        let nodes = selection.allocation.map(|chosen| chosen.nodes.clone());
        let charge = Charge {
            scopes: self.scopes(job, self.governing_qos(config, job)).collect(),
            billed: self.resources.bill(config, partition, &held),
            held: held.into(),
            nodes: Rc::new(nodes.unwrap_or_default()),
            limit,
            seconds_ahead: (limit as f64 * usage_factor) as u64,
        };
        let ledger = Rc::make_mut(&mut self.ledger);
        if config.accounting.enforce_limits {
            ledger.hold(job.id, &charge);
        }
        ledger.charges.insert(job.id, charge);
    }

    /// The job has given its nodes back: it ended or was requeued, not merely suspended.
    pub fn job_ended(&mut self, config: &Config, job: &Job, now: Instant) {
        let Some(charge) = self.ledger.charges.get(&job.id).cloned() else {
            return;
        };
        // Unless limits are enforced, the time since the last round is never charged.
        if config.accounting.enforce_limits && config.priority.multifactor {
            let start = job.times.start.unwrap_or(now);
            let since = start.max(self.last_round);
            self.add_usage(config, job, now - since, None);
            self.count_down(job, start + Duration(charge.limit as i64) - since);
        } else if config.accounting.enforce_limits {
            // priority/basic forgets the partition's QOS, and the usage factor.
            let own = |scope: LimitScope| scope.qos().is_none_or(|qos| Some(qos) == job.qos);
            let ledger = Rc::make_mut(&mut self.ledger);
            ledger.change_ahead(job.id, charge.limit, u64::saturating_sub, own);
        }
        let ledger = Rc::make_mut(&mut self.ledger);
        ledger.release(job.id, &charge);
        ledger.charges.remove(&job.id);
    }

    /// Call it after a running job's time limit has changed.
    pub fn time_limit_changed(&mut self, job: &Job) {
        if !self.ledger.charges.contains_key(&job.id) {
            return;
        }
        let limit = limit_minutes(job.spec.time_limit.unwrap_or_default()).saturating_mul(60);
        let usage_factor = self.usage_factor(job);
        let ledger = Rc::make_mut(&mut self.ledger);
        let Some(charge) = ledger.charges.get_mut(&job.id) else {
            return;
        };
        let [old, new] = [charge.limit, limit].map(|time| (time as f64 * usage_factor) as u64);
        charge.limit = limit;
        let by = if new > old {
            u64::saturating_add
        } else {
            u64::saturating_sub
        };
        ledger.change_ahead(job.id, new.abs_diff(old), by, |_| true);
    }

    /// Charges a started job for the time since the last round. Suspended time counts too.
    /// `remainder` is the [`decay`] since then.
    pub fn charge_progress(&mut self, config: &Config, job: &Job, now: Instant, remainder: f64) {
        if job.is_configuring() {
            return;
        }
        let limit = self.ledger.charges.get(&job.id).map(|charge| charge.limit);
        let Some((limit, start)) = limit.zip(job.times.start) else {
            return;
        };
        let since = start.max(self.last_round);
        let known = (since == self.last_round).then_some(remainder);
        self.add_usage(config, job, now - since, known);
        if since < start + Duration(limit as i64) {
            self.count_down(job, job.times.end.map_or(now, |end| end.min(now)) - since);
        }
    }

    /// As it is now: a change counts for jobs that already run.
    pub fn usage_factor(&self, job: &Job) -> f64 {
        job.qos
            .and_then(|qos| self.qos(qos).usage_factor)
            .unwrap_or(1.0)
    }

    fn count_down(&mut self, job: &Job, elapsed: Duration) {
        if self.ledger.charges.contains_key(&job.id) {
            let seconds = (elapsed.0 as f64 * self.usage_factor(job)) as u64;
            let ledger = Rc::make_mut(&mut self.ledger);
            ledger.change_ahead(job.id, seconds, u64::saturating_sub, |_| true);
        }
    }

    fn add_usage(&mut self, config: &Config, job: &Job, elapsed: Duration, remainder: Option<f64>) {
        let (elapsed, usage_factor) = (elapsed.max(Duration::ZERO), self.usage_factor(job));
        let ledger = Rc::make_mut(&mut self.ledger);
        let Some(charge) = ledger.charges.get(&job.id) else {
            return;
        };
        let held = match config.accounting.enforce_limits {
            true => &*charge.held,
            false => &[],
        };
        let usage_over = |seconds: f64| {
            let wall = seconds * usage_factor;
            DecayedUsage {
                billed: Extended::from(seconds * charge.billed * usage_factor),
                wall,
                resources: held.iter().map(|amount| wall * *amount as f64).collect(),
            }
        };
        let decayed =
            usage_over(elapsed.0 as f64 * remainder.unwrap_or_else(|| decay(config, elapsed)));
        for scope in charge.scopes.iter() {
            let more = match scope {
                LimitScope::Qos(qos) if self.directory.qos[qos.index()].has(QosFlag::NoDecay) => {
                    &usage_over(elapsed.0 as f64)
                }
                LimitScope::Association(_) | LimitScope::Qos(_) => &decayed,
                LimitScope::QosUser(..) | LimitScope::QosAccount(..) => continue,
            };
            let usage = ledger.usage.slot(*scope).get_or_insert_default();
            usage.add(more, 1.0);
        }
    }
}
