//! The copy plays as the scenario does, and holds nothing else.

mod marks;

use serde_json::Value;

use super::{Link, Omission, Outgoing, essentials, rename};
use crate::api::replay;
use crate::import::{import, read};
use crate::syntax::tests::recorded_cases;

const CLUSTER: &str =
    "-- slurm.conf --\nNodeName=pear[1-2] CPUs=4\nPartitionName=medlar_lab Nodes=ALL Default=YES\n";

fn shared(scenario: &str) -> String {
    Outgoing::of(&Link::new(scenario, None, None), false)
        .link
        .scenario
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!(
        "{}/../tests/samples/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn imported(names: &[&str]) -> String {
    let texts: Vec<String> = names.iter().map(|name| sample(name)).collect();
    let files: Vec<_> = names
        .iter()
        .zip(&texts)
        .map(|(name, text)| (*name, &**text))
        .collect();
    import(&files).unwrap().scenario
}

/// Each pass's jobs, with nodes by their place in the node table, and which commands are refused.
fn schedule(scenario: &str) -> Vec<String> {
    let config = read(scenario).config;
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
                .and_then(|reason| reason.split([':', '(']).next())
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

#[test]
fn recorded_cases_keep_their_schedules() {
    // All of them take minutes in a debug build.
    let step = if std::env::var_os("ALL_CASES").is_some() {
        1
    } else {
        12
    };
    let cases = recorded_cases()
        .into_iter()
        .filter(|(name, _)| !name.starts_with("scale/"));
    let changed = cases.step_by(step).filter(|(_, text)| {
        let scenario = import(&[("", text)]).unwrap().scenario;
        let (copy, played) = (shared(&scenario), schedule(&scenario));
        let is_changed = copy != scenario && (schedule(&copy) != played || shared(&copy) != copy);
        is_changed || schedule(&rename(&scenario)) != played
    });
    assert_eq!(changed.map(|(name, _)| name).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn what_the_author_wrote_for_the_reader_stays_as_it_is() {
    let text = format!(
        "Why?\n\nAsk ann@example.org.\n{CLUSTER}\n-- job.sh --\n#!/bin/sh\n#SBATCH -n 2\nsleep 5m\n-- commands --\n\
         # First the long one.\nann$  sbatch -Hn2 --wrap \"sleep 1h; exit 1\" # held\nsbatch job.sh\nsqueue -o '%i %j'\n"
    );
    let outgoing = Outgoing::of(&Link::new(&text, None, None), false);
    assert_eq!((outgoing.link.scenario, outgoing.left_out.len()), (text, 0));
}

#[test]
fn the_copy_says_what_stayed_behind_and_keeps_a_slip_in_sight() {
    let text = format!(
        "{CLUSTER}# Ours.\nMaxJobCont=5\nStateSaveLocation=/var/s\n-- job.sh --\n#!/bin/bash -l\nmodule load x\n\
         #SBATCH -n2 -o log\n./run && sleep 120\n-- commands --\nsbatch ~/job.sh input\nsbatch --tiem=5 job.sh\n"
    );
    let copy = "MaxJobCont=withheld\n-- job.sh --\n#!/bin/bash\nsleep 2m\n#SBATCH -n2\n-- commands --\nsbatch job.sh\nsbatch --tiem\n";
    assert_eq!(essentials(&text, false), format!("{CLUSTER}{copy}"));
    use Omission::*;
    let left_out: Vec<_> = Outgoing::of(&Link::new(&text, None, None), false)
        .left_out()
        .collect();
    assert_eq!(
        left_out,
        [
            ScriptBodies,
            ScriptArguments,
            Settings,
            PathsAndAddresses,
            Comments,
            UnreadLines
        ]
    );
}

#[test]
fn a_renamed_link_opens_on_the_same_step_node_and_comparison() {
    let text = format!(
        "Why does Medlar wait for pear[1-2]?\n{CLUSTER}# Ours.\n-- commands --\nmedlar$ sbatch -J graft\nschedule\n"
    );
    let mut link = Link::new(&text, Some("8/1@medlar_lab/fit"), Some("node:pear2"));
    link.pinned = Some(text.replace("CPUs=4", "CPUs=4\nNodeName=apple"));
    let link = Outgoing::of(&link, true).link;
    assert_eq!(
        (link.step.unwrap(), link.job.unwrap()),
        ("8/1@part-a/fit".into(), "node:node3".into())
    );
    let lines: Vec<&str> = link.scenario.lines().collect();
    assert_eq!(lines[0], "Why does user1 wait for node[2-3]?");
    assert_eq!(lines[6..], ["user1$ sbatch -J job-a", "schedule"]);
    assert!(
        link.pinned
            .unwrap()
            .contains("NodeName=node[2-3] CPUs=4\nNodeName=node1\n")
    );
}

#[test]
fn a_paste_leaves_only_what_was_read_of_it() {
    let paste = format!(
        "Dear Ann, my password is hunter2.\n{}\nRegards, qzx@example.org\n",
        sample("scontrol.txt")
    );
    let text = format!("A ticket\n-- paste --\n{paste}-- commands --\nschedule\nbackfill\n");
    let step = (text.lines().count() - 1).to_string();
    for rename in [false, true] {
        let link = Outgoing::of(&Link::new(&text, Some(&step), None), rename).link;
        let copy = &link.scenario;
        assert!(
            !["hunter2", "qzx", "/home"]
                .iter()
                .any(|mark| copy.contains(mark)),
            "{copy}"
        );
        assert_eq!(
            copy.lines()
                .nth(link.step.unwrap().parse::<usize>().unwrap() - 1),
            Some("schedule")
        );
        let jobs = |text: &str| {
            schedule(text)
                .pop()
                .unwrap()
                .split_once(' ')
                .unwrap()
                .1
                .to_owned()
        };
        assert_eq!(jobs(copy), jobs(&text));
        assert_eq!(assumed(copy), assumed(&text));
    }
}

#[test]
fn a_paste_too_small_to_replay_is_renamed_too() {
    let paste = "[medlar@gate ~]$ srun -p quince --mail-user=m@example.org /home/medlar/graft --key=hunter2\n\
                 srun: error: Unable to allocate resources: Invalid partition name specified\n\
                 [2026-01-02T03:04:05.006] error: Node pear01 has low real_memory size (900 < 1000)\n";
    let (copy, renamed) = (shared(paste), rename(paste));
    assert!(
        copy.contains("quince") && !copy.contains("hunter2") && !copy.contains("example"),
        "{copy}"
    );
    assert!(
        !["medlar", "quince", "graft", "pear"]
            .iter()
            .any(|name| renamed.contains(name)),
        "{renamed}"
    );
    let kinds = |text: &str| {
        Vec::from_iter(
            crate::import::evidence(text)
                .messages
                .into_iter()
                .map(|message| message.kind),
        )
    };
    assert_eq!((kinds(&renamed), kinds(paste).len()), (kinds(paste), 2));
}

#[test]
fn a_name_that_only_prose_or_a_log_line_has_is_withheld() {
    let text = format!(
        "Asked by Quentin, for user zelda on Monday.\n{CLUSTER}-- paste --\n\
         [2026-01-02T03:04:05.006] error: User yorick not found\n\
         [2026-01-02T03:04:06.006] error: Nodes xanadu not responding\n\
         srun: error: walnut07: task 0: Exited with exit code 1\n"
    );
    let renamed = rename(&text);
    for name in ["Quentin", "zelda", "yorick", "xanadu", "walnut"] {
        assert!(
            shared(&text).contains(name) && !renamed.contains(name),
            "{name}: {renamed}"
        );
    }
    for words in [
        "Asked by withheld,",
        "on Monday",
        "not responding",
        "task 0: Exited with exit code 1",
    ] {
        assert!(renamed.contains(words), "{words}: {renamed}");
    }
}

#[test]
fn a_links_filter_gets_the_other_names() {
    let mut link = Link::new(
        &format!("{CLUSTER}-- commands --\nquince$ sbatch -J graft\n"),
        None,
        None,
    );
    let terms = "user:quince partition:medlar_lab node:pear[1-2] name:graft account:sloe job:1";
    link.filter = terms.split(' ').map(String::from).collect();
    assert_eq!(Outgoing::of(&link, false).link.filter, link.filter);
    assert_eq!(
        Outgoing::of(&link, true).link.filter.join(" "),
        "user:user1 partition:part-a node:node[1-2] name:job-a account:withheld job:1"
    );
}

#[test]
fn a_renamed_node_keeps_only_slurms_own_reason() {
    let memory = "Low RealMemory (reported:900 < 100.00% of configured:1000)";
    for (reason, kept) in [
        (memory, memory),
        ("NHC: Ann's disk", "NHC:"),
        ("Ann's turn", "withheld"),
    ] {
        let renamed = rename(&format!("{CLUSTER}DownNodes=pear1 Reason=\"{reason}\"\n"));
        assert_eq!(
            renamed
                .rsplit_once("Reason=")
                .unwrap()
                .1
                .trim()
                .trim_matches('"'),
            kept
        );
    }
}

fn assumed(scenario: &str) -> std::collections::BTreeSet<&'static str> {
    read(scenario)
        .assumptions
        .iter()
        .map(|one| one.fact.name())
        .collect()
}

#[test]
fn no_name_path_or_address_is_left() {
    let commands = "sacctmgr add cluster orchard\nsacctmgr add qos quince_only Description=botany\n\
                    medlar$ sbatch -J graft -A botany -w pear01 --comment=cider --wrap 'cd /home/medlar; sleep 60'\n\
                    scontrol update NodeName=pear[02-03] State=DRAIN Reason='quince dropped it'\n\
                    scontrol create reservation ReservationName=for-medlar Users=medlar Nodes=pear04 StartTime=now Duration=5\n\
                    scontrol hold Name=graft\nsqueue -uquince,alice -w pear[01-02]\nsinfo -n plum\nsacctmgr show user medlar\n\
                    schedule # for quince\nscancel --name=graft -u medlar\n";
    let licensed = "scontrol create PartitionName=rowan Nodes=ALL\nsacctmgr add qos sloe GrpTRES=license/DAMSON=1\n\
                    scontrol create reservation Users=medlar Nodes=pear01 StartTime=now Duration=5\n\
                    medlar$ sbatch -p rowan -L damson:2 -t1 --reservation=medlar_1\nscontrol show partition rowan\nschedule\n\
                    -- slurm.conf --\nLicenses=damson:4\n";
    let waiting = "-- state --\nJobId=60 Reason=ReqNodeNotAvail,_UnavailableNodes:pear02\nquince$ sbatch -w pear02\n";
    let scenarios = [
        imported(&[
            "slurm.conf",
            "nodes.conf",
            "gres.conf",
            "topology.conf",
            "harvest.sh",
        ]) + commands
            + licensed,
        imported(&["scontrol.txt"]) + waiting,
        imported(&["tables.txt"]),
        imported(&["nodes.conf", "dump.cfg", "slurm.conf"]),
    ];
    let names = "orchard gate hunter2 pear plum east quince medlar alice botany harvest graft press cider rowan sloe damson DAMSON /home /etc example.org";
    for scenario in scenarios {
        let renamed = rename(&scenario);
        let left: Vec<&str> = names
            .split(' ')
            .filter(|name| renamed.contains(name))
            .collect();
        assert!(left.is_empty(), "{left:?} in:\n{renamed}");
        assert_eq!(schedule(&renamed), schedule(&scenario), "{renamed}");
        assert_eq!(assumed(&renamed), assumed(&scenario));
    }
}
