//! The ends of running jobs, in the batches after which a forecast tests a job: "Forecasts" in
//! `docs/rules/backfill.md`. Acts on `bf_window_linear`.

use crate::model::config::Config;
use crate::model::time::{Duration, Instant};
use crate::select::cache::Ending;

/// The first span, and what the base is a multiple of.
const GRAIN: Duration = Duration(30);

/// The settings that bear on batches.
#[derive(Clone, Copy, Default)]
pub struct Batching {
    /// What the span grows by, if it doesn't double.
    step: Option<Duration>,
    /// A job that has outlived its soft limit keeps its place, so times may fall along the order.
    has_soft_limits: bool,
}

impl Batching {
    pub fn new(config: &Config) -> Self {
        Self {
            step: config.scheduler.backfill.window_linear,
            has_soft_limits: config.scheduler.time_min_as_soft_limit,
        }
    }

    /// Those before the first that is later than `give_up`.
    pub fn up_to(self, ends: &[Ending], give_up: Option<Instant>) -> &[Ending] {
        let Some(give_up) = give_up else {
            return ends;
        };
        let is_in_time = |end: &Ending| end.at <= give_up;
        &ends[..match self.has_soft_limits {
            true => ends.iter().take_while(|end| is_in_time(end)).count(),
            false => ends.partition_point(is_in_time),
        }]
    }

    /// Grown at least once, and until it is as long as `needed` or longer than a year.
    fn grown(self, span: Duration, needed: Duration) -> Duration {
        if span > Duration::YEAR {
            return span;
        }
        let enough = needed.0.clamp(span.0 + 1, Duration::YEAR.0 + 1);
        let steps_of = |step: i64, length: i64| (length - 1) / step + 1;
        Duration(match self.step {
            Some(Duration(step)) => span.0 + step * steps_of(step, enough - span.0),
            None => span.0 * (steps_of(span.0, enough) as u64).next_power_of_two() as i64,
        })
    }
}

/// Yields the place in `ends` of each end that closes a batch.
pub struct Batches<'a, F> {
    batching: Batching,
    ends: &'a [Ending],
    /// The places that are still to come. The last is in the way.
    places: &'a [usize],
    is_in_the_way: F,
    base: Instant,
    span: Duration,
}

impl<'a, F: Fn(&Ending) -> bool> Batches<'a, F> {
    /// `places` ascend, and include every remaining end that is in the way. `None` if none is.
    pub fn new(
        batching: Batching,
        ends: &'a [Ending],
        places: &'a [usize],
        is_in_the_way: F,
    ) -> Option<Self> {
        let places = &places[..places.partition_point(|place| *place < ends.len())];
        let counts = |place: &usize| is_in_the_way(&ends[*place]);
        let places = &places[places.iter().position(counts)?..=places.iter().rposition(counts)?];
        let first = ends[places[0]].at;
        Some(Self {
            batching,
            ends,
            places,
            is_in_the_way,
            base: first + Duration(GRAIN.0 - first.unix().rem_euclid(GRAIN.0)),
            span: GRAIN,
        })
    }

    /// When the first and the last of the ends in the way are, if those are not one and the same.
    pub fn reach(&self) -> Option<[Instant; 2]> {
        let [first, .., last] = self.places else {
            return None;
        };
        Some([first, last].map(|place| self.ends[*place].at))
    }
}

impl<F: Fn(&Ending) -> bool> Iterator for Batches<'_, F> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let (last, others) = self.places.split_last()?;
        let (ends, reach) = (self.ends, self.base + self.span);
        let goes_on = |place: &usize| ends[place + 1].at <= reach;
        let skipped = match self.batching.has_soft_limits {
            true => 0,
            false => others.partition_point(goes_on),
        };
        let closes = |place: &usize| !goes_on(place) && (self.is_in_the_way)(&ends[*place]);
        let Some(further) = others[skipped..].iter().position(closes) else {
            self.places = &[];
            return Some(*last);
        };
        let close = others[skipped + further];
        self.places = &self.places[skipped + further + 1..];
        self.span = (self.batching).grown(self.span, ends[close + 1].at - self.base);
        Some(close)
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;
    use crate::model::ids::JobId;
    use crate::select::cache::Moment;

    /// The times at which batches close, if the ends `elsewhere` are not in the way.
    fn closes(batching: Batching, times: &[i64], elsewhere: &[i64]) -> Vec<i64> {
        let ending = |time: &i64| Ending {
            job: JobId(1),
            slot: 0,
            at: Instant(*time),
            only_node: None,
            moment: Moment::PRESENT,
        };
        let ends: Vec<_> = times.iter().map(ending).collect();
        let places: Vec<_> = (0..times.len()).collect();
        let is_in_the_way = |end: &Ending| !elsewhere.contains(&end.at.0);
        let batches = Batches::new(batching, &ends, &places, is_in_the_way);
        (batches.into_iter().flatten().map(|place| times[place])).collect()
    }

    #[test]
    fn a_batch_reaches_one_span_beyond_the_base() {
        let closes = |times| closes(Batching::default(), times, &[]);
        assert_eq!(closes(&[100, 140, 400]), [140, 400]);
        assert_eq!(closes(&[120, 180, 181]), [180, 181]);
    }

    #[test]
    fn the_span_doubles_or_grows_by_a_step_until_it_reaches_the_next_end() {
        let times = [100, 400, 450, 600, 601];
        assert_eq!(closes(Batching::default(), &times, &[]), [100, 600, 601]);
        let linear = Batching {
            step: Some(Duration(100)),
            ..Batching::default()
        };
        assert_eq!(closes(linear, &times, &[]), [100, 450, 601]);
    }

    #[test]
    fn an_end_elsewhere_keeps_a_batch_open_but_closes_none() {
        let closes = |elsewhere| closes(Batching::default(), &[10, 100, 140, 400, 900], elsewhere);
        assert_eq!(closes(&[10, 140, 900]), [400]);
        assert!(closes(&[10, 100, 140, 400, 900]).is_empty());
    }
}
