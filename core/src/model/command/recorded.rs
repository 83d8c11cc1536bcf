//! What a history says became of a job on the real cluster.

use super::JobBody;
use crate::model::ids::JobId;
use crate::model::time::Instant;

/// A `recorded` line: one job, or one task of an array.
#[derive(Clone, Copy, Debug, Default)]
pub struct RecordedJob {
    /// Of the job, the array, or the first part of a heterogeneous job.
    pub id: JobId,
    pub task: Option<u32>,
    /// Set if it was waiting already when the history begins.
    pub submitted: Option<Instant>,
    pub start: Option<Instant>,
    /// The tasks of an array share a script, and yet each runs for a time of its own.
    pub body: Option<JobBody>,
}

impl RecordedJob {
    /// `lines` are those of one submission, by task.
    pub fn find(lines: &[Self], task: Option<u32>) -> Option<&Self> {
        let place = lines.binary_search_by_key(&task, |line| line.task);
        Some(&lines[place.ok()?])
    }
}
