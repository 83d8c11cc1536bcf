//! The values that `sacctmgr` sets on associations and QOS.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::model::command::{AccountField, Limit, LimitChange, ListEdit, QosFlag, Shares};
use crate::model::time::Duration;
use crate::syntax::reader::{Field, Pair, Reader};
use crate::syntax::values::*;

/// `None` for a field that has no bearing on scheduling.
pub fn read(reader: &mut Reader, field: &Field) -> Parsed<Option<AccountField>> {
    use AccountField as Set;
    let value = field.value.as_str();
    let lower = || value.to_ascii_lowercase();
    let qos_list = || {
        list_edit(field.sign, value, |name| {
            Ok(Some(name.to_ascii_lowercase()))
        })
    };
    Ok(Some(match field.name {
        "Parent" => Set::Parent(lower()),
        "Fairshare" if is_any(value, &["parent", "2147483647"]) => Set::Shares(Shares::Parent),
        "Fairshare" => Set::Shares(Shares::Count(limit(value)?.unwrap_or(1))),
        "Priority" => Set::Priority(limit(value)?),
        "DefaultAccount" => Set::DefaultAccount(lower()),
        "DefaultQOS" => Set::DefaultQos(unless_cleared(value, |_| Ok(lower()))?),
        "QOS" => Set::Qos(qos_list()?),
        "Preempt" => Set::Preempt(qos_list()?),
        "AdminLevel" => Set::Operator(!is_any(value, &["None"])),
        "RawUsage" => Set::RawUsage(decimal(value)?),
        "Flags" if value == "-1" => Set::Flags(ListEdit::signed(None, Vec::new())),
        "Flags" if value.to_ascii_lowercase().contains("coord") => return Ok(None),
        "Flags" => Set::Flags(list_edit(field.sign, value, |word| {
            qos_flag(reader, word, field)
        })?),
        "PreemptMode" if is_any(value, &["cluster", "-1"]) => Set::PreemptMode(None),
        "PreemptMode" => Set::PreemptMode(Some(preempt_mode(value)?)),
        "PreemptExemptTime" => Set::PreemptExemptTime(unless_cleared(value, duration)?),
        "GraceTime" => Set::GraceTime(unless_cleared(value, |text| {
            seconds(text).or_else(|_| duration(text))
        })?),
        "UsageFactor" => Set::UsageFactor(unless_cleared(value, decimal)?),
        "UsageThreshold" => Set::UsageThreshold(unless_cleared(value, decimal)?),
        "LimitFactor" => Set::LimitFactor(unless_cleared(value, decimal)?),
        _ => return limit_field(field),
    }))
}

fn unless_cleared<T>(text: &str, read: impl FnOnce(&str) -> Parsed<T>) -> Parsed<Option<T>> {
    if text.is_empty() || is_unlimited(text) {
        Ok(None)
    } else {
        read(text).map(Some)
    }
}

