//! A replay of a history, held against the waits that were really recorded.

mod causes;

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use serde::{Deserialize, Serialize};

use super::metrics::wait_text;
use super::table::Table;
use super::waits::{StartedJob, WaitSummary, started_jobs};
use crate::explain::words::count;
use crate::model::arrange::Arrange;
use crate::model::command::Action;
use crate::model::time::{Duration, Instant};
use crate::playback::Player;
use crate::view::Seconds;

const MOST_PERIODS: Seconds = 14;
const HOUR: Seconds = 3600;
const DAY: Seconds = Duration::DAY.0;
/// Two waits are alike if they differ by no more than this, or by a fifth.
const NEGLIGIBLE: Seconds = 60;

/// How well a replay reproduces its history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reproduction {
    /// Says whether the replay can be believed.
    pub summary: String,
    /// The mean, median and 95th percentile are all within a fifth, and nearly all jobs start.
    pub is_close: bool,
    /// How many jobs have a recorded start.
    pub recorded_starts: u32,
    /// How many of those start at that very second.
    pub same_start: u32,
    pub within_a_minute: u32,
    /// Over the jobs that start in both.
    pub all: WaitPair,
    /// The busiest first.
    pub partitions: Vec<WaitPair>,
    /// By the time of submission.
    pub periods: Vec<WaitPair>,
    /// What could explain a gap, the likeliest first. Empty if there is none.
    pub causes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WaitPair {
    pub name: String,
    pub jobs: u32,
    pub recorded: WaitSummary,
    pub simulated: WaitSummary,
}

/// A job that started in both, with its recorded start.
type Twin<'a> = (StartedJob<'a>, Instant);

fn recorded_wait((job, start): &Twin) -> Seconds {
    (*start - job.submitted).0.max(0)
}

impl WaitPair {
    fn of(name: String, twins: &[Twin]) -> Self {
        Self {
            name,
            jobs: twins.len() as u32,
            recorded: WaitSummary::of(twins.iter().map(recorded_wait)),
            simulated: WaitSummary::of(twins.iter().map(|(job, _)| job.wait())),
        }
    }

    pub fn is_close(&self) -> bool {
        let figures = |waits: WaitSummary| [waits.mean, waits.median, waits.p95];
        let mut pairs = figures(self.recorded)
            .into_iter()
            .zip(figures(self.simulated));
        pairs.all(|(real, ours)| (real - ours).abs() <= NEGLIGIBLE.max(real.max(ours) / 5))
    }

    /// Under [`Reproduction::COLUMNS`].
    pub fn cells(&self) -> [String; 6] {
        let [real, ours] = [self.recorded, self.simulated];
        let [a, b, c, d] = [real.median, ours.median, real.p95, ours.p95].map(wait_text);
        [self.name.clone(), self.jobs.to_string(), a, b, c, d]
    }
}

impl Reproduction {
    pub const COLUMNS: [&str; 5] = [
        "Jobs",
        "Median, recorded",
        "simulated",
        "95th percentile, recorded",
        "simulated",
    ];

    /// `None` unless the scenario has recorded starts.
    pub(crate) fn of(player: &Player) -> Option<Self> {
        let submissions = player.scenario.commands[..player.begun].iter();
        let recorded_starts: usize = submissions
            .filter_map(|command| match &command.action {
                Action::Submit(submission) => submission.recorded.as_ref(),
                _ => None,
            })
            .map(|lines| lines.iter().filter(|line| line.start.is_some()).count())
            .sum();
        (recorded_starts > 0).then_some(())?;
        let started = started_jobs(player)
            .into_iter()
            .filter(|started| !started.job.is_follower());
        let twins: Vec<Twin> = started
            .filter_map(|job| Some((job, job.recorded()?.start?)))
            .collect();
        let within = |seconds| {
            let near = |(job, start): &&Twin| (job.start - *start).0.abs() <= seconds;
            twins.iter().filter(near).count() as u32
        };
        let all = WaitPair::of("All".into(), &twins);
        let missing = recorded_starts.saturating_sub(twins.len());
        let is_close = all.is_close() && missing * 50 <= recorded_starts;
        let config = &player.controller().config;
        let mut partitions = grouped(
            &twins,
            |job| job.job.partition,
            |id| config.partition(id).name.clone(),
        );
        partitions.arrange_by_key(|pair| core::cmp::Reverse(pair.jobs));
        let has_gap = !is_close || missing > 0 || !partitions.iter().all(WaitPair::is_close);
        Some(Self {
            summary: summary(&all, is_close, missing),
            is_close,
            recorded_starts: recorded_starts as u32,
            same_start: within(0),
            within_a_minute: within(NEGLIGIBLE),
            periods: periods(&twins),
            causes: if has_gap {
                causes::of(player, &twins, &all)
            } else {
                Vec::new()
            },
            partitions,
            all,
        })
    }

