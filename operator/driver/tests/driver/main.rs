//! The driver, the engine and the store together, on an API server in memory and a paused clock.
#![cfg(test)]

mod agents;
mod budgets;
mod bundles;
mod checkpoints;
mod claims;
mod decisions;
mod formats;
mod gateway;
mod harness;
mod machines;
mod memory;
mod news;
mod outages;
mod pinning;
mod prospects;
mod random;
mod restarts;
mod routing;
mod size;
mod summaries;
mod sweeps;
