//! What a job asks for, under the names of `sbatch`'s options, wherever the paste shows it.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::explain::words::brief;
use crate::import::evidence::{Evidence, Record, megabytes};
use crate::import::message::MessageKind;
use crate::model::option::JobOption;
use crate::model::time::Duration;
use crate::syntax::catalog::Catalog;
use crate::syntax::commands::{getopt, script, words};
use crate::syntax::source::{Line, Statement};
use crate::syntax::values::{memory, split_digits, time_limit};

/// The options that are read from a job's record.
const SHOWN: [JobOption; 16] = [
    JobOption::Nodes,
    JobOption::Ntasks,
    JobOption::CpusPerTask,
    JobOption::Mincpus,
    JobOption::Mem,
    JobOption::MemPerCpu,
    JobOption::Gres,
    JobOption::Time,
    JobOption::Partition,
    JobOption::Constraint,
    JobOption::Nodelist,
    JobOption::Account,
    JobOption::Qos,
    JobOption::Reservation,
    JobOption::Dependency,
    JobOption::Licenses,
];
/// The one field that stands for no option.
const CPUS: &str = "NumCPUs";

#[derive(Clone)]
pub struct Given {
    pub value: String,
    /// As its reader knows it: `--mem=4G`, or `MinMemoryNode=4G`.
    pub written: String,
    pub line: u32,
}

impl Given {
    fn count(&self) -> Option<(u64, &Self)> {
        Some((split_digits(&self.value).0.parse().ok()?, self))
    }
}

#[derive(Default)]
pub struct Request {
    options: BTreeMap<&'static str, Given>,
    /// Some of it is only named in a sentence.
    pub is_hearsay: bool,
}

impl Request {
    /// The job's record over its command line over its script. Without a job, the submission is
    /// the last before `line`.
    pub fn of(evidence: &Evidence, job: Option<(&str, &Record)>, line: u32) -> Self {
        let (catalog, mut request) = (Catalog::load(), Self::default());
        let id = job.and_then(|(label, _)| label.parse::<u32>().ok());
        let submissions = evidence.submissions.iter();
        let own = submissions
            .clone()
            .find(|typed| id.is_some() && typed.job == id);
        let unclaimed = submissions.filter(|typed| job.is_none() || typed.job.is_none());
        let typed = own.or(nearest(unclaimed, |typed| typed.line, line));
        // Among many jobs, nothing says whose script it is.
        if own.is_some() || job.is_none() || evidence.jobs.len() == 1 {
            if typed.is_none_or(|typed| typed.program == "sbatch") {
                for line in script::head_and_tail(&script_lines(evidence, line)).0 {
                    let options = script::directive(line.text).map(|at| &line.text[at..]);
                    request.read(catalog, options.unwrap_or_default(), line.number);
                }
            }
            if let Some(typed) = typed {
                request.read(catalog, &typed.options, typed.line);
            }
        }
        let shown = SHOWN
            .into_iter()
            .filter_map(|option| Some((option.row().shown?.0, option.name())));
        // Older releases show `--gres` as `Gres`.
        for (field, option) in [("Gres", JobOption::Gres.name()), (CPUS, CPUS)]
            .into_iter()
            .chain(shown)
        {
            if let Some((_, record)) = job
                && let Some(value) = record.whole(field)
            {
                request.set(option, field, value, record.line);
            }
        }
        if request.options.is_empty() {
            request.read_prose(catalog, evidence);
        }
        request
    }

    fn read_prose(&mut self, catalog: &Catalog, evidence: &Evidence) {
        for message in &evidence.messages {
            if let MessageKind::Prose { named } = &message.kind {
                named
                    .iter()
                    .for_each(|word| self.read(catalog, word, message.line));
            }
        }
        self.is_hearsay = !self.options.is_empty();
    }

    /// Passes over an option that `sbatch` doesn't have, such as `srun`'s `--pty`.
    fn read(&mut self, catalog: &Catalog, text: &str, number: u32) {
        let line = Line {
            number,
            text,
            derived: true,
        };
        let words = words::split(&Statement::single(line), 0, words::Dialect::Directive);
        let words = words.unwrap_or_default();
        for (place, word) in words.iter().enumerate() {
            let read = |length| {
                getopt::options(catalog.scope("sbatch"), words.get(place..place + length)?).ok()
            };
            let found = [1, 2]
                .into_iter()
                .filter(|_| word.text.starts_with('-'))
                .find_map(read);
            for (entry, pair) in found.into_iter().flat_map(|(options, _)| options) {
                self.set(entry.name, entry.name, &pair.value, number);
            }
        }
    }

    fn set(&mut self, option: &'static str, name: &str, value: &str, line: u32) {
        let given = Given {
            value: value.into(),
            written: format!("{name}={}", brief(value)),
            line,
        };
        self.options.insert(option, given);
    }

    pub fn is_empty(&self) -> bool {
        self.options.is_empty()
    }

