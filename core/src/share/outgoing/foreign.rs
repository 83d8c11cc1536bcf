//! `#PBS` and `#BSUB` lines, with only what `sbatch` makes use of.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::names::Kind;
use super::{Filter, Omission, WITHHELD};
use crate::model::option::JobOption;
use crate::syntax::commands::foreign::{self, ForeignOption, System};
use crate::syntax::commands::words::quote;
use crate::syntax::source::Line;

impl Filter {
    pub(super) fn foreign_directive(&mut self, system: System, line: Line) -> String {
        let mut text = String::from(system.mark());
        let Ok(options) = system.options(line) else {
            self.omit(Omission::UnreadLines);
            return format!("{text} {WITHHELD}");
        };
        for option in options {
            let letter = option.letter;
            match self.foreign_value(system, &option) {
                Some(value) if value.is_empty() => text += &format!(" -{letter}"),
                Some(value) => text += &format!(" -{letter} {}", quote(&value)),
                None => self.omit(Omission::Settings),
            }
        }
        text
    }

    fn foreign_value(&mut self, system: System, option: &ForeignOption) -> Option<String> {
        let value = option.value.as_deref().unwrap_or_default();
        let (meant, translated) = system.translate(option).into_iter().next()?;
        Some(match meant {
            _ if option.letter == 'l' => {
                let read = foreign::resource_items(value)
                    .filter(|item| !foreign::resources(item).is_empty());
                read.map(|item| self.foreign_resource(item))
                    .collect::<Vec<_>>()
                    .join(",")
            }
            JobOption::JobName
            | JobOption::Account
            | JobOption::Partition
            | JobOption::Nodelist => self.names.value(meant.name(), &translated),
            _ => value.into(),
        })
    }

    fn foreign_resource(&mut self, item: &str) -> String {
        let Some(parts) = item.strip_prefix("nodes=") else {
            return item.into();
        };
        let part = |part: &str| match foreign::is_host(part) {
            true => self.names.of(Kind::Host, part),
            false => part.into(),
        };
        format!(
            "nodes={}",
            parts
                .split([':', '+'])
                .map(part)
                .collect::<Vec<_>>()
                .join(":")
        )
    }
}
