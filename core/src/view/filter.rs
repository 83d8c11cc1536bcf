//! What narrows the queue, the map and the timeline, and what the search box finds.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::Subject;

/// A job or node passes if, for each field that has terms, it meets one of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filter {
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Term {
    pub field: Field,
    /// One name, but for jobs a list with commas, and for nodes a hostlist.
    pub value: String,
    /// What a set of jobs or nodes stands for. It may hold names, so a link leaves it out.
    pub caption: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Field {
    /// An array's id stands for all its tasks.
    Job,
    Node,
    User,
    Account,
    Partition,
    /// Slurm's code, without the details that it may print.
    Reason,
    /// `waiting`, `running`, `ended`, or one of Slurm's states.
    State,
    /// A job's name.
    Name,
}

impl Field {
    const ALL: [Self; 8] = [
        Self::Job,
        Self::Node,
        Self::User,
        Self::Account,
        Self::Partition,
        Self::Reason,
        Self::State,
        Self::Name,
    ];

    /// As links and the search box spell it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Job => "job",
            Self::Node => "node",
            Self::User => "user",
            Self::Account => "account",
            Self::Partition => "partition",
            Self::Reason => "reason",
            Self::State => "state",
            Self::Name => "name",
        }
    }
}

impl Term {
    pub fn new(field: Field, value: &str) -> Self {
        Self {
            field,
            value: value.into(),
            caption: String::new(),
        }
    }

    /// Reads `user:alice`.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, value) = text.split_once(':')?;
        let mut fields = Field::ALL.into_iter();
        let field = fields.find(|field| field.name().eq_ignore_ascii_case(name.trim()))?;
        Some(Self::new(field, value.trim()))
    }

    /// What [`Self::parse`] reads.
    pub fn written(&self) -> String {
        format!("{}:{}", self.field.name(), self.value)
    }
}

impl Filter {
    pub fn of(field: Field, value: &str) -> Self {
        Term::new(field, value).into()
    }

    /// The jobs that a figure stands for.
    pub fn jobs(caption: &str, ids: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let ids: Vec<String> = ids.into_iter().map(|id| id.as_ref().to_string()).collect();
        Self::of(Field::Job, &ids.join(",")).captioned(caption)
    }

    /// The nodes that a figure stands for.
    pub fn nodes(caption: &str, hostlist: &str) -> Self {
        Self::of(Field::Node, hostlist).captioned(caption)
    }

    fn captioned(mut self, caption: &str) -> Self {
        for term in &mut self.terms {
            term.caption = caption.into();
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn values(&self, field: Field) -> impl Iterator<Item = &str> {
        let terms = self.terms.iter().filter(move |term| term.field == field);
        terms.map(|term| term.value.as_str())
    }

    pub fn with(mut self, term: Term) -> Self {
        if !self.terms.contains(&term) {
            self.terms.push(term);
        }
        self
    }

    pub fn without(mut self, is_unwanted: impl Fn(&Term) -> bool) -> Self {
        self.terms.retain(|term| !is_unwanted(term));
        self
    }
}

impl From<Term> for Filter {
    fn from(term: Term) -> Self {
        Self::default().with(term)
    }
}

/// What the search box offers for a text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Matches {
    /// The best first.
    pub best: Vec<Match>,
    pub total: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Match {
    pub term: Term,
    /// Such as "12 waiting, 3 running".
    pub note: String,
    pub leads_to: Lead,
}

/// What choosing a match does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Lead {
    /// Its term joins the filter.
    Filter,
    Question(Subject),
    /// About a job that is submitted after the step on screen.
    LaterQuestion(Subject),
}
