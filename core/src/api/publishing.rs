//! The calls that documentation and reviews are made with: checks, comparisons and pictures.

use alloc::rc::Rc;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde::Serialize;

use crate::app::{self, Session, reading};
use crate::judge::comparison::Comparison;
use crate::judge::expectations;
use crate::judge::lesson::Lesson;
use crate::judge::recorded::Reproduction;
use crate::model::diagnostic::{self, Severity};
use crate::model::expectation::About;
use crate::model::span::Span;
use crate::playback::History;
use crate::share::drawing::{map_svg, timeline_svg};
use crate::share::link::Link;
use crate::share::outgoing::Outgoing;
use crate::view::{Address, Diagnostic, Focus};

/// What [`check`] found.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Checked {
    /// How many `expect` lines hold.
    pub held: u32,
    /// The `expect` lines that don't, and what keeps a lesson from working.
    pub failures: Vec<Diagnostic>,
    /// The lines that could not be read, unless an `expect Error=` follows them.
    pub errors: Vec<Diagnostic>,
}

/// Plays a scenario and tests its `expect` lines. A lesson must fail as given and pass as solved.
pub fn check(scenario: &str) -> Checked {
    let read = Rc::new(crate::import::read(scenario));
    let mut history = History::new(read.clone());
    let (mut failures, mut meant) = (Vec::new(), Vec::new());
    for expectation in &read.expectations {
        history.extend_through(expectation.span.line);
        if let About::Refusal(_) = expectation.about {
            meant.extend(history.head().command().map(|command| command.span.line));
        }
        let failure = expectations::failure(&history, expectation);
        failures.extend(
            failure.map(|failure| diagnostic::Diagnostic::error(expectation.span, failure)),
        );
    }
    let held = (read.expectations.len() - failures.len()) as u32;
    let faults = Lesson::read(scenario).map_or(Vec::new(), |lesson| lesson.review());
    failures.extend(
        faults
            .into_iter()
            .map(|fault| diagnostic::Diagnostic::error(Span::default(), fault)),
    );
    let mut errors = read.diagnostics.clone();
    errors.retain(|found| found.severity == Severity::Error && !meant.contains(&found.span.line));
    Checked {
        held,
        failures: reading::diagnostics(scenario, &failures),
        errors: reading::diagnostics(scenario, &errors),
    }
}

/// Plays two scenarios to their ends, and says how the second differs.
pub fn diff(first: &str, second: &str) -> Comparison {
    app::diff(first, second, &mut drop)
}

/// Plays a history, and holds its waits against those that were recorded.
pub fn history(scenario: &str) -> Result<Reproduction, String> {
    app::history(scenario, &mut drop)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Figure {
    /// Nodes, cores, memory and GPUs, coloured by job.
    Map,
    /// Nodes against time, with backfill's plans.
    Timeline,
}

/// An SVG picture, `width` pixels wide, of the moment after `line` or else of the end, with `job` marked.
pub fn draw(
    scenario: &str,
    figure: Figure,
    line: Option<u32>,
    job: Option<&str>,
    width: u32,
) -> String {
    let at = line.map_or(Address::END, Address::after_line);
    // A picture leaves as a link does.
    let outgoing = Outgoing::of(&Link::new(scenario, Some(&at.to_string()), job), false);
    let link = outgoing.link();
    let at = link
        .step
        .as_ref()
        .and_then(|step| step.parse().ok())
        .unwrap_or(at);
    let mut session = Session::new(&link.scenario);
    session.work_through(at.line);
    let focus = Focus {
        job: link.job.clone(),
        ..Focus::default()
    };
    let (frame, width) = (session.frame(&at, &focus), width.clamp(280, 10_000));
    match figure {
        Figure::Map => map_svg(&frame.map, &focus, width),
        Figure::Timeline => timeline_svg(&frame.timeline, &focus, width),
    }
}
