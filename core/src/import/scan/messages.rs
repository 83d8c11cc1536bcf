//! Errors, reasons, lines of a log, and what a sentence names.

use alloc::string::String;
use alloc::vec::Vec;

use super::{PROGRAMS, Scanner};
use crate::import::evidence::{Evidence, Witness};
use crate::import::message::{Message, MessageKind};
use crate::model::reason::Reason;
use crate::model::release::Release;
use crate::syntax::source::{Line, is_blank, trim};
use crate::syntax::values::split_digits;

pub const SUBMITTERS: [&str; 3] = ["sbatch", "srun", "salloc"];

/// What each submitting program puts before the controller's answer.
const FAILURES: [&str; 4] = [
    "Batch job submission failed: ",
    "Unable to allocate resources: ",
    "Job submit/allocate failed: ",
    "allocation failure: ",
];

const DAEMONS: [&str; 4] = ["slurmctld", "slurmd", "slurmstepd", "slurmdbd"];

/// How a line of a log begins once its time is gone.
const LOG_STARTS: [&str; 13] = [
    "error: Node ",
    "error: Nodes ",
    "error: _",
    "error: Setting node ",
    "sched: ",
    "sched/backfill: ",
    "backfill: ",
    "_slurm_rpc_",
    "_pick_best_nodes: ",
    "_build_node_list: ",
    "drain_nodes: ",
    "select/cons_",
    "cons_res: ",
];

/// Reasons that Slurm has and the engine never gives.
const OTHER_REASONS: [&str; 14] = [
    "AccountingPolicy",
    "BurstBufferOperation",
    "BurstBufferResources",
    "BurstBufferStageIn",
    "FedJobLock",
    "FrontEndDown",
    "InactiveLimit",
    "JobHoldMaxRequeue",
    "JobLaunchFailure",
    "OutOfMemory",
    "PowerNotAvail",
    "RaisedSignal",
    "SchedDefer",
    "SystemFailure",
];

/// Reasons that are sentences, by their first words.
const LONG_REASONS: [&str; 7] = [
    "ReqNodeNotAvail",
    "Nodes required for job are DOWN",
    "Job's QOS not permitted",
    "Job's account not permitted",
    "launch failed requeued held",
    "job requeued in held state",
    "user env retrieval failed requeued held",
];

fn add(evidence: &mut Evidence, line: Line, text: &str, kind: MessageKind) {
    let own_line = evidence
        .submissions
        .last()
        .filter(|_| matches!(kind, MessageKind::Notice { .. }));
    let job = job_named(text).or(own_line.and_then(|submission| submission.job));
    evidence.messages.push(Message {
        line: line.number,
        text: trim(text).replace(char::is_control, " "),
        kind,
        job,
    });
}

fn job_named(text: &str) -> Option<u32> {
    [
        "JobId=",
        "JobID=",
        "job allocation ",
        "job ",
        "Job ",
        "JOB ",
    ]
    .into_iter()
    .flat_map(|mark| text.split(mark).skip(1))
    .find_map(|after| split_digits(after).0.parse().ok())
}

/// A program's own line, wherever in the text it begins.
fn spoken(text: &str) -> Option<(&'static str, &str)> {
    let said = |program: &'static str| {
        text.match_indices(program).find_map(|(at, _)| {
            let rest = text[at + program.len()..].strip_prefix(": ")?;
            // In a sentence, only an error is surely the program's.
            (at == 0 || rest.starts_with("error: ")).then_some((at, program, rest))
        })
    };
    let (_, program, rest) = PROGRAMS.into_iter().filter_map(said).min()?;
    Some((program, rest))
}

/// Whether Slurm, not a script's author, wrote the line.
pub fn is_output(text: &str) -> bool {
    let says = spoken(text).is_some_and(|(program, _)| text.starts_with(program));
    says || text.starts_with("Submitted batch job ") || logged(text).is_some()
}

