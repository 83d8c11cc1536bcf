//! A scenario as far as it has been played, with a way back to any tick.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::{Range, RangeInclusive};

use super::{PassCall, Player, RunEnd, Tick};
use crate::controller::Controller;
use crate::controller::sched::{PassKind, TurnOutcome};
use crate::model::command::Command;
use crate::model::ids::JobId;
use crate::model::obstacle::pass::{Cap, PassObstacle};
use crate::model::reason::Refusal;
use crate::model::scenario::Scenario;
use crate::model::time::Instant;
use crate::model::trace::Trace;

/// What all checkpoints may hold together, in jobs. Beyond that, every other one goes.
const ROOM: usize = 300_000;
const CHECKPOINTS: RangeInclusive<usize> = 32..=512;
/// How many ticks before its end a long seek leaves a player behind.
const APPROACH: u64 = 200;

/// A command, or one pass of a `run`.
#[derive(Clone, Debug)]
pub struct HistoryStep {
    /// An index into the scenario's commands.
    pub command: usize,
    /// Its place on a line of many beats, such as a `run`, from 1. `None` is the line's last.
    pub number: Option<u32>,
    pub kind: HistoryStepKind,
    /// How many ticks had been played before it and after it.
    pub ticks: Range<u64>,
    /// Its stretch of the event log, which for a pass of a run includes the wait before it.
    pub events: Range<usize>,
    pub now: Instant,
    /// It is a main pass that stopped at `default_queue_depth`.
    pub cut_short: bool,
}

#[derive(Clone, Debug)]
pub enum HistoryStepKind {
    Applied(Result<Option<JobId>, Refusal>),
    Pass(PassCall),
    RunEnded(RunEnd),
}

pub struct History {
    head: Player,
    beats: Vec<HistoryStep>,
    /// The pass that the head is in, and the ticks before it.
    open_pass: Option<(PassCall, u64)>,
    checkpoints: Vec<Player>,
    spacing: u64,
    /// Where the last seek ended, since the next is usually close behind it.
    recent: Player,
    /// Or a little before it.
    approach: Player,
    initial_events: usize,
}

impl History {
    pub fn new(scenario: Rc<Scenario>) -> Self {
        let head = Player::new(scenario);
        Self {
            beats: Vec::new(),
            open_pass: None,
            checkpoints: vec![head.clone()],
            spacing: 32,
            recent: head.clone(),
            approach: head.clone(),
            initial_events: head.controller().events.count(),
            head,
        }
    }

    /// One that keeps no checkpoints, and so is small, and slow to seek into.
    pub fn sparse(scenario: Rc<Scenario>) -> Self {
        Self {
            spacing: u64::MAX,
            ..Self::new(scenario)
        }
    }

    pub fn scenario(&self) -> &Rc<Scenario> {
        &self.head.scenario
    }

    pub fn head(&self) -> &Player {
        &self.head
    }

    pub fn beats(&self) -> &[HistoryStep] {
        &self.beats
    }

    pub fn command_of(&self, beat: &HistoryStep) -> &Command {
        &self.scenario().commands[beat.command]
    }

    /// The first `count` beats, line by line.
    pub fn lines(&self, count: usize) -> impl Iterator<Item = &[HistoryStep]> {
        self.beats[..count].split_inclusive(|beat| beat.number.is_none())
    }

    /// Plays one more tick, or a stretch of turns that change nothing. `false` at the scenario's end.
    pub fn extend(&mut self) -> bool {
        let to_checkpoint = self.spacing - self.head.ticks % self.spacing;
        let has_moved = self.head.skip_turns(to_checkpoint) || self.tick();
        if has_moved && self.head.ticks.is_multiple_of(self.spacing) {
            self.add_checkpoint();
        }
        has_moved
    }

