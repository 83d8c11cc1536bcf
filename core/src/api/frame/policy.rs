//! Priorities, the account tree, limits and preemptions, around the job in focus.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::controller::{Controller, EventKind};
use crate::explain::{order, words};
use crate::model::arrange::Arrange;
use crate::model::command::Shares;
use crate::model::config::{PreemptAction, PreemptBy};
use crate::model::ids::JobId;
use crate::model::job::Job;
use crate::model::obstacle::limit::{self, Holder};
use crate::policy::accounts::ROOT;
use crate::policy::priority::fair_share;
use crate::policy::{licences, preemption};
use crate::view::{AccountRow, Factor, Gauge, Part, Policy, Preemption, Priority, Seconds};

const MOST_RIVALS: usize = 8;
const MOST_ACCOUNTS: usize = 200;
const MOST_PREEMPTIONS: usize = 20;

pub fn policy(controller: &Controller, job: Option<&Job>) -> Policy {
    let unfinished = job.filter(|job| !job.state.is_finished());
    Policy {
        priorities: priorities(controller, job),
        accounts: accounts(controller, job),
        gauges: unfinished
            .map(|job| gauges(controller, job))
            .unwrap_or_default(),
        preemptions: preemptions(controller),
    }
}

fn priorities(controller: &Controller, focus: Option<&Job>) -> Vec<Priority> {
    let config = &controller.config;
    let tier = |job: &Job| config.partition(job.partition).priority_tier;
    let mut jobs: Vec<&Job> = controller
        .jobs
        .pending()
        .filter(|job| config.priority.multifactor && job.priority > 0)
        .collect();
    jobs.arrange_by_key(|job| (core::cmp::Reverse((tier(job), job.priority)), job.id));
    let place = jobs
        .iter()
        .position(|job| focus.is_some_and(|focus| focus.id == job.id));

    let rivals = jobs
        .into_iter()
        .skip(place.unwrap_or(0).saturating_sub(MOST_RIVALS - 3))
        .take(MOST_RIVALS);
    let mut rows: Vec<Priority> = rivals
        .map(|job| {
            let factors = order::factors(controller, job);
            Priority {
                job: job.label().to_string(),
                user: controller.users[job.user.index()].name.clone(),
                partition: config.partition(job.partition).name.clone(),
                tier: tier(job),
                total: job.priority,
                factors: factors
                    .map(|(name, points)| Factor {
                        name: name.into(),
                        points,
                    })
                    .into(),
            }
        })
        .collect();
    let counting: Vec<String> = rows
        .iter()
        .flat_map(|row| &row.factors)
        .filter(|factor| factor.points != 0.0)
        .map(|factor| factor.name.clone())
        .collect();
    rows.iter_mut()
        .for_each(|row| row.factors.retain(|factor| counting.contains(&factor.name)));
    rows.retain(|row| !row.factors.is_empty());
    rows
}

fn accounts(controller: &Controller, focus: Option<&Job>) -> Vec<AccountRow> {
    let (config, accounting) = (&*controller.config, &controller.accounting);
    if !config.accounting.database {
        return Vec::new();
    }
    let directory = &accounting.directory;
    let own = focus.and_then(|job| job.association);
    let lineage: Vec<_> = own
        .into_iter()
        .flat_map(|id| directory.lineage(id))
        .collect();
    let tree = directory
        .subtree(ROOT)
        .into_iter()
        .enumerate()
        .filter(|(place, (id, _))| *place < MOST_ACCOUNTS || lineage.contains(id));
    let rows = tree.map(|(_, (id, depth))| {
        let (association, standing) = (
            directory.association(id),
            fair_share::standing(accounting, config, id),
        );
        AccountRow {
            name: association
                .user
                .as_ref()
                .unwrap_or(&association.account)
                .to_string(),
            is_user: association.user.is_some(),
            depth,
            shares: match association.shares {
                Shares::Count(count) => Some(count),
                Shares::Parent => None,
            },
            normalised_shares: fair_share::normalised_shares(directory, config, id),
            effective_usage: standing.effective_usage,
            fair_share: association.user.is_some().then_some(standing.factor),
            in_focus: own == Some(id),
        }
    });
    rows.collect()
}

fn gauges(controller: &Controller, job: &Job) -> Vec<Gauge> {
    let of_limits = controller.limits().gauges(job).into_iter().map(|gauge| {
        let claims: Vec<(JobId, u64)> = gauge
            .claims
            .iter()
            .map(|claim| (claim.job, claim.amount))
            .collect();
        let (name, unit) = (limit_name(&gauge), unit(&gauge));
        let line = Some(gauge.span.line).filter(|line| *line > 0);
        filled(
            Gauge {
                name,
                unit,
                limit: gauge.value,
                used: gauge.used,
                parts: Vec::new(),
                asked: gauge.asked,
                frees_at: None,
                line,
            },
            claims,
            controller,
        )
    });
    let of_licences = job.licences.iter().map(|(licence, asked)| {
        let (name, total) = &controller.config.licences[*licence];
        let held = controller
            .jobs
            .started()
            .flat_map(|other| licences::held(other).map(move |held| (other.id, held)));
        let claims: Vec<(JobId, u64)> = held
            .filter(|(_, (held, _))| held == licence)
            .map(|(id, (_, count))| (id, count.into()))
            .collect();
        let gauge = Gauge {
            name: format!("Licence {name}"),
            unit: "licences".into(),
            limit: (*total).into(),
            used: claims.iter().map(|(_, count)| count).sum(),
            parts: Vec::new(),
            asked: if job.is_pending() { (*asked).into() } else { 0 },
            frees_at: None,
            line: controller
                .config
                .origins
                .of("Licenses")
                .map(|span| span.line),
        };
        filled(gauge, claims, controller)
    });
    of_limits.chain(of_licences).collect()
}

