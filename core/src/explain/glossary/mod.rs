//! The one table of Slurm's words: what each means, what can be behind it, and what to run next.

mod commands;
mod table;
#[cfg(test)]
mod tests;

use alloc::string::String;
use alloc::vec::Vec;

pub use self::commands::{Names, command};
use crate::syntax::catalog::glossary::ERROR_OF_STEP;
use crate::view::{Answer, Finding, RemedyKind, UntriedFix};

/// What the table says of one reason, error or state.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GlossaryEntry {
    /// Slurm's words, in the first form that the table has.
    pub name: &'static str,
    /// The book's page about them.
    pub page: String,
    /// One sentence.
    pub meaning: String,
    /// What it is often taken for. May be empty.
    pub mistaken: &'static str,
    /// The likeliest first. Empty where the meaning is the cause.
    pub causes: Vec<&'static str>,
    /// Names for [`command`], the most telling first.
    pub topics: Vec<&'static str>,
    pub checks: Vec<Check>,
    /// Waiting will not help.
    pub never: bool,
    pub limit: Option<LimitColumns>,
    cure: Option<(RemedyKind, &'static str, &'static str)>,
}

/// Something in a paste that could be behind an entry's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// More or fewer nodes than the partition has or allows.
    Size,
    Cpus,
    Memory,
    Gres,
    Features,
    Time,
    /// No such partition.
    Partition,
    /// The partition is not up.
    Closed,
    /// An account or QOS that may not be used.
    Access,
    Limits,
    Array,
    Licences,
    /// `#SBATCH` lines that are not read as they were meant.
    Script,
    /// Nodes out of service.
    Outage,
    /// Nodes that are powering up.
    Power,
    /// Jobs on the nodes that this one names.
    Holder,
    Busy,
    /// Jobs that wait ahead of this one.
    Ahead,
    Dependency,
    Begin,
    /// The job's own reservation.
    Reservation,
    /// A reservation that the job would run into.
    Maintenance,
}

/// The accounting limit that a reason names.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LimitColumns {
    pub of_qos: bool,
    /// The names of its column in `sacctmgr`, parted by spaces.
    pub columns: &'static str,
    /// How its TRES begins, such as `cpu` or `gres`. Empty for a limit on jobs or time.
    pub resource: &'static str,
}

impl GlossaryEntry {
    /// The commands that tell the causes apart.
    pub fn next(&self, names: &Names) -> Vec<String> {
        let commands = self.topics.iter().map(|topic| command(topic, names));
        commands.collect()
    }

    /// The cure that the words themselves name.
    pub fn cure(&self, names: &Names) -> Option<UntriedFix> {
        self.cure.map(|(kind, summary, line)| UntriedFix {
            summary: summary.into(),
            kind,
            lines: [names.fill(line)].into(),
        })
    }

    /// Sets the answer's `meaning`, `page` and `causes`.
    pub fn describe(&self, answer: &mut Answer) {
        answer.page = Some(self.page.clone());
        answer.meaning = [&self.meaning, self.mistaken].join(" ").trim_end().into();
        let finding = |cause: &&str| Finding {
            sentence: String::from(*cause),
            ..Finding::default()
        };
        answer.causes = self.causes.iter().map(finding).collect();
    }
}

/// A job's reason as `squeue` or `scontrol` prints it, such as `ReqNodeNotAvail, UnavailableNodes:n1`.
pub fn reason(text: &str) -> Option<GlossaryEntry> {
    let text = text.trim().trim_matches(['(', ')']).replace('_', " ");
    let begins = |key: &str| {
        text.split_at_checked(key.len())
            .is_some_and(|(head, rest)| {
                head.eq_ignore_ascii_case(key) && !rest.starts_with(char::is_alphanumeric)
            })
    };
    table::find("reasons", begins).or_else(|| table::limit(&text))
}

/// A line that holds one of Slurm's errors anywhere in it.
pub fn error(text: &str) -> Option<GlossaryEntry> {
    let of_step = text.contains(ERROR_OF_STEP).then_some(ERROR_OF_STEP);
    within("errors", of_step.unwrap_or(text))
}

/// A node's `Reason`, or a line of a log that tells of the same.
pub fn drain_reason(text: &str) -> Option<GlossaryEntry> {
    within("drain reasons", text)
}

/// A line of the log of `slurmctld` or `slurmd`.
pub fn log_line(text: &str) -> Option<GlossaryEntry> {
    drain_reason(text)
        .or_else(|| error(text))
        .or_else(|| within("log", text))
}

/// A job's state, in full or as its code.
pub fn job_state(text: &str) -> Option<GlossaryEntry> {
    let word = text.split([' ', ',', '+']).next()?;
    // `sacct` ends a state that it has cut short with `+`.
    let is_cut = text[word.len()..].starts_with('+') && !word.is_empty();
    let begins = |key: &str| {
        key.get(..word.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    table::find("job states", |key| key.eq_ignore_ascii_case(word))
        .or_else(|| table::find("job states", |key| is_cut && begins(key)))
}

/// Each part of a state such as `IDLE+DRAIN` or `alloc#`.
pub fn node_states(text: &str) -> Vec<GlossaryEntry> {
    let is_mark = |c: char| !c.is_alphabetic() && c != '_';
    let parts = text.split(is_mark).chain(text.matches(is_mark));
    parts
        .filter_map(|part| table::find("node states", |key| key.eq_ignore_ascii_case(part)))
        .collect()
}

fn within(section: &str, text: &str) -> Option<GlossaryEntry> {
    let text = text.to_ascii_lowercase();
    table::find(section, |key| text.contains(&key.to_ascii_lowercase()))
}
