//! What each running job holds: as its record says, or as its share of what its nodes report busy.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::nodes::shown_gres;
use super::request::gres_items;
use super::setting;
use crate::import::evidence::{Evidence, Record, megabytes};
use crate::model::arrange::Arrange;
use crate::model::config::{Config, NodeShape};
use crate::model::hostlist;
use crate::model::ids::NodeId;
use crate::model::sets::NodeSet;
use crate::syntax::values::indexes;

/// CPUs, megabytes and GPUs, each `None` where it is not known.
type Amounts = [Option<u64>; 3];

struct Share {
    job: usize,
    amounts: Amounts,
    /// The line's fields, if the record has them in full.
    exact: Option<String>,
}

pub struct Holdings {
    /// For each job, its lines by their fields.
    pub of_jobs: Vec<BTreeMap<String, NodeSet>>,
    /// What nodes report busy beyond that, likewise.
    pub unexplained: BTreeMap<String, NodeSet>,
    /// Whether a job's cores, or even its size, had to be made up.
    pub guessed: bool,
}

/// `jobs` are those that run, with the names of their nodes.
pub fn work_out(evidence: &Evidence, config: &Config, jobs: &[(&Record, Vec<NodeId>)]) -> Holdings {
    let mut shares: Vec<Vec<Share>> = config.nodes.iter().map(|_| Vec::new()).collect();
    for (job, (record, nodes)) in jobs.iter().enumerate() {
        let mut exact = BTreeMap::new();
        for holding in &record.holdings {
            let names = hostlist::expand(
                holding.text("Nodes"),
                nodes.len().saturating_sub(exact.len()),
            )
            .unwrap_or_default();
            exact.extend(
                names
                    .iter()
                    .filter_map(|name| Some((*config.node_ids.get(name)?, holding))),
            );
        }
        for (position, node) in nodes.iter().enumerate() {
            shares[node.index()].push(match exact.get(node) {
                Some(holding) => exact_share(job, holding, &config.node(*node).shape),
                None => Share {
                    job,
                    amounts: even_share(record, position as u64, nodes.len() as u64),
                    exact: None,
                },
            });
        }
    }
    let mut holdings = Holdings {
        of_jobs: vec![BTreeMap::new(); jobs.len()],
        unexplained: BTreeMap::new(),
        guessed: false,
    };
    for (index, mut shares) in shares.into_iter().enumerate() {
        let node = &config.nodes[index];
        let busy = evidence
            .nodes
            .get(&node.name)
            .map_or([None; 3], |record| reported(record, &node.shape));
        let left = divide(
            busy,
            &mut shares,
            &node.shape,
            config.select.parameters.memory,
        );
        for share in shares {
            holdings.guessed |= share.exact.is_none();
            let fields = share.exact.unwrap_or_else(|| fields(share.amounts));
            holdings.of_jobs[share.job]
                .entry(fields)
                .or_default()
                .insert(NodeId::new(index));
        }
        if left[0] > Some(0) {
            holdings
                .unexplained
                .entry(fields(left))
                .or_default()
                .insert(NodeId::new(index));
        }
    }
    holdings
}

fn fields([cpus, memory, gpus]: Amounts) -> String {
    let mut text = format!(" CPUs={}", cpus.unwrap_or(1).max(1));
    text.extend(
        memory
            .filter(|size| *size > 0)
            .map(|size| format!(" Mem={size}")),
    );
    text.extend(
        gpus.filter(|count| *count > 0)
            .map(|count| format!(" GRES=gpu:{count}")),
    );
    text
}

fn gpus_in(text: &str) -> u64 {
    shown_gres(text)
        .filter(|gres| gres.name == "gpu")
        .map(|gres| gres.count)
        .fold(0, u64::saturating_add)
}

