//! The verdicts gathered into a hundred groups at most.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::cause::WaitCause;
use super::verdict::Verdict;
use super::wording;
use crate::model::arrange::Arrange;
use crate::view::{CauseGroup, CauseKind, Certainty, JobName};

const MOST_GROUPS: usize = 100;
/// Where there are too many, the smallest go by their kind alone, and then by their certainty alone.
const KEPT_APART: [usize; 2] = [70, MOST_GROUPS - 4];

type Key = (WaitCause, Certainty, bool);

/// `jobs` has each waiting job's name and its number of tasks. `nodes` gives a group's hostlist.
pub fn gather(
    verdicts: &[Verdict],
    jobs: &[(JobName, u32)],
    nodes: impl Fn(&[&Verdict]) -> String,
) -> Vec<CauseGroup> {
    let key = |one: &Verdict| (one.cause.clone(), one.certainty, one.never);
    let mut groups = merged(verdicts.iter().map(|one| (key(one), [one].into())));
    for (round, kept) in KEPT_APART.into_iter().enumerate() {
        if groups.len() > MOST_GROUPS {
            let coarse =
                groups
                    .split_off(kept)
                    .into_iter()
                    .map(|((cause, certainty, never), members)| {
                        let (kind, never) = match round {
                            0 => (cause.kind(), never),
                            _ => (CauseKind::Other, never && certainty == Certainty::Known),
                        };
                        ((WaitCause::Various(kind), certainty, never), members)
                    });
            groups = merged(groups.into_iter().chain(coarse));
        }
    }
    let group = |((cause, certainty, never), members): (Key, Vec<&Verdict>)| {
        let mut places = Vec::from_iter(members.iter().flat_map(|one| &one.jobs).copied());
        places.sort_unstable();
        let example = members.iter().min_by_key(|one| Reverse(one.jobs.len()))?;
        Some(CauseGroup {
            cause: wording::of_group(&cause, places.len(), never),
            kind: cause.kind(),
            certainty,
            never,
            tasks: (places.iter().map(|place| jobs[*place].1)).fold(0, u32::saturating_add),
            jobs: places.iter().map(|place| jobs[*place].0.clone()).collect(),
            nodes: nodes(&members),
            example: example.example.clone(),
            summary: example.summary.clone(),
        })
    };
    groups.into_iter().filter_map(group).collect()
}

/// The largest first.
fn merged<'a>(
    groups: impl Iterator<Item = (Key, Vec<&'a Verdict>)>,
) -> Vec<(Key, Vec<&'a Verdict>)> {
    let mut by_key = BTreeMap::<Key, Vec<&Verdict>>::new();
    for (key, members) in groups {
        by_key.entry(key).or_default().extend(members);
    }
    let mut groups = Vec::from_iter(by_key);
    groups.arrange_by_key(|(_, members)| {
        Reverse(members.iter().map(|one| one.jobs.len()).sum::<usize>())
    });
    groups
}
