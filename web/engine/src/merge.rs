//! Carries a user's edits over from one import of a cluster to a fuller one.

use std::collections::BTreeMap;

use diffy::{DiffOptions, Line};
use slurmscope::app::sections;

/// Stands before an imported line that the user's own line overrules.
const OVERRULED: &str = "# Imported, but your edit holds: ";

/// `edited` is what the user made of `before`. Gives `after` with the same edits, and the number of
/// lines on which the two disagree.
pub fn carry_over(before: &str, edited: &str, after: &str) -> (String, u32) {
    if before == edited {
        return (after.to_owned(), 0);
    }
    let [before, edited, after] = [before, edited, after].map(files);
    let mut names: Vec<&str> = after.iter().map(|(name, _)| name.as_str()).collect();
    for (place, (name, _)) in edited.iter().enumerate() {
        if !names.contains(&name.as_str()) {
            names.insert(place.min(names.len()), name);
        }
    }
    let (mut text, mut disputed) = (String::new(), 0);
    for name in names {
        let [before, edited, after] = [&before, &edited, &after].map(|files| {
            let file = files.iter().find(|(other, _)| other == name);
            file.map(|(_, body)| body.as_str())
        });
        let body = if edited == before {
            after.map(str::to_owned)
        } else if after == before {
            edited.map(str::to_owned)
        } else {
            let [before, edited, after] = [before, edited, after].map(Option::unwrap_or_default);
            Some(match name {
                "commands" => commands(before, edited, after, &mut disputed),
                _ => lines_of_file(before, edited, after, &mut disputed),
            })
        };
        if let Some(body) = body {
            text.extend((!name.is_empty()).then(|| format!("-- {name} --\n")));
            text += &body;
        }
    }
    (text, disputed)
}

/// Names and bodies. A file that is continued later is one.
fn files(text: &str) -> Vec<(String, String)> {
    let mut files: Vec<(String, String)> = Vec::new();
    for section in sections(text) {
        let body = joined(text[section.body].lines());
        match files.iter_mut().find(|(name, _)| *name == section.name) {
            Some((_, earlier)) => *earlier += &body,
            None => files.push((section.name, body)),
        }
    }
    files
}

fn joined<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    lines.into_iter().flat_map(|line| [line, "\n"]).collect()
}

/// Further jobs are submitted after the user's commands, whose jobs thus keep their ids.
fn commands(before: &str, edited: &str, after: &str, disputed: &mut u32) -> String {
    let submits = |line: &&str| line.split_whitespace().take(2).any(|word| word == "sbatch");
    let is_pass = |line: &&str| matches!(*line, "schedule" | "backfill" | "run");
    let lines: Vec<&str> = after.lines().collect();
    let first_new = (0..lines.len())
        .filter(|&place| submits(&lines[place]))
        .nth(before.lines().filter(submits).count());
    let (known, new) = lines.split_at(first_new.unwrap_or(lines.len()));
    let mut known = known.to_vec();
    if !new.is_empty() && !known.last().is_some_and(is_pass) {
        // The passes that followed the earlier jobs have moved behind the new ones.
        let passes: Vec<&str> = before.lines().rev().take_while(is_pass).collect();
        known.extend(passes.iter().rev());
    }
    lines_of_file(before, edited, &joined(known), disputed) + &joined(new.iter().copied())
}

/// What a line is about: `MaxArraySize` for a setting, and `NodeName=n1` for a record.
fn subject(line: &str) -> Option<&str> {
    let mut words = line.split_whitespace();
    let first = words.next().filter(|first| !first.starts_with('#'))?;
    let (key, _) = first.split_once('=')?;
    let is_record = key.ends_with("Name") && key != "ClusterName"
        || words.next().is_some_and(|second| second.contains('='));
    Some(if is_record { first } else { key })
}

/// The lines of the fuller import, each of which answers to at most one of the earlier.
struct Counterparts<'a> {
    lines: Vec<&'a str>,
    is_taken: Vec<bool>,
    /// The places of each line and of each subject, from last to first.
    places: BTreeMap<&'a str, Vec<usize>>,
}

