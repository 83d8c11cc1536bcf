//! Plays one idea on a clone.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::ideas::{Change, Idea};
use super::request::Request;
use crate::controller::Controller;
use crate::explain::inquiry::Inquiry;
use crate::explain::question::Target;
use crate::explain::refused;
use crate::explain::sentences::Cause;
use crate::model::command::Action;
use crate::model::ids::{JobId, JobLabel};
use crate::model::scenario::Scenario;
use crate::model::time::Instant;
use crate::model::trace::Trace;
use crate::playback::{BeatKind, Fate, Forecast, History, Rewrite};
use crate::syntax;

/// What one replay may spend, in ticks times nodes.
const EFFORT: usize = 3_000_000;

/// Where every trial begins: the scenario up to the question.
pub struct Ground {
    pub text: String,
    pub scenario: Rc<Scenario>,
    pub controller: Controller,
    /// `None` for a job that was refused.
    pub job: Option<JobLabel>,
    pub request: Request,
    /// How many submissions came before the job's. `None` if the scenario began with the job.
    submission: Option<usize>,
    /// Turns `text` into the part that has been played, in a form that real Slurm can play.
    past: Rewrite,
    /// The line of a `run` that the question cuts short.
    interrupted: Option<u32>,
    /// In ticks.
    pub budget: u32,
    /// When each job starts if nothing is done.
    pub starts: BTreeMap<JobLabel, Instant>,
}

/// A trial in which the job started in time.
pub struct Success {
    pub job: JobLabel,
    pub start: Instant,
    /// What was typed or edited.
    pub lines: Vec<String>,
    /// Just after the start.
    pub forecast: Forecast,
    /// The scenario that the lines were not added to, because they changed it.
    edited: Option<(String, Rewrite)>,
    /// The new time limit is below the job's run time.
    pub is_cut_short: bool,
}

impl Ground {
    /// With the causes that the job's answer gives.
    pub fn new(
        text: &str,
        history: &mut History,
        beats: usize,
        target: Target,
    ) -> Option<(Self, Vec<Cause>)> {
        let player = history.seek(
            beats
                .checked_sub(1)
                .map_or(0, |last| history.beats()[last].ticks.end),
        );
        let (scenario, controller) = (history.scenario().clone(), player.controller().clone());
        let (job, request, routes, queue_jumping) = match target {
            Target::Job(label) => {
                let job = controller.jobs.find(label).filter(|job| job.is_pending())?;
                let inquiry = Inquiry::new(history, &player.simulation, label);
                (
                    Some(label),
                    Request::of_job(&controller, job),
                    inquiry.routes,
                    inquiry.queue_jumping,
                )
            }
            Target::Refusal(beat) => {
                let request =
                    Request::of_command(&controller, history.command_of(&history.beats()[beat]))?;
                (
                    None,
                    request,
                    [refused::retry(history, beat).1].into(),
                    None,
                )
            }
            Target::Node(_) => return None,
        };
        let submission = submissions(history).position(|(index, id)| match target {
            Target::Job(label) => id == Some(whole(label)),
            _ => matches!(target, Target::Refusal(beat) if beat == index),
        });
        let ground = Self {
            text: text.into(),
            submission,
            past: Rewrite::expanding(history, beats).without_expectations(&scenario),
            interrupted: history.beats()[..beats]
                .last()
                .filter(|beat| beat.number.is_some())
                .map(|beat| history.command_of(beat).span.line),
            budget: (EFFORT / controller.config.nodes.len().max(1)).clamp(5_000, 200_000) as u32,
            starts: BTreeMap::new(),
            scenario,
            controller,
            job,
            request,
        };
        let causes = routes
            .iter()
            .flat_map(|route| route.all_causes())
            .chain(&queue_jumping);
        Some((ground, causes.cloned().collect()))
    }

    pub fn foresee(&mut self, baseline: &Forecast) {
        let mut baseline = baseline.clone();
        baseline.drain(self.budget);
        self.starts = baseline.starts();
    }

