//! Finds a site's `job_submit.lua` among files, with those that it reads.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Scanner;
use crate::model::site_script::MAIN_FILE;
use crate::syntax::conf::site_script::is_lua;
use crate::syntax::source::{self, KNOWN_SECTIONS, file_name, header, is_blank, trim};

/// Whether a text is the script and nothing else, whatever it is called.
fn is_site_script(text: &str) -> bool {
    let mut lines = text.lines().map(trim).filter(|line| !line.is_empty());
    let openings = ["--", "#!", "function ", "local ", "require", "package."];
    let opens = lines
        .next()
        .is_some_and(|line| openings.iter().any(|word| line.starts_with(word)));
    let closes = lines.next_back().is_some_and(|line| {
        line.ends_with("end") || line.starts_with("return") || line.starts_with("slurm.")
    });
    opens && closes && text.contains("slurm_job_submit")
}

/// A module's `init.lua` is known by its folder.
fn section_name(path: &str) -> String {
    let mut parts = path.rsplit(['/', '\\']);
    match (parts.next().unwrap_or(path), parts.next()) {
        (name @ "init.lua", Some(folder)) => format!("{folder}/{name}"),
        (name, _) => name.into(),
    }
    .replace(is_blank, "_")
}

impl Scanner<'_> {
    /// Takes them out of `files`.
    pub(super) fn site_script(&mut self, files: &mut Vec<(&str, &str)>) {
        let main = (files
            .iter()
            .position(|(path, _)| file_name(path) == MAIN_FILE))
        .or_else(|| files.iter().position(|(_, text)| is_site_script(text)));
        if let Some((_, text)) = main.map(|place| files.remove(place)) {
            self.add_lua(MAIN_FILE.into(), text);
        }
        while let Some(place) = files
            .iter()
            .position(|(path, _)| self.is_read_by_script(&section_name(path)))
        {
            let (path, text) = files.remove(place);
            self.add_lua(section_name(path), text);
        }
        let unused = files.extract_if(.., |(path, _)| is_lua(path));
        self.evidence
            .unused
            .extend(unused.map(|(path, _)| section_name(path)));
    }

    fn is_read_by_script(&self, name: &str) -> bool {
        let module = name.trim_end_matches(".lua").trim_end_matches("/init");
        let quoted = ['"', '\''].map(|mark| [name, module].map(|name| format!("{name}{mark}")));
        let sections = self.evidence.sections.iter();
        let mut lines = sections
            .filter(|(name, _)| is_lua(name))
            .flat_map(|(_, lines)| lines);
        let is_own = name.is_empty() || name == MAIN_FILE || KNOWN_SECTIONS.contains(&name);
        !is_own
            && lines.any(|(_, line)| quoted.as_flattened().iter().any(|name| line.contains(name)))
    }

    fn add_lua(&mut self, name: String, text: &str) {
        // A comment such as `-- Limits --` would end the section.
        let safe = |text: &str| match header(text) {
            Some(_) => format!("-{}", trim(text)),
            None => text.trim_start_matches('\u{feff}').into(),
        };
        let lines = source::lines(text).map(|line| (line.number, safe(line.text)));
        self.evidence.sections.insert(name, lines.collect());
    }
}
