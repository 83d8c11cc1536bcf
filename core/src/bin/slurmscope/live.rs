//! `--live`: asks the cluster that this machine belongs to.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use process_control::{ChildExt, Control};
use slurmscope::app;
use slurmscope::app::live::{COMMANDS, ENVIRONMENT, LiveOutput};

use crate::text::{ROOM, read_text};

#[derive(clap::Args)]
pub struct TimeLimit {
    /// How long Slurm's commands may take
    #[arg(long, value_name = "SECONDS", default_value_t = Self::default().timeout, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
}

impl Default for TimeLimit {
    fn default() -> Self {
        Self { timeout: 20 }
    }
}

/// Runs the commands side by side, so that they show one moment and share one wait.
pub fn ask(limit: &TimeLimit) -> Result<LiveOutput, String> {
    let output = LiveOutput(thread::scope(|scope| {
        let threads = COMMANDS.map(|command| scope.spawn(move || run(command.line, limit.timeout)));
        let answers = threads.map(|thread| thread.join().expect("running a command doesn't panic"));
        answers.into()
    }));
    if !output
        .answers()
        .any(|(line, _)| line.starts_with("scontrol"))
        && let Some((line, why)) = output.failures().next()
    {
        return Err(format!("can't ask the cluster: `{line}` {why}"));
    }
    for (line, why) in output.failures() {
        eprintln!("slurmscope: `{line}` {why}; what it shows is assumed");
    }
    Ok(output)
}

fn run(line: &str, seconds: u64) -> Result<String, String> {
    let mut words = line.split(' ');
    let started = Command::new(words.next().unwrap_or(line))
        .args(words)
        .envs(ENVIRONMENT)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let ended = started.and_then(|child| {
        (child.controlled_with_output())
            .stdout_filter(within_room())
            .stderr_filter(within_room())
            .time_limit(Duration::from_secs(seconds))
            .terminate_for_timeout()
            .wait()
    });
    match ended {
        Ok(Some(output)) if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).into())
        }
        Ok(Some(output)) => {
            let said = [output.stderr, output.stdout].concat();
            let said = String::from_utf8_lossy(&said);
            let first = said.trim().lines().next().unwrap_or("it gave no reason");
            let shown: String = first
                .chars()
                .filter(|c| !c.is_control())
                .take(200)
                .collect();
            Err(format!("failed ({shown})"))
        }
        Ok(None) => Err(format!("gave no answer in {seconds} s (see --timeout)")),
        Err(error) if error.kind() == ErrorKind::NotFound => Err("is not on the PATH".into()),
        Err(error) => Err(format!("failed ({error})")),
    }
}

fn within_room() -> impl FnMut(&[u8]) -> io::Result<bool> + Send + 'static {
    let mut room = ROOM;
    move |chunk| {
        room = (room.checked_sub(chunk.len() as u64))
            .ok_or_else(|| io::Error::other(app::too_much_text()))?;
        Ok(true)
    }
}

/// Where the controller has its `slurm.conf`. A login node may lack it.
pub fn configuration(output: &LiveOutput) -> Option<PathBuf> {
    let path = Path::new(output.setting("SLURM_CONF")?);
    path.is_file().then(|| path.into())
}

/// The cluster as a scenario, with only what the engine reads.
pub fn snapshot(limit: &TimeLimit, rename: bool) -> Result<String, String> {
    let output = ask(limit)?;
    let gres = configuration(&output)
        .and_then(|path| read_text(&path.with_file_name("gres.conf"), &mut { ROOM }).ok());
    Ok(app::essentials(&output.scenario(gres.as_deref())?, rename))
}
