//! What a job would really be given and charged.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::rc::Rc;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::controller::Controller;
use crate::controller::sched::rehearsal::allocation_alone;
use crate::explain::sentences::background;
use crate::explain::words;
use crate::model::allocation::Allocation;
use crate::model::command::Sharing;
use crate::model::config::MemoryRequest;
use crate::model::job::Job;
use crate::model::time::{Duration, TimeLimit};
use crate::policy::accounts::SelectedResources;
use crate::view::Grant;

/// `then` is as far as the cluster was played. A job that has not started by then is placed on an idle one.
pub fn of_parts(asked: &Controller, then: &Controller, job: &Job) -> Vec<Grant> {
    let part = |id| {
        let submitted = asked.jobs.get(id)?;
        let later = then.jobs.find(submitted.label());
        let (job, allocation) = match later.and_then(|job| Some((job, job.allocation()?.clone()))) {
            Some(started) => started,
            None => (submitted, Rc::new(allocation_alone(asked, id)?)),
        };
        Some(grant(asked, job, &allocation, submitted.weight()))
    };
    job.parts()
        .map(part)
        .collect::<Option<_>>()
        .unwrap_or_default()
}

fn grant(controller: &Controller, job: &Job, allocation: &Allocation, tasks: u32) -> Grant {
    let (config, accounting) = (&controller.config, &controller.accounting);
    let partition = config.partition(job.partition);
    let shares = || allocation.shares.each();
    let memory =
        (config.select.parameters.memory).then(|| shares().map(|share| share.memory).sum());
    let mut devices = BTreeMap::<String, u64>::new();
    for gres in shares().flat_map(|share| &share.gres) {
        *devices.entry(gres.kind.to_string()).or_default() += gres.count;
    }
    let limit = job.spec.time_limit.unwrap_or(partition.max_time);
    let held = (accounting.resources).of_job(config, job, SelectedResources::of(allocation));
    let factor = accounting.usage_factor(job);
    let billing = accounting.resources.bill(config, partition, &held) * factor;
    let amounts = [words::count(allocation.cpus(), "CPU")]
        .into_iter()
        .chain(memory.map(|size| format!("{} of memory", words::memory(size))))
        .chain(
            devices
                .iter()
                .map(|(kind, count)| format!("{count} × {kind}")),
        );
    let summary = format!(
        "{}{} on {} of partition {}, {}",
        if tasks > 1 {
            format!("For each of {tasks} tasks, ")
        } else {
            String::new()
        },
        words::list(amounts),
        words::count(allocation.nodes.len(), "node"),
        partition.name,
        limit
            .finite()
            .map_or("without a time limit".into(), |limit| format!(
                "for up to {}",
                words::duration(limit)
            )),
    );
    let mut grant = Grant {
        summary,
        partition: partition.name.clone(),
        account: job.spec.account.as_deref().map(String::from),
        qos: job.qos.map(|id| accounting.qos(id).name.clone()),
        nodes: allocation.nodes.len() as u32,
        cpus: allocation.cpus(),
        memory,
        gres: devices
            .iter()
            .map(|(kind, count)| format!("{kind}:{count}"))
            .collect(),
        time_limit: limit.finite().map(|limit| limit.0),
        tasks,
        billing,
        charge: String::new(),
        notes: Vec::new(),
    };
    grant.charge = charge(
        &grant,
        !partition.billing_weights.is_empty(),
        factor,
        config.accounting.database,
    );
    grant.notes = notes(controller, job, &grant, limit);
    grant
}

fn charge(grant: &Grant, is_weighted: bool, factor: f64, keeps_accounts: bool) -> String {
    let unit = if is_weighted || factor != 1.0 {
        "billing-hour"
    } else {
        "CPU-hour"
    };
    let hours = |amount: f64| match libm::round(amount * 100.0) / 100.0 {
        1.0 => format!("1 {unit}"),
        rounded => format!("{rounded} {unit}s"),
    };
    let whole = grant.time_limit.map(|limit| {
        let total = grant.billing * f64::from(grant.tasks) * limit as f64 / Duration::HOUR.0 as f64;
        let who = if grant.tasks > 1 {
            "all tasks run to their"
        } else {
            "it runs to its"
        };
        format!(", and {} if {who} time limit", hours(total))
    });
    let rate = format!(
        "{} for each hour that {} runs{}",
        hours(grant.billing),
        if grant.tasks > 1 { "a task" } else { "it" },
        whole.unwrap_or_default()
    );
    let own = match grant.account.as_ref().filter(|_| keeps_accounts) {
        Some(account) => format!("Account {account} is charged {rate}."),
        None => format!("It uses {rate}."),
    };
    let weights =
        is_weighted.then(|| format!("the TRESBillingWeights of partition {}", grant.partition));
    let factor = grant
        .qos
        .as_ref()
        .filter(|_| factor != 1.0)
        .map(|qos| format!("the UsageFactor of QOS {qos}, {factor}"));
    let rules = Vec::from_iter(weights.into_iter().chain(factor));
    let rules = (!rules.is_empty()).then(|| format!("That goes by {}.", words::list(rules)));
    words::paragraph([own].into_iter().chain(rules))
}

fn notes(controller: &Controller, job: &Job, grant: &Grant, limit: TimeLimit) -> Vec<String> {
    let (options, stated) = (&job.spec.options, &job.spec.stated);
    let partition = controller.config.partition(job.partition);
    let cpus = (grant.cpus > stated.min_cpus).then(|| {
        let why = match background::exclusive_partition(partition) {
            Some(cause) => cause.clause,
            None if options.sharing == Sharing::Exclusive => "it takes whole nodes".into(),
            None if controller.config.select.linear => "this cluster gives out whole nodes".into(),
            None if job.request.min_cpus > stated.min_cpus
                || job.request.min_cpus_per_node_raised =>
            {
                "MaxMemPerCPU allows its memory only with more CPUs".into()
            }
            None if !job.request.gres.is_empty() => {
                "CPUs come with its devices, and in whole cores".into()
            }
            None => "this cluster gives out whole cores or sockets".into(),
        };
        format!(
            "It asks for {} and gets {}, as {why}.",
            words::count(stated.min_cpus, "CPU"),
            grant.cpus
        )
    });
    let memory = match (grant.memory, job.request.memory) {
        (None, _) => Some("This cluster doesn't count memory, so none is set aside for it.".into()),
        _ if job.request.memory_stated || options.gres.memory_per_gpu.is_some() => None,
        (_, None | Some(MemoryRequest::PerNode(0) | MemoryRequest::PerCpu(0))) => Some(
            "It asks for no memory, and there is no default, so it takes all of each node's."
                .into(),
        ),
        _ => Some(String::from(
            "It asks for no memory, so it gets the default.",
        )),
    };
    let time = (options.time_limit.is_none() && limit.finite().is_some())
        .then(|| String::from("It gives no time limit, so it gets the default."));
    [cpus, memory, time].into_iter().flatten().collect()
}
