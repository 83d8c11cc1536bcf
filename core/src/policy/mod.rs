//! Who may run, and who goes first.

pub mod accounts;
pub mod dependency;
pub mod licences;
pub mod limits;
pub mod preemption;
pub mod priority;
pub mod reservations;
