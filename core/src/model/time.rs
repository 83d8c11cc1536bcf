//! Simulated time, in whole seconds. Arithmetic saturates, since users choose the numbers.

use core::fmt;
use core::ops::{Add, AddAssign, Sub};

use jiff::SignedDuration;
use jiff::civil::{self, DateTime};

/// Seconds since the scenario's clock began, at 2035-01-01T00:00:00 UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(pub i64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duration(pub i64);

const EPOCH: DateTime = civil::datetime(2035, 1, 1, 0, 0, 0, 0);

impl Instant {
    /// Slurm rounds some times as Unix times, so where the clock began matters.
    const UNIX_OFFSET: i64 = 2_051_222_400;

    pub const fn from_unix(seconds: i64) -> Self {
        Self(seconds.saturating_sub(Self::UNIX_OFFSET))
    }

    pub const fn unix(self) -> i64 {
        self.0.saturating_add(Self::UNIX_OFFSET)
    }

    /// The same date and time in another year, if that has them.
    pub fn in_year(self, year: i16) -> Self {
        let moved = self.civil().with().year(year).build();
        moved.map_or(self, Self::from_civil)
    }

    pub fn from_civil(moment: DateTime) -> Self {
        Self(moment.duration_since(EPOCH).as_secs())
    }

    pub fn civil(self) -> DateTime {
        EPOCH.saturating_add(SignedDuration::from_secs(self.0))
    }
}

/// As Slurm prints a time: `2035-01-01T09:30:00`.
impl fmt::Display for Instant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.0}", self.civil())
    }
}

impl Duration {
    pub const ZERO: Self = Self(0);
    pub const MINUTE: Self = Self(60);
    pub const HOUR: Self = Self(3600);
    pub const DAY: Self = Self(86_400);
    /// What Slurm takes a job without a limit to need.
    pub const YEAR: Self = Self(365 * 86_400);

    pub const fn minutes(count: i64) -> Self {
        Self(count.saturating_mul(60))
    }

    pub const fn whole_minutes(self) -> i64 {
        self.0 / 60
    }
}

/// As `scontrol` prints a duration: `01:30:00`, or `2-01:30:00`.
impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (days, rest) = (self.0 / Self::DAY.0, self.0 % Self::DAY.0);
        if days > 0 {
            write!(f, "{days}-")?;
        }
        write!(
            f,
            "{:02}:{:02}:{:02}",
            rest / 3600,
            rest / 60 % 60,
            rest % 60
        )
    }
}

/// A time limit. Every finite limit sorts before `Unlimited`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum TimeLimit {
    Of(Duration),
    #[default]
    Unlimited,
}

impl TimeLimit {
    pub const fn finite(self) -> Option<Duration> {
        match self {
            Self::Of(duration) => Some(duration),
            Self::Unlimited => None,
        }
    }

    /// How long Slurm expects a job with this limit to run.
    pub fn or_year(self) -> Duration {
        self.finite().unwrap_or(Duration::YEAR)
    }
}

impl fmt::Display for TimeLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Of(duration) => duration.fmt(f),
            Self::Unlimited => f.write_str("UNLIMITED"),
        }
    }
}

macro_rules! saturating {
    ($($left:ident $operator:ident::$method:ident $right:ident = $result:ident by $by:ident;)*) => {$(
        impl $operator<$right> for $left {
            type Output = $result;

            fn $method(self, other: $right) -> $result {
                $result(self.0.$by(other.0))
            }
        }
    )*};
}

saturating! {
    Instant Add::add Duration = Instant by saturating_add;
    Instant Sub::sub Duration = Instant by saturating_sub;
    Instant Sub::sub Instant = Duration by saturating_sub;
    Duration Add::add Duration = Duration by saturating_add;
    Duration Sub::sub Duration = Duration by saturating_sub;
}

impl AddAssign for Duration {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_print_as_slurm_prints_them() {
        assert_eq!(Instant(90_061).to_string(), "2035-01-02T01:01:01");
        assert_eq!(Duration(90_061).to_string(), "1-01:01:01");
        assert_eq!(Duration::minutes(90).to_string(), "01:30:00");
    }

    #[test]
    fn the_clock_begins_where_unix_time_says() {
        assert_eq!(Instant::from_unix(0).to_string(), "1970-01-01T00:00:00");
    }
}
