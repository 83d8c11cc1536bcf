//! Slurm's notation for lists of names and numbers: `n[01-04,7],gpu1` and `0-3,8`.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};
use core::cmp::Ordering;
use core::fmt::Write;

/// The longest name that a list may give. It bounds the memory that one short list can take.
const LONGEST_NAME: usize = 255;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HostlistError {
    #[error("the brackets don't pair up")]
    Brackets,
    #[error("`{0}` is not a number or a rising range of numbers")]
    Range(String),
    #[error("the list has more than the limit of {0} names")]
    TooMany(usize),
    #[error("a name is longer than the limit of {LONGEST_NAME} characters")]
    TooLong,
}

struct Range {
    low: u64,
    high: u64,
    width: usize,
}

/// One name or pattern of a list: text and ranges in turn, then the text that ends it.
struct Pattern<'a> {
    parts: Vec<(&'a str, Vec<Range>)>,
    ending: &'a str,
}

/// The names in `list`, in its order. A list of more than `limit` is refused before it is built.
pub fn expand(list: &str, limit: usize) -> Result<Vec<String>, HostlistError> {
    let mut names = Vec::new();
    for pattern in patterns(list) {
        let pattern = pattern?;
        if pattern.count() > limit - names.len() {
            return Err(HostlistError::TooMany(limit));
        }
        names.extend(pattern.names());
    }
    Ok(names)
}

/// How many names the list has, as far as it can be read.
pub fn count(list: &str) -> usize {
    let counts = patterns(list).flatten().map(|pattern| pattern.count());
    counts.fold(0, usize::saturating_add)
}

fn patterns(list: &str) -> impl Iterator<Item = Result<Pattern<'_>, HostlistError>> {
    let mut depth = 0u32;
    let between_items = move |c: char| {
        match c {
            '[' => depth = depth.saturating_add(1),
            ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && (c == ',' || c.is_whitespace())
    };
    list.split(between_items)
        .filter(|item| !item.is_empty())
        .map(Pattern::read)
}

impl<'a> Pattern<'a> {
    fn read(mut rest: &'a str) -> Result<Self, HostlistError> {
        let (mut parts, mut length) = (Vec::new(), 0);
        while let Some((prefix, tail)) = rest.split_once('[') {
            let (inside, after) = tail.split_once(']').ok_or(HostlistError::Brackets)?;
            let ranges: Vec<Range> = inside
                .split(',')
                .map(parse_range)
                .collect::<Result<_, _>>()?;
            length += prefix.len() + ranges.iter().map(|range| range.width).max().unwrap_or(0);
            parts.push((prefix, ranges));
            rest = after;
        }
        if rest.contains(']') || parts.iter().any(|(prefix, _)| prefix.contains(']')) {
            return Err(HostlistError::Brackets);
        }
        if length + rest.len() > LONGEST_NAME {
            return Err(HostlistError::TooLong);
        }
        Ok(Self {
            parts,
            ending: rest,
        })
    }

    fn count(&self) -> usize {
        let size = |range: &Range| {
            usize::try_from(range.high - range.low)
                .map_or(usize::MAX, |size| size.saturating_add(1))
        };
        let sizes = self
            .parts
            .iter()
            .map(|(_, ranges)| ranges.iter().map(size).fold(0, usize::saturating_add));
        sizes.fold(1, usize::saturating_mul)
    }

    fn names(&self) -> impl Iterator<Item = String> {
        let mut stems = vec![String::new()];
        for (prefix, ranges) in &self.parts {
            let numbers = || {
                ranges
                    .iter()
                    .flat_map(|r| (r.low..=r.high).map(|number| (number, r.width)))
            };
            stems = (stems.iter())
                .flat_map(|stem| {
                    numbers().map(move |(number, width)| format!("{stem}{prefix}{number:0width$}"))
                })
                .collect();
        }
        stems.into_iter().map(|stem| stem + self.ending)
    }
}

