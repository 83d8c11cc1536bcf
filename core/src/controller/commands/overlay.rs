//! Keeps a job's options as they would read had it been submitted as it now is.

use crate::model::command::{JobOptions, Sharing};

impl JobOptions {
    /// Takes over each option that `update` gives, with its place in the text.
    pub(super) fn overlay(&mut self, update: &Self) {
        macro_rules! take {
            ($($($field:ident).+),*) => {$(
                if update.$($field).+.is_some() {
                    self.$($field).+.clone_from(&update.$($field).+);
                }
            )*};
        }
        take! { name, account, qos, reservation, dependency, licences, nice, requeue }
        take! { time_limit, time_min, begin, deadline }
        take! { constraint, prefer, nodelist, exclude, switches, switch_wait, memory, tmp_disk }
        take! { min_nodes, max_nodes, tasks, cpus_per_task, tasks_per_node, min_cpus }
        take! { sockets_per_node, cores_per_socket, threads_per_core }
        take! { gres.gres, gres.gpus, gres.gpus_per_socket, gres.tres_per_task }
        take! { gres.cpus_per_gpu, gres.memory_per_gpu }
        if update.gres.gres.is_some() {
            self.gres.gpus_per_node = None;
        }
        if !update.partitions.is_empty() {
            self.partitions.clone_from(&update.partitions);
        }
        if update.sharing != Sharing::Unstated && self.sharing != Sharing::Exclusive {
            self.sharing = Some(update.sharing)
                .filter(|new| *new == Sharing::Oversubscribe)
                .unwrap_or_default();
        }
        self.origins.overlay(&update.origins);
    }
}
