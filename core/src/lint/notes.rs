//! What lint had to assume, and what it could not check.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::conf::ConfFile;
use super::faults::{Faults, OLDEST_RECORDED, code, series};
use super::files::Joined;
use super::site::Site;
use super::topology;
use crate::explain::words;
use crate::model::gres::GPU;
use crate::model::release::Release;
use crate::syntax::catalog::releases::ReleaseTable;

/// Whether the controller has such a file can't be told from here.
pub fn missing_files(site: &Site, gres: Option<&ConfFile>, faults: &mut Faults) {
    for (span, path) in site
        .missing
        .iter()
        .chain(gres.iter().flat_map(|file| &file.missing))
    {
        let message = format!(
            "The included file {} is not here, so it is not checked. Slurm won't start without it.",
            code(path)
        );
        faults
            .not_as_meant(*span, message)
            .fix("Give lint that file too.");
    }
}

pub fn unchecked(site: &Site, joined: &Joined, knows_all: bool) -> Vec<String> {
    let (config, mut notes) = (site.config, Vec::new());
    let has_files = !site.sections.lines("slurm.conf").is_empty();
    if knows_all && !has_files {
        notes.push(
            "slurm.conf itself was not read, so only what the output shows is checked.".into(),
        );
    } else if !knows_all {
        notes.push("Part of the configuration is missing or can't be read, so the checks that need all of it are left out.".into());
    }
    let mut declared = config.nodes.iter().flat_map(|node| &node.shape.gres);
    if has_files && !site.has_file("gres.conf") && declared.any(|gres| gres.name == GPU) {
        notes.push(
            "There is no gres.conf here. A node is drained unless that lists or detects its GPUs."
                .into(),
        );
    }
    if topology::unit(site).is_some() && !site.has_file("topology.conf") {
        notes.push("There is no topology.conf here. The controller won't start without it, or topology.yaml.".into());
    }
    let mut unused = joined.unused.clone();
    unused.retain(|name| !is_of_another_daemon(name));
    if !unused.is_empty() {
        let names = words::list(unused.into_iter().map(code));
        notes.push(format!(
            "Files that nothing includes, or that are not understood, are not checked: {names}."
        ));
    }
    let release = config.release;
    let mut known = site.table.releases.iter();
    if !known.any(|known| (known.0, known.1) == (release.0, release.1)) {
        notes.push(format!(
            "Slurm {} is not a release that lint knows, so the nearest stands in for it.",
            series(release)
        ));
    } else if release < OLDEST_RECORDED {
        notes.push(format!(
            "Before Slurm {}, lint goes by Slurm's source, and has not been checked against a running controller.",
            series(OLDEST_RECORDED)
        ));
    }
    notes
}

/// Files of Slurm's that lint doesn't read.
fn is_of_another_daemon(name: &str) -> bool {
    let names = [
        "slurmdbd",
        "cgroup",
        "acct_gather",
        "plugstack",
        "job_container",
        "helpers",
        "mpi",
        "oci",
        "burst_buffer",
    ];
    names
        .iter()
        .any(|stem| name.trim_end_matches(".conf").ends_with(stem))
}

/// The last release before the first that refuses something here, if that is before `target`.
pub fn newest_suited(table: &ReleaseTable, faults: &Faults, target: Release) -> Option<Release> {
    let refusals = faults.0.iter().filter(|fault| fault.is_of_removal);
    let first = refusals
        .filter_map(|fault| fault.since)
        .min()
        .filter(|first| *first <= target)?;
    table
        .releases
        .iter()
        .copied()
        .rfind(|release| *release < first)
}

/// For files that don't say which release they are for.
pub fn on_release(is_chosen: bool, suited: Option<Release>) -> Option<String> {
    Some(match (is_chosen, suited) {
        (true, Some(suited)) => format!(
            "The site is taken to run {suited}, the newest release that has all these settings. `--from` names another."
        ),
        (true, None) => "For the defaults and rules that an upgrade changes, name the site's release with `--from`.".into(),
        (false, Some(suited)) => format!(
            "These files were written for Slurm {0} or older. If the site runs that, add `--release {0}`.",
            series(suited)
        ),
        (false, None) => return None,
    })
}
