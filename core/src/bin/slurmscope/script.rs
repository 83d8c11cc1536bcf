//! `slurmscope try`.

use std::path::Path;

use slurmscope::api::{self, Applicant};
use slurmscope::app;

use crate::input::{Input, ROOM, read_text};
use crate::progress;

#[derive(clap::Args)]
pub struct TryCommand {
    #[command(flatten)]
    input: Input,
    /// The batch script; `-` is standard input
    script: Option<String>,
    /// Who submits it. Without one, a member of the account stands in
    #[arg(long, short)]
    user: Option<String>,
    /// In place of the script's own account
    #[arg(long, short = 'A')]
    account: Option<String>,
    /// In place of the script's own partition
    #[arg(long, short)]
    partition: Option<String>,
    /// In place of the script's own QOS
    #[arg(long, short)]
    qos: Option<String>,
    /// Print the answer as JSON
    #[arg(long)]
    json: bool,
}

impl TryCommand {
    pub fn run(mut self) -> Result<String, String> {
        let path = self
            .input
            .operand(self.script)?
            .ok_or("name the script to try")?;
        let script = read_text(Path::new(&path), &mut { ROOM })
            .map_err(|error| format!("{path}: {error}"))?;
        let snapshot = self.input.read()?;
        let now = jiff::ZonedDateTime::now();
        let applicant = Applicant {
            user: self.user,
            account: self.account,
            partition: self.partition,
            qos: self.qos,
            now: Some(api::clock(
                now.timestamp().as_second(),
                now.offset().seconds(),
            )),
        };
        let prospect =
            progress::shown(|watcher| app::try_script(&snapshot, &script, &applicant, watcher))?;
        Ok(match self.json {
            true => format!("{:#}\n", serde_json::json!(prospect)),
            false => prospect.to_string(),
        })
    }
}
