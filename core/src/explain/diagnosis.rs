//! What keeps a waiting job from starting, found by giving it a traced turn on a clone.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::gist::{Clause, Gist};
use super::sentences::{Cause, Scene, describe};
use super::turn_trace::TurnTrace;

use super::node_breakdown::{NodeBreakdown, goes_by_parts, least_nodes};
use super::{remainder, words};
use crate::controller::Controller;
use crate::controller::sched::{Pass, PassKind, TurnOutcome};
use crate::model::arrange::Arrange;
use crate::model::ids::{JobId, PartitionId};
use crate::model::job::Job;
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::choice::ChoiceObstacle;
use crate::model::obstacle::life::LifeObstacle;
use crate::model::obstacle::pass::{PassNote, PassObstacle};
use crate::model::obstacle::placement::PlacementObstacle;
use crate::model::option::JobOption;

use crate::model::sets::NodeSet;
use crate::model::trace::{Note, Notes, Trace};

/// What stops a job in one partition, or everywhere.
#[derive(Clone, Debug, Default)]
pub struct PartitionDiagnosis {
    pub partition: Option<PartitionId>,
    pub summary: String,
    /// Its heart in one clause, for where there is more to say: in full, then shorter.
    pub clauses: Vec<Clause>,
    /// What stops the job as a whole, the most telling first.
    pub causes: Vec<Cause>,
    pub survey: NodeBreakdown,
    /// Why the main pass never tried it, which is what Slurm's `Priority` means.
    pub passed_over: Option<Cause>,
    /// Where it could run now, but for the queue.
    pub fits: Option<NodeSet>,
    /// It is a part of a heterogeneous job, and has no obstacle of its own.
    pub waits_for_partner: bool,
    /// The nodes would not do even if nothing ran on them.
    is_hopeless: bool,
}

impl PartitionDiagnosis {
    /// From the notes of a check that the job failed.
    pub fn blocked(digest: &TurnTrace, scene: &Scene) -> Self {
        let (totals, direct): (Vec<_>, Vec<_>) = digest
            .blocks()
            .into_iter()
            .partition(|obstacle| is_a_total(obstacle));
        let told = |obstacles: Vec<&Obstacle>| -> Vec<Cause> {
            obstacles
                .into_iter()
                .map(|obstacle| describe(obstacle, scene))
                .collect()
        };
        let (mut causes, total) = (told(direct), told(totals).pop());
        causes.arrange_by_key(|cause| !cause.lasting);
        let reached_nodes = total.is_some() || !digest.refusals().is_empty();
        let is_tested_idle = is_tested_idle(digest, scene);
        let survey = match reached_nodes {
            true if is_tested_idle => NodeBreakdown::new(&digest.of_idle_cluster(), scene),
            true => NodeBreakdown::new(digest, scene),
            false => NodeBreakdown::default(),
        };
        let is_hopeless = reached_nodes && (is_tested_idle || survey.is_too_small(scene));
        let is_wide = least_nodes(scene) > 1;
        let total =
            total.filter(|_| is_wide || !survey.passing.is_empty() || survey.groups.is_empty());
        let total = total.map(|total| match survey.most_ever() {
            most @ 1.. if survey.is_too_small(scene) => Cause {
                clause: format!(
                    "it needs {}, and at most {most} can be had by waiting",
                    words::count(least_nodes(scene), "node")
                ),
                ..total
            },
            _ if is_only_busy(&survey, scene)
                && scene
                    .option(JobOption::Nodelist)
                    .is_some_and(|at| total.spans.contains(&at)) =>
            {
                Cause {
                    clause: format!("{}, which is only busy, not down", total.clause),
                    ..total
                }
            }
            _ => remainder::explain(total, &survey.passing, is_hopeless, digest, scene),
        });
        let Gist { summary, clauses } = match causes.first() {
            Some(cause) => Gist::of_cause(cause, scene),
            None => Gist::of_nodes(total.as_ref(), &survey, is_hopeless, scene),
        };
        causes.extend(total);
        Self {
            partition: scene.partition,
            summary,
            clauses,
            is_hopeless,
            causes,
            survey,
            ..Self::default()
        }
    }

    pub fn of_cause(cause: Cause, scene: &Scene) -> Self {
        let Gist { summary, clauses } = Gist::of_cause(&cause, scene);
        Self {
            summary,
            clauses,
            causes: [cause].into(),
            ..Self::default()
        }
    }

