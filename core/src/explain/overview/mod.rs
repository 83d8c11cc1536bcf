//! The whole queue: the waiting jobs by cause, what holds up the most, and what stands idle.
//!
//! The next `passes` are played once. Each `waiting` job then gets its `trials` at the head of the
//! queue, which give its `cause`, and a `verdict` says how far that can be relied on. `groups`,
//! `holdups` and `idle` draw their figures from these `findings`.

mod cause;
mod findings;
mod groups;
mod holdups;
mod idle;
mod passes;
pub mod symptom;
mod text;
mod trial;
mod trials;
mod verdict;
mod waiting;
mod wording;

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

pub use self::cause::{Lack, PartitionBar, WaitCause};
use self::findings::Findings;
use self::passes::NextPasses;
use self::trials::Trials;
use self::verdict::{PasteReader, Verdict};
use self::waiting::{PassObstacles, WaitingJob};
use super::certainty::moment;
use super::evidence::Paste;
use super::words;
use crate::import::GATHER_COMMAND;
use crate::model::arrange::Arrange;
use crate::model::assumption::Fact;
use crate::model::ids::JobId;
use crate::model::scenario::Scenario;
use crate::model::sets::NodeSet;
use crate::playback::{History, Player};
use crate::view::{Certainty, JobName, Overview, Subject};

/// Up to so many waiting jobs, each has a verdict of its own.
const SHORT_QUEUE: usize = 100;
/// In one slice of work.
const TURNS: usize = 20;
const MOST_COMMANDS: usize = 4;

/// An overview that is being worked out.
pub struct QueueSurvey {
    player: Player,
    /// The moment is that of a paste.
    is_pasted: bool,
    is_short: bool,
    passes: NextPasses,
    /// Once the passes are over.
    trials: Option<(Trials, PassObstacles)>,
    /// The next to be tried comes last.
    untried: Vec<JobId>,
    jobs: Vec<WaitingJob>,
    /// The sets of jobs that still lack a verdict, once all are tried.
    unjudged: Option<Vec<Vec<usize>>>,
    verdicts: Vec<Verdict>,
}

/// The line up to which a scenario must be played, if not to its end.
pub fn last_line(scenario: &Scenario) -> Option<u32> {
    moment::first_pass(scenario).map(|line| line.saturating_sub(1))
}

impl QueueSurvey {
    /// As for a single job, a paste is asked about before the passes that follow it.
    pub fn new(history: &mut History, player: Player) -> Self {
        let pasted = moment::rewind(history, &player);
        let (is_pasted, player) = (pasted.is_some(), pasted.unwrap_or(player));
        let mut waiting = Vec::from_iter(player.controller().jobs.pending());
        waiting.arrange_by_key(|job| {
            core::cmp::Reverse(
                job.array
                    .as_ref()
                    .map_or((job.id, None), |array| (array.id, Some(job.label()))),
            )
        });
        let untried = Vec::from_iter(waiting.into_iter().map(|job| job.id));
        Self {
            is_pasted,
            is_short: untried.len() <= SHORT_QUEUE,
            passes: NextPasses::new(&player.simulation),
            trials: None,
            untried,
            jobs: Vec::new(),
            unjudged: None,
            verdicts: Vec::new(),
            player,
        }
    }

    /// `None` while there is more to do.
    pub(crate) fn work(&mut self, paste: PasteReader) -> Option<Overview> {
        let (asked, passes) = (self.player.controller(), &mut self.passes);
        if asked.config.nodes.is_empty() {
            return Some(of_paste_alone(paste()));
        } else if passes.play(TURNS) {
            return None;
        }
        let (trials, obstacles) = (self.trials).get_or_insert_with(|| {
            (
                Trials::new(passes.then()),
                PassObstacles::new(passes.then()),
            )
        });
        if let Some(id) = self.untried.pop() {
            self.jobs
                .push(WaitingJob::new(&asked.jobs[id], passes, obstacles, trials));
            return None;
        }
        let unjudged = self.unjudged.get_or_insert_with(|| {
            waiting::join_parts(&mut self.jobs, asked, trials);
            waiting::follow_dependencies(&mut self.jobs, trials);
            let mut alike = verdict::alike(&self.jobs, &self.player, passes, trials, self.is_short);
            alike.reverse();
            alike
        });
        if let Some(places) = unjudged.pop() {
            let moment = (&self.player, self.is_pasted);
            let verdict = Verdict::new((places, &self.jobs), moment, passes, paste, self.is_short);
            self.verdicts.push(verdict);
            return None;
        }
        let mut judged = Vec::from_iter(
            self.verdicts
                .iter()
                .flat_map(|verdict| (verdict.jobs.iter()).map(move |place| (*place, verdict))),
        );
        judged.arrange_by_key(|(place, _)| *place);
        let findings = Findings {
            scenario: &self.player.scenario,
            asked,
            then: passes.then(),
            jobs: self
                .jobs
                .iter()
                .zip(judged.into_iter().map(|(_, verdict)| verdict))
                .collect(),
            trials: &trials.all,
        };
        Some(of_findings(&findings, &self.verdicts))
    }
}