fn parse_range(text: &str) -> Result<Range, HostlistError> {
    let text = text.trim();
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(low), Ok(high)) if low <= high => Ok(Range {
            low,
            high,
            width: first.len(),
        }),
        _ => Err(HostlistError::Range(text.to_string())),
    }
}

/// A name as its stem and the digits that end it.
fn split_number(name: &str) -> (&str, &str) {
    name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len())
}

/// Names, in the order given, in Slurm's short form.
pub fn compress<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<(&str, &str)> = names.into_iter().map(split_number).collect();
    let groups = names.chunk_by(|a, b| a.0 == b.0 && !a.1.is_empty() && !b.1.is_empty());
    let texts = groups.map(|group| match group {
        [(stem, digits)] => format!("{stem}{digits}"),
        _ => format!("{}[{}]", group[0].0, number_runs(group)),
    });
    texts.collect::<Vec<_>>().join(",")
}

fn number_runs(group: &[(&str, &str)]) -> String {
    let follows = |before: &str, digits: &str| {
        let is_as_wide = digits.len() == before.len()
            || (digits.len() > before.len() && !digits.starts_with('0'));
        let numbers = before.parse::<u64>().ok().zip(digits.parse::<u64>().ok());
        is_as_wide && numbers.is_some_and(|(before, number)| number.checked_sub(before) == Some(1))
    };
    let runs = group
        .chunk_by(|a, b| follows(a.1, b.1))
        .map(|run| match run {
            [(_, first), .., (_, last)] => format!("{first}-{last}"),
            _ => run[0].1.to_string(),
        });
    runs.collect::<Vec<_>>().join(",")
}

/// Rising numbers as `0-3,8`.
pub fn ranges(numbers: impl IntoIterator<Item = usize>) -> String {
    let numbers: Vec<usize> = numbers.into_iter().collect();
    let mut text = String::new();
    for run in numbers.chunk_by(|a, b| a + 1 == *b) {
        let comma = if text.is_empty() { "" } else { "," };
        // Writing to a string can't fail.
        let _ = match run {
            [first, .., last] => write!(text, "{comma}{first}-{last}"),
            _ => write!(text, "{comma}{}", run[0]),
        };
    }
    text
}

/// The order in which Slurm sorts a list of names: by stem, then by the number that ends them.
pub fn order(a: &str, b: &str) -> Ordering {
    let key = |name| {
        let (stem, digits) = split_number(name);
        (stem, digits.len(), digits)
    };
    key(a).cmp(&key(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_expand_and_compress_again() {
        for list in [
            "n[1-3,7],gpu1",
            "n[08-11]",
            "login,n[9-10]",
            "r1n[1-2],r2n[1-2]",
        ] {
            let names = expand(list, 100).unwrap();
            assert_eq!(compress(names.iter().map(String::as_str)), list);
        }
    }

    #[test]
    fn two_brackets_multiply() {
        assert_eq!(
            expand("r[1-2]n[01-02]x", 4).unwrap(),
            ["r1n01x", "r1n02x", "r2n01x", "r2n02x"]
        );
    }

    #[test]
    fn bad_lists_name_their_fault() {
        assert_eq!(expand("n[1-2", 9), Err(HostlistError::Brackets));
        assert_eq!(expand("n[3-1]", 9), Err(HostlistError::Range("3-1".into())));
        assert_eq!(
            expand("n[0-18446744073709551615]", 9),
            Err(HostlistError::TooMany(9))
        );
        assert_eq!(expand("a[1-5],b[1-5]", 9), Err(HostlistError::TooMany(9)));
    }

    #[test]
    fn names_are_counted_without_being_made() {
        assert_eq!(count("a,r[1-2]n[01-10,20]"), 23);
        assert_eq!(count("n[0-18446744073709551615][1-2],x"), usize::MAX);
    }

    #[test]
    fn numbers_become_ranges() {
        assert_eq!(ranges([0, 1, 2, 3, 8, 10, 11]), "0-3,8,10-11");
    }
}
