//! Priorities, the account tree, limits and preemptions, around the job in focus.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::gauges::gauges;
use crate::controller::{Controller, EventKind};
use crate::explain::{order, words};
use crate::model::arrange::Arrange;
use crate::model::command::Shares;
use crate::model::config::{PreemptAction, PreemptBy};
use crate::model::job::Job;
use crate::policy::accounts::ROOT;
use crate::policy::priority::fair_share;
use crate::view::{AccountRow, Factor, Lengths, List, Policy, Preemption, Priority};

pub fn policy(controller: &Controller, job: Option<&Job>, lengths: &Lengths) -> Policy {
    let unfinished = job.filter(|job| !job.state().is_finished());
    let (priorities, priorities_total) = priorities(controller, job, lengths.of(List::Priorities));
    let (accounts, accounts_total) = accounts(controller, job, lengths.of(List::Accounts));
    let (preemptions, preemptions_total) = preemptions(controller, lengths.of(List::Preemptions));
    Policy {
        priorities,
        priorities_total,
        accounts,
        accounts_total,
        gauges: unfinished
            .map(|job| gauges(controller, job))
            .unwrap_or_default(),
        preemptions,
        preemptions_total,
    }
}

/// The items that are shown, and how many there are.
type Excerpt<T> = (Vec<T>, u32);

fn priorities(controller: &Controller, focus: Option<&Job>, most: usize) -> Excerpt<Priority> {
    let config = &controller.config;
    let tier = |job: &Job| config.partition(job.partition).priority_tier;
    let mut jobs: Vec<&Job> = controller
        .jobs
        .pending()
        .filter(|job| config.priority.multifactor && job.priority.value > 0)
        .collect();
    jobs.arrange_by_key(|job| (core::cmp::Reverse((tier(job), job.priority.value)), job.id));
    let place = jobs
        .iter()
        .position(|job| focus.is_some_and(|focus| focus.id == job.id));
    let total = jobs.len();
    // Two that come after the job in focus, and the rest from before it.
    let end = (place.unwrap_or(0) + 3).min(total);
    let rivals = jobs.into_iter().skip(end.saturating_sub(most)).take(most);
    let mut rows: Vec<Priority> = rivals
        .map(|job| {
            let factors = order::factors(controller, job);
            Priority {
                job: job.label().to_string(),
                user: controller.users[job.user.index()].name.clone(),
                partition: config.partition(job.partition).name.clone(),
                tier: tier(job),
                total: job.priority.value,
                factors: (factors.into_iter().zip(0..))
                    .map(|((name, points), series)| Factor {
                        name: name.into(),
                        series,
                        points,
                    })
                    .collect(),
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
    let total = if rows.is_empty() { 0 } else { total as u32 };
    (rows, total)
}

fn accounts(controller: &Controller, focus: Option<&Job>, most: usize) -> Excerpt<AccountRow> {
    let (config, accounting) = (&*controller.config, &controller.accounting);
    if !config.accounting.database {
        return Excerpt::default();
    }
    let directory = &accounting.directory;
    let own = focus.and_then(|job| job.spec.association);
    let lineage: Vec<_> = own
        .into_iter()
        .flat_map(|id| directory.lineage(id))
        .collect();
    let tree = directory.subtree(ROOT);
    let total = tree.len() as u32;
    let tree = tree
        .into_iter()
        .enumerate()
        .filter(|(place, (id, _))| *place < most || lineage.contains(id));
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
    (rows.collect(), total)
}

fn preemptions(controller: &Controller, most: usize) -> Excerpt<Preemption> {
    let (jobs, rules) = (&controller.jobs, controller.preemption());
    let pairs: Vec<_> = controller
        .events
        .since(0)
        .filter_map(|event| match event.kind {
            EventKind::Preempted { by } => Some((event.time, jobs.get(event.job)?, jobs.get(by)?)),
            _ => None,
        })
        .collect();
    let total = pairs.len() as u32;
    let told = pairs
        .into_iter()
        .rev()
        .take(most)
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
    (told.collect(), total)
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
