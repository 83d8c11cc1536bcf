//! How far a long replay has come.

use crate::model::command::Action;
use crate::playback::{History, Player};
use crate::view::Progress;

/// Is told the progress now and then.
pub type Watcher<'a> = &'a mut dyn FnMut(Progress);

const TICKS_BETWEEN_REPORTS: u64 = 32;

pub fn report(head: &Player, watcher: Watcher) {
    if head.ticks.is_multiple_of(TICKS_BETWEEN_REPORTS) {
        watcher(of(head));
    }
}

/// As [`History::extend_through`].
pub fn play_through(history: &mut History, line: u32, watcher: Watcher) {
    while !history.is_through(line) && history.extend() {
        report(history.head(), watcher);
    }
}

/// By commands, and within a `run` by the jobs that have finished.
pub fn of(head: &Player) -> Progress {
    let commands = head.scenario.commands.len().max(1);
    let (controller, command) = (head.controller(), head.command());
    let mut share = head.begun as f32 / commands as f32;
    if command.is_some_and(|command| matches!(command.action, Action::Run(_))) {
        let open = controller.jobs.pending().len() + controller.jobs.started().len();
        share *= 1.0 - (open as f32 / head.begun as f32).min(1.0);
    }
    Progress {
        finished: false,
        share,
        line: command.map_or(0, |command| command.span.line),
        now: controller.now.0,
    }
}
