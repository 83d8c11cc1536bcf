//! Plays every idea beside doing nothing, in rounds that reach further and further ahead.
//!
//! So the fixes that work soonest are found first, and an idea that leads nowhere cannot use up the
//! time of the others.

use alloc::rc::Rc;

use alloc::vec::Vec;
use core::cell::Cell;

use super::baseline::Baseline;
use super::budget::WorkAllowance;
use super::candidate::{Change, FixCandidate, FixSubject};
use super::effect::{Fix, Toll};
use super::request::Way;
use super::threshold::{self, Entrant};
use super::trial::FixReplay;
use super::{Ending, Results, proposals, ranking, sacrifice, unsent, untried};
use crate::explain::outlook::StartEstimate;
use crate::explain::words;
use crate::model::time::{Duration, Instant};
use crate::playback::{Effort, Forecast, ForecastEnd};
use crate::view::UntriedFix;

/// Passes fire at intervals, so a smaller gain is chance.
const LEAST_GAIN: Duration = Duration(61);
/// How far the second round reaches. The first asks for a start at once.
const FIRST_STRIDE: Duration = Duration::minutes(8);
/// Each reaches four times as far as the one before, and the last some years.
const ROUNDS: u32 = 11;

/// For the plain ideas, and again for the last resorts.
const FOR_A_HEAT: Effort = 1_200_000;
/// A queue is long if one idea's first passes take more than this.
const LONG_QUEUE: Effort = FOR_A_HEAT / 20;
/// On a long queue, for the idea that is the most likely to work, and again for doing nothing.
const FOR_THE_FAVOURITE: Effort = 4_000_000;
/// For playing on to the job's fate if nothing is done.
const FOR_THE_OUTLOOK: Effort = 800_000;
/// For playing on after the job's start, to see who is delayed.
const FOR_A_TOLL: Effort = 100_000;

pub struct FixReplays {
    ground: Baseline,
    /// What happens if nothing is done.
    baseline: Forecast,
    fate: ForecastEnd,
    estimate: Option<StartEstimate>,
    /// How early an update or a resubmission starts the job without any change. One with a change
    /// must beat that, or the change is not what helps.
    controls: Vec<(Way, Instant)>,
    found: Vec<Fix>,
    /// The cures that let a job start which never could, by their subjects.
    openings: Vec<(FixSubject, UntriedFix)>,
    opened: Vec<FixCandidate>,
    has_run_out: bool,
    is_over: bool,
    news: Rc<Cell<Option<Results>>>,
}

impl FixReplays {
    pub fn new(ground: Baseline, news: Rc<Cell<Option<Results>>>) -> Self {
        Self {
            baseline: Forecast::new(ground.controller.clone()),
            fate: ground
                .job()
                .map_or(ForecastEnd::Never, |_| ForecastEnd::Unknown),
            estimate: None,
            controls: Vec::new(),
            found: Vec::new(),
            openings: Vec::new(),
            opened: Vec::new(),
            has_run_out: false,
            is_over: false,
            ground,
            news,
        }
    }

    pub async fn run(mut self) {
        let (resorts, mut plain): (Vec<_>, Vec<_>) = proposals::gather(&self.ground)
            .into_iter()
            .filter(|idea| (self.ground.unsent).is_none_or(|script| unsent::allows(script, idea)))
            .partition(|idea| idea.is_last_resort);
        if self.ground.effort_of_clone + self.baseline.effort_of_backfill() > LONG_QUEUE {
            let favourite = proposals::favourite(&self.ground, &plain);
            let cures = plain.extract_if(.., |idea| idea.is_cure()).collect();
            self.heat(cures).await;
            if let Some(idea) = favourite.filter(|_| self.found.is_empty()) {
                plain.retain(|other| !other.is_same_change(&idea));
                self.play_alone(idea).await;
            }
            plain.extend(resorts);
            self.heat(plain).await;
        } else {
            self.heat(plain).await;
            self.heat(resorts).await;
        }
        if self.ground.unsent.is_some() {
            return self.report();
        }
        if !self.ground.is_closed {
            let allowance = self.ground.pace.allow(FOR_THE_OUTLOOK);
            self.do_nothing(None, allowance).await;
        }
        self.count_tolls().await;
        self.is_over = true;
        self.report();
    }

