//! Tells what a node's cores and CPUs lack, and by which numbers.

use super::cores::job_cores;
use super::offer::{CpuOffer, layout};
use crate::model::obstacle::placement::{Attempt, PlacementObstacle};
use crate::model::sets::CoreSet;
use crate::select::cons_tres::report::NodeReport;
use crate::select::gres::NodeOffer;
use crate::select::occupancy::Presence;

/// Hardware that is too small hides every other lack.
pub fn report(offer: &CpuOffer, devices: Option<&NodeOffer>, report: &mut NodeReport) {
    let mut too_small = offer.too_small_hardware().peekable();
    if too_small.peek().is_some() {
        return too_small.for_each(|obstacle| report.lacks(|_| obstacle));
    }
    report_partition(offer, report);
    report_sockets(offer, report);
    for socket in devices
        .iter()
        .flat_map(|devices| offer.bare_sockets(devices))
    {
        report.lacks(|jobs| PlacementObstacle::DeviceSocket { socket, jobs });
    }
    if lacks_cpus(offer) {
        report_cpus(offer, report);
    }
}

fn report_partition(offer: &CpuOffer, report: &mut NodeReport) {
    let request = offer.request;
    let asked = offer.least_room().max(request.cpus_on_a_node());
    if let Some((limit, room)) = request
        .partition
        .max_cpus_per_node
        .zip(offer.partition_room)
        && room < asked
    {
        let is_own = |other: Presence| {
            other.holds_cores() && other.running_job.partition == request.partition_id
        };
        let jobs = report.view.jobs_on(report.node, is_own);
        report.lacks(|_| PlacementObstacle::PartitionCpus {
            asked,
            used: offer.partition_cpus,
            limit,
            jobs,
        });
    }
}

/// Without layout options, a node that has no socket simply lacks CPUs.
fn report_sockets(offer: &CpuOffer, report: &mut NodeReport) {
    let (asked, cores) = layout(offer.request);
    if !offer.has_sockets() && (asked, cores) != (1, 1) {
        report.lacks(|jobs| PlacementObstacle::Sockets {
            asked,
            cores,
            free: offer.passing_sockets,
            total: offer.shape.sockets,
            jobs,
        });
    }
}

/// Also where the node is not refused for it, as a job of one node is later.
fn lacks_cpus(offer: &CpuOffer) -> bool {
    let (tasks, cores) = (&offer.tasks, offer.counted_cores());
    tasks.takeable(cores) < tasks.needed()
        || tasks.usable(cores).is_none()
        || (offer.has_sockets() && !offer.holds_tasks(offer.carried))
}

fn report_cpus(offer: &CpuOffer, report: &mut NodeReport) {
    let CpuOffer {
        request,
        shape,
        tasks,
        ..
    } = offer;
    let own = (report.blocked_cores.attempt != Attempt::Ever).then(CoreSet::default);
    let barred = request.gres.barred_cores(report.node);
    let mut all = job_cores(request, shape);
    all.difference_with(&barred);
    let idle = CpuOffer::new(request, shape, all, own.as_ref());
    let cores = [offer, &idle].map(CpuOffer::counted_cores);
    let (stated, needed) = (request.cpus_on_a_node(), tasks.needed());
    let [free, total] = match cores.map(|cores| tasks.takeable(cores)) {
        // There are enough CPUs, but whole tasks come to too few of them.
        [free, _] if free >= needed => cores.map(|cores| tasks.places_and_cpus(cores).1),
        takeable => takeable,
    };
    // The job's own number is the clearer one, unless it seems to fit where it doesn't.
    let misleads = |cpus| (stated..needed).contains(&cpus);
    let asked = if misleads(free) || misleads(total) {
        needed
    } else {
        stated
    };
    let mut idle_restricted = barred.clone();
    idle_restricted.difference_with(&report.blocked_cores.cores(report.view, report.node));
    let restricted = barred.count_ones(..) as u32;
    let would_suffice = free + tasks.takeable(&idle_restricted) >= asked
        || (total < asked && total + tasks.takeable(&barred) >= asked);
    report.lacks(|jobs| match restricted > 0 && would_suffice {
        true => PlacementObstacle::RestrictedCores {
            asked,
            free,
            total,
            restricted,
            jobs,
        },
        false => PlacementObstacle::Cpus {
            asked,
            free,
            total,
            jobs,
        },
    });
}
