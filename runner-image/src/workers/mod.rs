//! The kinds of work. Each leaves its outputs in the job's output folder.

pub mod agent;
mod answer;
pub mod command;
pub mod http;
pub mod model;
pub mod publish;
