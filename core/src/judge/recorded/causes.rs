//! What the recorded schedule itself, and what had to be assumed, say about a gap.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::{HOUR, Twin, WaitPair, recorded_wait};
use crate::explain::words::{clock, count, jobs};
use crate::judge::metrics::wait_text;
use crate::model::arrange::Arrange;
use crate::model::assumption::Fact;
use crate::model::command::{Action, RecordedJob};
use crate::model::ids::PartitionId;
use crate::model::job::JobState;
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::playback::Player;
use crate::view::Seconds;

/// The load of more partitions than this is not worked out.
const MOST_PARTITIONS: usize = 30;

pub(super) fn of(player: &Player, twins: &[Twin], all: &WaitPair) -> Vec<String> {
    let really_waited_longer = all.recorded.mean > all.simulated.mean;
    let mut causes = unstarted(player);
    let load = Load::of(player, twins.iter());
    if really_waited_longer {
        causes.extend(standstills(twins, &load));
        causes.extend(waits_beside_idle_cpus(player, twins));
    } else {
        causes.extend(overfull(player, &load));
    }
    let bears_on_waits = |fact| {
        use Fact::*;
        matches!(
            fact,
            Settings | Qos | Associations | Usage | NodeCpus | NodeMemory | PartitionLimits | Trace
        )
    };
    let assumed = player
        .scenario
        .assumptions
        .iter()
        .filter(|one| bears_on_waits(one.fact));
    causes.extend(assumed.map(|one| match &one.command {
        Some(command) => format!(
            "Assumed: {} To settle it, add the output of `{command}`.",
            one.text
        ),
        None => format!("Assumed: {}", one.text),
    }));
    causes.push("No history shows past reservations, nodes that were out of service, jobs that were changed by hand, or settings that have changed since.".into());
    causes
}

/// The jobs that really ran and don't here, by what stops them.
fn unstarted(player: &Player) -> Vec<String> {
    let table = &player.controller().jobs;
    let mut found = BTreeMap::<String, Vec<String>>::new();
    for command in &player.scenario.commands[..player.begun] {
        let Action::Submit(submission) = &command.action else {
            continue;
        };
        let ran = |line: &&RecordedJob| line.start.is_some();
        let Some(line) = submission
            .recorded
            .iter()
            .flat_map(|lines| lines.iter())
            .find(ran)
        else {
            continue;
        };
        let fate = match table
            .get(line.id)
            .filter(|job| job.spec.span == command.span)
        {
            Some(job) if job.is_pending() => format!("are left waiting here, for {}", job.reason),
            Some(job) if job.allocation().is_some() => continue,
            Some(job) if job.state() != JobState::Failed => continue,
            _ => "are refused here".into(),
        };
        found.entry(fate).or_default().push(line.id.to_string());
    }
    let sentence = |(fate, ids): (String, Vec<String>)| {
        format!(
            "Some jobs that really ran {fate}: {}. Ask why of one to see what differs.",
            jobs(&ids)
        )
    };
    found.into_iter().map(sentence).collect()
}

/// The CPUs that were really in use, from each moment on.
struct Load(Vec<(Instant, i64)>);

impl Load {
    fn of<'a>(player: &Player, twins: impl Iterator<Item = &'a Twin<'a>>) -> Self {
        let mut changes = BTreeMap::<Instant, i64>::new();
        for (started, start) in twins {
            let cpus = started
                .job
                .allocation()
                .map_or(0, |held| i64::from(held.cpus()));
            *changes.entry(*start).or_default() += cpus;
            *changes
                .entry(*start + started.job.run_time(player.controller().now))
                .or_default() -= cpus;
        }
        let levels = changes.into_iter().scan(0, |level, (moment, change)| {
            *level += change;
            Some((moment, *level))
        });
        Self(levels.collect())
    }

    fn at(&self, moment: Instant) -> i64 {
        let after = self.0.partition_point(|(since, _)| *since <= moment);
        after.checked_sub(1).map_or(0, |place| self.0[place].1)
    }
}

