//! When the controller forgets a finished job. The table keeps it, for answers and pictures.
//!
//! Acts on `MinJobAge`.

use super::Job;
use crate::model::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, Default)]
pub struct Purge {
    /// Zero keeps every job.
    pub min_age: Duration,
    /// The jobs of the starting state were still known then.
    pub since: Instant,
}

impl Purge {
    /// Between two purges, each of which follows a check of deadlines and dependencies.
    pub fn period(self) -> Duration {
        match self.min_age.0 {
            1..=30 => Duration(30),
            _ => Duration::MINUTE,
        }
    }

    /// No job is forgotten before this.
    pub fn earliest(self) -> Option<Instant> {
        (self.min_age > Duration::ZERO).then(|| self.since + Duration(1))
    }

    /// The first purge that finds this record old enough.
    pub(super) fn of(self, job: &Job) -> Option<Instant> {
        let is_over = job.state().is_finished() && !job.completing;
        let due = (job.times.end.filter(|_| is_over)? + self.min_age).max(self.earliest()?);
        let due = due.max(job.times.completed.map_or(due, |at| at + Duration(1)));
        Some(due + Duration(due.0.wrapping_neg().rem_euclid(self.period().0)))
    }
}
