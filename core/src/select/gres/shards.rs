//! Which of a node's GPUs give a request its shares.
//!
//! The rules are under "Shards and MPS" in `docs/rules/devices.md`. The settings are
//! `LL_SHARED_GRES`, `MULTIPLE_SHARING_GRES_PJ` and `--gres-flags=one-task-per-sharing`.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::job::JobGres;
use super::source::{CountPer, DevicePlace, Source};
use super::task_estimate::TaskEstimate;
use crate::model::arrange::Arrange;
use crate::model::gres::DeviceGroup;

/// Gives what it can of a count, and returns what that count comes to.
pub(super) fn give(job: &JobGres, source: &mut Source, count: CountPer) -> u64 {
    let (asked, one_device) = (source.asked(count), source.supply.one_device);
    let own = match count {
        CountPer::Node => source.own_sockets(),
        CountPer::Socket => return asked,
        CountPer::Task(estimate) if one_device => estimate.sockets().collect(),
        CountPer::Task(estimate) => {
            task_by_task(job, source, estimate);
            return asked;
        }
    };
    let gpus = in_order(job, source, &own);
    if let Some(gpu) = gpus.iter().find(|gpu| left(source, gpu) >= asked) {
        source.give(gpu.devices.start, asked);
    } else if !one_device {
        for gpu in gpus {
            source.give(
                gpu.devices.start,
                left(source, gpu).min(asked - source.given()),
            );
        }
    }
    asked
}

fn task_by_task(job: &JobGres, source: &mut Source, estimate: &TaskEstimate) {
    let each = source.supply.request.per_task;
    let mut unserved = estimate.tasks;
    for socket in estimate.sockets() {
        let mut waiting = estimate.by_socket[socket].min(unserved);
        for gpu in in_order(job, source, &[socket]) {
            let most = match job.job.one_task_per_sharing {
                true => u64::from(source.given_of(gpu.devices.start) == 0),
                false => u64::MAX,
            };
            let tasks = (left(source, gpu) / each).min(most).min(waiting);
            source.give(gpu.devices.start, tasks * each);
            waiting -= tasks;
            unserved -= tasks;
        }
    }
}

/// The GPUs that the job may use, best first.
fn in_order<'a>(job: &JobGres, source: &Source<'a>, own: &[usize]) -> Vec<&'a DeviceGroup> {
    let (supply, other) = (source.supply, source.other_sockets(own));
    let places = (own.iter().copied().map(DevicePlace::Socket))
        .chain([DevicePlace::Untied])
        .chain(other.iter().copied().map(DevicePlace::Socket));
    let distance = |gpu: &DeviceGroup| places.clone().position(|place| source.lies(gpu, place));
    let idleness = |gpu: &DeviceGroup| {
        let by_load = job.parameters.least_loaded_shared_gres;
        by_load.then(|| supply.untaken(gpu).saturating_mul(supply.stock.total) / gpu.count.max(1))
    };
    let mut gpus: Vec<_> = source
        .groups()
        .filter(|gpu| distance(gpu).is_some())
        .collect();
    gpus.arrange_by_key(|gpu| (distance(gpu), Reverse(idleness(gpu))));
    gpus
}

fn left(source: &Source, gpu: &DeviceGroup) -> u64 {
    let picked = source.given_of(gpu.devices.start);
    source.supply.unused(gpu).saturating_sub(picked)
}
