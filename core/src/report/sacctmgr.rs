//! `sacctmgr show`: associations, accounts, users, QOS and tracked resources.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::table::Table;
use super::{Printed, Request, text};
use crate::model::arrange::Arrange;
use crate::model::command::CommandOption;
use crate::model::command::Limit::{self, *};
use crate::model::ids::{AssociationId, QosId};
use crate::model::time::Duration;
use crate::policy::accounts::resources::{BUILT_IN, CPU, MEMORY, NODE};
use crate::policy::accounts::{Accounting, ROOT, ROOT_USER, values_of};
use crate::syntax::catalog::abbreviates;

/// A limit goes by the name that it has in the model.
const FIELDS: &str = "Account/Acct:10 AdminLevel:9:Admin Cluster:10 DefaultAccount:10:Def_Acct
    DefaultQOS:9:Def_QOS Description:20:Descr Flags:20 GraceTime:10 GrpCPUs:8 GrpCPUMins:11 GrpJobs:7
    GrpJobsAccrue:13 GrpMemory:7:GrpMem GrpNodes:8 GrpSubmitJobs:9:GrpSubmit GrpTRES:13 GrpTRESMins:13
    GrpTRESRunMins:13 GrpWall:11 ID:6 LimitFactor:11 MaxCPUs/MaxCPUsPerJob:8 MaxCPUMins:11
    MaxCPUsPerUser/MaxCPUsPU:9:MaxCPUsPU MaxNodesPerUser/MaxNodesPU:10:MaxNodesPU
    MaxJobs:7 MaxJobsAccrue:13 MaxJobsAccruePerAccount/MaxJobsAccruePA:15:MaxJobsAccruePA
    MaxJobsAccruePerUser/MaxJobsAccruePU:15:MaxJobsAccruePU MaxJobsPerAccount/MaxJobsPA:9:MaxJobsPA
    MaxJobsPerUser/MaxJobsPU:9:MaxJobsPU MaxNodes/MaxNodesPerJob:8 MaxSubmitJobs:9:MaxSubmit
    MaxSubmitJobsPerAccount/MaxSubmitJobsPA/MaxSubmitPA:11:MaxSubmitPA
    MaxSubmitJobsPerUser/MaxSubmitJobsPU/MaxSubmitPU:11:MaxSubmitPU MaxTRESPerJob/MaxTRES/MaxTRESPJ:13:MaxTRES
    MaxTRESMinsPerJob:13:MaxTRESMins MaxTRESPerAccount/MaxTRESPA:13:MaxTRESPA MaxTRESPerNode/MaxTRESPN:14
    MaxTRESPerUser/MaxTRESPU:13:MaxTRESPU MaxTRESRunMinsPerAccount/MaxTRESRunMinsPA:16:MaxTRESRunMinsPA
    MaxTRESRunMinsPerUser/MaxTRESRunMinsPU:16:MaxTRESRunMinsPU MaxWall/MaxWallDurationPerJob:11
    MinPrioThreshold:12:MinPrioThres MinTRESPerJob:13:MinTRES Name:10 Organization:20:Org ParentName:10
    Partition:10 Preempt:10 PreemptExemptTime:19 PreemptMode:11 Priority:10 QOS/QOSLevel:20
    Share/FairShare:9 Type:8 UsageFactor:11 UsageThreshold:10:UsageThres User:10";

const ASSOCIATIONS: &str = "Cluster,Account,User,Partition,Share,Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,\
    GrpTRESMins,MaxJobs,MaxTRES,MaxTRESPerNode,MaxSubmitJobs,MaxWall,MaxTRESMins,QOS,DefaultQOS,GrpTRESRunMins";
const QOS: &str = "Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags%40,UsageThres,UsageFactor,\
    GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpSubmit,GrpWall,MaxTRES,MaxTRESPerNode,MaxTRESMins,MaxWall,\
    MaxTRESPU,MaxJobsPU,MaxSubmitPU,MaxTRESPA,MaxTRESRunMinsPA%22,MaxTRESRunMinsPU%22,MaxJobsPA,MaxSubmitPA,MinTRES";