    pub fn all_causes(&self) -> impl Iterator<Item = &Cause> {
        let on_nodes = self.survey.groups.iter().flat_map(|group| &group.causes);
        self.causes.iter().chain(on_nodes).chain(&self.passed_over)
    }

    /// No passing of time can open this route.
    pub fn is_closed(&self) -> bool {
        self.is_hopeless || self.causes.iter().any(|cause| cause.lasting)
    }
}

pub fn are_closed(routes: &[PartitionDiagnosis]) -> bool {
    !routes.is_empty() && routes.iter().all(PartitionDiagnosis::is_closed)
}

/// No passing of time can start this waiting job.
pub fn is_closed(controller: &Controller, job: &Job) -> bool {
    let mut parts = job.parts().filter_map(|part| controller.jobs.get(part));
    parts.any(|part| part.is_pending() && are_closed(&diagnose(controller, part, false)))
}

/// The test that failed was of all the job's nodes, as if nothing ran on them.
pub fn is_tested_idle(digest: &TurnTrace, scene: &Scene) -> bool {
    digest.ignores_jobs() && !goes_by_parts(scene) && scene.options.reservation.is_none()
}

/// Of the nodes that the job names, those that it can't have are merely in use.
fn is_only_busy(survey: &NodeBreakdown, scene: &Scene) -> bool {
    let named = scene
        .job
        .and_then(|job| scene.jobs[job].request.required_nodes.as_ref());
    let is_named = |nodes: &NodeSet| named.is_some_and(|named| named.overlaps(nodes));
    let mut groups = survey
        .groups
        .iter()
        .filter(|group| is_named(&group.nodes))
        .peekable();
    groups.peek().is_some()
        && groups.all(|group| !group.is_lasting() && group.jobs().next().is_some())
}

/// It only adds up what the nodes' own refusals say.
pub fn is_a_total(obstacle: &Obstacle) -> bool {
    use PassObstacle::{NoRoomInWindow, NoRoomUntil, RequiredNodesTaken};
    use PlacementObstacle::{RequiredNodes, WholeNodeCpus};
    matches!(
        obstacle,
        Obstacle::Placement(
            PlacementObstacle::TooFewNodes { .. } | RequiredNodes { .. } | WholeNodeCpus { .. }
        ) | Obstacle::Choice(ChoiceObstacle::Short { .. } | ChoiceObstacle::RequiredUnusable(_))
            | Obstacle::Pass(
                PassObstacle::TooFewNodes { .. }
                    | RequiredNodesTaken { .. }
                    | NoRoomUntil { .. }
                    | NoRoomInWindow { .. }
            )
    )
}

/// One route for each of the job's partitions, the most promising first. The controller's last
/// main pass must be up to date, and so must its last backfill if `backfilled`.
pub fn diagnose(controller: &Controller, job: &Job, backfilled: bool) -> Vec<PartitionDiagnosis> {
    let backfilled = backfilled && controller.config.scheduler.backfill_enabled;
    let mut routes = Vec::new();
    for partition in &job.spec.partitions {
        add_route(&mut routes, controller, job, *partition, backfilled);
    }
    routes.arrange_by_key(|route| (route.fits.is_none(), route.is_closed()));
    routes
}

fn add_route(
    routes: &mut Vec<PartitionDiagnosis>,
    controller: &Controller,
    job: &Job,
    partition: PartitionId,
    backfilled: bool,
) {
    let probe = |kind| Probe::new(controller, kind, job.id, partition);
    let main = probe(PassKind::Main);
    let scene = Scene {
        partition: Some(partition),
        ..Scene::of(controller, job)
    };
    let Some((outcome, notes)) = &main.turn else {
        let obstacle = main.admission.blocks().into_iter().next();
        let is_local = matches!(obstacle, Some(Obstacle::Life(LifeObstacle::Partition(..))));
        let route = obstacle.map(|obstacle| PartitionDiagnosis {
            partition: is_local.then_some(partition),
            ..PartitionDiagnosis::of_cause(describe(obstacle, &scene), &scene)
        });
        let route = route.filter(|route| routes.iter().all(|known| known.causes != route.causes));
        return routes.extend(route);
    };
    let passed_over = last_obstacle(controller, PassKind::Main, job, partition);
    let digest = TurnTrace::of(notes);
    let route = match outcome {
        TurnOutcome::Waits(PassObstacle::Preempting { .. })
            if matches!(passed_over, Some(PassObstacle::Preempting { .. })) =>
        {
            PartitionDiagnosis::blocked(&digest, &scene)
        }
        TurnOutcome::Started(_)
        | TurnOutcome::Waits(PassObstacle::Preempting { .. } | PassObstacle::NeedsBackfill) => {
            let backfill = backfilled.then(|| probe(PassKind::Backfill));
            queued(
                digest,
                backfill.as_ref(),
                passed_over,
                controller,
                job,
                partition,
            )
        }
        _ => PartitionDiagnosis::blocked(&digest, &scene),
    };
    let passed_over = passed_over
        .map(|obstacle| Obstacle::from(obstacle.clone()))
        .filter(|obstacle| !is_a_total(obstacle))
        .map(|obstacle| describe(&obstacle, &scene))
        .filter(|cause| !route.causes.contains(cause) && cause.jobs != [job.id]);
    routes.push(PartitionDiagnosis {
        passed_over,
        ..route
    });
}