/// The message without the end of the string or list in which a traceback shows it.
fn unwrapped(text: &str) -> &str {
    let mut text = trim(text).trim_end_matches(['\'', '"', '`', ',']);
    while text.ends_with(')') && text.matches(')').count() > text.matches('(').count() {
        text = text[..text.len() - 1].trim_end_matches(['\'', '"', '`', ',']);
    }
    text
}

fn note_job(evidence: &mut Evidence, text: &str) {
    if let Some(submission) = evidence.submissions.last_mut() {
        submission.job = submission.job.or(job_named(text));
    }
}

/// What `sbatch` and the other programs print.
pub fn program(evidence: &mut Evidence, line: Line) -> Option<usize> {
    // A traceback shows the line breaks of a string as `\n`.
    let read = |any, part| evidence_of(evidence, line, trim(part)).is_some() || any;
    line.text.split("\\n").fold(false, read).then_some(1)
}

fn evidence_of(evidence: &mut Evidence, line: Line, text: &str) -> Option<()> {
    if let Some(at) = text.find("Submitted batch job ") {
        note_job(evidence, &text[at..]);
        let program = "sbatch";
        add(evidence, line, &text[at..], MessageKind::Notice { program });
        return Some(());
    }
    let failure = FAILURES
        .into_iter()
        .zip(SUBMITTERS.into_iter().chain(["sbatch"]))
        .find_map(|(mark, program)| Some((program, text.split_once(mark)?.1)));
    let (program, said) = spoken(text).or(failure)?;
    let error = said
        .strip_prefix("error: ")
        .filter(|_| SUBMITTERS.contains(&program));
    let Some(error) = failure.map(|(_, error)| error).or(error) else {
        if SUBMITTERS.contains(&program) {
            note_job(evidence, said);
        }
        add(evidence, line, said, MessageKind::Notice { program });
        return Some(());
    };
    let goes_on = |earlier: &mut Message| matches!(earlier.kind, MessageKind::Refusal { program: same, .. } if same == program);
    let open = evidence.open_refusal.take();
    let earlier = open
        .filter(|last| line.number <= last + 2)
        .and_then(|_| evidence.messages.pop_if(goes_on));
    let mut before = Vec::new();
    if let Some(Message {
        text,
        kind: MessageKind::Refusal { before: first, .. },
        ..
    }) = earlier
    {
        before = first;
        before.push(text);
    }
    evidence.open_refusal = failure.is_none().then_some(line.number);
    let kind = MessageKind::Refusal { program, before };
    add(evidence, line, unwrapped(error), kind);
    Some(())
}

/// What a daemon wrote, without the time and the daemon's name.
fn logged(text: &str) -> Option<&str> {
    let stamped = text
        .strip_prefix('[')
        .and_then(|rest| rest.split_once(']'))
        .filter(|(time, _)| time.len() >= 19 && time.as_bytes()[10] == b'T')
        .map(|(_, rest)| trim(rest));
    let named = |daemon: &str| {
        let (before, after) = text.split_once(daemon)?;
        match after.strip_prefix('[') {
            Some(process) => process.split_once("]: "),
            None if before.is_empty() => after.split_once(": ").filter(|(own, _)| own.is_empty()),
            None => None,
        }
        .map(|(_, said)| logged(said).unwrap_or(said))
    };
    let bare = LOG_STARTS.iter().any(|start| text.starts_with(start));
    stamped
        .or_else(|| DAEMONS.into_iter().find_map(named))
        .or(bare.then_some(text))
}

pub fn log(evidence: &mut Evidence, line: Line) -> Option<usize> {
    let said = logged(trim(line.text))?;
    if let Some((_, version)) = said.split_once("slurmctld version ") {
        let version = version.split(is_blank).next().unwrap_or_default();
        evidence.witness(Witness::Controller, version);
    }
    add(evidence, line, said, MessageKind::Log);
    Some(1)
}

