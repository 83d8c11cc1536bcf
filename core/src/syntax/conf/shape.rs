//! The hardware on a `NodeName` line, with Slurm's repairs of counts that don't add up.

use alloc::format;
use alloc::vec::Vec;

use super::{Described, last};
use crate::model::config::{Config, DeclaredGres, NodeShape};
use crate::syntax::limits;
use crate::syntax::reader::{Field, Reader};
use crate::syntax::values::*;

/// `None` if the node is larger than the limit.
pub fn read(reader: &mut Reader, line: &Described, config: &Config) -> Option<NodeShape> {
    let mut shape = NodeShape {
        memory: 1,
        weight: 1,
        span: line.head.span,
        ..NodeShape::default()
    };
    layout(reader, line, &mut shape)?;
    for field in &line.fields {
        shape.origins.set(field.name, field.span);
        let outcome = setting(field, &mut shape);
        reader.check(field, outcome);
    }
    if let Some(field) =
        last(&line.fields, "MemSpecLimit").filter(|_| shape.system_memory >= shape.memory)
    {
        reader.warn(
            field.span,
            "This is all of the node's memory, so Slurm ignores it.",
        );
        shape.system_memory = 0;
    }
    if let Some(field) = last(&line.fields, "Gres") {
        for gres in shape
            .gres
            .extract_if(.., |gres| !config.gres_types.contains(&gres.name))
        {
            reader.warn(
                field.span,
                format!(
                    "Slurm ignores `{}` here, as `GresTypes` doesn't list it.",
                    gres.name
                ),
            );
        }
    }
    system_cores(reader, line, config.select.system_cores_first, &mut shape);
    Some(shape)
}

fn layout(reader: &mut Reader, line: &Described, shape: &mut NodeShape) -> Option<()> {
    let mut given = |name| {
        let field = last(&line.fields, name)?;
        reader
            .check(field, number::<u16>(&field.value))
            .map(|count| u64::from(count.max(1)))
    };
    let boards = given("Boards").unwrap_or(1);
    let (cores, threads) = (
        given("CoresPerSocket").unwrap_or(1),
        given("ThreadsPerCore").unwrap_or(1),
    );
    let cpus = given("CPUs");
    let from_cpus = cpus
        .filter(|cpus| cpus % (cores * threads) == 0)
        .map(|cpus| cpus / (cores * threads));
    let per_board = given("SocketsPerBoard").map(|count| count * boards);
    let sockets = per_board
        .or(given("Sockets"))
        .or(from_cpus)
        .unwrap_or(boards);
    let all_threads = sockets.saturating_mul(cores * threads);
    if all_threads > limits::CPUS_PER_NODE.into() {
        reader.exceed(
            line.head.span,
            limits::CPUS_PER_NODE as usize,
            "CPUs in a node",
        );
        return None;
    }
    let fitting = cpus.filter(|cpus| [sockets, sockets * cores, all_threads].contains(cpus));
    if let Some(field) = last(&line.fields, "CPUs").filter(|_| cpus != fitting) {
        let layout = format!("{sockets} sockets × {cores} cores × {threads} threads");
        reader.warn(
            field.span,
            format!("This doesn't fit {layout}, so Slurm takes {all_threads} CPUs."),
        );
    }
    shape.boards = if sockets < boards { 1 } else { boards as u32 };
    shape.sockets = sockets as u32;
    shape.cores_per_socket = cores as u32;
    shape.threads_per_core = threads as u32;
    shape.cpus = fitting.unwrap_or(all_threads) as u32;
    Some(())
}

fn setting(field: &Field, shape: &mut NodeShape) -> Parsed<()> {
    let value = field.value.as_str();
    match field.name {
        "RealMemory" => shape.memory = megabytes(value)?,
        "MemSpecLimit" => shape.system_memory = megabytes(value)?,
        "RestrictedCoresPerGPU" => shape.restricted_cores_per_gpu = number::<u16>(value)?.into(),
        "TmpDisk" => shape.tmp_disk = megabytes(value)?,
        "SuspendTime" => shape.suspend_time = Some(timeout(value)?),
        "Weight" => shape.weight = limit(value)?.unwrap_or(u32::MAX).min(u32::MAX - 1),
        "Features" if items(value).count() > limits::FEATURES_PER_NODE => {
            return Err(format!(
                "the limit is {} features",
                limits::FEATURES_PER_NODE
            ));
        }
        "Features" => shape.features = names(value),
        "Gres" => shape.gres = declared_gres(value)?,
        _ => {}
    }
    Ok(())
}

/// Items of the form `name[:type][:no_consume][:count]`.
pub fn declared_gres(text: &str) -> Parsed<Vec<DeclaredGres>> {
    let item = |item: &str| {
        let mut parts: Vec<&str> = item.split(':').collect();
        let amount = parts[1..].last().and_then(|last| count(last).ok());
        parts.truncate(parts.len() - usize::from(amount.is_some()));
        let no_consume = parts
            .extract_if(1.., |part| is_any(part, &["no_consume"]))
            .count()
            > 0;
        let (name, model) = match parts[..] {
            [name] => (name.into(), None),
            [name, model] => (name.into(), Some(model.into())),
            _ => return expected("`name[:type][:no_consume]:count`", item),
        };
        Ok(DeclaredGres {
            name,
            model,
            count: amount.unwrap_or(1).min(1 << 44),
            no_consume,
        })
    };
    let all: Vec<DeclaredGres> = items(text)
        .take(limits::DEVICES_PER_NODE)
        .map(item)
        .collect::<Parsed<_>>()?;
    let gpus: u64 = all
        .iter()
        .filter(|gres| gres.name == "gpu")
        .map(|gres| gres.count)
        .sum();
    if gpus > limits::DEVICES_PER_NODE as u64 {
        return Err(format!(
            "the limit is {} GPUs in a node",
            limits::DEVICES_PER_NODE
        ));
    }
    Ok(all)
}

fn system_cores(reader: &mut Reader, line: &Described, from_first: bool, shape: &mut NodeShape) {
    let per_core = shape.cpus_per_core();
    if let Some(field) = last(&line.fields, "CpuSpecList") {
        for cpu in reader
            .check(field, indexes(&field.value, shape.cpus))
            .unwrap_or_default()
        {
            shape.system_cores.insert((cpu / per_core) as usize);
        }
    } else if let Some(field) = last(&line.fields, "CoreSpecCount") {
        let mut kept = reader
            .check(field, number::<u32>(&field.value))
            .unwrap_or(0);
        if kept >= shape.cores() {
            reader.warn(
                field.span,
                "This is all of the node's cores, so Slurm keeps only one.",
            );
            kept = 1;
        }
        // They are dealt round the sockets, from one end of each.
        for turn in 0..kept {
            let core = turn % shape.sockets * shape.cores_per_socket + turn / shape.sockets;
            shape.system_cores.insert(
                (if from_first {
                    core
                } else {
                    shape.cores() - 1 - core
                }) as usize,
            );
        }
    }
}
