//! The real `remit` binary, with a fresh home for each test and no cluster.
#![cfg(test)]

mod agents;
mod bundles;
mod catalog;
mod dashboard;
mod data;
mod decisions;
mod events;
mod examples;
mod failures;
mod graphs;
mod lifecycle;
mod limits;
mod manifests;
mod manual;
mod presets;
mod runners;
mod sandbox;
mod workflow_tests;
mod workspaces;
