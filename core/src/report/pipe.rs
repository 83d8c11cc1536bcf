//! A report's lines on their way through a pipe.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Ordering;

use crate::model::arrange::Arrange;
use crate::model::command::{Filter, Grep, Lines, Sort, SortKey};

pub fn through(filters: &[Filter], text: String) -> String {
    filters.iter().fold(text, |text, filter| {
        let lines: Vec<&str> = text.lines().collect();
        match filter {
            Filter::Grep(grep) => matching(grep, &lines),
            Filter::Keep(which) => joined(kept(*which, &lines)),
            Filter::Sort(sort) => joined(&sorted(sort, lines)),
            Filter::Count => format!("{}\n", lines.len()),
            Filter::Unique { counts } => {
                let line = |alike: &[&str]| match counts {
                    true => format!("{:7} {}\n", alike.len(), alike[0]),
                    false => format!("{}\n", alike[0]),
                };
                lines.chunk_by(|a, b| a == b).map(line).collect()
            }
        }
    })
}

fn joined(lines: &[&str]) -> String {
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

fn kept<'a>(which: Lines, lines: &'a [&'a str]) -> &'a [&'a str] {
    let all = lines.len();
    match which {
        Lines::First(count) => &lines[..count.min(all)],
        Lines::AllButLast(count) => &lines[..all.saturating_sub(count)],
        Lines::Last(count) => &lines[all.saturating_sub(count)..],
        Lines::From(number) => &lines[number.saturating_sub(1).min(all)..],
    }
}

fn matching(grep: &Grep, lines: &[&str]) -> String {
    let mut cache = grep.pattern.create_cache();
    let hits: Vec<usize> = (0..lines.len())
        .filter(|place| grep.pattern.is_match(&mut cache, lines[*place]) != grep.inverts)
        .collect();
    if grep.counts {
        return format!("{}\n", hits.len());
    }
    let (mut shown, mut next) = (vec![], 0);
    for hit in hits {
        let line = lines[hit];
        if grep.only_matches {
            let parts = grep.pattern.find_iter(&mut cache, line);
            let parts = parts.filter_map(|part| line.get(part.range()));
            shown.extend(parts.filter(|part| !part.is_empty()));
            continue;
        }
        let first = hit.saturating_sub(grep.before).max(next);
        if first > next && next > 0 && (grep.before, grep.after) != (0, 0) {
            shown.push("--");
        }
        next = (hit + 1).saturating_add(grep.after).min(lines.len());
        shown.extend(&lines[first..next]);
    }
    joined(&shown)
}

/// Blanks around a field don't count, as in the usual locales.
fn sorted<'a>(sort: &Sort, mut lines: Vec<&'a str>) -> Vec<&'a str> {
    let part = |key: &SortKey, line: &str| -> Vec<String> {
        let fields: Vec<&str> = match sort.separator {
            Some(separator) => line.split(separator).collect(),
            None => line.split_whitespace().collect(),
        };
        let wanted = fields.iter().take(key.fields.end).skip(key.fields.start);
        wanted.map(|field| field.trim().to_string()).collect()
    };
    let turned = |order: Ordering, reversed| if reversed { order.reverse() } else { order };
    let by_keys = |a: &str, b: &str| {
        let mut orders = sort.keys.iter().map(|key| {
            let [a, b] = [a, b].map(|line| part(key, line).join(" "));
            let order = match key.numeric {
                true => leading_number(&a).total_cmp(&leading_number(&b)),
                false => (a.to_ascii_lowercase(), &b).cmp(&(b.to_ascii_lowercase(), &a)),
            };
            turned(order, key.reversed)
        });
        orders.find(|order| order.is_ne())
    };
    lines.arrange_by(|a, b| by_keys(a, b).unwrap_or(turned(a.cmp(b), sort.reversed)));
    if sort.unique {
        lines.dedup_by(|a, b| by_keys(a, b).is_none());
    }
    lines
}

fn leading_number(text: &str) -> f64 {
    let is_digit = |&(at, c): &(usize, char)| c.is_ascii_digit() || c == '.' || (at, c) == (0, '-');
    let length = text.char_indices().take_while(is_digit).count();
    text[..length].parse().unwrap_or(0.0)
}
