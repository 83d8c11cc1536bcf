//! Writes down submissions and the passes of a run as lines that real Slurm can play.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::PassCall;
use crate::model::command::{CommandOption, GivenOption, JobBody};
use crate::model::time::Instant;

#[derive(Clone, Debug)]
pub struct CommandScript {
    pub lines: Vec<String>,
    now: Instant,
}

impl CommandScript {
    pub fn starting_at(now: Instant) -> Self {
        Self {
            lines: Vec::new(),
            now,
        }
    }

    pub fn advance_to(&mut self, now: Instant) {
        if now > self.now {
            self.lines.push(format!("advance {}", now - self.now));
            self.now = now;
        }
    }

    pub fn pass(&mut self, kind: PassCall, now: Instant) {
        self.advance_to(now);
        self.lines.push(match kind {
            PassCall::Main | PassCall::Triggered => "schedule".into(),
            PassCall::Backfill => "backfill".into(),
        });
    }
}

/// `parts` holds the options of each part of a heterogeneous job.
pub fn sbatch_line(user: &str, parts: &[Vec<GivenOption>], body: JobBody) -> String {
    let word = |option: &GivenOption| match &option.value {
        Some(value) => format!(" {}", assignment(option.name, value)),
        None => format!(" {}", option.name),
    };
    let parts: Vec<String> = parts
        .iter()
        .map(|options| options.iter().map(word).collect())
        .collect();
    let length = match body.run_time {
        None => "infinity".into(),
        Some(length) if length.0 % 60 == 0 => format!("{}m", length.whole_minutes()),
        Some(length) => format!("{}", length.0),
    };
    let exit = if body.exit_code == 0 {
        String::new()
    } else {
        format!("; exit {}", body.exit_code)
    };
    format!(
        "{user}$ sbatch{} {} 'sleep {length}{exit}'",
        parts.join(" :"),
        CommandOption::Wrap
    )
}

/// `name=value` as one word for a shell.
pub fn assignment(name: &str, value: &str) -> String {
    let is_plain = value
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b":,%=+@._/-".contains(&byte));
    let quoted = shlex::try_quote(value).ok().filter(|_| !is_plain);
    format!("{name}={}", quoted.as_deref().unwrap_or(value))
}
