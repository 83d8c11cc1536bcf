//! The scenario with another plausible value in place of an assumed one.

use alloc::rc::Rc;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::stage::alone;
use crate::controller::Controller;
use crate::explain::diagnosis::{are_closed, diagnose};
use crate::model::assumption::{Assumption, Fact};
use crate::model::command::JobOptions;
use crate::model::config::{Config, MemoryRequest};
use crate::model::ids::JobId;
use crate::model::reason::Reason;
use crate::model::release::{Release, Rules};
use crate::model::scenario::Scenario;
use crate::model::time::{Duration, TimeLimit};
use crate::model::trace::Trace;
use crate::playback::Player;

/// Beyond these nothing is replayed, and what could matter is taken to.
const MOST_TICKS: u64 = 500;
const MOST_JOBS_TIMES_NODES: usize = 2_000_000;

/// What stands in a job's way, apart from the queue.
#[derive(PartialEq)]
pub struct VariantVerdict {
    pub reason: Reason,
    is_closed: bool,
    summaries: Vec<String>,
}

impl VariantVerdict {
    pub fn of(controller: &Controller, id: JobId) -> Self {
        let job = controller.jobs.get(id).filter(|job| job.is_pending());
        let routes = job.map_or(Vec::new(), |job| diagnose(controller, job, false));
        Self {
            reason: alone(controller, id),
            is_closed: are_closed(&routes),
            summaries: routes.into_iter().map(|route| route.summary).collect(),
        }
    }
}

/// The verdict on each variant. Empty where there is none, or it would take too long.
pub fn replay(player: &Player, assumption: &Assumption, job: JobId) -> Vec<VariantVerdict> {
    let scenario = &player.scenario;
    let size = scenario.start.jobs.len() * scenario.config.nodes.len();
    if player.ticks > MOST_TICKS || size > MOST_JOBS_TIMES_NODES {
        return Vec::new();
    }
    let verdict = |mut variant: Scenario| {
        variant.commands.truncate(player.begun);
        let mut other = Player::new(Rc::new(variant));
        while other.ticks < player.ticks + MOST_TICKS && other.tick(&mut Trace::off()).is_some() {}
        VariantVerdict::of(other.controller(), job)
    };
    variants(scenario, assumption)
        .into_iter()
        .map(verdict)
        .collect()
}

fn variants(scenario: &Scenario, assumption: &Assumption) -> Vec<Scenario> {
    let config = |change: &dyn Fn(&mut Config)| {
        let mut variant = scenario.clone();
        change(Rc::make_mut(&mut variant.config));
        variant
    };
    // What running jobs hold is not worked out from their options.
    let waiting = |change: &dyn Fn(&mut JobOptions)| {
        let mut variant = scenario.clone();
        for job in &mut variant.start.jobs {
            if job.state == "PENDING" && assumption.extent.covers(&job.id.to_string()) {
                change(Rc::make_mut(&mut job.options));
            }
        }
        variant
    };
    match assumption.fact {
        Fact::Release => (Release::MEASURED.into_iter())
            .filter(|release| *release != scenario.config.release)
            .map(|release| {
                config(&|config| {
                    // Under this rule Slurm would have given `InvalidAccount` as the reason.
                    let no_database_invalidates_account =
                        config.rules.no_database_invalidates_account;
                    config.release = release;
                    config.rules = Rules {
                        no_database_invalidates_account,
                        ..release.rules()
                    };
                })
            })
            .collect(),
        Fact::Settings => {
            let mut held = scenario.start.jobs.iter().flat_map(|job| &job.holdings);
            let shows_memory = held.any(|held| held.memory > 0);
            [config(&|config| {
                let parameters = &mut config.select.parameters;
                parameters.memory = shows_memory || !parameters.memory;
            })]
            .into()
        }
        Fact::NodeMemory => [|size| size / 4, |size: u64| size.saturating_mul(4)]
            .map(|resize: fn(u64) -> u64| {
                config(&|config| {
                    for node in &mut config.nodes {
                        if assumption.extent.covers(&node.name) {
                            let shape = Rc::make_mut(&mut node.shape);
                            shape.memory = resize(shape.memory).max(shape.system_memory + 1);
                        }
                    }
                })
            })
            .into(),
        Fact::JobMemory => [MemoryRequest::PerCpu(100), MemoryRequest::PerNode(0)]
            .map(|memory| waiting(&|options| options.memory = Some(memory)))
            .into(),
        Fact::TimeLimit => [
            TimeLimit::Of(Duration::MINUTE),
            TimeLimit::Of(Duration::DAY),
        ]
        .map(|limit| waiting(&|options| options.time_limit = Some(limit)))
        .into(),
        Fact::Exclusive => [waiting(&|options| options.sharing = Default::default())].into(),
        _ => Vec::new(),
    }
}
