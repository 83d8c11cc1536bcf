//! A line typed at the prompt: it joins the scenario, or is answered at once and stays out.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::text::{append_commands, last_command_line};
use crate::app::reading;
use crate::model::command::CommandOption;
use crate::model::diagnostic::Severity;
use crate::model::scenario::Standing;
use crate::report;
use crate::syntax::catalog::{Argument, Catalog, CatalogEntry, CatalogScope};
use crate::syntax::commands::{pipe, prompt_and_words, words};
use crate::syntax::source::{self, Line, Statement};
use crate::view::Aside;

/// The scenario with one more command, and that command's line. `user` is empty for root.
pub fn enter(text: &str, user: &str, typed: &str) -> Result<(String, u32), Aside> {
    let command = with_prompt(user, typed);
    let aside = |output: String, is_mistyped| Aside {
        text: command.clone(),
        output,
        is_mistyped,
    };
    if command.ends_with('\\') {
        let advice = "Type the rest of the command in place of the `\\`.";
        return Err(aside(advice.into(), true));
    }
    if source::header(&command).is_some() {
        return Err(aside("--: command not found".into(), true));
    }
    if let Some(help) = help(&command) {
        return Err(aside(help, false));
    }
    let longer = append_commands(text, &command);
    let line = last_command_line(&longer);
    let mut faults = crate::import::read(&longer).diagnostics;
    faults.retain(|fault| fault.severity == Severity::Error && fault.span.line == line);
    if faults.is_empty() {
        return Ok((longer, line));
    }
    let faults = reading::diagnostics(&longer, &faults).into_iter();
    let lines = faults.flat_map(|fault| [fault.message].into_iter().chain(fault.hints));
    Err(aside(lines.collect::<Vec<_>>().join("\n"), true))
}

/// A prompt that was typed or pasted along stands in for the chosen user's.
fn with_prompt(user: &str, typed: &str) -> String {
    // A field of one line turns the line breaks of a paste into spaces.
    let typed = typed.replace(['\r', '\n'], " ").replace(" \\ ", " ");
    let typed = source::trim(&typed);
    let typed = source::trim(typed.strip_prefix("$ ").unwrap_or(typed));
    let has_prompt = typed.split(' ').next().is_some_and(|w| w.ends_with('$'));
    match user {
        _ if has_prompt || typed.starts_with('#') => typed.into(),
        "" | "root" => typed.into(),
        user => format!("{}$ {typed}", words::quote(user)),
    }
}

/// What a request for help prints, if the command is one.
fn help(command: &str) -> Option<String> {
    let statement = Statement::single(Line {
        number: 1,
        text: command,
        derived: false,
    });
    let source = pipe::source(&statement);
    let (_, words) = prompt_and_words(source.as_ref().unwrap_or(&statement)).ok()?;
    let words: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    let catalog = Catalog::load();
    let commands = catalog.scope("commands");
    const HELP: &str = CommandOption::Help.name();
    const USAGE: &str = CommandOption::Usage.name();
    let topic = match words[..] {
        ["help" | "man" | "?" | HELP] => None,
        ["help" | "man", name, ..] => commands.named(name),
        [name @ ("sbatch" | "scontrol" | "sacctmgr"), "-h"]
        | [name @ ("scontrol" | "sacctmgr"), "help", ..]
        | [name, .., HELP | USAGE] => Some(commands.named(name)?),
        _ => return None,
    };
    let text = topic.map_or_else(|| overview(commands), |topic| manual(catalog, topic));
    Some(match pipe::filters(&statement) {
        Ok(filters) => report::through(&filters, text),
        Err(_) => format!("A pipe takes {}.", pipe::PROGRAMS),
    })
}

fn row(name: &str, help: &str) -> String {
    format!("{name}\t{}\n", help.replace('`', ""))
}

fn overview(commands: &CatalogScope) -> String {
    let rows = commands
        .entries
        .iter()
        .map(|entry| row(entry.name, entry.help));
    let own = [
        row("help", "With a command's name, lists its options."),
        row("clear", "Empties the screen. The scenario stays as it is."),
        row("|", &format!("Hands a report to {}.", pipe::PROGRAMS)),
    ];
    rows.chain(own).collect()
}

