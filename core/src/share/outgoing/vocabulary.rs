//! Tells Slurm's words and plain English from what may be a name that the scenario doesn't have.

use alloc::collections::BTreeSet;
use alloc::string::String;

use crate::syntax::catalog;

/// What messages and their readers say, and the catalog doesn't.
const MORE_WORDS: &str = "allocate allocated allocating allocation awaiting backfill cli complete \
    cons error exit failed filter granted lua pick pending plugin requested revoked rpc salloc \
    sbatch sched slurmctld slurmd slurmdbd slurmstepd spank srun started submitted usec version \
    monday tuesday wednesday thursday friday saturday sunday january february march april may june \
    july august september october november december slurmscope linux python";

/// In small letters.
pub struct Vocabulary(BTreeSet<String>);

fn letters(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic())
        .filter(|run| !run.is_empty())
}

impl Vocabulary {
    pub fn load() -> Self {
        let words = catalog::texts()
            .into_iter()
            .chain([MORE_WORDS])
            .flat_map(letters);
        Self(
            words
                .collect::<BTreeSet<_>>()
                .into_iter()
                .map(str::to_lowercase)
                .collect(),
        )
    }

    fn has(&self, word: &str) -> bool {
        letters(word).all(|run| run.len() == 1 || self.0.contains(&run.to_lowercase()))
    }

    /// In a message of Slurm's, any word that Slurm doesn't use, and any that is numbered as hosts are.
    pub fn is_foreign(&self, word: &str) -> bool {
        let is_numbered = word.starts_with(char::is_alphabetic) && word.contains(char::is_numeric);
        // A function's name begins many a line of a log.
        !word.starts_with('_') && (is_numbered || !self.has(word))
    }

    /// In a sentence, an unknown word that has a capital though it is not the first, or that follows
    /// a word for what has names and doesn't look like a verb.
    pub fn is_name(&self, word: &str, previous: &str) -> bool {
        const LABELS: [&str; 8] = [
            "user",
            "account",
            "group",
            "partition",
            "node",
            "host",
            "cluster",
            "site",
        ];
        let mut rest = word.chars();
        let has_capital = rest.next().is_some_and(char::is_uppercase)
            && rest.next().is_some_and(char::is_lowercase);
        let is_within = previous.ends_with(|last: char| last.is_alphanumeric() || last == ',');
        let is_labelled = LABELS
            .iter()
            .any(|label| previous.eq_ignore_ascii_case(label));
        (has_capital && is_within
            || is_labelled
                && !["s", "ed", "ing"]
                    .iter()
                    .any(|ending| word.ends_with(ending)))
            && !self.has(word)
    }
}
