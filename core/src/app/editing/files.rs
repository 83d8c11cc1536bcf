//! What kind of file was dropped or pasted, which decides the scenario that it belongs to.

use alloc::string::String;
use alloc::vec::Vec;

use crate::import::gather;
use crate::syntax::catalog::Catalog;
use crate::syntax::commands::script;
use crate::syntax::conf::records::{included, without_comment};
use crate::syntax::source::{KNOWN_SECTIONS, file_name, header, trim};

/// What an import finds in some files.
pub struct Contents {
    /// Such as "2 nodes, 1 job". Empty if it finds nothing.
    pub counts: String,
    pub unused_files: Vec<String>,
    pub unused_lines: Vec<String>,
}

pub fn contents(files: &[(&str, &str)]) -> Contents {
    let evidence = gather(Catalog::load(), files);
    Contents {
        counts: evidence.counts(),
        unused_files: [evidence.unread, evidence.unused].concat(),
        unused_lines: (evidence.passed_over.into_iter())
            .map(|(_, line)| line)
            .collect(),
    }
}

/// Whether it is a scenario that was saved.
pub fn is_saved_scenario(text: &str) -> bool {
    let mut names = text.lines().filter_map(header);
    names.any(|name| KNOWN_SECTIONS.contains(&name))
}

pub fn is_batch_script(text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}');
    let mut lines = text.lines().map(trim).filter(|line| !line.is_empty());
    lines
        .next()
        .is_some_and(|first| first.starts_with("#!") || script::directive(first).is_some())
}

/// Whether `text` has an `Include` line for the file at `path`.
pub fn includes_file(text: &str, path: &str) -> bool {
    text.lines()
        .filter_map(|line| included(without_comment(line)))
        .any(|wanted| file_name(wanted) == file_name(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_known_by_its_first_line() {
        assert!(is_batch_script("\u{feff}\r\n#!/bin/sh\r\nsleep 1\r\n"));
        assert!(is_batch_script("#SBATCH -n2\nsrun a.out"));
        assert!(!is_batch_script("# slurm.conf\nNodeName=n1\n"));
    }

    #[test]
    fn an_included_file_is_known_in_any_folder() {
        let text = "include /etc/slurm/nodes.conf # all\n#Include old.conf\n";
        assert!(includes_file(text, "site/nodes.conf"));
        assert!(!includes_file(text, "old.conf"));
    }
}
