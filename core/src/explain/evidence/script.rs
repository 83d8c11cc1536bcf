//! `#SBATCH` lines that `sbatch` doesn't read as they were meant.

use alloc::format;

use super::clue::{Case, Clue};
use super::request::script_lines;
use crate::explain::words::brief;
use crate::syntax::commands::script::{directive, head_and_tail};
use crate::syntax::source::Line;
use crate::view::Certainty;

pub fn misread(case: &Case) -> Option<Clue> {
    let lines = script_lines(case.evidence, case.line);
    let (head, tail) = head_and_tail(&lines);
    let is_directive = |line: &&Line| directive(line.text).is_some();
    let options = |line: &Line| {
        line.text[1..].split('#').next().map(|text| {
            text.split(['"', '\''])
                .step_by(2)
                .any(|unquoted| unquoted.contains(['–', '—', '“', '”']))
        })
    };
    let mut read = head.iter().filter(is_directive);
    let (line, fault) = if let Some(line) = read.clone().find(|line| options(line) == Some(true)) {
        (
            line,
            "has a typographic dash or quote, which sbatch takes for a letter",
        )
    } else if let Some(line) = tail.iter().find(is_directive) {
        (
            line,
            "comes after the script's first command, so sbatch doesn't read it",
        )
    } else {
        // A variable in a path or a name does the job's admission no harm.
        let is_harmless = |line: &Line| {
            let names = [
                "-o",
                "-e",
                "-J",
                "-D",
                "--out",
                "--err",
                "--job",
                "--mail",
                "--chdir",
                "--comment",
                "--export",
            ];
            let mut words = line.text.split_whitespace().skip(1);
            words
                .next()
                .is_some_and(|word| names.iter().any(|name| word.starts_with(name)))
        };
        let line = read.find(|line| line.text.contains('$') && !is_harmless(line))?;
        (line, "holds a variable, which sbatch doesn't expand")
    };
    let sentence = format!("`{}` {fault}.", brief(line.text.trim()));
    Some(Clue::new(Certainty::Likely, sentence, &[line.number]))
}
