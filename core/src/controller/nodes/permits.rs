//! `SuspendRate` and `ResumeRate`.

use crate::model::config::Config;
use crate::model::time::{Duration, Instant};

#[derive(Clone, Copy, Debug)]
pub enum Rate {
    Permits(Permits),
    Fading(FadingCount),
}

impl Rate {
    pub fn new(per_minute: u32, config: &Config, now: Instant) -> Self {
        let round = config.power.interval;
        match config.rules.power_rates_give_permits || per_minute == 0 {
            true => Self::Permits(Permits::new(per_minute, round, now)),
            false => Self::Fading(FadingCount {
                most: per_minute,
                round,
                count: 0.0,
                counted_until: now,
            }),
        }
    }

    pub fn take(&mut self, now: Instant) -> bool {
        match self {
            Self::Permits(permits) => permits.take(now),
            Self::Fading(count) => count.take(now),
        }
    }
}

/// The nodes so far, of which each round forgets a part.
#[derive(Clone, Copy, Debug)]
pub struct FadingCount {
    most: u32,
    round: Duration,
    count: f32,
    counted_until: Instant,
}

impl FadingCount {
    fn take(&mut self, now: Instant) -> bool {
        let round = self.round.0.max(1);
        let passed = now.0 - core::mem::replace(&mut self.counted_until, now).0;
        let kept = (60 - round.min(60)) as f32 / 60.0;
        // After an hour nothing is left of any count.
        self.count = (0..passed.min(3600) / round).fold(self.count, |count, _| count * kept);
        let has_room = ((self.count + 0.5) as u32) < self.most;
        self.count += f32::from(has_room);
        has_room
    }
}

/// One permit comes at each multiple of a period.
#[derive(Clone, Copy, Debug)]
pub struct Permits {
    /// In milliseconds. `None` sets no limit.
    period: Option<i64>,
    most: i64,
    saved: i64,
    counted_until: Instant,
}

impl Permits {
    fn new(per_minute: u32, round: Duration, now: Instant) -> Self {
        let most = (i64::from(per_minute) * round.0 / 60).max(1);
        Self {
            period: 60_000_i64.checked_div(per_minute.into()),
            most,
            saved: most,
            counted_until: now,
        }
    }

    fn take(&mut self, now: Instant) -> bool {
        let Some(period) = self.period else {
            return true;
        };
        let periods = |moment: Instant| moment.0.saturating_mul(1000).div_euclid(period);
        let gained = periods(now) - periods(core::mem::replace(&mut self.counted_until, now));
        let saved = self.most.min(self.saved.saturating_add(gained));
        self.saved = (saved - 1).max(0);
        saved > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_more_are_saved_up_than_one_rounds_worth() {
        let mut permits = Permits::new(12, Duration(10), Instant(0));
        let mut taken = |at| (0..9).take_while(|_| permits.take(Instant(at))).count();
        assert_eq!(
            [taken(600), taken(604), taken(605), taken(700)],
            [2, 0, 1, 2]
        );
    }
}
