//! A Slurm release, as the named rules in which it differs from the reference.

use core::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub u16, pub u16, pub u16);

impl Release {
    pub const REFERENCE: Self = Self(26, 5, 3);
    /// The releases whose recordings the engine is tested against, the newest first.
    pub const MEASURED: [Self; 6] = [
        Self::REFERENCE,
        Self(25, 11, 7),
        Self(25, 5, 8),
        Self(24, 11, 7),
        Self(24, 5, 8),
        Self(23, 11, 11),
    ];

    /// Reads `25.11.7`, `25.11` (its latest known patch) or `25.11.7-1`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.trim().split('-').next()?.split('.').map(str::parse);
        let (year, month) = (parts.next()?.ok()?, parts.next()?.ok()?);
        let measured = Self::MEASURED
            .into_iter()
            .find(|known| (known.0, known.1) == (year, month));
        let patch = parts
            .next()
            .transpose()
            .ok()?
            .or(measured.map(|known| known.2));
        parts
            .next()
            .is_none()
            .then_some(Self(year, month, patch.unwrap_or(0)))
    }

    pub fn is_measured(self) -> bool {
        Self::MEASURED.contains(&self)
    }

    /// The measured release that is nearest in its rules: that of the same series, if there is one.
    pub fn stand_in(self) -> Self {
        let [.., oldest] = Self::MEASURED;
        let is_reached = |known: &Self| (known.0, known.1) <= (self.0, self.1);
        Self::MEASURED
            .into_iter()
            .find(is_reached)
            .unwrap_or(oldest)
    }

    pub fn rules(self) -> Rules {
        let within = |first: Self, last: Self| (first..=last).contains(&self);
        Rules {
            one_node_path: self >= Self(26, 5, 0),
            lln_metric: match self {
                _ if self < Self(20, 11, 0) => LlnMetric::UsableCpus,
                _ if self < Self(22, 5, 0) => LlnMetric::FreeCpus,
                _ => LlnMetric::FreeShare,
            },
            rebuild_charges_no_consume: within(Self(21, 8, 3), Self(21, 8, 5)),
            update_recomputes_min_cpus: within(Self(15, 8, 7), Self(15, 8, 8)),
            update_lifts_constraints_hold: self >= Self(16, 5, 8),
            task_count_caps_nodes: self >= Self(26, 5, 0),
            preempt_after_all_features: self >= Self(26, 5, 0),
            exclusive_partition_needs_idle_cores: self >= Self(26, 5, 0),
            exempt_time_guards_cores: self >= Self(26, 5, 0),
            checks_tasks_against_nodes: self >= Self(26, 5, 0),
            names_topology_failures: self >= Self(26, 5, 0),
            refuses_surplus_nodes: self < Self(26, 5, 0),
            ignores_oversized_segment: self >= Self(26, 5, 0),
            counted_gres_skips_cores: self >= Self(26, 5, 0),
            linear_by_default: self < Self(23, 11, 0),
            basic_priority_by_default: self < Self(23, 11, 0),
            no_database_invalidates_account: (Self(23, 11, 0)..Self(24, 11, 0)).contains(&self),
            failed_preference_closes_partition: self < Self(25, 11, 1),
            time_min_becomes_limit: within(Self(20, 2, 5), Self(25, 5, 2)),
            forecast_uses_soft_limit: self >= Self(25, 5, 4),
            forecast_has_window: self >= Self(24, 11, 0),
            forecast_drops_ends_at_start: self >= Self(25, 5, 0),
            forecast_minds_own_nodes: self >= Self(25, 5, 1),
            plans_round_up: self >= Self(24, 11, 0),
            backfill_tries_further_on: self >= Self(24, 11, 0),
            plans_on_private_nodes: self >= Self(24, 11, 0),
            plans_avoid_planned_blocks: self >= Self(25, 5, 0),
            shows_only_kept_nodes: self >= Self(25, 5, 0),
            sets_aside_one_node: self >= Self(25, 11, 0),
            names_impossible_topology: self >= Self(24, 11, 0),
            lln_counts_last_weighed: self >= Self(25, 11, 0),
            spread_deals_tasks: self >= Self(25, 5, 0),
            node_tasks_within_total: self >= Self(25, 11, 0),
            share_follows_tasks: self >= Self(25, 11, 0),
            tests_nodes_over_node_limit: self < Self(25, 11, 2),
            spares_sole_partition_the_test: self < Self(24, 11, 0),
            new_user_has_full_share: self < Self(25, 11, 0),
            several_qos: self >= Self(24, 11, 0),
            either_licence: self >= Self(25, 5, 0),
            flex_job_closes_partition: self >= Self(24, 11, 0),
            holds_job_unfit_for_reservation: self < Self(24, 11, 5),
            exclusive_topo_takes_leaves: self >= Self(24, 11, 0),
            bound_job_keeps_one_socket: self < Self(25, 11, 0),
            starts_short_of_devices: self < Self(25, 11, 0),
            task_count_outranks_tasks_per_node: (Self(24, 11, 1)..Self(25, 11, 0)).contains(&self),
            forecast_counts_licences: self < Self(25, 5, 0),
            magnet_needs_time: self >= Self(25, 11, 1),
            reservation_chosen_at_its_start: self >= Self(25, 11, 2),
            reservation_takes_overlap_nodes: self >= Self(24, 5, 4),
            reservation_takes_maintenance_nodes: (Self(24, 5, 4)..Self(25, 11, 6)).contains(&self),
            replaces_some_lost_nodes: self >= Self(26, 5, 0),
            unavailable_means_down: self >= Self(24, 11, 2),
            booting_nodes_come_later: self >= Self(25, 5, 0),
            update_reapplies_limits: self >= Self(25, 11, 5),
            names_state_transition: self >= Self(25, 11, 0),
            brackets_array_tasks: self >= Self(26, 5, 0),
            error_follows_colon: self >= Self(25, 5, 0),
            limit_change_stops_short: (Self(23, 11, 0)..Self(25, 5, 0)).contains(&self),
            binding_brings_cores: self >= Self(24, 11, 1),
            tasks_follow_cpus: self < Self(24, 11, 1),
            removed_guest_must_be_named: self >= Self(24, 11, 0),
            second_closing_ends_pass: self >= Self(24, 11, 0),
            node_limits_follow_forecast: self >= Self(24, 11, 4),
            backfill_names_licences: self >= Self(24, 5, 0),
            threshold_uses_classic_factor: self < Self(25, 11, 0),
            requeue_renews_priority: self >= Self(24, 5, 5),
            memory_limit_widens_tasks: self >= Self(24, 11, 4),
            memory_limit_keeps_task_width: (Self(24, 5, 2)..Self(24, 11, 1)).contains(&self),
            flex_job_leaves_reservation: self >= Self(24, 11, 0),
            limits_count_default_gpu_memory: self >= Self(25, 5, 0),
            node_gets_gres_cpus: self >= Self(24, 11, 1),
            surplus_tasks_are_placed: self < Self(24, 11, 0),
            gres_minds_min_cpus: self >= Self(24, 11, 4),
            gres_follows_tasks: self >= Self(24, 5, 0),
            devices_follow_cores: self >= Self(24, 5, 0),
            knows_every_limit_reason: self >= Self(24, 5, 0),
            outranked_across_partitions: self < Self(24, 11, 0),
            gres_raises_min_cpus: self >= Self(24, 5, 0),
            hold_ends_other_turns: self >= Self(24, 11, 0),
            barred_after_open_is_closed: self < Self(25, 5, 0),
            reservation_takes_most_nodes: self >= Self(25, 11, 0),
            reservation_cpus_are_per_node: self >= Self(24, 5, 0),
            group_counts_on_every_socket: self >= Self(25, 11, 0),
            keeps_surplus_restricted: self < Self(25, 11, 0),
            reserved_gres_goes_by_group: self < Self(25, 5, 1),
            flex_job_minds_reserved_cores: self >= Self(25, 11, 4),
            after_waits_for_boot: self >= Self(25, 5, 0),
            powered_down_nodes_keep_weight: self >= Self(24, 5, 7),
            script_error_refuses: self >= Self(26, 5, 0),
            reservation_has_default_memory: self >= Self(24, 5, 2),
            power_rates_give_permits: self >= Self(24, 5, 0),
            running_job_may_shed_memory: self >= Self(26, 5, 0),
            minds_where_sharers_are: self >= Self(25, 11, 0),
            backfill_repairs_reservations: self >= Self(25, 5, 0),
            reserved_gres_lingers: self < Self(25, 5, 0),
            leaves_shrink_the_tree: self >= Self(24, 5, 3),
            forecast_links_gpus_and_shards: self >= Self(25, 5, 0),
            new_qos_resets_time_limit: within(Self(25, 5, 6), Self(25, 5, 99))
                || within(Self(25, 11, 1), Self(25, 11, 4)),
            marks_busy_nodes_planned: self >= Self(24, 11, 2),
            retry_restores_time_limit: self >= Self(24, 11, 0),
            tasks_raise_min_cpus: self >= Self(25, 5, 1),
            last_task_stands_alone: self < Self(25, 11, 0),
            starts_on_nodes_due_back: self >= Self(24, 11, 2),
            min_nodes_flag_spares_submission: self >= Self(26, 5, 0),
            reboots_go_with_power_saving: self >= Self(26, 5, 0),
            builtin_goes_by_list: self < Self(24, 11, 0),
            reservation_grows_by_several: self >= Self(24, 5, 0),
            sets_aside_singly: self >= Self(24, 11, 4),
            used_leaves_ignore_most_nodes: self < Self(25, 5, 1),
            prompt_reboot_resumes: self < Self(24, 5, 3),
            plans_respect_limits: self >= Self(17, 2, 3),
            limit_closes_partition: match self {
                _ if self < Self(15, 8, 5) => LimitStop::Never,
                _ if self < Self(15, 8, 8) => LimitStop::Always,
                _ if self < Self(16, 5, 0) => LimitStop::UnlessContinue,
                _ => LimitStop::WithStop,
            },
            limit_keeps_nodes: match self {
                _ if within(Self(15, 8, 5), Self(15, 8, 6)) => LimitStop::Always,
                _ if self < Self(16, 5, 9) => LimitStop::Never,
                _ => LimitStop::WithStop,
            },
        }
    }
}

