//! JSON gives times in UTC, and text in the cluster's own zone.

use alloc::string::{String, ToString};

use crate::import::evidence::{Evidence, IN_UTC, Record};
use crate::model::time::{Duration, Instant};
use crate::syntax::when::instant;

/// Zones differ by multiples of this many seconds.
const ZONE_STEP: i64 = 900;

const TIMES: [&str; 8] = [
    "SubmitTime",
    "EligibleTime",
    "AccrueTime",
    "StartTime",
    "EndTime",
    "Deadline",
    "LastSchedEval",
    "LastBusyTime",
];

/// The line with which `squeue -l` begins: `Mon Mar  4 10:00:00 2024`.
pub fn heading(text: &str) -> Option<Instant> {
    let mut words = text.split_ascii_whitespace();
    let [
        Some(_),
        Some(month),
        Some(day),
        Some(time),
        Some(year),
        None,
    ] = [(); 6].map(|()| words.next())
    else {
        return None;
    };
    let month = "JanFebMarAprMayJunJulAugSepOctNovDec"
        .find(month)
        .filter(|_| month.len() == 3)?
        / 3
        + 1;
    instant(&alloc::format!("{year}-{month:02}-{day:0>2}T{time}")).ok()
}

/// Puts all times in the text's zone where the output shows it, and notes where it must be asked.
pub fn reconcile(evidence: &mut Evidence) {
    let latest = |utc: bool| {
        let jobs = evidence
            .jobs
            .records()
            .filter(|job| job.get(IN_UTC).is_some() == utc);
        jobs.flat_map(|job| [job.time("SubmitTime"), job.time("LastSchedEval")])
            .max()
            .flatten()
    };
    let (of_json, of_text) = (latest(true), latest(false));
    let dated_by_text = of_text.is_some() || evidence.utc_now.is_none();
    let (Some(utc), Some(local), true) = (
        of_json.max(evidence.utc_now),
        of_text.max(evidence.local_now),
        dated_by_text,
    ) else {
        return;
    };
    let apart = (local - utc).0;
    let offset = (apart + ZONE_STEP / 2).div_euclid(ZONE_STEP) * ZONE_STEP;
    let is_shown = evidence.utc_now.is_some() && evidence.local_now.is_some();
    if is_shown && (apart - offset).abs() < ZONE_STEP / 3 && offset.abs() <= 14 * 3600 {
        let records = [
            &mut evidence.jobs,
            &mut evidence.nodes,
            &mut evidence.reservations,
        ];
        for (_, record) in records.into_iter().flat_map(|records| records.iter_mut()) {
            shift(record, Duration(offset));
        }
        evidence.utc_now = Some(utc + Duration(offset));
    } else if offset != 0 && of_json.is_some() && (of_text.is_some() || utc > local) {
        evidence.two_clocks = Some((utc, local));
    }
}

fn shift(record: &mut Record, by: Duration) {
    for key in TIMES {
        if let Some(time) = record.time(key).filter(|_| record.get(IN_UTC).is_some()) {
            record.set(key, &(time + by).to_string());
        }
    }
}

/// Why the times can't be put in one order, and what to do about it.
pub fn fault(evidence: &Evidence) -> Option<String> {
    let two = evidence.two_clocks.map(|(utc, local)| {
        alloc::format!(
            "Which time zone is the text in? Its latest time is {local}, and the JSON's is {utc} in UTC. Take all jobs in one form, or run the text's commands again after `export TZ=UTC`."
        )
    });
    let is_all = evidence.trace.jobs.is_empty() && evidence.jobs.is_empty();
    two.or(evidence.trace.odd_time.as_ref().filter(|_| is_all).map(|(line, time)| {
        alloc::format!(
            "Line {line} has the time `{time}`, and only the form 2024-03-04T09:00:00 is read. Run the command again after `export SLURM_TIME_FORMAT=standard`."
        )
    }))
}
