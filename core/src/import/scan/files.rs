//! Sorts dropped files into configuration, scripts, saved scenarios and output.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Scanner, messages, records, tables};
use crate::import::{KEPT, kept_and_new};
use crate::syntax::commands::script;
use crate::syntax::conf::records::{included, without_comment};
use crate::syntax::conf::site_script::is_lua;
use crate::syntax::source::{
    self, KNOWN_SECTIONS, Line, Sections, file_name, is_blank, is_scenario, trim,
};

pub const MAIN_FILES: [&str; 4] = ["slurm.conf", "gres.conf", "topology.conf", "topology.yaml"];

/// A file is known by so many of its lines.
const TELLING_LINES: usize = 10_000;

struct File<'a> {
    name: String,
    lines: Vec<Line<'a>>,
}

impl Scanner<'_> {
    /// A file without a name is a paste.
    pub fn files(&mut self, files: &[(&str, &str)]) {
        let (scenarios, mut others): (Vec<_>, Vec<_>) = files
            .iter()
            .partition(|(path, text)| is_scenario(text) && !is_lua(path));
        for (_, text) in scenarios {
            self.scenario(&Sections::of(text));
        }
        self.site_script(&mut others);
        let read = |(path, text): (_, _)| File {
            name: file_name(path).replace(is_blank, "_"),
            lines: source::lines(text).collect(),
        };
        let mut files: Vec<File> = others.into_iter().map(read).collect();
        for name in MAIN_FILES {
            if files.iter().filter(|file| file.name == name).count() > 1 {
                self.evidence.repeated.push(name.into());
            }
        }
        for file in files.extract_if(.., |file| MAIN_FILES.contains(&file.name.as_str())) {
            self.add_file(&file.name, &file.lines);
            self.evidence.has_configuration_file = true;
        }
        self.take_included(&mut files);
        let mut parts = Vec::new();
        for file in files {
            match self.file_home(&file) {
                _ if file.name.is_empty() => _ = self.paste(&file.lines),
                _ if is_script(&file.lines)
                    && !has_output(&file.lines)
                    && !KNOWN_SECTIONS.contains(&file.name.as_str()) =>
                {
                    self.add_script(&file.name, &file.lines)
                }
                Some(home) => parts.push((home, file)),
                None if file.name.ends_with(".conf") => self.evidence.unused.push(file.name),
                None if self.paste(&file.lines) => {}
                None => self.evidence.unread.push(file.name),
            }
        }
        self.evidence.has_configuration_file |= !parts.is_empty();
        self.take_parts(parts);
    }

    fn scenario(&mut self, sections: &Sections) {
        for name in [""]
            .into_iter()
            .chain(sections.names())
            .filter(|name| *name != "paste")
        {
            self.add_file(name, sections.lines(name));
        }
        self.evidence.has_configuration_file |= !sections.lines("slurm.conf").is_empty();
        let [kept, new] = kept_and_new(sections.lines("paste"));
        for line in kept {
            self.evidence
                .add_line("paste", line.number, &[KEPT, line.text].concat());
        }
        self.paste(&new);
    }

    /// Moves the files that the sections so far include, and those that they include in turn.
    fn take_included(&mut self, files: &mut Vec<File>) {
        let known = self
            .evidence
            .sections
            .values()
            .flatten()
            .map(|(_, text)| text.as_str());
        let mut wanted: BTreeSet<String> = includes(known).collect();
        while let Some(name) = wanted.pop_first() {
            let is_it = |file: &mut File| file.name == name && !KNOWN_SECTIONS.contains(&&*name);
            let mut namesakes: Vec<File> = files.extract_if(.., is_it).collect();
            if namesakes.len() > 1 {
                let spare = namesakes.len().saturating_sub(self.include_once(&name));
                self.evidence
                    .repeated
                    .extend((spare > 0).then(|| name.clone()));
                namesakes.drain(..spare);
            }
            let lines = namesakes.iter().flat_map(|file| &file.lines).zip(1..);
            let lines = Vec::from_iter(lines.map(|(line, number)| Line { number, ..*line }));
            if !namesakes.is_empty() {
                wanted.extend(includes(lines.iter().map(|line| line.text)));
                self.add_file(&name, &lines);
            }
        }
    }

    /// Files of one name share a section, which is included once. Says how many different ones were asked for.
    fn include_once(&mut self, name: &str) -> usize {
        let mut paths = BTreeSet::new();
        for (_, text) in self.evidence.sections.values_mut().flatten() {
            let path = included(without_comment(text)).filter(|path| file_name(path) == name);
            if path.is_some_and(|path| paths.insert(String::from(path))) && paths.len() > 1 {
                text.clear();
            }
        }
        paths.len().max(1)
    }

    /// The main file whose kind of lines this one mostly has.
    fn file_home(&self, file: &File) -> Option<&'static str> {
        let lines = file
            .lines
            .iter()
            .map(|line| trim(without_comment(line.text)))
            .filter(|text| !text.is_empty())
            .take(TELLING_LINES);
        let is_output = |text: &str| {
            text.starts_with("Configuration data as of")
                || records::shows_state(text)
                || messages::is_output(text)
                || tables::begins(text)
                || super::typed(text).is_some()
        };
        if file.name == "slurmdbd.conf" || lines.clone().any(is_output) {
            return None;
        }
        let homes: Vec<&str> = lines.clone().filter_map(|text| self.home(text)).collect();
        let votes = |name: &&str| homes.iter().filter(|home| *home == name).count();
        MAIN_FILES
            .into_iter()
            .max_by_key(votes)
            .filter(|_| homes.len() * 2 > lines.count())
    }

    /// Files of configuration under other names stand in for the main files that are missing.
    fn take_parts(&mut self, parts: Vec<(&'static str, File)>) {
        let present =
            MAIN_FILES.map(|name| self.evidence.sections.contains_key(name).then_some(name));
        self.evidence.whole_configuration = present[0].is_some();
        let wanted: BTreeSet<String> = includes(
            parts
                .iter()
                .flat_map(|(_, file)| &file.lines)
                .map(|line| line.text),
        )
        .collect();
        let mut spare = Vec::new();
        for (home, file) in parts {
            if present.contains(&Some(home)) || wanted.contains(&file.name) {
                spare.push(file);
            } else {
                file.lines.iter().for_each(|line| {
                    self.evidence.add_line(
                        home,
                        line.number,
                        line.text.trim_start_matches('\u{feff}'),
                    )
                });
            }
        }
        self.take_included(&mut spare);
        self.evidence
            .unused
            .extend(spare.into_iter().map(|file| file.name));
    }
}

fn includes<'a>(lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = String> {
    lines
        .filter_map(|line| included(without_comment(line)))
        .map(|path| file_name(path).into())
}

/// Whether Slurm's answer follows the script.
fn has_output(lines: &[Line]) -> bool {
    let is_output =
        |text| messages::is_output(text) || tables::begins(text) || records::begins(text).is_some();
    lines.iter().any(|line| is_output(trim(line.text)))
        || lines.iter().any(|line| line.text.contains(" #SBATCH -")) && lines.len() == 1
}

fn is_script(lines: &[Line]) -> bool {
    // A heading in Markdown looks like a comment, but prose follows it.
    let texts = lines.iter().map(|line| trim(line.text));
    let mut comments = texts.take_while(|text| text.is_empty() || text.starts_with('#'));
    comments.any(|text| text.starts_with("#!") || script::directive(text).is_some())
}
