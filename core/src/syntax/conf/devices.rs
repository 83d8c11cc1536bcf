//! The devices that a node finds, against those that its line names.
//!
//! The rules are under "The GPUs that a node has" in `docs/rules/nodes.md`.

use alloc::format;
use alloc::vec::Vec;

use crate::model::assumption::Fact;
use crate::model::config::{DeclaredGres, GresLine, Node};
use crate::model::diagnostic::Severity;
use crate::model::gres::GPU;
use crate::model::registration::{Lack, Shortfall};
use crate::model::span::Span;
use crate::syntax::reader::Reader;
use crate::syntax::values::is_any;

/// How a node learns of its GPUs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GpuSource {
    AutoDetect,
    File,
    /// `gres.conf` has no line for any GPU, so it is taken to have been left out.
    NotGiven,
}

/// Adds the GPUs that the node's `lines` need not list, and gives what it is still short of.
/// `is_overridden` under `config_overrides`.
pub fn complete(
    reader: &mut Reader,
    node: &Node,
    source: GpuSource,
    is_overridden: bool,
    lines: &mut Vec<GresLine>,
) -> Option<Shortfall> {
    let total = |items: &[DeclaredGres]| {
        let own = items.iter().filter(|gres| gres.name == GPU);
        own.map(|gres| gres.count).reduce(u64::saturating_add)
    };
    let configured = total(&node.shape.gres)?;
    let configured_at = node.shape.origins.of("Gres").unwrap_or(node.shape.span);
    let listed = lines.iter().find(|line| line.name == GPU);
    let reported_at = (node.hardware.origins.of("Gres")).or(listed.map(|line| line.span));
    let found = gpus(reader, node, source, is_overridden, lines, configured_at);
    let reported = total(&found)?;
    (reported < configured).then(|| Shortfall {
        lack: Lack::Gres {
            name: GPU.into(),
            corrected: found.into_iter().filter(|gres| gres.count > 0).collect(),
        },
        reported,
        configured,
        reported_at,
        configured_at,
    })
}

fn devices(line: &GresLine) -> u64 {
    match line.files.len() as u64 {
        0 => line.count.unwrap_or(1),
        files => files,
    }
}

fn is_of_type(declared: &DeclaredGres, model: Option<&str>) -> bool {
    (declared.model.as_deref())
        .is_none_or(|wanted| model.is_some_and(|model| is_any(model, &[wanted])))
}

/// The node's `Gres=`, with the GPUs that it finds.
fn gpus(
    reader: &mut Reader,
    node: &Node,
    source: GpuSource,
    is_overridden: bool,
    lines: &mut Vec<GresLine>,
    span: Span,
) -> Vec<DeclaredGres> {
    // Slurm passes over a GPU without a device file.
    lines.retain(|line| {
        line.name != GPU || !line.files.is_empty() || line.flags.contains(&"CountOnly")
    });
    let mut found = node.shape.gres.clone();
    for (place, declared) in node
        .shape
        .gres
        .iter()
        .enumerate()
        .filter(|(_, gres)| gres.name == GPU)
    {
        let is_alike =
            |gres: &&DeclaredGres| gres.name == GPU && is_of_type(declared, gres.model.as_deref());
        let earlier: u64 = node.shape.gres[..place]
            .iter()
            .filter(is_alike)
            .map(|gres| gres.count)
            .sum();
        let gpu_lines = || lines.iter().filter(|line| line.name == GPU);
        let own = gpu_lines().filter(|line| is_of_type(declared, line.model.as_deref()));
        let (listed, wanted) = (
            own.map(devices).fold(0, u64::saturating_add),
            earlier + declared.count,
        );
        let present = present(node, declared).unwrap_or(wanted);
        let has = if source == GpuSource::File {
            listed.min(present)
        } else {
            present
        }
        .min(wanted);
        found[place].count = has.saturating_sub(earlier);
        // Slurm goes by the node's line where nothing tells its GPUs apart.
        let differ = declared.model.is_some() || gpu_lines().any(|line| line.cores.is_some());
        let kept = if differ && has > 0 && !is_overridden {
            has
        } else {
            wanted
        };
        if listed >= kept {
            continue;
        }
        let first: u64 = gpu_lines().map(devices).fold(0, u64::saturating_add);
        lines.push(GresLine {
            name: GPU.into(),
            model: declared.model.clone(),
            files: (first..first + kept - listed)
                .map(|index| format!("/dev/gpu{index}"))
                .collect(),
            span,
            ..GresLine::default()
        });
        let cause = match source {
            GpuSource::File => continue,
            GpuSource::AutoDetect => "With `AutoDetect` the node finds its own GPUs",
            GpuSource::NotGiven => "gres.conf lists no GPUs",
        };
        let origin = if node.hardware.gres.is_some() {
            "`hardware`"
        } else {
            "the node's line"
        };
        let message = format!(
            "{cause}, so they come from {origin}, and are assumed to be equally close to all cores."
        );
        reader.assume(
            Fact::Affinity,
            Severity::Warning,
            span,
            &message,
            Some("scontrol -o show node"),
        );
    }
    found
}

/// How many such GPUs its hardware has, if that is known. A type need only be part of a GPU's name.
fn present(node: &Node, declared: &DeclaredGres) -> Option<u64> {
    let wanted = declared
        .model
        .as_deref()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let fits = |gres: &&DeclaredGres| {
        gres.name == GPU
            && (gres.model.as_ref())
                .is_none_or(|model| model.to_ascii_lowercase().contains(&wanted))
    };
    Some(
        node.hardware
            .gres
            .as_ref()?
            .iter()
            .filter(fits)
            .map(|gres| gres.count)
            .sum(),
    )
}
