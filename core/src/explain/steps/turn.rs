//! One job's turn in a pass, stage by stage.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::controller::sched::{JobTurn, TurnOutcome};
use crate::explain::diagnosis::PartitionDiagnosis;
use crate::explain::node_breakdown::NodeBreakdown;
use crate::explain::sentences::{Scene, describe};
use crate::explain::started::decisions;
use crate::explain::turn_trace::TurnTrace;
use crate::explain::words;
use crate::model::ids::NodeId;
use crate::model::sets::NodeSet;
use crate::model::trace::{self, Trace};
use crate::playback::{Player, Tick};
use crate::view::{self, Mark, Stage, StageResult};

pub struct TracedTurn {
    /// Just after the turn.
    player: Player,
    pub turn: JobTurn,
    pub digest: TurnTrace,
}

impl TracedTurn {
    /// `None` unless the player's next tick is a turn.
    pub fn play(mut player: Player) -> Option<Self> {
        let mut trace = Trace::on();
        let Tick::Turn(turn) = player.tick(&mut trace)? else {
            return None;
        };
        Some(Self {
            player,
            turn,
            digest: TurnTrace::of(&trace.into_nested()),
        })
    }

    /// Those before the outcome.
    pub fn stages(&self) -> Vec<Stage> {
        let was_tried = self
            .digest
            .stages
            .iter()
            .any(|stage| *stage != trace::Stage::Outcome);
        let is_entered = |stage: &Stage| {
            self.digest.stages.contains(&traced(*stage)) || *stage == Stage::Eligible
        };
        Stage::ALL
            .into_iter()
            .filter(|stage| was_tried && *stage != Stage::Outcome && is_entered(stage))
            .collect()
    }

    /// Up to `last`, or to the outcome.
    pub fn view(&self, last: Option<Stage>) -> view::Turn {
        let scene = self.scene();
        let mut stages: Vec<StageResult> = self
            .stages()
            .into_iter()
            .filter(|stage| last.is_none_or(|last| *stage <= last))
            .map(|stage| self.result(stage, &scene))
            .collect();
        if last.is_none() {
            let passed = matches!(
                self.turn.outcome,
                TurnOutcome::Started(_) | TurnOutcome::Planned { .. }
            );
            stages.push(StageResult {
                stage: Stage::Outcome,
                passed,
                sentence: self.outcome(&scene),
                rule: self.outcome_rule(&scene).into(),
            });
        }
        view::Turn {
            job: self.turn.label.to_string(),
            partition: scene.config.partition(self.turn.partition).name.clone(),
            stages,
        }
    }

    /// What the stages up to `last` have made of each node.
    pub fn marks(&self, last: Option<Stage>) -> BTreeMap<NodeId, Mark> {
        let last = last
            .or(self.stages().last().copied())
            .unwrap_or(Stage::Eligible);
        if last < Stage::UsableNodes {
            return BTreeMap::new();
        }
        let (scene, digest) = (
            self.scene(),
            self.digest.only(|stage| stage <= traced(last)),
        );
        let passing = &scene.config.partition(self.turn.partition).nodes - &digest.refused_nodes();
        let fitting = self.fitting();
        let mark = |node| match node {
            _ if last >= Stage::Choice
                && digest.chosen().is_some_and(|chosen| chosen.contains(node)) =>
            {
                Mark::Chosen
            }
            _ if !passing.contains(node) => Mark::RuledOut,
            _ if last >= Stage::Fit && fitting.is_some_and(|fitting| fitting.contains(node)) => {
                Mark::Fits
            }
            _ => Mark::Usable,
        };
        scene
            .config
            .all_nodes()
            .iter()
            .map(|node| (node, mark(node)))
            .collect()
    }

    /// The search for a single node ends at the first that fits, and tests no other.
    fn fitting(&self) -> Option<&NodeSet> {
        self.digest.fitting().or(self.digest.chosen())
    }

