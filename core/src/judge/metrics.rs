//! The figures by which a run is judged.

use alloc::format;
use alloc::string::{String, ToString};

use serde::{Deserialize, Serialize};

use super::usage::percent_used;
use super::waits::{StartedJob, WaitSummary};
use crate::explain::words;
use crate::model::time::Duration;
use crate::playback::Player;
use crate::view::Seconds;

/// A shorter job counts as this long in the slowdown, or it would outweigh all others.
const SHORTEST_RUN: Seconds = 10;

/// Waits are in seconds, from submission to first start, of the jobs that start. Use is in percent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metrics {
    pub started: u32,
    pub mean_wait: Seconds,
    pub median_wait: Seconds,
    pub p95_wait: Seconds,
    /// The mean of (wait + run time) / run time, with runs of at least 10 s.
    pub bounded_slowdown: f64,
    pub cpu_use: f64,
    /// `None` where memory is not handed out.
    pub memory_use: Option<f64>,
    /// `None` without GPUs.
    pub gpu_use: Option<f64>,
}

/// So that a figure reads back from JSON as it was.
fn hundredths(value: f64) -> f64 {
    libm::round(value * 100.0) / 100.0
}

impl Metrics {
    pub(crate) fn of(player: &Player, jobs: &[StartedJob]) -> Self {
        let waits = WaitSummary::of(jobs.iter().map(StartedJob::wait));
        let slowdown = |started: &StartedJob| {
            let run = started.job.run_time(player.controller().now).0;
            ((started.wait() + run) as f64 / run.max(SHORTEST_RUN) as f64).max(1.0)
        };
        let total: f64 = jobs.iter().map(slowdown).sum();
        let [cpu_use, memory_use, gpu_use] = percent_used(player).map(|used| used.map(hundredths));
        Self {
            started: jobs.len() as u32,
            mean_wait: waits.mean,
            median_wait: waits.median,
            p95_wait: waits.p95,
            bounded_slowdown: hundredths(total / jobs.len().max(1) as f64).max(1.0),
            cpu_use: cpu_use.unwrap_or(0.0),
            memory_use,
            gpu_use,
        }
    }

    /// The range of each figure over these runs.
    pub(crate) fn spread(runs: &[Self]) -> Self {
        let range = |metric: Metric| {
            let values = || runs.iter().filter_map(|run| metric.of(run));
            Some(hundredths(
                values().reduce(f64::max)? - values().reduce(f64::min)?,
            ))
        };
        let whole = |metric| range(metric).unwrap_or(0.0);
        Self {
            started: whole(Metric::Started) as u32,
            mean_wait: whole(Metric::MeanWait) as Seconds,
            median_wait: whole(Metric::MedianWait) as Seconds,
            p95_wait: whole(Metric::P95Wait) as Seconds,
            bounded_slowdown: whole(Metric::BoundedSlowdown),
            cpu_use: whole(Metric::CpuUse),
            memory_use: range(Metric::MemoryUse),
            gpu_use: range(Metric::GpuUse),
        }
    }
}

/// One of the [`Metrics`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    Started,
    MeanWait,
    MedianWait,
    P95Wait,
    BoundedSlowdown,
    CpuUse,
    MemoryUse,
    GpuUse,
}

impl Metric {
    pub const ALL: [Self; 8] = [
        Self::Started,
        Self::MeanWait,
        Self::MedianWait,
        Self::P95Wait,
        Self::BoundedSlowdown,
        Self::CpuUse,
        Self::MemoryUse,
        Self::GpuUse,
    ];

    /// For people, and in JSON and CSV.
    pub const fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Started => ("Jobs started", "started"),
            Self::MeanWait => ("Mean wait", "mean_wait"),
            Self::MedianWait => ("Median wait", "median_wait"),
            Self::P95Wait => ("95th percentile wait", "p95_wait"),
            Self::BoundedSlowdown => ("Bounded slowdown", "bounded_slowdown"),
            Self::CpuUse => ("CPU use", "cpu_use"),
            Self::MemoryUse => ("Memory use", "memory_use"),
            Self::GpuUse => ("GPU use", "gpu_use"),
        }
    }

    pub fn of(self, metrics: &Metrics) -> Option<f64> {
        match self {
            Self::Started => Some(metrics.started.into()),
            Self::MeanWait => Some(metrics.mean_wait as f64),
            Self::MedianWait => Some(metrics.median_wait as f64),
            Self::P95Wait => Some(metrics.p95_wait as f64),
            Self::BoundedSlowdown => Some(metrics.bounded_slowdown),
            Self::CpuUse => Some(metrics.cpu_use),
            Self::MemoryUse => metrics.memory_use,
            Self::GpuUse => metrics.gpu_use,
        }
    }

    /// With its unit. Empty where the cluster has no such thing.
    pub fn text(self, metrics: &Metrics) -> String {
        self.of(metrics).map_or(String::new(), |value| match self {
            Self::Started => value.to_string(),
            Self::MeanWait | Self::MedianWait | Self::P95Wait => wait_text(value as Seconds),
            Self::BoundedSlowdown => format!("{value:.2}"),
            Self::CpuUse | Self::MemoryUse | Self::GpuUse => format!("{value:.1}%"),
        })
    }

    pub fn trend(self, [before, after]: [&Metrics; 2], noise: Option<&Metrics>) -> Trend {
        let change = self.of(after).zip(self.of(before));
        let change = hundredths(change.map_or(0.0, |(after, before)| after - before));
        let gain = match self {
            Self::Started | Self::CpuUse | Self::MemoryUse | Self::GpuUse => change,
            _ => -change,
        };
        Trend::of(gain, noise.and_then(|noise| self.of(noise)).unwrap_or(0.0))
    }
}

/// In its two largest units: the rest is noise.
pub fn wait_text(wait: Seconds) -> String {
    let unit = match wait {
        ..600 => 1,
        600..86_400 => 60,
        _ => 3600,
    };
    words::duration(Duration(wait.saturating_add(unit / 2) / unit * unit))
}

/// What a difference between two runs amounts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trend {
    Same,
    /// It is no larger than what shifting the submissions by seconds does.
    Noise,
    Gain,
    Loss,
}

impl Trend {
    pub(crate) fn of(gain: f64, noise: f64) -> Self {
        match gain {
            0.0 => Self::Same,
            _ if gain.abs() <= noise => Self::Noise,
            _ if gain > 0.0 => Self::Gain,
            _ => Self::Loss,
        }
    }

    pub const fn word(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Noise => "within noise",
            Self::Gain => "better",
            Self::Loss => "worse",
        }
    }
}
