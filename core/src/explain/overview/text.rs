//! An overview as plain text. `{:#}` lists every job and node.

use alloc::string::String;
use core::fmt::{self, Formatter};

use crate::explain::words;
use crate::view::{Certainty, JobName, Overview};

/// The largest groups also show what one of their jobs lacks.
const MOST_EXAMPLES: usize = 10;
const LONGEST_HOSTLIST: usize = 80;

impl fmt::Display for Overview {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}", self.summary)?;
        heading(out, "Why they wait", self.groups.len())?;
        for (place, group) in self.groups.iter().enumerate() {
            figure(out, group.certainty, &group.cause)?;
            members(out, &group.jobs, "")?;
            if place < MOST_EXAMPLES || out.alternate() {
                writeln!(out, "      Job {}: {}", group.example, group.summary)?;
            }
        }
        heading(out, "What holds up the most", self.holdups.len())?;
        for holdup in &self.holdups {
            figure(out, holdup.certainty, &holdup.sentence)?;
            members(out, &holdup.jobs, &holdup.nodes)?;
        }
        let (stranded, other) = self
            .idle
            .split_at(self.idle.partition_point(|lot| lot.stranded));
        for (title, lots) in [
            ("Idle, and of no use to any waiting job", stranded),
            ("Idle for other reasons", other),
        ] {
            heading(out, title, lots.len())?;
            for lot in lots {
                figure(out, lot.certainty, &lot.cause)?;
                members(
                    out,
                    if out.alternate() { &lot.jobs } else { &[] },
                    &lot.nodes,
                )?;
            }
        }
        heading(out, "Add the output of these to know more", self.next.len())?;
        self.next
            .iter()
            .try_for_each(|command| writeln!(out, "    {command}"))
    }
}

fn heading(out: &mut Formatter<'_>, title: &str, items: usize) -> fmt::Result {
    match items {
        0 => Ok(()),
        _ => writeln!(out, "\n{title}"),
    }
}

fn figure(out: &mut Formatter<'_>, certainty: Certainty, text: &str) -> fmt::Result {
    match certainty.label() {
        Some(label) => writeln!(out, "  - {text}. [{}]", label.to_lowercase()),
        None => writeln!(out, "  - {text}."),
    }
}

fn members(out: &mut Formatter<'_>, jobs: &[JobName], nodes: &str) -> fmt::Result {
    let (ids, nodes): (String, String) = match out.alternate() {
        true => (jobs.join(","), nodes.into()),
        false => (words::list(jobs), words::cut(nodes, LONGEST_HOSTLIST)),
    };
    for (name, list) in [("Jobs", ids), ("Nodes", nodes)] {
        if !list.is_empty() {
            writeln!(out, "      {name}: {list}")?;
        }
    }
    Ok(())
}
