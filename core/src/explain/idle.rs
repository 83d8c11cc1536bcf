//! The answer for a node: why is nothing, or nothing more, on it?

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::sentences::{Cause, Scene, describe};
use super::{diagnosis, words};
use crate::controller::Controller;
use crate::model::arrange::Arrange;
use crate::model::command::JobOptions;
use crate::model::ids::{NodeId, PartitionId, UserId};
use crate::model::job::Job;
use crate::model::obstacle::pass::PassObstacle;
use crate::playback::{PassCall, Player};
use crate::view::{Answer, Blocker};

const MOST_JOBS: usize = 8;

pub fn answer(player: &Player, node: NodeId) -> Answer {
    let (controller, options) = (player.controller(), JobOptions::default());
    let scene = Scene {
        node: Some(node),
        partition: None,
        ..Scene::of_request(controller, UserId::default(), &options)
    };
    let (name, tenants) = (&controller.config.node(node).name, scene.holders(|_| true));
    let (lasting, causes) = match closed(controller, node, &scene) {
        Some(cause) => (true, [cause].into()),
        None => (false, by_job(player, node)),
    };
    let plans = controller.jobs.pending().filter(|job| {
        job.planned_nodes
            .as_ref()
            .is_some_and(|nodes| nodes.contains(node))
    });
    let outlook = match plans
        .filter_map(|job| Some((job.start?, job.label())))
        .min()
    {
        _ if lasting => "Never, until an administrator acts.".into(),
        Some((start, job)) => format!("Backfill plans job {job} here from {}.", scene.clock(start)),
        None => "No job is planned here.".into(),
    };
    let state = &controller.node_states[node.index()];
    let shares = controller.occupancy.tenants_on(node);
    let busy: u32 = shares.map(|(_, share)| share.cpus).sum();
    let reason = match tenants.len() {
        _ if state.future => "FUTURE",
        _ if state.down => "DOWN",
        _ if state.drain => "DRAIN",
        0 => "IDLE",
        _ if busy < controller.config.node(node).shape.cpus => "MIXED",
        _ => "ALLOCATED",
    };
    let are = words::agree(tenants.len(), "is", "are");
    let in_use = (!tenants.is_empty())
        .then(|| words::sentence(&format!("{} {are} on it", scene.name_jobs(&tenants))));
    let first = causes.iter().take(2).map(|cause| cause.sentence(&scene));
    Answer {
        question: format!(
            "Why is nothing{} on {name}?",
            if tenants.is_empty() { "" } else { " more" }
        ),
        reason: reason.into(),
        summary: words::paragraph(in_use.into_iter().chain(first)),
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
    let is_orphan = partitions(controller, node).is_empty();
    is_orphan
        .then(|| Cause::new("it is in no partition").at(controller.config.node(node).shape.span))
}

/// Why each of the first waiting jobs is not on the node.
fn by_job(player: &Player, node: NodeId) -> Vec<Cause> {
    let asked = player.controller();
    let partitions = partitions(asked, node);
    let mut waiting: Vec<&Job> = asked
        .jobs
        .pending()
        .filter(|job| job.partitions.iter().any(|id| partitions.contains(id)))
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
        return [Cause::new(clause).at(asked.config.partition(partitions[0]).span)].into();
    }
    waiting.arrange_by_key(|job| core::cmp::Reverse(job.priority));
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
        .collect()
}

fn keeps_off(
    controller: &Controller,
    job: &Job,
    node: NodeId,
    partitions: &[PartitionId],
) -> Cause {
    let (scene, label) = (Scene::of(controller, job), job.label());
    let about = |clause: String| Cause::new(clause).jobs([job.id]).at(job.span);
    if !job.is_pending() {
        return about(match &job.allocation {
            Some(allocation) => format!(
                "the next pass starts job {label} on {}",
                scene.name_nodes(&allocation.nodes)
            ),
            None => format!("the next pass ends job {label} as {}", job.state),
        });
    }
    let routes = diagnosis::diagnose(controller, job, true);
    let route = routes
        .into_iter()
        .find(|route| route.partition.is_none_or(|id| partitions.contains(&id)))
        .unwrap_or_default();
    match route
        .survey
        .groups
        .iter()
        .find(|group| group.nodes.contains(node))
    {
        Some(group) => about(format!(
            "job {label} cannot use it: {}",
            group.clause(&scene)
        )),
        None => about(format!(
            "job {label} is held up elsewhere. {}",
            route.summary.trim_end_matches('.')
        )),
    }
}
