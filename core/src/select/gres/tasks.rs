//! Estimates on which sockets a job's tasks will run, so that their GRES can lie near them.

use alloc::vec::Vec;

use super::assign::Seat;
use super::job::JobGres;
use super::offer::count_by_socket;

pub(super) struct TaskLayout {
    /// What each socket's cores could run, which may be more than the node will.
    pub by_socket: Vec<u64>,
    pub all: u64,
}

/// One layout for each seat. `None` if the cores can't run all of the job's tasks.
pub(super) fn lay_out(job: &JobGres, seats: &[Seat]) -> Option<Vec<TaskLayout>> {
    let mut layouts: Vec<TaskLayout> = seats.iter().map(|seat| on_node(job, seat)).collect();
    let placed: u64 = layouts.iter().map(|layout| layout.all).sum();
    let left = u64::from(job.job.tasks.unwrap_or(0)).saturating_sub(placed);
    if left == 0 {
        return Some(layouts);
    }
    // Overcommitted tasks go round the nodes, on the sockets that the job uses on its first node.
    let first = layouts.first().filter(|_| job.job.overcommit)?;
    let sockets: Vec<usize> = super::devices::in_use(&first.by_socket).collect();
    let places = (layouts.len() * sockets.len()) as u64;
    let (each, mut extra) = (left.checked_div(places)?, left % places);
    for layout in &mut layouts {
        for &socket in &sockets {
            let more = each + extra.min(1);
            extra = extra.saturating_sub(1);
            layout.all += more;
            if let Some(tasks) = layout.by_socket.get_mut(socket) {
                *tasks += more;
            }
        }
    }
    Some(layouts)
}

fn on_node(job: &JobGres, seat: &Seat) -> TaskLayout {
    let shape = &job.config.node(seat.node).shape;
    let tasks = seat.tasks.max(1);
    let per_task = (seat.cpus / tasks).max(1);
    let (per_core, cores_per_task) = match job.tasks_per_core() {
        Some(stated) => (stated, 1),
        None => match job.threads(shape.cpus_per_core()) / per_task {
            0 => (1, (per_task / shape.cpus_per_core()).max(1)),
            per_core => (per_core, 1),
        },
    };
    let most = job.job.tasks_per_socket.map_or(u64::MAX, u64::from);
    let by_socket: Vec<u64> = (count_by_socket(shape, seat.cores).into_iter())
        .map(|cores| (cores.div_ceil(cores_per_task.into()) * u64::from(per_core)).min(most))
        .collect();
    let limit = job.job.tasks_per_node.unwrap_or(tasks);
    TaskLayout {
        all: by_socket.iter().sum::<u64>().min(limit.into()),
        by_socket,
    }
}
