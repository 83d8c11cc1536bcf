//! The start of a lesson about a job that waits or was refused.

use alloc::format;
use alloc::string::String;

use crate::app::editing::append_commands;
use crate::app::session::Session;
use crate::explain::target::QuestionTarget;
use crate::model::command::Action;
use crate::view::{Address, Subject};

/// The scenario with a `lesson` section that lacks only the author's hints and solution.
pub fn lesson_about(scenario: &str, job: &str) -> Result<String, String> {
    let mut session = Session::new(scenario);
    session.work_through(u32::MAX);
    let subject = Subject::Job(job.into());
    let because = session.why(&Address::END, &subject)?.summary;
    let history = &session.stepper.history;
    let (head, read) = (history.head(), history.scenario());
    let (name, user, answer) = match QuestionTarget::find(history, head, &subject)? {
        QuestionTarget::Job(label) => {
            let own = head.controller().jobs.find(label);
            (job, own.map(|own| own.user), "It waits.")
        }
        QuestionTarget::Refusal(beat) => {
            let command = history.command_of(&history.beats()[beat]);
            ("ITS_NAME", Some(command.user), "It is refused.")
        }
        QuestionTarget::Node(_) => (job, None, ""),
    };
    let (it, proof) = match name == job {
        true => (
            format!("job {job}"),
            format!("Proof: {job} State=PENDING\n"),
        ),
        false => ("the last job".into(), String::new()),
    };
    // A job in the `state` section has no command that its owner could edit.
    let owner = user.filter(|user| read.commands.iter().any(|command| command.user == *user));
    let you = owner.map_or("root", |user| &read.users[user.index()].name);
    let is_pass = |action: &Action| matches!(action, Action::Schedule | Action::Backfill);
    let passes = read
        .commands
        .iter()
        .rev()
        .take_while(|command| is_pass(&command.action));
    let text = match passes.last().map(|first| first.span.line as usize) {
        Some(line) => {
            let before: usize = scenario
                .split_inclusive('\n')
                .take(line - 1)
                .map(str::len)
                .sum();
            [&scenario[..before], "# Predict here\n", &scenario[before..]].concat()
        }
        None => append_commands(scenario, "# Predict here\nschedule\nbackfill"),
    };
    Ok(format!(
        "{}\n-- lesson --\n\
         Question: What becomes of {it}?\n\
         Choice: It starts.\n\
         Answer: {answer}\n\
         Because: {because}\n\
         {proof}\
         Challenge: Get {it} running.\n\
         You: {you}\n\
         Edit: --time TimeLimit\n\
         Goal: It runs | {name} State=RUNNING\n\
         Hint: Where to look.\n\
         Solution: The fix, in words.\n\
         # Change: old text => new text\n",
        text.trim_end()
    ))
}
