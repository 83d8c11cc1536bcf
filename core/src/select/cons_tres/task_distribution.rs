//! How many of a job's tasks, and so of its CPUs, go to each of its nodes.
//!
//! The rules are in `docs/rules/tasks-and-cores.md`, up to "Tasks on whole nodes". The options are
//! `--ntasks`, `--ntasks-per-node`, `--cpus-per-task`, `--overcommit` and `--distribution`.

use alloc::vec::Vec;

use crate::model::command::Spread;
use crate::model::ids::NodeId;
use crate::model::obstacle::placement::PlacementObstacle;
use crate::select::fit::{NodeFit, node_count};
use crate::select::request::SelectRequest;

/// What each of some like neighbours gets.
#[derive(Clone)]
pub struct NodeTasks {
    pub fit: NodeFit,
    pub tasks: u32,
    pub cpus: u32,
    threads: u32,
    /// The most tasks that the offered CPUs and the job's options allow.
    limit: u32,
    gres_limit: u32,
}

pub struct TaskDistribution<'a> {
    request: &'a SelectRequest<'a>,
    runs: Vec<NodeTasks>,
    asked: u32,
    left: u32,
}

pub fn plane_size(request: &SelectRequest) -> Option<u32> {
    match request.job_request.distribution.nodes {
        Some(Spread::Plane(size)) => Some(size.max(1)),
        _ => None,
    }
}

impl<'a> TaskDistribution<'a> {
    /// With GRES or `-m arbitrary`, each fit must stand for one node.
    pub fn new(request: &'a SelectRequest<'a>, fits: Vec<NodeFit>) -> Self {
        let asked = task_count(request, &fits);
        let was_weighed = fits.iter().any(|fit| fit.max_tasks > 0);
        let run = |(at, fit): (usize, NodeFit)| {
            let arbitrary = request.job_request.arbitrary_tasks.get(at).copied();
            let options = request
                .job_request
                .tasks_per_node
                .into_iter()
                .chain(arbitrary);
            let gres_limit = if request.gres.counts_per_task() {
                fit.offer.gres.task_limit(&request.gres)
            } else {
                was_weighed.then_some(fit.max_tasks)
            };
            NodeTasks {
                tasks: 0,
                cpus: 0,
                threads: request.config.node(fit.node).shape.cpus_per_core().max(1),
                limit: options.fold(fit.cpus / request.cpus_per_task, u32::min),
                gres_limit: gres_limit.unwrap_or(u32::MAX),
                fit,
            }
        };
        Self {
            request,
            runs: fits.into_iter().enumerate().map(run).collect(),
            asked,
            left: asked,
        }
    }

    /// Each node gets the CPUs of its tasks.
    pub fn on_offered_cpus(mut self) -> Result<Vec<NodeTasks>, PlacementObstacle> {
        let (job_request, width) = (self.request.job_request, self.request.cpus_per_task);
        let counts_per_task = self.request.gres.counts_per_task();
        if job_request.overcommit && !job_request.cpus_per_task_stated && !counts_per_task {
            self.first_cores();
            self.left = 0;
        } else if let Some(size) = plane_size(self.request) {
            self.planes(size);
        } else {
            self.first_cores();
            let step = |run: &NodeTasks| (run.threads / width).max(1);
            self.rounds(step, |run| run.limit.min(run.gres_limit));
            if self.request.config.rules.surplus_tasks_are_placed {
                self.rounds(step, |_| u32::MAX);
            } else if !counts_per_task {
                self.rounds(step, |run| run.limit);
            }
        }
        let rules = self.request.config.rules;
        self.finish(|run| {
            let for_tasks = run.tasks.saturating_mul(width);
            let for_gres = if rules.node_gets_gres_cpus {
                run.fit.gres_cpus
            } else {
                0
            };
            for_tasks.max(for_gres).min(run.fit.cpus)
        })
    }

    /// Each node gets all the CPUs that it offers.
    pub fn on_whole_nodes(mut self) -> Result<Vec<NodeTasks>, PlacementObstacle> {
        for run in &mut self.runs {
            run.tasks = 1;
            self.left = self.left.saturating_sub(run.fit.count);
        }
        let width = self.request.cpus_per_task;
        let most = |run: &NodeTasks| run.fit.cpus / width;
        match plane_size(self.request) {
            Some(size) => {
                while self.round(|run| (run.tasks % size).max(1).min(run.room(most(run)))) {}
            }
            None => self.rounds(|_| 1, most),
        }
        self.finish(|run| run.fit.cpus)
    }

    /// One task for each node, and then as many as match the used part of its last core.
    fn first_cores(&mut self) {
        let width = self.request.cpus_per_task;
        self.round(|run| run.fit.cpus.min(1));
        self.round(|run| {
            let used = run.tasks.saturating_mul(width).min(run.fit.cpus);
            (used % run.threads / width).min(run.room(run.limit.min(run.gres_limit)))
        });
    }

