//! JSON as Lua's values, and back.

use omnilua::{IntoLua, Lua, Result, Value};
use serde_json::{Number, Value as Json};

/// Slurm hands a script every number as a float.
pub fn to_lua(lua: &Lua, json: &Json) -> Result<Value> {
    convert(lua, json, |number| {
        Value::Number(number.as_f64().unwrap_or_default())
    })
}

/// `slurm.from_json`, which keeps integers. Gives nil for text that is not JSON.
pub fn parse(lua: &Lua, text: String) -> Result<Value> {
    let json = serde_json::from_str(&text).unwrap_or_default();
    convert(lua, &json, |number| match number.as_i64() {
        Some(integer) => Value::Integer(integer),
        None => Value::Number(number.as_f64().unwrap_or_default()),
    })
}

fn convert(lua: &Lua, json: &Json, number: fn(&Number) -> Value) -> Result<Value> {
    Ok(match json {
        Json::Null => Value::Nil,
        Json::Bool(truth) => Value::Boolean(*truth),
        Json::Number(value) => number(value),
        Json::String(text) => text.as_str().into_lua(lua)?,
        Json::Array(items) => {
            let table = lua.create_table()?;
            for (index, item) in (1_i64..).zip(items) {
                table.raw_set(index, convert(lua, item, number)?)?;
            }
            Value::Table(table)
        }
        Json::Object(members) => {
            let table = lua.create_table()?;
            for (name, member) in members {
                table.raw_set(name.as_str(), convert(lua, member, number)?)?;
            }
            Value::Table(table)
        }
    })
}

/// For the reply, which has no cycles. An empty table is a list.
pub fn from_lua(value: &Value) -> Result<Json> {
    Ok(match value {
        Value::Boolean(truth) => Json::from(*truth),
        Value::Integer(integer) => Json::from(*integer),
        Value::Number(float) => Json::from(*float),
        Value::String(text) => String::from_utf8_lossy(&text.as_bytes()?).into(),
        Value::Table(table) => {
            let (mut items, mut members) = (Vec::new(), serde_json::Map::new());
            for (key, member) in table.raw_pairs()? {
                match key {
                    Value::String(name) => _ = members.insert(name.to_str()?, from_lua(&member)?),
                    _ => items.push(from_lua(&table.raw_get(items.len() + 1)?)?),
                }
            }
            if members.is_empty() {
                items.into()
            } else {
                members.into()
            }
        }
        _ => Json::Null,
    })
}
