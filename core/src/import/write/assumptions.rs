//! Keeps count of what had to be made up, and writes it into the `playground` section.

use alloc::collections::BTreeSet;
use alloc::string::{String, ToString};

use super::{Writer, word};
use crate::model::assumption::{Assumption, Extent, ExtentKind, Fact};
use crate::model::config::Config;
use crate::syntax::assumption;

impl Writer<'_> {
    /// Of the cluster, or of all its jobs, nodes or partitions.
    pub(super) fn assume(&mut self, fact: Fact, text: &str, command: Option<&str>) {
        *self.extent(fact, text, command) = Extent::ALL;
    }

    /// Of one more job, node or partition, by its id or name.
    pub(super) fn assume_of(
        &mut self,
        fact: Fact,
        name: impl ToString,
        text: &str,
        command: Option<&str>,
    ) {
        if let Extent::Only(names) = self.extent(fact, text, command) {
            names.insert(word(&name.to_string()));
        }
    }

    fn extent(&mut self, fact: Fact, text: &str, command: Option<&str>) -> &mut Extent {
        let is_same = |one: &Assumption| one.fact == fact && one.text == text;
        let index = self.assumptions.iter().position(is_same);
        let index = index.unwrap_or_else(|| {
            self.assumptions.push(Assumption {
                text: text.into(),
                command: command.map(String::from),
                fact,
                extent: Extent::Only(BTreeSet::new()),
            });
            self.assumptions.len() - 1
        });
        &mut self.assumptions[index].extent
    }

    /// Each names those that it is about, or else the fewer that it is not about.
    pub(super) fn write_assumptions(&mut self, config: &Config) {
        for mut assumed in core::mem::take(&mut self.assumptions) {
            if let Extent::Only(names) = &assumed.extent {
                let others: Option<BTreeSet<String>> = match assumed.fact.about() {
                    // It names the release, so that it lapses when another is chosen.
                    ExtentKind::Cluster if assumed.fact == Fact::Release => None,
                    ExtentKind::Cluster => Some(BTreeSet::new()),
                    ExtentKind::Jobs => {
                        Some(self.job_ids().filter(|id| !names.contains(id)).collect())
                    }
                    ExtentKind::Partitions => {
                        let all = config.partitions.iter().map(|one| one.name.clone());
                        Some(all.filter(|name| !names.contains(name)).collect())
                    }
                    ExtentKind::Nodes => None,
                };
                if let Some(others) = others.filter(|others| others.len() < names.len()) {
                    assumed.extent = Extent::Except(others);
                }
            }
            let line = assumption::write(&assumed);
            let known = &self.sections["playground"];
            if !known.iter().any(|(_, known)| *known == line) {
                self.add("playground", 0, line);
            }
        }
    }

    fn job_ids(&self) -> impl Iterator<Item = String> {
        let lines = self.sections.get("state").into_iter().flatten();
        lines.filter_map(|(_, line)| Some(line.strip_prefix("JobId=")?.split(' ').next()?.into()))
    }
}
