//! Cuts the search into short slices, and bounds its length.
//!
//! The search is one `async` function, so that it reads straight down and can still stop anywhere.
//! It waits for nothing but its caller's next call.

use core::cell::Cell;
use core::future::poll_fn;
use core::task::Poll;

use crate::model::ids::JobLabel;
use crate::model::time::Instant;
use crate::playback::{Effort, Forecast, ForecastEnd};

const SLICE: Effort = 10_000;

#[derive(Default)]
pub struct WorkBudget {
    spent: Cell<Effort>,
    slice_began: Cell<Effort>,
}

/// The total at which a stage of the search gives up.
#[derive(Clone, Copy)]
pub struct WorkAllowance(Effort);

impl WorkAllowance {
    /// For a replay that its horizon bounds.
    pub const ANY: Self = Self(Effort::MAX);
}

impl WorkBudget {
    pub fn allow(&self, effort: Effort) -> WorkAllowance {
        WorkAllowance(self.spent.get() + effort)
    }

    pub fn has_used(&self, allowance: WorkAllowance) -> bool {
        self.spent.get() >= allowance.0
    }

    /// Counts work that was done, and ends the slice if that has filled it.
    pub async fn spend(&self, effort: Effort) {
        self.spent.update(|spent| spent + effort);
        if self.spent.get() - self.slice_began.get() >= SLICE {
            self.pause().await;
        }
    }

    pub async fn pause(&self) {
        self.slice_began.set(self.spent.get());
        let mut polls = [Poll::Pending].into_iter();
        poll_fn(|_| polls.next().unwrap_or(Poll::Ready(()))).await;
    }

    pub async fn follow(
        &self,
        forecast: &mut Forecast,
        job: JobLabel,
        horizon: Option<Instant>,
        allowance: WorkAllowance,
    ) -> ForecastEnd {
        let step = |forecast: &mut Forecast| forecast.follow(job, horizon, SLICE);
        let fate = self.play(forecast, allowance, step).await;
        fate.unwrap_or(ForecastEnd::Unknown)
    }

    pub async fn drain(&self, forecast: &mut Forecast, allowance: WorkAllowance) {
        self.play(forecast, allowance, |forecast| forecast.drain(SLICE))
            .await;
    }

    async fn play<T>(
        &self,
        forecast: &mut Forecast,
        allowance: WorkAllowance,
        step: impl Fn(&mut Forecast) -> Option<T>,
    ) -> Option<T> {
        let mut outcome = None;
        while outcome.is_none() && !self.has_used(allowance) {
            let before = forecast.spent();
            outcome = step(forecast);
            self.spend(forecast.spent() - before).await;
        }
        outcome
    }
}
