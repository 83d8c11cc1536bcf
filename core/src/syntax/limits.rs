//! How much input is taken. Past a limit it is refused before its memory is taken.

use alloc::format;
use alloc::string::String;

use crate::model::command::{Action, Command};
use crate::model::config::{Config, OverSubscribe, Partition, PreemptBy};
use crate::model::diagnostic::Diagnostic;
use crate::model::span::Span;
use crate::model::time::Duration;

/// A browser tab has far less memory than a program on the command line.
const SCALE: usize = if cfg!(target_family = "wasm") { 1 } else { 5 };

pub const TEXT_BYTES: usize = SCALE * 64_000_000;
pub const LINES: usize = SCALE * 2_000_000;
pub const NODES: usize = SCALE * 20_000;
/// Each task of an array counts.
pub const JOBS: usize = SCALE * 200_000;
/// The names in all of a scenario's hostlists together.
pub const LISTED_NAMES: usize = SCALE * 1_000_000;
/// Of one configuration file with all that it includes, without comments.
pub const CONFIGURATION_LINES: usize = 2 * NODES;
pub const ASSOCIATIONS: usize = SCALE * 100_000;
/// That `advance` lines pass over. Unlike a `run`, they can't be stopped halfway.
pub const PRIORITY_ROUNDS: usize = 1_000_000;
/// Where jobs can take turns.
pub const TIME_SLICES: usize = 2_000_000;
pub const LICENCES: usize = 1000;
pub const LINE_BYTES: usize = 1_000_000;
pub const PARTITIONS: usize = 1000;
pub const CPUS_PER_NODE: u32 = 4096;
pub const DEVICES_PER_NODE: usize = 1024;
/// In megabytes, which keeps the sum over any cluster far from overflow.
pub const MEMORY: u64 = 1 << 40;
pub const FEATURES_PER_NODE: usize = 256;
/// Of a network: switches, or blocks.
pub const SWITCHES: usize = 10_000;
pub const INCLUDE_DEPTH: usize = 10;
pub const HET_PARTS: usize = 128;
pub const SCRIPT_OPTIONS: usize = 1000;
/// Of each severity. More would only bury the first ones.
pub const DIAGNOSTICS: usize = 1000;
/// Settings that are used are listed up to this many; the others always are.
pub const LISTED_SETTINGS: usize = 50_000;

pub fn exceeded(span: Span, limit: usize, what: &str) -> Diagnostic {
    Diagnostic::error(
        span,
        format!("This goes past the limit of {limit} {what}, so nothing is run."),
    )
}

const TOP: Span = Span {
    line: 1,
    start: 0,
    end: 0,
};

/// What is said of a text that is larger than `TEXT_BYTES`.
pub fn too_much_text() -> String {
    exceeded(TOP, TEXT_BYTES / 1_000_000, "MB of text").message
}

/// The `advance` that takes the scenario past `PRIORITY_ROUNDS`, if any does.
pub fn too_far_ahead(config: &Config, commands: &[Command]) -> Option<Span> {
    advance_past(commands, config.priority.calc_period, PRIORITY_ROUNDS)
        .filter(|_| config.rounds_matter())
}

/// The same for `TIME_SLICES`.
pub fn too_many_slices(config: &Config, commands: &[Command]) -> Option<Span> {
    let shares = |partition: &Partition| {
        matches!(
            partition.oversubscribe,
            OverSubscribe::Force(2..) | OverSubscribe::Yes(_)
        )
    };
    let take_turns = config.preemption.mode.gang
        && (config.partitions.iter().any(shares) || config.preemption.by == PreemptBy::Qos);
    advance_past(commands, config.scheduler.time_slice, TIME_SLICES).filter(|_| take_turns)
}

fn advance_past(commands: &[Command], period: Duration, most: usize) -> Option<Span> {
    let (period, mut rounds) = (period.0.max(1), 0);
    let last = commands.iter().find(|command| {
        if let Action::Advance(length) = command.action {
            rounds += length.0 / period;
        }
        rounds > most as i64
    });
    last.map(|command| command.span)
}

/// Refuses a text that is too large to read at all.
pub fn check_size(text: &str) -> Result<(), Diagnostic> {
    if text.len() > TEXT_BYTES {
        return Err(Diagnostic::error(TOP, too_much_text()));
    }
    if text.bytes().filter(|byte| *byte == b'\n').count() > LINES {
        return Err(exceeded(TOP, LINES, "lines"));
    }
    Ok(())
}
