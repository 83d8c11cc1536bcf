//! Batch scripts and `--wrap`, of which only the options, the steps, `sleep` and `exit` are read.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::names::Kind;
use super::options::Operands;
use super::sections::{Files, Kept};
use super::{Filter, Omission, WITHHELD};
use crate::model::command::{JobBody, JobStep};
use crate::syntax::commands::foreign::System;
use crate::syntax::commands::words::{self, Dialect, Word, quote};
use crate::syntax::commands::{script, steps};
use crate::syntax::source::{Line, Statement, file_name, trim};
use crate::syntax::values::split_digits;

const SHELLS: [&str; 2] = ["#!/bin/bash", "#!/bin/sh"];

impl Filter {
    pub(super) fn body(&mut self, text: &str) -> String {
        if is_plain(text) {
            return text.into();
        }
        self.omit(Omission::ScriptBodies);
        let line = Line {
            number: 0,
            text,
            derived: false,
        };
        before_steps(
            &plain(script::body([text].into_iter())),
            &steps::read(self.catalog, &[line]),
        )
    }

    /// What `srun` or `salloc` runs. The job is named after its first word.
    pub(super) fn program(&mut self, words: &[Word]) -> Vec<String> {
        let command = words
            .iter()
            .map(|word| &*word.text)
            .collect::<Vec<_>>()
            .join(" ");
        let body = self.body(&command);
        if body == command {
            return words.iter().map(|word| quote(&word.text)).collect();
        }
        let name = self.names.of(Kind::Job, file_name(&words[0].text));
        [name, body]
            .iter()
            .filter(|word| *word != "true")
            .map(|word| quote(word))
            .collect()
    }

    pub(super) fn script(&mut self, lines: &[Line], files: &mut Files, kept: &mut Kept) {
        let Some(&first) = lines.first() else {
            return;
        };
        if !first.text.trim_start_matches('\u{feff}').starts_with("#!") {
            self.omit(Omission::ScriptBodies);
            return kept.put(first, Some(WITHHELD.into()));
        }
        let shell = SHELLS.into_iter().find(|shell| trim(first.text) == *shell);
        kept.put(first, Some(shell.unwrap_or(SHELLS[0]).into()));
        let mut comment = None;
        let foreign = System::lines_of(lines);
        for &line in lines[1..]
            .iter()
            .filter(|line| trim(line.text).starts_with('#'))
        {
            let system = foreign.as_ref().filter(|(_, own)| {
                own.binary_search_by_key(&line.number, |own| own.number)
                    .is_ok()
            });
            if let Some((system, _)) = system {
                kept.put(line, Some(self.foreign_directive(*system, line)));
            } else if script::directive(trim(line.text)).is_some() {
                kept.put(line, self.directive(line, files));
            } else {
                self.omit(Omission::Comments);
                comment = comment.or(Some(line));
            }
        }
        let is_command =
            |line: &&Line| !trim(line.text).is_empty() && !trim(line.text).starts_with('#');
        let commands: Vec<Line> = lines.iter().filter(is_command).copied().collect();
        let [whole, commanded] =
            [lines, &commands].map(|lines| plain(script::body(lines.iter().map(|line| line.text))));
        if whole == commanded && commands.iter().all(|line| is_plain(line.text)) {
            return (commands.into_iter()).for_each(|line| kept.put(line, Some(line.text.into())));
        }
        self.omit(Omission::ScriptBodies);
        let steps = steps::read(self.catalog, &commands);
        let on = |line: Line| {
            Vec::from_iter(
                steps
                    .iter()
                    .filter(|step| step.span.line == line.number)
                    .cloned(),
            )
        };
        for &line in commands.iter().filter(|line| !on(**line).is_empty()) {
            kept.put(line, Some(steps::write(&on(line))));
        }
        match commands.first() {
            Some(&line) => kept.put(line, Some(before_steps(&whole, &on(line)))),
            None => kept.put(
                comment.unwrap_or(first),
                Some(format!(
                    "{} {whole}",
                    if comment.is_some() { "#" } else { SHELLS[0] }
                )),
            ),
        }
    }

    /// One that `sbatch` passes over stays too, as that is often the very puzzle.
    pub(super) fn directive(&mut self, line: Line, files: &mut Files) -> Option<String> {
        let indent = line.text.len() - line.text.trim_start_matches(|c| c != '#').len();
        let end = indent + script::directive(&line.text[indent..])?;
        let statement = Statement::single(line);
        let Ok(words) = words::split(&statement, end, Dialect::Directive) else {
            self.omit(Omission::UnreadLines);
            return Some(format!("{} {WITHHELD}", &line.text[..end]));
        };
        let catalog = self.catalog;
        let options = self.options(
            catalog.scope("sbatch"),
            &statement,
            &words,
            Operands::None,
            files,
        );
        if line.text[words.last()?.span.end as usize..].contains('#') {
            self.omit(Omission::Comments);
        }
        (!options.is_empty()).then(|| format!("{} {}", &line.text[..end], options.join(" ")))
    }
}

fn before_steps(body: &str, steps: &[JobStep]) -> String {
    match (body, steps) {
        (_, []) => body.into(),
        ("true", _) => steps::write(steps),
        _ => format!("{body}; {}", steps::write(steps)),
    }
}

/// A command's words after `srun` and those of its options that hold only a number.
fn after_srun(command: &str) -> Vec<&str> {
    let is_amount =
        |text: &str| matches!(split_digits(text), (digits, "" | "M" | "G") if !digits.is_empty());
    let names =
        "-n -c -N -G --ntasks= --cpus-per-task= --nodes= --mem= --mem-per-cpu= --gpus= --gres=gpu:";
    let is_size = |word: &&str| {
        ["--exact", "--overlap", "--exclusive"].contains(word)
            || names
                .split(' ')
                .any(|name| word.strip_prefix(name).is_some_and(is_amount))
    };
    let mut words = command.split_whitespace().peekable();
    match words.next_if_eq(&"srun") {
        Some(_) => words.skip_while(is_size).collect(),
        None => words.collect(),
    }
}

/// Whether the line is made of nothing but `sleep N`, `exit N`, `true` and `wait`, perhaps as steps.
fn is_plain(line: &str) -> bool {
    line.split([';', '&'])
        .all(|command| match after_srun(command)[..] {
            [] | ["true" | "wait"] => true,
            ["sleep" | "exit", amount] => {
                let (digits, unit) = split_digits(amount);
                !digits.is_empty() && ["", "s", "m", "h", "d"].contains(&unit)
            }
            _ => false,
        })
}

fn plain(body: JobBody) -> String {
    let sleep = body.run_time.map_or("true".into(), |time| {
        let units = [(3600, "h"), (60, "m")];
        let fits = |(size, _): &(i64, &str)| time.0 > 0 && time.0 % size == 0;
        let (size, unit) = units.into_iter().find(fits).unwrap_or((1, ""));
        format!("sleep {}{unit}", time.0 / size)
    });
    match body.exit_code {
        0 => sleep,
        code => format!("{sleep}; exit {code}"),
    }
}
