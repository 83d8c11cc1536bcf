//! What `sbatch` makes of its options before it asks the controller.

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use crate::model::command::{Hint, JobOptions, Spread};
use crate::model::config::Config;
use crate::model::gres::GresRequest;
use crate::model::hostlist;
use crate::model::obstacle::Obstacle;
use crate::model::obstacle::gres::{GresObstacle, GresRefusal};
use crate::model::obstacle::life::{LifeObstacle, RequestFault};
use crate::model::option::JobOption;
use crate::model::site_script::ScriptRun;
use crate::model::time::Instant;
use crate::select::gres::{GresReader, JobCounts, ResolvedGresOptions, resolve};

/// More names than any cluster here has nodes.
const MOST_NAMES: usize = 1 << 17;
/// It begins a licence in `--tres-per-task`.
const LICENCE: &str = "license/";

/// A request on its way to the controller.
#[derive(Clone, Debug)]
pub struct JobSubmission {
    pub options: Rc<JobOptions>,
    pub counts: JobCounts,
    pub cores_per_socket: Option<u32>,
    pub threads_per_core: Option<u32>,
    /// Only a site's script sets these two.
    pub max_cpus: Option<u32>,
    pub site_factor: i32,
    pub script_run: Option<Rc<ScriptRun>>,
}

/// `sbatch` gives up, and prints `lines` as errors.
pub struct ClientError {
    pub lines: Vec<String>,
    pub obstacle: Box<Obstacle>,
}

impl From<String> for ClientError {
    fn from(line: String) -> Self {
        let obstacle = Box::new(LifeObstacle::from(RequestFault::Client(line.clone())).into());
        Self {
            lines: alloc::vec![line],
            obstacle,
        }
    }
}

impl JobSubmission {
    pub fn new(
        config: &Config,
        options: Rc<JobOptions>,
        now: Instant,
    ) -> Result<Self, ClientError> {
        let mut draft = Self::unchecked(options);
        draft.check(now)?;
        draft.check_services(config)?;
        draft
            .resolve_gres(config, GresReader::Client)
            .map_err(|refusal| ClientError {
                lines: refusal
                    .complaint()
                    .into_iter()
                    .chain([refusal.message().into()])
                    .collect(),
                obstacle: Box::new(GresObstacle::Refused(refusal).into()),
            })?;
        Ok(draft)
    }

    pub fn unchecked(options: Rc<JobOptions>) -> Self {
        let one_thread = options
            .hint
            .filter(|hint| *hint != Hint::Multithread)
            .map(|_| 1);
        let one_core = options
            .hint
            .filter(|hint| *hint == Hint::MemoryBound)
            .map(|_| 1);
        let mut draft = Self {
            counts: JobCounts {
                tasks: options.tasks,
                min_nodes: options.min_nodes,
                max_nodes: options.max_nodes.filter(|most| *most > 0),
                tasks_per_node: options.tasks_per_node,
                tasks_per_socket: options.tasks_per_socket,
                sockets_per_node: options.sockets_per_node,
                cpus_per_task: options.cpus_per_task,
                min_cpus: 0,
            },
            cores_per_socket: one_core.or(options.cores_per_socket),
            threads_per_core: one_thread.or(options.threads_per_core),
            max_cpus: None,
            site_factor: 0,
            script_run: None,
            options,
        };
        let tasks = draft.reconcile_tasks_and_nodes();
        draft.count_cpus(tasks);
        draft
    }

    /// Gives the task count that `sbatch` reckons with, whether or not it sends one.
    fn reconcile_tasks_and_nodes(&mut self) -> u32 {
        let (options, counts) = (&self.options, &mut self.counts);
        let listed = options
            .nodelist
            .as_deref()
            .map(listed_names)
            .unwrap_or_default();
        if !listed.is_empty() && counts.min_nodes.is_none() {
            counts.min_nodes = Some(listed.iter().collect::<BTreeSet<_>>().len() as u32);
        }
        let nodes = counts.min_nodes.unwrap_or(1);
        let exact = counts.max_nodes.is_none_or(|most| most == nodes);
        let mut tasks = counts.tasks.unwrap_or(1);
        match (counts.tasks, counts.tasks_per_node) {
            (None, None) if exact && (counts.min_nodes.is_some() || options.extra_node_info) => {
                let layout = [
                    counts.sockets_per_node,
                    self.cores_per_socket,
                    self.threads_per_core,
                ];
                tasks = layout
                    .into_iter()
                    .flatten()
                    .fold(nodes.max(1), u32::saturating_mul);
                counts.tasks = layout.iter().any(Option::is_some).then_some(tasks);
            }
            (None, Some(each)) if exact => tasks = nodes.saturating_mul(each),
            (Some(tasks), _) if counts.min_nodes.is_some() => {
                counts.max_nodes = counts.max_nodes.map(|most| most.min(tasks));
                if tasks < nodes {
                    (counts.min_nodes, counts.max_nodes) = (Some(tasks), Some(tasks));
                }
            }
            _ => {}
        }
        if options.distribution.nodes == Some(Spread::Arbitrary) && counts.tasks.is_none() {
            tasks = listed.len() as u32;
            counts.tasks = Some(tasks);
        }
        tasks
    }

