//! An answer as plain text, fit for a ticket.

use alloc::format;
use alloc::string::String;
use core::fmt::{self, Formatter};

use super::words;
use crate::view::{Answer, Finding, RemedyKind};

impl fmt::Display for Answer {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}\n", self.question)?;
        line(out, "Slurm says: ", &self.reason)?;
        line(out, "That means: ", &self.meaning)?;
        let label = self.certainty.label().map(|label| format!("{label}: "));
        line(out, &label.unwrap_or_default(), &self.summary)?;
        line(out, "", &self.outlook)?;
        heading(out, "Likely causes, in order", &self.causes)?;
        findings(out, "  ", &self.causes)?;
        heading(out, "Run next, and paste the output", &self.next)?;
        for command in &self.next {
            writeln!(out, "    {command}")?;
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
            let words = [&*remedy.summary, &remedy.effect];
            fix(out, number, remedy.kind, words, &remedy.lines)?;
        }
        heading(out, "Fixes that were not tried", &self.untried)?;
        for (number, cure) in (1..).zip(&self.untried) {
            fix(out, number, cure.kind, [&cure.summary, ""], &cure.lines)?;
        }
        line(out, "\n", &self.search_note)?;
        heading(out, "Could change this answer", &self.caveats)?;
        findings(out, "  ", &self.caveats)
    }
}

/// Writes nothing for an empty text.
fn line(out: &mut Formatter<'_>, lead: &str, text: &str) -> fmt::Result {
    match text.is_empty() {
        true => Ok(()),
        false => writeln!(out, "{lead}{text}"),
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
             sentence,
             lines,
             jobs,
             ..
         }| {
            // A sentence names three at most.
            let all = match jobs.len() {
                4.. => format!(" [jobs {}]", words::list(jobs)),
                _ => String::new(),
            };
            let source = match lines.len() {
                0 => String::new(),
                count => format!(
                    " ({} {})",
                    words::agree(count, "line", "lines"),
                    words::list(lines)
                ),
            };
            writeln!(out, "{indent}- {sentence}{all}{source}")
        },
    )
}

fn fix(
    out: &mut Formatter<'_>,
    number: u32,
    kind: RemedyKind,
    [summary, effect]: [&str; 2],
    lines: &[String],
) -> fmt::Result {
    let who = match kind {
        RemedyKind::User => "",
        RemedyKind::Administrator => "[administrator] ",
        RemedyKind::Configuration if effect.is_empty() => "[configuration] ",
        RemedyKind::Configuration => "[configuration, replayed from the start] ",
    };
    writeln!(out, "  {number}. {who}{summary}")?;
    line(out, "     ", effect)?;
    lines.iter().try_for_each(|text| line(out, "       ", text))
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use crate::view::{Answer, Certainty, RemedyKind, UntriedFix};

    #[test]
    fn a_guess_is_marked_and_empty_parts_are_left_out() {
        let known = Answer {
            question: "Why?".into(),
            summary: "It is held.".into(),
            ..Answer::default()
        };
        assert_eq!(known.to_string(), "Why?\n\nIt is held.\n");
        let likely = Answer {
            certainty: Certainty::Likely,
            next: ["scontrol show job 7".into()].into(),
            untried: [UntriedFix {
                summary: "Release it.".into(),
                kind: RemedyKind::User,
                lines: ["scontrol release 7".into()].into(),
            }]
            .into(),
            ..known
        };
        assert_eq!(
            likely.to_string(),
            "Why?\n\nLikely: It is held.\n\nRun next, and paste the output\n    scontrol show job 7\n\n\
             Fixes that were not tried\n  1. Release it.\n       scontrol release 7\n"
        );
    }
}
