//! What would become of a script: the answer about its submission, told before it is made.

mod grant;
mod text;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::certainty::moment;
use super::fixes::{RemedySearch, Unsent};
use super::target::QuestionTarget;
use super::{question, words};
use crate::controller::Controller;
use crate::model::assumption::Fact;
use crate::model::ids::JobLabel;
use crate::model::job::Job;
use crate::model::scenario::{Scenario, Standing};
use crate::model::time::{Duration, Instant};
use crate::playback::{Effort, Forecast, ForecastEnd, History};
use crate::view::{Answer, Certainty, Prospect, Subject};

/// How far the cluster is played on for the start, beyond the first passes.
const LOOK_AHEAD: Effort = 2_000_000;

/// What the checks at submission read of the cluster as a whole.
const CHECKED: [Fact; 5] = [
    Fact::Anything,
    Fact::Settings,
    Fact::Qos,
    Fact::Associations,
    Fact::MissingNodes,
];
/// With any of these assumed, no replay says when a job starts.
const GROUNDWORK: [Fact; 8] = [
    Fact::MissingNodes,
    Fact::MissingJobs,
    Fact::NodeCpus,
    Fact::NodeMemory,
    Fact::NodeState,
    Fact::JobSize,
    Fact::JobMemory,
    Fact::TimeLimit,
];
/// It may change or refuse any job.
const SUBMIT_PLUGINS: &str = "JobSubmitPlugins";

/// For the submission on `line`, with which the history ends.
pub fn of(
    text: &str,
    history: &mut History,
    line: u32,
    unsent: Unsent,
) -> Result<Prospect, String> {
    let player = history.head().clone();
    let (scenario, controller) = (&*player.scenario, player.controller());
    let target = QuestionTarget::find(history, &player, &Subject::Job(format!("line:{line}")))?;
    let answer = question::answer(history, &player, target);
    let is_grounded = answer.certainty != Certainty::Unknown
        && !GROUNDWORK.into_iter().any(|fact| scenario.assumes(fact));
    let mut prospect = match target {
        QuestionTarget::Job(label) => accepted(scenario, controller, label, &answer, is_grounded),
        _ => Prospect {
            acceptance: answer.certainty,
            error: answer.reason.clone(),
            summary: answer.summary.clone(),
            certainty: answer.certainty,
            never: answer.never,
            ..Prospect::default()
        },
    };
    let mut settings = scenario.settings.iter();
    if settings.any(|one| one.name == SUBMIT_PLUGINS && one.standing == Standing::NotModelled) {
        prospect.acceptance = prospect.acceptance.max(Certainty::Likely);
    }
    prospect.certainty = prospect.certainty.max(prospect.acceptance);
    let beats = history.beats().len();
    if let Some(search) = RemedySearch::for_script(text, history, beats, target, unsent) {
        prospect.alternatives = search.alternatives();
    }
    if !is_grounded {
        // What lets a job in needs no queue, but a start does.
        let lets_in = !prospect.accepted || answer.never;
        prospect
            .alternatives
            .retain(|one| lets_in && one.warning.is_empty());
        for one in &mut prospect.alternatives {
            (one.wait, one.when) = Default::default();
        }
    }
    prospect.caveats = answer.caveats.into_iter().map(|one| one.sentence).collect();
    prospect.next = answer.next;
    Ok(prospect)
}

/// Whether Slurm would take the script, in a sentence.
pub fn verdict(prospect: &Prospect) -> String {
    let surely = if prospect.acceptance == Certainty::Known {
        ""
    } else {
        "probably "
    };
    match (prospect.accepted, prospect.never) {
        (true, false) => format!("Slurm would {surely}accept this script."),
        (true, true) => format!("Slurm would {surely}accept this script, but it would not start."),
        (false, _) => format!("Slurm would {surely}refuse this script."),
    }
}

