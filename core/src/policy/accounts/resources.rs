//! The resources that accounting tracks (TRES), and how much of each a job or a node has.
//!
//! Acts on `AccountingStorageTRES`.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use crate::model::allocation::Allocation;
use crate::model::config::{Config, MemoryRequest, Partition};
use crate::model::gres::{GresKind, GresRequest, GresStock};
use crate::model::job::Job;
use crate::model::sets::NodeSet;
use crate::select::SharingPolicy;

pub const CPU: usize = 0;
pub const MEMORY: usize = 1;
pub const NODE: usize = 3;
pub const BILLING: usize = 4;
/// How many resources every cluster tracks.
pub const BUILT_IN: usize = 8;
const BUILT_IN_NAMES: [&str; BUILT_IN] = [
    "cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages",
];

/// What a job would hold.
#[derive(Clone, Copy, Debug)]
pub struct SelectedResources<'a> {
    /// The CPUs of the job's latest selection, or else its minimum.
    pub cpus: u32,
    pub node_count: u32,
    /// Where selection got as far as choosing cores and memory.
    pub allocation: Option<&'a Allocation>,
    /// Otherwise the nodes of its last forecast.
    pub foreseen: Option<&'a NodeSet>,
    /// Where it was tried, or could run if nothing else did. An exclusive job counts all their GRES.
    pub tried_on: Option<&'a NodeSet>,
    /// It is a plan, whose forecast has dropped a default memory that the job's GPUs replace.
    pub is_plan: bool,
}

impl<'a> SelectedResources<'a> {
    /// The least that the job asks for.
    pub fn least(job: &Job) -> Self {
        Self {
            cpus: job.request.min_cpus,
            node_count: job.request.min_nodes,
            allocation: None,
            foreseen: None,
            tried_on: None,
            is_plan: false,
        }
    }

    pub fn of(allocation: &'a Allocation) -> Self {
        Self {
            cpus: allocation.cpus(),
            node_count: allocation.shares.len() as u32,
            allocation: Some(allocation),
            foreseen: None,
            tried_on: Some(&allocation.nodes),
            is_plan: false,
        }
    }
}

/// Amounts of resources are slices in the order of `names`.
#[derive(Clone, Debug)]
pub struct Resources {
    pub names: Vec<String>,
}

impl Resources {
    pub fn new(config: &Config) -> Self {
        let extra = &config.accounting.extra_tres;
        let gpus = extra.iter().any(|name| name == "gres/gpu");
        let gpu_usage = ["gres/gpumem", "gres/gpuutil"].into_iter().filter(|_| gpus);
        let mut names: Vec<String> = BUILT_IN_NAMES.map(String::from).into();
        for name in extra.iter().map(String::as_str).chain(gpu_usage) {
            if !names.iter().any(|known| known == name) {
                names.push(name.into());
            }
        }
        Self { names }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }

    /// What the job holds with this selection, in its present partition.
    pub fn of_job(&self, config: &Config, job: &Job, selection: SelectedResources) -> Vec<u64> {
        let partition = config.partition(job.partition);
        let mut amounts = vec![0; self.names.len()];
        amounts[CPU] = selection.cpus.into();
        amounts[NODE] = selection.node_count.into();
        amounts[MEMORY] = match selection.allocation {
            Some(allocation) => allocation.shares.total(|share| share.memory),
            None => expected_memory(config, job, selection),
        };
        let may_have_more = selection.allocation.is_some()
            || selection.tried_on.is_some()
            || !job.request.gres.is_empty()
            || !job.licences.asked.is_empty();
        let others = amounts.iter_mut().zip(&self.names).skip(BUILT_IN);
        for (amount, name) in others.take_while(|_| may_have_more) {
            if let Some(gres) = name.strip_prefix("gres/") {
                *amount = self.gres_of_job(config, gres, job, selection);
            } else if let Some(licence) = licence_index(config, name) {
                let held = job
                    .licences
                    .asked
                    .iter()
                    .filter(|(index, _)| *index == licence);
                *amount = sum(held.map(|(_, count)| u64::from(*count)));
            }
        }
        amounts[BILLING] = self.bill(config, partition, &amounts) as u64;
        amounts
    }

