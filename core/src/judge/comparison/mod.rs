//! Two runs side by side: whose start moved, what that did to waits and use, and where they part.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::fmt;

use serde::{Deserialize, Serialize};

mod run;

use self::run::{ComparedRun, Decision, Identity};
use crate::explain::words;
use crate::model::time::{Duration, Instant};
use crate::playback::History;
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
    /// The CPU time that jobs held, in percent of all there was until the last of them ended.
    pub utilisation: [f32; 2],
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

/// `texts` are the scenarios that the histories have played.
pub fn compare(texts: [&str; 2], [first, second]: [&mut History; 2]) -> Comparison {
    let runs = ComparedRun::pair(texts, [first, second]);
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
    Comparison {
        unmoved: (identities.len() - moved.len()) as u32,
        moved,
        mean_wait: [0, 1].map(|side| mean(side) as Seconds),
        utilisation: runs.each_ref().map(|run| run.utilisation),
        parting: parting(&runs, |run| &run.decisions, [&mut *first, &mut *second])
            .or_else(|| parting(&runs, |run| &run.plans, [first, second])),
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
    mut histories: [&mut History; 2],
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
        runs[side].account(histories[side], first, same_moment)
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

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.parting {
            None => writeln!(out, "The runs make the same decisions.")?,
            Some(parting) => {
                writeln!(out, "The runs part at {}.", parting.clock())?;
                for (side, name) in ["A", "B"].into_iter().enumerate() {
                    writeln!(
                        out,
                        "  {name}, step {}: {}",
                        parting.step[side], parting.decision[side]
                    )?;
                }
            }
        }
        let [wait_before, wait_after] = self.mean_wait.map(|wait| words::duration(Duration(wait)));
        let [use_before, use_after] = self.utilisation;
        writeln!(out, "\nMean wait:   {wait_before} -> {wait_after}")?;
        writeln!(out, "Utilisation: {use_before:.1}% -> {use_after:.1}%")?;
        writeln!(
            out,
            "\n{} moved, {} did not.",
            words::count(self.moved.len(), "job"),
            self.unmoved
        )?;
        for MovedJob {
            job,
            change,
            fate: [before, after],
            ..
        } in &self.moved
        {
            writeln!(out, "  Job {job} {change}: {before} -> {after}")?;
        }
        Ok(())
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
