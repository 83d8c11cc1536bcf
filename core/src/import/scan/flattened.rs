//! Puts back the line breaks that a web form or a chat has turned into spaces.

use alloc::vec::Vec;

use serde::de::IgnoredAny;
use serde_json::Deserializer;

use super::records::{self, pair};
use super::{messages, prompts, tables};
use crate::syntax::catalog::{Argument, Catalog};
use crate::syntax::commands::script;
use crate::syntax::values::is_any;

/// No table has more columns, and no cell more words.
const WIDEST: usize = 60;

/// What the words since the last break are.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Prose,
    Command,
    Fields,
    Settings,
    Directive,
}

struct Words<'a> {
    text: &'a str,
    words: Vec<&'a str>,
    /// The words before which a line ends.
    breaks: Vec<usize>,
}

/// The lines that `text` was made of. Most are just one.
pub fn lines<'a>(catalog: &Catalog, text: &'a str) -> Vec<&'a str> {
    let start = text.trim_start();
    let is_script = start.starts_with("#!") || script::directive(start).is_some();
    let is_comment = start.starts_with(['#', ';']) && prompts::typed(start).is_none();
    // The later columns of a header may look like the header of another table.
    let is_header = !start.contains(|c: char| c.is_numeric() || c == '|')
        && !start.contains("--")
        && tables::is_header(start.trim_end());
    let is_parsable_row = start
        .split(' ')
        .next()
        .is_some_and(|first| first.contains('|'))
        && start.contains("|sbatch ");
    let is_whole = is_header
        || start.starts_with(['{', '"'])
        || (start.starts_with(char::is_numeric) && (text.len() < 120 || is_parsable_row))
        || (is_comment && !(is_script && start[1..].contains(" #SBATCH")));
    if is_whole {
        return [text].into();
    }
    let words = text.split(' ').filter(|word| !word.is_empty()).collect();
    let mut words = Words {
        text,
        words,
        breaks: Vec::new(),
    };
    words.find_breaks(catalog);
    let mut starts: Vec<usize> = [0].into();
    starts.extend(words.breaks.iter().map(|at| words.offset(*at)));
    starts.push(text.len());
    starts.windows(2).map(|two| &text[two[0]..two[1]]).collect()
}