const USERS: &str = "User,DefaultAccount,AdminLevel";
const USER_DETAILS: &str = "Cluster,Account,Partition,Share,Priority";
const ACCOUNTS: &str = "Account,Description,Organization";
const ACCOUNT_DETAILS: &str = "Cluster,ParentName,User,Share,Priority,GrpJobs,GrpNodes,GrpCPUs,GrpMem,GrpSubmit,GrpWall,GrpCPUMins";
const OWN_LIMITS: &str = "MaxJobs,MaxNodes,MaxCPUs,MaxSubmitJobs,MaxWall,MaxCPUMins,QOS,DefaultQOS";

/// The words after the entity.
#[derive(Clone, Copy)]
struct Conditions<'a>(&'a [String]);

impl<'a> Conditions<'a> {
    fn has(self, word: &str, shortest: usize) -> bool {
        self.0
            .iter()
            .any(|given| abbreviates(given, word, shortest))
    }

    fn value(self, key: &str) -> Option<&'a str> {
        let mut pairs = self.0.iter().filter_map(|word| word.split_once('='));
        pairs
            .find(|(given, _)| abbreviates(given, key, 1))
            .map(|(_, value)| value)
    }

    fn keeps(self, key: &str, name: &str) -> bool {
        self.value(key)
            .is_none_or(|list| list.split(',').any(|item| item.eq_ignore_ascii_case(name)))
    }

    /// By `Name=`, or by bare words.
    fn names(self, name: &str) -> bool {
        let extras = [
            "withassociations",
            "withcoordinators",
            "withdeleted",
            "withrawqos",
            "withsubaccounts",
        ];
        let is_keyword = |word: &str| {
            ["where", "tree"].contains(&word)
                || extras.iter().any(|extra| abbreviates(word, extra, 5))
        };
        let bare = self
            .0
            .iter()
            .filter(|word| !word.contains('=') && !is_keyword(&word.to_ascii_lowercase()));
        let mut named = bare.flat_map(|list| list.split(',')).peekable();
        self.keeps("names", name)
            && (named.peek().is_none() || named.any(|item| item.eq_ignore_ascii_case(name)))
    }
}

pub fn print(request: Request) -> Printed {
    let accounting = &request.controller.accounting;
    if !request.controller.config.accounting.database {
        return Err("You are not running a supported accounting_storage plugin\nOnly 'accounting_storage/slurmdbd' is supported.".into());
    }
    let entity = request.report.words.get(1).map_or("", String::as_str);
    let conditions = Conditions(request.report.words.get(2..).unwrap_or_default());
    let known = [
        "format",
        "names",
        "users",
        "accounts",
        "partitions",
        "clusters",
    ];
    let mut keys = (conditions.0.iter()).filter_map(|word| Some(word.split_once('=')?.0));
    if let Some(key) = keys.find(|key| !known.iter().any(|own| abbreviates(key, own, 1))) {
        return Err(request.error(&format!(
            "the condition \"{key}\" is not modelled in this playground"
        )));
    }
    let table = |default: &str| {
        let mut format = conditions
            .value("format")
            .unwrap_or(default)
            .to_ascii_lowercase();
        if conditions.has("tree", 4) {
            format = text::join(
                format.split(',').map(|name| {
                    if name == "account" {
                        "account%-20"
                    } else {
                        name
                    }
                }),
                ",",
            );
        }
        Table::new(request, FIELDS, &format).map_err(|name| format!("Unknown field '{name}'"))
    };
    let detailed = conditions.has("withassoc", 5) || request.has(CommandOption::Associations);
    let (format, rows) = if abbreviates(entity, "associations", 2) {
        (ASSOCIATIONS.into(), associations(accounting, conditions))
    } else if abbreviates(entity, "accounts", 2) {
        let format = if detailed {
            [ACCOUNTS, ACCOUNT_DETAILS, OWN_LIMITS].join(",")
        } else {
            ACCOUNTS.into()
        };
        (format, accounts(accounting, conditions, detailed))
    } else if abbreviates(entity, "users", 1) {
        let format = if detailed {
            [USERS, USER_DETAILS, OWN_LIMITS].join(",")
        } else {
            USERS.into()
        };
        (format, users(accounting, conditions, detailed))
    } else if abbreviates(entity, "qos", 1) {
        let known = accounting
            .directory
            .qos_ids
            .iter()
            .filter(|(name, _)| conditions.names(name));
        let mut rows: Vec<QosId> = known.map(|(_, id)| *id).collect();
        rows.arrange();
        return Ok(table(QOS)?.print(&rows, |id, field| qos_value(accounting, *id, field)));
    } else if abbreviates(entity, "tres", 2) {
        let rows: Vec<_> = accounting.resources.names.iter().enumerate().collect();
        return Ok(
            table("Type,Name%15,ID")?.print(&rows, |(index, name), field| {
                resource_value(*index, name, field)
            }),
        );
    } else {
        return Err(
            request.error("this playground shows accounts, associations, users, qos and tres")
        );
    };
    Ok(table(&format)?.print(&rows, |(id, depth), field| {
        let indent = if field == "Account" && conditions.has("tree", 4) {
            *depth
        } else {
            0
        };
        " ".repeat(indent as usize) + &association_value(accounting, *id, field)
    }))
}

