//! The real `remit runner`, on machines that have a network of their own. Making those takes root.

mod idlers;
mod links;
pub mod machine;
mod outputs;
mod pairing;
mod programs;
