//! Accounts and QOS that a configuration relies on but the scenario never adds.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::reader::Reader;
use crate::model::command::{
    AccountCommand, AccountField, AccountVerb, Action, Command, Entity, JobOptions, ListEdit,
};
use crate::model::config::{Access, Partition};
use crate::model::diagnostic::Severity;
use crate::model::ids::UserId;
use crate::model::scenario::Scenario;
use crate::model::span::{Span, Spanned};

/// The account of users whom no partition wants in another.
const FALLBACK_ACCOUNT: &str = "users";
/// Each gives every user an association, so their number must stay small.
const MOST_ACCOUNTS: usize = 50;

/// Without them no job could be submitted, so the most harmless ones are made up.
pub fn add_missing_accounts(reader: &mut Reader, scenario: &mut Scenario) {
    let config = &scenario.config;
    let (known_qos, known_users) = (added(scenario, Entity::Qos), added(scenario, Entity::User));
    let enforced = config
        .origins
        .of("AccountingStorageEnforce")
        .filter(|_| config.accounting.enforce_associations);
    let lacks_users = enforced.filter(|_| known_users.is_empty());
    let mut wanted: BTreeSet<String> = config
        .partitions
        .iter()
        .filter_map(|partition| partition.qos.clone())
        .collect();
    let mut usable = BTreeSet::from([String::from("normal")]);
    if lacks_users.is_some() {
        usable.extend(
            config
                .partitions
                .iter()
                .flat_map(|partition| allowed(&partition.qos_access))
                .cloned(),
        );
        usable.extend(
            job_options(scenario)
                .filter_map(|options| Some(options.qos.as_ref()?.to_ascii_lowercase())),
        );
        usable.retain(|name| !known_qos.contains(name) || name == "normal");
        wanted.extend(usable.iter().cloned());
    }
    let missing: Vec<String> = wanted
        .into_iter()
        .filter(|name| name != "normal" && !known_qos.contains(name))
        .collect();
    let partition_qos = config
        .partitions
        .iter()
        .find_map(|partition| partition.origins.of("QOS"));
    let Some(span) = lacks_users.or(partition_qos) else {
        return;
    };
    let mut commands = Vec::new();
    if !missing.is_empty() {
        let message = format!(
            "The QOS {} are not defined here, so they are assumed to have no limits.",
            missing.join(", ")
        );
        reader.assume(
            Severity::Warning,
            span,
            &message,
            Some("sacctmgr -P show qos"),
        );
        commands.push(AccountCommand {
            entity: Entity::Qos,
            names: missing,
            ..AccountCommand::default()
        });
    }
    if lacks_users.is_some() {
        let message = "No user is added with sacctmgr, so every user is assumed to have an account without limits, and the first QOS that each partition allows.";
        reader.assume(
            Severity::Warning,
            span,
            message,
            Some("sacctmgr -P show assoc"),
        );
        commands.extend(associations(scenario, span, usable.into_iter().collect()));
    }
    let command = |command| Command {
        span,
        user: UserId::default(),
        action: Action::Accounts(Rc::new(command)),
    };
    scenario
        .start
        .setup
        .splice(..0, commands.into_iter().map(command));
}

fn added(scenario: &Scenario, entity: Entity) -> BTreeSet<String> {
    let names = scenario
        .start
        .setup
        .iter()
        .chain(&scenario.commands)
        .filter_map(|command| match &command.action {
            Action::Accounts(command)
                if command.verb == AccountVerb::Add && command.entity == entity =>
            {
                Some(&command.names)
            }
            _ => None,
        });
    names.flatten().cloned().collect()
}

pub fn job_options(scenario: &Scenario) -> impl Iterator<Item = &JobOptions> {
    let submitted = scenario
        .commands
        .iter()
        .flat_map(|command| match &command.action {
            Action::Submit(submission) => submission.parts.as_slice(),
            _ => &[],
        });
    scenario
        .start
        .jobs
        .iter()
        .map(|job| &*job.options)
        .chain(submitted)
}

fn allowed(access: &Access) -> &[String] {
    match access {
        Access::Allow(names) => names,
        _ => &[],
    }
}

fn associations(scenario: &Scenario, span: Span, qos: Vec<String>) -> Vec<AccountCommand> {
    let config = &scenario.config;
    let home = config.default_partition.map(|id| config.partition(id));
    let first_qos = |partition: &Partition| {
        allowed(&partition.qos_access)
            .iter()
            .find(|name| qos.contains(name))
            .cloned()
    };
    let first_account = |partition: &Partition| allowed(&partition.accounts).first().cloned();
    let default = home
        .and_then(first_account)
        .unwrap_or(FALLBACK_ACCOUNT.into());
    let named = job_options(scenario)
        .filter_map(|options| Some(options.account.as_ref()?.to_ascii_lowercase()));
    let others: BTreeSet<String> = named
        .chain(config.partitions.iter().filter_map(first_account))
        .collect();
    let mut accounts = vec![default.clone()];
    accounts.extend(
        others
            .into_iter()
            .filter(|name| *name != default)
            .take(MOST_ACCOUNTS),
    );
    let known = added(scenario, Entity::Account);
    accounts.retain(|name| !known.contains(name));
    let users = |partitions: Vec<String>, default_qos: Option<String>| {
        let fields = [
            AccountField::Qos(ListEdit::signed(None, qos.clone())),
            AccountField::DefaultQos(default_qos.or(Some("normal".into()))),
        ];
        AccountCommand {
            verb: AccountVerb::Add,
            entity: Entity::User,
            names: scenario
                .users
                .iter()
                .map(|user| user.name.clone())
                .collect(),
            accounts: accounts.clone(),
            partitions,
            fields: fields
                .into_iter()
                .map(|value| Spanned { value, span })
                .collect(),
        }
    };
    let names: Vec<String> = accounts
        .iter()
        .filter(|name| *name != "root")
        .cloned()
        .collect();
    let usual = home.and_then(first_qos);
    let mut commands = vec![
        AccountCommand {
            names,
            ..AccountCommand::default()
        },
        users(Vec::new(), usual.clone()),
    ];
    commands.retain(|command| !command.names.is_empty());
    let picky = config
        .partitions
        .iter()
        .filter(|partition| first_qos(partition).is_some_and(|first| Some(first) != usual));
    commands.extend(
        picky
            .take(MOST_ACCOUNTS)
            .map(|partition| users(vec![partition.name.clone()], first_qos(partition))),
    );
    commands
}
