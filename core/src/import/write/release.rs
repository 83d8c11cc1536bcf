//! The `playground` section: the release that the evidence shows, or the newest that it allows.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Writer;
use crate::import::evidence::{Evidence, Sourced, Witness};
use crate::model::assumption::Fact;
use crate::model::release::Release;
use crate::syntax::assumption;
use crate::syntax::conf::FORMAT;
use crate::syntax::values::is_any;

const VERSION_COMMAND: &str = "scontrol --version";

/// A setting, the values of it that are meant if not all, and the last release that starts with it.
const REMOVED: [(&str, &[&str], Release); 7] = [
    ("FastSchedule", &["0", "2"], Release(19, 5, 8)),
    ("AccountingStorageLoc", &[], Release(20, 2, 7)),
    (
        "AccountingStorageType",
        &["accounting_storage/filetxt"],
        Release(20, 2, 7),
    ),
    ("SallocDefaultCommand", &[], Release(20, 2, 7)),
    ("AccountingStoreJobComment", &[], Release(20, 11, 9)),
    ("SelectType", &["select/cons_res"], Release(23, 2, 8)),
    ("FrontendName", &[], Release(24, 11, 7)),
];

impl Writer<'_> {
    pub(super) fn playground(&mut self, evidence: &Evidence) {
        if !self.sections.contains_key("playground") {
            self.add("playground", 0, format!("Format={FORMAT}"));
        }
        let Some((witness, release)) = evidence.release else {
            if self.sections["playground"].len() == 1 {
                self.newest_release(evidence);
            }
            return;
        };
        let is_settled = |(_, line): &Sourced| {
            assumption::read(line)
                .is_some_and(|one| one.command.as_deref() == Some(VERSION_COMMAND))
        };
        let lines = self.sections.entry("playground".into()).or_default();
        lines.retain(|line| !is_settled(line));
        if witness == Witness::Prose {
            self.assume_release(release, "as the text mentions it");
        } else {
            self.add("playground", 0, format!("Release={release}"));
        }
    }

    fn newest_release(&mut self, evidence: &Evidence) {
        let shown = evidence
            .settings
            .fields()
            .map(|(key, value)| (key.into(), value.into()));
        let mut settings: Vec<(String, String)> = shown.collect();
        settings.extend(self.pairs_mentioning(&REMOVED.map(|(key, ..)| key)));
        // The table has the oldest first.
        let removed = REMOVED.iter().find_map(|(name, values, last)| {
            let is_meant = |(key, value): &&(String, String)| {
                is_any(key, &[name]) && (values.is_empty() || is_any(value, values))
            };
            let (_, value) = settings.iter().find(is_meant)?;
            Some((
                *last,
                if values.is_empty() {
                    String::from(*name)
                } else {
                    format!("{name}={value}")
                },
            ))
        });
        match removed {
            Some((last, setting)) => {
                self.assume_release(last, &format!("the newest that accepts `{setting}`"))
            }
            None => self.assume(
                Fact::Release,
                &format!("The release is {}.", Release::REFERENCE),
                Some(VERSION_COMMAND),
            ),
        }
    }

    fn assume_release(&mut self, release: Release, why: &str) {
        self.add("playground", 0, format!("Release={release}"));
        let text = format!("The release is {release}, {why}.");
        self.assume_of(Fact::Release, release, &text, Some(VERSION_COMMAND));
    }
}
