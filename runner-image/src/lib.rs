//! Runs one attempt of a Remit node and signs its receipt.

mod attempt;
mod gateway;

pub use self::{
    attempt::Attempt,
    gateway::{Gateway, GatewayError},
};
