//! Five failures that administrators reported, each on the releases that had it.

use std::fs;

use slurmscope::api::RemedyKind;

use crate::support::{
    self, after, assert_details, assert_says, case, edited, fix, glance, last, on, played, why,
};

fn example(name: &str) -> String {
    fs::read_to_string(support::path(&format!("web/examples/{name}.case"))).unwrap()
}

/// The incident as reported, then under other names and sizes.
fn variants(name: &str, replacements: &[(&str, &str)]) -> [String; 2] {
    let reported = case(&format!("incidents/{name}"));
    [edited(&reported, replacements), reported]
}

const REBUILD: &str = "scontrol update PartitionName=main MaxTime=2-0\n";

#[test]
fn a_rebuild_leaves_a_no_consume_counter_full() {
    let other = [
        ("bandwidth", "fabric"),
        ("ib[1-7]", "ib[1-3]"),
        ("-N7", "-N3"),
        ("1G", "5"),
    ];
    for scenario in variants("no-consume", &other) {
        let old = on("21.08.3", &scenario);
        let end = last(&old);
        assert_eq!((end.word("2"), end.word("3")), ("Resources", "RUNNING"));
        assert!(
            end.jobs["2"]
                .get("start")
                .is_none_or(|start| start.is_null())
        );
        let answer = why(&old, "2", None);
        assert_says(&answer, &["stale counter", "21.08.6"]);
        assert_details(&answer, &["rebuild_charges_no_consume"]);
        assert!(answer.never);
        assert_eq!(
            fix(&answer, "Upgrade to Slurm 21.08.6").kind,
            RemedyKind::Configuration
        );
        for cured in [
            edited(&old, &[(REBUILD, "")]),
            on("21.08.6", &scenario),
            scenario,
        ] {
            assert_eq!(last(&cured).word("2"), "RUNNING");
        }
    }
}

#[test]
fn the_next_rebuild_cures_idle_nodes_and_only_a_type_on_the_node_matters() {
    let old = on("21.08.3", &case("incidents/no-consume"));
    let outcome = |replacements| last(&edited(&old, replacements)).word("2").to_owned();
    let again = [("advance 30\n", "advance 30\nscontrol reconfigure\n")];
    let by_reconfiguring = [(REBUILD, "scontrol reconfigure\n")];
    let untyped_jobs = [("--gres=bandwidth:ib", "--gres=bandwidth -x titan[1-4],rtx1")];
    let untyped_nodes = [
        ("bandwidth:ib", "bandwidth"),
        (" Type=ib", ""),
        ("--gres=bandwidth", "--gres=bandwidth -x titan[1-4],rtx1"),
    ];
    assert_eq!(outcome(&again[..]), "RUNNING");
    assert_eq!(outcome(&by_reconfiguring), "Resources");
    assert_eq!(outcome(&untyped_jobs), "Resources");
    assert_eq!(outcome(&untyped_nodes), "RUNNING");
}

#[test]
fn a_job_that_offers_to_share_cannot_join_jobs_that_do_not() {
    let other = [
        ("apollo", "zeus"),
        ("CoresPerSocket=18", "CoresPerSocket=8"),
        ("-n4", "-n2"),
        ("YES:36", "YES:2"),
    ];
    for scenario in variants("eighth-gpu", &other) {
        for release in ["26.05.3", "20.11.7"] {
            let answer = why(&on(release, &scenario), "8", Some(26));
            assert_eq!(answer.reason, "Resources");
            assert_says(
                &answer,
                &["--oversubscribe", "jobs 3, 4 and 3 more, which don't share"],
            );
            assert_eq!(
                answer.blockers[0].findings[0].jobs,
                ["3", "4", "5", "6", "7"]
            );
            let first = fix(&answer, "Drop --oversubscribe");
            assert_eq!(
                (first, &*first.job, first.start),
                (&answer.remedies[0], "9", 7200)
            );
            fix(&answer, "OverSubscribe=NO");
        }
        let waiting = after(&scenario, 26);
        assert_eq!(
            waiting.jobs["8"]["start"], 7200,
            "backfill plans it for the present moment"
        );
        let all_share = edited(&scenario, &[("bob$ sbatch", "bob$ sbatch --oversubscribe")]);
        assert_eq!(after(&all_share, 26).word("8"), "RUNNING");
    }
}

