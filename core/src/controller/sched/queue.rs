//! The queue of a pass: every way in which each eligible job could run.

use alloc::vec::Vec;

use super::entries::{Entries, QueueEntry};
use super::selection::TriedJob;
use super::{PassKind, order};
use crate::controller::Controller;
use crate::model::ids::{JobId, ReservationId};
use crate::model::job::Job;
use crate::model::reason::Reason;
use crate::model::trace::{Stage, Trace};
use crate::select::Features;

impl QueueEntry {
    /// The job's ways are counted through its QOS, partition by partition.
    #[inline]
    fn of(job: &Job, way: usize) -> Self {
        let qos_count = job.spec.qos_choices.len().max(1);
        Self {
            job: job.id,
            partition: job.spec.partitions[way / qos_count],
            qos: job
                .spec
                .qos_choices
                .get(way % qos_count)
                .copied()
                .or(job.qos),
            reservation: None,
            priority: *job
                .priority
                .by_partition
                .get(way)
                .unwrap_or(&job.priority.value),
            preferred: false,
        }
    }

    /// With its own time limit.
    pub(super) fn tried(&self, controller: &Controller) -> TriedJob {
        TriedJob {
            features: if self.preferred {
                Features::Preferred
            } else {
                Features::Required
            },
            ..TriedJob::as_it_is(&controller.jobs[self.job])
        }
    }

    /// Puts the job into this entry's reservation, if it has one.
    pub(super) fn enter_reservation(&self, controller: &mut Controller) {
        if self.reservation.is_some() {
            let job = &mut controller.jobs[self.job];
            job.reservation = self.reservation;
            job.reservation_magnetic = job.spec.reservation_choices.is_empty();
        }
    }

    /// Puts the job into this entry's partition and QOS, with this priority.
    pub(super) fn enter(&self, controller: &mut Controller, priority: u32) {
        let job = &controller.jobs[self.job];
        if (job.partition, job.qos, job.priority.value) != (self.partition, self.qos, priority) {
            let job = &mut controller.jobs[self.job];
            (job.partition, job.qos, job.priority.value) = (self.partition, self.qos, priority);
        }
    }
}

/// Only the unvetted jobs are checked, and only they and those that have changed take new places.
pub(super) fn build(controller: &mut Controller, kind: PassKind) -> Entries {
    controller.prepare_queue();
    controller.forget_chosen_reservations();
    let mut kept = core::mem::take(&mut controller.passes.queue);
    kept.make_room(controller.jobs.unvetted_count());
    if kind == PassKind::Backfill {
        for (id, _) in controller.expected_starts().to_vec() {
            if controller.stays_vetted(&controller.jobs[id]) {
                forget_last_pass(controller, kind, id);
            }
        }
    }
    let seen = core::mem::replace(&mut kept.seen, controller.jobs.revision());
    for id in controller.jobs.changed_since(seen) {
        match controller.jobs.get(id) {
            Some(job) if controller.stays_vetted(job) => {
                kept.set(controller, id, &[QueueEntry::of(job, 0)]);
            }
            Some(job) if job.is_pending() => controller.jobs.unvet(id),
            _ => kept.set(controller, id, &[]),
        }
    }
    let (mut done, mut entries) = (None, Vec::new());
    while let Some(job) = controller.jobs.next_unvetted(done) {
        let id = job.id;
        done = Some(job.rank);
        entries.clear();
        enqueue(controller, kind, id, &mut entries, &mut Trace::off());
        kept.set(controller, id, &entries);
    }
    let entries = kept.entries(controller, kind);
    controller.passes.queue = kept;
    entries
}

pub(super) fn of_job(
    controller: &mut Controller,
    kind: PassKind,
    job: JobId,
    trace: &mut Trace,
) -> Entries {
    let mut queue = Vec::new();
    trace.enter(Stage::Eligible);
    enqueue(controller, kind, job, &mut queue, trace);
    order::sort(controller, kind, &mut queue);
    Entries::new(controller, &queue)
}

fn enqueue(
    controller: &mut Controller,
    kind: PassKind,
    id: JobId,
    queue: &mut Vec<QueueEntry>,
    trace: &mut Trace,
) {
    let job = &controller.jobs[id];
    if !job.is_pending() {
        return;
    }
    if controller.stays_vetted(job) {
        queue.push(QueueEntry::of(job, 0));
        return forget_last_pass(controller, kind, id);
    }
    if job.reason == Reason::InvalidAccount
        && super::admission::doubts_every_account(&controller.config)
    {
        controller.jobs[id].reason.set(Reason::None);
    }
    forget_last_pass(controller, kind, id);
    let before = controller.jobs.revision();
    if !controller.is_eligible(id, trace) {
        if controller.jobs.revision() == before && !trace.is_on() {
            controller.park(id);
        }
        return;
    }
    let job = &controller.jobs[id];
    for way in 0..job.spec.partitions.len() * job.spec.qos_choices.len().max(1) {
        let job = &controller.jobs[id];
        let entry = QueueEntry::of(job, way);
        entry.enter(controller, job.priority.value);
        if fits_partition(controller, kind, id, trace) {
            add_variants(controller, entry, queue);
            controller.vet(id);
        }
    }
}

fn forget_last_pass(controller: &mut Controller, kind: PassKind, id: JobId) {
    let job = &controller.jobs[id];
    let stale_start = kind == PassKind::Backfill && job.times.start.is_some();
    let stale_reservation = !job.spec.reservation_choices.is_empty();
    if job.is_preempting() || stale_start || stale_reservation {
        let job = &mut controller.jobs[id];
        job.while_pending(|pending| pending.preempting = false);
        job.times.start.take_if(|_| stale_start);
        job.reservation.take_if(|_| stale_reservation);
    }
}

/// The last partition to object gives the job its reason, and one that doesn't clears it.
fn fits_partition(
    controller: &mut Controller,
    kind: PassKind,
    id: JobId,
    trace: &mut Trace,
) -> bool {
    let objection = controller.partition_limits(id, kind == PassKind::Backfill, trace);
    let fits = objection.is_none();
    let present = &*controller.jobs[id].reason;
    let reason = objection.or(present.is_of_partition().then_some(Reason::None));
    if let Some(reason) = reason.filter(|reason| reason != present) {
        controller.jobs[id].reason.set(reason);
    }
    fits
}

fn add_variants(controller: &Controller, entry: QueueEntry, queue: &mut Vec<QueueEntry>) {
    let job = &controller.jobs[entry.job];
    let mut partition = entry.partition;
    let mut add = |reservation: Option<ReservationId>| {
        let own = reservation.and_then(|id| controller.partition_of_choice(job, id));
        partition = own.unwrap_or(partition);
        let entry = QueueEntry {
            reservation,
            partition,
            ..entry
        };
        if job.request.prefer.is_some() {
            queue.push(QueueEntry {
                preferred: true,
                ..entry
            });
        }
        queue.push(entry);
    };
    if job.spec.reservation_choices.is_empty() {
        add(None);
    }
    let offered = job.spec.reservation_choices.iter().copied();
    offered
        .chain(magnets(controller, job))
        .map(Some)
        .for_each(add);
}

fn magnets(controller: &Controller, job: &Job) -> Vec<ReservationId> {
    let is_free =
        job.reservation.is_none() && job.spec.reservation_choices.is_empty() && job.het.is_none();
    if !is_free || controller.reservations.iter().next().is_none() {
        return Vec::new();
    }
    controller.reservations.magnets(controller.site(), job)
}
