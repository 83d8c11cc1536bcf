//! What a form's GPUs need beside their own line: `GresTypes`, and devices in `gres.conf`.

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::text::{append, replace, without_lines};
use crate::model::config::{Config, NodeShape};
use crate::model::hostlist;
use crate::syntax::conf::records;
use crate::syntax::limits;
use crate::syntax::source::{Sections, statements};
use crate::syntax::values::{is_any, items, split_digits};

/// `2` and `a100:2` are GPUs, unless the cluster has another resource of that name.
pub(super) fn spelt_out(config: &Config, gres: &str) -> String {
    let one = |item: &str| {
        let name = item.split(':').next().unwrap_or_default();
        let is_model = config
            .nodes
            .iter()
            .flat_map(|node| &node.shape.gres)
            .any(|gres| {
                gres.name == "gpu"
                    && gres
                        .model
                        .as_deref()
                        .is_some_and(|model| is_any(name, &[model]))
            });
        let is_known = is_any(name, &["gpu", "mps", "shard", "none"])
            || config.gres_types.iter().any(|known| is_any(name, &[known]));
        // A new kind of card nearly always has a number in its name, and a new resource has none.
        let is_new_model = name.contains(|c: char| c.is_ascii_digit());
        match split_digits(name) {
            (_, "") => format!("gpu:{item}"),
            _ if !is_known && (is_model || is_new_model) => format!("gpu:{item}"),
            _ => item.into(),
        }
    };
    items(gres).map(one).collect::<Vec<_>>().join(",")
}

/// Adds the names in a node's `Gres` to `GresTypes`.
pub(super) fn declare(text: &str, config: &Config, gres: &str) -> String {
    let mut types = config.gres_types.clone();
    for name in items(gres).filter_map(|item| item.split(':').next()) {
        if !types.iter().any(|known| known == name) {
            types.push(name.into());
        }
    }
    let setting = format!("GresTypes={}", types.join(","));
    match config.origins.of("GresTypes") {
        _ if types.len() == config.gres_types.len() => text.into(),
        Some(span) if span.start < span.end => replace(text, vec![(span, setting)]),
        _ => append(text, "slurm.conf", &setting),
    }
}

/// The GPUs' lines in `gres.conf` that name exactly these nodes get the `new` names, or go.
pub(super) fn rename_devices(text: &str, old: &str, new: Option<&str>) -> String {
    let sections = Sections::of(text);
    let (mut changes, mut dropped) = (Vec::new(), Vec::new());
    for line in statements(sections.lines("gres.conf"), records::without_comment) {
        let (pairs, _) = records::pairs(&line);
        let find = |key, value| {
            let mut pairs = pairs.iter();
            pairs.find(|pair| is_any(&pair.key, &[key]) && pair.value == value)
        };
        match (find("NodeName", old), new) {
            (Some(nodes), Some(new)) => changes.push((nodes.span, format!("NodeName={new}"))),
            (Some(_), None) if find("Name", "gpu").is_some() => {
                dropped.push(line.first_line().number..line.last_line().number + 1);
            }
            _ => {}
        }
    }
    without_lines(&replace(text, changes), &dropped)
}

/// Lists the GPUs of these nodes in `gres.conf`, unless a line there may speak of them already.
pub(super) fn list_devices(text: &str, config: &Config, nodes: &str) -> String {
    let expand = |list: &str| hostlist::expand(list, limits::NODES).unwrap_or_default();
    let mut names = expand(nodes);
    names.sort_unstable();
    let sections = Sections::of(text);
    let mut lines = statements(sections.lines("gres.conf"), records::without_comment);
    let is_covered = lines.any(|line| {
        let (pairs, _) = records::pairs(&line);
        let value = |key| Some(&pairs.iter().find(|pair| is_any(&pair.key, &[key]))?.value);
        let is_own = |name: &String| names.binary_search(name).is_ok();
        value("Name").is_none_or(|name| name == "gpu")
            && value("NodeName").is_none_or(|list| expand(list).iter().any(is_own))
    });
    let node = names.first().and_then(|name| config.node_ids.get(name));
    let lines = node.map_or(Vec::new(), |id| {
        device_lines(nodes, &config.node(*id).shape)
    });
    match is_covered || lines.is_empty() {
        true => text.into(),
        false => append(text, "gres.conf", &lines.join("\n")),
    }
}

fn device_lines(nodes: &str, shape: &NodeShape) -> Vec<String> {
    let (mut lines, mut first) = (Vec::new(), 0);
    for gres in shape
        .gres
        .iter()
        .filter(|gres| gres.name == "gpu" && gres.count > 0)
    {
        let model = gres.model.as_ref();
        let model = model.map_or(String::new(), |model| format!(" Type={model}"));
        let files = match gres.count {
            1 => format!("{first}"),
            count => format!("[{first}-{}]", first + count - 1),
        };
        lines.push(format!(
            "NodeName={nodes} Name=gpu{model} File=/dev/nvidia{files}"
        ));
        first += gres.count;
    }
    lines
}