fn limit_field(field: &Field) -> Parsed<Option<AccountField>> {
    use Limit::*;
    let value = field.value.as_str();
    let plain =
        |kind| limit::<u32>(value).map(|most| AccountField::Limit(kind, most.map(u64::from)));
    let wall = |kind| {
        let most = unless_cleared(value, minutes)?;
        Ok(AccountField::Limit(
            kind,
            most.map(|time: Duration| time.whole_minutes().unsigned_abs()),
        ))
    };
    let several = |kind| resources(value).map(|limits| AccountField::TresLimit(kind, limits));
    let one = |kind, name| {
        resources(&format!("{name}={value}")).map(|limits| AccountField::TresLimit(kind, limits))
    };
    let read = match field.name {
        "GrpJobs" => plain(GrpJobs),
        "GrpJobsAccrue" => plain(GrpJobsAccrue),
        "GrpSubmitJobs" => plain(GrpSubmitJobs),
        "MaxJobs" | "MaxJobsPerUser" => plain(MaxJobsPerUser),
        "MaxJobsPerAccount" => plain(MaxJobsPerAccount),
        "MaxJobsAccrue" | "MaxJobsAccruePerUser" => plain(MaxJobsAccruePerUser),
        "MaxJobsAccruePerAccount" => plain(MaxJobsAccruePerAccount),
        "MaxSubmitJobs" | "MaxSubmitJobsPerUser" => plain(MaxSubmitJobsPerUser),
        "MaxSubmitJobsPerAccount" => plain(MaxSubmitJobsPerAccount),
        "MinPrioThresh" => plain(MinPrioThreshold),
        "GrpWall" => wall(GrpWall),
        "MaxWallDurationPerJob" => wall(MaxWall),
        "GrpTRES" => several(GrpTres),
        "GrpTRESMins" => several(GrpTresMins),
        "GrpTRESRunMins" => several(GrpTresRunMins),
        "MaxTRESPerJob" => several(MaxTresPerJob),
        "MaxTRESPerNode" => several(MaxTresPerNode),
        "MaxTRESPerUser" => several(MaxTresPerUser),
        "MaxTRESPerAccount" => several(MaxTresPerAccount),
        "MaxTRESMinsPerJob" => several(MaxTresMinsPerJob),
        "MaxTRESRunMinsPerUser" => several(MaxTresRunMinsPerUser),
        "MaxTRESRunMinsPerAccount" => several(MaxTresRunMinsPerAccount),
        "MinTRESPerJob" => several(MinTresPerJob),
        "GrpCPUs" => one(GrpTres, "cpu"),
        "GrpNodes" => one(GrpTres, "node"),
        "GrpMemory" => one(GrpTres, "mem"),
        "GrpCPUMins" => one(GrpTresMins, "cpu"),
        "GrpCPURunMins" => one(GrpTresRunMins, "cpu"),
        "MaxCPUsPerJob" => one(MaxTresPerJob, "cpu"),
        "MaxNodesPerJob" => one(MaxTresPerJob, "node"),
        "MaxCPUsPerUser" => one(MaxTresPerUser, "cpu"),
        "MaxNodesPerUser" => one(MaxTresPerUser, "node"),
        "MaxCPUMinsPerJob" => one(MaxTresMinsPerJob, "cpu"),
        "MinCPUsPerJob" => one(MinTresPerJob, "cpu"),
        _ => return Ok(None),
    };
    read.map(Some)
}

/// `cpu=64,mem+=100G,gres/gpu=-1`.
fn resources(text: &str) -> Parsed<Vec<(String, LimitChange)>> {
    let resource = |item: &str| {
        let Some((name, amount)) = item.split_once('=') else {
            return expected("`resource=count`, such as cpu=64", item);
        };
        let resource = name.trim_end_matches(['+', '-']).to_ascii_lowercase();
        let read = if resource == "mem" { memory } else { count };
        let change = match name.chars().last() {
            Some('+') => LimitChange::Up(read(amount)?),
            Some('-') => LimitChange::Down(read(amount)?),
            _ => LimitChange::To(unless_cleared(amount, read)?),
        };
        Ok((resource, change))
    };
    items(text).map(resource).collect()
}

fn qos_flag(reader: &mut Reader, word: &str, field: &Field) -> Parsed<Option<QosFlag>> {
    use QosFlag::*;
    let Some(entry) = reader.catalog.scope("sacctmgr qos Flags").abbreviated(word) else {
        return expected("a flag such as DenyOnLimit", word);
    };
    Ok(Some(
        match reader.list(entry, Pair::new(word, "", field.span)).name {
            "DenyOnLimit" => DenyOnLimit,
            "EnforceUsageThreshold" => EnforceUsageThreshold,
            "NoDecay" => NoDecay,
            "NoReserve" => NoReserve,
            "OverPartQOS" => OverPartQos,
            "PartitionMaxNodes" => PartitionMaxNodes,
            "PartitionMinNodes" => PartitionMinNodes,
            "PartitionTimeLimit" => PartitionTimeLimit,
            "Relative" => Relative,
            "RequiresReservation" => RequiresReservation,
            "UsageFactorSafe" => UsageFactorSafe,
            _ => return Ok(None),
        },
    ))
}