impl<'a> Words<'a> {
    fn word(&self, at: usize) -> &'a str {
        self.words.get(at).copied().unwrap_or_default()
    }

    fn offset(&self, at: usize) -> usize {
        let start = |word: &&str| word.as_ptr().addr() - self.text.as_ptr().addr();
        self.words.get(at).map_or(self.text.len(), start)
    }

    fn between(&self, first: usize, end: usize) -> &'a str {
        self.text[self.offset(first)..self.offset(end)].trim_end()
    }

    fn key(&self, at: usize) -> &'a str {
        pair(self.word(at)).map_or("", |(key, _)| key)
    }

    fn break_at(&mut self, at: usize) {
        if at > self.breaks.last().copied().unwrap_or(0) && at < self.words.len() {
            self.breaks.push(at);
        }
    }

    fn find_breaks(&mut self, catalog: &Catalog) {
        let (mut at, mut start, mut part) = (0, 0, Part::Prose);
        while at < self.words.len() {
            if part == Part::Fields && self.is_plain_field(at) {
                at += 1;
                continue;
            }
            if part == Part::Fields && self.word(at) == "#" && self.prompt(at).is_none() {
                return;
            }
            if let Some(end) = self.whole_line(at) {
                self.end(part, start, at);
                self.break_at(at);
                self.break_at(end);
                (at, start, part) = (end, end, Part::Prose);
                continue;
            }
            let table = (part != Part::Fields || self.key(at).is_empty()).then(|| self.table(at));
            if let Some(rows) = table.flatten() {
                self.end(part, start, at);
                [at].iter().chain(&rows).for_each(|row| self.break_at(*row));
                at = rows.last().copied().unwrap_or(at + 1);
                (start, part) = (at, Part::Prose);
            } else if let Some((next, length)) = self.beginning(catalog, at, start, part) {
                self.end(part, start, at);
                self.break_at(at);
                (start, part, at) = (at, next, at + length);
            } else {
                at += 1;
            }
        }
        if !self.breaks.is_empty() {
            self.end(part, start, at);
        }
    }

    /// Within a record, such a word begins nothing.
    fn is_plain_field(&self, at: usize) -> bool {
        let word = self.word(at);
        pair(word).is_some_and(|(key, value)| {
            !records::may_begin(key) && value.bytes().all(|byte| !b"@$".contains(&byte))
        }) && !word.ends_with(':')
            && self.word(at - 1) != "```"
    }

    /// The end of the JSON, the row of `squeue` or the fixed sentence that begins at this word.
    fn whole_line(&self, at: usize) -> Option<usize> {
        let (word, rest) = (self.word(at), &self.text[self.offset(at)..]);
        if word.starts_with('{') && rest[1..].trim_start().starts_with('"') {
            let mut values = Deserializer::from_str(rest).into_iter::<IgnoredAny>();
            let length = values
                .next()
                .and_then(Result::ok)
                .map_or(rest.len(), |_| values.byte_offset());
            (at + 1..=self.words.len()).find(|end| self.offset(*end) >= self.offset(at) + length)
        } else if word.starts_with(char::is_numeric) && self.word(at + 5).contains(':') && at > 0 {
            let cells = &self.words[at..self.words.len().min(at + WIDEST)];
            let length = tables::row_length(tables::USUAL_HEADERS[0], cells)?;
            tables::begins(self.between(at, at + length)).then_some(at + length)
        } else {
            let sentence = super::NOTHING_TO_SHOW
                .iter()
                .find(|sentence| rest.starts_with(*sentence))?;
            Some(at + sentence.split(' ').count())
        }
    }

    /// Parts the prose from the end of a record.
    fn end(&mut self, part: Part, start: usize, end: usize) {
        let last = (start..end).rfind(|at| !self.key(*at).is_empty());
        if let Some(last) = last.filter(|_| part == Part::Fields) {
            let stamp = (last..end).find(|at| self.word(*at).ends_with(']'));
            let is_job = is_any(self.key(start), &["JobId"]);
            match is_any(self.key(last), &["Reason"]) && !is_job {
                true => self.break_at(stamp.map_or(end, |stamp| stamp + 1)),
                false => self.break_at(last + 1),
            }
        }
    }

    /// How many words the prompt and the program take.
    fn prompt(&self, at: usize) -> Option<usize> {
        let word = self.word(at);
        let length = if word.starts_with('[') && word.contains('@') && !word.contains(']') {
            2
        } else {
            1
        };
        let is_prompt = word.contains('@') || word.ends_with('$') || at == 0;
        let typed = is_prompt.then(|| prompts::typed(self.between(at, at + length + 2)));
        let command = typed.flatten()?;
        (command.starts_with(self.word(at + length)) || self.word(at + length) == "sudo")
            .then_some(length + 1)
    }

    /// What begins at this word, and how many words are surely its own.
    fn beginning(
        &self,
        catalog: &Catalog,
        at: usize,
        start: usize,
        part: Part,
    ) -> Option<(Part, usize)> {
        let word = self.word(at);
        let before = self.word(at.wrapping_sub(1));
        let is_program = word.ends_with(':') || word == "Submitted" || word.starts_with("[2");
        let in_log = messages::is_output(self.word(start)) && at == start + 1;
        if let Some(length) = self.prompt(at) {
            Some((Part::Command, length))
        } else if at == 0 && super::PROGRAMS.contains(&word) {
            Some((Part::Command, 1))
        } else if word == "#SBATCH" && self.word(at + 1).starts_with('-') {
            Some((Part::Directive, 2))
        } else if word.starts_with("#!/")
            || word == "```"
            || (word == "Configuration" && self.word(at + 1) == "data")
            || before == "```"
            || (is_program && !in_log && messages::is_spoken(self.between(at, at + 4)))
        {
            Some((Part::Prose, 1))
        } else if self.word(at + 1) == "=" && (at == 0 || part != Part::Fields) {
            let is_known = catalog.scope("slurm.conf").named(word).is_some();
            (is_known || part == Part::Settings).then_some((Part::Settings, 2))
        } else if self.begins_record(at, start, part) {
            Some((Part::Fields, 1))
        } else if part != Part::Directive {
            None
        } else {
            let option = catalog.scope("sbatch").named(before);
            let is_value = option.is_some_and(|entry| entry.argument == Argument::Required);
            let is_quoted = self
                .between(start.max(at.saturating_sub(WIDEST)), at)
                .matches(['"', '\''])
                .count()
                % 2
                == 1;
            (!word.starts_with('-') && !is_value && !is_quoted).then_some((Part::Prose, 1))
        }
    }

    fn begins_record(&self, at: usize, start: usize, part: Part) -> bool {
        let (key, next) = (self.key(at), self.key(at + 1));
        if key.is_empty() || next.is_empty() {
            return at == 0 && !key.is_empty();
        }
        let shows = || (start..at.min(start + 8)).any(|at| self.word(at) == "show");
        match (part, records::begins(self.between(at, at + 2))) {
            _ if at == 0 => true,
            (Part::Command, _) => {
                shows()
                    && key.starts_with(char::is_uppercase)
                    && self.word(at - 1) != "where"
                    && !self.between(start, start + 3).contains("sacctmgr")
            }
            (_, Some("JobId")) => is_any(next, &["JobName", "Name", "ArrayJobId", "HetJobId"]),
            (_, Some("PartitionName")) => {
                // A reservation names its partition, on its first line or its second.
                let in_reservation = is_any(self.key(start), &["ReservationName", "Nodes"])
                    && is_any(self.key(at - 1), &["Features", "CoreCnt"]);
                !in_reservation && !is_any(next, &["Flags"])
            }
            (_, Some("NodeName")) => {
                !is_any(next, &["CoreIDs"])
                    && !(at.saturating_sub(2)..at).any(|at| self.word(at) == "update")
            }
            (_, kind) => {
                kind.is_some() && !is_any(self.key(start), &["NodeName"])
                    || is_any(key, &["ReservationName"]) && is_any(next, &["StartTime"])
            }
        }
    }

    /// Where each row begins of the table whose header begins here, and where the last ends.
    fn table(&self, at: usize) -> Option<Vec<usize>> {
        let first = self.word(at);
        let is_name = |word: &str| word.starts_with(char::is_uppercase) && !word.contains('=');
        if !is_name(first) || !tables::may_head(first.split('|').next()?) {
            return None;
        } else if first.contains('|') {
            return self.barred(at);
        }
        let is_capitals = !first.contains(char::is_lowercase);
        let fits =
            |word: &&&str| is_name(word) && (!is_capitals || !word.contains(char::is_lowercase));
        let count = self.words[at..]
            .iter()
            .take(WIDEST)
            .take_while(fits)
            .count();
        let header = self.between(at, at + count);
        let dashes = self.words[at + count..]
            .iter()
            .take(count)
            .take_while(|word| word.starts_with("--"))
            .count();
        if count < 2 || !tables::is_header(header) || (!is_capitals && dashes == 0) {
            return None;
        }
        let mut rows: Vec<usize> = [at + count].into();
        let mut next = at + count + dashes;
        rows.push(next);
        let row = |next: usize| {
            let spare = (next..self.words.len().min(next + WIDEST))
                .take_while(|at| self.prompt(*at).is_none());
            tables::row_length(header, &self.words[next..next + spare.count()])
        };
        while let Some(length) = row(next) {
            next += length;
            rows.push(next);
        }
        // A header alone on its line is left as it is, with its spaces.
        (rows.len() > 2 || (at > 0 && is_capitals && count > 3)).then_some(rows)
    }

    fn barred(&self, at: usize) -> Option<Vec<usize>> {
        let bars = |at: usize| self.word(at).matches('|').count();
        let more = (at + 1..self.words.len()).take_while(|at| {
            let mut names = self.word(*at).split('|');
            bars(*at) > 0
                && names.all(|name| name.is_empty() || name.starts_with(char::is_uppercase))
        });
        let mut next = at + 1 + more.count();
        tables::is_header(self.between(at, next)).then_some(())?;
        let (wanted, mut rows, mut found) = ((at..next).map(bars).sum(), Vec::from([next]), 0);
        while next < self.words.len() && (found > 0 || bars(next) > 0) {
            if found == 0
                && self.word(next).starts_with(char::is_uppercase)
                && tables::is_header(self.word(next))
            {
                break;
            }
            found += bars(next);
            next += 1;
            if found >= wanted {
                rows.push(next);
                found = 0;
            }
        }
        (rows.len() > 1 || (at > 0 && bars(at) > 1)).then_some(rows)
    }
}
