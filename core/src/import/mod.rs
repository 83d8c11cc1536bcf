//! Files, pastes and traces to scenarios.
//!
//! `scan` gathers what they say as `Evidence`, and `write` turns that into the text of an ordinary
//! scenario. Whatever has to be made up on the way stands in that text as a comment.

mod condense;
mod details;
pub mod evidence;
mod fields;
mod gather;
pub mod live;
pub mod message;
mod scan;
mod scenario;
#[cfg(test)]
mod tests;
mod trace;
mod write;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use self::evidence::Evidence;
pub use self::gather::{GATHER_COMMAND, HISTORY_COMMAND};
pub use self::scan::job_state;
use self::scan::{Scanner, clocks};
use self::write::Writer;
use crate::model::arrange::Arrange;
use crate::model::assumption;
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::hostlist;
use crate::model::scenario::Scenario;
use crate::model::span::Span;
use crate::syntax::catalog::{Catalog, abbreviates};
pub use crate::syntax::source::is_scenario;
use crate::syntax::source::{self, Line, Sections, is_blank};
use crate::syntax::{self, limits};

/// Begins a line of a `paste` section that answers read, and that the other sections already stand for.
pub const KEPT: &str = "# Kept: ";

/// What an import had to make up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assumption {
    pub text: String,
    /// The command whose output would settle it.
    pub command: Option<String>,
}

impl From<&assumption::Assumption> for Assumption {
    fn from(assumed: &assumption::Assumption) -> Self {
        Self {
            text: assumed.text.clone(),
            command: assumed.command.clone(),
        }
    }
}

#[derive(Debug)]
pub struct Imported {
    pub scenario: String,
    pub assumptions: Vec<Assumption>,
    /// What was read, in counts: "2 nodes, 1 job".
    pub added: String,
    /// Each line that was not used, after its number.
    pub passed_over: Vec<(u32, String)>,
}

/// The lines of a paste that are kept for answers, without their mark, and the others.
fn kept_and_new<'a>(paste: &[Line<'a>]) -> [Vec<Line<'a>>; 2] {
    let (mut kept, mut new) = (Vec::new(), Vec::new());
    for line in paste {
        match source::trim(line.text).strip_prefix(KEPT.trim_end()) {
            Some(text) => kept.push(Line {
                text: text.strip_prefix(is_blank).unwrap_or(text),
                ..*line
            }),
            None => new.push(*line),
        }
    }
    [kept, new]
}

/// Text without any section can only be a paste.
fn paste_of<'a>(text: &str, written: &Sections<'a>) -> [Vec<Line<'a>>; 2] {
    kept_and_new(written.lines(if is_scenario(text) { "paste" } else { "" }))
}

fn scanned(catalog: &Catalog, pastes: &[Vec<Line>]) -> Evidence {
    let mut scanner = Scanner {
        catalog,
        evidence: Evidence::default(),
    };
    for paste in pastes {
        scanner.paste(paste);
    }
    clocks::reconcile(&mut scanner.evidence);
    scanner.evidence
}

/// What a paste says, be it the whole text or a scenario's `paste` section.
pub fn evidence(text: &str) -> Evidence {
    if limits::check_size(text).is_err() {
        return Evidence::default();
    }
    scanned(Catalog::load(), &paste_of(text, &Sections::of(text)))
}

/// Only what is read from a paste, without prose, prompts, paths or irrelevant fields. It reads back the same.
pub fn condense(paste: &str) -> String {
    let catalog = Catalog::load();
    let parts = kept_and_new(&source::lines(paste).collect::<Vec<_>>());
    let mut text = String::new();
    for (mark, part) in [KEPT, ""].into_iter().zip(parts) {
        let lines = condense::whole(catalog, &scanned(catalog, &[part]));
        text.extend(lines.iter().flat_map(|line| [mark, line, "\n"]));
    }
    text
}

/// Whether some of the text is a paste that has yet to be made into sections.
pub fn has_paste(text: &str) -> bool {
    let [_, paste] = paste_of(text, &Sections::of(text));
    paste.iter().any(|line| !source::trim(line.text).is_empty())
}

/// The sections that the text's paste stands for, if that is a history. Its commands say too much
/// to be condensed.
pub fn spelt_out_history(text: &str) -> Option<String> {
    let (catalog, written) = (Catalog::load(), Sections::of(text));
    let [_, paste] = paste_of(text, &written);
    let mut evidence = scanned(catalog, &[paste]);
    evidence.whole_configuration = !written.lines("slurm.conf").is_empty();
    let is_long = evidence.trace.jobs.len() > evidence.history.len();
    let has_options = evidence.trace.jobs.iter().any(|job| {
        job.submit_line.is_some()
            || job.constraint.is_some()
            || job.eligible.is_some()
            || job.is_exclusive
    });
    (evidence.is_history() && (is_long || has_options)).then_some(())?;
    let writer = Writer::write(catalog, &mut evidence, &written, 0).ok()?;
    Some(scenario::text(writer.sections))
}

/// Reads a scenario that may have a `paste` section. What that stands for comes before the
/// sections that are written out, and every line keeps its number.
pub fn read(text: &str) -> Scenario {
    read_showing(text, |_| {})
}