    async fn heat(&mut self, ideas: Vec<FixCandidate>) {
        let allowance = self.ground.pace.allow(FOR_A_HEAT);
        let mut field: Vec<(FixCandidate, Option<Entrant>)> = Vec::new();
        for idea in ideas {
            if !(self.ground.is_closed && idea.is_cure()) || idea.is_last_resort {
                field.push((idea, None));
            } else if let Some(entrant) = threshold::enter(&self.ground, &idea, allowance).await {
                self.note_opening(&entrant);
                field.push((idea, Some(entrant)));
            }
        }
        for round in 0..ROUNDS {
            field.retain(|(idea, _)| self.is_worth_trying(idea));
            if field.is_empty() || self.ground.pace.has_used(allowance) {
                break;
            }
            let stride = round.checked_sub(1).map_or(0, |round| 1 << (2 * round));
            let horizon = self.ground.controller.now + Duration(FIRST_STRIDE.0 * stride);
            let latest = self.latest_start(horizon, allowance).await;
            for (idea, entrant) in core::mem::take(&mut field) {
                if self.is_worth_trying(&idea)
                    && !self.ground.pace.has_used(allowance)
                    && let Some(entrant) = self.advance(&idea, entrant, latest, allowance).await
                    && latest == horizon
                {
                    field.push((idea, Some(entrant)));
                }
            }
        }
        self.has_run_out |= self.ground.pace.has_used(allowance);
    }

    /// Plays one idea to the job's start, and then doing nothing only as far as that.
    async fn play_alone(&mut self, idea: FixCandidate) {
        let (ground, never) = (&self.ground, Instant(i64::MAX));
        let mut allowance = ground.pace.allow(FOR_THE_FAVOURITE);
        let Some(mut entrant) = threshold::enter(ground, &idea, allowance).await else {
            return;
        };
        let end = entrant.trial.play(ground, never, allowance).await;
        if let ForecastEnd::Starts(start) = end {
            allowance = ground.pace.allow(FOR_THE_FAVOURITE);
            if self.latest_start(start, allowance).await == start {
                self.advance(&idea, Some(entrant), start, WorkAllowance::ANY)
                    .await;
            }
        }
        self.has_run_out |= self.ground.pace.has_used(allowance);
    }

    /// Slurm takes the change, and the job then waits like any other, however long that is.
    fn note_opening(&mut self, Entrant { idea, trial }: &Entrant) {
        let is_exact = idea.dial.as_ref().is_none_or(|dial| dial.seeks_any_start);
        // A new job may be let in whatever was changed, which only its start would have shown.
        let is_same_job = self.ground.job().is_none_or(|job| job == trial.job);
        let job = trial.forecast.controller().jobs.find(trial.job);
        let is_cheap = job.is_some_and(|job| sacrifice::warning(idea, job, &self.ground).is_none());
        let is_new = self
            .openings
            .iter()
            .all(|(subject, _)| *subject != idea.subject);
        if is_exact && is_cheap && self.ground.unsent.is_some() {
            self.opened.push(idea.clone());
        }
        if is_exact && is_same_job && is_cheap && is_new {
            self.openings
                .push((idea.subject.clone(), cure(idea, trial)));
        }
    }

    /// The last start up to `horizon` that is known to beat doing nothing.
    async fn latest_start(&mut self, horizon: Instant, allowance: WorkAllowance) -> Instant {
        self.do_nothing(Some(horizon + LEAST_GAIN), allowance).await;
        match self.fate {
            ForecastEnd::Starts(start) => horizon.min(start - LEAST_GAIN),
            ForecastEnd::Unknown => horizon.min(self.baseline.controller().now - LEAST_GAIN),
            ForecastEnd::Ends(..) | ForecastEnd::Never => horizon,
        }
    }

    async fn do_nothing(&mut self, horizon: Option<Instant>, allowance: WorkAllowance) {
        let Baseline { inquiry, pace, .. } = &self.ground;
        let Some(inquiry) = inquiry
            .as_ref()
            .filter(|_| self.fate == ForecastEnd::Unknown)
        else {
            return;
        };
        self.fate = pace
            .follow(&mut self.baseline, inquiry.label, horizon, allowance)
            .await;
        if self.fate != ForecastEnd::Unknown {
            self.estimate = Some(StartEstimate::new(
                &self.ground.scenario,
                inquiry,
                &self.baseline,
                self.fate,
            ));
            self.publish().await;
        }
    }