fn of_findings(findings: &Findings, verdicts: &[Verdict]) -> Overview {
    let jobs = &findings.asked.jobs;
    let named = findings
        .jobs
        .iter()
        .map(|(job, _)| (job.label.to_string(), jobs[job.id].weight()));
    let nodes = |members: &[&Verdict]| {
        let places = members
            .iter()
            .filter(|one| one.is_replayed)
            .flat_map(|one| &one.jobs);
        let trials = places.filter_map(|place| findings.jobs[*place].0.trials.first());
        let trials = alloc::collections::BTreeSet::from_iter(trials).into_iter();
        findings.hostlist(&trials.fold(NodeSet::default(), |all, best| {
            &all | &findings.trials[*best].lacking_nodes()
        }))
    };
    let running = jobs.started().filter(|job| !job.imported.stand_in).count();
    let mut overview = Overview {
        holdups: holdups::gather(findings),
        idle: idle::gather(findings),
        ..of_verdicts(verdicts, &Vec::from_iter(named), Some(running), nodes)
    };
    if overview.waiting == 0 && running == 0 && findings.scenario.assumes(Fact::MissingJobs) {
        overview.summary = "No job is shown, so it is not known whether any waits.".into();
        overview.next = ["scontrol -a -d -o show job".into()].into();
    }
    overview
}

/// Without nodes nothing is replayed, and the jobs go by Slurm's word.
fn of_paste_alone(paste: &Paste) -> Overview {
    let mut alike = BTreeMap::<WaitCause, Vec<usize>>::new();
    let mut jobs = Vec::new();
    for (label, job) in paste.waiting() {
        let reason = job.get("Reason").unwrap_or("None").replace('_', " ");
        let cause = WaitCause::reported(&reason, job.text("Partition").into());
        alike.entry(cause).or_default().push(jobs.len());
        jobs.push((JobName::from(label), 1));
    }
    let verdict = |(cause, places): (WaitCause, Vec<usize>)| {
        let example = jobs[places[0]].0.clone();
        let answer = paste.answer(&Subject::Job(example.clone()))?.answer;
        Some(Verdict::of_answer(cause, places, example, answer))
    };
    let verdicts = Vec::from_iter(alike.into_iter().filter_map(verdict));
    Overview {
        next: [GATHER_COMMAND.into()].into(),
        ..of_verdicts(&verdicts, &jobs, None, |_| String::new())
    }
}

fn of_verdicts(
    verdicts: &[Verdict],
    jobs: &[(JobName, u32)],
    running: Option<usize>,
    nodes: impl Fn(&[&Verdict]) -> String,
) -> Overview {
    let groups = groups::gather(verdicts, jobs, nodes);
    let tasks: u64 = groups.iter().map(|group| u64::from(group.tasks)).sum();
    let waiting = match jobs.len() {
        0 => "No job waits".into(),
        count => format!(
            "{} {}",
            words::count(count, "job"),
            words::agree(count, "waits", "wait")
        ),
    };
    let tasks =
        (tasks > jobs.len() as u64).then(|| format!(" ({tasks} with each task of an array)"));
    let running = running.map(|count| match count {
        0 => ", and none runs".into(),
        _ => format!(", and {count} {}", words::agree(count, "runs", "run")),
    });
    Overview {
        summary: format!(
            "{waiting}{}{}.",
            tasks.unwrap_or_default(),
            running.unwrap_or_default()
        ),
        waiting: jobs.len() as u32,
        groups,
        next: next(verdicts),
        ..Overview::default()
    }
}

/// Those that the most jobs ask for.
fn next(verdicts: &[Verdict]) -> Vec<String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for verdict in verdicts
        .iter()
        .filter(|one| one.certainty != Certainty::Known)
    {
        for command in &verdict.next {
            *counts.entry(command).or_default() += verdict.jobs.len();
        }
    }
    let mut commands = Vec::from_iter(counts);
    commands.arrange_by_key(|(_, count)| core::cmp::Reverse(*count));
    (commands.into_iter().take(MOST_COMMANDS))
        .map(|(command, _)| command.into())
        .collect()
}
