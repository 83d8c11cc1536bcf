//! How many of a job's CPUs lie on how many cores: "What a core carries" in
//! `docs/rules/tasks-and-cores.md`.

#[derive(Clone, Copy)]
pub struct CoreCapacity {
    /// The CPUs that a core counts as for this job.
    pub threads: u32,
    pub cpus_per_task: u32,
    pub tasks_own_cores: bool,
}

impl CoreCapacity {
    /// For tasks that have cores of their own.
    pub fn cores_per_task(self) -> u32 {
        self.cpus_per_task.div_ceil(self.threads)
    }

    /// The CPUs on so many cores.
    pub fn carried_by(self, cores: u32) -> u32 {
        if !self.tasks_own_cores {
            return cores * self.threads;
        }
        let each = self.cores_per_task();
        cores / each * self.cpus_per_task + cores % each * self.threads
    }

    /// The cores that carry so many CPUs. The last one takes any rest of less than a core.
    pub fn cores_for(self, cpus: u32) -> u32 {
        if !self.tasks_own_cores || cpus < self.cpus_per_task {
            return cpus.div_ceil(self.threads);
        }
        let for_tasks = cpus / self.cpus_per_task * self.cores_per_task();
        if cpus - self.carried_by(for_tasks - 1) < self.threads {
            for_tasks
        } else {
            for_tasks + (cpus % self.cpus_per_task).div_ceil(self.threads)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_core_of_a_task_carries_only_its_rest() {
        let capacity = CoreCapacity {
            threads: 4,
            cpus_per_task: 5,
            tasks_own_cores: true,
        };
        assert_eq!([1, 2, 3].map(|cores| capacity.carried_by(cores)), [4, 5, 9]);
        assert_eq!(
            [5, 7, 8, 10].map(|cpus| capacity.cores_for(cpus)),
            [2, 2, 3, 4]
        );
    }
}
