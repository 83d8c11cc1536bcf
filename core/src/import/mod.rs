//! Files, pastes and traces to scenarios.
//!
//! `scan` gathers what they say as `Evidence`, and `write` turns that into the text of an ordinary
//! scenario. Whatever has to be made up on the way stands in that text as a comment.

#[allow(dead_code)]
pub mod evidence;
mod gather;
#[allow(dead_code)]
pub mod message;
mod scan;
#[cfg(test)]
mod tests;
mod write;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use self::evidence::{Evidence, Record};
pub use self::gather::GATHER_COMMAND;
use self::scan::Scanner;
use self::scan::files::is_scenario;
pub use self::scan::job_state;
use self::write::Writer;
use crate::model::arrange::Arrange;
use crate::model::assumption::Assumption;
use crate::model::diagnostic::Diagnostic;
use crate::model::scenario::Scenario;
use crate::model::span::Span;
use crate::syntax::catalog::{Catalog, abbreviates};
use crate::syntax::source::{self, KNOWN_SECTIONS, Sections};
use crate::syntax::{self, limits};

#[derive(Debug)]
pub struct Imported {
    pub scenario: String,
    pub assumptions: Vec<Assumption>,
    /// What was read, in counts: "2 nodes, 1 job".
    pub added: String,
    /// Each line that was not used, after its number.
    pub passed_over: Vec<(u32, String)>,
}

/// What a paste says, be it the whole text or a scenario's `paste` section.
pub fn evidence(text: &str) -> Evidence {
    let (catalog, written) = (Catalog::load(), Sections::of(text));
    let mut scanner = Scanner {
        catalog: &catalog,
        evidence: Evidence::default(),
    };
    if check_text(text).is_ok() {
        scanner.paste(written.lines(if is_scenario(text) { "paste" } else { "" }));
    }
    scanner.evidence
}

/// Reads a scenario that may have a `paste` section. What that stands for comes before the
/// sections that are written out, and every line keeps its number.
pub fn read(text: &str) -> Scenario {
    if let Err(fault) = check_text(text) {
        return syntax::refused(fault);
    }
    let (catalog, written) = (Catalog::load(), Sections::of(text));
    // Text without any section can only be a paste.
    let paste = written.lines(if is_scenario(text) { "paste" } else { "" });
    let Some(first) = paste
        .iter()
        .find(|line| !source::trim(line.text).is_empty())
    else {
        return syntax::parse_sections(&written);
    };
    let mut evidence = evidence(text);
    evidence.whole_configuration = !written.lines("slurm.conf").is_empty();
    let outcome = Writer::write(&catalog, &mut evidence, &written, first.number);
    let mut sections = if is_scenario(text) {
        written.clone()
    } else {
        Sections::default()
    };
    let span = Span {
        line: first.number,
        start: 0,
        end: 0,
    };
    match &outcome {
        Ok(writer) => {
            writer.merge_into(&mut sections);
            syntax::parse_sections(&sections)
        }
        Err(fault) if evidence.excess.is_some() => syntax::refused(Diagnostic::error(span, fault)),
        Err(fault) => {
            let mut scenario = syntax::parse_sections(&sections);
            scenario
                .diagnostics
                .insert(0, Diagnostic::error(span, fault));
            scenario
        }
    }
}

/// The sections that a scenario's paste stands for, each line after the one that it came from.
pub fn stands_for(text: &str) -> Vec<(String, Vec<(u32, String)>)> {
    let (catalog, written, mut evidence) = (Catalog::load(), Sections::of(text), evidence(text));
    evidence.whole_configuration = !written.lines("slurm.conf").is_empty();
    let writer = Writer::write(&catalog, &mut evidence, &written, 0);
    writer.map_or(Vec::new(), |writer| writer.sections.into_iter().collect())
}

