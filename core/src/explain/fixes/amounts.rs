//! The amounts in a request that can be turned down.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::Cost;
use super::baseline::Baseline;
use super::request::OptionEdit;
use crate::explain::words;
use crate::model::command::JobOptions;
use crate::model::config::MemoryRequest;
use crate::model::option::JobOption;
use crate::model::time::{Duration, TimeLimit};

#[derive(Clone, Debug)]
pub struct ReducibleAmount {
    part: Option<usize>,
    /// Names the part of a heterogeneous job.
    of_part: String,
    option: JobOption,
    unit: Unit,
    pub asked: u64,
    /// The values from which to search upwards, the most sensible first. All are below `asked`.
    pub floors: Vec<u64>,
    /// Where it stands.
    pub value: u64,
    /// Nothing stops it from going all the way down.
    goes_down: bool,
    pub cost: Cost,
    /// The job could never start, and the threshold sought is where it can at all. Otherwise it is
    /// where the job starts as early as at the floor.
    pub seeks_any_start: bool,
    /// Its floor is a time limit too short for the job to finish in.
    pub may_cut_short: bool,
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

impl ReducibleAmount {
    fn new(part: Option<usize>, (option, unit, asked): Amount, ground: &Baseline) -> Self {
        let parts = &ground.request.parts;
        let is_blamed = parts[part.unwrap_or(0)]
            .origins
            .of(option)
            .is_some_and(|span| ground.blames(span));
        Self {
            part,
            of_part: part.map_or(String::new(), |part| ground.request.of_part(part)),
            option,
            cost: match unit {
                Unit::Minutes if is_blamed || ground.has_lever(JobOption::Time) => Cost::TheCause,
                Unit::Minutes => Cost::Convenience,
                Unit::Megabytes if is_blamed => Cost::Convenience,
                _ => Cost::Resources,
            },
            unit,
            asked,
            floors: [1, asked / 2].into(),
            value: 1,
            goes_down: true,
            seeks_any_start: false,
            may_cut_short: false,
        }
    }

    pub fn is_same_amount(&self, other: &Self) -> bool {
        let key = |amount: &Self| {
            (
                amount.part,
                amount.option,
                amount.text(0),
                amount.seeks_any_start,
            )
        };
        key(self) == key(other)
    }

    /// It finds the exact value for this subject, so that no guess need be tried.
    pub fn finds(&self, subject: JobOption) -> bool {
        matches!(self.unit, Unit::Minutes | Unit::Megabytes) && self.edits()[0].subject() == subject
    }

    pub fn is_count(&self) -> bool {
        matches!(self.unit, Unit::Count(..) | Unit::Nodes { .. })
    }

    pub fn turned_to(&self, value: u64, floor: u64) -> Self {
        Self {
            value,
            goes_down: floor == 1 || !self.is_count(),
            ..self.clone()
        }
    }

    fn text(&self, amount: u64) -> String {
        match &self.unit {
            Unit::Minutes => words::limit(TimeLimit::Of(Duration::minutes(amount as i64))),
            Unit::Megabytes => format!("{amount}M"),
            Unit::Count(before, after) => format!("{before}{amount}{after}"),
            Unit::Nodes { .. } => amount.to_string(),
        }
    }

    fn tasks(&self) -> Option<u64> {
        let Unit::Nodes { tasks } = self.unit else {
            return None;
        };
        Some((tasks? * self.value / self.asked).max(self.value))
    }

    pub fn edits(&self) -> Vec<OptionEdit> {
        let own = OptionEdit::set(self.part, self.option, self.text(self.value));
        let tasks = self
            .tasks()
            .map(|tasks| OptionEdit::set(self.part, JobOption::Ntasks, tasks.to_string()));
        [own].into_iter().chain(tasks).collect()
    }