fn cpus(player: &Player, nodes: &NodeSet) -> i64 {
    let config = &player.controller().config;
    nodes
        .iter()
        .map(|node| i64::from(config.node(node).shape.cpus))
        .sum()
}

fn overfull(player: &Player, load: &Load) -> Option<String> {
    let present = cpus(player, &player.controller().available);
    let peak = load.0.iter().map(|(_, level)| *level).max()?;
    (peak > present).then(|| {
        format!("Up to {peak} CPUs were in use at once, and this cluster has {present} in service. Nodes may be missing or drained here, or jobs get more than they really did.")
    })
}

/// Stretches in which nothing ran although jobs waited.
fn standstills(twins: &[Twin], load: &Load) -> Option<String> {
    // The earliest submission among the jobs that start at a moment or later.
    let mut by_start: Vec<(Instant, Instant)> = twins
        .iter()
        .map(|(job, start)| (*start, job.submitted))
        .collect();
    by_start.arrange();
    for place in (1..by_start.len()).rev() {
        by_start[place - 1].1 = by_start[place - 1].1.min(by_start[place].1);
    }
    let ends = load.0.iter().skip(1).map(|(until, _)| *until);
    let idle = load
        .0
        .iter()
        .zip(ends)
        .filter(|((_, level), _)| *level == 0);
    let before_all = load
        .0
        .first()
        .map(|(until, _)| (Instant(Seconds::MIN), *until));
    let stretches = before_all
        .into_iter()
        .chain(idle.map(|((since, _), until)| (*since, until)));
    let stretches = stretches.filter_map(|(since, until)| {
        let (_, oldest) = by_start.get(by_start.partition_point(|(start, _)| *start < until))?;
        Some((since.max(*oldest), until)).filter(|(since, until)| (*until - *since).0 >= HOUR)
    });
    let stretches: Vec<(Instant, Instant)> = stretches.collect();
    let (since, until) = stretches
        .iter()
        .max_by_key(|(since, until)| *until - *since)?;
    let total = stretches
        .iter()
        .map(|(since, until)| (*until - *since).0)
        .sum();
    Some(format!(
        "For {} in all, nothing ran while jobs waited, as during maintenance. The longest of {} lasted {}, until {}.",
        wait_text(total),
        count(stretches.len(), "such stretch"),
        wait_text((*until - *since).0),
        clock(*until, Instant(Seconds::MIN / 2))
    ))
}

/// Goes by the middle of each wait, and counts every job of an overlapping partition as load.
fn waits_beside_idle_cpus(player: &Player, twins: &[Twin]) -> Option<String> {
    let config = &player.controller().config;
    let used: BTreeSet<PartitionId> = twins
        .iter()
        .map(|(started, _)| started.job.partition)
        .collect();
    let (mut beside_idle, mut total) = (0.0, 0.0);
    for &id in used.iter().take(MOST_PARTITIONS) {
        let nodes = &config.partition(id).nodes;
        let overlaps =
            |other: &&PartitionId| !(nodes & &config.partition(**other).nodes).is_empty();
        let rivals: BTreeSet<&PartitionId> = used.iter().filter(overlaps).collect();
        let load = Load::of(
            player,
            twins
                .iter()
                .filter(|(started, _)| rivals.contains(&started.job.partition)),
        );
        let size = cpus(player, nodes);
        for twin in twins
            .iter()
            .filter(|(started, _)| started.job.partition == id)
        {
            let (job, wait) = (twin.0.job, recorded_wait(twin));
            if job.spec.options.dependency.is_none() && job.spec.options.begin.is_none() {
                let spare =
                    size - load.at(Instant(twin.1.0 - wait / 2)) - i64::from(job.request.min_cpus);
                total += wait as f64;
                beside_idle += if spare > size / 10 { wait as f64 } else { 0.0 };
            }
        }
    }
    (beside_idle > total / 5.0).then(|| {
        format!(
            "For {:.0}% of the real waiting time, the job's partition had CPUs to spare for it. It may have been held by a limit on its user or account, a reservation, or nodes out of service.",
            100.0 * beside_idle / total
        )
    })
}
