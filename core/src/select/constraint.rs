//! Reads `--constraint` and `--prefer`, refusing what the controller refuses.

use alloc::string::String;
use alloc::vec::Vec;

use crate::model::config::Config;
use crate::model::obstacle::placement::{ConstraintFlaw, PlacementObstacle};
use crate::model::request::{Constraint, FeatureTerm, Joiner};

/// With `names_must_exist`, every feature must be on some node.
pub fn read_constraint(
    text: &str,
    config: &Config,
    names_must_exist: bool,
) -> Result<Constraint, PlacementObstacle> {
    let unknown =
        |term: &&FeatureTerm| names_must_exist && !config.features.contains_key(&term.name);
    let checked = Reader::default()
        .read(text)
        .and_then(|terms| match terms.iter().find(unknown) {
            Some(term) => Err(ConstraintFlaw::UnknownFeature(term.name.clone())),
            None if has_right_counts(&terms) => Ok(terms),
            None => Err(ConstraintFlaw::BracketCounts),
        });
    let text = text.replace(',', "&");
    match checked {
        Ok(terms) => Ok(Constraint { text, terms }),
        Err(flaw) => Err(PlacementObstacle::BadConstraint { text, flaw }),
    }
}

/// In brackets, both operands of an `&` need a count, and neither of an `|` may have one.
fn has_right_counts(terms: &[FeatureTerm]) -> bool {
    let operands = terms.iter().filter(|term| !term.in_parentheses);
    let mut neighbours = operands.clone().zip(operands.skip(1));
    neighbours.all(|(left, right)| match left.joiner {
        Some(Joiner::CountedAnd) => left.count.is_some() && right.count.is_some(),
        Some(Joiner::MatchingOr) => left.count.is_none() && right.count.is_none(),
        _ => true,
    })
}

#[derive(Default)]
struct Reader {
    terms: Vec<FeatureTerm>,
    name: String,
    /// A bracket or a count has followed the name, so no more letters may.
    name_ended: bool,
    count: Option<u32>,
    in_parentheses: bool,
    in_brackets: bool,
    had_brackets: bool,
    had_bare_count: bool,
}

impl Reader {
    fn read(mut self, text: &str) -> Result<Vec<FeatureTerm>, ConstraintFlaw> {
        let mut rest = text;
        while let Some(symbol) = rest.chars().next() {
            rest = &rest[symbol.len_utf8()..];
            if symbol == '*' {
                let digits;
                (digits, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
                self.read_count(digits)?;
            } else {
                self.read_symbol(symbol)?;
            }
        }
        if self.in_parentheses || self.in_brackets {
            return Err(ConstraintFlaw::Syntax);
        }
        if !self.name.is_empty() {
            self.end_term(None);
        }
        if self.had_bare_count && self.terms.len() > 1 {
            return Err(ConstraintFlaw::MisplacedCount);
        }
        Ok(self.terms)
    }

    fn read_count(&mut self, digits: &str) -> Result<(), ConstraintFlaw> {
        self.count = digits.parse().ok().filter(|count| *count > 0);
        self.had_bare_count |= !self.in_brackets;
        self.name_ended = true;
        if self.count.is_none() || self.name.is_empty() || self.in_parentheses {
            return Err(ConstraintFlaw::MisplacedCount);
        }
        Ok(())
    }

    fn read_symbol(&mut self, symbol: char) -> Result<(), ConstraintFlaw> {
        let (named, nested) = (!self.name.is_empty(), self.in_parentheses);
        let joins_sets = self.in_brackets && !nested;
        match symbol {
            '&' | ',' if named && joins_sets => self.end_term(Some(Joiner::CountedAnd)),
            '&' | ',' if named => self.end_term(Some(Joiner::And)),
            '|' if named && joins_sets => self.end_term(Some(Joiner::MatchingOr)),
            '|' if named => self.end_term(Some(Joiner::Or)),
            '[' if !named && !nested && !self.had_brackets => {
                (self.in_brackets, self.had_brackets) = (true, true)
            }
            ']' if named && joins_sets => (self.in_brackets, self.name_ended) = (false, true),
            '(' if !named && !nested => self.in_parentheses = true,
            ')' if named && nested => (self.in_parentheses, self.name_ended) = (false, true),
            _ if self.name_ended || "&,|[]()".contains(symbol) => {
                return Err(ConstraintFlaw::Syntax);
            }
            letter => self.name.push(letter),
        }
        Ok(())
    }

    fn end_term(&mut self, joiner: Option<Joiner>) {
        self.name_ended = false;
        self.terms.push(FeatureTerm {
            name: core::mem::take(&mut self.name),
            count: self.count.take(),
            joiner,
            in_parentheses: self.in_parentheses,
            in_brackets: self.in_brackets,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flaw(text: &str) -> Option<ConstraintFlaw> {
        match read_constraint(text, &Config::default(), false) {
            Err(PlacementObstacle::BadConstraint { flaw, .. }) => Some(flaw),
            _ => None,
        }
    }

    #[test]
    fn every_form_in_the_manual_is_read() {
        for text in [
            "a",
            "a*2",
            "a,b",
            "a&(b|c)",
            "[a|b]&c",
            "[a*1&b*2]",
            "[(a|b)*2&c*1]",
        ] {
            assert_eq!(flaw(text), None, "{text}");
        }
    }

    #[test]
    fn each_mistake_is_named() {
        for text in ["&a", "(a", "((a))", "[a]b", "[a|b]&[c|d]", "a)"] {
            assert_eq!(flaw(text), Some(ConstraintFlaw::Syntax), "{text}");
        }
        for text in ["a*0", "*2", "(a*2|b)", "a*1&b*1", "a*99999999999"] {
            assert_eq!(flaw(text), Some(ConstraintFlaw::MisplacedCount), "{text}");
        }
        for text in ["[a&b]", "[a*1&b]", "[a*1|b]", "[a|b*1]"] {
            assert_eq!(flaw(text), Some(ConstraintFlaw::BracketCounts), "{text}");
        }
    }
}
