//! The jobs and nodes that pass a filter.

use alloc::collections::BTreeSet;
use alloc::string::ToString;
use alloc::vec::Vec;

use crate::controller::Controller;
use crate::model::config::Config;
use crate::model::hostlist;
use crate::model::ids::{JobId, JobLabel, PartitionId};
use crate::model::job::{Job, JobState};
use crate::model::sets::NodeSet;
use crate::syntax::limits;
use crate::syntax::values::outside_brackets;
use crate::view::{Field, Filter, JobRow};

pub struct Selection<'a> {
    filter: &'a Filter,
    /// `None` without a filter.
    jobs: Option<BTreeSet<JobId>>,
    /// Those that the filter names, or that its jobs may use.
    pub nodes: NodeSet,
}

impl<'a> Selection<'a> {
    pub fn new(controller: &Controller, filter: &'a Filter) -> Self {
        let config = &*controller.config;
        let mut selection = Self {
            filter,
            jobs: None,
            nodes: config.all_nodes(),
        };
        if filter.is_empty() {
            return selection;
        }
        let mut listed = NodeSet::default();
        (filter.values(Field::Node)).for_each(|list| listed |= &nodes_named(config, list));
        let ids: BTreeSet<JobId> = (filter.values(Field::Job).flat_map(outside_brackets))
            .flat_map(|id| records_named(controller, id))
            .collect();
        let passes = |job: &&Job| {
            selection.passes(|field, value| match field {
                Field::Job => ids.contains(&job.id),
                Field::Node => nodes_of(job).is_some_and(|nodes| nodes.overlaps(&listed)),
                Field::User => controller.users[job.user.index()].name == value,
                Field::Account => job.spec.account.as_deref() == Some(value),
                Field::Partition => {
                    (partitions_of(job).iter()).any(|id| config.partition(*id).name == value)
                }
                Field::Reason => job.is_pending() && job.reason.to_string() == value,
                Field::State => {
                    list_of(job) == value || job.state().to_string().eq_ignore_ascii_case(value)
                }
                Field::Name => *job.spec.name == *value,
            })
        };
        let jobs: Vec<&Job> = controller.jobs.all().filter(passes).collect();
        if selection.has(Field::Node) {
            selection.nodes &= &listed;
        }
        if selection.has(Field::Partition) {
            let named = filter.values(Field::Partition);
            selection.nodes &= &nodes_in(
                config,
                named.filter_map(|name| config.partition_named(name)),
            );
        }
        if selection.is_about_jobs() && !jobs.is_empty() {
            let partitions = jobs.iter().flat_map(|job| partitions_of(job)).copied();
            let mut usable = nodes_in(config, partitions.collect::<BTreeSet<_>>());
            (jobs.iter().filter_map(|job| nodes_of(job))).for_each(|nodes| usable |= nodes);
            selection.nodes &= &usable;
        }
        selection.jobs = Some(jobs.iter().map(|job| job.id).collect());
        selection
    }

    fn has(&self, field: Field) -> bool {
        self.filter.values(field).next().is_some()
    }

    fn passes(&self, meets: impl Fn(Field, &str) -> bool) -> bool {
        self.filter.terms.iter().all(|term| {
            let mut values = self.filter.values(term.field);
            values.any(|value| meets(term.field, value))
        })
    }

    /// It says more than where to look.
    pub fn is_about_jobs(&self) -> bool {
        let mut fields = self.filter.terms.iter().map(|term| term.field);
        fields.any(|field| !matches!(field, Field::Node | Field::Partition))
    }

    pub fn holds(&self, job: JobId) -> bool {
        self.jobs.as_ref().is_none_or(|jobs| jobs.contains(&job))
    }

    /// A refused submission has a row, and no job.
    pub fn holds_refused(&self, row: &JobRow) -> bool {
        self.passes(|field, value| match field {
            Field::Job => outside_brackets(value).any(|id| id == row.job),
            Field::User => row.user == value,
            Field::Partition => row.partition.split(',').any(|name| name == value),
            Field::State => value == "ended" || row.state.eq_ignore_ascii_case(value),
            Field::Name => row.name == value,
            Field::Node | Field::Account | Field::Reason => false,
        })
    }
}

/// The part of the queue that lists it.
pub fn list_of(job: &Job) -> &'static str {
    match job.state() {
        JobState::Pending => "waiting",
        state if state.is_finished() => "ended",
        _ => "running",
    }
}

/// The one it runs or ran in; while it waits, all that it may run in.
pub fn partitions_of(job: &Job) -> &[PartitionId] {
    match job.is_pending() {
        true => &job.spec.partitions,
        false => core::slice::from_ref(&job.partition),
    }
}

/// Those it runs or ran on; while it waits, those that are planned for it or that it asks for.
pub fn nodes_of(job: &Job) -> Option<&NodeSet> {
    match job.is_pending() {
        true => job.planned_nodes().or(job.request.required_nodes.as_ref()),
        false => job.allocation().map(|allocation| &allocation.nodes),
    }
}

pub fn nodes_in(config: &Config, partitions: impl IntoIterator<Item = PartitionId>) -> NodeSet {
    let mut nodes = NodeSet::default();
    (partitions.into_iter()).for_each(|id| nodes |= &config.partition(id).nodes);
    nodes
}

pub fn nodes_named(config: &Config, list: &str) -> NodeSet {
    let names = hostlist::expand(list, limits::NODES).unwrap_or_default();
    let ids = names.iter().filter_map(|name| config.node_ids.get(name));
    ids.copied().collect()
}

/// `7` stands for every task or part of job 7, and `7_[2-9]` for the tasks that have no record yet.
pub fn records_named(controller: &Controller, id: &str) -> Vec<JobId> {
    let jobs = &controller.jobs;
    let rest = id.split_once("_[").map(|(array, _)| array);
    match JobLabel::parse(rest.unwrap_or(id)) {
        Some(JobLabel::Plain(id)) if rest.is_none() => {
            let mut records = Vec::new();
            for job in jobs.array_records(id) {
                match job.het.is_some_and(|het| het.leader == id) {
                    true => records.extend(job.parts()),
                    false => records.push(job.id),
                }
            }
            records
        }
        label => Vec::from_iter(label.and_then(|label| Some(jobs.find(label)?.id))),
    }
}
