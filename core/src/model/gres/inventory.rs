//! Joins a node's `Gres=` with its lines of `gres.conf`. The node's line decides what there is;
//! `gres.conf` says which devices those are.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::{DeviceGroup, GPU, GresStock, is_share};
use crate::model::arrange::Arrange;
use crate::model::config::{DeclaredGres, GresLine, NodeShape};
use crate::model::diagnostic::Diagnostic;
use crate::model::sets::CoreSet;
use crate::model::span::Span;

/// Slurm tracks no more devices of one GRES on a node.
const MAX_DEVICES: usize = 1024;

/// The part of a line that the node's `Gres=` accounts for.
struct Entry<'a> {
    line: &'a GresLine,
    model: Option<Rc<str>>,
    count: u64,
}

/// A node's GRES, in the order of `GresTypes`, with shares after their GPUs.
pub fn take_stock(
    gres_types: &[String],
    shape: &NodeShape,
    lines: &[GresLine],
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<GresStock> {
    let gpu_at = gres_types.iter().position(|name| name == GPU);
    let mut names: Vec<(usize, &str)> = gres_types.iter().map(AsRef::as_ref).enumerate().collect();
    names.arrange_by_key(|&(at, name)| is_share(name) && Some(at) < gpu_at);

    let mut stocks: Vec<GresStock> = Vec::new();
    let mut gpus = Vec::new();
    for (_, name) in names {
        let mut stock = declared(name, &shape.gres);
        if stock.total == 0 || stocks.iter().any(|known| known.name == stock.name) {
            continue;
        }
        let lines: Vec<&GresLine> = lines.iter().filter(|line| line.name == name).collect();
        read_flags(&mut stock, &lines);
        let entries = match_lines(&stock, &lines);
        if is_share(name) {
            match stocks.iter().find(|stock| stock.is_gpu()) {
                Some(gpu) if gpu.devices > 0 => share_out(&mut stock, &entries, gpu, &gpus),
                _ => {
                    let message = format!("{name} is a share of a GPU, but this node has no GPU");
                    diagnostics.push(Diagnostic::error(shape.span, message));
                    continue;
                }
            }
        } else {
            let shared = name == GPU && shape.gres.iter().any(|gres| is_share(&gres.name));
            add_devices(&mut stock, &entries, shared, shape, diagnostics);
            if name == GPU {
                gpus = entries;
            }
        }
        stocks.push(stock);
    }
    stocks
}

fn declared(name: &str, items: &[DeclaredGres]) -> GresStock {
    let mut stock = GresStock {
        name: name.into(),
        ..GresStock::default()
    };
    for item in items.iter().filter(|item| item.name == name) {
        stock.total = stock.total.saturating_add(item.count);
        stock.no_consume |= item.no_consume;
        let Some(model) = item.model.as_deref().filter(|_| item.count > 0) else {
            continue;
        };
        match stock.models.iter_mut().find(|(known, _)| **known == *model) {
            Some((_, count)) => *count = count.saturating_add(item.count),
            None => stock.models.push((model.into(), item.count)),
        }
    }
    stock
}

fn read_flags(stock: &mut GresStock, lines: &[&GresLine]) {
    let flagged = |flag: &str| {
        let mut flags = lines.iter().flat_map(|line| &line.flags);
        flags.any(|given| given.eq_ignore_ascii_case(flag))
    };
    stock.explicit = flagged("explicit");
    let by_default = &*stock.name == "mps" && !lines.is_empty() && !flagged("all_sharing");
    stock.one_sharing = stock.is_share() && (by_default || flagged("one_sharing"));
    // Slurm binds cores only to the GRES for which it has a plugin.
    stock.count_only =
        flagged("CountOnly") || !matches!(&*stock.name, GPU | "mps" | "shard" | "nic");
}

/// Takes lines in the order of the node's types, up to the count of each. A node that names no
/// type takes any line, and forgets the line's type.
fn match_lines<'a>(stock: &GresStock, lines: &[&'a GresLine]) -> Vec<Entry<'a>> {
    let typed = (stock.models.iter()).map(|(model, count)| (Some(model.clone()), *count));
    let untyped = stock.models.is_empty().then_some((None, stock.total));
    let mut entries = Vec::new();
    for (model, mut left) in typed.chain(untyped) {
        for &line in lines {
            let given = line.model.as_deref().unwrap_or_default();
            if left > 0 && model.iter().all(|model| model.eq_ignore_ascii_case(given)) {
                let listed = line.files.len().max(1) as u64;
                let count = line.count.unwrap_or(listed).min(left);
                left -= count;
                let model = model.clone();
                entries.push(Entry { line, model, count });
            }
        }
    }
    entries
}

