//! Where in the scenario's text a value came from.

use alloc::vec::Vec;

use super::option::JobOption;

/// Part of one line. `line` counts from 1; `start..end` are byte offsets within it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub line: u32,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

/// The places where a record's settings were given, by their names in the catalog, such as
/// `MaxMemPerCPU`, or by a key of their own. A setting left at its default has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origins<Key = &'static str>(Vec<(Key, Span)>);

impl<Key> Default for Origins<Key> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Key: Copy + PartialEq> Origins<Key> {
    pub fn set(&mut self, setting: Key, span: Span) {
        self.0.retain(|(key, _)| *key != setting);
        self.0.push((setting, span));
    }

    pub fn iter(&self) -> impl Iterator<Item = (Key, Span)> {
        self.0.iter().copied()
    }

    fn find(&self, is_sought: impl Fn(Key) -> bool) -> Option<Span> {
        Some(self.iter().find(|(key, _)| is_sought(*key))?.1)
    }
}

impl Origins {
    pub fn of(&self, setting: &str) -> Option<Span> {
        self.find(|name| name == setting)
    }
}

impl Origins<JobOption> {
    pub fn of(&self, option: JobOption) -> Option<Span> {
        self.find(|given| given == option)
    }
}
