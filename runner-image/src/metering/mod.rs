//! Counts what a model is asked and answers, and keeps that within the budget.
//!
//! Every request goes through [`Upstream`]: it is screened, its worst case is reserved, and the reservation shrinks to
//! the provider's count as the answer arrives. An agent reaches that through the [`Proxy`].

mod account;
mod api;
mod bound;
mod calls;
mod crowd;
mod exchange;
mod limits;
mod media;
mod proxy;
mod refusal;
mod screen;
mod tally;
mod tokens;
mod upstream;

use axum::http::HeaderMap;

pub use self::{api::Api, calls::Calls, proxy::Proxy, tokens::Tokens, upstream::Upstream};

fn headers_starting(headers: &HeaderMap, starts: &[&str]) -> HeaderMap {
    let chosen = headers.iter().filter(|(name, _)| starts.iter().any(|start| name.as_str().starts_with(start)));
    chosen.map(|(name, value)| (name.clone(), value.clone())).collect()
}
