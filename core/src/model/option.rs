//! The one table of a job's options: what `sbatch`, `scontrol` and JSON call each, and what an
//! update, an import and a fix may do with it. `syntax/catalog/table.txt` has their help and their
//! other spellings, and a test keeps the two in step.

use core::fmt;

/// Hands the table to the macro `$then`. A row has the option, its name in `sbatch`, the fields of
/// `JobOptions` that an update overwrites, and calls that fill in its [`OptionRow`].
///
/// An import and a resubmission write options in this order.
macro_rules! option_table {
    ($then:ident) => { $then! {
        // Whose job it is, and when it may run.
        JobName "--job-name" [name] .update("Name").carried_over()
            .shown("JobName", Plain("name")).imported_unless("wrap");
        Time "--time" [time_limit] .update("TimeLimit").fixed_by(Setting).carried_over()
            .shown("TimeLimit", Positive("time_limit"));
        Partition "--partition" [] .update("Partition").fixed_by(Setting)
            .shown("Partition", Plain("partition"));
        Account "--account" [account] .update("Account").fixed_by(Setting).dropping(Harmless).carried_over()
            .shown("Account", Plain("account")).imported_unless("");
        Qos "--qos" [qos] .update("QOS").fixed_by(Setting).dropping(Harmless).carried_over()
            .shown("QOS", Plain("qos"));
        Reservation "--reservation" [reservation]
            .update("ReservationName").fixed_by(SettingOrClearing("")).dropping(Harmless).carried_over()
            .shown("Reservation", Plain("resv_name"));
        Dependency "--dependency" [dependency]
            .update("Dependency").fixed_by(SettingOrClearing("")).dropping(Harmless).carried_over()
            .shown("Dependency", Plain("dependency"));
        Begin "--begin" [begin]
            .update("EligibleTime").fixed_by(SettingOrClearing("now")).dropping(Harmless).carried_over()
            .shown("EligibleTime", Moment("eligible_time"));
        Nice "--nice" [nice] .update("Nice").fixed_by(SettingOrClearing("0")).dropping(Harmless).carried_over()
            .shown("Nice", Plain("nice")).imported_unless("0");
        TimeMin "--time-min" [time_min] .update("TimeMin").carried_over()
            .shown("TimeMin", Positive("time_minimum")).imported_unless("");
        Deadline "--deadline" [deadline] .update("Deadline").dropping(Harmless).carried_over()
            .shown("Deadline", Moment("deadline")).imported_unless("");
        Priority "--priority" [] .update("Priority").carried_over()
            .shown("Priority", Plain("priority"));
        Array "--array" [array_throttle] .update("ArrayTaskThrottle").carried_over().sbatch_only();
        Hold "--hold" [] .carried_over();
        Requeue "--requeue" [requeue] .update("Requeue").carried_over().sbatch_only();
        NoRequeue "--no-requeue" [] .carried_over().sbatch_only()
            .shown("Requeue", Plain("requeue")).imported_if("0");
        NoKill "--no-kill" [] .carried_over();
        Reboot "--reboot" [] .dropping(Risky).carried_over()
            .shown("Reboot", Plain("reboot")).imported_if("1");
        TestOnly "--test-only" [];
        MailType "--mail-type" [];
        Signal "--signal" [] .dropping(Harmless).carried_over();
        Clusters "--clusters" [] .dropping(Harmless).carried_over();
        ResvPorts "--resv-ports" [] .dropping(Harmless);
        Stepmgr "--stepmgr" [];
        IgnorePbs "--ignore-pbs" [] .sbatch_only();

        // Which nodes it will take.
        Nodelist "--nodelist" [nodelist] .update("ReqNodeList").dropping(Harmless)
            .shown("ReqNodeList", Plain("required_nodes")).imported_unless("");
        Exclude "--exclude" [exclude]
            .update("ExcNodeList").fixed_by(SettingOrClearing("")).dropping(Harmless).carried_over()
            .shown("ExcNodeList", Plain("excluded_nodes")).imported_unless("");
        Constraint "--constraint" [constraint] .update("Features").fixed_by(SettingOrClearing("")).dropping(Harmless)
            .shown("Features", Plain("features")).imported_unless("");
        Prefer "--prefer" [prefer] .update("Prefer").carried_over()
            .shown("Prefer", Plain("prefer")).imported_unless("");
        Licenses "--licenses" [licences] .update("Licenses").fixed_by(SettingOrClearing("")).dropping(Essential).counted()
            .shown("Licenses", Plain("licenses")).imported_unless("");
        Switches "--switches" [switches, switch_wait] .update("Switches").dropping(Harmless)
            .shown("Switches", Positive("required_switches minimum_switches")).imported_unless("");
        Segment "--segment" [] .dropping(Harmless)
            .shown("SegmentSize", Positive("segment_size")).imported_unless("0");
        Contiguous "--contiguous" [contiguous] .update("Contiguous").dropping(Harmless)
            .shown("Contiguous", Plain("contiguous")).imported_if("1");
        SpreadJob "--spread-job" [] .dropping(Harmless)
            .shown("SpreadJob", Flag("SPREAD_JOB")).imported_if("Yes");
        UseMinNodes "--use-min-nodes" []
            .shown("UseMinNodes", Flag("PREFER_MINIMUM_NODE_COUNT")).imported_if("Yes");
        Exclusive "--exclusive" [] .dropping(Harmless);
        Oversubscribe "--oversubscribe" [] .update("OverSubscribe").dropping(Harmless)
            .shown("OverSubscribe", Derived).imported_if("YES");

        // Its size and shape.
        Nodes "--nodes" [min_nodes, max_nodes] .update("NumNodes").fixed_by(Resizing)
            .shown("NumNodes", Positive("node_count"));
        Ntasks "--ntasks" [tasks] .update("NumTasks").fixed_by(Resizing).counted()
            .shown("NumTasks", Positive("tasks"));
        CpusPerTask "--cpus-per-task" [cpus_per_task] .update("CPUsPerTask").fixed_by(Resizing).counted()
            .shown("CPUs/Task", Positive("cpus_per_task"));
        NtasksPerNode "--ntasks-per-node" [tasks_per_node] .update("TasksPerNode").fixed_by(Resizing).counted()
            .shown("Tasks/Node", Positive("tasks_per_node"));
        NtasksPerSocket "--ntasks-per-socket" [] .dropping(Harmless)
            .shown("Tasks/Socket", Positive("tasks_per_socket"));
        NtasksPerCore "--ntasks-per-core" [] .dropping(Harmless)
            .shown("Tasks/Core", Positive("tasks_per_core"));
        SocketsPerNode "--sockets-per-node" [] .dropping(Harmless)
            .shown("Socks/Node", Positive("sockets_per_node")).imported_unless("0");
        CoresPerSocket "--cores-per-socket" [] .dropping(Harmless)
            .shown("Cores/Socket", Positive("cores_per_socket"));
        ThreadsPerCore "--threads-per-core" [] .dropping(Harmless)
            .shown("Threads/Core", Positive("threads_per_core"));
        ExtraNodeInfo "--extra-node-info" [] .dropping(Harmless);
        Hint "--hint" [] .dropping(Harmless);
        Distribution "--distribution" [] .dropping(Harmless);
        Overcommit "--overcommit" [];
        CoreSpec "--core-spec" [] .dropping(Harmless)
            .shown("CoreSpec", Positive("core_spec"));
        Mincpus "--mincpus" [min_cpus] .update("MinCPUsNode").dropping(Risky).counted()
            .shown("MinCPUsNode", Plain("minimum_cpus_per_node"));
        Mem "--mem" [memory] .update("MinMemoryNode").fixed_by(Setting).dropping(Risky).carried_over()
            .shown("MinMemoryNode", Plain("memory_per_node"));
        MemPerCpu "--mem-per-cpu" [memory] .update("MinMemoryCPU").fixed_by(Setting).dropping(Risky)
            .shown("MinMemoryCPU", Positive("memory_per_cpu"));
        Tmp "--tmp" [tmp_disk] .update("MinTmpDiskNode").dropping(Risky)
            .shown("MinTmpDiskNode", Plain("minimum_tmp_disk_per_node"));

        // Its GRES.
        Gres "--gres" [gres.gres] .update("Gres").dropping(Essential).counted()
            .shown("TresPerNode", Plain("tres_per_node"));
        Gpus "--gpus" [] .dropping(Essential).counted()
            .shown("TresPerJob", Plain("tres_per_job"));
        GpusPerNode "--gpus-per-node" [] .dropping(Essential).counted();
        GpusPerSocket "--gpus-per-socket" [] .dropping(Essential).counted()
            .shown("TresPerSocket", Plain("tres_per_socket"));
        GpusPerTask "--gpus-per-task" [] .dropping(Essential).counted();
        TresPerTask "--tres-per-task" []
            .shown("TresPerTask", Plain("tres_per_task"));
        NtasksPerGpu "--ntasks-per-gpu" [] .counted()
            .shown("NtasksPerTRES", Positive("tasks_per_tres")).imported_unless("0");
        CpusPerGpu "--cpus-per-gpu" [] .counted()
            .shown("CpusPerTres", Plain("cpus_per_tres"));
        MemPerGpu "--mem-per-gpu" [] .dropping(Risky)
            .shown("MemPerTres", Plain("memory_per_tres"));
        GresFlags "--gres-flags" [] .dropping(Harmless);

        // What becomes of it when its dependency fails.
        KillOnInvalidDep "--kill-on-invalid-dep" [] .carried_over()
            .shown("KillOnInvalidDependent", Flag("KILL_INVALID_DEPENDENCY")).imported_unless("");
    }};
}
pub(super) use option_table;

