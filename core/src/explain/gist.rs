//! Chooses what a waiting job's summary says, of all that stands in its way.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::diagnosis::PartitionDiagnosis;
use super::inquiry::Inquiry;
use super::sentences::{Cause, Scene};
use super::summary::{self, compose, pair};
use super::survey::{Group, NodeBreakdown};
use super::words::{self, sentence};

pub struct Gist {
    pub summary: String,
    /// The summary's heart in one clause: in full, then shorter.
    pub clauses: Vec<String>,
}

impl Gist {
    fn new(clauses: Vec<String>, additions: &[String]) -> Self {
        let wordings = Vec::from_iter(clauses.iter().map(|clause| sentence(clause)));
        Self {
            summary: compose(&wordings, additions),
            clauses,
        }
    }

    pub fn of_cause(cause: &Cause, scene: &Scene) -> Self {
        let clauses = [cause.told(scene), cause.clause.clone()];
        Self::new(clauses.into(), core::slice::from_ref(&cause.background))
    }

    /// `total` adds up what the nodes lack.
    pub fn of_nodes(
        total: Option<&Cause>,
        survey: &NodeBreakdown,
        is_hopeless: bool,
        scene: &Scene,
    ) -> Self {
        let groups = survey.telling(is_hopeless, scene);
        let Some((first, others)) = groups.split_first() else {
            return total.map_or(Self::new(Vec::new(), &[]), |total| {
                Self::of_cause(total, scene)
            });
        };
        let is_misplaced =
            is_hopeless && survey.passing.is_empty() && survey.groups.iter().all(Group::is_lasting);
        let lead = wrong_partition(scene).filter(|_| is_misplaced);
        let (own, background) = (first.brief_clauses(scene), &first.telling().background);
        let lead = match (lead, total) {
            (Some(lead), _) => lead,
            (None, Some(total)) if total.background.is_empty() => total.told(scene),
            (None, Some(total)) => return Self::of_cause(total, scene),
            (None, None) => {
                let mut additions = Vec::from([background.clone()]);
                additions.extend(of_other_nodes(first, others, scene));
                return Self::new(own.into(), &additions);
            }
        };
        let joined = own.each_ref().map(|clause| format!("{lead}: {clause}"));
        let clauses = [joined.as_slice(), &own].concat();
        let with_background = || {
            let mut wordings = clauses.iter().filter(|_| !background.is_empty());
            wordings.find_map(|clause| pair(&sentence(clause), background))
        };
        let summary = with_background().or_else(|| {
            own.iter()
                .find_map(|clause| pair(&sentence(&lead), &sentence(clause)))
        });
        match summary {
            Some(summary) => Self { summary, clauses },
            None => Self::new(clauses, &[]),
        }
    }
}

/// Wordings of what is wrong with the nodes that the first sentence leaves out.
pub fn of_other_nodes(first: &Group, others: &[Group], scene: &Scene) -> Vec<String> {
    let kind = |group: &Group| (group.telling().condition.clone(), group.is_lasting());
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
        .map(|clause| sentence(&clause))
        .collect()
}

/// Names the partition, where the cluster has nodes outside it.
fn wrong_partition(scene: &Scene) -> Option<String> {
    let partition = scene.config.partition(scene.partition?);
    let default = match scene.options.partitions.is_empty() {
        true => ", the default,",
        false => "",
    };
    (partition.nodes.len() < scene.config.nodes.len()).then(|| {
        format!(
            "no node of partition {}{default} can take it",
            partition.name
        )
    })
}

/// For a job that may wait in several partitions.
pub fn of_routes(routes: &[PartitionDiagnosis], scene: &Scene) -> String {
    let Some((first, others)) = routes.split_first() else {
        return String::new();
    };
    let Some(second) = others.iter().find(|route| route.summary != first.summary) else {
        return first.summary.clone();
    };
    let name = |route: &PartitionDiagnosis| Some(&scene.config.partition(route.partition?).name);
    let placed = |route: &PartitionDiagnosis| -> Vec<String> {
        let place = |clause: &String| match name(route) {
            Some(name) if !clause.contains(&format!("partition {name}")) => {
                format!("In partition {name}, {clause}.")
            }
            _ => sentence(clause),
        };
        route.clauses.iter().map(place).collect()
    };
    let names: Vec<_> = others.iter().filter_map(name).collect();
    let noun = words::agree(names.len(), "partition", "partitions");
    let mut additions = if others.len() == 1 {
        placed(second)
    } else {
        Vec::new()
    };
    additions.extend(
        (!names.is_empty())
            .then(|| format!("It can't start in {noun} {} either.", words::list(names))),
    );
    compose(&placed(first), &additions)
}

/// `own` is the job's own obstacle. What other jobs did to it, as in `past`, comes second.
pub fn of_waiting(inquiry: &Inquiry, own: &str, past: Option<&String>, scene: &Scene) -> String {
    let chain = &inquiry.chain;
    if let Some(held_up) = &chain.held_up {
        return compose(&chain.dead_end_briefs, core::slice::from_ref(held_up));
    }
    let mut additions = Vec::from_iter(chain.dead_end_briefs.iter().cloned());
    additions.extend(past.cloned());
    let causes = inquiry
        .queue_jumping
        .iter()
        .chain(&chain.lead)
        .chain(&inquiry.premise);
    additions.extend(causes.flat_map(|cause| summary::wordings(&cause.told(scene), cause)));
    let clauses = match inquiry.routes.as_slice() {
        [route] if route.summary == own => route.clauses.as_slice(),
        _ => &[],
    };
    let with_clause = |second: &String| {
        clauses
            .iter()
            .find_map(|clause| pair(&sentence(clause), second))
    };
    additions
        .iter()
        .find_map(with_clause)
        .unwrap_or_else(|| summary::followed_by(own, &additions))
}
