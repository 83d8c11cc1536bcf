//! How much of the cluster a run's jobs held.

use alloc::collections::{BTreeMap, BTreeSet};

use crate::controller::EventKind;
use crate::model::allocation::Allocation;
use crate::model::config::Config;
use crate::model::gres::GPU;
use crate::model::ids::JobId;
use crate::model::node_state::BaseState;
use crate::model::time::Instant;
use crate::playback::Player;

/// With submissions at so many moments, a scenario is a stream of work that was cut off somewhere.
const STREAM: usize = 20;

/// CPUs, megabytes and GPUs.
type Held = [f64; 3];

fn held(allocation: &Allocation) -> Held {
    let mut sum = Held::default();
    for (nodes, share) in allocation.shares.runs() {
        let gpus = share.gres.iter().filter(|gres| gres.kind.is_gpu());
        let each = [
            share.cpus.into(),
            share.memory,
            gpus.map(|gres| gres.count).sum(),
        ];
        for (sum, each) in sum.iter_mut().zip(each) {
            *sum += nodes.len() as f64 * each as f64;
        }
    }
    sum
}

fn capacity(config: &Config) -> Held {
    let mut sum = Held::default();
    let present = (config.nodes.iter()).filter(|node| node.initial_state.base != BaseState::Future);
    for node in present {
        let gpus = node.gres.iter().filter(|stock| &*stock.name == GPU);
        let memory = node.shape.memory - node.shape.system_memory;
        let each = [
            node.shape.cpus.into(),
            memory * u64::from(config.select.parameters.memory),
            gpus.map(|stock| stock.total).sum(),
        ];
        for (sum, each) in sum.iter_mut().zip(each) {
            *sum += each as f64;
        }
    }
    sum
}

/// Of the CPUs, memory and GPUs, in percent, or `None` where the cluster hands out none. A stream of
/// work counts until its last submission, since after that the cluster only drains.
pub fn percent_used(player: &Player) -> [Option<f64>; 3] {
    let (controller, began) = (player.controller(), player.scenario.start.now);
    let events = || controller.events.since(0);
    let submissions = events().filter(|event| matches!(event.kind, EventKind::Submitted));
    let moments: BTreeSet<Instant> = submissions.map(|event| event.time.max(began)).collect();
    let cut = moments.last().filter(|_| moments.len() >= STREAM).copied();
    let first = moments.first().copied().unwrap_or(began);
    let (mut used, mut last) = (Held::default(), first);
    let mut charge = |(since, held): (Instant, Held), until: Instant| {
        let until = cut.map_or(until, |cut| until.min(cut));
        for (used, held) in used.iter_mut().zip(held) {
            *used += (until - since.max(first)).0.max(0) as f64 * held;
        }
        last = last.max(until);
    };
    let mut holding = BTreeMap::<JobId, (Instant, Held)>::new();
    for event in events() {
        let allocation = match &event.kind {
            EventKind::Started { allocation, .. } => Some(allocation),
            EventKind::Resumed | EventKind::TakesTurns => controller
                .jobs
                .get(event.job)
                .and_then(|job| job.allocation()),
            EventKind::Suspended | EventKind::Requeued | EventKind::Ended(_) => None,
            _ => continue,
        };
        if let Some(before) = holding.remove(&event.job) {
            charge(before, event.time);
        }
        holding.extend(allocation.map(|allocation| (event.job, (event.time, held(allocation)))));
    }
    holding
        .into_values()
        .for_each(|before| charge(before, controller.now));
    let seconds = (cut.unwrap_or(last) - first).0.max(1) as f64;
    let capacity = capacity(&controller.config);
    [0, 1, 2]
        .map(|kind| (capacity[kind] > 0.0).then(|| 100.0 * used[kind] / (capacity[kind] * seconds)))
}
