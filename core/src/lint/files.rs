//! Joins the files that lint is given into one scenario, and finds their lines again.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::import::{self, is_scenario};
use crate::syntax::catalog::Catalog;
use crate::syntax::conf::records::{included, without_comment};
use crate::syntax::source::{self, KNOWN_SECTIONS, file_name};
use crate::syntax::values::is_any;

/// The files that Slurm looks for beside one another.
pub const CONFIGURATION_FILES: [&str; 4] =
    ["slurm.conf", "gres.conf", "topology.conf", "topology.yaml"];

/// The paths in a file's `Include` lines.
pub fn includes(text: &str) -> impl Iterator<Item = &str> {
    source::lines(text).filter_map(|line| included(without_comment(line.text)))
}

#[derive(Default)]
pub struct Joined<'a> {
    pub text: String,
    /// Each file's name, after the number of lines that come before its own.
    starts: Vec<(u32, &'a str)>,
    lines: u32,
    /// The output of commands, which is not yet in the text.
    pub output: Vec<(&'a str, &'a str)>,
    /// No file is a whole `slurm.conf`.
    pub is_fragment: bool,
    pub is_scenario: bool,
    pub unused: Vec<&'a str>,
}

impl<'a> Joined<'a> {
    pub fn of(files: &[(&'a str, &'a str)]) -> Result<Self, String> {
        let (mut joined, mut files) = (Self::default(), files.to_vec());
        let is_main =
            |(name, text): &&(&str, &str)| file_name(name) == "slurm.conf" || is_scenario(text);
        if let [(first, _), (second, _), ..] = files.iter().filter(is_main).collect::<Vec<_>>()[..]
        {
            return Err(format!(
                "{first} and {second} are two clusters; lint takes one at a time"
            ));
        }
        let is_alone = files.len() == 1;
        for (name, text) in files.extract_if(.., |(_, text)| is_scenario(text)) {
            joined.add(None, name, text);
            joined.is_scenario = true;
        }
        let mut sections = BTreeSet::from_iter(joined.is_scenario.then_some("slurm.conf"));
        for (name, text) in files.extract_if(.., |(name, _)| {
            CONFIGURATION_FILES.contains(&file_name(name))
        }) {
            match sections.insert(file_name(name)) {
                true => joined.add(Some(file_name(name)), name, text),
                false => joined.unused.push(name),
            }
        }
        joined.add_included(&mut files);
        let catalog = Catalog::load();
        let named: BTreeSet<&str> = files
            .iter()
            .flat_map(|(_, text)| includes(text))
            .map(file_name)
            .collect();
        let mut parts = Vec::new();
        for (name, text) in files.extract_if(.., |(name, _)| !named.contains(file_name(name))) {
            let evidence = import::gather(catalog, &[("file", text)]);
            let home = CONFIGURATION_FILES
                .into_iter()
                .find(|home| evidence.sections.contains_key(*home));
            let is_output = evidence.shows_cluster()
                || evidence.shows_settings()
                || !evidence.account_commands.is_empty();
            match home.filter(|_| evidence.has_configuration_file) {
                Some(home) => parts.push((home, name, text)),
                None if is_output && !name.ends_with(".conf") => joined.output.push((name, text)),
                None if is_alone => parts.push(("slurm.conf", name, text)),
                None => joined.unused.push(name),
            }
        }
        let is_whole = |(home, name, text): &(&str, &str, &str)| {
            *home == "slurm.conf"
                && (!file_name(name).contains('.')
                    || name.ends_with("slurm.conf")
                    || looks_whole(text))
        };
        if let Some(whole) = parts
            .iter()
            .position(is_whole)
            .filter(|_| sections.insert("slurm.conf"))
        {
            let (home, name, text) = parts.remove(whole);
            joined.add(Some(home), name, text);
        }
        for (home, name, text) in parts {
            if sections.contains(home) {
                joined.unused.push(name);
            } else {
                joined.add(Some(home), name, text);
                // Two topologies are alternatives, not parts of one.
                sections.extend((home == "topology.conf").then_some(home));
            }
        }
        joined.is_fragment = !sections.contains("slurm.conf");
        joined.add_included(&mut files);
        joined.unused.extend(files.iter().map(|(name, _)| name));
        Ok(joined)
    }

    /// Moves the files that those so far include, and those that they include in turn.
    fn add_included(&mut self, files: &mut Vec<(&'a str, &'a str)>) {
        let mut wanted: Vec<String> = includes(&self.text)
            .map(|path| file_name(path).into())
            .collect();
        while let Some(section) = wanted.pop() {
            let found = files
                .iter()
                .position(|(name, _)| file_name(name) == section);
            if let Some(index) = found.filter(|_| !KNOWN_SECTIONS.contains(&section.as_str())) {
                let (name, text) = files.remove(index);
                wanted.extend(includes(text).map(|path| file_name(path).into()));
                self.add(Some(&section), name, text);
            }
        }
    }

    pub fn add(&mut self, section: Option<&str>, name: &'a str, text: &str) {
        if let Some(section) = section {
            self.text += &format!("-- {section} --\n");
            self.lines += 1;
        }
        self.starts.push((self.lines, name));
        // An empty file has a line too, at which to report what it lacks.
        for line in source::lines(if text.is_empty() { "\n" } else { text }) {
            let looks_like_header = section.is_some() && source::header(line.text).is_some();
            self.text
                .extend([line.text, if looks_like_header { "#\n" } else { "\n" }]);
            self.lines += 1;
        }
    }

    /// The file that has this line of the text, and its number there.
    pub fn locate(&self, line: u32) -> (&'a str, u32) {
        let after = self.starts.partition_point(|(before, _)| *before < line);
        let (before, name) = self
            .starts
            .get(after.saturating_sub(1))
            .copied()
            .unwrap_or_default();
        (name, line.saturating_sub(before).max(1))
    }
}

/// For a file of another name, which may as well be one that `slurm.conf` includes.
fn looks_whole(text: &str) -> bool {
    let has = |names: &[&str]| {
        let mut keys = source::lines(text).filter_map(|line| line.text.split_once('='));
        keys.any(|(key, _)| is_any(source::trim(key), names))
    };
    let names = [
        has(&["SlurmctldHost", "ControlMachine"]),
        has(&["ClusterName"]),
    ];
    names == [true; 2] || (names.contains(&true) && has(&["NodeName"]) && has(&["PartitionName"]))
}