/// The same. If it comes by the text's [`evidence`] on the way, it shows that to `look`.
pub fn read_showing(text: &str, look: impl FnOnce(&Evidence)) -> Scenario {
    if let Err(fault) = limits::check_size(text) {
        return syntax::refused(fault);
    }
    let (catalog, written) = (Catalog::load(), Sections::of(text));
    let [kept, paste] = paste_of(text, &written);
    let Some(first) = paste
        .iter()
        .find(|line| !source::trim(line.text).is_empty())
        .map(|line| line.number)
    else {
        return syntax::parse_sections(&written);
    };
    let mut evidence = scanned(catalog, &[paste]);
    if kept.is_empty() {
        look(&evidence);
    }
    evidence.whole_configuration = !written.lines("slurm.conf").is_empty();
    let at = |line| Span {
        line,
        start: 0,
        end: 0,
    };
    let (fault, is_understood) = (clocks::fault(&evidence), !evidence.is_empty());
    let outcome = Writer::write(catalog, &mut evidence, &written, first);
    let mut sections = if is_scenario(text) {
        written.clone()
    } else {
        Sections::default()
    };
    let lack = match &outcome {
        Ok(writer) => {
            writer.merge_into(&mut sections);
            None
        }
        Err(excess) if evidence.excess.is_some() => {
            return syntax::refused(Diagnostic::error(at(first), excess));
        }
        Err(lack) if is_understood => Some(Diagnostic::new(Severity::Note, at(first), lack)),
        Err(lack) => Some(Diagnostic::error(at(first), lack)),
    };
    let mut scenario = syntax::parse_sections(&sections);
    let passed_over = evidence.passed_over.first().filter(|_| is_understood);
    let passed_over = passed_over
        .map(|(line, _)| Diagnostic::new(Severity::Note, at(*line), passed_over_note(&evidence)));
    let fault = fault.map(|fault| Diagnostic::error(at(first), fault));
    if !scenario.past_limit {
        scenario
            .diagnostics
            .splice(..0, [fault, lack, passed_over].into_iter().flatten());
    }
    scenario
}

fn passed_over_note(evidence: &Evidence) -> String {
    let mut lines: Vec<usize> = evidence
        .passed_over
        .iter()
        .map(|(line, _)| *line as usize)
        .collect();
    lines.arrange();
    lines.dedup();
    let noun = if lines.len() == 1 { "line" } else { "lines" };
    format!(
        "Text that is not understood is passed over, on {noun} {}.",
        hostlist::ranges(lines).replace(',', ", ")
    )
}

/// Makes one scenario of files, each given as its name and its text. A file without a name is a
/// paste, and a saved scenario among them is the one to which the others are added. If they have
/// no nodes, its `paste` section holds what was read.
///
/// The error says what was lacking, and names the command to run.
pub fn import(files: &[(&str, &str)]) -> Result<Imported, String> {
    check_files(files)?;
    let catalog = Catalog::load();
    let mut evidence = gather(catalog, files);
    let (added, passed_over) = (
        evidence.counts(),
        core::mem::take(&mut evidence.passed_over),
    );
    let scenario = match (files, clocks::fault(&evidence)) {
        ([(_, text)], _)
            if is_scenario(text) && paste_of(text, &Sections::of(text))[1].is_empty() =>
        {
            source::with_line_feeds(text).into()
        }
        (_, Some(fault)) => return Err(fault),
        _ => scenario::of(catalog, evidence)?,
    };
    let read = syntax::parse(&scenario);
    match read.diagnostics.first().filter(|_| read.past_limit) {
        Some(excess) => Err(excess.message.clone()),
        None => Ok(Imported {
            scenario,
            assumptions: read.assumptions.iter().map(Assumption::from).collect(),
            added,
            passed_over,
        }),
    }
}

/// Whether the files are a cluster of their own, and not something to add to one.
pub fn describes_cluster(files: &[(&str, &str)]) -> bool {
    if check_files(files).is_err() {
        return true;
    }
    let evidence = gather(Catalog::load(), files);
    let mut configuration = evidence.sections.get("slurm.conf").into_iter().flatten();
    evidence.whole_configuration
        || !evidence.partitions.is_empty()
        || configuration.any(|(_, line)| abbreviates("PartitionName", source::trim(line), 0))
}

pub fn check_files(files: &[(&str, &str)]) -> Result<(), String> {
    let size = files
        .iter()
        .map(|(_, text)| text.len())
        .fold(0, usize::saturating_add);
    if size > limits::TEXT_BYTES {
        return Err(limits::too_much_text());
    }
    files
        .iter()
        .try_for_each(|(_, text)| limits::check_size(text))
        .map_err(|excess| excess.message)
}

pub(crate) fn gather(catalog: &Catalog, files: &[(&str, &str)]) -> Evidence {
    let mut scanner = Scanner {
        catalog,
        evidence: Evidence::default(),
    };
    scanner.files(files);
    clocks::reconcile(&mut scanner.evidence);
    scanner.evidence
}
