//! A scenario's changes, for undo and redo. Each is kept as a difference, as the text may be long.

use serde::{Deserialize, Serialize};
use slurmscope::app::TEXT_BYTES;

use super::shelf::Spot;

const MOST_CHANGES: usize = 1000;
const MOST_BYTES: usize = 128 << 20;
/// Of each direction, so many changes and bytes are stored. Any one change fits.
const STORED_CHANGES: usize = 100;
const STORED_BYTES: usize = TEXT_BYTES;

/// A longer difference is searched for a stretch of [`ANCHOR_BYTES`] that has not changed.
const SHORT_BYTES: usize = 2048;
const ANCHOR_BYTES: usize = 256;
const MOST_SPLITS: u32 = 6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// In both, the last is the nearest.
    undo: Vec<Change>,
    redo: Vec<Change>,
    /// What made the last change, while more of the kind may join it.
    #[serde(skip)]
    open: Option<Author>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Keyboard,
    Clock,
    Tool,
}

/// Leads from the text at hand to a neighbouring one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Change {
    /// From first to last in the text.
    splices: Vec<Splice>,
    mark: Mark,
}

/// What goes with a text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub spot: Spot,
    /// How many imports it holds.
    pub imports: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Splice {
    from: usize,
    to: usize,
    text: String,
}

impl History {
    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    /// `mark` goes with the `old` text.
    pub fn record(&mut self, old: &str, new: &str, mark: Mark, author: Author) {
        let mut change = Change::between(new, old, mark);
        self.redo.clear();
        let goes_on = self.open.replace(author) == Some(author);
        if let Some(last) = self.undo.last_mut().filter(|_| goes_on) {
            if author == Author::Keyboard && last.take_key(&mut change, new) {
                return;
            }
            if let Some((first, _)) = last.apply(old).filter(|_| author == Author::Clock) {
                *last = Change::between(new, &first, last.mark.clone());
                return;
            }
        }
        self.undo.push(change);
        let kept = nearest(&self.undo, MOST_CHANGES, MOST_BYTES).len();
        self.undo.drain(..self.undo.len() - kept.max(1));
    }

    /// Gives the text before or after `text`, its mark, and the byte at which the two part.
    pub fn travel(&mut self, back: bool, text: &str, mark: Mark) -> Option<(String, Mark, usize)> {
        let (from, to) = match back {
            true => (&mut self.undo, &mut self.redo),
            false => (&mut self.redo, &mut self.undo),
        };
        let change = from.pop()?;
        let (text, splices) = change.apply(text)?;
        let place = splices.first().map_or(0, |splice| splice.from);
        to.push(Change { splices, mark });
        self.open = None;
        Some((text, change.mark, place))
    }

    /// The part that is worth storing.
    pub fn recent(&self) -> Self {
        let recent = |changes| nearest(changes, STORED_CHANGES, STORED_BYTES).to_vec();
        Self {
            undo: recent(&self.undo),
            redo: recent(&self.redo),
            open: None,
        }
    }
}

fn nearest(changes: &[Change], most: usize, most_bytes: usize) -> &[Change] {
    let mut bytes = 0;
    let fits = |change: &&Change| {
        let splices = change.splices.iter();
        bytes += splices.map(|splice| splice.text.len()).sum::<usize>();
        bytes <= most_bytes
    };
    &changes[changes.len() - changes.iter().rev().take(most).take_while(fits).count()..]
}

impl Change {
    fn between(text: &str, other: &str, mark: Mark) -> Self {
        let mut splices = Vec::new();
        differ(text, other, 0, MOST_SPLITS, &mut splices);
        Self { splices, mark }
    }

    /// Gives the other text, and the splices that lead back.
    fn apply(&self, text: &str) -> Option<(String, Vec<Splice>)> {
        let (mut other, mut back, mut done) = (String::new(), Vec::new(), 0);
        for splice in &self.splices {
            other += text.get(done..splice.from)?;
            back.push(Splice {
                from: other.len(),
                to: other.len() + splice.text.len(),
                text: text.get(splice.from..splice.to)?.to_owned(),
            });
            other += &splice.text;
            done = splice.to;
        }
        other += text.get(done..)?;
        Some((other, back))
    }

