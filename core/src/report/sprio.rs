//! `sprio`: the factors of waiting jobs' priorities. A capital letter is weighted, a small one not.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::format::{FormatFields, Key, Layout, sort, sort_steps};
use super::job::JobView;
use super::text::{self, NULL};
use super::{Printed, Request};
use crate::model::command::CommandOption;
use crate::model::config::PriorityWeights;
use crate::model::ids::{PartitionId, QosId};
use crate::policy::accounts::resources::weight_of;
use crate::policy::priority::{Breakdown, Scales, choices};

const FIELDS: FormatFields = FormatFields(
    "Age:A:AGE age:a:AGE Assoc:B:ASSOC assoc:b:ASSOC Share:F:FAIRSHARE share:f:FAIRSHARE
    Size:J:JOBSIZE size:j:JOBSIZE Partition:P:PARTITION partition:p:PARTITION Qos:Q:QOS qos:q:QOS
    Tres:T:TRES tres:t:TRES Total:Y:PRIORITY total:y:PRIORITY Site:S:SITE Nice:N:NICE Id:i:JOBID
    Account:o:ACCOUNT QosName:n:QOSNAME PartitionName:r:PARTITION User:u:USER",
);
const LONG: &str =
    "%.15i %9r %.8u %.8o %.10Y %.10S %.10A %.10B %.10F %.10J %.10P %.10n %.10Q %.11N %.20T";
const LONG_NORMALISED: &str = "%.15i %9r %.8u %.8o %10y %10a %10b %10f %10j %10p %10n %10q %20t";

struct Row<'a> {
    job: JobView<'a>,
    partition: PartitionId,
    qos: Option<QosId>,
    /// All zero for a priority that was set by hand.
    parts: Breakdown,
    resources: Vec<f64>,
}

pub fn print(request: Request) -> Printed {
    let settings = &request.controller.config.priority;
    if !settings.multifactor {
        return Err(
            "You are not running a supported priority plugin\n(priority/basic).\n\
                    Only 'priority/multifactor' is supported."
                .into(),
        );
    }
    let layout = Layout::of(request, FIELDS, &default_format(request))?;
    if request.has(CommandOption::Weights) {
        return Ok(layout.print(request, &[()], |(), column| {
            weight_text(&settings.weights, column.field.name)
        }));
    }
    let mut rows = rows(request);
    if rows.is_empty() && request.has(CommandOption::Jobs) {
        return Ok("Unable to find jobs matching user/id(s) specified\n".into());
    }
    rows.retain(|row| {
        request.keeps(CommandOption::Jobs, &row.job.id.to_string())
            && request.keeps_user(CommandOption::User, row.job.user)
            && request.keeps(CommandOption::Partition, &value(row, "PartitionName"))
    });
    for (letter, sign) in sort_steps(request.value(CommandOption::Sort).unwrap_or("i")) {
        let invalid = || request.error(&format!("Invalid sort specification: {letter}"));
        let field = FIELDS.lettered(letter).ok_or_else(invalid)?.name;
        sort(&mut rows, sign, |row| {
            let text = value(row, field);
            text.parse().map_or(Key::Text(text), Key::Number)
        });
    }
    Ok(layout.print(request, &rows, |row, column| value(row, column.field.name)))
}

fn default_format(request: Request) -> String {
    let normalised = request.has(CommandOption::Norm);
    if request.has(CommandOption::Long) {
        return if normalised { LONG_NORMALISED } else { LONG }.into();
    }
    let weights = &request.controller.config.priority.weights;
    let mut format = String::from(if request.has(CommandOption::User) {
        "%.15i %9r %.8u"
    } else {
        "%.15i %9r"
    });
    format.push_str(if normalised { " %10y" } else { " %.10Y %.10S" });
    for letter in "ABFJPQT".chars() {
        let factor = FIELDS.lettered(letter).map_or("", |field| field.name);
        let width = if letter == 'T' { 20 } else { 10 };
        if !["0", NULL].contains(&weight_text(weights, factor).as_str()) {
            let small = letter.to_ascii_lowercase();
            format += &if normalised {
                format!(" %{width}{small}")
            } else {
                format!(" %.{width}{letter}")
            };
        }
    }
    format
}

