//! The search for fixes. Each idea is replayed, and kept only if it starts the job earlier.
//!
//! Ideas are first tried for a start at once, which takes two passes each. Those that fail are
//! then played on to the time at which the job would start anyway.

mod dials;
mod effect;
mod ideas;
mod request;
mod settings;
mod trial;

use alloc::collections::{BTreeMap, VecDeque};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use self::ideas::{Change, Cost, Dial, Idea};
use self::request::Way;
use self::trial::{Ground, Success};
use super::outlook;
use super::question::Target;
use super::sentences::Scene;
use crate::model::time::{Duration, Instant};
use crate::playback::{Fate, Forecast, History};
use crate::view::{Answer, Remedy, RemedyKind};

/// Passes fire at intervals, so a smaller gain is chance.
const LEAST_GAIN: Duration = Duration(61);
/// Of each kind.
const MOST_SHOWN: usize = 4;

pub struct Search {
    ground: Ground,
    /// What happens if nothing is done.
    baseline: Forecast,
    fate: Fate,
    tasks: VecDeque<Task>,
    /// How early a resubmission starts without any change. A changed one must beat that.
    controls: BTreeMap<Way, Instant>,
    found: Vec<Found>,
    remedies: Vec<Remedy>,
}

enum Task {
    Try(Idea, Reach),
    /// Plays the baseline to its end.
    Baseline,
    /// Finds whom a fix delays.
    Weigh(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Now,
    BeforeBaseline,
}

struct Found {
    idea: Idea,
    success: Success,
    remedy: Remedy,
}

impl Search {
    /// After the first `beats` of the history. `None` where there is nothing to fix.
    pub fn new(text: &str, history: &mut History, beats: usize, target: Target) -> Option<Self> {
        let (ground, causes) = Ground::new(text, history, beats, target)?;
        let mut baseline = Forecast::new(ground.controller.clone());
        let fate = ground.job.map_or(Fate::Never, |job| {
            baseline.follow(job, None, ground.budget / 20)
        });
        if fate == Fate::Starts(ground.controller.now) {
            return None;
        }
        let ideas = ideas::gather(&ground, &causes);
        let is_quick = |idea: &&Idea| {
            fate == Fate::Unknown && !idea.is_last_resort && idea.kind != RemedyKind::Configuration
        };
        let mut tasks: VecDeque<Task> = ideas
            .iter()
            .filter(is_quick)
            .map(|idea| Task::Try(idea.clone(), Reach::Now))
            .collect();
        tasks.push_back(Task::Baseline);
        tasks.extend(
            ideas
                .into_iter()
                .map(|idea| Task::Try(idea, Reach::BeforeBaseline)),
        );
        Some(Self {
            ground,
            baseline,
            fate,
            tasks,
            controls: BTreeMap::new(),
            found: Vec::new(),
            remedies: Vec::new(),
        })
    }

    pub fn remedies(&self) -> &[Remedy] {
        &self.remedies
    }

    /// Adds the fixes, and what the search has learnt of the job's outlook.
    pub fn complete(&self, answer: &mut Answer) {
        answer.remedies.clone_from(&self.remedies);
        let controller = &self.ground.controller;
        let job = self
            .ground
            .job
            .and_then(|label| Some((label, controller.jobs.find(label)?)));
        if let Some((label, job)) = job.filter(|_| self.fate != Fate::Unknown) {
            outlook::foretell(
                answer,
                &Scene::of(controller, job),
                &self.baseline,
                label,
                self.fate,
            );
        }
    }

    /// Does one task. `false` when none is left.
    pub fn work(&mut self) -> bool {
        match self.tasks.pop_front() {
            Some(Task::Try(idea, reach)) if self.is_worth_trying(&idea) => {
                self.try_idea(idea, reach)
            }
            Some(Task::Try(..)) | None => {}
            Some(Task::Baseline) => {
                if let Some(job) = self.ground.job.filter(|_| self.fate == Fate::Unknown) {
                    self.fate = self.baseline.follow(job, None, self.ground.budget);
                }
                self.ground.foresee(&self.baseline);
                (0..self.found.len()).for_each(|index| self.tasks.push_front(Task::Weigh(index)));
            }
            Some(Task::Weigh(index)) => {
                let Found {
                    success, remedy, ..
                } = &mut self.found[index];
                effect::weigh(remedy, success, &self.ground, self.fate);
                self.rank();
            }
        }
        !self.tasks.is_empty()
    }

