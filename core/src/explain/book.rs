//! An answer's links into the book.

use alloc::string::String;

use super::glossary;
use crate::view::Answer;

/// Names the page of Slurm's own words. A finding that stems from no rule, as one from a paste
/// does, leads there.
pub fn link(answer: &mut Answer) {
    let words = &answer.reason;
    let entry = (glossary::reason(words).or_else(|| glossary::error(words)))
        .or_else(|| glossary::job_state(words));
    answer.page = answer.page.take().or(entry.map(|entry| entry.page));
    let general = answer.page.as_deref().unwrap_or("manual/why");
    let blockers = answer.blockers.iter_mut().flat_map(|of| &mut of.findings);
    for finding in blockers.chain(&mut answer.chain).chain(&mut answer.causes) {
        finding.rule.get_or_insert_with(|| String::from(general));
    }
}
