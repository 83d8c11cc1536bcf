//! The options with which a past job is submitted afresh.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::submit_line::SubmitLine;
use crate::import::evidence::Evidence;
use crate::import::trace::TracedJob;
use crate::import::write::request::SbatchOptions;
use crate::model::config::{Config, MemoryRequest};
use crate::model::hostlist;
use crate::model::ids::NodeId;
use crate::model::option::JobOption::{self, *};
use crate::model::time::Instant;
use crate::syntax::catalog::Catalog;
use crate::syntax::values::{items, split_digits};

/// The columns say what these came to, or another step writes them.
const SHOWN_ELSEWHERE: [JobOption; 14] = [
    JobName, Time, Partition, Account, Qos, Dependency, Begin, Hold, Deadline, Array, MailType,
    TestOnly, Priority, Constraint,
];
/// The columns give only their totals, so they count where no script can have added to them.
const SIZES: [JobOption; 19] = [
    Nodes,
    Ntasks,
    CpusPerTask,
    NtasksPerNode,
    NtasksPerSocket,
    NtasksPerCore,
    Overcommit,
    Mincpus,
    Mem,
    MemPerCpu,
    MemPerGpu,
    Gres,
    Gpus,
    GpusPerNode,
    GpusPerSocket,
    GpusPerTask,
    TresPerTask,
    NtasksPerGpu,
    CpusPerGpu,
];

/// What the requests are made to fit.
pub struct Site<'a> {
    catalog: &'a Catalog,
    pub config: &'a Config,
    pub ids: BTreeSet<u32>,
    reservations: BTreeSet<&'a str>,
    node_sizes: BTreeSet<u64>,
    has_database: bool,
    /// Its nodes have only CPUs and GPUs, so that little of a request can be held against them.
    is_made_up: bool,
}

impl<'a> Site<'a> {
    pub fn of(
        catalog: &'a Catalog,
        config: &'a Config,
        evidence: &'a Evidence,
        has_database: bool,
        is_made_up: bool,
    ) -> Self {
        Self {
            catalog,
            config,
            ids: evidence
                .trace
                .jobs
                .iter()
                .filter_map(|job| job.id)
                .collect(),
            reservations: evidence.reservations.iter().map(|(name, _)| name).collect(),
            node_sizes: config
                .nodes
                .iter()
                .map(|node| node.shape.cpus.into())
                .collect(),
            has_database,
            is_made_up,
        }
    }

    pub fn knows_all_options(&self, job: &TracedJob) -> bool {
        SubmitLine::of(self.catalog, job).is_whole
    }

    pub fn typed_throttle(&self, job: &TracedJob) -> Option<u32> {
        super::throttle(SubmitLine::of(self.catalog, job).get(Array)?)
    }

    /// `None` unless the cluster has them all.
    pub fn nodes(&self, list: &str) -> Option<Vec<NodeId>> {
        let names = hostlist::expand(list, self.config.nodes.len()).ok()?;
        let known = |name: &String| self.config.node_ids.get(name).copied();
        names.iter().map(known).collect()
    }

