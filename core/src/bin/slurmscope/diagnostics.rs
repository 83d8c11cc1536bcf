//! Diagnostics on standard error, each under its line.

use std::io::{self, IsTerminal};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use slurmscope::api::{Diagnostic, Severity};

const MOST_SHOWN: usize = 50;

pub fn print(file: &str, scenario: &str, diagnostics: &[Diagnostic]) {
    let renderer = if io::stderr().is_terminal() {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    let last = diagnostics.iter().map(|found| found.place.line).max();
    let lines: Vec<&str> = scenario.lines().take(last.unwrap_or(0) as usize).collect();
    let mut gravest_first: Vec<&Diagnostic> = diagnostics.iter().collect();
    gravest_first.sort_by_key(|diagnostic| std::cmp::Reverse(diagnostic.severity));
    for diagnostic in gravest_first.into_iter().take(MOST_SHOWN) {
        eprintln!("{}", render(&renderer, file, &lines, diagnostic));
    }
    if diagnostics.len() > MOST_SHOWN {
        eprintln!("… and {} more", diagnostics.len() - MOST_SHOWN);
    }
}

fn render(renderer: &Renderer, file: &str, lines: &[&str], diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let place = diagnostic.place;
    let line = (place.line as usize)
        .checked_sub(1)
        .and_then(|index| lines.get(index));
    let snippet = line.map(|line| {
        let marked = byte_offset(line, place.from)..byte_offset(line, place.to.max(place.from));
        Snippet::source(*line)
            .line_start(place.line as usize)
            .path(file)
            .annotation(AnnotationKind::Primary.span(marked))
    });
    let hints = diagnostic
        .hints
        .iter()
        .map(|hint| Level::HELP.message(hint));
    let group = annotate_snippets::Group::with_title(level.primary_title(&diagnostic.message));
    renderer.render(&[group.elements(snippet).elements(hints)])
}

fn byte_offset(line: &str, utf16_column: u32) -> usize {
    let mut column = 0;
    let before = line.chars().take_while(|character| {
        column += character.len_utf16() as u32;
        column <= utf16_column
    });
    before.map(char::len_utf8).sum()
}
