//! The driver, the engine and the store together, on an API server in memory and a paused clock.
#![cfg(test)]

mod harness;
mod random;
