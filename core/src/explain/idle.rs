//! The answer for a node: why is nothing, or nothing more, on it?

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::gist::Gist;
use super::sentences::{Cause, Scene, describe};
use super::summary::compose;
use super::{diagnosis, words};
use crate::controller::{Controller, starts_jobs};
use crate::model::arrange::Arrange;
use crate::model::assumption::Fact;
use crate::model::command::JobOptions;
use crate::model::ids::{JobId, NodeId, PartitionId, UserId};
use crate::model::job::Job;
use crate::model::obstacle::pass::PassObstacle;
use crate::model::obstacle::placement::PlacementObstacle;
use crate::playback::{PassCall, Player};
use crate::report::NodeView;
use crate::view::{Answer, Blocker};

const MOST_JOBS: usize = 8;

pub fn answer(player: &Player, node: NodeId) -> Answer {
    let (controller, options) = (player.controller(), JobOptions::default());
    let scene = Scene {
        node: Some(node),
        partition: None,
        ..Scene::of_request(controller, UserId::default(), &options)
    };
    let (name, holders) = (&controller.config.node(node).name, scene.holders(|_| true));
    let (lasting, causes) = match closed(controller, node, &scene) {
        Some(cause) => (cause.lasting, [cause].into()),
        None => (false, by_job(player, node)),
    };
    let plans = controller.jobs.pending().filter(|job| {
        job.planned_nodes()
            .is_some_and(|nodes| nodes.contains(node))
    });
    let outlook = match plans
        .filter_map(|job| Some((job.times.start?, job.label())))
        .min()
    {
        _ if lasting => "Never, until an administrator acts.".into(),
        Some((start, job)) => format!("Backfill plans job {job} here from {}.", scene.clock(start)),
        None => "No job is planned here.".into(),
    };
    let view = NodeView::new(controller, node);
    let in_use = in_use(&view, &holders, &scene);
    let told = |cause: &Cause| words::sentence(&cause.clause);
    let reasons: Vec<String> = causes.iter().map(told).collect();
    let summary = match (causes.first(), holders.is_empty()) {
        (Some(cause), true) if lasting => Gist::of_cause(cause, &scene).summary,
        (_, true) => compose(
            &reasons[..reasons.len().min(1)],
            reasons.get(1..2).unwrap_or_default(),
        ),
        (_, false) if lasting => compose(&reasons, &in_use),
        (_, false) => compose(&in_use, &reasons[..reasons.len().min(1)]),
    };
    Answer {
        question: format!(
            "Why is nothing{} on {name}?",
            if holders.is_empty() { "" } else { " more" }
        ),
        reason: view.state_names().0,
        summary,
        never: lasting,
        outlook,
        blockers: [Blocker {
            findings: causes.iter().map(|cause| cause.finding(&scene)).collect(),
            ..Blocker::default()
        }]
        .into(),
        ..Answer::default()
    }
}

/// What the jobs on the node hold: with their ids, then without.
fn in_use(view: &NodeView, holders: &[JobId], scene: &Scene) -> Vec<String> {
    let (shape, name) = (&view.node.shape, &view.node.name);
    let cpus = words::count(shape.cpus, "CPU");
    let mut held = match view.busy_cpus {
        busy if busy == shape.cpus && busy > 1 => format!("all {cpus} of {name}"),
        busy => format!("{busy} of the {cpus} of {name}"),
    };
    let free = shape.memory.saturating_sub(view.busy_memory());
    // Less than one CPU's share leaves the idle CPUs of little use.
    let is_scarce = free < shape.memory / u64::from(shape.cpus.max(1));
    if scene.config.select.parameters.memory && is_scarce && view.busy_cpus < shape.cpus {
        held += &match free {
            0 => ", and all of its memory".into(),
            _ => format!(", and all but {} of its memory", words::memory(free)),
        };
    }
    let hold = words::agree(holders.len(), "holds", "hold");
    let counted = (holders.len() > 1).then(|| words::count(holders.len(), "job"));
    let jobs = [scene.name_jobs(holders)].into_iter().chain(counted);
    jobs.map(|jobs| words::sentence(&format!("{jobs} {hold} {held}")))
        .collect()
}

fn partitions(controller: &Controller, node: NodeId) -> Vec<PartitionId> {
    let all = (0..controller.config.partitions.len()).map(PartitionId::new);
    all.filter(|id| controller.config.partition(*id).nodes.contains(node))
        .collect()
}

