//! Can this job run on these nodes, and on which cores and devices?
//!
//! [`Occupancy`] holds what is in use. A [`Query`] describes one job in one partition, and there
//! are two things to ask with it:
//!
//! - [`place`]: can it start now, or ever, on its [`Candidates`]?
//! - [`forecast`]: when and where could it start, as running jobs reach their limits?
//!
//! Both go through `select/cons_tres` (`consumable`) or `select/linear` (`linear`). Nothing here
//! knows of accounts, reservations or reasons: the caller passes sets of nodes.

mod ask;
mod candidates;
pub mod choice;
mod constraint;
mod consumable;
mod features;
mod fit;
mod forecast;
pub mod gres;
mod linear;
mod memo;
mod occupancy;
mod place;
mod query;
mod search;
mod terms;

pub use candidates::{Candidates, Scope, Unsuitable, keep_suitable};
pub use constraint::read_constraint;
pub use forecast::{Earliest, Window, earliest_start, forecast};
pub use memo::{Memo, expected_end};
pub use occupancy::Occupancy;
pub use place::{Failure, Placement, Shortfall, Test, place};
pub use query::{NodeRange, Preemptible, Query};
pub use terms::Terms;
