//! A prospect as plain text.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Formatter};

use crate::explain::words;
use crate::view::{Alternative, Certainty, Prospect};

impl fmt::Display for Prospect {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}", self.verdict)?;
        for line in self.error.lines() {
            writeln!(out, "    {line}")?;
        }
        let mut label = self
            .certainty
            .label()
            .filter(|_| self.certainty == Certainty::Likely);
        for text in [&self.outlook, &self.summary]
            .into_iter()
            .filter(|text| !text.is_empty())
        {
            let lead = label.take().map(|label| format!("{label}: "));
            writeln!(out, "{}{text}", lead.unwrap_or_default())?;
        }
        let warnings = self.warnings.iter().map(|one| match one.lines.first() {
            Some(line) => format!("Line {line}: {}", one.sentence),
            None => one.sentence.clone(),
        });
        list(out, "In the script", warnings)?;
        let given = self.given.iter().flat_map(|part| {
            let own = [words::sentence(&part.summary), part.charge.clone()];
            own.into_iter().chain(part.notes.iter().cloned())
        });
        list(out, "What it gets", given)?;
        table(out, &self.alternatives, self.accepted && !self.never)?;
        list(
            out,
            "Could change this answer",
            self.caveats.iter().cloned(),
        )?;
        writeln!(out, "\n{}", self.snapshot.sentence)
    }
}

fn list(out: &mut Formatter<'_>, title: &str, items: impl Iterator<Item = String>) -> fmt::Result {
    for (place, item) in items.enumerate() {
        if place == 0 {
            writeln!(out, "\n{title}")?;
        }
        writeln!(out, "  - {item}")?;
    }
    Ok(())
}

fn table(out: &mut Formatter<'_>, rows: &[Alternative], would_start: bool) -> fmt::Result {
    let when = |row: &Alternative| {
        String::from(if row.when.is_empty() {
            "not known"
        } else {
            &row.when
        })
    };
    let Some(width) = rows.iter().map(|row| when(row).chars().count()).max() else {
        return Ok(());
    };
    let title = if would_start {
        "would start sooner"
    } else {
        "could run"
    };
    writeln!(
        out,
        "\nRequests that {title}\n  {:width$}  Change",
        "Starts"
    )?;
    for row in rows {
        writeln!(
            out,
            "  {:width$}  {}",
            when(row),
            words::paragraph([row.summary.clone(), row.warning.clone()])
        )?;
        let removals = Vec::from_iter(
            row.remove
                .iter()
                .map(|option| format!("(take out {option})")),
        );
        for line in row.lines.iter().chain(&removals) {
            writeln!(out, "  {:width$}      {line}", "")?;
        }
    }
    Ok(())
}
