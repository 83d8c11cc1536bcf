//! The `slurmscope` program.

mod diagnostics;
mod input;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use input::Input;
use slurmscope::api::{self, Printed};

/// Replays Slurm's scheduling decisions, and explains why a job waits.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Play a scenario, and print every job after every pass as JSON Lines
    Replay(Input),
}

fn main() -> ExitCode {
    match execute(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("slurmscope: {message}");
            ExitCode::from(2)
        }
    }
}

fn execute(command: Command) -> Result<(), String> {
    match command {
        Command::Replay(input) => show(&input, api::replay),
    }
}

fn show(input: &Input, call: impl FnOnce(&str) -> Printed) -> Result<(), String> {
    let scenario = input.read()?;
    let printed = call(&scenario);
    diagnostics::print(&input.name(), &scenario, &printed.diagnostics);
    print(&printed.text)
}

/// A reader that has seen enough, such as `head`, is no failure.
fn print(text: &str) -> Result<(), String> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.to_string()),
        _ => Ok(()),
    }
}
