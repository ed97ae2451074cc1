//! Between JSON and CEL values.

use std::{cell::Cell, collections::HashMap};

use serde_json::Value;

/// CEL's own conversion makes `2` a `uint`, which cannot be added to the literal `1`.
pub fn to_cel(value: Value, effort: &Cell<usize>) -> cel::Value {
    effort.set(effort.get() + 1);
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(truth) => cel::Value::Bool(truth),
        Value::Number(number) => (number.as_i64().map(cel::Value::Int))
            .or_else(|| number.as_u64().map(cel::Value::UInt))
            .unwrap_or_else(|| number.as_f64().map(cel::Value::Float).into()),
        Value::String(text) => text.into(),
        Value::Array(items) => items.into_iter().map(|item| to_cel(item, effort)).collect::<Vec<_>>().into(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, field)| (key, to_cel(field, effort))).collect::<HashMap<_, _>>().into()
        }
    }
}

/// Keys are sorted, since CEL's maps have no order and equal inputs must give equal bytes.
pub fn to_json(value: &cel::Value) -> Result<Value, String> {
    if !is_finite(value) {
        return Err("gave what is not a finite number".to_owned());
    }
    let mut json = value.json().map_err(|error| error.to_string())?;
    json.sort_all_objects();
    Ok(json)
}

fn is_finite(value: &cel::Value) -> bool {
    match value {
        cel::Value::Float(number) => number.is_finite(),
        cel::Value::List(items) => items.iter().all(is_finite),
        cel::Value::Map(fields) => fields.map.values().all(is_finite),
        _ => true,
    }
}
