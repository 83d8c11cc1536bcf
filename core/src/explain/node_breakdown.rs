//! The nodes grouped by what stops a job on them, and the funnel that leads there.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use super::likeness::Figures;
use super::sentences::{Cause, Scene, describe};
use super::turn_trace::TurnTrace;
use super::words::{self, conjugated};
use crate::model::arrange::Arrange;
use crate::model::config::OverSubscribe;
use crate::model::ids::{JobId, NodeId};
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::placement::PlacementObstacle;
use crate::model::sets::NodeSet;
use crate::view::{Blocker, Sieve};

/// Nodes that fail the same conditions by different amounts are told apart up to this many ways.
const MOST_VARIANTS: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct NodeBreakdown {
    /// The nodes that got furthest come first.
    pub groups: Vec<Group>,
    pub funnel: Vec<Sieve>,
    /// The nodes that passed every condition.
    pub passing: NodeSet,
}

#[derive(Clone, Debug)]
pub struct Group {
    pub nodes: NodeSet,
    pub causes: Vec<Cause>,
    /// One for each cause.
    failures: Vec<Failure>,
    /// The nodes that `causes` speaks of. The rest fail the same conditions by more, or for other jobs.
    closest: NodeSet,
    /// The jobs in the way on the rest.
    other_jobs: Vec<JobId>,
    /// The rest, with their own amounts.
    variants: Vec<Group>,
}

/// How a node fails one check. Nodes with equal failures are told of together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Failure {
    /// Its place among the checks, in the order first failed.
    check: usize,
    lasting: bool,
    figures: Figures,
}

type FailuresByNode = BTreeMap<NodeId, Vec<(Failure, Cause)>>;

impl NodeBreakdown {
    pub fn new(digest: &TurnTrace, scene: &Scene) -> Self {
        let all = scene.config.all_nodes();
        let mut passing = scene
            .partition
            .map_or(all.clone(), |id| scene.config.partition(id).nodes.clone());
        let mut funnel = vec![Sieve {
            condition: "in the cluster".into(),
            nodes: all.len() as u32,
        }];
        if let Some(id) = scene.partition.filter(|_| passing != all) {
            let condition = conjugated(
                &format!("are in partition {}", scene.config.partition(id).name),
                passing.len(),
            );
            funnel.push(Sieve {
                condition,
                nodes: passing.len() as u32,
            });
        }
        if let Some(named) = named_nodes(scene) {
            passing &= named;
            funnel.push(Sieve {
                condition: conjugated("are named by --nodelist", passing.len()),
                nodes: passing.len() as u32,
            });
        }
        let (conditions, causes) = causes_by_node(digest, scene, &passing);
        for (check, condition) in conditions.iter().enumerate() {
            let before = passing.len();
            passing.retain(|node| {
                causes
                    .get(&node)
                    .into_iter()
                    .flatten()
                    .all(|(failure, _)| failure.check != check)
            });
            if passing.len() < before {
                funnel.push(Sieve {
                    condition: conjugated(condition, passing.len()),
                    nodes: passing.len() as u32,
                });
            }
        }
        let mut groups = group(causes);

        groups.arrange_by_key(|group| {
            (
                group.is_lasting(),
                core::cmp::Reverse((group.failures[0].check, group.nodes.len())),
                group.nodes.first(),
            )
        });
        Self {
            groups,
            funnel,
            passing,
        }
    }

    /// How many nodes pass, or may once other jobs are gone.
    pub fn most_ever(&self) -> usize {
        let passing = self.groups.iter().filter(|group| !group.is_lasting());
        self.passing.len() + passing.map(|group| group.nodes.len()).sum::<usize>()
    }

    pub fn is_too_small(&self, scene: &Scene) -> bool {
        self.most_ever() < least_nodes(scene) && has_one_set_of_nodes(scene)
    }

    /// The groups, each with its most telling cause alone, and the most telling first.
    pub fn telling(&self, lasting_first: bool, scene: &Scene) -> Vec<Group> {
        let mut merged: Vec<Group> = Vec::new();
        let is_beside_the_point =
            |group: &Group| lasting_first && self.is_too_small(scene) && !group.is_lasting();
        for group in self
            .groups
            .iter()
            .filter(|group| !is_beside_the_point(group))
        {
            let alone = Group {
                causes: [group.telling().clone()].into(),
                failures: [group.failures[group.most_telling()].clone()].into(),
                nodes: group.nodes.clone(),
                closest: group.closest.clone(),
                other_jobs: group.other_jobs.clone(),
                variants: Vec::new(),
            };
            let is_alike = |known: &&mut Group| known.failures == alone.failures;
            match merged.iter_mut().find(is_alike) {
                Some(known) => known.absorb(&alone),
                None => merged.push(alone),
            }
        }
        let named = scene.job.and_then(|job| scene.jobs.get(job));
        let named = named.and_then(|job| job.request.required_nodes.as_ref());
        merged.arrange_by_key(|group| {
            (
                named.is_some_and(|named| !named.overlaps(&group.nodes)),
                group.is_lasting() != lasting_first,
            )
        });
        merged
    }

