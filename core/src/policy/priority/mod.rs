//! A job's priority, and the rounds that decay usage and work all priorities out again.

use super::accounts::Accounting;
use crate::model::config::Config;
use crate::model::job::{Job, JobTable};
use crate::model::time::Instant;

/// Sets `priority` and `partition_priorities`, as at submission, release or requeueing.
pub fn assign(accounting: &mut Accounting, config: &Config, job: &mut Job, now: Instant) { todo!() }

/// The work of one `PriorityCalcPeriod`. `Accounting::new` stands for the round at time zero.
pub fn round(accounting: &mut Accounting, config: &Config, jobs: &mut JobTable, now: Instant) { todo!() }

/// False where a round can change nothing, so that the clock need not stop for it.
pub fn rounds_matter(config: &Config) -> bool { todo!() }
