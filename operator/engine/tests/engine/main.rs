//! The engine by tables and short stories, with no driver: each test plays the workers, the people and the clock.
#![allow(clippy::unwrap_used, clippy::panic)]

mod compile;
mod contract;
mod envelope;
mod facts;
mod flow;
mod gates;
mod loops;
mod memory;
mod notices;
mod permissions;
mod placement;
mod programs;
mod questions;
mod recovery;
mod routing;
mod sim;
mod triggers;
mod waits;
mod work;
mod workspaces;