    /// The two most telling groups, in a sentence each.
    pub fn sentences(&self, lasting_first: bool, scene: &Scene) -> Vec<String> {
        let groups = self.telling(lasting_first, scene);
        let Some((first, others)) = groups.split_first() else {
            return Vec::new();
        };
        let [own, _] = first.brief_clauses(scene);
        let rest = of_other_nodes(first, others, scene).into_iter().take(1);
        [words::sentence(&own)].into_iter().chain(rest).collect()
    }

    /// What stops the job on this very node.
    pub fn cause_on(&self, node: NodeId) -> Option<&Cause> {
        let group = self
            .groups
            .iter()
            .find(|group| group.nodes.contains(node))?;
        let mut variants = group.variants.iter();
        let own = variants.find(|variant| variant.nodes.contains(node));
        Some(own.unwrap_or(group).telling())
    }
}

pub fn least_nodes(scene: &Scene) -> usize {
    let job = scene.job.map(|job| &scene.jobs[job]);
    job.map_or(1, |job| job.request.min_nodes.max(1) as usize)
}

/// With counts or alternatives, a node that lacks one feature may still serve for another.
pub fn goes_by_parts(scene: &Scene) -> bool {
    let mut features = (scene.options.constraint.iter()).chain(&scene.options.prefer);
    features.any(|text| text.contains(['[', '*']))
}

/// The nodes of `--prefer` need not match `--constraint`.
pub fn has_one_set_of_nodes(scene: &Scene) -> bool {
    !goes_by_parts(scene) && scene.options.prefer.is_none()
}

/// The job's `--nodelist`, if it can have no node besides.
pub fn named_nodes<'a>(scene: &Scene<'a>) -> Option<&'a NodeSet> {
    let request = &scene.jobs.get(scene.job?)?.request;
    request.required_nodes.as_ref().filter(|named| {
        request
            .max_nodes
            .is_some_and(|most| most as usize <= named.len())
    })
}

/// Each condition in the order first failed, and what each node fails.
fn causes_by_node(
    digest: &TurnTrace,
    scene: &Scene,
    nodes: &NodeSet,
) -> (Vec<String>, FailuresByNode) {
    let (mut checks, mut causes) = (Vec::<(&Obstacle, String)>::new(), FailuresByNode::new());
    let ignores_jobs = digest.ignores_jobs();
    let shares = scene.partition.is_some_and(|id| {
        matches!(
            scene.config.partition(id).oversubscribe,
            OverSubscribe::Force(_) | OverSubscribe::Yes(_)
        )
    });
    let may_overlap = shares || scene.config.preemption.mode.gang;
    for (mut refused, obstacle) in digest.refusals() {
        refused.retain(|node| nodes.contains(*node));
        if refused.is_empty()
            || *obstacle == Obstacle::Placement(PlacementObstacle::OutsidePartition)
        {
            continue;
        }
        let mut cause = describe(
            obstacle,
            &Scene {
                node: Some(refused[0]),
                ..*scene
            },
        );
        if ignores_jobs {
            cause.jobs.clear();
        }
        // A node that is ruled out already is tested for idle cores only, which such a job can do without.
        let is_doubtful = may_overlap
            && !cause.lasting
            && matches!(
                obstacle,
                Obstacle::Placement(PlacementObstacle::Cpus { .. })
            );
        let known = checks
            .iter()
            .position(|(known, _)| known.is_of_same_check(obstacle));
        let failure = Failure {
            check: known.unwrap_or(checks.len()),
            lasting: cause.lasting,
            figures: Figures::of(
                obstacle,
                &Scene {
                    node: Some(refused[0]),
                    ..*scene
                },
            ),
        };
        checks.extend(known.is_none().then(|| (obstacle, cause.condition.clone())));
        for node in refused {
            let known = causes.entry(node).or_default();
            if (known.is_empty() || !is_doubtful)
                && known.iter().all(|(known, _)| known.check != failure.check)
            {
                known.push((failure.clone(), cause.clone()));
            }
        }
    }
    let conditions = checks.into_iter().map(|(_, condition)| condition);
    (conditions.collect(), causes)
}

fn group(causes: FailuresByNode) -> Vec<Group> {
    let mut families = BTreeMap::<_, BTreeMap<Vec<Failure>, Group>>::new();
    for (node, causes) in causes {
        let (failures, causes): (Vec<Failure>, _) = causes.into_iter().unzip();
        let checks = Vec::from_iter(
            failures
                .iter()
                .map(|failure| (failure.check, failure.lasting)),
        );
        let group = Group {
            nodes: [node].into_iter().collect(),
            causes,
            failures: failures.clone(),
            closest: [node].into_iter().collect(),
            other_jobs: Vec::new(),
            variants: Vec::new(),
        };
        let variants = families.entry(checks).or_default();
        match variants.get_mut(&failures) {
            Some(known) => known.absorb(&group),
            None => drop(variants.insert(failures, group)),
        }
    }
    families
        .into_values()
        .flat_map(|variants| condense(variants.into_values().collect()))
        .collect()
}

