//! Finds out whether a rule of the chosen release is the cause, by replaying without that rule.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;

use super::sentences::Scene;
use crate::controller::Controller;
use crate::model::config::Config;
use crate::model::ids::JobLabel;
use crate::model::job::Job;
use crate::model::reason::Reason;
use crate::model::release::{LimitStop, LlnMetric, Release, Rules};
use crate::model::scenario::Scenario;
use crate::model::trace::Trace;
use crate::playback::{Effort, Forecast, ForecastEnd, Player};
use crate::view::{Answer, Finding};

/// A longer past is not replayed for the sake of one sentence.
const MOST_TICKS: u64 = 50_000;
const FORECAST: Effort = 50_000;

/// A rule that some releases have, and that people take for a fault.
pub struct Quirk {
    /// Its name in [`Rules`].
    rule: &'static str,
    /// Follows "In Slurm 21.08.3, ".
    pub clause: &'static str,
    /// The same for a summary.
    brief: &'static str,
    /// The nearest release without it.
    pub cured_in: Release,
    /// It changes where a job runs, and not whether it waits.
    is_of_placement: bool,
    applies: fn(&Config) -> bool,
    remove: fn(&mut Rules),
}

const QUIRKS: [Quirk; 6] = [
    Quirk {
        rule: "no_database_invalidates_account",
        is_of_placement: false,
        clause: "without an accounting database the main pass gives every job the reason InvalidAccount, and only backfill starts jobs",
        brief: "InvalidAccount only means that there is no accounting database",
        cured_in: Release(24, 11, 0),
        applies: |config| {
            config.rules.no_database_invalidates_account && !config.accounting.database
        },
        remove: |rules| rules.no_database_invalidates_account = false,
    },
    Quirk {
        rule: "rebuild_charges_no_consume",
        is_of_placement: false,
        clause: "a restart, a reconfigure or a partition update charges running jobs for their no_consume GRES, and the stale counter stays full after they end",
        brief: "a restart or reconfigure leaves that counter full",
        cured_in: Release(21, 8, 6),
        applies: |config| config.rules.rebuild_charges_no_consume,
        remove: |rules| rules.rebuild_charges_no_consume = false,
    },
    Quirk {
        rule: "update_recomputes_min_cpus",
        is_of_placement: false,
        clause: "every update of a job sets MinCPUsNode to its CPUs over its requested nodes",
        brief: "any update of a job does that",
        cured_in: Release(15, 8, 9),
        applies: |config| config.rules.update_recomputes_min_cpus,
        remove: |rules| rules.update_recomputes_min_cpus = false,
    },
    Quirk {
        rule: "limit_closes_partition",
        is_of_placement: false,
        clause: "a job over an accounting limit holds up the jobs behind it, as if it lacked nodes; from 15.08.8, assoc_limit_continue turns that off",
        brief: "such a job holds up those behind it",
        cured_in: Release(16, 5, 0),
        applies: |config| {
            matches!(
                config.rules.limit_closes_partition,
                LimitStop::Always | LimitStop::UnlessContinue
            )
        },
        remove: |rules| {
            (rules.limit_closes_partition, rules.limit_keeps_nodes) =
                (LimitStop::WithStop, LimitStop::Never)
        },
    },
    Quirk {
        rule: "lln_metric",
        is_of_placement: true,
        clause: "LLN ranks nodes by the CPUs that this job could use on them, so --ntasks-per-node makes them all tie",
        brief: "--ntasks-per-node makes all nodes tie for least loaded",
        cured_in: Release(20, 11, 0),
        applies: |config| {
            config.rules.lln_metric == LlnMetric::UsableCpus && uses_least_loaded(config)
        },
        remove: |rules| rules.lln_metric = LlnMetric::FreeCpus,
    },
    Quirk {
        rule: "one_node_path",
        is_of_placement: true,
        clause: "a job of at most one node takes the first that fits, ahead of LLN, pack_serial_at_end and bf_busy_nodes",
        brief: "that overrides LLN, pack_serial_at_end and bf_busy_nodes",
        cured_in: Release(25, 11, 7),
        applies: |config| {
            config.rules.one_node_path
                && (uses_least_loaded(config)
                    || config.scheduler.pack_serial_at_end
                    || config.scheduler.backfill.busy_nodes)
        },
        remove: |rules| rules.one_node_path = false,
    },
];

