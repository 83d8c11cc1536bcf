//! How long the jobs of a run waited.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::controller::{Controller, EventKind};
use crate::model::command::RecordedJob;
use crate::model::ids::JobId;
use crate::model::job::Job;
use crate::model::time::{Duration, Instant};
use crate::playback::Player;
use crate::view::Seconds;

/// A job that has started, with the first of its starts.
#[derive(Clone, Copy)]
pub struct StartedJob<'a> {
    pub job: &'a Job,
    pub submitted: Instant,
    pub start: Instant,
}

impl StartedJob<'_> {
    pub fn wait(&self) -> Seconds {
        (self.start - self.submitted).max(Duration::ZERO).0
    }

    /// Its own `recorded` line.
    pub fn recorded(&self) -> Option<&RecordedJob> {
        let lines = self.job.imported.recorded.as_deref()?;
        RecordedJob::find(lines, self.job.array_task())
    }
}

/// Without those that were running when the scenario began, whose waits it can't change.
pub fn started_jobs(player: &Player) -> Vec<StartedJob<'_>> {
    let controller: &Controller = player.controller();
    // A requeue changes a job's own times.
    let (mut submissions, mut starts) = (BTreeMap::new(), BTreeMap::<JobId, Instant>::new());
    for event in controller.events.since(0) {
        let times = match event.kind {
            EventKind::Submitted => &mut submissions,
            EventKind::Started { .. } => &mut starts,
            _ => continue,
        };
        times.entry(event.job).or_insert(event.time);
    }
    let had_started = |job: &Job| {
        let saved = player.scenario.start_job(job);
        saved.is_some_and(|saved| !saved.holdings.is_empty())
    };
    let started = starts.into_iter().filter_map(|(id, start)| {
        let job = controller.jobs.get(id).filter(|job| !had_started(job))?;
        let of_array = || submissions.get(&job.array.as_ref()?.id);
        let earlier = job
            .imported
            .recorded
            .as_ref()
            .and_then(|lines| lines[0].submitted);
        let submitted = earlier.or(submissions.get(&id).or_else(of_array).copied())?;
        Some(StartedJob {
            job,
            submitted,
            start,
        })
    });
    started.collect()
}

/// From submission to first start, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WaitSummary {
    pub mean: Seconds,
    pub median: Seconds,
    /// The 95th percentile.
    pub p95: Seconds,
}

impl WaitSummary {
    pub fn of(waits: impl Iterator<Item = Seconds>) -> Self {
        let mut waits: Vec<Seconds> = waits.collect();
        waits.sort_unstable();
        // By nearest rank, so that it is the wait of a real job.
        let percentile = |percent: usize| {
            let rank = (waits.len() * percent).div_ceil(100);
            rank.checked_sub(1).map_or(0, |place| waits[place])
        };
        let total: i128 = waits.iter().copied().map(i128::from).sum();
        Self {
            mean: (total / waits.len().max(1) as i128) as Seconds,
            median: percentile(50),
            p95: percentile(95),
        }
    }
}
