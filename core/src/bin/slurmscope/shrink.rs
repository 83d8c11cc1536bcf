//! `slurmscope shrink`.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use slurmscope::app::Shrink;

use crate::input::Input;
use crate::progress::CLEAR_LINE;

#[derive(clap::Args)]
pub struct ShrinkCommand {
    #[command(flatten)]
    input: Input,
    /// A job that waits, such as 7, 7_2 or 7+1, or line:N for a submission that was refused
    #[arg(required_unless_present = "live")]
    job: Option<String>,
    /// Ask after this line, and not at the end
    #[arg(long, value_name = "N")]
    line: Option<u32>,
    /// Use other names for users, accounts, hosts, jobs, partitions, QOS, reservations and licences
    #[arg(long)]
    rename: bool,
}

impl ShrinkCommand {
    pub fn run(mut self) -> Result<String, String> {
        let job = self
            .input
            .operand(self.job)?
            .ok_or("name the job to keep")?;
        let mut shrink = Shrink::new(&self.input.read()?, &job, self.line)?;
        let is_stopped = stop_on_signal().map_err(|error| error.to_string())?;
        let is_terminal = io::stderr().is_terminal();
        while !is_stopped.load(Ordering::Relaxed) && shrink.work() {
            let progress = shrink.progress();
            if is_terminal {
                eprint!(
                    "{CLEAR_LINE}{} lines after {} replays. Ctrl-C prints the best so far.",
                    progress.lines, progress.replays
                );
            }
        }
        let (progress, best) = (shrink.progress(), shrink.best());
        let best = if self.rename { best.renamed() } else { best };
        eprintln!(
            "{}{} lines of {}, after {} replays{}. The job is {}.",
            if is_terminal { CLEAR_LINE } else { "" },
            best.scenario.lines().count(),
            progress.whole_lines,
            progress.replays,
            if progress.is_finished {
                ""
            } else {
                "; stopped early"
            },
            best.job
        );
        Ok(best.scenario)
    }
}

/// A second Ctrl-C ends the program at once.
fn stop_on_signal() -> io::Result<Arc<AtomicBool>> {
    let is_stopped = Arc::new(AtomicBool::new(false));
    flag::register_conditional_default(SIGINT, is_stopped.clone())?;
    for signal in [SIGINT, SIGTERM] {
        flag::register(signal, is_stopped.clone())?;
    }
    Ok(is_stopped)
}