    /// All but those that only make it wait.
    pub fn options(&self, job: &TracedJob) -> SbatchOptions {
        let (config, typed) = (self.config, SubmitLine::of(self.catalog, job));
        let is_whole = typed.is_whole && !self.is_made_up;
        let mut options = SbatchOptions::default();
        if !is_whole {
            options.0 += &format!(" -n{}", job.cpus);
        }
        // Backfill may have lowered the limit of a job with `--time-min`.
        match typed.get(Time).filter(|_| typed.get(TimeMin).is_some()) {
            Some(asked) => options.add(Time, Some(asked)),
            None => options
                .0
                .extend(job.limit.map(|limit| match limit.finite() {
                    Some(length) => format!(" -t {}", length.whole_minutes()),
                    None => format!(" -t {limit}"),
                })),
        }
        let exists = |list: &&str| items(list).all(|name| config.partition_named(name).is_some());
        let several = typed.get(Partition).filter(|list| list.contains(','));
        let partitions = several
            .filter(exists)
            .or(job.partition.as_deref().filter(exists));
        options.add(Partition, partitions);
        options.add(Account, job.account.as_ref().filter(|_| self.has_database));
        options.add(Qos, job.qos.as_ref().filter(|_| self.has_database));
        options.add(JobName, job.name.as_ref().filter(|name| *name != "wrap"));
        let constraint = job.constraint.as_deref().or(typed.get(Constraint));
        // A job that got the nodes it preferred shows those as its constraint.
        let constraint = constraint
            .filter(|shown| typed.get(Prefer) != Some(shown))
            .or(typed.get(Constraint));
        options.add(
            Constraint,
            constraint.filter(|text| self.has(Constraint, text)),
        );
        for (option, value) in &typed.options {
            let is_kept =
                !SHOWN_ELSEWHERE.contains(option) && (is_whole || !SIZES.contains(option));
            match value.as_str() {
                _ if !is_kept || !self.has(*option, value) => {}
                "" => options.flag(*option),
                value => options.add(*option, Some(value)),
            }
        }
        if !is_whole {
            self.size(job, &typed, &mut options);
        }
        options
    }

    /// Whether the cluster as described has what the value names.
    fn has(&self, option: JobOption, value: &str) -> bool {
        match option {
            Nodelist | Exclude => self.nodes(value).is_some(),
            Reservation => items(value).all(|name| self.reservations.contains(name)),
            Licenses => value
                .split([',', '|', ';'])
                .all(|item| self.has_licence(item.split([':', '*', '=']).next().unwrap_or(item))),
            Constraint | Prefer => (value.split(|c| "&|,[]()".contains(c)))
                .filter_map(|item| item.split('*').next().filter(|name| !name.is_empty()))
                .all(|name| self.config.features.contains_key(name)),
            Nice => !value.starts_with('-'),
            Exclusive | TimeMin | Requeue | NoRequeue => true,
            _ => !self.is_made_up,
        }
    }

    fn has_licence(&self, name: &str) -> bool {
        self.config.licences.iter().any(|(known, _)| known == name)
    }

    /// From the totals in the columns.
    fn size(&self, job: &TracedJob, typed: &SubmitLine, options: &mut SbatchOptions) {
        // A job that got more nodes than its least had left the count to Slurm.
        let is_free = job.least_nodes == Some(1) && job.nodes > Some(1);
        let nodes = job.nodes.filter(|nodes| !is_free && *nodes <= job.cpus);
        options.add(Nodes, nodes);
        if let Some((option, size)) = self.memory(job, nodes) {
            options.add(option, Some(size));
        }
        let (mut per_node, mut licences) = (Vec::new(), Vec::new());
        for (name, count) in &job.resources {
            if let Some(name) = name.strip_prefix("license/") {
                licences.extend(self.has_licence(name).then(|| format!("{name}:{count}")));
            }
            let Some(gres) = name
                .strip_prefix("gres/")
                .filter(|_| self.is_finest(job, name))
            else {
                continue;
            };
            match (
                nodes.filter(|nodes| count.is_multiple_of(*nodes)),
                gres.strip_prefix("gpu"),
            ) {
                (Some(nodes), _) => per_node.push(format!("{gres}:{}", count / nodes)),
                (None, Some(model)) => {
                    let asked = format!("{model}:{count}");
                    options.add(Gpus, Some(asked.trim_start_matches(':')));
                }
                (None, None) => {}
            }
        }
        let joined = |items: Vec<String>| (!items.is_empty()).then(|| items.join(","));
        options.add(Gres, joined(per_node));
        options.add(
            Licenses,
            joined(licences).filter(|_| typed.get(Licenses).is_none()),
        );
        if typed.get(Exclusive).is_none() && self.held_whole_nodes(job) {
            options.flag(Exclusive);
        }
    }

