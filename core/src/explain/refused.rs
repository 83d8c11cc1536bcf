//! The answer for a submission that Slurm refused.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::diagnosis::PartitionDiagnosis;
use super::partitions::lay_out;
use super::sentences::{Cause, Scene};
use super::site_script;
use super::turn_trace::TurnTrace;
use crate::model::command::{Action, JobOptions};
use crate::model::config::EnforcePartLimits;
use crate::model::ids::PartitionId;
use crate::model::job::{Job, JobState};
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::life::LifeObstacle;
use crate::model::obstacle::placement::PlacementObstacle;
use crate::model::scenario::Scenario;
use crate::model::span::Span;
use crate::model::trace::{Note, Notes, Stage, Trace};
use crate::playback::{History, HistoryStepKind};
use crate::view::Answer;

/// Submits the job again with tracing on.
pub fn answer(history: &mut History, beat: usize) -> (Answer, Vec<PartitionDiagnosis>) {
    let beat = history.beats()[beat].clone();
    let (mut player, mut trace) = (history.seek(beat.ticks.start), Trace::on());
    player.tick(&mut trace);
    let (controller, command) = (player.controller(), history.command_of(&beat));
    let events = controller.events.since(beat.events.start);
    let record = events
        .filter_map(|event| controller.jobs.get(event.job))
        .find(|job| job.state() == JobState::Failed);
    let no_options = JobOptions::default();
    let options = match &command.action {
        Action::Submit(submission) => submission.parts.first().map(AsRef::as_ref),
        _ => None,
    };
    let options = controller.site_script.amended.as_deref().or(options);
    let scene = match record {
        Some(job) => Scene::of(controller, job),
        None => Scene::of_request(controller, command.user, options.unwrap_or(&no_options)),
    };
    let notes = trace.into_nested();
    let mut routes = record.map_or(Vec::new(), |job| tests_on_nodes(&notes, job, &scene));
    let message = match beat.kind {
        HistoryStepKind::Applied(Err(refusal)) => refusal.message,
        _ => String::new(),
    };
    if let Action::Refused(_) = command.action {
        routes.push(PartitionDiagnosis::of_cause(
            unreadable(&message, command.span, history.scenario()),
            &scene,
        ));
    } else if routes.is_empty() {
        routes.push(PartitionDiagnosis::blocked(&TurnTrace::of(&notes), &scene));
    }
    let mut answer = Answer {
        question: format!("Why was line {} refused?", command.span.line),
        reason: message,
        never: true,
        outlook: "Never: Slurm did not take the job, so it must be submitted again.".into(),
        ..lay_out(&routes, &scene)
    };
    site_script::add(&mut answer, &controller.site_script.runs, false, &scene);
    (answer, routes)
}

/// The reader of scenarios has often more to say of such a line than the command has.
fn unreadable(message: &str, span: Span, scenario: &Scenario) -> Cause {
    let mut diagnostics = scenario.diagnostics.iter();
    let found = diagnostics.find(|found| found.span.line == span.line);
    let detail = found.map_or(message.lines().next().unwrap_or_default(), |found| {
        &found.message
    });
    let detail = detail.trim_end_matches('.');
    Cause::new(format!(
        "the command itself turns the line down, before the controller sees it: {detail}"
    ))
    .rule("submission#a-request-must-make-sense")
    .at(span)
}

/// One route for each of the job's partitions in which it failed the test on the nodes.
fn tests_on_nodes(notes: &Notes, job: &Job, scene: &Scene) -> Vec<PartitionDiagnosis> {
    // Then a partition's limits make a job wait, and are never why it is refused.
    let is_lenient = scene.config.jobs.enforce_partition_limits == EnforcePartLimits::No;
    let is_of_partition = |note: &Note| {
        matches!(
            note,
            Note::Blocked(Obstacle::Life(LifeObstacle::Partition(..)))
        )
    };
    let notes = notes.all();
    if !is_lenient && notes.iter().any(|note| is_of_partition(note)) {
        return Vec::new();
    }
    let tests = notes.split(|note| matches!(note, Note::Enter(Stage::Limits)));
    let (mut untold, mut routes) = (job.spec.partitions.clone(), Vec::new());
    // The parts of a heterogeneous job that came before this one passed, and are left out.
    for test in tests.rev() {
        let Some(place) = untold.iter().rposition(|id| was_in(test, *id, scene)) else {
            continue;
        };
        let scene = Scene {
            partition: Some(untold.remove(place)),
            ..*scene
        };
        let own: Notes = test
            .iter()
            .copied()
            .filter(|note| !is_of_partition(note))
            .cloned()
            .collect();
        let route = PartitionDiagnosis::blocked(&TurnTrace::of(&own), &scene);
        routes.splice(..0, (!route.summary.is_empty()).then_some(route));
    }
    routes
}

/// A test names its partition only by the nodes that it leaves out.
fn was_in(test: &[&Note], partition: PartitionId, scene: &Scene) -> bool {
    let mut inside = scene.config.all_nodes();
    for note in test {
        if let Note::NodesRefused(nodes, Obstacle::Placement(PlacementObstacle::OutsidePartition)) =
            note
        {
            inside -= nodes;
        }
    }
    let members = &scene.config.partition(partition).nodes;
    inside.is_subset(members) && members.is_subset(&inside)
}
