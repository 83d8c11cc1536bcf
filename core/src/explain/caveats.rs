//! What the scenario holds that is not modelled or not measured, and could change an answer.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::target::QuestionTarget;
use super::words;
use crate::controller::Controller;
use crate::model::arrange::Arrange;
use crate::model::command::Action;
use crate::model::diagnostic::Severity;
use crate::model::release::Release;
use crate::model::scenario::{Scenario, Standing};
use crate::model::span::Span;
use crate::playback::History;
use crate::view::Finding;

const MOST_LINES: usize = 6;

pub fn of(history: &History, controller: &Controller, target: QuestionTarget) -> Vec<Finding> {
    let scenario = history.scenario();
    let own_line = match target {
        QuestionTarget::Job(label) => controller.jobs.find(label).map(|job| job.spec.span.line),
        QuestionTarget::Refusal(beat) => Some(history.command_of(&history.beats()[beat]).span.line),
        QuestionTarget::Node(_) => None,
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
            .find(|setting| setting.span == found.span);
        let subject = setting.map_or(String::new(), |setting| format!("{}: ", setting.name));
        at(
            words::sentence(&(subject + found.message.trim_end_matches('.'))),
            &[found.span],
        )
    }));
    let errors: Vec<Span> = with(Severity::Error).map(|found| found.span).collect();
    let sentence = format!(
        "The scenario has {}, and what could not be read was left out.",
        words::count(errors.len(), "error")
    );
    caveats.extend((!errors.is_empty()).then(|| at(sentence, &errors)));
    caveats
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
    let stand_in = release.stand_in();
    let changes = if release.rules() == stand_in.rules() {
        ""
    } else {
        ", but for the differences that are known"
    };
    (!release.is_measured()).then(|| {
        format!("Slurm {release} is unmeasured: it is played by the rules of {stand_in}{changes}.")
    })
}
