//! Where in the scenario's text a value came from.

use alloc::vec::Vec;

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
/// `MaxMemPerCPU` or `--mem`. A setting left at its default has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origins(Vec<(&'static str, Span)>);

impl Origins {
    pub fn set(&mut self, setting: &'static str, span: Span) {
        self.0.retain(|(name, _)| *name != setting);
        self.0.push((setting, span));
    }

    pub fn overlay(&mut self, later: &Self) {
        later
            .0
            .iter()
            .for_each(|(setting, span)| self.set(setting, *span));
    }

    pub fn of(&self, setting: &str) -> Option<Span> {
        let found = self.0.iter().find(|(name, _)| *name == setting);
        found.map(|(_, span)| *span)
    }
}
