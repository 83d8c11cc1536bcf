//! Where Slurm expects a job's tasks to run, which is where their GRES should lie.
//!
//! The rules are under "Per task" in `docs/rules/devices.md`. The options are `--ntasks-per-core`,
//! `--ntasks-per-socket`, `--ntasks-per-node`, `--threads-per-core` and `--overcommit`.

use alloc::vec::Vec;

use super::job::JobGres;
use super::offer::count_by_socket;
use super::seat::Seat;

pub(super) struct TaskEstimate {
    /// The tasks that the node runs.
    pub tasks: u64,
    /// The tasks that each socket could run, which may come to more.
    pub by_socket: Vec<u64>,
}

impl TaskEstimate {
    /// One for each seat. Fails with the tasks that they run, if those are too few.
    pub fn for_all(job: &JobGres, seats: &[Seat]) -> Result<Vec<Self>, u64> {
        let mut nodes: Vec<Self> = seats.iter().map(|seat| Self::new(job, seat)).collect();
        let running: u64 = nodes.iter().map(|node| node.tasks).sum();
        match u64::from(job.job.tasks.unwrap_or(0)).saturating_sub(running) {
            0 => {}
            rest if job.job.overcommit => spread(&mut nodes, rest),
            _ => return Err(running),
        }
        Ok(nodes)
    }

    fn new(job: &JobGres, seat: &Seat) -> Self {
        let (request, shape) = (job.job, &job.config.node(seat.node).shape);
        let tasks = seat.tasks.max(1);
        let width = (seat.cpus / tasks).max(1);
        let threads = job.threads(shape.cpus_per_core());
        let per_core = (request.tasks_per_core).or((threads >= width).then_some(threads / width));
        let cores_each = (width / shape.cpus_per_core().max(1)).max(1);
        let most = request.tasks_per_socket.map_or(u64::MAX, u64::from);
        let mut by_socket = count_by_socket(shape, seat.cores);
        for count in &mut by_socket {
            *count = most.min(match per_core {
                Some(each) => *count * u64::from(each),
                None => count.div_ceil(cores_each.into()),
            });
        }
        let room = by_socket.iter().copied().fold(0, u64::saturating_add);
        Self {
            tasks: room.min(request.tasks_per_node.unwrap_or(tasks).into()),
            by_socket,
        }
    }

    /// The sockets that could run a task.
    pub fn sockets(&self) -> impl Iterator<Item = usize> {
        (0..self.by_socket.len()).filter(|socket| self.by_socket[*socket] > 0)
    }
}

/// Spreads overcommitted tasks evenly over each node's sockets, as the first node uses them.
fn spread(nodes: &mut [TaskEstimate], rest: u64) {
    let sockets: Vec<usize> = nodes
        .iter()
        .take(1)
        .flat_map(TaskEstimate::sockets)
        .collect();
    let places = (nodes.len() * sockets.len()) as u64;
    let mut place = 0;
    for node in nodes {
        for socket in &sockets {
            let more = rest / places + u64::from(place < rest % places);
            node.tasks += more;
            if let Some(tasks) = node.by_socket.get_mut(*socket) {
                *tasks = tasks.saturating_add(more);
            }
            place += 1;
        }
    }
}