    fn gres_of_job(
        &self,
        config: &Config,
        tracked: &str,
        job: &Job,
        selection: SelectedResources,
    ) -> u64 {
        let counts = |kind: &GresKind| is_tracked_as(tracked, &kind.name, kind.model.as_deref());
        if let Some(allocation) = selection.allocation {
            let total = allocation.shares.total(|share| {
                let held = share.gres.iter().filter(|gres| counts(&gres.kind));
                sum(held.map(|gres| gres.count))
            });
            if total > 0 {
                return total;
            }
        }
        let whole = SharingPolicy::asked(config.partition(job.partition), &job.request).whole_nodes;
        if let Some(nodes) = selection.tried_on.filter(|_| whole) {
            let stocks = nodes.iter().flat_map(|node| config.node(node).gres.iter());
            let stocks =
                stocks.filter(|stock| !stock.explicit && !stock.no_consume && !stock.is_share());
            let total = sum(stocks.map(|stock| tracked_stock(tracked, stock)));
            if total > 0 {
                return total;
            }
        }
        let requests = &job.request.gres;
        let untyped = requests.iter().find(|gres| {
            let name = &gres.kind.name;
            // Where only typed ones are tracked, Slurm books an untyped request to the first.
            let stands_in = || {
                let mut tracked_names = self.names.iter().filter_map(|n| n.strip_prefix("gres/"));
                tracked.starts_with(&**name)
                    && tracked_names.clone().all(|n| *n != **name)
                    && tracked_names.find(|n| n.split(':').next() == Some(name)) == Some(tracked)
            };
            gres.kind.model.is_none() && (**name == *tracked || stands_in())
        });
        let typed = requests.iter().filter(|gres| counts(&gres.kind));
        untyped.map_or_else(|| sum(typed.map(|gres| gres.total)), |gres| gres.total)
    }

    /// The nodes' totals, without billing.
    pub fn of_nodes(&self, config: &Config, nodes: &NodeSet) -> Vec<u64> {
        let mut amounts = vec![0u64; self.names.len()];
        for node in nodes.iter().map(|node| config.node(node)) {
            let shape = &node.shape;
            let kept = shape.system_cores.count_ones(..) as u32 * shape.cpus_per_core();
            amounts[CPU] += u64::from(shape.cpus.saturating_sub(kept));
            amounts[MEMORY] = amounts[MEMORY].saturating_add(shape.memory);
            amounts[NODE] += 1;
            let others = amounts.iter_mut().zip(&self.names).skip(BUILT_IN);
            for (amount, name) in others.take_while(|_| !node.gres.is_empty()) {
                let tracked = name.strip_prefix("gres/").unwrap_or_default();
                let stocks = node.gres.iter().map(|stock| tracked_stock(tracked, stock));
                *amount = amount.saturating_add(sum(stocks));
            }
        }
        amounts
    }

    pub fn of_partition(&self, config: &Config, partition: &Partition) -> Vec<u64> {
        let mut amounts = self.of_nodes(config, &partition.nodes);
        for (amount, name) in amounts.iter_mut().zip(&self.names) {
            if let Some(licence) = licence_index(config, name) {
                *amount = config.licences[licence].1.into();
            }
        }
        amounts[BILLING] = self.bill(config, partition, &amounts) as u64;
        amounts
    }

