//! The values that every other layer shares: a cluster, its jobs, and what can stand in their way.

pub mod allocation;
pub mod assumption;
pub mod command;
pub mod config;
mod cores;
pub mod diagnostic;
pub mod expectation;
pub mod gres;
pub mod hash;
pub mod hostlist;
pub mod ids;
pub mod job;
pub mod node_state;
pub mod obstacle;
pub mod option;
pub mod reason;
pub mod registration;
pub mod release;
pub mod request;
pub mod reserved;
pub mod scenario;
pub mod sets;
pub mod site_script;
pub mod span;
pub mod time;
pub mod trace;
mod words;
