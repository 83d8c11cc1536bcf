//! `sbatch`'s options as the user gave them. `None` and `false` mean "not given".

use alloc::string::String;
use alloc::vec::Vec;

use super::When;
use crate::model::config::{Megabytes, MemoryRequest};
use crate::model::option::JobOption;
use crate::model::span::{Origins, Span};
use crate::model::time::{Duration, TimeLimit};

#[derive(Clone, Debug, Default)]
pub struct JobOptions {
    pub name: Option<String>,
    pub partitions: Vec<String>,
    pub account: Option<String>,
    pub qos: Option<String>,
    pub reservation: Option<String>,
    pub time_limit: Option<TimeLimit>,
    pub time_min: Option<TimeLimit>,
    pub begin: Option<When>,
    pub deadline: Option<When>,
    pub hold: bool,
    pub nice: Option<i32>,
    pub priority: Option<u32>,
    pub requeue: Option<bool>,
    /// `--requeue=expedite`.
    pub expedite: bool,
    pub clusters: Option<String>,
    pub no_kill: bool,
    pub reboot: bool,
    pub kill_on_invalid_dependency: Option<bool>,
    pub test_only: bool,
    /// The seconds of a `--signal` with `R`, which lets the job run into reservations.
    pub reservation_notice: Option<Duration>,
    /// From an update, in place of what follows the `%` in `array`. Zero lifts it.
    pub array_throttle: Option<u32>,
    // These stay text, because it is the controller that reads and refuses them.
    pub array: Option<String>,
    pub dependency: Option<String>,
    pub licences: Option<String>,
    pub constraint: Option<String>,
    pub prefer: Option<String>,
    pub nodelist: Option<String>,
    pub exclude: Option<String>,

    pub min_nodes: Option<u32>,
    /// `-N4` gives both ends.
    pub max_nodes: Option<u32>,
    /// The only sizes allowed, rising, from `-N2,4,8` or `-N2-8:2`. Otherwise empty.
    pub node_counts: Vec<u32>,
    pub use_min_nodes: bool,
    /// `-B` was given. Its values are in `sockets_per_node` and the two fields after it.
    pub extra_node_info: bool,
    pub tasks: Option<u32>,
    pub cpus_per_task: Option<u32>,
    pub tasks_per_node: Option<u32>,
    pub tasks_per_socket: Option<u32>,
    pub tasks_per_core: Option<u32>,
    pub sockets_per_node: Option<u32>,
    pub cores_per_socket: Option<u32>,
    pub threads_per_core: Option<u32>,
    pub hint: Option<Hint>,
    pub min_cpus: Option<u32>,
    pub core_spec: Option<u32>,
    pub overcommit: bool,
    pub distribution: Distribution,
    pub memory: Option<MemoryRequest>,
    pub tmp_disk: Option<Megabytes>,
    pub sharing: Sharing,
    /// Only an update can turn it off.
    pub contiguous: Option<bool>,
    pub spread: bool,
    pub switches: Option<u32>,
    pub switch_wait: Option<Duration>,
    pub segment: Option<u32>,
    pub gres: GresOptions,
    pub origins: Origins<JobOption>,
    /// The options that count, from the script and then the command line, without `--wrap`.
    pub given: Vec<GivenOption>,
}

impl JobOptions {
    /// The value of an option such as `--comment`, as the user typed it.
    pub fn typed(&self, name: &str) -> Option<&str> {
        let given = self.given.iter().find(|given| given.name == name)?;
        given.value.as_deref()
    }
}

#[derive(Clone, Debug)]
pub struct GivenOption {
    /// The long one, such as `--mem`.
    pub name: &'static str,
    pub value: Option<String>,
    pub span: Span,
}

impl GivenOption {
    /// `None` for one that plays no part, such as `--output`.
    pub fn option(&self) -> Option<JobOption> {
        JobOption::named(self.name)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GresOptions {
    pub gres: Option<String>,
    pub gpus: Option<String>,
    pub gpus_per_node: Option<String>,
    pub gpus_per_socket: Option<String>,
    pub gpus_per_task: Option<String>,
    pub tres_per_task: Option<String>,
    pub tasks_per_gpu: Option<u32>,
    pub cpus_per_gpu: Option<u32>,
    pub memory_per_gpu: Option<Megabytes>,
    pub enforce_binding: bool,
    pub disable_binding: bool,
    pub one_task_per_sharing: bool,
    pub multiple_tasks_per_sharing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    ComputeBound,
    MemoryBound,
    Multithread,
    NoMultithread,
}

/// `--exclusive` in its forms, and `--oversubscribe`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sharing {
    #[default]
    Unstated,
    Oversubscribe,
    Exclusive,
    ExclusiveUser,
    ExclusiveTopo,
}

/// `--distribution`: across nodes, then across a node's sockets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Distribution {
    pub nodes: Option<Spread>,
    pub sockets: Option<Spread>,
    pub pack: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    Block,
    Cyclic,
    FullCyclic,
    Plane(u32),
    Arbitrary,
}
