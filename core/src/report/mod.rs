//! The output of Slurm's reporting commands.
//!
//! Details of a real host, such as its load, its paths and the use measured inside a job, are not
//! modelled. `scontrol show` leaves them out, and a format that names one is refused.

mod format;
mod job;
mod node;
mod pipe;
mod sacct;
mod sacctmgr;
mod scontrol;
mod sinfo;
mod sprio;
mod squeue;
mod sshare;
mod table;
mod text;

pub use node::{NodeView, usable_cpus};
pub use pipe::through;
pub use scontrol::cpu_ids;

use alloc::format;
use alloc::string::String;

use crate::controller::Controller;
use crate::model::command::{CommandOption, Report};
use crate::model::ids::{PartitionId, UserId};
use crate::syntax::values;

/// What the command prints, or its error.
type Printed = Result<String, String>;

/// What `user` would see on typing the command now.
pub fn print(controller: &Controller, user: UserId, report: &Report) -> Printed {
    let request = Request {
        controller,
        user,
        report,
    };
    let printed = match report.program.as_str() {
        "squeue" => squeue::print(request),
        "sinfo" => sinfo::print(request),
        "sprio" => sprio::print(request),
        "sshare" => sshare::print(request),
        "sacct" => sacct::print(request),
        "sacctmgr" => sacctmgr::print(request),
        _ => scontrol::print(request),
    };
    printed.map(|text| through(&report.filters, text))
}

/// One command, with whoever typed it. Options go by their long names.
#[derive(Clone, Copy)]
struct Request<'a> {
    controller: &'a Controller,
    user: UserId,
    report: &'a Report,
}

impl<'a> Request<'a> {
    fn value(self, option: CommandOption) -> Option<&'a str> {
        let given = self
            .report
            .options
            .iter()
            .rfind(|(name, _)| *name == option.name());
        given.map(|(_, value)| value.as_str())
    }

    fn has(self, option: CommandOption) -> bool {
        self.value(option).is_some()
    }

    /// Whether an option that lists names lets this one through, as it does when not given.
    fn keeps(self, option: CommandOption, name: &str) -> bool {
        self.keeps_if(option, |item| item.eq_ignore_ascii_case(name))
    }

    fn keeps_if(self, option: CommandOption, matches: impl FnMut(&str) -> bool) -> bool {
        self.value(option)
            .is_none_or(|list| values::outside_brackets(list).any(matches))
    }

    /// By name or by number.
    fn keeps_user(self, option: CommandOption, user: UserId) -> bool {
        let user = &self.controller.users[user.index()];
        self.keeps_if(option, |item| {
            item == user.name || item.parse() == Ok(user.uid)
        })
    }

    fn sees(self, partition: PartitionId) -> bool {
        let controller = self.controller;
        let is_hidden = controller.config.partition(partition).hidden;
        !is_hidden || self.has(CommandOption::All) || controller.accounting.is_operator(self.user)
    }

    fn error(self, message: &str) -> String {
        format!("{}: error: {message}", self.report.program)
    }

    /// For a field that real Slurm may well have.
    fn no_field(self, name: &str) -> String {
        self.error(&format!(
            "the field \"{name}\" is unknown, or not modelled in this playground"
        ))
    }

    /// The line with which `--long` begins.
    fn date_line(self) -> String {
        if self.has(CommandOption::Long) && !self.has(CommandOption::Noheader) {
            format!(
                "{}\n",
                self.controller.now.civil().strftime("%a %b %d %H:%M:%S %Y")
            )
        } else {
            String::new()
        }
    }
}
