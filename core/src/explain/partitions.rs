//! One answer from what stops a job in each of its partitions.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::diagnosis::PartitionDiagnosis;
use super::gist::Clause;
use super::sentences::Scene;
use super::summary::compose;
use super::words::{self, sentence};
use crate::view::{Answer, Blocker, Finding};

/// The summary, funnel and blockers of a job's routes.
pub fn lay_out(routes: &[PartitionDiagnosis], scene: &Scene) -> Answer {
    let mut blockers: Vec<Blocker> = Vec::new();
    for route in routes {
        let on_nodes = route.survey.groups.iter().map(|group| group.blocker(scene));
        let on_nodes: Vec<Blocker> = on_nodes.collect();
        let is_new = |finding: &Finding| {
            !on_nodes
                .iter()
                .any(|group| group.findings.contains(finding))
        };
        let findings = route.causes.iter().map(|cause| cause.finding(scene));
        let own = Blocker {
            findings: findings.filter(is_new).collect(),
            ..Blocker::default()
        };
        let own = (!own.findings.is_empty()).then_some(own);
        for blocker in own.into_iter().chain(on_nodes) {
            if !blockers.contains(&blocker) {
                blockers.push(blocker);
            }
        }
    }
    Answer {
        summary: summary(routes, scene),
        funnel: routes
            .first()
            .map(|route| route.survey.funnel.clone())
            .unwrap_or_default(),
        blockers,
        ..Answer::default()
    }
}

pub fn summary(routes: &[PartitionDiagnosis], scene: &Scene) -> String {
    let Some((first, others)) = routes.split_first() else {
        return String::new();
    };
    let Some(second) = others.iter().find(|route| route.summary != first.summary) else {
        return first.summary.clone();
    };
    let name = |route: &PartitionDiagnosis| Some(&scene.config.partition(route.partition?).name);
    let placed = |route: &PartitionDiagnosis| -> Vec<String> {
        let place = |clause: &Clause| match name(route) {
            Some(name) if !clause.names_partition => {
                format!("In partition {name}, {clause}.")
            }
            _ => sentence(&clause.text),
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