/// Each with its depth in the tree.
type Rows = Vec<(AssociationId, u32)>;

fn associations(accounting: &Accounting, conditions: Conditions) -> Rows {
    let mut rows = accounting.directory.subtree(ROOT);
    let keys = [
        ("users", "User"),
        ("accounts", "Account"),
        ("partitions", "Partition"),
    ];
    rows.retain(|(id, _)| {
        keys.iter()
            .all(|(key, field)| conditions.keeps(key, &association_value(accounting, *id, field)))
    });
    rows
}

fn accounts(accounting: &Accounting, conditions: Conditions, with_users: bool) -> Rows {
    let directory = &accounting.directory;
    let mut rows = associations(accounting, conditions);
    rows.retain(|(id, _)| {
        let association = directory.association(*id);
        conditions.names(&association.account) && (with_users || association.user.is_none())
    });
    rows.arrange_by_key(|(id, _)| &directory.association(*id).account);
    rows
}

fn users(accounting: &Accounting, conditions: Conditions, in_each_account: bool) -> Rows {
    let user = |row: &(AssociationId, u32)| accounting.directory.association(row.0).user.clone();
    let mut rows = associations(accounting, conditions);
    rows.retain(|row| user(row).is_some_and(|name| conditions.names(&name)));
    rows.arrange_by_key(user);
    if !in_each_account {
        rows.dedup_by_key(|row| user(row));
    }
    rows
}

fn association_value(accounting: &Accounting, id: AssociationId, field: &str) -> String {
    let directory = &accounting.directory;
    let association = directory.association(id);
    let member = association
        .user
        .as_ref()
        .and_then(|user| directory.members.get(user));
    let name = |id| directory.association(id).account.to_string();
    match field {
        "Cluster" => text::CLUSTER.into(),
        "Description" if *association.account == *"root" => "default root account".into(),
        "Account" | "Description" => name(id),
        "Organization" => {
            let mut accounts = directory
                .lineage(id)
                .filter(|id| directory.association(*id).user.is_none());
            let (own, parent) = (
                accounts.next(),
                accounts.next().filter(|parent| *parent != ROOT),
            );
            text::or(parent.or(own).map(name), "")
        }
        "ParentName" => text::or(
            association.parent.filter(|_| member.is_none()).map(name),
            "",
        ),
        "User" => text::or(association.user.as_ref(), ""),
        "Partition" => text::or(association.partition.as_ref(), ""),
        "DefaultAccount" => text::or(member.map(|member| &member.default_account), ""),
        "AdminLevel" => match member {
            Some(member) if member.associations.contains(&ROOT_USER) => "Administrator".into(),
            Some(member) if member.operator => "Operator".into(),
            _ => "None".into(),
        },
        "Share" => text::shares(association.shares),
        "Priority" => text::or(directory.priority(id), ""),
        "QOS" => directory.qos_names(&directory.granted_qos(id)).join(","),
        "DefaultQOS" => text::or(
            directory
                .default_qos(id)
                .map(|qos| &accounting.qos(qos).name),
            "",
        ),
        _ => limit_value(accounting, field, |limit| {
            directory
                .limit(id, limit)
                .into_iter()
                .map(|(resource, (_, set))| (resource, set.value))
                .collect()
        }),
    }
}