    /// Such as "412 of 500 jobs start within a minute of their recorded start."
    pub fn starts(&self) -> String {
        format!(
            "Of {}, {} start within a minute of their recorded start, and {} at that very second.",
            count(self.recorded_starts, "job"),
            self.within_a_minute,
            self.same_start
        )
    }
}

fn grouped<K: Ord>(
    twins: &[Twin],
    key: impl Fn(&StartedJob) -> K,
    name: impl Fn(K) -> String,
) -> Vec<WaitPair> {
    let mut groups = BTreeMap::<K, Vec<Twin>>::new();
    for twin in twins {
        groups.entry(key(&twin.0)).or_default().push(*twin);
    }
    let pair = |(key, twins): (K, Vec<Twin>)| WaitPair::of(name(key), &twins);
    groups.into_iter().map(pair).collect()
}

fn periods(twins: &[Twin]) -> Vec<WaitPair> {
    let times = || twins.iter().map(|(job, _)| job.submitted.0);
    let span = times().max().unwrap_or(0) - times().min().unwrap_or(0);
    let round = [HOUR, 6 * HOUR, DAY, 7 * DAY]
        .into_iter()
        .find(|length| span / length < MOST_PERIODS);
    let length = round.unwrap_or((span / MOST_PERIODS / (7 * DAY) + 1) * 7 * DAY);
    let form = if length < DAY {
        "%Y-%m-%d %H:%M"
    } else {
        "%Y-%m-%d"
    };
    let name = |period: Seconds| Instant(period * length).civil().strftime(form).to_string();
    grouped(twins, |job| job.submitted.0.div_euclid(length), name)
}

fn summary(all: &WaitPair, is_close: bool, missing: usize) -> String {
    let figures = [
        ("mean wait", [all.recorded.mean, all.simulated.mean]),
        ("median wait", [all.recorded.median, all.simulated.median]),
        ("95th percentile", [all.recorded.p95, all.simulated.p95]),
    ]
    .map(|(name, waits)| (name, waits.map(wait_text)));
    let told = |(name, [real, ours]): &(&str, [String; 2])| {
        format!("the {name} was {real}, and is {ours} here")
    };
    let differing = figures.iter().find(|(_, [real, ours])| real != ours);
    match (is_close, all.is_close()) {
        (true, _) => format!("The replay resembles what happened: {}.", told(&figures[0])),
        (false, true) => format!(
            "The replay differs from what happened: {} that really ran did not start here.",
            count(missing, "job")
        ),
        (false, false) => format!(
            "The replay differs from what happened: {}.",
            told(differing.unwrap_or(&figures[0]))
        ),
    }
}

impl fmt::Display for Reproduction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}\n{}", self.summary, self.starts())?;
        let of_partitions = self.partitions.iter().filter(|_| self.partitions.len() > 1);
        let tables = [
            (
                "Partition",
                Vec::from_iter([&self.all].into_iter().chain(of_partitions)),
            ),
            (
                "Submitted from",
                Vec::from_iter(self.periods.iter().filter(|_| self.periods.len() > 1)),
            ),
        ];
        for (heading, pairs) in tables.into_iter().filter(|(_, pairs)| !pairs.is_empty()) {
            let mut table = Table::new([heading].into_iter().chain(Self::COLUMNS));
            pairs.into_iter().for_each(|pair| table.row(pair.cells()));
            write!(out, "\n{table}")?;
        }
        if !self.causes.is_empty() {
            writeln!(out, "\nWhat could explain a gap")?;
        }
        self.causes
            .iter()
            .try_for_each(|cause| writeln!(out, "  - {cause}"))
    }
}
