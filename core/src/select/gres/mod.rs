//! GPUs and other generic resources, from a job's options to its devices.
//!
//! At submission, [`resolve`] turns options into requests. Each test of the job then goes:
//! [`JobGres::new`] adds the partition's defaults; [`NodeOffer::new`] counts what a node has free
//! on each socket; [`NodeOffer::support`] drops what the node's free CPUs and memory can't support;
//! the chooser narrows the cores to those near the devices and keeps a [`Tally`]; and [`assign`]
//! picks devices for the chosen cores. [`NodeGres`] holds what is in use.

mod consistency;
mod grant;
mod job;
mod offer;
mod picker;
mod request;
mod reserved;
mod restricted;
mod seat;
mod shards;
mod source;
mod supply;
mod support;
mod tally;
mod task_estimate;
mod usage;
mod weighing;
mod whole;

pub use consistency::{GresReader, JobCounts};
pub use grant::{Grant, assign};
pub use job::JobGres;
pub use offer::NodeOffer;
pub use request::{ResolvedGresOptions, resolve};
pub use seat::Seat;
pub use support::Backing;
pub use tally::Tally;
pub use usage::NodeGres;
pub use weighing::{NodeGresQuery, TaskRange};
