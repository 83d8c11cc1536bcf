//! Errors, reasons, lines of a log, and what a sentence names.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{PROGRAMS, Scanner};
use crate::import::evidence::{Evidence, Witness};
use crate::import::message::{Message, MessageKind, PastedSubmission};
use crate::model::command::Submitter;
use crate::model::reason::Reason;
use crate::model::release::Release;
use crate::syntax::source::{Line, is_blank, trim};
use crate::syntax::values::split_digits;

pub const SUBMITTERS: [&str; 3] = ["sbatch", "srun", "salloc"];

const SUBMITTED: &str = "Submitted batch job ";

/// In lines. A site's filter may print a whole notice.
const LONGEST_REFUSAL: usize = 50;

/// Mailers break a line somewhere after this column.
const MAIL_WIDTH: usize = 68;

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

/// The words, with an ellipsis for each path.
fn without_paths(text: &str) -> String {
    let is_path = |word: &str| {
        word.trim_start_matches(['\'', '"', '('])
            .starts_with(['/', '~'])
            || word.contains("=/")
    };
    let words: Vec<&str> = text
        .split(' ')
        .map(|word| if is_path(word) { "…" } else { word })
        .collect();
    words.join(" ")
}

fn add(evidence: &mut Evidence, line: Line, text: &str, kind: MessageKind, before: &str) {
    let own_line = evidence
        .submissions
        .last()
        .filter(|_| matches!(kind, MessageKind::Notice { .. }));
    let job = job_named(text).or(own_line.and_then(|submission| submission.job));
    let text = trim(text).replace(char::is_control, " ");
    let printed = match &kind {
        MessageKind::Reason => format!("({text})"),
        MessageKind::Prose { named } => {
            let names = named
                .iter()
                .map(|word| word.split_once("=/").map_or(&**word, |(name, _)| name));
            format!("Slurm with {}", names.collect::<Vec<_>>().join(" and "))
        }
        _ => format!("{before}{}", without_paths(&text)),
    };
    evidence.messages.push(Message {
        line: line.number,
        text,
        kind,
        printed,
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
    let is_own = |program: &&str| {
        text.strip_prefix(*program)
            .is_some_and(|rest| rest.starts_with(": "))
    };
    PROGRAMS.iter().any(is_own) || text.starts_with(SUBMITTED) || logged(text).is_some()
}

/// Whether these words, met in the middle of a line, surely begin a line of Slurm's.
pub fn is_spoken(text: &str) -> bool {
    let goes_on = |(_, rest): (&str, &str)| {
        ["error: ", "job ", "Requ", "Pending ", "Granted "]
            .iter()
            .any(|start| rest.starts_with(start))
    };
    let is_program = PROGRAMS.iter().any(|program| text.starts_with(program));
    text.starts_with(SUBMITTED)
        || (text.starts_with('[') && logged(text).is_some())
        || (is_program
            && text
                .split(' ')
                .next()
                .is_some_and(|first| first.ends_with(':'))
            && text.split_once(": ").is_some_and(goes_on))
}

/// The message without the end of the string or list in which a traceback shows it.
fn unwrapped(text: &str) -> &str {
    let mut text = trim(text).trim_end_matches(['\'', '"', '`', ',']);
    while text.ends_with(')') && text.matches(')').count() > text.matches('(').count() {
        text = text[..text.len() - 1].trim_end_matches(['\'', '"', '`', ',']);
    }
    text
}

/// Gives the job to the submission just before or, failing that, to the script.
fn note_job(evidence: &mut Evidence, line: Line, text: &str) {
    let job = job_named(text);
    let is_open = evidence.open_submission;
    if let Some(submission) = evidence.submissions.last_mut().filter(|_| is_open) {
        submission.job = job;
        evidence.open_submission = job.is_none();
    } else if let Some((_, script)) = evidence
        .scripts
        .get(evidence.submissions.len())
        .filter(|_| text.starts_with(SUBMITTED))
    {
        let operands = [script.clone()].into();
        evidence.submissions.push(PastedSubmission {
            line: line.number,
            program: "sbatch",
            operands,
            job,
            ..PastedSubmission::default()
        });
    }
}

/// What `sbatch` and the other programs print.
pub fn program(evidence: &mut Evidence, lines: &[Line]) -> Option<usize> {
    let mut text = String::from(trim(lines[0].text));
    let is_open = text.matches('(').count() > text.matches(')').count();
    // Mail carries the last words of a long line over to the next.
    let carried = lines.get(1).map(|next| trim(next.text)).filter(|next| {
        let is_full = text.len() + next.find(' ').unwrap_or(next.len()) >= MAIL_WIDTH;
        let is_tail =
            is_full && !next.ends_with(['.', '?', ':']) && !next.contains(['=', '$', ':']);
        is_output(&text)
            && next.starts_with(char::is_lowercase)
            && !is_output(next)
            && ((is_open && next.ends_with(')'))
                || (is_tail && text.len() <= MAIL_WIDTH + 16 && next.split(' ').count() <= 6))
    });
    text.extend(carried.into_iter().flat_map(|next| [" ", next]));
    // A traceback shows the line breaks of a string as `\n`.
    let read = |any, part| said(evidence, lines[0], trim(part)).is_some() || any;
    text.split("\\n")
        .fold(false, read)
        .then_some(1 + usize::from(carried.is_some()))
}

fn said(evidence: &mut Evidence, line: Line, text: &str) -> Option<()> {
    if let Some(id) = text
        .split_once(SUBMITTED)
        .and_then(|(_, after)| split_digits(after).0.parse::<u32>().ok())
    {
        let (text, program) = (format!("{SUBMITTED}{id}"), "sbatch");
        note_job(evidence, line, &text);
        add(evidence, line, &text, MessageKind::Notice { program }, "");
        return Some(());
    }
    let marks = Submitter::ALL.map(|program| (program.name(), program.failure()));
    let failure = (marks
        .into_iter()
        .chain([("sbatch", "allocation failure: ")]))
    .find_map(|(program, mark)| Some((program, mark, text.split_once(mark)?.1)));
    let (program, words) = spoken(text).or(failure.map(|(program, _, error)| (program, error)))?;
    let submits = SUBMITTERS.contains(&program);
    // Once its job has begun, `srun` reports on the tasks.
    let of_tasks =
        |error: &&str| program == "srun" && (error.contains(": task") || error.contains("step"));
    let error = words
        .strip_prefix("error: ")
        .filter(|error| submits && !of_tasks(error));
    // A sentence after Slurm's verdict is the writer's.
    let verdict = failure.and_then(|(.., error)| error.split(". ").next());
    let Some(error) = verdict.or(error) else {
        if submits {
            note_job(evidence, line, words);
        }
        add(
            evidence,
            line,
            words,
            MessageKind::Notice { program },
            &format!("{program}: "),
        );
        return Some(());
    };
    let goes_on = |earlier: &mut Message| matches!(earlier.kind, MessageKind::Refusal { program: same, .. } if same == program);
    let open = evidence
        .open_refusal
        .take()
        .filter(|last| line.number <= last + 2);
    let (mut before, mut lead) = (Vec::new(), String::new());
    if let Some(Message {
        text,
        kind: MessageKind::Refusal { before: first, .. },
        printed,
        ..
    }) = open.and_then(|_| evidence.messages.pop_if(goes_on))
    {
        (before, lead) = (first, printed + "\n");
        before.push(text);
    }
    evidence.open_refusal =
        (failure.is_none() && before.len() < LONGEST_REFUSAL).then_some(line.number);
    evidence.open_submission &= failure.is_none();
    lead += &format!(
        "{program}: error: {}",
        failure.map_or("", |(_, mark, _)| mark)
    );
    add(
        evidence,
        line,
        unwrapped(error),
        MessageKind::Refusal { program, before },
        &lead,
    );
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
        .map(|(_, said)| {
            said.strip_prefix(daemon)
                .and_then(|said| said.strip_prefix(": "))
                .unwrap_or(said)
        })
    };
    let bare = LOG_STARTS.iter().any(|start| text.starts_with(start));
    stamped
        .or_else(|| {
            text.contains("slurm")
                .then(|| DAEMONS.into_iter().find_map(named))?
        })
        .or(bare.then_some(text))
}

pub fn log(evidence: &mut Evidence, line: Line) -> Option<usize> {
    let said = logged(trim(line.text))?;
    if let Some((_, version)) = said.split_once("slurmctld version ") {
        let version = version.split(is_blank).next().unwrap_or_default();
        evidence.witness(Witness::Controller, version);
    }
    add(evidence, line, said, MessageKind::Log, "slurmctld: ");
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
            add(&mut self.evidence, line, reason, MessageKind::Reason, "");
        }
        if !named.is_empty() {
            add(
                &mut self.evidence,
                line,
                text,
                MessageKind::Prose { named },
                "",
            );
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
