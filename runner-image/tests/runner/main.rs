//! Whole attempts, with real programs, real git and real HTTP. The gateway and the model's answers are stand-ins.

#![cfg(test)]

mod artifacts;
mod command;
mod effect;
mod model;
mod pod;
mod repo_review;
mod repository;
mod support;
mod workspace;
