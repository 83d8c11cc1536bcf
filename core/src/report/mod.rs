//! What Slurm's reporting commands print.
