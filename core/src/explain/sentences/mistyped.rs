//! Limits that look as if they were given in the wrong unit.

use alloc::format;

use super::Cause;
use crate::model::config::Megabytes;
use crate::model::time::Duration;

/// A job that asks for this many times a limit is not just a little over it.
const FAR_OVER: u64 = 4;

pub fn megabytes(asked: Megabytes, limit: Megabytes) -> Option<Cause> {
    let is_odd = (1..1000).contains(&limit) && (limit * FAR_OVER..=limit * 1024).contains(&asked);
    is_odd.then(|| {
        Cause::new(format!(
            "the limit looks mistyped: a size without a unit is in megabytes, so {limit}G may have been meant"
        ))
    })
}

pub fn minutes(asked: Duration, limit: Duration) -> Option<Cause> {
    let (asked, limit) = (asked.whole_minutes(), limit.whole_minutes());
    // Common as hours, and rare as minutes.
    let is_odd = [12, 24, 36, 48, 72, 96].contains(&limit)
        && (limit * FAR_OVER as i64..=limit * 60).contains(&asked);
    is_odd.then(|| {
        Cause::new(format!(
            "the limit looks mistyped: {limit} and {limit}:00 are both minutes, so {limit}:00:00 may have been meant"
        ))
    })
}