    /// `None` unless the job starts by `latest`.
    pub fn attempt(&self, idea: &Idea, latest: Option<Instant>) -> Option<Success> {
        let mut lines = match &idea.change {
            Change::Commands(lines) => lines.clone(),
            Change::Options(edits, way) => self.request.commands(edits, *way, self)?,
            Change::File(edits, shown) => return self.replay(edits, shown, latest),
            Change::Lower(..) => return None,
        };
        if latest.is_some_and(|latest| latest < self.controller.now) {
            return None;
        }
        let (mut controller, submitted) = self.type_in(&lines)?;
        let job = submitted.map_or(self.job, |id| self.relabel(&controller, id))?;
        if idea.goes_first {
            lines.push(super::ideas::first_in_queue(&controller, job)?);
            controller = self.type_in(&lines)?.0;
        }
        let mut forecast = Forecast::new(controller);
        let Fate::Starts(start) = forecast.follow(job, latest, self.budget) else {
            return None;
        };
        let started = forecast.controller().jobs.find(job)?;
        let limit = started.time_limit.and_then(|limit| limit.finite());
        let is_lowered = limit < Some(self.request.time_limit.or_year());
        let is_cut_short = is_lowered && limit.is_some() && limit < started.body.run_time;
        Some(Success {
            job,
            start,
            lines,
            forecast,
            edited: None,
            is_cut_short,
        })
    }

    /// The controller after these commands, and the job that they submitted. `None` if one fails.
    pub fn type_in(&self, lines: &[String]) -> Option<(Controller, Option<JobId>)> {
        let (mut controller, mut submitted) = (self.controller.clone(), None);
        for line in lines {
            let command = syntax::parse_command(&self.scenario, 0, line)?;
            let job = controller.apply(&command, &mut Trace::off()).ok()?;
            submitted = job
                .filter(|_| matches!(command.action, Action::Submit(_)))
                .or(submitted);
        }
        Some((controller, submitted))
    }

    /// The same task or part of another submission.
    fn relabel(&self, controller: &Controller, id: JobId) -> Option<JobLabel> {
        let label = match self.job {
            Some(JobLabel::ArrayTask(_, task)) => JobLabel::ArrayTask(id, task),
            Some(JobLabel::HetPart(_, part)) => JobLabel::HetPart(id, part),
            _ => controller.jobs.get(id)?.label(),
        };
        controller.jobs.find(label).map(|_| label)
    }

    /// Plays the scenario again from its start, with some lines replaced.
    fn replay(
        &self,
        edits: &BTreeMap<u32, Vec<String>>,
        shown: &[String],
        latest: Option<Instant>,
    ) -> Option<Success> {
        let mut rewrite = Rewrite {
            replaced: edits.clone(),
            cut: self.past.cut,
        }
        .without_expectations(&self.scenario);
        rewrite.replaced.extend(
            self.interrupted
                .and_then(|line| Some((line, self.past.replaced.get(&line)?.clone()))),
        );
        let text = rewrite.apply(&self.text, &[]);
        let mut history = History::new(Rc::new(crate::import::read(&text)));
        while history.extend() {}
        let controller = history.head().controller();
        let job = match self.submission {
            Some(place) => self.relabel(controller, submissions(&history).nth(place)?.1?)?,
            None => self.job?,
        };
        let mut forecast = Forecast::new(controller.clone());
        let start = match (
            forecast.starts().get(&job),
            controller.jobs.find(job)?.is_pending(),
        ) {
            (Some(start), false) => *start,
            _ => match forecast.follow(job, latest, self.budget) {
                Fate::Starts(start) => start,
                _ => return None,
            },
        };
        let edited = Some((text, Rewrite::expanding(&history, history.beats().len())));
        latest
            .is_none_or(|latest| start <= latest)
            .then(|| Success {
                job,
                start,
                lines: shown.into(),
                forecast,
                edited,
                is_cut_short: false,
            })
    }

    /// The scenario that proves a success.
    pub fn scenario_of(&self, success: &Success) -> String {
        let passes = &success.forecast.script.lines;
        match &success.edited {
            Some((text, past)) => past.apply(text, passes),
            None => self
                .past
                .apply(&self.text, &[&success.lines[..], passes].concat()),
        }
    }
}

/// The id that `sbatch` gave the job, or its array.
pub fn whole(label: JobLabel) -> JobId {
    let (JobLabel::Plain(id) | JobLabel::ArrayTask(id, _) | JobLabel::HetPart(id, _)) = label;
    id
}

/// Each `sbatch`'s beat, and its job unless it was refused.
fn submissions(history: &History) -> impl Iterator<Item = (usize, Option<JobId>)> {
    let beats = history.beats().iter().enumerate();
    let submitting =
        beats.filter(|(_, beat)| matches!(history.command_of(beat).action, Action::Submit(_)));
    submitting.map(|(index, beat)| match beat.kind {
        BeatKind::Applied(Ok(id)) => (index, id),
        _ => (index, None),
    })
}
