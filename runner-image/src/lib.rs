//! Runs one attempt of a Remit node and signs its receipt.
//!
//! A worker is anything that fills the output folder. Whichever it was, the folder is then gathered, checked against
//! the contract and uploaded in one way.

mod artifacts;
mod attempt;
mod gateway;
mod job;
mod log;
mod patience;
mod process;
mod remote;
mod secrets;
mod web;
mod workers;
mod workspace;

pub use self::{
    attempt::Attempt,
    gateway::{Gateway, GatewayError},
    remote::{Endpoint, RemoteGateway},
};
