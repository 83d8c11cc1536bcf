//! Plain data for those who draw or print a scenario.
//!
//! Nothing here mirrors an engine type. Jobs and nodes go by the names that users know, lines count
//! from 1 in the whole scenario, and times are [`Seconds`]. Every type works with any serde format.

mod address;
mod answer;
mod book;
mod editing;
mod filter;
mod frame;
mod lint;
mod list;
mod map;
mod outline;
mod overview;
mod policy;
mod prospect;
mod record;
mod source;
mod timeline;

pub use address::*;
pub use answer::*;
pub use book::*;
pub use editing::*;
pub use filter::*;
pub use frame::*;
pub use lint::*;
pub use list::*;
pub use map::*;
pub use outline::*;
pub use overview::*;
pub use policy::*;
pub use prospect::*;
pub use record::*;
pub use source::*;
pub use timeline::*;

/// Seconds since 2035-01-01T00:00:00 UTC, when a scenario's clock starts.
pub type Seconds = i64;

/// A job's id as Slurm prints it: `7`, `7_2` or `7+1`.
pub type JobName = alloc::string::String;
