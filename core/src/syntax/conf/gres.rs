//! `gres.conf`, and the devices that each node gets from it.

use alloc::collections::BTreeMap;

use alloc::rc::Rc;
use alloc::string::ToString;
use alloc::vec;
use alloc::vec::Vec;

use super::devices::{self, GpuSource};
use super::{last, records};
use crate::model::config::{Config, GresLine};
use crate::model::gres::{GPU, take_stock};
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
    let is_overridden = config.origins.of("config_overrides").is_some();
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
    let has_gpus = lines.iter().any(|line| line.name == GPU);
    let mut shared = BTreeMap::new();
    for (node, mention) in config.nodes.iter_mut().zip(mentions) {
        let key = (Rc::as_ptr(&node.shape), Rc::as_ptr(&node.hardware), mention);
        let (stock, shortfalls) = shared.entry(key).or_insert_with_key(|(.., mention)| {
            let mut own = mention
                .lines
                .iter()
                .map(|index| lines[*index].clone())
                .collect();
            let source = match (mention.detects, has_gpus) {
                (true, _) => GpuSource::AutoDetect,
                (false, true) => GpuSource::File,
                (false, false) => GpuSource::NotGiven,
            };
            let shortfall = devices::complete(reader, node, source, is_overridden, &mut own);
            let mut faults = Vec::new();
            let stock = take_stock(&config.gres_types, &node.shape, &own, &mut faults);
            faults.into_iter().for_each(|fault| reader.report(fault));
            (Rc::<[_]>::from(stock), Rc::<[_]>::from_iter(shortfall))
        });
        (node.gres, node.shortfalls) = (stock.clone(), shortfalls.clone());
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
