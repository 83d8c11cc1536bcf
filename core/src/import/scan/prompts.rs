//! Shell prompts, and what the command after one says of the output below it.

use alloc::string::String;

use super::PROGRAMS;
use super::messages::SUBMITTERS;
use crate::model::command::CommandOption;
use crate::syntax::catalog::abbreviates;
use crate::syntax::source::{is_blank, trim};

/// The field that only `slurmd -C` prints.
pub const HARDWARE: &str = "UpTime";

const MARKS: [char; 5] = ['$', '#', '%', '❯', '>'];

/// What follows a shell's prompt.
fn after_prompt(line: &str) -> Option<&str> {
    // No prompt has a `=`.
    let start = line.split('=').next()?;
    let (at, mark) = start.match_indices(MARKS).find(|(at, mark)| {
        line[at + mark.len()..].starts_with(' ') && (*mark != ">" || line[..*at].contains('@'))
    })?;
    let prompt = &line[..at];
    (prompt.split(' ').count() <= 4).then(|| trim(&line[at + mark.len()..]))
}

/// The Slurm command after a shell's prompt.
pub fn typed(line: &str) -> Option<&str> {
    let command = after_prompt(line)?;
    let command = command.strip_prefix("sudo ").unwrap_or(command);
    let program = command.split(is_blank).next()?;
    // In a script, `# sbatch job.sh` is a comment.
    let is_comment = line.starts_with('#') && SUBMITTERS.contains(&program);
    ((PROGRAMS.contains(&program) || ["slurmd", "sdiag"].contains(&program)) && !is_comment)
        .then_some(command)
}

/// Who is at a prompt such as `[alice@head ~]$ `.
pub fn user(line: &str) -> Option<&str> {
    let prompt = trim(&line[..line.len() - after_prompt(line)?.len()]);
    let name = prompt.split(['@', '$']).next()?.rsplit(['[', ' ']).next()?;
    let plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let is_shown = prompt.contains('@') || prompt.strip_suffix('$') == Some(name);
    let is_name = !name.is_empty() && name.chars().all(plain) && !name.contains("sh-");
    (is_shown && is_name).then_some(name)
}

/// The one job, node or partition that a command asks about, after the key that names it.
pub fn subject(command: &str) -> Option<(&'static str, String)> {
    let command = command.split(['|', ';']).next()?;
    let mut words = command.split(is_blank).filter(|word| !word.is_empty());
    let program = words.next()?;
    let (key, name) = if program == "slurmd" {
        (HARDWARE, "")
    } else if program == "scontrol" {
        let mut words = words.filter(|word| !word.starts_with('-'));
        abbreviates(words.next()?, "show", 2).then_some(())?;
        let entity = words.next()?;
        let (entity, name) = entity
            .split_once('=')
            .or_else(|| Some((entity, words.next()?)))?;
        let kinds = [
            ("jobs", "JobId"),
            ("jobid", "JobId"),
            ("nodes", "NodeName"),
            ("partitions", "PartitionName"),
        ];
        (
            kinds
                .into_iter()
                .find(|(kind, _)| abbreviates(entity, kind, 1))?
                .1,
            name,
        )
    } else {
        let mut words = words.skip_while(|word| {
            !word.starts_with("-p") && !word.starts_with(CommandOption::Partition.name())
        });
        let glued = words
            .next()?
            .trim_start_matches(CommandOption::Partition.name())
            .trim_start_matches('=');
        let glued = glued.strip_prefix("-p").unwrap_or(glued);
        (
            "PartitionName",
            Some(glued)
                .filter(|name| !name.is_empty())
                .or(words.next())?,
        )
    };
    let plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    name.chars().all(plain).then(|| (key, name.into()))
}

/// Whether a command changes something, so that an answer without it could be wrong.
pub fn changes_cluster(command: &str) -> bool {
    let verbs = [
        "create", "update", "delete", "remove", "hold", "release", "requeue", "suspend", "resume",
    ];
    let mut words = command.split(' ');
    match words.next() {
        Some("scancel") => true,
        Some("scontrol" | "sacctmgr") => words.any(|word| verbs.contains(&word)),
        _ => false,
    }
}
