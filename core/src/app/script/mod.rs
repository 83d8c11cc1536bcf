//! "Will my script run?": the script is added to a snapshot as one more submission.

mod choices;
mod stand_in;

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use self::stand_in::Submitter;
use super::progress::{self, Watcher};
use crate::explain::fixes::Unsent;
use crate::explain::{overview, prospect};
use crate::model::arrange::Arrange;
use crate::model::command::{Action, JobOptions};
use crate::model::diagnostic::Severity;
use crate::model::option::JobOption;
use crate::playback::{History, assignment};
use crate::syntax::commands::script::{directive, head_and_tail};
use crate::syntax::source::extensible;
use crate::syntax::{self, limits, source};
use crate::view::{Applicant, Certainty, Choices, Finding, Prospect};

/// The script's section. No import gives a file such a name.
const SCRIPT: &str = "script~tried";
const NO_CLUSTER: &str =
    "The snapshot has no nodes. Make one with `slurmscope snapshot` or `slurmscope import`.";

/// As [`crate::api::choices`].
pub fn choices(snapshot: &str, now: Option<i64>) -> Result<Choices, String> {
    let history = played(snapshot, &mut drop)?;
    Ok(choices::of(history.head(), now))
}

/// As [`crate::api::try_script`], with progress.
pub fn try_script(
    snapshot: &str,
    script: &str,
    applicant: &Applicant,
    watcher: Watcher,
) -> Result<Prospect, String> {
    limits::check_size(script).map_err(|excess| excess.message)?;
    if source::trim(script).is_empty() {
        return Err("The script is empty.".into());
    }
    let (head, mut warnings) = head(script);
    let before = played(snapshot, watcher)?;
    let asked = options(&head);
    choices::check_names(before.head(), &asked, applicant)?;
    let submitter = Submitter::choose(before.head(), &asked, applicant)?;
    let age = choices::age(before.scenario(), applicant.now);
    drop(before);

    let snapshot = extensible(snapshot);
    let mut text = format!(
        "{}\n-- {SCRIPT} --\n",
        snapshot.trim_end_matches(['\r', '\n'])
    );
    let offset = text.lines().count() as u32;
    text += &format!("{head}-- commands --\n{}\n", sbatch(&submitter, applicant)?);
    let line = text.lines().count() as u32;
    let mut history = read(&text)?;
    progress::play_through(&mut history, line, watcher);
    let unsent = Unsent {
        has_own_accounts: !submitter.stands_in,
    };
    let mut found = prospect::of(&text, &mut history, line, unsent)?;

    let of_script = (history.scenario().diagnostics.iter()).filter(|one| {
        (offset + 1..line).contains(&one.span.line) && one.severity != Severity::Note
    });
    warnings.extend(of_script.map(|one| warning(&one.message, Some(one.span.line - offset))));
    warnings.arrange_by_key(|one| one.lines.first().copied());
    found
        .caveats
        .retain(|caveat| warnings.iter().all(|one| !caveat.ends_with(&one.sentence)));
    if let Some(caveat) = submitter.caveat {
        found.caveats.insert(0, caveat);
        (found.certainty, found.start) = (found.certainty.max(Certainty::Likely), None);
    }
    if submitter.is_unlike_others {
        found.acceptance = found.acceptance.max(Certainty::Likely);
    }
    Ok(Prospect {
        verdict: prospect::verdict(&found),
        warnings,
        snapshot: age,
        ..found
    })
}

fn read(text: &str) -> Result<History, String> {
    let scenario = crate::import::read(text);
    match scenario.diagnostics.first().filter(|_| scenario.past_limit) {
        Some(excess) => Err(excess.message.clone()),
        None if scenario.config.nodes.is_empty() => Err(NO_CLUSTER.into()),
        None => Ok(History::new(Rc::new(scenario))),
    }
}

/// Far enough to know its accounts and its users' jobs.
fn played(snapshot: &str, watcher: Watcher) -> Result<History, String> {
    let mut history = read(snapshot)?;
    let line = overview::last_line(history.scenario());
    progress::play_through(&mut history, line.unwrap_or(u32::MAX), watcher);
    Ok(history)
}

/// The lines that `sbatch` reads. The body stays out: its `sleep` says nothing of a real job's length.
fn head(script: &str) -> (String, Vec<Finding>) {
    let lines = Vec::from_iter(source::lines(script));
    let (head, tail) = head_and_tail(&lines);
    let late = tail
        .iter()
        .filter(|line| directive(source::trim(line.text)).is_some());
    let mut warnings = Vec::from_iter(late.map(|line| {
        let first = tail[0].number;
        let text = format!(
            "sbatch ignores this line, as it comes after the first command, on line {first}."
        );
        warning(&text, Some(line.number))
    }));
    if script.contains("\r\n") {
        let text = "The script has DOS line breaks, which sbatch refuses. It was tried without them, as dos2unix would leave it.";
        warnings.push(warning(text, None));
    }
    let kept = head.iter().flat_map(|line| [line.text, "\n"]);
    (kept.chain(["true\n"]).collect(), warnings)
}

fn warning(sentence: &str, line: Option<u32>) -> Finding {
    Finding {
        sentence: sentence.into(),
        lines: Vec::from_iter(line),
        ..Finding::default()
    }
}

/// Those of the script's first part, as far as they can be read without a cluster.
fn options(head: &str) -> JobOptions {
    let alone = syntax::parse(&format!(
        "-- {SCRIPT} --\n{head}-- commands --\nsbatch {SCRIPT}\n"
    ));
    match alone.commands.first().map(|command| &command.action) {
        Some(Action::Submit(submission)) => JobOptions::clone(&submission.parts[0]),
        _ => JobOptions::default(),
    }
}

fn sbatch(submitter: &Submitter, applicant: &Applicant) -> Result<String, String> {
    let user = &submitter.user;
    if user.is_empty()
        || !user
            .chars()
            .all(|c| c.is_alphanumeric() || "._-@".contains(c))
    {
        return Err(format!("{user:?} is not a user's name."));
    }
    let mut line = format!("{user}$ sbatch");
    for (option, value) in [
        (JobOption::Account, &submitter.account),
        (JobOption::Partition, &applicant.partition),
        (JobOption::Qos, &applicant.qos),
    ] {
        match value {
            Some(name) if name.contains(char::is_control) => {
                return Err(format!("{name:?} is not a name."));
            }
            Some(name) => line += &format!(" {}", assignment(option.name(), name)),
            None => {}
        }
    }
    Ok(format!("{line} {SCRIPT}"))
}