fn is_compound(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_alphanumeric())
        && word.starts_with(char::is_uppercase)
        && word.contains(char::is_lowercase)
        && word[1..].contains(char::is_uppercase)
}

fn is_reason(word: &str) -> bool {
    match Reason::read(word).0 {
        Reason::None => OTHER_REASONS.contains(&word),
        Reason::Limit(_) => is_compound(word),
        _ => true,
    }
}

/// As in "we run 20.11.7". Releases are named for the months in which Slurm makes them.
fn release_in(word: &str) -> Option<&str> {
    let digits = word
        .trim_start_matches(|c: char| !c.is_ascii_digit())
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()?
        .trim_end_matches('.');
    let parts: Vec<&str> = digits.split('.').collect();
    let ([year, "02" | "03" | "05" | "08" | "11", _] | [year, "02" | "05" | "08" | "11"]) =
        parts[..]
    else {
        return None;
    };
    let is_year = year.parse().is_ok_and(|year: u8| (14..40).contains(&year));
    is_year.then_some(digits)
}

impl Scanner<'_> {
    /// As `--version` prints it.
    pub(super) fn release(&mut self, text: &str) -> Option<usize> {
        let ("slurm" | "slurm-wlm", version) = text.split_once(' ')? else {
            return None;
        };
        Release::parse(version)?;
        self.evidence.witness(Witness::Controller, version);
        Some(1)
    }

    /// Takes the reasons, settings, options and releases that a line names.
    pub(super) fn prose(&mut self, line: Line) -> Option<usize> {
        let (text, known) = (trim(line.text), self.evidence.messages.len());
        let spaced = text.replace('_', " ");
        let long = LONG_REASONS.iter().filter_map(|start| spaced.find(start));
        let long = long.min().map(|at| {
            let reason = text[at..].split([')', '"', '`']).next().unwrap_or_default();
            let (first, more) = reason.split_once(is_blank).unwrap_or((reason, ""));
            let is_word = first.starts_with("ReqNodeNotAvail")
                && !(first.ends_with(',') && more.starts_with(char::is_uppercase));
            if is_word { first } else { reason }.trim_end_matches(['.', ',', '?'])
        });
        let lower = text.to_ascii_lowercase();
        let of_releases = ["slurm", " run", "version", "upgrade", "release", "using"]
            .iter()
            .any(|word| lower.contains(word));
        let (mut reasons, mut named) = (Vec::from_iter(long), Vec::new());
        let words = text.split(is_blank).filter(|word| !word.is_empty());
        let mut begins_sentence = words.clone().count() > 1;
        for written in words {
            let word = written.trim_matches(|c| "()`'\"“”‘’*,.;:?!".contains(c));
            let bare = word.strip_prefix("Reason=").unwrap_or(word);
            let is_marked = !begins_sentence || written.starts_with(['(', '`', '"']);
            if is_reason(bare) && (is_marked || is_compound(bare) || bare != word) {
                reasons.extend(long.is_none().then_some(bare));
            } else if let Some(release) = release_in(word).filter(|_| of_releases) {
                self.evidence.witness(Witness::Prose, release);
                named.push(String::from(release));
            } else if self.is_setting(word) {
                named.push(String::from(word));
            }
            begins_sentence = written.ends_with(['.', '?', '!']);
        }
        for reason in reasons {
            add(&mut self.evidence, line, reason, MessageKind::Reason);
        }
        if !named.is_empty() {
            add(&mut self.evidence, line, text, MessageKind::Prose { named });
        }
        (self.evidence.messages.len() > known).then_some(1)
    }

    fn is_setting(&self, word: &str) -> bool {
        let name = word.split('=').next().unwrap_or_default();
        let stands_out = name.starts_with("--")
            || is_compound(name)
            || name.contains('_')
            || (name != word && name.starts_with(char::is_uppercase));
        stands_out && (self.catalog.scopes.iter()).any(|scope| scope.named(name).is_some())
    }
}
