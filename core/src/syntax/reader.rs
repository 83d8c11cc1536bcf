//! What every part of the parser shares: the catalog, and what has been found so far.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cell::OnceCell;

use super::catalog::releases::{ReleaseTable, Support};
use super::catalog::{Catalog, CatalogEntry, CatalogScope};
use super::limits;
use super::values::{Parsed, brief, items};
use crate::model::assumption::{Assumption, Extent, Fact};
use crate::model::config::Config;
pub use crate::model::config::STOCK_USERS;
use crate::model::diagnostic::{Diagnostic, Severity};
use crate::model::hostlist::{self, HostlistError};
use crate::model::ids::{NodeId, UserId};
use crate::model::release::Release;
use crate::model::scenario::{Setting, Standing, User};
use crate::model::sets::NodeSet;
use crate::model::span::Span;

/// The lists in which Slurm looks for the flags that it knows, and passes over the rest.
const LENIENT_SCOPES: [&str; 6] = [
    "SlurmctldParameters",
    "SlurmdParameters",
    "SchedulerParameters",
    "DependencyParameters",
    "PreemptParameters",
    "TopologyParam",
];

/// `Key=value` as written.
#[derive(Clone, Debug, Default)]
pub struct Pair {
    pub key: String,
    /// The `+` or `-` of `+=` and `-=`.
    pub sign: Option<char>,
    pub value: String,
    pub span: Span,
}

impl Pair {
    pub fn new(key: &str, value: &str, span: Span) -> Self {
        let sign = key.chars().next_back().filter(|c| matches!(c, '+' | '-'));
        let key = key[..key.len() - usize::from(sign.is_some())].into();
        Self {
            key,
            sign,
            value: value.into(),
            span,
        }
    }

    /// As Slurm's programs repeat it in an error.
    pub fn written(&self) -> String {
        let sign = String::from_iter(self.sign);
        alloc::format!("{}{sign}={}", self.key, self.value)
    }
}

/// A setting or option that the catalog knows, under its name there.
#[derive(Clone, Debug)]
pub struct Field {
    pub name: &'static str,
    pub sign: Option<char>,
    pub value: String,
    pub span: Span,
}

pub struct Reader<'a> {
    pub catalog: &'a Catalog,
    pub release: Release,
    releases: OnceCell<ReleaseTable>,
    pub diagnostics: Vec<Diagnostic>,
    pub settings: Vec<Setting>,
    pub assumptions: Vec<Assumption>,
    pub workloads: BTreeMap<u32, Vec<String>>,
    /// The `AllowGroups` whose members are not known.
    pub unknown_groups: Vec<Span>,
    pub users: Vec<User>,
    user_ids: BTreeMap<String, UserId>,
    names_left: usize,
    associations_left: usize,
    /// How many diagnostics there are of each severity.
    reported: [usize; 4],
    /// The first limit that the input went past. Nothing runs then.
    pub excess: Option<Diagnostic>,
}