fn rows(request: Request<'_>) -> Vec<Row<'_>> {
    let controller = request.controller;
    let flags = controller.config.priority.flags;
    let scales = Scales::new(&controller.accounting, &controller.config);
    let mut rows = Vec::new();
    for job in JobView::all(controller, flags.calculate_running) {
        let is_due = flags.accrue_always
            || job
                .times
                .eligible
                .is_some_and(|begin| begin <= controller.now);
        if is_due && job.priority.value > 0 && (job.is_pending() || flags.calculate_running) {
            rows.extend(choices(&job).map(|(partition, qos)| {
                let weighed = (!job.priority.fixed).then(|| {
                    let resources = scales.resources(&controller.accounting, &job, partition);
                    let parts = scales.breakdown(&controller.accounting, &job, partition, qos);
                    (parts, resources.collect())
                });
                let (parts, resources) = weighed.unwrap_or_default();
                Row {
                    job: job.clone(),
                    partition,
                    qos,
                    parts,
                    resources,
                }
            }));
        }
    }
    rows
}

/// A factor's weight, and its weighted value in `parts`.
fn factor(weights: &PriorityWeights, parts: &Breakdown, field: &str) -> Option<(u32, f64)> {
    Some(match field.to_ascii_lowercase().as_str() {
        "age" => (weights.age, parts.common.age),
        "assoc" => (weights.association, parts.common.association),
        "share" => (weights.fair_share, parts.common.fair_share),
        "size" => (weights.job_size, parts.common.job_size),
        "partition" => (weights.partition, parts.partition),
        "qos" => (weights.qos, parts.qos),
        "site" => (1, parts.site.into()),
        _ => return None,
    })
}

fn weight_text(weights: &PriorityWeights, field: &str) -> String {
    match field {
        "Id" => "Weights".into(),
        "Tres" => text::resource_weights(&weights.tres, false),
        _ => text::or(
            factor(weights, &Breakdown::default(), field).map(|(weight, _)| weight),
            "",
        ),
    }
}

fn value(row: &Row, field: &str) -> String {
    let Row { job, parts, .. } = row;
    let (config, accounting) = (&job.controller.config, &job.controller.accounting);
    let weights = &config.priority.weights;
    let weighted = field.starts_with(char::is_uppercase);
    match (field, factor(weights, parts, field)) {
        (_, Some((_, points))) if weighted || job.priority.fixed => format!("{points:.0}"),
        (_, Some((weight, points))) => format!("{:.7}", points / f64::from(weight.max(1))),
        ("Total", _) if job.priority.fixed => job.priority.value.to_string(),
        ("Total", _) => parts.total().to_string(),
        ("total", _) if job.priority.fixed => format!("{:.14}", f64::from(job.priority.value)),
        ("total", _) => format!("{:.14}", parts.sum() / f64::from(u32::MAX)),
        ("Nice", _) => parts.nice.to_string(),
        ("Id", _) => job.id.to_string(),
        ("Account", _) => text::or(job.spec.account.as_ref(), NULL),
        ("QosName", _) => text::or(row.qos.map(|id| &accounting.qos(id).name), NULL),
        ("PartitionName", _) => config.partition(row.partition).name.clone(),
        ("User", _) => job.owner().name.clone(),
        _ => {
            let counted = accounting.resources.names.iter().zip(&row.resources);
            let item = |(name, points): (&String, &f64)| match weighted {
                true => format!("{name}={points:.0}"),
                false => format!("{name}={:.2}", points / weight_of(&weights.tres, name)),
            };
            text::join(counted.filter(|(_, points)| **points != 0.0).map(item), ",")
        }
    }
}
