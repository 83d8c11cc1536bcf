//! A shortcut: a job fares as its twin did earlier in the pass, unless something has started or
//! got a plan since. Deep in a long queue, where plans no longer fit the window, that is most jobs.

use alloc::rc::Rc;
use alloc::vec::Vec;

use super::Backfill;
use super::candidate::{BackfillCandidate, Visit, show_start};
use super::search::Searched;
use super::time_min::PlanLengths;
use crate::controller::Controller;
use crate::controller::sched::selection::TriedJob;
use crate::controller::sched::turn::PassProgress;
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
    short_limit: Option<TimeLimit>,
    own_limit: Option<TimeLimit>,
    features: Features,
    length: Duration,
    nodes: NodeRange,
    first_try: Instant,
}

#[derive(Clone, Debug)]
struct Findings {
    searched: Searched,
    /// What the job was left with.
    start: Option<Instant>,
    cpus: u32,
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
        candidate: &BackfillCandidate,
        progress: &mut PassProgress,
        trace: &mut Trace,
    ) -> Searched {
        let Some(likeness) = self
            .likeness(controller, candidate)
            .filter(|_| !trace.is_on())
        else {
            self.twins.forget();
            return self.place(controller, candidate, progress, trace);
        };
        let id = candidate.id();
        let job = &controller.jobs[id];
        let mut known = self.twins.known.iter();
        if let Some((.., found)) = known
            .find(|(request, known, _)| Rc::ptr_eq(request, &job.request) && *known == likeness)
        {
            let marks = found.searched.marks;
            if marks.found_room {
                (controller.jobs).revise_estimate(id, |estimate| estimate.cpus = found.cpus);
            }
            show_start(controller, id, found.start);
            self.tested += u32::from(marks.tested);
            return found.searched.clone();
        }
        let searched = self.place(controller, candidate, progress, trace);
        let job = &controller.jobs[id];
        if searched.marks.went_ahead || job.priority.value == 0 {
            self.twins.forget();
        } else if self.twins.known.len() < MOST_KNOWN {
            let findings = Findings {
                searched: searched.clone(),
                start: job.times.start,
                cpus: job.estimate.cpus,
            };
            self.twins
                .known
                .push((job.request.clone(), likeness, findings));
        }
        searched
    }

    /// Every field is named, so that a new one has to be weighed.
    fn likeness(&self, controller: &Controller, candidate: &BackfillCandidate) -> Option<Likeness> {
        let BackfillCandidate {
            visit,
            job:
                TriedJob {
                    id,
                    time_limit: own_limit,
                    features,
                },
            nodes,
            lengths:
                lengths @ PlanLengths {
                    on_map,
                    // It shows in the short limit.
                    shortened: _,
                    // These matter only to a job that starts.
                    longest: _,
                    is_fitted: _,
                },
            // A vetted job tries no reservation.
            counts: _,
        } = *candidate;
        let Visit {
            bar,
            earlier_start,
            first_try,
            // These show in the job and in `candidate.job`.
            entry: _,
            own_limit: _,
            // It shows in `lengths`, and else matters only to a job that goes ahead.
            no_reserve: _,
            // A vetted job is not the rest of an array.
            tasks: _,
        } = *visit;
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
            // The search reads these only through `candidate`, if at all.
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
            && bar.is_none()
            && earlier_start.is_none();
        is_plain.then(|| Likeness {
            partition: *partition,
            user: self.owners.matter_to(controller, job).then_some(*user),
            short_limit: lengths.short_limit(),
            own_limit,
            features,
            length: on_map,
            nodes,
            first_try,
        })
    }
}