    fn is_worth_trying(&self, idea: &Idea) -> bool {
        let mut sound = self
            .found
            .iter()
            .filter(|found| !found.success.is_cut_short);
        let is_needless = idea.is_last_resort && sound.any(|found| found.idea.kind <= idea.kind);
        !is_needless
            && self
                .found
                .iter()
                .all(|found| found.idea.topic != idea.topic)
    }

    fn try_idea(&mut self, idea: Idea, reach: Reach) {
        let now = self.ground.controller.now;
        let latest = match self.fate {
            _ if reach == Reach::Now => Some(now),
            Fate::Starts(start) => Some(start - LEAST_GAIN),
            Fate::Unknown => Some(self.baseline.controller().now - LEAST_GAIN),
            Fate::Ends(..) | Fate::Never => None,
        };
        let control = idea
            .way()
            .and_then(|way| self.controls.get(&way))
            .map(|start| *start - LEAST_GAIN);
        let latest = latest.into_iter().chain(control).min();
        let outcome = match &idea.change {
            Change::Lower(dial, way) => self.lower(dial, *way, &idea, latest),
            _ => self
                .ground
                .attempt(&idea, latest)
                .map(|success| (idea.summary.clone(), success)),
        };
        let Some((summary, success)) = outcome
            .filter(|(_, success)| !success.is_cut_short || idea.way() != Some(Way::WholeArray))
        else {
            return;
        };
        if let Change::Options(edits, way) = &idea.change
            && edits.is_empty()
        {
            self.controls.insert(*way, success.start);
            if *way == Way::WholeArray {
                return;
            }
        }
        if reach == Reach::BeforeBaseline {
            self.tasks.push_front(Task::Weigh(self.found.len()));
        }
        let remedy = effect::remedy(summary, idea.kind, &success, &self.ground);
        self.found.push(Found {
            idea,
            success,
            remedy,
        });
        self.rank();
    }

    /// The highest value that starts the job as early as the lowest does. For a job that would
    /// never start, the highest that starts it at all.
    fn lower(
        &self,
        dial: &Dial,
        way: Way,
        idea: &Idea,
        latest: Option<Instant>,
    ) -> Option<(String, Success)> {
        let at = |value, latest| {
            self.ground.attempt(
                &Idea {
                    change: Change::Options(dial.edits(value), way),
                    ..idea.clone()
                },
                latest,
            )
        };
        let (mut good, mut best) = dial
            .floors
            .iter()
            .find_map(|floor| Some((*floor, at(*floor, latest)?)))?;
        let (latest, mut bad) = (latest.map(|_| best.start), dial.asked);
        while bad - good > 1 {
            let middle = good + (bad - good) / 2;
            match at(middle, latest) {
                Some(success) => (good, best) = (middle, success),
                None => bad = middle,
            }
        }
        Some((format!("{} {}", idea.summary, dial.threshold(good)), best))
    }

    fn rank(&mut self) {
        let mut order: Vec<&Found> = self.found.iter().collect();
        order.sort_by_key(|found| {
            (
                found.idea.kind,
                found.success.is_cut_short,
                found.idea.cost,
                found.success.start,
            )
        });
        let is_poor =
            |found: &Found| found.success.is_cut_short || found.idea.cost == Cost::PlaceInQueue;
        let shown = order
            .chunk_by(|a, b| a.idea.kind == b.idea.kind)
            .flat_map(|of_kind| {
                let good = of_kind.iter().take_while(|found| !is_poor(found)).count();
                &of_kind[..good.clamp(1, MOST_SHOWN)]
            });
        self.remedies = shown.map(|found| found.remedy.clone()).collect();
    }
}
