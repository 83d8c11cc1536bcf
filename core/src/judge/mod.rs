//! Holds a run up against something else: its `expect` lines, a lesson's goals, or another run.

pub mod comparison;
pub mod expectations;
pub mod groups;
pub mod lesson;
pub mod metrics;
pub mod noise;
pub mod recorded;
pub mod table;
mod usage;
pub mod waits;
