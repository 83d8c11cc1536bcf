//! Where `gres.conf` and a node's `Gres=` disagree, so that the node's `slurmd` ends or it is drained.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::conf::ConfFile;
use super::entry::Entries;
use super::faults::{Faults, code};
use super::site::Site;
use crate::explain::words;
use crate::model::config::{DeclaredGres, NodeShape};
use crate::model::gres::{GPU, is_share};
use crate::model::hostlist;
use crate::model::ids::NodeId;
use crate::model::release::Release;
use crate::model::sets::NodeSet;
use crate::model::span::Span;
use crate::syntax::limits;
use crate::syntax::values::{count, indexes, is_any};
use crate::view::Grade;

/// The controller reads the file itself only for nodes in the cloud.
pub fn read(site: &Site, faults: &mut Faults) -> Option<ConfFile> {
    let is_in_cloud = |line: Entries| line.mentions("State", "CLOUD") && line.get("Gres").is_some();
    let grade = match site.with_defaults("NodeName").any(is_in_cloud) {
        true => Grade::WontStart,
        false => Grade::DrainsOrRefuses,
    };
    let is_read =
        site.has_file("gres.conf") && (site.general.get("GresTypes").is_some() || !site.is_whole);
    is_read.then(|| site.file("gres.conf", grade, faults))
}

/// Nodes of one `NodeName` line of which `gres.conf` says the same.
struct LikeNodes<'a> {
    names: String,
    shape: &'a NodeShape,
    lines: Vec<&'a Entries>,
}

pub fn check(site: &Site, file: Option<&ConfFile>, faults: &mut Faults) {
    let (config, lines) = (site.config, file.map_or(&[][..], |file| &file.lines));
    let mut applying = alloc::vec![Vec::new(); config.nodes.len()];
    for (index, line) in lines.iter().enumerate() {
        match line.get("NodeName") {
            None => applying.iter_mut().for_each(|own| own.push(index)),
            Some(list) => {
                let names = hostlist::expand(&list.value, limits::NODES).unwrap_or_default();
                for id in names.iter().filter_map(|name| config.node_ids.get(name)) {
                    applying[id.index()].push(index);
                }
            }
        }
    }
    let mut groups = BTreeMap::<_, Vec<NodeId>>::new();
    for (index, (node, own)) in config.nodes.iter().zip(applying).enumerate() {
        if !node.shape.gres.is_empty() {
            let key = (Rc::as_ptr(&node.shape), own);
            groups.entry(key).or_default().push(NodeId::new(index));
        }
    }
    for ((_, own), members) in groups {
        let nodes = LikeNodes {
            shape: &config.node(members[0]).shape,
            names: code(&config.hostlist(&NodeSet::from_iter(members))),
            lines: own.iter().map(|index| &lines[*index]).collect(),
        };
        nodes.declared(faults);
        if file.is_some_and(|file| !file.has_gaps) {
            nodes.listed(site, faults);
        }
    }
}

/// One name for each device on a line.
fn files(line: &Entries) -> Vec<String> {
    let list = line.get("File").or(line.get("Files"));
    match (list, line.get("MultipleFiles")) {
        (Some(list), _) => {
            hostlist::expand(&list.value, limits::DEVICES_PER_NODE).unwrap_or_default()
        }
        (None, several) => Vec::from_iter(several.map(|list| list.value.clone())),
    }
}

