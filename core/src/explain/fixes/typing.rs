//! A fix's commands as the job's owner can paste them.
//!
//! A trial submits a stand-in that only sleeps. What is shown submits the owner's own script.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::baseline::{Baseline, whole};
use super::request::{OptionEdit, Way, field, resizes};
use crate::model::command::{CommandOption, GivenOption, OptionValue};
use crate::model::ids::JobLabel;
use crate::model::option::JobOption;
use crate::model::request::JobRequest;
use crate::playback::assignment;
use crate::syntax::source::{self, Sections};

/// Names no file, so that `sbatch` refuses the line until it has been filled in.
const PLACEHOLDER: &str = "YOUR_SCRIPT";

/// A command in its two forms.
#[derive(Clone, Debug, Default)]
pub struct Typed {
    /// For the scenario.
    pub played: Vec<String>,
    /// For the reader.
    pub shown: Vec<String>,
}

impl Typed {
    /// Commands that hold no stand-in.
    pub fn plain(lines: Vec<String>, ground: &Baseline) -> Self {
        let prompt = ground.request.typed("");
        let show = |line: &String| match line.strip_prefix(&prompt) {
            Some(command) => ground.prompted(command),
            None => line.clone(),
        };
        Self {
            shown: lines.iter().map(show).collect(),
            played: lines,
        }
    }

    pub fn then(mut self, next: Self) -> Self {
        self.played.extend(next.played);
        self.shown.extend(next.shown);
        self
    }
}

/// What the job was submitted to run.
enum Program {
    /// The script's name, then its arguments, and the lines that it spans.
    Script(Vec<String>, Vec<u32>),
    Wrap(String),
    /// `srun` or `salloc`, and what follows its options. It does not return until the job ends.
    Interactive(&'static str, &'static str),
    Unknown,
}

impl Program {
    fn of(ground: &Baseline) -> Self {
        let line = source::lines(&ground.text).find(|line| line.number == ground.request.line);
        let words = line
            .and_then(|line| shlex::split(line.text))
            .unwrap_or_default();
        match words
            .iter()
            .map(String::as_str)
            .find(|word| !word.ends_with('$'))
        {
            Some("srun") => return Self::Interactive("srun", "YOUR_COMMAND"),
            Some("salloc") => return Self::Interactive("salloc", ""),
            _ => {}
        }
        let wrap = words.iter().enumerate().find_map(|(place, word)| {
            match word.strip_prefix(CommandOption::Wrap.name())? {
                "" => words.get(place + 1).map(String::as_str),
                glued => glued.strip_prefix('='),
            }
        });
        if let Some(wrap) = wrap {
            return match ground.request.body.run_time.is_some() || wrap.starts_with("sleep") {
                true => Self::Unknown,
                false => Self::Wrap(wrap.into()),
            };
        }
        let sections = Sections::of(&ground.text);
        let mut places = words.iter().enumerate();
        let script = places.find_map(|(place, word)| Some((place, sections.file(word)?.1)));
        script.map_or(Self::Unknown, |(place, lines)| {
            Self::Script(
                words[place..].into(),
                lines.iter().map(|line| line.number).collect(),
            )
        })
    }
}

fn quoted(word: &str) -> String {
    assignment("", word).split_off(1)
}

fn word(option: &GivenOption) -> String {
    match &option.value {
        Some(value) => assignment(option.name, value),
        None => option.name.into(),
    }
}

