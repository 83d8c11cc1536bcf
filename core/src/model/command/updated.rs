//! Keeps a job's options as they would read had it been submitted as it now is.

use alloc::format;
use alloc::string::{String, ToString};

use super::When;
use super::options::{JobOptions, Sharing};
use crate::model::config::MemoryRequest;
use crate::model::option::{JobOption, option_table};
use crate::model::time::{Duration, TimeLimit};

/// What a command line says of an option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OptionValue {
    Dropped,
    Flag,
    Text(String),
}

macro_rules! accessors {
    ($($option:ident $name:literal [$($($field:ident).+),*] $(.$call:ident $arguments:tt)*;)*) => {
        impl JobOptions {
            fn take_fields(&mut self, option: JobOption, update: &Self) {
                match option {
                    $(JobOption::$option => {$(
                        if update.$($field).+.is_some() {
                            self.$($field).+.clone_from(&update.$($field).+);
                        }
                    )*})*
                }
            }

            fn first_field(&self, option: JobOption) -> Option<OptionValue> {
                match option {
                    $(JobOption::$option => None$(.or_else(|| self.$($field).+.as_ref()?.written()))*,)*
                }
            }
        }
    };
}
option_table!(accessors);

impl JobOptions {
    /// Takes over each option that `update` gives, with its place in the text.
    pub fn overlay(&mut self, update: &Self) {
        for (option, span) in update.origins.iter() {
            self.take_fields(option, update);
            self.origins.set(option, span);
        }
        if update.gres.gres.is_some() {
            self.gres.gpus_per_node = None;
        }
        if !update.partitions.is_empty() {
            self.partitions.clone_from(&update.partitions);
        }
        if update.sharing != Sharing::Unstated && self.sharing != Sharing::Exclusive {
            self.sharing = Some(update.sharing)
                .filter(|new| *new == Sharing::Oversubscribe)
                .unwrap_or_default();
        }
    }

    /// What to tell `sbatch` so that an update of `option` holds: first the option that must give
    /// way to it, if any.
    pub fn restated(&self, option: JobOption) -> impl Iterator<Item = (JobOption, OptionValue)> {
        use JobOption::*;
        let shares = self.sharing == Sharing::Oversubscribe;
        let (gives_way, own) = match (option, self.requeue) {
            (Requeue, Some(false)) => (Some(Requeue), Some((NoRequeue, OptionValue::Flag))),
            (Requeue, _) => (Some(NoRequeue), Some((Requeue, OptionValue::Flag))),
            (Oversubscribe, _) if shares => (Some(Exclusive), Some((option, OptionValue::Flag))),
            // Turning sharing off doesn't give the job whole nodes.
            (Exclusive, _) if !shares => (Some(Oversubscribe), None),
            _ => (
                (option == Gres).then_some(GpusPerNode),
                self.value(option).map(|value| (option, value)),
            ),
        };
        let dropped = gives_way.map(|other| (other, OptionValue::Dropped));
        dropped.into_iter().chain(own)
    }

    fn value(&self, option: JobOption) -> Option<OptionValue> {
        use JobOption::*;
        match (option, self.memory) {
            (Partition, _) => self.partitions.join(",").written(),
            (Array, _) => {
                let tasks = self.array.as_ref()?.split('%').next()?;
                match self.array_throttle? {
                    0 => String::from(tasks).written(),
                    most => format!("{tasks}%{most}").written(),
                }
            }
            (Nodes, _) if self.max_nodes > self.min_nodes => {
                format!("{}-{}", self.min_nodes?, self.max_nodes?).written()
            }
            (Switches, _) if self.switch_wait.is_some() => {
                format!("{}@{}", self.switches?, self.switch_wait?).written()
            }
            // `sbatch` takes zero for no limit.
            (TimeMin, _) if self.time_min == Some(TimeLimit::Of(Duration::ZERO)) => {
                Some(OptionValue::Dropped)
            }
            (Mem, Some(MemoryRequest::PerCpu(_)))
            | (MemPerCpu, Some(MemoryRequest::PerNode(_))) => None,
            _ => self.first_field(option),
        }
    }
}

