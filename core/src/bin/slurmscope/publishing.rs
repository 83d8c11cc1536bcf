//! The commands for documentation and for sharing.

use std::path::PathBuf;
use std::process::ExitCode;

use slurmscope::api::{self, Figure, Link};
use slurmscope::app;

use crate::input::Input;
use crate::{diagnostics, print};

/// Where `web/serve` serves the app.
pub const LOCAL_SITE: &str = "http://127.0.0.1:8080/";

#[derive(clap::Subcommand)]
pub enum PublishingCommand {
    /// Test scenarios' `expect` lines; exits 1 if one fails, and 2 on bad input
    Check {
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// Print a link that opens the scenario in the app
    Link {
        #[command(flatten)]
        view: View,
        /// Where the app is served
        #[arg(long, value_name = "URL", default_value = LOCAL_SITE)]
        base: String,
        /// Put the site's job_submit.lua into the link, and not only its results. It is printed first
        #[arg(long)]
        site_script: bool,
    },
    /// Print the cluster map or the timeline as SVG
    Draw {
        #[arg(value_parser = ["map", "timeline"])]
        figure: String,
        #[command(flatten)]
        view: View,
        #[arg(long, value_name = "PIXELS", default_value_t = 800)]
        width: u32,
    },
}

#[derive(clap::Args)]
pub struct View {
    #[command(flatten)]
    input: Input,
    /// Show the moment after this line, and not the end
    #[arg(long, value_name = "N")]
    line: Option<u32>,
    /// Mark this job
    #[arg(long)]
    job: Option<String>,
}

pub fn execute(command: PublishingCommand) -> Result<ExitCode, String> {
    let text = match command {
        PublishingCommand::Check { files } => {
            return Ok(ExitCode::from(
                files.into_iter().map(check).max().unwrap_or(0),
            ));
        }
        PublishingCommand::Link {
            view,
            base,
            site_script,
        } => link(&view, &base, site_script)?,
        PublishingCommand::Draw {
            figure,
            view,
            width,
        } => {
            let figure = if figure == "map" {
                Figure::Map
            } else {
                Figure::Timeline
            };
            api::draw(
                &crate::comparing::read(&view.input)?,
                figure,
                view.line,
                view.job.as_deref(),
                width,
            ) + "\n"
        }
    };
    print(&text).map(|()| ExitCode::SUCCESS)
}

/// The exit status that this file calls for.
fn check(file: PathBuf) -> u8 {
    let input = Input::from(file);
    let Ok(scenario) = input
        .read()
        .map_err(|error| eprintln!("slurmscope: {error}"))
    else {
        return 2;
    };
    let checked = api::check(&scenario);
    let mut faults = app::configuration_faults(&scenario);
    faults.retain(|fault| !checked.errors.contains(fault));
    diagnostics::print(&input.name(), &scenario, &faults);
    diagnostics::print(
        &input.name(),
        &scenario,
        &[&checked.errors[..], &checked.failures].concat(),
    );
    eprintln!(
        "{}: {} held, {} failed",
        input.name(),
        checked.held,
        checked.failures.len()
    );
    if checked.errors.is_empty() {
        u8::from(!checked.failures.is_empty())
    } else {
        2
    }
}

fn link(view: &View, base: &str, site_script: bool) -> Result<String, String> {
    let step = view.line.map(|line| line.to_string());
    let link = Link::new(&view.input.read()?, step.as_deref(), view.job.as_deref());
    let fragment = match site_script {
        true => link.to_fragment_with_site_script(),
        false => link.to_fragment(),
    };
    let fragment = fragment.map_err(|error| error.to_string())?;
    if site_script {
        let shared = Link::parse(&fragment).map_err(|error| error.to_string())?;
        let shown = shared
            .scenario
            .replace(|c: char| c.is_control() && !c.is_whitespace(), " ");
        eprintln!("slurmscope: the link holds all of this:\n{shown}");
    } else if slurmscope::app::has_site_script(&link.scenario) {
        eprintln!(
            "slurmscope: the link holds the results of job_submit.lua; --site-script adds the script itself"
        );
    }
    if fragment.len() > Link::LONGEST_FOR_CHAT {
        eprintln!(
            "slurmscope: mail and chat may cut a link of {} characters; send the file instead",
            fragment.len()
        );
    }
    Ok(format!(
        "{}#{fragment}\n",
        base.split('#').next().unwrap_or(base)
    ))
}
