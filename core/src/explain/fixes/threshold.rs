//! Finds, by halving, the highest value of a dial that still does.

use super::amounts::ReducibleAmount;
use super::baseline::Baseline;
use super::budget::WorkAllowance;
use super::candidate::FixCandidate;
use super::trial::FixReplay;
use crate::model::time::Instant;
use crate::playback::{Effort, ForecastEnd};

/// Only on a long queue is this used up. The value found by then still does.
const FOR_A_THRESHOLD: Effort = 2_000_000;

/// An idea with its trial under way.
pub struct Entrant {
    pub idea: FixCandidate,
    pub trial: FixReplay,
}

/// Begins an idea's trial. A dial is set to its first floor that Slurm takes.
pub async fn enter(
    ground: &Baseline,
    idea: &FixCandidate,
    allowance: WorkAllowance,
) -> Option<Entrant> {
    let Some(dial) = &idea.dial else {
        let trial = FixReplay::begin(ground, idea, allowance).await?;
        let idea = idea.clone();
        return Some(Entrant { idea, trial });
    };
    for floor in &dial.floors {
        if let Some(entrant) = at(ground, idea, *floor, *floor, None).await {
            return Some(match dial.seeks_any_start {
                true => raise(ground, entrant, None).await,
                false => entrant,
            });
        }
    }
    None
}

/// Turns the entrant's dial up as far as the job still starts by `start`, or else can start at all.
pub async fn raise(ground: &Baseline, mut best: Entrant, start: Option<Instant>) -> Entrant {
    let Some(ReducibleAmount { asked, value, .. }) = best.idea.dial else {
        return best;
    };
    let (floor, mut good, mut bad) = (value, value, asked);
    let allowance = ground.pace.allow(FOR_A_THRESHOLD);
    while bad - good > 1 && !ground.pace.has_used(allowance) {
        let middle = good + (bad - good) / 2;
        match at(ground, &best.idea, floor, middle, start).await {
            Some(entrant) => (good, best) = (middle, entrant),
            None => bad = middle,
        }
    }
    best
}

async fn at(
    ground: &Baseline,
    idea: &FixCandidate,
    floor: u64,
    value: u64,
    start: Option<Instant>,
) -> Option<Entrant> {
    let idea = idea.turned_to(value, floor)?;
    let mut trial = FixReplay::begin(ground, &idea, WorkAllowance::ANY).await?;
    if let Some(start) = start
        && !matches!(
            trial.play(ground, start, WorkAllowance::ANY).await,
            ForecastEnd::Starts(_)
        )
    {
        return None;
    }
    Some(Entrant { idea, trial })
}
