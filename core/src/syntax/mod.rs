//! Text to model, with diagnostics, and edits back to text.
//!
//! [`parse`] never fails: a bad line gets a diagnostic at its place, and the rest still counts.

mod assumed;
pub mod assumption;
pub mod catalog;
pub mod commands;
pub mod conf;
mod ignored;
pub mod limits;
pub mod reader;
pub mod source;
mod state;
#[cfg(test)]
pub mod tests;
pub mod values;
pub mod when;
pub mod yaml;

pub use assumed::FALLBACK_ACCOUNT;

use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use self::catalog::Catalog;
use self::commands::CommandReader;
use self::reader::Reader;
use self::source::{Line, Sections, Statement};
use crate::model::arrange::Arrange;
use crate::model::command::{Action, Command};
use crate::model::config::Config;
use crate::model::diagnostic::Diagnostic;
use crate::model::ids::JobId;
use crate::model::scenario::Scenario;

pub fn parse(text: &str) -> Scenario {
    match limits::check_size(text) {
        Ok(()) => parse_sections(&Sections::of(text)),
        Err(excess) => refused(excess),
    }
}

/// Only the cluster, without a word on what is wrong with it.
pub fn parse_config(sections: &Sections) -> Config {
    conf::read(&mut Reader::new(Catalog::load()), sections)
}

pub fn parse_sections(sections: &Sections) -> Scenario {
    let catalog = Catalog::load();
    let mut reader = Reader::new(catalog);
    let mut config = conf::read(&mut reader, sections);
    let mut lines = CommandReader::new(&mut reader, &config, sections);
    lines.count_ahead();
    let mut start = state::read(&mut lines, sections.lines("state"));
    let (commands, expectations) = lines.read_all(sections.lines("commands"));

    start.next_job_id = start.next_job_id.max(above_recorded_ids(&commands));
    config.licences_elsewhere = start.licences_elsewhere.iter().copied().collect();
    for (nodes, active) in &start.active_features {
        config.activate_features(nodes, active);
    }
    let uses_sacctmgr = |command: &Command| match &command.action {
        Action::Report(report) => report.program == "sacctmgr",
        action => matches!(action, Action::Accounts(_)),
    };
    config.accounting.database |= start.setup.iter().chain(&commands).any(uses_sacctmgr);
    if let Some(span) = limits::too_far_ahead(&config, &commands) {
        reader.exceed(
            span,
            limits::PRIORITY_ROUNDS,
            "priority rounds (`PriorityCalcPeriod`) in `advance` lines",
        );
    }
    if let Some(span) = limits::too_many_slices(&config, &commands) {
        reader.exceed(
            span,
            limits::TIME_SLICES,
            "time slices (`SchedulerTimeSlice`) in `advance` lines",
        );
    }
    ignored::drop_enforcement(&mut reader, &mut config);
    let preamble: Vec<&str> = sections.lines("").iter().map(|line| line.text).collect();
    let mut scenario = Scenario {
        preamble: String::from(source::trim(&preamble.join("\n"))),
        config: Rc::new(config),
        users: reader.users.as_slice().into(),
        start,
        commands,
        expectations,
        ..Scenario::default()
    };
    assumed::name_partitions_with_groups(&mut reader, &scenario.config);
    assumed::doubt_limits(&mut reader, &scenario.config);
    assumed::add_missing_accounts(&mut reader, &mut scenario);
    if let Some(excess) = reader.excess {
        return refused(excess);
    }
    ignored::warn(&mut reader, &scenario);
    // A script's lines are read once for each job that uses it.
    reader
        .diagnostics
        .arrange_by(|a, b| (a.span, &a.message).cmp(&(b.span, &b.message)));
    reader.diagnostics.dedup();
    reader.settings.arrange_by_key(|setting| setting.span);
    reader.settings.dedup();
    Scenario {
        diagnostics: reader.diagnostics,
        settings: reader.settings,
        assumptions: reader.assumptions,
        workloads: reader.workloads.into(),
        ..scenario
    }
}

/// Tasks of arrays, and jobs that are added to a history, must not take the id of a later job.
fn above_recorded_ids(commands: &[Command]) -> Option<JobId> {
    let above = |command: &Command| match &command.action {
        Action::Submit(job) => Some(job.recorded.as_ref()?[0].id.0 + job.parts.len() as u32),
        _ => None,
    };
    commands.iter().filter_map(above).max().map(JobId)
}

/// One more command for a scenario that has been read. It can name no script and no new user.
pub fn parse_command(catalog: &Catalog, scenario: &Scenario, text: &str) -> Option<Command> {
    let sections = Sections::default();
    let mut reader = Reader::new(catalog);
    for user in scenario.users.iter() {
        reader.user(&user.name);
    }
    let statement = Statement::single(Line {
        number: 0,
        text,
        derived: false,
    });
    let command = CommandReader::new(&mut reader, &scenario.config, &sections).read(&statement);
    command.filter(|_| reader.users.len() == scenario.users.len())
}

/// An empty scenario that says why it is so.
pub fn refused(why: Diagnostic) -> Scenario {
    Scenario {
        diagnostics: vec![why],
        past_limit: true,
        ..parse_sections(&Sections::default())
    }
}