/// The nodes would take the job, so the cause lies with the jobs ahead or with the passes.
fn queued(
    mut digest: TurnTrace,
    backfill: Option<&Probe>,
    passed_over: Option<&PassObstacle>,
    controller: &Controller,
    job: &Job,
    partition: PartitionId,
) -> PartitionDiagnosis {
    let scene = &Scene {
        partition: Some(partition),
        ..Scene::of(controller, job)
    };
    let turn = backfill.and_then(|probe| probe.turn.as_ref());
    let untried = Notes::default();
    let notes = turn.map_or(&untried, |(_, notes)| notes);
    let first_try = TurnTrace::of(&notes.at_first_start_time());
    // The main pass never tries a heterogeneous job, and backfill may find it room only later.
    if job.het.is_some() {
        let mut alone = controller.clone();
        alone.jobs[job.id].het = None;
        if let Some((_, notes)) = Probe::new(&alone, PassKind::Main, job.id, partition).turn {
            digest = TurnTrace::of(&notes);
        }
        let is_over_limit =
            (digest.blocks().iter()).any(|block| matches!(block, Obstacle::Limit(_)));
        if is_over_limit || digest.chosen().is_none() {
            return PartitionDiagnosis::blocked(&digest, scene);
        }
    }
    let fits = digest
        .chosen()
        .or(first_try.chosen().filter(|_| first_try.blocks().is_empty()))
        .cloned();
    digest.refuse_further(&first_try);
    let mut route = match fits {
        Some(_) => PartitionDiagnosis {
            partition: scene.partition,
            survey: NodeBreakdown::new(&digest, scene),
            ..PartitionDiagnosis::default()
        },
        None => PartitionDiagnosis::blocked(&TurnTrace::of(&notes.at_present()), scene),
    };
    let by_backfill =
        backfill.and_then(|_| last_obstacle(controller, PassKind::Backfill, job, partition));
    let by_backfill = by_backfill.filter(|obstacle| !matches!(obstacle, PassObstacle::NoPlan(_)));
    let by_backfill = by_backfill
        .map(|obstacle| Obstacle::from(obstacle.clone()))
        .filter(|obstacle| !is_a_total(obstacle));
    let in_plans = fits.as_ref().and_then(|fits| {
        route
            .survey
            .groups
            .iter()
            .find(|group| group.nodes.overlaps(fits))
    });
    let clause = match (&by_backfill, in_plans.zip(fits.as_ref())) {
        (None | Some(Obstacle::Pass(PassObstacle::OtherPart { .. })), None)
            if !route.summary.is_empty() =>
        {
            return route;
        }
        (None, Some((group, fits))) if fits.is_subset(&group.nodes) => group.clause_alone(scene),
        (None, Some((group, _))) => group.brief_clauses(scene)[0].clone(),
        _ => {
            let at_first_try = first_try
                .blocks()
                .into_iter()
                .find(|obstacle| !is_a_total(obstacle))
                .cloned();
            let by_main = match job.het {
                Some(_) => Some(PassObstacle::NeedsBackfill.into()),
                None => passed_over.map(|obstacle| Obstacle::from(obstacle.clone())),
            };
            let by_main = by_main.filter(|obstacle| !is_a_total(obstacle));
            let kept = || Some(controller.passes.kept_from(job.id, fits.as_ref()?)?.into());
            let Some(obstacle) = by_backfill.or(at_first_try).or(by_main).or_else(kept) else {
                return with_room_since(PartitionDiagnosis { fits, ..route }, scene);
            };
            route.waits_for_partner = matches!(
                obstacle,
                Obstacle::Pass(
                    PassObstacle::OtherPart { .. }
                        | PassObstacle::PartFailed { .. }
                        | PassObstacle::NeedsBackfill
                )
            );
            route.causes.insert(0, describe(&obstacle, scene));
            match obstacle {
                Obstacle::Pass(PassObstacle::Capped { .. }) => {
                    format!(
                        "no pass gets as far as trying it: {}",
                        route.causes[0].clause
                    )
                }
                _ => route.causes[0].told(scene),
            }
        }
    };
    let whole = fits
        .as_ref()
        .map(|nodes| format!("it fits on {} now, but {clause}", scene.name_nodes(nodes)));
    let names_partition = route
        .causes
        .first()
        .is_some_and(|cause| cause.names_partition);
    let clauses = whole
        .into_iter()
        .chain([clause])
        .map(|text| Clause::new(text, names_partition));
    let default_limit =
        (route.causes.is_empty() && job.spec.options.time_limit.is_none()).then(|| {
            let limit = job
                .spec
                .time_limit
                .unwrap_or(scene.config.partition(partition).max_time);
            format!(
                "It gives no --time, so its limit is {}.",
                words::limit(limit)
            )
        });
    let Gist { summary, clauses } = Gist::new(clauses.collect(), default_limit.as_slice());
    PartitionDiagnosis {
        fits,
        summary,
        clauses,
        ..route
    }
}

