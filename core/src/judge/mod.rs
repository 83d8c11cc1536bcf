//! Holds a run up against something else: its `expect` lines, a lesson's goals, or another run.

pub mod comparison;
pub mod expectations;
pub mod lesson;
