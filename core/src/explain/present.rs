//! Keeps an answer at the moment of its question, where the next passes start other jobs.
//!
//! An inquiry looks past those passes. Told as it is, it would speak of jobs that the map and the
//! queue still show as waiting.

use alloc::format;
use alloc::vec::Vec;

use super::chain::Chain;
use super::diagnosis::diagnose;
use super::inquiry::Inquiry;
use super::partitions::lay_out;
use super::sentences::Scene;
use super::{partitions, summary};
use crate::controller::Controller;
use crate::model::job::Job;
use crate::view::{Answer, Finding};

/// `answer` tells how the job stands after the inquiry's premise. That becomes its last step.
pub fn restate(answer: &mut Answer, inquiry: &Inquiry, asked: &Controller, job: &Job) {
    let Some(premise) = &inquiry.premise else {
        return;
    };
    let scene = Scene::of(asked, job);
    let routes = diagnose(asked, job, false);
    let Some(route) = routes.first() else { return };
    let (present, coming) = (lay_out(&routes, &scene), premise.finding(&scene));
    let then = inquiry.controller.jobs.find(inquiry.label).unwrap_or(job);
    let later = partitions::summary(&inquiry.routes, &Scene::of(&inquiry.controller, then));
    let later = Finding {
        sentence: format!("{} From then on: {later}", coming.sentence),
        ..coming.clone()
    };
    (answer.funnel, answer.blockers) = (present.funnel, present.blockers);
    let mut links = Vec::new();
    let fits = route.fits.as_ref().filter(|_| route.passed_over.is_none());
    let own = match fits {
        Some(nodes) => {
            answer.blockers.retain(|blocker| !blocker.nodes.is_empty());
            format!(
                "It fits on {} now, but {}.",
                scene.name_nodes(nodes),
                premise.clause
            )
        }
        None => {
            links = Chain::new(asked, job, route).links;
            present.summary
        }
    };
    let jumping = inquiry.queue_jumping.iter();
    let mut additions = inquiry.chain.dead_end_briefs.to_vec();
    additions.extend(
        jumping
            .clone()
            .flat_map(|cause| summary::wordings(&cause.told(&scene), cause)),
    );
    additions.extend(fits.is_none().then_some(coming.sentence));
    answer.summary = summary::followed_by(&own, &additions);
    let jumping = jumping.filter(|cause| !links.contains(cause));
    let links = (links.iter().chain(jumping)).map(|cause| cause.finding(&scene));
    answer.chain = links.chain([later]).collect();
}

#[cfg(test)]
mod tests {
    use crate::app::{Address, Session, Stage, Subject};

    const TEXT: &str = "-- slurm.conf --\nNodeName=n[1-2]\nPartitionName=p Nodes=ALL Default=YES\n-- commands --\n\
                        sbatch -t60\nsbatch -N2 -t60\nsbatch -t30\nsbatch -t30\nschedule\nbackfill\n";

    fn why(job: &str, at: Address) -> crate::view::Answer {
        let mut session = Session::new(TEXT);
        while !session.work().finished {}
        session.why(&at, &Subject::Job(job.into())).unwrap()
    }

    #[test]
    fn a_job_that_has_not_started_is_not_in_the_way() {
        let answer = why("4", Address::after_line(9));
        assert!(
            answer.summary.contains("backfill pass will start job 3"),
            "{answer}"
        );
        let mut findings = answer.blockers.iter().flat_map(|blocker| &blocker.findings);
        assert!(
            findings.all(|finding| finding.jobs.iter().all(|job| job != "3")),
            "{answer}"
        );
        assert_eq!(answer.funnel.last().map(|sieve| sieve.nodes), Some(1));
    }

    #[test]
    fn nor_is_it_named_on_a_node_that_the_job_could_do_without() {
        let text = TEXT
            .replace("1-2", "1-3")
            .replace("-N2", "-N3")
            .replace("-t30\nsched", "-t90\nsched");
        let answer = crate::api::why(&text, "4", Some(9)).unwrap();
        assert!(answer.summary.contains("will start job 3"), "{answer}");
        assert_eq!(answer.funnel.last().map(|sieve| sieve.nodes), Some(2));
    }

    #[test]
    fn the_pass_under_way_is_not_the_next() {
        let at = Address {
            job: Some("3".into()),
            stage: Some(Stage::Fit),
            ..Address::after_line(10)
        };
        assert_eq!(why("3", at).outlook, "This backfill pass starts it on n2.");
    }
}
