//! The call that checks a configuration.

use alloc::format;
use alloc::string::String;

use crate::model::release::Release;
use crate::view::LintReport;

/// Says what is wrong with a cluster's configuration. Each file is its name and its text: `slurm.conf`
/// and its companions, a scenario, or the output of Slurm's commands.
///
/// They are held against `release`, or else the one that they name, or else the newest. If that is
/// newer than `from`, the release that the site runs, the report has what the upgrade changes too.
pub fn lint(
    files: &[(&str, &str)],
    release: Option<&str>,
    from: Option<&str>,
) -> Result<LintReport, String> {
    let [release, from] = [release, from].map(|name| name.map(named).transpose());
    crate::lint::lint(files, release?, from?)
}

pub(super) fn named(release: &str) -> Result<Release, String> {
    Release::parse(release).ok_or_else(|| {
        format!(
            "'{release}' is not a release such as {}",
            Release::REFERENCE
        )
    })
}
