//! Accounts and QOS that a configuration relies on but the scenario never adds.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::reader::Reader;
use super::values::{brief, items};
use crate::model::assumption::{Assumption, Extent, Fact};
use crate::model::command::{
    AccountCommand, AccountField, AccountVerb, Action, Command, Entity, JobOptions, ListEdit,
    ReservationCommand, ReservationOptions,
};
use crate::model::config::{Config, Partition};
use crate::model::diagnostic::Severity;
use crate::model::ids::UserId;
use crate::model::scenario::Scenario;
use crate::model::span::{Span, Spanned};

/// The account of users whom no partition wants in another.
pub const FALLBACK_ACCOUNT: &str = "users";
/// An association with a longer list of QOS counts as several towards the limit.
const QOS_IN_AN_ASSOCIATION: usize = 32;

/// A line's `AllowGroups` is read before it is known which partitions it applies to.
pub fn name_partitions_with_groups(reader: &mut Reader, config: &Config) {
    let spans: BTreeSet<Span> = reader.unknown_groups.iter().copied().collect();
    let restricted = config.partitions.iter().filter(|partition| {
        (partition.origins.of("AllowGroups")).is_some_and(|span| spans.contains(&span))
    });
    let names: BTreeSet<String> = restricted.map(|one| one.name.clone()).collect();
    let mut all = reader.assumptions.iter_mut();
    if let Some(assumed) = all.find(|one| one.fact == Fact::Groups && !names.is_empty()) {
        assumed.extent = Extent::Only(names);
    }
}

/// Output that doesn't show the settings doesn't show either that nothing is limited.
pub fn doubt_limits(reader: &mut Reader, config: &Config) {
    let mut assumed = reader.assumptions.iter();
    if config.accounting.database || !assumed.any(|one| one.fact == Fact::Settings) {
        return;
    }
    for (fact, text, command) in [
        (Fact::Qos, "No QOS has limits.", "sacctmgr -P show qos"),
        (
            Fact::Associations,
            "No account has limits.",
            "sacctmgr -P show assoc",
        ),
    ] {
        if !reader.assumptions.iter().any(|one| one.fact == fact) {
            reader.assumptions.push(Assumption {
                text: text.into(),
                command: Some(command.into()),
                fact,
                extent: Extent::ALL,
            });
        }
    }
}

/// Without them no job could be submitted, so the most harmless ones are made up.
pub fn add_missing_accounts(reader: &mut Reader, scenario: &mut Scenario) {
    let config = &scenario.config;
    let lacks_users = config.accounting.enforce_associations
        && added(scenario.all_commands(), Entity::User).is_empty();
    let enforced_at = config
        .origins
        .of("AccountingStorageEnforce")
        .filter(|_| lacks_users);
    let partition_qos = config
        .partitions
        .iter()
        .find_map(|partition| partition.origins.of("QOS"));
    let Some(span) = enforced_at
        .or(partition_qos)
        .filter(|_| config.accounting.database)
    else {
        return;
    };
    let mut wanted: BTreeSet<String> = config
        .partitions
        .iter()
        .filter_map(|partition| partition.qos.clone())
        .collect();
    let mut usable = BTreeSet::new();
    if lacks_users {
        usable.extend(
            config
                .partitions
                .iter()
                .flat_map(|partition| partition.qos_access.allowed())
                .cloned(),
        );
        let asked = scenario
            .jobs()
            .filter_map(|(_, options)| options.qos.as_deref());
        usable.extend(asked.flat_map(items).map(str::to_ascii_lowercase));
    }
    // Those that are added only in play don't exist yet, so nobody can be given them.
    let known = added(scenario.all_commands(), Entity::Qos);
    let at_start = added(scenario.start.setup.iter(), Entity::Qos);
    usable.retain(|name| !known.contains(name) || at_start.contains(name));
    wanted.extend(usable.iter().cloned());
    wanted.retain(|name| name != "normal" && !known.contains(name));
    usable.insert("normal".into());

    let mut commands = Vec::new();
    if !wanted.is_empty() {
        let names = Vec::from_iter(wanted);
        let message = format!(
            "No `sacctmgr` line adds the QOS {}, so no limits are assumed there.",
            brief(&names.join(","))
        );
        reader.assume(
            Fact::Qos,
            Severity::Warning,
            span,
            &message,
            Some("sacctmgr -P show qos"),
        );
        commands.push(AccountCommand {
            entity: Entity::Qos,
            names,
            ..AccountCommand::default()
        });
    }
    let made_up_qos = commands.len();
    if lacks_users {
        let message = "No user is added with sacctmgr, so each is assumed to have an account without limits, and the first QOS that a partition allows.";
        reader.assume(
            Fact::Associations,
            Severity::Warning,
            span,
            message,
            Some("sacctmgr -P show assoc"),
        );
        commands.extend(associations(
            reader,
            scenario,
            span,
            &Vec::from_iter(usable),
        ));
    }
    let command = |command| Command {
        span,
        user: UserId::ROOT,
        action: Action::Accounts(Rc::new(command)),
    };
    // The QOS come before all that may name them, and the users after the scenario's own QOS.
    let setup = &mut scenario.start.setup;
    let adds_qos = |one: &Command| !added([one].into_iter(), Entity::Qos).is_empty();
    let after_qos = setup.iter().rposition(adds_qos).map_or(0, |last| last + 1);
    setup.splice(
        after_qos..after_qos,
        commands.drain(made_up_qos..).map(command),
    );
    setup.splice(..0, commands.into_iter().map(command));
}

