//! Finds the scenario that dropped or pasted files belong to, and adds them to it.
//!
//! A scenario keeps the files that it was imported from. To add more, all are imported again, and
//! the user's edits are carried over.

use slurmscope::app::{
    contents, describes_cluster, import, includes_file, is_batch_script, is_saved_scenario,
    sections,
};

use crate::edit::opened;
use crate::merge::carry_over;
use crate::protocol::{Bookmark, Cause, Destination, File, Import, Imported, Origin, Unedited};

/// The name under which a scenario's own text joins its first import.
const START: &str = "scenario.case";
const LONGEST_QUOTE: usize = 50;

pub fn apply(request: Import, current: &Bookmark) -> Result<(Bookmark, Cause), Unedited> {
    let Import {
        mut files,
        sources,
        destination,
    } = request;
    files.retain(|(_, text)| !text.trim().is_empty());
    match &files[..] {
        [] => return Err("there is nothing to import: it is empty".to_owned().into()),
        [(_, text)] if is_saved_scenario(text) => {
            let bookmark = Bookmark::new(text.clone(), Origin::Own);
            import(&borrowed(&files))?;
            return Ok((opened(bookmark), Cause::Opened));
        }
        _ => {}
    }
    let told = tell(&files, &current.text);
    if told.added.is_empty() {
        // The core may know what to run instead.
        let advice = import(&borrowed(&files)).err().unwrap_or_default();
        let what = told.passed_over.first().map_or("that", String::as_str);
        return Err(format!("nothing of Slurm's was found in {what}. {advice}")
            .trim_end()
            .into());
    }
    let only_scripts = files.iter().all(|(_, text)| is_batch_script(text));
    let is_apart = files.iter().any(|(_, text)| is_saved_scenario(text))
        || current.origin != Origin::Own && !only_scripts;
    if is_apart || destination == Some(Destination::New) {
        return begin(files, told);
    }
    let earlier = in_effect(&sources);
    if only_scripts {
        // The same script again is another job.
        return add(files, sources, &current.text, told);
    }
    let count = files.len();
    files.retain(|(_, text)| !earlier.iter().any(|(_, known)| is_same(known, text)));
    if files.is_empty() {
        return Err(Unedited::Known);
    }
    if destination.is_none() && could_be_another_cluster(&files, &earlier, &current.text) {
        // What can't be imported either way needs no question.
        import(&borrowed(&files))?;
        // Nor does what can go only one way.
        let has_state = sections(&current.text)
            .iter()
            .any(|section| section.name == "state");
        let joined = [&[(START, current.text.as_str())], &borrowed(&files)[..]].concat();
        if sources.is_empty() && has_state && import(&joined).is_err() {
            return begin(files, told);
        }
        return Err(Unedited::Ambiguous);
    }
    let told = if files.len() < count {
        tell(&files, &current.text)
    } else {
        told
    };
    add(files, sources, &current.text, told)
}

fn borrowed(files: &[File]) -> Vec<(&str, &str)> {
    files
        .iter()
        .map(|(name, text)| (name.as_str(), text.as_str()))
        .collect()
}

fn is_same(one: &str, other: &str) -> bool {
    one.trim().lines().eq(other.trim().lines())
}

/// A file replaces its namesake of an earlier import.
fn in_effect(sources: &[Vec<File>]) -> Vec<(&str, &str)> {
    let mut all: Vec<(&str, &str)> = Vec::new();
    for files in sources {
        all.retain(|(name, _)| name.is_empty() || files.iter().all(|(later, _)| later != name));
        all.extend(borrowed(files));
    }
    all
}

fn could_be_another_cluster(files: &[File], earlier: &[(&str, &str)], text: &str) -> bool {
    let mut unasked = borrowed(files);
    unasked.retain(|(name, file)| !is_batch_script(file) && !includes_file(text, name));
    let is_namesake = |name: &str| !name.is_empty() && earlier.iter().any(|file| file.0 == name);
    if files.iter().any(|(name, _)| is_namesake(name)) {
        true
    } else if earlier.is_empty() {
        // Nothing says that a cluster which was typed or sent is the one that printed this.
        unasked.iter().any(|(name, _)| !name.ends_with(".conf")) || describes_cluster(&unasked)
    } else {
        describes_cluster(&unasked) && describes_cluster(earlier)
    }
}

