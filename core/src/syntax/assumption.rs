//! The comment in which a scenario records what its import made up:
//! `# Assumed: [JobMemory except 12,15] Text. To settle it: command`.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::limits;
use super::source::{trim, with_plain_spaces};
use crate::model::arrange::Arrange;
use crate::model::assumption::{Assumption, Extent, ExtentKind, Fact};
use crate::model::hostlist;

const ASSUMED: &str = "# Assumed: ";
const SETTLED_BY: &str = " To settle it: ";

pub fn read(line: &str) -> Option<Assumption> {
    let line = with_plain_spaces(trim(line));
    let note = line.strip_prefix(ASSUMED)?;
    let (text, command) = note
        .rsplit_once(SETTLED_BY)
        .map_or((note, None), |(text, command)| (text, Some(command)));
    let (fact, extent, text) = tagged(text).unwrap_or((Fact::Anything, Extent::ALL, text));
    Some(Assumption {
        text: text.into(),
        command: command.map(String::from),
        fact,
        extent,
    })
}

fn tagged(note: &str) -> Option<(Fact, Extent, &str)> {
    let (tag, text) = note.strip_prefix('[')?.split_once("] ")?;
    let words: Vec<&str> = tag.split(' ').collect();
    let fact = Fact::named(words[0])?;
    let names = |list: &str| match fact.about() {
        ExtentKind::Nodes => (hostlist::expand(list, limits::NODES).ok()).map(BTreeSet::from_iter),
        _ => Some(list.split(',').map(String::from).collect()),
    };
    let extent = match words[1..] {
        [] => Extent::ALL,
        ["of", list] => Extent::Only(names(list)?),
        ["except", list] => Extent::Except(names(list)?),
        _ => return None,
    };
    Some((fact, extent, text))
}

pub fn write(assumption: &Assumption) -> String {
    let list = |names: &BTreeSet<String>| {
        let mut names: Vec<&str> = names.iter().map(String::as_str).collect();
        names.arrange_by(|a, b| hostlist::order(a, b));
        match assumption.fact.about() {
            ExtentKind::Nodes => hostlist::compress(names),
            _ => names.join(","),
        }
    };
    let extent = match &assumption.extent {
        Extent::Except(names) if names.is_empty() => String::new(),
        Extent::Except(names) => format!(" except {}", list(names)),
        Extent::Only(names) => format!(" of {}", list(names)),
    };
    let settled = (assumption.command.as_ref())
        .map(|command| format!("{SETTLED_BY}{command}"))
        .unwrap_or_default();
    let (fact, text) = (assumption.fact.name(), &assumption.text);
    format!("{ASSUMED}[{fact}{extent}] {text}{settled}").replace(char::is_control, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_read_as_it_was_written() {
        for line in [
            "# Assumed: [RunTimes] Every job runs until its time limit.",
            "# Assumed: [NodeCpus of n[1-3],x] Of 32 CPUs. To settle it: scontrol -o show node",
            "# Assumed: [NodeMemory of n[8-11]] Of 1 GB.",
            "# Assumed: [JobMemory except 9,12] None.",
        ] {
            assert_eq!(write(&read(line).unwrap()), line);
        }
    }

    #[test]
    fn a_line_that_names_no_known_fact_may_be_about_anything() {
        for text in ["There are no reservations.", "[Weather] It rains."] {
            let found = read(&format!("{ASSUMED}{text}")).unwrap();
            assert_eq!((found.fact, &*found.text), (Fact::Anything, text));
        }
    }
}
