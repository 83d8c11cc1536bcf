//! What the checks find, before it is sorted and placed in files.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::explain::words;
use crate::model::arrange::Arrange;
use crate::model::release::Release;
use crate::model::span::Span;
use crate::view::Grade;

/// More would only bury the first ones.
pub const MOST_FAULTS: usize = 1000;

/// The oldest release whose refusals are recorded. It bounds those that older ones may not share.
pub const OLDEST_RECORDED: Release = Release(23, 11, 0);

pub struct Fault {
    pub grade: Grade,
    pub span: Span,
    pub message: String,
    pub fix: Option<String>,
    /// The first release in which it is one.
    pub since: Option<Release>,
    /// That release removed something, which shows that the files are older.
    pub is_of_removal: bool,
}

impl Fault {
    pub fn fix(&mut self, fix: impl Into<String>) -> &mut Self {
        self.fix = Some(fix.into());
        self
    }

    pub fn since(&mut self, release: Release) -> &mut Self {
        self.since = Some(release);
        self
    }

    /// Offers the name that was probably meant, if there is one.
    pub fn meant(&mut self, name: Option<&str>) -> &mut Self {
        self.fix = name.map(|name| format!("Write `{name}`."));
        self
    }
}

#[derive(Default)]
pub struct Faults(pub Vec<Fault>);

impl Faults {
    pub fn add(&mut self, grade: Grade, span: Span, message: impl Into<String>) -> &mut Fault {
        self.0.push_mut(Fault {
            grade,
            span,
            message: message.into(),
            fix: None,
            since: None,
            is_of_removal: false,
        })
    }

    pub fn wont_start(&mut self, span: Span, message: impl Into<String>) -> &mut Fault {
        self.add(Grade::WontStart, span, message)
    }

    pub fn drains_or_refuses(&mut self, span: Span, message: impl Into<String>) -> &mut Fault {
        self.add(Grade::DrainsOrRefuses, span, message)
    }

    pub fn not_as_meant(&mut self, span: Span, message: impl Into<String>) -> &mut Fault {
        self.add(Grade::NotAsMeant, span, message)
    }

    /// Those of this release, the gravest first, and each once.
    pub fn of_release(mut self, release: Release) -> Vec<Fault> {
        self.0.retain(|fault| fault.since <= Some(release));
        self.0
            .arrange_by(|a, b| (a.grade, a.span, &a.message).cmp(&(b.grade, b.span, &b.message)));
        self.0
            .dedup_by(|a, b| (a.span, &a.message) == (b.span, &b.message));
        self.0
    }
}

/// Someone's text as code in a sentence, with what can't be seen spelt out.
pub fn code(text: &str) -> String {
    let shown = |c: char| match c {
        '`' => "'".into(),
        '\u{feff}' | '\u{200b}' => format!("<U+{:04X}>", u32::from(c)),
        _ if c != ' ' && (c.is_control() || c.is_whitespace()) => {
            format!("<U+{:04X}>", u32::from(c))
        }
        _ => String::from(c),
    };
    let text: String = words::cut(text, 70).chars().map(shown).collect();
    format!("`{text}`")
}

/// A release without its patch, such as `23.02`.
pub fn series(release: Release) -> String {
    format!("{}.{:02}", release.0, release.1)
}