fn manual(catalog: &Catalog, command: &CatalogEntry) -> String {
    let mut text = row(command.name, command.help);
    if !command.values.is_empty() {
        text += &row("verbs", &command.values.replace(' ', ", "));
    }
    let is_own = |scope: &&CatalogScope| scope.name.split(' ').next() == Some(command.name);
    for scope in catalog.scopes.iter().filter(is_own) {
        if scope.name != command.name {
            text += &format!("\n{}:\n", scope.name);
        }
        let decides =
            |entry: &&CatalogEntry| matches!(entry.standing, Standing::Used | Standing::Unverified);
        for entry in scope.entries.iter().filter(decides) {
            let short = entry.spellings().find(|name| name.len() == 2);
            let short = short.map_or(String::new(), |name| format!("{name}, "));
            let sign = if entry.argument == Argument::Required {
                "="
            } else {
                ""
            };
            text += &row(&format!("{short}{}{sign}", entry.name), entry.help);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::app::Session;

    const TEXT: &str = "-- commands --\nalice$ sbatch -J b -n10\nbob$ sbatch -J a -n2\nbob$ sbatch -J C -n9\n\
                        -- slurm.conf --\nNodeName=n CPUs=16 Features=x,y\nPartitionName=p Nodes=n Default=YES\n";

    fn printed(typed: &str) -> String {
        let mut session = Session::new(&enter(TEXT, "bob", typed).unwrap().0);
        while !session.work().finished {}
        session.outline().commands.pop().unwrap().output.unwrap()
    }

    #[test]
    fn a_pipe_sifts_a_report() {
        for (pipe, expected) in [
            (" | grep bob", "2 bob a 2\n3 bob C 9\n"),
            ("|grep -vi BOB", "1 alice b 10\n"),
            (r" | grep 'alice\|C' | wc -l", "2\n"),
            (" | grep -E '^(1|2) ' -c", "2\n"),
            (" | grep -F .", ""),
            (" | grep -ow '[a-b]'", "b\na\n"),
            (" | grep -A1 alice", "1 alice b 10\n2 bob a 2\n"),
            (" | head -1", "1 alice b 10\n"),
            (" | tail -n +3", "3 bob C 9\n"),
            (" | sort -k4 -n | tail -n 1", "1 alice b 10\n"),
            (" | sort -k3,3r | head -n1", "3 bob C 9\n"),
            (" | grep -o bob | uniq -c # | wc", "      2 bob\n"),
        ] {
            let typed = format!("squeue -h -S i -o '%i %u %j %C'{pipe}");
            assert_eq!(printed(&typed), expected, "{pipe}");
        }
    }

    #[test]
    fn a_bar_inside_a_word_or_quotes_is_no_pipe() {
        assert_eq!(printed("sbatch -C x|y"), "Submitted batch job 4");
        assert_eq!(printed("squeue -hj1 -o '%i | %u'"), "1 | alice\n");
        assert_eq!(printed("squeue -hj1 -o %i|%u"), "1|alice\n");
    }

    #[test]
    fn a_mistyped_command_stays_out() {
        for (typed, said) in [
            ("sqeue", "Did you mean `squeue`?"),
            ("watch squeue", "Leave out `watch`"),
            ("sbatch --tme=5", "Did you mean `--time`?"),
            ("sbatch -n4 \\", "the rest of the command"),
            ("squeue | awk 1", "A pipe takes grep"),
            ("squeue |", "nothing follows"),
            ("squeue | grep -E '('", "regular expression"),
            ("squeue | head -c3", "It takes -n"),
            ("squeue > jobs.txt", "`>`"),
            ("sbatch -n1 | grep job", "no report"),
        ] {
            let aside = enter(TEXT, "", typed).unwrap_err();
            assert!(
                aside.is_mistyped && aside.output.contains(said),
                "{aside:?}"
            );
        }
    }

    #[test]
    fn help_is_printed_and_stays_out() {
        for (typed, said) in [
            ("help", "backfill\t"),
            ("squeue --help", "-u, --user=\t"),
            ("man scontrol", "TimeLimit"),
            ("sbatch --help | grep -c -e --mem-per-cpu=", "1\n"),
        ] {
            let aside = enter(TEXT, "bob", typed).unwrap_err();
            assert!(
                !aside.is_mistyped && aside.output.contains(said),
                "{aside:?}"
            );
        }
    }

    #[test]
    fn a_pasted_command_keeps_its_own_prompt() {
        let (text, line) = enter(TEXT, "bob", "carol$ sbatch \\ -n2").unwrap();
        assert_eq!(
            text.lines().nth(line as usize - 1),
            Some("carol$ sbatch -n2")
        );
    }
}
