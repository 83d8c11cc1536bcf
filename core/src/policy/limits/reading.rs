//! Where a job stands against one limit: how much is in use, and how much it would add.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::bounds::Bound;
use super::{Breach, Limits, names};
use crate::model::command::Limit;
use crate::model::job::{Job, SetBy};
use crate::model::obstacle::limit::{Claim, Holder, LimitObstacle, LimitUsage};
use crate::model::reason::Reason;
use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Trace};
use crate::policy::accounts::resources::{CPU, MEMORY, NODE};
use crate::policy::accounts::{DecayedUsage, LimitScope};

#[derive(Clone, Copy, Debug)]
pub struct LimitReading {
    pub used: u64,
    pub asked: u64,
}

impl LimitReading {
    /// The job is measured by itself.
    pub fn alone(asked: u64) -> Self {
        Self { used: 0, asked }
    }

    /// A job that asks for none of a resource is never over its limit.
    pub fn breaks(self, bound: &Bound) -> bool {
        match bound.limit {
            Limit::MinTresPerJob => self.asked < bound.value,
            _ => self.asked > 0 && self.used.saturating_add(self.asked) > bound.value,
        }
    }
}

/// A job as it would run.
pub struct LimitDemand<'a> {
    pub job: &'a Job,
    pub amounts: &'a [u64],
    pub minutes: u64,
    /// Its nodes, or else those that it requires or is foreseen to get.
    pub nodes: Option<&'a NodeSet>,
}

impl LimitDemand<'_> {
    pub fn amount(&self, bound: &Bound) -> u64 {
        let amount = |resource: usize| self.amounts.get(resource).copied().unwrap_or(0);
        match bound.limit {
            Limit::MaxTresPerNode => amount(bound.resource) / amount(NODE).max(1),
            _ => amount(bound.resource),
        }
    }
}

/// What an administrator has set on a job, limits leave alone.
pub fn is_waived(job: &Job, bound: &Bound) -> bool {
    match (bound.limit, bound.resource) {
        (Limit::MaxWall | Limit::GrpWall, _) => job.spec.time_limit_set_by == SetBy::Admin,
        (limit, _) if !limit.is_by_resource() || limit.is_of_running_minutes() => false,
        (_, CPU) => job.spec.waived.cpus,
        (_, MEMORY) => job.spec.waived.memory,
        (_, NODE) => job.spec.waived.nodes,
        _ => false,
    }
}