impl<'a> Counterparts<'a> {
    fn new(text: &'a str) -> Self {
        let lines: Vec<&str> = text.lines().collect();
        let mut places: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (place, &line) in lines.iter().enumerate().rev() {
            for key in [Some(line), subject(line)].into_iter().flatten() {
                places.entry(key).or_default().push(place);
            }
        }
        Self {
            is_taken: vec![false; lines.len()],
            lines,
            places,
        }
    }

    fn take(&mut self, key: &str) -> Option<usize> {
        let places = self.places.get_mut(key)?;
        let place = std::iter::from_fn(|| places.pop()).find(|&place| !self.is_taken[place])?;
        self.is_taken[place] = true;
        Some(place)
    }
}

fn lines_of_file(before: &str, edited: &str, after: &str, disputed: &mut u32) -> String {
    let patch = DiffOptions::new()
        .set_context_len(before.len() + edited.len())
        .create_patch(before, edited);
    let changes = patch.hunks().iter().flat_map(|hunk| hunk.lines());
    let changes: Vec<(&Line<str>, &str)> = changes
        .map(|change| match change {
            Line::Context(line) | Line::Delete(line) | Line::Insert(line) => {
                (change, line.trim_end_matches('\n'))
            }
        })
        .collect();

    let mut theirs = Counterparts::new(after);
    let mut places = vec![None; changes.len()];
    // Lines that are the same pair up first, and then those about the same thing.
    for is_exact in [true, false] {
        for (place, (change, line)) in places.iter_mut().zip(&changes) {
            if place.is_none() && !matches!(change, Line::Insert(_)) {
                let key = if is_exact { Some(*line) } else { subject(line) };
                *place = key.and_then(|key| theirs.take(key));
            }
        }
    }
    // What stands for each imported line. The first is for what comes before them all.
    let mut merged = vec![String::new()];
    merged.extend(theirs.lines.iter().map(|&line| joined([line])));
    let mut deleted = BTreeMap::new();
    for ((change, line), place) in changes.iter().zip(&places) {
        if let (Line::Delete(_), &Some(place)) = (change, place) {
            deleted.extend(subject(line).map(|subject| (subject, (*line, place))));
            merged[place + 1].clear();
            if theirs.lines[place] != *line {
                merged[place + 1] = format!("{OVERRULED}{}\n", theirs.lines[place]);
            }
        }
    }
    let mut last = 0;
    let is_old = |(change, _): &(&Line<str>, &str)| !matches!(change, Line::Insert(_));
    let old_end = changes.iter().rposition(is_old).map_or(0, |last| last + 1);
    for (number, ((change, line), place)) in changes.iter().zip(&places).enumerate() {
        last = place.map_or(last, |place| place + 1);
        // What the user wrote at the end stays at the end.
        if number >= old_end {
            last = theirs.lines.len();
        }
        let Line::Insert(_) = change else { continue };
        let rival = subject(line).and_then(|subject| {
            let new = || Some(("", theirs.take(subject)?));
            deleted.remove(subject).or_else(new)
        });
        let Some((old, place)) = rival else {
            merged[last].extend([line, "\n"]);
            continue;
        };
        let imported = theirs.lines[place];
        let (line, is_disputed) = words(old, line, imported);
        // Lines that the user added after the old one stay.
        let own = merged[place + 1].lines();
        let own = joined(own.filter(|own| own.trim_start_matches(OVERRULED) != imported));
        let note = is_disputed.then(|| format!("{OVERRULED}{imported}\n"));
        *disputed += u32::from(is_disputed);
        merged[place + 1] = format!("{}{line}\n{own}", note.unwrap_or_default());
        last = place + 1;
    }
    merged.concat()
}

