//! What follows a `|`: the programs that sift a report's lines.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use regex_automata::nfa::thompson::{self, pikevm::PikeVM};
use regex_automata::util::syntax;

use super::words::{self, Dialect, Word};
use super::{ClientRefusal, CommandReader};
use crate::model::command::{Action, CommandOption, Filter, Grep, Lines, Sort, SortKey};
use crate::syntax::source::{Statement, is_blank};

pub const PROGRAMS: &str = "grep, head, tail, sort, uniq and wc";
/// In bytes, once compiled.
const LARGEST_PATTERN: usize = 1 << 16;

impl CommandReader<'_, '_> {
    /// Gives a report its filters. `words` are those before the first `|`.
    pub(super) fn pipe(
        &mut self,
        statement: &Statement,
        words: &[Word],
        mut action: Option<Action>,
    ) -> Result<Option<Action>, ClientRefusal> {
        if let Some(Action::Report(report)) = &mut action {
            let is_of_shell = |word: &&Word| {
                report.words.contains(&word.text) && word.text.starts_with(['>', '<', ';', '&'])
            };
            if let Some(word) = words.iter().find(is_of_shell) {
                let text = format!(
                    "`{}` needs a shell. Here only `|` can follow a command",
                    word.text
                );
                return Err(ClientRefusal::new(word.span, text));
            }
            Rc::make_mut(report).filters = filters(statement)?;
        } else if let Some(&bar) = bars(&statement.text).first() {
            let message = "This command prints no report, so the pipe is left out.";
            self.reader
                .error(statement.span(bar..statement.text.len()), message);
        }
        Ok(action)
    }
}

/// Where each `|` of a pipe stands. One inside a word of any command but a report is a letter, as
/// in `sbatch -C intel|amd`.
fn bars(text: &str) -> Vec<usize> {
    if !text.contains('|') {
        return Vec::new();
    }
    let mut names = text.split(|c| is_blank(c) || c == '|');
    let is_report = names.any(|name| {
        [
            "squeue",
            "sinfo",
            "sprio",
            "sshare",
            "sacct",
            "show",
            "list",
            "help",
            CommandOption::Help.name(),
        ]
        .contains(&name)
    });
    let (mut bars, mut quote, mut previous) = (Vec::new(), None, ' ');
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        let next = text[at + c.len_utf8()..].chars().next().unwrap_or(' ');
        match (quote, c) {
            (Some(mark), _) if c == mark => quote = None,
            (None | Some('"'), '\\') => drop(chars.next()),
            (None, '"' | '\'') => quote = Some(c),
            (None, '#') if is_blank(previous) => break,
            (None, '|') if is_blank(previous) || is_blank(next) => bars.push(at),
            (None, '|') if is_report && next.is_ascii_lowercase() => bars.push(at),
            _ => {}
        }
        previous = c;
    }
    bars
}

/// The command before the first `|`. `None` if there is no pipe.
pub fn source<'a>(statement: &Statement<'a>) -> Option<Statement<'a>> {
    Some(statement.until(*bars(&statement.text).first()?))
}

pub fn filters(statement: &Statement) -> Result<Vec<Filter>, ClientRefusal> {
    let bars = bars(&statement.text);
    let ends = bars.iter().copied().skip(1).chain([statement.text.len()]);
    let stage = |(&bar, end): (&usize, usize)| {
        let words = words::split(&statement.until(end), bar + 1, Dialect::Shell)?;
        let Some((program, arguments)) = words.split_first() else {
            let span = statement.span(bar..bar + 1);
            return Err(ClientRefusal::new(
                span,
                "syntax error: nothing follows this `|`",
            ));
        };
        filter(&program.text, arguments).map_err(|fault| {
            let span = words::through(program.span, words[words.len() - 1].span);
            ClientRefusal::new(span, format!("{}: {fault}", program.text))
        })
    };
    bars.iter().zip(ends).map(stage).collect()
}

fn filter(program: &str, words: &[Word]) -> Result<Filter, String> {
    let given = |flags, valued| Arguments::read(words, flags, valued)?.without_files();
    Ok(match program {
        "grep" | "egrep" | "fgrep" => {
            Filter::Grep(grep(program, Arguments::read(words, "EFciovwx", "ABCe")?)?.into())
        }
        "head" => Filter::Keep(match given("", "n")?.value('n').unwrap_or("10") {
            count if count.starts_with('-') => Lines::AllButLast(number(&count[1..])?),
            count => Lines::First(number(count)?),
        }),
        "tail" => Filter::Keep(match given("", "n")?.value('n').unwrap_or("10") {
            count if count.starts_with('+') => Lines::From(number(count)?),
            count => Lines::Last(number(count.trim_start_matches('-'))?),
        }),
        "sort" => Filter::Sort(sort(&given("bnru", "kt")?)?),
        "uniq" => Filter::Unique {
            counts: given("c", "")?.has('c'),
        },
        "wc" if given("l", "")?.has('l') => Filter::Count,
        "wc" => return Err("only `wc -l` is available here".into()),
        "cat" | "less" | "more" => given("S", "").map(|_| Filter::Keep(Lines::From(1)))?,
        _ => return Err(format!("not available here. A pipe takes {PROGRAMS}")),
    })
}

