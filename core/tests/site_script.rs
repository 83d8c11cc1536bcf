//! A site's `job_submit.lua` and a script's steps, from the import to the answer and the shared copy.

use std::fs;

use serde_json::Value;
use slurmscope::api::{self, Certainty, Link, RemedyKind};
use slurmscope::app::{Address, Depth, Direction, Focus, Omission, Outgoing, Session};

const CLUSTER: &str = "-- slurm.conf --\nJobSubmitPlugins=lua\nNodeName=n[1-2] CPUs=4 RealMemory=8000\n\
                       PartitionName=work Nodes=n1 Default=YES\nPartitionName=slow Nodes=n2\n";

fn case(name: &str) -> String {
    fs::read_to_string(format!("{}/../tests/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The body is line 8, and the first command line 11.
fn scenario(body: &str, commands: &str) -> String {
    format!(
        "{CLUSTER}-- job_submit.lua --\nfunction slurm_job_submit(job, parts, uid)\n{body}\n\
         end function slurm_job_modify(job, old) end\n-- commands --\n{commands}\n"
    )
}

/// With only the last line of each error, as a script's messages stay behind with it.
fn schedule(text: &str) -> Vec<Value> {
    let row = |line: &str| {
        let mut row: Value = serde_json::from_str(line).unwrap();
        row["error"] = row["error"]
            .as_str()
            .and_then(|error| error.lines().last())
            .into();
        row
    };
    api::replay(text).text.lines().map(row).collect()
}

#[test]
fn a_script_sees_what_it_sees_in_slurm() {
    let errors = |rows: &str| -> Vec<String> {
        let rows = rows
            .lines()
            .map(|row| serde_json::from_str::<Value>(row).unwrap());
        rows.filter_map(|row| Some(row["error"].as_str()?.to_owned()))
            .collect()
    };
    let real = errors(&case("cases/written/site/script-sees.jsonl"));
    let own = errors(&api::replay(&case("cases/written/site/script-sees.case")).text);
    assert_eq!((own.len(), real.len()), (13, 13));
    for (own, real) in own.iter().zip(&real) {
        assert_eq!(own, real);
    }
}

#[test]
fn a_refusal_names_its_line_and_the_fix_finds_its_threshold() {
    let text = case("cases/written/site/submit-filter-time.case");
    let answer = api::why(&text, "line:13", None).unwrap();
    assert!(
        answer
            .summary
            .contains("job_submit.lua refuses it on line 8"),
        "{answer}"
    );
    assert!(
        answer.remedies[0].lines[0].contains("--time=12:00:00"),
        "{answer}"
    );
    let last = answer.remedies.last().unwrap();
    assert_eq!(last.kind, RemedyKind::Configuration, "{answer}");
    assert!(
        last.lines[0].trim().starts_with("--if job.time_limit"),
        "{answer}"
    );
}

#[test]
fn an_option_that_the_script_misses_is_tried() {
    let body = "if job.shared ~= 0 then slurm.log_user('Use --exclusive.') return slurm.ERROR end";
    let answer = api::why(&scenario(body, "alice$ sbatch -t 5"), "line:11", None).unwrap();
    assert!(answer.summary.contains("\"Use --exclusive.\""), "{answer}");
    assert!(
        answer.remedies[0].lines[0].contains("--exclusive"),
        "{answer}"
    );
}

#[test]
fn a_change_is_told_with_its_line() {
    let answer = api::why(&case("cases/puzzles/site-script-reroutes.case"), "2", None).unwrap();
    assert!(
        answer
            .summary
            .contains("moved it from partition main to bigmem"),
        "{answer}"
    );
    assert_eq!(
        (&answer.chain[0].lines[..], answer.certainty),
        (&[14][..], Certainty::Known)
    );
    assert!(
        answer.remedies[0].lines[0].contains("--mem=32768M"),
        "{answer}"
    );
}

#[test]
fn what_a_script_cannot_do_here_is_said_and_makes_the_answer_unsure() {
    for (body, said) in [
        ("while true do end", "a million steps"),
        ("local s = 'x' while true do s = s .. s end", "32 MB"),
        ("io.popen('id')", "runs the program `id`"),
        ("require 'ldap'", "module `ldap`"),
        (
            "if not io.open('/etc/banned') then return 0 end",
            "file `/etc/banned`",
        ),
    ] {
        let text = scenario(body, "alice$ sbatch -t 5\nbob$ sbatch -t 5\nschedule");
        let found = api::replay(&text).diagnostics;
        let about: Vec<_> = found
            .iter()
            .filter(|one| one.message.contains(said))
            .collect();
        assert!(
            about.len() == 1 && about[0].place.line == 8,
            "{body}: {found:?}"
        );
        let answer = api::why(&text, "2", None).unwrap();
        assert_eq!(answer.certainty, Certainty::Likely, "{body}");
        assert!(
            answer.caveats.iter().any(|one| one.sentence.contains(said)),
            "{answer}"
        );
    }
}

#[test]
fn a_script_that_does_not_load_is_an_error_at_its_line() {
    let found = api::replay(&scenario("if then", "sbatch -t 5")).diagnostics;
    assert!(found.len() == 1 && found[0].place.line == 8, "{found:?}");
    assert!(
        found[0].message.starts_with("Slurm won't start"),
        "{found:?}"
    );
}

#[test]
fn no_value_from_a_script_breaks_the_engine() {
    let fields = "time_limit time_min min_nodes max_nodes num_tasks min_cpus max_cpus cpus_per_task pn_min_memory nice priority \
                  site_factor begin_time bitflags ntasks_per_node ntasks_per_tres threads_per_core segment_size core_spec";
    for value in ["0", "-1", "2^31", "1e300"] {
        let body = format!(
            "n = (n or 0) + 1 local i = 0 for f in ('{fields}'):gmatch('%S+') do i = i + 1 if i == n then job[f] = {value} end end"
        );
        let commands = "alice$ sbatch -n2 -t 5\n".repeat(19) + "schedule\nbackfill\nsqueue";
        let printed = api::replay(&scenario(&body, &commands));
        assert!(
            printed.diagnostics.is_empty() && printed.text.contains("NODELIST"),
            "{printed:?}"
        );
    }
}

#[test]
fn the_script_is_a_stage_of_its_command() {
    let mut session = Session::new(&scenario("job.partition = 'slow'", "alice$ sbatch -t 5"));
    while !session.work().finished {}
    let stage = session
        .step(&Address::after_line(0), Direction::Forward, Depth::Stage)
        .unwrap();
    assert_eq!(stage.to_string(), "11/script");
    let frame = session.frame(&stage, &Focus::default());
    assert_eq!(
        frame.sentence,
        "The site's job_submit.lua sent it to partition slow."
    );
    let end = session
        .step(&stage, Direction::Forward, Depth::Stage)
        .unwrap();
    assert_eq!(end, Address::after_line(11));
    assert_eq!(
        session.step(&end, Direction::Back, Depth::Stage),
        Some(stage)
    );
}

#[test]
fn an_import_takes_the_script_with_what_it_reads() {
    let main = "-- Rules --\r\nlocal rules = require 'site.rules'\r\nfunction slurm_job_submit(job) job.partition = rules end\r\n\
                function slurm_job_modify() end\r\n";
    let files = [
        (
            "etc/slurm.conf",
            CLUSTER.trim_start_matches("-- slurm.conf --\n"),
        ),
        ("etc/job_submit.lua", main),
        (
            "etc/site/rules.lua",
            "-- state --\nreturn io.open('/etc/slurm/queue.txt'):read()",
        ),
        ("etc/queue.txt", "slow\n"),
        ("etc/burst_buffer.lua", "return 0"),
    ];
    let text = api::import(&files).unwrap().scenario + "alice$ sbatch -t 5\nschedule\n";
    assert!(!text.contains("-- burst_buffer.lua --"), "{text}");
    assert!(
        api::replay(&text).text.contains(r#""partition":"slow""#),
        "{text}"
    );
}

#[test]
fn without_its_script_a_shared_copy_plays_the_same() {
    let workload = scenario(
        "if uid % 2 == 0 then job.partition = 'slow' end -- secret",
        "workload Jobs=6\nrun",
    );
    let generated =
        ["100", "101"].map(|seed| case(&format!("cases/generated/scripts/{seed}.case")));
    for text in generated.iter().chain([&workload]) {
        let outgoing = Outgoing::of(&Link::new(text, None, None), false);
        let copy = &outgoing.link().scenario;
        assert!(
            !copy.contains(".lua") && !copy.contains("function") && !copy.contains("secret"),
            "{copy}"
        );
        assert!(outgoing.left_out().any(|what| what == Omission::SiteScript));
        assert_eq!(schedule(copy), schedule(text), "{copy}");
        assert_eq!(Outgoing::of(outgoing.link(), false).link().scenario, *copy);
    }
    let renamed = api::rename(&workload);
    assert!(
        !renamed.contains("slow") && renamed.contains("# job_submit: "),
        "{renamed}"
    );
    assert_eq!(
        schedule(&api::expand(&renamed).text).last().unwrap()["time"],
        schedule(&api::expand(&workload).text).last().unwrap()["time"]
    );
}

#[test]
fn a_shared_script_is_whole_and_still_decides_the_same() {
    let body = "if job.comment then job.partition = 'slow' end -- why";
    let text = scenario(body, "sbatch -t 5\nsbatch -t 5 --comment=private\nschedule");
    let outgoing = Outgoing::with_site_script(&Link::new(&text, None, None), false);
    let copy = &outgoing.link().scenario;
    assert!(copy.contains(body) && !copy.contains("private"), "{copy}");
    assert_eq!(copy.matches("# job_submit: ").count(), 1, "{copy}");
    assert_eq!(schedule(copy), schedule(&text));
}

fn with_steps(options: &str, body: &str) -> String {
    let cluster = CLUSTER.replace(
        "JobSubmitPlugins=lua",
        "SelectTypeParameters=CR_Core_Memory",
    );
    format!(
        "{cluster}-- job.sh --\n#!/bin/bash\n#SBATCH {options}\n{body}\n-- commands --\nalice$ sbatch job.sh\nschedule\n"
    )
}

#[test]
fn a_step_that_fails_or_waits_is_explained_mended_and_shared() {
    let core_spec = case("../core/tests/answers/cases/step-core-spec.case");
    let rounds = "for i in $(seq 4); do\n  srun -n 1 \\\n    ./secret $i &\ndone\nwait";
    for (text, reason, summary, fix) in [
        (
            core_spec,
            "More processors requested",
            "16 CPUs (4 tasks of 4), and its job has 14",
            "srun --ntasks=3 -c4 ./solver",
        ),
        (
            with_steps("-n4 --mem=4G", rounds),
            "temporarily disabled",
            "only 1 of its 4 steps",
            "srun --exact --mem=1024M -n 1 \\",
        ),
        (
            with_steps(
                "-n2 --mem=1G",
                "module load x && time srun --mem 2G ./secret",
            ),
            "Memory required",
            "asks for 2 GB",
            "module load x && time srun --mem=1024M ./secret",
        ),
    ] {
        let answer = api::why(&text, "1", None).unwrap();
        assert!(
            answer.reason.contains(reason) && answer.summary.contains(summary),
            "{answer}"
        );
        assert_eq!(answer.remedies[0].lines, [fix]);
        assert_eq!(
            api::why(&answer.remedies[0].scenario, "1", None)
                .unwrap()
                .reason,
            "RUNNING"
        );
        let copy = api::rename(&text);
        assert!(!copy.contains("secret"), "{copy}");
        assert_eq!(
            api::why(&copy, "1", None).unwrap().reason,
            answer.reason,
            "{copy}"
        );
    }
}

#[test]
fn a_step_is_not_blamed_for_what_the_shell_decides() {
    for (body, is_unread) in [
        (
            "srun -n $SLURM_NTASKS ./a\n# srun -n9 ./a\necho srun -n9",
            false,
        ),
        ("for i in 1 2 3; do srun ./a & wait; done", false),
        ("srun -n $MANY ./a", true),
        ("srun -n9 $OPTIONS ./a", true),
    ] {
        let answer = api::why(&with_steps("-n2", body), "1", None).unwrap();
        assert_eq!(answer.reason, "RUNNING", "{body}");
        assert_eq!(
            answer
                .caveats
                .iter()
                .any(|one| one.sentence.contains("srun")),
            is_unread,
            "{body}"
        );
    }
}
