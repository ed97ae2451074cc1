//! Routing: what admission refuses, whom an attempt goes to, and what a namespace learns.

mod checks;
mod choices;
mod learning;

use remit_api::{Route, RouteBasis};

use crate::sim::Sim;

/// Each candidate's model has its name.
fn pool(names: &[&str]) -> String {
    let candidates: Vec<_> =
        names.iter().map(|it| format!("{{name: {it}, worker: {{type: model, model: {it}}}}}")).collect();
    format!("pool: [{}]", candidates.join(", "))
}

/// The route of a live attempt, which its assignment must bear out.
#[track_caller]
fn route(sim: &Sim, node: &str) -> Route {
    let route = *sim.node(node).routing.unwrap();
    if route.basis != RouteBasis::Explicit {
        assert_eq!(Some(model(sim, node)), route.candidate);
    }
    route
}

fn model(sim: &Sim, node: &str) -> String {
    let remit_api::protocol::Work::Model(work) = sim.job(node).work else { panic!("{node} has no model") };
    work.model
}

/// `b by Evidence`, or `a by Fallback, shadow b`.
#[track_caller]
fn gist(sim: &Sim, node: &str) -> String {
    let Route { candidate, basis, shadow, .. } = route(sim, node);
    let shadow = shadow.map(|it| format!(", shadow {it}")).unwrap_or_default();
    format!("{} by {basis}{shadow}", candidate.as_deref().unwrap_or("none"))
}
