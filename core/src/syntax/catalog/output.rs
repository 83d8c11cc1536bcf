//! The table of the fields that Slurm's commands print: which are read, and which are not modelled.

use crate::model::scenario::Standing;

static TABLE: &str = include_str!("output.txt");

/// Fields of one kind of record that are treated alike.
pub struct FieldGroup {
    pub record: &'static str,
    pub names: &'static str,
    pub standing: Standing,
    /// Values that say nothing, parted by spaces.
    pub usual: &'static str,
    pub help: &'static str,
}

/// Those of records, as `scontrol`, `sacctmgr` and JSON give them.
pub fn rows() -> impl Iterator<Item = FieldGroup> {
    all().filter(|row| !row.record.starts_with("columns of "))
}

pub fn all() -> impl Iterator<Item = FieldGroup> {
    let mut record = "";
    TABLE.lines().filter_map(move |line| {
        if let Some(heading) = line.strip_prefix('[') {
            record = heading.trim_end_matches(']');
        }
        let mut columns = line.splitn(4, '|').map(str::trim);
        let names = columns.next().filter(|names| !names.starts_with('#'))?;
        Some(FieldGroup {
            record,
            names,
            standing: match columns.next()? {
                "read" => Standing::Used,
                "irrelevant" => Standing::Irrelevant,
                _ => Standing::NotModelled,
            },
            usual: columns.next()?,
            help: columns.next()?,
        })
    })
}
