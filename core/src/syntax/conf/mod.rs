//! `slurm.conf`, `gres.conf`, `topology.conf`, `topology.yaml` and the `playground` section.

mod devices;
mod general;
mod gres;
pub mod groups;
mod hardware;
mod nodes;
mod parameters;
pub mod partitions;
mod power;
pub mod records;
mod shape;
pub mod site_script;
mod topology;
mod topology_units;
mod topology_yaml;

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

pub use self::nodes::node_state;
use self::records::ConfRecord;
use super::reader::{Field, Reader};
use super::source::Sections;
use super::values::is_any;
use crate::model::assumption::{Assumption, Extent, Fact};
use crate::model::config::Config;
use crate::model::diagnostic::Severity;
use crate::model::release::Release;

/// The newest version of the scenario format.
pub const FORMAT: u32 = 1;

/// The command that settles an assumption about the general settings.
pub const SHOW_CONFIG: &str = "scontrol show config";

/// Spellings that Slurm reads only where the line lacks another.
const OUTRANKED: [(&str, &str); 3] = [
    ("Procs", "CPUs"),
    ("Shared", "OverSubscribe"),
    ("Features", "Feature"),
];

/// A line that describes something by name, such as a node.
pub struct Described {
    pub head: Field,
    pub fields: Vec<Field>,
}

impl Described {
    fn read(reader: &mut Reader, record: ConfRecord) -> Option<Self> {
        let has = |key| record.iter().any(|pair| pair.key.eq_ignore_ascii_case(key));
        let outranked: Vec<&str> = OUTRANKED
            .into_iter()
            .filter(|(_, rival)| has(rival))
            .map(|(key, _)| key)
            .collect();
        let mut pairs = record
            .into_iter()
            .filter(|pair| !is_any(&pair.key, &outranked));
        let head = reader.fields("slurm.conf", pairs.next()).pop()?;
        let fields = match reader.catalog.find(head.name) {
            Some(scope) => reader.fields(scope.name, pairs),
            None => Vec::new(),
        };
        Some(Self { head, fields })
    }
}

/// The last of the fields with this name, as that is the one that counts.
pub fn last<'a>(fields: &'a [Field], name: &str) -> Option<&'a Field> {
    fields.iter().rfind(|field| field.name == name)
}

/// The lines of one kind, each with the fields of the `DEFAULT` lines above it put first.
fn with_defaults(lines: &[Described], kind: &str, inherited: fn(&str) -> bool) -> Vec<Described> {
    let (mut defaults, mut described) = (Vec::<Field>::new(), Vec::new());
    for Described { head, fields } in lines.iter().filter(|line| line.head.name == kind) {
        if head.value.eq_ignore_ascii_case("DEFAULT") {
            for field in fields.iter().filter(|field| inherited(field.name)) {
                defaults.retain(|old| old.name != field.name);
                defaults.push(field.clone());
            }
        } else {
            let kept = defaults
                .iter()
                .filter(|old| last(fields, old.name).is_none());
            described.push(Described {
                head: head.clone(),
                fields: kept.chain(fields).cloned().collect(),
            });
        }
    }
    described
}

pub fn read(reader: &mut Reader, sections: &Sections) -> Config {
    let mut config = Config::default();
    playground(reader, sections, &mut config);
    config.groups = groups::read(reader, sections);
    let (mut settings, mut described) = (Vec::new(), Vec::new());
    for record in records::read(reader, sections, "slurm.conf") {
        let kinds = [
            "NodeName",
            "PartitionName",
            "NodeSet",
            "DownNodes",
            "FrontendName",
            "PowerAction",
        ];
        if is_any(&record[0].key, &kinds) {
            described.extend(Described::read(reader, record));
        } else {
            settings.extend(reader.fields("slurm.conf", record));
        }
    }
    general::read(reader, &settings, &mut config);
    config.site_script = site_script::read(reader, sections, &settings);
    nodes::read(reader, &described, &mut config);
    partitions::read(reader, &described, &settings, &mut config);
    power::read(reader, &settings, &mut config);
    hardware::read(reader, sections, &mut config);
    gres::read(reader, sections, &mut config);
    hardware::compare(&mut config);
    hardware::note_boot_time(reader, &config);
    topology::read(reader, sections, &settings, &mut config);
    topology_yaml::check_partitions(reader, &config);
    config.mark_shapes();
    config
}

fn playground(reader: &mut Reader, sections: &Sections, config: &mut Config) {
    config.release = Release::REFERENCE;
    config.submit_host = Some("localhost".into());
    let pairs = records::read(reader, sections, "playground")
        .into_iter()
        .flatten();
    for field in reader.fields("playground", pairs) {
        let Field {
            name, value, span, ..
        } = &field;
        match (*name, Release::parse(value)) {
            ("SubmitHost", _) => {
                config.submit_host = (!is_any(value, &["ALL"])).then(|| value.clone());
                config.origins.set(name, *span);
            }
            ("Release", Some(release)) => {
                config.release = release;
                config.origins.set(name, *span);
            }
            ("Release", None) => reader.error(
                *span,
                format!("`{value}` is not a release such as 25.11.7."),
            ),
            _ if value.parse().is_ok_and(|format: u32| format <= FORMAT) => {}
            _ => reader.warn(
                *span,
                "This scenario is in a newer format, so parts of it may not be understood.",
            ),
        }
    }
    config.rules = config.release.rules();
    reader.release = config.release;
    let chosen = config
        .origins
        .of("Release")
        .map(|_| config.release.to_string());
    for line in sections.lines("playground") {
        // One about the release lapses once the section names another, or names one for the first time.
        let has_lapsed = |assumed: &Assumption| {
            let is_replaced =
                |chosen: &String| assumed.extent == Extent::ALL || !assumed.extent.covers(chosen);
            assumed.fact == Fact::Release && chosen.as_ref().is_some_and(is_replaced)
        };
        if let Some(assumed) =
            super::assumption::read(line.text).filter(|assumed| !has_lapsed(assumed))
        {
            reader.record(assumed, Severity::Note, line.whole());
        }
    }
}