impl LikeNodes<'_> {
    fn span(&self) -> Span {
        self.shape.origins.of("Gres").unwrap_or(self.shape.span)
    }

    fn of<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s DeclaredGres> + Clone {
        (self.shape.gres.iter()).filter(move |gres| gres.name == name && gres.count > 0)
    }

    fn kinds(&self) -> BTreeSet<&str> {
        self.shape
            .gres
            .iter()
            .map(|gres| gres.name.as_str())
            .collect()
    }

    /// A fault that ends the nodes' daemon.
    fn ends(&self, span: Span, cause: &str, fix: &str, faults: &mut Faults) {
        let message = format!("{cause}, so `slurmd` won't start on {}.", self.names);
        faults.drains_or_refuses(span, message).fix(fix);
    }

    fn declared(&self, faults: &mut Faults) {
        for name in self.kinds() {
            let typed = self.of(name).filter(|gres| gres.model.is_some()).count();
            if typed > 0 && typed < self.of(name).count() {
                let cause = format!("{} is listed both with a type and without", code(name));
                self.ends(self.span(), &cause, "Give each a type.", faults);
            } else if is_share(name) && self.of(name).count() > 0 && self.of(GPU).count() == 0 {
                let cause = format!("`{name}` is a share of a GPU and there is none");
                self.ends(self.span(), &cause, "Add the GPUs to `Gres`.", faults);
            }
        }
    }

    fn listed(&self, site: &Site, faults: &mut Faults) {
        // A node's own line outranks the one for all.
        let detection = |own: bool| {
            let lines = self
                .lines
                .iter()
                .filter(|line| line.get("NodeName").is_some() == own);
            lines.filter_map(|line| line.get("AutoDetect")).next_back()
        };
        let detects = (detection(true).or(detection(false)))
            .is_some_and(|entry| !is_any(&entry.value, &["off"]));
        for name in self.kinds() {
            let lines = self.lines.iter().copied();
            let lines: Vec<&Entries> = lines
                .filter(|line| is_any(line.value("Name"), &[name]))
                .collect();
            let before = faults.0.len();
            self.consistent(name, &lines, faults);
            if faults.0.len() == before && !detects {
                lines.iter().for_each(|line| self.cores(line, faults));
                if name == GPU {
                    self.gpus(&lines, site, faults);
                }
            }
        }
    }

    fn consistent(&self, name: &str, lines: &[&Entries], faults: &mut Faults) {
        let (mut seen, mut counted, shown) = (BTreeSet::new(), BTreeSet::new(), code(name));
        for line in lines {
            let (span, files) = (line.head().span, files(line));
            let stated = line
                .get("Count")
                .map(|entry| (entry, count::<u64>(&entry.value)));
            let differs = |key| line.get(key).is_some() != lines[0].get(key).is_some();
            if let Some((entry, Err(_))) = stated {
                let cause = format!("{} is not a number", entry.code());
                self.ends(
                    entry.span,
                    &cause,
                    "Write a number, such as 4 or 10G.",
                    faults,
                );
            } else if let Some((entry, Ok(stated))) = stated
                && !files.is_empty()
                && !is_share(name)
                && stated != files.len() as u64
            {
                let cause = format!(
                    "`Count={stated}` stands beside {}",
                    words::count(files.len(), "device file")
                );
                self.ends(
                    entry.span,
                    &cause,
                    "Leave `Count` out: the files give it.",
                    faults,
                );
            } else if let Some(entry) = line
                .get("MultipleFiles")
                .filter(|list| hostlist::count(&list.value) == 1)
            {
                self.ends(
                    entry.span,
                    "`MultipleFiles` names a single file",
                    "Write `File`.",
                    faults,
                );
            } else if differs("Type") {
                let cause = format!("Some lines for {shown} have a `Type` and some don't");
                self.ends(span, &cause, "Give each a type.", faults);
            } else if files.is_empty() != self::files(lines[0]).is_empty() {
                let cause = format!("Some lines for {shown} have a `File` and some don't");
                self.ends(span, &cause, "Name the device files on each.", faults);
            } else if files.is_empty() && line.get("Type").is_none() && !counted.insert(name) {
                let cause = format!("{shown} is counted on two lines");
                self.ends(span, &cause, "Keep one, with the whole count.", faults);
            } else if let Some(file) = files
                .into_iter()
                .find(|file| name == GPU && !seen.insert(file.clone()))
            {
                let cause = format!("{} is listed twice", code(&file));
                self.ends(span, &cause, "List each device once for a node.", faults);
            }
        }
    }

    fn cores(&self, line: &Entries, faults: &mut Faults) {
        let Some(entry) = line.get("Cores").or(line.get("CPUs")) else {
            return;
        };
        let Ok(cores) = indexes(&entry.value, 2 * limits::CPUS_PER_NODE) else {
            return;
        };
        let (cores, width) = (BTreeSet::from_iter(cores), self.shape.cores_per_socket);
        let sockets: BTreeSet<u32> = cores.iter().map(|core| core / width).collect();
        let cause = if cores.last() >= Some(&self.shape.cores()) {
            format!("goes past the {}", words::count(self.shape.cores(), "core"))
        } else if cores.len() != sockets.len() * width as usize {
            format!("covers only part of a {width}-core socket")
        } else {
            return;
        };
        let message = format!(
            "{} {cause} of {}, which will be drained.",
            entry.code(),
            self.names
        );
        (faults
            .drains_or_refuses(entry.span, message)
            .since(Release(24, 11, 0)))
        .fix("List whole sockets, by cores and not threads, counting from 0.");
    }

    fn gpus(&self, lines: &[&Entries], site: &Site, faults: &mut Faults) {
        // Older releases took a GPU that was only counted.
        let counts_alone = site.config.release < Release(21, 8, 0);
        if counts_alone && lines.iter().all(|line| files(line).is_empty()) {
            return;
        }
        if self.lines.is_empty()
            && !site
                .general
                .mentions("SlurmctldParameters", "enable_configless")
        {
            let message = format!(
                "gres.conf says nothing of {}. Slurm drains a node with GPUs unless it has a gres.conf of its own.",
                self.names
            );
            faults
                .not_as_meant(self.span(), message)
                .fix("Add a line for each such node.");
            return;
        }
        let mut wanted = BTreeMap::<Option<&str>, u64>::new();
        for gres in self.of(GPU) {
            *wanted.entry(gres.model.as_deref()).or_default() += gres.count;
        }
        for (model, wanted) in wanted {
            let fitting = lines
                .iter()
                .filter(|line| model.is_none_or(|model| line.value("Type") == model));
            let found: usize = fitting.map(|line| files(line).len()).sum();
            if (found as u64) < wanted {
                let of_type =
                    model.map(|model| format!(" with {}", code(&format!("Type={model}"))));
                let message = format!(
                    "`Gres` gives {} {}, but gres.conf lists {}{}, so Slurm drains such a node.",
                    self.names,
                    words::count(wanted, "GPU"),
                    words::count(found, "device file"),
                    of_type.unwrap_or_default(),
                );
                (faults.drains_or_refuses(self.span(), message))
                    .fix("List every GPU with `File=` in gres.conf, use `AutoDetect`, or lower the count.");
            }
        }
    }
}