fn added<'a>(commands: impl Iterator<Item = &'a Command>, entity: Entity) -> BTreeSet<String> {
    let names = |command: &'a Command| match &command.action {
        Action::Accounts(change) if change.verb == AccountVerb::Add && change.entity == entity => {
            &change.names[..]
        }
        _ => &[],
    };
    commands.flat_map(names).cloned().collect()
}

/// The partitions that a job names, or else the default one.
fn partitions_of<'a>(
    scenario: &'a Scenario,
    options: &'a JobOptions,
) -> impl Iterator<Item = &'a Partition> {
    let config = &scenario.config;
    let named = options
        .partitions
        .iter()
        .filter_map(|name| config.partition_named(name));
    named
        .chain(
            config
                .default_partition
                .filter(|_| options.partitions.is_empty()),
        )
        .map(|id| config.partition(id))
}

/// A user, an account, and perhaps a partition with the QOS that it wants.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Need<'a> {
    /// A user's first account becomes the default, so that one must sort first.
    further: bool,
    user: &'a str,
    account: String,
    partition: Option<(&'a str, &'a str)>,
}

fn reservations(scenario: &Scenario) -> impl Iterator<Item = &ReservationOptions> {
    scenario
        .all_commands()
        .filter_map(|command| match &command.action {
            Action::Reservation(change) => match &**change {
                ReservationCommand::Create(options) | ReservationCommand::Update(options) => {
                    Some(options)
                }
                ReservationCommand::Delete(_) => None,
            },
            _ => None,
        })
}

fn needs<'a>(scenario: &'a Scenario, qos: &[String]) -> BTreeSet<Need<'a>> {
    let (mut defaults, mut needs) = (BTreeMap::<&str, &str>::new(), BTreeSet::new());
    for (user, options) in scenario.jobs() {
        let user = scenario.users[user.index()].name.as_str();
        let default = *defaults.entry(user).or_insert_with(|| {
            let wanted = partitions_of(scenario, options)
                .find_map(|partition| partition.accounts.allowed().first());
            wanted.map_or(FALLBACK_ACCOUNT, String::as_str)
        });
        let account = options
            .account
            .as_deref()
            .unwrap_or(default)
            .to_ascii_lowercase();
        let picky = partitions_of(scenario, options).filter_map(|partition| {
            let first = partition
                .qos_access
                .allowed()
                .iter()
                .find(|name| qos.binary_search(name).is_ok())?;
            Some((partition.name.as_str(), first.as_str()))
        });
        let general = (account != default).then_some(None);
        needs.extend(picky.map(Some).chain(general).map(|partition| Need {
            further: true,
            user,
            account: account.clone(),
            partition,
        }));
    }
    for user in reservations(scenario).flat_map(|options| options.users.named()) {
        defaults.entry(user).or_insert(FALLBACK_ACCOUNT);
    }
    needs.extend(defaults.into_iter().map(|(user, account)| Need {
        further: false,
        user,
        account: account.into(),
        partition: None,
    }));
    needs
}

/// Only those that the scenario has need of, as all users in all accounts would be too many.
fn associations(
    reader: &mut Reader,
    scenario: &Scenario,
    span: Span,
    qos: &[String],
) -> Vec<AccountCommand> {
    let needs = needs(scenario, qos);
    if !reader.spend_associations(
        needs
            .len()
            .saturating_mul(qos.len().div_ceil(QOS_IN_AN_ASSOCIATION)),
        span,
    ) {
        return Vec::new();
    }
    let reserved = reservations(scenario).flat_map(|options| options.accounts.named());
    let accounts: BTreeSet<&String> = needs
        .iter()
        .map(|need| &need.account)
        .chain(reserved)
        .collect();
    let accounts = accounts.into_iter().map(|name| AccountCommand {
        names: vec![name.clone()],
        ..AccountCommand::default()
    });
    let users = needs.iter().map(|need| {
        let fields = [
            AccountField::Qos(ListEdit::signed(None, qos.into())),
            AccountField::DefaultQos(Some(
                need.partition.map_or("normal", |(_, first)| first).into(),
            )),
        ];
        AccountCommand {
            verb: AccountVerb::Add,
            entity: Entity::User,
            names: vec![need.user.into()],
            accounts: vec![need.account.clone()],
            partitions: Vec::from_iter(need.partition.map(|(name, _)| name.into())),
            fields: fields.map(|value| Spanned { value, span }).into(),
        }
    });
    accounts.chain(users).collect()
}
