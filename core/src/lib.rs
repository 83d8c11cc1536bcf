//! Replays Slurm's scheduling decisions, job by job and core by core, and explains why a job waits.
//!
//! A *scenario* is plain text: a cluster's configuration files, then commands. [`api`] takes that
//! text and gives data back. Nothing here does I/O, reads a clock or draws a random number.
//!
//! The private modules are layers, each importing only from those before it: `model`, `syntax`,
//! `import`, `select`, `policy`, `controller`, `report`, `playback`, `view`, `explain`, `judge`,
//! `share`, `lint`.

#![cfg_attr(not(test), no_std)]

extern crate alloc;

pub mod api;
pub mod app;
mod controller;
mod explain;
mod import;
mod judge;
mod lint;
mod model;
mod playback;
mod policy;
mod report;
mod select;
mod share;
mod syntax;
mod view;