    fn planes(&mut self, size: u32) {
        let width = self.request.cpus_per_task;
        let most = |run: &NodeTasks| run.fit.cpus.div_ceil(width);
        let mut gres_binds = self.runs.iter().any(|run| run.gres_limit < u32::MAX);
        let mut placed_any = true;
        while gres_binds && placed_any {
            placed_any = self.round(|run| {
                let gres_limit = if gres_binds { run.gres_limit } else { u32::MAX };
                gres_binds &= run.tasks < gres_limit;
                size.min(run.room(most(run).min(gres_limit)))
            });
        }
        self.rounds(|_| size, most);
    }

    /// Goes round until no task is left or each node has its `most`, giving each a `step` at a time.
    fn rounds(&mut self, step: impl Fn(&NodeTasks) -> u32, most: impl Fn(&NodeTasks) -> u32) {
        if self.left == 0 {
            return;
        }
        let gain = |run: &NodeTasks, rounds: u32| {
            step(run).saturating_mul(rounds).min(run.room(most(run)))
        };
        let are_full = |rounds| {
            let runs = self.runs.iter();
            let given = runs.map(|run| u64::from(gain(run, rounds)) * u64::from(run.fit.count));
            given.sum::<u64>() <= self.left.into()
        };
        // Bisects for the rounds in which every node gets its turn, and gives those at once.
        let longest = self.runs.iter().map(|run| run.room(most(run))).max();
        let (mut full, mut at_most) = (0, longest.unwrap_or(0).min(self.left));
        while full < at_most {
            let middle = full + (at_most - full).div_ceil(2);
            if are_full(middle) {
                full = middle;
            } else {
                at_most = middle - 1;
            }
        }
        self.round(|run| gain(run, full));
        self.round(|run| gain(run, 1));
    }

    /// Gives each node its `turn` while tasks are left. Returns whether it placed any.
    fn round(&mut self, mut turn: impl FnMut(&NodeTasks) -> u32) -> bool {
        let (before, mut at) = (self.left, 0);
        while self.left > 0 && at < self.runs.len() {
            let run = &mut self.runs[at];
            let each = turn(run).min(self.left);
            let rest = (self.left.checked_div(each)).and_then(|served| run.split_off(served));
            run.tasks += each;
            self.left -= each * run.fit.count;
            at += 1;
            if let Some(rest) = rest {
                self.runs.insert(at, rest);
            }
        }
        self.left < before
    }

    fn finish(
        mut self,
        cpus: impl Fn(&NodeTasks) -> u32,
    ) -> Result<Vec<NodeTasks>, PlacementObstacle> {
        if self.request.config.rules.surplus_tasks_are_placed {
            let step = plane_size(self.request).unwrap_or(1);
            self.rounds(|_| step, |_| u32::MAX);
        }
        if self.left > 0 {
            return Err(PlacementObstacle::Tasks {
                asked: self.asked,
                placed: self.asked - self.left,
            });
        }
        self.runs.iter_mut().for_each(|run| run.cpus = cpus(run));
        Ok(self.runs)
    }
}

impl NodeTasks {
    /// How many more tasks bring a node to `most`.
    fn room(&self, most: u32) -> u32 {
        most.saturating_sub(self.tasks)
    }

    /// Keeps the first `count` nodes, and returns any others.
    fn split_off(&mut self, count: u32) -> Option<Self> {
        (count < self.fit.count).then(|| {
            let mut rest = self.clone();
            rest.fit.node = NodeId::new(self.fit.node.index() + count as usize);
            rest.fit.count -= count;
            self.fit.count = count;
            rest
        })
    }
}

fn task_count(request: &SelectRequest, fits: &[NodeFit]) -> u32 {
    let (job_request, nodes) = (request.job_request, node_count(fits));
    let is_final =
        job_request.tasks_stated && request.config.rules.task_count_outranks_tasks_per_node;
    let follows_cpus = request.config.rules.tasks_follow_cpus && !job_request.overcommit;
    let count = match (job_request.tasks_per_node, request.tasks) {
        (_, Some(tasks)) if is_final => tasks,
        (Some(each), _) if !follows_cpus || request.cpus_per_task > 1 => each.saturating_mul(nodes),
        (_, Some(tasks)) if job_request.tasks_stated && !follows_cpus => tasks,
        (_, Some(tasks)) if job_request.overcommit => {
            let offered = fits.iter().map(|fit| fit.cpus.saturating_mul(fit.count));
            tasks.min(offered.fold(0, u32::saturating_add)) / request.cpus_per_task
        }
        (each, tasks) => {
            let least = [
                each.unwrap_or(0).saturating_mul(nodes),
                job_request.min_cpus_per_node.max(1).saturating_mul(nodes),
                request.gres.min_tasks_on(nodes),
                request.gres.min_cpus_on(nodes, tasks.unwrap_or(0)),
            ];
            least.into_iter().fold(request.min_cpus, u32::max) / request.cpus_per_task
        }
    };
    count.max(1)
}
