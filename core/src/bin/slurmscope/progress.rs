//! A line on the terminal that shows how far a long run has come.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use slurmscope::app::{self, Watcher};

const FIRST_AFTER: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(200);
pub const CLEAR_LINE: &str = "\r\x1b[K";

pub fn shown<T>(work: impl FnOnce(Watcher) -> T) -> T {
    let is_terminal = io::stderr().is_terminal();
    let (mut due, mut is_shown) = (Instant::now() + FIRST_AFTER, false);
    let result = work(&mut |progress| {
        if is_terminal && Instant::now() >= due {
            (due, is_shown) = (Instant::now() + INTERVAL, true);
            eprint!(
                "{CLEAR_LINE}{:3.0}%, line {}, {} simulated. Ctrl-C cancels.",
                progress.share * 100.0,
                progress.line,
                app::duration(progress.now)
            );
        }
    });
    if is_shown {
        eprint!("{CLEAR_LINE}");
    }
    result
}
