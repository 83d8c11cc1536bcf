//! Keeps a summary short: two sentences, 240 characters and three job ids.
//!
//! Those who know a cause offer its wordings, the fullest first. No sentence is ever cut.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::sentences::Cause;
use super::words;
use crate::view::{Answer, Finding};

const MOST_SENTENCES: usize = 2;
const MOST_CHARACTERS: usize = 240;
const MOST_JOBS: usize = 3;
/// Where names are so long that no wording fits.
const SEE_BELOW: &str = "The cause is too long to sum up, and is given below.";

/// Both together, if a summary has room for them. The second may be empty.
pub fn pair(first: &str, second: &str) -> Option<String> {
    let text = words::paragraph([first.into(), second.into()]);
    let fits = text.chars().count() <= MOST_CHARACTERS
        && sentences(&text).len() <= MOST_SENTENCES
        && job_ids(&text).len() <= MOST_JOBS;
    fits.then_some(text)
}

/// A wording of the cause, with the first of the additions for which that leaves room.
pub fn compose(wordings: &[String], additions: &[String]) -> String {
    let additions = additions.iter().map(String::as_str);
    let mut additions = additions.filter(|text| !text.is_empty()).chain([""]);
    additions
        .find_map(|second| wordings.iter().find_map(|first| pair(first, second)))
        .or_else(|| wordings.last().cloned())
        .unwrap_or_default()
}

/// A cause in full, and without the jobs in the way.
pub fn wordings(told: &str, cause: &Cause) -> [String; 2] {
    [words::sentence(told), words::sentence(&cause.clause)]
}

/// The first sentence of a summary, with one of these in place of its second if there is room.
pub fn followed_by(summary: &str, additions: &[String]) -> String {
    let opening = sentences(summary).first().copied().unwrap_or_default();
    let mut additions = additions.iter().filter(|text| !text.is_empty());
    additions
        .find_map(|second| pair(opening, second))
        .unwrap_or_else(|| summary.into())
}

/// `lead`, such as "Part 2+0: ", before as much of a summary as still fits.
pub fn introduced(lead: &str, summary: &str) -> String {
    let text = format!("{lead}{summary}");
    let opening = sentences(&text).first().copied().unwrap_or_default();
    pair(&text, "")
        .or_else(|| pair(opening, ""))
        .unwrap_or_else(|| summary.into())
}

/// Keeps the first sentences that fit, and moves the others to the head of the chain.
pub fn settle(answer: &mut Answer) {
    let whole = core::mem::take(&mut answer.summary);
    let mut rest = sentences(&whole).into_iter().peekable();
    while let Some(longer) = rest.peek().and_then(|next| pair(&answer.summary, next)) {
        answer.summary = longer;
        rest.next();
    }
    let sentence = words::paragraph(rest.map(String::from));
    if sentence.is_empty() {
        return;
    }
    if answer.summary.is_empty() {
        answer.summary = SEE_BELOW.into();
    }
    let blockers = answer.blockers.iter().flat_map(|blocker| &blocker.findings);
    let finding = Finding {
        sentence,
        rule: blockers
            .chain(&answer.chain)
            .find_map(|found| found.rule.clone()),
        ..Finding::default()
    };
    answer.chain.insert(0, finding);
}

/// A full stop within brackets or quotes, as in a node's reason, ends none.
fn sentences(text: &str) -> Vec<&str> {
    let (mut found, mut start, mut depth, mut is_quoted) = (Vec::new(), 0, 0u32, false);
    for (place, c) in text.char_indices() {
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            '`' | '"' => is_quoted = !is_quoted,
            '.' if depth == 0 && !is_quoted && text[place + 1..].starts_with(' ') => {
                found.push(text[start..=place].trim());
                start = place + 1;
            }
            _ => {}
        }
    }
    found.extend(Some(text[start..].trim()).filter(|last| !last.is_empty()));
    found
}

/// Counts as a reader would: the numbers that follow "job" and its kin, each once.
fn job_ids(text: &str) -> Vec<&str> {
    let (mut ids, mut noun) = (Vec::new(), "");
    let mut words = text.split(' ').peekable();
    while let Some(word) = words.next() {
        let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
        let is_number = bare.starts_with(|c: char| c.is_ascii_digit());
        if is_number && !noun.is_empty() && words.peek() != Some(&"more") {
            ids.extend((!ids.contains(&bare)).then_some(bare));
            noun = if noun == "jobs" { noun } else { "" };
        } else if bare != "and" {
            let mut nouns = ["job", "jobs", "part", "array"].into_iter();
            noun = nouns
                .find(|noun| noun.eq_ignore_ascii_case(bare) && word.ends_with(bare))
                .unwrap_or_default();
        }
    }
    ids
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_does_not_fit_goes_below_in_whole_sentences() {
        let mut answer = Answer {
            summary: "It is drained (fan. See ticket). Job 1 runs. So does job 2.".into(),
            ..Answer::default()
        };
        settle(&mut answer);
        assert_eq!(
            answer.summary,
            "It is drained (fan. See ticket). Job 1 runs."
        );
        assert_eq!(answer.chain[0].sentence, "So does job 2.");
    }

    #[test]
    fn a_fourth_job_is_one_too_many() {
        let three = "Jobs 1, 2_4 and 3 run on 4 nodes.";
        assert!(pair(three, "Job 1 and 5 CPUs.").is_some());
        assert!(pair(three, "So does job 4.").is_none());
        assert!(pair("Jobs 1, 2 and 7 more run.", "So does job 4.").is_some());
    }
}
