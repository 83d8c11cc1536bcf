//! The main pass and backfill.
//!
//! A [`Pass`] is a cursor over a queue. Each [`Pass::step`] gives one job its turn in one
//! partition, so a pass can be paused, cloned, and resumed with tracing on. Both kinds start jobs
//! through [`attempt`], which submission also uses for its test.
//!
//! `SchedulerType` says whether there is backfill.

mod admission;
pub mod attempt;
mod backfill;
mod entries;
mod kept_queue;
mod main_pass;
mod order;
#[cfg(test)]
mod placement_tests;
mod queue;
pub mod rehearsal;
mod selection;
mod start_failure;
#[cfg(test)]
mod tests;
mod turn;
mod turn_log;

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::vec::Vec;

pub use backfill::Plan;
pub use entries::QueueEntry;
pub use main_pass::QueueDepth;
pub use turn::{JobTurn, TurnOutcome};

use super::Controller;
use crate::model::hash::HashMap;
use crate::model::ids::JobId;
use crate::model::job::PendingIndex;
use crate::model::obstacle::pass::PassObstacle;
use crate::model::sets::NodeSet;
use crate::model::time::Instant;
use crate::model::trace::Trace;
use crate::select::SelectCache;
use backfill::{Backfill, BfMaxJob};
use entries::{Cursor, Entries};
use kept_queue::KeptQueue;
use main_pass::MainPass;
use turn::PassProgress;
use turn_log::TurnLog;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassKind {
    Main,
    Backfill,
}

/// What the passes leave behind, besides their changes to jobs.
#[derive(Clone, Debug, Default)]
pub struct PassMemory {
    main_turns: Rc<TurnLog>,
    /// The nodes that the last main pass kept for jobs that had to wait.
    kept: Rc<Vec<(JobId, NodeSet)>>,
    backfill_turns: Rc<TurnLog>,
    plans: Rc<Vec<Plan>>,
    planned_nodes: NodeSet,
    quotas: BfMaxJob,
    /// The nodes of the forecasts that no check of limits has used up yet.
    forecasts: HashMap<JobId, NodeSet>,
    /// When each job with `--switches` was first tried, which is when its wait for them began.
    switch_waits: Rc<BTreeMap<JobId, Instant>>,
    /// The nodes that `ReqNodeNotAvail` last named, and its words.
    unavailable: Option<(NodeSet, Rc<str>)>,
    queue: KeptQueue,
    expected: PendingIndex<Option<Instant>>,
    cache: Option<Box<SelectCache>>,
}

impl PassMemory {
    /// The turns of the last pass of this kind.
    pub fn turns(&self, kind: PassKind) -> &[JobTurn] {
        self.log(kind).all()
    }

    /// The jobs that had those turns.
    pub fn jobs_with_turns(&self, kind: PassKind) -> impl Iterator<Item = JobId> {
        self.log(kind).jobs()
    }

    /// That of the last of them.
    pub fn last_outcome(&self, kind: PassKind) -> Option<&TurnOutcome> {
        self.log(kind).last_outcome()
    }

    fn log(&self, kind: PassKind) -> &TurnLog {
        match kind {
            PassKind::Main => &self.main_turns,
            PassKind::Backfill => &self.backfill_turns,
        }
    }

    /// For which job ahead of this one the last main pass first kept any of `nodes`.
    pub fn kept_from(&self, job: JobId, nodes: &NodeSet) -> Option<PassObstacle> {
        let ahead = || {
            self.main_turns
                .all()
                .iter()
                .take_while(|turn| turn.job != job)
        };
        let mut keepers = self.kept.iter().filter(|(_, kept)| kept.overlaps(nodes));
        let (job, _) = keepers.find(|(keeper, _)| ahead().any(|turn| turn.job == *keeper))?;
        Some(PassObstacle::KeptFor { job: *job })
    }

    /// The plans of the last backfill, or so far of the present one, in the order made.
    /// Their jobs may have started or ended since.
    pub fn plans(&self) -> &[Plan] {
        &self.plans
    }

    /// The nodes whose state has the flag `PLANNED`.
    pub fn planned_nodes(&self) -> &NodeSet {
        &self.planned_nodes
    }
}

