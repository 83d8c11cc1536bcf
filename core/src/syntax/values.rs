//! Numbers, sizes, durations and lists, as Slurm writes them.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::str::FromStr;

use super::limits;
use crate::model::command::ListEdit;
use crate::model::config::{Megabytes, PreemptAction, PreemptMode};
use crate::model::time::{Duration, TimeLimit};

/// A value, or what is wrong with its text.
pub type Parsed<T> = Result<T, String>;

pub fn expected<T>(what: &str, text: &str) -> Parsed<T> {
    let shown: String = text.chars().take(60).collect();
    Err(format!("expected {what}, not `{shown}`"))
}

/// Names in a sentence, cut to what that can hold. The quotes tell `rename` what to withhold.
pub fn brief(names: &str) -> String {
    let kept: String = names.chars().filter(|c| *c != '"').take(80).collect();
    format!(
        "\"{kept}{}\"",
        if kept.len() < names.len() { "…" } else { "" }
    )
}

pub fn is_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

pub fn is_unlimited(text: &str) -> bool {
    is_any(text, &["UNLIMITED", "INFINITE", "-1"])
}

/// The value that goes with a word, in any letter case.
pub fn choice<T: Copy>(text: &str, choices: &[(&str, T)]) -> Parsed<T> {
    match choices
        .iter()
        .find(|(word, _)| word.eq_ignore_ascii_case(text))
    {
        Some((_, value)) => Ok(*value),
        None => {
            let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
            expected(&format!("one of {}", words.join(", ")), text)
        }
    }
}

pub fn boolean(text: &str) -> Parsed<bool> {
    if is_any(text, &["yes", "y", "up", "true", "1"]) {
        Ok(true)
    } else if is_any(text, &["no", "n", "down", "false", "0"]) {
        Ok(false)
    } else {
        expected("YES or NO", text)
    }
}

pub fn number<T: FromStr>(text: &str) -> Parsed<T> {
    text.parse()
        .or_else(|_| expected("a whole number in range", text))
}

pub fn decimal(text: &str) -> Parsed<f64> {
    match text.parse::<f64>() {
        Ok(value) if (0.0..1e19).contains(&value) => Ok(value),
        _ => expected("a number such as 0.5", text),
    }
}

/// The digits that begin `text`, and the rest.
pub fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit()).len())
}

/// What `K`, `M`, `G`, `T` or `P` multiplies by.
pub fn unit(suffix: &str) -> Option<u64> {
    let power = ["", "K", "M", "G", "T", "P"]
        .iter()
        .position(|unit| unit.eq_ignore_ascii_case(suffix))?;
    Some(1 << (10 * power))
}

/// A count, in which `4K` is 4096.
pub fn count<T: TryFrom<u64>>(text: &str) -> Parsed<T> {
    let (digits, suffix) = split_digits(text);
    let value = || T::try_from(digits.parse::<u64>().ok()?.checked_mul(unit(suffix)?)?).ok();
    value().map_or_else(|| expected("a whole number in range", text), Ok)
}

/// `None` for no limit.
pub fn limit<T: TryFrom<u64>>(text: &str) -> Parsed<Option<T>> {
    if is_unlimited(text) {
        Ok(None)
    } else {
        count(text).map(Some)
    }
}

/// Plain megabytes, as in `slurm.conf`.
pub fn megabytes(text: &str) -> Parsed<Megabytes> {
    match text.parse() {
        Ok(size) if size <= limits::MEMORY => Ok(size),
        _ => expected("a number of megabytes, without a unit", text),
    }
}

/// Megabytes unless a unit follows, as in `--mem=4G`.
pub fn memory(text: &str) -> Parsed<Megabytes> {
    let (digits, suffix) = split_digits(text);
    let letter = suffix
        .strip_suffix(['b', 'B'])
        .filter(|letter| !letter.is_empty());
    let scale = if suffix.is_empty() {
        Some(1 << 20)
    } else {
        unit(letter.unwrap_or(suffix))
    };
    let size =
        || Some((u128::from(digits.parse::<u64>().ok()?) * u128::from(scale?)).div_ceil(1 << 20));
    match size() {
        Some(size) => Ok(size.min(limits::MEMORY.into()) as Megabytes),
        None => expected("a size such as 500M or 4G", text),
    }
}

/// `M`, `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`.
pub fn duration(text: &str) -> Parsed<Duration> {
    let total = || {
        let (days, clock) = text
            .split_once('-')
            .map_or((None, text), |(d, c)| (Some(d), c));
        let value = |digits: &str| {
            split_digits(digits)
                .1
                .is_empty()
                .then(|| digits.parse::<u32>().ok())?
        };
        let units: &[i64] = match (days, clock.split(':').count()) {
            (_, 4..) => return None,
            (Some(_), _) | (None, 3) => &[3600, 60, 1],
            (None, _) => &[60, 1],
        };
        let mut seconds = i64::from(days.map_or(Some(0), value)?) * Duration::DAY.0;
        for (part, unit) in clock
            .split(':')
            .zip(units)
            .filter(|_| days.is_none() || !clock.is_empty())
        {
            seconds += i64::from(value(part)?) * unit;
        }
        (seconds <= i32::MAX.into()).then_some(Duration(seconds))
    };
    total().map_or_else(
        || expected("a time such as 90 (minutes), 1:30:00 or 2-12", text),
        Ok,
    )
}

/// A duration rounded up to whole minutes.
pub fn minutes(text: &str) -> Parsed<Duration> {
    duration(text).map(|time| Duration::minutes((time.0 + 59) / 60))
}

