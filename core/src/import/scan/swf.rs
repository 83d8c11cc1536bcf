//! Traces in the Standard Workload Format: eighteen fields to a job, with -1 for "unknown".

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::import::evidence::Evidence;
use crate::import::trace::TracedJob;
use crate::model::time::{Duration, TimeLimit};
use crate::syntax::source::{Line, is_blank, trim};

pub fn read(evidence: &mut Evidence, line: Line) -> Option<usize> {
    let text = trim(line.text);
    if let Some(comment) = text.strip_prefix(';') {
        if let Some(("MaxProcs" | "MaxNodes", count)) = trim(comment).split_once(':') {
            evidence.trace.cpus = evidence.trace.cpus.max(trim(count).parse().ok());
        }
        return Some(1);
    }
    text.starts_with(|c: char| c.is_ascii_digit())
        .then_some(())?;
    let fields: Vec<&str> = match text.chars().find(|c| matches!(c, ';' | ',')) {
        Some(mark) => text.split(mark).map(trim).collect(),
        None => text
            .split(is_blank)
            .filter(|field| !field.is_empty())
            .collect(),
    };
    let numbers: Vec<f64> = fields
        .iter()
        .take(11)
        .map_while(|field| field.parse().ok())
        .collect();
    let (
        18..,
        &[
            id,
            submitted,
            wait,
            run,
            held,
            _,
            _,
            asked,
            limit,
            kilobytes,
            status,
        ],
    ) = (fields.len(), &numbers[..])
    else {
        return None;
    };
    let whole = |value: f64| libm::ceil(value).min(1e9) as i64;
    let cpus = whole(if asked > 0.0 { asked } else { held });
    if run < 0.0 || cpus <= 0 {
        evidence.trace.skipped += 1;
        return Some(1);
    }
    // A job that was checkpointed or swapped out has a line for each run, mostly after one for all.
    let is_part = matches!(status as u8, 2..=4);
    let trace = &mut evidence.trace;
    match (&mut trace.last, trace.jobs.last_mut()) {
        (Some((number, only_parts)), Some(job))
            if number == fields[0] && (is_part || *only_parts) =>
        {
            if *only_parts {
                job.run_seconds =
                    Some(whole(run) + job.run_seconds.filter(|_| is_part).unwrap_or(0));
            }
            *only_parts &= is_part;
            return Some(1);
        }
        _ => trace.last = Some((fields[0].into(), is_part)),
    }
    let named = |index: usize| {
        Some(String::from(fields[index]))
            .filter(|name| name.parse::<f64>().is_err() && !name.is_empty())
    };
    let (submitted, cpus) = (submitted.clamp(0.0, 1e10) as i64, cpus.unsigned_abs());
    evidence.trace.jobs.push(TracedJob {
        line: line.number,
        id: (id >= 1.0).then(|| whole(id) as u32),
        submitted,
        start: (wait >= 0.0).then(|| submitted + whole(wait)),
        run_seconds: Some(whole(run)),
        limit: (limit > 0.0).then(|| TimeLimit::Of(Duration(60 * whole(limit / 60.0)))),
        cpus,
        memory: (kilobytes > 0.0).then(|| whole(kilobytes / 1024.0).unsigned_abs() * cpus),
        user: named(11).unwrap_or_else(|| format!("user{}", fields[11].trim_start_matches("-1"))),
        account: named(12),
        partition: named(15),
        ..TracedJob::default()
    });
    Some(1)
}
