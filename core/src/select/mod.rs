//! Can this job run on these nodes, and on which cores and devices?
//!
//! [`Occupancy`] holds what is in use. A [`JobInPartition`] describes one job in one partition, and there
//! are two things to ask with it:
//!
//! - [`place`]: can it start now, or ever, on its [`Candidates`]?
//! - [`forecast`]: when and where could it start, as running jobs reach their limits?
//!
//! Both go through `select/cons_tres` or `select/linear`. Nothing here
//! knows of accounts, reservations or reasons: the caller passes sets of nodes, and what is
//! reserved of them.

mod alternatives;
mod cache;
mod candidates;
mod cons_tres;
mod constraint;
mod failure;
mod feature_counts;
mod features;
mod fit;
mod free_nodes;
pub mod gres;
mod linear;
mod node_rank;
mod occupancy;
mod outcome;
mod plugin;
mod query;
mod request;
mod run_now;
mod search;
mod sharing;
pub mod topology;
mod will_run;

pub use cache::{SelectCache, expected_end};
pub use candidates::{Candidates, NodeScope, Unsuitable, keep_suitable};
pub use cons_tres::RoomAhead;
pub use constraint::read_constraint;
pub use features::{keep_matching, nodes_with};
#[cfg(test)]
pub use occupancy::Activity;
pub use occupancy::Occupancy;
pub use outcome::{Placement, PlacementFailure, Shortfall, Test};
pub use query::{Earliest, Features, JobInPartition, NodeRange, Preemptible, StartWindow};
pub use run_now::place;
pub use sharing::SharingPolicy;
pub use will_run::{allocation_at, earliest_start, forecast, room_ahead};
