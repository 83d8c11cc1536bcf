//! The commands that judge whole runs.

use std::path::PathBuf;

use serde::Serialize;
use slurmscope::app;

use crate::input::Input;
use crate::{diagnostics, progress, sweep};

#[derive(clap::Subcommand)]
pub enum ComparingCommand {
    /// Replay a history, and hold its waits against those that were recorded
    History {
        #[command(flatten)]
        input: Input,
        /// Print the figures as JSON
        #[arg(long)]
        json: bool,
        /// Print every job, with its simulated and its recorded start
        #[arg(long, conflicts_with = "json")]
        csv: bool,
    },
    /// Compare two runs: waits and use, who gains and loses, and where the runs part
    Diff {
        a: PathBuf,
        b: PathBuf,
        /// Print the comparison as JSON, with every job that moves
        #[arg(long)]
        json: bool,
    },
    /// Play each combination of settings, on all cores, and print one table
    Sweep(sweep::Arguments),
}

pub fn execute(command: ComparingCommand) -> Result<String, String> {
    match command {
        ComparingCommand::History { input, json, csv } => {
            let scenario = read(&input)?;
            if csv {
                let jobs = progress::shown(|watcher| app::job_records(&scenario, watcher));
                return Ok(app::jobs_csv(&jobs));
            }
            let reproduction = progress::shown(|watcher| app::history(&scenario, watcher))?;
            Ok(printed(&reproduction, json))
        }
        ComparingCommand::Diff { a, b, json } => {
            let (a, b) = (read(&a.into())?, read(&b.into())?);
            let comparison = progress::shown(|watcher| app::diff(&a, &b, watcher));
            Ok(printed(&comparison, json))
        }
        ComparingCommand::Sweep(arguments) => sweep::execute(arguments),
    }
}

pub fn printed(result: &(impl Serialize + ToString), as_json: bool) -> String {
    if as_json {
        format!("{:#}\n", serde_json::json!(result))
    } else {
        result.to_string()
    }
}

/// A line that can't be read would make two runs differ, or agree, for no visible reason.
pub fn read(input: &Input) -> Result<String, String> {
    let scenario = input.read()?;
    let session = app::Session::new(&scenario);
    diagnostics::print(&input.name(), &scenario, &session.reading().diagnostics);
    if session.is_past_limit() {
        return Err(format!("{}: nothing was played", input.name()));
    }
    Ok(scenario)
}
