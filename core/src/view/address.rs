//! Names for the steps of a scenario, which stay valid when the engine changes.

use alloc::string::{String, ToString};
use core::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::JobName;

/// The moment just after a command, one pass of a `run`, one job's turn or one stage of that turn.
///
/// As text it is `LINE[.PASS][/JOB[@PARTITION][~REPEAT][/STAGE]]`, such as `26` or `31.4/7_2@gpu/fit`.
/// `26/script` is the call of the site's script within that command.
/// An address that names no step stands for the nearest one that exists.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    /// The command's line. 0 is the moment before the first command.
    pub line: u32,
    /// Which pass of a `run`, from 1. `None` is the end of the command.
    pub pass: Option<u32>,
    /// Whose turn in the pass. `None` is the end of the pass.
    pub job: Option<JobName>,
    /// Which of the job's turns, if it waits in several partitions.
    pub partition: Option<String>,
    /// How many turns the job has had there before, as with `--prefer` or several QOS.
    pub repeat: u32,
    /// `None` is the end of the turn.
    pub stage: Option<Stage>,
}

impl Address {
    /// The end of every scenario.
    pub const END: Self = Self::after_line(u32::MAX);

    /// The end of the command on `line`.
    pub const fn after_line(line: u32) -> Self {
        Self {
            line,
            pass: None,
            job: None,
            partition: None,
            repeat: 0,
            stage: None,
        }
    }
}

/// What a pass settles for one job, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stage {
    /// No part of a pass: the call of `job_submit.lua` within a submission or an update.
    SiteScript,
    Eligible,
    Limits,
    UsableNodes,
    Fit,
    Choice,
    Cores,
    Outcome,
}

impl Stage {
    pub const ALL: [Self; 7] = [
        Self::Eligible,
        Self::Limits,
        Self::UsableNodes,
        Self::Fit,
        Self::Choice,
        Self::Cores,
        Self::Outcome,
    ];

    pub fn title(self) -> &'static str {
        self.names().1
    }

    /// The word in an address, and the title on screen.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::SiteScript => ("script", "Site script"),
            Self::Eligible => ("eligible", "Eligible"),
            Self::Limits => ("limits", "Limits"),
            Self::UsableNodes => ("usable", "Usable nodes"),
            Self::Fit => ("fit", "Fit on each node"),
            Self::Choice => ("choice", "Choice of nodes"),
            Self::Cores => ("cores", "Cores"),
            Self::Outcome => ("outcome", "Start or plan"),
        }
    }
}

/// How far one step goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Depth {
    /// A command, or one pass of a `run`.
    #[default]
    Command,
    /// One job within a pass.
    Job,
    /// One stage for one job.
    Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    Forward,
    Back,
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.line)?;
        if let Some(pass) = self.pass {
            write!(out, ".{pass}")?;
        }
        let Some(job) = &self.job else {
            let script = self.stage.filter(|stage| *stage == Stage::SiteScript);
            return script.map_or(Ok(()), |stage| write!(out, "/{}", stage.names().0));
        };
        write!(out, "/{job}")?;
        if let Some(partition) = &self.partition {
            write!(out, "@{partition}")?;
        }
        if self.repeat > 0 {
            write!(out, "~{}", self.repeat)?;
        }
        match self.stage {
            Some(stage) => write!(out, "/{}", stage.names().0),
            None => Ok(()),
        }
    }
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "a step is written LINE[.PASS][/JOB[@PARTITION][~REPEAT][/STAGE]]";
        let (command, turn) = split(text, '/');
        let (line, pass) = split(command, '.');
        let mut address = Self::after_line(line.parse().or(Err(FORM))?);
        address.pass = pass.map(str::parse).transpose().or(Err(FORM))?;
        if turn == Some(Stage::SiteScript.names().0) {
            address.stage = Some(Stage::SiteScript);
        } else if let Some(turn) = turn {
            let (entry, stage) = split(turn, '/');
            let (entry, repeat) = split(entry, '~');
            let (job, partition) = split(entry, '@');
            address.repeat = repeat.map_or(Ok(0), str::parse).or(Err(FORM))?;
            let named = |word| Stage::ALL.into_iter().find(|stage| stage.names().0 == word);
            address.job = Some(job.to_string());
            address.partition = partition.map(str::to_string);
            address.stage = stage.map(|word| named(word).ok_or(FORM)).transpose()?;
        }
        Ok(address)
    }
}

fn split(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator)
        .map_or((text, None), |(head, tail)| (head, Some(tail)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_survive_text() {
        for text in [
            "0",
            "26",
            "31.4",
            "26/8",
            "26/script",
            "26/8~1",
            "26/7+1/outcome",
            "31.4/7_2@gpu/fit",
        ] {
            assert_eq!(text.parse::<Address>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn malformed_addresses_are_refused() {
        for text in ["", "x", "-1", "3.", "3/4/later", "99999999999"] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }
}
