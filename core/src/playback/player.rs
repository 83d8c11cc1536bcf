//! A place in a scenario.

use alloc::rc::Rc;

use super::{Simulation, Tick};
use crate::controller::Controller;
use crate::model::command::Command;
use crate::model::scenario::Scenario;
use crate::model::trace::Trace;

/// A clone is a checkpoint.
#[derive(Clone, Debug)]
pub struct Player {
    pub scenario: Rc<Scenario>,
    pub simulation: Simulation,
    /// How many commands have begun.
    pub begun: usize,
    /// How many ticks have been played.
    pub ticks: u64,
}

impl Player {
    /// What the controller can't take in joins the scenario's diagnostics.
    pub fn new(mut scenario: Rc<Scenario>) -> Self {
        let controller = Controller::new(&scenario);
        for loss in controller.losses.iter() {
            if !scenario.diagnostics.contains(loss) {
                Rc::make_mut(&mut scenario).diagnostics.push(loss.clone());
            }
        }
        let simulation = Simulation::new(controller);
        Self {
            scenario,
            simulation,
            begun: 0,
            ticks: 0,
        }
    }

    pub fn controller(&self) -> &Controller {
        &self.simulation.controller
    }

    /// The command that the last tick belongs to.
    pub fn command(&self) -> Option<&Command> {
        self.scenario.commands.get(self.begun.checked_sub(1)?)
    }

    /// Plays up to `most` ticks at once, if they are turns that change nothing. `false` if not.
    pub fn skip_turns(&mut self, most: u64) -> bool {
        let skipped = self.simulation.skip_turns(most);
        self.ticks += skipped;
        skipped > 0
    }

    /// Plays on until so many ticks have been played, or to the scenario's end.
    pub fn play_to(&mut self, ticks: u64) {
        while self.ticks < ticks
            && (self.skip_turns(ticks - self.ticks) || self.tick(&mut Trace::off()).is_some())
        {
        }
    }

    /// `None` at the scenario's end.
    pub fn tick(&mut self, trace: &mut Trace) -> Option<Tick> {
        let tick = match self.simulation.resume(trace) {
            Some(tick) => tick,
            None => {
                let command = self.scenario.commands.get(self.begun)?;
                self.begun += 1;
                self.simulation.begin(command, trace)
            }
        };
        self.ticks += 1;
        Some(tick)
    }
}
