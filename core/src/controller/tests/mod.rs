//! Scenarios played straight on a controller.

pub mod properties;
mod releases;
mod state;

use super::Controller;
use super::sched::{Pass, QueueDepth};
use crate::model::command::{Action, Command};
use crate::model::diagnostic::Severity;
use crate::model::scenario::Scenario;
use crate::model::trace::Trace;

fn read(text: &str) -> Scenario {
    let scenario = crate::syntax::parse(text);
    let errors = scenario
        .diagnostics
        .iter()
        .filter(|found| found.severity == Severity::Error);
    assert_eq!(errors.count(), 0, "{:?} in\n{text}", scenario.diagnostics);
    scenario
}

fn obey(controller: &mut Controller, command: &Command) {
    match command.action {
        Action::Schedule => Pass::main(controller, QueueDepth::Whole).finish(controller),
        Action::Backfill => Pass::backfill(controller).finish(controller),
        _ => drop(controller.apply(command, &mut Trace::off())),
    }
}

fn play(text: &str) -> Controller {
    let scenario = read(text);
    let mut controller = Controller::new(&scenario);
    for command in &scenario.commands {
        obey(&mut controller, command);
    }
    controller
}