    /// Letters that are typed in a row on one line are one change, as are those deleted in a row.
    fn take_key(&mut self, next: &mut Self, text: &str) -> bool {
        let ([last], [next]) = (&mut self.splices[..], &mut next.splices[..]) else {
            return false;
        };
        let typed = &text[next.from..next.to];
        let is_key = |text: &str| text.chars().count() == 1 && text != "\n";
        let only_deletes = last.from == last.to && typed.is_empty() && is_key(&next.text);
        if next.text.is_empty() && is_key(typed) && last.from < last.to {
            let adjoins = (last.from..=last.to).contains(&next.from);
            last.to += if adjoins { typed.len() } else { 0 };
            adjoins
        } else if only_deletes && next.from == last.from {
            last.text += &next.text;
            true
        } else if only_deletes && next.from + next.text.len() == last.from {
            next.text += &last.text;
            std::mem::swap(last, next);
            true
        } else {
            false
        }
    }
}

/// Adds the splices that turn `text`, which begins at byte `start` of a longer one, into `other`.
fn differ(text: &str, other: &str, start: usize, splits: u32, splices: &mut Vec<Splice>) {
    let same = |(one, other): &(u8, u8)| one == other;
    let head = text.bytes().zip(other.bytes()).take_while(same).count();
    let head = text.floor_char_boundary(head);
    let (text, other, start) = (&text[head..], &other[head..], start + head);
    let ends = text.bytes().rev().zip(other.bytes().rev());
    let tail = text.len() - text.ceil_char_boundary(text.len() - ends.take_while(same).count());
    let (text, other) = (&text[..text.len() - tail], &other[..other.len() - tail]);

    if splits > 0 && text.len().min(other.len()) > SHORT_BYTES {
        let middle = text.floor_char_boundary(text.len() / 2);
        let anchor = &text[middle..text.floor_char_boundary(middle + ANCHOR_BYTES)];
        if let Some(found) = other.find(anchor) {
            differ(&text[..middle], &other[..found], start, splits - 1, splices);
            let (text, other) = (&text[middle..], &other[found..]);
            return differ(text, other, start + middle, splits - 1, splices);
        }
    }
    if text != other {
        splices.push(Splice {
            from: start,
            to: start + text.len(),
            text: other.to_owned(),
        });
    }
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    /// The texts that undoing gives, after which redoing must give the last again.
    fn undone(texts: &[&str], author: Author) -> Vec<String> {
        let mut history = History::default();
        for pair in texts.windows(2) {
            history.record(pair[0], pair[1], Mark::default(), author);
        }
        let (mut history, mut text) = (history.recent(), texts[texts.len() - 1].to_owned());
        let mut earlier = Vec::new();
        for back in [true, false] {
            while let Some((other, ..)) = history.travel(back, &text, Mark::default()) {
                earlier.extend(back.then(|| other.clone()));
                text = other;
            }
        }
        assert_eq!(text, texts[texts.len() - 1]);
        earlier
    }

    #[wasm_bindgen_test]
    fn a_line_that_is_typed_is_one_change_and_deleting_it_another() {
        let texts = ["", "é", "éa", "éa\n", "éa\nè", "éa\nèb", "éa\nè", "éa\n"];
        assert_eq!(undone(&texts, Author::Keyboard), ["éa\nèb", "éa", ""]);
    }

    #[wasm_bindgen_test]
    fn minutes_that_run_by_themselves_are_one_change() {
        assert_eq!(undone(&["a", "a 9", "a 10"], Author::Clock), ["a"]);
        assert_eq!(undone(&["é", "è", "ѐ"], Author::Tool), ["è", "é"]);
    }

    #[wasm_bindgen_test]
    fn changes_at_both_ends_of_a_long_text_leave_the_middle_out() {
        let long: String = (0..50_000).map(|id| format!("JobId={id}\n")).collect();
        let (old, new) = (format!("a\n{long}b\n"), format!("c\n{long}d\n"));
        let splices = Change::between(&new, &old, Mark::default()).splices;
        let texts = Vec::from_iter(splices.iter().map(|splice| &splice.text));
        assert_eq!(texts, ["a", "b"]);
        assert!(undone(&[&old, &new], Author::Tool) == [old]);
    }

    #[wasm_bindgen_test]
    fn the_deletion_of_megabytes_is_stored() {
        let long = "sbatch -n1\n".repeat(300_000);
        assert!(undone(&[&long, "", "sinfo"], Author::Tool) == ["", &long]);
    }
}
