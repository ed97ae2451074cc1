//! Runs one attempt of a Remit node and signs its receipt.
//!
//! A worker is anything that fills the output folder. Whichever it was, the folder is then gathered, checked against
//! the contract and uploaded in one way.

mod artifacts;
mod attempt;
mod capabilities;
mod cluster;
pub mod daemon;
mod gateway;
mod job;
mod log;
mod metering;
mod patience;
pub mod policy;
mod premises;
mod process;
mod questions;
mod remote;
mod secrets;
mod tools;
mod web;
mod witness;
mod workers;
mod workspace;

pub use self::{
    artifacts::check_archive,
    attempt::{Attempt, blank_receipt},
    cluster::ClusterAccess,
    gateway::{Gateway, GatewayError},
    remote::{Endpoint, RemoteGateway, WarmPod},
};