    pub fn scene(&self) -> Scene<'_> {
        let controller = self.player.controller();
        Scene {
            partition: Some(self.turn.partition),
            ..Scene::of(controller, &controller.jobs[self.turn.job])
        }
    }

    fn result(&self, stage: Stage, scene: &Scene) -> StageResult {
        let own = self.digest.only(|other| other == traced(stage));
        let survey =
            || NodeBreakdown::new(&self.digest.only(|other| other <= traced(stage)), scene);
        let block = own.blocks().into_iter().last();
        let block = block.map(|obstacle| describe(obstacle, scene));
        let mut passed = block.is_none();
        let mut rule = block.as_ref().and_then(|cause| cause.rule);
        let mut sentences: Vec<String> = match stage {
            Stage::Eligible if passed => {
                ["It is not held, and waits for no other job and no begin time.".into()].into()
            }
            Stage::Limits if passed && scene.config.accounting.enforce_limits => {
                ["It is within the limits of its partition, account and QOS.".into()].into()
            }
            Stage::Limits if passed => [
                "It is within its partition's limits, and no accounting limits are enforced."
                    .into(),
            ]
            .into(),
            Stage::UsableNodes | Stage::Fit => {
                let mut survey = survey();
                let refused_here = own.refused_nodes();
                survey
                    .groups
                    .retain(|group| group.nodes.overlaps(&refused_here));
                let fitting = self.fitting().filter(|_| stage == Stage::Fit);
                let left = fitting.unwrap_or(&survey.passing);
                passed &= !left.is_empty();
                let of_nodes = survey.groups.first().and_then(|group| group.telling().rule);
                rule = of_nodes.or(rule);
                let verb = if stage == Stage::Fit {
                    "fits on"
                } else {
                    "may use"
                };
                let nodes = if left.is_empty() {
                    "no node".into()
                } else {
                    scene.name_nodes(left)
                };
                let is_first_fit = self.digest.fitting().is_none() && *left != survey.passing;
                let rest = if is_first_fit {
                    ", so Slurm tests no further node"
                } else {
                    ""
                };
                let from = self.digest.not_before().filter(|from| *from > scene.now);
                let it = from.map_or("It".into(), |from| {
                    format!("From {}, it", scene.clock(from))
                });
                [format!("{it} {verb} {nodes}{rest}.")]
                    .into_iter()
                    .chain(survey.sentences(false, scene))
                    .collect()
            }
            _ => {
                let decided = decisions(&own, scene);
                rule = rule.or(decided.last().and_then(|cause| cause.rule));
                decided.iter().map(|cause| cause.sentence(scene)).collect()
            }
        };
        sentences.extend(block.map(|cause| cause.sentence(scene)));
        if sentences.is_empty() {
            sentences.extend(
                self.digest
                    .chosen()
                    .map(|nodes| format!("It gets {}.", scene.name_nodes(nodes))),
            );
        }
        StageResult {
            stage,
            passed,
            sentence: sentences.join(" "),
            rule: rule.unwrap_or(stage.rule()).into(),
        }
    }

    fn outcome_rule(&self, scene: &Scene) -> &'static str {
        let cause = || PartitionDiagnosis::blocked(&self.digest, scene).causes;
        let rule = match self.turn.outcome {
            TurnOutcome::Started(_) => None,
            TurnOutcome::Planned { .. } => Some("backfill#plans"),
            _ => cause().iter().find_map(|cause| cause.rule),
        };
        rule.unwrap_or(Stage::Outcome.rule())
    }

    fn outcome(&self, scene: &Scene) -> String {
        let (label, job) = (self.turn.label, &scene.jobs[self.turn.job]);
        let cause = || PartitionDiagnosis::blocked(&self.digest, scene).summary;
        match &self.turn.outcome {
            TurnOutcome::Started(_) => {
                let (nodes, cpus) = job
                    .allocation()
                    .map(|allocation| (scene.name_nodes(&allocation.nodes), allocation.cpus()))
                    .unwrap_or_default();
                format!(
                    "Job {label} starts on {nodes}, with {}.",
                    words::count(cpus, "CPU")
                )
            }
            TurnOutcome::Planned { start } => {
                let nodes = self
                    .digest
                    .chosen()
                    .map_or("nodes".into(), |nodes| scene.name_nodes(nodes));
                format!(
                    "Job {label} cannot start now, so backfill keeps {nodes} for it from {}.",
                    scene.clock(*start)
                )
            }
            TurnOutcome::Expected { start } => format!(
                "Job {label} could start at {}, but backfill keeps no nodes for it. {}",
                scene.clock(*start),
                cause()
            ),
            TurnOutcome::NotReached(_) => format!("Job {label} is not tried. {}", cause()),
            _ => format!("Job {label} waits. {}", cause()),
        }
    }
}

const fn traced(stage: Stage) -> trace::Stage {
    match stage {
        Stage::SiteScript | Stage::Eligible => trace::Stage::Eligible,
        Stage::Limits => trace::Stage::Limits,
        Stage::UsableNodes => trace::Stage::UsableNodes,
        Stage::Fit => trace::Stage::Fit,
        Stage::Choice => trace::Stage::Choice,
        Stage::Cores => trace::Stage::Cores,
        Stage::Outcome => trace::Stage::Outcome,
    }
}
