//! What one run did with its jobs, in terms that another run shares.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use crate::controller::EventKind;
use crate::explain::question;
use crate::explain::target::QuestionTarget;
use crate::explain::words;
use crate::judge::groups::GroupWaits;
use crate::judge::metrics::Metrics;
use crate::judge::recorded::Reproduction;
use crate::judge::waits::started_jobs;
use crate::model::arrange::Arrange;
use crate::model::command::Action;
use crate::model::ids::{JobId, JobLabel};
use crate::model::time::{Duration, Instant};
use crate::playback::{History, HistoryStep, HistoryStepKind, PassCall};
use crate::view::Address;

/// Ids shift when one run refuses a job, so a job goes by its place among the submissions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity {
    origin: Origin,
    /// Which array task or heterogeneous part.
    part: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    StartState(JobId),
    Submission(usize),
    /// A submission that the other run lacks.
    Extra(usize),
}

pub struct JobResult {
    pub name: String,
    label: Option<JobLabel>,
    submitted: Instant,
    /// Its first start, and where.
    pub start: Option<(Instant, String)>,
    /// When and where backfill plans it, if it waits at the end.
    pub plan: Option<(Instant, String)>,
    state: String,
}

pub struct Decision {
    pub time: Instant,
    pub job: Identity,
    pub what: String,
    beat: usize,
}

/// One run's side of a parting.
pub struct Account {
    pub step: String,
    pub job: String,
    pub sentence: String,
}

#[derive(Default)]
pub struct ComparedRun {
    pub fates: BTreeMap<Identity, JobResult>,
    pub decisions: Vec<Decision>,
    /// Those of the last backfill pass.
    pub plans: Vec<Decision>,
    pub metrics: Metrics,
    pub groups: GroupWaits,
    pub reproduction: Option<Reproduction>,
    origins: BTreeMap<JobId, Origin>,
    /// The text of each submission.
    submissions: Vec<String>,
    steps: Vec<PlayedStep>,
    end: Instant,
}

/// What is kept of a [`HistoryStep`].
struct PlayedStep {
    now: Instant,
    line: u32,
    pass: Option<u32>,
    ticks: u64,
}

/// Says what the first or the second run has done with a job after so many ticks.
pub type Instead<'a> = &'a mut dyn FnMut(usize, u64, JobLabel) -> String;

impl ComparedRun {
    /// Where one run has more submissions, they are taken to lie together, where most others then match.
    pub(super) fn align(runs: &mut [Self; 2]) {
        let [first, second] = runs.each_ref().map(|run| &run.submissions);
        let (extra, longer) = (
            first.len().abs_diff(second.len()),
            usize::from(first.len() < second.len()),
        );
        let (long, short) = [(first, second), (second, first)][longer];
        let gains = short.iter().enumerate().scan(0, |gain, (place, text)| {
            *gain += i32::from(*text == long[place]) - i32::from(*text == long[place + extra]);
            Some((*gain, place + 1))
        });
        let (_, alike) = gains.fold((0, 0), Ord::max);
        let aligned = |job: Identity| match job.origin {
            Origin::Submission(place) if place >= alike => Identity {
                origin: match place - alike < extra {
                    true => Origin::Extra(place),
                    false => Origin::Submission(place - extra),
                },
                ..job
            },
            _ => job,
        };
        let run = &mut runs[longer];
        let fates = core::mem::take(&mut run.fates).into_iter();
        run.fates = fates.map(|(job, fate)| (aligned(job), fate)).collect();
        for decision in run.decisions.iter_mut().chain(&mut run.plans) {
            decision.job = aligned(decision.job);
        }
    }

    pub fn has_same_starts(&self, other: &Self) -> bool {
        let times = |run: &Self| Vec::from_iter(run.fates.values().map(JobResult::wait));
        times(self) == times(other)
    }

