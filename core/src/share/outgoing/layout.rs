//! Which line of the copy each line of the scenario becomes.

use alloc::borrow::Cow;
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

/// A scenario whose paste has given way to what was read from it.
pub struct CopySource<'a> {
    original: &'a str,
    pub text: Cow<'a, str>,
    /// Where each line came from. Empty if none has moved.
    origins: Vec<u32>,
}

pub struct CopyLayout {
    pub text: String,
    /// The old and the new line of each command. Empty if none has moved.
    commands: Vec<(u32, u32)>,
}

impl Filter {
    pub(super) fn condensed<'a>(&mut self, original: &'a str) -> CopySource<'a> {
        let mut headers = source::lines(original).filter_map(|line| header(line.text));
        let has_sections = headers.any(|name| KNOWN_SECTIONS.contains(&name));
        // Text without any section can only be a paste.
        let mut section = if has_sections { "" } else { "paste" };
        let (mut lines, mut paste, mut place) = (Vec::new(), String::new(), None);
        for line in source::lines(original) {
            let name = header(line.text).filter(|_| has_sections);
            section = name.unwrap_or(section);
            if section == "paste" {
                place.get_or_insert(lines.len());
                paste.extend([line.text, "\n"].into_iter().filter(|_| name.is_none()));
            } else {
                lines.push((line.number, line.text));
            }
        }
        let Some(place) = place else {
            let (text, origins) = (original.into(), Vec::new());
            return CopySource {
                original,
                text,
                origins,
            };
        };
        let history = import::spelt_out_history(original);
        let is_history = history.is_some();
        let read = history.unwrap_or_else(|| import::condense(&paste));
        if read != paste {
            self.omit(Omission::PastedText);
        }
        // What a paste stands for comes before the sections that are written out.
        let first_header = lines.iter().position(|(_, text)| header(text).is_some());
        let place = first_header.filter(|_| is_history).unwrap_or(place);
        let section = (!is_history)
            .then_some("-- paste --")
            .into_iter()
            .chain(read.lines());
        lines.splice(place..place, section.map(|line| (0, line)));
        let (origins, lines): (_, Vec<_>) = lines.into_iter().unzip();
        let text = (lines.join("\n") + "\n").into();
        CopySource {
            original,
            text,
            origins,
        }
    }
}

impl CopySource<'_> {
    /// `lines` has what is kept of each line, if anything.
    pub fn lay_out(&self, lines: Vec<Option<String>>, spacing: Spacing) -> CopyLayout {
        let mut kept = Vec::<String>::new();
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
        }
        let text: String = kept.into_iter().map(|line| line + "\n").collect();
        let mut commands = Vec::new();
        if !self.origins.is_empty() && spacing == Spacing::CommandsKeepTheirLines {
            let [old, new] = [self.original, &text].map(|text| import::read(text).commands);
            commands.extend(
                old.iter()
                    .zip(&new)
                    .map(|(old, new)| (old.span.line, new.span.line)),
            );
        }
        CopyLayout { text, commands }
    }
}

impl CopyLayout {
    /// The line of the copy after which the same commands have been played.
    pub fn line_for(&self, line: u32) -> u32 {
        if line == u32::MAX || self.commands.iter().all(|(old, new)| old == new) {
            return line;
        }
        let played = self.commands.iter().filter(|(old, _)| *old <= line);
        played.map(|(_, new)| *new).max().unwrap_or(0)
    }
}
