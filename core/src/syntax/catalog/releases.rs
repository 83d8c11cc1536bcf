//! Which releases of Slurm know each setting, flag and plugin.

use alloc::vec::Vec;

use super::edit_distance;
use crate::model::release::Release;

static TABLE: &str = include_str!("releases.txt");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// A later release brings it.
    NotYet,
    Acts,
    /// It is still read, and does nothing.
    Ignored,
    Removed,
}

/// What a value must look like for its line to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueForm {
    Text,
    /// A whole number of so many bits.
    Number(u32),
    YesOrNo,
}

/// Each bound is the first patch of a release.
#[derive(Debug)]
pub struct ReleaseRow {
    scope: &'static str,
    pub name: &'static str,
    pub form: ValueForm,
    pub added_in: Option<Release>,
    pub ignored_from: Option<Release>,
    pub removed_in: Option<Release>,
}

impl ReleaseRow {
    pub fn support(&self, release: Release) -> Support {
        let has_reached = |bound: Option<Release>| bound.map(|bound| release >= bound);
        if has_reached(self.added_in) == Some(false) {
            Support::NotYet
        } else if has_reached(self.removed_in) == Some(true) {
            Support::Removed
        } else if has_reached(self.ignored_from) == Some(true) {
            Support::Ignored
        } else {
            Support::Acts
        }
    }
}

#[derive(Default)]
pub struct ReleaseTable {
    /// The last patch of each, from the oldest on.
    pub releases: Vec<Release>,
    rows: Vec<ReleaseRow>,
}

impl ReleaseTable {
    pub fn load() -> Self {
        let (mut table, mut scope) = (Self::default(), "");
        let is_row = |line: &&str| !line.is_empty() && !line.starts_with('#');
        for line in TABLE.lines().filter(is_row) {
            match line.strip_prefix('[') {
                Some(heading) => scope = heading.trim_end_matches(']'),
                None if scope == "releases" => table.releases.extend(Release::parse(line)),
                None => table.rows.push(table.row(scope, line)),
            }
        }
        table
    }

    fn row(&self, scope: &'static str, line: &'static str) -> ReleaseRow {
        let mut columns = line.split('|').map(str::trim);
        let mut column = || columns.next().unwrap_or_default();
        let (name, form) = (column(), column());
        let first_patch = |Release(year, month, _)| Release(year, month, 0);
        let [first, acting, starting] =
            [column(), column(), column()].map(|bound| Release::parse(bound).map(first_patch));
        let after = |last: Release| {
            let mut all = self.releases.iter().copied().map(first_patch);
            all.find(|next| *next > last)
        };
        ReleaseRow {
            scope,
            name,
            form: match form {
                "u16" => ValueForm::Number(16),
                "u32" => ValueForm::Number(32),
                "u64" => ValueForm::Number(64),
                "yes/no" => ValueForm::YesOrNo,
                _ => ValueForm::Text,
            },
            added_in: first,
            ignored_from: acting.and_then(after),
            removed_in: starting.and_then(after),
        }
    }

    pub fn rows<'t>(&'t self, scope: &str) -> impl Iterator<Item = &'t ReleaseRow> {
        self.rows.iter().filter(move |row| row.scope == scope)
    }

    /// In any letter case.
    pub fn find(&self, scope: &str, name: &str) -> Option<&ReleaseRow> {
        self.rows(scope)
            .find(|row| row.name.eq_ignore_ascii_case(name))
    }

    /// The name in this release that `word` may be a slip for.
    pub fn nearest(&self, scope: &str, word: &str, release: Release) -> Option<&'static str> {
        let close = self.rows(scope).filter(|row| {
            row.support(release) == Support::Acts && row.name.len().abs_diff(word.len()) <= 2
        });
        let (slips, name) = close
            .map(|row| (edit_distance(word, row.name), row.name))
            .min()?;
        (slips <= 2 && 2 * slips < word.len()).then_some(name)
    }
}
