//! The command that gathers a cluster's state.

/// One line to run on a cluster, whose output is all that an import needs.
pub const GATHER_COMMAND: &str = "export SLURM_TIME_FORMAT=standard SLURM_BITSTR_LEN=0; scontrol show config; \
    for what in partition node job reservation licenses topology; do scontrol -a -d -o show $what; done; \
    sacctmgr -P show qos; sacctmgr -P show assoc; sshare -a -P";
