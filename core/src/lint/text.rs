//! A lint report as plain text.

use core::fmt::{self, Formatter};

use crate::explain::words;
use crate::view::LintReport;

impl fmt::Display for LintReport {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let count = match self.findings.len() {
            0 => "Nothing found".into(),
            count => words::count(count, "finding"),
        };
        match &self.from {
            Some(from) => writeln!(
                out,
                "{count} for an upgrade from Slurm {from} to {}.",
                self.release
            )?,
            None => writeln!(out, "{count} for Slurm {}.", self.release)?,
        }
        for alike in self.findings.chunk_by(|a, b| a.grade == b.grade) {
            writeln!(out, "\n{}", alike[0].grade.heading())?;
            for finding in alike {
                let mark = if finding.upgrade { "[upgrade] " } else { "" };
                writeln!(
                    out,
                    "  {}:{}: {mark}{}",
                    finding.file, finding.line, finding.message
                )?;
                if let Some(fix) = &finding.fix {
                    writeln!(out, "      Fix: {fix}")?;
                }
            }
        }
        if !self.notes.is_empty() {
            writeln!(out, "\nNotes")?;
        }
        (self.notes.iter()).try_for_each(|note| writeln!(out, "  - {note}"))
    }
}