    /// By `TRESBillingWeights`, or else one for each CPU.
    pub fn bill(&self, config: &Config, partition: &Partition, amounts: &[u64]) -> f64 {
        if partition.billing_weights.is_empty() {
            return amounts[CPU] as f64;
        }
        let flags = config.priority.flags;
        let (mut largest, mut added) = (0.0f64, 0.0);
        for (index, name) in self.names.iter().enumerate() {
            let cost = amounts[index] as f64 * weight_of(&partition.billing_weights, name);
            let competes = match index {
                BILLING => continue,
                CPU | MEMORY | NODE => flags.max_tres || flags.max_tres_gres,
                _ => name.starts_with("gres/") && flags.max_tres && !flags.max_tres_gres,
            };
            if competes {
                largest = largest.max(cost);
            } else {
                added += cost;
            }
        }
        largest + added
    }
}

pub fn weight_of(weights: &[(String, f64)], resource: &str) -> f64 {
    let named = weights.iter().find(|(name, _)| name == resource);
    named.map_or(0.0, |(_, weight)| *weight)
}

fn sum(amounts: impl Iterator<Item = u64>) -> u64 {
    amounts.fold(0, u64::saturating_add)
}

/// `tracked` is `gpu`, which takes any type, or `gpu:a100`.
fn is_tracked_as(tracked: &str, name: &str, model: Option<&str>) -> bool {
    let Some((kind, rest)) = tracked.split_at_checked(name.len()) else {
        return false;
    };
    let is_of_model = |(wanted, model): (&str, &str)| wanted.eq_ignore_ascii_case(model);
    kind.eq_ignore_ascii_case(name)
        && (rest.is_empty() || rest.strip_prefix(':').zip(model).is_some_and(is_of_model))
}

fn tracked_stock(tracked: &str, stock: &GresStock) -> u64 {
    if is_tracked_as(tracked, &stock.name, None) {
        return stock.total;
    }
    let models = stock
        .models
        .iter()
        .filter(|(model, _)| is_tracked_as(tracked, &stock.name, Some(model)));
    sum(models.map(|(_, count)| *count))
}

fn licence_index(config: &Config, resource: &str) -> Option<usize> {
    let wanted = resource.strip_prefix("license/")?;
    let mut licences = config.licences.iter();
    licences.position(|(name, _)| name.eq_ignore_ascii_case(wanted))
}

/// Before nodes are chosen, "all the memory" is that of the partition's first node.
fn expected_memory(config: &Config, job: &Job, selection: SelectedResources) -> u64 {
    let partition = config.partition(job.partition);
    let mut memory = job.request.memory;
    if !job.request.memory_stated && !config.select.linear {
        let gres = &job.request.gres;
        let by_default = default_memory_for_gpus(config, partition, gres);
        let counted = by_default.filter(|_| config.rules.limits_count_default_gpu_memory);
        if let Some(memory) = stated_memory_for_gpus(gres).or(counted) {
            return memory;
        }
        memory = memory.filter(|_| !selection.is_plan || by_default.is_none());
    }
    let per_node = match memory {
        Some(MemoryRequest::PerCpu(each)) => return each.saturating_mul(selection.cpus.into()),
        Some(MemoryRequest::PerNode(each)) if each > 0 => each,
        _ => partition.nodes.first().map_or(0, |node| {
            let shape = &config.node(node).shape;
            shape.memory.saturating_sub(shape.system_memory)
        }),
    };
    per_node.saturating_mul(selection.node_count.into())
}

fn stated_memory_for_gpus(gres: &[GresRequest]) -> Option<u64> {
    let stated = gres.iter().filter(|gres| gres.memory_each > 0);
    let each = stated.clone().map(|gres| gres.memory_each).max()?;
    Some(each.saturating_mul(sum(stated.map(|gres| gres.total))))
}

fn default_memory_for_gpus(
    config: &Config,
    partition: &Partition,
    gres: &[GresRequest],
) -> Option<u64> {
    let gpus = gres.iter().find(|gres| gres.kind.is_gpu())?;
    let each = (partition.defaults.memory_per_gpu).or(config.select.defaults.memory_per_gpu)?;
    Some(each.saturating_mul(gpus.total))
}
