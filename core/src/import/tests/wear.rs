//! Output that was wrapped, flattened, fenced or cut short on its way to a paste.

use super::{pasted, sample};
use crate::import::{condense, evidence};

const TABLES: &str = "\
alice@head:~$ squeue
             JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)
                 8      work   my job    alice PD       0:00      1 (ReqNodeNotAvail, May be reserved for other job)
                 9      work     wrap      bob PD       0:00      2 (Resources)
                 7      work     wrap      bob  R       1:10      1 w1
alice@head:~$ sinfo
PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST
work*        up   infinite      1  alloc w1
work*        up   infinite      2 drain* w[2-3]
cloud        up   infinite      0    n/a
alice@head:~$ sinfo -R
REASON               USER      TIMESTAMP           NODELIST
Low RealMemory       slurm     2035-01-01T08:00:00 w[2-3]
alice@head:~$ sbatch -N4 job.sh
sbatch: error: Batch job submission failed: Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)
";

fn wrapped(text: &str, width: usize) -> String {
    let rows = |line: &str| {
        let rows = line.as_bytes().chunks(width).map(String::from_utf8_lossy);
        rows.collect::<Vec<_>>().join("\n") + "\n"
    };
    text.lines().map(rows).collect()
}

fn flattened(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_terminal_s_line_breaks_are_undone() {
    for text in [&sample("scontrol.txt"), TABLES] {
        for width in [72, 80, 100] {
            assert_eq!(condense(&wrapped(text, width)), condense(text), "{width}");
        }
    }
}

#[test]
fn lines_of_one_length_are_not_joined() {
    let text = "NodeName=w1 CPUs=4 RealMemory=1000 Weight=10\nSelectType=select/linear\n\
                NodeName=w2 CPUs=4 RealMemory=1000 Weight=20\nThanks\n";
    assert_eq!(condense(text), text.replace("Thanks\n", ""));
}

#[test]
fn lost_line_breaks_are_put_back() {
    let script = "#!/bin/bash\n#SBATCH -N 2\n#SBATCH --exclusive\nsleep 60\n";
    for text in [
        &sample("scontrol.txt"),
        &sample("sacct.txt"),
        TABLES,
        script,
    ] {
        assert_eq!(condense(&flattened(text)), condense(text));
    }
}

#[test]
fn fences_dots_and_carriage_returns_change_nothing() {
    let fenced = TABLES.replace("alice@", "```\n```text\nalice@") + "```\n";
    let shortened = TABLES.replace("(Resources)\n", "(Resources)\n...\n");
    for text in [fenced, shortened, TABLES.replace('\n', "\r")] {
        assert_eq!(pasted(&text), pasted(TABLES));
        assert_eq!(evidence(&text).passed_over, []);
    }
}

#[test]
fn stray_text_becomes_no_node_user_or_qos() {
    let ruled = "      Name   Priority\n---------- ----------\n    normal          0\n";
    let accounts = "   Account       User\n---------- ----------\n       lab      alice\n";
    let empty = "PARTITION AVAIL TIMELIMIT NODES STATE NODELIST\ncloud up infinite 0 n/a\n";
    for table in [
        ruled,
        accounts,
        empty,
        &TABLES[..TABLES.find("alice@head:~$ sinfo").unwrap()],
    ] {
        for stray in [
            "Thanks",
            "Best regards",
            "2 jobs wait and I do not know why",
            "why is it all idle now",
        ] {
            let text = format!("{table}{stray}\n");
            assert_eq!(condense(&text), condense(table), "{text}");
            assert_eq!(evidence(&text).passed_over[0].1, stray);
        }
    }
}

#[test]
fn a_field_that_was_cut_short_is_marked() {
    let row = "7_[71-100%1 epyc-long job verylong PD 0:00 1 (QOSMaxCpuPerUs\n\
               JobId=9 JobState=PENDING Features=a&b... Partition=work";
    for text in [row, &condense(row)] {
        let jobs = evidence(text).jobs;
        let (listed, shown) = (jobs.get("7").unwrap(), jobs.get("9").unwrap());
        for key in ["ArrayTaskId", "Partition", "UserId", "Reason"] {
            assert!(listed.is_cut(key), "{key}");
        }
        assert_eq!(
            (listed.whole("JobName"), shown.whole("Features")),
            (Some("job"), None)
        );
    }
}

#[test]
fn tables_are_read_without_their_headers() {
    let is_header = |line: &&str| line.contains("PARTITION");
    let rows: Vec<_> = TABLES.lines().filter(|line| !is_header(line)).collect();
    assert_eq!(condense(&rows.join("\n")), condense(TABLES));
}

#[test]
fn a_flattened_quotation_keeps_its_json_and_its_rows() {
    let rows = "7 work a bob R 1:10 1 w1\n8 work b bob PD 0:00 1 (Resources)\n";
    let text = format!(
        "$ squeue -h\n{rows}No reservations in the system\n{}",
        sample("rest.json")
    );
    let quoted = format!("You wrote: {}", text.replace('\n', " > "));
    assert_eq!(condense(&quoted), condense(&text));
}