impl Default for Release {
    fn default() -> Self {
        Self::REFERENCE
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:02}.{}", self.0, self.1, self.2)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// A job of at most one node takes the first that fits, before LLN or any other preference.
    pub one_node_path: bool,
    pub lln_metric: LlnMetric,
    /// Rebuilding the nodes' counters charges running jobs for typed `no_consume` GRES, for good.
    pub rebuild_charges_no_consume: bool,
    /// Every update sets a job's CPUs per node to its CPUs over its requested nodes.
    pub update_recomputes_min_cpus: bool,
    /// An update releases a job that was held for `BadConstraints`.
    pub update_lifts_constraints_hold: bool,
    /// `-n` without `-N` sets a maximum node count, which partition limits are checked against.
    pub task_count_caps_nodes: bool,
    /// With `[a|b]`, jobs are preempted only for the last alternative.
    pub preempt_after_all_features: bool,
    /// Without gang scheduling, a job of an exclusive partition is never laid over cores in use.
    pub exclusive_partition_needs_idle_cores: bool,
    /// `PreemptExemptTime` also protects against suspension.
    pub exempt_time_guards_cores: bool,
    /// A job with fewer tasks than its partition's `MinNodes` is refused.
    pub checks_tasks_against_nodes: bool,
    /// A failed search of a tree or blocks has a reason of its own, and is not final.
    pub names_topology_failures: bool,
    /// A choice of more nodes than the job may have, which `--spread-job` can make, starts no job.
    pub refuses_surplus_nodes: bool,
    /// A `--segment` larger than the job is ignored, not refused.
    pub ignores_oversized_segment: bool,
    /// A GRES that is only counted has no say in the choice of cores.
    pub counted_gres_skips_cores: bool,
    /// Without `SelectType`, jobs get whole nodes.
    pub linear_by_default: bool,
    /// Without `PriorityType`, jobs rank by their order of submission.
    pub basic_priority_by_default: bool,
    /// Without a database the main pass starts no job, and gives the reason `InvalidAccount`.
    pub no_database_invalidates_account: bool,
    /// A job that finds its `--prefer` nodes busy closes its partition in the main pass.
    pub failed_preference_closes_partition: bool,
    /// A job that backfill starts gets only its `--time-min`, even where there is room for more.
    pub time_min_becomes_limit: bool,
    /// Under `time_min_as_soft_limit`, forecasts expect a running job to end at its `--time-min`.
    pub forecast_uses_soft_limit: bool,
    /// A forecast looks only from the start that backfill tries to the next one that it would try.
    pub forecast_has_window: bool,
    /// A job that ends just at the start that backfill tries counts as gone there.
    pub forecast_drops_ends_at_start: bool,
    /// A plan starts when its own nodes come free, not when the last job of that batch of ends does.
    pub forecast_minds_own_nodes: bool,
    /// A plan's end is rounded up to `bf_resolution`, not down.
    pub plans_round_up: bool,
    /// Where no node comes back during a try, backfill still tries a later start on its map.
    pub backfill_tries_further_on: bool,
    /// Backfill plans on nodes that are now closed to the user by `--exclusive=user`.
    pub plans_on_private_nodes: bool,
    /// A job that wants whole blocks is not offered one with a planned node.
    pub plans_avoid_planned_blocks: bool,
    /// `SchedNodeList` is empty for a start that keeps no nodes.
    pub shows_only_kept_nodes: bool,
    /// After a failed choice, its complaint says which node is set aside, and not a rising bound on size.
    pub sets_aside_one_node: bool,
    /// A job that no switch or block can hold has an error of its own.
    pub names_impossible_topology: bool,
    /// LLN's pick counts for the CPUs of the last node that was weighed, not its own.
    pub lln_counts_last_weighed: bool,
    /// `--spread-job` deals tasks round its nodes, and does not fill them in order.
    pub spread_deals_tasks: bool,
    /// A node is weighed for no more tasks than the job has.
    pub node_tasks_within_total: bool,
    /// With a GRES count per task, a node's share is held to what its tasks need.
    pub share_follows_tasks: bool,
    /// A job over a partition's node limit is still tested on its nodes at submission, and can be refused.
    pub tests_nodes_over_node_limit: bool,
    /// A job over a limit of its only partition is not tested on the nodes at submission.
    pub spares_sole_partition_the_test: bool,
    /// Under `NO_FAIR_TREE`, a user whom no priority round has seen has the factor 1, not 0.
    pub new_user_has_full_share: bool,
    /// A job may name several QOS.
    pub several_qos: bool,
    /// A job may ask for one licence or another, with `|`.
    pub either_licence: bool,
    /// A job that waits in a `FLEX` or `ANY_NODES` reservation closes its partition too.
    pub flex_job_closes_partition: bool,
    /// A job that its reservation's nodes can't run is held with `BadConstraints`.
    pub holds_job_unfit_for_reservation: bool,
    /// `--exclusive=topo` takes whole leaf switches of a tree, as it does blocks.
    pub exclusive_topo_takes_leaves: bool,
    /// A job with `--gpus`, `enforce-binding` and one CPU a node may use only a node's best socket, the
    /// last among equals.
    pub bound_job_keeps_one_socket: bool,
    /// A job starts even where fewer devices can be picked for it than it asked for.
    pub starts_short_of_devices: bool,
    /// With both `-n` and `--ntasks-per-node`, a job gets CPUs for `-n` tasks only.
    pub task_count_outranks_tasks_per_node: bool,
    /// Backfill plans a job only where the ends of running jobs free its licences, with reservations as
    /// they are now.
    pub forecast_counts_licences: bool,
    /// A `MAGNETIC` reservation draws in only jobs that would end within it.
    pub magnet_needs_time: bool,
    /// A reservation's nodes are chosen as they will be at its start, not by which are free soonest.
    pub reservation_chosen_at_its_start: bool,
    /// A reservation that is short of nodes takes those of `OVERLAP` reservations.
    pub reservation_takes_overlap_nodes: bool,
    /// It takes those of `MAINT` reservations too.
    pub reservation_takes_maintenance_nodes: bool,
    /// A reservation without a `REPLACE` flag replaces some lost nodes where it can't replace all.
    pub replaces_some_lost_nodes: bool,
    /// `UnavailableNodes` names only nodes that are down, not those that are drained or kept for other
    /// jobs.
    pub unavailable_means_down: bool,
    /// Nodes that are booting come after those that are on.
    pub booting_nodes_come_later: bool,
    /// A job that moves to another QOS, account or partition gets the time limit that follows there.
    pub update_reapplies_limits: bool,
    /// A change of state that a node can't make has an error of its own.
    pub names_state_transition: bool,
    /// `scontrol` names the tasks that it failed on as `7_[1-3]`, not `7_1-3`.
    pub brackets_array_tasks: bool,
    /// `scontrol hold` and `release` leave no space after `slurm_suspend error:`.
    pub error_follows_colon: bool,
    /// A change to an account's `Max` limits doesn't reach the users of the accounts below it.
    pub limit_change_stops_short: bool,
    /// A job with `enforce-binding` gets a core on each socket whose GPUs it needs.
    pub binding_brings_cores: bool,
    /// A job's tasks are counted from its CPUs, so `--mincpus` and GPUs add to them.
    pub tasks_follow_cpus: bool,
    /// `Users-=` is refused for a user whom the reservation doesn't name.
    pub removed_guest_must_be_named: bool,
    /// The main pass ends where it would close a partition that is closed already.
    pub second_closing_ends_pass: bool,
    /// A limit on nodes doesn't count a plan's nodes again where the account uses them already.
    pub node_limits_follow_forecast: bool,
    /// A job whose licences backfill has planned for others gets the reason `Licenses`.
    pub backfill_names_licences: bool,
    /// `UsageThreshold` goes by the classic formula, even under Fair Tree.
    pub threshold_uses_classic_factor: bool,
    /// A requeued job gets a new priority at once, which under `priority/basic` is the lowest.
    pub requeue_renews_priority: bool,
    /// Where `--mem` needs more CPUs under `MaxMemPerCPU`, each task gets more, even without `--ntasks-per-node`.
    pub memory_limit_widens_tasks: bool,
    /// Where `--mem-per-cpu` is over `MaxMemPerCPU`, the job gets more CPUs but its `-c` stays.
    pub memory_limit_keeps_task_width: bool,
    /// The main pass tries a job of a `FLEX` reservation that has fewer nodes than it needs.
    pub flex_job_leaves_reservation: bool,
    /// Limits expect the memory of `DefMemPerGPU` for a job that has no nodes yet.
    pub limits_count_default_gpu_memory: bool,
    /// A node gets the CPUs of its GRES, even if its tasks need fewer.
    pub node_gets_gres_cpus: bool,
    /// Tasks that find no room are dealt round the nodes all the same.
    pub surplus_tasks_are_placed: bool,
    /// A node's CPUs for GRES are held against `--mincpus`.
    pub gres_minds_min_cpus: bool,
    /// A node counts only for the GRES that the job can still use there, and for the tasks that go with them.
    pub gres_follows_tasks: bool,
    /// Each socket gives devices in proportion to the job's cores on it, and a bound job gets no others.
    pub devices_follow_cores: bool,
    /// Passing a check of limits clears any such reason, not only those of CPUs, nodes, jobs and time.
    pub knows_every_limit_reason: bool,
    /// A new job gets the reason `Priority` from any job of a higher priority, unless one of them has a
    /// reservation.
    pub outranked_across_partitions: bool,
    /// A new job counts as asking for the CPUs of its `--cpus-per-gpu`.
    pub gres_raises_min_cpus: bool,
    /// A job that the main pass holds in one partition or reservation gets no turn in its others.
    pub hold_ends_other_turns: bool,
    /// Under `EnforcePartLimits=ANY`, a partition that bars the user after one that admits them is called inactive.
    pub barred_after_open_is_closed: bool,
    /// A reservation without a node count is spread over as many nodes as it can use.
    pub reservation_takes_most_nodes: bool,
    /// The CPUs of a reservation's `TRESPerNode` are for each node, not for all together.
    pub reservation_cpus_are_per_node: bool,
    /// Devices that are near several sockets count on each, and not only on the first.
    pub group_counts_on_every_socket: bool,
    /// Where a socket forfeits all its cores, a job keeps more restricted cores than its GPUs bring. If it uses
    /// them, it gets every GPU that it can reach.
    pub keeps_surplus_restricted: bool,
    /// A group of devices counts as reserved, whole, if the device is whose number is the place of the group.
    pub reserved_gres_goes_by_group: bool,
    /// A job of a `FLEX` reservation keeps off the cores of other partial reservations.
    pub flex_job_minds_reserved_cores: bool,
    /// A `CONFIGURING` job does not yet satisfy an `after` dependency.
    pub after_waits_for_boot: bool,
    /// A powered-down node keeps its `Weight` at a start, also where other nodes of its line are not powered down.
    pub powered_down_nodes_keep_weight: bool,
    /// A Lua error in `job_submit.lua` refuses the request. Before, it passed with the changes made so far.
    pub script_error_refuses: bool,
    /// A partial reservation is placed as a job with the default memory, and not with all of each node.
    pub reservation_has_default_memory: bool,
    /// `SuspendRate` and `ResumeRate` give permits at even intervals. Before, they bounded a count that fades.
    pub power_rates_give_permits: bool,
    /// The memory of a running job can be lowered, if it has an extern step. Before, only a waiting job's could
    /// change.
    pub running_job_may_shed_memory: bool,
    /// Another partition that shares cores bars a job only from the nodes that its jobs are on.
    pub minds_where_sharers_are: bool,
    /// Reservations replace lost nodes before a backfill pass, and not only at the periodic check.
    pub backfill_repairs_reservations: bool,
    /// Reserved GRES that one try of backfill minds stay in force for all later tries of the pass.
    pub reserved_gres_lingers: bool,
    /// The nodes taken from a leaf come off the switches above it, and a nearer leaf wins only if it suffices.
    pub leaves_shrink_the_tree: bool,
    /// In a forecast or a trial of preemption too, a device serves either as a GPU or for shards.
    pub forecast_links_gpus_and_shards: bool,
    /// An update that changes the QOS and gives no time limit asks for the new `MaxWall`, or for no limit.
    pub new_qos_resets_time_limit: bool,
    /// A node that is partly in use can be `PLANNED` too.
    pub marks_busy_nodes_planned: bool,
    /// After a try with too few nodes, a job meets reservations with its own time limit, not its `--time-min`.
    pub retry_restores_time_limit: bool,
    /// A job with GRES needs the CPUs of all its tasks, even if a site's script has widened them.
    pub tasks_raise_min_cpus: bool,
    /// When one task of an array is left, its record becomes that of an ordinary task.
    pub last_task_stands_alone: bool,
    /// A node that is due to reboot with `nextstate=RESUME` takes jobs until it does.
    pub starts_on_nodes_due_back: bool,
    /// A QOS with `PartitionMinNodes` keeps a job without a node count from being raised to `MinNodes`.
    pub min_nodes_flag_spares_submission: bool,
    /// A job's reboot counts as issued, and a round of power saving, not the periodic check, gives up on a reboot.
    pub reboots_go_with_power_saving: bool,
    /// Under `sched/builtin` and `priority/basic`, with one `PriorityTier`, the queue is the list of jobs as it stands.
    pub builtin_goes_by_list: bool,
    /// An update may add more than one node to a reservation's count.
    pub reservation_grows_by_several: bool,
    /// Of the nodes of one size, a failed choice sets aside the first, and not all at once.
    pub sets_aside_singly: bool,
    /// A job fills the leaves that it uses already, even past the most nodes that it may have.
    pub used_leaves_ignore_most_nodes: bool,
    /// A node comes back from `reboot ASAP` in service, even if it was drained before.
    pub prompt_reboot_resumes: bool,
    /// Backfill checks a job against its limits before it keeps nodes for a later start.
    pub plans_respect_limits: bool,
    /// When a job over an accounting limit ends the main pass for its partition.
    pub limit_closes_partition: LimitStop,
    /// When backfill keeps nodes for a job that is over an accounting limit.
    pub limit_keeps_nodes: LimitStop,
}

impl Default for Rules {
    fn default() -> Self {
        Release::REFERENCE.rules()
    }
}

/// What makes a node the least loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LlnMetric {
    /// The CPUs that this job could use there.
    UsableCpus,
    FreeCpus,
    FreeShare,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitStop {
    Never,
    Always,
    /// Unless `assoc_limit_continue` is set.
    UnlessContinue,
    /// Only if `assoc_limit_stop` is set.
    WithStop,
}