macro_rules! define {
    ($($option:ident $name:literal $fields:tt $(.$call:ident($($argument:expr),*))*;)*) => {
        /// An option of `sbatch`, `srun` and `salloc` that is read. It prints as its long name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum JobOption {
            $($option,)*
        }

        static ROWS: &[OptionRow] = {
            use {Dropping::*, FixUpdate::*, JsonPlace::*};
            &[$(OptionRow::named($name)$(.$call($($argument),*))*,)*]
        };

        impl JobOption {
            pub fn all() -> impl Iterator<Item = Self> {
                [$(Self::$option,)*].into_iter()
            }

            /// By its long name in full.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$option),)*
                    _ => None,
                }
            }
        }
    };
}
option_table!(define);

impl JobOption {
    /// These stand in for each other.
    pub const MEMORY: [Self; 3] = [Self::Mem, Self::MemPerCpu, Self::MemPerGpu];
    /// Their values are `[type:]count`.
    pub const GPUS: [Self; 4] = [
        Self::Gpus,
        Self::GpusPerNode,
        Self::GpusPerSocket,
        Self::GpusPerTask,
    ];

    pub fn row(self) -> &'static OptionRow {
        &ROWS[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The option that this field of `scontrol update` changes.
    pub fn updated_by(field: &str) -> Option<Self> {
        Self::all().find(|option| option.row().update == Some(field))
    }
}

impl fmt::Display for JobOption {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

pub struct OptionRow {
    name: &'static str,
    /// Its field in `scontrol update`.
    pub update: Option<&'static str>,
    /// Its field in `scontrol show job`, and where JSON has that.
    pub shown: Option<(&'static str, JsonPlace)>,
    pub import: Option<OptionImport>,
    /// Without one, a fix that changes the option submits the job again.
    pub fix_update: Option<FixUpdate>,
    /// Without one, no fix drops the option for its own sake.
    pub dropping: Option<Dropping>,
    /// Its value is a count, or a list of names with counts, which a fix may lower.
    pub is_counted: bool,
    /// A later part of a heterogeneous job takes it over from an earlier one.
    pub is_carried_over: bool,
    /// `srun` and `salloc` lack it.
    pub is_sbatch_only: bool,
}

/// Paths are parted by spaces, and the first that leads to a value counts.
#[derive(Clone, Copy)]
pub enum JsonPlace {
    Plain(&'static str),
    /// Zero stands for "not set".
    Positive(&'static str),
    /// Seconds since 1970.
    Moment(&'static str),
    /// One of the job's `flags`.
    Flag(&'static str),
    /// The import works it out from other members.
    Derived,
}

/// How an import gets an option from the field that shows it, where that takes no working out.
#[derive(Clone, Copy)]
pub enum OptionImport {
    /// The field's value as it stands, unless it is this one, which says nothing.
    ValueUnless(&'static str),
    /// The bare option, if the field has this value.
    FlagIf(&'static str),
}

/// What a fix may do with `scontrol update`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FixUpdate {
    Setting,
    /// This value drops the option.
    SettingOrClearing(&'static str),
    /// The counts that follow from it must change with it.
    Resizing,
}

/// What it means to a job to do without an option.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dropping {
    /// It is still the same job.
    Harmless,
    /// It may get less than it needs.
    Risky,
    /// It is hardly the same job, but that beats none at all.
    Essential,
}

impl OptionRow {
    const fn named(name: &'static str) -> Self {
        Self {
            name,
            update: None,
            shown: None,
            import: None,
            fix_update: None,
            dropping: None,
            is_counted: false,
            is_carried_over: false,
            is_sbatch_only: false,
        }
    }

    const fn update(mut self, field: &'static str) -> Self {
        self.update = Some(field);
        self
    }

    const fn shown(mut self, field: &'static str, json: JsonPlace) -> Self {
        self.shown = Some((field, json));
        self
    }

    const fn imported_unless(mut self, value: &'static str) -> Self {
        self.import = Some(OptionImport::ValueUnless(value));
        self
    }

    const fn imported_if(mut self, value: &'static str) -> Self {
        self.import = Some(OptionImport::FlagIf(value));
        self
    }

    const fn fixed_by(mut self, update: FixUpdate) -> Self {
        self.fix_update = Some(update);
        self
    }

    const fn dropping(mut self, dropping: Dropping) -> Self {
        self.dropping = Some(dropping);
        self
    }

    const fn counted(mut self) -> Self {
        self.is_counted = true;
        self
    }

    const fn carried_over(mut self) -> Self {
        self.is_carried_over = true;
        self
    }

    const fn sbatch_only(mut self) -> Self {
        self.is_sbatch_only = true;
        self
    }
}
