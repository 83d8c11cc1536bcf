//! What becomes of the jobs if nobody types another command.

use alloc::collections::BTreeMap;

use super::{PassCall, RunEnd, Script, Simulation, Tick};
use crate::controller::{Controller, EventKind};
use crate::model::ids::JobLabel;
use crate::model::job::JobState;
use crate::model::time::Instant;
use crate::model::trace::Trace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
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
    pub script: Script,
    /// How many of the two opening passes and the run have begun.
    begun: u8,
    end: Option<RunEnd>,
}

impl Forecast {
    pub fn new(controller: Controller) -> Self {
        let script = Script::starting_at(controller.now);
        let mut simulation = Simulation::new(controller);
        simulation.cadence.whole_queue = true;
        Self {
            simulation,
            script,
            begun: 0,
            end: None,
        }
    }

    pub fn controller(&self) -> &Controller {
        &self.simulation.controller
    }

    /// Nothing more can change.
    pub fn has_settled(&self) -> bool {
        self.end == Some(RunEnd::Settled)
    }

    /// Plays on to the end of the pass that starts the job, but begins no pass after `horizon` or
    /// once `budget` ticks are spent.
    pub fn follow(&mut self, job: JobLabel, horizon: Option<Instant>, budget: u32) -> Fate {
        let mut fate = None;
        self.play_until(budget, |controller| {
            fate = match controller.jobs.find(job) {
                _ if horizon.is_some_and(|horizon| controller.now > horizon) => Some(Fate::Unknown),
                Some(job) if job.is_pending() => None,
                Some(job) if job.state.holds_nodes() => job.start.map(Fate::Starts),
                Some(job) => Some(Fate::Ends(job.state, job.end.unwrap_or(controller.now))),
                None => Some(Fate::Ends(JobState::Cancelled, controller.now)),
            };
            fate.is_some()
        });
        fate.unwrap_or(if self.has_settled() {
            Fate::Never
        } else {
            Fate::Unknown
        })
    }

    /// Plays on until no job waits.
    pub fn drain(&mut self, budget: u32) {
        self.play_until(budget, |controller| controller.jobs.pending().len() == 0);
    }

    /// When each job last started.
    pub fn starts(&self) -> BTreeMap<JobLabel, Instant> {
        let mut starts = BTreeMap::new();
        for event in self.controller().events.since(0) {
            if let (EventKind::Started { .. }, Some(job)) =
                (&event.kind, self.controller().jobs.get(event.job))
            {
                starts.insert(job.label(), event.time);
            }
        }
        starts
    }

    fn play_until(&mut self, budget: u32, mut done: impl FnMut(&Controller) -> bool) {
        let mut spent = 0;
        while self.end.is_none() {
            if self.simulation.pass().is_none() && (done(self.controller()) || spent >= budget) {
                return;
            }
            spent += 1;
            match self.tick() {
                Tick::PassBegan(call) => self.script.pass(call, self.simulation.controller.now),
                Tick::RunEnded(end) => self.end = Some(end),
                _ => {}
            }
        }
        done(self.controller());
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
