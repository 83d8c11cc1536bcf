//! What is surprising about where a job runs, or about what it holds there.

use alloc::format;
use alloc::vec::Vec;

use super::sentences::{Cause, Scene, background, describe};
use super::{order, words};
use crate::controller::Controller;
use crate::controller::sched::{JobTurn, TurnOutcome};
use crate::model::allocation::Allocation;
use crate::model::command::Limit;
use crate::model::config::Config;
use crate::model::job::Job;
use crate::model::obstacle::limit::LimitObstacle;
use crate::model::option::JobOption;
use crate::policy::limits::Limits;

/// `scene` is the moment of the start, and `turns` are those of its pass so far.
pub fn of(job: &Job, turns: &[JobTurn], scene: &Scene) -> Vec<Cause> {
    let Some(allocation) = job.allocation() else {
        return Vec::new();
    };
    let scene = &Scene {
        node: allocation.nodes.first(),
        ..*scene
    };
    let binding = job
        .request
        .gres
        .first()
        .filter(|_| job.request.enforce_binding);
    let remarks = [
        passed(job, turns, scene),
        uncounted_memory(job, scene),
        background::whole_cores(job, scene),
        background::exclusive_partition(scene.config.partition(job.partition)),
        binding.and_then(|gres| background::wiring(&gres.kind, scene)),
        switches(job, scene),
        features(job, allocation, scene),
    ];
    remarks.into_iter().flatten().collect()
}

/// A limit that the job breaks all by itself, and that would have stopped it were limits enforced.
pub fn unenforced_limit(controller: &Controller, job: &Job, scene: &Scene) -> Option<Cause> {
    let settings = &controller.config.accounting;
    if settings.enforce_limits || !settings.database {
        return None;
    }
    let mut config = Config::clone(&controller.config);
    config.accounting.enforce_limits = true;
    let limits = Limits {
        config: &config,
        ..controller.limits()
    };
    let mut gauges = limits.gauges(job).into_iter();
    let gauge =
        gauges.find(|gauge| gauge.asked > gauge.value && gauge.limit != Limit::MinTresPerJob)?;
    let at = scene.setting("AccountingStorageEnforce");
    let lacks = if at.is_some() {
        "lacks `limits`"
    } else {
        "is not set"
    };
    let excess = describe(&LimitObstacle::Exceeded(gauge.into()).into(), scene);
    let clause = format!(
        "AccountingStorageEnforce {lacks}, so Slurm applies no limit of a QOS or an account"
    );
    Some(
        Cause::new(clause)
            .rule("limits#enforcement")
            .at(at)
            .because(Some(excess)),
    )
}

/// The first job that had its turn before this one, and still waits.
fn passed(job: &Job, turns: &[JobTurn], scene: &Scene) -> Option<Cause> {
    let nodes = &job.allocation()?.nodes;
    let (turn, other) = turns.iter().find_map(|turn| {
        let other = scene.jobs.get(turn.job)?;
        let competes = scene.config.partition(turn.partition).nodes.overlaps(nodes);
        let is_tried = !matches!(turn.outcome, TurnOutcome::Ineligible);
        (competes && is_tried && other.is_pending() && order::came_later(job, other))
            .then_some((turn, other))
    })?;
    let why = match turn.outcome {
        TurnOutcome::Planned { start } => format!(
            "it keeps clear of that job's plan for {}",
            scene.clock(start)
        ),
        _ => "no nodes were kept for that job".into(),
    };
    let clause = format!(
        "it started before job {}, which is ahead of it, as {why}",
        turn.label
    );
    Some(
        Cause::new(clause)
            .rule("backfill#filling-a-gap")
            .named_jobs([other.id])
            .at(other.spec.span),
    )
}

fn uncounted_memory(job: &Job, scene: &Scene) -> Option<Cause> {
    let select = &scene.config.select;
    (job.request.memory_stated && !select.parameters.memory).then(|| {
        Cause::new("memory is not counted on this cluster, as SelectTypeParameters has no _Memory: Slurm may put jobs together that ask for more than the node has").rule("node-cpus#memory")
            .at(scene.setting("SelectTypeParameters"))
    })
}

fn switches(job: &Job, scene: &Scene) -> Option<Cause> {
    let wait = job.request.switch_wait;
    let has_waited = scene.now - job.times.eligible? >= wait;
    job.request.switches.filter(|_| has_waited).map(|_| {
        let wait = words::duration(wait);
        Cause::new(format!(
            "it could hold out for its --switches only for {wait}"
        ))
        .rule("topology#waiting-for-fewer-switches")
        .at(scene.setting("max_switch_wait"))
        .at(scene.option(JobOption::Switches))
    })
}

/// The features that others of the partition's nodes have, for a job that asked for none.
fn features(job: &Job, allocation: &Allocation, scene: &Scene) -> Option<Cause> {
    let partition = &scene.config.partition(job.partition).nodes;
    let features = scene.config.features.iter();
    let lacking: Vec<_> = features
        .filter(|(_, nodes)| nodes.overlaps(partition) && !nodes.overlaps(&allocation.nodes))
        .map(|(name, _)| name)
        .collect();
    let asks_none = job.request.constraint.is_none() && job.request.prefer.is_none();
    (asks_none && !lacking.is_empty()).then(|| {
        Cause::new(format!(
            "it gives no --constraint, so features played no part: only other nodes have {}",
            words::list(lacking)
        ))
        .rule("tested-nodes#suitable-nodes")
        .at(job.spec.span)
    })
}
