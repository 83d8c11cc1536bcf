//! Numbers, times and lists as a sentence has them.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::model::config::Megabytes;
use crate::model::time::{Duration, Instant, TimeLimit};

/// `1 CPU`, `4 CPUs`, `2 switches`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(0) {
        1 => format!("1 {noun}"),
        many if noun.ends_with("ch") || noun.ends_with("ss") => format!("{many} {noun}es"),
        many => format!("{many} {noun}s"),
    }
}

/// `4 GB` where that is exact, else `4000 MB`.
pub fn memory(megabytes: Megabytes) -> String {
    match megabytes {
        1024.. if megabytes.is_multiple_of(1024) => format!("{} GB", megabytes / 1024),
        _ => format!("{megabytes} MB"),
    }
}

/// `14:00` on the day of `now`, `Tue 14:00` within a week of it, else with the date.
pub fn clock(moment: Instant, now: Instant) -> String {
    let day = |instant: Instant| instant.0.div_euclid(Duration::DAY.0);
    let date = match day(moment).abs_diff(day(now)) {
        0 => "",
        1..7 => "%a ",
        _ => "%Y-%m-%d ",
    };
    let time = if moment.0 % 60 == 0 {
        "%H:%M"
    } else {
        "%H:%M:%S"
    };
    moment.civil().strftime(&[date, time].concat()).to_string()
}

/// As [`clock`], for the end of something: it has its day if the beginning lay on another.
pub fn clock_since(moment: Instant, beginning: Instant, now: Instant) -> String {
    let day = |instant: Instant| instant.0.div_euclid(Duration::DAY.0);
    clock(
        moment,
        if day(moment) == day(now) {
            beginning
        } else {
            now
        },
    )
}

/// `1 h 50 min`, `2 d`, `45 s`.
pub fn duration(length: Duration) -> String {
    let seconds = length.0.max(0);
    let parts = [
        (seconds / 86_400, "d"),
        (seconds / 3600 % 24, "h"),
        (seconds / 60 % 60, "min"),
        (seconds % 60, "s"),
    ];
    let named: Vec<String> = parts
        .iter()
        .filter(|(amount, _)| *amount > 0)
        .map(|(amount, unit)| format!("{amount} {unit}"))
        .collect();
    if named.is_empty() {
        "0 s".into()
    } else {
        named.join(" ")
    }
}

/// As [`duration`], in its two largest units.
pub fn rough(length: Duration) -> String {
    let unit = match length {
        _ if length >= Duration::DAY => Duration::HOUR.0,
        _ if length >= Duration::MINUTE => Duration::MINUTE.0,
        _ => 1,
    };
    duration(Duration(length.0 / unit * unit))
}

/// A time limit as `--time` takes it: `1:49:00`, `2-00:00:00`, `UNLIMITED`.
pub fn limit(limit: TimeLimit) -> String {
    let text = limit.to_string();
    text.strip_prefix('0').unwrap_or(&text).into()
}

/// `a`, `a and b`, `a, b and c`. A long list ends in "and 7 more".
pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    list_of_at_most(6, items)
}

fn list_of_at_most(most: usize, items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > most {
        let more = items.drain(most - 1..).count();
        items.push(format!("{more} more"));
    }
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// `job 4`, `jobs 3, 4 and 7_2`, or `jobs 3, 4 and 5 more`.
pub fn jobs(labels: &[impl ToString]) -> String {
    let names = list_of_at_most(3, labels.iter().map(ToString::to_string));
    format!("{} {names}", agree(labels.len(), "job", "jobs"))
}

/// Sentences one after another, without the empty ones and without repeats.
pub fn paragraph(sentences: impl IntoIterator<Item = String>) -> String {
    let mut text = String::new();
    for sentence in sentences {
        if !text.contains(&sentence) {
            text.extend([if text.is_empty() { "" } else { " " }, &sentence]);
        }
    }
    text
}

/// A clause with a capital and a full stop. One that opens with a name, such as `bf_window`, keeps its case.
pub fn sentence(clause: &str) -> String {
    let mut text = format!("{clause}.");
    let first = clause.split([' ', ',']).next().unwrap_or_default();
    if !first.is_empty() && first.bytes().all(|byte| byte.is_ascii_lowercase()) {
        text[..1].make_ascii_uppercase();
    }
    text
}

/// The word that agrees with `number`.
pub fn agree<'a>(number: impl TryInto<u64>, one: &'a str, many: &'a str) -> &'a str {
    if number.try_into().is_ok_and(|number| number == 1) {
        one
    } else {
        many
    }
}

/// Someone's text, short enough to stand in a sentence.
pub fn brief(text: &str) -> String {
    cut(text, 40)
}

pub fn cut(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => [text[..end].trim_end(), "…"].concat(),
        None => text.into(),
    }
}

/// Makes the plural verb that opens a condition agree with the number of nodes.
pub fn conjugated(condition: &str, nodes: usize) -> String {
    match condition.split_once(' ').filter(|_| nodes == 1) {
        Some(("are", rest)) => format!("is {rest}"),
        Some(("have", rest)) => format!("has {rest}"),
        Some((verb, rest)) if verb.ends_with("ch") => format!("{verb}es {rest}"),
        Some((verb, rest)) if verb != "can" => format!("{verb}s {rest}"),
        _ => condition.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_say_no_more_than_is_needed() {
        let now = Instant(3600);
        assert_eq!(clock(Instant(50_400), now), "14:00");
        assert_eq!(clock(Instant(86_430), now), "Tue 00:00:30");
        assert_eq!(clock(Instant(864_000), now), "2035-01-11 00:00");
        assert_eq!(duration(Duration::minutes(110)), "1 h 50 min");
        assert_eq!(limit(TimeLimit::Of(Duration::minutes(109))), "1:49:00");
    }

    #[test]
    fn long_lists_are_cut() {
        assert_eq!(list(1..=3), "1, 2 and 3");
        assert_eq!(list(1..=9), "1, 2, 3, 4, 5 and 4 more");
    }
}
