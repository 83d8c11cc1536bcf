//! Which line of the copy each line of the scenario becomes.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Filter, Omission};
use crate::import;
use crate::syntax::source::{self, KNOWN_SECTIONS, header, trim};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spacing {
    /// Steps and recordings name a command by its line. Empty lines make up for what went.
    CommandsKeepTheirLines,
    Close,
}

/// A scenario whose paste has given way to the sections that it stands for.
pub struct Source<'a> {
    pub text: Cow<'a, str>,
    /// Where each line came from. Empty if none has moved.
    origins: Vec<u32>,
}

pub struct Layout {
    pub text: String,
    /// The old and the new number of each line among the commands.
    commands: Vec<(u32, u32)>,
}

impl Filter {
    pub(super) fn without_paste<'a>(&mut self, text: &'a str) -> Source<'a> {
        let has_sections =
            (text.lines().filter_map(header)).any(|name| KNOWN_SECTIONS.contains(&name));
        // Text without any section can only be a paste.
        let mut section = if has_sections { "" } else { "paste" };
        let (mut preamble, mut paste, mut written) = (Vec::new(), String::new(), Vec::new());
        for line in source::lines(text) {
            let name = header(line.text).filter(|_| has_sections);
            section = name.unwrap_or(section);
            match section {
                "" => preamble.push((line.number, String::from(line.text))),
                "paste" => paste.extend(
                    name.is_none()
                        .then_some([line.text, "\n"])
                        .into_iter()
                        .flatten(),
                ),
                _ => written.push((line.number, Cow::Borrowed(line.text))),
            }
        }
        if trim(&paste).is_empty() {
            let (text, origins) = (text.into(), Vec::new());
            return Source { text, origins };
        }
        self.omit(Omission::PastedText);
        for (name, lines) in import::stands_for(text) {
            preamble.push((0, format!("-- {name} --")));
            preamble.extend(lines);
        }
        let made = preamble
            .into_iter()
            .map(|(number, line)| (number, Cow::Owned(line)));
        let (origins, lines): (_, Vec<_>) = made.chain(written).unzip();
        let text = (lines.join("\n") + "\n").into();
        Source { text, origins }
    }
}

impl Source<'_> {
    /// `lines` has what is kept of each line, if anything.
    pub fn lay_out(&self, lines: Vec<Option<String>>, spacing: Spacing) -> Layout {
        let (mut kept, mut commands) = (Vec::<String>::new(), Vec::new());
        let (mut in_commands, mut after_gap) = (false, false);
        for (index, line) in lines.into_iter().enumerate() {
            let Some(line) = line else {
                after_gap = true;
                continue;
            };
            let follows_space = kept
                .last()
                .is_some_and(|last| trim(last).is_empty() || header(last).is_some());
            if core::mem::take(&mut after_gap) && follows_space && trim(&line).is_empty() {
                continue;
            }
            in_commands = header(&line).map_or(in_commands, |name| name == "commands");
            let origin = self
                .origins
                .get(index)
                .map_or(index as u32 + 1, |origin| *origin);
            if in_commands && spacing == Spacing::CommandsKeepTheirLines {
                let before = kept.len().max((origin as usize).saturating_sub(1));
                kept.resize(before, String::new());
            }
            kept.push(line);
            commands.extend(in_commands.then_some((origin, kept.len() as u32)));
        }
        let text = kept.into_iter().map(|line| line + "\n").collect();
        Layout { text, commands }
    }
}

impl Layout {
    /// The line of the copy after which the same commands have been played.
    pub fn line_for(&self, line: u32) -> u32 {
        if self
            .commands
            .iter()
            .all(|(old, new)| old == new || *old == 0)
            || line == u32::MAX
        {
            return line;
        }
        let played = self
            .commands
            .iter()
            .filter(|(old, _)| (1..=line).contains(old));
        played.map(|(_, new)| *new).max().unwrap_or(0)
    }
}
