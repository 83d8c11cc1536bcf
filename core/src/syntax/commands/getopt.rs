//! Options as `getopt_long` reads them: glued, clustered, or cut to any length that is clear.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::ClientRefusal;
use super::words::{Word, through};
use crate::model::command::CommandOption;
use crate::model::option::JobOption;
use crate::syntax::catalog::{Argument, Catalog, CatalogEntry, CatalogScope};
use crate::syntax::reader::Pair;

pub type Options<'a> = Vec<(&'a CatalogEntry, Pair)>;

/// The options that begin `words`, and the words from the first other one on. The scope is named
/// after the program.
pub fn options<'a, 'w>(
    scope: &'a CatalogScope,
    words: &'w [Word],
) -> Result<(Options<'a>, &'w [Word]), ClientRefusal> {
    read(&[scope], words)
}

/// The same for `sbatch`, or for `srun` and `salloc`, which have its options and some of their own.
pub fn job_options<'a, 'w>(
    catalog: &'a Catalog,
    program: &'static str,
    words: &'w [Word],
) -> Result<(Options<'a>, &'w [Word]), ClientRefusal> {
    let scopes = [catalog.scope(program), catalog.scope("sbatch")];
    read(&scopes[usize::from(program == "sbatch")..], words)
}

/// What an earlier scope has hides the same spelling in a later one.
fn read<'a, 'w>(
    scopes: &[&'a CatalogScope],
    mut words: &'w [Word],
) -> Result<(Options<'a>, &'w [Word]), ClientRefusal> {
    let mut found = Vec::new();
    while let Some((word, rest)) = words
        .split_first()
        .filter(|(word, _)| word.text.len() > 1 && word.text.starts_with('-'))
    {
        words = rest;
        let outcome = match word.text.as_str() {
            "--" => break,
            text if text.starts_with("--") => {
                long(scopes, word, &mut words).map(|option| found.push(option))
            }
            _ => short(scopes, word, &mut words, &mut found),
        };
        outcome.map_err(|fault| {
            let program = scopes[0].name;
            let name = word.text.split('=').next().unwrap_or_default();
            let text = format!("{program}: {fault}\nTry \"{program} --help\" for more information");
            let near = scopes
                .iter()
                .find_map(|scope| scope.nearest(name))
                .filter(|near| *near != name);
            ClientRefusal {
                hint: near.map(|near| format!("Did you mean `{near}`?")),
                ..ClientRefusal::new(word.span, text)
            }
        })?;
    }
    Ok((found, words))
}

fn is_sbatch_only(name: &str) -> bool {
    use CommandOption::{Parsable, Wrap};
    JobOption::named(name).is_some_and(|option| option.row().is_sbatch_only)
        || matches!(CommandOption::named(name), Some(Parsable | Wrap))
}

fn is_offered(scopes: &[&CatalogScope], entry: &CatalogEntry) -> bool {
    scopes.len() == 1 || !is_sbatch_only(entry.name)
}

fn entries<'a>(scopes: &[&'a CatalogScope]) -> impl Iterator<Item = &'a CatalogEntry> {
    let all = scopes.iter().flat_map(|scope| &scope.entries);
    all.filter(|entry| is_offered(scopes, entry))
}

fn spelled<'a>(scopes: &[&'a CatalogScope], name: &str) -> Option<&'a CatalogEntry> {
    let mut entries = scopes.iter().flat_map(|scope| scope.entries_from(name));
    entries.find(|entry| entry.spellings().any(|own| own == name) && is_offered(scopes, entry))
}

/// The option with its glued value or, if it needs one, with the next word.
fn with_value(
    entry: &CatalogEntry,
    word: &Word,
    glued: Option<&str>,
    rest: &mut &[Word],
) -> Option<Pair> {
    let (value, span) = match glued {
        None if entry.argument == Argument::Required => {
            let next = rest.split_off_first()?;
            (next.text.as_str(), through(word.span, next.span))
        }
        _ => (glued.unwrap_or_default(), word.span),
    };
    Some(Pair {
        value: value.into(),
        span,
        ..Pair::default()
    })
}

fn long<'a>(
    scopes: &[&'a CatalogScope],
    word: &Word,
    rest: &mut &[Word],
) -> Result<(&'a CatalogEntry, Pair), String> {
    let text = &word.text;
    let (name, glued) = text
        .split_once('=')
        .map_or((text.as_str(), None), |(name, value)| (name, Some(value)));
    let entry = match spelled(scopes, name) {
        Some(entry) => entry,
        None => {
            let longer: Vec<&str> = entries(scopes)
                .flat_map(CatalogEntry::spellings)
                .filter(|full| full.starts_with(name))
                .collect();
            if longer.len() > 1 {
                return Err(format!(
                    "option '{text}' is ambiguous; possibilities: '{}'",
                    longer.join("' '")
                ));
            }
            let only = longer.first().and_then(|full| spelled(scopes, full));
            only.ok_or_else(|| format!("unrecognized option '{text}'"))?
        }
    };
    if glued.is_some() && entry.argument == Argument::None {
        return Err(format!("option '{}' doesn't allow an argument", entry.name));
    }
    let pair = with_value(entry, word, glued, rest);
    Ok((
        entry,
        pair.ok_or_else(|| format!("option '{}' requires an argument", entry.name))?,
    ))
}

fn short<'a>(
    scopes: &[&'a CatalogScope],
    word: &Word,
    rest: &mut &[Word],
    found: &mut Options<'a>,
) -> Result<(), String> {
    for (at, letter) in word.text.char_indices().skip(1) {
        let entry = spelled(scopes, &String::from_iter(['-', letter]))
            .ok_or_else(|| format!("invalid option -- '{letter}'"))?;
        let takes_value = entry.argument != Argument::None;
        let glued = Some(&word.text[at + letter.len_utf8()..])
            .filter(|tail| takes_value && !tail.is_empty());
        let pair = with_value(entry, word, glued, rest);
        found.push((
            entry,
            pair.ok_or_else(|| format!("option requires an argument -- '{letter}'"))?,
        ));
        if takes_value {
            break;
        }
    }
    Ok(())
}
