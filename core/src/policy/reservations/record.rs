//! One reservation: its times, its nodes, and who may use it.

use alloc::string::String;
use alloc::vec::Vec;

use super::Site;
use crate::model::command::ReservationFlag as Flag;
use crate::model::ids::{PartitionId, ReservationId, UserId};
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
    pub partition: Option<PartitionId>,
    pub features: Option<String>,
    /// Indexes into the configured licences, with counts.
    pub licences: Vec<(usize, u32)>,
    pub users: Guests,
    pub accounts: Guests,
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

/// An empty list keeps nobody out.
#[derive(Clone, Debug, Default)]
pub struct Guests {
    pub names: Vec<String>,
    /// The names are those who may not use it.
    pub barred: bool,
}

impl Guests {
    fn admits(&self, is_named: impl Fn(&String) -> bool) -> bool {
        self.names.is_empty() || self.names.iter().any(is_named) != self.barred
    }

    fn invites(&self) -> bool {
        !self.barred && !self.names.is_empty()
    }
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
        // Slurm takes the start of a floating one that it is making for a delay, which puts it decades away.
        if self.name.is_empty() && self.lead.is_some() {
            let mut distant = Self {
                lead: None,
                ..self.clone()
            };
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

    pub(super) fn admits(&self, site: Site, job: &Job) -> bool {
        if self.lead.is_some() || job.user == UserId(0) {
            return self.lead.is_none();
        }
        // An account takes in those below it, unless users are named with it.
        let in_pairs = self.users.invites() && self.accounts.invites();
        let association = job
            .spec
            .association
            .filter(|_| site.config.accounting.enforce_associations && !in_pairs);
        let in_account = |name: &String| match association {
            Some(id) => site.accounting.is_within(id, name),
            None => job.spec.account.as_deref() == Some(name),
        };
        self.users
            .admits(|name| name == site.accounting.user_name(job.user))
            && self.accounts.admits(in_account)
    }

    pub(super) fn shares_licences(&self, job: &Job) -> bool {
        let mut wanted = job.licences.asked.iter();
        wanted.any(|(licence, _)| self.licences.iter().any(|(held, _)| held == licence))
    }

    pub(super) fn obstacle(&self, bar: ReservationBar) -> LimitObstacle {
        let window = Window {
            name: self.name.clone(),
            start: self.start,
            end: self.end,
            span: self.span,
        };
        LimitObstacle::Reservation(window, bar)
    }
}
