//! Plays a scenario's commands in small steps, which can be paused, counted and sought into.
//!
//! A [`Simulation`] carries out one command a [`Tick`] at a time. A [`Player`] feeds it a
//! scenario's commands, and a [`History`] remembers the way.

mod forecast;
mod history;
mod player;
mod rewrite;
mod rows;
mod run;
mod script;
mod simulation;
#[cfg(test)]
mod tests;

pub use forecast::{Effort, Fate, Forecast};
pub use history::{Beat, BeatKind, History};
pub use player::Player;
pub use rewrite::Rewrite;
pub use rows::Recorder;
pub use run::{PassCall, RunEnd};
pub use script::{Script, assignment, sbatch_line};
pub use simulation::{Simulation, Tick};
