//! The table's commands, with the names of one question filled in.

use alloc::string::String;

use crate::syntax::catalog::glossary::pairs;

/// What a question is about. A name that is not known is empty.
#[derive(Clone, Debug, Default)]
pub struct Names {
    pub job: String,
    /// A hostlist.
    pub node: String,
    pub partition: String,
    pub user: String,
    pub account: String,
    pub qos: String,
    pub reservation: String,
}

/// The command of that name under `[commands]`, such as `job`, `nodes` or `qos`.
pub fn command(topic: &str, names: &Names) -> String {
    let found = pairs("commands").find(|(name, _)| *name == topic);
    debug_assert!(found.is_some(), "the table has no command {topic}");
    names.fill(found.map_or("", |(_, line)| line))
}

impl Names {
    /// Puts the names in for `{job}` and the like, quoted for a shell. A part in `<>` is left out
    /// where its name is not known.
    pub fn fill(&self, template: &str) -> String {
        let mut line = String::new();
        for (place, part) in template.split(['<', '>']).enumerate() {
            let (mut filled, mut is_whole) = (String::new(), true);
            for (place, piece) in part.split(['{', '}']).enumerate() {
                if place % 2 == 0 {
                    filled.push_str(piece);
                    continue;
                }
                let (name, stand_in) = self.get(piece);
                // A name that begins with a dash would be taken for an option.
                let is_usable = !name.is_empty() && !name.starts_with('-');
                match shlex::try_quote(name).ok().filter(|_| is_usable) {
                    Some(quoted) => filled.push_str(&quoted),
                    None => {
                        filled.push_str(stand_in);
                        is_whole = false;
                    }
                }
            }
            if place % 2 == 0 || is_whole {
                line.push_str(&filled);
            }
        }
        line
    }

    fn get(&self, placeholder: &str) -> (&str, &'static str) {
        match placeholder {
            "job" => (&self.job, "JOBID"),
            "node" => (&self.node, "NODE"),
            "partition" => (&self.partition, "PARTITION"),
            "user" => (&self.user, "$USER"),
            "account" => (&self.account, "ACCOUNT"),
            "qos" => (&self.qos, "QOS"),
            _ => (&self.reservation, "RESERVATION"),
        }
    }
}
