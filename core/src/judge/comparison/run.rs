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
    pub utilisation: f32,
    origins: BTreeMap<JobId, Origin>,
}

impl ComparedRun {
    /// Where one run has more submissions, they are taken to begin at the first that differs.
    pub fn pair(texts: [&str; 2], histories: [&History; 2]) -> [Self; 2] {
        let submitted = [0, 1].map(|side| submissions(texts[side], histories[side]));
        let alike = submitted[0]
            .iter()
            .zip(&submitted[1])
            .take_while(|(a, b)| a.1 == b.1)
            .count();
        let fewest = submitted[0].len().min(submitted[1].len());
        [0, 1].map(|side| {
            let extra = submitted[side].len() - fewest;
            let origins = submitted[side]
                .iter()
                .enumerate()
                .map(|(place, (beat, _))| match place.checked_sub(alike) {
                    None => (*beat, Origin::Submission(place)),
                    Some(beyond) if beyond < extra => (*beat, Origin::Extra(place)),
                    Some(_) => (*beat, Origin::Submission(place - extra)),
                });
            Self::of(histories[side], origins.collect())
        })
    }

    fn of(history: &History, origins_by_beat: BTreeMap<usize, Origin>) -> Self {
        let (mut run, controller) = (Self::default(), history.head().controller());
        let mut refused_lines = Vec::new();
        for (index, origin) in origins_by_beat {
            let beat = &history.beats()[index];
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
        for (job, label) in accepted.flat_map(|job| job.labels().map(move |label| (job, label))) {
            let (name, state) = (label.to_string(), job.state_text());
            run.fates.insert(
                run.identity(label),
                JobResult {
                    name,
                    label: Some(label),
                    submitted: job.times.submitted,
                    start: None,
                    plan: None,
                    state,
                },
            );
        }
        run.read_events(history);
        run.read_plans(history);
        run.decisions.sort_by_key(|decision| decision.beat);
        run.utilisation = utilisation(history);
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
    pub fn account(
        &self,
        history: &mut History,
        first: &Decision,
        own: Option<&Decision>,
    ) -> Account {
        let latest = history
            .beats()
            .partition_point(|beat| beat.now <= first.time)
            .saturating_sub(1);
        let beat = history
            .beats()
            .get(own.map_or(latest, |own| own.beat))
            .cloned();
        let step = beat.as_ref().map_or(Address::default(), |beat| Address {
            pass: beat.number,
            ..Address::after_line(history.command_of(beat).span.line)
        });
        let fate = self.fates.get(&first.job);
        let job = fate.map_or(String::new(), |fate| fate.name.clone());
        let sentence = match (own, fate.and_then(|fate| fate.label).zip(beat)) {
            (Some(own), _) => format!("Job {job} {}.", own.what),
            (None, Some((_, beat))) if history.head().controller().now < first.time => {
                format!(
                    "This run has ended by then, at {}.",
                    words::clock(beat.now, Instant::default())
                )
            }
            (None, Some((label, beat))) => instead(history, &beat, label),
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

fn instead(history: &mut History, beat: &HistoryStep, label: JobLabel) -> String {
    let player = history.seek(beat.ticks.end);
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

fn utilisation(history: &History) -> f32 {
    let (controller, began) = (history.head().controller(), history.scenario().start.now);
    // Jobs that ran before the scenario began may have no event for their start.
    let mut holding: BTreeMap<JobId, (Instant, u32)> = BTreeMap::new();
    for job in controller
        .jobs
        .all()
        .filter(|job| job.times.start.is_some_and(|start| start < began))
    {
        holding.extend(job.allocation().map(|held| (job.id, (began, held.cpus()))));
    }
    let mut first = if holding.is_empty() {
        controller.now
    } else {
        began
    };
    let (mut used, mut last) = (0.0, None);
    let mut charge = |(since, cpus): (Instant, u32), until: Instant| {
        used += (until - since).0 as f64 * f64::from(cpus);
        last = last.max(Some(until));
    };
    for event in controller.events.since(0) {
        first = first.min(event.time);
        let cpus = match &event.kind {
            EventKind::Started { allocation, .. } => allocation.cpus(),
            EventKind::Resumed | EventKind::TakesTurns => controller
                .jobs
                .get(event.job)
                .and_then(|job| job.allocation())
                .map_or(0, |held| held.cpus()),
            EventKind::Suspended | EventKind::Requeued | EventKind::Ended(_) => 0,
            EventKind::Submitted
            | EventKind::Preempted { .. }
            | EventKind::Configuring | EventKind::Configured
            | EventKind::LostNode { .. } => continue,
        };
        holding
            .remove(&event.job)
            .into_iter()
            .for_each(|held| charge(held, event.time));
        holding.extend((cpus > 0).then_some((event.job, (event.time, cpus))));
    }
    holding
        .into_values()
        .for_each(|held| charge(held, controller.now));
    let cpus: f64 = controller
        .config
        .nodes
        .iter()
        .map(|node| f64::from(node.shape.cpus))
        .sum();
    let capacity = cpus * (last.unwrap_or(first) - first).0 as f64;
    if capacity > 0.0 {
        (100.0 * used / capacity) as f32
    } else {
        0.0
    }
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