fn accepted(
    scenario: &Scenario,
    controller: &Controller,
    label: JobLabel,
    answer: &Answer,
    is_grounded: bool,
) -> Prospect {
    let mut forecast = Forecast::new(controller.clone());
    let budget = LOOK_AHEAD + 2 * forecast.effort_of_backfill();
    let is_open = is_grounded && !answer.never;
    let fate = is_open
        .then(|| forecast.follow(label, None, budget))
        .flatten();
    let (now, then) = (controller.now, forecast.controller());
    let planned = then.jobs.find(label).and_then(|job| job.times.start);
    // Slurm takes a job without a limit to run for a year, so such a plan says nothing.
    let planned =
        planned.filter(|start| (then.now..now + Duration(Duration::YEAR.0 / 2)).contains(start));
    let (start, outlook) = match fate {
        _ if answer.never => (None, answer.outlook.clone()),
        _ if !is_grounded => (
            None,
            "When it starts can't be told from what the snapshot shows.".into(),
        ),
        Some(ForecastEnd::Starts(start)) => {
            (Some(start), starts(scenario, start, now, "It would start"))
        }
        Some(ForecastEnd::Ends(..) | ForecastEnd::Never) => (None, answer.outlook.clone()),
        _ => match planned {
            Some(start) => (
                planned,
                starts(scenario, start, now, "Backfill would plan it to start"),
            ),
            None => (None, too_far(then, label, now)),
        },
    };
    let job = controller.jobs.find(label);
    let is_exact =
        matches!(fate, Some(ForecastEnd::Starts(start)) if !is_conditional(scenario, start, now));
    Prospect {
        accepted: true,
        acceptance: match job.is_some_and(|job| is_check_assumed(scenario, job)) {
            true => Certainty::Likely,
            false => Certainty::Known,
        },
        summary: match start == Some(now) {
            true => String::new(),
            false => answer.summary.clone(),
        },
        certainty: if is_open || answer.never {
            answer.certainty
        } else {
            Certainty::Unknown
        },
        never: answer.never,
        outlook,
        start: (start.filter(|_| is_exact && answer.certainty == Certainty::Known))
            .map(|start| start.0),
        wait: start.map(|start| (start - now).0),
        given: job.map_or(Vec::new(), |job| grant::of_parts(controller, then, job)),
        ..Prospect::default()
    }
}

fn is_check_assumed(scenario: &Scenario, job: &Job) -> bool {
    let config = &scenario.config;
    let mut partitions =
        (job.spec.partitions.iter()).filter_map(|id| config.partitions.get(id.index()));
    let of_node = |node| {
        [Fact::NodeCpus, Fact::NodeMemory]
            .map(|fact| scenario.assumes_of(fact, &config.node(node).name))
    };
    CHECKED.into_iter().any(|fact| scenario.assumes(fact))
        || (job.spec.options.partitions.is_empty() && scenario.assumes(Fact::DefaultPartition))
        || partitions.any(|partition| {
            !scenario.shows_access(job, partition)
                || partition.nodes.iter().flat_map(of_node).any(|is| is)
        })
}

/// A snapshot doesn't show when its jobs really end.
fn is_conditional(scenario: &Scenario, start: Instant, now: Instant) -> bool {
    moment::lacks_run_times(scenario) && (start > now || scenario.assumes(Fact::Reservations))
}

fn starts(scenario: &Scenario, start: Instant, now: Instant, lead: &str) -> String {
    let when = match start > now {
        true => format!(
            "{lead} after {}, at {}.",
            words::rough(start - now),
            words::clock(start, now)
        ),
        false => format!("{lead} at once."),
    };
    let condition = match (start > now, scenario.assumes(Fact::Reservations)) {
        _ if !is_conditional(scenario, start, now) => "",
        (true, true) => {
            "That is if every job runs to its time limit, no other comes, and no reservation is ahead."
        }
        (true, false) => "That is if every job runs to its time limit, and no other comes.",
        (false, _) => "That is if no reservation is ahead, which the snapshot doesn't show.",
    };
    words::paragraph([when, condition.into()])
}

fn too_far(then: &Controller, label: JobLabel, now: Instant) -> String {
    let bound = match then.now > now {
        true => format!("within {}", words::rough(then.now - now)),
        false => "at once".into(),
    };
    let own = then.jobs.find(label).map_or(0, |job| job.priority.value);
    let ahead = then
        .jobs
        .pending()
        .filter(|job| job.priority.value > own)
        .count();
    let queue = (ahead > 0).then(|| {
        let wait = words::agree(ahead, "waits", "wait");
        format!(
            "{} of higher priority then still {wait}.",
            words::count(ahead, "job")
        )
    });
    let own = format!("It would not start {bound}, and Slurm would have no estimate of when.");
    words::paragraph([own].into_iter().chain(queue))
}
