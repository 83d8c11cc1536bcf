//! The text of the scenario that an import makes of its evidence.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::evidence::{Evidence, Record, Sourced};
use super::scan::files::MAIN_FILES;
use super::write::Writer;
use super::{KEPT, condense, details, job_state};
use crate::model::arrange::Arrange;
use crate::syntax::catalog::Catalog;
use crate::syntax::conf::FORMAT;
use crate::syntax::source::{KNOWN_SECTIONS, Sections};

/// Evidence of no more lines than this is kept whole beside the sections that stand for it.
const LONGEST_KEPT: usize = 60;

/// A pass would take such a job for a small one, and start it where the cluster didn't.
fn waits_with_unknown_size(job: &Record) -> bool {
    job_state(job.text("JobState")) == Some("PENDING") && job.any(&["NumCPUs", "ReqTRES"]).is_none()
}

pub fn of(catalog: &Catalog, mut evidence: Evidence) -> Result<String, String> {
    if evidence.sections.contains_key("state") && evidence.shows_cluster() {
        let apart = "The scenario begins with a state of its own, to which only the details of its waiting jobs can be added. Import the earlier output and this one together.";
        return details::with_details(catalog, evidence)
            .map(text)
            .ok_or(apart.into());
    }
    let has_no_cluster = !evidence.has_nodes() && evidence.excess.is_none();
    if has_no_cluster && !evidence.has_configuration_file && !evidence.is_empty() {
        return Ok(as_paste(catalog, evidence));
    }
    let kept = kept(catalog, &evidence);
    let had_commands = evidence.sections.contains_key("commands");
    let nothing_else = Sections::default();
    let mut writer = Writer::write(catalog, &mut evidence, &nothing_else, 0)?;
    for line in kept {
        writer.add("paste", 0, format!("{KEPT}{line}"));
    }
    let submits = evidence.submits();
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
    Ok(text(writer.sections))
}

/// What answers need of the evidence, and the other sections may not hold.
fn kept(catalog: &Catalog, evidence: &Evidence) -> Vec<String> {
    let counts =
        [&evidence.jobs, &evidence.history, &evidence.associations].map(|records| records.len());
    let is_partial = evidence.settings.line == 0 && !evidence.has_configuration_file;
    let says_anything =
        evidence.shows_cluster() || !evidence.messages.is_empty() || !evidence.history.is_empty();
    let whole = (is_partial && says_anything && counts.iter().sum::<usize>() <= LONGEST_KEPT)
        .then(|| condense::whole(catalog, evidence));
    (whole.filter(|lines| lines.len() <= LONGEST_KEPT))
        .unwrap_or_else(|| condense::remarks(catalog, evidence))
}

/// Too little to replay is still enough to ask about, and more may join it.
fn as_paste(catalog: &Catalog, evidence: Evidence) -> String {
    let lines = condense::whole(catalog, &evidence);
    let Evidence {
        mut sections,
        scripts,
        ..
    } = evidence;
    sections.retain(|name, _| {
        !MAIN_FILES.contains(&name.as_str()) && !scripts.iter().any(|(_, script)| script == name)
    });
    sections
        .entry("playground".into())
        .or_insert_with(|| [(0, format!("Format={FORMAT}"))].into());
    sections
        .entry("paste".into())
        .or_default()
        .extend(lines.into_iter().map(|line| (0, line)));
    text(sections)
}

pub fn text(mut sections: BTreeMap<String, Vec<Sourced>>) -> String {
    sections.entry("commands".into()).or_default();
    let order = |name: &str| match KNOWN_SECTIONS.iter().position(|known| *known == name) {
        Some(place) => 2 * place + 1,
        None if name.is_empty() => 0,
        // Scripts and included files go before a paste.
        None => 2 * KNOWN_SECTIONS.len() - 6,
    };
    let mut sections: Vec<_> = sections.into_iter().collect();
    sections.arrange_by_key(|(name, _)| order(name));
    let mut text = String::new();
    for (name, lines) in sections {
        text.extend((!name.is_empty()).then(|| format!("-- {name} --\n")));
        text.extend(lines.into_iter().map(|(_, line)| line + "\n"));
    }
    text
}
