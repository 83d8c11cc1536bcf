//! The read-only commands that show a running cluster, and the scenario that their output makes.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::model::assumption::{Assumption, Extent, Fact};
use crate::syntax::assumption;

/// What the commands' environment must hold for their output to be whole.
pub const ENVIRONMENT: [(&str, &str); 2] =
    [("SLURM_TIME_FORMAT", "standard"), ("SLURM_BITSTR_LEN", "0")];

pub struct LiveCommand {
    /// Its words, parted by spaces.
    pub line: &'static str,
    /// It fails on a cluster that has no use for it, which `scontrol show config` tells by this word.
    needs: Option<&'static str>,
    /// What is assumed without its output. A column that a release lacks leaves nothing open.
    otherwise: Option<(Fact, &'static str)>,
}

const DATABASE: Option<&str> = Some("accounting_storage/slurmdbd");

const fn command(
    line: &'static str,
    needs: Option<&'static str>,
    otherwise: Option<(Fact, &'static str)>,
) -> LiveCommand {
    LiveCommand {
        line,
        needs,
        otherwise,
    }
}

/// Those of [`GATHER_COMMAND`](super::GATHER_COMMAND), one by one.
pub const COMMANDS: [LiveCommand; 14] = [
    command(
        "scontrol show config",
        None,
        Some((Fact::Settings, "The general settings are inferred")),
    ),
    command(
        "scontrol -a -d -o show partition",
        None,
        Some((Fact::PartitionLimits, "The partitions are inferred")),
    ),
    command(
        "scontrol -a -d -o show node",
        None,
        Some((Fact::MissingNodes, "The nodes are inferred")),
    ),
    command(
        "scontrol -a -d -o show job",
        None,
        Some((Fact::MissingJobs, "No job waits")),
    ),
    command(
        "scontrol -a -d -o show reservation",
        None,
        Some((Fact::Reservations, "Nothing is reserved")),
    ),
    command(
        "scontrol -a -d -o show licenses",
        None,
        Some((Fact::Licences, "No licence is in use outside the jobs")),
    ),
    command(
        "scontrol -a -d -o show topology",
        Some("topology/tree"),
        Some((Fact::Topology, "The network is flat")),
    ),
    command(
        "sacctmgr -P show qos",
        DATABASE,
        Some((Fact::Qos, "No QOS has limits")),
    ),
    command(
        "sacctmgr -P show assoc",
        DATABASE,
        Some((Fact::Associations, "No account has limits")),
    ),
    command(
        "sacctmgr -P show qos format=Name,GrpJobsAccrue,MaxJobsAccruePA,MaxJobsAccruePU,MinPrioThresh",
        DATABASE,
        None,
    ),
    command(
        "sacctmgr -P show qos format=Name,Priority,LimitFactor",
        DATABASE,
        None,
    ),
    command(
        "sacctmgr -P show assoc format=Cluster,Account,User,Partition,GrpJobsAccrue,MaxJobsAccrue,MinPrioThresh",
        DATABASE,
        None,
    ),
    command(
        "sshare -a -m -P",
        DATABASE,
        Some((Fact::Usage, "Nobody has past usage")),
    ),
    command(
        "scontrol -o show assoc_mgr",
        DATABASE,
        Some((Fact::Usage, "Nothing counts towards limits on minutes")),
    ),
];

/// What each of [`COMMANDS`] printed, or why it gave nothing.
pub struct LiveOutput(pub Vec<Result<String, String>>);

impl LiveOutput {
    /// A value of `scontrol show config`.
    pub fn setting(&self, name: &str) -> Option<&str> {
        let mut pairs = self.0[0]
            .as_ref()
            .ok()?
            .lines()
            .filter_map(|line| line.split_once('='));
        Some(pairs.find(|(key, _)| key.trim() == name)?.1.trim())
    }

    /// Each command that was answered, with its output.
    pub fn answers(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let all = COMMANDS.iter().zip(&self.0);
        all.filter_map(|(command, output)| Some((command.line, output.as_deref().ok()?)))
    }

    fn gaps(&self) -> impl Iterator<Item = (&'static str, &str, (Fact, &'static str))> {
        COMMANDS
            .iter()
            .zip(&self.0)
            .filter_map(|(command, output)| {
                let is_of_no_use =
                    |word| self.0[0].as_ref().is_ok_and(|shown| !shown.contains(word));
                let otherwise = command
                    .otherwise
                    .filter(|_| !command.needs.is_some_and(is_of_no_use))?;
                Some((command.line, output.as_ref().err()?.as_str(), otherwise))
            })
    }

    /// Each command whose output is missed, with why there is none.
    pub fn failures(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.gaps().map(|(line, why, _)| (line, why))
    }

    /// The cluster as a scenario, with an assumption for each failure. `gres` is its `gres.conf`.
    pub fn scenario(&self, gres: Option<&str>) -> Result<String, String> {
        let paste: String = self
            .answers()
            .flat_map(|(_, output)| [output, "\n"])
            .collect();
        let mut files = Vec::from([("", paste.as_str())]);
        files.extend(gres.map(|text| ("gres.conf", text)));
        let imported = super::import(&files)?.scenario;
        let assumed = self.gaps().map(|(line, _, (fact, text))| {
            let assumed = Assumption {
                text: format!("{text}, as `{line}` gave no answer."),
                command: Some(line.into()),
                fact,
                extent: Extent::ALL,
            };
            assumption::write(&assumed) + "\n"
        });
        let header = "-- playground --\n";
        Ok(imported.replacen(header, &[header, &assumed.collect::<String>()].concat(), 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::import::GATHER_COMMAND;

    #[test]
    fn the_commands_are_those_that_users_are_told_to_run() {
        let words = COMMANDS.iter().flat_map(|command| command.line.split(' '));
        let settings = ENVIRONMENT.map(|(name, value)| format!("{name}={value}"));
        for word in words.chain(settings.iter().map(String::as_str)) {
            assert!(GATHER_COMMAND.contains(word), "{word}");
        }
    }
}