#[test]
fn least_loaded_jobs_pile_up_for_a_different_reason_in_two_releases() {
    let other = [("dtn", "io"), ("CPUs=128", "CPUs=24")];
    for (scenario, first) in variants("least-loaded", &other)
        .iter()
        .zip(["io01", "dtn01"])
    {
        let on_first = |scenario: &str| {
            last(scenario)
                .nodes(14..34)
                .iter()
                .filter(|node| **node == first)
                .count()
        };
        let plain = edited(scenario, &[(" --ntasks-per-node=1", "")]);
        for (release, rule, cure) in [
            ("19.05.5", "lln_metric", "20.11.0"),
            ("26.05.3", "one_node_path", "25.11.7"),
        ] {
            let scenario = on(release, scenario);
            assert_eq!(on_first(&scenario), 20);
            let answer = why(&scenario, "14", None);
            assert_says(&answer, &[cure]);
            assert_details(&answer, &[rule]);
        }
        assert_eq!(on_first(&plain), 20);
        assert!(on_first(&on("25.11.7", scenario)) <= 2);
        assert!(on_first(&on("19.05.5", &plain)) <= 2);
    }
}

#[test]
fn in_19_05_least_loaded_goes_by_the_cpus_that_the_job_could_use() {
    let cluster = "-- slurm.conf --\nSelectTypeParameters=CR_CPU\nNodeName=n[1-3] CPUs=8\n\
        PartitionName=p Nodes=ALL LLN=YES Default=YES\n-- commands --\n\
        sbatch -N1 -w n1 -n3\nsbatch -N1 -w n2 -n1\nsbatch -N1 -w n3 -n2\nschedule\n";
    for (options, nodes) in [
        ("--ntasks-per-node=1", "n1 n1 n1 n1 n1 n2 n2 n2"),
        ("--ntasks-per-node=2", "n1 n1 n2 n2"),
        ("", "n2 n2 n3 n1"),
        ("-N1 -n1", "n2 n2 n3 n1"),
    ] {
        let count = nodes.split(' ').count();
        let jobs = format!("sbatch {options}\n").repeat(count);
        let end = last(&on("19.05.5", &format!("{cluster}{jobs}schedule\n")));
        assert_eq!(end.nodes((4..).take(count)).join(" "), nodes, "{options}");
    }
}

#[test]
fn a_task_count_caps_the_node_count_only_in_26_05() {
    let scenario = "-- slurm.conf --\nNodeName=n[1-3] CPUs=8\nPartitionName=p Nodes=ALL MaxNodes=1 Default=YES\n\
        -- commands --\nsbatch -n3\nschedule\n";
    assert_eq!(last(&on("19.05.5", scenario)).word("1"), "RUNNING");
    let answer = why(scenario, "1", None);
    assert_eq!(answer.reason, "PartitionNodeLimit");
    assert_says(&answer, &["count as asking for up to 3 nodes"]);
    fix(&answer, "--nodes=1");
}

#[test]
fn an_update_spreads_all_of_a_jobs_cpus_over_one_node() {
    let other = [
        ("n[01-66]", "n[01-09]"),
        ("-N66", "-N9"),
        ("CoresPerSocket=12", "CoresPerSocket=5"),
        ("-n1536", "-n70"),
    ];
    for (scenario, (cpus, nodes)) in variants("min-cpus", &other)
        .iter()
        .zip([(70, 7), (1536, 64)])
    {
        let old = on("15.08.8", scenario);
        assert_eq!(last(&old).word("2"), "BadConstraints");
        assert!(
            slurmscope::api::replay(&old)
                .text
                .contains(&format!("MinCPUsNode={cpus} "))
        );
        let answer = why(&old, "2", None);
        assert_says(&answer, &[&format!("MinCPUsNode to {cpus}"), "15.08.9"]);
        assert_details(&answer, &["update_recomputes_min_cpus"]);
        assert!(answer.remedies[0].summary.contains("NumNodes"), "{answer}");
        let cure = fix(&answer, &format!("NumNodes to {nodes}, then release it"));
        assert_eq!((cure.kind, cure.start), (RemedyKind::Administrator, 2400));
        fix(&answer, "Upgrade to Slurm 15.08.9");
        let untouched = edited(&old, &[("scontrol update JobId=2 TimeLimit=90\n", "")]);
        for cured in [untouched, on("15.08.9", scenario)] {
            assert_eq!(last(&cured).word("2"), "RUNNING");
        }
    }
}