#[derive(Default)]
struct Arguments<'a> {
    options: Vec<(char, &'a str)>,
    others: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    /// `flags` and `valued` are the letters of the options without and with a value.
    fn read(words: &'a [Word], flags: &str, valued: &str) -> Result<Self, String> {
        let (mut read, mut words) = (Self::default(), words.iter().map(|word| &*word.text));
        while let Some(word) = words.next() {
            let letters = word.strip_prefix('-').unwrap_or_default();
            if word == "--" {
                read.others.extend(words.by_ref());
            } else if letters.is_empty() {
                read.others.push(word);
            } else if valued == "n" && letters.starts_with(|c: char| c.is_ascii_digit()) {
                read.options.push(('n', letters));
                continue;
            }
            for (at, letter) in letters.char_indices().filter(|_| word != "--") {
                if valued.contains(letter) {
                    let glued = Some(&letters[at + 1..]).filter(|rest| !rest.is_empty());
                    let value = glued.or_else(|| words.next());
                    let value = value.ok_or_else(|| format!("-{letter} needs a value"))?;
                    read.options.push((letter, value));
                    break;
                }
                if !flags.contains(letter) {
                    let all = flags.chars().chain(valued.chars());
                    let all: String = all.flat_map(|known| [' ', '-', known]).collect();
                    return Err(format!("{word} is not available here. It takes{all}"));
                }
                read.options.push((letter, ""));
            }
        }
        Ok(read)
    }

    fn without_files(self) -> Result<Self, String> {
        match self.others.first() {
            Some(file) => Err(format!("{file}: No such file or directory")),
            None => Ok(self),
        }
    }

    fn values(&self, letter: char) -> impl Iterator<Item = &'a str> {
        let given = self.options.iter().filter(move |(own, _)| *own == letter);
        given.map(|(_, value)| *value)
    }

    fn value(&self, letter: char) -> Option<&'a str> {
        self.values(letter).last()
    }

    fn has(&self, letter: char) -> bool {
        self.value(letter).is_some()
    }
}

fn number(text: &str) -> Result<usize, String> {
    text.parse().map_err(|_| format!("'{text}' is not a count"))
}

fn grep(program: &str, mut given: Arguments) -> Result<Grep, String> {
    if !given.has('e') {
        if given.others.is_empty() {
            return Err("needs a pattern".into());
        }
        given.options.push(('e', given.others.remove(0)));
    }
    let given = given.without_files()?;
    // The characters that are special only after a backslash, and those that never are.
    let (swapped, plain) = match program {
        _ if program == "fgrep" || given.has('F') => ("", r"\.+*?()|[]{}^$"),
        _ if program == "egrep" || given.has('E') => ("", ""),
        _ => ("+?(){}|", ""),
    };
    let (before, after) = match (given.has('x'), given.has('w')) {
        (true, _) => ("^", "$"),
        (_, true) => (r"\b{start-half}", r"\b{end-half}"),
        _ => ("", ""),
    };
    let patterns: Vec<String> = given
        .values('e')
        .map(|pattern| format!("{before}(?:{}){after}", extended(pattern, swapped, plain)))
        .collect();
    let dialect = syntax::Config::new().unicode(false).utf8(false);
    let size = thompson::Config::new().nfa_size_limit(Some(LARGEST_PATTERN));
    let pattern = PikeVM::builder()
        .syntax(dialect.case_insensitive(given.has('i')))
        .thompson(size.utf8(false))
        .build_many(&patterns)
        .map_err(
            |_| "the pattern is not a regular expression, or too large; -F takes it as text",
        )?;
    let context = |letter| {
        given
            .value(letter)
            .or(given.value('C'))
            .map_or(Ok(0), number)
    };
    Ok(Grep {
        pattern,
        inverts: given.has('v'),
        counts: given.has('c'),
        only_matches: given.has('o'),
        before: context('B')?,
        after: context('A')?,
    })
}

/// The pattern in the syntax of `grep -E`.
fn extended(pattern: &str, swapped: &str, plain: &str) -> String {
    let (mut text, mut chars) = (String::new(), pattern.chars().peekable());
    while let Some(c) = chars.next() {
        let is_leading_star = c == '*' && text.is_empty();
        if plain.contains(c) || swapped.contains(c) || is_leading_star {
            text.extend(['\\', c]);
        } else if c != '\\' {
            text.push(c);
        } else if let Some(special) = chars.next_if(|next| swapped.contains(*next)) {
            text.push(special);
        } else {
            text.extend([c].into_iter().chain(chars.next()));
        }
    }
    text
}

fn sort(given: &Arguments) -> Result<Sort, String> {
    let whole = SortKey {
        fields: 0..usize::MAX,
        numeric: given.has('n'),
        reversed: given.has('r'),
    };
    let key = |text: &str| {
        let letters = ['b', 'n', 'r'];
        let field = |part: &str| {
            let place = part.trim_end_matches(letters).parse::<usize>().ok();
            let place = place.filter(|place| *place > 0);
            place.ok_or_else(|| format!("'{text}' is not a key such as 3, 3,3 or 3nr"))
        };
        let (first, last) = text.split_once(',').unzip();
        let fields = field(first.unwrap_or(text))? - 1..last.map_or(Ok(usize::MAX), field)?;
        Ok(match text.contains(letters) {
            true => SortKey {
                fields,
                numeric: text.contains('n'),
                reversed: text.contains('r'),
            },
            false => SortKey { fields, ..whole },
        })
    };
    let mut keys: Vec<SortKey> = given.values('k').map(key).collect::<Result<_, String>>()?;
    if keys.is_empty() {
        keys.push(whole);
    }
    Ok(Sort {
        keys,
        separator: given.value('t').and_then(|text| text.chars().next()),
        reversed: given.has('r'),
        unique: given.has('u'),
    })
}