impl<'a> Reader<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        let mut reader = Self {
            catalog,
            release: Release::REFERENCE,
            releases: OnceCell::new(),
            diagnostics: Vec::new(),
            settings: Vec::new(),
            workloads: BTreeMap::new(),
            assumptions: Vec::new(),
            unknown_groups: Vec::new(),
            users: Vec::new(),
            user_ids: BTreeMap::new(),
            names_left: limits::LISTED_NAMES,
            associations_left: limits::ASSOCIATIONS,
            reported: [0; 4],
            excess: None,
        };
        for name in ["root"].into_iter().chain(STOCK_USERS) {
            reader.user(name);
        }
        reader
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        if self.has_room_for(diagnostic.severity) && self.diagnostics.last() != Some(&diagnostic) {
            self.reported[diagnostic.severity as usize] += 1;
            self.diagnostics.push(diagnostic);
        }
    }

    fn has_room_for(&self, severity: Severity) -> bool {
        self.reported[severity as usize] < limits::DIAGNOSTICS
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::error(span, message));
    }

    pub fn warn(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::warning(span, message));
    }

    pub fn not_modelled(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::new(Severity::NotModelled, span, message));
    }

    /// Says once what was made up, and names the command whose output would settle it.
    pub fn assume(
        &mut self,
        fact: Fact,
        severity: Severity,
        span: Span,
        text: &str,
        command: Option<&str>,
    ) {
        let assumption = Assumption {
            text: text.into(),
            command: command.map(String::from),
            fact,
            extent: Extent::ALL,
        };
        self.record(assumption, severity, span);
    }

    pub fn record(&mut self, assumption: Assumption, severity: Severity, span: Span) {
        if self.assumptions.len() < limits::DIAGNOSTICS && !self.assumptions.contains(&assumption) {
            let hint = assumption
                .command
                .as_ref()
                .map(|command| format!("The output of `{command}` would settle it."));
            self.report(Diagnostic {
                hint,
                ..Diagnostic::new(severity, span, &assumption.text)
            });
            self.assumptions.push(assumption);
        }
    }

    pub fn exceed(&mut self, span: Span, limit: usize, what: &str) {
        self.excess
            .get_or_insert_with(|| limits::exceeded(span, limit, what));
    }

    /// Reports a field whose value couldn't be read.
    pub fn check<T>(&mut self, field: &Field, result: Parsed<T>) -> Option<T> {
        let complain = |fault| self.error(field.span, format!("`{}`: {fault}.", field.name));
        result.map_err(complain).ok()
    }

    /// Lists a setting under its standing, and tells the user if it is not modelled.
    pub fn list(&mut self, entry: &CatalogEntry, pair: Pair) -> Field {
        let (name, span) = (entry.name, pair.span);
        let standing = match entry.standing {
            Standing::NotModelled if turns_off(&pair.value) => Standing::Irrelevant,
            standing => standing,
        };
        if standing == Standing::NotModelled {
            self.not_modelled(span, format!("`{name}` is not modelled. {}", entry.help));
        }
        if standing != Standing::Used || self.settings.len() < limits::LISTED_SETTINGS {
            self.settings.push(Setting {
                name,
                span,
                standing,
            });
        }
        Field {
            name,
            sign: pair.sign,
            value: pair.value,
            span,
        }
    }

    /// The pair as a field of `scope`, or an error if that has no such key.
    pub fn field(&mut self, scope: &CatalogScope, pair: Pair) -> Option<Field> {
        if let Some(entry) = scope.named(&pair.key) {
            return Some(self.list(entry, pair));
        }
        let lenient = LENIENT_SCOPES.contains(&scope.name);
        let severity = if lenient {
            Severity::Warning
        } else {
            Severity::Error
        };
        if self.has_room_for(severity) {
            let outcome = if lenient { ", so Slurm ignores it" } else { "" };
            let message = format!(
                "`{}` is not a setting of `{}`{outcome}.",
                pair.key, scope.name
            );
            let hint = scope
                .nearest(&pair.key)
                .map(|name| format!("Did you mean `{name}`?"));
            self.report(Diagnostic {
                hint,
                ..Diagnostic::new(severity, pair.span, message)
            });
        }
        None
    }

    pub fn fields(
        &mut self,
        scope: &'static str,
        pairs: impl IntoIterator<Item = Pair>,
    ) -> Vec<Field> {
        let scope = self.catalog.scope(scope);
        pairs
            .into_iter()
            .filter_map(|pair| self.field(scope, pair))
            .collect()
    }

    /// The flags in a field's value, each with its own place.
    pub fn flags(&mut self, scope: &'static str, field: &Field) -> Vec<Field> {
        let mut flags = self.fields(scope, flag_pairs(field));
        flags.retain(|flag| self.is_heeded(scope, flag));
        flags
    }

    /// Whether the release acts on a flag. It says so if not.
    fn is_heeded(&mut self, scope: &str, flag: &Field) -> bool {
        let is_open = LENIENT_SCOPES.contains(&scope) || scope == "PriorityFlags";
        let table = || self.releases.get_or_init(ReleaseTable::load);
        let row = is_open
            .then(table)
            .and_then(|table| table.find(scope, flag.name));
        if row.is_none_or(|row| row.support(self.release) == Support::Acts) {
            return true;
        }
        let message = format!(
            "Slurm {} doesn't know `{}`, and ignores it.",
            self.release, flag.name
        );
        self.warn(flag.span, message);
        self.set_aside(flag.span);
        false
    }

    /// Marks a setting that has no effect in this scenario.
    pub fn set_aside(&mut self, span: Span) {
        for setting in self
            .settings
            .iter_mut()
            .filter(|setting| setting.span == span)
        {
            setting.standing = Standing::Irrelevant;
        }
    }

    pub fn user(&mut self, name: &str) -> UserId {
        if let Some(&id) = self.user_ids.get(name) {
            return id;
        }
        let id = UserId::new(self.users.len());
        let uid = if id.0 == 0 { 0 } else { 2000 + id.0 };
        self.users.push(User {
            name: name.into(),
            uid,
        });
        self.user_ids.insert(name.into(), id);
        id
    }

    /// Counts names against the limit for all lists together. False once that is passed.
    pub fn spend_names(&mut self, count: usize, span: Span) -> bool {
        if count > self.names_left {
            self.exceed(
                span,
                limits::LISTED_NAMES,
                "names in all hostlists together",
            );
        }
        self.names_left = self.names_left.saturating_sub(count);
        self.excess.is_none()
    }

    /// Likewise for the associations that `sacctmgr` adds.
    pub fn spend_associations(&mut self, count: usize, span: Span) -> bool {
        if count > self.associations_left {
            self.exceed(span, limits::ASSOCIATIONS, "associations");
        }
        self.associations_left = self.associations_left.saturating_sub(count);
        self.excess.is_none()
    }

    pub fn hostlist(&mut self, list: &str, span: Span) -> Parsed<Vec<String>> {
        let room = if self.excess.is_some() {
            0
        } else {
            limits::NODES
        };
        let names = hostlist::expand(list, room).map_err(|fault| {
            if matches!(fault, HostlistError::TooMany(_)) {
                self.exceed(span, limits::NODES, "nodes");
            }
            fault.to_string()
        })?;
        self.spend_names(names.len(), span);
        Ok(names)
    }

    /// The nodes and node sets in a list, and the names in it that are neither.
    pub fn nodes(
        &mut self,
        config: &Config,
        list: &str,
        span: Span,
    ) -> Parsed<(NodeSet, Vec<String>)> {
        let (mut nodes, mut unknown) = (NodeSet::default(), Vec::new());
        let mut next = 0;
        for name in self.hostlist(list, span)? {
            // A range mostly follows the order of the nodes, which saves the search by name.
            let is_next = config.nodes.get(next).is_some_and(|node| node.name == name);
            let node = is_next.then(|| NodeId::new(next));
            if let Some(node) = node.or_else(|| config.node_ids.get(&name).copied()) {
                nodes.insert(node);
                next = node.index() + 1;
            } else if let Some(set) = config.node_sets.get(&name) {
                nodes |= set;
            } else if name.eq_ignore_ascii_case("ALL") {
                nodes = config.all_nodes();
            } else {
                unknown.push(name);
            }
        }
        Ok((nodes, unknown))
    }

    /// The nodes that a field lists, with a warning for those that don't exist.
    pub fn known_nodes(&mut self, config: &Config, field: &Field) -> NodeSet {
        let found = self.nodes(config, &field.value, field.span);
        let (nodes, unknown) = self.check(field, found).unwrap_or_default();
        if !unknown.is_empty() {
            let names = brief(&hostlist::compress(unknown.iter().map(String::as_str)));
            self.warn(
                field.span,
                format!("No `NodeName` line defines {names}, so that is left out."),
            );
        }
        nodes
    }
}

/// The items of a field's value as `flag` or `flag=value`.
pub fn flag_pairs(field: &Field) -> Vec<Pair> {
    let Span { start, end, .. } = field.span;
    // A value that was continued on another line has no columns to count in.
    let value_start = end
        .checked_sub(field.value.len() as u32)
        .filter(|at| *at > start);
    let pair = |item: &str| {
        let offset = (item.as_ptr().addr() - field.value.as_ptr().addr()) as u32;
        let span = value_start.map_or(field.span, |at| Span {
            start: at + offset,
            end: at + offset + item.len() as u32,
            ..field.span
        });
        let (key, value) = item.split_once('=').unwrap_or((item, ""));
        Pair::new(key, value, span)
    };
    items(&field.value).map(pair).collect()
}

pub fn turns_off(value: &str) -> bool {
    let last = value.rsplit('/').next().unwrap_or(value);
    ["none", "no", "0", "(null)"]
        .iter()
        .any(|off| off.eq_ignore_ascii_case(last))
}
