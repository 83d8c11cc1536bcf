//! What `scontrol` asks of reservations.

use alloc::string::String;
use alloc::vec::Vec;

use super::{ListEdit, When};
use crate::model::ids::NodeId;
use crate::model::sets::CoreSet;
use crate::model::span::Origins;
use crate::model::time::{Duration, TimeLimit};

#[derive(Clone, Debug)]
pub enum ReservationCommand {
    /// It has a start, an end or duration, and a list of who may use it: `scontrol` has checked that.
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
    pub core_count: Option<u32>,
    /// `TRES` or `TRESPerNode`, by lower-case names such as `cpu` and `gres/gpu`.
    pub resources: Option<Vec<(String, u64)>>,
    pub resources_per_node: bool,
    /// The cores of one that a scenario begins with.
    pub held_cores: Vec<(NodeId, CoreSet)>,
    pub partition: Option<String>,
    pub features: Option<String>,
    pub licences: Option<String>,
    /// In a new reservation, those in `remove` are the only ones who may not use it.
    pub users: ListEdit<String>,
    pub groups: ListEdit<String>,
    pub accounts: ListEdit<String>,
    pub qos: ListEdit<String>,
    pub allowed_partitions: ListEdit<String>,
    pub max_start_delay: Option<Duration>,
    /// From `PURGE_COMP=`.
    pub purge_after: Option<Duration>,
    pub skip: bool,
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
    PurgeComp,
    ForceStart,
    UserDelete,
}
