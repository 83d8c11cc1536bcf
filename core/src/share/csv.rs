//! The jobs of a run as a table for spreadsheets.

use alloc::format;
use alloc::string::{String, ToString};

use crate::model::time::Instant;
use crate::view::{JobRecord, Seconds};

pub fn jobs_csv(jobs: &[JobRecord]) -> String {
    let mut table = String::from(
        "job,name,user,account,partition,state,submit,start,end,wait_seconds,node_count,cpus,nodes,qos,dependency,exclusive,recorded_start\r\n",
    );
    let moment = |moment: Option<Seconds>| {
        moment
            .map(|moment| Instant(moment).to_string())
            .unwrap_or_default()
    };
    for job in jobs {
        let words = [
            &job.job,
            &job.name,
            &job.user,
            &job.account,
            &job.partition,
            &job.state,
        ];
        let wait = job
            .start
            .map(|start| start.saturating_sub(job.submit).to_string());
        table += &format!(
            "{},{},{},{},{},{},{},{}\r\n",
            words.map(|text| cell(text)).join(","),
            [Some(job.submit), job.start, job.end].map(moment).join(","),
            wait.unwrap_or_default(),
            job.node_count,
            job.cpus,
            [&job.nodes, &job.qos, &job.dependency]
                .map(|text| cell(text))
                .join(","),
            u8::from(job.exclusive),
            moment(job.recorded_start)
        );
    }
    table
}

pub fn cell(text: &str) -> String {
    // A spreadsheet would take these for the start of a formula.
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) {
        "'"
    } else {
        ""
    };
    if text.contains([',', ';', '"', '\t', '\r', '\n']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text_in_one_cell() {
        let job = JobRecord {
            job: "1".into(),
            name: "=1+1".into(),
            user: "a \"b\"".into(),
            nodes: "n[1,3]".into(),
            start: Some(60),
            ..JobRecord::default()
        };
        let row =
            r#"1,'=1+1,"a ""b""",,,,2035-01-01T00:00:00,2035-01-01T00:01:00,,60,0,0,"n[1,3]",,,0,"#;
        assert_eq!(jobs_csv(&[job]).lines().nth(1), Some(row));
    }
}