    fn is_worth_trying(&self, idea: &FixCandidate) -> bool {
        !self.found.iter().any(|fix| fix.supersedes(idea))
    }

    /// Plays one idea on to `latest`. Gives it back if it may yet succeed.
    async fn advance(
        &mut self,
        idea: &FixCandidate,
        entrant: Option<Entrant>,
        latest: Instant,
        allowance: WorkAllowance,
    ) -> Option<Entrant> {
        let ground = &self.ground;
        let mut entrant = match entrant {
            Some(entrant) => entrant,
            None => threshold::enter(ground, idea, allowance).await?,
        };
        let control = self
            .controls
            .iter()
            .find(|(way, _)| idea.way() == Some(*way));
        let own_latest = control.map_or(latest, |(_, start)| latest.min(*start - LEAST_GAIN));
        let start = match entrant.trial.play(ground, own_latest, allowance).await {
            ForecastEnd::Starts(start) => start,
            ForecastEnd::Unknown if own_latest == latest => return Some(entrant),
            _ => return None,
        };
        if idea.dial.as_ref().is_some_and(|dial| !dial.seeks_any_start) {
            entrant = threshold::raise(ground, entrant, Some(start)).await;
        }
        let fix = Fix::new(entrant, ground)?;
        if let Some(way) = idea.way().filter(|_| idea.changes_nothing()) {
            self.controls.push((way, start));
        }
        let is_shown = match idea.way() {
            Some(Way::Update) => !idea.changes_nothing(),
            // To start a whole array again is worth it only for a change that lets it finish.
            Some(Way::WholeArray) => !idea.changes_nothing() && !fix.is_cut_short,
            _ => true,
        };
        if is_shown {
            self.found.push(fix);
            self.publish().await;
        }
        None
    }

    async fn count_tolls(&mut self) {
        let mut shown = ranking::shown(&self.found);
        shown.retain(|place| !self.found[*place].trial.renumbers);
        let pace = &self.ground.pace;
        if !shown.is_empty() {
            pace.drain(&mut self.baseline, pace.allow(FOR_A_TOLL)).await;
        }
        for place in shown {
            let (fix, pace) = (&mut self.found[place], &self.ground.pace);
            let mut forecast = fix.trial.forecast.clone();
            pace.drain(&mut forecast, pace.allow(FOR_A_TOLL)).await;
            fix.toll = Some(Toll::new(&self.ground, &self.baseline, &forecast));
            self.publish().await;
        }
    }

    async fn publish(&self) {
        self.report();
        self.ground.pace.pause().await;
    }

    fn report(&self) {
        let shown = ranking::shown(&self.found).into_iter();
        let shown: Vec<&Fix> = shown.map(|place| &self.found[place]).collect();
        let cures = shown.iter().filter(|fix| {
            fix.sacrifice.is_none()
                && (fix.idea.is_cure() || matches!(fix.idea.change, Change::File(..)))
        });
        let is_new =
            |subject: &FixSubject| self.found.iter().all(|fix| fix.idea.subject != *subject);
        let openings = self.openings.iter().filter(|(subject, _)| is_new(subject));
        let mut untried = untried::of_causes(&self.ground);
        untried.extend(openings.map(|(_, fix)| fix.clone()));
        self.news.set(Some(Results {
            remedies: shown
                .iter()
                .map(|fix| fix.remedy(&self.ground, self.fate))
                .collect(),
            cures: cures.map(|fix| cure(&fix.idea, &fix.trial)).collect(),
            untried,
            alternatives: (self.ground.unsent).map_or(Vec::new(), |_| {
                unsent::alternatives(&self.found, &self.opened, &self.ground)
            }),
            ending: self.is_over.then_some(match self.has_run_out {
                true => Ending::OutOfBudget,
                false => Ending::Exhausted,
            }),
            estimate: self.estimate.clone(),
        }));
    }
}

/// The change alone, without a word of when it starts the job.
fn cure(idea: &FixCandidate, trial: &FixReplay) -> UntriedFix {
    UntriedFix {
        summary: words::sentence(&idea.summary()),
        kind: idea.kind,
        lines: trial.lines.shown.clone(),
    }
}
