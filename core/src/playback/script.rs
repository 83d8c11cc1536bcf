//! Writes down the passes of a run as lines that real Slurm can play.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::PassCall;
use crate::model::time::Instant;

#[derive(Clone, Debug)]
pub struct Script {
    pub lines: Vec<String>,
    now: Instant,
}

impl Script {
    pub fn starting_at(now: Instant) -> Self {
        Self {
            lines: Vec::new(),
            now,
        }
    }

    pub fn advance_to(&mut self, now: Instant) {
        if now > self.now {
            self.lines.push(format!("advance {}", now - self.now));
            self.now = now;
        }
    }

    pub fn pass(&mut self, kind: PassCall, now: Instant) {
        self.advance_to(now);
        self.lines.push(match kind {
            PassCall::Main | PassCall::Triggered => "schedule".into(),
            PassCall::Backfill => "backfill".into(),
        });
    }
}
