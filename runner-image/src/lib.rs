//! Runs one attempt of a Remit node and signs its receipt.
//!
//! A worker is anything that fills the output folder. Whichever it was, the folder is then gathered, checked against
//! the contract and uploaded in one way.
//!
//! This crate is internal to Remit: any release may change it. The public one is `remit-api`.

mod artifacts;
mod assignment;
mod attempt;
mod capabilities;
mod cluster;
pub mod daemon;
mod gateway;
mod job;
mod json;
mod log;
mod metering;
mod patience;
mod policy;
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
    policy::confine_if_asked,
    remote::{Endpoint, RemoteGateway, WarmPod},
};
