//! What the scenario holds that is not modelled or not measured, and could change an answer.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::question::Target;
use super::words;
use crate::controller::Controller;
use crate::model::arrange::Arrange;
use crate::model::command::Action;
use crate::model::diagnostic::Severity;
use crate::model::job::Job;
use crate::model::release::Release;
use crate::model::scenario::{Scenario, Standing};
use crate::model::span::Span;
use crate::playback::History;
use crate::view::Finding;

const MOST_LINES: usize = 6;
const MOST_ASSUMPTIONS: usize = 30;

pub fn of(history: &History, controller: &Controller, target: Target) -> Vec<Finding> {
    let scenario = history.scenario();
    let own_line = match target {
        Target::Job(label) => controller.jobs.find(label).map(|job| job.span.line),
        Target::Refusal(beat) => Some(history.command_of(&history.beats()[beat]).span.line),
        Target::Node(_) => None,
    };
    let own = own_line
        .map(|line| own_lines(scenario, line))
        .unwrap_or_default();
    let at = |sentence: String, spans: &[Span]| {
        let mut lines: Vec<u32> = spans
            .iter()
            .map(|span| span.line)
            .filter(|line| *line > 0)
            .collect();
        lines.dedup();
        lines.truncate(MOST_LINES);
        Finding {
            sentence,
            lines,
            ..Finding::default()
        }
    };
    let mut caveats: Vec<Finding> = release(scenario.config.release)
        .map(|sentence| at(sentence, &[]))
        .into_iter()
        .collect();
    for (standing, verdict) in [
        (Standing::NotModelled, "not modelled"),
        (
            Standing::Unverified,
            "modelled, but not checked against real Slurm",
        ),
    ] {
        let settings = scenario
            .settings
            .iter()
            .filter(|setting| setting.standing == standing);
        let (mut names, spans): (Vec<&str>, Vec<Span>) =
            settings.map(|setting| (setting.name, setting.span)).unzip();
        names.arrange();
        names.dedup();
        let sentence = format!(
            "{} {} {verdict}.",
            words::list(&names),
            words::agree(names.len(), "is", "are")
        );
        caveats.extend((!names.is_empty()).then(|| at(sentence, &spans)));
    }
    let with = |severity| {
        scenario
            .diagnostics
            .iter()
            .filter(move |found| found.severity == severity)
    };
    let is_of_setting = |span: Span| {
        scenario.settings.iter().any(|setting| {
            setting.standing == Standing::NotModelled && setting.span.line == span.line
        })
    };
    let unmodelled = with(Severity::NotModelled)
        .take(100)
        .filter(|found| !is_of_setting(found.span));
    let warnings = with(Severity::Warning).filter(|found| own.contains(&found.span.line));
    caveats.extend(unmodelled.chain(warnings).take(MOST_LINES).map(|found| {
        let setting = scenario
            .settings
            .iter()
            .find(|setting| setting.span == found.span && !found.message.contains(setting.name));
        let subject = setting.map_or(String::new(), |setting| format!("{}: ", setting.name));
        at(
            words::sentence(&(subject + found.message.trim_end_matches('.'))),
            &[found.span],
        )
    }));
    caveats.extend(
        scenario
            .assumptions
            .iter()
            .take(MOST_ASSUMPTIONS)
            .map(|assumption| {
                let check = assumption
                    .command
                    .as_ref()
                    .map_or(String::new(), |command| {
                        format!(" The output of `{command}` would settle it.")
                    });
                at(
                    format!(
                        "Assumed: {}{check}",
                        words::sentence(assumption.text.trim_end_matches('.'))
                    ),
                    &[],
                )
            }),
    );
    caveats.extend(pasted_reason(scenario, controller, target));
    let errors: Vec<Span> = with(Severity::Error).map(|found| found.span).collect();
    let sentence = format!(
        "The scenario has {}, and what could not be read was left out.",
        words::count(errors.len(), "error")
    );
    caveats.extend((!errors.is_empty()).then(|| at(sentence, &errors)));
    caveats
}

/// What must be said ahead of any cause, where the job's request is not known.
pub fn guessed_request(scenario: &Scenario, job: &Job) -> Option<String> {
    let id = job.array.as_ref().map_or(job.id, |array| array.id);
    let mut pasted = scenario.start.jobs.iter();
    pasted.any(|pasted| pasted.is_guessed && pasted.span == job.span && [id, job.id].contains(&pasted.id)).then(|| {
        format!("The import doesn't show all that this job asks for, so what follows is a guess. Add the output of `scontrol -d -o show job {id}` to settle it.")
    })
}

/// What the real cluster gave as the job's reason, if a pass here has found another.
fn pasted_reason(scenario: &Scenario, controller: &Controller, target: Target) -> Option<Finding> {
    let Target::Job(label) = target else {
        return None;
    };
    let job = controller
        .jobs
        .find(label)
        .filter(|_| controller.now == scenario.start.now)?;
    let pasted = scenario
        .start
        .jobs
        .iter()
        .find(|pasted| pasted.id == job.id && pasted.state == "PENDING")?;
    let theirs = pasted.reason.as_ref().filter(|reason| *reason != "None")?;
    let ours = match job.is_pending() {
        true if job.reason_text().replace(' ', "_") == theirs.replace(' ', "_") => return None,
        true => format!("its reason is {}", job.reason_text()),
        false => format!("it is {}", job.state),
    };
    let sentence = format!(
        "On the cluster, Slurm's reason was {theirs}, but here {ours}. Something that the scenario lacks may be at work."
    );
    Some(Finding {
        sentence,
        lines: [pasted.span.line].into(),
        ..Finding::default()
    })
}

/// A submission's line, and those of its script's options.
fn own_lines(scenario: &Scenario, line: u32) -> Vec<u32> {
    let mut lines = Vec::from([line]);
    let command = scenario
        .commands
        .iter()
        .find(|command| command.span.line == line);
    if let Some(Action::Submit(submission)) = command.map(|command| &command.action) {
        lines.extend(
            submission
                .parts
                .iter()
                .flat_map(|part| &part.given)
                .map(|option| option.span.line),
        );
    }
    lines
}

/// How far a release's rules can be trusted, unless they are measured.
pub fn release(release: Release) -> Option<String> {
    let measured = words::list(Release::MEASURED);
    let nearest = Release::MEASURED
        .into_iter()
        .find(|known| (known.0, known.1) <= (release.0, release.1));
    match nearest {
        _ if release.is_measured() => None,
        Some(nearest) => Some(format!(
            "Slurm {release} is unmeasured: it is played by the rules of {nearest}. Only {measured} are checked against recordings."
        )),
        None => Some(format!(
            "Slurm {release} is unmeasured: it is played by the rules of 25.11, with a few known differences. Only {measured} are checked against recordings."
        )),
    }
}
