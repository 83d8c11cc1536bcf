//! What `scontrol` asks of reservations.

use alloc::string::String;

use super::{ListEdit, When};
use crate::model::span::Origins;
use crate::model::time::{Duration, TimeLimit};

#[derive(Clone, Debug)]
pub enum ReservationCommand {
    /// It has a start, an end or duration, and users or accounts: `scontrol` has checked that.
    Create(ReservationOptions),
    Update(ReservationOptions),
    Delete(String),
}

#[derive(Clone, Debug, Default)]
pub struct ReservationOptions {
    pub name: Option<String>,
    pub start: Option<When>,
    pub end: Option<When>,
    pub duration: Option<TimeLimit>,
    /// `Duration+=` and `Duration-=`.
    pub duration_change: Option<Duration>,
    /// Node names, or the one name `ALL`.
    pub nodes: ListEdit<String>,
    pub node_count: Option<u32>,
    pub partition: Option<String>,
    pub features: Option<String>,
    pub licences: Option<String>,
    /// In a new reservation, those in `remove` are the only ones who may not use it.
    pub users: ListEdit<String>,
    pub accounts: ListEdit<String>,
    /// Only `add` and `remove`, as `Flags=` never clears a flag.
    pub flags: ListEdit<ReservationFlag>,
    pub origins: Origins,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReservationFlag {
    Maint,
    Overlap,
    Flex,
    IgnoreJobs,
    Hourly,
    Daily,
    Weekday,
    Weekend,
    Weekly,
    AnyNodes,
    Static,
    PartNodes,
    Magnetic,
    TimeFloat,
    Replace,
    ReplaceDown,
    NoHoldJobsAfterEnd,
}
