//! One reservation: its times and its nodes.

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::guests::Guests;
use super::size::Part;
use crate::model::command::ReservationFlag as Flag;
use crate::model::ids::{PartitionId, ReservationId};
use crate::model::job::Job;
use crate::model::obstacle::limit::{LimitObstacle, ReservationBar, Window};
use crate::model::sets::NodeSet;
use crate::model::span::Span;
use crate::model::time::{Duration, Instant};

const WEEK: Duration = Duration(7 * Duration::DAY.0);
pub const REPEATING: [Flag; 5] = [
    Flag::Hourly,
    Flag::Daily,
    Flag::Weekday,
    Flag::Weekend,
    Flag::Weekly,
];

#[derive(Clone, Debug, Default)]
pub struct Reservation {
    pub id: ReservationId,
    pub name: String,
    /// Of its present or next occurrence.
    pub start: Instant,
    pub end: Instant,
    /// `None` where it was given an end instead.
    pub duration: Option<Duration>,
    /// How far ahead of the present a `TIME_FLOAT` one stays.
    pub lead: Option<Duration>,
    /// Its start as it was made.
    pub first_start: Instant,
    pub nodes: NodeSet,
    pub origin: NodeOrigin,
    /// `None` where it takes its nodes whole.
    pub part: Option<Part>,
    pub partition: Option<PartitionId>,
    pub features: Option<String>,
    /// Indexes into the configured licences, with counts.
    pub licences: Vec<(usize, u32)>,
    /// A refused update has made Slurm lose count of them.
    pub licences_lapsed: bool,
    pub users: Guests,
    pub groups: Guests,
    pub accounts: Guests,
    pub qos: Guests,
    pub allowed_partitions: Guests,
    /// Zero where it lends nothing.
    pub max_start_delay: Duration,
    /// For `PURGE_COMP`.
    pub purge_after: Duration,
    pub idle_since: Option<Instant>,
    pub flags: Vec<Flag>,
    pub span: Span,
}

/// How a reservation came by its nodes. Only those that Slurm chose are ever replaced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NodeOrigin {
    #[default]
    Chosen,
    Named,
    All,
}

impl Reservation {
    pub fn has(&self, flag: Flag) -> bool {
        self.flags.contains(&flag)
    }

    pub fn repeats(&self) -> bool {
        REPEATING.into_iter().any(|flag| self.has(flag))
    }

    pub fn covers(&self, moment: Instant) -> bool {
        (self.start..self.end).contains(&moment)
    }

    /// When Slurm expects the nodes back. For a floating one that is as it was first booked.
    pub(super) fn booked_end(&self) -> Instant {
        match self.lead.and(self.duration) {
            Some(duration) => self.first_start + duration,
            None => self.end,
        }
    }

    pub(super) fn overlaps(&self, start: Instant, end: Instant) -> bool {
        self.start < end && start < self.end
    }

    /// Whether it may lie on top of other reservations.
    pub(super) fn may_overlap(&self) -> bool {
        self.has(Flag::Maint) || self.has(Flag::Overlap)
    }

    /// From an occurrence on the day of `moment` to the next.
    pub fn interval(&self, moment: Instant) -> Option<Duration> {
        // The clock begins on a Monday.
        let weekday = moment.0.div_euclid(Duration::DAY.0).rem_euclid(7);
        let days = match REPEATING.into_iter().find(|flag| self.has(*flag))? {
            Flag::Hourly => return Some(Duration::HOUR),
            Flag::Weekly => 7,
            Flag::Weekday if matches!(weekday, 4 | 5) => 7 - weekday,
            Flag::Weekend if weekday != 5 => (5 - weekday).rem_euclid(7),
            _ => 1,
        };
        Some(Duration(days * Duration::DAY.0))
    }

    pub(super) fn shift(&mut self, by: Duration) {
        (self.start, self.end) = (self.start + by, self.end + by);
        self.idle_since = None;
    }

    /// When `PURGE_COMP` ends it, unless a job comes first.
    pub(super) fn purge_time(&self) -> Option<Instant> {
        let since = self.idle_since.filter(|_| self.has(Flag::PurgeComp))?;
        Some(since + self.purge_after)
    }

