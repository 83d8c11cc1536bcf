//! The calls that play a whole scenario and give text back.

use alloc::rc::Rc;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde::Serialize;
use serde_json::json;

use super::reading;
use crate::model::command::Action;
use crate::model::trace::Trace;
use crate::playback::{Player, Recorder, Tick};
use crate::syntax;
use crate::view::Diagnostic;

/// A command's output, with what there is to say about its input.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Printed {
    pub text: String,
    pub diagnostics: Vec<Diagnostic>,
}

/// Plays a scenario, and gives the JSON Lines that a recording of real Slurm would hold.
pub fn replay(scenario: &str) -> Printed {
    let mut player = Player::new(Rc::new(syntax::parse(scenario)));
    let (mut recorder, mut text) = (Recorder::default(), String::new());
    while let Some(tick) = player.tick(&mut Trace::off()) {
        let Some(command) = player.command().filter(|_| !player.simulation.is_busy()) else {
            continue;
        };
        let line = command.span.line;
        let row = match (tick, &command.action) {
            (Tick::Applied(Err(refusal)), _) => json!({"line": line, "error": refusal.message}),
            (Tick::Applied(_), _) => continue,
            _ => recorder.row(line, player.controller()),
        };
        text.extend([row.to_string(), "\n".into()]);
    }
    let diagnostics = reading::diagnostics(scenario, &player.scenario.diagnostics);
    Printed { text, diagnostics }
}