/// Cancels `old`, if any, and submits the job with these edits.
fn resubmission(old: Option<String>, edits: &[OptionEdit], ground: &Baseline) -> Typed {
    let request = &ground.request;
    let cancel = old.map(|job| format!("scancel {job}"));
    let stand_in = request.submission(edits);
    let cancelling = cancel.iter().map(|cancel| request.typed(cancel));
    let played: Vec<String> = cancelling.chain([stand_in.clone()]).collect();
    let program = Program::of(ground);
    let (tail, script_lines) = match &program {
        Program::Script(words, lines) => {
            (words.iter().map(|word| quoted(word)).collect(), &lines[..])
        }
        Program::Wrap(command) => (
            Vec::from([CommandOption::Wrap.name().into(), quoted(command)]),
            &[][..],
        ),
        Program::Interactive(_, tail) => (Vec::from([String::from(*tail)]), &[][..]),
        Program::Unknown => (Vec::from([PLACEHOLDER.into()]), &[][..]),
    };
    let is_in_script = |option: &GivenOption| script_lines.contains(&option.span.line);
    let parts = request.edited(edits);
    // The command line outranks the script, whose own options need no repeating.
    let own = |options: &Vec<GivenOption>| -> String {
        let typed = options
            .iter()
            .filter(|option| parts.len() > 1 || !is_in_script(option));
        typed.map(|option| format!(" {}", word(option))).collect()
    };
    let options: Vec<String> = parts.iter().map(own).collect();
    let name = match program {
        Program::Interactive(name, _) => name,
        _ => "sbatch",
    };
    let submit = format!("{name}{} {}", options.join(" :"), tail.join(" "));
    let submit = String::from(submit.trim_end());
    let dropped = edits
        .iter()
        .filter(|edit| matches!(edit.value, OptionValue::Dropped));
    let given = dropped.filter_map(|edit| {
        let mut options = request.parts[edit.part.unwrap_or(0)].given.iter();
        options.find(|given| given.option() == Some(edit.option))
    });
    let notes = given.filter_map(|given| match &program {
        Program::Script(..) if is_in_script(given) => Some(format!(
            "# First take {} out of the #SBATCH lines of {}",
            given.name, tail[0]
        )),
        Program::Unknown if ground.is_pasted => Some(format!(
            "# First take {} out of the #SBATCH lines of your script, if it is there",
            given.name
        )),
        _ => None,
    });
    let commands = match (&program, cancel) {
        (_, None) => Vec::from([submit]),
        (Program::Interactive(..), Some(cancel)) => [cancel, submit].into(),
        // The old job must outlive a line that fails, as one with its placeholder does.
        (_, Some(cancel)) if ground.type_in(&[stand_in]).is_some() => {
            [format!("{submit} && {cancel}")].into()
        }
        (Program::Wrap(_), Some(cancel)) => [cancel, submit].into(),
        (_, Some(cancel)) => [format!("test -f {} && {cancel} && {submit}", tail[0])].into(),
    };
    let commands = commands.iter().map(|command| ground.prompted(command));
    Typed {
        played,
        shown: notes.chain(commands).collect(),
    }
}

/// `None` where the edits cannot be made in this way.
pub fn commands(edits: &[OptionEdit], way: Way, ground: &Baseline) -> Option<Typed> {
    Some(match (way, ground.job()) {
        (Way::Update, job) => Typed::plain([update(edits, job?, ground)?].into(), ground),
        (Way::Resubmit, Some(label @ JobLabel::ArrayTask(_, task))) => {
            let alone = OptionEdit::set(None, JobOption::Array, task.to_string());
            resubmission(Some(label.to_string()), &[edits, &[alone]].concat(), ground)
        }
        (_, job) => resubmission(job.map(|label| whole(label).to_string()), edits, ground),
    })
}

fn update(edits: &[OptionEdit], job: JobLabel, ground: &Baseline) -> Option<String> {
    let target = match (job, edits.first().and_then(|edit| edit.part)) {
        (JobLabel::HetPart(leader, _), Some(part)) => JobLabel::HetPart(leader, part as u32),
        (JobLabel::HetPart(leader, _), None) => JobLabel::Plain(leader),
        _ => job,
    };
    let fields = match resizes(edits) {
        // Any update gives an array task a record of its own, and renews a priority.
        _ if edits.is_empty() => ["Requeue=1".into()].into(),
        true => resize(edits, target, ground)?,
        false => edits.iter().map(field).collect::<Option<_>>()?,
    };
    Some(ground.request.typed(&format!(
        "scontrol update JobId={target} {}",
        fields.join(" ")
    )))
}

/// The fields in which the job differs from a fresh one with these edits.
fn resize(edits: &[OptionEdit], job: JobLabel, ground: &Baseline) -> Option<Vec<String>> {
    let (controller, id) = ground.type_in(&[ground.request.submission(edits)])?;
    let fresh = controller
        .jobs
        .get(id?)?
        .parts()
        .nth(edits[0].part.unwrap_or(0))?;
    let (new, old) = (
        &controller.jobs.get(fresh)?.request,
        &ground.controller.jobs.find(job)?.request,
    );
    let counts = |request: &JobRequest| {
        [
            ("NumNodes", Some(request.min_nodes)),
            ("NumTasks", request.tasks),
            ("CPUsPerTask", Some(request.cpus_per_task)),
            ("TasksPerNode", request.tasks_per_node),
            ("MinCPUsNode", Some(request.min_cpus_per_node)),
            ("NumCPUs", Some(request.min_cpus)),
        ]
    };
    let changed = counts(new)
        .into_iter()
        .zip(counts(old))
        .filter(|(new, old)| new != old);
    changed
        .map(|((name, count), _)| Some(format!("{name}={}", count?)))
        .collect::<Option<Vec<_>>>()
        .filter(|fields| !fields.is_empty())
}