    /// `text` is the scenario that the history has played.
    pub fn of(text: &str, history: &History) -> Self {
        let (player, controller) = (history.head(), history.head().controller());
        let (jobs, submitted) = (started_jobs(player), submissions(text, history));
        let step = |step: &HistoryStep| PlayedStep {
            now: step.now,
            line: history.command_of(step).span.line,
            pass: step.number,
            ticks: step.ticks.end,
        };
        let mut run = Self {
            metrics: Metrics::of(player, &jobs),
            groups: GroupWaits::of(player, &jobs),
            reproduction: Reproduction::of(player),
            submissions: submitted
                .iter()
                .map(|(_, line)| String::from(*line))
                .collect(),
            steps: history.beats().iter().map(step).collect(),
            end: controller.now,
            ..Self::default()
        };
        let mut refused_lines = Vec::new();
        for (place, (index, _)) in submitted.into_iter().enumerate() {
            let (beat, origin) = (&history.beats()[index], Origin::Submission(place));
            match &beat.kind {
                HistoryStepKind::Applied(Ok(Some(id))) => drop(run.origins.insert(*id, origin)),
                HistoryStepKind::Applied(Err(_)) => {
                    let line = history.command_of(beat).span.line;
                    refused_lines.push(line);
                    run.refuse(Identity { origin, part: 0 }, line, index, beat);
                }
                _ => {}
            }
        }
        // A refused job can leave a record, which is not a job of the start state.
        let accepted = controller.jobs.all().filter(|job| {
            job.allocation().is_some() || refused_lines.binary_search(&job.spec.span.line).is_err()
        });
        let first_submissions: BTreeMap<JobId, Instant> =
            jobs.iter().map(|one| (one.job.id, one.submitted)).collect();
        for (job, label) in accepted.flat_map(|job| job.labels().map(move |label| (job, label))) {
            let (name, state) = (label.to_string(), job.state_text());
            run.fates.insert(
                run.identity(label),
                JobResult {
                    name,
                    label: Some(label),
                    submitted: first_submissions
                        .get(&job.id)
                        .copied()
                        .unwrap_or(job.times.submitted),
                    start: None,
                    plan: None,
                    state,
                },
            );
        }
        run.read_events(history);
        run.read_plans(history);
        run.decisions.arrange_by_key(|decision| decision.beat);
        run
    }

    fn refuse(&mut self, job: Identity, line: u32, index: usize, beat: &HistoryStep) {
        let (name, state) = (format!("line:{line}"), "refused".into());
        self.fates.insert(
            job,
            JobResult {
                name,
                label: None,
                submitted: beat.now,
                start: None,
                plan: None,
                state,
            },
        );
        self.decisions.push(Decision {
            time: beat.now,
            job,
            what: "is refused".into(),
            beat: index,
        });
    }

    fn identity(&self, label: JobLabel) -> Identity {
        let (id, part) = match label {
            JobLabel::Plain(id) => (id, 0),
            JobLabel::ArrayTask(id, part) | JobLabel::HetPart(id, part) => (id, part),
        };
        Identity {
            origin: self
                .origins
                .get(&id)
                .copied()
                .unwrap_or(Origin::StartState(id)),
            part,
        }
    }

    fn read_events(&mut self, history: &History) {
        let controller = history.head().controller();
        for (index, event) in controller.events.since(0).enumerate() {
            let Some(job) = controller
                .jobs
                .get(event.job)
                .map(|job| self.identity(job.label()))
            else {
                continue;
            };
            let what = match &event.kind {
                EventKind::Started { allocation, .. } => {
                    let nodes = controller.config.hostlist(&allocation.nodes);
                    let what = format!("starts on {nodes}");
                    if let Some(fate) = self.fates.get_mut(&job) {
                        fate.start.get_or_insert((event.time, nodes));
                    }
                    what
                }
                EventKind::Preempted { .. } => "is preempted".into(),
                _ => continue,
            };
            let beat = history
                .beats()
                .partition_point(|beat| beat.events.end <= index);
            self.decisions.push(Decision {
                time: event.time,
                job,
                what,
                beat,
            });
        }
    }

