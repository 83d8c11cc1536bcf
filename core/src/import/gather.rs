//! The command that gathers a cluster's state.

/// One line to run on a cluster, whose output is all that an import needs. The oracle runs the same file.
///
/// `sacctmgr` refuses a whole table for one column that its release lacks, so the newer ones come apart.
/// `xargs` splits their words, which zsh would not.
pub const GATHER_COMMAND: &str = include_str!("gather.sh").trim_ascii_end();

/// Prints a week's jobs, with all that a replay of them needs. A constraint may hold a plain `|`.
pub const HISTORY_COMMAND: &str = "SLURM_TIME_FORMAT=standard sacct -a -X -D -P --delimiter='|#' -S now-7days -o JobID,User,Account,Partition,QOS,State,Submit,Eligible,Start,End,Elapsed,Timelimit,NNodes,NodeList,ReqTRES,AllocTRES,Constraints,JobName,SubmitLine";
