//! Moves through a played scenario at three depths, and says what each step decided.

mod history_step;
mod turn;

use alloc::rc::Rc;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

pub use history_step::request_summary;
pub use turn::TracedTurn;

use super::site_script;
use crate::controller::sched::JobTurn;
use crate::model::scenario::Scenario;
use crate::playback::{History, HistoryStepKind, Player};
use crate::view::{Address, Depth, Direction, Stage};

/// A step. It means something only to the stepper that gave it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// `None` is the moment before the first command.
    pub beat: Option<usize>,
    /// `None` is the end of the beat.
    pub turn: Option<usize>,
    /// `None` is the end of the turn, which is its outcome.
    pub stage: Option<Stage>,
}

impl Position {
    fn end_of(beat: Option<usize>) -> Self {
        Self {
            beat,
            ..Self::default()
        }
    }

    fn at_turn(self, turn: usize) -> Self {
        Self {
            turn: Some(turn),
            stage: None,
            ..self
        }
    }
}

pub struct Stepper {
    pub history: History,
    /// The turns of the pass that was last looked into.
    turns: Option<(usize, Rc<[JobTurn]>)>,
}

impl Stepper {
    pub fn new(scenario: Rc<Scenario>) -> Self {
        Self {
            history: History::new(scenario),
            turns: None,
        }
    }

    pub fn last(&self) -> Position {
        Position::end_of(self.history.beats().len().checked_sub(1))
    }

    /// The step with this address, or else the nearest.
    pub fn locate(&mut self, address: &Address) -> Position {
        let history = &self.history;
        let wanted = (address.line, address.pass.unwrap_or(u32::MAX));
        let count = history.beats().partition_point(|beat| {
            (
                history.command_of(beat).span.line,
                beat.number.unwrap_or(u32::MAX),
            ) <= wanted
        });
        let end = Position::end_of(count.checked_sub(1));
        let Some(job) = &address.job else {
            let is_wanted = address.stage == Some(Stage::SiteScript);
            return self.script_stage(end).filter(|_| is_wanted).unwrap_or(end);
        };
        let (turns, partitions) = (self.turns(end), self.partition_names(end));
        let of_job: Vec<usize> = (0..turns.len())
            .filter(|index| turns[*index].label.to_string() == *job)
            .collect();
        let in_partition: Vec<usize> = of_job
            .iter()
            .copied()
            .filter(|index| {
                address
                    .partition
                    .as_ref()
                    .is_none_or(|name| partitions[*index] == *name)
            })
            .collect();
        let Some(turn) = in_partition.get(address.repeat as usize).or(of_job.first()) else {
            return end;
        };
        let position = end.at_turn(*turn);
        let stage = address.stage.and_then(|wanted| {
            self.stages(position)
                .into_iter()
                .find(|stage| *stage >= wanted)
        });
        Position { stage, ..position }
    }

    pub fn address(&mut self, position: Position) -> Address {
        let Some(beat) = position.beat.map(|index| &self.history.beats()[index]) else {
            return Address::default();
        };
        let mut address = Address {
            pass: beat.number,
            stage: position.stage,
            ..Address::after_line(self.history.command_of(beat).span.line)
        };
        if let Some(index) = position.turn {
            let turns = self.turns(position);
            let JobTurn {
                label, partition, ..
            } = turns[index];
            let has_others = turns
                .iter()
                .any(|other| other.label == label && other.partition != partition);
            address.job = Some(label.to_string());
            address.partition =
                has_others.then(|| self.partition_names(position).swap_remove(index));
            address.repeat = turns[..index]
                .iter()
                .filter(|other| (other.label, other.partition) == (label, partition))
                .count() as u32;
        }
        address
    }

    pub fn step(&mut self, from: Position, direction: Direction, depth: Depth) -> Option<Position> {
        match direction {
            Direction::Forward => self.forward(from, depth),
            Direction::Back => self.back(from, depth),
        }
    }

    fn forward(&mut self, from: Position, depth: Depth) -> Option<Position> {
        let (end, next_turn) = match from.turn {
            Some(turn) => (Position::end_of(from.beat), turn + 1),
            None if from.stage.is_some() => return Some(Position::end_of(from.beat)),
            None if from == self.last() => return None,
            None => (
                Position::end_of(Some(from.beat.map_or(0, |beat| beat + 1))),
                0,
            ),
        };
        if depth == Depth::Command {
            return Some(end);
        }
        if let Some(stage) = self.script_stage(end).filter(|_| depth == Depth::Stage) {
            return Some(stage);
        }
        let (turn, after) = match from.stage {
            Some(stage) => (from, Some(stage)),
            None if next_turn < self.turns(end).len() => (end.at_turn(next_turn), None),
            None => return Some(end),
        };
        let stages = if depth == Depth::Stage {
            self.stages(turn)
        } else {
            Vec::new()
        };
        Some(Position {
            stage: stages.into_iter().find(|stage| Some(*stage) > after),
            ..turn
        })
    }