    /// Accounting counts a typed GRES under both `gres/gpu` and `gres/gpu:a100`.
    fn is_finest(&self, job: &TracedJob, name: &str) -> bool {
        let gres = name.trim_start_matches("gres/");
        let (kind, is_typed) = gres
            .split_once(':')
            .map_or((gres, false), |(kind, _)| (kind, true));
        let has_typed = (job.resources.iter()).any(|(other, _)| {
            other
                .strip_prefix(name)
                .is_some_and(|rest| rest.starts_with(':'))
        });
        self.config.gres_types.iter().any(|known| known == kind)
            && if self.is_made_up {
                !is_typed
            } else {
                !has_typed
            }
    }

    fn held_whole_nodes(&self, job: &TracedJob) -> bool {
        let Some(held) = job.held_cpus.filter(|held| *held > job.cpus) else {
            return job.is_exclusive;
        };
        match job.node_list.as_deref().and_then(|list| self.nodes(list)) {
            Some(nodes) => {
                let cpus = |node: &NodeId| u64::from(self.config.node(*node).shape.cpus);
                held >= nodes.iter().map(cpus).sum()
            }
            None => self.node_sizes.contains(&(held / job.nodes.unwrap_or(1))),
        }
    }

    /// `None` where the default gives the same, so that another default has its effect.
    fn memory(&self, job: &TracedJob, fixed_nodes: Option<u64>) -> Option<(JobOption, u64)> {
        let config = self.config;
        let total = job.memory.filter(|_| config.select.parameters.memory)?;
        let least = job.least_nodes.or(job.nodes).unwrap_or(1).max(1);
        let (per_cpu, per_node) = (total / job.cpus, total / least);
        let partition = (job.partition.as_deref())
            .and_then(|name| config.partition_named(name))
            .or(config.default_partition)
            .map(|id| config.partition(id));
        let default = partition.and_then(|partition| partition.defaults.memory);
        let ran_on = job.node_list.as_deref().and_then(|list| self.nodes(list));
        let all_of_them = ran_on.map(|nodes| {
            let shapes = nodes.iter().map(|node| &config.node(*node).shape);
            shapes.map(|shape| shape.memory - shape.system_memory).sum()
        });
        let is_all = all_of_them.is_some() && job.held_memory == all_of_them;
        let is_default = match default.or(config.select.defaults.memory) {
            Some(MemoryRequest::PerCpu(size)) => size.saturating_mul(job.cpus) == total,
            Some(MemoryRequest::PerNode(0)) | None => is_all,
            Some(MemoryRequest::PerNode(size)) => size == per_node,
        };
        // What it held tells the two apart, where it got more CPUs or nodes than it asked for.
        let explains = |each: u64, count: Option<u64>| {
            job.held_memory.is_some()
                && count.map(|count| each.saturating_mul(count)) == job.held_memory
        };
        let is_per_node = match (
            explains(per_node, job.nodes),
            explains(per_cpu, job.held_cpus),
        ) {
            (true, false) => true,
            (false, true) => false,
            _ => {
                fixed_nodes == Some(1) || (fixed_nodes.is_some() && !total.is_multiple_of(job.cpus))
            }
        };
        let request = if is_per_node {
            (Mem, per_node)
        } else {
            (MemPerCpu, per_cpu)
        };
        Some(request).filter(|(_, size)| !is_default && *size > 0)
    }

    /// Its dependency, where the history has the jobs that it names, or else when it became eligible.
    pub fn waiting(&self, job: &TracedJob, eligible: Option<i64>, options: &mut SbatchOptions) {
        let typed = SubmitLine::of(self.catalog, job);
        let is_listed = |id: &str| {
            split_digits(id)
                .0
                .parse()
                .is_ok_and(|id| self.ids.contains(&id))
        };
        let dependency = typed.get(Dependency).filter(|text| {
            let mut terms = text.split([',', '?']);
            terms.all(|term| term.split(':').skip(1).all(is_listed))
        });
        options.add(Dependency, dependency);
        if dependency.is_none() || typed.get(Begin).or(typed.get(Hold)).is_some() {
            options.add(Begin, eligible.map(Instant));
            if job.never_eligible {
                options.flag(Hold);
            }
        }
    }
}
