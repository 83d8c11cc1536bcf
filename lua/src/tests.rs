use serde_json::{Value, json};

fn call(files: Value, variables: &str) -> Value {
    let call = json!({
        "files": files, "now": 2_051_222_400_u64, "serial": 1, "variables": variables, "uid": 2001,
        "request": {"partition": "main", "time_limit": 30, "min_mem_per_cpu": 100},
        "partitions": {}, "associations": [],
    });
    serde_json::from_str(&crate::run(&call.to_string())).unwrap()
}

/// The body is the script's second line.
fn script(body: &str) -> String {
    format!("function slurm_job_submit(job)\n{body}\nend function slurm_job_modify() end")
}

fn submit(body: &str) -> Value {
    call(json!({"job_submit.lua": script(body)}), "")
}

fn printed(expression: &str) -> Value {
    let reply = submit(&format!("slurm.user_msg(tostring({expression}))"));
    assert_eq!(reply["fault"], Value::Null);
    reply["messages"][0].clone()
}

#[test]
fn only_what_ends_up_different_is_a_change() {
    let reply = submit(
        "job.time_limit = 30 job.partition = ''\njob.gres = 'gpu:1' job.pn_min_memory = 5.7",
    );
    let place = |line| json!(["job_submit.lua", line]);
    assert_eq!(
        reply["changes"],
        json!([
            {"field": "partition", "place": place(2)},
            {"field": "tres_per_node", "value": "gres/gpu:1", "place": place(3)},
            {"field": "min_mem_per_cpu", "place": place(3)},
            {"field": "min_mem_per_node", "value": 5.0, "place": place(3)},
        ])
    );
}

#[test]
fn a_refusal_is_traced_to_the_line_that_first_returned_it() {
    let rules =
        "return function()\n  slurm.log_user('no %d', 1)\n  return slurm.ESLURM_INVALID_QOS\nend";
    let main = script("local code = require('site.rules')()\nreturn code");
    let reply = call(json!({"job_submit.lua": main, "rules.lua": rules}), "");
    assert_eq!(reply["code"], 2066.0);
    assert_eq!(reply["messages"], json!(["no 1"]));
    assert_eq!(reply["returned_at"], json!(["rules.lua", 3]));
}

#[test]
fn the_fields_that_were_read_last_come_first() {
    let reply = submit("local _ = job.qos, job.gres, job.qos, job.pn_min_memory, job.no_field");
    assert_eq!(
        reply["read"],
        json!(["min_mem_per_node", "qos", "tres_per_node"])
    );
}

#[test]
fn an_error_in_a_library_is_at_the_scripts_line() {
    let fault = &submit("slurm.log_info('%d', 1.5)")["fault"];
    assert_eq!(
        fault["text"],
        "/etc/slurm/job_submit.lua:2: bad argument #2 to 'format' (number has no integer representation)"
    );
}

#[test]
fn the_clock_is_the_calls() {
    assert_eq!(printed("os.date('%F %a %H:%M')"), "2035-01-01 Mon 00:00");
    assert_eq!(
        printed("os.time{year = 2035, month = 1, day = 1, hour = 0} - os.time()"),
        "0"
    );
    assert_eq!(printed("slurm.time_str2mins('1-2:03')"), "1563.0");
}

#[test]
fn what_the_call_lacks_is_named() {
    for (body, kind, name) in [
        ("io.popen('id')", "program", "id"),
        ("os.execute('id')", "program", "id"),
        ("require 'socket'", "module", "socket"),
        ("io.open('/site/users'):read()", "file", "/site/users"),
        ("dofile('/site/more.lua')", "file", "/site/more.lua"),
    ] {
        let reply = submit(body);
        assert_eq!(reply["fault"]["kind"], "lack", "{body}");
        let place = json!(["job_submit.lua", 2]);
        assert_eq!(
            reply["missing"],
            json!([{"kind": kind, "name": name, "place": place}])
        );
    }
}

#[test]
fn variables_outlast_a_call() {
    let body = "count = count + 1 seen[count] = {job.partition} last = job slurm.user_msg(count .. seen[1][1])";
    let files = json!({"job_submit.lua": format!("local count = 0 seen = {{}} {}", script(body))});
    let mut variables = String::new();
    for expected in ["1main", "2main", "3main"] {
        let reply = call(files.clone(), &variables);
        assert_eq!(reply["messages"][0], expected);
        variables = reply["variables"].as_str().unwrap().into();
    }
}

#[test]
fn a_script_that_runs_away_is_stopped() {
    for (body, kind) in [
        (
            "while true do pcall(function() while true do end end) end",
            "steps",
        ),
        ("local s = 'x' while true do s = s .. s end", "memory"),
        ("local s = ('x'):rep(1 << 30)", "memory"),
        (
            "local t, s = {}, ('x'):rep(4000) for i = 1, 1e9 do t[i] = s .. i end",
            "memory",
        ),
        ("table.move({}, 1, 1 << 50, 2)", "steps"),
        ("local s = ('x'):rep(1e5) s:gsub('.', s)", "steps"),
        (
            "local a, b = ('x'):rep(1e6), ('x'):rep(1e6) while a == b do end",
            "steps",
        ),
    ] {
        let fault = json!({"kind": kind, "place": ["job_submit.lua", 2]});
        assert_eq!(submit(body)["fault"], fault, "{body}");
    }
    assert_eq!(
        submit("setmetatable({}, {__gc = function() while true do end end})")["code"],
        0
    );
}
