//! A controller with a command under way.

use super::cadence::{Cadence, PassCall};
use super::run::{Run, RunEnd, RunStep};
use crate::controller::Controller;
use crate::controller::sched::{JobTurn, Pass, QueueDepth};
use crate::model::command::{Action, Command};
use crate::model::ids::JobId;
use crate::model::reason::Refusal;
use crate::model::time::Duration;
use crate::model::trace::Trace;
use crate::policy::priority::fair_share;

/// The smallest step.
#[derive(Clone, Debug)]
pub enum Tick {
    /// A command that is neither a pass nor a run is over. A submission gives its job.
    Applied(Result<Option<JobId>, Refusal>),
    PassBegan(PassCall),
    Turn(JobTurn),
    PassEnded,
    /// A run began, or moved the clock.
    Waited,
    RunEnded(RunEnd),
}

#[derive(Clone, Debug)]
pub struct Simulation {
    pub controller: Controller,
    pub cadence: Cadence,
    run: Option<Run>,
    pass: Option<Pass>,
}

impl Simulation {
    pub fn new(controller: Controller) -> Self {
        Self {
            controller,
            cadence: Cadence::default(),
            run: None,
            pass: None,
        }
    }

    pub fn pass(&self) -> Option<&Pass> {
        self.pass.as_ref()
    }

    pub fn is_busy(&self) -> bool {
        self.run.is_some() || self.pass.is_some()
    }

    /// The first tick of a command.
    pub fn begin(&mut self, command: &Command, trace: &mut Trace) -> Tick {
        match &command.action {
            Action::Schedule => self.begin_pass(PassCall::Main),
            Action::Backfill => self.begin_pass(PassCall::Backfill),
            Action::Run(length) => self.begin_run(*length),
            Action::Report(report) => {
                if report.program == "sshare" {
                    let Controller {
                        accounting, config, ..
                    } = &mut self.controller;
                    fair_share::refresh_all_factors(accounting, config);
                }
                Tick::Applied(Ok(None))
            }
            _ => {
                self.cadence.note_command();
                Tick::Applied(self.controller.apply(command, trace))
            }
        }
    }

    pub fn begin_pass(&mut self, kind: PassCall) -> Tick {
        let controller = &mut self.controller;
        self.cadence.fire(kind, controller);
        self.pass = Some(match kind {
            PassCall::Main => Pass::main(controller, QueueDepth::Whole),
            PassCall::Triggered => Pass::main(controller, QueueDepth::Triggered),
            PassCall::Backfill => Pass::backfill(controller),
        });
        Tick::PassBegan(kind)
    }

    /// A whole pass, whatever is under way besides.
    pub fn play_pass(&mut self, call: PassCall) {
        self.begin_pass(call);
        self.finish_pass();
    }

    pub fn finish_pass(&mut self) {
        if let Some(mut pass) = self.pass.take() {
            pass.finish(&mut self.controller);
        }
    }

    /// As [`Pass::skip`], for the pass that is under way.
    pub fn skip_turns(&mut self, most: u64) -> u64 {
        let most = most.try_into().unwrap_or(usize::MAX);
        let pass = self.pass.as_mut();
        pass.map_or(0, |pass| pass.skip(&self.controller, most) as u64)
    }

    pub fn begin_run(&mut self, length: Option<Duration>) -> Tick {
        self.run = Some(Run::new(self.controller.now, length));
        Tick::Waited
    }

    /// The next tick of the command under way, if there is one.
    pub fn resume(&mut self, trace: &mut Trace) -> Option<Tick> {
        if let Some(pass) = &mut self.pass {
            let turn = pass.step(&mut self.controller, trace);
            self.pass.take_if(|_| turn.is_none());
            return Some(turn.map_or(Tick::PassEnded, Tick::Turn));
        }
        Some(
            match self
                .run
                .as_mut()?
                .step(&mut self.controller, &mut self.cadence)
            {
                RunStep::Waited => Tick::Waited,
                RunStep::Pass(kind) => self.begin_pass(kind),
                RunStep::End(end) => {
                    self.run = None;
                    Tick::RunEnded(end)
                }
            },
        )
    }
}
