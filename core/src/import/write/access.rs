//! What an import must assume about who may use a partition, and from where.

use super::Writer;
use crate::model::assumption::Fact;
use crate::model::config::Config;

impl Writer<'_> {
    pub(super) fn access(&mut self, config: &Config) {
        let restricts_hosts = config
            .partitions
            .iter()
            .any(|one| one.alloc_nodes.is_some());
        if restricts_hosts && config.origins.of("SubmitHost").is_none() {
            self.add("playground", 0, "SubmitHost=ALL");
        }
        for partition in &config.partitions {
            let name = &partition.name;
            if partition.alloc_nodes.is_some() && config.origins.of("SubmitHost").is_none() {
                let text = "Jobs are submitted on a host that their partition's AllocNodes allows.";
                self.assume_of(Fact::SubmitHost, name, text, Some("hostname"));
            }
            let mut groups = partition.groups.iter().flatten();
            let is_listed = groups.any(|group| config.groups.members.contains_key(group));
            if is_listed && config.groups.of_user.is_empty() {
                let text =
                    "A group has only the members that are listed, and is nobody's primary group.";
                self.assume_of(Fact::Groups, name, text, Some("id"));
            }
        }
    }
}
