//! `slurmscope lint`: finds a configuration's files as Slurm would, and prints the report.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use slurmscope::api;
use slurmscope::app::{self, CONFIGURATION_FILES};

use crate::text::{ROOM, read_marked_text};
use crate::{live, print};

#[derive(clap::Args)]
pub struct Lint {
    /// slurm.conf or its folder, other files of the cluster, or a scenario; `-` is a slurm.conf on standard input
    #[arg(required_unless_present = "live", conflicts_with = "live")]
    paths: Vec<PathBuf>,
    /// Check the cluster that this machine belongs to
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    limit: live::TimeLimit,
    /// Hold it against this release of Slurm. A newer one than the site's gives the upgrade report
    #[arg(long)]
    release: Option<String>,
    /// The release that the site runs, where the files don't say
    #[arg(long, value_name = "RELEASE")]
    from: Option<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(lint: Lint) -> Result<ExitCode, String> {
    let mut found = Files {
        texts: Vec::new(),
        seen: BTreeSet::new(),
        room: ROOM,
    };
    let mut notes = Vec::new();
    if lint.live {
        let output = live::ask(&lint.limit)?;
        let has_file = live::configuration(&output).is_some_and(|path| found.read(&path).is_ok());
        // Beside the file, the output is wanted only for the release and the accounts.
        for (line, text) in output.answers() {
            if !has_file && !line.ends_with("job") || line.starts_with("sacctmgr") {
                found.texts.push((line.into(), text.into()));
            }
        }
        let version = output.setting("SLURM_VERSION").filter(|_| has_file);
        let from = lint.from.as_deref().or(version);
        notes.extend(
            output.failures().map(|(line, _)| {
                format!("`{line}` gave no answer, so what it shows is not checked.")
            }),
        );
        return report(
            found,
            lint.release.as_deref().or(version),
            from,
            notes,
            lint.json,
        );
    }
    for path in &lint.paths {
        (found.given(path)).map_err(|error| format!("{}: {error}", path.display()))?;
    }
    report(
        found,
        lint.release.as_deref(),
        lint.from.as_deref(),
        notes,
        lint.json,
    )
}

fn report(
    mut found: Files,
    release: Option<&str>,
    from: Option<&str>,
    notes: Vec<String>,
    json: bool,
) -> Result<ExitCode, String> {
    found.add_companions();
    let files: Vec<(&str, &str)> = found
        .texts
        .iter()
        .map(|(name, text)| (&**name, &**text))
        .collect();
    let mut report = api::lint(&files, release, from)?;
    report.notes.extend(notes);
    print(&match json {
        true => format!("{:#}\n", serde_json::json!(report)),
        false => report.to_string(),
    })?;
    Ok(ExitCode::from(u8::from(report.fails())))
}

struct Files {
    texts: Vec<(String, String)>,
    seen: BTreeSet<PathBuf>,
    room: u64,
}

impl Files {
    fn read(&mut self, path: &Path) -> io::Result<()> {
        if self.seen.insert(path.canonicalize().unwrap_or(path.into())) {
            let text = read_marked_text(path, &mut self.room)?;
            self.texts.push((path.display().to_string(), text));
        }
        Ok(())
    }

    /// A folder also holds keys and programs, which are none of lint's business.
    fn given(&mut self, path: &Path) -> io::Result<()> {
        if !path.is_dir() {
            return self.read(path);
        }
        if path.join("slurm.conf").exists() {
            return self.read(&path.join("slurm.conf"));
        }
        let mut inside =
            (fs::read_dir(path)?.map(|entry| Ok(entry?.path()))).collect::<io::Result<Vec<_>>>()?;
        inside.sort();
        for path in inside {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_configuration = name.contains(".conf") || name.ends_with(".txt");
            if name.starts_with('.') || name == "slurmdbd.conf" {
                continue;
            } else if (path.is_file() && is_configuration) || (path.is_dir() && !path.is_symlink())
            {
                self.given(&path)?;
            }
        }
        Ok(())
    }

    /// Adds what Slurm would read beside the files so far. The report names what can't be read.
    fn add_companions(&mut self) {
        let (mut next, named) = (0, self.texts.len());
        while let Some((name, text)) = self.texts.get(next) {
            let path = PathBuf::from(name);
            let companions = CONFIGURATION_FILES
                .iter()
                .filter(|_| CONFIGURATION_FILES.iter().any(|name| path.ends_with(name)));
            let wanted = app::includes(text).chain(companions.copied());
            let wanted: Vec<PathBuf> = wanted.map(PathBuf::from).collect();
            for file in wanted {
                let name = file.file_name().unwrap_or_default();
                let is_given =
                    |(given, _): &(String, String)| Path::new(given).file_name() == Some(name);
                // A copy of a site's folder has beside slurm.conf what an absolute path names.
                let folder = path.parent().unwrap_or(&path);
                let mut places = [folder.join(&file), folder.join(name)];
                if file.is_absolute() {
                    places.reverse();
                }
                if let Some(place) = places.iter().find(|place| place.is_file())
                    && !self.texts[..named].iter().any(is_given)
                {
                    self.read(place).ok();
                }
            }
            next += 1;
        }
    }
}
