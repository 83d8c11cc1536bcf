//! The scenario's text, and the files in it that the editor shows one at a time.

use std::ops::Range;
use std::rc::Rc;

use slurmscope::app::Section;

/// Each key typed into a longer file would hold the page up.
const LONGEST_EDITED: usize = 1 << 20;

#[derive(Default)]
pub struct Scenario {
    /// Shared with the editor, as it may be very long.
    text: Rc<String>,
    /// Each with a tab name that no other has.
    files: Vec<(String, Section)>,
    /// Where the body lies that was typed last.
    typed: Option<Range<usize>>,
    /// Counts the texts that the page has sent, to tell which one an answer is about.
    pub revision: u32,
}

/// A file's body, or the beginning of a very long one. It is cheap to copy and to compare.
pub struct Excerpt {
    text: Rc<String>,
    bytes: Range<usize>,
    pub is_whole: bool,
    /// It came from the editor, which may have moved on since.
    pub is_typed: bool,
}

impl Excerpt {
    pub fn as_str(&self) -> &str {
        self.text.get(self.bytes.clone()).unwrap_or_default()
    }
}

impl PartialEq for Excerpt {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.text, &other.text) && self.bytes == other.bytes
    }
}

impl Scenario {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text as it is now, whatever is typed later.
    pub fn shared_text(&self) -> Rc<String> {
        self.text.clone()
    }

    /// The files of the new text are unknown until [`Self::split`].
    pub fn replace(&mut self, text: String) {
        (self.text, self.typed) = (Rc::new(text), None);
        self.files.clear();
    }

    pub fn split(&mut self, sections: Vec<Section>) {
        self.files.clear();
        for section in sections {
            let name = if section.name.is_empty() {
                "about"
            } else {
                &section.name
            };
            let repeats = self
                .files
                .iter()
                .filter(|(_, other)| other.name == section.name);
            let tab = match repeats.count() {
                0 => name.to_owned(),
                earlier => format!("{name} ({})", earlier + 1),
            };
            self.files.push((tab, section));
        }
    }

    /// The file that a heading has begun within what was typed last. Typing goes on there.
    pub fn take_typed_heading(&mut self) -> Option<String> {
        let typed = self.typed.as_ref()?;
        let is_new = |start| start > typed.start && start <= typed.end;
        let (tab, _) = self
            .files
            .iter()
            .rfind(|(_, section)| is_new(section.body.start))?;
        self.typed = None;
        Some(tab.clone())
    }

    pub fn tabs(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(tab, _)| tab.as_str())
    }

    pub fn section(&self, tab: &str) -> Option<&Section> {
        let file = self.files.iter().find(|(name, _)| name == tab);
        file.map(|(_, section)| section)
    }

    pub fn tab_of_line(&self, line: u32) -> Option<&str> {
        let file = self
            .files
            .iter()
            .rfind(|(_, section)| section.first_line <= line);
        file.map(|(tab, _)| tab.as_str())
    }

    /// Without the line break that parts it from the next heading.
    pub fn body(&self, section: &Section) -> &str {
        let body = self.text.get(section.body.clone()).unwrap_or_default();
        body.strip_suffix("\r\n")
            .or(body.strip_suffix('\n'))
            .unwrap_or(body)
    }

    pub fn excerpt(&self, section: &Section) -> Excerpt {
        let (start, body) = (section.body.start, self.body(section));
        let is_whole = body.len() <= LONGEST_EDITED;
        let shown = if is_whole {
            body.len()
        } else {
            body.floor_char_boundary(LONGEST_EDITED / 10)
        };
        Excerpt {
            text: self.text.clone(),
            bytes: start..start + shown,
            is_whole,
            is_typed: is_whole && self.typed.as_ref() == Some(&section.body),
        }
    }

    /// The title and the story that the text begins with.
    pub fn story(&self) -> Option<(&str, &str)> {
        let (_, top) = self.files.first().filter(|(_, top)| top.name.is_empty())?;
        let text = self.body(top).trim();
        (!text.is_empty()).then(|| text.split_once('\n').unwrap_or((text, "")))
    }

    /// Replaces a file's body, and tells where the line numbered `followed` then is.
    pub fn retype(&mut self, tab: &str, typed: &str, followed: u32) -> u32 {
        let Some(place) = self.files.iter().position(|(name, _)| name == tab) else {
            return followed;
        };
        let section = &self.files[place].1;
        let (old, before) = (section.body.clone(), self.body(section));
        let alike = before
            .lines()
            .zip(typed.lines())
            .take_while(|(a, b)| a == b);
        let first_change = section.first_line + alike.count() as u32;
        let breaks = |text: &str| text.bytes().filter(|&byte| byte == b'\n').count() as i32;

        // A heading at the very end of the text may lack its line break.
        let ends_line = old.start == 0 || self.text[..old.start].ends_with('\n');
        let lead = if ends_line { "" } else { "\n" };
        let body = [lead, typed, "\n"].concat();
        let more_lines = breaks(&body) - breaks(&self.text[old.clone()]);
        Rc::make_mut(&mut self.text).replace_range(old.clone(), &body);

        let end = old.start + body.len();
        self.files[place].1.body = old.start + lead.len()..end;
        self.typed = Some(self.files[place].1.body.clone());
        for (_, later) in &mut self.files[place + 1..] {
            later.body = later.body.start - old.end + end..later.body.end - old.end + end;
            later.first_line = later.first_line.saturating_add_signed(more_lines);
        }
        if followed > first_change && followed != u32::MAX {
            followed.saturating_add_signed(more_lines).max(first_change)
        } else {
            followed
        }
    }
}
