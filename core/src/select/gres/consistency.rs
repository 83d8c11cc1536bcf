//! "Counts that must agree" in `docs/rules/submission.md`: how the counts of one GRES fit into each
//! other and into the job's. Acts on `--gpus`, `--gpus-per-node`, `--gpus-per-socket`,
//! `--gpus-per-task`, `--cpus-per-gpu`, `--ntasks-per-gpu`, `--nodes` and `--ntasks`.

use alloc::rc::Rc;

use crate::model::gres::GresRequest;
use crate::model::obstacle::gres::Quantity::{
    self, CpusPerGpu, CpusPerTask, Nodes, PerJob, PerNode, PerSocket, PerTask, SocketsPerNode,
    Tasks, TasksPerGpu, TasksPerNode, TasksPerSocket,
};
use crate::model::obstacle::gres::{Conflict, GresRefusal, Relation};

/// The job's own numbers, as stated or as implied so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JobCounts {
    pub tasks: Option<u32>,
    pub min_nodes: Option<u32>,
    pub max_nodes: Option<u32>,
    pub tasks_per_node: Option<u32>,
    pub tasks_per_socket: Option<u32>,
    pub sockets_per_node: Option<u32>,
    pub cpus_per_task: Option<u32>,
    /// On all nodes together.
    pub min_cpus: u32,
}

/// Who checks the counts. The controller sees what `sbatch` has implied as if it were stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GresReader {
    Client,
    Controller,
}

/// The chapter's column "Relation".
#[derive(Clone, Copy)]
enum Demand {
    AtMost(Quantity, Quantity),
    Divides(Quantity, Quantity),
    Needs(Quantity, Quantity),
    CpusStatedOnce,
}

/// The chapter's column "Implies": the first number follows from the other two.
#[derive(Clone, Copy)]
enum Implication {
    Quotient(Quantity, [Quantity; 2]),
    Product(Quantity, [Quantity; 2]),
}

/// The order decides which fault is told, and a row sees what those above it imply.
const ROWS: &[(Option<Demand>, Option<Implication>)] = {
    use Demand::{AtMost, CpusStatedOnce, Divides, Needs};
    use Implication::{Product, Quotient};
    const fn quotient(
        part: Quantity,
        whole: Quantity,
        implied: Quantity,
    ) -> (Option<Demand>, Option<Implication>) {
        let implication = Quotient(implied, [whole, part]);
        (Some(Divides(part, whole)), Some(implication))
    }
    &[
        (Some(AtMost(PerNode, PerJob)), None),
        (Some(AtMost(PerTask, PerJob)), None),
        (Some(AtMost(PerSocket, PerJob)), None),
        (Some(AtMost(PerTask, PerNode)), None),
        (Some(AtMost(PerSocket, PerNode)), None),
        (Some(Needs(PerSocket, SocketsPerNode)), None),
        (Some(CpusStatedOnce), None),
        quotient(PerNode, PerJob, Nodes),
        quotient(PerSocket, PerNode, SocketsPerNode),
        (Some(Divides(TasksPerGpu, Tasks)), None),
        quotient(PerTask, PerJob, Tasks),
        (Some(Needs(PerTask, Tasks)), None),
        (None, Some(Product(PerJob, [PerTask, Tasks]))),
        quotient(PerTask, PerNode, TasksPerNode),
        quotient(PerTask, PerSocket, TasksPerSocket),
        (None, Some(Product(CpusPerTask, [PerTask, CpusPerGpu]))),
        (Some(AtMost(Nodes, PerJob)), None),
    ]
};

/// Gives the request and the job the numbers that their counts imply. A refusal changes neither.
pub(super) fn reconcile(
    request: &mut GresRequest,
    counts: &mut JobCounts,
    reader: GresReader,
) -> Result<(), GresRefusal> {
    let mut numbers = Numbers {
        request,
        per_job: request.per_job,
        job: *counts,
        reader,
    };
    for (demand, implication) in ROWS {
        if let Some(fault) = demand.and_then(|demand| numbers.fault(demand)) {
            return Err(fault);
        }
        if let Some((quantity, value)) = implication.and_then(|one| numbers.implied(one)) {
            numbers = numbers.with(quantity, value)?;
        }
    }
    let Numbers { per_job, job, .. } = numbers;
    *counts = job;
    if per_job > 0 {
        (request.per_job, request.total) = (per_job, per_job);
        counts.max_nodes = job.max_nodes.map(|most| most.min(narrow(per_job)));
    }
    Ok(())
}

pub(super) fn narrow(count: u64) -> u32 {
    u32::try_from(count).unwrap_or(u32::MAX)
}