    /// Whether a job outside may run into it, to be preempted when its own jobs come.
    pub fn lends_to(&self, job: &Job) -> bool {
        let notice = job.spec.options.reservation_notice;
        self.lends() && notice.is_some_and(|notice| notice <= self.max_start_delay)
    }

    pub fn lends(&self) -> bool {
        self.max_start_delay > Duration::ZERO && !self.nodes.is_empty()
    }

    /// The licences that it keeps from other jobs, and when.
    pub fn kept_licences(&self) -> (&[(usize, u32)], Range<Instant>) {
        let counts = if self.licences_lapsed {
            &[]
        } else {
            &self.licences[..]
        };
        let start = self.lead.map_or(self.start, |_| Instant(i64::MIN));
        (counts, start..self.booked_end())
    }

    /// The licences that it keeps at some time in `start..end`.
    pub(super) fn licences_in(&self, start: Instant, end: Instant) -> &[(usize, u32)] {
        match self.kept_licences() {
            (counts, kept) if kept.start < end && start < kept.end => counts,
            _ => &[],
        }
    }

    /// Keeps a floating one ahead, and moves a repeating one on if it ended by `moment`.
    pub(super) fn catch_up(&mut self, now: Instant, moment: Instant) {
        if let Some(lead) = self.lead {
            self.end = self
                .duration
                .map_or(self.end, |duration| now + lead + duration);
            self.start = (now + lead).min(self.end);
        } else if self.repeats() && self.end <= moment {
            self.shift(Duration((moment - self.end).0 / WEEK.0 * WEEK.0));
            while let Some(interval) = self
                .interval(self.end)
                .filter(|_| self.end <= moment && self.end.0 < i64::MAX)
            {
                self.shift(interval);
            }
        }
    }

    /// Whether the two ever hold nodes at once. Slurm looks only at the occurrences nearest to the later end.
    pub(super) fn coincides(&self, other: &Self, now: Instant) -> bool {
        if other.lead.is_some_and(|lead| now + lead > other.end) {
            return true;
        }
        if let Some(lead) = self.lead {
            let mut distant = Self {
                lead: None,
                ..self.clone()
            };
            if !self.name.is_empty() {
                distant.end = self.booked_end();
                return now + lead > distant.end || distant.coincides(other, now);
            }
            // Slurm takes the start of one that it is making for a delay, which puts it decades away.
            distant.shift(Duration(now.unix()));
            return self.duration.is_none() || distant.coincides(other, now);
        }
        let (first, last) = if other.end < self.end {
            (other, self)
        } else {
            (self, other)
        };
        if first.overlaps(last.start, last.end) {
            return true;
        }
        let is_distant_maintenance =
            last.has(Flag::Maint) && !last.repeats() && last.start - now.max(first.start) > WEEK;
        if !first.repeats() || is_distant_maintenance {
            return false;
        }
        let mut first = first.last_to_begin_before(last.end);
        if first.overlaps(last.start, last.end) {
            return true;
        }
        first.shift(first.interval(first.start).unwrap_or_default());
        last.repeats()
            && last
                .last_to_begin_before(first.end)
                .overlaps(first.start, first.end)
    }

    fn last_to_begin_before(&self, moment: Instant) -> Self {
        let mut later = self.clone();
        later.shift(Duration(
            ((moment - self.start).0 / WEEK.0 - 1).max(0) * WEEK.0,
        ));
        while let Some(interval) = later
            .interval(later.start)
            .filter(|step| later.start + *step < moment)
        {
            later.shift(interval);
        }
        later
    }

    pub(super) fn shares_licences(&self, job: &Job) -> bool {
        let mut wanted = job.licences.asked.iter();
        let (kept, _) = self.kept_licences();
        wanted.any(|(licence, _)| kept.iter().any(|(held, _)| held == licence))
    }

    pub(super) fn obstacle(&self, bar: ReservationBar) -> LimitObstacle {
        LimitObstacle::Reservation(self.window(), bar)
    }

    pub(super) fn window(&self) -> Window {
        Window {
            name: self.name.clone(),
            start: self.start,
            end: self.end,
            span: self.span,
        }
    }
}
