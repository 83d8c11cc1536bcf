//! A job's turn at the head of the queue that starts nothing, so that one clone serves a whole queue.

use super::selection::TriedJob;
use super::{Pass, PassKind, Rules, TurnOutcome, attempt};
use crate::controller::Controller;
use crate::model::allocation::Allocation;
use crate::model::ids::{JobId, PartitionId};
use crate::model::reason::Reason;
use crate::model::trace::{Notes, Trace};
use crate::select::Occupancy;

pub struct Rehearsal {
    /// `None` if the job is kept out of the queue.
    pub outcome: Option<TurnOutcome>,
    /// The reason that it would be left with.
    pub reason: Reason,
    /// Those of its last turn, or of what kept it out of the queue.
    pub notes: Notes,
}

impl Rehearsal {
    /// As if the job waited in no other partition, and had no other parts. Only a job that Slurm
    /// ends at its turn, as for its deadline, is left changed.
    pub fn new(
        controller: &mut Controller,
        id: JobId,
        partition: PartitionId,
        trace: fn() -> Trace,
    ) -> Self {
        let before = controller.jobs[id].clone();
        let job = &mut controller.jobs[id];
        (job.spec.partitions, job.het) = ([partition].into(), None);
        job.priority.by_partition.clear();
        let (mut last, mut outcome) = (trace(), None);
        let mut pass = Pass::probe(controller, PassKind::Main, id, &mut last);
        pass.trust_accounts();
        if let Some(Rules::Main(main)) = &mut pass.rules {
            main.is_rehearsal = true;
        }
        while !matches!(outcome, Some(TurnOutcome::Started(_))) {
            let mut own = trace();
            let Some(turn) = pass.next_turn(controller, &mut own) else {
                break;
            };
            if turn.outcome.is_behind_itself() {
                break;
            }
            turn.outcome.note(&mut own);
            (last, outcome) = (own, Some(turn.outcome));
        }
        let reason = controller.jobs[id].reason.code();
        if controller.jobs[id].is_pending() {
            controller.jobs[id] = before;
        }
        Self {
            outcome,
            reason,
            notes: last.into_nested(),
        }
    }

    pub fn fits(&self) -> bool {
        matches!(self.outcome, Some(TurnOutcome::Started(_)))
    }
}

/// What a waiting job would get in its present partition if nothing else ran or was reserved.
pub fn allocation_alone(controller: &Controller, id: JobId) -> Option<Allocation> {
    let mut idle = controller.clone();
    (idle.occupancy, idle.passes) = (Occupancy::new(&idle.config), Default::default());
    (idle.accounting.ledger, idle.reservations) = Default::default();
    let job = &mut idle.jobs[id];
    (job.reservation, job.licences) = Default::default();
    job.priority.value = job.priority.value.max(1);
    let tried = TriedJob::as_it_is(job);
    let open = idle.config.all_nodes();
    let offer = attempt::OfferedNodes {
        open: &open,
        kept: &[],
        within: None,
    };
    attempt::rehearse(&mut idle, tried, offer, &mut Trace::off()).ok()
}
