//! Reservations, as `scontrol` describes them.

use alloc::string::String;
use alloc::vec::Vec;

use super::accounting::{ListEdit, named};
use super::command::When;
use super::time::{Duration, TimeLimit};

#[derive(Clone, Debug, PartialEq)]
pub enum ReservationCommand {
    Create(ReservationSpec),
    Update(ReservationSpec),
    Delete(String),
}

/// `None` is "not given".
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReservationSpec {
    pub name: Option<String>,
    pub start: Option<When>,
    pub end: Option<When>,
    pub duration: Option<TimeLimit>,
    /// `Duration+=` or, if negative, `Duration-=`.
    pub extension: Option<Duration>,
    /// Hostlists as typed, or `ALL`.
    pub nodes: Option<ListEdit<String>>,
    pub node_count: Option<u32>,
    pub partition: Option<String>,
    /// One feature, or several joined by `&`.
    pub features: Option<String>,
    /// In a list that is set, names that begin with `-` are those kept out.
    pub users: Option<ListEdit<String>>,
    pub accounts: Option<ListEdit<String>>,
    /// As typed: `matlab:2,fluent`.
    pub licences: Option<String>,
    pub flags: Vec<ReservationFlag>,
    /// `Flags-=`.
    pub dropped_flags: Vec<ReservationFlag>,
    /// From `Flags=PURGE_COMP=TIME`.
    pub purge_after: Option<Duration>,
    /// The word `Skip`.
    pub skip: bool,
}

named! {
    /// In the order that Slurm prints them. It sets `SPEC_NODES` and `ALL_NODES` itself.
    ReservationFlag {
        Maintenance = "MAINT",
        Flex = "FLEX",
        Overlap = "OVERLAP",
        IgnoreJobs = "IGNORE_JOBS",
        Hourly = "HOURLY",
        Daily = "DAILY",
        Weekday = "WEEKDAY",
        Weekend = "WEEKEND",
        Weekly = "WEEKLY",
        NamedNodes = "SPEC_NODES",
        AllNodes = "ALL_NODES",
        AnyNodes = "ANY_NODES",
        Static = "STATIC_ALLOC",
        PartitionNodes = "PART_NODES",
        TimeFloat = "TIME_FLOAT",
        Replace = "REPLACE",
        ReplaceDown = "REPLACE_DOWN",
        PurgeWhenIdle = "PURGE_COMP",
        NoHoldJobsAfter = "NO_HOLD_JOBS_AFTER_END",
        Magnetic = "MAGNETIC",
        UserDelete = "USER_DELETE",
    }
}