    pub fn get(&self, option: JobOption) -> Option<&Given> {
        self.options.get(option.name())
    }

    pub fn text(&self, option: JobOption) -> Option<&str> {
        Some(&self.get(option)?.value)
    }

    /// The lower end of a range.
    pub fn count(&self, option: JobOption) -> Option<(u64, &Given)> {
        self.get(option)?.count()
    }

    pub fn megabytes(&self, option: JobOption) -> Option<(u64, &Given)> {
        let given = self.get(option)?;
        let size = memory(&given.value).ok().or(megabytes(&given.value))?;
        Some((size, given))
    }

    pub fn time(&self) -> Option<(Duration, &Given)> {
        let given = self.get(JobOption::Time)?;
        Some((time_limit(&given.value).ok()?.finite()?, given))
    }

    /// The fewest CPUs that some node must give the job.
    pub fn cpus_per_node(&self) -> Option<(u64, &Given)> {
        let each = self.count(JobOption::CpusPerTask);
        let times = |(tasks, given)| (each.map_or(1, |each| each.0).saturating_mul(tasks), given);
        // A range of nodes lets the tasks spread further.
        let fixed = self.count(JobOption::Nodes).filter(|(count, given)| {
            let mut ends = given.value.split(['-', ',']);
            *count > 0
                && given.written.starts_with("--")
                && ends.all(|end| end.parse() == Ok(*count))
        });
        let shared = self.count(JobOption::Ntasks).zip(fixed);
        let shared = shared.map(|((tasks, given), (nodes, _))| (tasks.div_ceil(nodes), given));
        // With `--ntasks`, `--ntasks-per-node` is only a maximum.
        let per_node = self
            .count(JobOption::NtasksPerNode)
            .filter(|_| self.get(JobOption::Ntasks).is_none());
        let demands = [
            shared.map(times),
            per_node.map(times),
            self.count(JobOption::Mincpus),
            each,
        ];
        demands.into_iter().flatten().max_by_key(|(cpus, _)| *cpus)
    }

    /// Those of the whole job, as its record has them.
    pub fn shown_cpus(&self) -> Option<(u64, &Given)> {
        self.options.get(CPUS)?.count()
    }

    pub fn cpus(&self) -> Option<(u64, &Given)> {
        let each = self.count(JobOption::CpusPerTask).map_or(1, |each| each.0);
        let nodes = self.count(JobOption::Nodes).map_or(1, |nodes| nodes.0);
        let of_tasks = self
            .count(JobOption::Ntasks)
            .map(|(tasks, given)| (tasks.saturating_mul(each), given));
        let of_nodes = || {
            self.cpus_per_node()
                .map(|(cpus, given)| (cpus.saturating_mul(nodes), given))
        };
        self.shown_cpus().or(of_tasks).or_else(of_nodes)
    }

    /// The least memory that some node must give the job.
    pub fn memory_per_node(&self) -> Option<(u64, &Given)> {
        let cpus = self.cpus_per_node().map_or(1, |cpus| cpus.0);
        let per_cpu = self.megabytes(JobOption::MemPerCpu);
        let of_cpus = per_cpu.map(|(each, given)| (each.saturating_mul(cpus), given));
        self.megabytes(JobOption::Mem).or(of_cpus)
    }

    /// The GRES that each node must have, as a list such as `gpu:a100:2`.
    pub fn gres_per_node(&self) -> Option<(String, &Given)> {
        let of_gpus = [JobOption::GpusPerNode, JobOption::GpusPerTask]
            .iter()
            .find_map(|option| self.get(*option));
        let of_gpus = of_gpus.map(|given| (format!("gpu:{}", given.value), given));
        // `--gpus` counts over all nodes, so one node needs only one of its type.
        let of_job = self
            .get(JobOption::Gpus)
            .map(|given| match given.value.split_once(':') {
                _ if self.text(JobOption::Nodes) == Some("1") => {
                    (format!("gpu:{}", given.value), given)
                }
                Some((kind, _)) => (format!("gpu:{kind}"), given),
                None => (String::from("gpu"), given),
            });
        let listed = self
            .get(JobOption::Gres)
            .map(|given| (given.value.clone(), given));
        listed.or(of_gpus).or(of_job)
    }
}

/// The last that stands before `line`, or else the first after it.
fn nearest<T>(items: impl Iterator<Item = T>, line_of: impl Fn(&T) -> u32, line: u32) -> Option<T> {
    items.min_by_key(|item| (line_of(item) > line, line_of(item).abs_diff(line)))
}

/// The script that goes with what stands on `line`.
pub fn script_lines(evidence: &Evidence, line: u32) -> Vec<Line<'_>> {
    let script = nearest(evidence.scripts.iter(), |script| script.0, line);
    let lines = script.and_then(|(_, name)| evidence.sections.get(name));
    let lines = lines.into_iter().flatten();
    lines
        .map(|(number, text)| Line {
            number: *number,
            text,
            derived: true,
        })
        .collect()
}