/// For a job that fits, where nothing in the queue stood in its way.
fn with_room_since(route: PartitionDiagnosis, scene: &Scene) -> PartitionDiagnosis {
    let Some(nodes) = &route.fits else {
        return route;
    };
    let nodes = scene.name_nodes(nodes);
    let cause = Cause::new(format!(
        "it fits on {nodes} now, but did not when the last main pass came to it"
    ))
    .rule("when-passes-fire#the-main-pass");
    PartitionDiagnosis {
        summary: cause.sentence(scene),
        clauses: [Clause::new(cause.clause.clone(), false)].into(),
        causes: [cause].into(),
        ..route
    }
}

/// What the last real pass of this kind held against the job, if the pass itself did.
fn last_obstacle<'a>(
    controller: &'a Controller,
    kind: PassKind,
    job: &Job,
    partition: PartitionId,
) -> Option<&'a PassObstacle> {
    let mut turns = controller.passes.turns(kind).iter();
    match &turns
        .rfind(|turn| turn.job == job.id && turn.partition == partition)?
        .outcome
    {
        TurnOutcome::Waits(obstacle) | TurnOutcome::NotReached(obstacle) => Some(obstacle),
        _ => None,
    }
}

/// A traced pass over one job in one partition, as if it waited in no other.
struct Probe {
    /// What kept the job out of the queue.
    admission: TurnTrace,
    /// Its last turn, as with `--prefer` or several QOS it has more than one.
    turn: Option<(TurnOutcome, Notes)>,
}

impl Probe {
    fn new(controller: &Controller, kind: PassKind, job: JobId, partition: PartitionId) -> Self {
        let (mut clone, mut trace) = (controller.clone(), Trace::on());
        clone.jobs[job].spec.partitions = [partition].into();
        clone.jobs[job].priority.by_partition.clear();
        let mut pass = Pass::probe(&mut clone, kind, job, &mut trace);
        pass.trust_accounts();
        let (admission, mut last) = (TurnTrace::of(&trace.into_nested()), None);
        for _ in 0..pass.queue().len() {
            let mut trace = Trace::on();
            let Some(turn) = pass.step(&mut clone, &mut trace) else {
                break;
            };
            if last.is_some() && turn.outcome.is_behind_itself() {
                break;
            }
            let notes = trace.into_nested();
            // Later turns would only meet what this one has taken, or has kept for itself.
            let is_settled = notes.all().into_iter().any(|note| {
                matches!(
                    note,
                    Note::Pass(
                        PassNote::Closes | PassNote::Planned { .. } | PassNote::Started { .. }
                    ) | Note::Blocked(Obstacle::Pass(PassObstacle::Preempting { .. }))
                )
            });
            last = Some((turn.outcome, notes));
            if is_settled {
                break;
            }
        }
        Self {
            admission,
            turn: last,
        }
    }
}
