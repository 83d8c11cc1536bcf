//! The lines of `glossary.txt`, whose head describes its form. An import finds Slurm's words by
//! them, and an answer says what those mean.

pub(super) static TABLE: &str = include_str!("glossary.txt");

/// A step's error ends in words that would mean something else of a job.
pub const ERROR_OF_STEP: &str = "Unable to create step";

/// The lines under a heading.
pub fn section(name: &str) -> impl Iterator<Item = &'static str> + Clone {
    let heading = |line: &'static str| line.strip_prefix('[')?.strip_suffix(']');
    TABLE
        .lines()
        .skip_while(move |line| heading(line) != Some(name))
        .skip(1)
        .take_while(move |line| heading(line).is_none())
}

/// The rows of a section whose lines are `name = value`.
pub fn pairs(name: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    section(name).filter_map(|line| line.split_once(" = "))
}

/// Every form of the words in a section, with the place of its entry.
pub fn keys(name: &str) -> impl Iterator<Item = (usize, &'static str)> {
    section(name)
        .enumerate()
        .filter(|(_, line)| !line.is_empty() && !line.starts_with(' '))
        .flat_map(|(place, line)| line.split(" | ").map(move |key| (place, key)))
}

/// The name and text of each field of the entry at that place.
pub fn fields(name: &str, place: usize) -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = section(name).skip(place + 1);
    lines
        .map_while(|line| line.strip_prefix("  "))
        .map(|line| line.split_once(' ').unwrap_or((line, "")))
}