impl Controller {
    /// The pending jobs that have an expected start or planned nodes, with that start.
    pub fn expected_starts(&mut self) -> &[(JobId, Option<Instant>)] {
        self.passes.expected.members(&self.jobs, |job| {
            (job.times.start.is_some() || job.planned_nodes().is_some()).then_some(job.times.start)
        })
    }
}

/// The next moment at which a pass could decide otherwise only because a wait has run out.
pub fn next_change(controller: &Controller) -> Option<Instant> {
    let min_age = controller.config.scheduler.backfill.min_age_reserve;
    let waits = controller.jobs.unvetted().flat_map(|job| {
        let of_age = job
            .times
            .eligible
            .zip(min_age)
            .map(|(since, age)| since + age);
        [
            of_age,
            selection::switch_wait_end(controller, job),
            attempt::next_strike(controller, job),
        ]
    });
    let preemption = controller.preemption();
    let protected = preemption.protected();
    let exemptions = protected.map(|job| preemption.exempt_until(job));
    let ends = waits.flatten().chain(exemptions);
    ends.filter(|end| *end > controller.now).min()
}

#[derive(Clone, Debug)]
pub struct Pass {
    queue: Entries,
    /// The entry whose turn comes next.
    place: Cursor,
    /// `None` once the pass is over.
    rules: Option<Rules>,
    progress: PassProgress,
    turns: Rc<TurnLog>,
}

#[derive(Clone, Debug)]
enum Rules {
    Main(MainPass),
    Backfill(Box<Backfill>),
}

impl Pass {
    pub fn main(controller: &mut Controller, depth: QueueDepth) -> Self {
        let rules = Rules::Main(MainPass::new(controller, depth));
        let waits = !controller.config.scheduler.reduce_completing_frag;
        if let Some((job, until)) = controller.awaited_completions().last().filter(|_| waits) {
            // Slurm doesn't even build the queue, which would change some jobs' reasons.
            let mut queue = queue::build(&mut controller.clone(), PassKind::Main)
                .as_slice()
                .to_vec();
            queue.retain(|entry| controller.jobs.get(entry.job).is_some());
            let mut pass = Self::new(Entries::new(controller, &queue), Some(rules));
            pass.progress.stop = Some(PassObstacle::CompleteWait { job, until });
            return pass;
        }
        Self::new(queue::build(controller, PassKind::Main), Some(rules))
    }

    /// `None` once it is over.
    pub fn kind(&self) -> Option<PassKind> {
        self.rules.as_ref().map(|rules| match rules {
            Rules::Main(_) => PassKind::Main,
            Rules::Backfill(_) => PassKind::Backfill,
        })
    }

    /// With `sched/builtin`, or during a `CompleteWait`, a pass without a turn.
    pub fn backfill(controller: &mut Controller) -> Self {
        if !controller.config.scheduler.backfill_enabled {
            return Self::new(Entries::default(), None);
        }
        if controller.awaited_completions().next().is_some() {
            controller.passes.backfill_turns = Rc::default();
            return Self::new(Entries::default(), None);
        }
        let (queue, backfill) = Backfill::begin(controller);
        Self::new(queue, Some(Rules::Backfill(backfill.into())))
    }

    /// A pass over one pending job alone, to be run on a clone. `trace` learns what keeps the job
    /// out of the queue. Backfill respects the plans that it last made for the jobs ahead.
    pub fn probe(
        controller: &mut Controller,
        kind: PassKind,
        job: JobId,
        trace: &mut Trace,
    ) -> Self {
        let queue = queue::of_job(controller, kind, job, trace);
        let rules = match kind {
            PassKind::Main => Rules::Main(MainPass::new(controller, QueueDepth::Whole)),
            PassKind::Backfill => Rules::Backfill(Backfill::resume_at(controller, job).into()),
        };
        Self::new(queue, Some(rules))
    }

    /// For a probe that is to find what keeps the job from starting in any pass.
    pub fn trust_accounts(&mut self) {
        if let Some(Rules::Main(main)) = &mut self.rules {
            main.doubts_accounts = false;
        }
    }

    fn new(queue: Entries, rules: Option<Rules>) -> Self {
        Self {
            turns: TurnLog::new(queue.clone()).into(),
            queue,
            place: Cursor::default(),
            rules,
            progress: PassProgress::default(),
        }
    }

    /// The eligible jobs, in the order that the pass takes them.
    pub fn queue(&self) -> &[QueueEntry] {
        self.queue.as_slice()
    }

