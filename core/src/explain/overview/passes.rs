//! The next passes, played once for all jobs, so that reasons and plans are fresh.

use alloc::vec::Vec;

use crate::controller::Controller;
use crate::model::ids::JobLabel;
use crate::model::trace::Trace;
use crate::playback::{PassCall, Simulation};

const CALLS: [PassCall; 2] = [PassCall::Main, PassCall::Backfill];

pub struct NextPasses {
    simulation: Simulation,
    /// Those after the one under way, as they began.
    pub begun: Vec<Simulation>,
    /// As asked, after the pass under way, and after each of the others.
    states: Vec<Controller>,
    is_over: bool,
}

impl NextPasses {
    pub fn new(asked: &Simulation) -> Self {
        Self {
            simulation: asked.clone(),
            begun: Vec::new(),
            states: [asked.controller.clone()].into(),
            is_over: false,
        }
    }

    /// Plays so many turns at most. `false` if there were none left.
    pub fn play(&mut self, turns: usize) -> bool {
        let simulation = &mut self.simulation;
        if self.is_over {
            return false;
        } else if simulation.pass().is_some() {
            for _ in 0..turns {
                if simulation.pass().is_some() {
                    simulation.resume(&mut Trace::off());
                }
            }
            return true;
        }
        self.states.push(simulation.controller.clone());
        let is_fresh =
            self.begun.is_empty() && simulation.cadence.is_at_rest(&simulation.controller);
        match CALLS.get(self.begun.len()).filter(|_| !is_fresh) {
            Some(call) => {
                simulation.begin_pass(*call);
                self.begun.push(simulation.clone());
            }
            None => self.is_over = true,
        }
        true
    }

    /// After them all.
    pub fn then(&self) -> &Controller {
        &self.simulation.controller
    }

    /// The last state in which the job waits, and the pass that then starts it, if one does.
    pub fn last_wait(&self, label: JobLabel) -> (&Controller, Option<PassCall>) {
        let calls = [PassCall::Main].into_iter().chain(CALLS);
        for (pair, call) in self.states.windows(2).zip(calls) {
            let job = pair[1].jobs.find(label);
            if !job.is_some_and(|job| job.is_pending()) {
                let starts = job.is_some_and(|job| job.state().holds_nodes());
                return (&pair[0], starts.then_some(call));
            }
        }
        (self.then(), None)
    }
}
