//! The `slurmscope` program.

/// As the library's, but a closed pipe is no reason to panic.
macro_rules! eprintln {
    ($($words:tt)*) => {{
        use std::io::Write as _;
        writeln!(std::io::stderr(), $($words)*).unwrap_or(())
    }};
}

mod comparing;
mod diagnostics;
mod import;
mod input;
mod installing;
mod lint;
mod live;
mod progress;
mod publishing;
mod queue;
mod script;
mod shrink;
mod sweep;
mod text;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use input::Input;
use slurmscope::api::{self, Printed};
use slurmscope::app::{self, Watcher};

/// A replay makes many small allocations, which cost a sixth of its time with glibc and more with musl.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Replays Slurm's scheduling decisions, and explains why a job waits.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Play a scenario, and print every job after every pass as JSON Lines
    Replay(Input),
    /// Rewrite each `run` as the lines that it stands for, so that real Slurm can play them
    Expand(Input),
    /// Make a scenario of configuration files, the output of Slurm's commands, scripts and traces
    Import {
        /// Files or folders; `-` is standard input
        #[arg(required = true)]
        paths: Vec<std::path::PathBuf>,
        /// Use other names for users, accounts, hosts, jobs, partitions, QOS, reservations and licences
        #[arg(long)]
        rename: bool,
    },
    /// Say why a job waits, was refused or runs where it does, and try fixes
    Why {
        #[command(flatten)]
        input: Input,
        /// 7, 7_2, 7+1, line:N for a submission that got no id, or node:NAME for an idle node.
        /// Without it, what the file is about
        job: Option<String>,
        /// Ask after this line, and not at the end
        #[arg(long, value_name = "N")]
        line: Option<u32>,
        /// Answer without the search for fixes, which is quicker on a large cluster
        #[arg(long)]
        no_fixes: bool,
        /// Print the answer as JSON
        #[arg(long)]
        json: bool,
        /// Print the answer as Markdown
        #[arg(long, conflicts_with = "json")]
        markdown: bool,
        /// Where the app is served, for the Markdown's links to the rules
        #[arg(long, value_name = "URL", default_value = publishing::LOCAL_SITE, requires = "markdown")]
        base: String,
    },
    /// Print the smallest scenario in which a job has the same reason, cause and verdict
    Shrink(shrink::ShrinkCommand),
    /// Group the waiting jobs by cause, and show what holds up the most and what stands idle
    Queue(queue::QueueCommand),
    /// Say whether a script would be accepted, what it would get, and when it would start
    Try(script::TryCommand),
    #[command(flatten)]
    Comparing(comparing::ComparingCommand),
    #[command(flatten)]
    Publishing(publishing::PublishingCommand),
    /// Say what is wrong with a configuration, or what an upgrade changes; exits 1 if the controller
    /// won't start, nodes will be drained or jobs refused
    Lint(lint::Lint),
    /// Print the cluster that this machine belongs to as a scenario, with other names
    Snapshot {
        /// Keep the real names of users, accounts, hosts, jobs and the like
        #[arg(long, visible_alias = "no-rename")]
        keep_names: bool,
        #[command(flatten)]
        limit: live::TimeLimit,
    },
    /// Print a puzzle as a lesson, which leads on to the next of its set
    Puzzle {
        /// Any number. The same set has the same puzzles
        set: u32,
        #[arg(default_value_t = 1)]
        number: u32,
    },
    /// Print a shell's script that completes commands and options
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, for `man -l -`
    Manual,
}

fn main() -> ExitCode {
    match execute(Command::parse()) {
        Ok(status) => status,
        Err(message) => {
            eprintln!("slurmscope: {message}");
            ExitCode::from(2)
        }
    }
}

fn execute(command: Command) -> Result<ExitCode, String> {
    let text = match command {
        Command::Replay(input) => play(&input, app::replay)?,
        Command::Expand(input) => play(&input, app::expand)?,
        Command::Import { paths, rename } => import::run(&paths, rename)?,
        Command::Why {
            mut input,
            job,
            line,
            no_fixes,
            json,
            markdown,
            base,
        } => {
            let job = input.operand(job)?.unwrap_or_default();
            let scenario = input.read()?;
            diagnostics::print(
                &input.name(),
                &scenario,
                &app::configuration_faults(&scenario),
            );
            let answer =
                progress::shown(|watcher| app::why(&scenario, &job, line, !no_fixes, watcher))?;
            if json {
                format!("{:#}\n", serde_json::json!(answer))
            } else if markdown {
                api::linked_markdown(&answer, &base)
            } else {
                answer.to_string()
            }
        }
        Command::Shrink(command) => command.run()?,
        Command::Puzzle { set, number } => app::puzzle(app::PuzzleId { set, number })?,
        Command::Queue(command) => command.run()?,
        Command::Try(command) => command.run()?,
        Command::Comparing(command) => comparing::execute(command)?,
        Command::Publishing(command) => return publishing::execute(command),
        Command::Lint(lint) => return lint::run(lint),
        Command::Snapshot { keep_names, limit } => live::snapshot(&limit, !keep_names)?,
        Command::Completions { shell } => installing::completions(shell, Command::command()),
        Command::Manual => {
            installing::manual(Command::command()).map_err(|error| error.to_string())?
        }
    };
    print(&text).map(|()| ExitCode::SUCCESS)
}

fn play(input: &Input, call: fn(&str, Watcher) -> Printed) -> Result<String, String> {
    let scenario = input.read()?;
    let printed = progress::shown(|watcher| call(&scenario, watcher));
    diagnostics::print(&input.name(), &scenario, &printed.diagnostics);
    if printed.past_limit {
        return Err(format!("{}: nothing was played", input.name()));
    }
    Ok(printed.text)
}

/// A reader that has seen enough, such as `head`, is no failure.
fn print(text: &str) -> Result<(), String> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.to_string()),
        _ => Ok(()),
    }
}