/// A field of [`JobOptions`] as `sbatch` takes it.
trait FieldValue {
    fn written(&self) -> Option<OptionValue>;
}

macro_rules! as_printed {
    ($($kind:ty),*) => {$(
        impl FieldValue for $kind {
            fn written(&self) -> Option<OptionValue> {
                self.to_string().written()
            }
        }
    )*};
}
as_printed!(u32, i32, u64, Duration, TimeLimit);

impl FieldValue for String {
    /// An empty text clears its field.
    fn written(&self) -> Option<OptionValue> {
        Some(match self.is_empty() {
            true => OptionValue::Dropped,
            false => OptionValue::Text(self.clone()),
        })
    }
}

impl FieldValue for bool {
    fn written(&self) -> Option<OptionValue> {
        Some(match self {
            true => OptionValue::Flag,
            false => OptionValue::Dropped,
        })
    }
}

impl FieldValue for MemoryRequest {
    fn written(&self) -> Option<OptionValue> {
        let (Self::PerCpu(size) | Self::PerNode(size)) = self;
        format!("{size}M").written()
    }
}

impl FieldValue for When {
    /// Any other would mean a different moment in a later command.
    fn written(&self) -> Option<OptionValue> {
        match self {
            Self::At(moment) => moment.to_string().written(),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;
    use crate::model::command::Action;
    use crate::syntax::{self, catalog::Catalog};

    /// What the options of a job submitted with `submitted` say of `option` after the update.
    fn after(submitted: &str, field: &str, option: JobOption) -> Vec<(JobOption, OptionValue)> {
        let (catalog, scenario) = (Catalog::load(), crate::import::read(""));
        let read = |line: String| {
            syntax::parse_command(catalog, &scenario, &line)
                .unwrap()
                .action
        };
        let (Action::Submit(submission), Action::UpdateJobs(update)) = (
            read(format!("sbatch {submitted}")),
            read(format!("scontrol update JobId=1 {field}")),
        ) else {
            panic!("`{submitted}` or `{field}` is refused");
        };
        let mut options = JobOptions::clone(&submission.parts[0]);
        options.overlay(&update.options);
        options.restated(option).collect()
    }

    fn text(option: JobOption, text: &str) -> (JobOption, OptionValue) {
        (option, OptionValue::Text(text.into()))
    }

    #[test]
    fn an_update_is_restated_as_sbatch_takes_it() {
        use JobOption::*;
        for (submitted, field, option, value) in [
            ("-a 1-9%2", "ArrayTaskThrottle=4", Array, "1-9%4"),
            ("-a 1-9%2", "ArrayTaskThrottle=0", Array, "1-9"),
            ("-N1", "NumNodes=2-4", Nodes, "2-4"),
            ("-N1-3", "NumNodes=2", Nodes, "2"),
            ("-p a", "Partition=b,c", Partition, "b,c"),
            (
                "",
                "Deadline=2030-01-02T03:04:00",
                Deadline,
                "2030-01-02T03:04:00",
            ),
        ] {
            assert_eq!(after(submitted, field, option), [text(option, value)]);
        }
    }

    #[test]
    fn an_option_that_would_clash_gives_way() {
        use JobOption::*;
        assert_eq!(
            after("--gpus-per-node=1", "Gres=gres/gpu:2", Gres),
            [(GpusPerNode, OptionValue::Dropped), text(Gres, "gpu:2")]
        );
        assert_eq!(
            after("--exclusive=user", "OverSubscribe=YES", Oversubscribe),
            [
                (Exclusive, OptionValue::Dropped),
                (Oversubscribe, OptionValue::Flag)
            ]
        );
        assert_eq!(after("--exclusive", "OverSubscribe=YES", Oversubscribe), []);
    }
}
