mod checks;
mod deliveries;
mod launches;
mod schedules;

use jiff::Timestamp;
use remit_engine::triggers::Tally;

use crate::sim::yaml;

fn at(time: &str) -> Timestamp {
    time.parse().unwrap()
}

/// Of a new trigger named `t`, with these fields.
fn tally(fields: &str) -> Tally {
    Tally::all(vec![yaml(&format!("{{name: t, {fields}}}"))], &[]).remove(0)
}
