//! Remit as its users meet it: through `kubectl` and `remit`, on a real API server, with real pods.
//!
//! `tests/run cluster` makes the cluster and runs these.
#![cfg(test)]

mod admission;
mod approvals;
mod cancelling;
mod cli;
mod contracts;
mod data;
mod disruptions;
mod effects;
mod examples;
mod pinning;
mod pods;
mod repo_review;
mod restarts;
mod retries;
mod status;
mod support;
mod waits;
