//! Times as `--begin` and `scontrol` take them: `now+1hour`, `16:00`, `tomorrow`, `2035-01-04T08:00`.

use jiff::civil::{Date, Time};

use super::values::{Parsed, choice, expected, split_digits};
use crate::model::command::When;
use crate::model::time::{Duration, Instant};

pub fn when(text: &str) -> Parsed<When> {
    let lower = text.trim().to_ascii_lowercase();
    let read = if let Some(offset) = lower.strip_prefix("now") {
        from_now(offset.trim()).map(When::FromNow)
    } else if let Some(unix) = lower.strip_prefix("uts") {
        unix.parse::<u32>()
            .ok()
            .map(|unix| When::At(Instant::from_unix(unix.into())))
    } else {
        day_and_time(&lower)
    };
    read.map_or_else(
        || expected("a time such as now+2hours, 16:00 or 2035-01-04T08:00", text),
        Ok,
    )
}

/// A full date, with or without a time of day.
pub fn instant(text: &str) -> Parsed<Instant> {
    match when(text) {
        Ok(When::At(moment) | When::NextDate(moment)) => Ok(moment),
        _ => expected("a date and time such as 2035-01-01T09:30:00", text),
    }
}

fn from_now(offset: &str) -> Option<Duration> {
    if offset.is_empty() {
        return Some(Duration::ZERO);
    }
    let sign = if offset.starts_with('-') { -1 } else { 1 };
    let (digits, unit) = split_digits(offset.strip_prefix(['+', '-'])?.trim());
    let unit = unit.trim();
    let unit = unit
        .strip_suffix('s')
        .filter(|rest| !rest.is_empty())
        .unwrap_or(unit);
    let units = [
        ("", 1),
        ("second", 1),
        ("minute", 60),
        ("hour", 3600),
        ("day", 86_400),
        ("week", 604_800),
    ];
    Some(Duration(
        sign * i64::from(digits.parse::<u32>().ok()?) * choice(unit, &units).ok()?,
    ))
}

fn day_and_time(text: &str) -> Option<When> {
    let then = |rest: &str| match rest.trim_start_matches([' ', '-']) {
        "" => Some(Duration::ZERO),
        rest => time_of_day(rest).or_else(|| time_of_day(rest.strip_prefix('t')?)),
    };
    if let Some(rest) = text.strip_prefix("today") {
        return then(rest).map(When::FromMidnight);
    }
    if let Some(rest) = text.strip_prefix("tomorrow") {
        return then(rest).map(|time| When::FromMidnight(time + Duration::DAY));
    }
    if let Some(time) = time_of_day(text) {
        return Some(When::NextTimeOfDay(time));
    }
    let (day, has_year, rest) = date(text)?;
    let moment = Instant::from_civil(day.to_datetime(Time::midnight())) + then(rest)?;
    Some(match has_year {
        true => When::At(moment),
        false => When::NextDate(moment),
    })
}

/// `YYYY-MM-DD`, or `MM/DD[/YY]` with slashes, dots or nothing between. With it, whether it has a year,
/// and the text after it.
fn date(text: &str) -> Option<(Date, bool, &str)> {
    if let Some(day) = text
        .get(..10)
        .filter(|day| day.as_bytes()[4] == b'-')
        .and_then(|day| day.parse().ok())
    {
        return Some((day, true, &text[10..]));
    }
    fn part(text: &str) -> Option<(i8, &str)> {
        let (digits, rest) = text.split_at(split_digits(text).0.len().min(2));
        Some((
            digits.parse().ok()?,
            rest.strip_prefix(['/', '.']).unwrap_or(rest),
        ))
    }
    let (month, rest) = part(text)?;
    let (day, rest) = part(rest)?;
    let first_year = Instant::default().civil().year();
    let (year, has_year, rest) = part(rest).map_or((first_year, false, rest), |(year, rest)| {
        (2000 + i16::from(year), true, rest)
    });
    Some((Date::new(year, month, day).ok()?, has_year, rest))
}

fn time_of_day(text: &str) -> Option<Duration> {
    let named = [
        ("midnight", 0),
        ("elevenses", 11),
        ("noon", 12),
        ("fika", 15),
        ("teatime", 16),
    ];
    if let Some((_, hour)) = named.into_iter().find(|(name, _)| *name == text) {
        return Some(Duration::minutes(hour * 60));
    }
    let clock = text.trim_end_matches(['a', 'p', 'm', ' ']);
    let (hour, rest) = clock.split_once(':')?;
    let (minute, second) = rest.split_once(':').unwrap_or((rest, "00"));
    let below = |digits: &str, end| {
        digits
            .parse::<u8>()
            .ok()
            .filter(|n| *n < end)
            .map(i64::from)
    };
    let hour = match text[clock.len()..].trim() {
        "" => below(hour, 24)?,
        "am" => below(hour, 13)? % 12,
        "pm" => below(hour, 13)? % 12 + 12,
        _ => return None,
    };
    Some(Duration(
        hour * 3600 + below(minute, 60)? * 60 + below(second, 60)?,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_resolve_against_the_clock() {
        let now = Instant(13 * 3600);
        for (text, moment) in [
            ("now+90", "2035-01-01T13:01:30"),
            ("NOW+2hours", "2035-01-01T15:00:00"),
            ("noon", "2035-01-02T12:00:00"),
            ("4:30pm", "2035-01-01T16:30:00"),
            ("tomorrow", "2035-01-02T00:00:00"),
            ("2035-02-03T04:05", "2035-02-03T04:05:00"),
            ("02/03/36-10:00", "2036-02-03T10:00:00"),
        ] {
            assert_eq!(
                when(text).unwrap().resolve(now).to_string(),
                moment,
                "{text}"
            );
        }
        assert!(
            ["now+1h", "25:00", "2035-13-01", "soon"]
                .iter()
                .all(|text| when(text).is_err())
        );
    }
}