/// Makes one scenario of files, each given as its name and its text. A file without a name is a
/// paste, and a saved scenario among them is the one to which the others are added.
///
/// The error says what was lacking, and names the command to run.
pub fn import(files: &[(&str, &str)]) -> Result<Imported, String> {
    check_files(files)?;
    let catalog = Catalog::load();
    let mut evidence = gather(&catalog, files);
    let (added, passed_over) = (
        evidence.counts(),
        core::mem::take(&mut evidence.passed_over),
    );
    let scenario = match files {
        [(_, text)] if is_scenario(text) && Sections::of(text).lines("paste").is_empty() => {
            String::from(*text)
        }
        _ => combine(&catalog, evidence)?,
    };
    let read = syntax::parse(&scenario);
    match read.diagnostics.first().filter(|_| read.past_limit) {
        Some(excess) => Err(excess.message.clone()),
        None => Ok(Imported {
            scenario,
            assumptions: read.assumptions,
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
    let evidence = gather(&Catalog::load(), files);
    let mut configuration = evidence.sections.get("slurm.conf").into_iter().flatten();
    evidence.whole_configuration
        || !evidence.partitions.is_empty()
        || configuration.any(|(_, line)| abbreviates("PartitionName", source::trim(line), 0))
}

fn check_text(text: &str) -> Result<(), Diagnostic> {
    limits::check_size(text)?;
    if !text.contains('\n') && text.trim_end().contains('\r') {
        let fault =
            "These lines end in a carriage return alone. Save the text with LF or CRLF line ends.";
        return Err(Diagnostic::error(
            Span {
                line: 1,
                ..Span::default()
            },
            fault,
        ));
    }
    Ok(())
}

fn check_files(files: &[(&str, &str)]) -> Result<(), String> {
    let size = files
        .iter()
        .map(|(_, text)| text.len())
        .fold(0, usize::saturating_add);
    if size > limits::TEXT_BYTES {
        return Err(limits::too_much_text());
    }
    files
        .iter()
        .try_for_each(|(_, text)| check_text(text))
        .map_err(|excess| excess.message)
}

pub(crate) fn gather(catalog: &Catalog, files: &[(&str, &str)]) -> Evidence {
    let mut scanner = Scanner {
        catalog,
        evidence: Evidence::default(),
    };
    scanner.files(files);
    scanner.evidence
}

/// A pass would take such a job for a small one, and start it where the cluster didn't.
fn waits_with_unknown_size(job: &Record) -> bool {
    job_state(job.text("JobState")) == Some("PENDING") && job.any(&["NumCPUs", "ReqTRES"]).is_none()
}

fn combine(catalog: &Catalog, mut evidence: Evidence) -> Result<String, String> {
    if evidence.sections.contains_key("state") && evidence.shows_cluster() {
        return Err("The scenario begins with a state of its own, which this output can't be merged with. Import the earlier output and this one together.".into());
    }
    let had_commands = evidence.sections.contains_key("commands");
    let nothing_else = Sections::default();
    let mut writer = Writer::write(catalog, &mut evidence, &nothing_else, 0)?;
    let submits = !evidence.scripts.is_empty() || !evidence.submissions.is_empty();
    if evidence.jobs.is_empty() && !evidence.trace.jobs.is_empty() {
        writer.add("commands", 0, "run");
    } else if !submits && evidence.jobs.records().any(waits_with_unknown_size) {
        writer.add(
            "commands",
            0,
            "# No pass follows, as the sizes of some waiting jobs are not shown.",
        );
    } else if submits || (!evidence.jobs.is_empty() && !had_commands) {
        writer.add("commands", 0, "schedule");
        writer.add("commands", 0, "backfill");
    }
    let mut sections = writer.sections;
    sections.entry("commands".into()).or_default();
    let mut text = String::new();
    let order = |name: &str| match KNOWN_SECTIONS.iter().position(|known| *known == name) {
        Some(place) => 2 * place + 1,
        None if name.is_empty() => 0,
        // Scripts and included files go where a paste would.
        None => 2 * KNOWN_SECTIONS.len() - 5,
    };
    let mut sections: Vec<_> = sections.into_iter().collect();
    sections.arrange_by_key(|(name, _)| order(name));
    for (name, lines) in sections {
        text.extend((!name.is_empty()).then(|| format!("-- {name} --\n")));
        text.extend(lines.into_iter().map(|(_, line)| line + "\n"));
    }
    Ok(text)
}
