//! Fills the view of one step from the controller.

mod gauges;
mod lanes;
mod map;
mod node;
mod node_states;
mod policy;
mod queue;
mod timeline;

use alloc::format;
use alloc::string::String;

use super::outline;
use crate::explain::steps::{Position, Stepper};
use crate::explain::words;
use crate::model::config::Config;
use crate::model::ids::JobLabel;
use crate::model::sets::NodeSet;
use crate::model::time::{Duration, Instant};
use crate::playback::HistoryStepKind;
use crate::view::{Focus, Frame};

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
    let job = focus
        .job
        .as_deref()
        .and_then(JobLabel::parse)
        .and_then(|label| controller.jobs.find(label));
    let node = focus
        .node
        .as_ref()
        .and_then(|name| controller.config.node_ids.get(name))
        .copied();
    let marks = traced
        .map(|traced| traced.marks(position.stage))
        .unwrap_or_default();
    Frame {
        address: stepper.address(position),
        is_first: position == Position::default(),
        is_last: position == stepper.last(),
        title,
        sentence,
        output: beat.and_then(|beat| outline::output(&mut stepper.history, &beat)),
        now: controller.now.0,
        clock: clock(controller.now, player.scenario.start.now),
        turn,
        queue: queue::queue(stepper, position, controller, job, &focus.lengths),
        map: map::Mapper::new(controller, &marks).map(job.map(|job| job.id), node),
        timeline: timeline::timeline(controller, focus),
        policy: policy::policy(controller, job, &focus.lengths),
    }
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
