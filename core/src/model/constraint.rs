//! `--constraint` and `--prefer` as a syntax tree: "How a constraint is written" in
//! `docs/rules/tested-nodes.md`.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::iter::once;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    /// With `&` for each `,`.
    pub text: String,
    pub terms: Row<Term>,
}

/// Items with operators between them, which apply from left to right with no precedence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row<T> {
    pub first: T,
    pub rest: Vec<(Operator, T)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    And,
    Or,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    Plain(Operand),
    Brackets(Row<Operand>),
}

/// A feature, or a group of them in parentheses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand {
    pub features: Row<String>,
    /// How many of the job's nodes must satisfy it.
    pub count: Option<u32>,
}

impl Constraint {
    /// From left to right, within brackets or not.
    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.terms.items().flat_map(Term::operands)
    }

    pub fn features(&self) -> impl Iterator<Item = &String> {
        self.operands().flat_map(|operand| operand.features.items())
    }

    /// The operands that have a count, each with it.
    pub fn counts(&self) -> impl Iterator<Item = (&Operand, u32)> {
        (self.operands()).filter_map(|operand| Some((operand, operand.count?)))
    }

    pub fn has_counts(&self) -> bool {
        self.counts().next().is_some()
    }

    /// The operands of which each node must satisfy some.
    pub fn alternatives(&self) -> impl Iterator<Item = &Operand> {
        let terms = self.terms.items().filter(|term| term.has_alternatives());
        terms.flat_map(Term::operands)
    }

    /// Whether this operator joins the operands within its brackets.
    pub fn has_in_brackets(&self, operator: Operator) -> bool {
        (self.terms.items()).any(|term| matches!(term, Term::Brackets(row) if row.has(operator)))
    }
}

impl Term {
    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        let (first, rest) = match self {
            Self::Plain(operand) => (operand, &[][..]),
            Self::Brackets(row) => (&row.first, &row.rest[..]),
        };
        once(first).chain(rest.iter().map(|(_, operand)| operand))
    }

    /// A lone feature in brackets is a plain one.
    pub fn has_alternatives(&self) -> bool {
        matches!(self, Self::Brackets(row) if !row.is_lone() || !row.first.features.is_lone())
    }
}

impl<T> Row<T> {
    pub const fn of(first: T) -> Self {
        Self {
            first,
            rest: Vec::new(),
        }
    }

    pub fn is_lone(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn has(&self, operator: Operator) -> bool {
        self.rest.iter().any(|(its, _)| *its == operator)
    }

    pub fn items(&self) -> impl Iterator<Item = &T> {
        self.joined().map(|(_, item)| item)
    }

    /// Each item with the operator before it, which for the first is `&`.
    pub fn joined(&self) -> impl Iterator<Item = (Operator, &T)> {
        let rest = self.rest.iter().map(|(operator, item)| (*operator, item));
        once((Operator::And, &self.first)).chain(rest)
    }
}

impl<T: fmt::Display> fmt::Display for Row<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.first.fmt(f)?;
        (self.rest.iter()).try_for_each(|(operator, item)| match operator {
            Operator::And => write!(f, "&{item}"),
            Operator::Or => write!(f, "|{item}"),
        })
    }
}
