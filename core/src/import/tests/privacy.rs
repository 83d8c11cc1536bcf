//! Renaming leaves the schedule as it was, and no name behind.

use serde_json::Value;

use super::{CONFIGURATION, imported};
use crate::api::{rename, replay};
use crate::syntax::{parse, tests::recorded_cases};

/// Each pass's jobs, with nodes by their place in the node table, and which commands are refused.
fn schedule(scenario: &str) -> Vec<String> {
    let config = parse(scenario).config;
    let place = |name: &str| format!("{:06}", config.node_ids[name].0);
    let row = |row: &str| {
        let mut row: Value = serde_json::from_str(row).unwrap();
        for job in row["jobs"]
            .as_object_mut()
            .into_iter()
            .flat_map(|jobs| jobs.values_mut())
        {
            let shares = job["alloc"].as_object().into_iter().flatten();
            job["alloc"] = shares
                .map(|(node, share)| (place(node), share.clone()))
                .collect();
            let planned = job["planned"].as_array().into_iter().flatten();
            job["planned"] = planned
                .map(|node| (place(node.as_str().unwrap()), Value::Null))
                .collect();
            // A reason may hold a user's number, and names after a colon.
            job["reason"] = job["reason"]
                .as_str()
                .and_then(|reason| reason.split(':').next())
                .map(|reason| reason.replace(char::is_numeric, ""))
                .into();
            job["partition"] = job["partition"]
                .as_str()
                .and_then(|name| config.partition_named(name))
                .map(|id| id.0)
                .into();
        }
        format!(
            "{} {} {}",
            row["line"],
            row["error"].is_string(),
            row["jobs"]
        )
    };
    replay(scenario).text.lines().map(row).collect()
}

/// The names of the recorded cases, of every `step`th, that play otherwise once they are renamed.
fn changed_by_renaming(step: usize) -> Vec<String> {
    let cases = recorded_cases()
        .into_iter()
        .filter(|(name, _)| !name.starts_with("scale/"));
    let changed = cases.step_by(step).filter(|(_, text)| {
        let scenario = super::import(&[("", text)]).unwrap().scenario;
        schedule(&scenario) != schedule(&rename(&scenario))
    });
    changed.map(|(name, _)| name).collect()
}

#[test]
fn the_schedule_stays_the_same() {
    // All of them take a minute in a debug build.
    assert_eq!(
        changed_by_renaming(if std::env::var_os("ALL_CASES").is_some() {
            1
        } else {
            12
        }),
        [""; 0]
    );
}

#[test]
fn no_name_path_or_address_is_left() {
    let commands = "sacctmgr add cluster orchard\nsacctmgr add qos quince_only Description=botany\n\
                    medlar$ sbatch -J graft -A botany -w pear01 --comment=cider --wrap 'cd /home/medlar; sleep 60'\n\
                    scontrol update NodeName=pear[02-03] State=DRAIN Reason='quince dropped it'\n\
                    scontrol create reservation ReservationName=for-medlar Users=medlar Nodes=pear04 StartTime=now Duration=5\n\
                    scontrol hold Name=graft\nsqueue -uquince,alice -w pear[01-02]\nsinfo -n plum\nsacctmgr show user medlar\n\
                    schedule # for quince\nscancel --name=graft -u medlar\n";
    let waiting = "-- state --\nJobId=60 Reason=ReqNodeNotAvail,_UnavailableNodes:pear02\nquince$ sbatch -w pear02\n";
    let scenarios = [
        imported(&[&CONFIGURATION[..], &["harvest.sh"]].concat()) + commands,
        imported(&["scontrol.txt"]) + waiting,
        imported(&["tables.txt"]),
        imported(&["nodes.conf", "dump.cfg", "slurm.conf"]),
    ];
    let names = "orchard gate hunter2 pear plum east quince medlar alice botany harvest graft press cider /home /etc example.org";
    for scenario in scenarios {
        let renamed = rename(&scenario);
        let left: Vec<&str> = names
            .split(' ')
            .filter(|name| renamed.contains(name))
            .collect();
        assert!(left.is_empty(), "{left:?} in:\n{renamed}");
        assert_eq!(schedule(&renamed), schedule(&scenario), "{renamed}");
        assert_eq!(
            parse(&renamed).assumptions.len(),
            parse(&scenario).assumptions.len()
        );
    }
}
