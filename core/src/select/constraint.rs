//! Reads `--constraint`, `--prefer` and a reservation's `Features`: "How a constraint is written"
//! in `docs/rules/tested-nodes.md`.

use alloc::string::String;

use crate::model::config::Config;
use crate::model::constraint::{Constraint, Operand, Operator, Row, Term};
use crate::model::obstacle::placement::{ConstraintFlaw, PlacementObstacle};

type Read<T> = Result<T, ConstraintFlaw>;

pub fn read_constraint(
    text: &str,
    config: &Config,
    names_must_exist: bool,
) -> Result<Constraint, PlacementObstacle> {
    let text = text.replace(',', "&");
    let refusal = |flaw| PlacementObstacle::BadConstraint {
        text: text.clone(),
        flaw,
    };
    let constraint = Constraint {
        terms: Reader::whole(&text).map_err(refusal)?,
        text: text.clone(),
    };
    check_plain_counts(&constraint).map_err(refusal)?;
    if names_must_exist {
        check_names(&constraint, config).map_err(refusal)?;
    }
    check_bracket_counts(&constraint).map_err(refusal)?;
    Ok(constraint)
}

fn check_plain_counts(constraint: &Constraint) -> Read<()> {
    let has_count = |term: &Term| matches!(term, Term::Plain(operand) if operand.count.is_some());
    let is_one_feature = constraint.features().count() == 1;
    let are_in_place = is_one_feature || !constraint.terms.items().any(has_count);
    require(are_in_place, ConstraintFlaw::MisplacedCount)
}

fn check_names(constraint: &Constraint, config: &Config) -> Read<()> {
    match (constraint.features()).find(|name| !config.features.contains_key(*name)) {
        Some(name) => Err(ConstraintFlaw::UnknownFeature(name.clone())),
        None => Ok(()),
    }
}

fn check_bracket_counts(constraint: &Constraint) -> Read<()> {
    let suits = |operand: &Operand| match operand.count {
        Some(_) => !constraint.has_in_brackets(Operator::Or),
        None => !constraint.has_in_brackets(Operator::And),
    };
    let all_suit = constraint.alternatives().all(suits);
    require(all_suit, ConstraintFlaw::BracketCounts)
}

fn require(holds: bool, flaw: ConstraintFlaw) -> Read<()> {
    holds.then_some(()).ok_or(flaw)
}

/// Descends through the grammar, with one method for each of its levels.
struct Reader<'a> {
    rest: &'a str,
    has_met_brackets: bool,
}

impl<'a> Reader<'a> {
    fn whole(text: &'a str) -> Read<Row<Term>> {
        let mut reader = Self {
            // An operator at the very end is ignored.
            rest: text.strip_suffix(['&', '|']).unwrap_or(text),
            has_met_brackets: false,
        };
        let terms = reader.row(Self::term)?;
        require(reader.rest.is_empty(), ConstraintFlaw::Syntax)?;
        Ok(terms)
    }

    fn row<T>(&mut self, item: fn(&mut Self) -> Read<T>) -> Read<Row<T>> {
        let mut row = Row::of(item(self)?);
        while let Some(operator) = self.operator() {
            row.rest.push((operator, item(self)?));
        }
        Ok(row)
    }

    fn term(&mut self) -> Read<Term> {
        if !self.skip('[') {
            return self.operand().map(Term::Plain);
        }
        require(!self.has_met_brackets, ConstraintFlaw::Syntax)?;
        self.has_met_brackets = true;
        let row = self.row(Self::operand)?;
        require(self.skip(']'), ConstraintFlaw::Syntax)?;
        let Some(count) = self.count()? else {
            return Ok(Term::Brackets(row));
        };
        // A count after the brackets stands outside them, and so suits only a lone feature.
        require(row.is_lone(), ConstraintFlaw::MisplacedCount)?;
        Ok(Term::Plain(Operand {
            count: Some(count),
            ..row.first
        }))
    }

    fn operand(&mut self) -> Read<Operand> {
        let features = match self.skip('(') {
            true => self.group()?,
            false => Row::of(self.feature()?),
        };
        let count = self.count()?;
        Ok(Operand { features, count })
    }

    /// What follows an opening parenthesis.
    fn group(&mut self) -> Read<Row<String>> {
        let features = self.row(Self::feature)?;
        match self.skip(')') {
            true => Ok(features),
            false => Err(self.unexpected()),
        }
    }

    fn feature(&mut self) -> Read<String> {
        let name = self.take_while(|c| !"&|*()[]".contains(c));
        match name.is_empty() {
            true => Err(self.unexpected()),
            false => Ok(name.into()),
        }
    }

    /// Of several in a row, the last.
    fn count(&mut self) -> Read<Option<u32>> {
        let mut last = None;
        while self.skip('*') {
            let number = self.take_while(|c| c.is_ascii_digit()).parse().ok();
            let positive = number.filter(|number| *number > 0);
            last = Some(positive.ok_or(ConstraintFlaw::MisplacedCount)?);
        }
        Ok(last)
    }

    fn operator(&mut self) -> Option<Operator> {
        let mut signs = [('&', Operator::And), ('|', Operator::Or)].into_iter();
        signs.find_map(|(sign, operator)| self.skip(sign).then_some(operator))
    }

    /// The flaw in what comes next, where something else should.
    fn unexpected(&self) -> ConstraintFlaw {
        match self.rest.starts_with('*') {
            true => ConstraintFlaw::MisplacedCount,
            false => ConstraintFlaw::Syntax,
        }
    }

    fn skip(&mut self, sign: char) -> bool {
        let rest = self.rest.strip_prefix(sign);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn take_while(&mut self, belongs: fn(char) -> bool) -> &'a str {
        let length = self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;
    use alloc::vec::Vec;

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
            "a&",
            "a*1*2",
            "a&(b|c)",
            "[a|b]&c",
            "[a*1&b*2]",
            "[(a|b)*2&c*1]",
        ] {
            assert_eq!(flaw(text), None, "{text}");
        }
    }

    #[test]
    fn alternatives_are_the_operands_in_brackets() {
        let alternatives = |text| {
            let constraint = read_constraint(text, &Config::default(), false).unwrap();
            let operands = constraint.alternatives();
            operands
                .map(|operand| operand.features.to_string())
                .collect::<Vec<_>>()
        };
        assert_eq!(alternatives("a,[(b,c)|d]&"), ["b&c", "d"]);
        assert_eq!(alternatives("[(a|b)]"), ["a|b"]);
        assert!(alternatives("a|[b]").is_empty());
    }

    #[test]
    fn an_unknown_feature_comes_between_the_other_mistakes() {
        let flaw = |text| match read_constraint(text, &Config::default(), true) {
            Err(PlacementObstacle::BadConstraint { flaw, .. }) => Some(flaw),
            _ => None,
        };
        assert_eq!(flaw("a&b*1"), Some(ConstraintFlaw::MisplacedCount));
        assert_eq!(
            flaw("[a&b]"),
            Some(ConstraintFlaw::UnknownFeature("a".into()))
        );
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