const SMALL_LIMIT: [(&str, &str); 7] = [
    ("physics", "chemistry"),
    ("m6-[001-170]", "m6-[001-009]"),
    ("m8-[001-220]", "m8-[001-011]"),
    ("-N100", "-N5"),
    ("-n5000", "-n250"),
    ("-n2000", "-n100"),
    ("17280000", "864000"),
];

#[test]
fn a_job_over_its_limit_closes_its_partition() {
    for scenario in variants("limit-continue", &SMALL_LIMIT) {
        let old = on("15.08.6", &scenario);
        let end = last(&old);
        assert_eq!(end.word("3"), "Priority");
        assert_ne!(
            end.jobs["4"]["state"], "PENDING",
            "a job of five minutes backfills"
        );
        let answer = glance(&mut played(&old), "3", 26).unwrap();
        assert_says(
            &answer,
            &[
                "Job 2 cannot start, however long it waits",
                "GrpTRESRunMins",
                "16.05",
            ],
        );
        assert_details(&answer, &["limit_closes_partition"]);
        let held = edited(&old, &[("advance 60\n", "advance 60\nscontrol hold 2\n")]);
        assert_eq!(last(&held).word("3"), "RUNNING");

        let flagged = edited(
            &scenario,
            &[(
                "PriorityType=priority/basic",
                "SchedulerParameters=assoc_limit_continue",
            )],
        );
        assert_eq!(after(&on("15.08.8", &scenario), 22).word("3"), "Priority");
        assert_eq!(after(&on("15.08.8", &scenario), 23).word("3"), "RUNNING");
        for (release, scenario) in [
            ("15.08.8", &flagged),
            ("15.08.4", &scenario),
            ("16.05.0", &scenario),
        ] {
            assert_eq!(
                after(&on(release, scenario), 22).word("3"),
                "RUNNING",
                "{release}"
            );
        }
    }
}

#[test]
fn assoc_limit_stop_brings_that_back() {
    let scenario = edited(
        &case("incidents/limit-stop"),
        &[
            &SMALL_LIMIT[..],
            &[("--exclusive -t 7-0", "--exclusive -t 70")],
        ]
        .concat(),
    );
    let answer = why(&scenario, "3", None);
    assert_says(
        &answer,
        &[
            "Job 2 cannot start, however long it waits",
            "assoc_limit_stop",
        ],
    );
    fix(&answer, "Hold job 2");
    fix(&answer, "Take out assoc_limit_stop");
}

#[test]
fn each_example_tells_its_story_and_its_answer_bears_it_out() {
    for (name, job, cause, cures) in [
        (
            "eighth-gpu",
            "8",
            "--oversubscribe",
            &["Drop --oversubscribe", "OverSubscribe=NO"][..],
        ),
        ("no-consume", "2", "stale counter", &["21.08.6"]),
        ("least-loaded", "8", "tie for least loaded", &[]),
        (
            "min-cpus",
            "2",
            "MinCPUsNode to 96",
            &["NumNodes to 4", "15.08.9"],
        ),
        (
            "limit-continue",
            "3",
            "holds up those behind it",
            &["Hold job 2", "16.05"],
        ),
    ] {
        let scenario = example(name);
        let story: Vec<_> = scenario
            .lines()
            .skip(1)
            .take(3)
            .filter_map(|line| line.split_once(": "))
            .collect();
        assert!(
            matches!(story[..], [("Symptom", _), ("Cause", _), ("Cures", _)]),
            "{name}"
        );
        let answer = why(&scenario, job, None);
        assert_says(&answer, &[cause]);
        for cure in cures {
            fix(&answer, cure);
        }
    }
}
