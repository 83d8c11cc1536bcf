//! Keeps an answer at the moment of its question, where the next passes start other jobs.
//!
//! An inquiry looks past those passes. Told as it is, it would speak of jobs that the map and the
//! queue still show as waiting.

use alloc::format;
use alloc::vec::Vec;

use super::chain::Chain;
use super::diagnosis::diagnose;
use super::sentences::{Cause, Scene};
use super::waiting::lay_out;
use super::words;
use crate::controller::Controller;
use crate::model::job::Job;
use crate::view::{Answer, Finding};

/// `answer` tells how the job stands after the `premise`. That becomes its first step.
pub fn restate(answer: &mut Answer, premise: &Cause, asked: &Controller, job: &Job) {
    let scene = Scene::of(asked, job);
    let routes = diagnose(asked, job, false);
    let Some(route) = routes.first() else { return };
    let (present, coming) = (lay_out(&routes, &scene), premise.finding(&scene));
    let later = Finding {
        sentence: format!("{} From then on: {}", coming.sentence, answer.summary),
        ..coming.clone()
    };
    let mut links = Vec::new();
    (answer.funnel, answer.blockers) = (present.funnel, present.blockers);
    match route.fits.as_ref().filter(|_| route.passed_over.is_none()) {
        Some(nodes) => {
            let nodes = scene.name_nodes(nodes);
            answer.summary = format!("It fits on {nodes} now, but {}.", premise.clause);
            answer.blockers.retain(|blocker| !blocker.nodes.is_empty());
        }
        None => {
            answer.summary = words::paragraph([present.summary, coming.sentence]);
            links = Chain::new(asked, job, route).links;
        }
    }
    let links = links.iter().map(|cause| cause.finding(&scene));
    answer.chain = links.chain([later]).collect();
}
