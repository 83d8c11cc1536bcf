//! What would become of a script that has not been submitted.

use alloc::{string::String, vec::Vec};

use serde::{Deserialize, Serialize};

use super::{Certainty, Finding, Seconds};

/// Who submits a script, and what they put on the command line. Each may be left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Applicant {
    /// Without one, a member of the account stands in.
    pub user: Option<String>,
    pub account: Option<String>,
    pub partition: Option<String>,
    pub qos: Option<String>,
    /// What their clock shows, for the snapshot's age.
    pub now: Option<Seconds>,
}

/// Whether a script is accepted, what it gets and when it starts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prospect {
    /// Such as "Slurm would accept this script."
    pub verdict: String,
    pub accepted: bool,
    /// How far `accepted` can be relied on.
    pub acceptance: Certainty,
    /// What `sbatch` prints, if it refuses the script.
    pub error: String,
    /// Why it is refused or must wait. Empty if it starts at once.
    pub summary: String,
    /// How far the summary and the start can be relied on.
    pub certainty: Certainty,
    /// Waiting will not help.
    pub never: bool,
    /// Never, or when and on what condition.
    pub outlook: String,
    /// When it starts, where what is shown settles that.
    pub start: Option<Seconds>,
    /// How long after the snapshot it starts, on the outlook's condition.
    pub wait: Option<Seconds>,
    /// One for each part of a heterogeneous job. Empty if it is refused, or fits on no nodes.
    pub given: Vec<Grant>,
    /// The soonest first, and those that give up much last.
    pub alternatives: Vec<Alternative>,
    /// About the script's own lines, such as one that `sbatch` ignores.
    pub warnings: Vec<Finding>,
    /// What could change the answer.
    pub caveats: Vec<String>,
    /// The commands whose output the snapshot lacks.
    pub next: Vec<String>,
    pub snapshot: SnapshotAge,
}

/// What a job holds and is charged. For an array, the amounts are those of each task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    /// Such as "4 CPUs and 8 GB of memory on 1 node of main, for up to 2 h".
    pub summary: String,
    pub partition: String,
    pub account: Option<String>,
    pub qos: Option<String>,
    pub nodes: u32,
    pub cpus: u32,
    /// In megabytes. `None` where the cluster doesn't count memory.
    pub memory: Option<u64>,
    /// Such as `gpu:a100:2`.
    pub gres: Vec<String>,
    /// `None` is no limit.
    pub time_limit: Option<Seconds>,
    /// An array's tasks, or else 1.
    pub tasks: u32,
    /// Slurm's `billing`, times the QOS's `UsageFactor`.
    pub billing: f64,
    /// What that comes to, in words.
    pub charge: String,
    /// Where it gets other than it asked for, and why.
    pub notes: Vec<String>,
}

/// Another request that starts sooner, or is accepted where the script is not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Alternative {
    pub summary: String,
    /// The `#SBATCH` lines to add after the script's own.
    pub lines: Vec<String>,
    /// The options to take out.
    pub remove: Vec<String>,
    /// As the script's own. `None` if no start is promised.
    pub wait: Option<Seconds>,
    /// Such as "at once" or "after 2 h".
    pub when: String,
    /// What it gives up, if that is much. Often empty.
    pub warning: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SnapshotAge {
    /// By the cluster's clock, as `2026-02-12T11:18:38`. `None` if the scenario is no snapshot.
    pub taken: Option<String>,
    /// `None` unless the applicant's clock is given, and is past it.
    pub age: Option<Seconds>,
    pub sentence: String,
}

/// What an applicant can choose from in a snapshot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    /// Empty where the cluster keeps no accounts.
    pub accounts: Vec<Choice>,
    /// Empty unless the snapshot has other names for them, so that a script can't name one.
    pub partitions: Vec<Choice>,
    pub qos: Vec<Choice>,
    pub snapshot: SnapshotAge,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub name: String,
    /// Its limits or its nodes, by which to know it under another name.
    pub description: String,
}