/// What keeps every job off the node.
fn closed(controller: &Controller, node: NodeId, scene: &Scene) -> Option<Cause> {
    let state = &controller.node_states[node.index()];
    if !state.takes_jobs() {
        return Some(describe(
            &PassObstacle::OutOfService(state.clone().into()).into(),
            scene,
        ));
    }
    if controller.completing.contains(node) {
        let is_endless = controller
            .jobs
            .epilogs
            .on(node)
            .any(|(_, end)| end.is_none());
        return Some(describe(
            &PlacementObstacle::Completing { is_endless }.into(),
            scene,
        ));
    }
    let own = partitions(controller, node);
    let is_open = |id: &PartitionId| starts_jobs(controller.config.partition(*id));
    let (clause, rule) = match own.is_empty() {
        true => ("it is in no partition", "tested-nodes#suitable-nodes"),
        false => (
            "it is in no partition that starts jobs",
            "submission#closed-partitions",
        ),
    };
    (!own.iter().any(is_open)).then(|| Cause {
        lasting: true,
        ..Cause::new(clause)
            .rule(rule)
            .at(controller.config.node(node).shape.span)
    })
}

/// Why each of the first waiting jobs is not on the node.
fn by_job(player: &Player, node: NodeId) -> Vec<Cause> {
    let asked = player.controller();
    let partitions = partitions(asked, node);
    let mut waiting: Vec<&Job> = asked
        .jobs
        .pending()
        .filter(|job| job.spec.partitions.iter().any(|id| partitions.contains(id)))
        .collect();
    if waiting.is_empty() {
        let names = words::list(
            partitions
                .iter()
                .map(|id| &asked.config.partition(*id).name),
        );
        let clause = format!(
            "no job waits in its {} {names}",
            words::agree(partitions.len(), "partition", "partitions")
        );
        let no_job = Cause::new(clause)
            .rule("submission#the-jobs-partition")
            .at(asked.config.partition(partitions[0]).span);
        let reserved = NodeView::new(asked, node).reservation.map(|name| {
            Cause::new(format!("it is in the reservation {name}")).rule("reservations#jobs-outside")
        });
        return reserved.into_iter().chain([no_job]).collect();
    }
    let is_guessed = |job: &Job| {
        let facts = [Fact::JobSize, Fact::JobMemory];
        facts
            .into_iter()
            .any(|fact| player.scenario.assumes_of_job(fact, job))
    };
    let unshown = waiting.extract_if(.., |job| is_guessed(job)).count();
    let unshown = (unshown > 0).then(|| {
        let (jobs, verbs) = (
            words::count(unshown, "job"),
            words::agree(unshown, "waits", "wait"),
        );
        let ask = words::agree(unshown, "it asks", "they ask");
        Cause::new(format!(
            "{jobs} {verbs} in its partitions, but the paste doesn't show what {ask} for"
        ))
    });
    waiting.arrange_by_key(|job| core::cmp::Reverse(job.priority.value));
    let mut ahead = player.simulation.clone();
    ahead.finish_pass();
    ahead.play_pass(PassCall::Main);
    ahead.play_pass(PassCall::Backfill);
    let later = waiting
        .iter()
        .take(MOST_JOBS)
        .filter_map(|job| ahead.controller.jobs.find(job.label()));
    later
        .map(|job| keeps_off(&ahead.controller, job, node, &partitions))
        .chain(unshown)
        .collect()
}

fn keeps_off(
    controller: &Controller,
    job: &Job,
    node: NodeId,
    partitions: &[PartitionId],
) -> Cause {
    let (scene, label) = (Scene::of(controller, job), job.label());
    let about = |clause: String| {
        Cause::new(clause)
            .rule("main-pass#closing-a-partition")
            .named_jobs([job.id])
            .at(job.spec.span)
    };
    if !job.is_pending() {
        return about(match job.allocation() {
            Some(allocation) => format!(
                "the next pass starts job {label} on {}",
                scene.name_nodes(&allocation.nodes)
            ),
            None => format!("the next pass ends job {label} as {}", job.state()),
        });
    }
    let is_planned_here = job
        .planned_nodes()
        .is_some_and(|nodes| nodes.contains(node));
    let routes = diagnosis::diagnose(controller, job, true);
    let route = routes
        .into_iter()
        .find(|route| route.partition.is_none_or(|id| partitions.contains(&id)))
        .unwrap_or_default();
    let Some(cause) = route.survey.cause_on(node) else {
        let why = route
            .clauses
            .last()
            .map_or(String::new(), |clause| format!(": {clause}"));
        return about(match job.times.start.filter(|_| is_planned_here) {
            Some(start) => format!(
                "backfill keeps it for job {label}, which can't start before {}",
                scene.clock(start)
            ),
            None => format!("job {label} is held up by something else{why}"),
        });
    };
    about(format!("job {label} cannot use it: {}", cause.clause))
}