pub fn time_limit(text: &str) -> Parsed<TimeLimit> {
    if is_unlimited(text) {
        Ok(TimeLimit::Unlimited)
    } else {
        minutes(text).map(TimeLimit::Of)
    }
}

pub fn seconds(text: &str) -> Parsed<Duration> {
    number::<u32>(text).map(|count| Duration(count.into()))
}

/// Seconds, or no end.
pub fn timeout(text: &str) -> Parsed<TimeLimit> {
    if is_unlimited(text) || is_any(text, &["NONE"]) {
        Ok(TimeLimit::Unlimited)
    } else {
        seconds(text).map(TimeLimit::Of)
    }
}

pub fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

/// The items of a list whose brackets or parentheses may hold commas of their own.
pub fn outside_brackets(text: &str) -> impl Iterator<Item = &str> {
    let mut inside = false;
    let between = move |c: char| {
        inside = (inside || matches!(c, '[' | '(')) && !matches!(c, ']' | ')');
        !inside && matches!(c, ',' | ' ')
    };
    text.split(between).filter(|item| !item.is_empty())
}

pub fn names(text: &str) -> Vec<String> {
    items(text).map(String::from).collect()
}

/// A list under `=`, `+=` or `-=`, whose items may also have signs of their own.
pub fn list_edit<T>(
    sign: Option<char>,
    text: &str,
    mut read: impl FnMut(&str) -> Parsed<Option<T>>,
) -> Parsed<ListEdit<T>> {
    let mut edit = ListEdit::default();
    if sign.is_none() && !text.starts_with(['+', '-']) {
        edit.set = Some(Vec::new());
    }
    for item in items(text) {
        let own = item.chars().next().filter(|c| matches!(c, '+' | '-'));
        let list = match (own.or(sign), &mut edit.set) {
            (Some('-'), _) => &mut edit.remove,
            (None, Some(set)) => set,
            _ => &mut edit.add,
        };
        list.extend(read(&item[usize::from(own.is_some())..])?);
    }
    Ok(edit)
}

/// The numbers in `0-3,8`, each of which must be below `end`.
pub fn indexes(text: &str, end: u32) -> Parsed<Vec<u32>> {
    let mut found = Vec::new();
    for item in items(text.trim_matches(['[', ']'])) {
        let (range, step) = item.split_once(':').unwrap_or((item, "1"));
        let (low, high) = range.split_once('-').unwrap_or((range, range));
        match (
            low.parse::<u32>(),
            high.parse::<u32>(),
            step.parse::<usize>(),
        ) {
            (Ok(low), Ok(high), Ok(step @ 1..))
                if low <= high && high < end && found.len() < end as usize =>
            {
                found.extend((low..=high).step_by(step));
            }
            _ => return expected(&format!("numbers below {end}, such as 0-3,8"), item),
        }
    }
    Ok(found)
}

/// `CPU=1.0,Mem=0.25G`, by lower-case name. Memory's weight comes out per megabyte.
pub fn resource_weights(text: &str) -> Parsed<Vec<(String, f64)>> {
    let weight = |item: &str| {
        let Some((name, value)) = item.split_once('=') else {
            return expected("`resource=weight`", item);
        };
        let name = name.trim().to_ascii_lowercase();
        let digits = value.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let Some(scale) = unit(&value[digits.len()..]) else {
            return expected("a weight such as 0.25G", value);
        };
        let per = if name == "mem" {
            (scale >> 20).max(1)
        } else {
            scale
        };
        let (sign, digits) = digits
            .strip_prefix('-')
            .map_or((1.0, digits), |rest| (-1.0, rest));
        Ok((name, sign * decimal(digits.trim())? / per as f64))
    };
    items(text).map(weight).collect()
}

pub fn preempt_mode(text: &str) -> Parsed<PreemptMode> {
    use PreemptAction::*;
    let mut mode = PreemptMode::default();
    for item in items(text) {
        match item.to_ascii_uppercase().as_str() {
            "GANG" => mode.gang = true,
            "WITHIN" => mode.within = true,
            "PRIORITY" => mode.priority = true,
            "CLUSTER" => {}
            "ON" => mode.action = Suspend,
            _ => {
                let actions = [
                    ("OFF", Off),
                    ("CANCEL", Cancel),
                    ("REQUEUE", Requeue),
                    ("SUSPEND", Suspend),
                ];
                mode.action = choice(item, &actions)?;
            }
        }
    }
    Ok(mode)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_follow_slurms_six_forms() {
        let forms = [
            ("5", 300),
            ("5:07", 307),
            ("1:00:01", 3601),
            ("2-3", 183_600),
            ("0-1:02", 3720),
            ("1-0:0:9", 86_409),
        ];
        for (text, seconds) in forms {
            assert_eq!(duration(text), Ok(Duration(seconds)), "{text}");
        }
        for text in ["", "1h", "1:2:3:4", "1:2-3", "+5", "1:", "99999999999"] {
            assert!(duration(text).is_err(), "{text}");
        }
        assert_eq!(minutes("0:01"), Ok(Duration::MINUTE));
    }

    #[test]
    fn memory_takes_units_and_rounds_up() {
        assert_eq!(
            ["100", "4G", "2gb", "1K"].map(memory),
            [Ok(100), Ok(4096), Ok(2048), Ok(1)]
        );
        assert!(["1.5G", "4B", "G"].iter().all(|text| memory(text).is_err()));
    }

    #[test]
    fn memory_weights_are_per_megabyte() {
        let weights = resource_weights("CPU=2,Mem=0.5G").unwrap();
        assert_eq!(weights, [("cpu".into(), 2.0), ("mem".into(), 0.5 / 1024.0)]);
    }
}