fn qos_value(accounting: &Accounting, id: QosId, field: &str) -> String {
    let qos = accounting.qos(id);
    let decimal = |value: Option<f64>| text::or(value.map(|value| format!("{value:.6}")), "");
    match field {
        "Description" if id.0 == 0 => "Normal QOS default".into(),
        "Name" | "Description" => qos.name.clone(),
        "ID" => (id.0 + 1).to_string(),
        "Priority" => qos.priority.to_string(),
        "GraceTime" => qos.grace_time.to_string(),
        "Preempt" => accounting.directory.qos_names(&qos.preempts).join(","),
        "PreemptExemptTime" => text::or(qos.preempt_exempt_time, ""),
        "PreemptMode" => {
            text::or(qos.preempt_mode.map(text::preempt_mode), "cluster").to_ascii_lowercase()
        }
        "Flags" => {
            let mut flags = qos.flags.clone();
            flags.arrange();
            text::join(
                flags
                    .iter()
                    .map(|flag| format!("{flag:?}").replace("Qos", "QOS")),
                ",",
            )
        }
        "UsageFactor" => decimal(qos.usage_factor.or(Some(1.0))),
        "UsageThreshold" => decimal(qos.usage_threshold),
        "LimitFactor" => decimal(qos.limit_factor),
        _ => limit_value(accounting, field, |limit| {
            values_of(&qos.limits, limit)
                .map(|(resource, set)| (resource, set.value))
                .collect()
        }),
    }
}

/// Empty for a field that is no limit. The older fields each show one resource of a list.
fn limit_value(
    accounting: &Accounting,
    field: &str,
    values: impl Fn(Limit) -> Vec<(usize, u64)>,
) -> String {
    let (limit, only) = match field {
        "GrpCPUs" => (Some(GrpTres), Some(CPU)),
        "GrpMemory" => (Some(GrpTres), Some(MEMORY)),
        "GrpNodes" => (Some(GrpTres), Some(NODE)),
        "GrpCPUMins" => (Some(GrpTresMins), Some(CPU)),
        "MaxCPUs" => (Some(MaxTresPerJob), Some(CPU)),
        "MaxNodes" => (Some(MaxTresPerJob), Some(NODE)),
        "MaxCPUsPerUser" => (Some(MaxTresPerUser), Some(CPU)),
        "MaxNodesPerUser" => (Some(MaxTresPerUser), Some(NODE)),
        "MaxCPUMins" => (Some(MaxTresMinsPerJob), Some(CPU)),
        _ => (
            Limit::named(field).or_else(|| Limit::named(&format!("{field}PerUser"))),
            None,
        ),
    };
    let Some(limit) = limit else {
        return String::new();
    };
    let shown = values(limit)
        .into_iter()
        .filter(|(resource, _)| only.is_none_or(|only| only == *resource));
    let item = |(resource, value): (usize, u64)| match limit {
        MaxWall | GrpWall => Duration::minutes(value.try_into().unwrap_or(i64::MAX)).to_string(),
        _ if only.is_none() && limit.is_by_resource() => {
            text::resource(&accounting.resources, resource, value)
        }
        _ if resource == MEMORY => text::memory(value),
        _ => value.to_string(),
    };
    let mut items: Vec<String> = shown.map(item).collect();
    items.arrange();
    items.join(",")
}

fn resource_value(index: usize, resource: &str, field: &str) -> String {
    let (kind, name) = resource.split_once('/').unwrap_or((resource, ""));
    match field {
        "Type" => kind.into(),
        "Name" => name.into(),
        "ID" => index
            .checked_sub(BUILT_IN)
            .map_or(index + 1, |extra| extra + 1001)
            .to_string(),
        _ => String::new(),
    }
}
