//! Fills the view of one step from the controller.

mod close_up;
mod gauges;
mod groups;
mod lanes;
mod map;
mod node;
mod node_states;
mod policy;
mod queue;
mod search;
mod selection;
#[cfg(test)]
mod tests;
mod timeline;

use alloc::format;
use alloc::string::String;

pub use self::search::search;
use self::selection::Selection;
use super::outline;
use crate::controller::Controller;
use crate::explain::steps::{Position, Stepper};
use crate::explain::words;
use crate::model::config::Config;
use crate::model::ids::{JobLabel, NodeId};
use crate::model::job::Job;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant};
use crate::playback::HistoryStepKind;
use crate::view::{Focus, Frame, Queue, Stage, Timeline};

const MOST_NAMED: usize = 64;

pub fn frame(stepper: &mut Stepper, position: Position, focus: &Focus) -> Frame {
    let traced = stepper.traced_turn(position);
    let player = stepper.player(position);
    let controller = player.controller();
    let beat = position
        .beat
        .map(|beat| stepper.history.beats()[beat].clone());
    let turn = traced.as_ref().map(|traced| traced.view(position.stage));
    let (title, sentence) = match (&turn, beat.as_ref().map(|beat| &beat.kind)) {
        (Some(turn), Some(HistoryStepKind::Pass(call))) => {
            let sentence = turn.stages.last().map(|stage| stage.sentence.clone());
            (
                format!("{}: job {}", call.title(), turn.job),
                sentence.unwrap_or_default(),
            )
        }
        _ => stepper.tell_beat(position, &player),
    };
    let (job, node) = (
        chosen_job(controller, focus),
        chosen_node(controller, focus),
    );
    let selection = Selection::new(controller, &focus.filter);
    let marks = traced
        .map(|traced| traced.marks(position.stage))
        .unwrap_or_default();
    Frame {
        address: stepper.address(position),
        is_first: position == Position::default(),
        is_last: position == stepper.last(),
        title,
        sentence,
        output: beat
            .filter(|_| position.stage != Some(Stage::SiteScript))
            .and_then(|beat| outline::output(&mut stepper.history, &beat)),
        now: controller.now.0,
        clock: clock(controller.now, player.scenario.start.now),
        turn,
        queue: queue::queue(stepper, position, controller, &selection, focus),
        map: map::Mapper::new(controller, &marks, &selection).map(
            focus,
            job.map(|job| job.id),
            node,
        ),
        timeline: timeline::timeline(controller, &selection, focus),
        policy: policy::policy(controller, job, &focus.lengths),
    }
}

/// A frame's queue alone.
pub fn queue(stepper: &mut Stepper, position: Position, focus: &Focus) -> Queue {
    let player = stepper.player(position);
    let selection = Selection::new(player.controller(), &focus.filter);
    queue::queue(stepper, position, player.controller(), &selection, focus)
}

/// A frame's timeline alone.
pub fn timeline(controller: &Controller, focus: &Focus) -> Timeline {
    timeline::timeline(
        controller,
        &Selection::new(controller, &focus.filter),
        focus,
    )
}

fn chosen_job<'a>(controller: &'a Controller, focus: &Focus) -> Option<&'a Job> {
    controller.jobs.find(JobLabel::parse(focus.job.as_ref()?)?)
}

fn chosen_node(controller: &Controller, focus: &Focus) -> Option<NodeId> {
    controller
        .config
        .node_ids
        .get(focus.node.as_ref()?)
        .copied()
}

/// Their names, or their number where the names would take long to write and to read.
fn name_nodes(config: &Config, nodes: &NodeSet) -> String {
    match nodes.len() {
        ..=MOST_NAMED => config.hostlist(nodes),
        count => words::count(count, "node"),
    }
}

/// Always with the day, and from the second week with the date.
fn clock(now: Instant, start: Instant) -> String {
    words::clock(now, start.min(now - Duration::DAY))
}
