//! Requests to forget, kept for the runs that they cover and that are yet to be added.

use jiff::Timestamp;
use macro_rules_attribute::apply;
use remit_api::MemoryRequest;

use crate::State;

const MAX_REQUESTS: usize = 200;

/// A namespace's latest requests to forget. A run is added with its record, which comes some time after its end.
#[apply(stored)]
#[derive(Default)]
pub struct Forgotten {
    /// Oldest first.
    requests: Vec<Request>,
}

#[apply(stored)]
struct Request {
    role: Option<String>,
    run: Option<String>,
    at: Timestamp,
}

impl Forgotten {
    /// Adds a request that has come `now`.
    pub fn note(&mut self, MemoryRequest { role, run, .. }: &MemoryRequest, now: Timestamp) {
        self.requests.retain(|it| (&it.role, &it.run) != (role, run));
        self.requests.push(Request { role: role.clone(), run: run.clone(), at: now });
        self.requests.drain(..self.requests.len().saturating_sub(MAX_REQUESTS));
    }

    /// A request by name covers a run that had begun by then, and a request for all runs one that had ended.
    pub fn covers(&self, role: &str, state: &State) -> bool {
        let mut requests = self.requests.iter().filter(|it| it.role.as_ref().is_none_or(|it| it == role));
        requests.any(|Request { run, at, .. }| {
            let since = if run.is_some() { Some(state.header.started_at) } else { state.finished_at() };
            let request = MemoryRequest { run: run.clone(), ..MemoryRequest::default() };
            since.is_some_and(|since| since <= *at) && request.covers(&state.run().name, &state.run().uid)
        })
    }
}