/// Adds who uses it, and when their time limits free enough.
fn filled(gauge: Gauge, claims: Vec<(JobId, u64)>, controller: &Controller) -> Gauge {
    let mut claims: Vec<(&Job, u64)> = claims
        .into_iter()
        .filter_map(|(id, amount)| Some((controller.jobs.get(id)?, amount)))
        .collect();
    claims.arrange_by_key(|(job, _)| (job.is_pending(), job.end));
    let mut excess = gauge
        .used
        .saturating_add(gauge.asked)
        .saturating_sub(gauge.limit);
    let is_over = excess > 0;
    let last = claims
        .iter()
        .filter(|(job, _)| is_over && !job.is_pending())
        .find(|(_, amount)| {
            excess = excess.saturating_sub(*amount);
            excess == 0
        });
    let frees_at: Option<Seconds> = last.and_then(|(job, _)| job.end).map(|end| end.0);
    let parts = claims
        .iter()
        .map(|(job, amount)| Part {
            job: job.label().to_string(),
            amount: *amount,
        })
        .collect();
    Gauge {
        parts,
        frees_at,
        ..gauge
    }
}

fn limit_name(gauge: &limit::Gauge) -> String {
    let resource = gauge
        .resource
        .as_ref()
        .map_or(String::new(), |resource| format!(" {resource}"));
    let holder = match &gauge.holder {
        Holder::Account(account) => format!("account {account}"),
        Holder::User { user, account } => format!("{user} in {account}"),
        Holder::Qos(qos) => format!("QOS {qos}"),
    };
    format!("{}{resource} of {holder}", gauge.limit.name())
}

fn unit(gauge: &limit::Gauge) -> String {
    let name = gauge.limit.name();
    match gauge.resource.as_deref() {
        None if name.contains("Wall") => "minutes".into(),
        None => "jobs".into(),
        Some(resource) if name.contains("Mins") => format!("{resource} minutes"),
        Some("cpu") => "CPUs".into(),
        Some("mem") => "MB".into(),
        Some("node") => "nodes".into(),
        Some(resource) => resource.into(),
    }
}

fn preemptions(controller: &Controller) -> Vec<Preemption> {
    let Controller {
        config,
        accounting,
        jobs,
        now,
        ..
    } = controller;
    let rules = preemption::Preemption {
        config,
        accounting,
        jobs,
        now: *now,
    };
    let pairs: Vec<_> = controller
        .events
        .since(0)
        .filter_map(|event| match event.kind {
            EventKind::Preempted { by } => Some((event.time, jobs.get(event.job)?, jobs.get(by)?)),
            _ => None,
        })
        .collect();
    let told = pairs
        .into_iter()
        .rev()
        .take(MOST_PREEMPTIONS)
        .map(|(time, victim, by)| {
            let fate = match rules.action(victim) {
                PreemptAction::Suspend => "suspended",
                PreemptAction::Requeue => "requeued",
                PreemptAction::Cancel | PreemptAction::Off => "cancelled",
            };
            let (victim_name, by_name) = (victim.label().to_string(), by.label().to_string());
            let sentence = format!(
                "Job {victim_name} was {fate} at {} for job {by_name}. {}",
                words::clock(time, controller.now),
                grounds(controller, victim, by)
            );
            Preemption {
                time: time.0,
                victim: victim_name,
                by: by_name,
                sentence,
            }
        });
    told.collect()
}

/// Why the one may displace the other, and the order in which Slurm takes victims.
fn grounds(controller: &Controller, victim: &Job, by: &Job) -> String {
    let config = &controller.config;
    let qos = |job: &Job| job.qos.map_or("", |id| &controller.accounting.qos(id).name);
    let (theirs, ours) = (
        config.partition(victim.partition),
        config.partition(by.partition),
    );
    let right = match config.preemption.by {
        PreemptBy::Qos => format!("QOS {} may preempt {}", qos(by), qos(victim)),
        _ => format!(
            "Partition {} has tier {} and {} only {}",
            ours.name, ours.priority_tier, theirs.name, theirs.priority_tier
        ),
    };
    let order = if config.preemption.youngest_first {
        "the youngest"
    } else {
        "the lowest-ranked and then the smallest"
    };
    format!("{right}, and of such jobs on suitable nodes Slurm tries {order} first.")
}
