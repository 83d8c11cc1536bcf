//! A job's priority, and the rounds that decay usage and work all priorities out again.
//!
//! Acts on `PriorityType` and `PriorityUsageResetPeriod`.

pub mod fair_share;
mod multifactor;

use alloc::rc::Rc;
use alloc::vec::Vec;

pub use multifactor::{Breakdown, Scales, choices};

use super::accounts::{Accounting, decay};
use crate::model::arrange::Arrange;
use crate::model::command::QosFlag;
use crate::model::config::{Config, UsageReset};
use crate::model::job::{Factors, Job, JobTable};
use crate::model::time::{Duration, Instant};

/// Sets `priority` and `priority.by_partition`, as at submission, release or requeueing.
pub fn assign(accounting: &mut Accounting, config: &Config, job: &mut Job, now: Instant) {
    if config.priority.multifactor {
        job.priority.value = weigh(
            accounting,
            config,
            &Scales::new(accounting, config),
            job,
            now,
        );
    } else if !job.priority.fixed || job.priority.value <= 1 {
        let next = accounting.lowest_priority.saturating_sub(1).max(1);
        // A nice value that would bring the priority below 2 is ignored.
        let niced = i64::from(next) - i64::from(job.priority.nice);
        job.priority.value = if niced < 2 { next } else { niced as u32 };
        if !job.priority.fixed {
            let plain = job.priority.value.wrapping_add_signed(job.priority.nice);
            accounting.lowest_priority = accounting.lowest_priority.min(plain);
        }
    }
}

/// Brings the job's factors and its priority in each partition up to date, and gives its own.
fn weigh(
    accounting: &mut Accounting,
    config: &Config,
    scales: &Scales,
    job: &mut Job,
    now: Instant,
) -> u32 {
    if job.priority.fixed && job.priority.value > 0 {
        job.priority.factors = Factors::default();
        return job.priority.value;
    }
    let association = job
        .spec
        .association
        .filter(|_| config.priority.weights.fair_share > 0);
    let fair_share =
        association.map_or(0.0, |id| fair_share::refresh_factor(accounting, config, id));
    job.priority.factors = scales.common(accounting, job, fair_share, now);
    let mut priorities = scales.choices(accounting, job);
    if config.priority.flags.incr_only {
        for (priority, old) in priorities.iter_mut().zip(&job.priority.by_partition) {
            *priority = (*priority).max(*old);
        }
    }
    job.priority.by_partition = priorities;
    scales
        .breakdown(accounting, job, job.partition, job.qos)
        .total()
}

/// The work of one `PriorityCalcPeriod`. `Accounting::new` stands for the round at time zero.
pub fn round(accounting: &mut Accounting, config: &Config, jobs: &mut JobTable, now: Instant) {
    if !config.priority.multifactor {
        return;
    }
    let flags = config.priority.flags;
    let classic = !fair_share::uses_fair_tree(config);
    let place = |job: &Job| (job.rank, job.id);
    let mut order: Vec<_> = match classic || flags.calculate_running {
        true => jobs.unfinished().map(place).collect(),
        false => jobs.pending().map(place).collect(),
    };
    let remainder = decay(config, (now - accounting.last_round).max(Duration::ZERO));
    if config.accounting.database {
        age_usage(accounting, config, now, remainder);
        if classic {
            // Jobs are charged and weighed in one sweep, so each sees only the charges before it.
            order.arrange();
        } else {
            jobs.started()
                .for_each(|job| accounting.charge_progress(config, job, now, remainder));
            fair_share::rank_tree(accounting);
        }
    }
    let scales = Scales::new(accounting, config);
    for (_, id) in order {
        let job = &jobs[id];
        if classic && !job.is_pending() {
            accounting.charge_progress(config, job, now, remainder);
        }
        if job.priority.value > 0 && (job.is_pending() || flags.calculate_running) {
            let job = &mut jobs[id];
            let priority = weigh(accounting, config, &scales, job, now);
            job.priority.value = if flags.incr_only {
                priority.max(job.priority.value)
            } else {
                priority
            };
        }
    }
    accounting.last_round = now;
}

fn age_usage(accounting: &mut Accounting, config: &Config, now: Instant, remainder: f64) {
    let period = |moment| reset_period(config.priority.usage_reset, moment);
    if period(now) != period(accounting.last_round) {
        Rc::make_mut(&mut accounting.ledger).usage = Default::default();
    }
    if !fair_share::uses_fair_tree(config) {
        fair_share::reset_classic(accounting, config);
    }
    let (directory, extended) = (&accounting.directory, remainder.into());
    for (qos, usage) in Rc::make_mut(&mut accounting.ledger).usage.iter_mut() {
        if !qos.is_some_and(|id| directory.qos[id.index()].has(QosFlag::NoDecay)) {
            usage.scale(remainder, extended);
        }
    }
}

/// Numbers the periods at whose start usage is cleared.
fn reset_period(reset: UsageReset, moment: Instant) -> i64 {
    let day = moment.0.div_euclid(Duration::DAY.0);
    let month = || {
        let date = moment.civil();
        i64::from(date.year()) * 12 + i64::from(date.month()) - 1
    };
    match reset {
        UsageReset::Never => 0,
        UsageReset::Daily => day,
        // The clock begins on a Monday, and a week on a Sunday.
        UsageReset::Weekly => (day + 1).div_euclid(7),
        UsageReset::Monthly => month(),
        UsageReset::Quarterly => month().div_euclid(3),
        UsageReset::Yearly => month().div_euclid(12),
    }
}
