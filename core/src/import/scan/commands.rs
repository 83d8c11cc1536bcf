//! Batch scripts, and the `sbatch`, `srun`, `salloc` and `sacctmgr` lines that people typed.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::messages::{self, SUBMITTERS};
use super::prompts::{self, typed};
use super::{Scanner, continued, is_fence, records, tables};
use crate::import::message::PastedSubmission;
use crate::model::command::CommandOption;
use crate::syntax::catalog::abbreviates;
use crate::syntax::commands::words::{self, Dialect, Word};
use crate::syntax::commands::{getopt, script};
use crate::syntax::source::{Line, Statement, is_blank, trim};
use crate::syntax::values::is_any;

/// Few commands begin with a capital and go on in so many plain words.
fn is_sentence(text: &str) -> bool {
    let mut words = text.split(' ');
    let is_plain = |word: &str| word.chars().all(|c| c.is_alphabetic() || ",'’".contains(c));
    let opens = words
        .next()
        .is_some_and(|first| first.starts_with(char::is_uppercase) && is_plain(first));
    opens
        && (text.ends_with([':', '?']) || words.take(3).filter(|word| is_plain(word)).count() == 3)
}

fn ends_script(line: &Line) -> bool {
    let text = trim(line.text);
    text.starts_with("#!")
        || text.starts_with("Configuration data as of ")
        || text.starts_with("{\"")
        || is_fence(text)
        || is_sentence(text)
        || messages::is_output(text)
        || typed(text).is_some()
        || records::begins(text).is_some()
        || records::shows_state(text)
        || tables::begins(text)
}

fn written(words: &[Word]) -> String {
    let quoted: Vec<_> = words.iter().map(|word| words::quote(&word.text)).collect();
    quoted.join(" ")
}

impl Scanner<'_> {
    pub(super) fn script(&mut self, lines: &[Line]) -> Option<usize> {
        let first = trim(lines[0].text);
        if !first.starts_with("#!") && script::directive(first).is_none() {
            return None;
        }
        // Among the directives, `#` begins a comment and is not root's prompt.
        let head = lines.iter().map(|line| trim(line.text)).enumerate();
        let head = head.take_while(|(at, text)| {
            *at == 0 || text.is_empty() || (text.starts_with('#') && !text.starts_with("#!"))
        });
        let directives = head.filter(|(_, text)| script::directive(text).is_some());
        let opening = 1 + directives.last().map_or(0, |(at, _)| at);
        let rest = lines[opening..].iter();
        let length = opening + rest.take_while(|line| !ends_script(line)).count();
        // Mail and chat indent a script as a whole.
        let indent = &lines[0].text
            [..lines[0].text.len() - lines[0].text.trim_start_matches(is_blank).len()];
        let shebang = Line {
            text: "#!/bin/sh",
            ..lines[0]
        };
        let own = lines[..length].iter().map(|line| Line {
            text: line.text.strip_prefix(indent).unwrap_or(line.text),
            ..*line
        });
        let body: Vec<Line> = (!first.starts_with("#!"))
            .then_some(shebang)
            .into_iter()
            .chain(own)
            .collect();
        let mut names = (self.evidence.scripts.len() + 1..).map(|number| format!("job{number}.sh"));
        let name = names.find(|name| !self.evidence.sections.contains_key(name))?;
        self.add_script(&name, &body);
        Some(length)
    }

    pub(super) fn add_script(&mut self, name: &str, lines: &[Line]) {
        let line = lines.first().map_or(0, |line| line.number);
        let scripts = &mut self.evidence.scripts;
        let name = match scripts.iter().any(|(_, other)| other == name) {
            true => format!("{}-{name}", scripts.len() + 1),
            false => name.into(),
        };
        scripts.push((line, name.clone()));
        self.add_file(&name, lines);
    }

    /// A submission or `sacctmgr` line as typed, or a line of a script for `sacctmgr`.
    pub(super) fn command(&mut self, lines: &[Line]) -> Option<usize> {
        let text = trim(lines[0].text);
        let command = typed(text).unwrap_or(text);
        let first = command.split(is_blank).next()?;
        let submitter = SUBMITTERS.into_iter().find(|name| *name == first);
        if command.starts_with('#')
            || !(submitter.is_some() || first == "sacctmgr" || command.contains('='))
        {
            return None;
        }
        let length = continued(lines);
        let later = lines[1..length].iter().map(|line| line.text);
        let joined: Vec<&str> = [command]
            .into_iter()
            .chain(later)
            .map(|text| trim(text).trim_end_matches('\\'))
            .collect();
        let statement = Line {
            text: &joined.join(" "),
            ..lines[0]
        };
        let words = words::split(&Statement::single(statement), 0, Dialect::Shell).ok()?;
        match submitter {
            Some(program) => self.submission(program, lines[0], words.get(1..)?),
            None => self.account_command(lines[0].number, &words),
        }?;
        Some(length)
    }

    fn submission(&mut self, program: &'static str, line: Line, arguments: &[Word]) -> Option<()> {
        let is_shell = |word: &Word| {
            word.text.starts_with(['|', '>', '&', ';']) || word.text.starts_with("2>")
        };
        let arguments = arguments.split(is_shell).next()?;
        let mut rest = arguments;
        // A colon parts the options of a heterogeneous job.
        loop {
            rest = getopt::job_options(self.catalog, program, rest).map_or(&[], |(_, rest)| rest);
            match rest.split_first() {
                Some((word, after)) if word.text == ":" => rest = after,
                _ => break,
            }
        }
        let options = &arguments[..arguments.len() - rest.len()];
        let text = trim(line.text);
        let names_script = matches!(rest, [path] if path.text.trim_end_matches('.').contains('.'));
        let asks_help = options.iter().any(|word| {
            is_any(
                &word.text,
                &CommandOption::ONLY_PRINTING.map(CommandOption::name),
            ) || word.text == "-V"
        });
        ((!options.is_empty() || names_script || typed(text).is_some()) && !asks_help)
            .then_some(())?;
        self.evidence.submissions.push(PastedSubmission {
            line: line.number,
            program,
            options: written(options),
            operands: rest.iter().map(|word| word.text.clone()).collect(),
            user: prompts::user(text).map(String::from),
            job: None,
        });
        self.evidence.open_submission = true;
        Some(())
    }

    fn account_command(&mut self, line: u32, words: &[Word]) -> Option<()> {
        let start = words
            .iter()
            .position(|word| word.text != "sacctmgr" && !word.text.starts_with('-'))?;
        let [verb, entity, ..] = &words[start..] else {
            return None;
        };
        let changes = is_any(&verb.text, &["add", "create", "modify", "update"]);
        let known = ["accounts", "users", "qos", "cluster"]
            .iter()
            .any(|name| abbreviates(&entity.text, name, 3));
        (changes && known).then(|| {
            self.evidence
                .account_commands
                .push((line, written(&words[start..])))
        })
    }
}