    fn tick(&mut self) -> bool {
        let before = self.head.ticks;
        let Some(tick) = self.head.tick(&mut Trace::off()) else {
            return false;
        };
        match tick {
            Tick::Applied(result) => self.close_beat(HistoryStepKind::Applied(result), before),
            Tick::RunEnded(end) => self.close_beat(HistoryStepKind::RunEnded(end), before),
            Tick::PassBegan(kind) => self.open_pass = Some((kind, before)),
            Tick::PassEnded => {
                if let Some((kind, first)) = self.open_pass.take() {
                    self.close_beat(HistoryStepKind::Pass(kind), first);
                }
            }
            Tick::Turn(_) | Tick::Waited => {}
        }
        true
    }

    fn add_checkpoint(&mut self) {
        self.checkpoints.push(self.head.clone());
        let Controller { jobs, config, .. } = self.head.controller();
        let size = 1 + jobs.pending().len() + jobs.started().len() + config.nodes.len() / 20;
        if self.checkpoints.len() > (ROOM / size).clamp(*CHECKPOINTS.start(), *CHECKPOINTS.end()) {
            self.spacing *= 2;
            self.checkpoints
                .retain(|player| player.ticks.is_multiple_of(self.spacing));
        }
    }

    /// Whether the commands up to this line are over.
    pub fn is_through(&self, line: u32) -> bool {
        let next = self.scenario().commands.get(self.head.begun);
        !self.head.simulation.is_busy() && next.is_none_or(|command| command.span.line > line)
    }

    /// Plays up to the end of the command on `line`, and no further.
    pub fn extend_through(&mut self, line: u32) {
        while !self.is_through(line) && self.extend() {}
    }

    fn close_beat(&mut self, kind: HistoryStepKind, first_tick: u64) {
        let (command, previous) = (self.head.begun - 1, self.beats.last());
        let line_of = |index: usize| {
            self.scenario()
                .commands
                .get(index)
                .map(|command| command.span.line)
        };
        let line_goes_on =
            self.head.simulation.is_busy() || line_of(command + 1) == line_of(command);
        let earlier = previous.and_then(|beat| beat.number);
        let controller = self.head.controller();
        self.beats.push(HistoryStep {
            command,
            number: line_goes_on.then(|| earlier.unwrap_or(0) + 1),
            cut_short: matches!(kind, HistoryStepKind::Pass(PassCall::Triggered))
                && stopped_at_depth(controller),
            kind,
            ticks: first_tick..self.head.ticks,
            events: previous.map_or(self.initial_events, |beat| beat.events.end)
                ..controller.events.count(),
            now: controller.now,
        });
    }

    /// The player after so many ticks.
    pub fn seek(&mut self, ticks: u64) -> Player {
        if ticks >= self.head.ticks {
            return self.head.clone();
        }
        let checkpoint = &self.checkpoints[self
            .checkpoints
            .partition_point(|player| player.ticks <= ticks)
            - 1];
        let start = Some(&self.approach)
            .filter(|player| (checkpoint.ticks..=ticks).contains(&player.ticks));
        let start = start.unwrap_or(checkpoint);
        if !(start.ticks..=ticks).contains(&self.recent.ticks) {
            self.recent = start.clone();
        }
        if self.recent.ticks + APPROACH < ticks {
            self.recent.play_to(ticks - APPROACH);
            self.approach = self.recent.clone();
        }
        self.recent.play_to(ticks);
        self.recent.clone()
    }

    /// The player just before the tick that logged the event with this index. `None` for what
    /// the scenario began with.
    pub fn before_event(&mut self, index: usize) -> Option<Player> {
        let has_logged = |player: &Player| player.controller().events.count() > index;
        let checkpoint = self
            .checkpoints
            .partition_point(|player| !has_logged(player))
            .checked_sub(1)?;
        let mut player = self.checkpoints[checkpoint].clone();
        while !has_logged(&player) {
            player.skip_turns(u64::MAX);
            player.tick(&mut Trace::off())?;
        }
        Some(self.seek(player.ticks - 1))
    }
}

fn stopped_at_depth(controller: &Controller) -> bool {
    let last = controller.passes.last_outcome(PassKind::Main);
    last.is_some_and(|outcome| {
        matches!(
            outcome,
            TurnOutcome::NotReached(PassObstacle::Capped {
                cap: Cap::QueueDepth,
                ..
            })
        )
    })
}