/// Merges one line's `Key=Value` words, and tells whether both sides changed the same one.
fn words(before: &str, edited: &str, after: &str) -> (String, bool) {
    fn key(word: &str) -> &str {
        word.split('=').next().unwrap_or(word)
    }
    fn find<'a>(line: &'a str, word: &str) -> Option<&'a str> {
        let mut words = line.split_whitespace();
        words.find(|other| key(other).eq_ignore_ascii_case(key(word)))
    }
    if after == before || after == edited {
        return (edited.to_owned(), false);
    }
    let (edited, comment) = edited.split_at(edited.find('#').unwrap_or(edited.len()));
    let new = after
        .split_whitespace()
        .filter(|word| find(edited, word).is_none());
    let (mut merged, mut is_disputed) = (Vec::new(), false);
    for word in edited.split_whitespace().chain(new) {
        let [old, ours, theirs] = [before, edited, after].map(|line| find(line, word));
        is_disputed |= ours != old && theirs != old && ours != theirs;
        merged.extend(if ours == old { theirs } else { ours });
    }
    merged.extend((!comment.is_empty()).then_some(comment));
    (merged.join(" "), is_disputed)
}

#[cfg(test)]
mod tests {
    use wasm_bindgen_test::wasm_bindgen_test;

    use super::*;

    fn merged(file: &str, texts: [&str; 3]) -> (String, u32) {
        let heading = format!("-- {file} --\n");
        let [before, edited, after] = texts.map(|text| format!("{heading}{text}"));
        let (text, disputed) = carry_over(&before, &edited, &after);
        (text.replacen(&heading, "", 1), disputed)
    }

    #[wasm_bindgen_test]
    fn both_sides_change_one_record() {
        let texts = [
            "# Assumed\nNodeName=a CPUs=2\nNodeName=b\nNodeName=c\n",
            "# Assumed\nNodeName=a CPUs=8 # more\n# mine\nNodeName=c\n",
            "NodeName=a CPUs=2 RealMemory=9\nNodeName=b\nNodeName=c\nNodeName=d\n",
        ];
        let expected = "NodeName=a CPUs=8 RealMemory=9 # more\n# mine\nNodeName=c\nNodeName=d\n";
        assert_eq!(merged("slurm.conf", texts), (expected.to_owned(), 0));
    }

    #[wasm_bindgen_test]
    fn the_edit_holds_and_the_imported_value_stays_in_sight() {
        let texts = ["", "MaxArraySize=5\n", "MaxArraySize=77\n"];
        let expected = format!("{OVERRULED}MaxArraySize=77\nMaxArraySize=5\n");
        assert_eq!(merged("slurm.conf", texts), (expected, 1));
    }

    #[wasm_bindgen_test]
    fn a_new_script_is_submitted_after_the_users_commands() {
        let texts = [
            "sbatch a.sh\nschedule\n",
            "sbatch a.sh\nschedule\nsbatch -n1\nscancel 2\n",
            "sbatch a.sh\nsbatch b.sh\nschedule\n",
        ];
        let expected = format!("{}sbatch b.sh\nschedule\n", texts[1]);
        assert_eq!(merged("commands", texts).0, expected);
    }

    #[wasm_bindgen_test]
    fn jobs_that_an_import_rewrites_stay_before_the_users_commands() {
        let texts = [
            "sbatch -n1\nrun\n",
            "sbatch -n1\nrun\nscancel 1\n",
            "sbatch -pa -n1\nrun\n",
        ];
        assert_eq!(
            merged("commands", texts).0,
            "sbatch -pa -n1\nrun\nscancel 1\n"
        );
    }

    #[wasm_bindgen_test]
    fn a_title_and_a_file_of_the_users_stay() {
        let before = "-- slurm.conf --\nA=1\n";
        let edited = "Mine\n-- slurm.conf --\nA=1\n-- gres.conf --\nName=gpu\n";
        let (text, _) = carry_over(before, edited, "-- slurm.conf --\nA=2\n");
        assert_eq!(text, edited.replace("A=1", "A=2"));
    }
}
