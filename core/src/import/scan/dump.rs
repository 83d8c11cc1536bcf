//! The file that `sacctmgr dump` writes: `User - 'alice':Fairshare=1`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::import::evidence::{Evidence, Record};
use crate::syntax::source::{Line, trim};
use crate::syntax::values::{is_any, items};

/// The line's kind, and its fields with the name first.
fn entry(text: &str) -> Option<(String, impl Iterator<Item = &str>)> {
    let (kind, rest) = trim(text).split_once(" - ")?;
    let mut quoted = false;
    let between = move |c: char| {
        quoted ^= matches!(c, '\'' | '"');
        c == ':' && !quoted
    };
    let looks_so = !rest.contains(' ') || rest.starts_with(['\'', '"']);
    (looks_so && is_any(kind, &["Cluster", "Parent", "Account", "User", "QOS"]))
        .then(|| (kind.to_ascii_lowercase(), rest.split(between)))
}

pub fn read(evidence: &mut Evidence, lines: &[Line]) -> Option<usize> {
    let _ = entry(lines[0].text)?;
    let mut parent = String::from("root");
    for (index, line) in lines.iter().enumerate() {
        if trim(line.text).is_empty() || trim(line.text).starts_with('#') {
            continue;
        }
        let Some((kind, mut fields)) = entry(line.text) else {
            return Some(index);
        };
        let name = bare(fields.next().unwrap_or_default());
        let mut record = Record::at(line.number);
        for (key, value) in fields.filter_map(|field| field.split_once('=')) {
            let name = key.trim_end_matches(['+', '-']);
            let signed: Vec<String> = items(bare(value))
                .map(|item| format!("{}{item}", &key[name.len()..]))
                .collect();
            record.set(name, &signed.join(","));
        }
        match kind.as_str() {
            "parent" => parent = name.into(),
            "qos" => evidence.qos.update(name, record),
            "cluster" => evidence.add_association(record.with("Account", "root")),
            "account" => {
                evidence.add_association(record.with("Account", name).with("Parent", &parent))
            }
            _ => evidence.add_association(record.with("Account", &parent).with("User", name)),
        }
    }
    Some(lines.len())
}

fn bare(text: &str) -> &str {
    text.trim().trim_matches(['\'', '"'])
}