fn exact_share(job: usize, holding: &Record, shape: &NodeShape) -> Share {
    let threads = shape.threads_per_core;
    let mut ids = indexes(holding.text("CPU_IDs"), shape.cores() * threads).unwrap_or_default();
    for (socket, cores) in holding
        .text("Cores")
        .split(' ')
        .filter_map(|part| part.split_once('/'))
    {
        let socket = socket
            .parse::<u32>()
            .ok()
            .filter(|socket| *socket < shape.sockets);
        for (socket, core) in socket
            .into_iter()
            .cycle()
            .zip(indexes(cores, shape.cores_per_socket).unwrap_or_default())
        {
            let first = (socket * shape.cores_per_socket + core) * threads;
            ids.extend(first..first + threads);
        }
    }
    ids.arrange();
    let in_cores = ids.len() as u64 / u64::from(threads) * u64::from(shape.cpus_per_core());
    let gres = holding.any(&["GRES", "GRES_IDX"]);
    let cpus = holding
        .number("CPUs")
        .or((in_cores > 0).then_some(in_cores));
    let amounts = [
        // A node reports whole cores as busy, even if the job counts one thread of each.
        cpus.map(|cpus| cpus.max(in_cores)),
        holding.number("Mem"),
        Some(gres.map_or(0, gpus_in)),
    ];
    let mut text = if ids.is_empty() {
        String::new()
    } else {
        format!(
            " CPU_IDs={}",
            hostlist::ranges(ids.into_iter().map(|id| id as usize))
        )
    };
    text.extend(
        cpus.or(Some(1))
            .filter(|cpus| *cpus != in_cores)
            .map(|cpus| format!(" CPUs={cpus}")),
    );
    text.extend(amounts[1].map(|size| format!(" Mem={size}")));
    text.extend(gres.map(|gres| setting("GRES", &gres.replace(":(null)", ""))));
    Share {
        job,
        amounts,
        exact: Some(text),
    }
}

/// The part of a job's totals that falls on one of its nodes.
fn even_share(job: &Record, position: u64, nodes: u64) -> Amounts {
    let total = |name| {
        ["AllocTRES", "TRES", "ReqTRES"]
            .into_iter()
            .find_map(|key| job.resource(key, name))
    };
    let part = |total: u64| total / nodes + u64::from(position < total % nodes);
    let cpus = job.number("NumCPUs").or(total("cpu")).map(part);
    let size = |key| job.get(key).and_then(megabytes);
    let per_cpu = size("MinMemoryCPU")
        .zip(cpus)
        .map(|(each, cpus)| each.saturating_mul(cpus));
    let per_node =
        Some(gpus_in(&gres_items(job, "TresPerNode").join(","))).filter(|count| *count > 0);
    let none = job.get("MinCPUsNode").map(|_| 0);
    [
        cpus,
        total("mem").map(part).or(size("MinMemoryNode")).or(per_cpu),
        total("gres/gpu").map(part).or(per_node).or(none),
    ]
}

fn reported(node: &Record, shape: &NodeShape) -> Amounts {
    let state = node.text("State").to_ascii_lowercase();
    let in_part = ["mix", "drng", "draining"].map(|name| (name, shape.cpus / 2));
    let by_state = (in_part.into_iter().chain([("alloc", shape.cpus)]))
        .find(|(name, _)| state.starts_with(name));
    let gpus = node
        .resource("AllocTRES", "gres/gpu")
        .or(node.get("GresUsed").map(gpus_in));
    [
        node.number("CPUAlloc")
            .or(by_state.map(|(_, cpus)| cpus.into())),
        node.number("AllocMem"),
        gpus,
    ]
}

/// Deals what the node reports busy to the shares whose size is not known, and returns the rest.
fn divide(busy: Amounts, shares: &mut [Share], shape: &NodeShape, counts_memory: bool) -> Amounts {
    let gpus = shape
        .gres
        .iter()
        .filter(|gres| gres.name == "gpu")
        .map(|gres| gres.count)
        .sum();
    let capacity = [
        shape.cpus.into(),
        if counts_memory {
            shape.memory - shape.system_memory
        } else {
            0
        },
        gpus,
    ];
    core::array::from_fn(|kind| {
        let mut room = capacity[kind];
        for amount in shares
            .iter_mut()
            .filter_map(|share| share.amounts[kind].as_mut())
        {
            *amount = room.min(*amount);
            room -= *amount;
        }
        let mut left = busy[kind].map(|busy| busy.saturating_sub(capacity[kind] - room).min(room));
        let mut open = shares
            .iter()
            .filter(|share| share.amounts[kind].is_none())
            .count() as u64;
        // Cores are given whole.
        let step = if kind == 0 {
            shape.cpus_per_core().into()
        } else {
            1
        };
        for share in shares
            .iter_mut()
            .filter(|share| share.amounts[kind].is_none())
        {
            share.amounts[kind] = left.map(|left| ((left / step).div_ceil(open) * step).min(left));
            left = left
                .zip(share.amounts[kind])
                .map(|(left, taken)| left - taken);
            open -= 1;
        }
        left
    })
}
