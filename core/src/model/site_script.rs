//! A site's `job_submit.lua`, and what one call of it makes of a request.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use serde_json::Value;

use super::option::JobOption;
use super::reason::SlurmError;
use super::span::Span;

pub const MAIN_FILE: &str = "job_submit.lua";

/// What Slurm returns for a script that raises an error.
pub const LUA_ERROR: i32 = 7405;

#[derive(Clone, Debug, Default)]
pub struct SiteScript {
    /// The script and the files that it may read, by name. Empty if none runs.
    pub files: Rc<BTreeMap<String, ScriptFile>>,
    /// The results that stand at the end of a command's line, one for each call, by that line.
    pub written: Rc<BTreeMap<u32, Vec<ScriptRun>>>,
    /// `ClusterName`.
    pub cluster: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct ScriptFile {
    pub text: String,
    /// Where each of its lines is in the scenario.
    pub lines: Vec<Span>,
}

impl SiteScript {
    pub fn runs(&self) -> bool {
        !self.files.is_empty()
    }

    pub fn span(&self, file: &str, line: usize) -> Option<Span> {
        let lines = &self.files.get(file)?.lines;
        lines.get(line.checked_sub(1)?).copied()
    }

    /// The file that holds a line of the scenario, and the line's text.
    pub fn line(&self, span: Span) -> Option<(&str, &str)> {
        self.files.iter().find_map(|(name, file)| {
            let place = file.lines.iter().position(|own| own.line == span.line)?;
            Some((name.as_str(), file.text.lines().nth(place)?))
        })
    }
}

/// One call of the script.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScriptRun {
    pub is_update: bool,
    /// The scenario has only the result, and the script did not give it here.
    pub is_written: bool,
    /// Zero lets the request pass.
    pub code: i32,
    /// The line that gave the code, or at which the script failed.
    pub span: Option<Span>,
    pub changes: Vec<FieldChange>,
    pub messages: Vec<String>,
    /// The request's fields that it read, the latest first.
    pub read: Vec<String>,
    /// What it looked for, and the scenario doesn't have.
    pub missing: Vec<Lack>,
    pub fault: Option<ScriptFault>,
}

/// A field of `job_desc`. A value is a number, a text or null.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FieldChange {
    pub field: String,
    pub old: Value,
    pub new: Value,
    pub span: Option<Span>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lack {
    pub kind: LackKind,
    pub name: String,
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LackKind {
    File,
    Module,
    Program,
}

/// Only the first happens in Slurm too. After any other, the request passes as it is.
#[derive(Clone, Debug, PartialEq)]
pub enum ScriptFault {
    Error(String),
    /// It can't go on without the last of what is missing.
    Lack,
    Load(String),
    Steps,
    Memory,
    NoInterpreter,
    Interpreter(String),
}

impl ScriptRun {
    pub fn refuses(&self) -> bool {
        self.code != 0
    }

    /// To the schedule.
    pub fn does_nothing(&self) -> bool {
        let mut changes = self.changes.iter();
        !self.refuses() && changes.all(|change| option_of(&change.field).is_none())
    }

    /// Its messages, as they are printed.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        let lines = self.messages.iter().flat_map(|text| text.lines());
        lines.filter(|line| !line.is_empty())
    }

    pub fn sets(&self, field: &str) -> bool {
        self.changes.iter().any(|change| change.field == field)
    }

    pub fn error(&self) -> SlurmError {
        let mut rows = include_str!("error_texts.txt").lines();
        let text = rows.find_map(|row| {
            let (code, text) = row.split_once(' ')?;
            (code.parse() == Ok(self.code)).then_some(text)
        });
        match text {
            Some(text) => SlurmError::Other(text),
            None if self.code < 0 => SlurmError::Other("Unknown negative error number"),
            None => SlurmError::Unknown(self.code),
        }
    }
}

/// The fields that bear on a job's schedule, each with the option that it stands for.
const FIELDS: &[(&str, JobOption)] = {
    use JobOption::*;
    &[
        ("account", Account),
        ("array_inx", Array),
        ("begin_time", Begin),
        ("bitflags", GresFlags),
        ("contiguous", Contiguous),
        ("core_spec", CoreSpec),
        ("cores_per_socket", CoresPerSocket),
        ("cpus_per_task", CpusPerTask),
        ("cpus_per_tres", CpusPerGpu),
        ("dependency", Dependency),
        ("exc_nodes", Exclude),
        ("features", Constraint),
        ("licenses", Licenses),
        ("max_cpus", Ntasks),
        ("max_nodes", Nodes),
        ("mem_per_tres", MemPerGpu),
        ("min_cpus", Ntasks),
        ("min_mem_per_cpu", MemPerCpu),
        ("min_mem_per_node", Mem),
        ("min_nodes", Nodes),
        ("name", JobName),
        ("nice", Nice),
        ("ntasks_per_node", NtasksPerNode),
        ("ntasks_per_socket", NtasksPerSocket),
        ("ntasks_per_tres", NtasksPerGpu),
        ("num_tasks", Ntasks),
        ("partition", Partition),
        ("pn_min_cpus", Mincpus),
        ("pn_min_tmp_disk", Tmp),
        ("prefer", Prefer),
        ("priority", Priority),
        ("qos", Qos),
        ("reboot", Reboot),
        ("req_nodes", Nodelist),
        ("req_switch", Switches),
        ("requeue", Requeue),
        ("reservation", Reservation),
        ("segment_size", Segment),
        ("shared", Exclusive),
        ("site_factor", Priority),
        ("sockets_per_node", SocketsPerNode),
        ("threads_per_core", ThreadsPerCore),
        ("time_limit", Time),
        ("time_min", TimeMin),
        ("tres_per_job", Gpus),
        ("tres_per_node", Gres),
        ("tres_per_socket", GpusPerSocket),
        ("tres_per_task", TresPerTask),
        ("wait4switch", Switches),
    ]
};

/// `None` for a field that has no bearing on the schedule, such as `comment`.
pub fn option_of(field: &str) -> Option<JobOption> {
    Some(FIELDS.iter().find(|(name, _)| *name == field)?.1)
}

/// Slurm adds it to a nice value, which can then be stored without a sign.
pub const NICE_OFFSET: i64 = 1 << 31;
pub const INFINITE: u32 = u32::MAX;
