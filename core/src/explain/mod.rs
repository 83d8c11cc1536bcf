//! Puts the engine's obstacles into words, and searches for fixes.
//!
//! No scheduling rule lives here. To learn why, this module clones the controller and has the real
//! check run again with tracing on. `turn_trace` reads the notes, `sentences` words each obstacle,
//! and `question` finds the file that makes an answer of them. Only `evidence`, which has no cluster
//! to replay, compares figures by itself.

mod book;
pub mod caveats;
mod certainty;
mod chain;
mod diagnosis;
mod ended;
pub mod evidence;
pub mod fixes;
mod gist;
pub mod glossary;
mod idle;
mod inquiry;
mod job_steps;
mod likeness;
mod node_breakdown;
pub mod order;
mod outlook;
pub mod overview;
mod partitions;
mod past;
mod present;
pub mod prospect;
pub mod question;
mod refused;
mod releases;
mod remainder;
mod remarks;
mod sentences;
mod site_script;
mod started;
pub mod steps;
mod summary;
mod suspended;
pub mod target;
mod telling;
#[cfg(test)]
mod testing;
mod text;
mod transitions;
mod turn_trace;
mod waiting;
pub mod words;
