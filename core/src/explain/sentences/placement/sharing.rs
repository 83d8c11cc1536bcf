//! Why a job may not join the jobs on a node.

use alloc::format;
use alloc::string::String;

use crate::explain::sentences::{Cause, FixHint, Scene};
use crate::explain::words::agree;
use crate::model::command::Sharing;
use crate::model::config::{OverSubscribe, Partition};
use crate::model::ids::JobId;
use crate::model::obstacle::placement::Clash;
use crate::model::option::JobOption;
use crate::model::span::Span;

pub fn describe(clash: Clash, jobs: &[JobId], scene: &Scene) -> Cause {
    let them = scene.name_jobs(jobs);
    let verb = |one, many| agree(jobs.len(), one, many);
    let (has, runs, keeps) = (
        verb("has", "have"),
        verb("runs", "run"),
        verb("keeps", "keep"),
    );
    let mut names_partition = false;
    let (clause, condition, at) = match clash {
        Clash::TheirsIsWhole => (
            format!("{them} {has} the whole node"),
            "are not held whole by another job",
            theirs(jobs, "OverSubscribe", scene),
        ),
        Clash::MineIsWhole => {
            let (why, at) = why_whole(scene);
            (format!("{why}, and {them} {runs} there"), "are idle", at)
        }
        Clash::TheirsIsPrivate => (
            format!("{them} {keeps} other users off the node"),
            "are not kept for another user",
            theirs(jobs, "ExclusiveUser", scene),
        ),
        Clash::MineIsPrivate => (
            format!(
                "it may share a node only with {}'s jobs, and {them} {runs} there",
                scene.user
            ),
            "run no other user's job",
            mine("ExclusiveUser", scene),
        ),
        Clash::TheyDontShare => {
            let forcing = forcing(scene);
            names_partition = forcing.is_some();
            let (why, at) = why_sharing(forcing, scene);
            let refuses = verb("doesn't", "don't");
            (
                format!("{why}, so it can't join {them}, which {refuses} share, whatever is free"),
                "run only jobs that share",
                at,
            )
        }
        Clash::TheyShareElsewhere => (
            format!(
                "it doesn't share cores, so it can't join {them}, in another partition where cores are shared"
            ),
            "run no job of another partition that shares",
            theirs(jobs, "OverSubscribe", scene),
        ),
        Clash::TheyShare => (
            format!(
                "it doesn't share cores, so in this release it can't join {them}, which may, once another partition that shares has had a job"
            ),
            "run no job that shares cores",
            theirs(jobs, "OverSubscribe", scene),
        ),
        Clash::TheirBlock => (
            format!("{them} {keeps} other jobs out of the node's block"),
            "are in a block that no job keeps",
            theirs(jobs, "ExclusiveTopo", scene),
        ),
        Clash::MyBlock => (
            format!("it wants its blocks to itself, and {them} {runs} in this one"),
            "are in an idle block",
            mine("ExclusiveTopo", scene),
        ),
        Clash::Crowded => (
            format!("{them} {runs} there, as many as OverSubscribe allows"),
            "have room for one more job",
            scene.setting("OverSubscribe"),
        ),
    };
    let cause = Cause::new(clause)
        .condition(condition)
        .names_partition(names_partition)
        .named_jobs(jobs.iter().copied())
        .at(at);
    match (clash, scene.setting("OverSubscribe")) {
        (Clash::TheyDontShare, at @ Some(_)) => cause.at(at).lever(FixHint::Setting {
            at,
            name: "OverSubscribe",
            value: "NO".into(),
        }),
        _ => cause,
    }
}

fn why_whole(scene: &Scene) -> (String, Option<Span>) {
    let policy = scene
        .partition
        .map(|id| scene.config.partition(id).oversubscribe);
    if scene.options.sharing == Sharing::Exclusive {
        (
            "it asks for whole nodes".into(),
            scene.option(JobOption::Exclusive),
        )
    } else if policy == Some(OverSubscribe::Exclusive) {
        (
            "its partition gives out whole nodes".into(),
            scene.setting("OverSubscribe"),
        )
    } else if scene.config.select.linear {
        (
            "select/linear gives out whole nodes".into(),
            scene.setting("SelectType"),
        )
    } else {
        (
            format!("{} gives it whole nodes", JobOption::CoreSpec),
            scene.option(JobOption::CoreSpec),
        )
    }
}

/// The job's partition, if that makes it share.
fn forcing<'a>(scene: &Scene<'a>) -> Option<&'a Partition> {
    let partition = scene.config.partition(scene.partition?);
    matches!(partition.oversubscribe, OverSubscribe::Force(_)).then_some(partition)
}

fn why_sharing(forcing: Option<&Partition>, scene: &Scene) -> (String, Option<Span>) {
    match forcing {
        Some(partition) => (format!("partition {} makes it share", partition.name), None),
        None => (
            "it asks for --oversubscribe".into(),
            scene.option(JobOption::Oversubscribe),
        ),
    }
}

/// The job's `--exclusive`, else the partition's setting.
fn mine(setting: &str, scene: &Scene) -> Option<Span> {
    scene
        .option(JobOption::Exclusive)
        .or(scene.setting(setting))
}

/// The same for the first job in the way.
fn theirs(jobs: &[JobId], setting: &str, scene: &Scene) -> Option<Span> {
    let job = scene.jobs.get(*jobs.first()?)?;
    let of_partition = || scene.config.partition(job.partition).origins.of(setting);
    job.spec
        .options
        .origins
        .of(JobOption::Exclusive)
        .or_else(of_partition)
}
