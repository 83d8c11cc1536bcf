//! How many units one request takes of a node, and the tasks that go with them: "The node's
//! share", "CPUs for each unit" and "Tasks that the devices carry" in `docs/rules/node-gres.md`.

use super::{NodeGresQuery, TaskRange};
use crate::model::gres::GresRequest;
use crate::model::obstacle::gres::GresObstacle;
use crate::select::gres::job::JobGres;
use crate::select::gres::offer::Part;
use crate::select::gres::supply::Supply;
use crate::select::gres::tally::units_for;

/// One request in one weighing.
pub struct UnitDemand<'a> {
    pub supply: Supply<'a>,
    /// Zero where units have no CPUs.
    pub cpus_each: u64,
    /// Those CPUs are stated or a default.
    pub draws_cpus: bool,
    cap: Option<u64>,
    /// Only ever falls.
    pub count: u64,
}

impl<'a> UnitDemand<'a> {
    /// Lowers the cap to the node's share. A count both per node and per task changes `tasks`.
    pub fn new(
        job: &JobGres,
        supply: Supply<'a>,
        part: &Part,
        query: &NodeGresQuery,
        tasks: &mut TaskRange,
    ) -> Result<Self, GresObstacle> {
        let request = supply.request;
        let own_cpus = job.cpus_each(request);
        let cpus_each = match own_cpus {
            0 if query.first_attempt && !request.kind.is_share() => {
                let tasks = job.job.tasks.unwrap_or(0).into();
                even_cpus(tasks, request.per_job, job.cpus_per_task.into()).unwrap_or(0)
            }
            cpus => cpus,
        };
        let mut demand = Self {
            supply,
            cpus_each,
            draws_cpus: own_cpus > 0 && (request.cpus_each > 0 || request.tasks_each == 0),
            cap: part.cap,
            count: u64::MAX,
        };

        let sockets = job.job.sockets_per_node.unwrap_or(1);
        let on_sockets = request.per_socket.saturating_mul(sockets.into());
        let mut share = match query.tally.lacking(part.request, request) {
            Some(lack) => {
                (lack.checked_sub(query.nodes_left.saturating_sub(1))).unwrap_or(u64::MAX)
            }
            None if request.per_job == 0 => 0,
            None if request.per_node > 0 => request.per_node,
            None => on_sockets.max(request.per_task).max(1),
        };
        if request.per_task > 0 && tasks.is_bounded() {
            if share / request.per_task < tasks.least {
                return Err(demand.carries_no(*tasks));
            }
            share = share.min(tasks.most.saturating_mul(request.per_task));
        }
        if share > 0 {
            demand.cap = demand.cap.map(|cap| cap.min(share));
        }

        let fixed_tasks =
            (request.per_node.checked_div(request.per_task)).filter(|_| request.per_node > 0);
        if (demand.cap).is_some_and(|cap| cap < request.per_node.max(on_sockets))
            || fixed_tasks.is_some_and(|fixed| !(tasks.least..=tasks.most).contains(&fixed))
        {
            return Err(demand.carries_no(*tasks));
        }
        if fixed_tasks.is_some_and(|fixed| fixed < tasks.most) {
            tasks.most = demand.cap.unwrap_or(0);
        }
        Ok(demand)
    }

    /// The cap or the count per node, whichever is less.
    pub fn most_units(&self) -> u64 {
        let per_node = Some(self.request().per_node).filter(|count| *count > 0);
        (self.cap.into_iter().chain(per_node)).fold(u64::MAX, u64::min)
    }

    /// Holds the count to so many `devices`, and to what `cpus` support.
    pub fn lower_count(&mut self, devices: u64, cpus: u64) {
        let supported = cpus.checked_div(self.cpus_each).unwrap_or(u64::MAX);
        self.count = self.most_units().min(devices).min(supported);
    }

    /// The most of `tasks` that the count carries. The count falls to what those need.
    pub fn carry(&mut self, job: &JobGres, tasks: TaskRange) -> u64 {
        let request = self.request();
        let (least, mut most) = (tasks.least.max(1), tasks.most);
        if self.cpus_each > 0 {
            let cpus = self.count.saturating_mul(self.cpus_each);
            let held = match cpus < job.job.min_cpus_per_node.into() {
                true => 0,
                false => cpus / u64::from(job.cpus_per_task),
            };
            most = most.min(held.max(least));
        }
        if let Some(served) = self.count.checked_div(request.per_task) {
            most = most.min(match request.kind.is_share() {
                true => self.supply.tasks_on_shares(job.job.one_task_per_sharing),
                false => served,
            });
            self.serve(most);
        }
        if let Some(units) = most.checked_div(request.tasks_each.into()) {
            let units = units.min(self.count);
            most = units * u64::from(request.tasks_each);
            self.limit(units);
        }
        match most {
            TaskRange::UNBOUNDED => most,
            _ => most - most % least,
        }
    }

    /// Lowers the count to what so many tasks need, if the request goes by tasks.
    pub fn serve(&mut self, tasks: u64) {
        if let Some(units) = units_for(self.request(), tasks) {
            self.limit(units);
        }
    }

    /// The CPUs of the units that the job takes with so many tasks and sockets, if units have any.
    pub fn unit_cpus(&self, tasks: u64, sockets: u64) -> Option<u64> {
        let request = self.request();
        let counts = [
            (request.per_node, 1),
            (request.per_socket, sockets),
            (request.per_task, tasks),
        ];
        let stated = counts.into_iter().find(|(count, _)| *count > 0);
        let units = stated.map_or(self.count.max(1), |(count, times)| {
            count.saturating_mul(times)
        });
        (self.cpus_each > 0).then(|| units.saturating_mul(self.cpus_each))
    }

    pub fn carries_no(&self, tasks: TaskRange) -> GresObstacle {
        GresObstacle::Tasks {
            kind: self.request().kind.clone(),
            tasks: tasks.least,
        }
    }

    fn request(&self) -> &'a GresRequest {
        self.supply.request
    }

    /// A count per node is never lowered.
    fn limit(&mut self, units: u64) {
        if self.request().per_node == 0 {
            self.count = self.count.min(units);
        }
    }
}

/// The CPUs for each of a job's `units`, where they and its tasks divide evenly.
fn even_cpus(tasks: u64, units: u64, cpus_per_task: u64) -> Option<u64> {
    let exact = |whole: u64, parts: u64| (whole.checked_rem(parts)? == 0).then(|| whole / parts);
    match exact(tasks, units) {
        Some(tasks_each) => Some(tasks_each * cpus_per_task),
        None => exact(cpus_per_task, exact(units, tasks)?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_get_cpus_only_where_they_divide_evenly() {
        assert_eq!(even_cpus(8, 2, 1), Some(4));
        assert_eq!(even_cpus(2, 4, 6), Some(3));
        assert_eq!(even_cpus(2, 4, 3), None);
        assert_eq!(even_cpus(3, 2, 2), None);
        assert_eq!(even_cpus(3, 0, 2), None);
    }
}
