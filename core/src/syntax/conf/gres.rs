//! `gres.conf`, and the GPUs that it lacks.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::rc::Rc;
use alloc::string::ToString;
use alloc::vec;
use alloc::vec::Vec;

use super::{last, records};
use crate::model::assumption::Fact;
use crate::model::config::{Config, GresLine, NodeShape};
use crate::model::diagnostic::Severity;
use crate::model::gres::take_stock;
use crate::model::hostlist;
use crate::model::sets::CoreSet;
use crate::syntax::limits;
use crate::syntax::reader::{Field, Reader};
use crate::syntax::source::Sections;
use crate::syntax::values::*;

/// What the file says of one node.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Mentions {
    lines: Vec<usize>,
    detects: bool,
}

pub fn read(reader: &mut Reader, sections: &Sections, config: &mut Config) {
    let mut lines = Vec::new();
    let mut mentions = vec![Mentions::default(); config.nodes.len()];
    for record in records::read(reader, sections, "gres.conf") {
        let span = record[0].span;
        let fields = reader.fields("gres.conf", record);
        let nodes = last(&fields, "NodeName").map_or_else(
            || config.all_nodes(),
            |field| reader.known_nodes(config, field),
        );
        if !reader.spend_names(nodes.len(), span) {
            return;
        }
        let detects = last(&fields, "AutoDetect").map(|field| !is_any(&field.value, &["off"]));
        let mut line = GresLine {
            span,
            ..GresLine::default()
        };
        for field in &fields {
            let outcome = setting(reader, field, &mut line);
            reader.check(field, outcome);
        }
        if line.name.is_empty() && detects.is_none() {
            reader.error(span, "This line needs a `Name=`.");
        }
        for node in nodes.iter() {
            let mention = &mut mentions[node.index()];
            mention.detects = detects.unwrap_or(mention.detects);
            mention
                .lines
                .extend((!line.name.is_empty()).then_some(lines.len()));
        }
        lines.push(line);
    }
    let mut shared = BTreeMap::new();
    for (node, mention) in config.nodes.iter_mut().zip(mentions) {
        let applying = shared
            .entry((Rc::as_ptr(&node.shape), mention))
            .or_insert_with_key(|(_, mention)| {
                let mut own = mention
                    .lines
                    .iter()
                    .map(|index| lines[*index].clone())
                    .collect();
                add_missing_gpus(reader, &node.shape, mention.detects, &mut own);
                let mut faults = Vec::new();
                let stock = take_stock(&config.gres_types, &node.shape, &own, &mut faults);
                faults.into_iter().for_each(|fault| reader.report(fault));
                Rc::<[_]>::from(stock)
            });
        node.gres = applying.clone();
    }
}

fn setting(reader: &mut Reader, field: &Field, line: &mut GresLine) -> Parsed<()> {
    let value = field.value.as_str();
    match field.name {
        "Name" => line.name = value.into(),
        "Type" => line.model = Some(value.into()),
        "Count" => line.count = Some(count::<u64>(value)?.min(1 << 44)),
        "MultipleFiles" => line.files = vec![value.into()],
        "File" => {
            line.files = hostlist::expand(value, limits::DEVICES_PER_NODE)
                .map_err(|fault| fault.to_string())?;
        }
        "Cores" => {
            let mut cores = CoreSet::default();
            indexes(value, limits::CPUS_PER_NODE)?
                .into_iter()
                .for_each(|core| cores.insert(core as usize));
            line.cores = Some(cores);
        }
        "Links" => line.links = items(value).map(number).collect::<Parsed<_>>()?,
        "Flags" => {
            line.flags = reader
                .flags("gres.conf Flags", field)
                .iter()
                .map(|flag| flag.name)
                .collect()
        }
        _ => {}
    }
    Ok(())
}

/// Real Slurm would find them by itself or drain the node. Neither helps someone who has only
/// `slurm.conf` at hand.
fn add_missing_gpus(
    reader: &mut Reader,
    shape: &NodeShape,
    detects: bool,
    lines: &mut Vec<GresLine>,
) {
    let span = shape.origins.of("Gres").unwrap_or(shape.span);
    let only_counted = |line: &GresLine| line.flags.contains(&"CountOnly");
    lines.retain(|line| line.name != "gpu" || !line.files.is_empty() || only_counted(line));
    let devices = |line: &GresLine| match line.files.len() as u64 {
        0 => line.count.unwrap_or(1),

        files => files,
    };
    let gpus = || shape.gres.iter().filter(|gres| gres.name == "gpu");
    for (position, declared) in gpus().enumerate() {
        let model = declared.model.as_deref();
        let fits = |other: Option<&str>| {
            model.is_none_or(|model| other.is_some_and(|other| is_any(other, &[model])))
        };
        let wanted: u64 = gpus()
            .take(position + 1)
            .filter(|gres| fits(gres.model.as_deref()))
            .map(|gres| gres.count)
            .sum();
        let listed = || lines.iter().filter(|line| line.name == "gpu");
        let found: u64 = listed()
            .filter(|line| fits(line.model.as_deref()))
            .map(devices)
            .sum();
        if found >= wanted {
            continue;
        }
        let first: u64 = listed().map(devices).sum();
        let files = (first..first + wanted - found)
            .map(|index| format!("/dev/gpu{index}"))
            .collect();
        lines.push(GresLine {
            name: "gpu".into(),
            model: declared.model.clone(),
            files,
            span,
            ..GresLine::default()
        });
        let cause = if detects {
            "With `AutoDetect` the node finds its own GPUs"
        } else {
            "gres.conf lacks some GPUs"
        };
        let message = format!(
            "{cause}, so they come from the node's line, and are assumed to be equally close to all cores."
        );
        reader.assume(
            Fact::Affinity,
            Severity::Warning,
            span,
            &message,
            Some("scontrol -o show node"),
        );
    }
}
