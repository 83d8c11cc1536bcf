//! The reason that Slurm gives for each limit. Its spellings follow no one pattern.

use alloc::format;
use alloc::string::String;

use super::bounds::Bound;
use crate::model::command::Limit;
use crate::policy::accounts::resources::{BILLING, CPU, MEMORY, NODE};

pub fn reason(bound: &Bound, resource_name: &str) -> String {
    let of_qos = bound.source.is_none();
    let whose = if of_qos { "QOS" } else { "Assoc" };
    let what = match (bound.resource, bound.limit) {
        (CPU, Limit::GrpTresMins | Limit::GrpTresRunMins) => "CPU",
        (CPU, _) => "Cpu",
        (MEMORY, limit) if of_qos && limit != Limit::GrpTres => "Memory",
        (MEMORY, _) => "Mem",
        (NODE, Limit::MaxTresPerNode) => "Unknown",
        (NODE, _) => "Node",
        (BILLING, _) => "Billing",
        _ if resource_name == "energy" => "Energy",
        _ if resource_name.starts_with("gres/") => "GRES",
        (_, Limit::MaxTresPerNode) => "Unknown",
        _ if resource_name.starts_with("license/") => "License",
        _ => "Unknown",
    };
    let suffix = |resources: &[usize]| {
        if resources.contains(&bound.resource) {
            "Limit"
        } else {
            ""
        }
    };
    let per_user = if of_qos { "PerUser" } else { "" };
    match bound.limit {
        Limit::GrpJobs | Limit::GrpJobsAccrue => format!("{whose}GrpJobsLimit"),
        Limit::GrpSubmitJobs => format!("{whose}GrpSubmitJobsLimit"),
        Limit::GrpWall => format!("{whose}GrpWallLimit"),
        Limit::GrpTres => format!("{whose}Grp{what}{}", suffix(&[CPU, MEMORY, NODE])),
        Limit::GrpTresMins => format!("{whose}Grp{what}Minutes{}", suffix(&[CPU])),
        Limit::GrpTresRunMins => format!("{whose}Grp{what}RunMinutes{}", suffix(&[CPU])),
        Limit::MaxJobsPerUser | Limit::MaxJobsAccruePerUser => {
            format!("{whose}MaxJobs{per_user}Limit")
        }
        Limit::MaxJobsPerAccount | Limit::MaxJobsAccruePerAccount => "MaxJobsPerAccount".into(),
        Limit::MaxSubmitJobsPerUser => format!("{whose}MaxSubmitJob{per_user}Limit"),
        Limit::MaxSubmitJobsPerAccount => "MaxSubmitJobsPerAccount".into(),
        Limit::MaxTresPerJob => format!("{whose}Max{what}PerJob{}", suffix(&[CPU, NODE])),
        Limit::MaxTresPerNode => format!("{whose}Max{what}PerNode"),
        Limit::MaxTresPerUser => format!("{whose}Max{what}PerUser{}", suffix(&[CPU, NODE])),
        Limit::MaxTresPerAccount => format!("Max{what}PerAccount"),
        Limit::MaxTresMinsPerJob => format!("{whose}Max{what}MinutesPerJob{}", suffix(&[CPU])),
        Limit::MaxTresRunMinsPerUser => format!("Max{what}RunMinsPerUser"),
        Limit::MaxTresRunMinsPerAccount => format!("Max{what}RunMinsPerAccount"),
        Limit::MaxWall => format!("{whose}MaxWallDurationPerJobLimit"),
        Limit::MinTresPerJob if bound.resource == CPU => "QOSMinCpuNotSatisfied".into(),
        Limit::MinTresPerJob | Limit::MinPrioThreshold => format!("QOSMin{what}"),
    }
}
