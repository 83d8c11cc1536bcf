//! `Key=value`, as the checks see it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::faults::code;
use crate::model::span::Span;
use crate::share::outgoing::WITHHELD;
use crate::syntax::values::is_any;

/// The settings of `slurm.conf` that begin a line with settings of its own.
pub const DESCRIBING: [&str; 5] = [
    "NodeName",
    "PartitionName",
    "NodeSet",
    "DownNodes",
    "PowerAction",
];

#[derive(Clone)]
pub struct Entry {
    /// As Slurm's manual spells it, once the key is known.
    pub name: String,
    pub value: String,
    pub span: Span,
}

impl Entry {
    pub fn code(&self) -> String {
        code(&format!("{}={}", self.name, self.value))
    }

    pub fn items(&self) -> impl Iterator<Item = &str> {
        self.value.split(',').filter(|item| !item.is_empty())
    }

    /// Where a slice of the value stands, unless it is quoted or continued.
    pub fn span_of(&self, item: &str) -> Span {
        let offset = (item.as_ptr().addr() - self.value.as_ptr().addr()) as u32;
        let value_start = self.span.end.checked_sub(self.value.len() as u32);
        match value_start.filter(|at| *at == self.span.start + self.name.len() as u32 + 1) {
            Some(at) => Span {
                start: at + offset,
                end: at + offset + item.len() as u32,
                ..self.span
            },
            None => self.span,
        }
    }

    /// A shared scenario has left the value behind.
    pub fn is_withheld(&self) -> bool {
        self.value == WITHHELD
    }
}

/// The entries of one line, or all the general settings.
#[derive(Clone, Default)]
pub struct Entries(pub Vec<Entry>);

impl Entries {
    /// The last one, which counts.
    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.0.iter().rfind(|entry| entry.name == name)
    }

    pub fn value(&self, name: &str) -> &str {
        self.get(name).map_or("", |entry| &entry.value)
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        number(&self.get(name)?.value, 64)
    }

    /// Whether the value has this word anywhere, in any letter case.
    pub fn mentions(&self, name: &str, word: &str) -> bool {
        let value = self.value(name).to_ascii_lowercase();
        value.contains(&word.to_ascii_lowercase())
    }

    /// What a line describes.
    pub fn head(&self) -> &Entry {
        &self.0[0]
    }
}

/// A number of so many bits, as C reads one: a leading `0` makes it octal, and `0x` hexadecimal.
pub fn number(text: &str, bits: u32) -> Option<u64> {
    let most = u64::MAX >> (64 - bits);
    if is_any(text, &["UNLIMITED", "INFINITE"]) {
        return Some(most);
    }
    let thousands = text.strip_suffix(['k', 'K']).filter(|_| bits > 16);
    let digits = thousands.unwrap_or(text).trim_ascii_start();
    let value = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16),
        None if digits.is_empty() => Ok(0),
        None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    let scale = if thousands.is_some() { 1024 } else { 1 };
    (value.ok()?.checked_mul(scale)).filter(|value| *value <= most)
}
