//! Between JSON and CEL values.

use std::{
    cell::Cell,
    collections::{BTreeMap, HashMap},
};

use remit_api::Duration;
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
    match value {
        cel::Value::Float(number) if !number.is_finite() => Err("gave what is not a finite number".to_owned()),
        cel::Value::Duration(length) => u64::try_from(length.num_milliseconds())
            .map(|millis| Duration::from_millis(millis).to_string().into())
            .map_err(|_| "gave a negative duration".to_owned()),
        cel::Value::List(items) => items.iter().map(to_json).collect(),
        cel::Value::Map(fields) => {
            let fields = fields.map.iter().map(|(key, field)| Ok((key.to_string(), to_json(field)?)));
            Ok(fields.collect::<Result<BTreeMap<_, _>, String>>()?.into_iter().collect())
        }
        other => other.json().map_err(|error| error.to_string()),
    }
}
