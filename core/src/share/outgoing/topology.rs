//! `topology.yaml`, in its own layout, with its names replaced and without comments or unread values.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::names::Kind;
use super::sections::Kept;
use super::{Filter, Omission, WITHHELD};
use crate::model::scenario::Standing;
use crate::model::span::Span;
use crate::syntax::source::Line;
use crate::syntax::yaml::{self, Content, Value};

/// By line, each text with what stands for it, if that differs.
type Texts = BTreeMap<u32, Vec<(Span, Option<String>)>>;

impl Filter {
    pub(super) fn topologies(&mut self, lines: &[Line], kept: &mut Kept) {
        let mut texts = Texts::new();
        match yaml::read(lines) {
            Ok(document) => document
                .iter()
                .for_each(|value| self.rename(value, "", &mut texts)),
            Err(_) => return self.omit(Omission::UnreadLines),
        }
        for &line in lines {
            let (old, mut new, mut done) = (yaml::plain(&line), String::new(), 0);
            for (span, replacement) in texts.remove(&line.number).unwrap_or_default() {
                let (start, end) = (
                    (span.start as usize).max(done),
                    (span.end as usize).max(done),
                );
                new += &self.punctuation(&old[done..start]);
                new += replacement.as_deref().unwrap_or(&old[start..end]);
                done = end;
            }
            new += &self.punctuation(&old[done..]);
            let new = new.trim_end();
            if !new.is_empty() {
                kept.put(line, Some(new.into()));
            }
        }
    }

    /// What lies between the texts. A word there is a comment, a tag or the rest of a long value.
    fn punctuation(&mut self, between: &str) -> String {
        let marks = between
            .split(|c| !" -:,[]{}".contains(c))
            .next()
            .unwrap_or_default();
        if marks.len() < between.len() {
            self.omit(Omission::Comments);
        }
        marks.into()
    }

    /// `key` is that of the nearest map around the value, or empty if it is not read.
    fn rename(&mut self, value: &Value, key: &str, texts: &mut Texts) {
        let text = match &value.content {
            Content::Text(text) => text,
            Content::List(items) => {
                return items.iter().for_each(|item| self.rename(item, key, texts));
            }
            Content::Map(entries) => {
                for (key, value) in entries {
                    let catalog = self.catalog;
                    let entry = catalog.scope("topology.yaml").named(&key.text());
                    let replacement = entry.is_none().then(|| format!("\"{WITHHELD}\""));
                    texts
                        .entry(key.span.line)
                        .or_default()
                        .push((key.span, replacement));
                    let read = entry.filter(|entry| entry.standing != Standing::NotModelled);
                    self.rename(value, read.map_or("", |entry| entry.name), texts);
                }
                return;
            }
        };
        let new = match key {
            _ if value.span.start == value.span.end => return,
            "topology" => self.names.of(Kind::Topology, text),
            "switch" | "children" | "block" => self.names.hostlist(Kind::Switch, text),
            "nodes" => self.names.hostlist(Kind::Host, text),
            "cluster_default" | "flat" | "block_sizes" => text.clone(),
            _ => {
                self.omit(Omission::Settings);
                WITHHELD.into()
            }
        };
        let is_whole = text.len() <= (value.span.end - value.span.start) as usize;
        let replacement = (new != *text || !is_whole).then(|| format!("{new:?}"));
        texts
            .entry(value.span.line)
            .or_default()
            .push((value.span, replacement));
    }
}
