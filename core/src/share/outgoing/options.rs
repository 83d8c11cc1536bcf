//! The options of `sbatch`, `scancel` and the reports.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::records::{is_slip, written};
use super::sections::{Files, SectionRole};
use super::{Filter, Omission, WITHHELD};
use crate::model::command::Action;
use crate::syntax;
use crate::syntax::catalog::{Argument, CatalogEntry, CatalogScope};
use crate::syntax::commands::getopt;
use crate::syntax::commands::words::{Word, quote};
use crate::syntax::reader::Pair;
use crate::syntax::source::Statement;
use crate::syntax::values::is_any;

/// What follows a program's options.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operands {
    /// A script, and its arguments.
    Script,
    /// What `srun` or `salloc` runs.
    Program,
    /// Nothing should, on an `#SBATCH` line.
    None,
    Jobs,
}

/// Whether the word could hold nothing but ids of jobs.
pub fn is_job_list(word: &str) -> bool {
    word.chars()
        .all(|c| c.is_ascii_digit() || "_+,.-[]*%:".contains(c))
}

impl Filter {
    pub(super) fn options(
        &mut self,
        scope: &CatalogScope,
        statement: &Statement,
        mut words: &[Word],
        operands: Operands,
        files: &mut Files,
    ) -> Vec<String> {
        let catalog = self.catalog;
        let read = |words: &[Word]| match operands {
            Operands::Program => {
                getopt::job_options(catalog, scope.name, words).map(|(options, _)| options)
            }
            _ => getopt::options(scope, words).map(|(options, _)| options),
        };
        let mut kept = Vec::new();
        while let Some(word) = words.first() {
            if word.text.len() > 1 && word.text.starts_with('-') && word.text != "--" {
                // One word at a time, or two if the second is its value.
                let found = (1..=words.len().min(2))
                    .find_map(|length| Some((length, read(&words[..length]).ok()?)));
                let Some((length, options)) = found else {
                    // The command is refused, and there is no telling what the rest means.
                    self.omit(Omission::UnreadLines);
                    let name = word.text.split('=').next().unwrap_or_default();
                    let is_shown = scope.named(name).is_none() && is_slip(scope, name);
                    let is_same = read(&[Word {
                        text: name.into(),
                        ..*word
                    }])
                    .is_err();
                    kept.push(if is_shown && is_same {
                        quote(name)
                    } else {
                        format!("--{WITHHELD}")
                    });
                    break;
                };
                let typed = words[..length]
                    .iter()
                    .map(|word| written(statement, word.span));
                kept.extend(self.option(scope, &options, typed.collect::<Vec<_>>().join(" ")));
                words = &words[length..];
                continue;
            }
            let rest = words;
            words = &words[1..];
            let separators: &[&str] = match operands {
                Operands::Script | Operands::Program => &["--", ":"],
                Operands::None => &["hetjob", "packjob"],
                Operands::Jobs => &["--"],
            };
            if is_any(&word.text, separators)
                || (operands == Operands::Jobs && is_job_list(&word.text))
            {
                kept.push(written(statement, word.span).into());
            } else if operands == Operands::Program {
                kept.extend(self.program(rest));
                break;
            } else if operands == Operands::Script {
                kept.push(quote(&self.file(&word.text, SectionRole::Script, files)));
                if !words.is_empty() {
                    self.omit(Omission::ScriptArguments);
                }
                break;
            } else {
                self.omit(Omission::UnreadLines);
                kept.push(WITHHELD.into());
            }
        }
        kept
    }

    /// The options of one word, which are several in `-vn4`, spelt as they were `typed` where they can be.
    fn option(
        &mut self,
        scope: &CatalogScope,
        options: &[(&CatalogEntry, Pair)],
        typed: String,
    ) -> Vec<String> {
        let values: Vec<Option<String>> = (options.iter())
            .map(|(entry, pair)| self.option_value(scope, entry, &pair.value))
            .collect();
        let is_kept =
            |((_, pair), value): (&(_, Pair), &Option<String>)| value.as_ref() == Some(&pair.value);
        if options.iter().zip(&values).all(is_kept) {
            return [typed].into();
        }
        if let ([(_, pair)], [Some(value)]) = (options, &values[..])
            && let Some(name) = typed.strip_suffix(&pair.value)
            && !name.contains(['\'', '"', '\\'])
            && !value.is_empty()
        {
            return [format!("{name}{}", quote(value))].into();
        }
        let long = |((entry, _), value): (&(&CatalogEntry, Pair), Option<String>)| match value? {
            value if value.is_empty() && entry.argument != Argument::Required => {
                Some(entry.name.into())
            }
            value => Some(format!("{}={}", entry.name, quote(&value))),
        };
        options.iter().zip(values).filter_map(long).collect()
    }

    fn option_value(
        &mut self,
        scope: &CatalogScope,
        entry: &CatalogEntry,
        value: &str,
    ) -> Option<String> {
        // A bare option tells nothing, and some keep a job from being submitted, as `--help` does.
        if value.is_empty() {
            return Some(String::new());
        }
        let kept = self.value(scope, entry, value);
        let is_of_sbatch = is_any(scope.name, &["sbatch", "srun", "salloc"])
            && self.catalog.scope("sbatch").named(entry.name).is_some();
        kept.or_else(|| is_of_sbatch.then(|| self.if_refused("sbatch", entry, value))?)
    }

    /// Even an irrelevant value can get its command refused, and then something must stand for it.
    pub(super) fn if_refused(
        &self,
        command: &str,
        entry: &CatalogEntry,
        value: &str,
    ) -> Option<String> {
        let line = format!("{command} {}={}", entry.name, quote(value));
        let tried = syntax::parse_command(self.catalog, &self.blank, &line)?;
        matches!(tried.action, Action::Refused(_)).then(|| WITHHELD.into())
    }
}
