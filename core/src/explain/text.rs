//! An answer as plain text, fit for a ticket.

use alloc::format;
use alloc::string::String;
use core::fmt::{self, Formatter};

use super::words;
use crate::view::{Answer, Finding, Remedy, RemedyKind};

impl fmt::Display for Answer {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            out,
            "{}\n\nSlurm says: {}\n{}",
            self.question, self.reason, self.summary
        )?;
        if !self.outlook.is_empty() {
            writeln!(out, "{}", self.outlook)?;
        }
        heading(out, "Nodes", &self.funnel)?;
        for sieve in &self.funnel {
            writeln!(out, "{:>7}  {}", sieve.nodes, sieve.condition)?;
        }
        heading(out, "In the way", &self.blockers)?;
        for blocker in &self.blockers {
            let indent = if blocker.nodes.is_empty() {
                "  "
            } else {
                "    "
            };
            if !blocker.nodes.is_empty() {
                writeln!(out, "  {}:", blocker.nodes)?;
            }
            findings(out, indent, &blocker.findings)?;
        }
        heading(out, "Step by step", &self.chain)?;
        findings(out, "  ", &self.chain)?;
        heading(out, "Fixes that were tried", &self.remedies)?;
        for (number, remedy) in (1..).zip(&self.remedies) {
            fix(out, number, remedy)?;
        }
        heading(out, "Could change this answer", &self.caveats)?;
        findings(out, "  ", &self.caveats)
    }
}

fn heading<T>(out: &mut Formatter<'_>, title: &str, items: &[T]) -> fmt::Result {
    if items.is_empty() {
        Ok(())
    } else {
        writeln!(out, "\n{title}")
    }
}

fn findings(out: &mut Formatter<'_>, indent: &str, findings: &[Finding]) -> fmt::Result {
    findings.iter().try_for_each(
        |Finding {
             sentence, lines, ..
         }| {
            let source = match lines.len() {
                0 => String::new(),
                count => format!(
                    " ({} {})",
                    words::agree(count, "line", "lines"),
                    words::list(lines)
                ),
            };
            writeln!(out, "{indent}- {sentence}{source}")
        },
    )
}

fn fix(out: &mut Formatter<'_>, number: u32, remedy: &Remedy) -> fmt::Result {
    let who = match remedy.kind {
        RemedyKind::User => "",
        RemedyKind::Administrator => "[administrator] ",
        RemedyKind::Configuration => "[configuration, replayed from the start] ",
    };
    writeln!(
        out,
        "  {number}. {who}{}\n     {}",
        remedy.summary, remedy.effect
    )?;
    remedy
        .lines
        .iter()
        .try_for_each(|line| writeln!(out, "       {line}"))
}
