//! `input.names[iteration.index]`, at the cost of one element. A loop would otherwise copy the list for each of them.

use std::{cell::Cell, collections::HashMap};

use cel::objects::Key;
use serde_json::Value;

use super::{Demand, convert::to_cel};

/// A list or map of the input that is indexed by a part of the iteration.
#[derive(Debug)]
pub struct Lookup {
    /// What the expression now calls the container. No source can spell it.
    pub name: String,
    pub container: Vec<String>,
    pub key: Vec<String>,
}

impl Lookup {
    /// A map with only the one entry that will be asked for, or with none if the container lacks it.
    pub fn stand_in(&self, effort: &Cell<usize>, variable: &mut impl FnMut(&str, &Demand) -> Value) -> cel::Value {
        let entry = read(&self.key, variable).and_then(|key| {
            let (step, key) = match key {
                Value::String(text) => (text.clone(), Key::from(text)),
                other => other.as_i64().map(|index| (index.to_string(), Key::Int(index)))?,
            };
            Some((key, to_cel(read(&[&self.container[..], &[step]].concat(), variable)?, effort)))
        });
        entry.into_iter().collect::<HashMap<_, _>>().into()
    }
}

fn read(path: &[String], variable: &mut impl FnMut(&str, &Demand) -> Value) -> Option<Value> {
    let (name, steps) = path.split_first()?;
    let mut demand = Demand::default();
    demand.add(steps);
    steps.iter().try_fold(variable(name, &demand), |mut value, step| value.get_mut(step).map(Value::take))
}
