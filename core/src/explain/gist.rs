//! Chooses what a waiting job's summary says, of all that stands in its way.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::node_breakdown::{Group, NodeBreakdown, least_nodes, of_other_nodes};
use super::sentences::{Cause, Scene};
use super::summary::{compose, pair};
use super::words::sentence;

pub struct Gist {
    pub summary: String,
    /// The summary's heart in one clause: in full, then shorter.
    pub clauses: Vec<Clause>,
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub text: String,
    /// So it needs no "In partition p," among the clauses of other partitions.
    pub names_partition: bool,
}

impl Clause {
    pub fn new(text: String, names_partition: bool) -> Self {
        Self {
            text,
            names_partition,
        }
    }
}

impl fmt::Display for Clause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Gist {
    pub fn new(clauses: Vec<Clause>, additions: &[String]) -> Self {
        let wordings = Vec::from_iter(clauses.iter().map(|clause| sentence(&clause.text)));
        Self {
            summary: compose(&wordings, additions),
            clauses,
        }
    }

    pub fn of_cause(cause: &Cause, scene: &Scene) -> Self {
        let clauses = [cause.told(scene), cause.clause.clone()]
            .map(|text| Clause::new(text, cause.names_partition));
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
        let (cause, is_placed) = (first.telling(), lead.is_some());
        let own = first
            .brief_clauses(scene)
            .map(|text| Clause::new(text, cause.names_partition));
        let background = &cause.background;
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
        let joined = own.each_ref().map(|clause| {
            Clause::new(
                format!("{lead}: {clause}"),
                is_placed || clause.names_partition,
            )
        });
        // Where enough nodes fit, the cause is what they offer together, and not what others lack.
        let falls_short = !is_hopeless && survey.passing.len() >= least_nodes(scene);
        let brief = match total.filter(|_| falls_short) {
            Some(total) => Self::of_cause(total, scene).clauses,
            None => own.to_vec(),
        };
        let clauses = [joined.as_slice(), &brief].concat();
        let with_background = || {
            let mut wordings = clauses.iter().filter(|_| !background.is_empty());
            wordings.find_map(|clause| pair(&sentence(&clause.text), background))
        };
        let summary = with_background().or_else(|| {
            own.iter()
                .find_map(|clause| pair(&sentence(&lead), &sentence(&clause.text)))
        });
        match summary {
            Some(summary) => Self { summary, clauses },
            None => Self::new(clauses, &[]),
        }
    }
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
