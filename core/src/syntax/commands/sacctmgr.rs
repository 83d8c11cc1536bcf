//! `sacctmgr`: what is added, changed or deleted, and which of them.

use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec;

use super::words::Word;
use super::{ClientRefusal, CommandReader, account_fields, after_flags};
use crate::model::command::{AccountCommand, AccountField, AccountVerb, Action, Entity};
use crate::model::span::{Span, Spanned};
use crate::syntax::catalog::abbreviates;
use crate::syntax::reader::{Field, Pair};
use crate::syntax::values::{is_any, items};

impl CommandReader<'_, '_> {
    /// `None` for what changes nothing here, such as adding the cluster.
    pub(super) fn sacctmgr(
        &mut self,
        span: Span,
        words: &[Word],
    ) -> Result<Option<Action>, ClientRefusal> {
        use AccountVerb::{Add, Delete, Modify};
        let arguments = after_flags(words);
        let is = |index: usize, name, shortest| {
            arguments
                .get(index)
                .is_some_and(|word| abbreviates(&word.text, name, shortest))
        };
        if is(0, "show", 3) || is(0, "list", 3) {
            return self.report(words).map(Some);
        }
        let verbs = [
            ("add", Add),
            ("create", Add),
            ("modify", Modify),
            ("update", Modify),
            ("delete", Delete),
            ("remove", Delete),
        ];
        let Some((name, verb)) = verbs.into_iter().find(|(name, _)| is(0, name, 3)) else {
            let typed = arguments.first().map_or("", |word| &word.text);
            let hint = "The verbs here are add, modify, delete and show. Paste or drop a dump to import it.";
            return Err(ClientRefusal {
                hint: Some(hint.into()),
                ..ClientRefusal::new(span, format!("invalid keyword: {typed}"))
            });
        };
        let entities = [
            ("accounts", Entity::Account),
            ("acct", Entity::Account),
            ("users", Entity::User),
            ("qos", Entity::Qos),
            ("clusters", Entity::Account),
        ];
        let Some((kind, entity)) = entities.into_iter().find(|(name, _)| is(1, name, 1)) else {
            return Err(ClientRefusal::new(
                span,
                format!(
                    "No valid entity in {name} command\nInput line must include \"Account\", \"Cluster\", \"QOS\" or \"User\""
                ),
            ));
        };
        let mut command = AccountCommand {
            verb,
            entity,
            ..AccountCommand::default()
        };
        self.account_arguments(&arguments[2..], &mut command)?;
        if kind == "clusters" {
            command = AccountCommand {
                verb: Modify,
                names: vec!["root".into()],
                ..command
            };
            if command.fields.is_empty() {
                return Ok(None);
            }
        } else if verb != Modify
            && command.names.is_empty()
            && (verb == Add || command.accounts.is_empty())
        {
            return Err(ClientRefusal::new(
                span,
                format!(
                    " Need name of {} to {name}.",
                    if entity == Entity::Qos {
                        kind
                    } else {
                        kind.trim_end_matches('s')
                    }
                ),
            ));
        }
        if entity == Entity::User {
            self.complete_user(&mut command);
        }
        if command.verb == Add {
            let lists = [&command.names, &command.accounts, &command.partitions];
            let count = lists
                .map(|list| list.len().max(1))
                .into_iter()
                .fold(1, usize::saturating_mul);
            self.reader.spend_associations(count, span);
        }
        Ok(Some(Action::Accounts(Rc::new(command))))
    }

    fn account_arguments(
        &mut self,
        words: &[&Word],
        command: &mut AccountCommand,
    ) -> Result<(), ClientRefusal> {
        let scope = if command.entity == Entity::Qos {
            "sacctmgr qos"
        } else {
            "sacctmgr association"
        };
        let mut setting = command.verb == AccountVerb::Add;
        for word in words {
            if is_any(&word.text, &["set", "where"]) {
                setting = is_any(&word.text, &["set"]) || command.verb == AccountVerb::Add;
                continue;
            }
            let pair = word
                .pair()
                .unwrap_or_else(|| Pair::new("Name", &word.text, word.span));
            let unknown: fn(&str) -> String = match setting {
                true => |word| {
                    format!(" Unknown option: {word}\n Use keyword 'where' to modify condition")
                },
                false => {
                    |word| format!(" Unknown condition: {word}\n Use keyword 'set' to modify value")
                }
            };
            let written = pair.written();
            let mut field = self.abbreviated(scope, pair, unknown)?;
            super::by_release::check_limit(&field, &written, unknown, self.config.release)?;
            field.value = field.value.trim_matches(['\'', '"']).into();
            if selects(&field, command) {
                continue;
            }
            let invalid = |fault: String| {
                ClientRefusal::of_value(
                    &field,
                    format!(" Bad value for {}: {}", field.name, field.value),
                    &fault,
                )
            };
            match account_fields::read(self.reader, &field).map_err(invalid)? {
                Some(value) if setting => command.fields.push(Spanned {
                    value,
                    span: field.span,
                }),
                Some(_) => {
                    let hint = "Put `set` before what changes. Only names, accounts and partitions can choose here.";
                    return Err(ClientRefusal {
                        hint: Some(hint.into()),
                        ..ClientRefusal::new(field.span, " You didn't give me anything to set")
                    });
                }
                None => {}
            }
        }
        Ok(())
    }

    fn complete_user(&mut self, command: &mut AccountCommand) {
        for name in &command.names {
            self.reader.user(name);
        }
        if command.verb == AccountVerb::Add && command.accounts.is_empty() {
            command
                .accounts
                .extend(command.fields.iter().find_map(|field| match &field.value {
                    AccountField::DefaultAccount(account) => Some(account.clone()),
                    _ => None,
                }));
        }
    }
}

/// Takes a field that says which accounts, users or QOS are meant.
fn selects(field: &Field, command: &mut AccountCommand) -> bool {
    let list = match (field.name, command.entity) {
        ("Name" | "User", Entity::User) => {
            command.names.extend(items(&field.value).map(String::from));
            return true;
        }
        ("Partition", _) => {
            command
                .partitions
                .extend(items(&field.value).map(String::from));
            return true;
        }
        ("Name", _) | ("Account", Entity::Account) => &mut command.names,
        ("Account", _) => &mut command.accounts,
        _ => return false,
    };
    list.extend(items(&field.value).map(str::to_ascii_lowercase));
    true
}