/// Lets the variant with the most to spare speak for many.
fn condense(mut variants: Vec<Group>) -> Vec<Group> {
    if variants.len() <= MOST_VARIANTS {
        return variants;
    }
    let spare = |group: &Group| {
        group
            .causes
            .iter()
            .map(|cause| cause.amounts.as_ref().map(|amounts| amounts.free))
            .collect::<Vec<_>>()
    };
    variants.arrange_by_key(|group| (core::cmp::Reverse(spare(group)), group.nodes.first()));
    let mut best = variants.remove(0);
    for variant in &variants {
        best.nodes |= &variant.nodes;
        best.other_jobs.extend(variant.jobs());
    }
    best.other_jobs.arrange();
    best.other_jobs.dedup();
    best.variants = variants;
    vec![best]
}

impl Group {
    fn absorb(&mut self, other: &Self) {
        self.nodes |= &other.nodes;
        self.closest |= &other.closest;
        self.other_jobs.extend(&other.other_jobs);
        self.other_jobs.arrange();
        self.other_jobs.dedup();
        for (mine, theirs) in self.causes.iter_mut().zip(&other.causes) {
            let new: Vec<JobId> = theirs
                .jobs
                .iter()
                .copied()
                .filter(|job| !mine.jobs.contains(job))
                .collect();
            mine.jobs.extend(new);
        }
    }

    pub fn is_lasting(&self) -> bool {
        self.causes.iter().any(|cause| cause.lasting)
    }

    pub fn jobs(&self) -> impl Iterator<Item = JobId> {
        self.causes
            .iter()
            .flat_map(|cause| &cause.jobs)
            .chain(&self.other_jobs)
            .copied()
    }

    /// "on n[1-2], it needs …": with the jobs in the way, then without.
    pub fn brief_clauses(&self, scene: &Scene) -> [String; 2] {
        let (cause, nodes) = (self.telling(), scene.name_nodes(&self.closest));
        let place = match self.closest.len() < self.nodes.len() {
            true => format!(
                "{nodes} (and it is no better on {} more)",
                self.nodes.len() - self.closest.len()
            ),
            false => nodes,
        };
        [cause.told(scene), cause.clause.clone()].map(|clause| format!("on {place}, {clause}"))
    }

    /// For a reader who knows which nodes are meant.
    pub fn clause_alone(&self, scene: &Scene) -> String {
        match self.closest.len() < self.nodes.len() {
            true => self.brief_clauses(scene)[0].clone(),
            false => self.telling().told(scene),
        }
    }

    fn with_nodes(&self, cause: &Cause, scene: &Scene) -> String {
        let clause = format!(
            "on {}, {}",
            scene.name_nodes(&self.closest),
            cause.told(scene)
        );
        let rest = &self.nodes - &self.closest;
        let (names, are) = (
            scene.name_nodes(&rest),
            words::agree(rest.len(), "is", "are"),
        );
        let worse = if cause.amounts.is_some() {
            " or worse"
        } else {
            ""
        };
        match self.other_jobs.as_slice() {
            _ if rest.is_empty() => clause,
            [] => format!("{clause}; {names} {are} alike{worse}"),
            jobs => format!(
                "{clause}; {names} {are} alike{worse}, with {}",
                scene.name_jobs(jobs)
            ),
        }
    }

    fn alone(&self, cause: &Cause, scene: &Scene) -> String {
        match self.closest.len() < self.nodes.len() {
            true => self.with_nodes(cause, scene),
            false => cause.told(scene),
        }
    }

    fn most_telling(&self) -> usize {
        let lasting = self.causes.iter().position(|cause| cause.lasting);
        lasting.unwrap_or(0)
    }

    pub fn telling(&self) -> &Cause {
        &self.causes[self.most_telling()]
    }

    pub fn blocker(&self, scene: &Scene) -> Blocker {
        let finding = |cause: &Cause| {
            let of_all = Cause {
                clause: self.alone(cause, scene),
                ..cause.clone()
            };
            of_all
                .named_jobs(self.other_jobs.iter().copied())
                .finding(scene)
        };
        Blocker {
            nodes: scene.config.hostlist(&self.nodes),
            count: self.nodes.len() as u32,
            findings: self.causes.iter().map(finding).collect(),
        }
    }
}

/// Wordings of what is wrong with the nodes that the first sentence leaves out.
pub fn of_other_nodes(first: &Group, others: &[Group], scene: &Scene) -> Vec<String> {
    let kind = |group: &Group| {
        (
            group.failures[group.most_telling()].check,
            group.is_lasting(),
        )
    };
    let unlike = others.iter().find(|group| kind(group) != kind(first));
    let clauses = unlike
        .into_iter()
        .flat_map(|group| group.brief_clauses(scene));
    let count: usize = others.iter().map(|group| group.nodes.len()).sum();
    let is_busy = |group: &Group| !group.is_lasting() && group.jobs().next().is_some();
    let state = match others.iter().all(is_busy) {
        true => "taken",
        false => "ruled out",
    };
    let rest = match count {
        0 => None,
        1 => Some(format!("one more node is {state} too")),
        _ => Some(format!("another {count} nodes are {state} too")),
    };
    clauses
        .chain(rest)
        .map(|clause| words::sentence(&clause))
        .collect()
}
