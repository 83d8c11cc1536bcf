//! `slurmscope sweep`, whole or in parts.

use std::io::{self, IsTerminal};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use slurmscope::app::sweep::{Sweep, SweepResults, SweptSetting};

use crate::comparing::{printed, read};
use crate::input::{self, ROOM};

#[derive(clap::Args)]
pub struct Arguments {
    /// The scenario, as a file or a link; `-` is standard input
    #[arg(required_unless_present = "join")]
    file: Option<PathBuf>,
    /// A setting and its values: bf_window=1440,4320, qos:normal:MaxTRESPerUser=gres/gpu=4,gres/gpu=8,
    /// partition:main:MaxTime=1-0,2-0, NodeCnt=64,80 or Release=25.11.7,26.05.3
    #[arg(long, value_name = "NAME=VALUE,…", required_unless_present = "join")]
    set: Vec<String>,
    /// Play only the I-th of N shares, from 1, and print it for --join
    #[arg(long, value_name = "I/N", value_parser = share, conflicts_with = "csv")]
    part: Option<(usize, usize)>,
    /// Make one table of what each --part printed
    #[arg(long, value_name = "PART", num_args = 1.., conflicts_with_all = ["file", "set", "part"])]
    join: Vec<PathBuf>,
    /// Print the table as JSON
    #[arg(long)]
    json: bool,
    /// Print the table as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

fn share(text: &str) -> Result<(usize, usize), String> {
    let numbers = text
        .split_once('/')
        .and_then(|(part, of)| part.parse().ok().zip(of.parse().ok()));
    (numbers.filter(|(part, of)| (1..=*of).contains(part)))
        .ok_or("expected a share such as 1/4, with the first number from 1 to the second".into())
}

pub fn execute(arguments: Arguments) -> Result<String, String> {
    let results = match arguments.file {
        Some(file) => {
            let settings = arguments.set.iter().map(|text| SweptSetting::parse(text));
            let settings = settings.collect::<Result<_, _>>()?;
            let sweep = Sweep::new(&read(&file.into())?, settings)?;
            play(&sweep, arguments.part.unwrap_or((1, 1)))?
        }
        None => SweepResults::joined(
            arguments
                .join
                .iter()
                .map(|path| read_part(path))
                .collect::<Result<_, _>>()?,
        )?,
    };
    if arguments.part.is_some() {
        return Ok(format!("{}\n", serde_json::json!(results)));
    }
    let table = results.table();
    Ok(if arguments.csv {
        table.csv()
    } else {
        printed(&table, arguments.json)
    })
}

fn read_part(path: &Path) -> Result<SweepResults, String> {
    let name = path.display();
    let text = input::read_text(path, &mut { ROOM }).map_err(|error| format!("{name}: {error}"))?;
    serde_json::from_str(&text)
        .map_err(|_| format!("{name}: this is not the whole output of `sweep --part`"))
}

fn play(sweep: &Sweep, (part, of): (usize, usize)) -> Result<SweepResults, String> {
    let runs: Vec<usize> = (part - 1..sweep.runs()).step_by(of).collect();
    let (next, results) = (AtomicUsize::new(0), Mutex::new(sweep.no_results()));
    let work = || -> Result<(), String> {
        while let Some(&run) = runs.get(next.fetch_add(1, Ordering::Relaxed)) {
            let mut playing = sweep.begin(run)?;
            while !playing.work().finished {}
            let mut results = results.lock().map_err(|error| error.to_string())?;
            results.add(playing.result());
            if io::stderr().is_terminal() {
                eprint!(
                    "\r{} of {} runs played. Ctrl-C cancels.",
                    results.played(),
                    runs.len()
                );
            }
        }
        Ok(())
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    thread::scope(|scope| {
        let threads: Vec<_> = (0..cores.min(runs.len()))
            .map(|_| scope.spawn(work))
            .collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or(Err("a run failed".into())))
    })?;
    if io::stderr().is_terminal() {
        eprint!("\r\x1b[K");
    }
    results.into_inner().map_err(|error| error.to_string())
}
