//! Adds the work of the site's script to an answer, and tells it as a step of its own.

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::sentences::{Cause, FixHint, Scene, site_script};
use super::{summary, words};
use crate::controller::Controller;
use crate::model::command::JobOptions;
use crate::model::ids::UserId;
use crate::model::job::Job;
use crate::model::site_script::{FieldChange, ScriptRun, option_of};
use crate::view::{Answer, Certainty, Finding};

/// A script that changes a job at each of many updates would fill the answer.
const MOST_RUNS: usize = 4;

/// `runs` are those that the job, or the request, has been through.
pub fn add(answer: &mut Answer, runs: &[Rc<ScriptRun>], has_started: bool, scene: &Scene) {
    let passed = runs.iter().filter(|run| !run.refuses());
    let findings = answer.blockers.iter().flat_map(|blocker| &blocker.findings);
    let blamed: Vec<u32> = findings.flat_map(|finding| finding.lines.clone()).collect();
    let told = passed.clone().rev().take(MOST_RUNS);
    for cause in told.filter_map(|run| site_script::changes(run, false, scene)) {
        answer.chain.insert(0, cause.finding(scene));
    }
    // A change that the obstacle points at, or a new partition, is news enough for the summary.
    let news = passed.rev().find_map(|run| {
        let is_blamed =
            |change: &&FieldChange| change.span.is_some_and(|span| blamed.contains(&span.line));
        let moved = || {
            run.changes
                .iter()
                .find(|change| change.field == "partition")
        };
        let change = run.changes.iter().find(is_blamed).or_else(moved)?;
        let alone = ScriptRun {
            changes: [change.clone()].into(),
            ..ScriptRun::clone(run)
        };
        site_script::changes(&alone, true, scene)
    });
    if let Some(news) = news.map(|cause| words::sentence(&cause.clause)) {
        answer.summary = match has_started {
            true => summary::compose(&[news], core::slice::from_ref(&answer.summary)),
            false => summary::followed_by(&answer.summary, &[news]),
        };
    }
    for found in runs.iter().flat_map(|run| run.diagnostics(scene.config)) {
        let caveat = Finding {
            sentence: found.message,
            lines: [found.span.line].into(),
            ..Finding::default()
        };
        answer.certainty = answer.certainty.max(Certainty::Likely);
        if !answer.caveats.contains(&caveat) {
            answer.caveats.push(caveat);
        }
    }
}

/// For the search for fixes: each line of the script that changed the job, with the options that it read.
pub fn causes(job: &Job) -> Vec<Cause> {
    let own = job
        .spec
        .script_runs
        .iter()
        .filter(|run| !run.is_written && !run.does_nothing());
    let cause = |run: &Rc<ScriptRun>| {
        let lines = run.changes.iter().filter_map(|change| change.span);
        let read = run.read.iter().filter_map(|field| option_of(field));
        Cause {
            levers: lines
                .take(MOST_RUNS)
                .map(FixHint::WithoutScriptLine)
                .collect(),
            spans: read
                .filter_map(|option| job.spec.options.origins.of(option))
                .collect(),
            ..Cause::default()
        }
    };
    own.take(MOST_RUNS).map(cause).collect()
}

/// What the script did during the last command, which `user` gave.
pub fn tell(controller: &Controller, user: UserId) -> String {
    let options = JobOptions::default();
    let scene = Scene::of_request(controller, user, &options);
    let mut sentences = Vec::new();
    for run in controller.site_script.runs.iter().take(MOST_RUNS) {
        let cause = match run.refuses() {
            true => Some(site_script::refusal(run, &scene)),
            false => site_script::changes(run, false, &scene),
        };
        sentences.extend(cause.map(|cause| cause.sentence(&scene)));
        sentences.extend(
            run.diagnostics(scene.config)
                .into_iter()
                .map(|found| found.message),
        );
    }
    sentences.dedup();
    sentences.join(" ")
}
