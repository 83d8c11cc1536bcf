//! The options in `sacct`'s `SubmitLine`, which has the words of a command without their quotes.

use alloc::string::String;
use alloc::vec::Vec;

use crate::import::trace::TracedJob;
use crate::model::command::{CommandOption, Submitter};
use crate::model::option::JobOption;
use crate::model::span::Span;
use crate::syntax::catalog::Catalog;
use crate::syntax::commands::getopt;
use crate::syntax::commands::words::Word;
use crate::syntax::source::file_name;

#[derive(Default)]
pub struct SubmitLine {
    /// Of the job's own part, if it is heterogeneous.
    pub options: Vec<(JobOption, String)>,
    /// No script can have added to them.
    pub is_whole: bool,
}

impl SubmitLine {
    pub fn of(catalog: &Catalog, job: &TracedJob) -> Self {
        job.submit_line
            .as_deref()
            .and_then(|text| Self::read(catalog, text, job.het_offset.unwrap_or(0)))
            .unwrap_or_default()
    }

    fn read(catalog: &Catalog, text: &str, offset: u32) -> Option<Self> {
        let mut texts = text.split(' ').filter(|text| !text.is_empty());
        let path = texts.next()?;
        let mut programs = Submitter::ALL.into_iter();
        let program = programs.find(|program| program.name() == file_name(path))?;
        let word = |text: &str| Word {
            text: text.into(),
            span: Span::default(),
        };
        let words: Vec<Word> = texts.map(word).collect();
        // There is no telling where the wrapped command ends.
        let is_wrap = |word: &Word| word.text.split('=').next() == Some(CommandOption::Wrap.name());
        let wrap = words.iter().position(is_wrap);
        let (mut rest, wrapped) = words.split_at(wrap.unwrap_or(words.len()));
        let mut options = Vec::new();
        for place in 0.. {
            let (found, after) = getopt::job_options(catalog, program.name(), rest).ok()?;
            if place <= offset {
                options = found
                    .into_iter()
                    .filter_map(|(entry, pair)| Some((JobOption::named(entry.name)?, pair.value)))
                    .collect();
            }
            rest = after;
            match rest.split_first() {
                Some((word, after)) if word.text == ":" => rest = after,
                _ => break,
            }
        }
        let may_follow = |word: &Word| word.text.starts_with('-');
        let ends_in_wrap =
            wrap.is_some() && rest.is_empty() && !wrapped[1..].iter().any(may_follow);
        Some(Self {
            options,
            is_whole: ends_in_wrap || program != Submitter::Sbatch,
        })
    }

    pub fn get(&self, option: JobOption) -> Option<&str> {
        let found = self.options.iter().rfind(|(given, _)| *given == option);
        found.map(|(_, value)| value.as_str())
    }
}
