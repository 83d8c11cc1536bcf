//! `workload Seed=1 Jobs=200`: random submissions that suit the cluster, the same for each seed.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::words::{Word, quote};
use super::{ClientRefusal, CommandReader};
use crate::model::command::CommandOption;
use crate::model::config::{Config, MemoryRequest, NodeShape, Partition};
use crate::model::option::JobOption;
use crate::model::span::Span;
use crate::model::time::Duration;
use crate::syntax::limits;
use crate::syntax::reader::STOCK_USERS;
use crate::syntax::values::{decimal, number};

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    /// A number from 0 up to, but not including, `end`.
    pub fn below(&mut self, end: u32) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((((mixed ^ (mixed >> 31)) >> 32) * u64::from(end)) >> 32) as u32
    }

    /// A power of two up to `most`, each as likely as the next.
    fn size(&mut self, most: u32) -> u32 {
        1 << self.below(most.max(1).ilog2() + 1)
    }
}

struct Request {
    seed: u64,
    jobs: u32,
    /// The share of the partition's CPUs that the jobs would keep busy.
    load: f64,
    partition: Option<String>,
}

/// The count that `Jobs=` gives among these words, or none.
pub fn stated_jobs<'a>(words: impl Iterator<Item = &'a str>) -> usize {
    let pairs = words.filter_map(|word| word.split_once('='));
    let stated = pairs
        .filter(|(key, _)| key.eq_ignore_ascii_case("Jobs"))
        .last();
    stated
        .and_then(|(_, count)| count.parse().ok())
        .unwrap_or(0)
}

impl CommandReader<'_, '_> {
    /// The lines that the `workload` line stands for.
    pub(super) fn workload(
        &mut self,
        span: Span,
        arguments: &[Word],
    ) -> Result<Vec<String>, ClientRefusal> {
        let mut request = Request {
            seed: 1,
            jobs: 100,
            load: 0.9,
            partition: None,
        };
        for word in arguments {
            let pair = word
                .pair()
                .ok_or_else(|| ClientRefusal::new(word.span, "workload: expected `Key=value`"))?;
            let field = self.abbreviated("workload", pair, |written| {
                format!("workload: unknown setting {written}")
            })?;
            let outcome = match field.name {
                "Seed" => number(&field.value).map(|seed| request.seed = seed),
                "Jobs" => number(&field.value).map(|jobs| request.jobs = jobs),
                "Load" => decimal(&field.value).map(|load| request.load = load.clamp(0.01, 1000.0)),
                _ => {
                    request.partition = Some(field.value.clone());
                    Ok(())
                }
            };
            outcome
                .map_err(|fault| ClientRefusal::new(field.span, format!("workload: {fault}")))?;
        }
        if request.jobs as usize > limits::JOBS {
            self.count_jobs(usize::MAX, span);
            return Ok(Vec::new());
        }
        let named = request
            .partition
            .as_ref()
            .map_or(self.config.default_partition, |name| {
                self.config.partition_named(name)
            });
        let partition = named
            .map(|id| self.config.partition(id))
            .filter(|partition| !partition.nodes.is_empty());
        let partition = partition.ok_or_else(|| {
            ClientRefusal::new(
                span,
                "workload: needs a default partition with nodes, or `Partition=`",
            )
        })?;
        Ok(lines(self.config, partition, &request))
    }
}

fn lines(config: &Config, partition: &Partition, request: &Request) -> Vec<String> {
    let shapes: Vec<&NodeShape> = partition
        .nodes
        .iter()
        .map(|id| &*config.node(id).shape)
        .collect();
    let node_cpus = shapes.iter().map(|shape| shape.cpus).min().unwrap_or(1);
    let all_cpus: f64 = shapes.iter().map(|shape| f64::from(shape.cpus)).sum();
    let widest = (shapes.len() as u32 / 2).min(partition.max_nodes.unwrap_or(u32::MAX));
    let longest = partition
        .max_time
        .or_year()
        .min(Duration::DAY)
        .whole_minutes()
        .max(1) as u32;
    // Without a default, every job would take all of a node's memory.
    let default = partition.defaults.memory.or(config.select.defaults.memory);
    let memory = shapes
        .iter()
        .map(|shape| (shape.memory - shape.system_memory) / u64::from(shape.cpus))
        .min();
    let memory = memory.filter(|size| {
        *size > 0
            && config.select.parameters.memory
            && !matches!(default, Some(MemoryRequest::PerCpu(_)))
    });
    let memory = memory
        .map(|size| format!(" {}={size}", JobOption::MemPerCpu))
        .unwrap_or_default();

    let (mut random, mut lines) = (Random(request.seed), Vec::new());
    for _ in 0..request.jobs {
        let user = STOCK_USERS[random.below(STOCK_USERS.len() as u32) as usize];
        let (size, cpus) = if random.below(3) == 0 {
            let nodes = random.size(widest).max(partition.min_nodes);
            (
                format!("-N{nodes} {}", JobOption::Exclusive),
                f64::from(nodes) * f64::from(node_cpus),
            )
        } else {
            let cpus = random.size(node_cpus / 2);
            (format!("-c{cpus}"), f64::from(cpus))
        };
        let limit = (15 * random.size(longest / 15)).min(longest);
        let seconds = limit * (6 + random.below(54));
        let name = quote(&partition.name);
        lines.push(format!(
            "{user}$ sbatch -p {name} {size}{memory} -t {limit} {} 'sleep {seconds}'",
            CommandOption::Wrap
        ));
        // On average, the next job comes when the cluster has had time for this one.
        let fair_gap = cpus * f64::from(seconds) / (all_cpus * request.load);
        let gap = (fair_gap * f64::from(random.below(200)) / 100.0) as u32;
        lines.extend((gap > 0).then(|| format!("run {}", Duration(gap.min(1 << 30).into()))));
    }
    lines
}
