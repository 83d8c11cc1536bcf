//! A shortcut: a job fares as its twin did earlier in the pass, unless something has started or
//! got a plan since. Deep in a long queue, where plans no longer fit the window, that is most jobs.

use alloc::rc::Rc;
use alloc::vec::Vec;

use super::Backfill;
use super::candidate::{BackfillCandidate, PlanLengths, Visit};
use crate::controller::Controller;
use crate::controller::sched::selection::TriedJob;
use crate::controller::sched::turn::{PassProgress, TurnOutcome};
use crate::model::config::{OverSubscribe, Partition};
use crate::model::ids::{PartitionId, UserId};
use crate::model::job::Job;
use crate::model::request::JobRequest;
use crate::model::time::{Duration, Instant, TimeLimit};
use crate::model::trace::Trace;
use crate::select::{Features, NodeRange};

/// Beyond so many, looking through them would cost more than it saves.
const MOST_KNOWN: usize = 256;

#[derive(Clone, Debug)]
pub struct Twins {
    /// A search neither reorders shared cores nor leaves its nodes for a limit to count, and no
    /// reservation tells users apart.
    is_usable: bool,
    known: Vec<(Rc<JobRequest>, Likeness, Findings)>,
}

/// With the request, all that the search for room sees of a vetted job.
#[derive(Clone, Debug, PartialEq)]
struct Likeness {
    partition: PartitionId,
    /// Where some job keeps other users off its nodes.
    user: Option<UserId>,
    limit: Option<TimeLimit>,
    own_limit: Option<TimeLimit>,
    features: Features,
    length: Duration,
    nodes: NodeRange,
    first_try: Instant,
}

#[derive(Clone, Debug)]
struct Findings {
    outcome: TurnOutcome,
    start: Option<Instant>,
    cpus: Option<u32>,
    tested: bool,
}

impl Twins {
    pub fn new(controller: &Controller) -> Self {
        let shares = |partition: &Partition| {
            !matches!(
                partition.oversubscribe,
                OverSubscribe::No | OverSubscribe::Exclusive
            )
        };
        let config = &controller.config;
        Self {
            is_usable: !config.accounting.enforce_limits
                && !config.partitions.iter().any(shares)
                && controller.reservations.iter().next().is_none(),
            known: Vec::new(),
        }
    }

    fn forget(&mut self) {
        self.known.clear();
    }
}

impl Backfill {
    /// As `place`.
    pub(super) fn place_like_twin(
        &mut self,
        controller: &mut Controller,
        trial: &mut BackfillCandidate,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> TurnOutcome {
        let Some(likeness) = self.likeness(controller, trial).filter(|_| !trace.is_on()) else {
            let outcome = self.place(controller, trial, progress, trace);
            self.twins.forget();
            return outcome;
        };
        let job = &mut controller.jobs[trial.job()];
        let mut known = self.twins.known.iter();
        if let Some((.., found)) = known
            .find(|(request, known, _)| Rc::ptr_eq(request, &job.request) && *known == likeness)
        {
            (job.times.start, job.estimate.cpus) =
                (found.start, found.cpus.unwrap_or(job.estimate.cpus));
            self.tested += u32::from(found.tested);
            return found.outcome.clone();
        }
        let outcome = self.place(controller, trial, progress, trace);
        let job = &controller.jobs[trial.job()];
        if trial.went_ahead || job.priority.value == 0 {
            self.twins.forget();
        } else if self.twins.known.len() < MOST_KNOWN {
            let findings = Findings {
                outcome: outcome.clone(),
                start: job.times.start,
                cpus: trial.found_room.then_some(job.estimate.cpus),
                tested: trial.tested,
            };
            self.twins
                .known
                .push((job.request.clone(), likeness, findings));
        }
        outcome
    }

    /// Every field is named, so that a new one has to be weighed.
    fn likeness(&self, controller: &Controller, trial: &BackfillCandidate) -> Option<Likeness> {
        let BackfillCandidate {
            visit,
            tried:
                TriedJob {
                    id,
                    time_limit,
                    features,
                },
            nodes,
            lengths: PlanLengths { least, most: _ },
            // A vetted job tries no reservation.
            counts: _,
            // The search sets these.
            found_room: _,
            went_ahead: _,
        } = *trial;
        let Visit {
            now_only,
            other_start,
            own_limit,
            not_before,
            first_try,
            // It shows in the job and in `tried`.
            entry: _,
            // It shows in `least`, and else matters only to a job that goes ahead.
            never_reserves: _,
            // A vetted job is not the rest of an array.
            tasks_planned: _,
            array_start: _,
        } = visit;
        let job = &controller.jobs[id];
        let Job {
            user,
            partition,
            licences,
            // Twins share it.
            request: _,
            // A vetted job is at most one task, has none of the others, and has preempted nobody.
            array: _,
            het: _,
            reservation: _,
            reservation_magnetic: _,
            preemption: _,
            // The search reads these only through `trial`, if at all.
            id: _,
            rank: _,
            spec: _,
            qos: _,
            phase: _,
            completing: _,
            reason: _,
            priority: _,
            times: _,
            estimate: _,
            history: _,
            imported: _,
        } = job;
        let is_plain = self.twins.is_usable
            && controller.jobs.is_vetted(job)
            && !controller.preemption().outranks_any(job)
            && licences.asked.is_empty()
            && now_only.is_none()
            && other_start.is_none();
        is_plain.then(|| Likeness {
            partition: *partition,
            user: self.owners.matter_to(controller, job).then_some(*user),
            limit: time_limit,
            own_limit,
            features,
            length: least,
            nodes,
            first_try: first_try.max(not_before),
        })
    }
}
