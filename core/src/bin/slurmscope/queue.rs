//! `slurmscope queue`.

use slurmscope::app;

use crate::input::Input;
use crate::progress;

#[derive(clap::Args)]
pub struct QueueCommand {
    #[command(flatten)]
    input: Input,
    /// Look after this line, and not at the end
    #[arg(long, value_name = "N")]
    line: Option<u32>,
    /// List every job and node behind each figure
    #[arg(long)]
    all: bool,
    /// Print the groups and figures as JSON
    #[arg(long)]
    json: bool,
}

impl QueueCommand {
    pub fn run(self) -> Result<String, String> {
        let scenario = self.input.read()?;
        let overview = progress::shown(|watcher| app::overview(&scenario, self.line, watcher))?;
        Ok(match (self.json, self.all) {
            (true, _) => format!("{:#}\n", serde_json::json!(overview)),
            (false, true) => format!("{overview:#}"),
            (false, false) => overview.to_string(),
        })
    }
}