/// What is known at one row.
#[derive(Clone, Copy)]
struct Numbers<'a> {
    request: &'a GresRequest,
    /// The only count of the request's that a row implies.
    per_job: u64,
    job: JobCounts,
    reader: GresReader,
}

impl Numbers<'_> {
    /// Zero counts as not given. `Nodes` are the job's fewest.
    fn get(&self, quantity: Quantity) -> Option<u64> {
        let Self { request, job, .. } = self;
        let of_job = |count: Option<u32>| u64::from(count.unwrap_or(0));
        let value = match quantity {
            PerJob => self.per_job,
            PerNode => request.per_node,
            PerSocket => request.per_socket,
            PerTask => request.per_task,
            TasksPerGpu => request.tasks_each.into(),
            CpusPerGpu => request.cpus_each.into(),
            Quantity::MemoryPerGpu => request.memory_each,
            Nodes => of_job(job.min_nodes),
            SocketsPerNode => of_job(job.sockets_per_node),
            Tasks => of_job(job.tasks),
            TasksPerNode => of_job(job.tasks_per_node),
            TasksPerSocket => of_job(job.tasks_per_socket),
            CpusPerTask => of_job(job.cpus_per_task),
        };
        (value > 0).then_some(value)
    }

    fn fault(&self, demand: Demand) -> Option<GresRefusal> {
        let compare = |left, relation, right, holds: fn(u64, u64) -> bool| {
            let (one, other) = (self.get(left)?, self.get(right)?);
            (!holds(one, other)).then(|| self.conflict((left, one), relation, (right, other)))
        };
        let has = |quantity| self.get(quantity).is_some();
        match demand {
            Demand::AtMost(part, whole) => compare(part, Relation::AtMost, whole, |a, b| a <= b),
            Demand::Divides(part, whole) => {
                compare(part, Relation::Divides, whole, |a, b| b.is_multiple_of(a))
            }
            Demand::Needs(given, needed) => {
                (has(given) && !has(needed)).then(|| GresRefusal::Needs(self.name(), given, needed))
            }
            Demand::CpusStatedOnce => {
                (self.reader == GresReader::Client && has(CpusPerGpu) && has(CpusPerTask))
                    .then_some(GresRefusal::CpusTwice)
            }
        }
    }

    fn implied(&self, implication: Implication) -> Option<(Quantity, u64)> {
        Some(match implication {
            Implication::Quotient(implied, [whole, part]) => {
                (implied, self.get(whole)? / self.get(part)?)
            }
            Implication::Product(implied, [one, other]) => {
                (implied, self.get(one)?.saturating_mul(self.get(other)?))
            }
        })
    }

    /// The number of the job's that rules an implied one out.
    fn contradicting(&self, quantity: Quantity, implied: u64) -> Option<u64> {
        let own = self.get(quantity);
        match quantity {
            PerJob => None,
            Tasks if self.reader == GresReader::Controller => None,
            Nodes => {
                let most = self.job.max_nodes.map(u64::from);
                (own.filter(|fewest| implied < *fewest))
                    .or(most.filter(|most| (1..implied).contains(most)))
            }
            _ => own.filter(|own| *own != implied),
        }
    }

    fn with(mut self, quantity: Quantity, implied: u64) -> Result<Self, GresRefusal> {
        if let Some(own) = self.contradicting(quantity, implied) {
            return Err(self.conflict((quantity, implied), Relation::Equals, (quantity, own)));
        }
        let own_or_implied = Some(narrow(self.get(quantity).unwrap_or(implied)));
        let job = &mut self.job;
        match quantity {
            PerJob => self.per_job = implied,
            Nodes => [job.min_nodes, job.max_nodes] = [Some(narrow(implied)); 2],
            SocketsPerNode => job.sockets_per_node = own_or_implied,
            Tasks => job.tasks = own_or_implied,
            TasksPerNode => job.tasks_per_node = own_or_implied,
            TasksPerSocket => job.tasks_per_socket = own_or_implied,
            CpusPerTask => job.cpus_per_task = own_or_implied,
            // No row implies these.
            PerNode | PerSocket | PerTask | TasksPerGpu | CpusPerGpu | Quantity::MemoryPerGpu => {}
        }
        Ok(self)
    }

    fn name(&self) -> Rc<str> {
        self.request.kind.name.clone()
    }

    fn conflict(
        &self,
        left: (Quantity, u64),
        relation: Relation,
        right: (Quantity, u64),
    ) -> GresRefusal {
        GresRefusal::Conflict(Conflict {
            name: self.name(),
            left,
            relation,
            right,
        })
    }
}