    /// The turns so far.
    pub fn turns(&self) -> &[JobTurn] {
        self.turns.all()
    }

    /// Gives the next job its turn. `None` means that the pass is over and has tidied up.
    pub fn step(&mut self, controller: &mut Controller, trace: &mut Trace) -> Option<JobTurn> {
        self.advance(controller, trace).cloned()
    }

    /// Runs the rest of the pass.
    pub fn finish(&mut self, controller: &mut Controller) {
        while self.skip(controller, usize::MAX) > 0
            || self.advance(controller, &mut Trace::off()).is_some()
        {}
    }

    /// A shortcut: plays up to `most` of the next turns at once, where they change no job and all
    /// have one outcome. Gives their number.
    pub fn skip(&mut self, controller: &Controller, most: usize) -> usize {
        let (queue, from, progress) = (&self.queue, self.place, &self.progress);
        let is_between_entries = !progress.repeats && progress.extra_turns.is_empty();
        let Some((rules, next)) = (self.rules.as_mut().zip(queue.get(from)))
            .filter(|(_, next)| next.stands_alone && is_between_entries)
        else {
            return 0;
        };
        let (count, outcome) = match (&progress.stop, rules) {
            (Some(stop), _) => (
                queue.pass_lone(&mut self.place, most),
                TurnOutcome::NotReached(stop.clone()),
            ),
            (None, Rules::Main(main)) => {
                let partition = next.entry.partition;
                let waits = main.turn_away(controller, partition, |room| {
                    queue.pass_while(&mut self.place, most.min(room), |place| {
                        place.knows_it_waits && place.entry.partition == partition
                    })
                });
                let Some((count, obstacle)) = waits else {
                    return 0;
                };
                (count, obstacle.into())
            }
            (None, Rules::Backfill(backfill)) => {
                let Some((first, obstacle)) = backfill.over_quota() else {
                    return 0;
                };
                let jobs = &controller.jobs;
                let count = queue.pass_while(&mut self.place, most, |place| {
                    place.stands_alone
                        && backfill::are_checked_alike(&jobs[*first], &jobs[place.entry.job])
                });
                (count, obstacle.clone().into())
            }
        };
        if count > 0 {
            Rc::make_mut(&mut self.turns).push_stretch(from, count, outcome);
        }
        count
    }

    fn advance(&mut self, controller: &mut Controller, trace: &mut Trace) -> Option<&JobTurn> {
        let Some(turn) = self.next_turn(controller, trace) else {
            self.conclude(controller);
            return None;
        };
        turn.outcome.note(trace);
        Some(Rc::make_mut(&mut self.turns).push(turn))
    }

    fn next_turn(&mut self, controller: &mut Controller, trace: &mut Trace) -> Option<JobTurn> {
        let rules = self.rules.as_mut()?;
        loop {
            if let Some(turn) = self.progress.extra_turns.pop_front() {
                return Some(turn);
            }
            let Some(entry) = self.queue.get(self.place).map(|place| &place.entry) else {
                return match rules {
                    Rules::Main(_) => None,
                    Rules::Backfill(backfill) => {
                        backfill.start_next_group(controller, &mut self.progress, trace)?;
                        continue;
                    }
                };
            };
            let job = &controller.jobs[entry.job];
            let label = match rules {
                Rules::Backfill(backfill) => backfill.next_task(job),
                Rules::Main(_) => None,
            };
            let turn =
                self.progress.visit(
                    controller,
                    entry,
                    label,
                    |controller, progress| match rules {
                        Rules::Main(main) => main.turn(controller, entry, progress, trace),
                        Rules::Backfill(backfill) => {
                            backfill.turn(controller, entry, progress, trace)
                        }
                    },
                );
            if !self.progress.repeats {
                self.queue.step(&mut self.place);
            }
            if turn.is_some() {
                return turn;
            }
        }
    }

    fn conclude(&mut self, controller: &mut Controller) {
        let Some(rules) = self.rules.take() else {
            return;
        };
        let turns = self.turns.clone();
        match rules {
            Rules::Main(main) => {
                controller.passes.main_turns = turns;
                controller.passes.kept = main.kept.into();
            }
            Rules::Backfill(backfill) => {
                controller.passes.backfill_turns = turns;
                backfill.conclude(controller);
            }
        }
        controller.finish_pass();
    }
}
