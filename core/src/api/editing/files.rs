//! What becomes of the scenario on screen when files are dropped, or text is pasted.

use alloc::string::String;
use alloc::vec::Vec;

use crate::import::{describes_cluster, import};
use crate::syntax::source::trim;

/// Files that describe partitions are a cluster of their own. Others, such as a batch script or
/// the output that settles an assumption, are added to `current` if it is the user's `own`. Of an
/// example's cluster only scripts have need.
pub fn import_files(
    current: &str,
    own: bool,
    files: &[(String, String)],
) -> Result<String, String> {
    let mut files: Vec<(&str, &str)> = files
        .iter()
        .map(|(name, text)| (&**name, &**text))
        .collect();
    let new_cluster = describes_cluster(&files);
    let only_scripts = files.iter().all(|(_, text)| trim(text).starts_with("#!"));
    if !new_cluster && (own || only_scripts) {
        files.insert(0, ("scenario.case", current));
    }
    Ok(import(&files)?.scenario)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CURRENT: &str =
        "-- slurm.conf --\nNodeName=old CPUs=2\nPartitionName=p Nodes=ALL Default=YES\n";

    fn dropped(own: bool, name: &str, text: &str) -> Result<String, String> {
        import_files(CURRENT, own, &[(name.into(), text.into())])
    }

    #[test]
    fn a_configuration_replaces_the_scenario() {
        let text = dropped(
            true,
            "site.conf",
            "NodeName=new\npartitionname=q Nodes=new\n",
        )
        .unwrap();
        assert!(
            text.contains("NodeName=new") && !text.contains("NodeName=old"),
            "{text}"
        );
    }

    #[test]
    fn a_companion_joins_the_scenario() {
        for (own, name, file) in [
            (true, "gres.conf", "Name=gpu Count=1"),
            (false, "job.sh", "#!/bin/sh\n#SBATCH -n2"),
        ] {
            let text = dropped(own, name, file).unwrap();
            assert!(
                text.contains(file) && text.contains("NodeName=old"),
                "{text}"
            );
        }
    }

    #[test]
    fn what_means_nothing_is_refused() {
        assert!(dropped(false, "", "Dear colleagues").is_err());
    }
}
