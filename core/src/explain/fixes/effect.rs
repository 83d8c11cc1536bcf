//! What a fix gains, and what it costs other jobs.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::baseline::{Baseline, whole};
use super::candidate::FixCandidate;
use super::sacrifice;
use super::threshold::Entrant;
use super::trial::FixReplay;
use crate::controller::{Event, EventKind};
use crate::explain::words;
use crate::model::arrange::Arrange;
use crate::model::ids::JobLabel;
use crate::model::job::Job;
use crate::model::time::{Duration, Instant};
use crate::playback::{Forecast, ForecastEnd};
use crate::view::{Delay, Remedy, RemedyKind};

/// An idea whose trial started the job in time.
pub struct Fix {
    pub idea: FixCandidate,
    /// Just after the start.
    pub trial: FixReplay,
    pub start: Instant,
    /// The new time limit is below the job's run time.
    pub is_cut_short: bool,
    /// What the owner gives up, if that is much.
    pub sacrifice: Option<String>,
    /// `None` until it has been counted.
    pub toll: Option<Toll>,
}

/// What a fix costs other jobs.
pub struct Toll {
    delays: Vec<Delay>,
    sentence: String,
}

impl Fix {
    pub fn new(Entrant { idea, trial }: Entrant, ground: &Baseline) -> Option<Self> {
        let job = trial.forecast.controller().jobs.find(trial.job)?;
        let limit = job.spec.time_limit.and_then(|limit| limit.finite());
        Some(Self {
            start: job.times.start?,
            is_cut_short: limit.is_some_and(|limit| {
                limit < ground.request.time_limit.or_year() && Some(limit) < job.spec.body.run_time
            }),
            sacrifice: sacrifice::warning(&idea, job, ground),
            toll: None,
            idea,
            trial,
        })
    }

    /// With this found, the idea need not be tried.
    pub fn supersedes(&self, idea: &FixCandidate) -> bool {
        let same_topic = self.idea.is_same_change(idea) && !idea.changes_nothing();
        match self.is_cut_short {
            true => same_topic && idea.dial.as_ref().is_none_or(|dial| dial.may_cut_short),
            false if self.sacrifice.is_some() => same_topic,
            false => same_topic || idea.is_last_resort && self.idea.kind <= idea.kind,
        }
    }

    pub fn remedy(&self, ground: &Baseline, baseline: ForecastEnd) -> Remedy {
        let job = self.trial.forecast.controller().jobs.find(self.trial.job);
        let sentences = [
            Some(self.gain(ground, baseline)),
            job.and_then(|job| self.victims(job, ground)),
            self.sacrifice.clone(),
            self.orphans(ground),
            self.toll.as_ref().map(|toll| toll.sentence.clone()),
        ];
        let delays = self.toll.as_ref().map(|toll| toll.delays.clone());
        Remedy {
            summary: words::sentence(&self.idea.summary()),
            kind: self.idea.kind,
            lines: self.trial.lines.shown.clone(),
            effect: words::paragraph(sentences.into_iter().flatten()),
            scenario: self.trial.scenario(ground),
            job: self.trial.job.to_string(),
            start: self.start.0,
            delays: delays.unwrap_or_default(),
        }
    }

    fn gain(&self, ground: &Baseline, baseline: ForecastEnd) -> String {
        let (start, now) = (self.start, ground.controller.now);
        let who = match ground.job() == Some(self.trial.job) {
            true => "It".into(),
            false => format!("As job {}, it", self.trial.job),
        };
        let verb = match self.idea.kind {
            RemedyKind::Configuration if start <= now => "would have started",
            RemedyKind::Configuration => "would start",
            _ => "starts",
        };
        let when = match start == now && self.idea.kind != RemedyKind::Configuration {
            true => "now".into(),
            false => format!("at {}", words::clock(start, now)),
        };
        match baseline {
            ForecastEnd::Starts(later) => {
                let gain = words::duration(later - start);
                format!("{who} {verb} {when}, {gain} earlier.")
            }
            _ => format!("{who} {verb} {when}."),
        }
    }

    /// Gang scheduling suspends a job without naming the one that it yields to.
    fn victims(&self, job: &Job, ground: &Baseline) -> Option<String> {
        let then = self.trial.forecast.controller();
        let nodes = &job.allocation()?.nodes;
        let known = match self.idea.kind {
            RemedyKind::Configuration => 0,
            _ => ground.controller.events.count(),
        };
        let victim = |event: &Event| {
            let other = then.jobs.get(event.job)?;
            let is_victim = match event.kind {
                EventKind::Preempted { by } => job.parts().any(|part| part == by),
                EventKind::Suspended if event.time == self.start && other.id != job.id => {
                    other.allocation()?.nodes.overlaps(nodes)
                }
                _ => false,
            };
            is_victim.then(|| other.label())
        };
        let mut victims: Vec<_> = then.events.since(known).filter_map(victim).collect();
        victims.arrange();
        victims.dedup();
        (!victims.is_empty()).then(|| format!("It preempts {}.", words::jobs(&victims)))
    }

    /// The jobs that depend on one that is cancelled and submitted again.
    fn orphans(&self, ground: &Baseline) -> Option<String> {
        let is_new = |old: &JobLabel| *old != self.trial.job && self.idea.way().is_some();
        let old = whole(ground.job().filter(is_new)?);
        let depends = |job: &&Job| {
            job.spec
                .dependencies
                .terms
                .iter()
                .any(|term| term.job == old)
        };
        let labels: Vec<_> = ground
            .controller
            .jobs
            .pending()
            .filter(depends)
            .map(Job::label)
            .collect();
        let clause = format!(
            "{} {} on the old job, so change that dependency before you cancel it",
            words::jobs(&labels),
            words::agree(labels.len(), "depends", "depend")
        );
        (!labels.is_empty()).then(|| words::sentence(&clause))
    }
}

impl Toll {
    /// Compares the other jobs' starts, as far as both forecasts have been played.
    pub fn new(ground: &Baseline, baseline: &Forecast, fixed: &Forecast) -> Self {
        let (starts, end) = (fixed.starts(), fixed.controller());
        let (mut delays, mut told) = (Vec::new(), Vec::new());
        for (label, before) in baseline.starts() {
            let job = end.jobs.find(label);
            let is_waiting = job.is_some_and(Job::is_pending);
            let start = starts.get(&label).filter(|_| !is_waiting);
            let (delay, least) = match start {
                _ if ground.job().map(whole) == Some(whole(label)) => continue,
                Some(start) => (Some(*start - before), ""),
                None if is_waiting && !fixed.has_settled() => (Some(end.now - before), "at least "),
                None => (None, ""),
            };
            told.push(match delay {
                Some(delay) if delay <= Duration::MINUTE => continue,
                Some(delay) => format!("job {label} by {least}{}", words::duration(delay)),
                None => format!("job {label} for good"),
            });
            delays.push(Delay {
                job: label.to_string(),
                seconds: delay.map(|delay| delay.0),
            });
        }
        let reach = match baseline.is_drained() && fixed.is_drained() {
            true => "",
            false => ", as far ahead as was played",
        };
        let sentence = match told.is_empty() {
            true => format!("No other job starts later{reach}."),
            false => format!("That delays {}{reach}.", words::list(told)),
        };
        Self { delays, sentence }
    }
}