    fn read_plans(&mut self, history: &History) {
        let controller = history.head().controller();
        let is_backfill =
            |beat: &HistoryStep| matches!(beat.kind, HistoryStepKind::Pass(PassCall::Backfill));
        let Some(beat) = history.beats().iter().rposition(is_backfill) else {
            return;
        };
        for waiting in controller.jobs.pending() {
            let Some((start, nodes)) = waiting.times.start.zip(waiting.planned_nodes()) else {
                continue;
            };
            let (job, nodes) = (
                self.identity(waiting.label()),
                controller.config.hostlist(nodes),
            );
            let what = format!(
                "is planned for {} on {nodes}",
                words::clock(start, Instant::default())
            );
            let time = history.beats()[beat].now;
            self.plans.push(Decision {
                time,
                job,
                what,
                beat,
            });
            if let Some(fate) = self.fates.get_mut(&job) {
                fate.plan = Some((start, nodes));
            }
        }
    }

    /// What this run does with the job of `first` at its moment; `own` is its decision, if it makes one.
    pub(super) fn account(
        &self,
        first: &Decision,
        own: Option<&Decision>,
        instead: impl FnOnce(u64, JobLabel) -> String,
    ) -> Account {
        let latest = self
            .steps
            .partition_point(|step| step.now <= first.time)
            .saturating_sub(1);
        let beat = self.steps.get(own.map_or(latest, |own| own.beat));
        let step = beat.map_or(Address::default(), |step| Address {
            pass: step.pass,
            ..Address::after_line(step.line)
        });
        let fate = self.fates.get(&first.job);
        let job = fate.map_or(String::new(), |fate| fate.name.clone());
        let sentence = match (own, fate.and_then(|fate| fate.label).zip(beat)) {
            (Some(own), _) => format!("Job {job} {}.", own.what),
            (None, Some((_, beat))) if self.end < first.time => {
                format!(
                    "This run has ended by then, at {}.",
                    words::clock(beat.now, Instant::default())
                )
            }
            (None, Some((label, beat))) => instead(beat.ticks, label),
            (None, None) if fate.is_some() => format!("Job {job} is refused."),
            (None, None) => "The job is never submitted.".into(),
        };
        Account {
            step: step.to_string(),
            job,
            sentence,
        }
    }
}

/// What has become of a job after so many ticks, where the other run decided something about it.
pub fn instead(history: &mut History, ticks: u64, label: JobLabel) -> String {
    let player = history.seek(ticks);
    match player.controller().jobs.find(label) {
        Some(job) if job.is_pending() => format!(
            "Job {label} waits. {}",
            question::answer(history, &player, QuestionTarget::Job(label)).summary
        ),
        Some(job) => format!("Job {label} is {}.", job.state_text()),
        None => format!("Job {label} is not yet submitted."),
    }
}

/// The beat and the text of each `sbatch` line.
fn submissions<'a>(text: &'a str, history: &History) -> Vec<(usize, &'a str)> {
    let lines: Vec<&str> = text.lines().collect();
    let submission = |(index, beat)| {
        let command = history.command_of(beat);
        let line = lines
            .get(command.span.line.saturating_sub(1) as usize)
            .map_or("", |line| line.trim());
        match command.action {
            Action::Submit(_) => Some((index, line)),
            Action::Refused(_) if line.contains("sbatch") => Some((index, line)),
            _ => None,
        }
    };
    history
        .beats()
        .iter()
        .enumerate()
        .filter_map(submission)
        .collect()
}

impl JobResult {
    pub fn wait(&self) -> Option<Duration> {
        Some(self.start.as_ref()?.0 - self.submitted)
    }
}

impl fmt::Display for JobResult {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let planned = if self.start.is_none() {
            "planned for "
        } else {
            ""
        };
        match self.start.as_ref().or(self.plan.as_ref()) {
            Some((time, nodes)) => write!(
                out,
                "{planned}{} on {nodes}",
                words::clock(*time, Instant::default())
            ),
            None => out.write_str(&self.state.to_lowercase()),
        }
    }
}