impl Limits<'_> {
    pub(super) fn read(self, bound: &Bound, demand: &LimitDemand) -> LimitReading {
        if let Limit::GrpTres | Limit::MaxTresPerUser | Limit::MaxTresPerAccount = bound.limit {
            return self.read_held(bound, demand);
        }
        let ledger = &self.accounting.ledger;
        let tally = ledger.tallies.get(bound.scope);
        // A QOS that costs nothing is not held back by what others have spent.
        let free = self.accounting.usage_factor(demand.job) == 0.0;
        let ahead = tally
            .filter(|_| !free)
            .map_or(0, |tally| tally.ahead[bound.resource] / 60);
        let safe = self.config.accounting.enforce_safe;
        let amount = demand.amount(bound);
        let minutes = amount.saturating_mul(demand.minutes);
        let (used, asked) = match bound.limit {
            Limit::GrpJobs | Limit::MaxJobsPerUser | Limit::MaxJobsPerAccount => {
                (tally.map_or(0, |tally| tally.jobs.len() as u64), 1)
            }
            // Without `safe`, a job starts while anything at all is left.
            Limit::GrpWall if safe => (self.spent(bound), demand.minutes.max(1)),
            Limit::GrpWall => (self.spent(bound), 1),
            Limit::GrpTresMins if free => (0, if safe { minutes } else { minutes.min(1) }),
            Limit::GrpTresMins if safe => (self.spent(bound).saturating_add(ahead), minutes),
            Limit::GrpTresMins => (self.spent(bound), minutes.min(1)),
            limit if limit.is_of_running_minutes() => (ahead, minutes),
            Limit::MaxTresMinsPerJob => (0, minutes),
            Limit::MaxWall => (0, demand.minutes),
            _ => (0, amount),
        };
        LimitReading { used, asked }
    }

    fn read_held(self, bound: &Bound, demand: &LimitDemand) -> LimitReading {
        let (ledger, asked) = (&self.accounting.ledger, demand.amount(bound));
        if bound.resource != NODE {
            let used = ledger
                .tallies
                .get(bound.scope)
                .map_or(0, |tally| tally.held[bound.resource]);
            return LimitReading { used, asked };
        }
        let counted = ledger.nodes_in(bound.scope);
        let assumed = ledger
            .charges_in(bound.scope)
            .filter(|(_, charge)| charge.nodes.is_empty());
        let assumed: u64 = assumed.map(|(_, charge)| charge.held[NODE]).sum();
        let shared = demand.nodes.map_or(0, |nodes| nodes.overlap_len(&counted));
        // Once some of its nodes count already, Slurm counts the rest of that set.
        let required = demand.job.request.required_nodes.as_ref();
        let whole = demand
            .nodes
            .filter(|nodes| shared > 0 && Some(*nodes) != required);
        let asked = whole.map_or(asked, |nodes| nodes.len() as u64);
        LimitReading {
            used: counted.len() as u64 + assumed,
            asked: asked.saturating_sub(shared as u64),
        }
    }

    /// The minutes that the bound's scope has used up.
    pub(super) fn spent(self, bound: &Bound) -> u64 {
        let minutes = |usage: &DecayedUsage| match bound.limit {
            Limit::GrpWall => (usage.wall / 60.0) as u64,
            _ => usage.minutes(bound.resource),
        };
        self.accounting
            .ledger
            .usage
            .get(bound.scope)
            .map_or(0, minutes)
    }

    /// The unfinished jobs in a scope, other than `job`. One that waits counts in the QOS of all
    /// its partitions.
    pub(super) fn submitted(self, scope: LimitScope, job: &Job) -> impl Iterator<Item = Claim> {
        let accounting = self.accounting;
        let counts = move |other: &&Job| {
            if matches!(scope, LimitScope::QosUser(_, user) if user != other.user) {
                return false;
            }
            let partitions = match other.is_pending() {
                true => other.spec.partitions.as_slice(),
                false => core::slice::from_ref(&other.partition),
            };
            let own = other.spec.qos_choices.first().copied().or(other.qos);
            let qos = scope.qos().filter(|qos| {
                let mut orders = partitions
                    .iter()
                    .map(|id| accounting.qos_order(self.config, own, *id));
                orders.any(|order| order.contains(&Some(*qos)))
            });
            other.id != job.id
                && accounting
                    .scopes(other, qos.into_iter())
                    .any(|own| own == scope)
        };
        self.jobs.unfinished().filter(counts).map(|other| Claim {
            job: other.id,
            amount: other.weight().into(),
        })
    }

    pub(super) fn gauge(self, job: &Job, bound: &Bound, reading: LimitReading) -> LimitUsage {
        let accounting = self.accounting;
        let relative = bound.scope.qos().and_then(|id| {
            let (qos, key) = (accounting.qos(id), (bound.limit, bound.resource));
            Some((
                qos.limits.get(&key)?.value.min(100),
                qos.base_of(key.0, key.1)?,
            ))
        });
        let holder = match bound.source.map(|id| accounting.directory.association(id)) {
            None => Holder::Qos(
                bound
                    .scope
                    .qos()
                    .map_or("", |id| &accounting.qos(id).name)
                    .into(),
            ),
            Some(association) => {
                let account = (*association.account).into();
                match association.user.as_deref() {
                    Some(user) => Holder::User {
                        user: user.into(),
                        account,
                    },
                    None => Holder::Account(account),
                }
            }
        };
        let resource = &accounting.resources.names[bound.resource];
        LimitUsage {
            holder,
            relative,
            limit: bound.limit,
            resource: bound.limit.is_by_resource().then(|| resource.clone()),
            value: bound.value,
            span: bound.span,
            used: reading.used,
            claims: if reading.used > 0 {
                self.claims(job, bound)
            } else {
                Vec::new()
            },
            asked: reading.asked,
        }
    }

    fn claims(self, job: &Job, bound: &Bound) -> Vec<Claim> {
        if bound.limit.is_of_submissions() {
            return self.submitted(bound.scope, job).collect();
        }
        let charges = self.accounting.ledger.charges_in(bound.scope);
        let claims = charges.map(|(job, charge)| {
            let held = charge.held[bound.resource];
            let ahead = held.saturating_mul(charge.seconds_ahead) / 60;
            let amount = match bound.limit {
                Limit::GrpTresMins if self.config.accounting.enforce_safe => ahead,
                Limit::GrpWall | Limit::GrpTresMins => 0,
                limit if limit.is_of_running_minutes() => ahead,
                limit if limit.is_by_resource() => held,
                _ => 1,
            };
            Claim { job, amount }
        });
        claims.filter(|claim| claim.amount > 0).collect()
    }

    /// Fails if the reading is over the bound, and notes the gauge.
    pub(super) fn judge(
        self,
        job: &Job,
        bound: &Bound,
        reading: LimitReading,
        trace: &mut Trace,
    ) -> Result<(), Breach> {
        if !reading.breaks(bound) {
            return Ok(());
        }
        trace.note(|| {
            let gauge = Box::new(self.gauge(job, bound, reading));
            Note::Blocked(LimitObstacle::Exceeded(gauge).into())
        });
        let resource = &self.accounting.resources.names[bound.resource];
        Err(Breach {
            reason: Reason::Limit(names::reason(bound, resource)),
            set_by_qos: bound.scope.qos(),
        })
    }
}
