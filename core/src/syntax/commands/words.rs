//! A command line or `#SBATCH` line as words, with quotes taken off.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::ClientRefusal;
use crate::model::span::Span;
use crate::syntax::reader::{Pair, Reader};
use crate::syntax::source::{Statement, is_blank, typographic_fault};

#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub span: Span,
}

impl Word {
    /// To Slurm a curly quote or a dash is just another letter, which is seldom what was meant.
    pub fn check_typography(&self, reader: &mut Reader) {
        if let Some(fault) = typographic_fault(&self.text).filter(|_| !self.text.contains(' ')) {
            reader.warn(self.span, fault);
        }
    }

    pub fn pair(&self) -> Option<Pair> {
        let (key, value) = self.text.split_once('=')?;
        Some(Pair::new(key, value, self.span))
    }
}

/// From the start of one span to the end of another, as far as they share a line.
pub fn through(first: Span, last: Span) -> Span {
    Span {
        end: if last.line == first.line {
            last.end
        } else {
            first.end
        },
        ..first
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Shell,
    /// Here a comment may be glued to a word.
    Directive,
}

pub fn without_comment(line: &str) -> &str {
    if line.trim_start_matches(is_blank).starts_with('#') {
        ""
    } else {
        line
    }
}

/// The words of the statement's text from `from` on.
pub fn split(
    statement: &Statement,
    from: usize,
    dialect: Dialect,
) -> Result<Vec<Word>, ClientRefusal> {
    let text: &str = &statement.text;
    let mut words = Vec::new();
    let mut rest = text[from..].trim_start_matches(is_blank);
    while !rest.is_empty() && !rest.starts_with('#') {
        let start = text.len() - rest.len();
        let place = |part: Range<usize>| statement.span(start + part.start..start + part.end);
        let (word, length) = next_word(rest, dialect)
            .map_err(|(part, fault)| ClientRefusal::new(place(part), fault))?;
        words.push(Word {
            text: word,
            span: place(0..length),
        });
        rest = rest[length..].trim_start_matches(is_blank);
    }
    Ok(words)
}

/// The word that begins `text`, and how many bytes of it that takes.
fn next_word(text: &str, dialect: Dialect) -> Result<(String, usize), (Range<usize>, String)> {
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !b"\"'\\#".contains(byte);
    let plain = text.bytes().take_while(is_plain).count();
    let (mut word, mut quote) = (String::from(&text[..plain]), None::<(usize, char)>);
    let rest = text[plain..].char_indices();
    let mut chars = rest.map(|(at, c)| (plain + at, c)).peekable();
    while let Some((at, c)) = chars.next() {
        match (quote.map(|(_, mark)| mark), c) {
            (Some(mark), _) if c == mark => quote = None,
            (None, '"' | '\'') => quote = Some((at, c)),
            (None, '\\') => word.extend(chars.next().map(|(_, next)| next)),
            (Some('"'), '\\') => word.push(
                chars
                    .next_if(|(_, next)| "\"\\$`".contains(*next))
                    .map_or(c, |next| next.1),
            ),
            (None, _) if is_blank(c) || (c == '#' && dialect == Dialect::Directive) => {
                return Ok((word, at));
            }
            _ => word.push(c),
        }
    }
    let Some((at, mark)) = quote else {
        return Ok((word, text.len()));
    };
    let curly = typographic_fault(&text[at..]);
    Err((
        at..text.len(),
        curly.unwrap_or_else(|| format!("This `{mark}` is never closed.")),
    ))
}

/// `text` as one word of a command line.
pub fn quote(text: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-+=:,./%@[]".contains(c);
    if text.chars().all(plain) {
        return text.into();
    }
    let one_line = text.replace(|c: char| c.is_control(), " ");
    format!("'{}'", one_line.replace('\'', r"'\''"))
}
