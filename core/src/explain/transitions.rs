//! The answer for a job that is `CONFIGURING` or `COMPLETING`: which nodes does it wait for, and until when?

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::gist::Gist;
use super::sentences::{Cause, FixHint, Scene, boots};
use super::words;
use crate::controller::{Controller, EventKind};
use crate::model::assumption::Fact;
use crate::model::ids::NodeId;
use crate::model::job::Job;
use crate::model::node_state::Power;
use crate::model::scenario::Scenario;
use crate::model::sets::NodeSet;
use crate::playback::{Effort, Forecast};
use crate::view::{Answer, Blocker, RemedyKind, UntriedFix};

/// For playing on until the boots are over.
const GLANCE: Effort = 20_000;

/// `None` for any other job, and where the scenario only says that the job is in such a state.
pub fn answer(scenario: &Scenario, controller: &Controller, job: &Job) -> Option<Answer> {
    let scene = Scene::of(controller, job);
    let is_given = scenario
        .start_job(job)
        .is_some_and(|given| given.state == job.state_text());
    let (cause, outlook) = if job.is_configuring() {
        let awaited = awaited_nodes(controller, job);
        if is_given && (awaited.is_empty() || scenario.assumes(Fact::Settings)) {
            return None;
        }
        (
            booting(controller, &awaited, &scene),
            end_of_boots(controller, job, &awaited, &scene),
        )
    } else if job.completing && !job.is_pending() {
        let nodes = controller.jobs.epilogs.nodes_of(job.id);
        let node = nodes
            .iter()
            .max_by_key(|node| controller.config.node(*node).epilog_time())?;
        controller.config.node(node).hardware.epilog_time?;
        completing(
            job,
            &nodes,
            &Scene {
                node: Some(node),
                ..scene
            },
        )
    } else {
        return None;
    };
    let untried = cause.levers.iter().filter_map(|lever| match lever {
        FixHint::Untried(fix) => Some(fix.clone()),
        FixHint::Setting { name, value, .. } => Some(UntriedFix {
            summary: format!("Raise {name}, so that the boot can finish."),
            kind: RemedyKind::Configuration,
            lines: [format!("{name}={value}")].into(),
        }),
        FixHint::Administrator { summary, command } => Some(UntriedFix {
            summary: format!("{summary}."),
            kind: RemedyKind::Administrator,
            lines: command.lines().map(String::from).collect(),
        }),
        _ => None,
    });
    Some(Answer {
        question: format!("Why is job {} still {}?", job.label(), job.state_text()),
        reason: job.state_text(),
        summary: Gist::of_cause(&cause, &scene).summary,
        outlook,
        untried: untried.collect(),
        blockers: [Blocker {
            findings: [cause.finding(&scene)].into(),
            ..Blocker::default()
        }]
        .into(),
        ..Answer::default()
    })
}

fn awaited_nodes(controller: &Controller, job: &Job) -> NodeSet {
    let held = job
        .parts()
        .filter_map(|part| controller.jobs.get(part)?.allocation());
    held.flat_map(|held| held.nodes.iter())
        .filter(|node| !controller.power.is_on(*node))
        .collect()
}

fn slowest(controller: &Controller, nodes: &NodeSet) -> Option<NodeId> {
    nodes
        .iter()
        .rev()
        .max_by_key(|node| controller.config.node(*node).boot_time())
}

fn booting(controller: &Controller, awaited: &NodeSet, scene: &Scene) -> Cause {
    let Some(node) = slowest(controller, awaited) else {
        return Cause::new("its nodes have booted, and Slurm looks for such jobs only every 30 s")
            .rule("nodes#configuring");
    };
    let (names, are) = (
        scene.name_nodes(awaited),
        words::agree(awaited.len(), "is", "are"),
    );
    let has_begun = awaited
        .iter()
        .any(|node| controller.node_states[node.index()].power == Power::PoweringUp);
    let state = if has_begun {
        "still booting"
    } else {
        "powered down and about to boot"
    };
    let scene = Scene {
        node: Some(node),
        ..*scene
    };
    let meanwhile = || Cause::new("it holds its nodes meanwhile, and its time limit doesn't run");
    Cause::new(format!(
        "{names} {are} {state}, so its script has not begun"
    ))
    .rule("nodes#configuring")
    .at(scene.config.node(node).hardware.origins.of("BootTime"))
    .because(Some(boots::too_slow(&scene).unwrap_or_else(meanwhile)))
}

fn end_of_boots(controller: &Controller, job: &Job, awaited: &NodeSet, scene: &Scene) -> String {
    if awaited
        .iter()
        .any(|node| controller.config.node(node).hardware.boot_time.is_none())
    {
        let timeout = awaited
            .iter()
            .filter_map(|node| controller.timeout_of(node))
            .min();
        let limit = timeout.map(|time| {
            format!(
                "If that isn't so by {}, it loses them to ResumeTimeout.",
                scene.clock(time)
            )
        });
        return words::paragraph(
            ["It runs once its nodes have booted.".into()]
                .into_iter()
                .chain(limit),
        );
    }
    let mut forecast = Forecast::new(controller.clone());
    forecast.play_until(GLANCE, |then| {
        !then.jobs.get(job.id).is_some_and(Job::is_configuring)
    });
    let then = forecast.controller();
    let events: Vec<_> = then
        .events
        .since(controller.events.count())
        .filter(|event| event.job == job.id)
        .collect();
    let when = |time| {
        format!(
            "{}, in {}",
            scene.clock(time),
            words::duration(time - scene.now)
        )
    };
    match events.first().map(|event| (&event.kind, event.time)) {
        Some((EventKind::Configured, time)) => format!("It begins to run at {}.", when(time)),
        Some((EventKind::LostNode { node, state }, time)) => {
            let fate = if then.jobs[job.id].is_pending() {
                "goes back to the queue"
            } else {
                "ends as NODE_FAIL"
            };
            let reason = state.reason.as_deref().unwrap_or("down");
            format!(
                "At {}, it loses {} ({reason}) and {fate}.",
                when(time),
                scene.config.node(*node).name
            )
        }
        _ => "It runs once its nodes have booted.".into(),
    }
}

fn completing(job: &Job, nodes: &NodeSet, scene: &Scene) -> (Cause, String) {
    let ends = scene
        .jobs
        .epilogs
        .of(job.id)
        .iter()
        .map(|epilog| epilog.end);
    let end = ends
        .collect::<Option<Vec<_>>>()
        .and_then(|ends| ends.into_iter().max());
    let those = words::agree(nodes.len(), "that node starts", "those nodes start");
    let meanwhile = Cause::new(format!("until that is over, {those} no other job"));
    let clause = format!(
        "it has ended as {}, and its epilog is still running on {}",
        job.state(),
        scene.name_nodes(nodes)
    );
    let mut cause = Cause::new(clause)
        .rule("nodes#completing")
        .at(boots::epilog_at(scene))
        .because(Some(meanwhile));
    cause
        .levers
        .extend(end.is_none().then(|| boots::stop_waiting(scene)));
    let outlook = match end {
        Some(end) => format!(
            "It is gone at {}, in {}.",
            scene.clock(end),
            words::duration(end - scene.now)
        ),
        None => "It stays until an administrator acts.".into(),
    };
    (cause, outlook)
}
