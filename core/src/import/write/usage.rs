//! What accounts, users and QOS have been charged, and the licences that no listed job holds.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Writer, setting, word};
use crate::import::evidence::{Evidence, Record};
use crate::import::scan::job_state;
use crate::model::assumption::Fact;
use crate::model::config::Config;
use crate::syntax::values::{brief, items};

const SPENT_COMMAND: &str =
    "scontrol -o show assoc_mgr | grep -E 'GrpWall=[0-9]|GrpTRESMins=[^ ]*=[0-9]'";

impl Writer<'_> {
    pub(super) fn usage(&mut self, evidence: &Evidence, config: &Config) {
        let associations = evidence.associations.records().map(|record| {
            let owner = |key| record.get(key).map(|name| setting(key, &word(name)));
            let owner: String = ["Account", "User", "Partition"]
                .into_iter()
                .filter_map(owner)
                .collect();
            (
                record.any(&["User", "Account"]).unwrap_or_default(),
                owner,
                record,
            )
        });
        let qos =
            (evidence.qos.iter()).map(|(name, record)| (name, setting("QOS", &word(name)), record));
        let mut unknown = Vec::new();
        for (name, owner, record) in associations.chain(qos) {
            let lacks = |limit, spent| {
                record.get(limit).is_some_and(|most| most != "UNLIMITED")
                    && record.get(spent).is_none()
            };
            let lacks_minutes = lacks("GrpTRESMins", "GrpTRESRaw");
            unknown.extend((lacks_minutes || lacks("GrpWall", "GrpWallRaw")).then_some(name));
            let fields = charges(record, lacks_minutes);
            if !fields.is_empty() {
                self.add(
                    "state",
                    record.line,
                    format!("{}{fields}", owner.trim_start()),
                );
            }
        }
        if config.accounting.enforce_limits && !unknown.is_empty() {
            let text = format!(
                "Of their limits on minutes, {} have spent only the CPU time that `sshare` shows, if any.",
                brief(&unknown.join(","))
            );
            self.assume(Fact::Usage, &text, Some(SPENT_COMMAND));
        }
        let is_shown =
            (evidence.associations.records()).any(|record| record.get("RawUsage").is_some());
        if config.priority.weights.fair_share > 0 && !is_shown {
            self.assume(
                Fact::Usage,
                "Nobody has any past usage.",
                Some("sshare -a -m -P"),
            );
        }
    }

    /// Hidden jobs hold some, and a licence server may have handed some to other machines.
    pub(super) fn licences_elsewhere(&mut self, evidence: &Evidence, config: &Config) {
        let started = evidence.jobs.records().filter(|job| {
            matches!(
                job_state(job.text("JobState")),
                Some("RUNNING" | "SUSPENDED")
            )
        });
        let held: Vec<(&str, u64)> = started
            .flat_map(|job| {
                job.any(&["LicensesAlloc", "Licenses"])
                    .unwrap_or_default()
                    .split([',', ';', '|'])
            })
            .filter(|item| !item.is_empty())
            .map(|item| {
                item.split_once([':', '=', '*'])
                    .map_or((item, 1), |(name, count)| {
                        (name, count.parse().unwrap_or(1))
                    })
            })
            .collect();
        for (name, _) in &config.licences {
            let Some(licence) = evidence.licences.get(name) else {
                continue;
            };
            let listed = held.iter().filter(|(other, _)| other == name);
            let listed = listed.map(|(_, count)| *count).fold(0, u64::saturating_add);
            let count = |key| licence.number(key).unwrap_or(0);
            let elsewhere = count("Used").saturating_sub(listed) + count("LastDeficit");
            if elsewhere > 0 {
                self.add(
                    "state",
                    licence.line,
                    format!("LicenseName={name} Used={elsewhere}"),
                );
                let text = "Licences that no listed job holds stay in use.";
                self.assume(Fact::RunTimes, text, None);
            }
        }
    }
}

/// Without weights a CPU is what is billed, so raw usage is the best guess at minutes that are not shown.
fn charges(record: &Record, guess_minutes: bool) -> String {
    let is_spent = |amount: &str| amount.parse::<f64>().is_ok_and(|amount| amount > 0.0);
    let mut fields = String::new();
    for key in ["RawUsage", "GrpWallRaw"] {
        fields.extend(
            record
                .get(key)
                .filter(|amount| is_spent(amount))
                .map(|amount| setting(key, amount)),
        );
    }
    let guess = record
        .number("RawUsage")
        .filter(|_| guess_minutes)
        .map(|seconds| format!("cpu={0},billing={0}", seconds / 60));
    let minutes: Vec<&str> = items(guess.as_deref().unwrap_or(record.text("GrpTRESRaw")))
        .filter(|item| {
            item.split_once('=')
                .is_some_and(|(_, amount)| is_spent(amount))
        })
        .collect();
    fields.extend((!minutes.is_empty()).then(|| setting("GrpTRESRaw", &minutes.join(","))));
    fields
}
