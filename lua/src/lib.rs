//! Runs one call of a Slurm site's `job_submit.lua`, as Lua 5.4. JSON goes in and JSON comes out.
//!
//! Each call gets a new interpreter, which has no files, network or clock but those in the call, so
//! the same call always gives the same reply. `plugin.lua` describes both.

mod budget;
mod json;
#[cfg(target_arch = "wasm32")]
mod wasm;

use omnilua::{Function, Lua, LuaRuntime, Result, Table, TripReason, Value};
use serde_json::{Value as Json, json};

use crate::budget::Budget;

/// Each is a function of the one table that they share.
const PARTS: [&str; 6] = [
    include_str!("bounds.lua"),
    include_str!("clock.lua"),
    include_str!("system.lua"),
    include_str!("slurm.lua"),
    include_str!("variables.lua"),
    include_str!("plugin.lua"),
];

pub fn run(call: &str) -> String {
    let reply = serde_json::from_str(call)
        .map_err(|error| error.to_string())
        .and_then(|call| reply(&call).map_err(|error| error.to_string()));
    reply
        .unwrap_or_else(|text| json!({"fault": {"kind": "interpreter", "text": text}}))
        .to_string()
}

fn reply(call: &Json) -> Result<Json> {
    let mut runtime = LuaRuntime::new()?;
    let budget = Budget::watching(runtime.state_mut());
    let lua = runtime.into_lua();
    // Garbage counts too, which bounds the time spent on making it.
    lua.gc().stop()?;
    let host = host(&lua, call, &budget)?;
    for part in PARTS {
        let part = lua.load(part).set_name("=host").into_function()?;
        part.call::<_, ()>(&host)?;
    }
    let play: Function = host.get("play")?;
    let sandbox = budget.begin(&lua)?;
    let outcome = play.call::<_, Value>(());
    let stopped = |kind| json!({"fault": {"kind": kind, "place": budget.place()}});
    Ok(match sandbox.tripped() {
        Some(TripReason::Instructions) => stopped("steps"),
        Some(TripReason::Memory) => stopped("memory"),
        None => {
            let mut reply = json::from_lua(&outcome?)?;
            reply["returned_at"] = json!(budget.origin_of(reply["code"].as_f64()));
            reply
        }
    })
}

fn host(lua: &Lua, call: &Json, budget: &Budget) -> Result<Table> {
    let host = lua.create_table()?;
    host.set("call", json::to_lua(lua, call)?)?;
    host.set("error_codes", include_str!("error_codes.txt"))?;
    let meter = budget.clone();
    let spend = move |_: &Lua, steps: f64| Ok(meter.spend(steps as u64));
    host.set("spend", lua.create_function(spend)?)?;
    let meter = budget.clone();
    let excuse = move |_: &Lua, ()| {
        meter.excuse_growth();
        Ok(())
    };
    host.set("excuse_growth", lua.create_function(excuse)?)?;
    host.set("from_json", lua.create_function(json::parse)?)?;
    Ok(host)
}

#[cfg(test)]
mod tests;
