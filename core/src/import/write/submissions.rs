//! Pasted `sbatch`, `srun` and `salloc` lines and scripts, as commands.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Writer, word};
use crate::import::evidence::{Evidence, Sourced};
use crate::import::message::PastedSubmission;
use crate::syntax::commands::words::quote;
use crate::syntax::source::file_name;
use crate::syntax::values::split_digits;

/// Each typed line with the script that it submits, then each script that no line submits.
pub fn paired(evidence: &Evidence) -> Vec<(Option<&PastedSubmission>, Option<&Sourced>)> {
    let named = |submission: &PastedSubmission| {
        let path = submission.operands.first()?;
        (evidence.scripts.iter()).find(|(_, name)| name == file_name(path))
    };
    let taken: Vec<_> = evidence.submissions.iter().filter_map(named).collect();
    let mut spare = (evidence.scripts.iter()).filter(|script| !taken.contains(script));
    let mut pairs = Vec::new();
    for submission in &evidence.submissions {
        let takes_one = submission.program == "sbatch" && !submission.operands.is_empty();
        let script = takes_one.then(|| named(submission).or_else(|| spare.next()));
        pairs.push((Some(submission), script.flatten()));
    }
    pairs.extend(spare.map(|script| (None, Some(script))));
    pairs
}

impl Writer<'_> {
    pub(super) fn submissions(&mut self, evidence: &Evidence) {
        let typed = evidence.submissions.iter();
        let usual = (typed.filter_map(|submission| submission.user.as_deref()))
            .chain((evidence.associations.records()).filter_map(|record| record.get("User")))
            .find(|name| *name != "root")
            .unwrap_or("alice");
        let ids = evidence
            .jobs
            .iter()
            .filter_map(|(label, job)| job.number("JobId").or(split_digits(label).0.parse().ok()));
        let (last_listed, mut is_first) = (ids.max(), true);
        for (submission, script) in paired(evidence) {
            if submission.is_some_and(|submission| evidence.is_listed(submission)) {
                continue;
            }
            let made = submission.and_then(|submission| submission.job);
            if let Some(id) = made.filter(|id| is_first && Some(u64::from(*id)) > last_listed) {
                self.add("state", 0, format!("NextJobId={id}"));
            }
            is_first = false;
            let user = submission.and_then(|submission| submission.user.as_deref());
            let program = submission.map_or("sbatch", |submission| submission.program);
            let mut text = format!("{}$ {program}", word(user.unwrap_or(usual)));
            let runs = submission.filter(|_| program != "sbatch");
            let command = runs.into_iter().flat_map(|submission| &submission.operands);
            let options = submission.map(|submission| submission.options.clone());
            let parts = options
                .into_iter()
                .chain(script.map(|(_, name)| quote(name)))
                .chain(command.map(|word| quote(word)));
            text.extend(
                parts
                    .filter(|part| !part.is_empty())
                    .map(|part: String| format!(" {part}")),
            );
            let line = submission.map(|submission| submission.line);
            self.add(
                "commands",
                line.or(script.map(|(line, _)| *line)).unwrap_or(0),
                text,
            );
        }
    }
}
