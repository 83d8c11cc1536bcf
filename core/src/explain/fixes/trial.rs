//! One idea, carried out on a clone and played on.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::baseline::{Baseline, submissions};
use super::budget::WorkAllowance;
use super::candidate::{Change, FixCandidate};
use super::typing::{self, Typed};
use crate::controller::Controller;
use crate::explain::diagnosis;
use crate::model::ids::JobLabel;
use crate::model::time::Instant;
use crate::playback::{Effort, Forecast, ForecastEnd, History, Rewrite};

/// What it takes to read a command and to test its job on the nodes.
const SETUP: Effort = 1_000;
/// Of a scenario's text, for one unit of effort.
const BYTES_READ: usize = 4;

pub struct FixReplay {
    pub job: JobLabel,
    /// What was typed or edited.
    pub lines: Typed,
    pub forecast: Forecast,
    /// The scenario that the lines were not added to, because they changed it.
    edited: Option<(String, Rewrite)>,
    /// In that scenario the job may have started before the question.
    past_start: Option<Instant>,
    /// There the other jobs may have other ids, so that they cannot be compared.
    pub renumbers: bool,
}

impl FixReplay {
    /// `None` if Slurm refuses the change, or the job could then never start.
    pub async fn begin(
        ground: &Baseline,
        idea: &FixCandidate,
        allowance: WorkAllowance,
    ) -> Option<Self> {
        ground.pace.spend(SETUP + ground.effort_of_clone).await;
        let mut lines = match &idea.change {
            Change::Commands(lines) => lines.clone(),
            Change::Options(edits, way) => typing::commands(edits, *way, ground)?,
            Change::File(edits, shown) => {
                return Self::replay(ground, edits, shown, allowance).await;
            }
        };
        let (mut controller, submitted) = ground.type_in(&lines.played)?;
        let job = submitted.map_or(ground.job(), |id| ground.relabel(&controller, id))?;
        if idea.goes_first {
            let raise = first_in_queue(&controller, job)?;
            lines = lines.then(Typed::plain([raise].into(), ground));
            controller = ground.type_in(&lines.played)?.0;
        }
        (!diagnosis::is_closed(&controller, controller.jobs.find(job)?)).then(|| Self {
            job,
            lines,
            forecast: Forecast::new(controller),
            edited: None,
            past_start: None,
            renumbers: false,
        })
    }

    /// Plays the scenario again from its start, with some lines replaced.
    async fn replay(
        ground: &Baseline,
        edits: &BTreeMap<u32, Vec<String>>,
        shown: &[String],
        allowance: WorkAllowance,
    ) -> Option<Self> {
        ground
            .pace
            .spend((ground.text.len() / BYTES_READ) as Effort)
            .await;
        if ground.pace.has_used(allowance) {
            return None;
        }
        let mut rewrite = Rewrite {
            replaced: edits.clone(),
            cut: ground.past.cut,
        }
        .without_expectations(&ground.scenario);
        let spelt_out = |line| Some((line, ground.past.replaced.get(&line)?.clone()));
        rewrite
            .replaced
            .extend(ground.interrupted.and_then(spelt_out));
        let text = rewrite.apply(&ground.text, &[]);
        let mut history = History::new(Rc::new(crate::import::read(&text)));
        let tick = 10 + ground.controller.config.nodes.len() as Effort / 2;
        while history.extend() {
            ground.pace.spend(tick).await;
            if ground.pace.has_used(allowance) {
                return None;
            }
        }
        let controller = history.head().controller();
        let job = match ground.submission {
            Some(place) => ground.relabel(controller, submissions(&history).nth(place)?.1?)?,
            None => ground.job()?,
        };
        let renumbers = submissions(&history)
            .zip(&ground.ids)
            .any(|((_, id), before)| before.is_some() && id != *before);
        let forecast = Forecast::new(controller.clone());
        let record = controller.jobs.find(job)?;
        let has_left_queue = !record.is_pending() && !record.is_configuring();
        Some(Self {
            job,
            lines: Typed {
                shown: shown.into(),
                played: Vec::new(),
            },
            past_start: forecast.starts().remove(&job).filter(|_| has_left_queue),
            forecast,
            renumbers,
            edited: Some((text, Rewrite::expanding(&history, history.beats().len()))),
        })
    }

    /// Plays on until the job starts, but not beyond `latest`.
    pub async fn play(
        &mut self,
        ground: &Baseline,
        latest: Instant,
        allowance: WorkAllowance,
    ) -> ForecastEnd {
        match self.past_start {
            Some(start) if start <= latest => ForecastEnd::Starts(start),
            Some(_) => ForecastEnd::Unknown,
            None => {
                let (forecast, pace) = (&mut self.forecast, &ground.pace);
                pace.follow(forecast, self.job, Some(latest), allowance)
                    .await
            }
        }
    }

    /// The scenario that plays what has been played here.
    pub fn scenario(&self, ground: &Baseline) -> String {
        let passes = &self.forecast.script.lines;
        match &self.edited {
            Some((text, past)) => past.apply(text, passes),
            None => {
                let added = [&self.lines.played[..], passes].concat();
                ground.past.apply(&ground.text, &added)
            }
        }
    }
}

/// The command that gives a job the highest priority in the queue.
fn first_in_queue(controller: &Controller, label: JobLabel) -> Option<String> {
    let job = controller
        .jobs
        .find(label)
        .filter(|job| job.priority.value > 0)?;
    let others = controller
        .jobs
        .pending()
        .filter(|other| other.id != job.id || other.weight() > 1)
        .filter(|other| other.het.is_none() || !job.parts().any(|part| part == other.id));
    let highest = others
        .flat_map(|other| {
            other
                .priority
                .by_partition
                .iter()
                .chain([&other.priority.value])
        })
        .max()?;
    let whole = job.het.map_or(label, |het| JobLabel::Plain(het.leader));
    // Others go on ageing, and a priority that is set by hand does not.
    let lead = controller.config.priority.weights.age.saturating_add(1);
    Some(format!(
        "scontrol update JobId={whole} Priority={}",
        highest.checked_add(lead)?
    ))
}
