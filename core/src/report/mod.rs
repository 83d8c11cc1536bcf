//! The output of Slurm's reporting commands.
