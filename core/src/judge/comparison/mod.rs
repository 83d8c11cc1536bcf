//! Two runs side by side: whose start moved, what that did to waits and use, and where they part.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cmp::Ordering;

use serde::{Deserialize, Serialize};

mod run;
mod text;

pub use self::run::{ComparedRun, instead};
use self::run::{Decision, Identity, Instead};
use super::groups::{GroupChange, GroupWaits};
use super::metrics::Metrics;
use super::recorded::Reproduction;
use crate::explain::words;
use crate::model::time::Instant;
use crate::view::Seconds;

/// How the second of two runs differs from the first. Each pair holds the first run's value, then
/// the second's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The jobs that start, or are planned to, earlier, later, elsewhere, or in one run only.
    pub moved: Vec<MovedJob>,
    /// How many jobs fare alike in both.
    pub unmoved: u32,
    /// From submission to start, over the jobs that start in both.
    pub mean_wait: [Seconds; 2],
    /// The use of the CPUs, as in `metrics`.
    pub utilisation: [f32; 2],
    pub metrics: [Metrics; 2],
    /// How far each of the first run's figures ranges when its submissions shift by seconds. `None`
    /// if all starts are alike, or if it has nothing to shift.
    pub noise: Option<Metrics>,
    /// Every user, account, partition and size, each kind with the most affected first.
    pub groups: Vec<GroupChange>,
    /// The scenarios were pasted queues, and have been played to their ends.
    pub played_on: bool,
    /// Of the first run, if it is a history with recorded starts.
    pub reproduction: Option<Reproduction>,
    /// The first decision at which the runs part. Plans count only if all starts are alike.
    pub parting: Option<Parting>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MovedJob {
    /// Its id in the second run, or else in the first.
    pub job: String,
    /// Such as "starts 50 min earlier".
    pub change: String,
    /// `None` where it doesn't start.
    pub start: [Option<Seconds>; 2],
    /// Such as "00:50 on n[1-2]".
    pub fate: [String; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parting {
    pub time: Seconds,
    /// The step of each run, as a link names it.
    pub step: [String; 2],
    /// The job's id in each run; empty where it has none.
    pub job: [String; 2],
    /// What each run decided.
    pub decision: [String; 2],
}

/// `shifted` are the replays of the first run that show its noise.
pub fn compare(
    mut runs: [ComparedRun; 2],
    shifted: &[(Metrics, GroupWaits)],
    instead: Instead,
) -> Comparison {
    ComparedRun::align(&mut runs);
    let identities: BTreeSet<Identity> = runs
        .iter()
        .flat_map(|run| run.fates.keys().copied())
        .collect();
    let moved: Vec<MovedJob> = identities
        .iter()
        .filter_map(|job| moved_job(&runs, job))
        .collect();
    let waits: Vec<[i64; 2]> = (identities.iter())
        .filter_map(|job| {
            Some([
                runs[0].fates.get(job)?.wait()?.0,
                runs[1].fates.get(job)?.wait()?.0,
            ])
        })
        .collect();
    let mean = |side: usize| {
        waits
            .iter()
            .map(|wait| i128::from(wait[side]))
            .sum::<i128>()
            / waits.len().max(1) as i128
    };
    let metrics = runs.each_ref().map(|run| run.metrics);
    let (mut replays, shifted_groups): (Vec<_>, Vec<_>) = shifted
        .iter()
        .map(|(metrics, groups)| (*metrics, groups))
        .unzip();
    replays.push(metrics[0]);
    Comparison {
        unmoved: (identities.len() - moved.len()) as u32,
        moved,
        mean_wait: [0, 1].map(|side| mean(side) as Seconds),
        utilisation: metrics.map(|metrics| metrics.cpu_use as f32),
        metrics,
        noise: (!shifted.is_empty()).then(|| Metrics::spread(&replays)),
        groups: runs[0].groups.changes(&runs[1].groups, &shifted_groups),
        played_on: false,
        parting: parting(&runs, |run| &run.decisions, instead)
            .or_else(|| parting(&runs, |run| &run.plans, instead)),
        reproduction: runs[0].reproduction.take(),
    }
}

fn moved_job(runs: &[ComparedRun; 2], job: &Identity) -> Option<MovedJob> {
    let fates = runs.each_ref().map(|run| run.fates.get(job));
    let starts = fates.map(|fate| fate.and_then(|fate| fate.start.as_ref()));
    let texts = fates.map(|fate| fate.map_or("not submitted".into(), |fate| fate.to_string()));
    let plans = fates.map(|fate| fate.and_then(|fate| fate.plan.as_ref()));
    let change = match (starts, plans) {
        ([Some(before), Some(after)], _) => format!("starts {}", shift(before, after)?),
        ([None, Some(_)], _) => "now starts".into(),
        ([Some(_), None], _) => "no longer starts".into(),
        (_, [Some(before), Some(after)]) => format!("is planned {}", shift(before, after)?),
        _ if texts[0] == texts[1] => return None,
        _ => "starts in neither".into(),
    };
    Some(MovedJob {
        job: fates[1].or(fates[0])?.name.clone(),
        change,
        start: starts.map(|start| start.map(|(time, _)| time.0)),
        fate: texts,
    })
}

/// From one time and place to another, if they differ.
fn shift(before: &(Instant, String), after: &(Instant, String)) -> Option<String> {
    match after.0.cmp(&before.0) {
        Ordering::Less => Some(format!("{} earlier", words::duration(before.0 - after.0))),
        Ordering::Greater => Some(format!("{} later", words::duration(after.0 - before.0))),
        Ordering::Equal => (before != after).then(|| "elsewhere".into()),
    }
}

fn parting(
    runs: &[ComparedRun; 2],
    kind: fn(&ComparedRun) -> &[Decision],
    instead: Instead,
) -> Option<Parting> {
    let made: [BTreeMap<_, &Decision>; 2] = runs.each_ref().map(|run| {
        kind(run)
            .iter()
            .map(|made| ((made.time, made.job), made))
            .collect()
    });
    let first_of_its_own = |side: usize| {
        let shared = |ours: &Decision| {
            made[1 - side]
                .get(&(ours.time, ours.job))
                .is_some_and(|theirs| theirs.what == ours.what)
        };
        kind(&runs[side])
            .iter()
            .enumerate()
            .find(|(_, decision)| !shared(decision))
    };
    let (_, first) = [0, 1]
        .into_iter()
        .filter_map(first_of_its_own)
        .min_by_key(|(place, made)| (made.time, *place))?;
    let [before, after] = [0, 1].map(|side| {
        let same_moment = made[side].get(&(first.time, first.job)).copied();
        runs[side].account(first, same_moment, |ticks, label| {
            instead(side, ticks, label)
        })
    });
    Some(Parting {
        time: first.time.0,
        step: [before.step, after.step],
        job: [before.job, after.job],
        decision: [before.sentence, after.sentence],
    })
}

impl Parting {
    /// The time, as the rest of a comparison prints it.
    pub fn clock(&self) -> String {
        words::clock(Instant(self.time), Instant::default())
    }
}

#[cfg(test)]
mod tests {
    use crate::api::diff;

    #[test]
    fn runs_that_differ_only_in_their_plans_part_there() {
        let before = "-- slurm.conf --\nNodeName=n\nPartitionName=p Nodes=n Default=YES\n\
                      -- commands --\nsbatch -t 60\nsbatch -t 10\nschedule\nbackfill\n";
        let comparison = diff(before, &before.replace("-t 60", "-t 45"));
        assert_eq!(comparison.moved[0].change, "is planned 15 min earlier");
        let parting = comparison.parting.unwrap();
        assert_eq!(parting.decision[1], "Job 2 is planned for 00:45 on n.");
        assert_eq!(diff(before, before).parting, None);
    }
}
