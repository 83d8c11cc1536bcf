//! What becomes of the jobs if nobody types another command.

use alloc::collections::BTreeMap;

use super::{CommandScript, PassCall, RunEnd, Simulation, Tick};
use crate::controller::sched::TurnOutcome;
use crate::controller::{Controller, EventKind};
use crate::model::ids::JobLabel;
use crate::model::job::JobState;
use crate::model::obstacle::pass::PassObstacle;
use crate::model::time::Instant;
use crate::model::trace::Trace;

/// A measure of work that needs no clock. Natively, some four million take a second.
pub type Effort = u64;

/// Beyond so many jobs or nodes, the shortcuts make each further one cheap.
const FEW: usize = 100;

/// What it takes to go through so many, if beyond the first few they go `at_once`.
fn effort_of(count: usize, at_once: usize) -> usize {
    count.min(FEW) + count.saturating_sub(FEW) / at_once
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForecastEnd {
    Starts(Instant),
    /// It leaves the queue without having started.
    Ends(JobState, Instant),
    Never,
    /// It has not started by the horizon, or within the budget.
    Unknown,
}

/// Both passes run at once, and then as on a live cluster.
#[derive(Clone, Debug)]
pub struct Forecast {
    simulation: Simulation,
    /// The lines that play the same on real Slurm.
    pub script: CommandScript,
    /// How many of the two opening passes and the run have begun.
    begun: u8,
    last_pass: Option<PassCall>,
    end: Option<RunEnd>,
    spent: Effort,
}

impl Forecast {
    pub fn new(controller: Controller) -> Self {
        let script = CommandScript::starting_at(controller.now);
        let mut simulation = Simulation::new(controller);
        simulation.cadence.whole_queue = true;
        Self {
            simulation,
            script,
            begun: 0,
            last_pass: None,
            end: None,
            spent: 0,
        }
    }

    pub fn controller(&self) -> &Controller {
        &self.simulation.controller
    }

    pub fn spent(&self) -> Effort {
        self.spent
    }

    pub fn last_pass(&self) -> Option<PassCall> {
        self.last_pass
    }

    /// Nothing more can change.
    pub fn has_settled(&self) -> bool {
        self.end == Some(RunEnd::Settled)
    }

    /// No job waits any more, or none ever will start.
    pub fn is_drained(&self) -> bool {
        self.has_settled() || self.controller().jobs.pending().len() == 0
    }

    /// Plays on to the end of the pass that starts the job, but begins no pass after `horizon`.
    /// `None` where it has stopped for want of budget, and can go on.
    pub fn follow(
        &mut self,
        job: JobLabel,
        horizon: Option<Instant>,
        budget: Effort,
    ) -> Option<ForecastEnd> {
        let fate = |controller: &Controller| match controller.jobs.find(job) {
            _ if horizon.is_some_and(|horizon| controller.now > horizon) => {
                Some(ForecastEnd::Unknown)
            }
            Some(job) if job.is_pending() || job.is_configuring() => None,
            Some(job) if job.state().holds_nodes() => job.times.start.map(ForecastEnd::Starts),
            Some(job) => Some(ForecastEnd::Ends(
                job.state(),
                job.times.end.unwrap_or(controller.now),
            )),
            None => Some(ForecastEnd::Ends(JobState::Cancelled, controller.now)),
        };
        let seen = self.controller().events.count();
        self.play_until(budget, |controller| fate(controller).is_some())?;
        let Controller { events, now, .. } = self.controller();
        if events
            .since(seen)
            .any(|event| matches!(event.kind, EventKind::Configured) && event.time == *now)
        {
            // The script must reach that moment.
            self.script
                .pass(PassCall::Main, self.simulation.controller.now);
        }
        let left_waiting = self.has_settled().then_some(ForecastEnd::Never);
        Some(
            fate(self.controller())
                .or(left_waiting)
                .unwrap_or(ForecastEnd::Unknown),
        )
    }

    /// Plays on until no job waits. `None` as for [`Self::follow`].
    pub fn drain(&mut self, budget: Effort) -> Option<()> {
        self.play_until(budget, |controller| controller.jobs.pending().len() == 0)
    }

    /// When each job last started.
    pub fn starts(&self) -> BTreeMap<JobLabel, Instant> {
        let mut starts = BTreeMap::new();
        for event in self.controller().events.since(0) {
            if let (EventKind::Started { .. } | EventKind::Configured, Some(job)) =
                (&event.kind, self.controller().jobs.get(event.job))
            {
                starts.insert(job.label(), event.time);
            }
        }
        starts
    }

    /// `done` is asked only between passes.
    pub fn play_until(&mut self, budget: Effort, done: impl Fn(&Controller) -> bool) -> Option<()> {
        let limit = self.spent.saturating_add(budget);
        while self.end.is_none() && (self.simulation.pass().is_some() || !done(self.controller())) {
            if self.spent >= limit {
                return None;
            }
            if self.simulation.skip_turns(u64::MAX) > 0 {
                self.spent += 1;
                continue;
            }
            let round = self.controller().accounting.last_round;
            let tick = self.tick();
            if round != self.controller().accounting.last_round {
                self.spent += Self::effort_of_round(self.controller());
            }
            match tick {
                Tick::PassBegan(call) => {
                    self.last_pass = Some(call);
                    self.script.pass(call, self.simulation.controller.now);
                }
                Tick::RunEnded(end) => self.end = Some(end),
                _ => {}
            }
            self.spent += self.effort(&tick);
        }
        Some(())
    }

    pub fn effort_of_backfill(&self) -> Effort {
        let Controller { jobs, config, .. } = self.controller();
        let tested = (jobs.pending().len()).min(config.scheduler.backfill.max_job_test as usize);
        (tested * (20 + effort_of(config.nodes.len(), 8))) as Effort
    }

    /// Of a priority round, which weighs every job and association.
    pub fn effort_of_round(controller: &Controller) -> Effort {
        let (jobs, accounting) = (&controller.jobs, &controller.accounting);
        let jobs = jobs.pending().len() + jobs.started().len();
        (3 * jobs + accounting.directory.associations.len()) as Effort
    }

    fn effort(&self, tick: &Tick) -> Effort {
        let Controller { jobs, config, .. } = self.controller();
        let effort = match tick {
            Tick::Turn(turn) if self.has_searched(&turn.outcome) => {
                20 + effort_of(config.partition(turn.partition).nodes.len(), 8)
            }
            Tick::Turn(_) => 1,
            _ => 5 + effort_of(jobs.pending().len(), 32) + jobs.unvetted_count(),
        };
        effort as Effort
    }

    /// Whether a turn went as far as the nodes.
    fn has_searched(&self, outcome: &TurnOutcome) -> bool {
        match outcome {
            TurnOutcome::Ineligible | TurnOutcome::NotReached(_) => false,
            TurnOutcome::Waits(PassObstacle::Capped { .. }) => false,
            TurnOutcome::Waits(_) => self.last_pass == Some(PassCall::Backfill),
            _ => true,
        }
    }

    fn tick(&mut self) -> Tick {
        if let Some(tick) = self.simulation.resume(&mut Trace::off()) {
            return tick;
        }
        self.begun += 1;
        let scheduler = &self.controller().config.scheduler;
        match self.begun {
            1 => self.simulation.begin_pass(PassCall::Main),
            2 if scheduler.backfill_enabled && scheduler.backfill.interval.is_some() => {
                self.simulation.begin_pass(PassCall::Backfill)
            }
            _ => self.simulation.begin_run(None),
        }
    }
}
