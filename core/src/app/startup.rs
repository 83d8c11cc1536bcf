//! Tells those who play a scenario that real Slurm would not start with its configuration.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::reading;
use crate::lint;
use crate::model::diagnostic::{self, Severity};
use crate::model::scenario::Scenario;
use crate::syntax::catalog::Catalog;
use crate::syntax::reader::Reader;
use crate::syntax::source::Sections;
use crate::syntax::{conf, limits};
use crate::view::{Diagnostic, Finding};

/// The lines of the configuration that can't be read, and those that Slurm would not start with.
pub fn configuration_faults(scenario: &str) -> Vec<Diagnostic> {
    if limits::check_size(scenario).is_err() {
        return Vec::new();
    }
    let (catalog, sections) = (Catalog::load(), Sections::of(scenario));
    let mut reader = Reader::new(catalog);
    let config = conf::read(&mut reader, &sections);
    if reader.excess.is_some() {
        return Vec::new();
    }
    let mut found = reader.diagnostics;
    found.retain(|found| found.severity == Severity::Error);
    reading::diagnostics(scenario, &merged(found, lint::refusals(&sections, &config)))
}

fn refusals(text: &str, scenario: &Scenario) -> Vec<diagnostic::Diagnostic> {
    match scenario.past_limit {
        true => Vec::new(),
        false => lint::refusals(&Sections::of(text), &scenario.config),
    }
}

pub(super) fn with_refusals(text: &str, scenario: &Scenario) -> Vec<diagnostic::Diagnostic> {
    merged(scenario.diagnostics.clone(), refusals(text, scenario))
}

/// An error on a line says enough of it, and a refusal says more than a warning at its place.
fn merged(
    mut found: Vec<diagnostic::Diagnostic>,
    mut refusals: Vec<diagnostic::Diagnostic>,
) -> Vec<diagnostic::Diagnostic> {
    let errors = found.iter().filter(|one| one.severity == Severity::Error);
    let unread: BTreeSet<u32> = errors.map(|error| error.span.line).collect();
    refusals.retain(|refusal| !unread.contains(&refusal.span.line));
    let places: BTreeSet<_> = refusals.iter().map(|refusal| refusal.span).collect();
    found.retain(|one| one.severity != Severity::Warning || !places.contains(&one.span));
    refusals.extend(found);
    refusals
}

/// For an answer, which is that of a controller that did start.
pub(super) fn caveat(text: &str, scenario: &Scenario) -> Option<Finding> {
    let first = refusals(text, scenario).into_iter().next()?;
    Some(Finding {
        sentence: first.message,
        lines: [first.span.line].into(),
        ..Finding::default()
    })
}
