//! The waits of users, accounts, partitions and sizes of job.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::metrics::Trend;
use super::waits::StartedJob;
use crate::model::arrange::Arrange;
use crate::playback::Player;
use crate::view::Seconds;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grouping {
    User,
    Account,
    Partition,
    /// By the CPUs that a job asks for.
    Size,
}

impl Grouping {
    pub const ALL: [Self; 4] = [Self::User, Self::Account, Self::Partition, Self::Size];

    pub const fn name(self) -> &'static str {
        ["user", "account", "partition", "size"][self as usize]
    }
}

/// How many jobs of each group started, and their mean wait.
#[derive(Clone, Debug, Default)]
pub struct GroupWaits(BTreeMap<(Grouping, String), (u32, Seconds)>);

/// How one group fares in two runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GroupChange {
    pub by: Grouping,
    pub name: String,
    pub started: [u32; 2],
    pub mean_wait: [Seconds; 2],
    /// Of the mean wait, if it was measured.
    pub noise: Option<Seconds>,
    pub trend: Trend,
}

impl GroupWaits {
    pub fn of(player: &Player, jobs: &[StartedJob]) -> Self {
        let controller = player.controller();
        let mut groups = BTreeMap::<_, (u32, Seconds)>::new();
        for started in jobs {
            let job = started.job;
            let least = 1u64 << (job.request.min_cpus.max(1).ilog2() / 2 * 2);
            let names = [
                Some(controller.users[job.user.index()].name.clone()),
                job.spec.account.as_deref().map(String::from),
                Some(controller.config.partition(job.partition).name.clone()),
                Some(format!("{least}-{} CPUs", 4 * least - 1)),
            ];
            for (by, name) in Grouping::ALL.into_iter().zip(names) {
                if let Some(name) = name {
                    let (count, total) = groups.entry((by, name)).or_default();
                    (*count, *total) = (*count + 1, total.saturating_add(started.wait()));
                }
            }
        }
        for (count, total) in groups.values_mut() {
            *total /= Seconds::from(*count);
        }
        Self(groups)
    }

    /// By grouping, and then by how much waiting time changed hands. `shifted` are replays of `self`.
    pub fn changes(&self, after: &Self, shifted: &[&Self]) -> Vec<GroupChange> {
        let new = after.0.keys().filter(|key| !self.0.contains_key(key));
        let change = |key: &(Grouping, String)| {
            let [(before_count, before), (after_count, after)] =
                [self, after].map(|run| run.0.get(key).copied().unwrap_or_default());
            let runs = || {
                shifted
                    .iter()
                    .chain([&self])
                    .map(|run| run.0.get(key).copied().unwrap_or_default())
            };
            let range = |of: fn((u32, Seconds)) -> Seconds| {
                runs().map(of).max().unwrap_or(0) - runs().map(of).min().unwrap_or(0)
            };
            let (count_noise, noise) = (range(|(count, _)| count.into()), range(|(_, wait)| wait));
            // A shorter wait is no gain to those whose jobs no longer start.
            let by_count = Trend::of(
                f64::from(after_count) - f64::from(before_count),
                count_noise as f64,
            );
            GroupChange {
                by: key.0,
                name: key.1.clone(),
                started: [before_count, after_count],
                mean_wait: [before, after],
                noise: (!shifted.is_empty()).then_some(noise),
                trend: match by_count {
                    Trend::Gain | Trend::Loss if key.0 != Grouping::Partition => by_count,
                    _ => Trend::of((before - after) as f64, noise as f64),
                },
            }
        };
        let mut changes: Vec<GroupChange> = self.0.keys().chain(new).map(change).collect();
        changes.arrange_by_key(|change| {
            let moved = (change.mean_wait[0] - change.mean_wait[1]).abs();
            (
                change.by,
                -moved.saturating_mul(change.started[0].max(1).into()),
            )
        });
        changes
    }
}