fn begin(mut files: Vec<File>, told: Imported) -> Result<(Bookmark, Cause), Unedited> {
    name_scripts(&mut files, "", &[]);
    let text = import(&borrowed(&files))?.scenario;
    let imported = Imported {
        is_history: has_recorded_starts(&text),
        is_new: true,
        files,
        ..told
    };
    Ok((Bookmark::new(text, Origin::Own), Cause::Imported(imported)))
}

fn add(
    mut files: Vec<File>,
    mut sources: Vec<Vec<File>>,
    text: &str,
    told: Imported,
) -> Result<(Bookmark, Cause), Unedited> {
    name_scripts(&mut files, text, &in_effect(&sources));
    let before = match sources.is_empty() {
        true => None,
        false => Some(import(&in_effect(&sources))?),
    };
    if before.is_none() {
        files.insert(0, (START.to_owned(), text.to_owned()));
    }
    sources.push(files);
    let after = import(&in_effect(&sources))?;
    let (text, disputed) = match before {
        Some(before) => carry_over(&before.scenario, text, &after.scenario),
        None => (after.scenario, 0),
    };
    let imported = Imported {
        files: sources.pop().unwrap_or_default(),
        disputed,
        is_history: has_recorded_starts(&text),
        ..told
    };
    Ok((Bookmark::new(text, Origin::Own), Cause::Imported(imported)))
}

fn has_recorded_starts(text: &str) -> bool {
    (text.lines()).any(|line| line.starts_with("recorded ") && line.contains(" StartTime="))
}

/// What the files add to the scenario that has this `text`, and what of them is passed over.
fn tell(files: &[File], text: &str) -> Imported {
    let found = contents(&borrowed(files));
    let unused = found.unused_files.into_iter();
    let (mut added, mut passed_over): (Vec<_>, Vec<_>) =
        unused.partition(|name| includes_file(text, name));
    added.extend(Some(found.counts).filter(|counts| !counts.is_empty()));
    let is_of_unused_file = |line: &str| {
        let is_unused = |name: &str| passed_over.iter().any(|unused| name.ends_with(unused));
        files
            .iter()
            .any(|(name, text)| is_unused(name) && text.contains(line))
    };
    let lines = found.unused_lines;
    // A lone brace would say nothing of where it stands.
    let telling = lines.iter().find(|line| line.contains(char::is_alphabetic));
    if let Some(first) = telling
        .or(lines.first())
        .filter(|first| !is_of_unused_file(first))
    {
        let (quote, rest) = first.split_at(first.floor_char_boundary(LONGEST_QUOTE));
        let quote = format!("“{quote}{}”", if rest.is_empty() { "" } else { "…" });
        let has_line = |(_, text): &&File| text.lines().any(|line| line.trim() == first.trim());
        let mut sources = files.iter().filter(has_line);
        let place = match (sources.next(), sources.next()) {
            (Some((name, _)), None) if files.len() > 1 => format!(" in {name}"),
            _ => String::new(),
        };
        passed_over.push(match lines.len() {
            1 => format!("{quote}{place}"),
            count => format!("{count} lines, such as {quote}{place}"),
        });
    }
    Imported {
        added,
        passed_over,
        ..Imported::default()
    }
}

/// Gives each script a name that no other file has.
fn name_scripts(files: &mut [File], text: &str, earlier: &[(&str, &str)]) {
    let mut given: Vec<String> = Vec::new();
    for (name, _) in files.iter_mut().filter(|(_, text)| is_batch_script(text)) {
        let own = name.rsplit('/').next().unwrap_or_default();
        let (stem, ending) = own.split_at(own.rfind('.').unwrap_or(own.len()));
        let candidate = |number: u32| match (own, number) {
            ("", _) => format!("job{number}.sh"),
            (_, 1) => own.to_owned(),
            _ => format!("{stem}-{number}{ending}"),
        };
        let is_free = |name: &String| {
            !given.contains(name)
                && earlier.iter().all(|file| file.0 != name)
                && !text.contains(&format!("-- {name} --"))
        };
        *name = (1..).map(candidate).find(is_free).unwrap_or_default();
        given.push(name.clone());
    }
}
