//! What is wrong with a configuration, and what an upgrade changes. `docs/lint.md` lists the checks.
//!
//! The scenario's reader forgives what it can, so `conf` reads the files again as strictly as Slurm
//! does. What keeps a controller from starting is held against the recordings in `tests/startup`.

mod conf;
mod conflicts;
mod entry;
mod faults;
mod files;
mod gres;
mod intent;
mod jobs;
mod names;
mod nodes;
mod notes;
mod partitions;
mod site;
mod text;
mod topology;
mod upgrade;
mod values;

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use self::conf::ConfFile;
use self::entry::{Entries, Entry};
use self::faults::{Fault, Faults, MOST_FAULTS};
use self::files::Joined;
pub use self::files::{CONFIGURATION_FILES, includes};
use self::site::Site;
use crate::import;
use crate::model::assumption::Fact;
use crate::model::config::Config;
use crate::model::diagnostic::Diagnostic;
use crate::model::release::Release;
use crate::syntax::catalog::releases::ReleaseTable;
use crate::syntax::source::{self, Sections};
use crate::view::{Grade, LintFinding, LintReport};

/// Why a controller would not start with a scenario's configuration, apart from what it may leave out.
pub fn refusals(sections: &Sections, config: &Config) -> Vec<Diagnostic> {
    let (table, mut faults) = (ReleaseTable::load(), Faults::default());
    let site = Site::read(sections, config, &table, &mut faults);
    startup(&site, &mut faults);
    let faults = faults.of_release(config.release).into_iter();
    let refusals = faults.filter(|fault| fault.grade == Grade::WontStart);
    let diagnostic = |fault: Fault| Diagnostic {
        hint: fault.fix,
        ..Diagnostic::warning(
            fault.span,
            format!("Real Slurm won't start: {}", fault.message),
        )
    };
    refusals.take(MOST_FAULTS).map(diagnostic).collect()
}

/// The checks of what the controller reads. Gives `gres.conf`, if that is in use.
fn startup(site: &Site, faults: &mut Faults) -> Option<ConfFile> {
    let release = site.config.release;
    names::flags(site.table, release, &site.general, faults);
    names::plugins(site.table, release, &site.general, faults);
    values::general(&site.general, faults);
    conflicts::check(site, faults);
    nodes::check(site, faults);
    partitions::check(site, faults);
    topology::check(site, faults);
    gres::read(site, faults)
}

/// Holds files against `release`, or else the release that they name. `given_from` is the one that the site runs.
pub fn lint(
    files: &[(&str, &str)],
    release: Option<Release>,
    given_from: Option<Release>,
) -> Result<LintReport, String> {
    import::check_files(files)?;
    let mut joined = Joined::of(files)?;
    let has_files = !Sections::of(&joined.text).lines("slurm.conf").is_empty();
    let output = core::mem::take(&mut joined.output);
    if joined.text.is_empty() && output.is_empty() {
        return Err("there is no slurm.conf here, and no output of Slurm's commands".into());
    }
    // What `slurm.conf` says is judged by itself, however the output would fill it in.
    let (own_length, has_output) = (joined.text.len(), joined.is_scenario || !output.is_empty());
    for (name, text) in output {
        joined.add(Some("paste"), name, text);
    }
    let named = has_output
        .then(|| named_release(&joined.text, own_length))
        .flatten();
    let target = release.or(named).unwrap_or_default();
    let text = format!("{}-- playground --\nRelease={target}\n", joined.text);
    let scenario = import::read(&text);
    if let Some(excess) = scenario.diagnostics.first().filter(|_| scenario.past_limit) {
        return Err(excess.message.clone());
    }

    let (table, mut faults) = (ReleaseTable::load(), Faults::default());
    let sections = Sections::of(&text[..own_length]);
    let mut site = Site::read(&sections, &scenario.config, &table, &mut faults);
    site.is_whole &= has_files && !joined.is_fragment;
    let gres = startup(&site, &mut faults);
    let is_of_output = ["state", "paste"].iter().any(|name| site.has_file(name));
    if site.is_whole && !is_of_output {
        conflicts::identity(&site, &mut faults);
    }
    if !has_files && has_output && named < Some(target) {
        let plugins = shown_settings(&text);
        names::plugins(&table, target, &plugins, &mut faults);
    }
    notes::missing_files(&site, gres.as_ref(), &mut faults);
    gres::check(&site, gres.as_ref(), &mut faults);
    let knows_all =
        site.is_whole || (!has_files && has_output && !scenario.assumes(Fact::Settings));
    if knows_all {
        jobs::check(&site, &mut faults);
        intent::check(&scenario, &mut faults);
        intent::ignored(&site, &scenario, &text, &mut faults);
    }

    let mut notes = notes::unchecked(&site, &joined, knows_all);
    let suited = notes::newest_suited(&table, &faults, target);
    let from = given_from
        .or(named)
        .or(suited.filter(|_| release.is_some()));
    let from = from.filter(|from| *from < target);
    if let Some(from) = from {
        if site.is_whole && !is_of_output {
            upgrade::defaults(&site, from, &mut faults);
        }
        upgrade::rules(&scenario.config, from, &mut faults);
    }
    if named.is_none() && given_from.is_none() {
        notes.extend(notes::on_release(release.is_some(), suited));
    }
    let mut faults = faults.of_release(target);
    if faults.len() > MOST_FAULTS {
        faults.truncate(MOST_FAULTS);
        notes.push(format!("Only the first {MOST_FAULTS} findings are listed."));
    }
    let finding = |fault: Fault| {
        let (file, line) = joined.locate(fault.span.line);
        LintFinding {
            grade: fault.grade,
            file: file.into(),
            line,
            message: fault.message,
            fix: fault.fix,
            upgrade: from.is_some() && fault.since > from,
        }
    };
    Ok(LintReport {
        release: target.to_string(),
        from: from.map(|from| from.to_string()),
        findings: faults.into_iter().map(finding).collect(),
        notes,
    })
}

/// The release in a scenario's first `own_length` bytes, or else in its paste.
fn named_release(text: &str, own_length: usize) -> Option<Release> {
    let own = crate::syntax::parse_config(&Sections::of(&text[..own_length]));
    let chosen = own.origins.of("Release").map(|_| own.release);
    chosen.or_else(|| Some(import::evidence(text).release?.1))
}

/// The lines of `scontrol show config` that have a value.
fn shown_settings(text: &str) -> Entries {
    let entries = source::lines(text).filter_map(|line| {
        let (name, value) = line.text.split_once(" = ")?;
        Some(Entry {
            name: source::trim(name).into(),
            value: source::trim(value).into(),
            span: line.whole(),
        })
    });
    Entries(entries.filter(|entry| entry.value != "(null)").collect())
}
