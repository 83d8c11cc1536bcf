//! The amounts in a request that can be turned down.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::ideas::Cost;
use super::request::{Edit, Value};
use super::trial::Ground;
use crate::explain::sentences::Cause;
use crate::explain::words;
use crate::model::command::JobOptions;
use crate::model::config::MemoryRequest;
use crate::model::time::{Duration, TimeLimit};

/// The options whose value is a count, or a list of names with counts.
const COUNTED: [&str; 12] = [
    "--ntasks",
    "--cpus-per-task",
    "--ntasks-per-node",
    "--gres",
    "--gpus",
    "--gpus-per-node",
    "--gpus-per-socket",
    "--gpus-per-task",
    "--cpus-per-gpu",
    "--ntasks-per-gpu",
    "--licenses",
    "--mincpus",
];

#[derive(Clone, Debug)]
pub struct Dial {
    part: Option<usize>,
    /// Names the part of a heterogeneous job.
    of_part: String,
    option: &'static str,
    unit: Unit,
    pub asked: u64,
    /// The values from which to search upwards, the most sensible first. All are below `asked`.
    pub floors: Vec<u64>,
    pub cost: Cost,
}

#[derive(Clone, Debug)]
enum Unit {
    Minutes,
    Megabytes,
    /// The text before and after the number.
    Count(String, String),
    /// The job's tasks shrink in proportion.
    Nodes {
        tasks: Option<u64>,
    },
}

impl Dial {
    pub fn topic(&self) -> String {
        format!("{}={}{}", self.option, self.value(0), self.of_part)
    }

    fn value(&self, amount: u64) -> String {
        match &self.unit {
            Unit::Minutes => words::limit(TimeLimit::Of(Duration::minutes(amount as i64))),
            Unit::Megabytes => format!("{amount}M"),
            Unit::Count(before, after) => format!("{before}{amount}{after}"),
            Unit::Nodes { .. } => amount.to_string(),
        }
    }

    fn tasks(&self, nodes: u64) -> Option<u64> {
        let Unit::Nodes { tasks } = self.unit else {
            return None;
        };
        Some((tasks? * nodes / self.asked).max(nodes))
    }

    pub fn edits(&self, amount: u64) -> Vec<Edit> {
        let edit = |option: &'static str, value| Edit {
            part: self.part,
            option,
            value: Value::Text(value),
        };
        let tasks = self
            .tasks(amount)
            .map(|tasks| edit("--ntasks", tasks.to_string()));
        [edit(self.option, self.value(amount))]
            .into_iter()
            .chain(tasks)
            .collect()
    }

    /// "--time=1:49:00 or less"
    pub fn threshold(&self, amount: u64) -> String {
        let tasks = self
            .tasks(amount)
            .map_or(String::new(), |tasks| format!(" --ntasks={tasks}"));
        format!(
            "{}={}{tasks}{}{}",
            self.option,
            self.value(amount),
            if amount > 1 { " or less" } else { "" },
            self.of_part
        )
    }
}

pub fn of_part(ground: &Ground, part: usize) -> String {
    if ground.request.parts.len() > 1 {
        format!(" in part {part}")
    } else {
        String::new()
    }
}

pub fn gather(ground: &Ground, causes: &[Cause]) -> Vec<Dial> {
    let mut dials = Vec::from([time(ground)]);
    for (index, options) in ground.request.parts.iter().enumerate() {
        let amounts = [memory(options, ground, causes), nodes(options)]
            .into_iter()
            .flatten()
            .chain(counts(options));
        dials.extend(amounts.map(|(option, unit, asked)| {
            let floors = [1, asked / 2]
                .into_iter()
                .take(if asked > 3 { 2 } else { 1 })
                .collect();
            Dial {
                part: Some(index),
                of_part: of_part(ground, index),
                option,
                unit,
                asked,
                floors,
                cost: Cost::Resources,
            }
        }));
    }
    for dial in &mut dials {
        dial.floors.retain(|floor| *floor < dial.asked);
    }
    dials.retain(|dial| !dial.floors.is_empty());
    dials
}

/// A limit that lets the job finish is tried before one that doesn't.
fn time(ground: &Ground) -> Dial {
    let request = &ground.request;
    let minutes = |length: Duration| (length.0.max(1) as u64).div_ceil(60);
    let least = request.parts[0]
        .time_min
        .and_then(TimeLimit::finite)
        .map_or(1, minutes);
    let floors = request
        .body
        .run_time
        .map(minutes)
        .filter(|needed| *needed > least)
        .into_iter()
        .chain([least])
        .collect();
    let asked = minutes(request.time_limit.or_year());
    Dial {
        part: None,
        of_part: String::new(),
        option: "--time",
        unit: Unit::Minutes,
        asked,
        floors,
        cost: Cost::Convenience,
    }
}

type Amount = (&'static str, Unit, u64);

/// A job that states no memory gets a dial only where its default is in the way.
fn memory(options: &JobOptions, ground: &Ground, causes: &[Cause]) -> Option<Amount> {
    let largest = || {
        ground
            .controller
            .config
            .nodes
            .iter()
            .map(|node| node.shape.memory)
            .max()
    };
    let is_short = causes
        .iter()
        .filter_map(|cause| cause.amounts.as_ref())
        .any(|amounts| amounts.unit == "MB");
    let (option, asked) = match (options.memory, options.gres.memory_per_gpu) {
        (_, Some(size)) => ("--mem-per-gpu", size),
        (Some(MemoryRequest::PerCpu(size @ 1..)), _) => ("--mem-per-cpu", size),
        (Some(MemoryRequest::PerNode(size @ 1..)), _) => ("--mem", size),
        _ => ("--mem", largest().filter(|_| is_short)?),
    };
    Some((option, Unit::Megabytes, asked))
}

fn nodes(options: &JobOptions) -> Option<Amount> {
    Some((
        "--nodes",
        Unit::Nodes {
            tasks: options.tasks.map(u64::from),
        },
        options.min_nodes?.into(),
    ))
}

/// One for each count in a list such as `gpu:a100:2,scratch:40`.
fn counts(options: &JobOptions) -> Vec<Amount> {
    let mut amounts = Vec::new();
    for given in options
        .given
        .iter()
        .filter(|given| COUNTED.contains(&given.name))
    {
        let value = given.value.as_deref().unwrap_or_default();
        let ends = value
            .match_indices(',')
            .map(|(end, _)| end)
            .chain([value.len()]);
        for end in ends {
            let start = value[..end]
                .rfind([':', ','])
                .map_or(0, |separator| separator + 1);
            let unit = Unit::Count(value[..start].into(), value[end..].into());
            amounts.extend(
                value[start..end]
                    .parse()
                    .ok()
                    .map(|asked| (given.name, unit, asked)),
            );
        }
    }
    amounts
}
