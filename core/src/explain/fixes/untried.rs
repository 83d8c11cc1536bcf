//! Cures that can be named, though no replay shows when they start the job.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::baseline::{Baseline, whole};
use super::node_line;
use crate::explain::sentences::FixHint;
use crate::view::{RemedyKind, UntriedFix};

/// Those that the answer's causes name, and that take more than Slurm's commands.
pub fn of_causes(ground: &Baseline) -> Vec<UntriedFix> {
    const MOST: usize = 3;
    let mut fixes: Vec<UntriedFix> = Vec::new();
    for lever in ground.causes.iter().flat_map(|cause| &cause.levers) {
        let fix = match lever {
            FixHint::Untried(fix) => Some(fix.clone()),
            FixHint::NodeLine(node) => node_line::correct(ground, *node)
                .is_none()
                .then(|| node_line::in_words(ground, *node)),
            _ => None,
        };
        fixes.extend(fix.filter(|fix| fixes.len() < MOST && !fixes.contains(fix)));
    }
    fixes
}

/// What the reason that Slurm gave in a paste calls for, whatever else the job asks for.
pub fn of_reason(ground: &Baseline) -> Option<UntriedFix> {
    let label = ground.job()?;
    let job = ground.controller.jobs.find(label)?;
    let mut pasted = ground.scenario.start.jobs.iter();
    let reason = pasted
        .find(|pasted| pasted.span == job.spec.span)?
        .reason
        .as_deref()?;
    let release = || format!("scontrol release {label}");
    let (kind, summary, line) = match reason {
        "JobHeldUser" => (RemedyKind::User, "Release the job.", release()),
        "JobHeldAdmin" => (RemedyKind::Administrator, "Release the job.", release()),
        "DependencyNeverSatisfied" => (
            RemedyKind::User,
            "Drop its dependency, if it can run without the job that it depended on.",
            format!("scontrol update JobId={} Dependency=", whole(label)),
        ),
        _ => return None,
    };
    Some(UntriedFix {
        summary: String::from(summary),
        kind,
        lines: [line].into(),
    })
}