    /// "--time=1:49:00 or less"
    pub fn threshold(&self) -> String {
        let tasks = self.tasks().map_or(String::new(), |tasks| {
            format!(", with {}={tasks}", JobOption::Ntasks)
        });
        let range = match self.value {
            1 => "",
            _ if self.goes_down => " or less",
            _ => " and no more",
        };
        let (option, value) = (self.option, self.text(self.value));
        format!("{option}={value}{range}{tasks}{}", self.of_part)
    }
}

pub fn gather(ground: &Baseline) -> Vec<ReducibleAmount> {
    let mut dials = time(ground);
    for (index, options) in ground.request.parts.iter().enumerate() {
        let amounts = [memory(options, ground), nodes(options)]
            .into_iter()
            .flatten()
            .chain(counts(options));
        dials.extend(amounts.map(|amount| ReducibleAmount::new(Some(index), amount, ground)));
    }
    for dial in &mut dials {
        dial.floors.retain(|floor| (1..dial.asked).contains(floor));
        dial.floors.dedup();
    }
    dials.retain(|dial| !dial.floors.is_empty());
    let opening = dials
        .iter()
        .filter(|_| ground.is_closed)
        .map(|dial| ReducibleAmount {
            seeks_any_start: true,
            cost: match dial.unit {
                Unit::Minutes | Unit::Megabytes => Cost::TheCause,
                _ => Cost::Convenience,
            },
            ..dial.clone()
        });
    let mut all: Vec<ReducibleAmount> = opening.collect();
    let least = if all.is_empty() {
        Cost::TheCause
    } else {
        Cost::Resources
    };
    all.extend(dials.into_iter().map(|dial| ReducibleAmount {
        cost: dial.cost.max(least),
        ..dial
    }));
    all
}

/// A limit that lets the job finish is tried before one that doesn't.
fn time(ground: &Baseline) -> Vec<ReducibleAmount> {
    let request = &ground.request;
    let minutes = |length: Duration| (length.0.max(1) as u64).div_ceil(60);
    let least = request.parts[0]
        .time_min
        .and_then(TimeLimit::finite)
        .map_or(1, minutes);
    let asked = minutes(request.time_limit.or_year());
    let needed = request.body.run_time.map(minutes);
    let from = |floor| ReducibleAmount {
        floors: [floor].into(),
        may_cut_short: Some(floor) < needed,
        ..ReducibleAmount::new(None, (JobOption::Time, Unit::Minutes, asked), ground)
    };
    let floors = needed.filter(|needed| *needed > least).into_iter();
    floors.chain([least]).map(from).collect()
}

type Amount = (JobOption, Unit, u64);

/// A job that states no memory gets a dial only where its default is in the way.
fn memory(options: &JobOptions, ground: &Baseline) -> Option<Amount> {
    let largest = || {
        ground
            .controller
            .config
            .nodes
            .iter()
            .map(|node| node.shape.memory)
            .max()
    };
    let is_short = ground
        .causes
        .iter()
        .filter_map(|cause| cause.amounts.as_ref())
        .any(|amounts| amounts.unit == "MB")
        || ground.has_lever(JobOption::Mem);
    let (option, asked) = match (options.memory, options.gres.memory_per_gpu) {
        (_, Some(size)) => (JobOption::MemPerGpu, size),
        (Some(MemoryRequest::PerCpu(size @ 1..)), _) => (JobOption::MemPerCpu, size),
        (Some(MemoryRequest::PerNode(size @ 1..)), _) => (JobOption::Mem, size),
        _ => (JobOption::Mem, largest().filter(|_| is_short)?),
    };
    Some((option, Unit::Megabytes, asked))
}

fn nodes(options: &JobOptions) -> Option<Amount> {
    Some((
        JobOption::Nodes,
        Unit::Nodes {
            tasks: options.tasks.map(u64::from),
        },
        options.min_nodes?.into(),
    ))
}

/// One for each count in a list such as `gpu:a100:2,scratch:40`.
fn counts(options: &JobOptions) -> Vec<Amount> {
    let mut amounts = Vec::new();
    for given in &options.given {
        let Some(option) = given.option().filter(|option| option.row().is_counted) else {
            continue;
        };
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
                    .map(|asked| (option, unit, asked)),
            );
        }
    }
    amounts
}