    fn back(&mut self, from: Position, depth: Depth) -> Option<Position> {
        let previous = Position::end_of(from.beat?.checked_sub(1));
        if depth == Depth::Command {
            return Some(previous);
        }
        if let Some(stage) = self.script_stage(from).filter(|_| depth == Depth::Stage) {
            return Some(if from == stage { previous } else { stage });
        }
        if depth == Depth::Stage && from.turn.is_some() {
            let before = from.stage.unwrap_or(Stage::Outcome);
            if let Some(stage) = self.stages(from).into_iter().rfind(|stage| *stage < before) {
                return Some(Position {
                    stage: Some(stage),
                    ..from
                });
            }
        }
        let turn = from.turn.unwrap_or(self.turns(from).len()).checked_sub(1);
        Some(turn.map_or(previous, |turn| from.at_turn(turn)))
    }

    /// The cluster at a step. Before a turn's outcome, that is the cluster before the turn.
    pub fn player(&mut self, position: Position) -> Player {
        let ticks = position
            .beat
            .map_or(0..0, |beat| self.history.beats()[beat].ticks.clone());
        self.history.seek(match position.turn {
            None if position.stage.is_some() => ticks.start,
            None => ticks.end,
            Some(turn) => ticks.start + 1 + turn as u64 + u64::from(position.stage.is_none()),
        })
    }

    pub fn traced_turn(&mut self, position: Position) -> Option<TracedTurn> {
        position.turn?;
        TracedTurn::play(self.player(Position {
            stage: Some(Stage::Eligible),
            ..position
        }))
    }

    /// The title and sentence of a step that is no turn.
    pub fn tell_beat(&mut self, position: Position, player: &Player) -> (String, String) {
        match position.beat {
            Some(beat) if position.stage == Some(Stage::SiteScript) => {
                let user = self.history.command_of(&self.history.beats()[beat]).user;
                let after = self.player(Position::end_of(Some(beat)));
                let told = Some(site_script::tell(after.controller(), user))
                    .filter(|told| !told.is_empty());
                let passed = || "The site's job_submit.lua lets the request pass as it is.".into();
                (
                    Stage::SiteScript.title().into(),
                    told.unwrap_or_else(passed),
                )
            }
            Some(beat) => history_step::tell(
                &self.turns(position),
                &mut self.history,
                beat,
                player.controller(),
            ),
            None => ("Start".into(), history_step::opening(player.controller())),
        }
    }

    /// All turns of the pass that a step belongs to.
    pub fn turns(&mut self, position: Position) -> Rc<[JobTurn]> {
        let Some(index) = position.beat else {
            return [].into();
        };
        let beat = &self.history.beats()[index];
        let (HistoryStepKind::Pass(call), end, 3..) = (
            &beat.kind,
            beat.ticks.end,
            beat.ticks.end - beat.ticks.start,
        ) else {
            return [].into();
        };
        let kind = call.kind();
        self.turns.take_if(|(known, _)| *known != index);
        let play = || {
            (
                index,
                self.history
                    .seek(end)
                    .controller()
                    .passes
                    .turns(kind)
                    .into(),
            )
        };
        self.turns.get_or_insert_with(play).1.clone()
    }

    /// The call of the site's script, if the step's command makes one.
    fn script_stage(&mut self, position: Position) -> Option<Position> {
        let end = Position::end_of(position.beat);
        let command = self
            .history
            .command_of(&self.history.beats()[position.beat?]);
        let has_call = command.action.reaches_site_script()
            && !self.player(end).controller().site_script.runs.is_empty();
        has_call.then_some(Position {
            stage: Some(Stage::SiteScript),
            ..end
        })
    }

    fn partition_names(&mut self, position: Position) -> Vec<String> {
        let turns = self.turns(position);
        let config = self.history.head().controller().config.clone();
        turns
            .iter()
            .map(|turn| config.partition(turn.partition).name.clone())
            .collect()
    }

    /// The stages of a turn that come before its outcome.
    fn stages(&mut self, position: Position) -> Vec<Stage> {
        self.traced_turn(position)
            .map(|turn| turn.stages())
            .unwrap_or_default()
    }
}
