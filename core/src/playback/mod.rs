//! Plays a scenario's commands in small steps, which can be paused, counted and sought into.
//!
//! A [`Simulation`] carries out one command a [`Tick`] at a time. A [`Player`] feeds it a
//! scenario's commands, and a [`History`] remembers the way.

mod cadence;
mod forecast;
mod history;
mod json_object;
mod player;
#[cfg(test)]
mod release_tests;
mod rewrite;
mod rows;
mod run;
mod script;
mod simulation;
#[cfg(test)]
mod step_tests;
#[cfg(test)]
mod tests;

pub use cadence::PassCall;
pub use forecast::{Effort, Forecast, ForecastEnd};
pub use history::{History, HistoryStep, HistoryStepKind};
pub use player::Player;
pub use rewrite::Rewrite;
pub use rows::Recorder;
pub use run::RunEnd;
pub use script::{CommandScript, assignment, sbatch_line};
pub use simulation::{Simulation, Tick};
