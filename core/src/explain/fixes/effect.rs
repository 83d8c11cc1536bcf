//! What a fix gains, and what it costs other jobs.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::trial::{Ground, Success, whole};
use crate::controller::EventKind;
use crate::explain::words;
use crate::model::time::Duration;
use crate::playback::Fate;
use crate::view::{Delay, Remedy, RemedyKind};

pub fn remedy(summary: String, kind: RemedyKind, success: &Success, ground: &Ground) -> Remedy {
    Remedy {
        summary: words::sentence(&summary),
        kind,
        lines: success.lines.clone(),
        effect: gain(success, ground, Fate::Unknown),
        scenario: ground.scenario_of(success),
        job: success.job.to_string(),
        start: success.start.0,
        delays: Vec::new(),
    }
}

/// Plays the fix on, and compares the other jobs' starts with those of the baseline.
pub fn weigh(remedy: &mut Remedy, success: &Success, ground: &Ground, baseline: Fate) {
    let mut forecast = success.forecast.clone();
    forecast.drain(ground.budget);
    let (starts, end) = (forecast.starts(), forecast.controller());
    let is_own = |label| ground.job.map(whole) == Some(whole(label));
    let delays = ground
        .starts
        .iter()
        .filter(|(label, _)| !is_own(**label))
        .filter_map(|(label, before)| {
            let seconds = starts.get(label).map(|start| (*start - *before).0);
            let is_lost = || {
                forecast.has_settled()
                    || end
                        .jobs
                        .find(*label)
                        .is_some_and(|job| job.state.is_finished())
            };
            seconds
                .map_or_else(is_lost, |seconds| seconds > Duration::MINUTE.0)
                .then(|| Delay {
                    job: label.to_string(),
                    seconds,
                })
        });
    remedy.delays = delays.collect();
    let is_complete = forecast.has_settled() || end.jobs.pending().len() == 0;
    remedy.effect = format!(
        "{} {}",
        gain(success, ground, baseline),
        cost(&remedy.delays, is_complete)
    );
}

fn gain(success: &Success, ground: &Ground, baseline: Fate) -> String {
    let (then, now) = (success.forecast.controller(), ground.controller.now);
    let job = then.jobs.find(success.job);
    let when = if success.start == now {
        "now".into()
    } else {
        format!("at {}", words::clock(success.start, now))
    };
    let who = if ground.job == Some(success.job) {
        "It".into()
    } else {
        format!("As job {}, it", success.job)
    };
    let mut text = match baseline {
        Fate::Starts(start) => format!(
            "{who} starts {when}, {} earlier.",
            words::duration(start - success.start)
        ),
        _ => format!("{who} starts {when}."),
    };
    let victims = then.events.since(0).filter(|event| matches!(event.kind, EventKind::Preempted { by } if job.is_some_and(|job| job.parts().any(|part| part == by))));
    let victims: Vec<_> = victims
        .filter_map(|event| Some(then.jobs.get(event.job)?.label()))
        .collect();
    if !victims.is_empty() {
        text += &format!(
            " It preempts {} {}.",
            words::agree(victims.len(), "job", "jobs"),
            words::list(&victims)
        );
    }
    if let Some(needed) = job
        .and_then(|job| job.body.run_time)
        .filter(|_| success.is_cut_short)
    {
        text += &format!(
            " But it needs {} to finish, so it would run out of time.",
            words::duration(needed)
        );
    }
    text
}

fn cost(delays: &[Delay], is_complete: bool) -> String {
    let told = delays.iter().map(|Delay { job, seconds }| match seconds {
        Some(seconds) => format!("job {job} by {}", words::duration(Duration(*seconds))),
        None => format!("job {job} for good"),
    });
    match delays {
        [] if is_complete => "No other job is delayed.".into(),
        [] => "No other job is delayed, as far ahead as was played.".into(),
        _ => format!("That delays {}.", words::list(told)),
    }
}