    fn count_cpus(&mut self, tasks: u32) {
        let counts = &mut self.counts;
        counts.min_cpus = if self.options.overcommit {
            counts.min_nodes.unwrap_or(1).max(1)
        } else {
            tasks.saturating_mul(counts.cpus_per_task.unwrap_or(1))
        };
        if let (None, Some(tasks), Some(each @ 1..)) =
            (counts.min_nodes, counts.tasks, counts.tasks_per_node)
        {
            counts.min_nodes = Some(tasks.div_ceil(each));
        }
    }

    fn check(&self, now: Instant) -> Result<(), String> {
        let options = &self.options;
        if let Some(Spread::Plane(size @ 1..)) = options.distribution.nodes {
            let (tasks, nodes) = (options.tasks.unwrap_or(1), options.min_nodes.unwrap_or(1));
            if nodes.saturating_sub(1).saturating_mul(size) >= tasks {
                return Err("Too few processes for the requested {plane,node} distribution".into());
            }
        }
        if let Some((begin, deadline)) = options.begin.zip(options.deadline)
            && deadline.resolve(now) < begin.resolve(now)
        {
            return Err("Incompatible begin and deadline time specification".into());
        }
        if options.distribution.nodes == Some(Spread::Arbitrary) && options.nodelist.is_none() {
            return Err("With Arbitrary distribution you need to specify a nodelist or hostfile with the -w option".into());
        }
        Ok(())
    }

    /// `--licenses`, and the licences of `--tres-per-task` for all tasks.
    pub fn licences(&self) -> String {
        let tasks = u64::from(self.counts.tasks.unwrap_or(1));
        let for_all = |item: &str| {
            let (name, count) = item.split_once([':', '=']).unwrap_or((item, "1"));
            count.parse::<u64>().map_or(item.into(), |count| {
                format!("{name}:{}", count.saturating_mul(tasks))
            })
        };
        let items = self
            .options
            .gres
            .tres_per_task
            .iter()
            .flat_map(|list| list.split(','));
        let of_tasks = items
            .filter_map(|item| item.strip_prefix(LICENCE))
            .map(for_all);
        Vec::from_iter(self.options.licences.iter().cloned().chain(of_tasks)).join(",")
    }

    /// Options that `sbatch` refuses unless the cluster is set up for them.
    fn check_services(&self, config: &Config) -> Result<(), ClientError> {
        let has = |option| self.options.origins.of(option).is_some();
        let (fault, lines) = match &self.options.clusters {
            _ if has(JobOption::ResvPorts) && !has(JobOption::Stepmgr) && !config.jobs.enable_stepmgr => (
                RequestFault::PortsNeedStepManager,
                "Slurmstepd step management must be enabled to use --resv-ports for job allocations".into(),
            ),
            Some(names) if !config.accounting.database => (
                RequestFault::ClustersNeedDatabase,
                format!(
                    "Problem talking to database\n'{names}' can't be reached now, or it is an invalid entry for --cluster.  \
                     Use 'sacctmgr list clusters' to see available clusters."
                ),
            ),
            _ => return Ok(()),
        };
        Err(ClientError {
            lines: lines.lines().map(String::from).collect(),
            obstacle: Box::new(LifeObstacle::from(fault).into()),
        })
    }

    pub fn resolve_gres(
        &mut self,
        config: &Config,
        reader: GresReader,
    ) -> Result<Vec<GresRequest>, GresRefusal> {
        resolve_gres(config, &self.options, &mut self.counts, reader)
    }
}

pub fn resolve_gres(
    config: &Config,
    options: &JobOptions,
    counts: &mut JobCounts,
    reader: GresReader,
) -> Result<Vec<GresRequest>, GresRefusal> {
    let given = &options.gres;
    let gres = given.gres.as_deref();
    let gres = gres.filter(|list| !list.is_empty() && !list.eq_ignore_ascii_case("none"));
    let for_each_task = given.tres_per_task.iter().flat_map(|list| list.split(','));
    let per_job = gres_list(&given.gpus, []);
    let per_node = gres_list(&given.gpus_per_node, gres);
    let per_socket = gres_list(&given.gpus_per_socket, []);
    let per_task = gres_list(
        &given.gpus_per_task,
        for_each_task.filter(|item| !item.starts_with(LICENCE)),
    );
    let options = ResolvedGresOptions {
        per_job: per_job.as_deref(),
        per_node: per_node.as_deref(),
        per_socket: per_socket.as_deref(),
        per_task: per_task.as_deref(),
        cpus_per_gpu: given.cpus_per_gpu,
        memory_per_gpu: given.memory_per_gpu,
        tasks_per_gpu: given.tasks_per_gpu,
    };
    resolve(config, &options, counts, reader)
}

/// The items of a `--gpus` option as GRES, and then the others.
fn gres_list<'a>(
    gpus: &Option<String>,
    others: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    let mut list: Option<String> = None;
    let mut add = |prefix, item| match &mut list {
        Some(list) => list.extend([",", prefix, item]),
        None => list = Some([prefix, item].concat()),
    };
    if let Some(gpus) = gpus {
        let items = gpus.split(',').filter(|item| !item.is_empty());
        items.for_each(|item| add("gpu:", item));
    }
    others.into_iter().for_each(|item| add("", item));
    list
}

/// With any repeats. A list that cannot be read counts as one name, which no node has.
pub fn listed_names(list: &str) -> Vec<String> {
    hostlist::expand(list, MOST_NAMES).unwrap_or_else(|_| alloc::vec![list.into()])
}