fn add_devices(
    stock: &mut GresStock,
    entries: &[Entry],
    shared: bool,
    shape: &NodeShape,
    diagnostics: &mut Vec<Diagnostic>,
) {
    if entries.iter().all(|entry| entry.line.files.is_empty()) {
        return;
    }
    let distinct = |entry: &Entry| entry.model.is_some() || entry.line.cores.is_some();
    let grouped = shared || entries.iter().any(distinct);
    let linked = grouped && entries.iter().any(|entry| !entry.line.links.is_empty());
    let per_gpu = shape.restricted_cores_per_gpu as usize * usize::from(stock.is_gpu());
    let mut taken = shape.system_cores.clone();
    for entry in entries {
        let first = stock.devices;
        let count = entry.count.min((MAX_DEVICES - first) as u64) as usize;
        stock.devices += count;
        if linked {
            stock.links.resize(stock.devices, entry.line.links.clone());
        }
        if grouped {
            let sockets = sockets_of(entry.line, shape, diagnostics);
            let size = if shared { 1 } else { count.max(1) };
            let mut restrict = || {
                let near = entry.line.cores.iter().flat_map(CoreSet::ones);
                let own: CoreSet = near
                    .filter(|core| !taken.contains(*core))
                    .take(per_gpu * size)
                    .collect();
                taken.union_with(&own);
                own
            };
            let starts = (first..stock.devices).step_by(size);
            stock.groups.extend(starts.map(|start| DeviceGroup {
                model: entry.model.clone(),
                devices: start..start + size,
                count: size as u64,
                sockets: sockets.clone(),
                restricted: restrict(),
                span: entry.line.span,
            }));
        }
    }
    stock.total = stock.devices as u64;
}

fn sockets_of(line: &GresLine, shape: &NodeShape, diagnostics: &mut Vec<Diagnostic>) -> Vec<usize> {
    let Some(cores) = &line.cores else {
        return Vec::new();
    };
    let width = shape.cores_per_socket as usize;
    let sockets: Vec<usize> = (0..shape.sockets as usize)
        .filter(|socket| cores.count_ones(socket * width..(socket + 1) * width) > 0)
        .collect();
    let everywhere = sockets.len() == shape.sockets as usize;
    let listed = cores.ones().count();
    if listed != sockets.len() * width || !(everywhere || sockets.len() == 1) {
        diagnostics.push(off_socket_boundaries(line.span));
    }
    if everywhere && shape.restricted_cores_per_gpu == 0 {
        Vec::new()
    } else {
        sockets
    }
}

fn off_socket_boundaries(span: Span) -> Diagnostic {
    let message = "these cores are neither one whole socket nor the whole node, so Slurm would \
                   drain the node; the playground keeps it, and uses the sockets that they lie on";
    Diagnostic::warning(span, message).with_hint("List cores, not threads, counting from 0.")
}

/// Gives each GPU the shares of the line that names its file, or an even part of all shares.
fn share_out(stock: &mut GresStock, entries: &[Entry], gpu: &GresStock, gpus: &[Entry]) {
    let by_file = entries.iter().any(|entry| !entry.line.files.is_empty());
    let mut files = (gpus.iter()).flat_map(|gpu| gpu.line.files.iter().take(gpu.count as usize));
    let mut left = stock.total;
    for (device, group) in gpu.groups.iter().enumerate() {
        let count = if by_file {
            let file = files.next();
            let mut lines = entries.iter();
            let named = lines.find(|entry| entry.line.files.iter().any(|own| Some(own) == file));
            named.map_or(0, |entry| entry.count / entry.line.files.len() as u64)
        } else {
            left / (gpu.devices - device) as u64
        };
        left = left.saturating_sub(count);
        stock.groups.push(DeviceGroup {
            count,
            ..group.clone()
        });
    }
    stock.devices = gpu.devices;
}