impl Quirk {
    /// By its name in [`Rules`].
    pub fn named(rule: &str) -> Option<&'static Self> {
        QUIRKS.iter().find(|quirk| quirk.rule == rule)
    }
}

fn uses_least_loaded(config: &Config) -> bool {
    config.select.parameters.least_loaded
        || config
            .partitions
            .iter()
            .any(|partition| partition.least_loaded)
}

pub fn quirks(config: &Config) -> impl Iterator<Item = &'static Quirk> {
    QUIRKS.iter().filter(|quirk| (quirk.applies)(config))
}

/// Adds the first rule without which the job would have fared otherwise.
pub fn blame(player: &Player, label: JobLabel, answer: &mut Answer) {
    let controller = player.controller();
    let Some(job) = controller.jobs.find(label).filter(|job| {
        player.ticks <= MOST_TICKS && (job.is_pending() || job.allocation().is_some())
    }) else {
        return;
    };
    let release = controller.config.release;
    let scene = Scene::of(controller, job);
    let found = quirks(&controller.config)
        .filter(|quirk| quirk.is_of_placement != job.is_pending())
        .find_map(|quirk| {
            let other = replay_without(quirk, player);
            Some((quirk, difference(job, label, answer, other, &scene)?))
        });
    let Some((quirk, otherwise)) = found else {
        return;
    };
    let cure = match quirk.cured_in {
        later if later > release => format!("Slurm {later} fixed that."),
        earlier => format!("No later release has changed that; {earlier} did not do it."),
    };
    let sentence = format!(
        "In Slurm {release}, {} (the rule {}). Without that rule, it would {otherwise}. {cure}",
        quirk.clause, quirk.rule
    );
    let end = match quirk.cured_in {
        later if later > release => format!("{later} fixed that"),
        earlier => format!("{earlier} did not do that"),
    };
    let known = [quirk.brief, "that is a known fault"]
        .map(|fault| format!("In Slurm {release}, {fault}; {end}."));
    answer.summary = super::summary::followed_by(&answer.summary, &known);
    let lines = controller
        .config
        .origins
        .of("Release")
        .map(|span| span.line)
        .into_iter()
        .collect();
    answer.chain.push(Finding {
        sentence,
        lines,
        rule: Some("older-releases#a-release-is-a-set-of-rules".into()),
        ..Finding::default()
    });
}

/// The same commands up to the same moment.
fn replay_without(quirk: &Quirk, player: &Player) -> Controller {
    let mut config = Config::clone(&player.scenario.config);
    (quirk.remove)(&mut config.rules);
    let scenario = Scenario {
        config: config.into(),
        commands: player.scenario.commands[..player.begun].into(),
        ..Scenario::clone(&player.scenario)
    };
    let mut other = Player::new(Rc::new(scenario));
    while other.controller().now <= player.controller().now
        && other.tick(&mut Trace::off()).is_some()
    {}
    other.simulation.finish_pass();
    other.simulation.controller
}

/// What would have become of the job, if that is another thing.
fn difference(
    job: &Job,
    label: JobLabel,
    answer: &Answer,
    other: Controller,
    scene: &Scene,
) -> Option<String> {
    let twin = other.jobs.find(label)?;
    if let Some(allocation) = twin.allocation() {
        let is_same = job
            .allocation()
            .is_some_and(|own| own.nodes == allocation.nodes);
        return (!is_same)
            .then(|| format!("have started on {}", scene.name_nodes(&allocation.nodes)));
    }
    let is_other_reason = twin.reason != *job.reason && job.reason != Reason::None;
    match Forecast::new(other).follow(label, None, FORECAST) {
        Some(ForecastEnd::Starts(start))
            if job.is_pending()
                && answer
                    .start
                    .map_or(answer.never || start == scene.now, |own| start.0 < own) =>
        {
            Some(format!("start at {}", scene.clock(start)))
        }
        _ => (job.is_pending() && is_other_reason).then(|| format!("not wait with {}", job.reason)),
    }
}
