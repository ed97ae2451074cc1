//! Remit as its users meet it: through `kubectl` and `remit`, on a real API server, with real pods.
//!
//! `tests/run cluster` makes the cluster and runs these.
#![cfg(test)]

mod admission;
mod agents;
mod approvals;
mod assistant;
mod browser;
mod budgets;
mod cancelling;
mod catalog;
mod change;
mod ci;
mod cli;
mod confinement;
mod contracts;
mod data;
mod disruptions;
mod effects;
mod episodes;
mod examples;
mod exposure;
mod faults;
mod gitops;
mod installations;
mod machines;
mod memory;
mod notifications;
mod observing;
mod pinning;
mod pods;
mod pools;
mod presets;
mod replicas;
mod repo_review;
mod restarts;
mod retention;
mod retries;
mod rights;
mod routing;
mod runners;
mod soak;
mod status;
mod support;
mod tenants;
mod triggers;
mod waits;
